// What the functions that native code calls have in common: the JNIEnv table, and JVM_*.
//
// A jobject is a Handle, a jmethodID a Method and a jfieldID a Field. An entry point starts with JNI_ENTER, and may
// then touch the heap until it returns:
//
//     JNIEXPORT jclass JNICALL JVM_Example(JNIEnv *env, jobject object) {
//         JNI_ENTER(env);
//         return jni_local_class(thread, object_class(jni_object(object)));
//     }
#pragma once

#include "heap/barrier.h"
#include "heap/root_set.h"
#include "model/class.h"
#include "runtime/handles.h"
#include "runtime/native_references.h"
#include "runtime/safepoint.h"

#include <jni.h>

extern const struct JNINativeInterface_ jni_functions;

static inline Thread *jni_enter(JNIEnv *env) {
    Thread *thread = thread_from_environment(env);
    thread_leave_safe(thread);
    return thread;
}

// Declares `thread` and makes it running until the enclosing block is left.
#define JNI_ENTER(env) Thread *thread __attribute__((cleanup(thread_enter_safe_at_exit), unused)) = jni_enter(env)

static inline Object *jni_object(jobject reference) { return native_reference_load((Handle)reference); }
// For reading only.
static inline Handle jni_handle(jobject reference) {
    return native_reference_needs_barrier((Handle)reference) ? handle_new(thread_current(), jni_object(reference))
                                                             : (Handle)reference;
}
// Null for a primitive type.
static inline Class *jni_class(jclass mirror) { return class_from_mirror(jni_object(mirror)); }

// A new local reference; null for null.
static inline jobject jni_local(Thread *thread, Object *object) { return (jobject)handle_new_or_null(thread, object); }
static inline jclass jni_local_class(Thread *thread, const Class *class) {
    if (class) barrier_keep_alive(*class->mirror); // as class_mirror does
    return class ? jni_local(thread, *class->mirror) : NULL;
}
