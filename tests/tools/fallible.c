// The native methods of Fallible.java, and an agent. A JVMTI function that is out of memory throws as JNI would.
#include <dlfcn.h>
#include <jvmti.h>
#include <stdio.h>
#include <string.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(, ) __VA_ARGS__)
#define TOOL(function, ...) (*tool)->function(tool __VA_OPT__(, ) __VA_ARGS__)
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Fallible_##name(JNIEnv *env, jclass class, ##__VA_ARGS__)
// Both leave the native method when the call fails. There must be either a result or an exception.
#define MADE(call)                                                                       \
    ({                                                                                   \
        __auto_type made = (call);                                                       \
        if ((made == NULL) != JNI(ExceptionCheck)) JNI(FatalError, "ambiguous: " #call); \
        if (!made) return 0;                                                             \
        made;                                                                            \
    })
#define ASK(...) \
    if (!succeeds(env, TOOL(__VA_ARGS__), #__VA_ARGS__)) return 0

static jvmtiEnv *tool;
static jclass out_of_memory, wrong;
static _Atomic int collections_due;

static int succeeds(JNIEnv *env, jvmtiError error, const char *call) {
    char message[200];
    snprintf(message, sizeof message, "error %d of %s", error, call);
    if (error) JNI(ThrowNew, error == JVMTI_ERROR_OUT_OF_MEMORY ? out_of_memory : wrong, message);
    return !error;
}

static void JNICALL start(jvmtiEnv *unused, JNIEnv *env, jthread thread) {
    out_of_memory = JNI(NewGlobalRef, JNI(FindClass, "java/lang/OutOfMemoryError"));
    wrong = JNI(NewGlobalRef, JNI(FindClass, "java/lang/IllegalStateException"));
}

static void JNICALL freed(jvmtiEnv *unused, jlong tag) {}

static void JNICALL sampled(jvmtiEnv *unused, JNIEnv *env, jthread thread, jobject object, jclass class, jlong size) {
    if (collections_due-- > 0) TOOL(ForceGarbageCollection);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiCapabilities wanted = {.can_tag_objects = 1,
                                .can_generate_object_free_events = 1,
                                .can_suspend = 1,
                                .can_force_early_return = 1,
                                .can_access_local_variables = 1,
                                .can_generate_sampled_object_alloc_events = 1};
    jvmtiEventCallbacks callbacks = {.VMInit = start, .ObjectFree = freed, .SampledObjectAlloc = sampled};
    jint count;
    char **names;
    return (*vm)->GetEnv(vm, (void **)&tool, JVMTI_VERSION) || TOOL(AddCapabilities, &wanted) ||
           TOOL(SetEventCallbacks, &callbacks, sizeof callbacks) ||
           TOOL(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL) ||
           TOOL(GetSystemProperties, &count, &names) || TOOL(SetSystemProperty, "java.library.path", ".") ||
           TOOL(AddToSystemClassLoaderSearch, "agent.jar");
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) { return 0; }

NATIVE(jobject, makeObjects, jclass type) {
    static const jchar wide[] = {'w', 0x3a9};
    jobjectArray all = MADE(JNI(NewObjectArray, 8, MADE(JNI(FindClass, "java/lang/Object")), NULL));
    jmethodID constructor = MADE(JNI(GetMethodID, type, "<init>", "()V"));
    jintArray numbers = MADE(JNI(NewIntArray, 3));
    jstring text = MADE(JNI(NewStringUTF, "text"));
    // The VM has methods of its own in place of the library's callers of these.
    jobject (*clone)(JNIEnv *, jobject) = dlsym(RTLD_DEFAULT, "JVM_Clone");
    jobject (*intern)(JNIEnv *, jobject) = dlsym(RTLD_DEFAULT, "JVM_InternString");
    jobject (*element)(JNIEnv *, jobject, jint) = dlsym(RTLD_DEFAULT, "JVM_GetArrayElement");
    jobject parts[] = {MADE(JNI(AllocObject, type)),
                       MADE(JNI(NewObject, type, constructor)),
                       MADE(JNI(NewString, wide, 2)),
                       MADE(JNI(ToReflectedMethod, type, constructor, JNI_FALSE)),
                       MADE(JNI(NewDirectByteBuffer, (void *)wide, sizeof wide)),
                       MADE(clone(env, numbers)),
                       MADE(intern(env, text)),
                       MADE(element(env, numbers, 1))};
    for (int index = 0; index < 8; index++) JNI(SetObjectArrayElement, all, index, parts[index]);
    JNI(DeleteGlobalRef, JNI(NewGlobalRef, all));
    JNI(DeleteWeakGlobalRef, JNI(NewWeakGlobalRef, all));
    return all;
}

NATIVE(jint, nothing) { return 1; }

NATIVE(jobject, inquire, jclass primitive, jobject group, jobject module, jobject other) {
    jint count, group_count;
    jobject *objects, *groups;
    char *signature;
    jlong tag = 0;
    jvmtiThreadInfo thread;
    jvmtiThreadGroupInfo group_info;
    jvmtiStackInfo *stacks;
    jniNativeInterface *functions;
    ASK(GetClassSignature, primitive, &signature, NULL);
    ASK(GetAllModules, &count, &objects);
    ASK(GetThreadGroupChildren, group, &count, &objects, &group_count, &groups);
    ASK(GetThreadGroupInfo, group, &group_info);
    ASK(GetThreadInfo, NULL, &thread);
    ASK(GetAllStackTraces, 8, &stacks, &count);
    ASK(AddModuleReads, module, other);
    ASK(AddModuleExports, module, "sun.nio.ch", other);
    ASK(GetJNIFunctionTable, &functions);
    ASK(SetJNIFunctionTable, functions);
    jobject tagged = MADE(JNI(NewIntArray, 1));
    ASK(SetTag, tagged, 7);
    // A jar that cannot be opened is an illegal argument.
    jvmtiError error = TOOL(AddToSystemClassLoaderSearch, "agent.jar");
    if (!succeeds(env, error == JVMTI_ERROR_ILLEGAL_ARGUMENT ? JVMTI_ERROR_OUT_OF_MEMORY : error, "adding")) return 0;
    JNI(ThrowNew, wrong, "pending");
    TOOL(GetTag, tagged, &tag);
    JNI(ExceptionClear);
    return tag == 7 ? JNI(NewStringUTF, signature) : NULL;
}

NATIVE(jint, replaceLocal, jobject value) {
    if (value) ASK(SetLocalObject, NULL, 1, 0, value);
    return 1;
}

NATIVE(jint, forceReturn, jthread thread, jobject value) {
    ASK(SuspendThread, thread);
    jvmtiError error = TOOL(ForceEarlyReturnObject, thread, value);
    ASK(ResumeThread, thread);
    return succeeds(env, error, "forcing");
}

NATIVE(jint, collectAtSamples, jint count) {
    collections_due = count;
    ASK(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_OBJECT_FREE, NULL);
    ASK(SetHeapSamplingInterval, 0);
    ASK(SetEventNotificationMode, count ? JVMTI_ENABLE : JVMTI_DISABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
    return 1;
}
