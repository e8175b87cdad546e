// The JNIEnv table, and its functions for references, objects and exceptions.
#include "heap/root_set.h"
#include "jdk/boot.h"
#include "jdk/builtins.h"
#include "jdk/jni_functions.h"
#include "model/names.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/java_call.h"
#include "runtime/loading.h"
#include "runtime/monitor.h"
#include "runtime/natives.h"
#include "runtime/out_of_memory.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

const struct JNINativeInterface_ jni_functions = {
#define JNI_FUNCTION(name) .name = jni_##name,
    JNI_FUNCTIONS
#undef JNI_FUNCTION
};

// Every slot but the four reserved ones is filled.
#define JNI_FUNCTION(name) +1
_Static_assert((4 JNI_FUNCTIONS) * sizeof(void *) == sizeof jni_functions, "the table is complete");
#undef JNI_FUNCTION

jint jni_GetVersion(UNUSED JNIEnv *env) { return JNI_VERSION_24; }

jint jni_GetJavaVM(UNUSED JNIEnv *env, JavaVM **vm) {
    *vm = &java_vm;
    return JNI_OK;
}

void jni_FatalError(JNIEnv *env, const char *message) {
    JNI_ENTER(env);
    printf("FATAL ERROR in native method: %s\n", message);
    FOR_EACH_ACTIVATION (each, thread)
        printf("\tat %s.%s\n", class_external_name(each.method->holder), each.method->name->text);
    fflush(stdout);
    signal(SIGABRT, SIG_DFL); // the fault is not the VM's, so there is no crash report
    abort();
}

// Exceptions.

jint jni_Throw(JNIEnv *env, jthrowable throwable) {
    JNI_ENTER(env);
    if (!jni_object(throwable)) return JNI_ERR;
    throw_object(thread, jni_object(throwable));
    return JNI_OK;
}

jint jni_ThrowNew(JNIEnv *env, jclass class, const char *message) {
    JNI_ENTER(env);
    throw_of_class(thread, jni_class(class), message);
    return JNI_OK;
}

// A safe thread may ask whether an exception is pending: a collection moves it, but never makes it null.
jboolean jni_ExceptionCheck(JNIEnv *env) {
    return __atomic_load_n(&thread_from_environment(env)->pending_exception, __ATOMIC_RELAXED) != NULL;
}

jthrowable jni_ExceptionOccurred(JNIEnv *env) {
    if (!jni_ExceptionCheck(env)) return NULL;
    JNI_ENTER(env);
    return jni_local(thread, thread->pending_exception);
}

void jni_ExceptionDescribe(JNIEnv *env) {
    JNI_ENTER(env);
    if (has_exception(thread)) exception_describe(thread);
}

void jni_ExceptionClear(JNIEnv *env) {
    JNI_ENTER(env);
    exception_take(thread);
}

// References.

static RootSet global_references = {.name = "JNI global references", .is_jni = true};
static RootSet weak_references = {.name = "JNI weak references", .weak = true};

enum { MAXIMUM_LOCAL_CAPACITY = 65536 }; // HotSpot's; handles grow as they are needed

jint jni_EnsureLocalCapacity(UNUSED JNIEnv *env, jint capacity) {
    return capacity >= 0 && capacity <= MAXIMUM_LOCAL_CAPACITY ? JNI_OK : JNI_ERR;
}

jint jni_PushLocalFrame(JNIEnv *env, jint capacity) {
    if (jni_EnsureLocalCapacity(env, capacity) != JNI_OK) return JNI_ERR;
    JNI_ENTER(env);
    local_frame_push(thread);
    return JNI_OK;
}

jobject jni_PopLocalFrame(JNIEnv *env, jobject result) {
    JNI_ENTER(env);
    Object *object = jni_object(result);
    local_frame_pop(thread);
    return jni_local(thread, object);
}

jobject jni_NewLocalRef(JNIEnv *env, jobject reference) {
    JNI_ENTER(env);
    return jni_local(thread, jni_object(reference));
}

void jni_DeleteLocalRef(JNIEnv *env, jobject reference) {
    JNI_ENTER(env);
    handle_delete(thread, (Handle)reference);
}

static jobject new_root(JNIEnv *env, RootSet *set, jobject reference) {
    JNI_ENTER(env);
    if (!jni_object(reference) || !make_room_for_root(thread, set)) return NULL;
    Object *object = jni_object(reference); // a weak one may have died meanwhile
    return object ? (jobject)root_allocate(set, object) : NULL;
}

static void delete_root(JNIEnv *env, jobject reference) {
    JNI_ENTER(env);
    if (reference) root_free((Handle)reference);
}

jobject jni_NewGlobalRef(JNIEnv *env, jobject reference) { return new_root(env, &global_references, reference); }
jweak jni_NewWeakGlobalRef(JNIEnv *env, jobject reference) { return new_root(env, &weak_references, reference); }
void jni_DeleteGlobalRef(JNIEnv *env, jobject reference) { delete_root(env, reference); }
void jni_DeleteWeakGlobalRef(JNIEnv *env, jweak reference) { delete_root(env, reference); }

jobjectRefType jni_GetObjectRefType(JNIEnv *env, jobject reference) {
    JNI_ENTER(env);
    if (!reference) return JNIInvalidRefType;
    if (handle_is_local(thread, (Handle)reference)) return JNILocalRefType;
    const RootSet *set = root_set_of(reference);
    return set == &global_references ? JNIGlobalRefType
           : set == &weak_references ? JNIWeakGlobalRefType
                                     : JNIInvalidRefType;
}

// Objects.

jobject jni_AllocObject(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    Class *class = jni_object(mirror) ? jni_class(mirror) : NULL;
    if (class) return jni_local(thread, new_instance_checked(thread, class));
    throw_new(thread, INSTANTIATION_EXCEPTION, NULL);
    return NULL;
}

jclass jni_GetObjectClass(JNIEnv *env, jobject object) {
    JNI_ENTER(env);
    return jni_local_class(thread, object_class(jni_object(object)));
}

// Asking whether a weak reference is null must not keep its object alive.
jboolean jni_IsSameObject(JNIEnv *env, jobject first, jobject second) {
    JNI_ENTER(env);
    return native_reference_peek((Handle)first) == native_reference_peek((Handle)second);
}

jboolean jni_IsInstanceOf(JNIEnv *env, jobject reference, jclass mirror) {
    JNI_ENTER(env);
    const Object *object = jni_object(reference);
    return !object || (jni_class(mirror) && class_is_subtype(object_class(object), jni_class(mirror)));
}

static bool is_instance_of_known(const Object *object, KnownClass class) {
    return object && class_extends_known(object_class(object), class);
}

jboolean jni_IsVirtualThread(JNIEnv *env, jobject object) {
    JNI_ENTER(env);
    return is_instance_of_known(jni_object(object), KNOWN_BASE_VIRTUAL_THREAD);
}

jint jni_MonitorEnter(JNIEnv *env, jobject object) {
    JNI_ENTER(env);
    if (!builtin_check_not_null(thread, jni_object(object))) return JNI_ERR;
    monitor_enter(thread, jni_object(object));
    return JNI_OK;
}

jint jni_MonitorExit(JNIEnv *env, jobject object) {
    JNI_ENTER(env);
    if (!builtin_check_not_null(thread, jni_object(object))) return JNI_ERR;
    if (monitor_exit(thread, jni_object(object))) return JNI_OK;
    throw_new(thread, ILLEGAL_MONITOR_STATE_EXCEPTION, "current thread is not owner");
    return JNI_ERR;
}

// Direct buffers.

jobject jni_NewDirectByteBuffer(JNIEnv *env, void *address, jlong capacity) {
    JNI_ENTER(env);
    Method *constructor = known_method(thread, CALL_DIRECT_BYTE_BUFFER_NEW);
    jobject buffer = constructor ? jni_local(thread, new_instance(thread, constructor->holder)) : NULL;
    if (!buffer) return NULL;
    JAVA_CALL(thread, constructor, value_object(jni_object(buffer)), value_long((intptr_t)address), value_void(),
              value_long(capacity), value_void());
    return has_exception(thread) ? NULL : buffer;
}

static bool is_direct_buffer(const Object *object) {
    return is_instance_of_known(object, KNOWN_DIRECT_BUFFER) && is_instance_of_known(object, KNOWN_BUFFER);
}

void *jni_GetDirectBufferAddress(JNIEnv *env, jobject reference) {
    JNI_ENTER(env);
    const Object *buffer = jni_object(reference);
    return is_direct_buffer(buffer) ? KNOWN_FIELD(void *, buffer, OFFSET_BUFFER_ADDRESS) : NULL;
}

jlong jni_GetDirectBufferCapacity(JNIEnv *env, jobject reference) {
    JNI_ENTER(env);
    const Object *buffer = jni_object(reference);
    return is_direct_buffer(buffer) ? KNOWN_FIELD(int32_t, buffer, OFFSET_BUFFER_CAPACITY) : -1;
}
