// The natives of the class library's smaller internal services: counters, the image, shared arenas and the Vector API.
#include "base/vector.h"
#include "code/site.h"
#include "diag/perf_data.h"
#include "jdk/builtins.h"
#include "jdk/jni_support.h"
#include "model/well_known.h"
#include "os/clock.h"
#include "os/mapping.h"
#include "os/os_thread.h"
#include "runtime/boot_image.h"
#include "runtime/frame.h"
#include "runtime/installation.h"
#include "runtime/mirrors.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"
#include "x64/cpu.h"

#include <unistd.h>

static Value direct_buffer(Thread *thread, const void *memory, size_t size) {
    HANDLE_SCOPE(thread);
    thread_enter_safe(thread);
    jobject buffer = jni_functions.NewDirectByteBuffer(thread_environment(thread), (void *)memory, (jlong)size);
    thread_leave_safe(thread);
    return value_object(jni_object(buffer));
}

// Java's reader of the image shares the VM's mapping, and so needs neither libjimage nor a file channel.
static Value image_mapping(Thread *thread, Value *arguments) {
    char *path = string_to_system(arguments[0].as_object);
    size_t size;
    const void *mapping = boot_image_mapping(path, &size);
    string_free_c(path);
    return mapping ? direct_buffer(thread, mapping, size) : value_object(NULL);
}

// jdk.internal.perf.Perf. A counter is private memory that lasts as long as the process.

static Value new_counter(Thread *thread, const void *initial, size_t initial_size, size_t size) {
    void *memory = memory_allocate_zeroed(MEMORY_RUNTIME, size);
    return direct_buffer(thread, memcpy(memory, initial, MINIMUM(initial_size, size)), size);
}

// (name, variability, units, value)
BUILTIN(perf_create_long, new_counter(thread, &arguments[4], sizeof(int64_t), sizeof(int64_t)))

// (name, variability, units, bytes, greatest length); the string gets a terminator.
static Value perf_create_byte_array(Thread *thread, Value *arguments) {
    const Object *bytes = arguments[4].as_object;
    if (!builtin_check_not_null(thread, bytes)) return value_void();
    size_t size = (size_t)MAXIMUM(arguments[5].as_int, 0) + 1;
    return new_counter(thread, array_data(bytes, KIND_BYTE), (size_t)array_length(bytes), size);
}

// (process); 0 is this one.
static Value perf_attach(Thread *thread, Value *arguments) {
    int process = arguments[1].as_int ? arguments[1].as_int : getpid();
    size_t size;
    const void *mapping = perf_data_map(process, &size);
    if (mapping) return direct_buffer(thread, mapping, size);
    throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "Process %d has no counters", process);
    return value_void();
}

static Value perf_detach(UNUSED Thread *thread, Value *arguments) {
    const Object *buffer = arguments[1].as_object;
    os_release(KNOWN_FIELD(void *, buffer, OFFSET_BUFFER_ADDRESS),
               (size_t)KNOWN_FIELD(int32_t, buffer, OFFSET_BUFFER_CAPACITY));
    return value_void();
}

BUILTIN(perf_counter, value_long(os_monotonic_nanoseconds()))
BUILTIN(perf_frequency, value_long(NANOSECONDS_PER_SECOND))

// Closing a shared arena. Java has marked it dead, and frees its memory when this returns. Every access checks the mark
// inside a @Scoped method, so a thread that has since been seen outside all of those can no longer touch the memory.

static bool is_in_scoped_method(const Thread *thread) {
    FOR_EACH_ACTIVATION (each, thread)
        if (each.method->flags & METHOD_SCOPED) return true;
    return false;
}

// Optimised code may have moved the check out of a loop, though not past a call.
static void forget_hoisted_checks(Thread *thread, const Thread *other) {
    Code *code = frame_first(other).code;
    if (!code || code->kind != CODE_OPTIMIZED || code->optimized->doomed) return;
    for (uint32_t index = 0; index < code->optimized->assumption_count; index++) {
        const Assumption *assumption = &code->optimized->assumptions[index];
        if (assumption->kind != ASSUME_METHOD || !(assumption->method->flags & METHOD_SCOPED)) continue;
        invalidate_activations(thread, code);
        return;
    }
}

static Value close_scope(Thread *thread, UNUSED Value *arguments) {
    enum { PAUSE_NANOSECONDS = 50 * 1000 };
    VECTOR(Thread *) awaited = {.category = MEMORY_RUNTIME};
    for (bool first_round = true; first_round || awaited.count; first_round = false) {
        if (!first_round) {
            SAFE_REGION(thread);
            os_thread_sleep(PAUSE_NANOSECONDS);
        }
        world_stop(thread, "CloseScopedMemory");
        __typeof__(awaited) still_awaited = {.category = MEMORY_RUNTIME};
        FOR_EACH_THREAD (other) {
            bool is_awaited = first_round;
            VECTOR_FOR_EACH (each, &awaited) is_awaited |= *each == other;
            if (!is_awaited || other == thread) continue;
            if (is_in_scoped_method(other)) VECTOR_PUSH(&still_awaited, other);
            forget_hoisted_checks(thread, other);
        }
        world_resume(thread);
        VECTOR_FREE(&awaited);
        awaited = still_awaited;
    }
    return value_void();
}

// The Vector API.

static Value vector_lane_count(UNUSED Thread *thread, Value *arguments) {
    Kind kind = arguments[0].as_object ? mirror_kind(arguments[0].as_object) : KIND_VOID;
    return value_int(kind < KIND_REFERENCE ? cpu_features.vector_size >> object_model.element_shift[kind] : -1);
}

// They select the variants of the mathematical library, and must agree with the lane counts.
static Value vector_features(Thread *thread, UNUSED Value *arguments) {
    unsigned size = cpu_features.vector_size;
    return value_object(string_from_c(thread, size == 64 ? "avx avx2 avx512f avx512dq" : size == 32 ? "avx avx2" : ""));
}

static const BuiltinRow image_rows[] = {
    {"<clinit>", NULL, builtin_do_nothing},
    {"getNativeMap", NULL, image_mapping},
};
static const BuiltinRow perf_rows[] = {
    {"registerNatives", NULL, builtin_do_nothing},
    {"createLong", NULL, perf_create_long},
    {"createByteArray", NULL, perf_create_byte_array},
    {"attach0", NULL, perf_attach},
    {"detach", NULL, perf_detach},
    {"highResCounter", NULL, perf_counter},
    {"highResFrequency", NULL, perf_frequency},
};
static const BuiltinRow scope_rows[] = {
    {"registerNatives", NULL, builtin_do_nothing},
    {"closeScope0", NULL, close_scope},
};
static const BuiltinRow vector_rows[] = {
    {"registerNatives", NULL, builtin_do_nothing},
    {"getMaxLaneCount", NULL, vector_lane_count},
    {"getCPUFeatures", NULL, vector_features},
};

void service_add_builtins(void) {
    static const BuiltinTable tables[] = {
        BUILTIN_TABLE("jdk/internal/jimage/NativeImageBuffer", image_rows),
        BUILTIN_TABLE("jdk/internal/perf/Perf", perf_rows),
        BUILTIN_TABLE("jdk/internal/misc/ScopedMemoryAccess", scope_rows),
        BUILTIN_TABLE("jdk/internal/vm/vector/VectorSupport", vector_rows),
    };
    natives_add_builtins(tables, COUNT_OF(tables));
}
