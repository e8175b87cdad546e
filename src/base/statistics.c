#include "base/statistics.h"

#include "base/log.h"

Statistics statistics;

Usage statistics_measure(Pool pool) {
    Usage usage = statistics.measure[pool]();
    Usage *peak = &statistics.peak[pool];
    *peak = (Usage){MAXIMUM(peak->used, usage.used), MAXIMUM(peak->committed, usage.committed), usage.maximum};
    return usage;
}

static void measure_all(Usage *usages) {
    for (Pool pool = 0; pool < POOL_COUNT; pool++)
        if (statistics.measure[pool]) usages[pool] = statistics_measure(pool);
}

static CollectionRecord *current_record(void) {
    return &statistics.recent[statistics.collections % RECENT_COLLECTIONS];
}

void statistics_begin_collection(Collector collector, const char *cause, int64_t now) {
    CollectionRecord *record = current_record();
    *record = (CollectionRecord){
        .collector = collector, .cause = cause, .number = statistics.last[collector].number + 1, .start = now};
    measure_all(record->before);
}

void statistics_end_collection(int64_t now) {
    CollectionRecord *record = current_record();
    record->end = now;
    measure_all(record->after);
    statistics.collection_nanoseconds[record->collector] += now - record->start;
    statistics.last[record->collector] = *record;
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
