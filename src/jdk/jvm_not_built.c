// The entry points that the JDK's libraries import and Bromo does not have. They must exist, because each library binds
// all of its imports when it is opened.
#include "jdk/builtins.h"
#include "jdk/jni_support.h"
#include "runtime/safepoint.h"

void throw_not_built(Thread *thread, const char *name) {
    throw_new(thread, UNSUPPORTED_OPERATION_EXCEPTION, "%s is not implemented in this VM", name);
}

static intptr_t refuse(const char *name) {
    Thread *thread = thread_current();
    RUNNING_REGION(thread);
    throw_not_built(thread, name);
    return 0;
}

// Whatever the real signature, the caller ignores or tests a zero result and finds the exception pending.
#define NOT_BUILT(name) \
    JNIEXPORT intptr_t JNICALL JVM_##name(void) { return refuse("JVM_" #name); }

NOT_BUILT(GetManagement)

// The imports of libverify.
NOT_BUILT(FindClassFromClass)
NOT_BUILT(GetCPClassNameUTF)
NOT_BUILT(GetCPFieldClassNameUTF)
NOT_BUILT(GetCPFieldModifiers)
NOT_BUILT(GetCPFieldSignatureUTF)
NOT_BUILT(GetCPMethodClassNameUTF)
NOT_BUILT(GetCPMethodModifiers)
NOT_BUILT(GetCPMethodNameUTF)
NOT_BUILT(GetCPMethodSignatureUTF)
NOT_BUILT(GetClassCPEntriesCount)
NOT_BUILT(GetClassCPTypes)
NOT_BUILT(GetClassFieldsCount)
NOT_BUILT(GetClassMethodsCount)
NOT_BUILT(GetClassNameUTF)
NOT_BUILT(GetFieldIxModifiers)
NOT_BUILT(GetMethodIxArgsSize)
NOT_BUILT(GetMethodIxByteCode)
NOT_BUILT(GetMethodIxByteCodeLength)
NOT_BUILT(GetMethodIxExceptionIndexes)
NOT_BUILT(GetMethodIxExceptionTableEntry)
NOT_BUILT(GetMethodIxExceptionTableLength)
NOT_BUILT(GetMethodIxExceptionsCount)
NOT_BUILT(GetMethodIxLocalsCount)
NOT_BUILT(GetMethodIxMaxStack)
NOT_BUILT(GetMethodIxModifiers)
NOT_BUILT(GetMethodIxNameUTF)
NOT_BUILT(GetMethodIxSignatureUTF)
NOT_BUILT(IsConstructorIx)
NOT_BUILT(IsInterface)
NOT_BUILT(IsSameClassPackage)
NOT_BUILT(IsVMGeneratedMethodIx)
NOT_BUILT(ReleaseUTF)
