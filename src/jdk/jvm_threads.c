// The entry points behind java.lang.Thread and the monitor methods of java.lang.Object.
#include "base/vector.h"
#include "jdk/builtins.h"
#include "jdk/jni_support.h"
#include "os/os_thread.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/monitor.h"
#include "runtime/natives.h"
#include "runtime/park.h"
#include "runtime/virtual_thread.h"

// Java takes identifiers from here by address. The main thread's is 3.
static int64_t next_thread_id = 4;

JNIEXPORT void JNICALL JVM_MonitorWait(JNIEnv *env, jobject object, jlong milliseconds) {
    JNI_ENTER(env);
    if (builtin_check_not_null(thread, jni_object(object))) monitor_wait(thread, jni_object(object), milliseconds);
}

JNIEXPORT void JNICALL JVM_MonitorNotify(JNIEnv *env, jobject object) {
    JNI_ENTER(env);
    if (builtin_check_not_null(thread, jni_object(object))) monitor_notify(thread, jni_object(object), false);
}

JNIEXPORT void JNICALL JVM_MonitorNotifyAll(JNIEnv *env, jobject object) {
    JNI_ENTER(env);
    if (builtin_check_not_null(thread, jni_object(object))) monitor_notify(thread, jni_object(object), true);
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

void monitor_add_builtins(void) {
    static const BuiltinRow rows[] = {
        {"wait0", NULL, object_wait}, {"notify", NULL, object_notify}, {"notifyAll", NULL, object_notify_all}};
    static const BuiltinTable table = BUILTIN_TABLE("java/lang/Object", rows);
    natives_add_builtins(&table, 1);
}

JNIEXPORT jboolean JNICALL JVM_HoldsLock(JNIEnv *env, UNUSED jclass class, jobject object) {
    JNI_ENTER(env);
    return builtin_check_not_null(thread, jni_object(object)) && monitor_is_held(thread, jni_object(object));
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
