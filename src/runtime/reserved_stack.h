// Methods of the class library that are marked @ReservedStackAccess, such as those that take a ReentrantLock, must not
// be cut short by a StackOverflowError. They and their callees may run a little below Thread.overflow_limit.
//
// The limit never moves for them: each call beyond it asks again, so there is nothing to undo when they return.
#pragma once

#include "runtime/thread.h"

// Whether the stack may grow down to `lowest`, which is beyond the limit. The anchor is set. It reaches no safepoint.
bool reserved_stack_admits(const Thread *thread, uintptr_t lowest);

// The same for the interpreter, which is about to make a frame for `callee`. It calls this as a leaf.
bool reserved_stack_admits_call(Thread *thread, uint8_t *caller_sp, const Method *callee);
