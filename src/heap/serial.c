// The serial generational collector: the policy that decides which collection runs, on the thread that needs memory.
#include "heap/serial.h"

#include "base/flags.h"
#include "base/log.h"
#include "base/statistics.h"
#include "heap/allocator.h"
#include "heap/compaction.h"
#include "heap/marking.h"
#include "heap/pager.h"
#include "heap/sizing.h"
#include "heap/tracing.h"
#include "heap/verification.h"
#include "os/clock.h"
#include <inttypes.h>
#include <sys/resource.h>

typedef enum Collection {
    COLLECT_YOUNG,
    COLLECT_FULL,
    COLLECT_ON_REQUEST,  // packs tightly, and gives all spare memory back
    COLLECT_LAST_RESORT, // clears every soft reference, and moves humongous objects too
} Collection;

// Under stress, every few collections one is full.
enum { STRESS_FULL_PERIOD = 16 };

static _Atomic uint64_t collection_count;
static _Atomic int64_t last_full_end;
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

void serial_initialize(void) {
    last_full_end = last_end = os_monotonic_nanoseconds();
    open_eden();
    statistics.measure[POOL_EDEN] = measure_eden;
    statistics.measure[POOL_SURVIVOR] = measure_survivors;
    statistics.measure[POOL_OLD] = measure_old;
    LOG(GC, INFO, "Using Serial");
}

static double seconds_between(struct timeval from, struct timeval to) {
    return (double)(to.tv_sec - from.tv_sec) + (double)(to.tv_usec - from.tv_usec) / 1e6;
}

// Log viewers take this line for the end of a collection.
static void log_processor_time(uint64_t number, const struct rusage *before, int64_t elapsed) {
    struct rusage after;
    getrusage(RUSAGE_SELF, &after);
    LOG(GC_CPU, INFO, "GC(%" PRIu64 ") User=%.2fs Sys=%.2fs Real=%.2fs", number,
        seconds_between(before->ru_utime, after.ru_utime), seconds_between(before->ru_stime, after.ru_stime),
        (double)elapsed / NANOSECONDS_PER_SECOND);
}

// False if a young collection found no room for all that lives.
static bool collect(Collection collection, const char *cause) {
    int64_t start = os_monotonic_nanoseconds();
    const char *kind = collection == COLLECT_YOUNG ? "Young" : "Full";
    LOG(GC_START, INFO, "GC(%" PRIu64 ") Pause %s (%s)", statistics.collections, kind, cause);
    struct rusage usage;
    bool is_timed = log_enabled(LOG_GC_CPU, LOG_INFO) && getrusage(RUSAGE_SELF, &usage) == 0;
    mutex_lock(&regions.lock);
    allocator_close();
    statistics_begin_collection(collection == COLLECT_YOUNG ? COLLECTOR_YOUNG : COLLECTOR_FULL, cause, start);
    if (flags.VerifyHeap) verify_heap("before a collection");
    int64_t processor_start = os_thread_cpu_nanoseconds();
    size_t bytes_before = allocator_bytes_in_use(), regions_before = regions.in_use;
    references_begin(collection == COLLECT_LAST_RESORT, heap_maximum() - bytes_after_last);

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

    Timing timing = {os_thread_cpu_nanoseconds() - processor_start, start - last_end};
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

    last_end = os_monotonic_nanoseconds();
    if (collection != COLLECT_YOUNG) last_full_end = last_end;
    statistics_end_collection(last_end);
    uint64_t number = collection_count++;
    LOG(GC_SIZING, INFO, "GC(%" PRIu64 ") Promoted: %zuK Next eden: %zuK Tenuring threshold: %u Resident: %zuK", number,
        result.promoted / KILOBYTE, sizing_eden() * REGION_SIZE / KILOBYTE, sizing_evacuation_plan().tenuring_threshold,
        regions.resident * REGION_SIZE / KILOBYTE);
    LOG(GC, INFO, "GC(%" PRIu64 ") Pause %s (%s) %zuM->%zuM(%zuM) %.3fms", number, kind, cause, bytes_before / MEGABYTE,
        bytes_after_last / MEGABYTE, heap_committed() / MEGABYTE,
        (double)(last_end - start) / NANOSECONDS_PER_MILLISECOND);
    if (is_timed) log_processor_time(number, &usage, last_end - start);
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

Claim collector_claim(size_t size, size_t wanted) {
    Request request = {.size = size, .wanted = wanted};
    if (!heap_hooks.stop_world(grant_without_collecting, &request)) return request.claim;
    const char *cause = "Allocation Failure";
    if (!sizing_wants_full() && collect(COLLECT_YOUNG, cause)) grant(&request, true);
    if (!request.claim.start && collect(COLLECT_FULL, cause)) grant(&request, true);
    if (!request.claim.start && collect(COLLECT_LAST_RESORT, cause)) grant(&request, true);
    heap_hooks.resume_world();
    return request.claim;
}

void heap_stress(void) {
    static _Atomic uint64_t chances;
    static _Thread_local bool is_stressing; // stopping the world takes a lock, which is itself such a place
    if (is_stressing || ++chances % (uint64_t)flags.StressCollect) return;
    is_stressing = true;
    heap_hooks.stop_world(NULL, NULL);
    bool is_full = sizing_wants_full() || collection_count % STRESS_FULL_PERIOD == STRESS_FULL_PERIOD - 1;
    if (is_full || !collect(COLLECT_YOUNG, "Stress"))
        collect(collection_count / STRESS_FULL_PERIOD % 2 ? COLLECT_FULL : COLLECT_ON_REQUEST, "Stress");
    heap_hooks.resume_world();
    is_stressing = false;
}

void heap_collect_explicitly(void) {
    if (flags.DisableExplicitGC) return;
    heap_hooks.stop_world(NULL, NULL);
    collect(COLLECT_ON_REQUEST, "System.gc()");
    heap_hooks.resume_world();
}

void heap_collect_for_tool(void) {
    heap_hooks.stop_world(NULL, NULL);
    collect(COLLECT_ON_REQUEST, "Diagnostic Command");
    heap_hooks.resume_world();
}

void heap_collect_for_metadata(bool clears_soft_references) {
    heap_hooks.stop_world(NULL, NULL);
    if (clears_soft_references)
        collect(COLLECT_LAST_RESORT, "Metadata GC Clear Soft References");
    else
        collect(COLLECT_FULL, "Metadata GC Threshold");
    heap_hooks.resume_world();
}

// Only old regions can be walked, and a full collection leaves no others.
void heap_make_walkable(const char *cause) { collect(COLLECT_ON_REQUEST, cause); }

void heap_walk(void (*visit)(Object *object, void *context), void *context) {
    REGION_FOR_EACH (index) {
        for (uint8_t *at = region_start(index); at < region_top(index); at += object_size((Object *)at))
            visit((Object *)at, context);
    }
}

void heap_for_each_object(void (*visit)(Object *object, void *context), void *context) {
    heap_hooks.stop_world(NULL, NULL);
    heap_make_walkable("Heap Inspection Initiated GC");
    heap_walk(visit, context);
    heap_hooks.resume_world();
}

size_t heap_committed(void) {
    size_t planned = capacity, in_use = __atomic_load_n(&regions.in_use, __ATOMIC_RELAXED) * REGION_SIZE;
    return MAXIMUM(planned, in_use);
}

uint64_t heap_collection_count(void) { return collection_count; }
int64_t heap_milliseconds_since_full_collection(void) {
    return (os_monotonic_nanoseconds() - last_full_end) / NANOSECONDS_PER_MILLISECOND;
}
