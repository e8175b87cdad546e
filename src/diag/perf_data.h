// The counters that jps and jstat read, in /tmp/hsperfdata_USER/PID.
#pragma once

#include "runtime/thread.h"

// A process that ends before the first sample never makes the file.
enum { PERF_DATA_FIRST_MILLISECONDS = 100, PERF_DATA_PERIOD_MILLISECONDS = 250 };

// Brings the file up to date. Always the same running thread calls it, until it gives false.
bool perf_data_sample(Thread *thread);
void perf_data_finish(void); // removes the file at exit

// Maps the counters of another VM, for the tools. Null if there are none.
const void *perf_data_map(int process, size_t *size);
