// What ThreadMXBean says of platform threads. Their state is copied while they are stopped, and made into objects
// later.
#include "base/hash_table.h"
#include "base/vector.h"
#include "diag/locks.h"
#include "heap/heap.h"
#include "jdk/management.h"
#include "os/clock.h"
#include "runtime/allocation.h"
#include "runtime/backtrace.h"
#include "runtime/frame.h"
#include "runtime/java_call.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/monitor.h"
#include "runtime/reflection.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

#define THREAD_INFO "java/lang/management/ThreadInfo"

enum { IN_NATIVE_CODE = 0x400000, UNKNOWN_DEPTH = -1 };

static int64_t id_of(const Thread *subject) {
    const Object *java_thread = platform_thread_of(subject);
    return java_thread ? KNOWN_FIELD(int64_t, java_thread, OFFSET_THREAD_TID) : 0;
}

// The thread list is locked. The index is only a hint: a Thread is never freed, but is used again. It is made afresh
// when a live thread is missing from it.
static Thread *thread_with_id(Thread *thread, int64_t id) {
    static HashTable index = {.category = MEMORY_THREADS};
    if (id == 0) return thread;
    Thread *found = hash_table_get(&index, (void *)id);
    if (found && id_of(found) == id) return found;
    for (found = first_thread; found && id_of(found) != id;) found = found->next;
    if (!found) return NULL;
    hash_table_clear(&index);
    FOR_EACH_THREAD (each) {
        int64_t own = id_of(each);
        if (own) hash_table_put(&index, (void *)own, each);
    }
    return found;
}

static int64_t *long_elements(jlongArray array) { return array_data(jni_object(array), KIND_LONG); }

// Figures.

typedef int64_t Figure(const Thread *subject);

static int64_t user_time(const Thread *subject) { return os_cpu_nanoseconds_of(subject->os_id, false); }
static int64_t whole_time(const Thread *subject) { return os_cpu_nanoseconds_of(subject->os_id, true); }
static int64_t allocated(const Thread *subject) { return (int64_t)heap_allocated_by(&subject->mutator); }

static jlong figure_of_one(JNIEnv *env, int64_t id, Figure *figure) {
    JNI_ENTER(env);
    if (id == 0) return figure(thread);
    thread_list_lock(thread);
    const Thread *subject = thread_with_id(thread, id);
    int64_t value = subject ? figure(subject) : -1;
    thread_list_unlock();
    return value;
}

// Java makes both arrays the same length.
static void figure_of_each(JNIEnv *env, jlongArray ids, jlongArray values, Figure *figure) {
    JNI_ENTER(env);
    thread_list_lock(thread);
    for (int32_t index = 0; index < array_length(jni_object(ids)); index++) {
        const Thread *subject = thread_with_id(thread, long_elements(ids)[index]);
        long_elements(values)[index] = subject ? figure(subject) : -1;
    }
    thread_list_unlock();
}

jlong management_processor_time(JNIEnv *env, jlong id, jboolean with_system) {
    return figure_of_one(env, id, with_system ? whole_time : user_time);
}

void management_processor_times(JNIEnv *env, jlongArray ids, jlongArray times, jboolean with_system) {
    figure_of_each(env, ids, times, with_system ? whole_time : user_time);
}

jlong management_allocated(JNIEnv *env, jlong id) { return figure_of_one(env, id, allocated); }

void management_allocated_each(JNIEnv *env, jlongArray ids, jlongArray sizes) {
    figure_of_each(env, ids, sizes, allocated);
}

static int64_t sum_over_threads(Thread *thread, Figure *figure, const _Atomic uint64_t *of_ended_threads) {
    thread_list_lock(thread);
    int64_t sum = of_ended_threads ? (int64_t)*of_ended_threads : 0;
    FOR_EACH_THREAD (each) sum += figure(each);
    thread_list_unlock();
    return sum;
}

jlong management_allocated_in_all(JNIEnv *env) {
    JNI_ENTER(env);
    return sum_over_threads(thread, allocated, &statistics.allocated_by_ended_threads);
}

static int64_t is_daemon(const Thread *subject) {
    const Object *java_thread = platform_thread_of(subject);
    return java_thread && KNOWN_FIELD(bool, known_load(java_thread, OFFSET_THREAD_HOLDER), OFFSET_THREAD_HOLDER_DAEMON);
}

int64_t management_daemon_count(Thread *thread) { return sum_over_threads(thread, is_daemon, NULL); }

static int64_t is_internal(const Thread *subject) { return subject->name && !platform_thread_of(subject); }

int64_t management_internal_count(Thread *thread) { return sum_over_threads(thread, is_internal, NULL); }

// Java makes both arrays the same length. The names are constants, and become strings once the list is unlocked.
jint management_internal_times(JNIEnv *env, jobjectArray names, jlongArray times) {
    JNI_ENTER(env);
    VECTOR(const char *) found = {.category = MEMORY_RUNTIME};
    thread_list_lock(thread);
    FOR_EACH_THREAD (each) {
        if (!is_internal(each) || !each->os_id || (int32_t)found.count == array_length(jni_object(times))) continue;
        long_elements(times)[found.count] = whole_time(each);
        VECTOR_PUSH(&found, each->name);
    }
    thread_list_unlock();
    uint32_t count = 0;
    for (Object *name; count < found.count && (name = string_from_c(thread, found.items[count])) != NULL; count++)
        array_store(jni_object(names), count, name);
    VECTOR_FREE(&found);
    return (jint)count;
}

void management_reset_contention(Thread *thread, int64_t id, bool counts) {
    thread_list_lock(thread);
    const Thread *only = thread_with_id(thread, id);
    FOR_EACH_THREAD (each) {
        if (id && each != only) continue;
        if (counts)
            each->blocked.count = each->waited.count = 0;
        else
            each->blocked.nanoseconds = each->waited.nanoseconds = 0;
    }
    thread_list_unlock();
}

typedef VECTOR(Handle) HandleVector;

// Frees the vector.
static Handle array_of_handles(Thread *thread, KnownClass component, HandleVector *handles) {
    Object *array = has_exception(thread) ? NULL : new_known_array(thread, component, (int32_t)handles->count);
    for (uint32_t index = 0; array && index < handles->count; index++)
        array_store(array, index, *handles->items[index]);
    VECTOR_FREE(handles);
    return handle_new_or_null(thread, array);
}

static void record_deadlocked(Thread *member, UNUSED Thread *holder, UNUSED bool opens_cycle, void *deadlocked) {
    VECTOR_PUSH((HandleVector *)deadlocked, handle_new(thread_current(), member->carrier_thread));
}

jobjectArray management_deadlocks(JNIEnv *env, jboolean monitors_only) {
    JNI_ENTER(env);
    HandleVector deadlocked = {.category = MEMORY_THREADS};
    world_stop(thread, "FindDeadlocks");
    deadlocks_visit(monitors_only, record_deadlocked, &deadlocked);
    world_resume(thread);
    return deadlocked.count ? (jobjectArray)array_of_handles(thread, KNOWN_THREAD, &deadlocked) : NULL;
}

// Snapshots.

typedef struct Request {
    int32_t depth; // -1 for all
    bool monitors, synchronizers;
} Request;

typedef struct Snapshot {
    Handle java_thread; // null if it is not alive
    Handle awaited, awaited_thread;
    int32_t status, depth;
    Stoppages blocked, waited;
    StackSample *stack;
    HandleVector monitors, synchronizers;
    VECTOR(int32_t) monitor_depths;
} Snapshot;

static int32_t depth_of_lock(const Thread *subject, const Object *object, int32_t limit) {
    int32_t depth = 0;
    for (Activation each = activation_first_of_carrier(subject); each.method; activation_next(&each)) {
        if (method_is_hidden_frame(each.method)) continue;
        if (depth == limit) break;
        if (activation_holds_lock(&each, object)) return depth;
        depth++;
    }
    return UNKNOWN_DEPTH;
}

static void record_monitor(Object **slot, void *context) {
    Snapshot *snapshot = context;
    const Thread *subject = java_thread_vm_thread(*snapshot->java_thread);
    VECTOR_PUSH(&snapshot->monitors, handle_new(thread_current(), *slot));
    VECTOR_PUSH(&snapshot->monitor_depths, depth_of_lock(subject, *slot, snapshot->depth));
}

static bool is_in_native_code(const Thread *subject) {
    const Method *method = activation_first_of_carrier(subject).method;
    return java_thread_status(subject) == THREAD_RUNNABLE && subject != thread_current() && method &&
           method->access & ACC_NATIVE && method->native_binding;
}

static void copy_stoppages(Snapshot *snapshot, const Thread *subject, ThreadStatus status) {
    snapshot->blocked = subject->blocked;
    snapshot->waited = subject->waited;
    int64_t since = __atomic_load_n(&subject->stopped_since, __ATOMIC_RELAXED);
    if (since)
        (status == THREAD_BLOCKED ? &snapshot->blocked : &snapshot->waited)->nanoseconds +=
            os_monotonic_nanoseconds() - since;
}

static void take_snapshot(Thread *thread, Snapshot *snapshot, Thread *subject, Request request,
                          const HashTable *owners) {
    *snapshot = (Snapshot){
        .java_thread = handle_new(thread, subject->carrier_thread),
        .awaited = handle_new(thread, awaited_object(subject)),
        .awaited_thread = handle_new(thread, awaited_thread(subject, owners)),
        .status = (int32_t)java_thread_status(subject) | (is_in_native_code(subject) ? IN_NATIVE_CODE : 0),
        .stack = stack_sample_take(request.depth ? activation_first_of_carrier(subject) : (Activation){0}, false),
    };
    copy_stoppages(snapshot, subject, java_thread_status(subject));
    snapshot->depth = stack_sample_truncate(snapshot->stack, request.depth);
    if (request.monitors) monitors_visit_held(subject, record_monitor, snapshot);
}

typedef VECTOR(Snapshot) SnapshotVector;

static void record_synchronizer(Object *object, void *context) {
    const Object *owner = synchronizer_owner(object);
    if (!owner) return;
    VECTOR_FOR_EACH (snapshot, (SnapshotVector *)context)
        if (handle_get(snapshot->java_thread) == owner)
            VECTOR_PUSH(&snapshot->synchronizers, handle_new(thread_current(), object));
}

// Reads the state of a thread that goes on meanwhile; no monitor is freed while the list is locked. It gives up if the
// state changes, if frames must tell whether it is in native code, or if a monitor's owner must be found.
static bool glance(Thread *thread, Snapshot *snapshot, const Thread *subject) {
    Object *java_thread = platform_thread_of(subject);
    if (!java_thread) return false;
    const Object *holder = known_load(java_thread, OFFSET_THREAD_HOLDER);
    ThreadStatus status = KNOWN_FIELD(_Atomic int32_t, holder, OFFSET_THREAD_HOLDER_THREAD_STATUS);
    const struct Monitor *monitor = __atomic_load_n(&subject->blocked_on, __ATOMIC_ACQUIRE);
    if (status == THREAD_RUNNABLE ? monitor || thread_is_safe(subject) : monitor && monitor_is_taken(monitor))
        return false;
    Object *awaited = monitor ? monitor_object(monitor) : park_blocker(java_thread, status);
    atomic_thread_fence(memory_order_acquire);
    if ((int32_t)status != KNOWN_FIELD(_Atomic int32_t, holder, OFFSET_THREAD_HOLDER_THREAD_STATUS)) return false;
    *snapshot = (Snapshot){.java_thread = handle_new(thread, java_thread),
                           .awaited = handle_new(thread, awaited),
                           .awaited_thread = handle_new(thread, monitor ? NULL : synchronizer_owner(awaited)),
                           .status = (int32_t)status,
                           .stack = stack_sample_take((Activation){0}, false)};
    copy_stoppages(snapshot, subject, status);
    return true;
}

// Stops no other thread. That will not do for the frames of a running one, or if the owners of locks must be found.
static bool snapshot_alone(Thread *thread, Snapshot *snapshot, int64_t id, Request request) {
    if (request.monitors || request.synchronizers) return false;
    thread_list_lock(thread);
    Thread *subject = thread_with_id(thread, id);
    bool is_done = !subject || (!request.depth && glance(thread, snapshot, subject));
    if (!is_done && (subject == thread || thread_try_hold(subject))) {
        is_done = id_of(subject) == id && !(subject->blocked_on && monitor_is_taken(subject->blocked_on));
        if (is_done) take_snapshot(thread, snapshot, subject, request, &(HashTable){0});
        if (subject != thread) thread_let_go(subject);
    }
    thread_list_unlock();
    return is_done;
}

// One for each id, or without ids one for each thread.
static SnapshotVector take_snapshots(Thread *thread, jlongArray ids, Request request) {
    SnapshotVector snapshots = {.category = MEMORY_THREADS};
    if (ids && array_length(jni_object(ids)) == 1) {
        VECTOR_RESIZE(&snapshots, 1);
        if (snapshot_alone(thread, snapshots.items, long_elements(ids)[0], request)) return snapshots;
    }
    VECTOR(Thread *) subjects = {.category = MEMORY_THREADS};
    world_stop(thread, "ThreadDump");
    for (int32_t index = 0; ids && index < array_length(jni_object(ids)); index++)
        VECTOR_PUSH(&subjects, thread_with_id(thread, long_elements(ids)[index]));
    FOR_EACH_THREAD (each)
        if (!ids && platform_thread_of(each)) VECTOR_PUSH(&subjects, each);

    HashTable owners = monitor_owners();
    VECTOR_RESIZE(&snapshots, subjects.count);
    for (uint32_t index = 0; index < subjects.count; index++)
        if (subjects.items[index])
            take_snapshot(thread, &snapshots.items[index], subjects.items[index], request, &owners);
    if (request.synchronizers) heap_for_each_object(record_synchronizer, &snapshots);
    world_resume(thread);
    hash_table_free(&owners);
    VECTOR_FREE(&subjects);
    return snapshots;
}

static Value milliseconds_stopped(Stoppages stoppages) {
    return value_long(statistics.times_contention ? stoppages.nanoseconds / NANOSECONDS_PER_MILLISECOND : -1);
}

// Frees what the snapshot holds, even if an exception is pending.
static Object *thread_info(Thread *thread, Method *constructor, Snapshot *snapshot) {
    if (!snapshot->java_thread) return NULL;
    HANDLE_SCOPE(thread);
    Handle stack = handle_new(thread, stack_sample_to_elements(thread, snapshot->stack));
    Handle monitors = array_of_handles(thread, KNOWN_OBJECT, &snapshot->monitors);
    Handle synchronizers = array_of_handles(thread, KNOWN_OBJECT, &snapshot->synchronizers);
    uint32_t count = snapshot->monitor_depths.count;
    Object *depths = has_exception(thread) ? NULL : new_primitive_array(thread, KIND_INT, (int32_t)count);
    if (depths && count) memcpy(array_data(depths, KIND_INT), snapshot->monitor_depths.items, count * sizeof(int32_t));
    VECTOR_FREE(&snapshot->monitor_depths);
    if (!depths) return NULL;

#define HANDLE(handle) {.bits = (uintptr_t)(handle)}
    Value arguments[] = {[1] = HANDLE(snapshot->java_thread),
                         value_int(snapshot->status),
                         HANDLE(snapshot->awaited),
                         HANDLE(snapshot->awaited_thread),
                         [5] = value_long(snapshot->blocked.count),
                         [7] = milliseconds_stopped(snapshot->blocked),
                         [9] = value_long(snapshot->waited.count),
                         [11] = milliseconds_stopped(snapshot->waited),
                         [13] = HANDLE(stack),
                         HANDLE(monitors),
                         HANDLE(handle_new(thread, depths)),
                         HANDLE(synchronizers)};
#undef HANDLE
    return management_construct(thread, constructor, arguments, 1 << 1 | 3 << 3 | 15 << 13);
}

// Fills `infos`, or a new array if that is null.
static jobjectArray describe_threads(JNIEnv *env, jlongArray ids, Request request, jobjectArray infos) {
    JNI_ENTER(env);
    static Method *_Atomic constructor;
    if (!constructor) {
        Method *found = boot_method(thread, THREAD_INFO, "<init>",
                                    "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ"
                                    "[Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V");
        if (!found) return NULL;
        constructor = found;
    }
    SnapshotVector snapshots = take_snapshots(thread, ids, request);
    if (!infos) infos = jni_local(thread, new_array_of(thread, constructor->holder, (int32_t)snapshots.count));
    for (uint32_t index = 0; index < snapshots.count; index++) {
        Object *info = thread_info(thread, constructor, &snapshots.items[index]);
        if (info) array_store(jni_object(infos), index, info);
    }
    VECTOR_FREE(&snapshots);
    return infos;
}

jint management_thread_info(JNIEnv *env, jlongArray ids, jint depth, jobjectArray infos) {
    describe_threads(env, ids, (Request){.depth = depth}, infos);
    return 0;
}

jobjectArray management_dump_threads(JNIEnv *env, jlongArray ids, jboolean monitors, jboolean synchronizers,
                                     jint depth) {
    return describe_threads(env, ids, (Request){depth, monitors, synchronizers}, NULL);
}
