#include "os/sync.h"

#include "os/clock.h"
#include "os/os_thread.h"
#include <errno.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool wait_by_clock(_Atomic uint32_t *word, uint32_t expected, int64_t deadline, int clock_flag) {
    if (deadline < 0) return false;
    struct timespec time = {deadline / NANOSECONDS_PER_SECOND, deadline % NANOSECONDS_PER_SECOND};
    int saved_errno = errno;
    long result = syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE | clock_flag, expected,
                          deadline == NO_DEADLINE ? NULL : &time, NULL, FUTEX_BITSET_MATCH_ANY);
    bool timed_out = result != 0 && errno == ETIMEDOUT;
    errno = saved_errno; // native code may call into the VM between a failure and reading its errno
    return !timed_out;
}

bool futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t deadline) {
    return wait_by_clock(word, expected, deadline, 0);
}
bool futex_wait_realtime(_Atomic uint32_t *word, uint32_t expected, int64_t deadline) {
    return wait_by_clock(word, expected, deadline, FUTEX_CLOCK_REALTIME);
}

void futex_wake_one(_Atomic uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1); }
void futex_wake_all(_Atomic uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT32_MAX); }

// Older kernels refuse the question, and 0 means the system's shared table.
void futex_reserve_slots(size_t slots) {
    enum { FUTEX_HASH = 78, SET_SLOTS = 1, GET_SLOTS = 2 }; // PR_FUTEX_HASH(2const)
    int present = prctl(FUTEX_HASH, (long)GET_SLOTS, 0L, 0L, 0L);
    if (present > 0 && (size_t)present < slots) prctl(FUTEX_HASH, (long)SET_SLOTS, slots, 0L, 0L);
}

enum { SPINS_BEFORE_SLEEP = 64 };

bool mutex_try_lock(Mutex *mutex) {
    uint32_t expected = MUTEX_UNLOCKED;
    return atomic_compare_exchange_strong(&mutex->state, &expected, MUTEX_LOCKED);
}

void mutex_lock(Mutex *mutex) {
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP; spin++) {
        if (atomic_load_explicit(&mutex->state, memory_order_relaxed) == MUTEX_UNLOCKED && mutex_try_lock(mutex))
            return;
        os_spin_pause();
    }
    while (atomic_exchange_explicit(&mutex->state, MUTEX_CONTENDED, memory_order_acquire) != MUTEX_UNLOCKED)
        futex_wait(&mutex->state, MUTEX_CONTENDED, NO_DEADLINE);
}

void mutex_unlock(Mutex *mutex) {
    if (atomic_exchange(&mutex->state, MUTEX_UNLOCKED) == MUTEX_CONTENDED) futex_wake_one(&mutex->state);
}

// A waiter reads the sequence while it holds the mutex, so it cannot sleep through a later signal.
bool condition_wait_until(ConditionVariable *condition, Mutex *mutex, int64_t deadline) {
    atomic_fetch_add(&condition->waiters, 1);
    uint32_t sequence = condition->sequence;
    mutex_unlock(mutex);
    bool in_time = futex_wait(&condition->sequence, sequence, deadline);
    atomic_fetch_sub(&condition->waiters, 1);
    mutex_lock(mutex);
    return in_time;
}

void condition_wait(ConditionVariable *condition, Mutex *mutex) { condition_wait_until(condition, mutex, NO_DEADLINE); }

static bool announce(ConditionVariable *condition) {
    if (!condition->waiters) return false;
    atomic_fetch_add(&condition->sequence, 1);
    return true;
}

void condition_signal(ConditionVariable *condition) {
    if (announce(condition)) futex_wake_one(&condition->sequence);
}

void condition_broadcast(ConditionVariable *condition) {
    if (announce(condition)) futex_wake_all(&condition->sequence);
}

static _Atomic bool has_process_fence;

bool os_enable_process_fence(void) {
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0) has_process_fence = true;
    return has_process_fence;
}

static void *enable_process_fence(UNUSED void *argument) {
    os_enable_process_fence();
    return NULL;
}

bool os_request_process_fence(void) {
    static atomic_flag asked = ATOMIC_FLAG_INIT;
    if (has_process_fence) return true;
    int saved_errno = errno;
    if (!atomic_flag_test_and_set(&asked)) os_thread_start(enable_process_fence, NULL, 64 * KILOBYTE);
    errno = saved_errno;
    return false;
}

void os_process_fence(void) { CHECK(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0); }
