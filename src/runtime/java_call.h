// Calls from C into Java. The caller is running and has no exception pending. The method's class is linked, and
// initialised if the method is static. Arguments are one Value for each JVM slot, the receiver first and a long or
// double in the first of its two. They may be bare references: nothing reaches a safepoint before the callee has them.
// The result is meaningless if an exception is pending afterwards.
#pragma once

#include "runtime/thread.h"

Value java_call(Thread *thread, Method *method, const Value *arguments);
// Selects the method by the receiver, as invokevirtual or invokeinterface would. Throws for a null receiver.
Value java_call_virtual(Thread *thread, Method *method, const Value *arguments);

// The same with the arguments written out. C evaluates those in any order, so none of them may reach a safepoint.
#define JAVA_CALL(thread, method, ...) java_call(thread, method, (const Value[]){__VA_ARGS__})
#define JAVA_CALL_VIRTUAL(thread, method, ...) java_call_virtual(thread, method, (const Value[]){__VA_ARGS__})

// A method of a boot class, which is initialised. Null with an exception pending.
Method *boot_method(Thread *thread, const char *class_name, const char *name, const char *descriptor);
