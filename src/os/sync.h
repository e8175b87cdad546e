// Futexes, and plain locks that know nothing of safepoints: a running thread must not reach one while it holds a Mutex
// that another running thread may want. A zeroed Mutex or ConditionVariable is ready for use, and needs no destruction.
#pragma once

#include "base/common.h"

// Deadlines are in the nanoseconds of os_monotonic_nanoseconds.
#define NO_DEADLINE INT64_MAX

// Sleeps if *word == expected. It may return early for no reason. False only if the deadline passed.
bool futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t deadline);
bool futex_wait_realtime(_Atomic uint32_t *word, uint32_t expected, int64_t deadline); // by os_realtime_nanoseconds
void futex_wake_one(_Atomic uint32_t *word);
void futex_wake_all(_Atomic uint32_t *word);
// Since Linux 6.17 a process has its own table of sleepers, with four slots for each processor however many threads
// sleep, and a wake-up searches a whole slot. This enlarges it to a power of two, which takes tens of milliseconds.
void futex_reserve_slots(size_t slots);

// Not recursive. Trying and unlocking are sequentially consistent.
enum { MUTEX_UNLOCKED, MUTEX_LOCKED, MUTEX_CONTENDED }; // whoever ends the last state wakes a sleeper on it
typedef struct Mutex {
    _Atomic uint32_t state;
} Mutex;
bool mutex_try_lock(Mutex *mutex);
void mutex_lock(Mutex *mutex);
void mutex_unlock(Mutex *mutex);

// A wait may end for no reason, so it belongs in a loop.
typedef struct ConditionVariable {
    _Atomic uint32_t sequence;
    _Atomic uint32_t waiters;
} ConditionVariable;
void condition_wait(ConditionVariable *condition, Mutex *mutex);
bool condition_wait_until(ConditionVariable *condition, Mutex *mutex, int64_t deadline); // false if the deadline passed
void condition_signal(ConditionVariable *condition);
void condition_broadcast(ConditionVariable *condition);

// Makes every thread of the process run a full fence. It may be used once one of the other two has returned true.
void os_process_fence(void);
bool os_enable_process_fence(void);  // takes milliseconds
bool os_request_process_fence(void); // does not wait, so the first calls return false

// One turn of a spin loop.
static inline void os_spin_pause(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}
