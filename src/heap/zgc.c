// The low-pause collector as the program meets it: allocation, which is paced and may stall, and demands for a
// collection. z_driver.c runs the collections.
#include "base/log.h"
#include "heap/generations.h"
#include "heap/z_driver.h"
#include "heap/z_hooks.h"
#include "heap/z_pacing.h"
#include "os/clock.h"
#include <pthread.h>

enum { STRESS_OLD_PERIOD = 16, LARGEST_ZEROED_UNSAFELY = MEGABYTE };

static _Atomic uint32_t zeroing_threads; // a futex; see zero_while_safe
static uint64_t compactions;

// The world is stopped.
static void compact_wholly(FullCollection collection, const char *cause) {
    compactions++;
    for (uint32_t count; (count = zeroing_threads);) futex_wait(&zeroing_threads, count, NO_DEADLINE);
    z_compact_wholly(collection, cause);
}

static void make_walkable(const char *cause) { compact_wholly(FULL_ON_REQUEST, cause); }

static const char stall[] = "Allocation Stall";

typedef struct Request {
    size_t size, wanted;
    bool is_modest; // its thread allocates little
    Claim claim;
} Request;

static bool grant(Request *request) {
    request->claim = allocator_claim(request->size, request->wanted, true);
    return request->claim.start;
}

static bool grant_within_room(void *context) {
    Request *request = context;
    return z_pacing_has_room(regions_for(request->size), request->is_modest) && grant(request);
}

static void claim_as_last_resort(Request *request) {
    if (!heap_hooks.stop_world("ZCollectFull", grant_within_room, request)) return;
    if (!grant_within_room(request)) compact_wholly(FULL_LAST_RESORT, stall);
    if (!request->claim.start && !grant_within_room(request) && grant(request)) z_pacing_waive(WAIVE_ALL);
    heap_hooks.resume_world();
}

// True if there was room before that collection was over, or then.
static bool wait_for_room(Request *request, const ZOrder *old) {
    uint64_t number = z_order(stall, old);
    for (;;) {
        uint32_t seen = z_progress();
        bool is_over = z_order_is_done(number, old);
        if (grant_within_room(request)) return true;
        if (is_over) return false;
        z_pacing_note_stall();
        z_await_progress(seen, NO_DEADLINE);
    }
}

// It tries again if other threads took the room that was made, but a humongous object may never find a run.
static void claim_after_stall(Request *request) {
    int64_t start = os_monotonic_nanoseconds();
    for (;;) {
        size_t claimed = allocator_bytes_claimed();
        if (wait_for_room(request, NULL) || wait_for_room(request, &(ZOrder){.clears_soft_references = true})) break;
        if (request->size <= LARGEST_ORDINARY_OBJECT && allocator_bytes_claimed() - claimed >= REGION_SIZE) continue;
        // What that collection promoted counted as live.
        if (wait_for_room(request, &(ZOrder){.is_thorough = true, .clears_soft_references = true})) break;
        z_pacing_waive(WAIVE_YOUNG_COPIES);
        claim_as_last_resort(request);
        break;
    }
    char name[16] = "";
    if (log_enabled(LOG_GC, LOG_INFO)) pthread_getname_np(pthread_self(), name, sizeof name);
    LOG(GC, INFO, "Allocation Stall (%s) %.3fms", name,
        (double)(os_monotonic_nanoseconds() - start) / NANOSECONDS_PER_MILLISECOND);
}

// A huge page can take milliseconds to fault in, for which a running thread would hold a pause up.
static void touch_next_region(void) {
    mutex_lock(&regions.lock);
    size_t index = regions_find_free(1);
    mutex_unlock(&regions.lock);
    if (index == NO_REGION || !z_pacing_has_room(1, false)) return;
    heap_hooks.enter_safe();
    __atomic_fetch_add(region_start(index), 0, __ATOMIC_RELAXED);
    heap_hooks.leave_safe();
}

static void set_claim_state(Claim claim, RegionState state) {
    mutex_lock(&regions.lock);
    region_change(region_index(claim.start), state);
    allocator_count_bytes(state == REGION_YOUNG ? claim.end - claim.start : claim.start - claim.end);
    mutex_unlock(&regions.lock);
}

// Likewise for zeroing a large array, whose regions are meanwhile of neither generation. False if the whole heap was
// compacted, which frees them.
static bool zero_while_safe(Claim claim) {
    uint64_t compactions_before = compactions;
    set_claim_state(claim, REGION_PROMOTED);
    zeroing_threads++;
    heap_hooks.enter_safe();
    allocator_zero_run(claim);
    if (--zeroing_threads == 0) futex_wake_all(&zeroing_threads);
    heap_hooks.leave_safe();
    if (compactions != compactions_before) return false;
    set_claim_state(claim, REGION_YOUNG);
    return true;
}

// It is asked for each region. No flip may lie between the moment that the claim is young and the object's first
// stores.
static Claim claim(size_t size, size_t wanted) {
    Request request = {.size = size, .wanted = wanted};
    if (concurrent_hooks.has_stopped_world() || size > heap_maximum()) {
        claim_as_last_resort(&request);
        return request.claim;
    }
    if (z_pacing_wants_young()) z_order("Allocation Rate", NULL);
    request.is_modest = z_pacing_is_modest(regions_for(size));
    int64_t turn = z_pacing_next_turn(regions_for(size), request.is_modest);
    while (turn && os_monotonic_nanoseconds() < turn) z_await_progress(z_progress(), turn);
    touch_next_region();
    for (bool is_first = true;; is_first = false) {
        request.claim = (Claim){0};
        if (!grant_within_room(&request)) claim_after_stall(&request);
        if (!request.claim.start || size <= LARGEST_ZEROED_UNSAFELY || !is_first || zero_while_safe(request.claim))
            break;
    }
    if (size > LARGEST_ORDINARY_OBJECT && z_pacing_wants_young()) z_order("Allocation Rate", NULL);
    return request.claim;
}

static void collect_on_demand(Demand demand, const char *cause) {
    ZOrder order = {.is_thorough = true, .clears_soft_references = demand == DEMAND_LAST_RESORT};
    uint64_t number = concurrent_hooks.has_stopped_world() ? 0 : z_order(cause, &order);
    if (!number) {
        heap_hooks.stop_world("ZCollectFull", NULL, NULL);
        compact_wholly(full_collection_for(demand), cause);
        heap_hooks.resume_world();
    }
    for (uint32_t seen; seen = z_progress(), !z_order_is_done(number, true);) z_await_progress(seen, NO_DEADLINE);
}

static bool start_marking(const char *cause) { return z_order(cause, &(ZOrder){.is_thorough = true}); }

// It does not wait, so collections run back to back beside the program.
static void stress(void) {
    z_order("Stress", z_young_collections_begun() % STRESS_OLD_PERIOD == STRESS_OLD_PERIOD - 1 ? &(ZOrder){0} : NULL);
}

static void notice_idleness(void) {
    if (z_pacing_wants_idle_collection()) z_order("Proactive", &(ZOrder){.is_thorough = true});
}

static size_t committed(void) { return z_pacing_capacity() * REGION_SIZE; }

static Usage measure_old(void) {
    size_t bytes = MINIMUM(z_heap.old_bytes, heap_used());
    return (Usage){bytes, MINIMUM(align_up(bytes, REGION_SIZE), committed()), heap_maximum()};
}

static Usage measure_young(void) {
    Usage old = measure_old();
    size_t used = MAXIMUM(heap_used(), old.used) - old.used;
    return (Usage){used, MAXIMUM(MAXIMUM(committed(), old.committed) - old.committed, used), heap_maximum()};
}

static void initialize(void) {
    z_copying_initialize();
    z_pacing_initialize();
    allocator_open(0, 0, 0);
    statistics.measure[POOL_EDEN] = measure_young;
    statistics.measure[POOL_OLD] = measure_old;
}

#define Z_POOLS (POOL_BIT(EDEN) | POOL_BIT(OLD))
static const HeapNames names = {.collector = "The Z Garbage Collector",
                                .heap = "ZHeap",
                                .pools = {"ZGC Young Generation", NULL, "ZGC Old Generation"},
                                .beans = {{"ZGC Minor Cycles", Z_POOLS, "end of GC cycle"},
                                          {"ZGC Major Cycles", Z_POOLS, "end of GC cycle"},
                                          {"ZGC Major Pauses", Z_POOLS, "end of GC pause"},
                                          {"ZGC Minor Pauses", Z_POOLS, "end of GC pause"}}};

const CollectorPolicy z_collector = {.names = &names,
                                     .initialize = initialize,
                                     .claim = claim,
                                     .collect = collect_on_demand,
                                     .start_marking = start_marking,
                                     .stress = stress,
                                     .make_walkable = make_walkable,
                                     .walk = generations_walk,
                                     .committed = committed,
                                     .notice_idleness = notice_idleness};
