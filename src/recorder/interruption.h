// The Java stack of a thread that a signal has stopped between two sites.
#pragma once

#include "recorder/stack_trace.h"

// For the handler, on the thread itself; `context` is its ucontext_t. False unless the thread was in compiled code.
bool interruption_capture(Thread *thread, const void *context, RecordedStack *stack);
// Likewise, in a builtin, or in a leaf that optimised code has called. The thread may be anywhere in C, so it takes no
// lock.
bool interruption_capture_from_c(Thread *thread, const void *context, RecordedStack *stack);
bool interruption_is_in_kernel(const void *context);
