#include "heap/generations.h"

#include "base/flags.h"
#include "base/log.h"
#include "heap/compaction.h"
#include "heap/marking.h"
#include "heap/pager.h"
#include "heap/region_counts.h"
#include "heap/sizing.h"
#include "heap/verification.h"
#include "os/clock.h"
#include <inttypes.h>

static _Atomic size_t capacity;
static int64_t last_end, last_collection_end;
static int64_t routine_until;
static size_t bytes_after_last, planned_eden, in_use_after_request;
static bool is_out_of_room; // that is why the world is stopped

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
    planned_eden = sizing_eden() * REGION_SIZE;
    allocator_open(sizing_eden(), sizing_greatest_eden(), bytes_after_last);
    capacity = sizing_capacity() * REGION_SIZE;
}

void generations_initialize(void) {
    last_end = last_collection_end = os_monotonic_nanoseconds();
    open_eden();
    statistics.measure[POOL_EDEN] = measure_eden;
    statistics.measure[POOL_SURVIVOR] = measure_survivors;
    statistics.measure[POOL_OLD] = measure_old;
}

size_t generations_free_bytes(void) {
    return MAXIMUM(regions.ceiling * REGION_SIZE, bytes_after_last) - bytes_after_last;
}
int64_t generations_last_pause_end(void) { return last_end; }

void generations_begin_pause(Pause *pause, Collector bean, uint64_t id, const char *title, const char *cause) {
    mutex_lock(&regions.lock);
    allocator_close();
    pause_begin(pause, bean, id, title, cause);
    if (flags.VerifyHeap && !barrier_layout.is_concurrent)
        verify_heap("before a collection"); // its old regions have gaps
}

void generations_end_pause(Pause *pause, bool gives_all_back) {
    sizing_note_regions_in_use();
    regions_trim(gives_all_back ? sizing_capacity() : sizing_retention(pause->record.start));
    open_eden();
    pager_expect(gives_all_back ? 0 : sizing_next_peak());
    if (flags.StressCollect) poison_free_regions();
    if (flags.VerifyHeap) verify_heap("after a collection");
    references_announce();
    LOG(GC_SIZING, INFO, "GC(%" PRIu64 ") Next eden: %zuK Tenuring threshold: %u Resident: %zuK", pause->id,
        sizing_eden() * REGION_SIZE / KILOBYTE, sizing_evacuation_plan().tenuring_threshold,
        regions.resident * REGION_SIZE / KILOBYTE);
    pause_end(pause);
    last_end = pause->record.end;
    mutex_unlock(&regions.lock);
}

typedef struct Stopwatch {
    int64_t leader, helpers, clock;
} Stopwatch;

static Stopwatch start_work(const Pause *pause, unsigned workers, const char *purpose) {
    if (!flags.UseSerialGC)
        LOG(GC_TASK, INFO, "GC(%" PRIu64 ") Using %u workers of %u for %s", pause->id, workers,
            (unsigned)flags.ParallelGCThreads, purpose);
    return (Stopwatch){os_thread_cpu_nanoseconds(), pause_gang.helper_nanoseconds, os_monotonic_nanoseconds()};
}

static Timing finish_work(const Pause *pause, Stopwatch start) {
    int64_t now = os_monotonic_nanoseconds();
    Timing timing = {os_thread_cpu_nanoseconds() - start.leader, pause_gang.helper_nanoseconds - start.helpers,
                     now - start.clock, pause->record.start - last_collection_end};
    last_collection_end = now;
    return timing;
}

EvacuationResult generations_evacuate(const Pause *pause, EvacuationPlan plan, size_t old_bytes) {
    size_t eden_bytes = allocator_bytes_in_use() - bytes_after_last;
    plan.workers = sizing_young_workers(eden_bytes, old_bytes);
    plan.middle_of_eden = allocator_middle_of_eden();
    plan.free_bytes = generations_free_bytes();
    Stopwatch start = start_work(pause, plan.workers, "evacuation");
    EvacuationResult result = evacuate_young(plan);
    root_sets_finish_collection();
    sizing_after_young(finish_work(pause, start), &result, eden_bytes,
                       !is_out_of_room && eden_bytes < planned_eden / 2);
    if (collection_observer)
        collection_observer->copied(pause->id, (Survival){result.copied_by_age, AGE_COUNT, result.promoted});
    LOG(GC_SIZING, INFO, "GC(%" PRIu64 ") Promoted: %zuK Old copied: %zuK", pause->id, result.promoted / KILOBYTE,
        result.copied_old / KILOBYTE);
    return result;
}

static void mark_heap(unsigned workers, bool clears_soft_references) {
    static Marker marker;
    marker_begin(&marker, EVERY_REGION, clears_soft_references, generations_free_bytes());
    marker_shade_roots(&marker);
    marker_finish(&marker, workers, (WorkLimit){0});
    marker_end(&marker);
}

// A program that asks for collections as it works would take back at once what each returns.
static bool is_routine_request(const Pause *pause) {
    return pause->record.start < routine_until && regions.in_use > in_use_after_request + MEGABYTES(4);
}

void generations_collect_fully(FullCollection collection, const char *cause) {
    static const Compaction compactions[] = {
        [FULL_ORDINARY] = COMPACT_SPARSE, [FULL_ON_REQUEST] = COMPACT_ORDINARY, [FULL_LAST_RESORT] = COMPACT_ALL};
    Pause pause;
    generations_begin_pause(&pause, COLLECTOR_FULL, collection_new_id(), "Full", cause);
    bool gives_all_back = collection == FULL_ON_REQUEST && !is_routine_request(&pause);
    size_t regions_before = regions.in_use;
    unsigned workers = sizing_workers_to_trace(bytes_after_last);
    Stopwatch start = start_work(&pause, workers, "full compaction");
    mark_heap(workers, collection == FULL_LAST_RESORT);
    int64_t marked = os_monotonic_nanoseconds();
    evacuation_promote_into(compact_heap(compactions[collection], workers));
    root_sets_finish_collection();
    sizing_after_full(finish_work(&pause, start), regions_before, collection == FULL_ON_REQUEST);
    if (gives_all_back) sizing_shrink_eden();
    LOG(GC_PHASES, INFO, "GC(%" PRIu64 ") Phase 1: Mark live objects %.3fms", pause.id,
        (double)(marked - pause.record.start) / NANOSECONDS_PER_MILLISECOND);
    LOG(GC_PHASES, INFO, "GC(%" PRIu64 ") Phase 2: Compact heap %.3fms", pause.id,
        (double)(last_collection_end - marked) / NANOSECONDS_PER_MILLISECOND);
    collector_note_whole_heap_traced();
    if (collection == FULL_ON_REQUEST) {
        routine_until = last_collection_end + NANOSECONDS_PER_SECOND;
        in_use_after_request = regions.in_use;
    }
    generations_end_pause(&pause, gives_all_back);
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

Claim generations_claim(const char *operation, size_t size, size_t wanted, bool (*collect_young)(size_t size),
                        void (*collect_fully)(FullCollection collection)) {
    Request request = {.size = size, .wanted = wanted};
    if (!heap_hooks.stop_world(operation, grant_without_collecting, &request)) return request.claim;
    is_out_of_room = true;
    if (!sizing_wants_full() && collect_young(size)) grant(&request, true);
    is_out_of_room = false;
    for (int tries = 0; tries < 2 && !request.claim.start; tries++) {
        collect_fully(tries || sizing_nears_overhead_limit() ? FULL_LAST_RESORT : FULL_ORDINARY);
        if (sizing_take_overhead_verdict()) {
            collector_refuse_for("GC overhead limit exceeded");
            break;
        }
        grant(&request, true);
    }
    heap_hooks.resume_world();
    return request.claim;
}

void generations_walk(void (*visit)(Object *object, void *context), void *context) {
    REGION_FOR_EACH (index) {
        for (uint8_t *at = region_start(index); at < region_top(index); at += object_size((Object *)at))
            visit((Object *)at, context);
    }
}

size_t generations_committed(void) {
    size_t planned = capacity, in_use = __atomic_load_n(&regions.in_use, __ATOMIC_RELAXED) * REGION_SIZE;
    return MAXIMUM(planned, in_use);
}
