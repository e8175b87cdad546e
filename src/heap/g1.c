// The region-incremental collector. Its young pauses are the parallel collector's. It reclaims the old generation in
// cycles: marking and scrubbing run beside the program, and then young pauses also evacuate the emptiest old regions.
//
// It marks by incremental update. The regions that are old when a cycle starts are watched, and all else counts as
// live. A young pause reads every slot that the program has written in an old object and every slot of a live young
// one, and shades the watched objects that they hold. So directly after one, only the roots can hide anything, and that
// is when Remark runs. If it finds much work it hands that back to the concurrent thread, and a later one tries again.
// The unmarked objects only get fewer, so that ends.
//
// The concurrent thread is a running Thread whenever it works, so no pause overlaps with it and the state here needs no
// lock. A pause may do its work for it, or abandon the cycle.
#include "base/flags.h"
#include "base/log.h"
#include "heap/candidates.h"
#include "heap/generations.h"
#include "heap/refinement.h"
#include "heap/scrubbing.h"
#include "heap/sizing.h"
#include "os/clock.h"
#include "os/os_thread.h"
#include <inttypes.h>

enum {
    STACK_SIZE = 512 * KILOBYTE,
    STRESS_FULL_PERIOD = 64,
    // How long the concurrent thread waits for the program to cause the pause that the cycle needs next.
    REMARK_PATIENCE = 20 * NANOSECONDS_PER_MILLISECOND,
    MIXED_PATIENCE = 100 * NANOSECONDS_PER_MILLISECOND,
    WORK_SLICE = 20 * NANOSECONDS_PER_MILLISECOND, // between two looks at the cards
    IDLE_CYCLE_SHARE = 100, // cycles that idleness starts take at most one part in this many of the time
};

typedef enum Phase { PHASE_IDLE, PHASE_MARKING, PHASE_SCRUBBING, PHASE_CLEARING, PHASE_MIXING } Phase;

static Phase phase;
static struct {
    uint64_t id;
    int64_t start, phase_start;
    int64_t cost; // processor time outside its evacuations
    unsigned remarks;
    uint32_t demands; // those made before it started
    bool gives_all_back;
    size_t live_bytes, least_mixed_bytes;
} cycle;
static Marker marker;
static Gang concurrent_gang = {.name = "G1 Conc"};

// A thread that demands a marking takes a number, and waits for one that started after that.
static uint32_t demands_made;
static _Atomic uint32_t demands_met; // a futex
static const char *demand_cause;

static _Atomic uint32_t events; // a futex for the concurrent thread
static _Atomic bool has_thread, program_is_idle;

static WorkLimit limit_after(int64_t nanoseconds) {
    return (WorkLimit){NULL, os_monotonic_nanoseconds() + nanoseconds};
}
static unsigned pause_workers(void) { return sizing_workers_to_trace(regions.in_use * REGION_SIZE); }
static double milliseconds_since(int64_t start) {
    return (double)(os_monotonic_nanoseconds() - start) / NANOSECONDS_PER_MILLISECOND;
}

static void *run_thread(void *argument);

// Without the thread, the pauses do its work.
static void wake_thread(void) {
    events++;
    if (atomic_exchange(&has_thread, true))
        futex_wake_one(&events);
    else if (os_thread_start(run_thread, NULL, STACK_SIZE) != 0)
        has_thread = false;
}

static bool is_demanded(void) { return demands_made != demands_met; }

static void meet_demands(uint32_t made) {
    if (atomic_exchange(&demands_met, made) != made) futex_wake_all(&demands_met);
}

// Phases.

static const char *const concurrent_names[] = {
    [PHASE_MARKING] = "Concurrent Mark",
    [PHASE_SCRUBBING] = "Concurrent Rebuild Remembered Sets and Scrub Regions",
    [PHASE_CLEARING] = "Concurrent Cleanup for Next Mark",
    [PHASE_MIXING] = NULL,
};

static void log_end_of_phase(void) {
    LOG(GC_MARKING, INFO, "GC(%" PRIu64 ") %s %.3fms", cycle.id, concurrent_names[phase],
        milliseconds_since(cycle.phase_start));
}

static void enter(Phase next) {
    if (concurrent_names[phase] && !concurrent_names[next])
        LOG(GC, INFO, "GC(%" PRIu64 ") Concurrent Mark Cycle %.3fms", cycle.id, milliseconds_since(cycle.start));
    if (next == PHASE_MARKING) LOG(GC, INFO, "GC(%" PRIu64 ") Concurrent Mark Cycle", cycle.id);
    if (concurrent_names[next]) LOG(GC_MARKING, INFO, "GC(%" PRIu64 ") %s", cycle.id, concurrent_names[next]);
    phase = next;
    cycle.phase_start = os_monotonic_nanoseconds();
    wake_thread();
}

// Promotion moves on to new regions, so a watched region gains no objects.
static void start_marking(void) {
    cycle =
        (__typeof__(cycle)){.id = collection_new_id(), .start = os_monotonic_nanoseconds(), .demands = demands_made};
    evacuation_promote_into(NO_REGION);
    for (size_t index = 0; index < regions.extent; index++)
        if (region_state(index) == REGION_OLD) region_set_state(index, REGION_OLD_WATCHED);
    marker_begin(&marker, 1u << REGION_OLD_WATCHED, false, generations_free_bytes());
    marker_shade_roots(&marker);
    sizing_begin_cycle();
}

static void sort_marked_regions(void) {
    size_t threshold = (size_t)REGION_SIZE * (size_t)flags.G1MixedGCLiveThresholdPercent / 100, old_regions = 0;
    REGION_FOR_EACH (index) {
        if (region_state(index) != REGION_OLD_WATCHED) continue;
        Region *region = &regions.table[index];
        size_t live = marker_live_bytes(&marker, index);
        if (!live) {
            region_free(index);
            continue;
        }
        region_change(index, REGION_OLD);
        cycle.live_bytes += region->span ? region->span * (size_t)REGION_SIZE : live;
        old_regions += MAXIMUM(region->span, 1);
        region->has_stale_objects = !region->span && live < region->used;
        if (!region->span && live < threshold) candidates_offer(index, live);
    }
    candidates_rank(old_regions * REGION_SIZE / 100 * (size_t)flags.G1HeapWastePercent);
}

// Directly after a young pause.
static void remark(void) {
    Pause pause;
    generations_begin_pause(&pause, COLLECTOR_CONCURRENT, cycle.id, "Remark", NULL);
    int64_t start = os_thread_cpu_nanoseconds(), allowance = sizing_preferred_pause() / 2 << MINIMUM(cycle.remarks, 8);
    cycle.remarks++;
    marker_shade_roots(&marker);
    bool is_finished = marker_finish(&marker, 1, limit_after(allowance));
    if (is_finished) {
        root_sets_finish_collection();
        sort_marked_regions();
        marker_end(&marker);
        scrubbing_begin(candidates_left().regions);
        collector_note_whole_heap_traced();
    }
    cycle.cost += os_thread_cpu_nanoseconds() - start;
    generations_end_pause(&pause, false);
    if (!is_finished) return;
    log_end_of_phase();
    enter(PHASE_SCRUBBING);
    meet_demands(cycle.demands);
}

static void end_cycle(void) {
    candidates_clear();
    sizing_after_cycle(cycle.cost, cycle.gives_all_back);
}

// Eden stays open, as nothing in it changes.
static void clean_up(void) {
    log_end_of_phase();
    Pause pause;
    pause_begin(&pause, COLLECTOR_CONCURRENT, cycle.id, "Cleanup", NULL);
    mutex_lock(&regions.lock);
    CandidateTotals left = candidates_left();
    if (FLAG_IS_GIVEN(G1MixedGCCountTarget))
        cycle.least_mixed_bytes = left.live_bytes / (size_t)MAXIMUM(flags.G1MixedGCCountTarget, 1);
    sizing_before_mixing(cycle.cost, cycle.live_bytes);
    if (!left.regions) end_cycle();
    mutex_unlock(&regions.lock);
    LOG(GC_SIZING, INFO, "GC(%" PRIu64 ") Candidates: %zu regions, %zuK live", cycle.id, left.regions,
        left.live_bytes / KILOBYTE);
    pause_end(&pause);
    enter(PHASE_CLEARING);
}

static void clear_marks(void) {
    marks_clear();
    log_end_of_phase();
    enter(candidates_left().regions ? PHASE_MIXING : PHASE_IDLE);
}

static void abandon_cycle(void) {
    if (phase == PHASE_IDLE) return;
    if (concurrent_names[phase]) {
        log_end_of_phase();
        LOG(GC_MARKING, INFO, "GC(%" PRIu64 ") Concurrent Mark Abort", cycle.id);
    }
    marker_end(&marker);
    candidates_clear();
    REGION_FOR_EACH (index) {
        if (region_state(index) == REGION_OLD_WATCHED) region_change(index, REGION_OLD);
    }
    if (phase == PHASE_SCRUBBING) scrubbing_finish_filling(pause_workers());
    marks_clear();
    enter(PHASE_IDLE);
}

// Pauses.

static size_t humongous_before; // regions, for the log

static size_t count_humongous(void) {
    size_t count = 0;
    for (size_t index = 0; log_enabled(LOG_GC_HEAP, LOG_INFO) && index < regions.extent; index++)
        count += regions.table[index].span != 0;
    return count;
}

// As much as makes a short pause, but enough to free regions faster than promotion takes them.
static size_t demote_candidates(EvacuationPlan *plan) {
    CandidateTotals left = candidates_left();
    size_t garbage = left.regions * REGION_SIZE - left.live_bytes;
    size_t to_keep_up = (size_t)((double)sizing_bytes_to_free() * (double)left.live_bytes / (double)(garbage + 1));
    size_t wanted = MAXIMUM(sizing_old_bytes_for_pause(to_keep_up), cycle.least_mixed_bytes);
    plan->least_rank = candidates_take(wanted, sizing_room_for_old());
    return left.live_bytes - candidates_left().live_bytes;
}

// Marks or scrubs, and says whether it has run out of work.
static bool advance(Gang *gang, unsigned workers, WorkLimit limit) {
    int64_t start = os_thread_cpu_nanoseconds() + gang->helper_nanoseconds;
    bool is_done =
        phase == PHASE_MARKING ? marker_drain(&marker, gang, workers, limit) : scrubbing_continue(gang, workers, limit);
    cycle.cost += os_thread_cpu_nanoseconds() + gang->helper_nanoseconds - start;
    return is_done;
}

// A program that outruns the concurrent thread gives up a little more time in each pause.
static bool assist(void) {
    int64_t time = has_thread ? sizing_assist_time(cycle.cost) : sizing_pause_goal();
    return time && advance(&pause_gang, pause_workers(), limit_after(time));
}

typedef enum Start { START_IF_DUE, START_NOW, START_WITH_ALL_OLD } Start;

// False if it found no room for all that lives.
static bool collect_young(const char *cause, Start start) {
    collector_delay();
    if (phase == PHASE_CLEARING) clear_marks();
    if (phase == PHASE_IDLE && is_demanded()) cause = demand_cause, start = START_WITH_ALL_OLD;
    bool starts = phase == PHASE_IDLE && (start != START_IF_DUE || sizing_wants_cycle());
    bool phase_is_done = phase == PHASE_MARKING && !marker_has_work(&marker);
    humongous_before = count_humongous();
    Pause pause;
    generations_begin_pause(&pause, COLLECTOR_YOUNG, collection_new_id(),
                            starts                  ? "Young (Concurrent Start)"
                            : phase == PHASE_MIXING ? "Young (Mixed)"
                                                    : "Young (Normal)",
                            cause);
    EvacuationPlan plan = sizing_evacuation_plan();
    plan.empties_young = starts && start == START_WITH_ALL_OLD;
    plan.watches = phase != PHASE_IDLE;
    plan.marker = phase == PHASE_MARKING ? &marker : NULL;
    size_t old_bytes = phase == PHASE_MIXING ? demote_candidates(&plan) : 0;
    EvacuationResult result = generations_evacuate(&pause, plan, old_bytes);

    bool ends = phase == PHASE_MIXING && (!plan.least_rank || !candidates_left().regions);
    if (ends) end_cycle();
    if (starts) start_marking();
    if ((phase == PHASE_MARKING || phase == PHASE_SCRUBBING) && !phase_is_done) phase_is_done = assist();
    generations_end_pause(&pause, ends && cycle.gives_all_back);

    if (starts || ends) enter(starts ? PHASE_MARKING : PHASE_IDLE);
    if (phase_is_done && phase == PHASE_SCRUBBING) {
        clean_up();
    } else if (phase_is_done) {
        remark();
        wake_thread();
    }
    if (flags.G1PeriodicGCInterval && !has_thread) wake_thread();
    return !result.failed;
}

static void collect_fully(FullCollection collection, const char *cause) {
    abandon_cycle();
    humongous_before = count_humongous();
    generations_collect_fully(collection, cause);
    meet_demands(demands_made);
}

static bool collect_young_for(size_t size) {
    return collect_young(size > LARGEST_ORDINARY_OBJECT ? "G1 Humongous Allocation" : "G1 Evacuation Pause",
                         START_IF_DUE);
}
static void collect_fully_for_room(FullCollection collection) { collect_fully(collection, "G1 Compaction Pause"); }

static Claim claim(size_t size, size_t wanted) {
    return generations_claim("G1CollectForAllocation", size, wanted, collect_young_for, collect_fully_for_room);
}

static void collect_young_or_fully(const char *cause, Start start) {
    if (sizing_wants_full() || !collect_young(cause, start)) collect_fully_for_room(FULL_ORDINARY);
}

// The concurrent thread.

static void sleep_safely(_Atomic uint32_t *word, uint32_t seen, int64_t deadline) {
    heap_hooks.enter_safe();
    futex_wait(word, seen, deadline);
    heap_hooks.leave_safe();
}

static void rest(uint32_t seen, int64_t deadline) {
    sleep_safely(&events, seen, MINIMUM(deadline, refinement_next_time()));
}

// Runs a pause unless another has come first, after which the cycle may need something else.
static bool has_paused_since(void *count) { return heap_collection_count() != *(uint64_t *)count; }
static bool stop_world_if_unchanged(const char *operation) {
    uint64_t count = heap_collection_count();
    return heap_hooks.stop_world(operation, has_paused_since, &count);
}

static void cause_pause_after(int64_t patience, uint32_t seen) {
    int64_t deadline =
        generations_last_pause_end() + (is_demanded() || cycle.gives_all_back ? patience / 10 : patience);
    if (os_monotonic_nanoseconds() < deadline) {
        rest(seen, deadline);
    } else if (stop_world_if_unchanged(phase == PHASE_MARKING ? "G1PauseRemark" : "G1CollectForAllocation")) {
        collect_young_or_fully("G1 Evacuation Pause", START_IF_DUE);
        heap_hooks.resume_world();
    }
}

static void await_cycle(uint32_t seen) {
    static uint64_t pauses_after_idle_cycle;
    static int64_t next_idle_cycle;
    int64_t now = os_monotonic_nanoseconds(), deadline = NO_DEADLINE;
    if (cycle.gives_all_back) {
        cycle.gives_all_back = false;
        pauses_after_idle_cycle = heap_collection_count();
        next_idle_cycle = now + IDLE_CYCLE_SHARE * cycle.cost;
        mutex_lock(&regions.lock);
        regions_trim(flags.MinHeapSize / REGION_SIZE);
        mutex_unlock(&regions.lock);
    }
    if (flags.G1PeriodicGCInterval)
        deadline = generations_last_pause_end() + flags.G1PeriodicGCInterval * NANOSECONDS_PER_MILLISECOND;
    if (program_is_idle && heap_collection_count() == pauses_after_idle_cycle) program_is_idle = false;
    if (program_is_idle) {
        int64_t idle_from = generations_last_pause_end() + flags.HeapIdleDelay * NANOSECONDS_PER_MILLISECOND;
        deadline = MINIMUM(deadline, MAXIMUM(next_idle_cycle, idle_from));
    }
    if (now < deadline) {
        rest(seen, deadline);
    } else if (stop_world_if_unchanged("G1TryInitiateConcMark")) {
        program_is_idle = false;
        collect_young_or_fully("G1 Periodic Collection", START_WITH_ALL_OLD);
        cycle.gives_all_back = true;
        heap_hooks.resume_world();
    }
}

static bool work_concurrently(WorkLimit limit) {
    return advance(&concurrent_gang, MINIMUM((unsigned)flags.ConcGCThreads, sizing_workers_to_trace(heap_used())),
                   limit);
}

static void *run_thread(UNUSED void *argument) {
    WorkLimit limit = {0};
    heap_hooks.attach_thread("G1 Main Marker", &limit.must_stop);
    for (;;) {
        heap_hooks.enter_safe();
        collector_delay();
        heap_hooks.leave_safe();
        uint32_t seen = events;
        refine_if_due(phase == PHASE_MARKING ? &marker : NULL, (WorkLimit){limit.must_stop, 0});
        limit.deadline =
            os_monotonic_nanoseconds() + (flags.StressCollectorDelay ? flags.StressCollectorDelay * 1000 : WORK_SLICE);
        switch (phase) {
        case PHASE_IDLE: is_demanded() ? cause_pause_after(0, seen) : await_cycle(seen); break;
        case PHASE_MARKING:
            if (work_concurrently(limit)) cause_pause_after(REMARK_PATIENCE, seen);
            break;
        case PHASE_SCRUBBING:
            if (!work_concurrently(limit) || !stop_world_if_unchanged("G1PauseCleanup")) break;
            clean_up();
            heap_hooks.resume_world();
            break;
        case PHASE_CLEARING: clear_marks(); break;
        case PHASE_MIXING: cause_pause_after(MIXED_PATIENCE, seen); break;
        }
    }
    return NULL;
}

static void notice_idleness(void) {
    program_is_idle = true;
    wake_thread();
}

// Demands.

// A cycle that is under way may have marked what has died since, so it only hurries, and another follows.
static uint32_t demand_marking(const char *cause) {
    heap_hooks.stop_world("G1TryInitiateConcMark", NULL, NULL);
    uint32_t number = ++demands_made;
    demand_cause = cause;
    wake_thread();
    if (!has_thread)
        collect_fully(FULL_ORDINARY, cause);
    else if (phase == PHASE_IDLE)
        collect_young_or_fully(cause, START_WITH_ALL_OLD);
    heap_hooks.resume_world();
    return number;
}

static bool demand_marking_soon(const char *cause) {
    demand_marking(cause);
    return true;
}

static void await_whole_marking(const char *cause) {
    uint32_t number = demand_marking(cause);
    for (uint32_t met; (int32_t)(number - (met = demands_met)) > 0;) sleep_safely(&demands_met, met, NO_DEADLINE);
}

// A budget for the process wants its memory at once.
static void collect_on_demand(Demand demand, const char *cause) {
    if (demand == DEMAND_UNLOADING ? !flags.MaxProcessMemory
                                   : demand == DEMAND_EXPLICIT && flags.ExplicitGCInvokesConcurrent) {
        await_whole_marking(cause);
        return;
    }
    heap_hooks.stop_world("G1CollectFull", NULL, NULL);
    collect_fully(full_collection_for(demand), cause);
    heap_hooks.resume_world();
}

static void stress(void) {
    static uint64_t count;
    heap_hooks.stop_world("Stress", NULL, NULL);
    if (++count % STRESS_FULL_PERIOD == 0)
        collect_fully(count / STRESS_FULL_PERIOD % 2 ? FULL_ORDINARY : FULL_ON_REQUEST, "Stress");
    else
        collect_young_or_fully("Stress", START_NOW);
    heap_hooks.resume_world();
}

static void make_walkable(const char *cause) { collect_fully(FULL_ON_REQUEST, cause); }

// Names.

static void log_regions(uint64_t id, const CollectionRecord *record) {
    if (record->collector == COLLECTOR_CONCURRENT) return;
    size_t before[POOL_OLD + 1], after[POOL_OLD + 1];
    for (Pool pool = POOL_EDEN; pool <= POOL_OLD; pool++)
        before[pool] = regions_for(record->before[pool].used), after[pool] = regions_for(record->after[pool].used);
    LOG(GC_HEAP, INFO, "GC(%" PRIu64 ") Eden regions: %zu->%zu(%zu)", id, before[POOL_EDEN], after[POOL_EDEN],
        sizing_eden());
    LOG(GC_HEAP, INFO, "GC(%" PRIu64 ") Survivor regions: %zu->%zu(%zu)", id, before[POOL_SURVIVOR],
        after[POOL_SURVIVOR], sizing_evacuation_plan().survivor_regions);
    LOG(GC_HEAP, INFO, "GC(%" PRIu64 ") Old regions: %zu->%zu", id, before[POOL_OLD], after[POOL_OLD]);
    LOG(GC_HEAP, INFO, "GC(%" PRIu64 ") Humongous regions: %zu->%zu", id, humongous_before, count_humongous());
}

static const HeapNames names = {
    .collector = "G1",
    .heap = "garbage-first heap",
    .pools = {"G1 Eden Space", "G1 Survivor Space", "G1 Old Gen"},
    .beans = {[COLLECTOR_YOUNG] = {"G1 Young Generation", HEAP_POOLS, "end of minor GC"},
              [COLLECTOR_FULL] = {"G1 Old Generation", HEAP_POOLS, "end of major GC"},
              [COLLECTOR_CONCURRENT] = {"G1 Concurrent GC", POOL_BIT(OLD), "end of concurrent GC pause"}},
    .log_pools = log_regions,
};

const CollectorPolicy g1_collector = {
    .names = &names,
    .initialize = generations_initialize,
    .claim = claim,
    .collect = collect_on_demand,
    .start_marking = demand_marking_soon,
    .stress = stress,
    .make_walkable = make_walkable,
    .walk = generations_walk,
    .committed = generations_committed,
    .notice_idleness = notice_idleness,
};
