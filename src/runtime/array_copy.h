// System.arraycopy.
#pragma once

#include "runtime/thread.h"

// Checks everything, and throws as HotSpot does. A long copy reaches safepoints.
void system_array_copy(Thread *thread, Handle source, int32_t source_index, Handle target, int32_t target_index,
                       int32_t count);
