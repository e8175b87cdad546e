// The report of each area's size and of the largest holders.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

void memory_report_initialize(void);             // from now on, an OutOfMemoryError is explained
void report_holders(Thread *thread, Text *text); // GC.holders
