// Threads and their groups.
#include "diag/locks.h"
#include "heap/root_set.h"
#include "jvmti/environment.h"
#include "model/members.h"
#include "os/clock.h"
#include "runtime/debuggee.h"
#include "runtime/exceptions.h"
#include "runtime/java_call.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/virtual_thread.h"

// Null for a virtual thread, and while a thread is being attached.
static Object *holder_of(const Object *java_thread) { return known_load(java_thread, OFFSET_THREAD_HOLDER); }

ThreadStatus thread_status_of(Object *java_thread) {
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
    return java_thread_vm_thread(java_thread) || thread_status_of(java_thread) & JVMTI_THREAD_STATE_ALIVE;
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
jint thread_state_of(Object *java_thread) {
    jint state = (jint)thread_status_of(java_thread);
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
    *state = thread_state_of(java_thread);
    return DONE;
}

FUNCTION(GetCurrentThread, jthread *current) {
    ENTER(STARTED);
    NOT_NULL(current);
    *current = local(thread, thread->current_thread);
    return DONE;
}

References platform_threads(Thread *thread, const Object *group) {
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
    if (thread_status_of(java_thread) == THREAD_TERMINATED) return NULL;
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

// Gives what was stored, and then stores any `replacement`.
static jvmtiError access_storage(jvmtiEnv *external, jthread subject, const void **replacement, void **data) {
    ENTER(STARTED);
    NOT_NULL(data);
    bool is_other = subject && object_of(subject) != thread->current_thread;
    if (is_other) world_stop(thread, "AgentRequest");
    Object *java_thread;
    jvmtiError error = live_thread_of(thread, subject, &java_thread);
    if (!error) {
        ThreadShare share = thread_share(environment, java_thread);
        *data = (void *)share.storage;
        if (replacement) thread_share_set(environment, java_thread, (ThreadShare){*replacement, share.events});
    }
    if (is_other) world_resume(thread);
    return error;
}

FUNCTION(GetThreadLocalStorage, jthread subject, void **data) { return access_storage(external, subject, NULL, data); }

FUNCTION(SetThreadLocalStorage, jthread subject, const void *data) {
    return access_storage(external, subject, &data, &(void *){NULL});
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
    FAIL_IF(!is_instance(java_thread, KNOWN_THREAD) || thread_status_of(java_thread) != THREAD_NEW, INVALID_THREAD);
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

void thread_functions_add(jvmtiInterface_1 *table) {
    // clang-format off
    ADD_FUNCTION(GetThreadState) ADD_FUNCTION(GetCurrentThread) ADD_FUNCTION(GetAllThreads) ADD_FUNCTION(GetThreadInfo)
    ADD_FUNCTION(GetThreadCpuTime) ADD_FUNCTION(GetThreadLocalStorage) ADD_FUNCTION(SetThreadLocalStorage)
    ADD_FUNCTION(RunAgentThread) ADD_FUNCTION(GetTopThreadGroups) ADD_FUNCTION(GetThreadGroupInfo)
    ADD_FUNCTION(GetThreadGroupChildren)
    // clang-format on
}
