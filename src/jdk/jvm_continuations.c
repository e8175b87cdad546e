// The natives of Continuation and VirtualThread.
#include "jdk/boot.h"
#include "jdk/builtins.h"
#include "jdk/jni_support.h"
#include "runtime/continuation.h"
#include "runtime/exceptions.h"
#include "runtime/virtual_thread.h"

static Value enter_special(Thread *thread, Value *arguments) {
    continuation_enter(thread, &arguments[0].as_object, arguments[2].as_int);
    return value_void();
}

static Value do_yield(Thread *thread, UNUSED Value *arguments) { return value_int(continuation_yield(thread)); }

static Value pin(Thread *thread, UNUSED Value *arguments) {
    if (thread->continuation && thread->continuation->pins == UINT32_MAX)
        throw_new(thread, ILLEGAL_STATE_EXCEPTION, "pin overflow");
    else if (thread->continuation)
        thread->continuation->pins++;
    return value_void();
}

static Value unpin(Thread *thread, UNUSED Value *arguments) {
    if (thread->continuation && !thread->continuation->pins)
        throw_new(thread, ILLEGAL_STATE_EXCEPTION, "pin underflow");
    else if (thread->continuation)
        thread->continuation->pins--;
    return value_void();
}

static Value is_pinned(Thread *thread, Value *arguments) {
    const ContinuationEntry *entry = thread->continuation;
    while (entry && entry->outer &&
           known_load(*entry->continuation, OFFSET_CONTINUATION_SCOPE) != arguments[0].as_object)
        entry = entry->outer;
    return value_int(entry ? continuation_pinning(thread, entry) : NOT_PINNED);
}

static Value set_current_thread(Thread *thread, Value *arguments) {
    virtual_thread_switch(thread, arguments[1].as_object);
    return value_void();
}

void continuation_builtins_initialize(void) {
    static const BuiltinRow continuation[] = {{"enterSpecial", NULL, enter_special},
                                              {"doYield", NULL, do_yield},
                                              {"pin", NULL, pin},
                                              {"unpin", NULL, unpin},
                                              {"isPinned0", NULL, is_pinned}};
    static const BuiltinRow thread[] = {{"setCurrentThread", NULL, set_current_thread}};
    static const BuiltinRow virtual_thread[] = {{"notifyJvmtiStart", NULL, builtin_do_nothing},
                                                {"notifyJvmtiEnd", NULL, builtin_do_nothing},
                                                {"notifyJvmtiMount", NULL, builtin_do_nothing},
                                                {"notifyJvmtiUnmount", NULL, builtin_do_nothing},
                                                {"notifyJvmtiDisableSuspend", NULL, builtin_do_nothing}};
    static const BuiltinTable tables[] = {BUILTIN_TABLE("jdk/internal/vm/Continuation", continuation),
                                          BUILTIN_TABLE("java/lang/Thread", thread),
                                          BUILTIN_TABLE("java/lang/VirtualThread", virtual_thread)};
    natives_add_builtins(tables, COUNT_OF(tables));
}

JNIEXPORT jboolean JNICALL JVM_IsContinuationsSupported(void) { return true; }

// They are builtins already, but one of them is to stay out of stack traces.
JNIEXPORT void JNICALL JVM_RegisterContinuationMethods(JNIEnv *env, jclass continuation) {
    JNI_ENTER(env);
    Class *class = jni_class(continuation);
    for (Method *method = class->methods; method < class->methods + class->method_count; method++)
        if (method->builtin == enter_special) method->flags |= METHOD_HIDDEN;
}

JNIEXPORT jobject JNICALL JVM_TakeVirtualThreadListToUnblock(JNIEnv *env, UNUSED jclass class) {
    JNI_ENTER(env);
    return jni_local(thread, virtual_threads_take_unblocked(thread));
}

// These report to agents and recordings, and the VM has neither.
JNIEXPORT void JNICALL JVM_VirtualThreadStart(UNUSED JNIEnv *env, UNUSED jobject thread) {}
JNIEXPORT void JNICALL JVM_VirtualThreadEnd(UNUSED JNIEnv *env, UNUSED jobject thread) {}
JNIEXPORT void JNICALL JVM_VirtualThreadMount(UNUSED JNIEnv *env, UNUSED jobject thread, UNUSED jboolean hide) {}
JNIEXPORT void JNICALL JVM_VirtualThreadUnmount(UNUSED JNIEnv *env, UNUSED jobject thread, UNUSED jboolean hide) {}
JNIEXPORT void JNICALL JVM_VirtualThreadDisableSuspend(UNUSED JNIEnv *env, UNUSED jclass class, UNUSED jboolean enter) {
}
JNIEXPORT void JNICALL JVM_VirtualThreadPinnedEvent(UNUSED JNIEnv *env, UNUSED jclass class, UNUSED jstring operation) {
}
