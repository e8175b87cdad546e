// The entry points behind java.lang.Thread and the monitor methods of java.lang.Object.
#include "base/vector.h"
#include "jdk/boot.h"
#include "jdk/jni_support.h"
#include "os/os_thread.h"
#include "runtime/allocation.h"
#include "runtime/backtrace.h"
#include "runtime/continuation.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"
#include "runtime/monitor.h"
#include "runtime/natives.h"
#include "runtime/park.h"
#include "runtime/safepoint.h"
#include "runtime/virtual_thread.h"

// The ordinals of ThreadSnapshot.BlockerLockType.
enum { BLOCKER_PARKING, BLOCKER_ENTERING, BLOCKER_WAITING };

// Java takes identifiers from here by address. The main thread's is 3.
static int64_t next_thread_id = 4;

static bool check_not_null(Thread *thread, jobject reference) {
    if (!jni_object(reference)) throw_new(thread, NULL_POINTER_EXCEPTION, NULL);
    return jni_object(reference) != NULL;
}

JNIEXPORT void JNICALL JVM_MonitorWait(JNIEnv *env, jobject object, jlong milliseconds) {
    JNI_ENTER(env);
    if (check_not_null(thread, object)) monitor_wait(thread, jni_object(object), milliseconds);
}

JNIEXPORT void JNICALL JVM_MonitorNotify(JNIEnv *env, jobject object) {
    JNI_ENTER(env);
    if (check_not_null(thread, object)) monitor_notify(thread, jni_object(object), false);
}

JNIEXPORT void JNICALL JVM_MonitorNotifyAll(JNIEnv *env, jobject object) {
    JNI_ENTER(env);
    if (check_not_null(thread, object)) monitor_notify(thread, jni_object(object), true);
}

static Value object_wait(Thread *thread, Value *arguments) {
    monitor_wait_or_unmount(thread, arguments[0].as_object, arguments[1].as_long);
    return value_void();
}

static Value object_notify(Thread *thread, Value *arguments) {
    monitor_notify(thread, arguments[0].as_object, false);
    return value_void();
}

static Value object_notify_all(Thread *thread, Value *arguments) {
    monitor_notify(thread, arguments[0].as_object, true);
    return value_void();
}

// They must be bound before anything runs.
void monitor_builtins_initialize(void) {
    static const BuiltinRow rows[] = {
        {"wait0", NULL, object_wait}, {"notify", NULL, object_notify}, {"notifyAll", NULL, object_notify_all}};
    static const BuiltinTable table = BUILTIN_TABLE("java/lang/Object", rows);
    natives_add_builtins(&table, 1);
}

JNIEXPORT jboolean JNICALL JVM_HoldsLock(JNIEnv *env, UNUSED jclass class, jobject object) {
    JNI_ENTER(env);
    return check_not_null(thread, object) && monitor_is_held(thread, jni_object(object));
}

JNIEXPORT void JNICALL JVM_StartThread(JNIEnv *env, jobject java_thread) {
    JNI_ENTER(env);
    java_thread_start(thread, jni_handle(java_thread));
}

// Java keeps the value, and an unprivileged process cannot raise a priority again.
JNIEXPORT void JNICALL JVM_SetThreadPriority(UNUSED JNIEnv *env, UNUSED jobject java_thread, UNUSED jint priority) {}

JNIEXPORT void JNICALL JVM_Interrupt(JNIEnv *env, jobject java_thread) {
    JNI_ENTER(env);
    thread_interrupt(jni_object(java_thread));
}

JNIEXPORT void JNICALL JVM_SetNativeThreadName(JNIEnv *env, jobject java_thread, jstring name) {
    JNI_ENTER(env);
    bool started_by_vm = thread->body != NULL;
    if (started_by_vm && jni_object(java_thread) == thread->carrier_thread)
        java_thread_name_os_thread(jni_object(name));
}

JNIEXPORT void JNICALL JVM_Yield(UNUSED JNIEnv *env, UNUSED jclass class) { os_thread_yield(); }

JNIEXPORT void JNICALL JVM_SleepNanos(JNIEnv *env, UNUSED jclass class, jlong nanoseconds) {
    JNI_ENTER(env);
    thread_sleep(thread, nanoseconds);
}

JNIEXPORT jobject JNICALL JVM_CurrentThread(JNIEnv *env, UNUSED jclass class) {
    JNI_ENTER(env);
    return jni_local(thread, thread->current_thread);
}

JNIEXPORT jobject JNICALL JVM_CurrentCarrierThread(JNIEnv *env, UNUSED jclass class) {
    JNI_ENTER(env);
    return jni_local(thread, thread->carrier_thread);
}

JNIEXPORT void JNICALL JVM_SetCurrentThread(JNIEnv *env, UNUSED jobject carrier, jobject java_thread) {
    JNI_ENTER(env);
    virtual_thread_switch(thread, jni_object(java_thread));
}

JNIEXPORT jlong JNICALL JVM_GetNextThreadIdOffset(UNUSED JNIEnv *env, UNUSED jclass class) {
    return (jlong)&next_thread_id;
}

JNIEXPORT jobject JNICALL JVM_ScopedValueCache(JNIEnv *env, UNUSED jclass class) {
    JNI_ENTER(env);
    return jni_local(thread, thread->scoped_value_cache);
}

JNIEXPORT void JNICALL JVM_SetScopedValueCache(JNIEnv *env, UNUSED jclass class, jobject cache) {
    JNI_ENTER(env);
    thread->scoped_value_cache = jni_object(cache);
}

// This VM never discards a thread's bindings, so it has no need to find them again in its frames. After a
// StackOverflowError, Java's own code has the room to restore them.
JNIEXPORT jobject JNICALL JVM_FindScopedValueBindings(JNIEnv *env, UNUSED jclass class) {
    JNI_ENTER(env);
    return jni_local(thread, known_load(thread->current_thread, OFFSET_THREAD_SCOPED_VALUE_BINDINGS));
}

JNIEXPORT void JNICALL JVM_EnsureMaterializedForStackWalk_func(UNUSED JNIEnv *env, UNUSED jclass class,
                                                               UNUSED jobject object) {}

static Object *platform_threads(Thread *thread) {
    HANDLE_SCOPE(thread);
    VECTOR(Handle) found = {.category = MEMORY_THREADS};
    thread_list_lock(thread);
    FOR_EACH_THREAD (each) {
        // Each of them may be binding or unbinding itself.
        Object *java_thread = __atomic_load_n(&each->carrier_thread, __ATOMIC_ACQUIRE);
        bool is_constructed = java_thread && known_load(java_thread, OFFSET_THREAD_NAME);
        if (is_constructed) VECTOR_PUSH(&found, handle_new(thread, java_thread));
    }
    thread_list_unlock();
    Object *array = new_array_of(thread, known_classes[KNOWN_THREAD], (int32_t)found.count);
    for (uint32_t index = 0; array && index < found.count; index++) array_store(array, index, *found.items[index]);
    VECTOR_FREE(&found);
    return array;
}

JNIEXPORT jobjectArray JNICALL JVM_GetAllThreads(JNIEnv *env, UNUSED jclass class) {
    JNI_ENTER(env);
    return jni_local(thread, platform_threads(thread));
}

static bool is_virtual(const Object *java_thread) {
    return class_extends_known(object_class(java_thread), KNOWN_VIRTUAL_THREAD);
}

// Null unless the virtual thread's frames are on a stack.
static Thread *carrier_of(const Object *virtual_thread) {
    Thread *carrier = java_thread_vm_thread(known_load(virtual_thread, OFFSET_VIRTUAL_THREAD_CARRIER));
    return carrier && carrier->continuation && carrier->current_thread == virtual_thread ? carrier : NULL;
}

// The world is stopped. Null for a thread that is not alive or not mounted.
static StackSample *sample_of(const Object *java_thread, bool show_hidden) {
    if (!java_thread) return NULL;
    Thread *subject = is_virtual(java_thread) ? carrier_of(java_thread) : java_thread_vm_thread(java_thread);
    if (!subject) return NULL;
    return stack_sample_take(is_virtual(java_thread) ? activation_first(subject) : activation_first_of_carrier(subject),
                             show_hidden);
}

JNIEXPORT jobject JNICALL JVM_GetStackTrace(JNIEnv *env, jobject java_thread) {
    JNI_ENTER(env);
    world_stop(thread);
    StackSample *sample = sample_of(jni_object(java_thread), false);
    world_resume(thread);
    return sample ? jni_local(thread, stack_sample_to_elements(thread, sample)) : NULL;
}

JNIEXPORT jobjectArray JNICALL JVM_DumpThreads(JNIEnv *env, UNUSED jclass class, jobjectArray java_threads) {
    JNI_ENTER(env);
    if (!check_not_null(thread, java_threads)) return NULL;
    int32_t count = array_length(jni_object(java_threads));
    Class *element = known_class(thread, KNOWN_STACK_TRACE_ELEMENT);
    Class *trace = element ? class_array_of(thread, element) : NULL;
    jobjectArray traces = trace ? jni_local(thread, new_array_of(thread, trace, count)) : NULL;
    if (!traces) return NULL;

    StackSample **samples = MEMORY_NEW_ARRAY(MEMORY_THREADS, StackSample *, (size_t)count + 1);
    world_stop(thread);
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

// The world is stopped. Null for a thread that is not alive. The snapshot leaves out the monitors that the thread
// holds, because it wants the frame that took each of them.
static StackSample *fill_snapshot(Object *snapshot, Object *java_thread) {
    Thread *subject = is_virtual(java_thread) ? carrier_of(java_thread) : java_thread_vm_thread(java_thread);
    ThreadStatus status = is_virtual(java_thread) ? virtual_thread_status(java_thread) : THREAD_TERMINATED;
    if (subject && (!is_virtual(java_thread) || status == THREAD_RUNNABLE)) status = java_thread_status(subject);
    if (status == THREAD_NEW || status == THREAD_TERMINATED) return NULL;

    StackSample *sample;
    const struct Monitor *monitor;
    if (subject) {
        sample = sample_of(java_thread, false);
        monitor = subject->blocked_on;
        if (is_virtual(java_thread))
            reference_store(snapshot, known_offsets[OFFSET_THREAD_SNAPSHOT_CARRIER], subject->carrier_thread);
    } else {
        Object *continuation = known_load(java_thread, OFFSET_VIRTUAL_THREAD_CONTINUATION);
        sample = stack_sample_take(activation_first_frozen(continuation_tail(continuation)), false);
        monitor = blockage_monitor(KNOWN_FIELD(struct Blockage *, continuation, OFFSET_CONTINUATION_BLOCKAGE));
    }
    reference_store(snapshot, known_offsets[OFFSET_THREAD_SNAPSHOT_NAME], known_load(java_thread, OFFSET_THREAD_NAME));
    reference_store(snapshot, known_offsets[OFFSET_THREAD_SNAPSHOT_BLOCKER],
                    monitor ? monitor_object(monitor) : known_load(java_thread, OFFSET_THREAD_PARK_BLOCKER));
    KNOWN_FIELD(int32_t, snapshot, OFFSET_THREAD_SNAPSHOT_THREAD_STATUS) = status;
    KNOWN_FIELD(int32_t, snapshot, OFFSET_THREAD_SNAPSHOT_BLOCKER_TYPE) = !monitor                   ? BLOCKER_PARKING
                                                                          : status == THREAD_BLOCKED ? BLOCKER_ENTERING
                                                                                                     : BLOCKER_WAITING;
    return sample;
}

JNIEXPORT jobject JNICALL JVM_CreateThreadSnapshot(JNIEnv *env, jobject java_thread) {
    JNI_ENTER(env);
    Class *class = known_class_initialized(thread, KNOWN_THREAD_SNAPSHOT);
    jobject snapshot = class ? jni_local(thread, new_instance(thread, class)) : NULL;
    if (!snapshot) return NULL;
    world_stop(thread);
    StackSample *sample = fill_snapshot(jni_object(snapshot), jni_object(java_thread));
    world_resume(thread);
    Object *elements = sample ? stack_sample_to_elements(thread, sample) : NULL;
    if (!elements) return NULL;
    reference_store(jni_object(snapshot), known_offsets[OFFSET_THREAD_SNAPSHOT_STACK_TRACE], elements);
    return snapshot;
}
