#include "os/clock.h"

#include <time.h>

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

int64_t os_monotonic_nanoseconds(void) { return read_clock(CLOCK_MONOTONIC); }
int64_t os_realtime_nanoseconds(void) { return read_clock(CLOCK_REALTIME); }
int64_t os_thread_cpu_nanoseconds(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }
