// The functions behind java.lang.management, which the JDK reaches through the table of JVM_GetManagement. The numbers
// and the layouts here are those of the JDK's libmanagement.
#pragma once

#include "base/statistics.h"
#include "jdk/jni_support.h"
#include "model/method.h"

// Runs a constructor. arguments[0] is set here, and `references` says which of the other slots hold a Handle.
Object *management_construct(Thread *thread, Method *constructor, Value *arguments, uint32_t references);
int64_t management_uptime(int64_t monotonic_nanoseconds); // in milliseconds

// Memory.

typedef struct CollectionReport {
    jlong number, start, end;
    jobjectArray before, after;
    jint capacity;
    jvalue *extra_values;
    jint extra_count;
} CollectionReport;

typedef struct ExtraAttribute {
    const char *name;
    char type;
    const char *description;
} ExtraAttribute;

enum { EXTRA_ATTRIBUTE_COUNT = 1 };

jobjectArray management_pools(JNIEnv *env, jobject manager);
jobjectArray management_managers(JNIEnv *env, jobject pool);
jobject management_pool_usage(JNIEnv *env, jobject pool);
jobject management_pool_peak(JNIEnv *env, jobject pool);
jobject management_pool_after_collection(JNIEnv *env, jobject pool);
jobject management_total_usage(JNIEnv *env, jboolean of_heap);
void management_set_sensor(JNIEnv *env, jobject pool, jint threshold_type, jobject sensor);
jlong management_set_threshold(JNIEnv *env, jobject pool, jint threshold_type, jlong bytes);
void management_set_notifications(JNIEnv *env, jobject collector, jboolean enabled);
jint management_extra_attributes(JNIEnv *env, jobject collector, ExtraAttribute *attributes, jint capacity);
void management_last_collection(JNIEnv *env, jobject collector, CollectionReport *report);
// For a running thread. The beans must be the VM's own.
Collector management_collector_of(const Object *bean);
void management_reset_peak(const Object *pool);

// Threads. An id of 0 is the calling thread, and a figure of -1 that of a thread that is not alive.

jint management_thread_info(JNIEnv *env, jlongArray ids, jint depth, jobjectArray infos);
jobjectArray management_dump_threads(JNIEnv *env, jlongArray ids, jboolean monitors, jboolean synchronizers,
                                     jint depth);
jobjectArray management_deadlocks(JNIEnv *env, jboolean monitors_only);
jlong management_processor_time(JNIEnv *env, jlong id, jboolean with_system);
void management_processor_times(JNIEnv *env, jlongArray ids, jlongArray times, jboolean with_system);
jlong management_allocated(JNIEnv *env, jlong id);
void management_allocated_each(JNIEnv *env, jlongArray ids, jlongArray sizes);
jlong management_allocated_in_all(JNIEnv *env);
// For a running thread.
int64_t management_daemon_count(Thread *thread);
int64_t management_internal_count(Thread *thread);
jint management_internal_times(JNIEnv *env, jobjectArray names, jlongArray times);
void management_reset_contention(Thread *thread, int64_t id, bool counts); // or else the times; id 0 is every thread

// Diagnostic commands.

typedef struct CommandReport CommandReport;
typedef struct ParameterReport ParameterReport;

jobjectArray management_commands(JNIEnv *env);
void management_describe_commands(JNIEnv *env, jobjectArray names, CommandReport *reports);
void management_describe_parameters(JNIEnv *env, jstring name, ParameterReport *reports, jint capacity);
jstring management_run_command(JNIEnv *env, jstring line);
void management_set_command_notifications(JNIEnv *env, jboolean enabled);
