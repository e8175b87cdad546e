// The far side of the `calls` workloads: as little work as still gives a checksum.
#include <jni.h>

JNIEXPORT jlong calls_step(jlong sum, jint value) { return (sum >> 1) + value; }

JNIEXPORT jlong JNICALL Java_Calls_step(JNIEnv *environment, jclass holder, jlong sum, jint value) {
    (void)environment;
    (void)holder;
    return (sum >> 1) + value;
}
