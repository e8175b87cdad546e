// The C side of WeakUses.java.
#include <jni.h>

JNIEXPORT jlong JNICALL Java_WeakUses_newWeak(JNIEnv *env, jclass self, jobject object) {
    return (jlong)(*env)->NewWeakGlobalRef(env, object);
}

JNIEXPORT jboolean JNICALL Java_WeakUses_isCleared(JNIEnv *env, jclass self, jlong weak) {
    return (*env)->IsSameObject(env, (jweak)weak, NULL);
}

JNIEXPORT jobject JNICALL Java_WeakUses_asResult(JNIEnv *env, jclass self, jlong weak) { return (jweak)weak; }

JNIEXPORT jobject JNICALL Java_WeakUses_asSynchronizedResult(JNIEnv *env, jclass self, jlong weak) {
    return (jweak)weak;
}

JNIEXPORT void JNICALL Java_WeakUses_asArgument(JNIEnv *env, jobject self, jlong weak) {
    jmethodID receive = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, self), "receive", "(Ljava/lang/Object;)V");
    (*env)->CallVoidMethod(env, self, receive, (jweak)weak);
}

JNIEXPORT void JNICALL Java_WeakUses_asField(JNIEnv *env, jobject self, jlong weak) {
    jfieldID received = (*env)->GetFieldID(env, (*env)->GetObjectClass(env, self), "received", "Ljava/lang/Object;");
    (*env)->SetObjectField(env, self, received, (jweak)weak);
}
