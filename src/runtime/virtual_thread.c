#include "runtime/virtual_thread.h"

#include "heap/barrier.h"
#include "heap/copy.h"
#include "heap/root_set.h"
#include "model/well_known.h"
#include "runtime/allocation.h"
#include "runtime/known_fields.h"
#include "runtime/monitor.h"
#include "runtime/park.h"
#include "runtime/safepoint.h"

// Values of VirtualThread.state.
enum {
    VIRTUAL_NEW = 0,
    VIRTUAL_RUNNING = 2,
    VIRTUAL_PARKED = 4,
    VIRTUAL_TIMED_PARKED = 7,
    VIRTUAL_BLOCKING = 12,
    VIRTUAL_BLOCKED = 13,
    VIRTUAL_WAITING = 15,
    VIRTUAL_WAIT = 16,
    VIRTUAL_TIMED_WAITING = 17,
    VIRTUAL_TIMED_WAIT = 18,
    VIRTUAL_TERMINATED = 99,
    VIRTUAL_SUSPENDED = 256, // a bit, set while another thread walks its frames
};

static Mutex unblocked_lock; // nobody reaches a safepoint with it, or takes it while safe
static Handle unblocked;
static Thread *idle_unblocker; // the class library's thread, while it waits for the list

static _Atomic int32_t *state_of(Object *virtual_thread) {
    return &KNOWN_FIELD(_Atomic int32_t, virtual_thread, OFFSET_VIRTUAL_THREAD_STATE);
}

static Object *shelf_of(const Object *virtual_thread) {
    return known_load(virtual_thread, OFFSET_VIRTUAL_THREAD_LOCKS);
}

bool virtual_thread_provide_for_locks(Thread *thread) {
    if (thread->current_thread == thread->carrier_thread || shelf_of(thread->current_thread)) return true;
    Object *shelf = new_array(thread, known_array_classes[KIND_REFERENCE], LOCK_STACK_CAPACITY);
    known_store(&thread->current_thread, OFFSET_VIRTUAL_THREAD_LOCKS, shelf);
    return shelf != NULL;
}

// A carrier's own locks become monitors, which record their owner.
static void shelve_locks(Thread *thread) {
    Object *shelf = thread->current_thread == thread->carrier_thread ? NULL : shelf_of(thread->current_thread);
    if (!shelf) return monitors_inflate_held(thread);
    array_assign(shelf, thread->lock_stack + 1, thread->lock_count);
    thread->lock_count = 0;
}

static void unshelve_locks(Thread *thread, Object *shelf) {
    uint32_t count = 0;
    for (Object *lock; count < LOCK_STACK_CAPACITY && (lock = array_load(shelf, count)) != NULL;)
        thread->lock_stack[++count] = lock;
    array_fill(shelf, 0, count, NULL);
    thread->lock_count = count;
}

void virtual_thread_switch(Thread *thread, Object *java_thread) {
    if (thread->lock_count) shelve_locks(thread);
    if (thread->current_thread == thread->carrier_thread) thread->carrier_monitor_count = thread->monitor_count;
    if (java_thread == thread->carrier_thread) {
        thread->lock_owner = (uintptr_t)thread | PLATFORM_LOCK_OWNER;
        thread->monitor_count = thread->carrier_monitor_count;
    } else {
        thread->lock_owner = KNOWN_FIELD(uint64_t, java_thread, OFFSET_THREAD_TID);
        Object *shelf = shelf_of(java_thread);
        if (UNLIKELY(shelf)) unshelve_locks(thread, shelf);
    }
    thread->current_thread = java_thread;
    // A carrier that wakes at once only takes virtual threads from one that was about to run them with a warm cache.
    thread->waits_without_spin = UINT16_MAX;
}

bool virtual_thread_is_running(const Thread *thread) {
    return thread->current_thread != thread->carrier_thread && *state_of(thread->current_thread) == VIRTUAL_RUNNING;
}

ThreadStatus virtual_thread_status(Object *virtual_thread) {
    switch (*state_of(virtual_thread) & ~VIRTUAL_SUSPENDED) {
    case VIRTUAL_NEW: return THREAD_NEW;
    case VIRTUAL_PARKED: return THREAD_PARKED;
    case VIRTUAL_TIMED_PARKED: return THREAD_PARKED_TIMED;
    case VIRTUAL_BLOCKING:
    case VIRTUAL_BLOCKED: return THREAD_BLOCKED;
    case VIRTUAL_WAIT: return THREAD_WAITING;
    case VIRTUAL_TIMED_WAIT: return THREAD_WAITING_TIMED;
    case VIRTUAL_TERMINATED: return THREAD_TERMINATED;
    default: return THREAD_RUNNABLE;
    }
}

void virtual_thread_begin_blocking(Thread *thread) { *state_of(thread->current_thread) = VIRTUAL_BLOCKING; }

void virtual_thread_begin_waiting(Thread *thread, int64_t milliseconds) {
    KNOWN_FIELD(_Atomic bool, thread->current_thread, OFFSET_VIRTUAL_THREAD_NOTIFIED) = false;
    KNOWN_FIELD(int64_t, thread->current_thread, OFFSET_VIRTUAL_THREAD_TIMEOUT) = milliseconds;
    *state_of(thread->current_thread) = milliseconds ? VIRTUAL_TIMED_WAITING : VIRTUAL_WAITING;
}

// In any other state, Java looks at `notified` when it completes the transition.
void virtual_thread_notify(Object *virtual_thread) {
    KNOWN_FIELD(_Atomic bool, virtual_thread, OFFSET_VIRTUAL_THREAD_NOTIFIED) = true;
    int32_t state = *state_of(virtual_thread);
    if (state == VIRTUAL_WAIT || state == VIRTUAL_TIMED_WAIT)
        atomic_compare_exchange_strong(state_of(virtual_thread), &state, VIRTUAL_BLOCKED);
}

void virtual_thread_unblock(Object *virtual_thread) {
    if (atomic_exchange(&KNOWN_FIELD(_Atomic bool, virtual_thread, OFFSET_VIRTUAL_THREAD_ON_WAITING_LIST), true))
        return;
    mutex_lock(&unblocked_lock);
    if (!unblocked) unblocked = root_allocate(&vm_roots, NULL);
    Thread *idle = idle_unblocker;
    idle_unblocker = NULL;
    reference_store(virtual_thread, known_offsets[OFFSET_VIRTUAL_THREAD_NEXT], *unblocked);
    root_store(unblocked, virtual_thread);
    mutex_unlock(&unblocked_lock);
    thread_wake(idle);
}

Object *virtual_threads_take_unblocked(Thread *thread) {
    for (;;) {
        mutex_lock(&unblocked_lock);
        Object *first = handle_get(unblocked);
        if (first) root_store(unblocked, NULL);
        idle_unblocker = first ? NULL : thread;
        mutex_unlock(&unblocked_lock);
        if (first) return first;
        thread_await_wake(thread, NO_DEADLINE);
    }
}
