// Memory is spent where it was measured to save time. Eden grows while young collections take more than their share of
// the time, and the old generation gets more room when full collections do. Both are bounded by multiples of what is
// live.
#include "heap/sizing.h"

#include "base/flags.h"
#include "base/log.h"
#include "heap/heap.h"
#include "heap/region_counts.h"
#include "heap/regions.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/mapping.h"

#define LARGEST_NARROW_HEAP (narrow_heap_end((size_t)flags.ObjectAlignmentInBytes) - NARROW_HEAP_START)
#define SLOWEST_COPY_TIME 1.5 // nanoseconds for a byte; a pause that takes longer spends it on something else
#define BUSY_COST 0.25        // with more of its time in pauses than this, a program gains little from short ones
#define OTHER_RESERVATIONS (1536 * MEGABYTE) // of address space: for classes, code, root slots and the class library
#define SMALLEST_HEAP (2 * MEGABYTE)
#define SMALL_MACHINE_HEAP (126 * MEGABYTE) // MinRAMPercentage applies while it gives less than this

enum {
    FIRST_EDEN = MEGABYTES(4),
    CACHED_EDEN = MEGABYTES(16), // stays in the last-level cache, and is cheap in memory
    LARGE_EDEN = MEGABYTES(96),
    LEAST_HEADROOM = MEGABYTES(24),
    EARLY_COLLECTIONS = 32,
    COLLECTIONS_BETWEEN_PROBES = 16,
    WORKER_SHARE = 1 * NANOSECONDS_PER_MILLISECOND, // less work than this is not worth waking a thread for
    BYTES_TRACED_PER_WORKER = 8 * MEGABYTE,
    STACK_BYTES_PER_WORKER = 1 * MEGABYTE,
    LEAST_SHARED_BYTES = 3 * MEGABYTE, // a pause that has less to look at is slow only through page faults
    FUTILE_COLLECTIONS_ALLOWED = 5,
};

static size_t eden, least_eden, greatest_eden;
static size_t last_eden;      // as used, which many threads stretch
static size_t full_threshold; // a collection is full if more than this was in use after the one before
static size_t in_use_after_collection;
static double survival = 0.1; // the recent share of eden that was copied
static double recent_collecting, recent_running;
static int64_t time_since_full;
static unsigned tenuring_threshold;
static size_t survivor_bytes;
static unsigned collections_until_probe;
static double survival_at_probe;
static unsigned young_workers, unhelped_pauses, solo_pauses; // of the last pause; in a row; to come
static double young_work_per_byte;                           // of eden: nanoseconds of all workers together
static double copy_time = 1;                                 // nanoseconds of a pause for each byte that it copies
static double old_copy_time = 2;                             // the same, for the old part of a mixed pause
static size_t last_promoted;                                 // bytes
static unsigned futile_collections;                          // in a row
static size_t promoted_since_cycle, promoted_before_cycle;   // bytes; the second is the first when the cycle began
static size_t cycle_lead; // the regions that promotion took while the last cycle marked and scrubbed
static size_t in_use_after_cycle, in_use_before_cycle;
static size_t marked, marked_before;    // the regions that the last two markings would have left
static double cycle_time = REGION_SIZE; // nanoseconds of marking and scrubbing for each region in use
static int64_t mixing_time;

static size_t percentage_of_memory(double percentage) {
    return (size_t)MINIMUM((double)flags.MaxRAM * percentage / 100, 0x1p62);
}

static size_t default_maximum(void) {
    bool is_derived = FLAG_IS_GIVEN(MaxRAM) || FLAG_IS_GIVEN(MaxRAMPercentage);
    size_t size = percentage_of_memory(flags.MinRAMPercentage);
    if (size >= SMALL_MACHINE_HEAP) size = MAXIMUM(percentage_of_memory(flags.MaxRAMPercentage), SMALL_MACHINE_HEAP);
    if (flags.UseCompressedOops && (!is_derived || FLAG_IS_GIVEN(UseCompressedOops)))
        size = MINIMUM(size, LARGEST_NARROW_HEAP);
    size = MINIMUM(size, less(os_address_space_limit(), OTHER_RESERVATIONS) / 2); // stacks and malloc need the rest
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
int64_t sizing_pause_goal(void) { return MINIMUM(flags.MaxGCPauseMillis, INT32_MAX) * NANOSECONDS_PER_MILLISECOND; }
int64_t sizing_preferred_pause(void) { return sizing_pause_goal() / 10; }
static double cost_goal(void) { return 1 / (1 + (double)flags.GCTimeRatio); }

// The first half of eden had longer to die than the second. If as much of it survived all the same, an eden of half the
// size would copy no more in all. G1 then prefers short pauses, and a program that seldom collects gives memory up.
static size_t useful_eden(const EvacuationResult *result, double cost) {
    size_t early = result->copied_early, late = result->copied_by_age[0] - early;
    if (!flags.UseG1GC || early < late / 4 * 3 || early < REGION_SIZE / 4) return SIZE_MAX;
    double short_pause_bytes = (double)sizing_preferred_pause() / MINIMUM(copy_time, SLOWEST_COPY_TIME);
    // Scattered stores are another matter: the longer between pauses, the more of them share a card.
    if (copy_time > SLOWEST_COPY_TIME && cost > BUSY_COST) short_pause_bytes *= 4;
    size_t useful = (size_t)(short_pause_bytes / MAXIMUM(survival, 0.001)) / REGION_SIZE;
    if (cost < cost_goal() / 4) useful = MINIMUM(useful, eden / 2);
    return MAXIMUM(MAXIMUM(useful, eden / 2), in_use_after_collection / 256);
}

static size_t stack_bytes(void) { return heap_hooks.measure_stacks ? heap_hooks.measure_stacks() : 0; }

static void resize_eden(Timing timing, const EvacuationResult *result) {
    recent_collecting = recent_collecting / 2 + (double)timing.collecting;
    recent_running = recent_running / 2 + (double)timing.running;
    double cost = recent_collecting / (recent_collecting + recent_running + 1);
    double pause = recent_collecting / 2 / NANOSECONDS_PER_MILLISECOND;

    size_t useful = useful_eden(result, cost);
    bool is_costly = cost > 3 * cost_goal();
    size_t bound = (is_costly ? LARGE_EDEN : CACHED_EDEN) + in_use_after_collection / 4;
    // What a starting program allocates survives whatever the size of eden, and a short one never repays fresh pages.
    static unsigned early_collections;
    if (early_collections < EARLY_COLLECTIONS) {
        early_collections++;
        if (!is_costly) bound = bound / 5 * 3;
    }
    bound = MAXIMUM(bound, flags.InitialHeapSize / REGION_SIZE / 3);
    if (pause > (double)flags.MaxGCPauseMillis || cost < cost_goal() / 4)
        eden -= eden / 8;
    else if (cost > cost_goal() && 2 * pause < (double)flags.MaxGCPauseMillis)
        eden = MAXIMUM(eden, MINIMUM(2 * eden, bound));
    // Every pause reads all the stacks. Unless eden grows with them, that work grows with the square of the program.
    size_t stacks = stack_bytes() * 2 / REGION_SIZE;
    eden = clamp(MAXIMUM(MINIMUM(eden, useful), stacks), least_eden, greatest_eden);
}

// Copying an object again pays only if it has a fair chance of dying meanwhile.
static void choose_tenuring_threshold(const EvacuationResult *result, size_t copied) {
    size_t copied_again = copied - result->copied_by_age[0];
    bool survivors_persist = survivor_bytes && copied_again > survivor_bytes / 4 * 3;
    survivor_bytes = copied - result->promoted;
    if (collections_until_probe) {
        if (survival < survival_at_probe / 2) collections_until_probe = 1; // the program has moved on
        tenuring_threshold = --collections_until_probe ? 0 : 1;
    } else if (survivors_persist && result->copied_by_age[0] > survivor_regions() * REGION_SIZE / 4) {
        survival_at_probe = survival;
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

static double blend(double average, double sample) { return (average + sample) / 2; }

// Takes the old regions' part out of a mixed pause, which is what the young ones do not explain.
static Timing young_part(Timing timing, size_t copied, size_t copied_old) {
    if (!copied_old) {
        if (copied > REGION_SIZE) copy_time = blend(copy_time, (double)timing.collecting / (double)copied);
        return timing;
    }
    double total = (double)timing.collecting, even_share = total * (double)copied / (double)(copied + copied_old);
    double young = MINIMUM(copy_time * (double)copied, even_share);
    if (copied_old > REGION_SIZE) old_copy_time = blend(old_copy_time, (total - young) / (double)copied_old);
    mixing_time += (int64_t)(total - young);
    timing.collecting = (int64_t)young;
    timing.helping = (int64_t)((double)timing.helping * young / (total + 1));
    return timing;
}

// One fault on a huge page can take longer than a whole pause. Time that the copying does not explain counts only as
// far as the pause before was slow too.
static int64_t without_outlier(int64_t time, size_t copied) {
    static int64_t previous = INT32_MAX;
    int64_t plausible = MAXIMUM(2 * previous, (int64_t)(2 * SLOWEST_COPY_TIME * (double)copied));
    previous = time;
    return MINIMUM(time, plausible);
}

// On a machine with no processor to spare, helpers only add their waits to a pause.
static void judge_helpers(Timing timing) {
    if (young_workers == 1) {
        solo_pauses -= solo_pauses > 0;
    } else if (timing.elapsed < (timing.collecting + timing.helping) / 8 * 7) {
        unhelped_pauses = 0;
    } else if (++unhelped_pauses > 1) {
        solo_pauses = MINIMUM(2 * unhelped_pauses, COLLECTIONS_BETWEEN_PROBES);
    }
}

void sizing_after_young(Timing timing, const EvacuationResult *result, size_t eden_bytes, bool is_early) {
    size_t copied = 0;
    for (unsigned age = 0; age < AGE_COUNT; age++) copied += result->copied_by_age[age];
    double collected = (double)MAXIMUM(eden_bytes, REGION_SIZE), share = (double)copied / collected;
    in_use_after_collection = regions.in_use;
    time_since_full += timing.running + timing.collecting;
    promoted_since_cycle += last_promoted = result->promoted;
    judge_helpers(timing);
    timing = young_part(timing, copied, result->copied_old);
    if (is_early) return; // it says little about the next
    last_eden = MINIMUM(eden_bytes / REGION_SIZE, greatest_eden);
    timing.collecting = without_outlier(timing.collecting, copied);
    survival = MINIMUM(MAXIMUM(share, blend(survival, share)), 1);
    young_work_per_byte = blend(young_work_per_byte, (double)(timing.collecting + timing.helping) / collected);
    resize_eden(timing, result);
    choose_tenuring_threshold(result, copied);
}

void sizing_shrink_eden(void) { eden = MAXIMUM(least_eden, MINIMUM(eden, CACHED_EDEN)); }

// At the rate at which the heap has just filled, the headroom makes the next collection of it meet the goal.
static void plan_growth(size_t live, size_t grown, int64_t cost, int64_t period, bool was_requested) {
    double wanted = (double)grown * (double)cost / cost_goal() / (double)(period + 1);
    size_t headroom =
        was_requested ? live / 2 : clamp((size_t)MINIMUM(wanted, 0x1p40), live / 3, live + 2 * LEAST_HEADROOM);
    set_full_threshold(live + MAXIMUM(headroom, LEAST_HEADROOM));
    regions.live = live;
    in_use_after_collection = in_use_after_cycle = regions.in_use;
    time_since_full = mixing_time = 0;
    promoted_since_cycle = 0;
}

void sizing_after_full(Timing timing, size_t regions_before, bool was_requested) {
    int64_t period = time_since_full + timing.running;
    bool is_futile = timing.collecting * 100 > (timing.collecting + period) * flags.GCTimeLimit &&
                     regions.in_use * 100 > heap_regions() * (size_t)(100 - flags.GCHeapFreeLimit);
    if (!was_requested)
        futile_collections = is_futile && flags.UseParallelGC && flags.UseGCOverheadLimit ? futile_collections + 1 : 0;
    plan_growth(regions.in_use, less(regions_before, regions.live), timing.collecting, period, was_requested);
    survivor_bytes = 0;
    marked = regions.in_use;
}

void sizing_note_regions_in_use(void) { in_use_after_collection = regions.in_use; }

bool sizing_nears_overhead_limit(void) { return futile_collections == FUTILE_COLLECTIONS_ALLOWED - 1; }

bool sizing_take_overhead_verdict(void) {
    if (futile_collections < FUTILE_COLLECTIONS_ALLOWED) return false;
    futile_collections = 0;
    return true;
}

// The last sixteenth is for eden and its survivors: with less, only full collections can make progress.
static size_t old_limit(void) { return heap_regions() - MAXIMUM(heap_regions() / 16, 2); }

bool sizing_wants_full(void) {
    return in_use_after_collection > (flags.UseG1GC ? old_limit() : MINIMUM(full_threshold, old_limit()));
}

static unsigned workers_for(size_t shares) {
    return (unsigned)clamp(flags.UseDynamicNumberOfGCThreads ? shares : MOST_WORKERS, 1,
                           (size_t)MAXIMUM(flags.ParallelGCThreads, 1));
}

unsigned sizing_young_workers(size_t eden_bytes, size_t old_bytes) {
    size_t work = (size_t)(young_work_per_byte * (double)eden_bytes + old_copy_time * (double)old_bytes);
    size_t bytes = in_use_after_collection * REGION_SIZE + (size_t)(survival * (double)eden_bytes);
    // Measuring the stacks visits every thread, so that comes last.
    bool is_solo = solo_pauses || (bytes < LEAST_SHARED_BYTES && bytes + stack_bytes() < LEAST_SHARED_BYTES);
    return young_workers = workers_for(is_solo ? 1 : work / WORKER_SHARE);
}

unsigned sizing_workers_to_trace(size_t bytes) { return workers_for(bytes / BYTES_TRACED_PER_WORKER); }

unsigned sizing_workers_for_stacks(void) { return workers_for(stack_bytes() / STACK_BYTES_PER_WORKER); }

// Cycles. Each aims to start freeing regions when the heap reaches the size at which a full collection would come.

static size_t likely_eden(void) { return MAXIMUM(eden, last_eden); }

// Mixed pauses need room to copy into.
static size_t cycle_target(void) {
    return MINIMUM(full_threshold, less(old_limit(), MINIMUM(likely_eden(), heap_regions() / 8) + heap_regions() / 16));
}

bool sizing_wants_cycle(void) {
    size_t target = cycle_target(), headroom = less(target, in_use_after_cycle);
    size_t start = target - MINIMUM(cycle_lead, headroom / 2);
    if (FLAG_IS_GIVEN(InitiatingHeapOccupancyPercent))
        start = MINIMUM(start, heap_regions() * (size_t)flags.InitiatingHeapOccupancyPercent / 100);
    else // a cycle that follows the last one closely would find nothing new
        start = MAXIMUM(start, in_use_after_cycle + MINIMUM(less(old_limit(), in_use_after_cycle), regions.live) / 8);
    return in_use_after_collection > start;
}

void sizing_begin_cycle(void) {
    promoted_before_cycle = promoted_since_cycle;
    in_use_before_cycle = regions.in_use;
}

// The concurrent work is due by the time that the heap has grown a little beyond its target, and in proportion before
// that, after a head start. Only the limit of the heap justifies a long pause.
int64_t sizing_assist_time(int64_t spent) {
    size_t target = MAXIMUM(cycle_target(), in_use_before_cycle);
    size_t wanted = target + MAXIMUM(target / 4, 2 * LEAST_HEADROOM), possible = less(old_limit(), 2 * likely_eden());
    double runway = (double)MAXIMUM(less(MINIMUM(wanted, possible), in_use_before_cycle), 1);
    double used = (double)less(regions.in_use, in_use_before_cycle) / runway;
    double expected = MAXIMUM(cycle_time * (double)in_use_before_cycle, 1.25 * (double)spent);
    double owed =
        (expected * (1.5 * used - 0.5) - (double)spent) / sizing_workers_to_trace(regions.in_use * REGION_SIZE);
    int64_t most = regions.in_use >= possible      ? 2 * sizing_pause_goal()
                   : possible < wanted || used > 1 ? sizing_pause_goal() / 2
                                                   : sizing_preferred_pause();
    return owed <= 0 ? 0 : (int64_t)MINIMUM(owed, (double)most);
}

void sizing_before_mixing(int64_t spent, size_t live_bytes) {
    cycle_lead = regions_for(promoted_since_cycle - promoted_before_cycle) * 5 / 4;
    cycle_time = (double)spent / (double)MAXIMUM(in_use_before_cycle, 1);
    marked_before = marked;
    marked = regions_for(live_bytes);
}

// What was promoted during the cycle has not been judged. It counts as live as far as the live data has been growing.
void sizing_after_cycle(int64_t spent, bool was_idle) {
    size_t unjudged = regions_for(promoted_since_cycle - promoted_before_cycle);
    size_t live = MAXIMUM(marked + MINIMUM(unjudged, less(marked, marked_before)), 1);
    plan_growth(live, regions_for(promoted_since_cycle), spent + mixing_time, time_since_full, was_idle);
    if (was_idle) sizing_shrink_eden();
    set_full_threshold(MAXIMUM(full_threshold, regions.in_use + MAXIMUM(live / 4, LEAST_HEADROOM)));
}

size_t sizing_old_bytes_for_pause(size_t wanted) {
    double least = (double)sizing_preferred_pause(), most = 0.8 * (double)sizing_pause_goal() - recent_collecting / 2;
    return clamp(wanted, (size_t)(least / old_copy_time), (size_t)(MAXIMUM(most, 2 * least) / old_copy_time));
}

size_t sizing_bytes_to_free(void) { return last_promoted * (regions.in_use > cycle_target() + eden ? 4 : 3) / 2; }

size_t sizing_room_for_old(void) {
    size_t for_young = (size_t)((double)less(regions.in_use, in_use_after_collection) * survival * 1.25);
    return less(heap_regions(), regions.in_use + for_young + 2 * (size_t)flags.ParallelGCThreads) * REGION_SIZE / 8 * 7;
}

EvacuationPlan sizing_evacuation_plan(void) {
    return (EvacuationPlan){.tenuring_threshold = tenuring_threshold, .survivor_regions = survivor_regions()};
}

static size_t affordable_eden(size_t wanted) {
    size_t free = less(heap_regions(), in_use_after_collection);
    if (sizing_wants_full()) return MINIMUM(free, wanted);
    // The next young collection needs room for what it copies, and a started region in each generation.
    size_t affordable = (size_t)((double)less(free, 2) / (1 + 1.25 * survival));
    return clamp(affordable, 1, wanted);
}

size_t sizing_eden(void) { return affordable_eden(eden); }
size_t sizing_greatest_eden(void) { return affordable_eden(greatest_eden); }

size_t sizing_next_peak(void) {
    size_t allocated = sizing_eden(), copied = sizing_wants_full() ? 0 : (size_t)((double)allocated * survival);
    // G1's pauses follow each other too closely for the pager, unless it is one ahead.
    if (flags.UseG1GC && in_use_after_collection > 2 * LEAST_HEADROOM)
        copied += MINIMUM(copied, CACHED_EDEN) + MEGABYTES(2);
    return in_use_after_collection + allocated + copied;
}

size_t sizing_capacity(void) {
    size_t wanted = in_use_after_collection + eden + survivor_regions();
    size_t least = (regions.live ? flags.MinHeapSize : flags.InitialHeapSize) / REGION_SIZE;
    return clamp(wanted, least, MAXIMUM(heap_regions(), in_use_after_collection));
}

// The estimate swings from pause to pause, and what is given back in a trough would be faulted in again at once. So
// this is its greatest in this second and the last.
size_t sizing_retention(int64_t now) {
    static size_t current, previous;
    static int64_t current_second;
    int64_t second = now / NANOSECONDS_PER_SECOND;
    if (second != current_second) {
        previous = second == current_second + 1 ? current : 0;
        current = 0;
        current_second = second;
    }
    size_t expected = MAXIMUM(sizing_next_peak(), full_threshold + likely_eden() + cycle_lead) + 2 * survivor_regions();
    current = MAXIMUM(current, MAXIMUM(expected, sizing_capacity()));
    return MAXIMUM(current, previous);
}
