// The natives of the class library that the VM implements as builtins, and the Java methods that it replaces.
#pragma once

#include "runtime/exceptions.h"
#include "runtime/natives.h"

// Before any class is linked.
void builtins_initialize(void);

// Once the system properties are set, which java.lang.invoke reads when it starts.
void invoke_allow_reflection(void);

// The parts of builtins_initialize.
void array_add_builtins(void);
void monitor_add_builtins(void);
void stack_add_builtins(void);
void continuation_add_builtins(void);
void unsafe_add_builtins(void);
void invoke_add_builtins(void);
void foreign_add_builtins(void);
void service_add_builtins(void);
void recorder_add_builtins(void);
void kernel_add_builtins(void); // these two after cpu_initialize
void sorting_add_builtins(void);

// Defines a builtin whose result is one expression of `thread` and `arguments`.
#define BUILTIN(name, result) \
    static Value name(UNUSED Thread *thread, UNUSED Value *arguments) { return result; }

// The body of a native that has nothing to do here, such as `registerNatives`.
Builtin builtin_do_nothing;

// Turns a bus error in `body` into an InternalError.
Value surviving_faults(Thread *thread, Value *arguments, Builtin *body);

// False, with NullPointerException pending, for null.
static inline bool builtin_check_not_null(Thread *thread, const Object *object) {
    if (UNLIKELY(!object)) throw_new(thread, NULL_POINTER_EXCEPTION, NULL);
    return object;
}
