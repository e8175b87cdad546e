// The C side of Revived.java.
#include <jni.h>

JNIEXPORT jlong JNICALL Java_Revived_newWeak(JNIEnv *env, jclass self, jobject object) {
    return (jlong)(*env)->NewWeakGlobalRef(env, object);
}

JNIEXPORT jboolean JNICALL Java_Revived_isCleared(JNIEnv *env, jclass self, jlong weak) {
    return (*env)->IsSameObject(env, (jweak)weak, NULL);
}
