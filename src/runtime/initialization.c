// The procedure of JVMS 5.5. One lock serves as every class's initialisation lock: it is held only to change a state,
// and waiting for another thread's initialiser is rare.
#include "base/fault_injection.h"
#include "base/flags.h"
#include "base/log.h"
#include "heap/barrier.h"
#include "model/members.h"
#include "model/names.h"
#include "model/versions.h"
#include "runtime/boxing.h"
#include "runtime/calls.h"
#include "runtime/debuggee.h"
#include "runtime/exceptions.h"
#include "runtime/failures.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/known_fields.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/recording.h"
#include "runtime/resolution.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

static SafeLock lock;
static unsigned waiters;

// Gives the state in which it found the class once no other thread was initialising it. CLASS_LINKED means that it is
// now this thread's to initialise.
static ClassState claim(Thread *thread, Class *class) {
    SAFE_LOCK_SCOPE(thread, &lock);
    while (class->state == CLASS_INITIALIZING) {
        waiters++;
        safe_lock_wait(thread, &lock);
        waiters--;
    }
    ClassState state = class->state;
    if (state == CLASS_LINKED) {
        __atomic_store_n(&class->initializing_thread, thread, __ATOMIC_RELAXED);
        class->state = CLASS_INITIALIZING;
    }
    return state;
}

static void finish(Thread *thread, Class *class, ClassState state) {
    SAFE_LOCK_SCOPE(thread, &lock);
    __atomic_store_n(&class->initializing_thread, NULL, __ATOMIC_RELAXED);
    class->state = state;
    if (waiters) safe_lock_notify_all(&lock);
}

static bool set_constant_values(Thread *thread, Class *class) {
    const ClassFile *file = class->file;
    for (unsigned i = 0; i < file->field_count; i++) {
        const Field *field = &class->fields[i];
        if (!(field->access & ACC_STATIC)) continue;
        unsigned index = attribute_index(file, class_file_field(file, i).attributes, ATTRIBUTE_CONSTANT_VALUE);
        if (!index) continue;
        Value value;
        if (field->kind == KIND_REFERENCE) {
            Utf8 text = constant_text(file, index);
            if (!(value.as_object = string_intern_utf8(thread, text.bytes, text.length))) return false;
        } else {
            value.bits = kind_slots(field->kind) == 2 ? constant_bits64(file, index) : constant_bits32(file, index);
        }
        value_store(class_mirror(class), field->offset, field->kind, value);
    }
    return true;
}

// Without this test, the walk below would take each of the paths to an interface, which can double at each level.
static bool has_defaults_to_initialize(const Thread *thread, const Class *interface) {
    FOR_EACH_SECONDARY(entry, interface) {
        const Class *each = from_low(entry->class);
        if (each->flags & CLASS_DECLARES_DEFAULTS && !class_is_initialized(each) &&
            __atomic_load_n(&each->initializing_thread, __ATOMIC_RELAXED) != thread)
            return true;
    }
    return false;
}

static bool initialize_superinterfaces(Thread *thread, const Class *class) {
    for (unsigned i = 0; class->flags & CLASS_INHERITS_DEFAULTS && i < class->interface_count; i++) {
        Class *interface = class->interfaces[i];
        if (!has_defaults_to_initialize(thread, interface)) continue;
        if (!thread_check_stack(thread) || !initialize_superinterfaces(thread, interface)) return false;
        if (interface->flags & CLASS_DECLARES_DEFAULTS && !class_initialize(thread, interface)) return false;
    }
    return true;
}

static bool initialize_supertypes(Thread *thread, const Class *class) {
    if (class_is_interface(class) || !class->super) return true;
    return class_initialize(thread, class->super) && initialize_superinterfaces(thread, class);
}

static void copy_reference(Object *to, const Object *from, KnownField field) {
    reference_store(to, known_offsets[field], known_load(from, field));
}

// Later attempts get, as their cause, a description of the pending exception that has its stack trace but keeps none of
// the program's objects alive.
static void remember_failure(Thread *thread, Class *class) {
    HANDLE_SCOPE(thread);
    Handle exception = handle_new(thread, exception_take(thread));
    char *message = string_to_c(known_load(*exception, OFFSET_THROWABLE_DETAIL_MESSAGE));
    char *thread_name =
        thread->current_thread ? string_to_c(known_load(thread->current_thread, OFFSET_THREAD_NAME)) : NULL;
    throw_new(thread, EXCEPTION_IN_INITIALIZER_ERROR, "Exception %s%s%s [in thread \"%s\"]",
              class_external_name(object_class(*exception)), message ? ": " : "", message ? message : "",
              thread_name ? thread_name : "");
    string_free_c(message);
    string_free_c(thread_name);
    Object *description = exception_take(thread);
    if (exception_is(description, EXCEPTION_IN_INITIALIZER_ERROR)) {
        copy_reference(description, *exception, OFFSET_THROWABLE_BACKTRACE);
        copy_reference(description, *exception, OFFSET_THROWABLE_STACK_TRACE);
        KNOWN_FIELD(int32_t, description, OFFSET_THROWABLE_DEPTH) =
            KNOWN_FIELD(int32_t, *exception, OFFSET_THROWABLE_DEPTH);
        failure_record(class, class, description);
    }
    throw_object(thread, *exception);
}

static void throw_unusable(Thread *thread, Class *class) {
    Object *cause = failure_find(class, class);
    if (cause)
        throw_with_cause(thread, NO_CLASS_DEF_FOUND_ERROR, cause, "Could not initialize class %s",
                         class_external_name(class));
    else
        throw_new(thread, NO_CLASS_DEF_FOUND_ERROR, "Could not initialize class %s", class_external_name(class));
}

static bool run_initializer(Thread *thread, Class *class) {
    Method *initializer = class_declared_method(class, SYMBOL("<clinit>"), SYMBOL("()V"));
    LOG(CLASS_INIT, INFO, "Initializing '%s'%s", class->name->text, initializer ? "" : "(no method)");
    if (UNLIKELY(flags.FailAllocationAfter)) fault_injection_note_initialization(class->name->text);
    if (initializer) JAVA_CALL(thread, initializer, value_void());
    return !has_exception(thread);
}

// These two initialisers use each other, and work only if that of ConstantDescs starts first. On HotSpot a program's
// first lambda sees to that, but here lambdas are linked without the class library.
static bool initialize_prerequisite(Thread *thread, const Class *class) {
    return class != known_classes[KNOWN_PRIMITIVE_CLASS_DESC] || known_class_initialized(thread, KNOWN_CONSTANT_DESCS);
}

static bool register_event_class(Thread *thread, Class *class) {
    const RecorderHooks *hooks = recorder_in_use;
    return !hooks || !class_extends_known(class, KNOWN_EVENT) || hooks->initializing_event_class(thread, class);
}

bool class_initialize_slowly(Thread *thread, Class *class) {
    class = class_origin(class);
    if (__atomic_load_n(&class->initializing_thread, __ATOMIC_RELAXED) == thread) return true;
    if (!thread_check_stack(thread) || !class_link(thread, class) || !initialize_prerequisite(thread, class))
        return false;
    ClassState state = claim(thread, class);
    if (state == CLASS_FAILED) throw_unusable(thread, class);
    if (state != CLASS_LINKED) return state == CLASS_INITIALIZED;

    bool is_prepared = set_constant_values(thread, class) && initialize_supertypes(thread, class);
    if (is_prepared && register_event_class(thread, class) && run_initializer(thread, class)) {
        finish(thread, class, CLASS_INITIALIZED);
        return true;
    }
    remember_failure(thread, class);
    finish(thread, class, CLASS_FAILED);
    if (is_prepared && !exception_is(thread->pending_exception, ERROR))
        throw_with_cause(thread, EXCEPTION_IN_INITIALIZER_ERROR, exception_take(thread), NULL);
    return false;
}

void runtime_initialize(Thread *thread, Class *class) {
    thread->debugging.linking_depth++;
    class_initialize(thread, class);
    thread->debugging.linking_depth--;
    debuggee_checkpoint(thread);
}
