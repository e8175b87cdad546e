// An object is locked in one of two ways. A thread that has it on its lock stack owns it, once for each entry, whether
// the header says fast-locked or, because a rival has come, inflated. Otherwise its Monitor names the owner.
// A virtual thread takes its lock stack with it when it unmounts.
//
// Monitors are freed only with the world stopped, so a running thread may use one that it has just looked up. Across a
// safepoint it must own it or be counted in `users`. Every collection frees the idle ones, and the rest are roots.
// A monitor is many times the size of a small object, so they are also freed when there come to be too many.
#include "runtime/monitor.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "heap/barrier.h"
#include "heap/root_set.h"
#include "os/clock.h"
#include "os/limits.h"
#include "runtime/agent_hooks.h"
#include "runtime/calls.h"
#include "runtime/continuation.h"
#include "runtime/debuggee.h"
#include "runtime/exceptions.h"
#include "runtime/java_thread.h"
#include "runtime/monitor_layout.h"
#include "runtime/park.h"
#include "runtime/recording.h"
#include "runtime/safepoint.h"
#include "runtime/virtual_thread.h"

// How often a thread looks at a held lock before it sleeps. The waits between looks double, and together are about what
// a sleep costs. Even the first is long, since each look takes the lock's cache line from an owner that could otherwise
// go round many times.
enum { SPIN_ROUNDS = 4, FIRST_PAUSES = 32 };

enum { MONITORS_ALWAYS_TOLERATED = 1 << 15 };

// A place in a queue. A platform thread or a pinned one keeps it on its stack.
typedef struct Waiter {
    Thread *thread; // or else:
    Blockage *blockage;
    struct WaiterQueue *queue; // null if it is in none
    struct Waiter *next, *previous;
    _Atomic bool woken;
    uint64_t notifier; // for a recording
} Waiter;

// A virtual thread that has unmounted. Once its wait has timed out it is in both queues.
struct Blockage {
    struct Monitor *monitor;
    Handle virtual_thread; // a root slot
    Waiter entering;
    Waiter waiting;
    bool is_wait;
    uint64_t recursions;
    int64_t start, milliseconds; // for a recording
};

static Mutex table_lock;                                // its holder reaches no safepoint
static HashTable table = {.category = MEMORY_MONITORS}; // by identity hash
Monitor *_Atomic monitor_cache[MONITOR_CACHE_SIZE];
static uint32_t tolerated_count = MONITORS_ALWAYS_TOLERATED;
static _Atomic bool is_crowded;

int32_t identity_hash(Thread *thread, Object *object) {
    uint64_t header = object_header(object);
    for (;;) {
        int32_t hash = (int32_t)(header >> HEADER_HASH_SHIFT & HEADER_HASH_MASK);
        if (hash) return hash;
        Class *class = object_class(object);
        if (!class->has_hashed_instance) class->has_hashed_instance = true;
        uint64_t hashed = header | (thread_random(thread) >> 33) << HEADER_HASH_SHIFT;
        if (atomic_compare_exchange_weak(&object->header, &header, hashed)) header = hashed;
    }
}

static unsigned lock_bits(const Object *object) { return object_header(object) & HEADER_LOCK_MASK; }

static bool change_lock_bits(Object *object, unsigned from, unsigned to) {
    uint64_t header = object_header(object);
    while ((header & HEADER_LOCK_MASK) == from)
        if (atomic_compare_exchange_weak(&object->header, &header, header ^ from ^ to)) return true;
    return false;
}

static Monitor *_Atomic *cache_entry(const Object *object) {
    return &monitor_cache[existing_identity_hash(object) % MONITOR_CACHE_SIZE];
}

static bool is_monitor_of(const void *monitor, const void *object) { return monitor_object(monitor) == object; }

// Whoever sees the inflated bits takes the table's lock, and so finds the monitor complete.
static __attribute__((noinline)) Monitor *find_or_inflate(Thread *thread, Object *object) {
    uint32_t hash = (uint32_t)identity_hash(thread, object);
    mutex_lock(&table_lock);
    Monitor *monitor;
    if (lock_bits(object) == HEADER_INFLATED) {
        monitor = hash_table_find(&table, hash, is_monitor_of, object);
    } else {
        monitor = MEMORY_NEW(MEMORY_MONITORS, Monitor);
        monitor->object = object;
        unsigned bits;
        do bits = lock_bits(object);
        while (!change_lock_bits(object, bits, HEADER_INFLATED));
        if (bits == HEADER_FAST_LOCKED) mutex_lock(&monitor->mutex);
        hash_table_insert(&table, hash, monitor);
        if (UNLIKELY(table.count > tolerated_count)) {
            is_crowded = true;
            thread->stack_limit = UINTPTR_MAX;
        }
    }
    atomic_store_explicit(cache_entry(object), monitor, memory_order_release);
    mutex_unlock(&table_lock);
    return monitor;
}

static inline Monitor *monitor_of(Thread *thread, Object *object) {
    Monitor *cached = atomic_load_explicit(cache_entry(object), memory_order_acquire);
    return LIKELY(cached && cached->object == object) ? cached : find_or_inflate(thread, object);
}

static bool is_owner(const Thread *thread, const Monitor *monitor) {
    return atomic_load_explicit(&monitor->owner, memory_order_relaxed) == thread->lock_owner;
}

static void become_owner(Thread *thread, Monitor *monitor) {
    atomic_store_explicit(&monitor->owner, thread->lock_owner, memory_order_relaxed);
    thread->monitor_count++;
}

// The topmost entry for the object, or 0.
static uint32_t lock_stack_find(const Thread *thread, const Object *object) {
    uint32_t entry = thread->lock_count;
    while (entry && thread->lock_stack[entry] != object) entry--;
    return entry;
}

static void lock_stack_remove(Thread *thread, uint32_t entry) {
    for (; entry < thread->lock_count; entry++) thread->lock_stack[entry] = thread->lock_stack[entry + 1];
    thread->lock_count--;
}

// Moves an object from the lock stack to its monitor.
static Monitor *claim(Thread *thread, Object *object) {
    Monitor *monitor = monitor_of(thread, object);
    uint32_t entries = 0;
    for (uint32_t entry; (entry = lock_stack_find(thread, object)) != 0; entries++) lock_stack_remove(thread, entry);
    become_owner(thread, monitor);
    monitor->recursions = entries - 1;
    return monitor;
}

// Null if the thread does not own the object.
static Monitor *owned_monitor(Thread *thread, Object *object) {
    if (lock_stack_find(thread, object)) return claim(thread, object);
    if (lock_bits(object) != HEADER_INFLATED) return NULL;
    Monitor *monitor = monitor_of(thread, object);
    return is_owner(thread, monitor) ? monitor : NULL;
}

static void back_off(unsigned round) {
    if (!os_is_multiprocessor()) return;
    for (unsigned pause = 0; pause < (unsigned)FIRST_PAUSES << round; pause++) os_spin_pause();
}

static bool is_locked(const Monitor *monitor) {
    return atomic_load_explicit(&monitor->mutex.state, memory_order_relaxed);
}

static bool spin_for(Monitor *monitor) {
    for (unsigned round = 0; round < SPIN_ROUNDS; round++) {
        if (!is_locked(monitor) && mutex_try_lock(&monitor->mutex)) return true;
        back_off(round);
    }
    return false;
}

// For a rival that stays counted in `users` until it has the monitor. Afterwards it sees a quiet exit's unlocking, or
// that exit sees it.
static void end_quiet(Monitor *monitor) {
    if (LIKELY(!monitor->is_quiet)) return;
    os_process_fence();
    monitor->is_quiet = false;
}

static void release(Monitor *monitor);

// A thread that a debugger has suspended lets others have the monitor until it is resumed.
static void block_for(Thread *thread, Monitor *monitor) {
    monitor->users++;
    end_quiet(monitor);
    thread->blocked_on = monitor;
    java_thread_set_status(thread, THREAD_BLOCKED);
    for (;;) {
        thread_enter_safe(thread);
        mutex_lock(&monitor->mutex);
        thread_leave_safe(thread);
        if (!debuggee_must_rest(thread)) break;
        release(monitor);
        debuggee_await_resumption(thread);
    }
    java_thread_set_status(thread, THREAD_RUNNABLE);
    thread->blocked_on = NULL;
    monitor->users--;
}

static void enqueue(WaiterQueue *queue, Waiter *waiter) {
    waiter->queue = queue;
    waiter->next = NULL;
    waiter->previous = queue->last;
    if (queue->last)
        queue->last->next = waiter;
    else
        queue->first = waiter;
    queue->last = waiter;
}

static void dequeue(Waiter *waiter) {
    if (waiter->previous)
        waiter->previous->next = waiter->next;
    else
        waiter->queue->first = waiter->next;
    *(waiter->next ? &waiter->next->previous : &waiter->queue->last) = waiter->previous;
    waiter->queue = NULL;
}

static void join_entering(Blockage *blockage) {
    Monitor *monitor = blockage->monitor;
    mutex_lock(&monitor->entering_lock);
    if (monitor->successor == blockage) monitor->successor = NULL;
    if (!blockage->entering.queue) enqueue(&monitor->entering, &blockage->entering);
    mutex_unlock(&monitor->entering_lock);
}

static void leave_entering(Blockage *blockage) {
    Monitor *monitor = blockage->monitor;
    mutex_lock(&monitor->entering_lock);
    if (monitor->successor == blockage) monitor->successor = NULL;
    if (blockage->entering.queue) dequeue(&blockage->entering);
    mutex_unlock(&monitor->entering_lock);
}

static __attribute__((noinline)) void schedule_successor(Monitor *monitor) {
    mutex_lock(&monitor->entering_lock);
    Waiter *first = monitor->successor ? NULL : monitor->entering.first;
    Object *chosen = first ? *first->blockage->virtual_thread : NULL;
    if (first) {
        dequeue(first);
        monitor->successor = first->blockage;
    }
    mutex_unlock(&monitor->entering_lock);
    if (chosen) virtual_thread_unblock(chosen);
}

// The caller owns the object, and the monitor no longer names an owner.
static void release(Monitor *monitor) {
    Waiter *waiter = monitor->notified.first;
    Thread *sleeper = NULL;
    if (UNLIKELY(recording) && monitor->users) monitor->previous_owner = RECORD(identify, thread_current());
    if (UNLIKELY(waiter)) {
        sleeper = waiter->thread;
        dequeue(waiter);
        waiter->woken = true;
    }
    mutex_unlock(&monitor->mutex);
    if (UNLIKELY(sleeper)) thread_wake(sleeper);
    if (UNLIKELY(monitor->entering.first)) schedule_successor(monitor);
}

// The caller is counted in `users` until free_blockage.
static Blockage *new_blockage(Thread *thread, Monitor *monitor) {
    Blockage *blockage = MEMORY_NEW(MEMORY_MONITORS, Blockage);
    blockage->monitor = monitor;
    blockage->start = recording_start();
    blockage->virtual_thread = root_allocate(&vm_roots, thread->current_thread);
    blockage->entering.blockage = blockage->waiting.blockage = blockage;
    return blockage;
}

static void free_blockage(Blockage *blockage) {
    blockage->monitor->users--;
    root_free(blockage->virtual_thread);
    memory_free(MEMORY_MONITORS, blockage);
}

// It joins the queue before its last try, and a release looks at the queue after unlocking, so one sees the other.
static bool lock_or_queue(Thread *thread, Blockage *blockage) {
    if (!spin_for(blockage->monitor)) {
        end_quiet(blockage->monitor);
        join_entering(blockage);
        if (!mutex_try_lock(&blockage->monitor->mutex)) {
            virtual_thread_begin_blocking(thread);
            return false;
        }
    }
    leave_entering(blockage);
    return true;
}

// False if the thread cannot unmount. Otherwise it is counted in `users`.
static bool freeze_for(Thread *thread, Monitor *monitor) {
    if (!root_set_has_room(&vm_roots)) return false; // for its Blockage
    monitor->users++;
    if (virtual_thread_freeze(thread)) return true;
    monitor->users--;
    return false;
}

// False if the thread unmounts instead.
static __attribute__((noinline)) bool lock_contended(Thread *thread, Monitor *monitor, bool may_unmount) {
    if (spin_for(monitor)) return true;
    if (!may_unmount || !thread->continuation || !freeze_for(thread, monitor)) {
        int64_t start = thread->blocked_on ? 0 : recording_start(); // the end of a wait is part of that event
        block_for(thread, monitor);
        RECORD(entered, thread, start, monitor_object(monitor), monitor->previous_owner);
        RECORD(pinned, thread, start, "Contended monitor enter");
        return true;
    }
    Blockage *blockage = new_blockage(thread, monitor);
    if (!lock_or_queue(thread, blockage)) {
        virtual_thread_unmount(thread, blockage);
        return false;
    }
    virtual_thread_stay(thread);
    free_blockage(blockage);
    return true;
}

static void acquire(Thread *thread, Monitor *monitor, bool may_unmount) {
    if (mutex_try_lock(&monitor->mutex) || lock_contended(thread, monitor, may_unmount)) become_owner(thread, monitor);
}

static void disown(Thread *thread, Monitor *monitor) {
    if (UNLIKELY(monitor->fenced_exits >= EXITS_BEFORE_QUIET)) {
        monitor->fenced_exits = 0;
        if (os_request_process_fence()) monitor->is_quiet = true;
    }
    monitor->recursions = 0;
    atomic_store_explicit(&monitor->owner, 0, memory_order_relaxed);
    thread->monitor_count--;
    release(monitor);
}

static bool try_fast_lock(Thread *thread, Object *object) {
    for (unsigned round = 0; round < SPIN_ROUNDS && lock_bits(object) != HEADER_INFLATED; round++) {
        if (change_lock_bits(object, HEADER_UNLOCKED, HEADER_FAST_LOCKED)) {
            // The oldest lock makes room, since it will be held longest.
            if (thread->lock_count == LOCK_STACK_CAPACITY) claim(thread, thread->lock_stack[1]);
            thread->lock_stack[++thread->lock_count] = object;
            return true;
        }
        back_off(round);
    }
    return false;
}

static __attribute__((noinline)) void tell_of_monitor(Thread *thread, MonitorEvent event, Object *object,
                                                      int64_t detail) {
    HANDLE_SCOPE(thread);
    TELL_AGENTS(monitor, thread, event, handle_new(thread, object), detail);
}

// A virtual thread that unmounts tells the rest in monitor_resume.
static __attribute__((noinline)) void acquire_observed(Thread *thread, Monitor *monitor, bool may_unmount) {
    monitor->users++;
    thread->blocked_on = monitor;
    java_thread_set_status(thread, THREAD_BLOCKED);
    tell_of_monitor(thread, MONITOR_CONTENDED, monitor_object(monitor), 0);
    java_thread_set_status(thread, THREAD_RUNNABLE);
    thread->blocked_on = NULL;
    monitor->users--;
    acquire(thread, monitor, may_unmount);
    if (is_owner(thread, monitor)) tell_of_monitor(thread, MONITOR_ENTERED, monitor_object(monitor), 0);
}

static inline void enter(Thread *thread, Object *object, bool may_unmount) {
    uint32_t entry = lock_stack_find(thread, object);
    if (entry) {
        if (entry == thread->lock_count && entry < LOCK_STACK_CAPACITY)
            thread->lock_stack[++thread->lock_count] = object;
        else
            claim(thread, object)->recursions++;
        return;
    }
    if (try_fast_lock(thread, object)) return;
    Monitor *monitor = monitor_of(thread, object);
    if (is_owner(thread, monitor))
        monitor->recursions++;
    else if (AGENTS_LISTEN(monitor) && is_locked(monitor))
        acquire_observed(thread, monitor, may_unmount);
    else
        acquire(thread, monitor, may_unmount);
}

void monitor_enter(Thread *thread, Object *object) { enter(thread, object, false); }

void monitor_relock(Thread *thread, Object *object) { monitor_enter(thread, object); }

bool monitor_exit(Thread *thread, Object *object) {
    uint32_t entry = lock_stack_find(thread, object);
    if (entry) {
        lock_stack_remove(thread, entry);
        bool is_recursive = thread->lock_stack[entry - 1] == object;
        if (!is_recursive && !change_lock_bits(object, HEADER_FAST_LOCKED, HEADER_UNLOCKED))
            release(monitor_of(thread, object));
        return true;
    }
    Monitor *monitor = owned_monitor(thread, object);
    if (!monitor) return false;
    if (monitor->recursions)
        monitor->recursions--;
    else
        disown(thread, monitor);
    return true;
}

bool monitor_is_held(Thread *thread, Object *object) {
    return lock_stack_find(thread, object) || owned_monitor(thread, object);
}

static void throw_not_owner(Thread *thread) {
    throw_new(thread, ILLEGAL_MONITOR_STATE_EXCEPTION, "current thread is not owner");
}

void runtime_lock(Thread *thread, Object *object) {
    enter(thread, object, true);
    debuggee_checkpoint(thread);
}

void runtime_unlock(Thread *thread, Object *object) {
    if (UNLIKELY(!monitor_exit(thread, object))) throw_not_owner(thread);
}

void runtime_wake_rivals(UNUSED Thread *thread, Monitor *monitor) {
    atomic_thread_fence(memory_order_seq_cst); // a quiet exit has had none
    futex_wake_one(&monitor->mutex.state);
    if (monitor->entering.first) schedule_successor(monitor);
}

// True if a notification ended it.
static bool await_notification(Thread *thread, Monitor *monitor, int64_t milliseconds) {
    int64_t deadline = milliseconds ? deadline_after(milliseconds, NANOSECONDS_PER_MILLISECOND) : NO_DEADLINE;
    Waiter waiter = {.thread = thread};
    int64_t start = recording_start();
    uint64_t recursions = monitor->recursions;
    enqueue(&monitor->waiting, &waiter);
    monitor->users++;
    thread->blocked_on = monitor;
    java_thread_set_status(thread, milliseconds ? THREAD_WAITING_TIMED : THREAD_WAITING);
    disown(thread, monitor);

    while (!waiter.woken && !java_thread_is_interrupted(thread) && thread_await_wake(thread, deadline)) continue;

    if (debuggee_must_rest(thread)) {
        block_for(thread, monitor);
        become_owner(thread, monitor);
    } else {
        acquire(thread, monitor, false);
    }
    monitor->recursions = recursions;
    monitor->users--;
    thread->blocked_on = NULL;
    java_thread_set_status(thread, THREAD_RUNNABLE);
    bool notified = waiter.queue != &monitor->waiting;
    if (waiter.queue) dequeue(&waiter);
    RECORD(waited, thread, start, monitor_object(monitor), waiter.notifier, milliseconds, notified);
    RECORD(pinned, thread, start, "Object.wait");
    return notified;
}

// A notification wins over an interrupt, or it would be lost.
static void end_wait(Thread *thread, const Monitor *monitor, bool notified) {
    if (AGENTS_LISTEN(monitor))
        tell_of_monitor(thread, MONITOR_WAITED, monitor_object(monitor),
                        !notified && !java_thread_is_interrupted(thread));
    if (!notified && java_thread_take_interrupt(thread)) throw_new(thread, INTERRUPTED_EXCEPTION, NULL);
}

static void unmount_to_wait(Thread *thread, Monitor *monitor, int64_t milliseconds) {
    Blockage *blockage = new_blockage(thread, monitor);
    blockage->is_wait = true;
    blockage->milliseconds = milliseconds;
    blockage->recursions = monitor->recursions;
    enqueue(&monitor->waiting, &blockage->waiting);
    virtual_thread_begin_waiting(thread, milliseconds);
    disown(thread, monitor);
    virtual_thread_unmount(thread, blockage);
}

static void wait_on(Thread *thread, Object *object, int64_t milliseconds, bool may_unmount) {
    if (milliseconds < 0) return throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "timeout value is negative");
    Monitor *monitor = owned_monitor(thread, object);
    if (!monitor) return throw_not_owner(thread);
    if (AGENTS_LISTEN(monitor)) tell_of_monitor(thread, MONITOR_WAITING, object, milliseconds);
    if (java_thread_is_interrupted(thread)) return end_wait(thread, monitor, false);
    if (may_unmount && freeze_for(thread, monitor)) return unmount_to_wait(thread, monitor, milliseconds);
    end_wait(thread, monitor, await_notification(thread, monitor, milliseconds));
}

void monitor_wait(Thread *thread, Object *object, int64_t milliseconds) {
    wait_on(thread, object, milliseconds, false);
}
void monitor_wait_or_unmount(Thread *thread, Object *object, int64_t milliseconds) {
    wait_on(thread, object, milliseconds, true);
}

bool monitor_resume(Thread *thread, Blockage *blockage) {
    if (!lock_or_queue(thread, blockage)) return false;
    become_owner(thread, blockage->monitor);
    blockage->monitor->recursions = blockage->recursions;
    bool is_wait = blockage->is_wait, notified = !blockage->waiting.queue;
    if (!notified) dequeue(&blockage->waiting);
    const Monitor *monitor = blockage->monitor;
    if (is_wait)
        RECORD(waited, thread, blockage->start, monitor_object(monitor), blockage->waiting.notifier,
               blockage->milliseconds, notified);
    else
        RECORD(entered, thread, blockage->start, monitor_object(monitor), monitor->previous_owner);
    KNOWN_FIELD(Blockage *, *thread->continuation->continuation, OFFSET_CONTINUATION_BLOCKAGE) = NULL;
    free_blockage(blockage);
    if (UNLIKELY(flags.Debuggable)) debuggee_set_switching(thread, false);
    if (is_wait)
        end_wait(thread, monitor, notified);
    else if (AGENTS_LISTEN(monitor))
        tell_of_monitor(thread, MONITOR_ENTERED, monitor_object(monitor), 0);
    debuggee_checkpoint(thread);
    return true;
}

const Monitor *blockage_monitor(const Blockage *blockage) { return blockage ? blockage->monitor : NULL; }

void monitor_notify(Thread *thread, Object *object, bool all) {
    // Nobody waits on an object that has no monitor.
    if (lock_bits(object) == HEADER_FAST_LOCKED && lock_stack_find(thread, object)) return;
    Monitor *monitor = owned_monitor(thread, object);
    if (!monitor) return throw_not_owner(thread);
    for (Waiter *waiter; (waiter = monitor->waiting.first) != NULL;) {
        dequeue(waiter);
        waiter->notifier = RECORD(identify, thread);
        if (waiter->thread) {
            enqueue(&monitor->notified, waiter);
            java_thread_set_status(waiter->thread, THREAD_BLOCKED);
        } else {
            virtual_thread_notify(*waiter->blockage->virtual_thread);
            join_entering(waiter->blockage);
        }
        if (!all) break;
    }
}

void monitors_inflate_held(Thread *thread) {
    while (thread->lock_count) claim(thread, thread->lock_stack[thread->lock_count]);
}

void monitors_release_all(Thread *thread) {
    while (thread->lock_count) monitor_exit(thread, thread->lock_stack[thread->lock_count]);
    if (!thread->monitor_count) return;
    mutex_lock(&table_lock);
    HASH_TABLE_FOR_EACH (entry, &table) {
        if (is_owner(thread, entry->value)) disown(thread, entry->value);
    }
    mutex_unlock(&table_lock);
}

static bool is_idle(const Monitor *monitor) { return !monitor->users && !is_locked(monitor); }

static bool deflate_if_idle(void *candidate, UNUSED void *context) {
    Monitor *monitor = candidate;
    if (!is_idle(monitor)) return false;
    change_lock_bits(monitor->object, HEADER_INFLATED, HEADER_UNLOCKED);
    if (*cache_entry(monitor->object) == monitor) *cache_entry(monitor->object) = NULL;
    memory_free(MEMORY_MONITORS, monitor);
    return true;
}

void monitors_deflate(void) {
    if (table.count) hash_table_remove_if(&table, deflate_if_idle, NULL);
    tolerated_count = MAXIMUM(MONITORS_ALWAYS_TOLERATED, 2 * table.count);
    is_crowded = false;
}

void monitors_deflate_some(Thread *thread) {
    enum { ENTRIES_AT_A_TIME = 1024 };
    static uint32_t cursor;
    for (uint32_t left = MINIMUM(table.capacity, ENTRIES_AT_A_TIME); left && table.count; left--) {
        const HashEntry *entry = &table.entries[cursor % table.capacity];
        Monitor *monitor = entry->key ? entry->value : NULL;
        if (!monitor || !is_idle(monitor)) {
            cursor++;
            continue;
        }
        hash_table_delete(&table, (uint32_t)identity_hash(thread, monitor->object), monitor); // another may move here
        deflate_if_idle(monitor, NULL);
    }
}

void monitors_deflate_if_crowded(Thread *thread) {
    if (LIKELY(!atomic_load_explicit(&is_crowded, memory_order_relaxed)) || !atomic_exchange(&is_crowded, false))
        return;
    world_stop(thread, "DeflateMonitors");
    monitors_deflate();
    world_resume(thread);
}

void monitors_visit(SlotVisitor *visit, void *context) {
    mutex_lock(&table_lock);
    HASH_TABLE_FOR_EACH (entry, &table) visit(&((Monitor *)entry->value)->object, context);
    mutex_unlock(&table_lock);
}

// A concurrent collector heals these after the threads have gone on.
Object *monitor_object(const Monitor *monitor) {
    if (barrier_is_active(BARRIER_MOVING)) barrier_heal_root((Handle)&monitor->object);
    return monitor->object;
}

uint64_t monitor_entries(const Object *object, const Thread **owner, const Monitor **found) {
    uint32_t hash = existing_identity_hash(object);
    const Monitor *monitor = *found =
        lock_bits(object) == HEADER_INFLATED ? hash_table_find(&table, hash, is_monitor_of, object) : NULL;
    FOR_EACH_THREAD (each) {
        uint64_t entries = monitor && is_owner(each, monitor) ? monitor->recursions + 1 : 0;
        for (uint32_t entry = each->lock_count; entry; entry--) entries += each->lock_stack[entry] == object;
        *owner = each;
        if (entries) return entries;
    }
    *owner = NULL;
    return 0;
}

bool monitor_is_taken(const Monitor *monitor) { return monitor->mutex.state != 0; }

HashTable monitor_owners(void) {
    HashTable owners = {.category = MEMORY_THREADS}, threads = {.category = MEMORY_THREADS};
    FOR_EACH_THREAD (each) {
        for (uint32_t entry = each->lock_count; entry; entry--) hash_table_put(&owners, each->lock_stack[entry], each);
        hash_table_put(&threads, (void *)each->lock_owner, each);
    }
    HASH_TABLE_FOR_EACH (entry, &table) {
        const Monitor *monitor = entry->value;
        Thread *owner = monitor->owner ? hash_table_get(&threads, (void *)monitor->owner) : NULL;
        if (owner) hash_table_put(&owners, monitor->object, owner);
    }
    hash_table_free(&threads);
    return owners;
}

void monitors_visit_held(Thread *thread, SlotVisitor *visit, void *context) {
    for (uint32_t entry = thread->lock_count; entry; entry--)
        if (thread->lock_stack[entry] != thread->lock_stack[entry - 1]) visit(&thread->lock_stack[entry], context);
    if (!thread->monitor_count && thread->current_thread == thread->carrier_thread) return;
    HASH_TABLE_FOR_EACH (entry, &table) {
        Monitor *monitor = entry->value;
        if (is_owner(thread, monitor)) visit(&monitor->object, context);
    }
}
