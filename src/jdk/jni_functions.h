// The functions of the JNIEnv table, for the files that define them. Each is declared with the type of its slot in
// <jni.h>, so the compiler checks every definition against that.
#pragma once

#include "jdk/jni_support.h"

// X(Name, C type, member of jvalue, Kind)
#define JNI_PRIMITIVE_TYPES(X)            \
    X(Boolean, jboolean, z, KIND_BOOLEAN) \
    X(Byte, jbyte, b, KIND_BYTE)          \
    X(Char, jchar, c, KIND_CHAR)          \
    X(Short, jshort, s, KIND_SHORT)       \
    X(Int, jint, i, KIND_INT)             \
    X(Long, jlong, j, KIND_LONG)          \
    X(Float, jfloat, f, KIND_FLOAT)       \
    X(Double, jdouble, d, KIND_DOUBLE)
#define JNI_VALUE_TYPES(X) JNI_PRIMITIVE_TYPES(X) X(Object, jobject, l, KIND_REFERENCE)

// These lists apply JNI_FUNCTION, which their user defines, to each name.
// clang-format off
#define JNI_THREE_FORMS(name) JNI_FUNCTION(name) JNI_FUNCTION(name##V) JNI_FUNCTION(name##A)
#define JNI_CALLS(Name) \
    JNI_THREE_FORMS(Call##Name##Method) JNI_THREE_FORMS(CallNonvirtual##Name##Method) JNI_THREE_FORMS(CallStatic##Name##Method)
#define JNI_VALUE_FUNCTIONS(Name, type, member, kind) \
    JNI_CALLS(Name) JNI_FUNCTION(Get##Name##Field) JNI_FUNCTION(Set##Name##Field) \
    JNI_FUNCTION(GetStatic##Name##Field) JNI_FUNCTION(SetStatic##Name##Field)
#define JNI_ARRAY_FUNCTIONS(Name, type, member, kind) \
    JNI_FUNCTION(New##Name##Array) JNI_FUNCTION(Get##Name##ArrayElements) JNI_FUNCTION(Release##Name##ArrayElements) \
    JNI_FUNCTION(Get##Name##ArrayRegion) JNI_FUNCTION(Set##Name##ArrayRegion)
#define JNI_FUNCTIONS \
    JNI_VALUE_TYPES(JNI_VALUE_FUNCTIONS) JNI_CALLS(Void) JNI_THREE_FORMS(NewObject) JNI_PRIMITIVE_TYPES(JNI_ARRAY_FUNCTIONS) \
    JNI_FUNCTION(GetVersion) JNI_FUNCTION(GetJavaVM) JNI_FUNCTION(FatalError) JNI_FUNCTION(DefineClass) \
    JNI_FUNCTION(FindClass) JNI_FUNCTION(GetSuperclass) JNI_FUNCTION(IsAssignableFrom) JNI_FUNCTION(GetModule) \
    JNI_FUNCTION(GetMethodID) JNI_FUNCTION(GetStaticMethodID) JNI_FUNCTION(GetFieldID) \
    JNI_FUNCTION(GetStaticFieldID) JNI_FUNCTION(RegisterNatives) JNI_FUNCTION(UnregisterNatives) \
    JNI_FUNCTION(FromReflectedMethod) JNI_FUNCTION(FromReflectedField) JNI_FUNCTION(ToReflectedMethod) \
    JNI_FUNCTION(ToReflectedField) \
    JNI_FUNCTION(Throw) JNI_FUNCTION(ThrowNew) JNI_FUNCTION(ExceptionOccurred) JNI_FUNCTION(ExceptionDescribe) \
    JNI_FUNCTION(ExceptionClear) JNI_FUNCTION(ExceptionCheck) \
    JNI_FUNCTION(PushLocalFrame) JNI_FUNCTION(PopLocalFrame) JNI_FUNCTION(EnsureLocalCapacity) \
    JNI_FUNCTION(NewLocalRef) JNI_FUNCTION(DeleteLocalRef) JNI_FUNCTION(NewGlobalRef) JNI_FUNCTION(DeleteGlobalRef) \
    JNI_FUNCTION(NewWeakGlobalRef) JNI_FUNCTION(DeleteWeakGlobalRef) JNI_FUNCTION(GetObjectRefType) \
    JNI_FUNCTION(AllocObject) JNI_FUNCTION(GetObjectClass) JNI_FUNCTION(IsSameObject) JNI_FUNCTION(IsInstanceOf) \
    JNI_FUNCTION(IsVirtualThread) JNI_FUNCTION(MonitorEnter) JNI_FUNCTION(MonitorExit) \
    JNI_FUNCTION(NewString) JNI_FUNCTION(GetStringLength) JNI_FUNCTION(GetStringChars) \
    JNI_FUNCTION(ReleaseStringChars) JNI_FUNCTION(GetStringRegion) JNI_FUNCTION(GetStringCritical) \
    JNI_FUNCTION(ReleaseStringCritical) \
    JNI_FUNCTION(NewStringUTF) JNI_FUNCTION(GetStringUTFLength) JNI_FUNCTION(GetStringUTFLengthAsLong) \
    JNI_FUNCTION(GetStringUTFChars) JNI_FUNCTION(ReleaseStringUTFChars) JNI_FUNCTION(GetStringUTFRegion) \
    JNI_FUNCTION(GetArrayLength) JNI_FUNCTION(NewObjectArray) JNI_FUNCTION(GetObjectArrayElement) \
    JNI_FUNCTION(SetObjectArrayElement) JNI_FUNCTION(GetPrimitiveArrayCritical) \
    JNI_FUNCTION(ReleasePrimitiveArrayCritical) \
    JNI_FUNCTION(NewDirectByteBuffer) JNI_FUNCTION(GetDirectBufferAddress) JNI_FUNCTION(GetDirectBufferCapacity)
// clang-format on

#define JNI_FUNCTION(name) __typeof__(*jni_functions.name) jni_##name;
JNI_FUNCTIONS
#undef JNI_FUNCTION
