// The entry points that look at other threads' stacks. They copy what they need while those threads are stopped, and
// make it into objects later.
#include "base/vector.h"
#include "diag/locks.h"
#include "jdk/builtins.h"
#include "jdk/jni_support.h"
#include "runtime/allocation.h"
#include "runtime/backtrace.h"
#include "runtime/continuation.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"
#include "runtime/monitor.h"
#include "runtime/safepoint.h"
#include "runtime/virtual_thread.h"

// The ordinals of ThreadSnapshot.BlockerLockType.
enum { BLOCKER_PARKING, BLOCKER_ENTERING, BLOCKER_WAITING };

// `host` has its frames.
static Activation first_activation(const Object *java_thread, const Thread *host) {
    return java_thread_is_virtual(java_thread) ? activation_first(host) : activation_first_of_carrier(host);
}

// The world is stopped. Null for a thread that is not alive or not mounted.
static StackSample *sample_of(const Object *java_thread, bool show_hidden) {
    const Thread *host = java_thread ? java_thread_host(java_thread) : NULL;
    return host ? stack_sample_take(first_activation(java_thread, host), show_hidden) : NULL;
}

// Stops nobody else. Null if the thread is running Java code, or has no frames on any stack.
static StackSample *sample_if_idle(Thread *thread, jobject java_thread) {
    StackSample *sample = NULL;
    thread_list_lock(thread);
    Thread *host = jni_object(java_thread) ? java_thread_host(jni_object(java_thread)) : NULL;
    if (host && host != thread && thread_try_hold(host)) {
        if (java_thread_host(jni_object(java_thread)) == host)
            sample = stack_sample_take(first_activation(jni_object(java_thread), host), false);
        thread_let_go(host);
    }
    thread_list_unlock();
    return sample;
}

JNIEXPORT jobject JNICALL JVM_GetStackTrace(JNIEnv *env, jobject java_thread) {
    JNI_ENTER(env);
    StackSample *sample = sample_if_idle(thread, java_thread);
    if (!sample) {
        world_stop(thread, "ThreadDump");
        sample = sample_of(jni_object(java_thread), false);
        world_resume(thread);
    }
    return sample ? jni_local(thread, stack_sample_to_elements(thread, sample)) : NULL;
}

JNIEXPORT jobjectArray JNICALL JVM_DumpThreads(JNIEnv *env, UNUSED jclass class, jobjectArray java_threads) {
    JNI_ENTER(env);
    if (!builtin_check_not_null(thread, jni_object(java_threads))) return NULL;
    int32_t count = array_length(jni_object(java_threads));
    Class *element = known_class(thread, KNOWN_STACK_TRACE_ELEMENT);
    Class *trace = element ? class_array_of(thread, element) : NULL;
    jobjectArray traces = trace ? jni_local(thread, new_array_of(thread, trace, count)) : NULL;
    if (!traces) return NULL;

    StackSample **samples = MEMORY_NEW_ARRAY(MEMORY_THREADS, StackSample *, (size_t)count + 1);
    world_stop(thread, "ThreadDump");
    for (int32_t index = 0; index < count; index++)
        samples[index] = sample_of(array_load(jni_object(java_threads), index), true); // as on HotSpot
    world_resume(thread);
    for (int32_t index = 0; index < count; index++) {
        Object *elements = samples[index] ? stack_sample_to_elements(thread, samples[index]) : NULL;
        array_store(jni_object(traces), index, elements);
    }
    memory_free(MEMORY_THREADS, samples);
    return traces;
}

typedef struct HeldLock {
    Handle object;
    int32_t depth;
} HeldLock;

typedef struct LockList {
    VECTOR(HeldLock) held;
    int32_t depth;
    const Object *entering; // a synchronized method has a frame before it has its lock
} LockList;

static void list_lock(Handle object, void *context) {
    LockList *locks = context;
    if (locks->depth || *object != locks->entering) VECTOR_PUSH(&locks->held, (HeldLock){object, locks->depth});
}

static void list_locks(LockList *locks, Activation each, int32_t frame_count) {
    for (; each.method && locks->depth < frame_count; activation_next(&each)) {
        if (method_is_hidden_frame(each.method)) continue;
        activation_visit_locks(&each, list_lock, locks);
        locks->depth++;
    }
}

// A ThreadLock[], or null with an exception pending.
static Object *new_locks(Thread *thread, const LockList *locks) {
    Class *class = known_class_initialized(thread, KNOWN_THREAD_LOCK);
    Handle array = handle_new(thread, class ? new_array_of(thread, class, (int32_t)locks->held.count) : NULL);
    for (uint32_t index = 0; *array && index < locks->held.count; index++) {
        Object *lock = new_instance(thread, class);
        if (!lock) return NULL;
        KNOWN_FIELD(int32_t, lock, OFFSET_THREAD_LOCK_DEPTH) = locks->held.items[index].depth;
        known_store(&lock, OFFSET_THREAD_LOCK_OBJECT, *locks->held.items[index].object);
        array_store(*array, index, lock);
    }
    return *array;
}

// The world is stopped. Null for a thread that is not alive.
static StackSample *fill_snapshot(Object *snapshot, Object *java_thread, LockList *locks) {
    Thread *subject = java_thread_host(java_thread);
    ThreadStatus status = java_thread_is_virtual(java_thread) ? virtual_thread_status(java_thread) : THREAD_TERMINATED;
    if (subject && (!java_thread_is_virtual(java_thread) || status == THREAD_RUNNABLE))
        status = java_thread_status(subject);
    if (status == THREAD_NEW || status == THREAD_TERMINATED) return NULL;

    Activation first;
    const struct Monitor *monitor;
    if (subject) {
        first = first_activation(java_thread, subject);
        monitor = subject->blocked_on;
        if (java_thread_is_virtual(java_thread))
            reference_store(snapshot, known_offsets[OFFSET_THREAD_SNAPSHOT_CARRIER], subject->carrier_thread);
    } else {
        Object *continuation = known_load(java_thread, OFFSET_VIRTUAL_THREAD_CONTINUATION);
        first = activation_first_frozen(continuation_tail(continuation));
        monitor = blockage_monitor(KNOWN_FIELD(struct Blockage *, continuation, OFFSET_CONTINUATION_BLOCKAGE));
    }
    reference_store(snapshot, known_offsets[OFFSET_THREAD_SNAPSHOT_NAME], known_load(java_thread, OFFSET_THREAD_NAME));
    reference_store(snapshot, known_offsets[OFFSET_THREAD_SNAPSHOT_BLOCKER],
                    monitor ? monitor_object(monitor) : known_load(java_thread, OFFSET_THREAD_PARK_BLOCKER));
    KNOWN_FIELD(int32_t, snapshot, OFFSET_THREAD_SNAPSHOT_THREAD_STATUS) = status;
    KNOWN_FIELD(int32_t, snapshot, OFFSET_THREAD_SNAPSHOT_BLOCKER_TYPE) = !monitor                   ? BLOCKER_PARKING
                                                                          : status == THREAD_BLOCKED ? BLOCKER_ENTERING
                                                                                                     : BLOCKER_WAITING;
    StackSample *sample = stack_sample_take(first, false);
    locks->entering = monitor && status == THREAD_BLOCKED ? monitor_object(monitor) : NULL;
    list_locks(locks, first, stack_sample_truncate(sample, -1));
    return sample;
}

JNIEXPORT jobject JNICALL JVM_CreateThreadSnapshot(JNIEnv *env, jobject java_thread) {
    JNI_ENTER(env);
    Class *class = known_class_initialized(thread, KNOWN_THREAD_SNAPSHOT);
    jobject snapshot = class ? jni_local(thread, new_instance(thread, class)) : NULL;
    if (!snapshot) return NULL;
    LockList locks = {.held.category = MEMORY_THREADS};
    world_stop(thread, "ThreadDump");
    StackSample *sample = fill_snapshot(jni_object(snapshot), jni_object(java_thread), &locks);
    world_resume(thread);
    Object *elements = sample ? stack_sample_to_elements(thread, sample) : NULL;
    known_store(jni_handle(snapshot), OFFSET_THREAD_SNAPSHOT_STACK_TRACE, elements);
    if (elements && locks.held.count)
        known_store(jni_handle(snapshot), OFFSET_THREAD_SNAPSHOT_LOCKS, new_locks(thread, &locks));
    VECTOR_FREE(&locks.held);
    return sample && !has_exception(thread) ? snapshot : NULL;
}
