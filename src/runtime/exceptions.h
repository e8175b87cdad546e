// Throwing from C. An exception is a pending value on the thread and a checked return. Making one runs Java code, so it
// is a safepoint; if that fails, what it threw is pending instead. A new exception replaces a pending one.
#pragma once

#include "runtime/thread.h"

// The throwables that the VM makes or tests for. Each is loaded when it is first thrown.
#define EXCEPTION_CLASSES(X)                                                             \
    X(ABSTRACT_METHOD_ERROR, "java/lang/AbstractMethodError")                            \
    X(ARITHMETIC_EXCEPTION, "java/lang/ArithmeticException")                             \
    X(ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "java/lang/ArrayIndexOutOfBoundsException")   \
    X(ARRAY_STORE_EXCEPTION, "java/lang/ArrayStoreException")                            \
    X(CLASS_CAST_EXCEPTION, "java/lang/ClassCastException")                              \
    X(CLASS_CIRCULARITY_ERROR, "java/lang/ClassCircularityError")                        \
    X(CLASS_FORMAT_ERROR, "java/lang/ClassFormatError")                                  \
    X(CLASS_NOT_FOUND_EXCEPTION, "java/lang/ClassNotFoundException")                     \
    X(CLONE_NOT_SUPPORTED_EXCEPTION, "java/lang/CloneNotSupportedException")             \
    X(EXCEPTION_IN_INITIALIZER_ERROR, "java/lang/ExceptionInInitializerError")           \
    X(ILLEGAL_ACCESS_ERROR, "java/lang/IllegalAccessError")                              \
    X(ILLEGAL_ACCESS_EXCEPTION, "java/lang/IllegalAccessException")                      \
    X(ILLEGAL_ARGUMENT_EXCEPTION, "java/lang/IllegalArgumentException")                  \
    X(ILLEGAL_MONITOR_STATE_EXCEPTION, "java/lang/IllegalMonitorStateException")         \
    X(ILLEGAL_STATE_EXCEPTION, "java/lang/IllegalStateException")                        \
    X(ILLEGAL_THREAD_STATE_EXCEPTION, "java/lang/IllegalThreadStateException")           \
    X(INCOMPATIBLE_CLASS_CHANGE_ERROR, "java/lang/IncompatibleClassChangeError")         \
    X(INDEX_OUT_OF_BOUNDS_EXCEPTION, "java/lang/IndexOutOfBoundsException")              \
    X(INSTANTIATION_ERROR, "java/lang/InstantiationError")                               \
    X(INSTANTIATION_EXCEPTION, "java/lang/InstantiationException")                       \
    X(INTERNAL_ERROR, "java/lang/InternalError")                                         \
    X(INTERRUPTED_EXCEPTION, "java/lang/InterruptedException")                           \
    X(IO_EXCEPTION, "java/io/IOException")                                               \
    X(LINKAGE_ERROR, "java/lang/LinkageError")                                           \
    X(NEGATIVE_ARRAY_SIZE_EXCEPTION, "java/lang/NegativeArraySizeException")             \
    X(NO_CLASS_DEF_FOUND_ERROR, "java/lang/NoClassDefFoundError")                        \
    X(NO_SUCH_FIELD_ERROR, "java/lang/NoSuchFieldError")                                 \
    X(NO_SUCH_METHOD_ERROR, "java/lang/NoSuchMethodError")                               \
    X(NULL_POINTER_EXCEPTION, "java/lang/NullPointerException")                          \
    X(OUT_OF_MEMORY_ERROR, "java/lang/OutOfMemoryError")                                 \
    X(RUNTIME_EXCEPTION, "java/lang/RuntimeException")                                   \
    X(SECURITY_EXCEPTION, "java/lang/SecurityException")                                 \
    X(STACK_OVERFLOW_ERROR, "java/lang/StackOverflowError")                              \
    X(STRING_INDEX_OUT_OF_BOUNDS_EXCEPTION, "java/lang/StringIndexOutOfBoundsException") \
    X(UNSATISFIED_LINK_ERROR, "java/lang/UnsatisfiedLinkError")                          \
    X(UNSUPPORTED_CLASS_VERSION_ERROR, "java/lang/UnsupportedClassVersionError")         \
    X(UNSUPPORTED_OPERATION_EXCEPTION, "java/lang/UnsupportedOperationException")        \
    X(VERIFY_ERROR, "java/lang/VerifyError")                                             \
    X(VIRTUAL_MACHINE_ERROR, "java/lang/VirtualMachineError")                            \
    X(ERROR, "java/lang/Error")                                                          \
    X(EXCEPTION, "java/lang/Exception")                                                  \
    X(INVOCATION_TARGET_EXCEPTION, "java/lang/reflect/InvocationTargetException")

typedef enum ExceptionClass {
#define X(name, internal_name) name,
    EXCEPTION_CLASSES(X)
#undef X
        EXCEPTION_CLASS_COUNT
} ExceptionClass;

// Messages are modified UTF-8. A null format or message gives a null message.
void throw_new(Thread *thread, ExceptionClass class, const char *format, ...) PRINTF_LIKE(3, 4);
// Calls the (Throwable) constructor if there is no message; otherwise the (String) one, and then initCause.
void throw_with_cause(Thread *thread, ExceptionClass class, Object *cause, const char *format, ...) PRINTF_LIKE(4, 5);
void throw_of_class(Thread *thread, Class *class, const char *message); // any Throwable, as JNI's ThrowNew

static inline void throw_object(Thread *thread, Object *throwable) { thread->pending_exception = throwable; }

// These two run no Java code and cannot fail.
void throw_out_of_memory(Thread *thread, const char *message); // such as "Java heap space"
void throw_stack_overflow(Thread *thread);

extern void (*dump_heap_for_error)(Thread *thread, const char *message); // -XX:+HeapDumpOnOutOfMemoryError

void throw_access_fault(Thread *thread); // for a bus error in a mapped file

// Clears the pending exception and gives it, or null.
static inline Object *exception_take(Thread *thread) {
    Object *exception = thread->pending_exception;
    thread->pending_exception = NULL;
    return exception;
}

// Whether the throwable, which may be null, is an instance. It loads nothing and is no safepoint.
bool exception_is(const Object *throwable, ExceptionClass class);

// Prints and clears the pending exception, as JNI's ExceptionDescribe.
void exception_describe(Thread *thread);

// Initialises the commonest classes and makes the errors that must exist beforehand.
void exceptions_initialize(Thread *thread);

void throw_not_implementing(Thread *thread, const Class *receiver, const Class *interface);
