// What an environment may ask for, and when.
#include "base/flags.h"
#include "jvmti/environment.h"
#include "runtime/watches.h"

static Mutex lock; // of every environment's capabilities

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

void capabilities_relinquish(Thread *thread, Environment *environment, uint64_t bits) {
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
    capabilities_relinquish(thread, environment, bits_of(capabilities));
    return DONE;
}

void capability_functions_add(jvmtiInterface_1 *table) {
    // clang-format off
    ADD_FUNCTION(GetPotentialCapabilities) ADD_FUNCTION(GetCapabilities) ADD_FUNCTION(AddCapabilities)
    ADD_FUNCTION(RelinquishCapabilities)
    // clang-format on
}
