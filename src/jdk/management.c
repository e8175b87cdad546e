// The management table, and its plain attributes and flags.
#include "jdk/management.h"

#include "base/flags.h"
#include "base/log.h"
#include "diag/heap_dump.h"
#include "jdk/builtins.h"
#include "os/clock.h"
#include "runtime/allocation.h"
#include "runtime/java_call.h"
#include "runtime/reflection.h"
#include "runtime/strings.h"

#include <unistd.h>

enum { MANAGEMENT_VERSION = 0x20040000 };

Object *management_construct(Thread *thread, Method *constructor, Value *arguments, uint32_t references) {
    jobject instance = constructor ? jni_local(thread, new_instance(thread, constructor->holder)) : NULL;
    if (!instance) return NULL;
    arguments[0] = value_object(jni_object(instance));
    for (unsigned slot = 1; slot < constructor->argument_slots; slot++)
        if (references >> slot & 1) arguments[slot] = value_object(handle_get((Handle)arguments[slot].bits));
    java_call(thread, constructor, arguments);
    return has_exception(thread) ? NULL : jni_object(instance);
}

int64_t management_uptime(int64_t nanoseconds) {
    return (nanoseconds - log_start_time()) / NANOSECONDS_PER_MILLISECOND;
}

static jint get_version(UNUSED JNIEnv *env) { return MANAGEMENT_VERSION; }

static jint get_optional_support(UNUSED JNIEnv *env, uint32_t *bits) {
    // From bit 0: thresholds, compile time, contention, own and others' processor time, monitors, synchronizers,
    // allocated memory and diagnostic commands.
    *bits = 0x1ff;
    return 0;
}

// Attributes.

enum {
    CLASSES_LOADED = 1,
    CLASSES_UNLOADED,
    THREADS_STARTED,
    THREADS_ALIVE,
    THREADS_PEAK,
    THREADS_DAEMON,
    START_TIME,
    COMPILE_TIME,
    COLLECTION_TIME,
    COLLECTION_COUNT,
    UPTIME,
    VERBOSE_COLLECTOR = 21,
    VERBOSE_CLASSES,
    TIMES_CONTENTION,
    REPORTS_PROCESSOR_TIME,
    REPORTS_ALLOCATION,
    FLAG_COUNT = 104,
    THREADS_INTERNAL = 109,
    PROCESS_ID = 201,
    PHYSICAL_MEMORY,
    EXTRA_ATTRIBUTES = 401,
    RESET_THREADS_PEAK = 801,
    RESET_CONTENTION_COUNT,
    RESET_CONTENTION_TIME,
    RESET_POOL_PEAK = 805,
};

static size_t flag_count(void) {
    size_t count = 0;
    while (flag_at(count)) count++;
    return count;
}

// -1 means that the VM keeps no such figure.
static jlong get_long(JNIEnv *env, jobject bean, jint attribute) {
    JNI_ENTER(env);
    switch (attribute) {
    case CLASSES_LOADED: return (jlong)statistics.classes_loaded;
    case CLASSES_UNLOADED: return (jlong)statistics.classes_unloaded;
    case THREADS_STARTED: return (jlong)statistics.threads_started;
    case THREADS_ALIVE: return statistics.threads_alive;
    case THREADS_PEAK: return statistics.threads_peak;
    case THREADS_DAEMON: return management_daemon_count(thread);
    case THREADS_INTERNAL: return management_internal_count(thread);
    case START_TIME: return statistics_start_milliseconds();
    case COMPILE_TIME: return statistics.compile_nanoseconds / NANOSECONDS_PER_MILLISECOND;
    case COLLECTION_TIME:
        return statistics.collection_nanoseconds[management_collector_of(jni_object(bean))] /
               NANOSECONDS_PER_MILLISECOND;
    case COLLECTION_COUNT: return (jlong)statistics.last[management_collector_of(jni_object(bean))].number;
    case UPTIME: return management_uptime(os_monotonic_nanoseconds());
    case FLAG_COUNT: return (jlong)flag_count();
    case PROCESS_ID: return getpid();
    case PHYSICAL_MEMORY: return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    case EXTRA_ATTRIBUTES: return EXTRA_ATTRIBUTE_COUNT;
    default: return -1;
    }
}

// Java asks these two before it asks for a figure. The figures cost nothing, so they are always kept.
static _Atomic bool hides_processor_time, hides_allocation;

static jboolean get_boolean(UNUSED JNIEnv *env, jint attribute) {
    switch (attribute) {
    case VERBOSE_COLLECTOR: return log_enabled(LOG_GC, LOG_INFO);
    case VERBOSE_CLASSES: return log_enabled(LOG_CLASS_LOAD, LOG_INFO);
    case TIMES_CONTENTION: return statistics.times_contention;
    case REPORTS_PROCESSOR_TIME: return !hides_processor_time;
    case REPORTS_ALLOCATION: return !hides_allocation;
    default: return false;
    }
}

static jboolean set_boolean(JNIEnv *env, jint attribute, jboolean value) {
    jboolean before = get_boolean(env, attribute);
    switch (attribute) {
    case VERBOSE_COLLECTOR: log_configure(value ? "gc=info" : "gc=warning"); break;
    case VERBOSE_CLASSES: log_configure(value ? "class+load=info" : "class+load=warning"); break;
    case TIMES_CONTENTION: statistics.times_contention = value; break;
    case REPORTS_PROCESSOR_TIME: hides_processor_time = !value; break;
    case REPORTS_ALLOCATION: hides_allocation = !value; break;
    default: break;
    }
    return before;
}

static jboolean reset_statistic(JNIEnv *env, jvalue subject, jint statistic) {
    JNI_ENTER(env);
    switch (statistic) {
    case RESET_THREADS_PEAK: statistics.threads_peak = statistics.threads_alive; return true;
    case RESET_CONTENTION_COUNT: management_reset_contention(thread, subject.j, true); return true;
    case RESET_CONTENTION_TIME: management_reset_contention(thread, subject.j, false); return true;
    case RESET_POOL_PEAK: management_reset_peak(jni_object(subject.l)); return true;
    default: return false;
    }
}

// Flags.

typedef struct FlagReport {
    jstring name; // null if there is no such flag
    jvalue value;
    enum { REPORT_BOOLEAN = 1, REPORT_STRING, REPORT_LONG, REPORT_DOUBLE } type;
    enum { ORIGIN_DEFAULT = 1, ORIGIN_COMMAND_LINE } origin;
    unsigned writeable : 1, external : 1;
    void *reserved[2];
} FlagReport;

static jobjectArray get_flag_names(JNIEnv *env) {
    JNI_ENTER(env);
    jobjectArray names = jni_local(thread, new_known_array(thread, KNOWN_STRING, (int32_t)flag_count()));
    for (size_t index = 0; flag_at(index) && !has_exception(thread); index++) {
        Object *name = string_from_c(thread, flag_at(index)->name);
        array_store(jni_object(names), index, name);
    }
    return names;
}

static const Flag *flag_named(const Object *name) {
    char *text = string_to_c(name);
    const Flag *flag = flag_find(text, strlen(text));
    string_free_c(text);
    return flag;
}

static void report_flag(Thread *thread, const Flag *flag, FlagReport *report) {
    const void *value = flag_value(flag);
    report->origin = flag_is_given(value) ? ORIGIN_COMMAND_LINE : ORIGIN_DEFAULT;
    report->external = true;
    report->writeable = flag_is_writable(flag);
    switch (flag->type) {
    case FLAG_TYPE_BOOL: report->type = REPORT_BOOLEAN, report->value.z = *(const FLAG_BOOL *)value; break;
    case FLAG_TYPE_INT:
    case FLAG_TYPE_SIZE: report->type = REPORT_LONG, report->value.j = *(const FLAG_INT *)value; break;
    case FLAG_TYPE_DOUBLE: report->type = REPORT_DOUBLE, report->value.d = *(const FLAG_DOUBLE *)value; break;
    case FLAG_TYPE_STRING:
        report->type = REPORT_STRING;
        report->value.l = jni_local(thread, string_from_c(thread, *(const FLAG_STRING *)value));
        break;
    }
    if (!has_exception(thread)) report->name = jni_local(thread, string_from_c(thread, flag->name));
}

// All of them if there are no names. Returns how many were found.
static jint get_flags(JNIEnv *env, jobjectArray names, FlagReport *reports, jint capacity) {
    JNI_ENTER(env);
    jint found = 0;
    size_t count = names ? (size_t)array_length(jni_object(names)) : flag_count();
    for (size_t index = 0; index < MINIMUM(count, (size_t)capacity) && !has_exception(thread); index++) {
        const Object *name = names ? array_load(jni_object(names), index) : NULL;
        if (names && !builtin_check_not_null(thread, name)) break;
        const Flag *flag = names ? flag_named(name) : flag_at(index);
        reports[index] = (FlagReport){0};
        if (flag) report_flag(thread, flag, &reports[index]);
        found += flag != NULL;
    }
    return has_exception(thread) ? 0 : found;
}

// Java has found the flag, and has parsed the value by its type.
static void set_flag(JNIEnv *env, jstring name, jvalue value) {
    JNI_ENTER(env);
    const Flag *flag = flag_named(jni_object(name));
    SCOPED_TEXT(text);
    if (flag->type == FLAG_TYPE_STRING) {
        if (!builtin_check_not_null(thread, jni_object(value.l))) return;
        char *string = string_to_system(jni_object(value.l));
        text_append(&text, string);
        string_free_c(string);
    } else {
        text_format(&text, "%ld", flag->type == FLAG_TYPE_BOOL ? value.z : value.j);
    }
    const char *refusal = flag_write(flag, text_string(&text));
    if (refusal) throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "%s %s", flag->name, refusal);
}

static jint dump_heap(JNIEnv *env, jstring file, UNUSED jboolean live_only) {
    JNI_ENTER(env);
    if (!builtin_check_not_null(thread, jni_object(file))) return -1;
    SCOPED_TEXT(report);
    char *path = string_to_system(jni_object(file));
    if (!heap_dump(thread, path, false, 0, &report))
        throw_new(thread, IO_EXCEPTION, "%.*s", (int)report.length - 1, report.bytes);
    string_free_c(path);
    return has_exception(thread) ? -1 : 0;
}

// The table.

static jobjectArray monitor_deadlocks(JNIEnv *env) { return management_deadlocks(env, true); }

// The JDK calls none of the empty slots.
static const void *const functions[] = {
    [2] = get_version,
    get_optional_support,
    management_thread_info,
    management_pools,
    management_managers,
    management_pool_usage,
    management_pool_peak,
    management_allocated_in_all,
    [10] = management_allocated,
    management_allocated_each,
    management_total_usage,
    get_long,
    get_boolean,
    set_boolean,
    [17] = monitor_deadlocks,
    [19] = get_flag_names,
    get_flags,
    management_internal_times,
    reset_statistic,
    management_set_sensor,
    management_set_threshold,
    management_pool_after_collection,
    management_extra_attributes,
    management_last_collection,
    management_processor_time,
    management_processor_times,
    [30] = dump_heap,
    management_deadlocks,
    set_flag,
    [34] = management_dump_threads,
    management_set_notifications,
    management_commands,
    management_describe_commands,
    management_describe_parameters,
    management_run_command,
    [40] = management_set_command_notifications,
};

JNIEXPORT const void *JNICALL JVM_GetManagement(jint version) {
    return version == MANAGEMENT_VERSION ? functions : NULL;
}
