// Thread states, and stopping the world.
//
// A running thread may hold bare references, and the world cannot stop without its consent. A safe thread holds none
// and leaves its handles and frames alone. There is no VM thread: whoever needs the world stopped does the work.
#pragma once

#include "os/sync.h"
#include "runtime/thread.h"

void safepoint_arrive(Thread *thread);
void safepoint_await_resumption(Thread *thread);
void safepoint_spare_fences(Thread *thread);

static inline bool thread_is_safe(const Thread *thread) {
    return atomic_load_explicit(&thread->is_safe, memory_order_relaxed);
}

// For long loops in C.
static inline bool safepoint_is_requested(const Thread *thread) {
    return UNLIKELY(atomic_load_explicit(&thread->must_stop, memory_order_acquire));
}

static inline void thread_enter_safe(Thread *thread) {
    atomic_store_explicit(&thread->is_safe, true, memory_order_release);
    if (safepoint_is_requested(thread)) safepoint_arrive(thread);
}

// If this fails, the thread only seems to be running, and must turn safe again.
static inline bool thread_try_leave_safe(Thread *thread) {
    atomic_store_explicit(&thread->is_safe, false, memory_order_relaxed);
    if (thread->omits_fence) {
        atomic_signal_fence(memory_order_seq_cst);
    } else {
        if (UNLIKELY(++thread->fence_count == 0)) safepoint_spare_fences(thread);
        atomic_thread_fence(memory_order_seq_cst);
    }
    return !safepoint_is_requested(thread);
}

// Blocks while the world is stopped. It keeps errno.
static inline void thread_leave_safe(Thread *thread) {
    if (!thread_try_leave_safe(thread)) safepoint_await_resumption(thread);
}

static inline void safepoint_poll(Thread *thread) {
    if (!safepoint_is_requested(thread)) return;
    thread_enter_safe(thread);
    thread_leave_safe(thread);
}

static inline void thread_leave_safe_at_exit(Thread **thread) { thread_leave_safe(*thread); }
static inline void thread_enter_safe_at_exit(Thread **thread) { thread_enter_safe(*thread); }

// The thread is safe, or running, from here to the end of the block.
#define SAFE_REGION(thread)                                                             \
    Thread *safe_thread __attribute__((cleanup(thread_leave_safe_at_exit))) = (thread); \
    thread_enter_safe(safe_thread)
#define RUNNING_REGION(thread)                                                             \
    Thread *running_thread __attribute__((cleanup(thread_enter_safe_at_exit))) = (thread); \
    thread_leave_safe(running_thread)

// Returns with every other thread safe and the thread list locked. The caller is running, and reaches a safepoint on
// the way in. Calls nest. -Xlog:safepoint names the outermost `operation`, as HotSpot does where it has the like.
void world_stop(Thread *thread, const char *operation);
void world_resume(Thread *thread);
bool world_is_stopped_by(const Thread *thread);
uint64_t world_stop_count(void); // for a running thread; while it is the same, no object of a root slot has moved

// Keeps one other thread safe, if it is, so that its frames can be read. The caller holds the thread list's lock from
// the first call to the second, which comes only if the first gave true.
bool thread_try_hold(Thread *other);
void thread_let_go(Thread *other);

// A mutex for running threads, which are safe while they wait for it: acquiring is a safepoint, and the holder may
// reach others. A stopped thread may hold one, so nobody takes one while the world is stopped. All zero is unlocked.
// It is not recursive.
typedef struct SafeLock {
    Mutex mutex;
    ConditionVariable condition;
} SafeLock;

void safe_lock_acquire(Thread *thread, SafeLock *lock);
void safe_lock_release(SafeLock *lock);
void safe_lock_wait(Thread *thread, SafeLock *lock); // releases it meanwhile; may return early; not interruptible
void safe_lock_wait_until(Thread *thread, SafeLock *lock, int64_t deadline);
void safe_lock_notify_all(SafeLock *lock); // the caller holds it

static inline void safe_lock_release_at_exit(SafeLock **lock) { safe_lock_release(*lock); }
#define SAFE_LOCK_SCOPE(thread, lock)                                                 \
    SafeLock *held_lock __attribute__((cleanup(safe_lock_release_at_exit))) = (lock); \
    safe_lock_acquire(thread, held_lock)

// Fills the heap's hooks.
void safepoint_initialize(void);
