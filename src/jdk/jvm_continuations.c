// The natives of Continuation and VirtualThread.
#include "base/flags.h"
#include "jdk/builtins.h"
#include "jdk/jni_support.h"
#include "runtime/agent_hooks.h"
#include "runtime/continuation.h"
#include "runtime/debuggee.h"
#include "runtime/exceptions.h"
#include "runtime/virtual_thread.h"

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

static Value notify_switch(Thread *thread, Value *arguments) {
    if (flags.Debuggable) debuggee_set_switching(thread, arguments[1].as_int);
    return value_void();
}

static Value notify_start(Thread *thread, UNUSED Value *arguments) {
    if (flags.Debuggable) debuggee_set_switching(thread, false);
    TELL_AGENTS(thread_started, thread);
    return value_void();
}

static Value notify_end(Thread *thread, UNUSED Value *arguments) {
    TELL_AGENTS(thread_ending, thread);
    if (flags.Debuggable || AGENTS_LISTEN(thread_ending)) debuggee_end(thread);
    thread->debugging.is_switching = flags.Debuggable;
    return value_void();
}

// The class library holds a lock that a debugger may need.
static Value defer_suspension(Thread *thread, Value *arguments) {
    if (flags.Debuggable) thread->debugging.suspension_deferrals += arguments[0].as_int ? 1 : -1;
    return value_void();
}

void continuation_add_builtins(void) {
    static const BuiltinRow continuation[] = {{"enterSpecial", NULL, continuation_begin},
                                              {"doYield", NULL, do_yield},
                                              {"pin", NULL, pin},
                                              {"unpin", NULL, unpin},
                                              {"isPinned0", NULL, is_pinned}};
    static const BuiltinRow thread[] = {{"setCurrentThread", NULL, set_current_thread}};
    static const BuiltinRow virtual_thread[] = {{"notifyJvmtiStart", NULL, notify_start},
                                                {"notifyJvmtiEnd", NULL, notify_end},
                                                {"notifyJvmtiMount", NULL, notify_switch},
                                                {"notifyJvmtiUnmount", NULL, notify_switch},
                                                {"notifyJvmtiDisableSuspend", NULL, defer_suspension}};
    static const BuiltinTable tables[] = {BUILTIN_TABLE("jdk/internal/vm/Continuation", continuation),
                                          BUILTIN_TABLE("java/lang/Thread", thread),
                                          BUILTIN_TABLE("java/lang/VirtualThread", virtual_thread)};
    natives_add_builtins(tables, COUNT_OF(tables));
}

JNIEXPORT jboolean JNICALL JVM_IsContinuationsSupported(void) { return true; }

// They are builtins already, but one of them is to stay out of stack traces. A frame of `run` would cost each switch
// two mispredicted returns, and most of its bytecode never runs.
JNIEXPORT void JNICALL JVM_RegisterContinuationMethods(JNIEnv *env, jclass continuation) {
    JNI_ENTER(env);
    Class *class = jni_class(continuation);
    for (Method *method = class->methods; method < class->methods + class->method_count; method++) {
        if (method->builtin == continuation_begin) method->flags |= METHOD_HIDDEN;
        if (symbol_equals(method->name, "run")) method->flags |= METHOD_FORCE_INLINE;
    }
}

JNIEXPORT jobject JNICALL JVM_TakeVirtualThreadListToUnblock(JNIEnv *env, UNUSED jclass class) {
    JNI_ENTER(env);
    return jni_local(thread, virtual_threads_take_unblocked(thread));
}

// The class library registers these, but the builtins above run instead.
JNIEXPORT void JNICALL JVM_VirtualThreadStart(UNUSED JNIEnv *env, UNUSED jobject thread) {}
JNIEXPORT void JNICALL JVM_VirtualThreadEnd(UNUSED JNIEnv *env, UNUSED jobject thread) {}
JNIEXPORT void JNICALL JVM_VirtualThreadMount(UNUSED JNIEnv *env, UNUSED jobject thread, UNUSED jboolean hide) {}
JNIEXPORT void JNICALL JVM_VirtualThreadUnmount(UNUSED JNIEnv *env, UNUSED jobject thread, UNUSED jboolean hide) {}
JNIEXPORT void JNICALL JVM_VirtualThreadDisableSuspend(UNUSED JNIEnv *env, UNUSED jclass class, UNUSED jboolean enter) {
}
JNIEXPORT void JNICALL JVM_VirtualThreadPinnedEvent(UNUSED JNIEnv *env, UNUSED jclass class, UNUSED jstring operation) {
}
