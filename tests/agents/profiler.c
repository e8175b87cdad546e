// A native agent that uses what profilers and memory tools do. Profiled.java calls its natives and prints the answers.
#include <jvmti.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static jvmtiEnv *jvmti;
static jrawMonitorID gate;
static atomic_int collections_started, collections_finished, freed, samples, compiled, stubs, threads, virtual_threads,
    contentions, exhaustions, bindings, early_classes, prepared, agent_thread_ran;

#define CALL(function, ...) check((*jvmti)->function(jvmti, ##__VA_ARGS__), #function)
#define SAY(...) (printf(__VA_ARGS__), putchar('\n'), fflush(stdout))

static void check(jvmtiError error, const char *function) {
    if (!error) return;
    SAY("%s failed with %d", function, error);
    exit(1);
}

static const char *error_name(jvmtiError error) {
    char *name;
    CALL(GetErrorName, error, &name);
    return name;
}

static int is_named(jmethodID method, const char *wanted) {
    char *name;
    if ((*jvmti)->GetMethodName(jvmti, method, &name, NULL, NULL)) return 0;
    int is_same = strcmp(name, wanted) == 0;
    CALL(Deallocate, (unsigned char *)name);
    return is_same;
}

static int has_signature(jclass class, const char *wanted) {
    char *signature;
    CALL(GetClassSignature, class, &signature, NULL);
    int is_same = strcmp(signature, wanted) == 0;
    CALL(Deallocate, (unsigned char *)signature);
    return is_same;
}

static void JNICALL on_start(jvmtiEnv *env, JNIEnv *jni) { SAY("start"); }
static void JNICALL on_death(jvmtiEnv *env, JNIEnv *jni) { SAY("death"); }
static void JNICALL on_collection_start(jvmtiEnv *env) { collections_started++; }
static void JNICALL on_collection_finish(jvmtiEnv *env) { collections_finished++; }
static void JNICALL on_free(jvmtiEnv *env, jlong tag) { freed += tag == 99; }
static void JNICALL on_stub(jvmtiEnv *env, const char *name, const void *address, jint length) { stubs++; }
static void JNICALL on_virtual_thread(jvmtiEnv *env, JNIEnv *jni, jthread thread) { virtual_threads++; }

static void JNICALL on_init(jvmtiEnv *env, JNIEnv *jni, jthread thread) {
    jvmtiThreadInfo info;
    CALL(GetThreadInfo, thread, &info);
    SAY("init in %s", info.name);
}

static void JNICALL on_thread(jvmtiEnv *env, JNIEnv *jni, jthread thread) {
    jvmtiThreadInfo info;
    if (!(*env)->GetThreadInfo(env, thread, &info)) threads += strcmp(info.name, "rival") == 0;
}

static void JNICALL on_class_file(jvmtiEnv *env, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
                                  jobject domain, jint length, const unsigned char *bytes, jint *new_length,
                                  unsigned char **new_bytes) {
    early_classes += name && strcmp(name, "java/lang/String") == 0;
}

static void JNICALL on_prepare(jvmtiEnv *env, JNIEnv *jni, jthread thread, jclass class) {
    prepared += has_signature(class, "LProfiled$Node;");
}

static void JNICALL on_sample(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object, jclass class, jlong size) {
    jvmtiFrameInfo top;
    jint count;
    if (!(*env)->GetStackTrace(env, NULL, 0, 1, &top, &count) && count)
        samples += is_named(top.method, "allocate") && has_signature(class, "[J");
}

static void JNICALL on_compiled(jvmtiEnv *env, jmethodID method, jint size, const void *address, jint map_length,
                                const jvmtiAddrLocationMap *map, const void *info) {
    compiled += size > 0 && is_named(method, "allocate");
}

static void JNICALL on_contention(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object) {
    contentions += has_signature((*jni)->GetObjectClass(jni, object), "LProfiled$Node;");
}

static void JNICALL on_exhaustion(jvmtiEnv *env, JNIEnv *jni, jint flags, const void *reserved, const char *text) {
    exhaustions += (flags & JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP) != 0;
}

static jint JNICALL replacement(JNIEnv *jni, jclass class) { return 2; }
JNIEXPORT jint JNICALL Java_Profiled_rebound(JNIEnv *jni, jclass class) { return 1; }
JNIEXPORT jint JNICALL Java_Profiled_wrapped(JNIEnv *jni, jclass class) { return 3; }

static void JNICALL on_bind(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method, void *address, void **other) {
    if (!is_named(method, "rebound")) return;
    bindings++;
    *other = (void *)replacement;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    if (strcmp(options, "refuse") == 0 || (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION)) return JNI_ERR;
    jint count;
    jthread *all;
    SAY("%s; too early: %s", options, error_name((*jvmti)->GetAllThreads(jvmti, &count, &all)));
    CALL(AddCapabilities, &(jvmtiCapabilities){.can_tag_objects = 1,
                                               .can_generate_object_free_events = 1,
                                               .can_generate_garbage_collection_events = 1,
                                               .can_generate_sampled_object_alloc_events = 1,
                                               .can_generate_compiled_method_load_events = 1,
                                               .can_generate_monitor_events = 1,
                                               .can_get_monitor_info = 1,
                                               .can_get_owned_monitor_info = 1,
                                               .can_get_current_contended_monitor = 1,
                                               .can_get_line_numbers = 1,
                                               .can_support_virtual_threads = 1,
                                               .can_generate_resource_exhaustion_heap_events = 1,
                                               .can_generate_native_method_bind_events = 1,
                                               .can_generate_all_class_hook_events = 1,
                                               .can_generate_early_class_hook_events = 1,
                                               .can_set_native_method_prefix = 1,
                                               .can_get_thread_cpu_time = 1,
                                               .can_get_constant_pool = 1,
                                               .can_get_bytecodes = 1});
    jvmtiEventCallbacks callbacks = {.VMStart = on_start,
                                     .VMInit = on_init,
                                     .VMDeath = on_death,
                                     .ThreadStart = on_thread,
                                     .VirtualThreadEnd = on_virtual_thread,
                                     .ClassFileLoadHook = on_class_file,
                                     .ClassPrepare = on_prepare,
                                     .GarbageCollectionStart = on_collection_start,
                                     .GarbageCollectionFinish = on_collection_finish,
                                     .ObjectFree = on_free,
                                     .SampledObjectAlloc = on_sample,
                                     .CompiledMethodLoad = on_compiled,
                                     .DynamicCodeGenerated = on_stub,
                                     .MonitorContendedEntered = on_contention,
                                     .ResourceExhausted = on_exhaustion,
                                     .NativeMethodBind = on_bind};
    CALL(SetEventCallbacks, &callbacks, sizeof callbacks);
    for (jvmtiEvent event = JVMTI_MIN_EVENT_TYPE_VAL; event <= JVMTI_MAX_EVENT_TYPE_VAL; event++)
        if (((void **)&callbacks)[event - JVMTI_MIN_EVENT_TYPE_VAL])
            CALL(SetEventNotificationMode, JVMTI_ENABLE, event, NULL);
    CALL(SetHeapSamplingInterval, 64 * 1024);
    CALL(SetNativeMethodPrefix, "prefix_");
    CALL(CreateRawMonitor, "gate", &gate);
    return JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) { SAY("unload"); }

JNIEXPORT void JNICALL Java_Profiled_misuse(JNIEnv *jni, jclass class, jthread dead) {
    jint count;
    jvmtiFrameInfo frame;
    SAY("no capability: %s",
        error_name((*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_BREAKPOINT, NULL)));
    SAY("too late: %s", error_name((*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_pop_frame = 1})));
    SAY("no event: %s", error_name((*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, 7, NULL)));
    SAY("no class: %s", error_name((*jvmti)->GetClassStatus(jvmti, dead, &count)));
    SAY("no thread: %s", error_name((*jvmti)->GetFrameCount(jvmti, class, &count)));
    SAY("dead: %s", error_name((*jvmti)->GetStackTrace(jvmti, dead, 0, 1, &frame, &count)));
    SAY("too deep: %s", error_name((*jvmti)->GetFrameLocation(jvmti, NULL, 99, &frame.method, &frame.location)));
    SAY("null: %s", error_name((*jvmti)->GetFrameCount(jvmti, NULL, NULL)));
    SAY("no jar: %s", error_name((*jvmti)->AddToBootstrapClassLoaderSearch(jvmti, "/proc/self/exe")));
    SAY("not the owner: %s", error_name((*jvmti)->RawMonitorExit(jvmti, gate)));
}

static int is_whole_pool(const unsigned char *bytes, jint count, jint size) {
    static const int sizes[21] = {0, 3, 0, 5, 5, 9, 9, 3, 3, 5, 5, 5, 5, 0, 0, 4, 3, 5, 5}; // by tag
    jint at = 0, index = 1;
    for (; index < count && at < size; index++) {
        int tag = bytes[at];
        index += sizes[tag] == 9;
        at += sizes[tag] + (tag == 1 ? bytes[at + 1] << 8 | bytes[at + 2] : 0);
    }
    return index == count && at == size;
}

JNIEXPORT void JNICALL Java_Profiled_inspect(JNIEnv *jni, jclass class, jthread rival, jobject lock) {
    jvmtiStackInfo *stacks;
    CALL(GetThreadListStackTraces, 1, &rival, 1, &stacks);
    jint count, state, size;
    jvmtiLineNumberEntry *lines;
    unsigned char *bytes;
    jmethodID method = stacks->frame_buffer[0].method;
    CALL(GetLineNumberTable, method, &count, &lines);
    CALL(GetBytecodes, method, &size, &bytes);
    CALL(GetThreadState, rival, &state);
    SAY("rival in contend: %d, line %d, %d bytes, state %x %x", is_named(method, "contend"), lines->line_number, size,
        state, stacks->state);
    jobject awaited, *owned;
    jvmtiMonitorUsage usage;
    CALL(GetCurrentContendedMonitor, rival, &awaited);
    CALL(GetOwnedMonitorInfo, NULL, &count, &owned);
    CALL(GetObjectMonitorUsage, lock, &usage);
    SAY("awaits it %d, %d owned, %d entries, %d waiting", (*jni)->IsSameObject(jni, awaited, lock), count,
        usage.entry_count, usage.waiter_count);
    CALL(GetAllStackTraces, 100, &stacks, &count);
    int found = 0;
    for (jint index = 0; index < count; index++)
        found += stacks[index].frame_count == 3 && is_named(stacks[index].frame_buffer[2].method, "main");
    jlong time;
    CALL(GetThreadCpuTime, NULL, &time);
    CALL(GetConstantPool, class, &count, &size, &bytes);
    SAY("main among all stacks %d, has run %d, has constants %d", found, time > 0,
        count > 10 && is_whole_pool(bytes, count, size));
}

typedef struct Census {
    int objects, references, sum, letters;
} Census;

static jint JNICALL count_object(jlong class_tag, jlong size, jlong *tag, jint length, void *census) {
    *tag = 99;
    ((Census *)census)->objects++;
    return 0;
}

static jint JNICALL count_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
                                    jlong referrer_class_tag, jlong size, jlong *tag, jlong *referrer_tag, jint length,
                                    void *census) {
    if (kind == JVMTI_HEAP_REFERENCE_FIELD && *tag == 99) ((Census *)census)->references += 100 + info->field.index;
    return kind == JVMTI_HEAP_REFERENCE_CLASS ? 0 : JVMTI_VISIT_OBJECTS;
}

static jint JNICALL add_field(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
                              jlong *tag, jvalue value, jvmtiPrimitiveType type, void *census) {
    if (*tag == 99 && type == JVMTI_PRIMITIVE_TYPE_INT) ((Census *)census)->sum += value.i;
    return 0;
}

static jint JNICALL add_string(jlong class_tag, jlong size, jlong *tag, const jchar *text, jint length, void *census) {
    ((Census *)census)->letters += length;
    return 0;
}

static jvmtiIterationControl JNICALL count_old(jlong class_tag, jlong size, jlong *tag, void *census) {
    ((Census *)census)->objects++;
    return JVMTI_ITERATION_CONTINUE;
}

JNIEXPORT void JNICALL Java_Profiled_walk(JNIEnv *jni, jclass class, jobject first) {
    Census census = {0};
    jclass node = (*jni)->GetObjectClass(jni, first);
    CALL(ForceGarbageCollection);
    CALL(IterateThroughHeap, 0, node, &(jvmtiHeapCallbacks){.heap_iteration_callback = count_object}, &census);
    jvmtiHeapCallbacks callbacks = {.heap_reference_callback = count_reference,
                                    .primitive_field_callback = add_field,
                                    .string_primitive_value_callback = add_string};
    CALL(FollowReferences, 0, NULL, first, &callbacks, &census);
    CALL(IterateOverInstancesOfClass, node, JVMTI_HEAP_OBJECT_TAGGED, count_old, &census);
    jint count;
    CALL(GetObjectsWithTags, 1, &(jlong){99}, &count, NULL, NULL);
    SAY("%d objects, references %d, sum %d, %d letters, %d tagged", census.objects, census.references, census.sum,
        census.letters, count);
}

static void JNICALL run(jvmtiEnv *env, JNIEnv *jni, void *argument) {
    CALL(RawMonitorEnter, gate);
    agent_thread_ran = 1;
    CALL(RawMonitorNotify, gate);
    CALL(RawMonitorExit, gate);
}

static int waiters, patient_woke;

static void JNICALL wait_briefly(jvmtiEnv *env, JNIEnv *jni, void *argument) {
    CALL(RawMonitorEnter, gate);
    waiters++;
    CALL(RawMonitorWait, gate, 50);
    CALL(RawMonitorExit, gate);
}

static void JNICALL wait_patiently(jvmtiEnv *env, JNIEnv *jni, void *argument) {
    CALL(RawMonitorEnter, gate);
    waiters++;
    CALL(RawMonitorWait, gate, 0);
    patient_woke = 1;
    CALL(RawMonitorExit, gate);
}

// Returns with the gate held. It polls, so as not to be a waiter itself.
static void enter_when(const int *counter, int wanted) {
    CALL(RawMonitorEnter, gate);
    for (int tries = 0; *counter < wanted && tries < 5000; tries++) {
        CALL(RawMonitorExit, gate);
        usleep(1000);
        CALL(RawMonitorEnter, gate);
    }
}

// The first waiter's time runs out while the monitor is held, so the one notification is for the second.
JNIEXPORT void JNICALL Java_Profiled_notifyOne(JNIEnv *jni, jclass class, jthread brief, jthread patient) {
    CALL(RunAgentThread, brief, wait_briefly, NULL, JVMTI_THREAD_NORM_PRIORITY);
    enter_when(&waiters, 1);
    CALL(RunAgentThread, patient, wait_patiently, NULL, JVMTI_THREAD_NORM_PRIORITY);
    CALL(RawMonitorExit, gate);
    enter_when(&waiters, 2);
    usleep(500 * 1000);
    CALL(RawMonitorNotify, gate);
    CALL(RawMonitorExit, gate);
    enter_when(&patient_woke, 1);
    SAY("the patient waiter woke: %d", patient_woke);
    CALL(RawMonitorExit, gate);
}

JNIEXPORT void JNICALL Java_Profiled_summarize(JNIEnv *jni, jclass class, jthread unstarted) {
    CALL(GenerateEvents, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    CALL(GenerateEvents, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    CALL(RawMonitorEnter, gate);
    CALL(RunAgentThread, unstarted, run, NULL, JVMTI_THREAD_NORM_PRIORITY);
    while (!agent_thread_ran) CALL(RawMonitorWait, gate, 0);
    for (int waits = 0; waits < 500 && !(freed == 5 && compiled); waits++) {
        CALL(ForceGarbageCollection);
        CALL(RawMonitorWait, gate, 10);
    }
    CALL(RawMonitorExit, gate);
    // Profiled allocates 64 MB, which is 1024 intervals.
    SAY("collections %d, freed %d, sampled %d, compiled %d, stubs %d",
        collections_started > 0 && collections_finished > 0, freed, samples > 700 && samples < 1400, compiled > 0,
        stubs > 0);
    SAY("threads %d, virtual %d, contentions %d, exhausted %d, bindings %d, early %d, prepared %d", threads,
        virtual_threads, contentions, exhaustions > 0, bindings, early_classes, prepared);
}
