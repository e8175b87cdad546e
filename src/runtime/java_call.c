#include "runtime/java_call.h"

#include "base/flags.h"
#include "code/stubs.h"
#include "model/members.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/resolution.h"
#include "runtime/safepoint.h"

Value java_call(Thread *thread, Method *method, const Value *arguments) {
    ASSERT(!thread_is_safe(thread) && !has_exception(thread) && method->entry);
    if (!thread_check_stack(thread)) return value_void();
    for (unsigned slot = 0; slot < method->argument_slots; slot++) thread->arguments[slot] = arguments[slot];

    if (UNLIKELY(flags.StressCollect)) atomic_store(&thread->stack_limit, UINTPTR_MAX); // the callee polls

    JavaEntry entry;
    java_entry_begin(thread, &entry);
    Value result = stubs.enter_java(thread, method);
    java_entry_end(thread, &entry);
    return result;
}

Value java_call_virtual(Thread *thread, Method *method, const Value *arguments) {
    Object *receiver = arguments[0].as_object;
    if (!receiver) {
        throw_new(thread, NULL_POINTER_EXCEPTION, NULL);
        return value_void();
    }
    Method *selected = select_virtual(thread, object_class(receiver), method);
    return selected ? java_call(thread, selected, arguments) : value_void();
}

Method *boot_method(Thread *thread, const char *class_name, const char *name, const char *descriptor) {
    Class *class = class_load(thread, boot_loader, symbol_intern_string(class_name));
    if (!class || !class_initialize(thread, class)) return NULL;
    Method *method = class_declared_method(class, symbol_intern_string(name), symbol_intern_string(descriptor));
    if (!method) throw_new(thread, NO_SUCH_METHOD_ERROR, "%s.%s%s", class_name, name, descriptor);
    return method;
}
