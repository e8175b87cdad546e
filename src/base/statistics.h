// What the VM counts about itself, for the management beans. Each layer keeps its own figures up to date.
#pragma once

#include "base/common.h"

// X(NAME, the name that tools know it by). The heap's come first, and of those the young ones.
#define POOLS(X)                             \
    X(EDEN, "Eden Space")                    \
    X(SURVIVOR, "Survivor Space")            \
    X(OLD, "Tenured Gen")                    \
    X(METASPACE, "Metaspace")                \
    X(CLASS_SPACE, "Compressed Class Space") \
    X(CODE, "CodeCache")

typedef enum Pool {
#define X(name, text) POOL_##name,
    POOLS(X)
#undef X
        POOL_COUNT
} Pool;

typedef struct Usage {
    size_t used;
    size_t committed;
    size_t maximum; // 0 if there is none
} Usage;

typedef enum Collector { COLLECTOR_YOUNG, COLLECTOR_FULL, COLLECTOR_COUNT } Collector;

typedef struct CollectionRecord {
    Collector collector;
    const char *cause;
    uint64_t number;    // among its collector's, from 1
    int64_t start, end; // os_monotonic_nanoseconds
    Usage before[POOL_COUNT], after[POOL_COUNT];
} CollectionRecord;

enum { RECENT_COLLECTIONS = 16 };

typedef struct Statistics {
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

// The collector calls these with the world stopped.
void statistics_begin_collection(Collector collector, const char *cause, int64_t now);
void statistics_end_collection(int64_t now);

void statistics_count_thread_start(void);
Usage statistics_measure(Pool pool);         // also raises its peak
int64_t statistics_start_milliseconds(void); // since 1970; the same at each call, though the clock may be set
