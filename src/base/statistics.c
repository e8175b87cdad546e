#include "base/statistics.h"

#include "base/log.h"

Statistics statistics;

const char *statistics_pool_name(Pool pool) {
    static const char *const others[] = {"Metaspace", "Compressed Class Space", "CodeCache"};
    return pool <= POOL_OLD ? statistics.names->pools[pool] : others[pool - POOL_METASPACE];
}

Usage statistics_measure(Pool pool) {
    Usage usage = statistics.measure[pool] ? statistics.measure[pool]() : (Usage){0};
    Usage *peak = &statistics.peak[pool];
    *peak = (Usage){MAXIMUM(peak->used, usage.used), MAXIMUM(peak->committed, usage.committed), usage.maximum};
    return usage;
}

static void measure_all(Usage *usages) {
    for (Pool pool = 0; pool < POOL_COUNT; pool++) usages[pool] = statistics_measure(pool);
}

void statistics_begin_collection(CollectionRecord *record, Collector collector, const char *cause, int64_t now) {
    *record = (CollectionRecord){.collector = collector, .cause = cause, .start = now};
    measure_all(record->before);
}

void statistics_end_collection(CollectionRecord *record, int64_t now) {
    record->number = statistics.last[record->collector].number + 1;
    record->end = now;
    measure_all(record->after);
    statistics.collection_nanoseconds[record->collector] += now - record->start;
    statistics.last[record->collector] = statistics.recent[statistics.collections % RECENT_COLLECTIONS] = *record;
    statistics.collections++;
    if (statistics.after_collection) statistics.after_collection();
}

void statistics_count_thread_start(void) {
    statistics.threads_started++;
    uint32_t alive = ++statistics.threads_alive, peak = statistics.threads_peak;
    while (peak < alive && !atomic_compare_exchange_weak(&statistics.threads_peak, &peak, alive)) continue;
}

int64_t statistics_start_milliseconds(void) {
    static _Atomic int64_t milliseconds;
    int64_t unset = 0;
    atomic_compare_exchange_strong(&milliseconds, &unset, log_start_wall_time() / 1000000);
    return milliseconds;
}
