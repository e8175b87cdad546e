// Memory is spent where it was measured to save time. Eden grows while young collections take more than their share of
// the time, and the old generation gets more room when full collections do. Both are bounded by multiples of what is
// live.
#include "heap/sizing.h"

#include "base/flags.h"
#include "base/log.h"
#include "heap/regions.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/mapping.h"

#define MEGABYTES(count) ((count) * (MEGABYTE / REGION_SIZE))
#define LARGEST_NARROW_HEAP (narrow_heap_end((size_t)flags.ObjectAlignmentInBytes) - NARROW_HEAP_START)
#define SMALLEST_HEAP (2 * MEGABYTE)
#define SMALL_MACHINE_HEAP (126 * MEGABYTE) // MinRAMPercentage applies while it gives less than this

enum {
    FIRST_EDEN = MEGABYTES(4),
    CACHED_EDEN = MEGABYTES(16), // stays in the last-level cache, and is cheap in memory
    LARGE_EDEN = MEGABYTES(96),
    LEAST_HEADROOM = MEGABYTES(24),
    COLLECTIONS_BETWEEN_PROBES = 16,
};

static size_t eden, least_eden, greatest_eden;
static size_t full_threshold; // a collection is full if more than this was in use after the one before
static size_t in_use_after_collection, live_after_full;
static double survival = 0.1; // the recent share of eden that was copied
static double recent_collecting, recent_running;
static int64_t time_since_full;
static unsigned tenuring_threshold;
static size_t survivor_bytes;
static unsigned collections_until_probe;

static size_t clamp(size_t value, size_t least, size_t greatest) { return MINIMUM(MAXIMUM(value, least), greatest); }
static size_t percentage_of_memory(double percentage) {
    return (size_t)MINIMUM((double)flags.MaxRAM * percentage / 100, 0x1p62);
}

static size_t default_maximum(void) {
    bool is_derived = FLAG_IS_GIVEN(MaxRAM) || FLAG_IS_GIVEN(MaxRAMPercentage);
    size_t size = percentage_of_memory(flags.MinRAMPercentage);
    if (size >= SMALL_MACHINE_HEAP) size = MAXIMUM(percentage_of_memory(flags.MaxRAMPercentage), SMALL_MACHINE_HEAP);
    if (flags.UseCompressedOops && (!is_derived || FLAG_IS_GIVEN(UseCompressedOops)))
        size = MINIMUM(size, LARGEST_NARROW_HEAP);
    return MAXIMUM(MAXIMUM(size, SMALLEST_HEAP), MAXIMUM(flags.InitialHeapSize, flags.MinHeapSize));
}

static const char *choose_heap_sizes(void) {
    if (flags.MaxProcessMemory && !flags.MaxHeapSize && !FLAG_IS_GIVEN(MaxRAM) && !FLAG_IS_GIVEN(MaxRAMPercentage))
        flags.MaxHeapSize = MAXIMUM(flags.MaxProcessMemory, MAXIMUM(flags.InitialHeapSize, flags.MinHeapSize));
    if (!flags.MaxHeapSize || flags.InitialRAMPercentage) {
        if (!flags.MaxRAM) flags.MaxRAM = os_available_memory();
        if (!flags.MaxHeapSize) flags.MaxHeapSize = default_maximum();
    }
    if (flags.InitialHeapSize > flags.MaxHeapSize)
        return "Initial heap size set to a larger value than the maximum heap size";
    if (flags.MinHeapSize > flags.MaxHeapSize) return "Incompatible minimum and maximum heap sizes specified";
    if (flags.MaxHeapSize < SMALLEST_HEAP) return "Too small maximum heap";
    if (flags.InitialHeapSize && flags.InitialHeapSize < MEGABYTE) return "Too small initial heap";
    if (flags.InitialHeapSize && flags.InitialHeapSize < flags.MinHeapSize)
        return "Incompatible minimum and initial heap sizes specified";

    flags.MaxHeapSize = align_up(MINIMUM(flags.MaxHeapSize, (size_t)1 << 62), OS_HUGE_PAGE_SIZE);
    if (!flags.InitialHeapSize)
        flags.InitialHeapSize =
            MAXIMUM(percentage_of_memory(flags.InitialRAMPercentage), MAXIMUM(flags.MinHeapSize, 8 * MEGABYTE));
    flags.InitialHeapSize = MINIMUM(align_up(flags.InitialHeapSize, OS_HUGE_PAGE_SIZE), flags.MaxHeapSize);
    if (flags.UseCompressedOops && flags.MaxHeapSize > LARGEST_NARROW_HEAP) {
        if (FLAG_IS_GIVEN(UseCompressedOops)) log_warning("Max heap size too large for Compressed Oops");
        flags.UseCompressedOops = false;
    }
    return NULL;
}

static size_t heap_regions(void) { return regions.ceiling ? regions.ceiling : flags.MaxHeapSize / REGION_SIZE; }

static size_t eden_within(size_t young_bytes) {
    size_t young = MINIMUM(young_bytes / REGION_SIZE, heap_regions() - 1);
    return MAXIMUM(young - young / ((size_t)flags.SurvivorRatio + 1), 1);
}

static void set_full_threshold(size_t wanted) {
    full_threshold = MAXIMUM(wanted, flags.InitialHeapSize / REGION_SIZE * 2 / 3);
}

const char *sizing_initialize(void) {
    const char *error = choose_heap_sizes();
    if (error) return error;
    if (!flags.MaxNewSize) flags.MaxNewSize = MAXIMUM(flags.NewSize, flags.MaxHeapSize / ((size_t)flags.NewRatio + 1));
    greatest_eden = eden_within(flags.MaxNewSize);
    eden = least_eden = MINIMUM(flags.NewSize ? eden_within(flags.NewSize) : FIRST_EDEN, greatest_eden);
    tenuring_threshold = (unsigned)flags.MaxTenuringThreshold;
    set_full_threshold(2 * LEAST_HEADROOM);
    return NULL;
}

static size_t survivor_regions(void) { return MAXIMUM(eden / (size_t)flags.SurvivorRatio, 1); }
static double cost_goal(void) { return 1 / (1 + (double)flags.GCTimeRatio); }

static void resize_eden(Timing timing) {
    recent_collecting = recent_collecting / 2 + (double)timing.collecting;
    recent_running = recent_running / 2 + (double)timing.running;
    double cost = recent_collecting / (recent_collecting + recent_running + 1);
    double pause = recent_collecting / 2 / NANOSECONDS_PER_MILLISECOND;

    size_t bound = (cost > 3 * cost_goal() ? LARGE_EDEN : CACHED_EDEN) + in_use_after_collection / 4;
    bound = MAXIMUM(bound, flags.InitialHeapSize / REGION_SIZE / 3);
    if (pause > (double)flags.MaxGCPauseMillis || cost < cost_goal() / 4)
        eden -= eden / 8;
    else if (cost > cost_goal() && 2 * pause < (double)flags.MaxGCPauseMillis)
        eden = MAXIMUM(eden, MINIMUM(2 * eden, bound));
    eden = clamp(eden, least_eden, greatest_eden);
}

// Copying an object again pays only if it has a fair chance of dying meanwhile.
static void choose_tenuring_threshold(const EvacuationResult *result, size_t copied) {
    size_t copied_again = copied - result->copied_by_age[0];
    bool survivors_persist = survivor_bytes && copied_again > survivor_bytes / 4 * 3;
    survivor_bytes = copied - result->promoted;
    if (collections_until_probe) {
        tenuring_threshold = --collections_until_probe ? 0 : 1;
    } else if (survivors_persist && result->copied_by_age[0] > survivor_regions() * REGION_SIZE / 4) {
        collections_until_probe = COLLECTIONS_BETWEEN_PROBES;
        tenuring_threshold = 0;
    } else if (survivors_persist) {
        tenuring_threshold = 2;
    } else {
        size_t kept = 0, room = survivor_regions() * REGION_SIZE / 2;
        for (tenuring_threshold = 1; tenuring_threshold < AGE_COUNT; tenuring_threshold++)
            if ((kept += result->copied_by_age[tenuring_threshold - 1]) > room) break;
    }
    tenuring_threshold = MINIMUM(tenuring_threshold, flags.MaxTenuringThreshold);
}

void sizing_after_young(Timing timing, const EvacuationResult *result, size_t eden_bytes) {
    size_t copied = 0;
    for (unsigned age = 0; age < AGE_COUNT; age++) copied += result->copied_by_age[age];
    double share = (double)copied / (double)MAXIMUM(eden_bytes, REGION_SIZE);
    survival = MINIMUM(MAXIMUM(share, (survival + share) / 2), 1);
    in_use_after_collection = regions.in_use;
    time_since_full += timing.running + timing.collecting;
    resize_eden(timing);
    choose_tenuring_threshold(result, copied);
}

void sizing_after_full(Timing timing, size_t regions_before, bool was_requested) {
    size_t live = regions.in_use, grown = regions_before - MINIMUM(regions_before, live_after_full);
    // At the rate at which the heap has just filled, this much room makes the next full collection meet the goal.
    double wanted =
        (double)grown * (double)timing.collecting / cost_goal() / (double)(time_since_full + timing.running + 1);
    size_t headroom =
        was_requested ? live / 2 : clamp((size_t)MINIMUM(wanted, 0x1p40), live / 3, live + 2 * LEAST_HEADROOM);
    set_full_threshold(live + MAXIMUM(headroom, LEAST_HEADROOM));
    if (was_requested) eden = MAXIMUM(least_eden, MINIMUM(eden, CACHED_EDEN));
    in_use_after_collection = live_after_full = live;
    time_since_full = 0;
    survivor_bytes = 0;
}

// The last sixteenth is for eden and its survivors: with less, only full collections can make progress.
bool sizing_wants_full(void) {
    return in_use_after_collection > MINIMUM(full_threshold, heap_regions() - MAXIMUM(heap_regions() / 16, 2));
}

EvacuationPlan sizing_evacuation_plan(void) { return (EvacuationPlan){tenuring_threshold, survivor_regions()}; }

size_t sizing_eden(void) {
    size_t free = heap_regions() - MINIMUM(in_use_after_collection, heap_regions());
    if (sizing_wants_full()) return MINIMUM(free, eden);
    // The next young collection needs room for what it copies, and a started region in each generation.
    size_t affordable = (size_t)((double)(free - MINIMUM(free, 2)) / (1 + 1.25 * survival));
    return clamp(affordable, 1, eden);
}

size_t sizing_next_peak(void) {
    size_t allocated = sizing_eden(), copied = sizing_wants_full() ? 0 : (size_t)((double)allocated * survival);
    return in_use_after_collection + allocated + copied;
}

size_t sizing_capacity(void) {
    size_t wanted = in_use_after_collection + eden + survivor_regions();
    size_t least = (live_after_full ? flags.MinHeapSize : flags.InitialHeapSize) / REGION_SIZE;
    return clamp(wanted, least, MAXIMUM(heap_regions(), in_use_after_collection));
}

size_t sizing_retention(void) {
    return MAXIMUM(sizing_capacity(), MAXIMUM(sizing_next_peak(), full_threshold + eden) + 2 * survivor_regions());
}
