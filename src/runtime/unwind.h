// Finding who handles an exception.
#pragma once

#include "runtime/thread.h"

// Looks from the anchor's frame outward for a handler of the pending exception, and fills Thread.resumption. The
// exception stays pending only if that is enter_java_return.
void unwind_exception(Thread *thread);

enum { NO_HANDLER = -1 };

// The bci of the method's handler for the pending exception, which was thrown at `bci`. It may resolve a class, so the
// anchor must name a live frame; if that fails, the error takes the exception's place.
int exception_find_handler(Thread *thread, Method *method, unsigned bci);
