// Threads, their groups, stacks and monitors. Whatever looks at another thread stops the world.
#include "base/flags.h"
#include "diag/locks.h"
#include "heap/root_set.h"
#include "jvmti/environment.h"
#include "model/members.h"
#include "os/clock.h"
#include "runtime/continuation.h"
#include "runtime/exceptions.h"
#include "runtime/java_call.h"
#include "runtime/java_thread.h"
#include "runtime/monitor.h"
#include "runtime/park.h"
#include "runtime/tracing.h"
#include "runtime/virtual_thread.h"

#define WITH_LIVE_THREAD(reference) \
    Object *java_thread;            \
    TRY(live_thread_of(thread, reference, &java_thread))

SafeLock suspension_lock;

// Null for a virtual thread, and while a thread is being attached.
static Object *holder_of(const Object *java_thread) { return known_load(java_thread, OFFSET_THREAD_HOLDER); }

static ThreadStatus status_of(Object *java_thread) {
    if (!is_virtual_thread(java_thread)) {
        const Thread *own = java_thread_vm_thread(java_thread);
        if (own && own->current_thread != java_thread)
            return (ThreadStatus)JVMTI_JAVA_LANG_THREAD_STATE_WAITING; // it is a carrier
        if (own) return java_thread_status(own);
        return holder_of(java_thread) ? KNOWN_FIELD(int32_t, holder_of(java_thread), OFFSET_THREAD_HOLDER_THREAD_STATUS)
                                      : THREAD_NEW;
    }
    const Thread *carrier = java_thread_host(java_thread);
    ThreadStatus status = virtual_thread_status(java_thread);
    return carrier && status == THREAD_RUNNABLE ? java_thread_status(carrier) : status;
}

static bool is_alive(Object *java_thread) {
    return java_thread_vm_thread(java_thread) || status_of(java_thread) & JVMTI_THREAD_STATE_ALIVE;
}

static jvmtiError thread_of(Thread *thread, jthread reference, Object **java_thread) {
    *java_thread = reference ? object_of(reference) : thread->current_thread;
    FAIL_IF(!is_instance(*java_thread, KNOWN_THREAD), INVALID_THREAD);
    return DONE;
}

jvmtiError live_thread_of(Thread *thread, jthread reference, Object **java_thread) {
    TRY(thread_of(thread, reference, java_thread));
    FAIL_IF(!is_alive(*java_thread), THREAD_NOT_ALIVE);
    return DONE;
}

// The values of ThreadStatus are made of JVMTI's bits.
static jint state_of(Object *java_thread) {
    jint state = (jint)status_of(java_thread);
    if (!(state & JVMTI_THREAD_STATE_ALIVE)) return state;
    if (debuggee_is_suspended(java_thread)) state |= JVMTI_THREAD_STATE_SUSPENDED;
    if (KNOWN_FIELD(bool, java_thread, OFFSET_THREAD_INTERRUPTED)) state |= JVMTI_THREAD_STATE_INTERRUPTED;
    const Method *top = state & JVMTI_THREAD_STATE_RUNNABLE ? debuggee_first_activation(java_thread).method : NULL;
    return top && top->access & ACC_NATIVE ? state | JVMTI_THREAD_STATE_IN_NATIVE : state;
}

FUNCTION(GetThreadState, jthread subject, jint *state) {
    ENTER(LIVE);
    STOPPED_WORLD(thread);
    Object *java_thread;
    TRY(thread_of(thread, subject, &java_thread));
    NOT_NULL(state);
    *state = state_of(java_thread);
    return DONE;
}

FUNCTION(GetCurrentThread, jthread *current) {
    ENTER(STARTED);
    NOT_NULL(current);
    *current = local(thread, thread->current_thread);
    return DONE;
}

// The world is stopped. A null group stands for all.
static References platform_threads(Thread *thread, const Object *group) {
    References found = {.category = MEMORY_JNI};
    FOR_EACH_THREAD (each) {
        Object *java_thread = platform_thread_of(each);
        if (java_thread && (!group || known_load(holder_of(java_thread), OFFSET_THREAD_HOLDER_GROUP) == group))
            VECTOR_PUSH(&found, local(thread, java_thread));
    }
    return found;
}

FUNCTION(GetAllThreads, jint *count, jthread **threads) {
    ENTER(LIVE);
    NOT_NULL(count && threads);
    STOPPED_WORLD(thread);
    References found = platform_threads(thread, NULL);
    return give_references(&found, count, threads);
}

static Object *virtual_thread_group(Thread *thread) {
    Method *method = boot_method(thread, "java/lang/Thread", "virtualThreadGroup", "()Ljava/lang/ThreadGroup;");
    Object *group = method ? java_call(thread, method, NULL).as_object : NULL;
    return exception_take(thread) ? NULL : group;
}

static Object *group_of(Thread *thread, Object *java_thread) {
    static Handle _Atomic of_virtual_threads;
    if (status_of(java_thread) == THREAD_TERMINATED) return NULL;
    if (!is_virtual_thread(java_thread))
        return holder_of(java_thread) ? known_load(holder_of(java_thread), OFFSET_THREAD_HOLDER_GROUP) : NULL;
    if (!handle_get(of_virtual_threads)) of_virtual_threads = root_allocate(&vm_roots, virtual_thread_group(thread));
    return *of_virtual_threads;
}

FUNCTION(GetThreadInfo, jthread subject, jvmtiThreadInfo *info) {
    ENTER(LIVE);
    Object *java_thread;
    TRY(thread_of(thread, subject, &java_thread));
    NOT_NULL(info);
    const Object *holder = holder_of(java_thread);
    *info = (jvmtiThreadInfo){
        .name = agent_string(known_load(java_thread, OFFSET_THREAD_NAME)),
        .priority = holder ? KNOWN_FIELD(int32_t, holder, OFFSET_THREAD_HOLDER_PRIORITY) : JVMTI_THREAD_NORM_PRIORITY,
        .is_daemon = !holder || KNOWN_FIELD(bool, holder, OFFSET_THREAD_HOLDER_DAEMON),
        .context_class_loader = local(thread, known_load(java_thread, OFFSET_THREAD_CONTEXT_CLASS_LOADER))};
    info->thread_group = local(thread, group_of(thread, java_thread));
    return DONE;
}

FUNCTION(GetThreadCpuTime, jthread subject, jlong *nanoseconds) {
    ENTER(LIVE);
    REQUIRE(can_get_thread_cpu_time);
    WITH_LIVE_THREAD(subject);
    NOT_NULL(nanoseconds);
    const Thread *own = java_thread_vm_thread(java_thread);
    FAIL_IF(!own, UNSUPPORTED_OPERATION);
    *nanoseconds = own->os_id ? os_cpu_nanoseconds_of(own->os_id, true) : 0;
    return DONE;
}

FUNCTION(GetThreadLocalStorage, jthread subject, void **data) {
    ENTER(STARTED);
    NOT_NULL(data);
    bool is_other = subject && object_of(subject) != thread->current_thread;
    if (is_other) world_stop(thread, "AgentRequest");
    Object *java_thread;
    jvmtiError error = live_thread_of(thread, subject, &java_thread);
    if (!error) *data = (void *)thread_share(environment, java_thread).storage;
    if (is_other) world_resume(thread);
    return error;
}

FUNCTION(SetThreadLocalStorage, jthread subject, const void *data) {
    ENTER(STARTED);
    bool is_other = subject && object_of(subject) != thread->current_thread;
    if (is_other) world_stop(thread, "AgentRequest");
    Object *java_thread;
    jvmtiError error = live_thread_of(thread, subject, &java_thread);
    if (!error)
        thread_share_set(environment, java_thread, (ThreadShare){data, thread_share(environment, java_thread).events});
    if (is_other) world_resume(thread);
    return error;
}

typedef struct AgentThread {
    jvmtiEnv *environment;
    jvmtiStartFunction run;
    const void *argument;
} AgentThread;

static void run_agent_thread(Thread *thread, void *argument) {
    AgentThread start = *(const AgentThread *)argument;
    memory_free(MEMORY_THREADS, argument);
    CALLBACK_SCOPE(thread);
    CALL_AGENT(thread, start.run(start.environment, thread_environment(thread), (void *)start.argument));
}

FUNCTION(RunAgentThread, jthread subject, jvmtiStartFunction run, const void *argument, jint priority) {
    ENTER(LIVE);
    Object *java_thread = object_of(subject);
    FAIL_IF(is_virtual_thread(java_thread), UNSUPPORTED_OPERATION);
    FAIL_IF(!is_instance(java_thread, KNOWN_THREAD) || status_of(java_thread) != THREAD_NEW, INVALID_THREAD);
    NOT_NULL(run);
    FAIL_IF(priority < JVMTI_THREAD_MIN_PRIORITY || priority > JVMTI_THREAD_MAX_PRIORITY, INVALID_PRIORITY);
    KNOWN_FIELD(int32_t, holder_of(java_thread), OFFSET_THREAD_HOLDER_PRIORITY) = priority;
    KNOWN_FIELD(bool, holder_of(java_thread), OFFSET_THREAD_HOLDER_DAEMON) = true;
    AgentThread *start = memory_duplicate(MEMORY_THREADS, &(AgentThread){external, run, argument}, sizeof *start);
    java_thread_start_with(thread, (Handle)subject, run_agent_thread, start);
    if (has_exception(thread)) memory_free(MEMORY_THREADS, start);
    return take_exception(thread, JVMTI_ERROR_INTERNAL);
}

// Groups.

static const Field *group_field(const char *name, const char *descriptor) {
    return class_declared_field(known_classes[KNOWN_THREAD_GROUP], symbol_intern_string(name),
                                symbol_intern_string(descriptor));
}

FUNCTION(GetTopThreadGroups, jint *count, jthreadGroup **groups) {
    ENTER(LIVE);
    NOT_NULL(count && groups);
    *count = 1;
    *groups = agent_duplicate(&(jobject){local(thread, *system_thread_group())}, sizeof(jobject));
    return DONE;
}

FUNCTION(GetThreadGroupInfo, jthreadGroup reference, jvmtiThreadGroupInfo *info) {
    ENTER(LIVE);
    const Object *group = object_of(reference);
    FAIL_IF(!is_instance(group, KNOWN_THREAD_GROUP), INVALID_THREAD_GROUP);
    NOT_NULL(info);
    *info = (jvmtiThreadGroupInfo){local(thread, known_load(group, OFFSET_THREAD_GROUP_PARENT)),
                                   agent_string(known_load(group, OFFSET_THREAD_GROUP_NAME)),
                                   FIELD(int32_t, group, group_field("maxPriority", "I")->offset),
                                   FIELD(bool, group, group_field("daemon", "Z")->offset)};
    return DONE;
}

FUNCTION(GetThreadGroupChildren, jthreadGroup group, jint *thread_count, jthread **threads, jint *group_count,
         jthreadGroup **groups) {
    ENTER(LIVE);
    FAIL_IF(!is_instance(object_of(group), KNOWN_THREAD_GROUP), INVALID_THREAD_GROUP);
    NOT_NULL(thread_count && threads && group_count && groups);
    Method *list = boot_method(thread, "java/lang/ThreadGroup", "subgroupsAsArray", "()[Ljava/lang/ThreadGroup;");
    const Object *array = list ? JAVA_CALL(thread, list, value_object(object_of(group))).as_object : NULL;
    TRY(take_exception(thread, JVMTI_ERROR_INTERNAL));
    References found = {.category = MEMORY_JNI};
    for (int32_t index = 0; index < array_length(array); index++)
        VECTOR_PUSH(&found, local(thread, array_load(array, (size_t)index)));
    give_references(&found, group_count, groups);
    STOPPED_WORLD(thread);
    found = platform_threads(thread, object_of(group));
    return give_references(&found, thread_count, threads);
}

// Suspension. An error of one thread goes in `results`.

static jvmtiError set_suspension(Thread *thread, jthread subject, bool suspends) {
    WITH_LIVE_THREAD(subject);
    FAIL_IF(suspends && debuggee_is_suspended(java_thread), THREAD_SUSPENDED);
    FAIL_IF(!suspends && !debuggee_is_suspended(java_thread), THREAD_NOT_SUSPENDED);
    debuggee_of(java_thread)->suspension = suspends ? SUSPENDED : NOT_SUSPENDED;
    return DONE;
}

static void begin_suspending(Thread *thread) {
    safe_lock_acquire(thread, &suspension_lock);
    world_stop(thread, "AgentRequest");
}

static jvmtiError finish_suspending(Thread *thread) {
    debuggees_review(thread);
    world_resume(thread);
    debuggees_await_rest(thread);
    safe_lock_release(&suspension_lock);
    debuggee_checkpoint(thread);
    return DONE;
}

static jvmtiError suspend_list(jvmtiEnv *external, jint count, const jthread *list, jvmtiError *results,
                               bool suspends) {
    ENTER(LIVE);
    REQUIRE(can_suspend);
    FAIL_IF(count < 0, ILLEGAL_ARGUMENT);
    NOT_NULL(list && results);
    begin_suspending(thread);
    for (jint index = 0; index < count; index++) results[index] = set_suspension(thread, list[index], suspends);
    return finish_suspending(thread);
}

FUNCTION(SuspendThreadList, jint count, const jthread *list, jvmtiError *results) {
    return suspend_list(external, count, list, results, true);
}

FUNCTION(ResumeThreadList, jint count, const jthread *list, jvmtiError *results) {
    return suspend_list(external, count, list, results, false);
}

FUNCTION(SuspendThread, jthread subject) {
    jvmtiError result;
    TRY(suspend_list(external, 1, &subject, &result, true));
    return result;
}

FUNCTION(ResumeThread, jthread subject) {
    jvmtiError result;
    TRY(suspend_list(external, 1, &subject, &result, false));
    return result;
}

static jvmtiError suspend_virtual(jvmtiEnv *external, jint count, const jthread *exceptions, bool suspends) {
    ENTER(LIVE);
    REQUIRE(can_suspend);
    REQUIRE(can_support_virtual_threads);
    FAIL_IF(count < 0, ILLEGAL_ARGUMENT);
    NOT_NULL(!count || exceptions);
    for (jint index = 0; index < count; index++)
        FAIL_IF(!is_virtual_thread(object_of(exceptions[index])), INVALID_THREAD);
    bool *were_suspended = MEMORY_NEW_ARRAY(MEMORY_JNI, bool, (size_t)count + 1);
    begin_suspending(thread);
    for (jint index = 0; index < count; index++)
        were_suspended[index] = debuggee_is_suspended(object_of(exceptions[index]));
    debuggees_suspend_virtual(suspends);
    for (jint index = 0; index < count; index++) set_suspension(thread, exceptions[index], were_suspended[index]);
    memory_free(MEMORY_JNI, were_suspended);
    return finish_suspending(thread);
}

FUNCTION(SuspendAllVirtualThreads, jint count, const jthread *exceptions) {
    return suspend_virtual(external, count, exceptions, true);
}

FUNCTION(ResumeAllVirtualThreads, jint count, const jthread *exceptions) {
    return suspend_virtual(external, count, exceptions, false);
}

static void interrupt_platform_thread(Object *java_thread) {
    KNOWN_FIELD(_Atomic bool, java_thread, OFFSET_THREAD_INTERRUPTED) = true;
    thread_interrupt(java_thread);
}

FUNCTION(InterruptThread, jthread subject) {
    ENTER(LIVE);
    REQUIRE(can_signal_thread);
    WITH_LIVE_THREAD(subject);
    Method *interrupt = class_declared_method(known_classes[KNOWN_THREAD], SYMBOL("interrupt"), SYMBOL("()V"));
    if (is_virtual_thread(java_thread))
        JAVA_CALL_VIRTUAL(thread, interrupt, value_object(java_thread));
    else
        interrupt_platform_thread(java_thread);
    return take_exception(thread, JVMTI_ERROR_INTERNAL);
}

FUNCTION(StopThread, jthread subject, jobject exception) {
    ENTER(LIVE);
    REQUIRE(can_signal_thread);
    STOPPED_WORLD(thread);
    WITH_LIVE_THREAD(subject);
    FAIL_IF(!is_instance(object_of(exception), KNOWN_THROWABLE), INVALID_OBJECT);
    if (is_virtual_thread(java_thread)) {
        FAIL_IF(java_thread != thread->current_thread && !debuggee_is_suspended(java_thread), THREAD_NOT_SUSPENDED);
        FAIL_IF(!java_thread_host(java_thread), OPAQUE_FRAME);
    } else if (status_of(java_thread) & JVMTI_THREAD_STATE_WAITING) {
        interrupt_platform_thread(java_thread);
    }
    Diversion *diversion = &debuggee_of(java_thread)->diversion;
    FAIL_IF(diversion->kind == DIVERT_REPEAT_CALL, OPAQUE_FRAME);
    diversion_clear(diversion);
    *diversion = (Diversion){DIVERT_THROW, .object = root_allocate(&vm_roots, object_of(exception))};
    debuggees_review(thread);
    return DONE;
}

// Stacks.

static jvmtiFrameInfo describe_frame(const Activation *activation) {
    bool has_place = !(activation->method->access & ACC_NATIVE);
    return (jvmtiFrameInfo){method_id(activation->method), has_place ? (jlocation)activation->bci : -1};
}

static jint fill_frames(Activation each, jint most, jvmtiFrameInfo *frames) {
    jint count = 0;
    for (; each.method && count < most; activation_next(&each)) frames[count++] = describe_frame(&each);
    return count;
}

// A negative start counts from the oldest frame. With no buffer, it counts the frames.
static jvmtiError trace_stack(Thread *thread, jthread subject, jint start, jint most, jvmtiFrameInfo *frames,
                              jint *count) {
    WITH_LIVE_THREAD(subject);
    Activation first = debuggee_first_activation(java_thread);
    if (!frames) *count = (jint)activation_height(first);
    jint skipped = start < 0 ? (jint)activation_height(first) + start : start;
    FAIL_IF(skipped < 0, ILLEGAL_ARGUMENT);
    for (; skipped && first.method; skipped--) activation_next(&first);
    FAIL_IF(start > 0 && !first.method, ILLEGAL_ARGUMENT);
    if (frames) *count = fill_frames(first, most, frames);
    return DONE;
}

static jvmtiError trace_any_stack(jvmtiEnv *external, jthread subject, jint start, jint most, jvmtiFrameInfo *frames,
                                  jint *count) {
    ENTER(LIVE);
    if (!subject || object_of(subject) == thread->current_thread)
        return trace_stack(thread, subject, start, most, frames, count);
    STOPPED_WORLD(thread);
    return trace_stack(thread, subject, start, most, frames, count);
}

FUNCTION(GetStackTrace, jthread subject, jint start, jint most, jvmtiFrameInfo *frames, jint *count) {
    FAIL_IF(most < 0, ILLEGAL_ARGUMENT);
    NOT_NULL(frames && count);
    return trace_any_stack(external, subject, start, most, frames, count);
}

FUNCTION(GetFrameCount, jthread subject, jint *count) {
    NOT_NULL(count);
    return trace_any_stack(external, subject, 0, 0, NULL, count);
}

FUNCTION(GetFrameLocation, jthread subject, jint depth, jmethodID *method, jlocation *location) {
    FAIL_IF(depth < 0, ILLEGAL_ARGUMENT);
    NOT_NULL(method && location);
    jvmtiFrameInfo frame;
    jint count = 0;
    jvmtiError error = trace_any_stack(external, subject, depth, 1, &frame, &count);
    if (error != JVMTI_ERROR_ILLEGAL_ARGUMENT) TRY(error);
    FAIL_IF(!count, NO_MORE_FRAMES);
    *method = frame.method;
    *location = frame.location;
    return DONE;
}

// The frames follow the array, in one block. The world is stopped.
static jvmtiError trace_stacks(Thread *thread, const jthread *list, jint count, jint most, jvmtiStackInfo **result) {
    size_t frame_count = 0;
    for (jint index = 0; index < count; index++) {
        FAIL_IF(!is_instance(object_of(list[index]), KNOWN_THREAD), INVALID_THREAD);
        frame_count += MINIMUM(activation_height(debuggee_first_activation(object_of(list[index]))), (uint32_t)most);
    }
    *result = (void *)AGENT_NEW_ARRAY(char, (size_t)count * sizeof **result + frame_count * sizeof(jvmtiFrameInfo));
    jvmtiFrameInfo *frames = (jvmtiFrameInfo *)(*result + count);
    for (jint index = 0; index < count; index++) {
        Object *java_thread = object_of(list[index]);
        (*result)[index] = (jvmtiStackInfo){local(thread, java_thread), state_of(java_thread), frames,
                                            fill_frames(debuggee_first_activation(java_thread), most, frames)};
        frames += (*result)[index].frame_count;
    }
    return DONE;
}

FUNCTION(GetThreadListStackTraces, jint count, const jthread *list, jint most, jvmtiStackInfo **result) {
    ENTER(LIVE);
    FAIL_IF(count < 0 || most < 0, ILLEGAL_ARGUMENT);
    NOT_NULL(list && result);
    STOPPED_WORLD(thread);
    return trace_stacks(thread, list, count, most, result);
}

FUNCTION(GetAllStackTraces, jint most, jvmtiStackInfo **result, jint *count) {
    ENTER(LIVE);
    FAIL_IF(most < 0, ILLEGAL_ARGUMENT);
    NOT_NULL(result && count);
    STOPPED_WORLD(thread);
    References all = platform_threads(thread, NULL);
    *count = (jint)all.count;
    jvmtiError error = trace_stacks(thread, all.items, *count, most, result);
    VECTOR_FOR_EACH (each, &all) handle_delete(thread, (Handle)*each);
    VECTOR_FREE(&all);
    return error;
}

// Monitors.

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
    *object = monitor && status_of(java_thread) == THREAD_BLOCKED ? local(thread, monitor_object(monitor)) : NULL;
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

void thread_functions_add(jvmtiInterface_1 *table) {
    // clang-format off
    ADD_FUNCTION(GetThreadState) ADD_FUNCTION(GetCurrentThread) ADD_FUNCTION(GetAllThreads) ADD_FUNCTION(GetThreadInfo)
    ADD_FUNCTION(GetThreadCpuTime) ADD_FUNCTION(GetThreadLocalStorage) ADD_FUNCTION(SetThreadLocalStorage)
    ADD_FUNCTION(RunAgentThread) ADD_FUNCTION(GetTopThreadGroups) ADD_FUNCTION(GetThreadGroupInfo)
    ADD_FUNCTION(GetThreadGroupChildren) ADD_FUNCTION(SuspendThreadList) ADD_FUNCTION(ResumeThreadList)
    ADD_FUNCTION(SuspendThread) ADD_FUNCTION(ResumeThread) ADD_FUNCTION(SuspendAllVirtualThreads)
    ADD_FUNCTION(ResumeAllVirtualThreads) ADD_FUNCTION(InterruptThread) ADD_FUNCTION(StopThread)
    ADD_FUNCTION(GetStackTrace) ADD_FUNCTION(GetFrameCount) ADD_FUNCTION(GetFrameLocation)
    ADD_FUNCTION(GetThreadListStackTraces) ADD_FUNCTION(GetAllStackTraces) ADD_FUNCTION(GetCurrentContendedMonitor)
    ADD_FUNCTION(GetOwnedMonitorStackDepthInfo) ADD_FUNCTION(GetOwnedMonitorInfo) ADD_FUNCTION(GetObjectMonitorUsage)
    // clang-format on
}
