#include "runtime/exceptions.h"

#include "base/flags.h"
#include "base/log.h"
#include "base/symbol.h"
#include "code/stubs.h"
#include "heap/root_set.h"
#include "model/members.h"
#include "model/names.h"
#include "runtime/allocation.h"
#include "runtime/backtrace.h"
#include "runtime/calls.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/out_of_memory.h"
#include "runtime/strings.h"

#include <stdio.h>
#include <unistd.h>

// Making a throwable may throw, but only a broken class library makes that go on for long.
enum { MAXIMUM_THROW_DEPTH = 16 };

static const char *const class_names[EXCEPTION_CLASS_COUNT] = {
#define X(name, internal_name) [name] = internal_name,
    EXCEPTION_CLASSES(X)
#undef X
};
static Class *_Atomic classes[EXCEPTION_CLASS_COUNT];

// Thrown when the heap has no room for a new error. They have no stack trace, and being shared they never get one.
static Handle spare_out_of_memory, spare_stack_overflow;

static _Noreturn void exit_unable_to_throw(ExceptionClass class, const char *message) {
    log_print("Error occurred during initialization of VM\n%s%s%s\n",
              external_name(symbol_intern_string(class_names[class])), message ? ": " : "", message ? message : "");
    _exit(1);
}

bool exception_is(const Object *throwable, ExceptionClass class) {
    if (!throwable) return false;
    Class *loaded = classes[class];
    if (!loaded) loaded = loader_find_class(boot_loader, symbol_intern_string(class_names[class]));
    return loaded && class_is_subtype(object_class(throwable), loaded);
}

static Class *load(Thread *thread, ExceptionClass class) {
    Class *loaded = classes[class];
    if (loaded) return loaded;
    loaded = class_load(thread, boot_loader, symbol_intern_string(class_names[class]));
    if (loaded) classes[class] = loaded;
    return loaded;
}

// Runs the constructor that takes `argument`, or the one that takes nothing.
static void construct_and_throw(Thread *thread, Class *class, const Symbol *descriptor, Handle argument) {
    if (!class_initialize(thread, class)) return;
    Method *constructor = class_declared_method(class, SYMBOL("<init>"), descriptor);
    if (!constructor)
        return throw_new(thread, NO_SUCH_METHOD_ERROR, "'%s'",
                         signature_external_name(class, SYMBOL("<init>"), descriptor));
    Handle throwable = handle_new(thread, new_instance_checked(thread, class));
    if (!*throwable) return;
    JAVA_CALL(thread, constructor, value_object(*throwable), value_object(handle_get(argument)));
    if (!has_exception(thread)) throw_object(thread, *throwable);
}

void throw_of_class(Thread *thread, Class *class, const char *message) {
    HANDLE_SCOPE(thread);
    exception_take(thread);
    if (!message) return construct_and_throw(thread, class, SYMBOL("()V"), NULL);
    Handle text = handle_new(thread, string_from_c(thread, message));
    if (*text) construct_and_throw(thread, class, SYMBOL("(Ljava/lang/String;)V"), text);
}

static void set_cause(Thread *thread, Class *class, Handle cause) {
    if (object_class(thread->pending_exception) != class) return;
    Handle throwable = handle_new(thread, exception_take(thread));
    Method *init_cause = known_method(thread, CALL_THROWABLE_INIT_CAUSE);
    if (init_cause) JAVA_CALL(thread, init_cause, value_object(*throwable), value_object(*cause));
    if (exception_is(thread->pending_exception, ILLEGAL_STATE_EXCEPTION)) { // its constructor chose a null cause
        known_store(throwable, OFFSET_THROWABLE_CAUSE, *cause);
        exception_take(thread);
    }
    if (!has_exception(thread)) throw_object(thread, *throwable);
}

static PRINTF_LIKE(4, 0) void throw_formatted(Thread *thread, ExceptionClass which, Object *bare_cause,
                                              const char *format, va_list arguments) {
    HANDLE_SCOPE(thread);
    Handle cause = handle_new(thread, bare_cause);
    SCOPED_TEXT(text);
    if (format) text_format_list(&text, format, arguments);
    const char *message = format ? text_string(&text) : NULL;
    LOG(EXCEPTIONS, INFO, "Exception <a '%s'%s%s>", class_names[which], message ? ": " : "", message ? message : "");

    // No constructor can run before the first thread exists.
    if (!spare_out_of_memory && !thread->carrier_thread) exit_unable_to_throw(which, message);
    if (++thread->throw_depth > MAXIMUM_THROW_DEPTH) exit_unable_to_throw(which, message);
    exception_take(thread);
    Class *class = load(thread, which);
    if (class) {
        const Symbol *takes_cause = SYMBOL("(Ljava/lang/Throwable;)V");
        if (*cause && !message && class_declared_method(class, SYMBOL("<init>"), takes_cause)) {
            construct_and_throw(thread, class, takes_cause, cause);
        } else {
            throw_of_class(thread, class, message);
            if (*cause) set_cause(thread, class, cause);
        }
    }
    thread->throw_depth--;
}

void throw_new(Thread *thread, ExceptionClass class, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    throw_formatted(thread, class, NULL, format, arguments);
    va_end(arguments);
}

void throw_with_cause(Thread *thread, ExceptionClass class, Object *cause, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    throw_formatted(thread, class, cause, format, arguments);
    va_end(arguments);
}

// No constructor runs: Throwable takes null in each of its fields. Null, with an exception pending, if there is no
// room.
static Object *new_error(Thread *thread, ExceptionClass class, const char *message) {
    HANDLE_SCOPE(thread);
    Handle error = handle_new(thread, new_instance(thread, classes[class]));
    if (!*error) return NULL;
    Object *text = string_from_c(thread, message);
    if (has_exception(thread)) return NULL;
    known_store(error, OFFSET_THROWABLE_DETAIL_MESSAGE, text);
    backtrace_fill(thread, error);
    return *error;
}

static void throw_error(Thread *thread, ExceptionClass class, const char *message, Handle spare) {
    if (!spare) exit_unable_to_throw(class, message);
    Object *error = NULL;
    if (!thread->making_error) {
        exception_take(thread);
        thread->making_error = true;
        error = new_error(thread, class, message);
        thread->making_error = false;
    }
    throw_object(thread, error ? error : *spare);
}

void (*dump_heap_for_error)(Thread *thread, const char *message);

void throw_out_of_memory(Thread *thread, const char *message) {
    if (flags.HeapDumpOnOutOfMemoryError && spare_out_of_memory && !thread->making_error)
        dump_heap_for_error(thread, message);
    out_of_memory_react(thread, message);
    throw_error(thread, OUT_OF_MEMORY_ERROR, message, spare_out_of_memory);
}

void throw_access_fault(Thread *thread) {
    thread->access_faulted = false;
    throw_new(thread, INTERNAL_ERROR, "a fault occurred in an unsafe memory access operation");
}

void throw_stack_overflow(Thread *thread) {
    thread_grant_stack_grace(thread);
    throw_error(thread, STACK_OVERFLOW_ERROR, NULL, spare_stack_overflow);
}

static Handle new_spare(Thread *thread, ExceptionClass which, const char *message) {
    Class *class = load(thread, which);
    Object *error = class && class_initialize(thread, class) ? new_error(thread, which, message) : NULL;
    if (!error) return NULL;
    reference_store(error, known_offsets[OFFSET_THROWABLE_BACKTRACE], NULL);
    return root_allocate(&vm_roots, error);
}

void exceptions_initialize(Thread *thread) {
    spare_out_of_memory = new_spare(thread, OUT_OF_MEMORY_ERROR, "Java heap space");
    if (spare_out_of_memory) spare_stack_overflow = new_spare(thread, STACK_OVERFLOW_ERROR, NULL);
}

void exception_describe(Thread *thread) {
    if (!has_exception(thread)) return;
    HANDLE_SCOPE(thread);
    Handle throwable = handle_new(thread, exception_take(thread));
    SCOPED_TEXT(name);
    java_thread_append_name(&name, thread);
    fprintf(stderr, "Exception in thread \"%s\" ", text_string(&name));
    Method *print = known_method(thread, CALL_THROWABLE_PRINT_STACK_TRACE);
    if (print) JAVA_CALL_VIRTUAL(thread, print, value_object(*throwable));
    if (exception_take(thread)) fprintf(stderr, "%s\n", class_external_name(object_class(*throwable)));
}

void runtime_throw(Thread *thread, Object *throwable) {
    if (throwable)
        throw_object(thread, throwable);
    else
        runtime_throw_null_pointer(thread);
}

void runtime_throw_null_pointer(Thread *thread) { throw_new(thread, NULL_POINTER_EXCEPTION, NULL); }
void runtime_throw_division_by_zero(Thread *thread) { throw_new(thread, ARITHMETIC_EXCEPTION, "/ by zero"); }
void runtime_throw_stack_overflow(Thread *thread) { throw_stack_overflow(thread); }

void runtime_throw_index(Thread *thread, int32_t index, int32_t length) {
    throw_new(thread, ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "Index %d out of bounds for length %d", index, length);
}

void runtime_throw_class_cast(Thread *thread, Object *object, Class *class) {
    Class *actual = object_class(object);
    throw_new(thread, CLASS_CAST_EXCEPTION, "class %s cannot be cast to class %s (%s)", class_external_name(actual),
              class_external_name(class), classes_whereabouts(actual, class));
}

void runtime_throw_array_store(Thread *thread, Object *value) {
    throw_new(thread, ARRAY_STORE_EXCEPTION, "%s", class_external_name(object_class(value)));
}

Object *runtime_new_failure(Thread *thread, int32_t thrower, const Class *class, Value first, Value second) {
    switch (thrower) {
    case RUNTIME_THROW_NULL_POINTER: runtime_throw_null_pointer(thread); break;
    case RUNTIME_THROW_DIVISION_BY_ZERO: runtime_throw_division_by_zero(thread); break;
    case RUNTIME_THROW_INDEX: runtime_throw_index(thread, first.as_int, second.as_int); break;
    case RUNTIME_THROW_CLASS_CAST:
        runtime_throw_class_cast(thread, first.as_object, from_low((LowPointer)second.bits));
        break;
    case RUNTIME_THROW_ARRAY_STORE: runtime_throw_array_store(thread, first.as_object); break;
    default: UNREACHABLE();
    }
    return object_class(thread->pending_exception) == class ? exception_take(thread) : NULL;
}

void throw_not_implementing(Thread *thread, const Class *receiver, const Class *interface) {
    throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR, "Class %s does not implement the requested interface %s",
              class_external_name(receiver), class_external_name(interface));
}

void runtime_throw_not_implementing(Thread *thread, Object *receiver, Class *interface) {
    throw_not_implementing(thread, object_class(receiver), interface);
}
