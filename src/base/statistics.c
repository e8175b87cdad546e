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

// The lines of HotSpot's serial collector, which log viewers read.
static void log_generations(const CollectionRecord *record) {
    if (!log_enabled(LOG_GC_HEAP, LOG_INFO)) return;
    const struct {
        const char *name;
        Pool first, last;
    } parts[] = {{"DefNew", POOL_EDEN, POOL_SURVIVOR},
                 {" Eden", POOL_EDEN, POOL_EDEN},
                 {" From", POOL_SURVIVOR, POOL_SURVIVOR},
                 {"Tenured", POOL_OLD, POOL_OLD}};
    Text lines[2] = {0};
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        Usage before = {0}, after = {0};
        for (Pool pool = parts[index].first; pool <= parts[index].last; pool++) {
            before.used += record->before[pool].used, before.committed += record->before[pool].committed;
            after.used += record->after[pool].used, after.committed += record->after[pool].committed;
        }
        text_format(&lines[parts[index].first == POOL_OLD], "%s: %zuK(%zuK)->%zuK(%zuK)", parts[index].name,
                    before.used / KILOBYTE, before.committed / KILOBYTE, after.used / KILOBYTE,
                    after.committed / KILOBYTE);
    }
    for (Text *line = lines; line < lines + COUNT_OF(lines); text_free(line++))
        LOG(GC_HEAP, INFO, "GC(%lu) %s", (unsigned long)statistics.collections, line->bytes);
}

void statistics_end_collection(int64_t now) {
    CollectionRecord *record = current_record();
    record->end = now;
    measure_all(record->after);
    log_generations(record);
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
