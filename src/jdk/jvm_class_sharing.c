// Class data sharing. No archive is in use and none is being written, so the class library computes everything itself,
// and has no reason to call the functions that refuse.
#include "jdk/jni_support.h"
#include "runtime/exceptions.h"

JNIEXPORT jint JNICALL JVM_GetCDSConfigStatus(void) { return 0; }
JNIEXPORT jlong JNICALL JVM_GetRandomSeedForDumping(void) { return 0; }
JNIEXPORT jboolean JNICALL JVM_NeedsClassInitBarrierForCDS(UNUSED JNIEnv *env, UNUSED jclass class) {
    return JNI_FALSE;
}
// cache/module_archive.h has done the work of these two beforehand.
JNIEXPORT void JNICALL JVM_DefineArchivedModules(UNUSED JNIEnv *env, UNUSED jobject platform,
                                                 UNUSED jobject application) {}
JNIEXPORT void JNICALL JVM_InitializeFromArchive(UNUSED JNIEnv *env, UNUSED jclass class) {}

#define NEEDS_ARCHIVE(name)                                                      \
    JNIEXPORT jobject JNICALL name(JNIEnv *env) {                                \
        JNI_ENTER(env);                                                          \
        throw_new(thread, UNSUPPORTED_OPERATION_EXCEPTION,                       \
                  #name " needs class data sharing, which Bromo does not have"); \
        return NULL;                                                             \
    }
NEEDS_ARCHIVE(JVM_LogLambdaFormInvoker)
NEEDS_ARCHIVE(JVM_DumpClassListToFile)
NEEDS_ARCHIVE(JVM_DumpDynamicArchive)
NEEDS_ARCHIVE(JVM_LookupLambdaProxyClassFromArchive)
NEEDS_ARCHIVE(JVM_RegisterLambdaProxyClassForArchiving)
