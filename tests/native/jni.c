// The native methods of Jni.java.
#include <jni.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(, ) __VA_ARGS__)
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Jni_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)
#define STRING "Ljava/lang/String;"

static jclass derived;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_24);
    derived = JNI(NewGlobalRef, JNI(FindClass, "Jni$Derived"));
    return JNI(GetVersion);
}

static jstring format(JNIEnv *env, const char *pattern, ...) {
    char text[1024];
    va_list list;
    va_start(list, pattern);
    vsnprintf(text, sizeof text, pattern, list);
    va_end(list);
    return JNI(NewStringUTF, text);
}

static const char *text_of(JNIEnv *env, jstring string) {
    return string ? JNI(GetStringUTFChars, string, NULL) : "null";
}

static void collect(JNIEnv *env) {
    jclass system = JNI(FindClass, "java/lang/System");
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
}

NATIVE(jstring, spill, jbyte b, jfloat f1, jlong j1, jdouble d1, jobject o1, jfloat f2, jchar c, jdouble d2, jshort s,
       jfloat f3, jboolean z, jdouble d3, jobject o2, jfloat f4, jint i, jdouble d4, jlong j2, jfloat f5, jdouble d5,
       jobject o3) {
    collect(env);
    return format(env, "%d %g %ld %g %s %g %d %g %d %g %d %g %s %g %d %g %ld %g %g %s", b, f1, j1, d1, text_of(env, o1),
                  f2, c, d2, s, f3, z, d3, text_of(env, o2), f4, i, d4, j2, f5, d5, text_of(env, o3));
}

// Each comes in a register that C wants for the one before it.
NATIVE(jstring, shifted, jint a, jint b, jint c, jobject d, jint e, jint f, jint g, jint h, jint i) {
    return format(env, "%d %d %d %s %d %d %d %d %d", a, b, c, text_of(env, d), e, f, g, h, i);
}

// These leave other bits above their results.
NATIVE(jlong, wideBoolean) { return 0x7700000100; }
NATIVE(jlong, wideByte) { return 0x7700001280; }
NATIVE(jlong, wideChar) { return -2; }
NATIVE(jfloat, half, jfloat value) {
    JNI(DeleteLocalRef, self);
    return value / 2;
}
NATIVE(jint, over_1load__I, jint value) { return value + 1; }
NATIVE(jint, over_1load___3Ljava_lang_String_2LJni_00024Inner_2, jarray values, jobject other) {
    return JNI(GetArrayLength, values);
}

static jint first(JNIEnv *env, jclass self) { return 1; }
static jint second(JNIEnv *env, jclass self) { return 2; }
NATIVE(void, register, jint which) {
    static const JNINativeMethod rows[] = {{"registered", "()I", first},
                                           {"registered", "()I", second},
                                           {"registered", "()V", first},
                                           {"recurseInJava", "(I)I", first},
                                           {"unheardOfAnywhere", "()I", first}};
    if (which < 0)
        JNI(UnregisterNatives, self);
    else
        JNI(RegisterNatives, self, &rows[which], 1);
}

NATIVE(jboolean, holdsLock) {
    jclass thread = JNI(FindClass, "java/lang/Thread");
    return JNI(CallStaticBooleanMethod, thread, JNI(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z"),
               self);
}

NATIVE(jobject, members) {
    jobject object = JNI(NewObject, derived, JNI(GetMethodID, derived, "<init>", "(ID)V"), 7, 0.25);
#define ADD(Type, name, descriptor, value)                                              \
    {                                                                                   \
        jfieldID field = JNI(GetFieldID, derived, name, descriptor);                    \
        JNI(Set##Type##Field, object, field, value);                                    \
        JNI(Set##Type##Field, object, field, JNI(Get##Type##Field, object, field) * 3); \
    }
    ADD(Boolean, "z", "Z", 1)
    ADD(Byte, "b", "B", -5)
    ADD(Char, "c", "C", 20000)
    ADD(Short, "s", "S", -300)
    ADD(Int, "i", "I", -70000)
    ADD(Long, "j", "J", 1L << 40)
    ADD(Float, "f", "F", 0.5f)
    ADD(Double, "d", "D", -0.125);
    jfieldID total = JNI(GetStaticFieldID, derived, "total", "J"),
             label = JNI(GetStaticFieldID, derived, "label", STRING);
    JNI(SetStaticLongField, derived, total, JNI(GetStaticLongField, derived, total) + 1);
    JNI(SetStaticObjectField, derived, label, JNI(NewStringUTF, "label"));
    JNI(SetObjectField, object, JNI(GetFieldID, derived, "l", "Ljava/lang/Object;"),
        JNI(GetStaticObjectField, derived, label));
    collect(env);
    return object;
}

static jobject call_with_list(JNIEnv *env, jmethodID method, ...) {
    va_list list;
    va_start(list, method);
    jobject result = JNI(CallStaticObjectMethodV, derived, method, list);
    va_end(list);
    return result;
}

NATIVE(jstring, calls) {
    jclass base = JNI(GetSuperclass, derived), number = JNI(FindClass, "java/lang/Double");
    jclass comparable = JNI(FindClass, "java/lang/Comparable");
    jobject blank = JNI(AllocObject, derived);
    jmethodID who = JNI(GetMethodID, base, "who", "()" STRING);
    jmethodID all = JNI(GetStaticMethodID, derived, "all", "(ZBCSIJFDLjava/lang/Object;)" STRING);
    jobject box =
        JNI(CallStaticObjectMethod, number, JNI(GetStaticMethodID, number, "valueOf", "(D)Ljava/lang/Double;"), -300.5);
    jvalue array[] = {{.z = 1},  {.b = -2},   {.c = 65535}, {.s = -4}, {.i = -5},
                      {.j = -6}, {.f = 7.5f}, {.d = 8.5},   {.l = box}};
#define UNBOX(Type, name, descriptor) JNI(Call##Type##Method, box, JNI(GetMethodID, number, name, descriptor))
    return format(env, "%s %s | %s | %s | %s | %d %d %ld %g %g %d", text_of(env, JNI(CallObjectMethod, blank, who)),
                  text_of(env, JNI(CallNonvirtualObjectMethod, blank, base, who)),
                  text_of(env, JNI(CallStaticObjectMethod, derived, all, 1, -2, 65535, -4, -5, -6L, 7.5f, 8.5, NULL)),
                  text_of(env, call_with_list(env, all, 0, 2, 3, 4, 5, 6L, 7.0f, 8.0, box)),
                  text_of(env, JNI(CallStaticObjectMethodA, derived, all, array)), UNBOX(Byte, "byteValue", "()B"),
                  UNBOX(Short, "shortValue", "()S"), UNBOX(Long, "longValue", "()J"), UNBOX(Float, "floatValue", "()F"),
                  UNBOX(Double, "doubleValue", "()D"),
                  JNI(CallIntMethod, box, JNI(GetMethodID, comparable, "compareTo", "(Ljava/lang/Object;)I"), box));
}

NATIVE(jstring, references, jobject object) {
    jobject global = JNI(NewGlobalRef, object), kept = JNI(NewWeakGlobalRef, object);
    JNI(PushLocalFrame, 4);
    jweak lost = JNI(NewWeakGlobalRef, JNI(NewIntArray, 1));
    for (int i = 0; i < 1000; i++) JNI(NewLocalRef, object);
    jobject survivor = JNI(PopLocalFrame, JNI(NewStringUTF, "survivor"));
    for (int i = 0; i < 1000; i++) JNI(DeleteLocalRef, JNI(NewByteArray, 100));
    JNI(PushLocalFrame, 4); // left for the return to pop
    collect(env);
    jstring result =
        format(env, "%s %d %d %d, types %d %d %d %d %d, capacity %d", text_of(env, survivor),
               JNI(IsSameObject, global, kept), JNI(IsSameObject, lost, NULL), !JNI(NewLocalRef, lost),
               JNI(GetObjectRefType, object), JNI(GetObjectRefType, survivor), JNI(GetObjectRefType, global),
               JNI(GetObjectRefType, kept), JNI(GetObjectRefType, NULL), JNI(EnsureLocalCapacity, -1));
    JNI(DeleteGlobalRef, global);
    JNI(DeleteWeakGlobalRef, kept);
    JNI(DeleteWeakGlobalRef, lost);
    return result;
}

NATIVE(jstring, arrays, jintArray values) {
    jint *copy = JNI(GetIntArrayElements, values, NULL), region[2];
    copy[0] = 10;
    JNI(ReleaseIntArrayElements, values, copy, JNI_COMMIT);
    copy[1] = 20;
    JNI(ReleaseIntArrayElements, values, copy, JNI_ABORT);
    jint *pinned = JNI(GetPrimitiveArrayCritical, values, NULL);
    pinned[2] = 30;
    JNI(ReleasePrimitiveArrayCritical, values, pinned, 0);
    JNI(GetIntArrayRegion, values, 1, 2, region);
    JNI(SetIntArrayRegion, values, 3, 2, region);
    JNI(SetIntArrayRegion, values, 5, 0, NULL);
    jdoubleArray doubles = JNI(NewDoubleArray, 3);
    JNI(SetDoubleArrayRegion, doubles, 2, 1, &(jdouble){1.5});
    jobjectArray texts = JNI(NewObjectArray, 2, JNI(FindClass, "java/lang/String"), JNI(NewStringUTF, "same"));
    JNI(SetObjectArrayElement, texts, 1, NULL);
    return format(env, "%g %s %s", JNI(GetDoubleArrayElements, doubles, NULL)[2],
                  text_of(env, JNI(GetObjectArrayElement, texts, 0)),
                  text_of(env, JNI(GetObjectArrayElement, texts, 1)));
}

NATIVE(jstring, strings, jstring text) {
    jsize length = JNI(GetStringLength, text);
    jchar region[2];
    char encoded[16];
    JNI(GetStringRegion, text, 1, 2, region);
    JNI(GetStringUTFRegion, text, 1, 2, encoded);
    const jchar *critical = JNI(GetStringCritical, text, NULL);
    jchar last = critical[length - 1];
    JNI(ReleaseStringCritical, text, critical);
    const jchar *units = JNI(GetStringChars, text, NULL);
    jstring again = JNI(NewStringUTF, text_of(env, JNI(NewString, units, length)));
    JNI(ReleaseStringChars, text, units);
    return format(env, "%d %d %ld %x %x %zu %x %d", length, JNI(GetStringUTFLength, text),
                  JNI(GetStringUTFLengthAsLong, again), region[0], region[1], strlen(encoded), last,
                  strcmp(text_of(env, again), text_of(env, text)));
}

NATIVE(void, fail, jint which, jobject object) {
    jint words[8] = {0};
    switch (which) {
    case 0: JNI(GetIntArrayRegion, object, 3, 2, words); break;
    case 1: JNI(SetIntArrayRegion, object, 0, -1, words); break;
    case 2: JNI(GetIntArrayRegion, object, 0x7fffffff, 1, words); break;
    case 3: JNI(GetObjectArrayElement, object, 2); break;
    case 4: JNI(SetObjectArrayElement, object, 1, self); break;
    case 5: JNI(GetStringRegion, object, 3, 2, (jchar *)words); break;
    case 6: JNI(FindClass, "no/Such"); break;
    case 7: JNI(FindClass, "java.lang.String"); break;
    case 8: JNI(GetMethodID, derived, "who", "()I"); break;
    case 9: JNI(GetStaticMethodID, derived, "who", "()" STRING); break;
    case 10: JNI(GetMethodID, derived, "<init>", "()V"); break;
    case 11: JNI(GetFieldID, derived, "total", "J"); break;
    case 12: JNI(GetStaticFieldID, derived, "i", "I"); break;
    case 13: JNI(AllocObject, JNI(FindClass, "java/lang/Number")); break;
    case 14: JNI(MonitorExit, object); break;
    case 15: JNI(MonitorEnter, NULL); break;
    case 16: JNI(NewIntArray, -1); break;
    case 17: JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), "checked"); break;
    case 18: JNI(CallObjectMethod, NULL, JNI(GetMethodID, derived, "who", "()" STRING)); break;
    case 19: JNI(DefineClass, "Short", NULL, (const jbyte *)"\xca\xfe", 2); break;
    }
}

NATIVE(jobject, catchFrom, jobject action) {
    JNI(CallVoidMethod, action, JNI(GetMethodID, JNI(GetObjectClass, action), "run", "()V"));
    jthrowable first = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    if (JNI(ExceptionCheck) || JNI(Throw, first) || !JNI(ExceptionCheck)) return NULL;
    jthrowable second = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    return second;
}

NATIVE(jstring, classes, jbyteArray bytes, jobject loader) {
    jclass base = JNI(GetSuperclass, derived), runnable = JNI(FindClass, "java/lang/Runnable");
    jclass twin = JNI(DefineClass, NULL, loader, JNI(GetByteArrayElements, bytes, NULL), JNI(GetArrayLength, bytes));
    return format(env, "%d %d %d %d %d %d %d %d", JNI(IsAssignableFrom, derived, base),
                  JNI(IsAssignableFrom, derived, twin), !JNI(GetSuperclass, runnable), JNI(IsInstanceOf, NULL, base),
                  JNI(IsInstanceOf, bytes, JNI(FindClass, "[B")),
                  JNI(IsSameObject, JNI(GetModule, base), JNI(GetModule, self)),
                  JNI(IsSameObject, JNI(GetModule, base), JNI(GetModule, twin)), JNI(IsVirtualThread, loader));
}

NATIVE(jobject, reflected, jobject member, jboolean is_field) {
    return is_field ? JNI(ToReflectedField, derived, JNI(FromReflectedField, member), JNI_FALSE)
                    : JNI(ToReflectedMethod, derived, JNI(FromReflectedMethod, member), JNI_FALSE);
}

static char memory[] = {1, 2, 3, 4};
NATIVE(jobject, buffer) { return JNI(NewDirectByteBuffer, memory, sizeof memory); }
NATIVE(jlong, capacity, jobject buffer) {
    return JNI(GetDirectBufferCapacity, buffer) + 100 * (JNI(GetDirectBufferAddress, buffer) == memory);
}

NATIVE(jobject, copy, jobjectArray holder) {
    jint words[2];
    JNI(GetIntArrayRegion, JNI(GetObjectArrayElement, holder, 0), 0, 2, words);
    jintArray result = JNI(NewIntArray, 50);
    JNI(SetIntArrayRegion, result, 0, 2, words);
    return result;
}

NATIVE(jint, recurse, jint depth) {
    static jmethodID in_java;
    if (!in_java) in_java = JNI(GetStaticMethodID, self, "recurseInJava", "(I)I");
    return depth ? 1 + JNI(CallStaticIntMethod, self, in_java, depth - 1) : 0;
}
