// The far side of NativeMethods and Foreign: as little work as still gives a checksum.
#include <jni.h>

#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_NativeMethods_##name(__VA_ARGS__)
#define UNUSED __attribute__((unused))

typedef struct Point {
    double x;
    jlong y;
} Point;

JNIEXPORT jlong calls_step(jlong sum, jint value) { return (sum >> 1) + value; }

JNIEXPORT Point calls_move(Point point, double distance) { return (Point){point.x + distance, point.y + 1}; }

JNIEXPORT jlong calls_repeat(jlong (*step)(jlong sum, jint value), jint count) {
    jlong sum = 0;
    for (jint i = 0; i < count; i++) sum = step(sum, i);
    return sum;
}

NATIVE(jlong, few, UNUSED JNIEnv *env, UNUSED jclass holder, jlong sum, jint value) { return (sum >> 1) + value; }

NATIVE(jdouble, many, UNUSED JNIEnv *env, UNUSED jobject self, jint a, jlong b, jdouble c, jobject d, jfloat e, jint f,
       jlong g, jbyte h, jintArray i, jdouble j) {
    return (double)(a + b + f + g + h + (d != i)) + c + e + j;
}

NATIVE(jint, fields, JNIEnv *env, jobject self, jint rounds) {
    jclass class = (*env)->GetObjectClass(env, self);
    jfieldID count = (*env)->GetFieldID(env, class, "count", "I");
    jfieldID link = (*env)->GetFieldID(env, class, "link", "Ljava/lang/Object;");
    (*env)->SetIntField(env, self, count, 0);
    for (jint i = 0; i < rounds; i++) {
        jobject other = (*env)->GetObjectField(env, self, link);
        (*env)->SetIntField(env, other, count, (*env)->GetIntField(env, self, count) + 1);
        (*env)->DeleteLocalRef(env, other);
    }
    return (*env)->GetIntField(env, self, count);
}

NATIVE(jlong, callBack, JNIEnv *env, jobject self, jint rounds) {
    jmethodID visit = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, self), "visit", "(ILjava/lang/Object;)I");
    jlong sum = 0;
    for (jint i = 0; i < rounds && !(*env)->ExceptionCheck(env); i++)
        sum += (*env)->CallIntMethod(env, self, visit, i, self);
    return sum;
}

NATIVE(jstring, copy, JNIEnv *env, UNUSED jclass holder, jstring string) {
    const char *text = (*env)->GetStringUTFChars(env, string, NULL);
    jstring copy = (*env)->NewStringUTF(env, text);
    (*env)->ReleaseStringUTFChars(env, string, text);
    return copy;
}

NATIVE(jint, regions, JNIEnv *env, UNUSED jclass holder, jintArray array) {
    jint length = (*env)->GetArrayLength(env, array), elements[length];
    (*env)->GetIntArrayRegion(env, array, 0, length, elements);
    elements[0] = length;
    (*env)->SetIntArrayRegion(env, array, 0, length, elements);
    return elements[length - 1];
}

NATIVE(jint, critical, JNIEnv *env, UNUSED jclass holder, jintArray array) {
    jint *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL), second = elements[1];
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
    return second;
}

NATIVE(jint, references, JNIEnv *env, UNUSED jclass holder, jobjectArray objects) {
    jint same = 0;
    for (jint i = (*env)->GetArrayLength(env, objects); i--;) {
        (*env)->PushLocalFrame(env, 4);
        jobject local = (*env)->GetObjectArrayElement(env, objects, i);
        jobject global = (*env)->NewGlobalRef(env, local), weak = (*env)->NewWeakGlobalRef(env, local);
        same += (*env)->IsSameObject(env, global, weak);
        (*env)->DeleteWeakGlobalRef(env, weak);
        (*env)->DeleteGlobalRef(env, global);
        (*env)->PopLocalFrame(env, NULL);
    }
    return same;
}

NATIVE(void, fail, JNIEnv *env, UNUSED jclass holder) {
    (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), "refused");
}
