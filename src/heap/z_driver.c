// Each phase may have several workers, but phases never overlap, so only the program races with one. Pauses switch
// barriers and heal a bounded number of root slots.
//
// The thread is *safe* while it works, so it delays nobody else's safepoint, and it holds `work_lock`. It lets go of
// the lock whenever it may have to wait for the world. Whoever has stopped the world can take it then, abandon the
// cycle and compact the whole heap. That is done to walk the heap, and as the last resort before OutOfMemoryError.
#include "heap/z_driver.h"

#include "base/flags.h"
#include "base/log.h"
#include "heap/generations.h"
#include "heap/verification.h"
#include "heap/z_hooks.h"
#include "heap/z_marking.h"
#include "heap/z_pacing.h"
#include "os/clock.h"
#include "os/os_thread.h"
#include <inttypes.h>

enum {
    STACK_SIZE = 512 * KILOBYTE,
    MARK_END_ALLOWANCE = 50 * 1000, // nanoseconds of marking in a pause
    UNLOADING_ATTEMPTS = 20,        // a millisecond apart, while a compilation is under way
};

static const Collector MINOR_CYCLES = COLLECTOR_YOUNG, MAJOR_CYCLES = COLLECTOR_FULL,
                       MAJOR_PAUSES = COLLECTOR_CONCURRENT, MINOR_PAUSES = COLLECTOR_OTHER;

// A collection, as the log and the beans see it.
typedef struct Cycle {
    CollectionRecord record;
    uint64_t id;
    bool is_major;
    size_t bytes_before;
} Cycle;

ConcurrentHooks concurrent_hooks;
UnloadingHooks unloading_hooks;
static Gang gang = {.name = "ZWorker"};

static Mutex order_lock;
static ZOrder old_order;
static const char *young_cause;
static bool has_thread;
static _Atomic uint64_t young_begun, young_ended, old_begun, old_ended;

static _Atomic uint32_t orders, progress; // futexes
static _Atomic uint32_t progress_waiters;
static _Atomic bool wants_attention;

static Mutex work_lock;
static _Atomic bool is_seized;
static bool was_abandoned;

static void *run_thread(void *argument);

// Orders.

uint64_t z_order(const char *cause, const ZOrder *old) {
    mutex_lock(&order_lock);
    bool is_new = old ? !old_order.cause : !young_cause;
    if (old) {
        if (is_new || old->is_thorough) old_order.cause = cause;
        old_order.is_thorough |= old->is_thorough;
        old_order.clears_soft_references |= old->clears_soft_references;
    } else if (is_new) {
        young_cause = cause;
        wants_attention = true;
    }
    if (!has_thread) has_thread = os_thread_start(run_thread, NULL, STACK_SIZE) == 0;
    uint64_t number = has_thread ? (old ? old_begun : young_begun) + 1 : 0;
    mutex_unlock(&order_lock);
    if (is_new) {
        orders++;
        futex_wake_one(&orders);
    }
    return number;
}

bool z_order_is_done(uint64_t number, bool is_old) { return (is_old ? old_ended : young_ended) >= number; }
uint64_t z_young_collections_begun(void) { return young_begun; }
uint32_t z_progress(void) { return progress; }

static void announce_progress(void) {
    progress++;
    if (progress_waiters) futex_wake_all(&progress);
}

void z_await_progress(uint32_t seen, int64_t deadline) {
    heap_hooks.enter_safe();
    progress_waiters++;
    futex_wait(&progress, seen, deadline);
    progress_waiters--;
    heap_hooks.leave_safe();
}

// The collector's thread, and the world. What gives a bool gives false if the cycle has been abandoned meanwhile.

static void let_go(void) {
    mutex_unlock(&work_lock);
    heap_hooks.leave_safe();
}

static bool take_hold(void) {
    mutex_lock(&work_lock);
    return !was_abandoned;
}

static bool become_running(void) {
    let_go();
    if (take_hold()) return true;
    heap_hooks.enter_safe();
    return false;
}

static bool end_moving_barrier(void) {
    let_go();
    concurrent_hooks.set_barriers(0);
    heap_hooks.enter_safe();
    return take_hold();
}

static void log_phase(const Cycle *cycle, char generation, const char *name, int64_t start, int64_t end) {
    LOG(GC_PHASES, INFO, "GC(%" PRIu64 ") %c: %s %.3fms", cycle->id, generation, name,
        (double)(end - start) / NANOSECONDS_PER_MILLISECOND);
}

static void end_phase(const Cycle *cycle, char generation, const char *name, int64_t *start) {
    int64_t now = os_monotonic_nanoseconds();
    log_phase(cycle, generation, name, *start, now);
    *start = now;
    collector_delay();
}

static const char *missing_start(const Object *object) {
    if (is_young(object)) return NULL;
    return z_starts_at(object) & z_start_bit(object) ? NULL : "is old, and has been swept or was never recorded";
}

static const char *missing_mark(const Object *object) {
    return barrier_is_condemned_to_die(object) ? "was not marked" : missing_start(object);
}

static bool begin_pause(const Cycle *cycle, CollectionRecord *record, const char *operation) {
    collector_delay();
    let_go();
    statistics_begin_collection(record, cycle->is_major ? MAJOR_PAUSES : MINOR_PAUSES, cycle->record.cause, 0);
    concurrent_hooks.pause(operation);
    record->start = os_monotonic_nanoseconds();
    if (take_hold()) {
        pause_announce(true);
        return true;
    }
    heap_hooks.resume_world();
    heap_hooks.enter_safe();
    return false;
}

static void report_pause(const Cycle *cycle, CollectionRecord *record, char generation, const char *name, int64_t end) {
    statistics_end_collection(record, end);
    collection_report(record, cycle->id, PAUSE_OF_A_CYCLE, name);
    heap_hooks.enter_safe();
    log_phase(cycle, generation, name, record->start, end);
}

static void end_pause(const Cycle *cycle, CollectionRecord *record, const char *name) {
    pause_announce(false);
    int64_t end = os_monotonic_nanoseconds();
    heap_hooks.resume_world();
    report_pause(cycle, record, 'O', name, end);
}

static unsigned percentage(size_t bytes) { return (unsigned)((bytes * 100 + heap_maximum() / 2) / heap_maximum()); }
static const char *kind_of(const Cycle *cycle) { return cycle->is_major ? "Major" : "Minor"; }

// These two touch nothing that a seizure changes.
static void begin_cycle(Cycle *cycle, bool is_major, const char *cause) {
    *cycle = (Cycle){.id = collection_new_id(), .is_major = is_major, .bytes_before = heap_used()};
    let_go();
    if (collection_observer) collection_observer->began(cycle->id);
    statistics_begin_collection(&cycle->record, is_major ? MAJOR_CYCLES : MINOR_CYCLES, cause,
                                os_monotonic_nanoseconds());
    take_hold();
    heap_hooks.enter_safe();
    LOG(GC, INFO, "GC(%" PRIu64 ") %s Collection (%s)", cycle->id, kind_of(cycle), cause);
}

static void end_cycle(Cycle *cycle) {
    let_go();
    statistics_end_collection(&cycle->record, os_monotonic_nanoseconds());
    collection_report(&cycle->record, cycle->id, WHOLE_CYCLE, NULL);
    take_hold();
    heap_hooks.enter_safe();
    size_t after = heap_used();
    LOG(GC, INFO, "GC(%" PRIu64 ") %s Collection (%s) %zuM(%u%%)->%zuM(%u%%) %.3fs", cycle->id, kind_of(cycle),
        cycle->record.cause, cycle->bytes_before / MEGABYTE, percentage(cycle->bytes_before), after / MEGABYTE,
        percentage(after), (double)(cycle->record.end - cycle->record.start) / NANOSECONDS_PER_SECOND);
}

// Young collections.

typedef struct Flip {
    Marker *marker;    // it starts this marking
    bool ends_marking; // the marks have been swept
    bool promotes_all;
} Flip;

static void heal_root(UNUSED RootVisitor *visitor, Handle slot) { barrier_heal_root(slot); }

static void heal_and_shade_root(UNUSED RootVisitor *visitor, Handle slot) {
    barrier_heal_root(slot);
    barrier_log(*slot);
}

static bool collect_young(const Cycle *cycle, Flip flip) {
    static RootVisitor healer = {heal_root}, shading_healer = {heal_and_shade_root};
    char generation = cycle->is_major ? 'Y' : 'y';
    int64_t helped = gang.helper_nanoseconds;
    z_young_prepare();
    z_pacing_approach_young();
    CollectionRecord pause;
    if (!begin_pause(cycle, &pause, flip.marker ? "ZMarkStartYoungAndOld" : "ZRelocateStartYoung")) return false;
    if (flags.VerifyHeap && !z_old_is_moving())
        verify_reachable_objects("before a flip", flip.ends_marking ? missing_mark : missing_start);
    concurrent_hooks.free_idle_monitors(flip.marker && (flip.promotes_all || z_pacing_is_starved()));
    mutex_lock(&order_lock);
    young_cause = NULL;
    young_begun++;
    mutex_unlock(&order_lock);
    z_pacing_begin_young();
    concurrent_hooks.set_barriers(BARRIER_MOVING | (flip.marker         ? BARRIER_MARKING
                                                    : flip.ends_marking ? 0
                                                                        : active_barriers));
    z_young_flip(flip.promotes_all ? (YoungPlan){.promotes_all = true} : z_pacing_young_plan(), flip.marker);
    concurrent_hooks.visit_thread_objects(&(RootVisitor){z_young_promote_root});
    RootVisitor *visitor = flip.marker ? &shading_healer : &healer;
    references_visit_pending(visitor);
    pause_announce(false);
    int64_t start = os_monotonic_nanoseconds();
    concurrent_hooks.resume_visiting_threads(visitor, flip.marker);
    if (flip.marker) unloading_hooks.begin();
    report_pause(cycle, &pause, generation, flip.marker ? "Pause Mark Start (Major)" : "Pause Relocate Start", start);

    collector_delay();
    if (flip.ends_marking) z_marking_end();
    z_young_trace(&gang, z_pacing_workers());
    collector_delay();
    YoungOutcome outcome = z_young_release();
    z_pacing_end_young(&outcome, gang.helper_nanoseconds - helped);
    size_t by_age[] = {outcome.copied.fresh, outcome.copied.again};
    if (collection_observer)
        collection_observer->copied(
            cycle->id, (Survival){by_age, COUNT_OF(by_age), by_age[0] + by_age[1] - outcome.copied.survived});
    young_ended++;
    announce_progress();
    end_phase(cycle, generation, "Concurrent Relocate", &start);
    LOG(GC_SIZING, INFO,
        "GC(%" PRIu64 ") Young: %zuK Copied: %zuK In place: %zuK Survivors: %zuK Old: %zuK Resident: %zuK%s", cycle->id,
        outcome.condemned_bytes / KILOBYTE, (outcome.copied.fresh + outcome.copied.again) / KILOBYTE,
        outcome.stayed_bytes / KILOBYTE, outcome.copied.survived / KILOBYTE, z_heap.old_bytes / KILOBYTE,
        regions.resident * REGION_SIZE / KILOBYTE, outcome.ran_out_of_room ? " (out of room)" : "");
    if (!z_old_is_moving() && !end_moving_barrier()) return false;
    z_pacing_settle_memory(false);
    return true;
}

static bool collect_young_if_ordered(void) {
    mutex_lock(&order_lock);
    const char *cause = young_cause;
    mutex_unlock(&order_lock);
    if (!cause) return true;
    Cycle cycle;
    begin_cycle(&cycle, false, cause);
    if (!was_abandoned) collect_young(&cycle, (Flip){0});
    end_cycle(&cycle);
    return !was_abandoned;
}

// Old collections.

static bool attend(void) {
    wants_attention = false;
    if (is_seized) {
        if (!become_running()) return false;
        heap_hooks.enter_safe();
    }
    return collect_young_if_ordered();
}

// Runs `step` until it is true, and young collections as they fall due. Those never starve it.
static bool work_in_slices(bool (*step)(Gang *gang, unsigned workers, WorkLimit limit)) {
    for (;;) {
        int64_t deadline = os_monotonic_nanoseconds() + z_pacing_old_slice();
        if (step(&gang, z_pacing_workers(), (WorkLimit){.deadline = deadline})) return true;
        while (!wants_attention)
            if (step(&gang, z_pacing_workers(), (WorkLimit){.must_stop = &wants_attention})) return true;
        if (!attend()) return false;
    }
}

static bool mark_with_classes(void) {
    for (bool has_more = true; has_more;) {
        if (!work_in_slices(z_marking_drain) || !become_running()) return false;
        has_more = z_marking_trace_classes(true);
        heap_hooks.enter_safe();
    }
    return true;
}

static bool finish_marking_in_pause(void) {
    return z_marking_drain(&gang, 1, (WorkLimit){.deadline = os_monotonic_nanoseconds() + MARK_END_ALLOWANCE});
}

static bool mark_strongly(const Cycle *cycle, int64_t *start) {
    z_marking_shade_roots();
    for (bool is_over = false, is_first = true; !is_over; is_first = false) {
        CollectionRecord pause;
        if (!mark_with_classes()) return false;
        end_phase(cycle, 'O', is_first ? "Concurrent Mark" : "Concurrent Mark Continue", start);
        if (!begin_pause(cycle, &pause, "ZMarkEndOld")) return false;
        is_over = finish_marking_in_pause() && !z_marking_trace_classes(false);
        // Unreached classes may be spared, and with them what they hold.
        bool resumes = is_over && (z_marking_may_revive() || unloading_hooks.has_unreached());
        if (is_over)
            concurrent_hooks.set_barriers(BARRIER_MARKING | BARRIER_CLEANING | (resumes ? BARRIER_REVIVING : 0));
        end_pause(cycle, &pause, "Pause Mark End");
    }
    return true;
}

static bool clean_profiles(void) {
    unloading_hooks.begin_cleaning();
    for (bool has_more = unloading_hooks.has_unreached(); has_more;) {
        if (!attend() || !become_running()) return false;
        has_more = unloading_hooks.clean_some();
        heap_hooks.enter_safe();
    }
    return true;
}

static bool await_leave_to_unload(void) {
    for (unsigned attempt = 0; attempt < UNLOADING_ATTEMPTS && !unloading_hooks.may_unload(); attempt++) {
        os_thread_sleep(NANOSECONDS_PER_MILLISECOND);
        if (!attend()) return false;
    }
    return true;
}

// The cleaning barrier ends in a pause, since a thread may have loaded a referent that has been cleared since.
static bool mark_revived_and_unload(const Cycle *cycle, bool must_unload) {
    CollectionRecord pause;
    if (!begin_pause(cycle, &pause, "ZMarkEndOld")) return false;
    concurrent_hooks.set_barriers(BARRIER_MARKING);
    end_pause(cycle, &pause, "Pause Mark End");
    if (!become_running()) return false;
    if (!must_unload && unloading_hooks.are_few_unreached()) z_marking_keep_all_classes();
    heap_hooks.enter_safe();
    if (!mark_with_classes() || !clean_profiles()) return false;
    for (bool is_over = false; !is_over;) {
        if (!mark_with_classes()) return false;
        if (unloading_hooks.has_unreached() && !await_leave_to_unload()) return false;
        if (!begin_pause(cycle, &pause, "ZMarkEndOld")) return false;
        if (!unloading_hooks.may_unload()) z_marking_keep_all_classes();
        is_over = finish_marking_in_pause() && !z_marking_trace_classes(true);
        if (is_over) {
            concurrent_hooks.set_barriers(BARRIER_CLEANING);
            unloading_hooks.unload();
        }
        end_pause(cycle, &pause, "Pause Mark End");
    }
    return true;
}

static bool end_marking_without_moving(const Cycle *cycle) {
    CollectionRecord pause;
    if (!begin_pause(cycle, &pause, "ZRelocateStartOld")) return false;
    if (flags.VerifyHeap) verify_reachable_objects("after a marking", missing_mark);
    concurrent_hooks.set_barriers(0);
    end_pause(cycle, &pause, "Pause Relocate Start");
    z_marking_end();
    return true;
}

static bool relocate_old(const Cycle *cycle, bool is_thorough, int64_t *start) {
    size_t dead_regions = z_marking_sweep(is_thorough || z_pacing_is_starved());
    for (bool is_first = true;; is_first = false, dead_regions = 0) {
        size_t bytes = z_marking_propose(z_pacing_relocation_budget(dead_regions), is_thorough || z_pacing_is_tight());
        if (is_first) end_phase(cycle, 'O', "Concurrent Select Relocation Set", start);
        z_pacing_reserve_for_relocation(bytes);
        announce_progress();
        if (!bytes) return !is_first || end_marking_without_moving(cycle);
        if (!collect_young(cycle, (Flip){.ends_marking = is_first})) return false;
        if (z_old_is_moving()) {
            if (!work_in_slices(z_old_update)) return false;
            collector_delay();
            z_old_release();
        }
        z_pacing_reserve_for_relocation(0);
        announce_progress();
        end_phase(cycle, 'O', "Concurrent Relocate", start);
        if (!end_moving_barrier()) return false;
    }
}

static bool collect_old(const Cycle *cycle, ZOrder order) {
    if (order.is_thorough && !collect_young(cycle, (Flip){.promotes_all = true})) return false;
    z_pacing_begin_old();
    Marker *marker = z_marking_begin(order.clears_soft_references);
    if (!collect_young(cycle, (Flip){.marker = marker, .promotes_all = order.is_thorough})) return false;
    int64_t start = os_monotonic_nanoseconds();
    if (!mark_strongly(cycle, &start)) return false;
    z_marking_clear_weak_references();
    collector_delay();
    bool must_unload = order.is_thorough || order.clears_soft_references;
    if (barrier_is_active(BARRIER_REVIVING) && !mark_revived_and_unload(cycle, must_unload)) return false;
    z_marking_clear_phantoms();
    if (!become_running()) return false;
    root_sets_sweep();
    heap_hooks.enter_safe();
    end_phase(cycle, 'O', "Concurrent Process Non-Strong", &start);
    collector_note_whole_heap_traced();
    if (!relocate_old(cycle, order.is_thorough, &start)) return false;
    z_pacing_end_old(order.is_thorough);
    z_pacing_settle_memory(order.is_thorough);
    return true;
}

static bool collect_old_if_due(void) {
    mutex_lock(&order_lock);
    ZOrder order = old_order;
    if (!order.cause && z_pacing_wants_old()) order.cause = old_begun < 3 ? "Warmup" : "Allocation Rate";
    old_order = (ZOrder){0};
    if (order.cause) old_begun++;
    mutex_unlock(&order_lock);
    if (!order.cause) return false;
    Cycle cycle;
    begin_cycle(&cycle, true, order.cause);
    if (!was_abandoned && collect_old(&cycle, order) && order.is_thorough && unloading_hooks.has_postponed())
        collect_old(&cycle, order);
    end_cycle(&cycle);
    old_ended++;
    announce_progress();
    return true;
}

static void *run_thread(UNUSED void *argument) {
    const _Atomic bool *must_stop;
    heap_hooks.attach_thread("ZDriver", &must_stop);
    heap_hooks.enter_safe();
    for (;;) {
        uint32_t seen = orders;
        mutex_lock(&work_lock);
        was_abandoned = false;
        wants_attention = false;
        uint64_t before = young_begun;
        bool has_worked = collect_old_if_due() || !collect_young_if_ordered() || young_begun != before;
        mutex_unlock(&work_lock);
        if (!has_worked) futex_wait(&orders, seen, NO_DEADLINE);
    }
    return NULL;
}

// With the world stopped.

void z_compact_wholly(FullCollection collection, const char *cause) {
    is_seized = true;
    wants_attention = true;
    mutex_lock(&work_lock);
    is_seized = false;
    was_abandoned = true;
    z_relocation_settle();
    concurrent_hooks.set_barriers(0);
    z_marking_abandon();
    generations_collect_fully(collection, cause);
    z_relocation_adopt_compacted_heap();
    z_pacing_end_old(collection == FULL_ON_REQUEST);
    mutex_unlock(&work_lock);
    announce_progress();
}
