#include "heap/pause.h"

#include "base/log.h"
#include "heap/heap.h"
#include "os/clock.h"
#include <inttypes.h>

static const char no_cause[] = "No GC";
static _Atomic uint64_t ids, pauses;

void (*_Atomic pause_listener)(bool begins);

void pause_announce(bool begins) {
    if (!begins) pauses++;
    void (*listener)(bool) = pause_listener;
    if (listener) listener(begins);
}

CollectionRecorder *_Atomic collection_recorder;
const CollectionObserver *collection_observer;

void collection_report(const CollectionRecord *record, uint64_t id, CollectionPart part, const char *title) {
    CollectionRecorder *recorder = collection_recorder;
    if (recorder) recorder(record, id, part, title);
    if (collection_observer) collection_observer->ended(record, id, part, title);
}

uint64_t collection_new_id(void) { return ids++; }
uint64_t heap_collection_count(void) { return pauses; }

static const char *describe(Text *text, const Pause *pause) {
    text_format(text, "GC(%" PRIu64 ") Pause %s", pause->id, pause->title);
    if (pause->record.cause != no_cause) text_format(text, " (%s)", pause->record.cause);
    return text->bytes;
}

void pause_begin(Pause *pause, Collector bean, uint64_t id, const char *title, const char *cause) {
    pause_announce(true);
    if (collection_observer) collection_observer->began(id);
    *pause = (Pause){.id = id, .title = title, .bytes_before = heap_used()};
    statistics_begin_collection(&pause->record, bean, cause ? cause : no_cause, os_monotonic_nanoseconds());
    SCOPED_TEXT(text);
    LOG(GC_START, INFO, "%s", describe(&text, pause));
    pause->is_timed = log_enabled(LOG_GC_CPU, LOG_INFO) && getrusage(RUSAGE_SELF, &pause->usage) == 0;
}

static double seconds_between(struct timeval from, struct timeval to) {
    return (double)(to.tv_sec - from.tv_sec) + (double)(to.tv_usec - from.tv_usec) / 1e6;
}

// Log viewers take this line for the end of a collection.
static void log_processor_time(const Pause *pause, double elapsed) {
    struct rusage after;
    getrusage(RUSAGE_SELF, &after);
    LOG(GC_CPU, INFO, "GC(%" PRIu64 ") User=%.2fs Sys=%.2fs Real=%.2fs", pause->id,
        seconds_between(pause->usage.ru_utime, after.ru_utime), seconds_between(pause->usage.ru_stime, after.ru_stime),
        elapsed / NANOSECONDS_PER_SECOND);
}

static void log_pools(const Pause *pause) {
    const CollectionRecord *record = &pause->record;
    if (log_enabled(LOG_GC_HEAP, LOG_INFO) && statistics.names->log_pools)
        statistics.names->log_pools(pause->id, record);
    Usage before = record->before[POOL_METASPACE], after = record->after[POOL_METASPACE];
    LOG(GC_METASPACE, INFO, "GC(%" PRIu64 ") Metaspace: %zuK(%zuK)->%zuK(%zuK)", pause->id, before.used / KILOBYTE,
        before.committed / KILOBYTE, after.used / KILOBYTE, after.committed / KILOBYTE);
}

void pause_end(Pause *pause) {
    statistics_end_collection(&pause->record, os_monotonic_nanoseconds());
    pause_announce(false);
    collection_report(&pause->record, pause->id, WHOLE_IN_A_PAUSE, pause->title);
    log_pools(pause);
    double elapsed = (double)(pause->record.end - pause->record.start);
    SCOPED_TEXT(text);
    LOG(GC, INFO, "%s %zuM->%zuM(%zuM) %.3fms", describe(&text, pause), pause->bytes_before / MEGABYTE,
        heap_used() / MEGABYTE, heap_committed() / MEGABYTE, elapsed / NANOSECONDS_PER_MILLISECOND);
    if (pause->is_timed) log_processor_time(pause, elapsed);
}
