// Where the memory of the process is. It is always counted, so a report needs no flag.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

void native_memory_set_baseline(Thread *thread);
// False if it is to compare and there is no baseline.
bool native_memory_report(Thread *thread, bool compares, size_t unit, const char *unit_name, Text *text);
