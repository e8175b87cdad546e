// Who holds the monitors of objects, and who waits for them. The world is stopped for each answer.
#include "jvmti/environment.h"
#include "runtime/continuation.h"
#include "runtime/debuggee.h"
#include "runtime/frame_access.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/monitor.h"

// The one that it is entering or waiting on.
static const struct Monitor *awaited_monitor(const Object *java_thread) {
    const Thread *subject = java_thread_host(java_thread);
    if (subject) return subject->current_thread == java_thread ? subject->blocked_on : NULL;
    const Object *continuation = known_load(java_thread, OFFSET_VIRTUAL_THREAD_CONTINUATION);
    return blockage_monitor(KNOWN_FIELD(struct Blockage *, continuation, OFFSET_CONTINUATION_BLOCKAGE));
}

FUNCTION(GetCurrentContendedMonitor, jthread subject, jobject *object) {
    ENTER(LIVE);
    REQUIRE(can_get_current_contended_monitor);
    STOPPED_WORLD(thread);
    WITH_LIVE_THREAD(subject);
    NOT_NULL(object);
    const struct Monitor *monitor = awaited_monitor(java_thread);
    *object =
        monitor && thread_status_of(java_thread) == THREAD_BLOCKED ? local(thread, monitor_object(monitor)) : NULL;
    return DONE;
}

typedef struct OwnedMonitors {
    const Object *awaited;
    jint depth;
    VECTOR(jvmtiMonitorStackDepthInfo) found; // with bare objects, since nothing moves meanwhile
} OwnedMonitors;

static void note_owned(Object **slot, void *context) {
    OwnedMonitors *owned = context;
    VECTOR_FOR_EACH (each, &owned->found)
        if ((Object *)each->monitor == *slot) return;
    if (*slot != owned->awaited) VECTOR_PUSH(&owned->found, {(jobject)*slot, owned->depth});
}

// Optimised frames are sure to tell of their locks only under -XX:+Debuggable. A thread on a stack knows them all.
static jvmtiError list_owned(Thread *thread, jthread subject, jint *count, jvmtiMonitorStackDepthInfo **result) {
    STOPPED_WORLD(thread);
    WITH_LIVE_THREAD(subject);
    NOT_NULL(count && result);
    const struct Monitor *awaited = awaited_monitor(java_thread);
    OwnedMonitors owned = {awaited ? monitor_object(awaited) : NULL, 0, {.category = MEMORY_JNI}};
    for (Activation each = debuggee_first_activation(java_thread); each.method; activation_next(&each), owned.depth++) {
        HANDLE_SCOPE(thread);
        SCOPED_FRAME_VALUES(values);
        frame_values_read(thread, java_thread_host(java_thread), &each, &values);
        frame_values_visit_locks(&values, note_owned, &owned);
    }
    owned.depth = -1;
    Thread *own = java_thread_host(java_thread);
    if (own && own->current_thread == java_thread) monitors_visit_held(own, note_owned, &owned);
    VECTOR_FOR_EACH (each, &owned.found) each->monitor = local(thread, (Object *)each->monitor);
    *count = (jint)owned.found.count;
    *result = agent_duplicate(owned.found.items, owned.found.count * sizeof **result);
    VECTOR_FREE(&owned.found);
    return DONE;
}

FUNCTION(GetOwnedMonitorStackDepthInfo, jthread subject, jint *count, jvmtiMonitorStackDepthInfo **monitors) {
    ENTER(LIVE);
    REQUIRE(can_get_owned_monitor_stack_depth_info);
    return list_owned(thread, subject, count, monitors);
}

FUNCTION(GetOwnedMonitorInfo, jthread subject, jint *count, jobject **monitors) {
    ENTER(LIVE);
    REQUIRE(can_get_owned_monitor_info);
    NOT_NULL(monitors);
    jvmtiMonitorStackDepthInfo *owned;
    TRY(list_owned(thread, subject, count, &owned));
    *monitors = AGENT_NEW_ARRAY(jobject, *count);
    for (jint index = 0; index < *count; index++) (*monitors)[index] = owned[index].monitor;
    memory_free(MEMORY_JNI, owned);
    return DONE;
}

// It tells only of platform threads.
FUNCTION(GetObjectMonitorUsage, jobject object, jvmtiMonitorUsage *usage) {
    ENTER(LIVE);
    REQUIRE(can_get_monitor_info);
    FAIL_IF(!object_of(object), INVALID_OBJECT);
    NOT_NULL(usage);
    STOPPED_WORLD(thread);
    const Thread *owner;
    const struct Monitor *monitor;
    jint entries = (jint)monitor_entries(object_of(object), &owner, &monitor);
    *usage = (jvmtiMonitorUsage){0};
    if (owner && owner->current_thread == owner->carrier_thread)
        *usage = (jvmtiMonitorUsage){.owner = local(thread, owner->current_thread), .entry_count = entries};
    References entering = {.category = MEMORY_JNI}, waiting = {.category = MEMORY_JNI};
    FOR_EACH_THREAD (each) {
        if (!monitor || each->blocked_on != monitor || !each->current_thread ||
            each->current_thread != each->carrier_thread)
            continue;
        References *list = java_thread_status(each) == THREAD_BLOCKED ? &entering : &waiting;
        VECTOR_PUSH(list, local(thread, each->current_thread));
    }
    give_references(&entering, &usage->waiter_count, &usage->waiters);
    return give_references(&waiting, &usage->notify_waiter_count, &usage->notify_waiters);
}

void monitor_functions_add(jvmtiInterface_1 *table) {
    // clang-format off
    ADD_FUNCTION(GetCurrentContendedMonitor) ADD_FUNCTION(GetOwnedMonitorStackDepthInfo)
    ADD_FUNCTION(GetOwnedMonitorInfo) ADD_FUNCTION(GetObjectMonitorUsage)
    // clang-format on
}
