// What the VM counts about itself, for the management beans. Each layer keeps its own figures up to date.
#pragma once

#include "base/common.h"

// The heap's come first, and of those the young ones.
typedef enum Pool { POOL_EDEN, POOL_SURVIVOR, POOL_OLD, POOL_METASPACE, POOL_CLASS_SPACE, POOL_CODE, POOL_COUNT } Pool;
#define POOL_BIT(name) (1u << POOL_##name)
#define YOUNG_POOLS (POOL_BIT(EDEN) | POOL_BIT(SURVIVOR))
#define HEAP_POOLS (YOUNG_POOLS | POOL_BIT(OLD))

typedef struct Usage {
    size_t used;
    size_t committed;
    size_t maximum; // 0 if there is none
} Usage;

// The kinds of collection that have a bean, as jstat numbers them. A collector uses those that it names.
typedef enum Collector {
    COLLECTOR_YOUNG,
    COLLECTOR_FULL,
    COLLECTOR_CONCURRENT,
    COLLECTOR_OTHER,
    COLLECTOR_COUNT
} Collector;

typedef struct CollectionRecord {
    Collector collector;
    const char *cause;
    uint64_t number;    // among its collector's, from 1
    int64_t start, end; // os_monotonic_nanoseconds
    Usage before[POOL_COUNT], after[POOL_COUNT];
} CollectionRecord;

typedef struct MemoryManager {
    const char *name;   // null if there is no such bean
    unsigned pools;     // a bit for each
    const char *action; // of a collector's notifications
} MemoryManager;

// What tools call the parts of a collector.
typedef struct HeapNames {
    const char *collector;           // "Using Serial"
    const char *heap;                // in GC.heap_info
    const char *pools[POOL_OLD + 1]; // null if there is no such pool
    MemoryManager beans[COLLECTOR_COUNT];
    void (*log_pools)(uint64_t id, const CollectionRecord *record); // optional: the gc+heap lines of a pause
} HeapNames;

enum { RECENT_COLLECTIONS = 16 };

typedef struct Statistics {
    const HeapNames *names;
    // A running thread calls these, perhaps with the world stopped.
    Usage (*measure[POOL_COUNT])(void);

    _Atomic uint64_t classes_loaded; // arrays are not counted
    _Atomic uint64_t classes_unloaded;
    _Atomic int64_t compile_nanoseconds;
    _Atomic uint64_t threads_started; // platform threads of Java
    _Atomic uint32_t threads_alive;
    _Atomic uint32_t threads_peak;
    _Atomic uint64_t allocated_by_ended_threads;
    _Atomic bool times_contention; // whether threads time their blocking and waiting

    // Written with the world stopped.
    int64_t collection_nanoseconds[COLLECTOR_COUNT];
    CollectionRecord last[COLLECTOR_COUNT];
    Usage peak[POOL_COUNT];
    uint64_t collections;
    CollectionRecord recent[RECENT_COLLECTIONS]; // by `collections`, as a ring
    void (*_Atomic after_collection)(void);      // optional
} Statistics;
extern Statistics statistics;

// The collector calls the second with the world stopped.
void statistics_begin_collection(CollectionRecord *record, Collector collector, const char *cause, int64_t now);
void statistics_end_collection(CollectionRecord *record, int64_t now);

const char *statistics_pool_name(Pool pool); // null if the collector has no such pool
void statistics_count_thread_start(void);
Usage statistics_measure(Pool pool);         // also raises its peak
int64_t statistics_start_milliseconds(void); // since 1970; the same at each call, though the clock may be set
