#include "runtime/park.h"

#include "os/clock.h"
#include "os/limits.h"
#include "os/os_thread.h"
#include "runtime/exceptions.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/recording.h"
#include "runtime/safepoint.h"

// The bits of Thread.signals. Only the thread itself clears them.
enum {
    SIGNAL_PERMIT = 1 << 0, // of LockSupport
    SIGNAL_WAKE = 1 << 1,
    SIGNAL_ASLEEP = 1 << 2, // whoever sets another bit must make the system call
};

typedef bool FutexWait(_Atomic uint32_t *word, uint32_t expected, int64_t deadline);

// A thread that is about to sleep first looks for its signal for about as long as a sleep and a wake-up take, so
// threads that hand work to and fro need no system calls. Each failure counts twice what a success does, and is
// followed by exponentially more waits without looking, so a thread whose waits are long, or whose waker has no
// processor, wastes next to nothing.
enum { SPIN_NANOSECONDS = 12000, PAUSES_BETWEEN_CLOCKS = 8, FAILURE_WEIGHT = 2, MOST_SPIN_FAILURES = 10 };

// Whoever holds a lock runs faster alone, so a waiter that is back at once only slows it. One that sleeps costs it a
// system call. So that waiter stays awake, but for as long as a wake-up takes it does not look.
enum { PATIENCE_NANOSECONDS = 5000 };

static void spin_for_signal(Thread *thread, uint32_t wanted, bool is_patient) {
    if (thread->waits_without_spin) {
        thread->waits_without_spin--;
        return;
    }
    if (!os_is_multiprocessor()) return;
    int64_t start = os_monotonic_nanoseconds();
    while (is_patient && os_monotonic_nanoseconds() < start + PATIENCE_NANOSECONDS) os_spin_pause();
    do {
        for (int pause = 0; pause < PAUSES_BETWEEN_CLOCKS; pause++, os_spin_pause()) {
            if (!(atomic_load_explicit(&thread->signals, memory_order_relaxed) & wanted)) continue;
            if (thread->spin_failures) thread->spin_failures--;
            return;
        }
    } while (!is_patient && os_monotonic_nanoseconds() < start + SPIN_NANOSECONDS);
    thread->waits_without_spin = (uint16_t)((1 << thread->spin_failures) - 1);
    thread->spin_failures = (uint16_t)MINIMUM(thread->spin_failures + FAILURE_WEIGHT, MOST_SPIN_FAILURES);
}

static bool await_signal(Thread *thread, uint32_t wanted, bool is_patient, FutexWait *wait, int64_t deadline) {
    SAFE_REGION(thread);
    spin_for_signal(thread, wanted, is_patient);
    uint32_t seen = atomic_fetch_or(&thread->signals, SIGNAL_ASLEEP) | SIGNAL_ASLEEP;
    while (!(seen & wanted) && wait(&thread->signals, seen, deadline)) seen = atomic_load(&thread->signals);
    return atomic_fetch_and(&thread->signals, ~(wanted | SIGNAL_ASLEEP)) & wanted;
}

static void send_signals(Thread *thread, uint32_t signals) {
    if (!thread) return;
    uint32_t before = atomic_fetch_or(&thread->signals, signals);
    if (before & SIGNAL_ASLEEP && signals & ~before) futex_wake_one(&thread->signals);
}

bool thread_await_wake(Thread *thread, int64_t deadline) {
    return await_signal(thread, SIGNAL_WAKE, false, futex_wait, deadline);
}
void thread_wake(Thread *thread) { send_signals(thread, SIGNAL_WAKE); }
void thread_unpark(Object *java_thread) { send_signals(java_thread_vm_thread(java_thread), SIGNAL_PERMIT); }
void thread_interrupt(Object *java_thread) {
    send_signals(java_thread_vm_thread(java_thread), SIGNAL_PERMIT | SIGNAL_WAKE);
}

static int64_t saturating_deadline(int64_t start, int64_t count, int64_t nanoseconds_each) {
    int64_t deadline;
    bool overflows = __builtin_mul_overflow(count, nanoseconds_each, &deadline) ||
                     __builtin_add_overflow(deadline, start, &deadline);
    return overflows ? NO_DEADLINE : deadline;
}

int64_t deadline_after(int64_t count, int64_t nanoseconds_each) {
    return saturating_deadline(os_monotonic_nanoseconds(), count, nanoseconds_each);
}

static bool waits_for_synchronizer(const Thread *thread) {
    const Object *blocker = known_load(thread->carrier_thread, OFFSET_THREAD_PARK_BLOCKER);
    return blocker && class_extends_known(object_class(blocker), KNOWN_OWNABLE_SYNCHRONIZER);
}

void thread_park(Thread *thread, bool absolute, int64_t time) {
    if (atomic_load(&thread->signals) & SIGNAL_PERMIT) {
        atomic_fetch_and(&thread->signals, ~(uint32_t)SIGNAL_PERMIT);
        return;
    }
    if (java_thread_is_interrupted(thread) || time < 0 || (absolute && time == 0)) return;
    bool is_patient = waits_for_synchronizer(thread);
    int64_t start = recording_start();
    java_thread_set_status(thread, time ? THREAD_PARKED_TIMED : THREAD_PARKED);
    if (absolute)
        await_signal(thread, SIGNAL_PERMIT, is_patient, futex_wait_realtime,
                     saturating_deadline(0, time, NANOSECONDS_PER_MILLISECOND));
    else
        await_signal(thread, SIGNAL_PERMIT, is_patient, futex_wait, time ? deadline_after(time, 1) : NO_DEADLINE);
    java_thread_set_status(thread, THREAD_RUNNABLE);
    RECORD(parked, thread, start, absolute, time);
}

void thread_sleep(Thread *thread, int64_t nanoseconds) {
    if (nanoseconds < 0) return throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "nanosecond timeout value out of range");
    if (nanoseconds == 0) {
        SAFE_REGION(thread);
        os_thread_yield();
    } else {
        int64_t deadline = deadline_after(nanoseconds, 1);
        java_thread_set_status(thread, THREAD_SLEEPING);
        while (!java_thread_is_interrupted(thread) && thread_await_wake(thread, deadline)) continue;
        java_thread_set_status(thread, THREAD_RUNNABLE);
    }
    if (java_thread_take_interrupt(thread)) throw_new(thread, INTERRUPTED_EXCEPTION, "sleep interrupted");
}
