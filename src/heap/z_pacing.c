// Memory is spent where it saves time, as under the other collectors: eden grows while young collections keep the
// collector busy, and the old generation may grow by about what is live. An old collection starts early enough to end
// before the heap is full, at the rates of the last one.
//
// If the program is faster than that, it gets each region a little later: the room that is left is spread over the time
// that the collector still needs. It stalls only if that estimate was wrong.
#include "heap/z_pacing.h"

#include "base/flags.h"
#include "heap/allocator.h"
#include "heap/pager.h"
#include "heap/region_counts.h"
#include "os/clock.h"

enum {
    LEAST_EDEN = MEGABYTES(8),
    LARGE_EDEN = MEGABYTES(64),
    LEAST_HEADROOM = MEGABYTES(48),
    TRIM_STEP = MEGABYTES(2),
    TENURING_THRESHOLD = 4,
    COLLECTIONS_BETWEEN_PROBES = 16,
    SHORTEST_SLEEP = 50 * 1000,
    LONGEST_TURN = 2 * NANOSECONDS_PER_MILLISECOND,
    SHORT_PERIOD = 3 * NANOSECONDS_PER_MILLISECOND, // between flips, each of which interrupts every thread
    MODEST_INTERVAL = 20 * NANOSECONDS_PER_MILLISECOND,
    IDLE_SHARE = 100, // collections that idleness starts take at most one part in this many of the time
    FIRST_NANOSECONDS_PER_REGION = 200 * 1000, // of an old collection
};

// The shares of the time that young collections take, between which eden keeps its size.
#define LOW_COST 0.04
#define HIGH_COST 0.16
#define HIGH_SURVIVAL 0.75 // beyond it the next collection copies nothing

static _Atomic size_t eden, allocated_at_flip, copy_reserve, capacity;
static _Atomic size_t allocated_at_thorough;
static _Atomic int64_t idle_collection_allowed_at;
static _Atomic int64_t young_ends_at, old_ends_at; // as expected; 0 if none is under way
static _Atomic int64_t next_turn;
static _Atomic bool was_held_back;
static _Atomic Waiver waiver;
static _Atomic double promotion = 0.1; // the recent share of eden that became old

static size_t old_threshold;
static _Atomic double survival = 0.1; // the recent share of eden that was copied
static bool expects_survival;
static double cost, young_nanoseconds_per_byte;
static double old_growth; // regions in a nanosecond
static double old_nanoseconds_per_region = FIRST_NANOSECONDS_PER_REGION;
static _Atomic int64_t young_start, old_start;
static int64_t young_period, young_duration, young_processor_start, pressed_until;
static size_t old_bytes_at_flip, old_at_start, survivor_bytes;
static unsigned tenuring_threshold, collections_until_probe;

static size_t ceiling(void) { return __atomic_load_n(&regions.ceiling, __ATOMIC_RELAXED); }
static size_t in_use(void) { return __atomic_load_n(&regions.in_use, __ATOMIC_RELAXED); }
static size_t old_regions(void) { return regions_for(z_heap.old_bytes); }

// Two edens are in use at a time.
static size_t affordable_eden(void) { return MAXIMUM(less(ceiling(), old_regions() + z_compaction_reserve()) / 4, 1); }

static void set_eden(size_t wanted) {
    size_t least = flags.NewSize ? flags.NewSize / REGION_SIZE / 2 : LEAST_EDEN;
    size_t greatest = MAXIMUM(MAXIMUM(LARGE_EDEN + old_regions() / 32, flags.InitialHeapSize / REGION_SIZE / 6), least);
    if (FLAG_IS_GIVEN(MaxNewSize) || FLAG_IS_GIVEN(NewSize))
        greatest = MINIMUM(greatest, flags.MaxNewSize / REGION_SIZE / 2);
    eden = clamp(clamp(wanted, least, greatest), 1, affordable_eden());
    copy_reserve = clamp((size_t)((double)eden * survival * 1.25) + 2, ceiling() / 32, ceiling() / 8);
    size_t least_capacity = (regions.live ? flags.MinHeapSize : flags.InitialHeapSize) / REGION_SIZE;
    capacity = clamp(old_regions() + 2 * eden + (size_t)((double)eden * survival) + 2, least_capacity, ceiling());
}

void z_pacing_initialize(void) {
    young_start = os_monotonic_nanoseconds();
    tenuring_threshold = (unsigned)MINIMUM(TENURING_THRESHOLD, flags.MaxTenuringThreshold);
    old_threshold = MAXIMUM(LEAST_HEADROOM, flags.InitialHeapSize / REGION_SIZE / 2);
    set_eden(0);
}

// The program's side.

bool z_pacing_wants_young(void) { return allocator_bytes_claimed() - allocated_at_flip > eden * REGION_SIZE; }

bool z_pacing_wants_idle_collection(void) {
    return allocator_bytes_claimed() - allocated_at_thorough > LEAST_EDEN * REGION_SIZE &&
           os_monotonic_nanoseconds() > idle_collection_allowed_at;
}

bool z_pacing_is_modest(size_t span) {
    static _Thread_local int64_t last_time;
    int64_t before = last_time;
    last_time = os_monotonic_nanoseconds();
    return span == 1 && last_time - before > MODEST_INTERVAL;
}

static size_t reserve(void) {
    size_t for_old = waiver == WAIVE_ALL ? 0 : z_compaction_reserve();
    return (waiver ? 0 : copy_reserve) + MAXIMUM(z_regions_promised(), for_old);
}

static size_t room(void) { return less(ceiling(), in_use() + reserve()); }

bool z_pacing_has_room(size_t span, bool is_modest) {
    return in_use() + span + less(reserve(), is_modest && !waiver ? copy_reserve / 2 : 0) <= ceiling();
}

void z_pacing_note_stall(void) { was_held_back = true; }
void z_pacing_waive(Waiver wanted) { waiver = MAXIMUM(waiver, wanted); }
size_t z_pacing_capacity(void) { return MAXIMUM(capacity, in_use()); }

// The later a collection is, the longer it is expected to take still.
static double time_until(int64_t end, int64_t start, int64_t now) {
    return end ? (double)MAXIMUM(end - now, (now - start) / 4) : 0;
}

// While an old collection runs, young ones give back all that is not promoted.
int64_t z_pacing_next_turn(size_t span, bool is_modest) {
    int64_t young_end = young_ends_at, old_end = old_ends_at;
    if (!young_end && !old_end) return 0;
    int64_t now = os_monotonic_nanoseconds();
    double young_interval = time_until(young_end, young_start, now) * (1 + survival) / (double)(room() + 1);
    size_t old_room = less(ceiling(), old_regions() + reserve() + eden);
    double old_interval = time_until(old_end, old_start, now) * promotion / (double)(old_room + 1);
    int64_t interval = (int64_t)MINIMUM(MAXIMUM(young_interval, old_interval) * (double)span, LONGEST_TURN);
    int64_t turn = next_turn, mine;
    do mine = MAXIMUM(turn, now - LONGEST_TURN);
    while (!atomic_compare_exchange_weak(&next_turn, &turn, mine + interval));
    if (mine < now + (is_modest ? MODEST_INTERVAL : SHORTEST_SLEEP)) return 0;
    was_held_back = true;
    return mine;
}

// Young collections.

// Reading this clock makes the kernel notice a spent time slice, and so may give the processor away for milliseconds.
void z_pacing_approach_young(void) { young_processor_start = os_thread_cpu_nanoseconds(); }

void z_pacing_begin_young(void) {
    int64_t now = os_monotonic_nanoseconds();
    young_period = now - young_start + 1;
    young_start = now;
    young_ends_at = now + (int64_t)(young_nanoseconds_per_byte * (double)less(heap_used(), z_heap.old_bytes));
    allocated_at_flip = allocator_bytes_claimed();
    old_bytes_at_flip = z_heap.old_bytes;
}

// Copying an object again pays only if it has a fair chance of dying meanwhile.
static void choose_tenuring_threshold(const YoungOutcome *outcome) {
    const CopyCounts *copied = &outcome->copied;
    bool survivors_persist = survivor_bytes && copied->again > survivor_bytes / 2;
    survivor_bytes = copied->survived;
    if (collections_until_probe) {
        tenuring_threshold = --collections_until_probe ? 0 : 1;
    } else if (survivors_persist && copied->fresh > outcome->condemned_bytes / 16) {
        collections_until_probe = COLLECTIONS_BETWEEN_PROBES;
        tenuring_threshold = 0;
    } else {
        tenuring_threshold =
            survivors_persist || copied->survived > outcome->condemned_bytes / 4 ? 1 : TENURING_THRESHOLD;
    }
    tenuring_threshold = (unsigned)MINIMUM(tenuring_threshold, flags.MaxTenuringThreshold);
}

void z_pacing_end_young(const YoungOutcome *outcome, int64_t helper_nanoseconds) {
    int64_t duration = os_monotonic_nanoseconds() - young_start;
    young_ends_at = 0;
    young_duration = (young_duration + duration) / 2;
    double condemned = (double)MAXIMUM(outcome->condemned_bytes, REGION_SIZE);
    double share = MINIMUM((double)(outcome->copied.fresh + outcome->copied.again) / condemned, 1);
    double live_share = share + (double)outcome->stayed_bytes / condemned;
    expects_survival = live_share > HIGH_SURVIVAL;
    survival = expects_survival ? 0 : outcome->ran_out_of_room ? 1 : MAXIMUM(live_share, (survival + share) / 2);
    if (outcome->condemned_bytes >= eden * REGION_SIZE / 2)
        young_nanoseconds_per_byte = (young_nanoseconds_per_byte + (double)duration / condemned) / 2;
    if (!z_old_is_moving()) {
        double promoted = (double)less(z_heap.old_bytes, old_bytes_at_flip);
        promotion = (3 * promotion + MINIMUM(promoted / condemned, 1)) / 4;
        old_growth = (3 * old_growth + promoted / REGION_SIZE / (double)young_period) / 4;
        int64_t processor_time = os_thread_cpu_nanoseconds() - young_processor_start + helper_nanoseconds;
        cost = (cost + MINIMUM((double)processor_time / (double)young_period, 1)) / 2;
    }
    choose_tenuring_threshold(outcome);
    if (cost > HIGH_COST || young_period < SHORT_PERIOD)
        set_eden(eden + eden / 2 + 1);
    else
        set_eden(cost < LOW_COST && young_period > 4 * SHORT_PERIOD ? eden - eden / 8 : eden);
}

// Under stress, some are in place for no reason.
YoungPlan z_pacing_young_plan(void) {
    bool is_stressed = flags.StressCollectorDelay && z_heap.flips % 4 == 3;
    return (YoungPlan){.tenuring_threshold = tenuring_threshold, .stays_in_place = expects_survival || is_stressed};
}

int64_t z_pacing_old_slice(void) { return young_duration / 2; }

static bool is_pressed(void) {
    int64_t now = os_monotonic_nanoseconds();
    if (atomic_exchange(&was_held_back, false)) pressed_until = now + 4 * young_duration;
    return now < pressed_until;
}

// A program that is held back leaves its processors to the collector.
unsigned z_pacing_workers(void) {
    bool takes_all = !FLAG_IS_GIVEN(ConcGCThreads) && is_pressed();
    return (unsigned)(takes_all ? MAXIMUM(flags.ParallelGCThreads, flags.ConcGCThreads) : flags.ConcGCThreads);
}

// Old collections.

static double expected_old_duration(void) { return old_nanoseconds_per_region * (double)old_regions(); }

// One that could find little garbage is left until an allocation stalls.
bool z_pacing_wants_old(void) {
    size_t old = old_regions(), growth = (size_t)(1.25 * old_growth * expected_old_duration());
    bool is_nearly_due = old + growth + 2 * eden + copy_reserve + z_compaction_reserve() + old / 16 > ceiling();
    bool is_over_soft_limit = flags.SoftMaxHeapSize && old + 2 * eden > flags.SoftMaxHeapSize / REGION_SIZE;
    return old > old_threshold ||
           ((is_nearly_due || is_over_soft_limit) && old > regions.live + less(ceiling(), regions.live) / 8);
}

bool z_pacing_is_starved(void) { return !room(); }

bool z_pacing_is_tight(void) { return is_pressed() || old_regions() + 2 * eden > ceiling() / 4 * 3; }

void z_pacing_begin_old(void) {
    old_start = os_monotonic_nanoseconds();
    old_at_start = old_regions();
    old_ends_at = old_start + (int64_t)expected_old_duration() + 1;
}

// The copies get half of what the young generation does not need, so that the program can go on meanwhile.
size_t z_pacing_relocation_budget(size_t dead_regions) {
    size_t free = less(ceiling() + dead_regions, old_regions());
    size_t spare = MAXIMUM(less(free, 2 * eden + copy_reserve) / 2, MINIMUM(free, z_compaction_reserve()) * 3 / 4);
    size_t wanted = MINIMUM(spare, MAXIMUM(old_regions() / 4, LEAST_HEADROOM)) * REGION_SIZE;
    z_promise_old_moves(wanted); // first, so that what is free now stays so
    return MINIMUM(wanted, less(ceiling() + dead_regions, in_use()) * REGION_SIZE / 9 * 8);
}

static void expect_in_use(size_t count) {
    mutex_lock(&regions.lock);
    pager_expect(count);
    mutex_unlock(&regions.lock);
}

// What the next young collection will have in use as it ends.
static size_t next_peak(void) {
    return old_regions() + eden + (size_t)((double)eden * (0.25 + 2 * cost + survival)) + z_regions_promised();
}

void z_pacing_reserve_for_relocation(size_t bytes) {
    z_promise_old_moves(bytes);
    if (bytes) expect_in_use(next_peak());
}

void z_pacing_end_old(bool was_requested) {
    if (old_ends_at && !was_requested && old_at_start >= LEAST_HEADROOM) {
        double measured = (double)(os_monotonic_nanoseconds() - old_start) / (double)old_at_start;
        old_nanoseconds_per_region = (old_nanoseconds_per_region + measured) / 2;
    }
    old_ends_at = 0;
    young_ends_at = 0;
    z_promise_old_moves(0);
    if (was_requested) {
        allocated_at_thorough = allocator_bytes_claimed();
        idle_collection_allowed_at = os_monotonic_nanoseconds() + IDLE_SHARE * (int64_t)expected_old_duration();
    }
    regions.live = MAXIMUM(old_regions(), 1);
    old_threshold = MAXIMUM(regions.live + MAXIMUM(was_requested ? regions.live / 2 : regions.live, LEAST_HEADROOM),
                            flags.InitialHeapSize / REGION_SIZE / 2);
    set_eden(was_requested ? 0 : eden);
    size_t spare = less(ceiling(), in_use() + z_compaction_reserve());
    if (spare) waiver = spare > 2 * copy_reserve ? WAIVE_NOTHING : MINIMUM(waiver, WAIVE_YOUNG_COPIES);
}

// In steps, since allocation waits for the same lock.
void z_pacing_settle_memory(bool gives_all_back) {
    size_t resident_before = regions.resident;
    size_t kept = gives_all_back ? capacity : MAXIMUM(capacity, old_threshold + 3 * eden);
    for (size_t before = SIZE_MAX; regions.resident > kept && regions.resident < before;) {
        mutex_lock(&regions.lock);
        before = regions.resident;
        regions_trim(MAXIMUM(kept, less(before, TRIM_STEP)));
        mutex_unlock(&regions.lock);
    }
    static size_t most_resident; // since the bitmap was last given back
    most_resident = MAXIMUM(most_resident, MAXIMUM(resident_before, regions.resident));
    if (regions.resident + LEAST_EDEN <= most_resident) {
        most_resident = regions.resident;
        z_give_back_bitmap();
    }
    expect_in_use(gives_all_back ? 0 : next_peak());
}
