// The life of the warm-start cache in one run.
#pragma once

#include "runtime/thread.h"

// Once the JDK's image is open, and before any Java code runs.
void warm_start_initialize(const char *java_home, const char *application);
// From now on the cache is also written in the background, for a process that is killed in the end.
void warm_start_write_periodically(void);
// The last thing before the process ends. May reach a safepoint.
void warm_start_finish(Thread *thread);
