// Suspending, resuming, interrupting and stopping threads. In a list, an error of one thread goes in `results`.
#include "heap/root_set.h"
#include "jvmti/environment.h"
#include "model/members.h"
#include "runtime/debuggee.h"
#include "runtime/java_call.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/park.h"

SafeLock suspension_lock;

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
    } else if (thread_status_of(java_thread) & JVMTI_THREAD_STATE_WAITING) {
        interrupt_platform_thread(java_thread);
    }
    Diversion *diversion = &debuggee_of(java_thread)->diversion;
    FAIL_IF(diversion->kind == DIVERT_REPEAT_CALL, OPAQUE_FRAME);
    diversion_clear(diversion);
    *diversion = (Diversion){DIVERT_THROW, .object = root_allocate(&vm_roots, object_of(exception))};
    debuggees_review(thread);
    return DONE;
}

void suspension_functions_add(jvmtiInterface_1 *table) {
    // clang-format off
    ADD_FUNCTION(SuspendThreadList) ADD_FUNCTION(ResumeThreadList) ADD_FUNCTION(SuspendThread)
    ADD_FUNCTION(ResumeThread) ADD_FUNCTION(SuspendAllVirtualThreads) ADD_FUNCTION(ResumeAllVirtualThreads)
    ADD_FUNCTION(InterruptThread) ADD_FUNCTION(StopThread)
    // clang-format on
}
