// The serial and parallel collectors: the policy that decides which collection runs, on the thread that needs memory.
#include "base/flags.h"
#include "base/log.h"
#include "base/statistics.h"
#include "heap/allocator.h"
#include "heap/collector.h"
#include "heap/compaction.h"
#include "heap/marking.h"
#include "heap/pager.h"
#include "heap/pause.h"
#include "heap/sizing.h"
#include "heap/tracing.h"
#include "heap/verification.h"
#include "os/clock.h"
#include <inttypes.h>

typedef enum Collection {
    COLLECT_YOUNG,
    COLLECT_FULL,
    COLLECT_ON_REQUEST,  // packs tightly, and gives all spare memory back
    COLLECT_LAST_RESORT, // clears every soft reference, and moves humongous objects too
} Collection;

// Under stress, every few collections one is full.
enum { STRESS_FULL_PERIOD = 16 };

static _Atomic size_t capacity;
static int64_t last_end;
static size_t bytes_after_last;

// Every new object is in eden, so these two change only in a collection.
static Usage survivor_usage, old_usage;

static Usage measure_survivors(void) { return survivor_usage; }
static Usage measure_old(void) { return old_usage; }
static Usage measure_eden(void) {
    return (Usage){.used = heap_used() - bytes_after_last,
                   .committed = heap_committed() - survivor_usage.committed - old_usage.committed};
}

static void open_eden(void) {
    survivor_usage = (Usage){0};
    old_usage = (Usage){.maximum = heap_maximum()};
    REGION_FOR_EACH (index) {
        Usage *usage = is_young((Object *)region_start(index)) ? &survivor_usage : &old_usage;
        usage->used += region_bytes_used(index);
        usage->committed += MAXIMUM(regions.table[index].span, 1) * (size_t)REGION_SIZE;
    }
    bytes_after_last = survivor_usage.used + old_usage.used;
    allocator_open(sizing_eden(), bytes_after_last);
    capacity = sizing_capacity() * REGION_SIZE;
}

static void initialize(void) {
    last_end = os_monotonic_nanoseconds();
    open_eden();
    statistics.measure[POOL_EDEN] = measure_eden;
    statistics.measure[POOL_SURVIVOR] = measure_survivors;
    statistics.measure[POOL_OLD] = measure_old;
}

// False if a young collection found no room for all that lives.
static bool collect(Collection collection, const char *cause) {
    mutex_lock(&regions.lock);
    allocator_close();
    Pause pause;
    pause_begin(&pause, collection == COLLECT_YOUNG ? COLLECTOR_YOUNG : COLLECTOR_FULL, collection_new_id(),
                collection == COLLECT_YOUNG ? "Young" : "Full", cause);
    if (flags.VerifyHeap) verify_heap("before a collection");
    int64_t processor_start = os_thread_cpu_nanoseconds();
    size_t bytes_before = allocator_bytes_in_use(), regions_before = regions.in_use;
    references_begin(collection == COLLECT_LAST_RESORT,
                     MAXIMUM(regions.ceiling * REGION_SIZE, bytes_after_last) - bytes_after_last);

    EvacuationResult result = {0};
    if (collection == COLLECT_YOUNG) {
        result = evacuate_young(sizing_evacuation_plan());
    } else {
        mark_heap();
        evacuation_promote_into(compact_heap(collection == COLLECT_FULL         ? COMPACT_SPARSE
                                             : collection == COLLECT_ON_REQUEST ? COMPACT_ORDINARY
                                                                                : COMPACT_ALL));
    }
    root_sets_finish_collection();

    Timing timing = {os_thread_cpu_nanoseconds() - processor_start, pause.record.start - last_end};
    if (collection == COLLECT_YOUNG)
        sizing_after_young(timing, &result, bytes_before - bytes_after_last);
    else
        sizing_after_full(timing, regions_before, collection == COLLECT_ON_REQUEST);
    regions_trim(collection == COLLECT_ON_REQUEST ? sizing_capacity() : sizing_retention());
    open_eden();
    pager_expect(collection == COLLECT_ON_REQUEST ? 0 : sizing_next_peak());
    if (flags.StressCollect) poison_free_regions();
    if (flags.VerifyHeap) verify_heap("after a collection");
    references_announce();

    if (collection != COLLECT_YOUNG) collector_note_whole_heap_traced();
    LOG(GC_SIZING, INFO, "GC(%" PRIu64 ") Promoted: %zuK Next eden: %zuK Tenuring threshold: %u Resident: %zuK",
        pause.id, result.promoted / KILOBYTE, sizing_eden() * REGION_SIZE / KILOBYTE,
        sizing_evacuation_plan().tenuring_threshold, regions.resident * REGION_SIZE / KILOBYTE);
    pause_end(&pause);
    last_end = pause.record.end;
    mutex_unlock(&regions.lock);
    return !result.failed;
}

typedef struct Request {
    size_t size;
    size_t wanted;
    Claim claim;
} Request;

static bool grant(Request *request, bool may_overdraw) {
    request->claim = allocator_claim(request->size, request->wanted, may_overdraw);
    return request->claim.start;
}

// Another thread may have collected while this one waited for its turn.
static bool grant_without_collecting(void *request) { return grant(request, false); }

static Claim claim(size_t size, size_t wanted) {
    Request request = {.size = size, .wanted = wanted};
    if (!heap_hooks.stop_world(grant_without_collecting, &request)) return request.claim;
    const char *cause = "Allocation Failure";
    if (!sizing_wants_full() && collect(COLLECT_YOUNG, cause)) grant(&request, true);
    if (!request.claim.start && collect(COLLECT_FULL, cause)) grant(&request, true);
    if (!request.claim.start && collect(COLLECT_LAST_RESORT, cause)) grant(&request, true);
    heap_hooks.resume_world();
    return request.claim;
}

static void stress(void) {
    heap_hooks.stop_world(NULL, NULL);
    uint64_t count = heap_collection_count();
    bool is_full = sizing_wants_full() || count % STRESS_FULL_PERIOD == STRESS_FULL_PERIOD - 1;
    if (is_full || !collect(COLLECT_YOUNG, "Stress"))
        collect(count / STRESS_FULL_PERIOD % 2 ? COLLECT_FULL : COLLECT_ON_REQUEST, "Stress");
    heap_hooks.resume_world();
}

static void collect_on_demand(Demand demand, const char *cause) {
    heap_hooks.stop_world(NULL, NULL);
    collect(demand == DEMAND_EXPLICIT    ? COLLECT_ON_REQUEST
            : demand == DEMAND_UNLOADING ? COLLECT_FULL
                                         : COLLECT_LAST_RESORT,
            cause);
    heap_hooks.resume_world();
}

// Only old regions can be walked, and a full collection leaves no others.
static void make_walkable(const char *cause) { collect(COLLECT_ON_REQUEST, cause); }

static void walk(void (*visit)(Object *object, void *context), void *context) {
    REGION_FOR_EACH (index) {
        for (uint8_t *at = region_start(index); at < region_top(index); at += object_size((Object *)at))
            visit((Object *)at, context);
    }
}

static size_t committed(void) {
    size_t planned = capacity, in_use = __atomic_load_n(&regions.in_use, __ATOMIC_RELAXED) * REGION_SIZE;
    return MAXIMUM(planned, in_use);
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

const CollectorPolicy serial_collector = {&serial_names, initialize,    claim, collect_on_demand,
                                          stress,        make_walkable, walk,  committed};
const CollectorPolicy parallel_collector = {&parallel_names, initialize,    claim, collect_on_demand,
                                            stress,          make_walkable, walk,  committed};
