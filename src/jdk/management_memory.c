// The beans of memory pools and their managers, and the thread that tells their listeners of collections.
//
// The collector writes its records with the world stopped, so a running thread reads them whole without a lock.
#include "base/flags.h"
#include "base/symbol.h"
#include "heap/heap.h"
#include "heap/root_set.h"
#include "jdk/management.h"
#include "os/clock.h"
#include "os/os_thread.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/java_thread.h"
#include "runtime/loading.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

#define HELPER "sun/management/ManagementFactoryHelper"
#define COLLECTOR_BEAN "com/sun/management/internal/GarbageCollectorExtImpl"
#define USAGE "java/lang/management/MemoryUsage"

enum { MANAGER_COUNT = COLLECTOR_COUNT + 2 };

// The collectors come first.
static const MemoryManager *manager_at(size_t index) {
    static const MemoryManager others[] = {{"Metaspace Manager", POOL_BIT(METASPACE) | POOL_BIT(CLASS_SPACE), NULL},
                                           {"CodeCacheManager", POOL_BIT(CODE), NULL}};
    return index < COLLECTOR_COUNT ? &statistics.names->beans[index] : &others[index - COLLECTOR_COUNT];
}

// Root slots, made on demand.
static _Atomic Handle pool_beans[POOL_COUNT], manager_beans[MANAGER_COUNT];

static bool is_heap_pool(Pool pool) { return HEAP_POOLS >> pool & 1; }

static Object *make_pool_bean(Thread *thread, size_t pool) {
    Method *create = boot_method(thread, HELPER, "createMemoryPool",
                                 "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;");
    Object *name = create ? string_from_c(thread, statistics_pool_name((Pool)pool)) : NULL;
    if (!name) return NULL;
    // A threshold of -1 is not supported. Only the old generation stays as it is between collections.
    return JAVA_CALL(thread, create, value_object(name), value_int(is_heap_pool((Pool)pool)),
                     value_long(pool == POOL_OLD ? 0 : -1), value_void(), value_long(is_heap_pool((Pool)pool) ? 0 : -1),
                     value_void())
        .as_object;
}

static Method *collector_factory(Thread *thread) {
    // The first of these is in the module jdk.management, which a run may lack.
    bool is_extended = class_try_load(thread, boot_loader, SYMBOL(COLLECTOR_BEAN));
    if (has_exception(thread)) return NULL;
    return boot_method(thread, is_extended ? COLLECTOR_BEAN : HELPER, "createGarbageCollector",
                       "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/management/GarbageCollectorMXBean;");
}

static Object *make_manager_bean(Thread *thread, size_t manager) {
    Method *create = manager < COLLECTOR_COUNT
                         ? collector_factory(thread)
                         : boot_method(thread, HELPER, "createMemoryManager",
                                       "(Ljava/lang/String;)Ljava/lang/management/MemoryManagerMXBean;");
    Object *name = create ? string_from_c(thread, manager_at(manager)->name) : NULL;
    return name ? JAVA_CALL(thread, create, value_object(name), value_object(NULL)).as_object : NULL;
}

typedef Object *BeanMaker(Thread *thread, size_t index);

static Object *bean_at(Thread *thread, _Atomic Handle *beans, size_t index, BeanMaker *make) {
    if (beans[index]) return *beans[index];
    Object *bean = make(thread, index);
    if (has_exception(thread)) return NULL;
    Handle none = NULL, root = root_allocate(&vm_roots, bean);
    if (!atomic_compare_exchange_strong(&beans[index], &none, root)) root_free(root);
    return *beans[index];
}

// An array of the beans that have their bit in `wanted`.
static jobjectArray list_beans(Thread *thread, const Symbol *type, _Atomic Handle *beans, unsigned wanted,
                               BeanMaker *make) {
    Class *class = class_load(thread, boot_loader, type);
    jobjectArray array = class ? jni_local(thread, new_array_of(thread, class, __builtin_popcount(wanted))) : NULL;
    for (size_t filled = 0; wanted && !has_exception(thread); wanted &= wanted - 1) {
        Object *bean = bean_at(thread, beans, (size_t)__builtin_ctz(wanted), make);
        array_store(jni_object(array), filled++, bean);
    }
    return array;
}

static size_t index_of(_Atomic Handle *beans, size_t count, const Object *bean) {
    for (size_t index = 0; index < count; index++)
        if (bean && handle_get(beans[index]) == bean) return index;
    FATAL("a management bean is not the VM's own");
}

static Pool pool_of(const Object *bean) { return (Pool)index_of(pool_beans, POOL_COUNT, bean); }

Collector management_collector_of(const Object *bean) {
    return (Collector)index_of(manager_beans, COLLECTOR_COUNT, bean);
}

jobjectArray management_pools(JNIEnv *env, jobject manager) {
    JNI_ENTER(env);
    unsigned wanted = manager ? manager_at(index_of(manager_beans, MANAGER_COUNT, jni_object(manager)))->pools : 0;
    for (Pool pool = 0; !manager && pool < POOL_COUNT; pool++)
        if (statistics_pool_name(pool)) wanted |= 1u << pool;
    return list_beans(thread, SYMBOL("java/lang/management/MemoryPoolMXBean"), pool_beans, wanted, make_pool_bean);
}

jobjectArray management_managers(JNIEnv *env, jobject pool) {
    JNI_ENTER(env);
    unsigned wanted = 0;
    for (size_t index = 0; index < MANAGER_COUNT; index++)
        if (pool ? manager_at(index)->pools >> pool_of(jni_object(pool)) & 1 : manager_at(index)->name != NULL)
            wanted |= 1u << index;
    return list_beans(thread, SYMBOL("java/lang/management/MemoryManagerMXBean"), manager_beans, wanted,
                      make_manager_bean);
}

// Usage.

// Figures that other threads change are read one after another, so they are put in order here.
static jobject usage_object(Thread *thread, size_t initial, Usage usage) {
    size_t committed = MAXIMUM(usage.used, usage.committed);
    Value arguments[9] = {[1].bits = initial,
                          [3].bits = usage.used,
                          [5].bits = committed,
                          [7].bits = usage.maximum ? MAXIMUM(usage.maximum, committed) : UINT64_MAX};
    Method *constructor = boot_method(thread, USAGE, "<init>", "(JJJJ)V");
    return jni_local(thread, management_construct(thread, constructor, arguments, 0));
}

static jobject pool_usage_object(Thread *thread, Usage usage) { return usage_object(thread, 0, usage); }

jobject management_pool_usage(JNIEnv *env, jobject pool) {
    JNI_ENTER(env);
    return pool_usage_object(thread, statistics_measure(pool_of(jni_object(pool))));
}

jobject management_pool_peak(JNIEnv *env, jobject bean) {
    JNI_ENTER(env);
    Pool pool = pool_of(jni_object(bean));
    statistics_measure(pool);
    return pool_usage_object(thread, statistics.peak[pool]);
}

void management_reset_peak(const Object *bean) { statistics.peak[pool_of(bean)] = statistics_measure(pool_of(bean)); }

jobject management_pool_after_collection(JNIEnv *env, jobject bean) {
    JNI_ENTER(env);
    Pool pool = pool_of(jni_object(bean));
    if (!is_heap_pool(pool)) return NULL;
    const CollectionRecord *last = &statistics.last[COLLECTOR_FULL];
    for (Collector each = 0; each < COLLECTOR_COUNT; each++)
        if (manager_at(each)->pools >> pool & 1 && statistics.last[each].end > last->end) last = &statistics.last[each];
    return pool_usage_object(thread, last->after[pool]);
}

jobject management_total_usage(JNIEnv *env, jboolean of_heap) {
    JNI_ENTER(env);
    if (of_heap)
        return usage_object(thread, flags.InitialHeapSize, (Usage){heap_used(), heap_committed(), heap_maximum()});
    Usage total = {0};
    for (Pool pool = 0; pool < POOL_COUNT; pool++) {
        if (is_heap_pool(pool)) continue;
        Usage usage = statistics_measure(pool);
        total.used += usage.used;
        total.committed += usage.committed;
    }
    return usage_object(thread, 0, total);
}

// Collections.

jint management_extra_attributes(UNUSED JNIEnv *env, UNUSED jobject collector, ExtraAttribute *attributes,
                                 jint capacity) {
    if (capacity < EXTRA_ATTRIBUTE_COUNT) return 0;
    attributes[0] = (ExtraAttribute){"GcThreadCount", 'I', "Number of GC threads"};
    return EXTRA_ATTRIBUTE_COUNT;
}

static bool fill_usages(Thread *thread, jobjectArray array, const Usage *usages) {
    size_t filled = 0;
    for (Pool pool = 0; pool < POOL_COUNT && !has_exception(thread); pool++) {
        if (!statistics_pool_name(pool)) continue;
        jobject usage = pool_usage_object(thread, usages[pool]);
        array_store(jni_object(array), filled++, jni_object(usage));
    }
    return !has_exception(thread);
}

// While the notifier is in its call to Java, the collection that it speaks of stands for its collector's last.
static _Thread_local const CollectionRecord *announced;

void management_last_collection(JNIEnv *env, jobject bean, CollectionReport *report) {
    JNI_ENTER(env);
    CollectionRecord record = announced ? *announced : statistics.last[management_collector_of(jni_object(bean))];
    report->number = (jlong)record.number;
    if (!record.number) return;
    report->start = management_uptime(record.start);
    report->end = management_uptime(record.end);
    report->extra_count = MINIMUM(report->capacity, EXTRA_ATTRIBUTE_COUNT);
    if (report->extra_count) report->extra_values[0].i = (jint)MAXIMUM(flags.ParallelGCThreads, 1);
    if (fill_usages(thread, report->before, record.before)) fill_usages(thread, report->after, record.after);
}

// Notifications.

enum { USAGE_HIGH = 901, USAGE_LOW, COLLECTION_HIGH, COLLECTION_LOW };

typedef struct Sensor {
    _Atomic Handle object;
    _Atomic size_t threshold; // 0 is off
    bool is_on;               // the notifier's own
} Sensor;

static Sensor usage_sensors[POOL_COUNT], collection_sensors[POOL_COUNT];
static _Atomic bool announces[COLLECTOR_COUNT];
static _Atomic uint32_t notifier_work; // a futex

static void wake_notifier(void) {
    notifier_work++;
    futex_wake_one(&notifier_work);
}

// A usage sensor fires when it crosses its threshold; one that `repeats` fires each time that it is above it.
static void update_sensor(Thread *thread, Sensor *sensor, Usage usage, bool repeats) {
    bool is_above = sensor->threshold && usage.used >= sensor->threshold;
    if (!sensor->object || (is_above == sensor->is_on && !(is_above && repeats))) return;
    sensor->is_on = is_above;
    Method *method = is_above ? boot_method(thread, "sun/management/Sensor", "trigger", "(IL" USAGE ";)V")
                              : boot_method(thread, "sun/management/Sensor", "clear", "(I)V");
    jobject figures = method ? pool_usage_object(thread, usage) : NULL;
    if (figures)
        JAVA_CALL(thread, method, value_object(*sensor->object), value_int(is_above),
                  value_object(jni_object(figures)));
    exception_take(thread);
}

static void announce(Thread *thread, const CollectionRecord *record) {
    Handle bean = manager_beans[record->collector];
    Method *describe = boot_method(thread, COLLECTOR_BEAN, "getLastGcInfo", "()Lcom/sun/management/GcInfo;");
    if (!describe) return;
    Method *notify =
        boot_method(thread, COLLECTOR_BEAN, "createGCNotification",
                    "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V");
    const char *texts[] = {manager_at(record->collector)->name, manager_at(record->collector)->action, record->cause};
    jobject strings[COUNT_OF(texts)];
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        if (has_exception(thread)) return;
        strings[index] = jni_local(thread, string_from_c(thread, texts[index]));
    }
    if (has_exception(thread)) return;
    announced = record;
    Value info = JAVA_CALL(thread, describe, value_object(*bean));
    announced = NULL;
    if (has_exception(thread)) return;
    JAVA_CALL(thread, notify, value_object(*bean), value_long(os_realtime_milliseconds()), value_void(),
              value_object(jni_object(strings[0])), value_object(jni_object(strings[1])),
              value_object(jni_object(strings[2])), info);
}

static void report_collection(Thread *thread, CollectionRecord record) {
    HANDLE_SCOPE(thread);
    for (Pool pool = 0; pool < POOL_COUNT; pool++) {
        update_sensor(thread, &usage_sensors[pool], record.after[pool], false);
        if (manager_at(record.collector)->pools >> pool & 1)
            update_sensor(thread, &collection_sensors[pool], record.after[pool], true);
    }
    if (announces[record.collector]) announce(thread, &record);
    exception_take(thread);
}

// If listeners are slower than the collector, they miss the oldest collections.
static void run_notifier(Thread *thread, void *first_collection) {
    // No other notifier is ever started, so this one outlasts a full heap.
    while (!java_thread_adopt(thread, system_thread_group(), thread->name, true)) {
        exception_take(thread);
        SAFE_REGION(thread);
        os_thread_sleep(100 * NANOSECONDS_PER_MILLISECOND);
    }
    for (uint64_t next = (uintptr_t)first_collection;;) {
        uint32_t seen = notifier_work;
        for (; next < statistics.collections; next++)
            if (statistics.collections - next <= RECENT_COLLECTIONS)
                report_collection(thread, statistics.recent[next % RECENT_COLLECTIONS]);
        HANDLE_SCOPE(thread);
        update_sensor(thread, &usage_sensors[POOL_OLD], statistics_measure(POOL_OLD), false);
        SAFE_REGION(thread);
        futex_wait(&notifier_work, seen, NO_DEADLINE);
    }
}

static void start_notifier(Thread *thread) {
    if (atomic_exchange(&statistics.after_collection, wake_notifier)) {
        wake_notifier();
    } else if (!thread_start_internal("Notification Thread", 0, run_notifier, (void *)statistics.collections)) {
        statistics.after_collection = NULL;
        throw_out_of_memory(thread, "unable to create native thread");
    }
}

static Sensor *sensor_of(jobject pool, jint threshold_type) {
    return &(threshold_type <= USAGE_LOW ? usage_sensors : collection_sensors)[pool_of(jni_object(pool))];
}

// Java does this once for each sensor, before it sets a threshold.
void management_set_sensor(JNIEnv *env, jobject pool, jint threshold_type, jobject sensor) {
    JNI_ENTER(env);
    sensor_of(pool, threshold_type)->object = root_allocate(&vm_roots, jni_object(sensor));
}

// Java gives the high and the low threshold the same value.
jlong management_set_threshold(JNIEnv *env, jobject pool, jint threshold_type, jlong bytes) {
    JNI_ENTER(env);
    size_t before = atomic_exchange(&sensor_of(pool, threshold_type)->threshold, (size_t)bytes);
    start_notifier(thread);
    return (jlong)before;
}

void management_set_notifications(JNIEnv *env, jobject collector, jboolean enabled) {
    JNI_ENTER(env);
    announces[management_collector_of(jni_object(collector))] = enabled;
    if (enabled) start_notifier(thread);
}
