// The natives of jdk.jfr.internal.JVM. Its registerNatives binds the others, so a run that has no use for them does not
// pay for their table.
#include "base/flags.h"
#include "base/log.h"
#include "heap/barrier.h"
#include "jdk/builtins.h"
#include "model/members.h"
#include "os/clock.h"
#include "os/limits.h"
#include "recorder/buffer.h"
#include "recorder/chunk.h"
#include "recorder/constants.h"
#include "recorder/event_classes.h"
#include "recorder/periodic.h"
#include "recorder/recorder.h"
#include "recorder/sampler.h"
#include "recorder/writer.h"
#include "runtime/backtrace.h"
#include "runtime/loading.h"
#include "runtime/recording.h"
#include "runtime/strings.h"

#include <sys/sysinfo.h>
#include <unistd.h>

// Defines a builtin that gives nothing.
#define ACTION(name, action) BUILTIN(name, ((void)(action), value_void()))

static void free_string(char **text) { string_free_c(*text); }
#define SCOPED_STRING(name, object) __attribute__((cleanup(free_string))) char *name = string_to_system(object)

// Time and the machine.

static struct sysinfo machine(void) {
    struct sysinfo information = {0};
    sysinfo(&information);
    return information;
}

static Value process_id(Thread *thread, UNUSED Value *arguments) {
    SCOPED_TEXT(text);
    text_format(&text, "%d", getpid());
    return value_object(string_from_c(thread, text.bytes));
}

BUILTIN(yes, value_int(true))
BUILTIN(nothing, value_object(NULL))
BUILTIN(is_product, value_int(!DEBUG_BUILD))
BUILTIN(is_containerized, value_int(flags.UseContainerSupport &&os_is_containerized()))
BUILTIN(total_memory, value_long((int64_t)(machine().totalram *machine().mem_unit)))
BUILTIN(total_swap, value_long((int64_t)(machine().totalswap *machine().mem_unit)))
BUILTIN(ticks, value_long(ticks_at(os_monotonic_nanoseconds())))
BUILTIN(ticks_per_second, value_long(NANOSECONDS_PER_SECOND))
BUILTIN(ticks_per_nanosecond, value_double(1))
BUILTIN(wall_time, value_long(os_realtime_nanoseconds()))

// Recordings and chunks.

BUILTIN(create, value_int(!arguments[0].as_int && recorder_create(thread)))
ACTION(begin, recorder_begin(thread))
ACTION(end, recorder_end(thread))
BUILTIN(is_recording, value_int(recording != NULL))
ACTION(mark_final, chunk_mark_final(thread))
ACTION(flush, chunk_flush(thread))
ACTION(set_metadata, chunk_set_metadata(thread, &arguments[0].as_object))
ACTION(set_rotation_size, chunk_set_rotation_size((size_t)arguments[0].as_long))
BUILTIN(should_rotate, value_int(chunk_is_due_for_rotation()))
BUILTIN(chunk_start, value_long(chunk_start_nanoseconds()))
ACTION(report_loss, event_buffer.lost_size += (size_t)arguments[0].as_long)

static Value set_output(Thread *thread, Value *arguments) {
    SCOPED_STRING(path, arguments[0].as_object);
    chunk_set_output(thread, path);
    return value_void();
}

static Value set_memory_size(Thread *thread, Value *arguments) {
    if (arguments[0].as_long < (int64_t)MEGABYTE)
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "The memory size must be at least 1 MB");
    else
        event_buffer.limit = (size_t)arguments[0].as_long;
    return value_void();
}

static Value set_stack_depth(UNUSED Thread *thread, Value *arguments) {
    recorded_stack_depth = (uint32_t)MAXIMUM(1, MINIMUM(arguments[0].as_int, GREATEST_STACK_DEPTH));
    return value_void();
}

// The VM makes no emergency dump, and only keeps the setting.
static char *dump_path;

static Value set_dump_path(UNUSED Thread *thread, Value *arguments) {
    string_free_c(dump_path);
    dump_path = string_to_system(arguments[0].as_object);
    if (dump_path) LOG(JFR, WARNING, "This VM writes no emergency dump, so `dumppath` has no effect");
    return value_void();
}

BUILTIN(get_dump_path, value_object(string_from_c(thread, dump_path ? dump_path : "")))

// A repository that cannot be written fails the call that needed it, and the program runs on.
static Value abort_recording(Thread *thread, Value *arguments) {
    SCOPED_STRING(message, arguments[0].as_object);
    throw_new(thread, ILLEGAL_STATE_EXCEPTION, "%s", message ? message : "Flight Recorder has failed");
    return value_void();
}

static Value report_uncaught(UNUSED Thread *thread, Value *arguments) {
    SCOPED_TEXT(text);
    if (arguments[1].as_object) throwable_describe(&text, arguments[1].as_object);
    LOG(JFR, ERROR, "Uncaught exception in a thread of Flight Recorder: %s", text_string(&text));
    return value_void();
}

// Settings. The first argument is the identifier of an event's type.

static EventSettings *settings_of(const Value *arguments) {
    static EventSettings ignored;
    EventName name = event_with_id(arguments[0].bits);
    return name == EVENT_COUNT ? &ignored : &event_settings[name];
}

ACTION(set_enabled, recorder_set_enabled(arguments[0].bits, arguments[2].as_int))
ACTION(set_stack_trace, settings_of(arguments)->has_stack_trace = arguments[2].as_int)
BUILTIN(set_threshold, ((void)(settings_of(arguments)->threshold = arguments[2].as_long), value_int(true)))
ACTION(set_period, sampler_set_period(event_with_id(arguments[0].bits), arguments[2].as_long))
BUILTIN(emit_event,
        value_int(periodic_emit(thread, event_with_id(arguments[0].bits), arguments[2].as_long + log_start_time())))

static Value set_throttle(UNUSED Thread *thread, Value *arguments) {
    bool is_throttled = event_with_id(arguments[0].bits) == EVENT_ObjectAllocationSample;
    if (is_throttled) sampler_set_allocation_rate(arguments[2].as_long, arguments[4].as_long);
    return value_int(is_throttled);
}

// The rate or the period; either is all zero for none.
static Value set_processor_sampling(UNUSED Thread *thread, Value *arguments) {
    const RecordedType *type = recorded_type_named("jdk.CPUTimeSample");
    if (type) recorder_set_enabled(type->id, arguments[0].bits);
    return value_void();
}

// A cutoff asks for paths to the roots.
static Value emit_old_objects(UNUSED Thread *thread, Value *arguments) {
    if (arguments[0].as_long) LOG(JFR, WARNING, "This VM does not record jdk.OldObjectSample or paths to roots");
    return value_void();
}

static Value set_method_filters(UNUSED Thread *thread, Value *arguments) {
    if (arguments[0].as_object && array_length(arguments[0].as_object))
        LOG(JFR, WARNING, "This VM does not record jdk.MethodTrace or jdk.MethodTiming");
    return value_object(NULL);
}

// Event classes.

static Class *class_argument(Thread *thread, const Value *argument) {
    if (!builtin_check_not_null(thread, argument->as_object)) return NULL;
    Class *class = class_from_mirror(argument->as_object);
    if (!class) throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "A primitive type is no event class");
    return class;
}

#define CLASS_BUILTIN(name, result)                       \
    static Value name(Thread *thread, Value *arguments) { \
        Class *class = class_argument(thread, arguments); \
        return class ? result : value_void();             \
    }

CLASS_BUILTIN(is_class_excluded, value_int(event_class_is_excluded(class)))
CLASS_BUILTIN(is_instrumented, value_int(event_class_is_instrumented(class)))
CLASS_BUILTIN(get_configuration, value_object(event_class_configuration(thread, class)))
CLASS_BUILTIN(set_configuration, value_int(event_class_set_configuration(thread, class, &arguments[1].as_object)))
BUILTIN(all_event_classes, value_object(event_classes_list(thread)))
BUILTIN(unloaded_event_classes, value_long(event_classes_unloaded_count()))
ACTION(retransform, event_classes_instrument(thread, &arguments[0].as_object))

// Keys.

static Value id_of_type(const char *name) {
    const RecordedType *type = name ? recorded_type_named(name) : NULL;
    return value_long(type ? (int64_t)type->id : -1);
}

static Value type_id_by_name(UNUSED Thread *thread, Value *arguments) {
    SCOPED_STRING(name, arguments[0].as_object);
    return id_of_type(name);
}

static Value type_id_by_class(Thread *thread, Value *arguments) {
    if (!builtin_check_not_null(thread, arguments[0].as_object)) return value_void();
    const Class *class = class_from_mirror(arguments[0].as_object);
    if (!class) return id_of_type(kind_name(mirror_kind(arguments[0].as_object)));
    BUFFER_LOCK_SCOPE();
    return (Value){.bits = class_key(class)};
}

static Value class_id(Thread *thread, Value *arguments) {
    const Object *mirror = arguments[0].as_object;
    if (!builtin_check_not_null(thread, mirror)) return value_void();
    const Class *class = class_from_mirror(mirror);
    BUFFER_LOCK_SCOPE();
    return (Value){.bits = class ? class_constant(class) : primitive_constant(mirror_kind(mirror))};
}

static Value thread_id(UNUSED Thread *thread, Value *arguments) {
    BUFFER_LOCK_SCOPE();
    return (Value){.bits = java_thread_constant(arguments[0].as_object)};
}

// (frames to skip, filter)
static Value stack_trace_id(Thread *thread, Value *arguments) {
    Activation first = activation_first(thread);
    for (int32_t skipped = 0; skipped < arguments[0].as_int && first.method; skipped++) activation_next(&first);
    stack_filter_skip(arguments[1].as_long, &first);
    RecordedStack stack;
    stack_clear(&stack);
    stack_add_from(&stack, first);
    BUFFER_LOCK_SCOPE();
    return (Value){.bits = stack_constant(&stack)};
}

static Value add_string(UNUSED Thread *thread, Value *arguments) {
    BUFFER_LOCK_SCOPE();
    string_constant_add(arguments[0].bits, arguments[2].as_object);
    return value_int(true);
}

BUILTIN(add_filter, value_long(stack_filter_add(arguments[0].as_object, arguments[1].as_object)))
ACTION(remove_filter, stack_filter_remove(arguments[0].as_long))

// Writers.

BUILTIN(get_writer, value_object(writer_begin_event(thread)))
BUILTIN(new_writer, value_object(writer_create(thread)))
ACTION(make_room, writer_make_room(thread, arguments[0].as_object, arguments[1].as_int, arguments[2].as_int))
BUILTIN(commit, value_long((int64_t)writer_commit(thread, arguments[0].bits)))
ACTION(exclude, thread_set_excluded(arguments[0].as_object, true))
ACTION(include, thread_set_excluded(arguments[0].as_object, false))
BUILTIN(is_thread_excluded, value_int(thread_is_excluded(arguments[0].as_object)))

// The log. The class library numbers its levels from 1 for trace to 5 for errors.

static LogLevel level_from_java(int32_t level) { return (LogLevel)(LOG_TRACE + 1 - MAXIMUM(1, MINIMUM(level, 5))); }

// By the identifier of a LogTag. The finer sets of tags are logged under jfr+system.
static LogTopic topic_of(int32_t tags) {
    enum { PLAIN = 0, METADATA = 12, EVENT, SETTING, COMMAND, STARTUP };
    switch (tags) {
    case PLAIN: return LOG_JFR;
    case METADATA: return LOG_JFR_METADATA;
    case EVENT: return LOG_JFR_EVENT;
    case SETTING: return LOG_JFR_SETTING;
    case COMMAND: return LOG_JFR_COMMAND;
    case STARTUP: return LOG_JFR_STARTUP;
    default: return LOG_JFR_SYSTEM;
    }
}

static void log_string(LogTopic topic, int32_t java_level, const Object *string) {
    SCOPED_STRING(text, string);
    LogLevel level = level_from_java(java_level);
    if (text && log_enabled(topic, level)) log_write(topic, level, "%s", text);
}

ACTION(log_message, log_string(topic_of(arguments[0].as_int), arguments[1].as_int, arguments[2].as_object))

// (level, lines, is it one of the JDK's?)
static Value log_event(UNUSED Thread *thread, Value *arguments) {
    const Object *lines = arguments[1].as_object;
    for (int32_t index = 0; lines && index < array_length(lines); index++)
        log_string(arguments[2].as_int ? LOG_JFR_SYSTEM : LOG_JFR_EVENT, arguments[0].as_int,
                   array_load(lines, (size_t)index));
    return value_void();
}

static Value subscribe(UNUSED Thread *thread, Value *arguments) {
    Object *tags = arguments[0].as_object;
    const Field *field = class_declared_field(object_class(tags), SYMBOL("tagSetLevel"), SYMBOL("I"));
    if (field) FIELD(int32_t, tags, field->offset) = LOG_TRACE + 1 - log_levels[topic_of(arguments[1].as_int)];
    return value_void();
}

// X(name, and the start of its descriptor if it is overloaded; builtin). The natives that do nothing set what this VM
// has no use for: it has one buffer, always compresses integers, and instruments only by redefinition.
#define NATIVES(X)                                          \
    X("abort", abort_recording)                             \
    X("addStringConstant", add_string)                      \
    X("beginRecording", begin)                              \
    X("commit", commit)                                     \
    X("counterTime", ticks)                                 \
    X("createJFR", create)                                  \
    X("destroyJFR", yes)                                    \
    X("drainStaleMethodTracerIds", nothing)                 \
    X("emitDataLoss", report_loss)                          \
    X("emitEvent", emit_event)                              \
    X("emitOldObjectSamples", emit_old_objects)             \
    X("endRecording", end)                                  \
    X("exclude", exclude)                                   \
    X("flush()", flush)                                     \
    X("flush(L", make_room)                                 \
    X("getAllEventClasses", all_event_classes)              \
    X("getAllowedToDoEventRetransforms", yes)               \
    X("getChunkStartNanos", chunk_start)                    \
    X("getClassId", class_id)                               \
    X("getConfiguration", get_configuration)                \
    X("getDumpPath", get_dump_path)                         \
    X("getEventWriter", get_writer)                         \
    X("getPid", process_id)                                 \
    X("getStackTraceId", stack_trace_id)                    \
    X("getThreadId", thread_id)                             \
    X("getTicksFrequency", ticks_per_second)                \
    X("getTimeConversionFactor", ticks_per_nanosecond)      \
    X("getTypeId(Ljava/lang/Class", type_id_by_class)       \
    X("getTypeId(Ljava/lang/String", type_id_by_name)       \
    X("getUnloadedEventClassCount", unloaded_event_classes) \
    X("hostTotalMemory", total_memory)                      \
    X("hostTotalSwapMemory", total_swap)                    \
    X("include", include)                                   \
    X("isAvailable", yes)                                   \
    X("isContainerized", is_containerized)                  \
    X("isExcluded(Ljava/lang/Class", is_class_excluded)     \
    X("isExcluded(Ljava/lang/Thread", is_thread_excluded)   \
    X("isInstrumented", is_instrumented)                    \
    X("isProduct", is_product)                              \
    X("isRecording", is_recording)                          \
    X("log", log_message)                                   \
    X("logEvent", log_event)                                \
    X("markChunkFinal", mark_final)                         \
    X("nanosNow", wall_time)                                \
    X("newEventWriter", new_writer)                         \
    X("registerStackFilter", add_filter)                    \
    X("retransformClasses", retransform)                    \
    X("setCPUPeriod", set_processor_sampling)               \
    X("setCPURate", set_processor_sampling)                 \
    X("setCompressedIntegers", builtin_do_nothing)          \
    X("setConfiguration", set_configuration)                \
    X("setDumpPath", set_dump_path)                         \
    X("setEnabled", set_enabled)                            \
    X("setFileNotification", set_rotation_size)             \
    X("setForceInstrumentation", builtin_do_nothing)        \
    X("setGlobalBufferCount", builtin_do_nothing)           \
    X("setGlobalBufferSize", builtin_do_nothing)            \
    X("setMemorySize", set_memory_size)                     \
    X("setMethodSamplingPeriod", set_period)                \
    X("setMethodTraceFilters", set_method_filters)          \
    X("setMiscellaneous", builtin_do_nothing)               \
    X("setOutput", set_output)                              \
    X("setRepositoryLocation", builtin_do_nothing)          \
    X("setStackDepth", set_stack_depth)                     \
    X("setStackTraceEnabled", set_stack_trace)              \
    X("setThreadBufferSize", builtin_do_nothing)            \
    X("setThreshold", set_threshold)                        \
    X("setThrottle", set_throttle)                          \
    X("shouldRotateDisk", should_rotate)                    \
    X("storeMetadataDescriptor", set_metadata)              \
    X("subscribeLogLevel", subscribe)                       \
    X("uncaughtException", report_uncaught)                 \
    X("unregisterStackFilter", remove_filter)

static __attribute__((noinline)) void bind(Class *class, const char *signature, Builtin *builtin) {
    size_t length = strcspn(signature, "(");
    for (Method *method = class->methods; method < class->methods + class->method_count; method++)
        if (method->name->length == length && memcmp(method->name->text, signature, length) == 0 &&
            symbol_starts_with(method->descriptor, signature + length))
            method->builtin = builtin;
}

// A native that is not in the table stays unbound, and throws UnsatisfiedLinkError.
static Value register_natives(Thread *thread, Value *arguments) {
    if (!flags.FlightRecorder) throw_new(thread, UNSATISFIED_LINK_ERROR, "Disabled by -XX:-FlightRecorder");
    if (!flags.FlightRecorder || !recorder_initialize(thread)) return value_void();
    Class *class = builtin_method(arguments)->holder;
#define X(signature, builtin) bind(class, signature, builtin);
    NATIVES(X)
#undef X
    return value_void();
}

void recorder_add_builtins(void) {
    static const BuiltinRow rows[] = {{"registerNatives", NULL, register_natives}};
    static const BuiltinTable table = BUILTIN_TABLE("jdk/jfr/internal/JVM", rows);
    natives_add_builtins(&table, 1);
}
