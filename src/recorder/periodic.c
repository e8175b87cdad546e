#include "recorder/periodic.h"

#include "base/flags.h"
#include "base/statistics.h"
#include "diag/identity.h"
#include "diag/thread_dump.h"
#include "heap/heap.h"
#include "os/clock.h"
#include "os/limits.h"
#include "recorder/occurrences.h"
#include "runtime/safepoint.h"

#include <unistd.h>

static void emit_identity(Occasion occasion) {
    SCOPED_TEXT(options);
    identity_append_options(&options);
    EMIT(JVMInformation, occasion, vm_identity.name, vm_identity.version, options.bytes, vm_identity.command,
         statistics_start_milliseconds(), getpid());
}

static void emit_flags(EventName name, Occasion occasion) {
    static const EventName events[] = {[FLAG_TYPE_BOOL] = EVENT_BooleanFlag,
                                       [FLAG_TYPE_INT] = EVENT_LongFlag,
                                       [FLAG_TYPE_SIZE] = EVENT_UnsignedLongFlag,
                                       [FLAG_TYPE_DOUBLE] = EVENT_DoubleFlag,
                                       [FLAG_TYPE_STRING] = EVENT_StringFlag};
    const Flag *flag;
    for (size_t index = 0; (flag = flag_at(index)); index++) {
        if (!flag->has_effect || events[flag->type] != name) continue;
        const void *value = flag_value(flag);
        // The five events differ only in the type of one word.
        LongFlagFields fields = {flag->name, 0, flag_is_given(value) ? "Command line" : "Default"};
        memcpy(&fields.value, value, flag->type == FLAG_TYPE_BOOL ? sizeof(bool) : sizeof fields.value);
        event_write(name, occasion, &fields);
    }
}

// Threads.

static void emit_thread_statistics(Thread *thread, Occasion occasion) {
    int64_t daemons = 0;
    thread_list_lock(thread);
    FOR_EACH_THREAD (each) daemons += each->carrier_thread && !each->keeps_vm_alive;
    thread_list_unlock();
    EMIT(JavaThreadStatistics, occasion, statistics.threads_alive, daemons, (int64_t)statistics.threads_started,
         statistics.threads_peak);
}

static void emit_thread_allocations(Thread *thread, Occasion occasion) {
    world_stop(thread, "JFRPeriodicEvent");
    FOR_EACH_THREAD (each)
        if (each->carrier_thread)
            EMIT(ThreadAllocationStatistics, occasion, (int64_t)heap_allocated_by(&each->mutator),
                 each->carrier_thread);
    world_resume(thread);
}

static void emit_thread_dump(Thread *thread, Occasion occasion) {
    SCOPED_TEXT(dump);
    thread_dump(thread, false, &dump);
    EMIT(ThreadDump, occasion, dump.bytes);
}

typedef struct ThreadTimes {
    int64_t user, total, taken_at;
} ThreadTimes;

// A load is a share of all processors. A thread has none the first time that it is seen.
static void emit_thread_loads(Thread *thread, Occasion occasion) {
    static HashTable earlier; // ThreadTimes by os_id; the class library asks for one event at a time
    HashTable current = {.category = MEMORY_RUNTIME};
    thread_list_lock(thread);
    FOR_EACH_THREAD (each) {
        const void *key = (const void *)(uintptr_t)each->os_id;
        if (!key || !each->carrier_thread) continue;
        ThreadTimes now = {os_cpu_nanoseconds_of(each->os_id, false), os_cpu_nanoseconds_of(each->os_id, true),
                           os_monotonic_nanoseconds()};
        hash_table_put(&current, key, memory_duplicate(MEMORY_RUNTIME, &now, sizeof now));
        const ThreadTimes *before = hash_table_get(&earlier, key);
        if (!before || now.total - before->total < NANOSECONDS_PER_MILLISECOND) continue;
        occasion.java_thread = each->carrier_thread;
        double capacity = (double)(now.taken_at - before->taken_at) * os_processor_count();
        int64_t total = now.total - before->total, user = MINIMUM(now.user - before->user, total);
        EMIT(ThreadCPULoad, occasion, (double)user / capacity, (double)(total - user) / capacity);
    }
    thread_list_unlock();
    HASH_TABLE_FOR_EACH (entry, &earlier) memory_free(MEMORY_RUNTIME, entry->value);
    hash_table_free(&earlier);
    earlier = current;
}

// Classes and code.

static void emit_loaders(Thread *thread, Occasion occasion) {
    Arena arena = {.category = MEMORY_RUNTIME};
    HashTable rows = {.arena = &arena};
    world_stop(thread, "JFRPeriodicEvent");
    for (const Realm *realm = first_realm; realm; realm = realm->next) {
        const Loader *loader = realm->loader;
        ClassLoaderStatisticsFields **row = (ClassLoaderStatisticsFields **)hash_table_slot(&rows, loader);
        if (!*row) *row = ARENA_NEW_ARRAY(&arena, ClassLoaderStatisticsFields, 1);
        (*row)->classLoader = loader;
        (*row)->parentClassLoader = loader->parent;
        (*row)->classLoaderData = (int64_t)loader;
        *(realm == loader->realm ? &(*row)->chunkSize : &(*row)->hiddenChunkSize) += realm->size;
        for (const Class *class = realm->newest_class; class; class = class->next_in_realm)
            ++*(class->flags & CLASS_HIDDEN ? &(*row)->hiddenClassCount : &(*row)->classCount);
    }
    HASH_TABLE_FOR_EACH (entry, &rows) event_write(EVENT_ClassLoaderStatistics, occasion, entry->value);
    world_resume(thread);
    arena_free(&arena);
}

static void emit_modules(Thread *thread, Occasion occasion) {
    world_stop(thread, "JFRPeriodicEvent");
    for (const Realm *realm = first_realm; realm; realm = realm->next) {
        if (realm != realm->loader->realm) continue;
        for (const Module *module = realm->loader->modules; module; module = module->next)
            for (const ModuleList *read = module->reads; read; read = read->next)
                EMIT(ModuleRequire, occasion, module, read->module);
    }
    world_resume(thread);
}

// Memory.

static int64_t limit_of(Usage usage) { return usage.maximum ? (int64_t)usage.maximum : MISSING_NUMBER; }

static void emit_pools(Occasion occasion) {
    for (Pool pool = 0; pool <= POOL_OLD; pool++) {
        if (!statistics_pool_name(pool)) continue;
        Usage usage = statistics_measure(pool);
        EMIT(GCHeapMemoryPoolUsage, occasion, statistics_pool_name(pool), (int64_t)usage.used, (int64_t)usage.committed,
             limit_of(usage));
    }
}

static void emit_native_memory(EventName name, Occasion occasion) {
    size_t total = 0;
    for (MemoryCategory category = 0; category < MEMORY_CATEGORY_COUNT; category++) {
        total += memory_used(category);
        if (name == EVENT_NativeMemoryUsage)
            EMIT(NativeMemoryUsage, occasion, memory_category_name(category), (int64_t)memory_used(category));
    }
    if (name == EVENT_NativeMemoryUsageTotal) EMIT(NativeMemoryUsageTotal, occasion, (int64_t)total);
}

static void emit_collector(Occasion occasion) {
    const MemoryManager *beans = statistics.names->beans;
    EMIT(GCConfiguration, occasion, beans[COLLECTOR_YOUNG].name, beans[COLLECTOR_FULL].name, flags.ParallelGCThreads,
         flags.ConcGCThreads, .usesDynamicGCThreads = false,
         .isExplicitGCConcurrent = explicit_collections_are_concurrent(),
         .isExplicitGCDisabled = flags.DisableExplicitGC, flags.MaxGCPauseMillis, flags.GCTimeRatio);
}

static void emit_heap_configuration(Occasion occasion) {
    bool is_narrow = object_model.narrow_references;
    EMIT(GCHeapConfiguration, occasion, (int64_t)flags.MinHeapSize, (int64_t)heap_maximum(),
         (int64_t)flags.InitialHeapSize, is_narrow, is_narrow ? "Zero based" : NULL, flags.ObjectAlignmentInBytes,
         is_narrow ? 32 : 64);
}

bool periodic_emit(Thread *thread, EventName name, int64_t time) {
    Occasion occasion = {.start = time, .end = time};
    Usage code = statistics.measure[POOL_CODE]();
    switch (name) {
    case EVENT_JVMInformation: emit_identity(occasion); break;
    case EVENT_InitialSystemProperty:
        for (size_t index = 0; index < vm_identity.property_count; index++)
            EMIT(InitialSystemProperty, occasion, vm_identity.properties[index].name,
                 vm_identity.properties[index].value);
        break;
    case EVENT_BooleanFlag:
    case EVENT_LongFlag:
    case EVENT_UnsignedLongFlag:
    case EVENT_DoubleFlag:
    case EVENT_StringFlag: emit_flags(name, occasion); break;
    case EVENT_JavaThreadStatistics: emit_thread_statistics(thread, occasion); break;
    case EVENT_ThreadAllocationStatistics: emit_thread_allocations(thread, occasion); break;
    case EVENT_ThreadDump: emit_thread_dump(thread, occasion); break;
    case EVENT_ThreadCPULoad: emit_thread_loads(thread, occasion); break;
    case EVENT_ClassLoadingStatistics:
        EMIT(ClassLoadingStatistics, occasion, (int64_t)statistics.classes_loaded,
             (int64_t)statistics.classes_unloaded);
        break;
    case EVENT_ClassLoaderStatistics: emit_loaders(thread, occasion); break;
    case EVENT_ModuleRequire: emit_modules(thread, occasion); break;
    case EVENT_CompilerStatistics:
        EMIT(CompilerStatistics, occasion, code_compilation_count(), (int64_t)code.used,
             statistics.compile_nanoseconds / NANOSECONDS_PER_MILLISECOND);
        break;
    case EVENT_CompilerConfiguration: EMIT(CompilerConfiguration, occasion, flags.UseCompiler, false); break;
    case EVENT_CodeCacheStatistics:
        EMIT(CodeCacheStatistics, occasion, statistics_pool_name(POOL_CODE), (int64_t)(code.maximum - code.used));
        break;
    case EVENT_GCHeapMemoryUsage:
        EMIT(GCHeapMemoryUsage, occasion, (int64_t)heap_used(), (int64_t)heap_committed(), (int64_t)heap_maximum());
        break;
    case EVENT_GCHeapMemoryPoolUsage: emit_pools(occasion); break;
    case EVENT_NativeMemoryUsage:
    case EVENT_NativeMemoryUsageTotal: emit_native_memory(name, occasion); break;
    case EVENT_GCConfiguration: emit_collector(occasion); break;
    case EVENT_GCHeapConfiguration: emit_heap_configuration(occasion); break;
    default: return host_emit(name, occasion);
    }
    return true;
}
