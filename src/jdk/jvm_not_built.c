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
