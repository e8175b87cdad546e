#include "os/clock.h"

#include <time.h>

static int64_t read_clock(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

int64_t os_monotonic_nanoseconds(void) { return read_clock(CLOCK_MONOTONIC); }
int64_t os_realtime_nanoseconds(void) { return read_clock(CLOCK_REALTIME); }
int64_t os_realtime_milliseconds(void) { return os_realtime_nanoseconds() / NANOSECONDS_PER_MILLISECOND; }
int64_t os_thread_cpu_nanoseconds(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

// Linux makes the clock of a thread from the complement of its id and three bits: one thread, and what is counted.
int64_t os_cpu_nanoseconds_of(int thread_id, bool with_system_time) {
    enum { USER_TIME = 1, SCHEDULED_TIME = 2, OF_ONE_THREAD = 4 };
    unsigned kind = OF_ONE_THREAD | (with_system_time ? SCHEDULED_TIME : USER_TIME);
    return thread_id ? read_clock((clockid_t)(~(unsigned)thread_id << 3 | kind)) : 0;
}
