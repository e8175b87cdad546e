// The serial and parallel collectors. They differ only in how many workers a pause may have, and in their names.
#include "base/flags.h"
#include "base/log.h"
#include "heap/generations.h"
#include "heap/heap.h"
#include "heap/sizing.h"
#include <inttypes.h>

// Under stress, every few collections one is full.
enum { STRESS_FULL_PERIOD = 16 };

// False if it found no room for all that lives.
static bool collect_young(const char *cause) {
    Pause pause;
    generations_begin_pause(&pause, COLLECTOR_YOUNG, collection_new_id(), "Young", cause);
    EvacuationResult result = generations_evacuate(&pause, sizing_evacuation_plan(), 0);
    generations_end_pause(&pause, false);
    return !result.failed;
}

static const char no_room[] = "Allocation Failure";
static bool collect_young_for_room(UNUSED size_t size) { return collect_young(no_room); }
static void collect_fully_for_room(FullCollection collection) { generations_collect_fully(collection, no_room); }

static Claim claim(size_t size, size_t wanted) {
    const char *operation = flags.UseSerialGC ? "SerialCollectForAllocation" : "ParallelCollectForAllocation";
    return generations_claim(operation, size, wanted, collect_young_for_room, collect_fully_for_room);
}

static void stress(void) {
    heap_hooks.stop_world("Stress", NULL, NULL);
    uint64_t count = heap_collection_count();
    bool is_full = sizing_wants_full() || count % STRESS_FULL_PERIOD == STRESS_FULL_PERIOD - 1;
    if (is_full || !collect_young("Stress"))
        generations_collect_fully(count / STRESS_FULL_PERIOD % 2 ? FULL_ORDINARY : FULL_ON_REQUEST, "Stress");
    heap_hooks.resume_world();
}

static void collect_on_demand(Demand demand, const char *cause) {
    heap_hooks.stop_world(flags.UseSerialGC ? "SerialGCCollect" : "ParallelGCCollect", NULL, NULL);
    generations_collect_fully(full_collection_for(demand), cause);
    heap_hooks.resume_world();
}

static void make_walkable(const char *cause) { generations_collect_fully(FULL_ON_REQUEST, cause); }

static void append_change(Text *line, const CollectionRecord *record, const char *name, Pool first, Pool last) {
    Usage before = {0}, after = {0};
    for (Pool pool = first; pool <= last; pool++) {
        before.used += record->before[pool].used, before.committed += record->before[pool].committed;
        after.used += record->after[pool].used, after.committed += record->after[pool].committed;
    }
    text_format(line, " %s: %zuK(%zuK)->%zuK(%zuK)", name, before.used / KILOBYTE, before.committed / KILOBYTE,
                after.used / KILOBYTE, after.committed / KILOBYTE);
}

static void log_generations(uint64_t id, const CollectionRecord *record) {
    SCOPED_TEXT(young);
    SCOPED_TEXT(old);
    append_change(&young, record, flags.UseSerialGC ? "DefNew" : "PSYoungGen", POOL_EDEN, POOL_SURVIVOR);
    append_change(&young, record, "Eden", POOL_EDEN, POOL_EDEN);
    append_change(&young, record, "From", POOL_SURVIVOR, POOL_SURVIVOR);
    append_change(&old, record, flags.UseSerialGC ? "Tenured" : "ParOldGen", POOL_OLD, POOL_OLD);
    LOG(GC_HEAP, INFO, "GC(%" PRIu64 ")%s", id, young.bytes);
    LOG(GC_HEAP, INFO, "GC(%" PRIu64 ")%s", id, old.bytes);
}

static const HeapNames serial_names = {
    "Serial",
    "Serial heap",
    {"Eden Space", "Survivor Space", "Tenured Gen"},
    {{"Copy", YOUNG_POOLS, "end of minor GC"}, {"MarkSweepCompact", HEAP_POOLS, "end of major GC"}},
    log_generations};
static const HeapNames parallel_names = {
    "Parallel",
    "Parallel heap",
    {"PS Eden Space", "PS Survivor Space", "PS Old Gen"},
    {{"PS Scavenge", YOUNG_POOLS, "end of minor GC"}, {"PS MarkSweep", HEAP_POOLS, "end of major GC"}},
    log_generations};

#define OPERATIONS                                                                                        \
    .initialize = generations_initialize, .claim = claim, .collect = collect_on_demand, .stress = stress, \
    .make_walkable = make_walkable, .walk = generations_walk, .committed = generations_committed
const CollectorPolicy serial_collector = {.names = &serial_names, OPERATIONS};
const CollectorPolicy parallel_collector = {.names = &parallel_names, OPERATIONS};
