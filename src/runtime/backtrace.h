// Stack traces. A backtrace is an int[] of methods and bytecode indices, newest first, without hidden frames.
#pragma once

#include "runtime/thread.h"

// Sets a Throwable's `backtrace` and `depth` from the thread's stack. Throws nothing: without room it sets neither.
void backtrace_fill(Thread *thread, Handle throwable);

// Where the throwable was made. False if it has no backtrace, or if that frame was hidden.
bool backtrace_origin(Object *throwable, Method **method, unsigned *bci);

// Fills a StackTraceElement. It allocates, and may throw.
void stack_trace_element_fill(Thread *thread, Handle element, Method *method, unsigned bci);
