// A stopper sets must_stop in every other thread and then reads is_safe. A thread that turns running clears is_safe and
// then reads must_stop. Both fence in between, so one sees the other. Turning safe needs no fence, which halves the
// cost of a native call: at worst the thread misses the request and wakes nobody, so the stopper's sleeps are short.
//
// Once a thread has made many native calls, stoppers ask the kernel to fence all threads, and it omits its own fence.
// The kernel takes milliseconds to allow that, so it is not asked at start-up.
//
// After a flip of the low-pause collector each thread's roots are *stale*, and it keeps must_stop until it or the
// collector has visited them. The collector keeps the thread list locked until all are done, so nobody else sees that.

#include "runtime/safepoint.h"

#include "base/flags.h"
#include "base/log.h"
#include "heap/heap.h"
#include "heap/workers.h"
#include "heap/z_hooks.h"
#include "os/clock.h"
#include "os/os_thread.h"
#include "runtime/budget.h"
#include "runtime/calls.h"
#include "runtime/debuggee.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/monitor.h"
#include "runtime/recording.h"
#include "runtime/unloading.h"

#include <errno.h>

enum { ARRIVAL_SPINS = 400, ARRIVAL_SLEEP_NANOSECONDS = 1000000 };

enum { ROOTS_CURRENT, ROOTS_STALE, ROOTS_CLAIMED, ROOTS_AWAITED }; // Thread.root_state

static const Thread *_Atomic awaited; // the stopper sleeps until this one is safe
static _Atomic uint32_t resumptions;  // a futex
static _Atomic uint32_t sleepers;     // a futex: the threads in safepoint_await_resumption
static const Thread *_Atomic stopper;
static _Atomic bool stoppers_fence_all;
static RootVisitor *stale_root_visitor;
static bool visits_classes;
// The stopper's.
static unsigned stop_depth;
static uint64_t stop_count;
static const char *stop_operation;
static int64_t requested_at, reached_at; // the first is 0 if the stop began with its log off

// A stopper that did not see stoppers_fence_all had set must_stop before this sets it.
void safepoint_spare_fences(Thread *thread) {
    if (!os_request_process_fence()) return;
    stoppers_fence_all = true;
    thread->omits_fence = true;
}

void safepoint_arrive(Thread *thread) {
    atomic_thread_fence(memory_order_seq_cst);
    if (awaited != thread) return;
    int saved_errno = errno;
    futex_wake_one(&thread->is_safe);
    errno = saved_errno;
}

static void visit_for_heap(Object **slot, void *visitor) { visit_root(visitor, slot); }

// Returns once the thread's roots are current, whoever makes them so.
static void catch_up(Thread *thread) {
    uint32_t state = ROOTS_STALE;
    if (atomic_compare_exchange_strong(&thread->root_state, &state, ROOTS_CLAIMED)) {
        thread_visit_roots(thread, visit_for_heap, stale_root_visitor);
        if (visits_classes) unloading_visit_frames(thread, stale_root_visitor);
        thread->must_stop = false;
        if (atomic_exchange(&thread->root_state, ROOTS_CURRENT) == ROOTS_AWAITED) futex_wake_all(&thread->root_state);
        return;
    }
    for (; state == ROOTS_CLAIMED || state == ROOTS_AWAITED; state = thread->root_state)
        if (atomic_compare_exchange_strong(&thread->root_state, &state, ROOTS_AWAITED))
            futex_wait(&thread->root_state, ROOTS_AWAITED, NO_DEADLINE);
}

void safepoint_await_resumption(Thread *thread) {
    int saved_errno = errno;
    sleepers++;
    do {
        thread_enter_safe(thread);
        for (uint32_t seen, state; seen = resumptions, state = thread->root_state, safepoint_is_requested(thread);) {
            if (state == ROOTS_CURRENT)
                futex_wait(&resumptions, seen, NO_DEADLINE);
            else
                catch_up(thread);
        }
    } while (!thread_try_leave_safe(thread));
    if (--sleepers == 0 && stopper) futex_wake_one(&sleepers);
    errno = saved_errno;
}

static void await_arrival(Thread *thread) {
    for (unsigned spins = 0; !thread->is_safe; spins++) {
        if (spins < ARRIVAL_SPINS) {
            os_spin_pause();
            continue;
        }
        awaited = thread;
        futex_wait(&thread->is_safe, false, os_monotonic_nanoseconds() + ARRIVAL_SLEEP_NANOSECONDS);
        awaited = NULL;
    }
}

// The limit is lowered before the state is read, and a stopper writes them in the other order, so no request is lost.
void runtime_poll(Thread *thread) {
    thread_review_stack_grace(thread);
    if (UNLIKELY(thread->charged_limit > thread->overflow_limit)) budget_extend_stack(thread);
    atomic_store(&thread->stack_limit, thread_resting_limit(thread));
    atomic_thread_fence(memory_order_seq_cst);
    RECORD(polled, thread);
    safepoint_poll(thread);
    debuggee_checkpoint(thread);
    monitors_deflate_if_crowded(thread);
    if (flags.StressCollect) heap_stress();
    if (UNLIKELY(thread->access_faulted)) throw_access_fault(thread);
}

bool world_is_stopped_by(const Thread *thread) {
    return atomic_load_explicit(&stopper, memory_order_relaxed) == thread;
}

// Threads that find the heap full together all go on when the stop ends. Through the list's lock they would go singly.
static bool sit_out_stop(Thread *thread) {
    uint32_t seen = resumptions;
    if (!stopper) return false;
    SAFE_REGION(thread);
    futex_wait(&resumptions, seen, NO_DEADLINE);
    return true;
}

static bool stop_unless(Thread *thread, const char *operation, bool (*is_needless)(void *context), void *context) {
    if (world_is_stopped_by(thread)) {
        stop_depth++;
        return true;
    }
    if (is_needless && sit_out_stop(thread) && is_needless(context)) return false;
    thread_list_lock(thread);
    if (is_needless && is_needless(context)) {
        thread_list_unlock();
        return false;
    }
    stopper = thread;
    stop_operation = operation;
    // Those that the last stop held go on first, or stops in quick succession would starve them.
    for (uint32_t count; (count = sleepers);) futex_wait(&sleepers, count, NO_DEADLINE);
    requested_at = log_enabled(LOG_SAFEPOINT, LOG_INFO) ? os_monotonic_nanoseconds() : 0;
    FOR_EACH_THREAD (each) each->must_stop = each != thread;
    if (stoppers_fence_all) os_process_fence();
    FOR_EACH_THREAD (each)
        if (each != thread && !each->is_safe) each->stack_limit = UINTPTR_MAX;
    FOR_EACH_THREAD (each)
        if (each != thread) await_arrival(each);
    stop_count++;
    if (requested_at) reached_at = os_monotonic_nanoseconds();
    return true;
}

void world_stop(Thread *thread, const char *operation) { stop_unless(thread, operation, NULL, NULL); }

// In the shape of HotSpot's line.
static void log_stop(void) {
    static int64_t last_end;
    int64_t now = os_monotonic_nanoseconds();
    LOG(SAFEPOINT, INFO,
        "Safepoint \"%s\", Time since last: %ld ns, Reaching safepoint: %ld ns, At safepoint: %ld ns, Total: "
        "%ld ns",
        stop_operation, requested_at - MAXIMUM(last_end, log_start_time()), reached_at - requested_at, now - reached_at,
        now - requested_at);
    last_end = now;
}

uint64_t world_stop_count(void) { return stop_count; }

void world_resume(Thread *thread) {
    CHECK(world_is_stopped_by(thread));
    if (stop_depth) {
        stop_depth--;
        return;
    }
    if (requested_at) log_stop();
    stopper = NULL;
    FOR_EACH_THREAD (each) {
        atomic_store_explicit(&each->stack_limit, thread_resting_limit(each), memory_order_relaxed);
        atomic_store_explicit(&each->must_stop, false, memory_order_release);
    }
    atomic_fetch_add(&resumptions, 1);
    thread_list_unlock();
    futex_wake_all(&resumptions);
}

static void visit_thread_objects(RootVisitor *visitor) {
    FOR_EACH_THREAD (each) {
        visit_root(visitor, &each->current_thread);
        visit_root(visitor, &each->carrier_thread);
    }
}

static void resume_visiting_threads(RootVisitor *visitor, bool keeps_classes) {
    stale_root_visitor = visitor;
    visits_classes = keeps_classes;
    if (requested_at) log_stop();
    stopper = NULL;
    FOR_EACH_THREAD (each) {
        atomic_store_explicit(&each->stack_limit, thread_resting_limit(each), memory_order_relaxed);
        atomic_store_explicit(&each->root_state, ROOTS_STALE, memory_order_release);
    }
    atomic_fetch_add(&resumptions, 1);
    futex_wake_all(&resumptions);
    monitors_visit(visit_for_heap, visitor);
    FOR_EACH_THREAD (each) catch_up(each);
    thread_list_unlock();
}

static void set_barriers(uint8_t barriers) {
    Thread *self = thread_current();
    bool is_stopped = world_is_stopped_by(self);
    if (!is_stopped) {
        thread_list_lock(self);
        barriers = active_barriers & ~BARRIER_MOVING;
    }
    active_barriers = barriers;
    FOR_EACH_THREAD (each) atomic_store_explicit(&each->mutator.barriers, barriers, memory_order_release);
    if (!is_stopped) thread_list_unlock();
}

static bool has_stopped_world(void) { return world_is_stopped_by(thread_current()); }
static void pause_for_collector(const char *operation) { world_stop(thread_current(), operation); }

static void free_idle_monitors(bool all) {
    if (all)
        monitors_deflate();
    else
        monitors_deflate_some(thread_current());
}

bool thread_try_hold(Thread *other) {
    if (other->must_stop) return false;
    other->must_stop = true;
    if (stoppers_fence_all) os_process_fence();
    if (other->is_safe) return true;
    thread_let_go(other);
    return false;
}

void thread_let_go(Thread *other) {
    other->must_stop = false;
    resumptions++;
    if (sleepers) futex_wake_all(&resumptions);
}

void safe_lock_acquire(Thread *thread, SafeLock *lock) {
    if (UNLIKELY(flags.StressCollect)) heap_stress();
    if (LIKELY(mutex_try_lock(&lock->mutex))) return;
    SAFE_REGION(thread);
    mutex_lock(&lock->mutex);
}

void safe_lock_release(SafeLock *lock) { mutex_unlock(&lock->mutex); }

void safe_lock_wait_until(Thread *thread, SafeLock *lock, int64_t deadline) {
    SAFE_REGION(thread);
    condition_wait_until(&lock->condition, &lock->mutex, deadline);
}

void safe_lock_wait(Thread *thread, SafeLock *lock) { safe_lock_wait_until(thread, lock, NO_DEADLINE); }

void safe_lock_notify_all(SafeLock *lock) { condition_broadcast(&lock->condition); }

static bool stop_for_collection(const char *operation, bool (*is_needless)(void *context), void *context) {
    if (!stop_unless(thread_current(), operation, is_needless, context)) return false;
    monitors_deflate();
    return true;
}

static void resume_after_collection(void) { world_resume(thread_current()); }

static void attach_collector_thread(const char *name, const _Atomic bool **must_stop) {
    os_thread_set_name(name);
    Thread *thread = thread_attach();
    thread->name = name;
    *must_stop = &thread->must_stop;
}

static void enter_safe(void) { thread_enter_safe(thread_current()); }
static void leave_safe(void) { thread_leave_safe(thread_current()); }

static void for_each_mutator(void (*action)(Mutator *mutator)) {
    FOR_EACH_THREAD (each) action(&each->mutator);
}

static size_t frame_bytes(const Thread *thread) {
    return thread->anchor.sp ? (size_t)(thread->stack_end - (uint8_t *)thread->anchor.sp) : 0;
}

// Every worker divides the threads into the same runs.
static void visit_thread_roots(RootVisitor *visitor, _Atomic size_t *claims) {
    enum { BYTES_PER_RUN = 256 * KILOBYTE, BYTES_PER_THREAD = BYTES_PER_RUN / 16 };
    size_t claim = claim_next(claims), run = 0, bytes = 0;
    bool is_first = claim == 0;
    FOR_EACH_THREAD (each) {
        if (run > claim) claim = claim_next(claims);
        if (run == claim) thread_visit_roots(each, visit_for_heap, visitor);
        bytes += MAXIMUM(frame_bytes(each), BYTES_PER_THREAD);
        if (bytes >= BYTES_PER_RUN) run++, bytes = 0;
    }
    if (is_first) monitors_visit(visit_for_heap, visitor);
}

static size_t measure_stacks(void) {
    size_t bytes = 0;
    FOR_EACH_THREAD (each) bytes += frame_bytes(each);
    return bytes;
}

void safepoint_initialize(void) {
    concurrent_hooks = (ConcurrentHooks){.has_stopped_world = has_stopped_world,
                                         .pause = pause_for_collector,
                                         .free_idle_monitors = free_idle_monitors,
                                         .visit_thread_objects = visit_thread_objects,
                                         .resume_visiting_threads = resume_visiting_threads,
                                         .set_barriers = set_barriers};
    heap_hooks = (HeapHooks){.stop_world = stop_for_collection,
                             .resume_world = resume_after_collection,
                             .attach_thread = attach_collector_thread,
                             .enter_safe = enter_safe,
                             .leave_safe = leave_safe,
                             .for_each_mutator = for_each_mutator,
                             .visit_thread_roots = visit_thread_roots,
                             .measure_stacks = measure_stacks};
}
