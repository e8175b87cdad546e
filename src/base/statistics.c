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

static void append_change(Text *line, const CollectionRecord *record, const char *name, Pool first, Pool last) {
    Usage before = {0}, after = {0};
    for (Pool pool = first; pool <= last; pool++) {
        before.used += record->before[pool].used, before.committed += record->before[pool].committed;
        after.used += record->after[pool].used, after.committed += record->after[pool].committed;
    }
    text_format(line, " %s: %zuK(%zuK)->%zuK(%zuK)", name, before.used / KILOBYTE, before.committed / KILOBYTE,
                after.used / KILOBYTE, after.committed / KILOBYTE);
}

// The lines of HotSpot's serial collector, which log viewers read.
static void log_generations(const CollectionRecord *record) {
    static const struct {
        LogTopic topic;
        char name[12];
        Pool first, last;
        bool ends_line;
    } parts[] = {{LOG_GC_HEAP, "DefNew", POOL_EDEN, POOL_SURVIVOR, false},
                 {LOG_GC_HEAP, "Eden", POOL_EDEN, POOL_EDEN, false},
                 {LOG_GC_HEAP, "From", POOL_SURVIVOR, POOL_SURVIVOR, true},
                 {LOG_GC_HEAP, "Tenured", POOL_OLD, POOL_OLD, true},
                 {LOG_GC_METASPACE, "Metaspace", POOL_METASPACE, POOL_METASPACE, true}};
    SCOPED_TEXT(line);
    for (__auto_type part = parts; part < parts + COUNT_OF(parts); part++) {
        if (log_enabled(part->topic, LOG_INFO)) append_change(&line, record, part->name, part->first, part->last);
        if (!part->ends_line || !line.length) continue;
        log_write(part->topic, LOG_INFO, "GC(%lu)%s", (unsigned long)statistics.collections, line.bytes);
        text_truncate(&line, 0);
    }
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
