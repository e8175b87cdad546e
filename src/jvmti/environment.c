// Environments, and the functions that are about the VM as a whole.
#include "jvmti/environment.h"

#include "base/log.h"
#include "code/profile.h"
#include "heap/root_set.h"
#include "os/clock.h"
#include "os/limits.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"

Environment *_Atomic first_environment;
static Mutex lock; // of the list

jvmtiPhase environment_phase(const Environment *environment) {
    jvmtiPhase phase = vm_phase;
    bool is_early = phase == JVMTI_PHASE_PRIMORDIAL && has_started_early;
    return is_early && environment->capabilities.can_generate_early_vmstart ? JVMTI_PHASE_START : phase;
}

jvmtiError environment_check(const Environment *environment, unsigned phases) {
    FAIL_IF(!environment || environment->is_disposed, INVALID_ENVIRONMENT);
    FAIL_IF(!(phases >> environment_phase(environment) & 1), WRONG_PHASE);
    return DONE;
}

jvmtiError agent_call_begin(AgentCall *call) {
    Thread *thread = thread_current();
    if (!thread) return vm_phase == JVMTI_PHASE_ONLOAD ? DONE : JVMTI_ERROR_UNATTACHED_THREAD;
    *call = (AgentCall){thread, thread_is_safe(thread), NULL};
    if (call->was_safe) thread_leave_safe(thread);
    if (has_exception(thread)) call->exception = root_allocate(&vm_roots, exception_take(thread));
    return DONE;
}

void agent_call_end(AgentCall *call) {
    if (call->exception) {
        throw_object(call->thread, *call->exception);
        root_free(call->exception);
    }
    if (call->was_safe) thread_enter_safe(call->thread);
}

void *agent_duplicate(const void *bytes, size_t size) {
    char *copy = AGENT_NEW_ARRAY(char, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *agent_text(Utf8 text) { return text.bytes ? agent_duplicate(text.bytes, text.length) : NULL; }

char *agent_string(const Object *string) {
    int32_t length = string ? string_length(string) : 0;
    char *text = AGENT_NEW_ARRAY(char, string ? string_utf8_size(string, 0, length) : 0);
    if (string) string_copy_utf8(string, 0, length, text);
    return text;
}

jvmtiError class_of(jclass mirror, Class **class) {
    FAIL_IF(!is_instance(object_of(mirror), KNOWN_CLASS), INVALID_CLASS);
    *class = class_from_mirror(object_of(mirror));
    return DONE;
}

jvmtiError method_of(jmethodID id, Method **method) {
    FAIL_IF(!id || (uintptr_t)id > INT32_MAX, INVALID_METHODID);
    *method = (uintptr_t)id & 1 ? (Method *)((uintptr_t)id - 1) : method_current((Method *)id);
    return DONE;
}

jvmtiError take_exception(Thread *thread, jvmtiError otherwise) {
    Object *exception = exception_take(thread);
    return !exception ? DONE : exception_is(exception, OUT_OF_MEMORY_ERROR) ? JVMTI_ERROR_OUT_OF_MEMORY : otherwise;
}

jvmtiError give_references(References *references, jint *count, jobject **array) {
    *count = (jint)references->count;
    *array = agent_duplicate(references->items, references->count * sizeof(jobject));
    VECTOR_FREE(references);
    return DONE;
}

FUNCTION(DisposeEnvironment) {
    ENTER(ANY_PHASE);
    environment->is_disposed = true;
    capabilities_relinquish(thread, environment, UINT64_MAX);
    tags_clear(environment);
    native_prefixes_review();
    return DONE;
}

// Memory and storage.

FUNCTION(Allocate, jlong size, unsigned char **memory) {
    ENTER_ANYWHERE(ANY_PHASE);
    NOT_NULL(memory);
    FAIL_IF(size < 0, ILLEGAL_ARGUMENT);
    *memory = size ? memory_try_allocate(MEMORY_JNI, (size_t)size) : NULL;
    FAIL_IF(size && !*memory, OUT_OF_MEMORY);
    return DONE;
}

FUNCTION(Deallocate, unsigned char *memory) {
    ENTER_ANYWHERE(ANY_PHASE);
    memory_free(MEMORY_JNI, memory);
    return DONE;
}

// Defines a function that gives one value and touches nothing.
#define ANSWER(name, phases, type, value) \
    FUNCTION(name, type *answer) {        \
        ENTER_ANYWHERE(phases);           \
        NOT_NULL(answer);                 \
        *answer = value;                  \
        return DONE;                      \
    }

ANSWER(GetEnvironmentLocalStorage, ANY_PHASE, void *, (void *)environment->storage)
ANSWER(GetPhase, ANY_PHASE, jvmtiPhase, environment_phase(environment))
ANSWER(GetVersionNumber, ANY_PHASE, jint, JVMTI_VERSION)
ANSWER(GetJLocationFormat, ANY_PHASE, jvmtiJlocationFormat, JVMTI_JLOCATION_JVMBCI)
ANSWER(GetAvailableProcessors, ANY_PHASE, jint, (jint)os_processor_count())

FUNCTION(SetEnvironmentLocalStorage, const void *data) {
    ENTER_ANYWHERE(ANY_PHASE);
    environment->storage = data;
    return DONE;
}

// Timers.

#define TIMER(timer_kind) ((jvmtiTimerInfo){.max_value = -1, .kind = JVMTI_TIMER_##timer_kind})
ANSWER(GetTime, ANY_PHASE, jlong, os_monotonic_nanoseconds())
ANSWER(GetTimerInfo, ANY_PHASE, jvmtiTimerInfo, TIMER(ELAPSED))
ANSWER(GetCurrentThreadCpuTimerInfo, STARTED, jvmtiTimerInfo, TIMER(TOTAL_CPU))
ANSWER(GetThreadCpuTimerInfo, LIVE, jvmtiTimerInfo, TIMER(TOTAL_CPU))

FUNCTION(GetCurrentThreadCpuTime, jlong *nanoseconds) {
    ENTER_ANYWHERE(STARTED);
    REQUIRE(can_get_current_thread_cpu_time);
    NOT_NULL(nanoseconds);
    *nanoseconds = os_thread_cpu_nanoseconds();
    return DONE;
}

// System properties.

FUNCTION(GetSystemProperties, jint *count, char ***names) {
    ENTER_ANYWHERE(ONLOAD | LIVE);
    NOT_NULL(count && names);
    for (*count = 0; agent_host.property_name((size_t)*count);) ++*count;
    *names = AGENT_NEW_ARRAY(char *, *count);
    for (jint index = 0; index < *count; index++)
        (*names)[index] = memory_duplicate_string(MEMORY_JNI, agent_host.property_name((size_t)index));
    return DONE;
}

FUNCTION(GetSystemProperty, const char *name, char **value) {
    ENTER_ANYWHERE(ONLOAD | LIVE);
    NOT_NULL(name && value);
    FAIL_IF(!agent_host.property(name), NOT_AVAILABLE);
    *value = memory_duplicate_string(MEMORY_JNI, agent_host.property(name));
    return DONE;
}

FUNCTION(SetSystemProperty, const char *name, const char *value) {
    ENTER_ANYWHERE(ONLOAD);
    NOT_NULL(name);
    FAIL_IF(!agent_host.property(name) || strncmp(name, "java.vm.", strlen("java.vm.")) == 0, NOT_AVAILABLE);
    if (value)
        agent_host.set_property(memory_duplicate_string(MEMORY_OTHER, name),
                                memory_duplicate_string(MEMORY_OTHER, value));
    return DONE;
}

// The rest.

FUNCTION(SetVerboseFlag, jvmtiVerboseFlag flag, jboolean is_on) {
    ENTER_ANYWHERE(ANY_PHASE);
    switch (flag) {
    case JVMTI_VERBOSE_OTHER: return DONE;
    case JVMTI_VERBOSE_GC: log_configure(is_on ? "gc" : "gc=off"); return DONE;
    case JVMTI_VERBOSE_CLASS:
        log_configure(is_on ? "class+load,class+unload" : "class+load=off,class+unload=off");
        return DONE;
    case JVMTI_VERBOSE_JNI: log_configure(is_on ? "jni+resolve=debug" : "jni+resolve=off"); return DONE;
    default: return JVMTI_ERROR_ILLEGAL_ARGUMENT;
    }
}

FUNCTION(GetJNIFunctionTable, jniNativeInterface **functions) {
    ENTER(STARTED);
    NOT_NULL(functions);
    *functions = agent_duplicate(thread->native.functions, sizeof **functions);
    return DONE;
}

// A thread may be reading the table that this replaces.
FUNCTION(SetJNIFunctionTable, const jniNativeInterface *functions) {
    ENTER(STARTED);
    NOT_NULL(functions);
    const void *copy = memory_duplicate(MEMORY_JNI, functions, sizeof *functions);
    STOPPED_WORLD(thread);
    threads_initialize(copy);
    FOR_EACH_THREAD (each) each->native.functions = copy;
    return DONE;
}

FUNCTION(GetExtensionFunctions, jint *count, jvmtiExtensionFunctionInfo **extensions) {
    ENTER_ANYWHERE(ONLOAD | LIVE);
    NOT_NULL(count && extensions);
    *count = 0;
    *extensions = NULL;
    return DONE;
}

FUNCTION(GetExtensionEvents, jint *count, jvmtiExtensionEventInfo **extensions) {
    ENTER_ANYWHERE(ONLOAD | LIVE);
    NOT_NULL(count && extensions);
    *count = 0;
    *extensions = NULL;
    return DONE;
}

FUNCTION(SetExtensionEventCallback, UNUSED jint index, UNUSED jvmtiExtensionEvent callback) {
    ENTER_ANYWHERE(ONLOAD | LIVE);
    return JVMTI_ERROR_ILLEGAL_ARGUMENT; // no index is valid
}

// clang-format off
#define ERRORS(X) \
    X(NONE) X(INVALID_THREAD) X(INVALID_THREAD_GROUP) X(INVALID_PRIORITY) X(THREAD_NOT_SUSPENDED) \
    X(THREAD_SUSPENDED) X(THREAD_NOT_ALIVE) X(INVALID_OBJECT) X(INVALID_CLASS) X(CLASS_NOT_PREPARED) \
    X(INVALID_METHODID) X(INVALID_LOCATION) X(INVALID_FIELDID) X(INVALID_MODULE) X(NO_MORE_FRAMES) X(OPAQUE_FRAME) \
    X(TYPE_MISMATCH) X(INVALID_SLOT) X(DUPLICATE) X(NOT_FOUND) X(INVALID_MONITOR) X(NOT_MONITOR_OWNER) X(INTERRUPT) \
    X(INVALID_CLASS_FORMAT) X(CIRCULAR_CLASS_DEFINITION) X(FAILS_VERIFICATION) \
    X(UNSUPPORTED_REDEFINITION_METHOD_ADDED) X(UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED) X(INVALID_TYPESTATE) \
    X(UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED) X(UNSUPPORTED_REDEFINITION_METHOD_DELETED) X(UNSUPPORTED_VERSION) \
    X(NAMES_DONT_MATCH) X(UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED) \
    X(UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED) X(UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED) \
    X(UNSUPPORTED_OPERATION) X(UNMODIFIABLE_CLASS) X(UNMODIFIABLE_MODULE) X(NOT_AVAILABLE) \
    X(MUST_POSSESS_CAPABILITY) X(NULL_POINTER) X(ABSENT_INFORMATION) X(INVALID_EVENT_TYPE) X(ILLEGAL_ARGUMENT) \
    X(NATIVE_METHOD) X(CLASS_LOADER_UNSUPPORTED) X(OUT_OF_MEMORY) X(ACCESS_DENIED) X(WRONG_PHASE) X(INTERNAL) \
    X(UNATTACHED_THREAD) X(INVALID_ENVIRONMENT)
// clang-format on

FUNCTION(GetErrorName, jvmtiError error, char **name) {
    ENTER_ANYWHERE(ANY_PHASE);
    NOT_NULL(name);
    switch (error) {
#define X(suffix) \
    case JVMTI_ERROR_##suffix: *name = agent_text(UTF8("JVMTI_ERROR_" #suffix)); return DONE;
        ERRORS(X)
#undef X
    default: return JVMTI_ERROR_ILLEGAL_ARGUMENT;
    }
}

static const jvmtiInterface_1 *function_table(void) {
    static jvmtiInterface_1 *table;
    if (table) return table;
    table = MEMORY_NEW(MEMORY_JNI, jvmtiInterface_1);
    // clang-format off
    ADD_FUNCTION(DisposeEnvironment) ADD_FUNCTION(Allocate) ADD_FUNCTION(Deallocate)
    ADD_FUNCTION(GetEnvironmentLocalStorage) ADD_FUNCTION(GetPhase) ADD_FUNCTION(GetVersionNumber)
    ADD_FUNCTION(GetJLocationFormat) ADD_FUNCTION(GetAvailableProcessors) ADD_FUNCTION(SetEnvironmentLocalStorage)
    ADD_FUNCTION(GetTime) ADD_FUNCTION(GetTimerInfo) ADD_FUNCTION(GetCurrentThreadCpuTimerInfo)
    ADD_FUNCTION(GetThreadCpuTimerInfo) ADD_FUNCTION(GetCurrentThreadCpuTime) ADD_FUNCTION(GetSystemProperties)
    ADD_FUNCTION(GetSystemProperty) ADD_FUNCTION(SetSystemProperty) ADD_FUNCTION(SetVerboseFlag)
    ADD_FUNCTION(GetJNIFunctionTable) ADD_FUNCTION(SetJNIFunctionTable) ADD_FUNCTION(GetExtensionFunctions)
    ADD_FUNCTION(GetExtensionEvents) ADD_FUNCTION(SetExtensionEventCallback) ADD_FUNCTION(GetErrorName)
        // clang-format on
        capability_functions_add(table);
    event_functions_add(table);
    class_functions_add(table);
    instrumentation_functions_add(table);
    thread_functions_add(table);
    suspension_functions_add(table);
    stack_functions_add(table);
    monitor_functions_add(table);
    frame_functions_add(table);
    raw_monitor_functions_add(table);
    tag_functions_add(table);
    heap_functions_add(table);
    return table;
}

bool is_jvmti_version(jint version) {
    return (version & JVMTI_VERSION_MASK_INTERFACE_TYPE) == JVMTI_VERSION_INTERFACE_JVMTI;
}

jint jvmti_create_environment(void **result, jint version) {
    if ((version & JVMTI_VERSION_MASK_MAJOR) > (JVMTI_VERSION & JVMTI_VERSION_MASK_MAJOR)) return JNI_EVERSION;
    if (vm_phase != JVMTI_PHASE_ONLOAD && (vm_phase != JVMTI_PHASE_LIVE || !thread_current())) return JNI_EDETACHED;
    Environment *environment = MEMORY_NEW(MEMORY_JNI, Environment), *_Atomic *link = &first_environment;
    environment->tags.category = MEMORY_JNI;
    mutex_lock(&lock);
    environment->functions = function_table();
    for (; *link; link = &(*link)->next) environment->number++;
    *link = environment;
    mutex_unlock(&lock);
    *result = environment;
    return JNI_OK;
}
