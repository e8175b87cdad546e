// Raw monitors, which any thread may use in any state. A thread that is suspended does not take one until it is
// resumed, so a debugger cannot stop a thread with a lock of its own.
#include "jvmti/environment.h"
#include "os/clock.h"
#include "runtime/debuggee.h"
#include "runtime/java_thread.h"
#include "runtime/park.h"

#include <pthread.h>

enum { RAW_MONITOR_MAGIC = 0x52617731 };

typedef struct RawWaiter {
    Thread *thread; // null if it sleeps on `is_notified`
    _Atomic uint32_t is_notified;
    struct RawWaiter *next;
} RawWaiter;

typedef struct RawMonitor {
    uint32_t magic;
    Mutex mutex;
    _Atomic pthread_t owner;
    unsigned entries;
    RawWaiter *waiters; // the oldest first; the owner guards it
} RawMonitor;

#define WITH_MONITOR(id)                      \
    ENTER_ANYWHERE(ANY_PHASE);                \
    RawMonitor *monitor = (RawMonitor *)(id); \
    FAIL_IF(!monitor || monitor->magic != RAW_MONITOR_MAGIC, INVALID_MONITOR)

static bool is_owned(const RawMonitor *monitor) { return pthread_equal(monitor->owner, pthread_self()); }

// Null unless the caller is in native code, as it is outside the callbacks of a collection or a walk of the heap.
static Thread *safe_thread_or_null(void) {
    Thread *thread = thread_current();
    return thread && thread_is_safe(thread) ? thread : NULL;
}

static void acquire(RawMonitor *monitor, unsigned entries) {
    Thread *thread = safe_thread_or_null();
    for (mutex_lock(&monitor->mutex); thread && debuggee_must_rest(thread); mutex_lock(&monitor->mutex)) {
        mutex_unlock(&monitor->mutex);
        debuggee_await_resumption(thread);
    }
    monitor->owner = pthread_self();
    monitor->entries = entries;
}

static void release(RawMonitor *monitor) {
    monitor->owner = 0;
    mutex_unlock(&monitor->mutex);
}

FUNCTION(CreateRawMonitor, const char *name, jrawMonitorID *id) {
    ENTER_ANYWHERE(ONLOAD | LIVE);
    NOT_NULL(name && id);
    *id = memory_duplicate(MEMORY_JNI, &(RawMonitor){.magic = RAW_MONITOR_MAGIC}, sizeof(RawMonitor));
    return DONE;
}

FUNCTION(DestroyRawMonitor, jrawMonitorID id) {
    WITH_MONITOR(id);
    FAIL_IF(!is_owned(monitor) && !mutex_try_lock(&monitor->mutex), NOT_MONITOR_OWNER);
    monitor->magic = 0;
    if (!monitor->waiters) memory_free(MEMORY_JNI, monitor);
    return DONE;
}

FUNCTION(RawMonitorEnter, jrawMonitorID id) {
    WITH_MONITOR(id);
    if (is_owned(monitor))
        monitor->entries++;
    else
        acquire(monitor, 1);
    return DONE;
}

FUNCTION(RawMonitorExit, jrawMonitorID id) {
    WITH_MONITOR(id);
    FAIL_IF(!is_owned(monitor), NOT_MONITOR_OWNER);
    if (--monitor->entries == 0) release(monitor);
    return DONE;
}

// True if an interrupt ended it.
static bool await_notification(RawWaiter *waiter, int64_t deadline) {
    Thread *thread = waiter->thread;
    if (!thread) {
        while (!waiter->is_notified && futex_wait(&waiter->is_notified, false, deadline)) continue;
        return false;
    }
    RUNNING_REGION(thread);
    bool is_interruptible = thread->current_thread == thread->carrier_thread;
    while (!waiter->is_notified) {
        if (is_interruptible && java_thread_take_interrupt(thread)) return true;
        if (!thread_await_wake(thread, deadline)) break;
    }
    return false;
}

static void wake_waiters(const RawMonitor *monitor, bool all) {
    for (RawWaiter *waiter = monitor->waiters; waiter; waiter = waiter->next) {
        if (atomic_exchange(&waiter->is_notified, true)) continue;
        if (waiter->thread)
            thread_wake(waiter->thread);
        else
            futex_wake_one(&waiter->is_notified);
        if (!all) break;
    }
}

FUNCTION(RawMonitorWait, jrawMonitorID id, jlong milliseconds) {
    WITH_MONITOR(id);
    FAIL_IF(!is_owned(monitor), NOT_MONITOR_OWNER);
    RawWaiter waiter = {.thread = safe_thread_or_null()}, **link = &monitor->waiters;
    while (*link) link = &(*link)->next;
    *link = &waiter;
    unsigned entries = monitor->entries;
    release(monitor);
    bool is_interrupted = await_notification(
        &waiter, milliseconds > 0 ? deadline_after(milliseconds, NANOSECONDS_PER_MILLISECOND) : NO_DEADLINE);
    // It stays in the list until it has the monitor again, and must not take a notification from another meanwhile.
    bool was_notified = atomic_exchange(&waiter.is_notified, true);
    acquire(monitor, entries);
    if (is_interrupted && was_notified) wake_waiters(monitor, false);
    for (link = &monitor->waiters; *link != &waiter;) link = &(*link)->next;
    *link = waiter.next;
    FAIL_IF(is_interrupted, INTERRUPT);
    return DONE;
}

static jvmtiError notify(jvmtiEnv *external, jrawMonitorID id, bool all) {
    WITH_MONITOR(id);
    FAIL_IF(!is_owned(monitor), NOT_MONITOR_OWNER);
    wake_waiters(monitor, all);
    return DONE;
}

FUNCTION(RawMonitorNotify, jrawMonitorID id) { return notify(external, id, false); }
FUNCTION(RawMonitorNotifyAll, jrawMonitorID id) { return notify(external, id, true); }

void raw_monitor_functions_add(jvmtiInterface_1 *table) {
    // clang-format off
    ADD_FUNCTION(CreateRawMonitor) ADD_FUNCTION(DestroyRawMonitor) ADD_FUNCTION(RawMonitorEnter)
    ADD_FUNCTION(RawMonitorExit) ADD_FUNCTION(RawMonitorWait) ADD_FUNCTION(RawMonitorNotify)
    ADD_FUNCTION(RawMonitorNotifyAll)
    // clang-format on
}
