// Environments, their capabilities, and the functions that are about the VM as a whole.
#include "jvmti/environment.h"

#include "base/flags.h"
#include "base/log.h"
#include "code/profile.h"
#include "heap/root_set.h"
#include "os/clock.h"
#include "os/limits.h"
#include "runtime/debuggee.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"
#include "runtime/watches.h"

#include <unistd.h>

Environment *_Atomic first_environment;
static Mutex lock; // of the list and of all capabilities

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

// Capabilities.

typedef enum Availability {
    ALWAYS_AVAILABLE = 0,
    AT_START = 1 << 0,
    WHEN_DEBUGGABLE = 1 << 1, // which it turns on, at the start
    FOR_ONE = 1 << 2,         // environment at a time
} Availability;

// Those that are not here are not available.
#define CAPABILITIES(X)                                                  \
    X(can_tag_objects, ALWAYS_AVAILABLE)                                 \
    X(can_get_bytecodes, ALWAYS_AVAILABLE)                               \
    X(can_get_synthetic_attribute, ALWAYS_AVAILABLE)                     \
    X(can_get_owned_monitor_info, ALWAYS_AVAILABLE)                      \
    X(can_get_current_contended_monitor, ALWAYS_AVAILABLE)               \
    X(can_get_monitor_info, ALWAYS_AVAILABLE)                            \
    X(can_redefine_classes, ALWAYS_AVAILABLE)                            \
    X(can_redefine_any_class, ALWAYS_AVAILABLE)                          \
    X(can_retransform_classes, ALWAYS_AVAILABLE)                         \
    X(can_retransform_any_class, ALWAYS_AVAILABLE)                       \
    X(can_get_source_file_name, ALWAYS_AVAILABLE)                        \
    X(can_get_line_numbers, ALWAYS_AVAILABLE)                            \
    X(can_get_source_debug_extension, ALWAYS_AVAILABLE)                  \
    X(can_maintain_original_method_order, ALWAYS_AVAILABLE)              \
    X(can_get_current_thread_cpu_time, ALWAYS_AVAILABLE)                 \
    X(can_get_thread_cpu_time, ALWAYS_AVAILABLE)                         \
    X(can_generate_all_class_hook_events, ALWAYS_AVAILABLE)              \
    X(can_generate_compiled_method_load_events, ALWAYS_AVAILABLE)        \
    X(can_generate_monitor_events, ALWAYS_AVAILABLE)                     \
    X(can_generate_native_method_bind_events, ALWAYS_AVAILABLE)          \
    X(can_generate_garbage_collection_events, ALWAYS_AVAILABLE)          \
    X(can_generate_object_free_events, ALWAYS_AVAILABLE)                 \
    X(can_generate_resource_exhaustion_heap_events, ALWAYS_AVAILABLE)    \
    X(can_generate_resource_exhaustion_threads_events, ALWAYS_AVAILABLE) \
    X(can_get_constant_pool, ALWAYS_AVAILABLE)                           \
    X(can_set_native_method_prefix, ALWAYS_AVAILABLE)                    \
    X(can_support_virtual_threads, ALWAYS_AVAILABLE)                     \
    X(can_generate_sampled_object_alloc_events, FOR_ONE)                 \
    X(can_generate_early_vmstart, AT_START)                              \
    X(can_generate_early_class_hook_events, AT_START)                    \
    X(can_get_owned_monitor_stack_depth_info, WHEN_DEBUGGABLE)           \
    X(can_access_local_variables, WHEN_DEBUGGABLE)                       \
    X(can_pop_frame, WHEN_DEBUGGABLE)                                    \
    X(can_force_early_return, WHEN_DEBUGGABLE)                           \
    X(can_signal_thread, WHEN_DEBUGGABLE)                                \
    X(can_generate_single_step_events, WHEN_DEBUGGABLE)                  \
    X(can_generate_exception_events, WHEN_DEBUGGABLE)                    \
    X(can_generate_frame_pop_events, WHEN_DEBUGGABLE)                    \
    X(can_generate_method_entry_events, WHEN_DEBUGGABLE)                 \
    X(can_generate_method_exit_events, WHEN_DEBUGGABLE)                  \
    X(can_suspend, WHEN_DEBUGGABLE | FOR_ONE)                            \
    X(can_generate_breakpoint_events, WHEN_DEBUGGABLE | FOR_ONE)         \
    X(can_generate_field_access_events, WHEN_DEBUGGABLE | FOR_ONE)       \
    X(can_generate_field_modification_events, WHEN_DEBUGGABLE | FOR_ONE)

typedef union CapabilityBits {
    jvmtiCapabilities named;
    uint64_t bits; // every one that has a name is in here
} CapabilityBits;

static uint64_t bits_of(const jvmtiCapabilities *capabilities) { return (CapabilityBits){*capabilities}.bits; }

static void store_bits(jvmtiCapabilities *capabilities, uint64_t bits) {
    memset(capabilities, 0, sizeof *capabilities);
    memcpy(capabilities, &bits, sizeof bits);
}

// Those that have every one of the conditions.
static uint64_t capabilities_with(unsigned conditions) {
#define X(name, availability) .name = ((availability) & conditions) == conditions,
    return bits_of(&(jvmtiCapabilities){CAPABILITIES(X)});
#undef X
}

static uint64_t potential_capabilities(const Environment *environment) {
    uint64_t potential = capabilities_with(ALWAYS_AVAILABLE);
    if (vm_phase != JVMTI_PHASE_ONLOAD)
        potential &= ~capabilities_with(AT_START) & ~(flags.Debuggable ? 0 : capabilities_with(WHEN_DEBUGGABLE));
    FOR_EACH_ENVIRONMENT (other) potential &= ~(bits_of(&other->capabilities) & capabilities_with(FOR_ONE));
    return potential | bits_of(&environment->capabilities);
}

FUNCTION(GetPotentialCapabilities, jvmtiCapabilities *capabilities) {
    ENTER_ANYWHERE(ONLOAD | LIVE);
    NOT_NULL(capabilities);
    store_bits(capabilities, potential_capabilities(environment));
    return DONE;
}

FUNCTION(GetCapabilities, jvmtiCapabilities *capabilities) {
    ENTER_ANYWHERE(ANY_PHASE);
    NOT_NULL(capabilities);
    *capabilities = environment->capabilities;
    return DONE;
}

FUNCTION(AddCapabilities, const jvmtiCapabilities *capabilities) {
    ENTER_ANYWHERE(ONLOAD | LIVE);
    NOT_NULL(capabilities);
    uint64_t wanted = bits_of(capabilities);
    mutex_lock(&lock);
    bool is_available = !(wanted & ~potential_capabilities(environment));
    wanted |= bits_of(&environment->capabilities);
    if (is_available) memcpy(&environment->capabilities, &wanted, sizeof wanted);
    mutex_unlock(&lock);
    FAIL_IF(!is_available, NOT_AVAILABLE);
    if (wanted & capabilities_with(WHEN_DEBUGGABLE)) flags.Debuggable = true;
    return DONE;
}

static void relinquish(Thread *thread, Environment *environment, uint64_t bits) {
    mutex_lock(&lock);
    jvmtiCapabilities lost;
    store_bits(&lost, bits_of(&environment->capabilities) & bits);
    uint64_t kept = bits_of(&environment->capabilities) & ~bits;
    memcpy(&environment->capabilities, &kept, sizeof kept);
    mutex_unlock(&lock);
    unsigned watches = (lost.can_generate_field_access_events ? FIELD_READS_WATCHED : 0) |
                       (lost.can_generate_field_modification_events ? FIELD_WRITES_WATCHED : 0);
    if (thread && (watches || lost.can_generate_breakpoint_events))
        watches_clear(thread, lost.can_generate_breakpoint_events, watches);
    events_review(thread);
}

FUNCTION(RelinquishCapabilities, const jvmtiCapabilities *capabilities) {
    ENTER(ONLOAD | LIVE);
    NOT_NULL(capabilities);
    relinquish(thread, environment, bits_of(capabilities));
    return DONE;
}

FUNCTION(DisposeEnvironment) {
    ENTER(ANY_PHASE);
    environment->is_disposed = true;
    relinquish(thread, environment, UINT64_MAX);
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
    ADD_FUNCTION(GetPotentialCapabilities) ADD_FUNCTION(GetCapabilities) ADD_FUNCTION(AddCapabilities)
    ADD_FUNCTION(RelinquishCapabilities) ADD_FUNCTION(DisposeEnvironment) ADD_FUNCTION(Allocate)
    ADD_FUNCTION(Deallocate) ADD_FUNCTION(GetEnvironmentLocalStorage) ADD_FUNCTION(GetPhase)
    ADD_FUNCTION(GetVersionNumber) ADD_FUNCTION(GetJLocationFormat) ADD_FUNCTION(GetAvailableProcessors)
    ADD_FUNCTION(SetEnvironmentLocalStorage) ADD_FUNCTION(GetTime) ADD_FUNCTION(GetTimerInfo)
    ADD_FUNCTION(GetCurrentThreadCpuTimerInfo) ADD_FUNCTION(GetThreadCpuTimerInfo) ADD_FUNCTION(GetCurrentThreadCpuTime)
    ADD_FUNCTION(GetSystemProperties) ADD_FUNCTION(GetSystemProperty) ADD_FUNCTION(SetSystemProperty)
    ADD_FUNCTION(SetVerboseFlag) ADD_FUNCTION(GetJNIFunctionTable) ADD_FUNCTION(SetJNIFunctionTable)
    ADD_FUNCTION(GetExtensionFunctions) ADD_FUNCTION(GetExtensionEvents) ADD_FUNCTION(SetExtensionEventCallback)
    ADD_FUNCTION(GetErrorName)
        // clang-format on
        event_functions_add(table);
    class_functions_add(table);
    instrumentation_functions_add(table);
    thread_functions_add(table);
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
