// The natives of the class library that the VM implements as builtins, and the Java methods that it replaces.
#pragma once

#include "runtime/natives.h"

// Before any class is linked.
void builtins_initialize(void);

// The parts of builtins_initialize.
void unsafe_add_builtins(void);
void invoke_add_builtins(void);
void service_add_builtins(void);

// The body of a native that has nothing to do here, such as `registerNatives`.
Builtin builtin_do_nothing;
