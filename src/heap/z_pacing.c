// Memory is spent where it saves time, as under the other collectors: eden grows while young collections keep the
// collector busy, and the old generation may grow by about what is live. An old collection starts early enough to end
// before the heap is full, at the rates of the last one.
//
// If the program is faster than that, it gets each region a little later: the room that is left is spread over the time
// that the collector still needs. It stalls only if that estimate was wrong.
#include "heap/z_pacing.h"

#include "base/flags.h"
#include "base/log.h"
#include "heap/allocator.h"
#include "heap/pager.h"
#include "os/clock.h"

#define MEGABYTES(count) ((count) * (MEGABYTE / REGION_SIZE))

enum {
    LEAST_EDEN = MEGABYTES(8),
    LARGE_EDEN = MEGABYTES(64),
    LEAST_HEADROOM = MEGABYTES(48),
    TRIM_STEP = MEGABYTES(2),
    TENURING_THRESHOLD = 4,
    COLLECTIONS_BETWEEN_PROBES = 16,
    SHORTEST_SLEEP = 50 * 1000,
    LONGEST_TURN = 2 * NANOSECONDS_PER_MILLISECOND,
    FIRST_NANOSECONDS_PER_REGION = 200 * 1000, // of an old collection
};

// The shares of the time that young collections take, between which eden keeps its size.
#define LOW_COST 0.04
#define HIGH_COST 0.16

static _Atomic size_t eden, allocated_at_flip, copy_reserve, relocation_reserve, capacity;
static _Atomic int64_t young_ends_at, old_ends_at; // as expected; 0 if none is under way
static _Atomic int64_t next_turn;
static _Atomic bool was_held_back, reserve_is_waived;
static _Atomic double promotion = 0.1; // the recent share of eden that became old

static size_t old_threshold, live;
static double survival = 0.1, cost;
static double old_growth; // regions in a nanosecond
static double old_nanoseconds_per_region = FIRST_NANOSECONDS_PER_REGION;
static int64_t young_start, young_period, young_duration, old_start, old_duration, pressed_until;
static size_t old_bytes_at_flip, old_at_start, survivor_bytes;
static unsigned tenuring_threshold, collections_until_probe;

static size_t clamp(size_t value, size_t least, size_t greatest) { return MINIMUM(MAXIMUM(value, least), greatest); }
static size_t less(size_t value, size_t amount) { return value - MINIMUM(value, amount); }
static size_t ceiling(void) { return __atomic_load_n(&regions.ceiling, __ATOMIC_RELAXED); }
static size_t in_use(void) { return __atomic_load_n(&regions.in_use, __ATOMIC_RELAXED); }
static size_t old_regions(void) { return regions_for(z_heap.old_bytes); }

// Two edens are in use at a time.
static size_t affordable_eden(void) { return MAXIMUM(less(ceiling(), old_regions()) / 4, 1); }

static void set_eden(size_t wanted) {
    size_t least = flags.NewSize ? flags.NewSize / REGION_SIZE / 2 : LEAST_EDEN;
    size_t greatest = MAXIMUM(MAXIMUM(LARGE_EDEN + old_regions() / 8, flags.InitialHeapSize / REGION_SIZE / 6), least);
    if (FLAG_IS_GIVEN(MaxNewSize) || FLAG_IS_GIVEN(NewSize))
        greatest = MINIMUM(greatest, flags.MaxNewSize / REGION_SIZE / 2);
    eden = clamp(clamp(wanted, least, greatest), 1, affordable_eden());
    copy_reserve = clamp((size_t)((double)eden * survival * 1.25) + 2, ceiling() / 32, ceiling() / 8);
    size_t least_capacity = (live ? flags.MinHeapSize : flags.InitialHeapSize) / REGION_SIZE;
    capacity = clamp(old_regions() + 2 * eden + (size_t)((double)eden * survival) + 2, least_capacity, ceiling());
}

void z_pacing_initialize(void) {
    young_start = os_monotonic_nanoseconds();
    tenuring_threshold = (unsigned)MINIMUM(TENURING_THRESHOLD, flags.MaxTenuringThreshold);
    old_threshold = MAXIMUM(LEAST_HEADROOM, flags.InitialHeapSize / REGION_SIZE / 2);
    set_eden(0);
}

// The program's side.

bool z_pacing_wants_young(size_t more_bytes) {
    return allocator_bytes_claimed() - allocated_at_flip + more_bytes > eden * REGION_SIZE;
}

static size_t room(void) {
    return less(ceiling(), in_use() + (reserve_is_waived ? 0 : copy_reserve + relocation_reserve));
}

bool z_pacing_has_room(size_t span) { return span <= room(); }
void z_pacing_note_stall(void) { was_held_back = true; }
void z_pacing_waive_reserve(void) { reserve_is_waived = true; }
size_t z_pacing_capacity(void) { return MAXIMUM(capacity, in_use()); }

// A collection that is late is expected to take a little longer still.
static double time_until(int64_t end, int64_t duration, int64_t now) {
    return end ? (double)MAXIMUM(end - now, duration / 8) : 0;
}

// While an old collection runs, young ones give back all that is not promoted.
int64_t z_pacing_next_turn(size_t span) {
    int64_t young_end = young_ends_at, old_end = old_ends_at;
    if (!young_end && !old_end) return 0;
    int64_t now = os_monotonic_nanoseconds();
    double young_interval = time_until(young_end, young_duration, now) / (double)(room() + 1);
    size_t old_room = less(ceiling(), old_regions() + copy_reserve + relocation_reserve + eden);
    double old_interval = time_until(old_end, old_duration, now) * promotion / (double)(old_room + 1);
    int64_t interval = (int64_t)MINIMUM(MAXIMUM(young_interval, old_interval) * (double)span, LONGEST_TURN);
    int64_t turn = next_turn, mine;
    do mine = MAXIMUM(turn, now - LONGEST_TURN);
    while (!atomic_compare_exchange_weak(&next_turn, &turn, mine + interval));
    if (mine < now + SHORTEST_SLEEP) return 0;
    was_held_back = true;
    return mine;
}

// Young collections.

void z_pacing_begin_young(void) {
    int64_t now = os_monotonic_nanoseconds();
    young_period = now - young_start + 1;
    young_start = now;
    young_ends_at = now + young_duration;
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

void z_pacing_end_young(const YoungOutcome *outcome) {
    int64_t duration = os_monotonic_nanoseconds() - young_start;
    young_ends_at = 0;
    young_duration = (young_duration + duration) / 2;
    double condemned = (double)MAXIMUM(outcome->condemned_bytes, REGION_SIZE);
    double share = MINIMUM((double)(outcome->copied.fresh + outcome->copied.again) / condemned, 1);
    survival = outcome->ran_out_of_room ? 1 : MAXIMUM(share, (survival + share) / 2);
    if (!z_old_is_moving()) {
        double promoted = (double)less(z_heap.old_bytes, old_bytes_at_flip);
        promotion = (3 * promotion + MINIMUM(promoted / condemned, 1)) / 4;
        old_growth = (3 * old_growth + promoted / REGION_SIZE / (double)young_period) / 4;
        cost = (cost + MINIMUM((double)duration / (double)young_period, 1)) / 2;
    }
    choose_tenuring_threshold(outcome);
    set_eden(cost > HIGH_COST ? eden + eden / 2 + 1 : cost < LOW_COST ? eden - eden / 8 : eden);
}

unsigned z_pacing_tenuring_threshold(void) { return tenuring_threshold; }
int64_t z_pacing_old_slice(void) { return young_duration / 2; }

bool z_pacing_is_pressed(void) {
    int64_t now = os_monotonic_nanoseconds();
    if (atomic_exchange(&was_held_back, false)) pressed_until = now + 4 * young_duration;
    return now < pressed_until;
}

// A program that is held back leaves its processors to the collector.
unsigned z_pacing_workers(void) {
    bool takes_all = !FLAG_IS_GIVEN(ConcGCThreads) && z_pacing_is_pressed();
    return (unsigned)(takes_all ? MAXIMUM(flags.ParallelGCThreads, flags.ConcGCThreads) : flags.ConcGCThreads);
}

// Old collections.

static double expected_old_duration(void) { return old_nanoseconds_per_region * (double)old_regions(); }

// One that could find little garbage is left until an allocation stalls.
bool z_pacing_wants_old(void) {
    size_t old = old_regions(), growth = (size_t)(1.25 * old_growth * expected_old_duration());
    bool is_nearly_due = old + growth + 2 * eden + copy_reserve + old / 16 > ceiling();
    bool is_over_soft_limit = flags.SoftMaxHeapSize && old + 2 * eden > flags.SoftMaxHeapSize / REGION_SIZE;
    return old > old_threshold || ((is_nearly_due || is_over_soft_limit) && old > live + less(ceiling(), live) / 8);
}

void z_pacing_begin_old(void) {
    old_start = os_monotonic_nanoseconds();
    old_at_start = old_regions();
    old_duration = (int64_t)expected_old_duration();
    old_ends_at = old_start + old_duration + 1;
}

size_t z_pacing_relocation_budget(size_t dead_regions) {
    size_t free = less(ceiling(), old_regions() - MINIMUM(dead_regions, old_regions()));
    size_t now_free = less(ceiling() + dead_regions, in_use());
    return MINIMUM(MAXIMUM(less(free, 2 * eden), now_free) / 2, MAXIMUM(old_regions() / 4, LEAST_HEADROOM)) *
           REGION_SIZE;
}

void z_pacing_reserve_for_relocation(size_t bytes) { relocation_reserve = regions_for(bytes); }

void z_pacing_end_old(bool was_requested) {
    if (old_ends_at && !was_requested && old_at_start >= LEAST_HEADROOM) {
        double measured = (double)(os_monotonic_nanoseconds() - old_start) / (double)old_at_start;
        old_nanoseconds_per_region = (old_nanoseconds_per_region + measured) / 2;
    }
    old_ends_at = young_ends_at = 0;
    relocation_reserve = 0;
    live = MAXIMUM(old_regions(), 1);
    old_threshold = MAXIMUM(live + MAXIMUM(was_requested ? live / 2 : live, LEAST_HEADROOM),
                            flags.InitialHeapSize / REGION_SIZE / 2);
    set_eden(was_requested ? 0 : eden);
    if (in_use() + 2 * copy_reserve < ceiling()) reserve_is_waived = false;
}

// In steps, since allocation waits for the same lock.
void z_pacing_settle_memory(bool gives_all_back) {
    size_t kept = gives_all_back ? capacity : MAXIMUM(capacity, old_threshold + 3 * eden);
    for (size_t before = SIZE_MAX; regions.resident > kept && regions.resident < before;) {
        mutex_lock(&regions.lock);
        before = regions.resident;
        regions_trim(MAXIMUM(kept, less(before, TRIM_STEP)));
        mutex_unlock(&regions.lock);
    }
    mutex_lock(&regions.lock);
    pager_expect(gives_all_back
                     ? 0
                     : MINIMUM(old_regions() + eden + (size_t)((double)eden * (cost + survival)) + relocation_reserve,
                               ceiling()));
    mutex_unlock(&regions.lock);
}
