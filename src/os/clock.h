// Clocks.
#pragma once

#include "base/common.h"

#define NANOSECONDS_PER_MILLISECOND INT64_C(1000000)
#define NANOSECONDS_PER_SECOND INT64_C(1000000000)

int64_t os_monotonic_nanoseconds(void);
int64_t os_realtime_nanoseconds(void); // since 1970
int64_t os_realtime_milliseconds(void);
int64_t os_thread_cpu_nanoseconds(void);
// Of any thread of the process, by its os_thread_id; 0 if there is no such thread.
int64_t os_cpu_nanoseconds_of(int thread_id, bool with_system_time);
