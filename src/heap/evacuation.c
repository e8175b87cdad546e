// Copies the live young objects depth first, which leaves an object next to what it refers to.
//
// The work is a stack of slots that refer to objects being collected; each is pushed once. A copied object's header
// holds the address of its copy. An object that cannot move (it is humongous, its region is pinned, or the heap is
// full) gets the self-forwarded bit instead, and its region stays young, so no region ever needs its dead objects
// filled.
//
// Each worker fills regions of its own. Two may copy one object; the one that replaces its header wins, and the other
// takes its copy back. A lone worker needs no atomic operation.
#include "heap/evacuation.h"

#include "base/flags.h"
#include "base/vector.h"
#include "heap/candidates.h"
#include "heap/marking.h"
#include "heap/moving.h"
#include <string.h>

// Small objects are copied in whole steps, so a copy may read and write a little past its end.

// Slots wait in a queue on their way from the stack, so that cache misses overlap. A longer one would scatter the
// copies.
enum { QUEUE_SIZE = 4, DESTINATION_PREFETCH_DISTANCE = 8 * CACHE_LINE_SIZE };

enum { MOST_RUNS = CARDS_PER_REGION / 2, RUNS_AHEAD = 4, REFINED_RUNS = 2048 };
enum { REGIONS_PER_CLAIM = 4, LEAST_SHARED_STACK = 4 };

typedef struct Destination {
    uint8_t *top;
    uint8_t *end;
} Destination;

typedef struct Worker {
    _Alignas(CACHE_LINE_SIZE) Destination survivors;
    Destination promoted; // stays open between collections
    unsigned tenuring_threshold;
    bool failed;
    size_t copied[REGION_YOUNG_FIXED - REGION_YOUNG][AGE_COUNT]; // bytes, by the state and age that they had
    WorkStack work;
    WorkStack shaded;
    VECTOR(Object *) unmoved;
    uint32_t unmoved_scanned;
} Worker;

static Worker *workers;
static unsigned worker_count; // of that array
static EvacuationPlan plan;
static bool is_parallel;
static WorkQueues *queues;
static Discovery references;
static Mutex supply_lock;
static _Atomic size_t next_claim;
static size_t old_extent;

static unsigned number_of(const Worker *worker) { return (unsigned)(worker - workers); }

// Room for copies.

static size_t region_of(const Destination *destination) {
    return destination->end ? region_index(destination->end) : NO_REGION;
}

static void aim_at(Destination *destination, size_t region) {
    destination->top = region == NO_REGION ? NULL : region_top(region);
    destination->end = region == NO_REGION ? NULL : region_start(region + 1) - COPY_STEP;
}

static void make_workers(void) {
    if (workers) return;
    worker_count = (unsigned)MAXIMUM(flags.ParallelGCThreads, 1);
    size_t size = worker_count * sizeof(Worker) + sizeof(WorkQueues) * (worker_count > 1) + CACHE_LINE_SIZE;
    workers = (Worker *)align_up((uintptr_t)memory_allocate_zeroed(MEMORY_COLLECTOR, size), CACHE_LINE_SIZE);
    queues = (WorkQueues *)(workers + worker_count);
}

void evacuation_promote_into(size_t region) {
    make_workers();
    for (unsigned i = 0; i < worker_count; i++) aim_at(&workers[i].promoted, i ? NO_REGION : region);
}

static void record_top(const Destination *destination) {
    size_t region = region_of(destination);
    if (region != NO_REGION) regions.table[region].used = (uint32_t)(destination->top - region_start(region));
}

static bool move_to_next_region(Destination *destination, RegionState state) {
    mutex_lock(&supply_lock);
    size_t region = state == REGION_PROMOTED || plan.survivor_regions ? region_take(state) : NO_REGION;
    if (region != NO_REGION && state == REGION_SURVIVOR) plan.survivor_regions--;
    mutex_unlock(&supply_lock);
    if (region == NO_REGION) return false;
    record_top(destination);
    aim_at(destination, region);
    return true;
}

SPECIALIZED Object *make_room(Destination *destination, RegionState state, size_t size) {
    if (UNLIKELY((ptrdiff_t)size > destination->end - destination->top) && !move_to_next_region(destination, state))
        return NULL;
    destination->top += size;
    return (Object *)(destination->top - size);
}

// Headers.

static uint64_t aged(uint64_t header) {
    return age_of(header) < HEADER_AGE_MASK ? header + (1 << HEADER_AGE_SHIFT) : header;
}
static void set_header(Object *object, uint64_t header) {
    atomic_store_explicit(&object->header, header, memory_order_relaxed);
}

static __attribute__((noinline)) Object *leave_in_place(Worker *worker, Object *object, uint64_t header) {
    if (!atomic_compare_exchange_strong(&object->header, &header, aged(header) | HEADER_SELF_FORWARDED))
        return forwardee(object, header);
    if (state_at(object) != REGION_YOUNG_FIXED) worker->failed = true;
    __atomic_store_n(&regions.table[region_index(object)].retained, true, __ATOMIC_RELAXED);
    VECTOR_PUSH(&worker->unmoved, object);
    return object;
}

// Slots.

static void shade(Worker *worker, Object *object) { marker_shade_once(plan.marker, &worker->shaded, object); }

SPECIALIZED void report_watched(Worker *worker, const uint8_t *slot, Object *object) {
    if (!plan.marker)
        candidates_record(slot, object);
    else if (!is_marked(object))
        shade(worker, object);
}

SPECIALIZED void visit_slot(Worker *worker, WorkStack *stack, uint8_t *slot, bool reports, bool narrow) {
    Object *object = slot_read(slot, narrow);
    RegionState state = state_at(object);
    if (state >= REGION_YOUNG) {
        __builtin_prefetch(object, 1);
        __builtin_prefetch((uint8_t *)object + CACHE_LINE_SIZE, 1);
        work_push(stack, slot);
    } else if (reports && UNLIKELY(state == REGION_OLD_WATCHED)) {
        report_watched(worker, slot, object);
    }
}

static bool defers_referent(Object *reference, const Class *class) {
    return state_at(slot_load(referent_slot(reference))) >= REGION_YOUNG &&
           references_discover(&references, reference, class->shape);
}

SPECIALIZED void keep_class(Worker *worker, const Class *class) {
    if (UNLIKELY(plan.marker) && class->flags & CLASS_MORTAL) shade(worker, handle_get(class->mirror));
}

SPECIALIZED void visit_slots(Worker *worker, WorkStack *stack, Object *object, const Class *class, bool narrow,
                             bool watches) {
    if (watches) keep_class(worker, class);
    FOR_EACH_SLOT(slot, object, class, narrow, defers_referent(object, class),
                  visit_slot(worker, stack, slot, watches, narrow));
}

// Copying.

// The header is replaced before the copy is made: no other worker reads the copy, and the atomic operation then does
// not wait for its stores.
SPECIALIZED Object *evacuate(Worker *worker, WorkStack *stack, Object *object, bool narrow, bool parallel,
                             bool watches) {
    uint64_t header = object_header(object);
    Object *copy = forwardee(object, header);
    if (copy) return copy;
    RegionState state = state_at(object);
    if (UNLIKELY(state == REGION_YOUNG_FIXED)) return leave_in_place(worker, object, header);

    const Class *class = class_from_index(header >> HEADER_CLASS_SHIFT);
    size_t size = object_size_as(object, class);
    unsigned age = age_of(header);
    if (age < worker->tenuring_threshold && !(watches && state == REGION_DEMOTED) &&
        UNLIKELY(!(copy = make_room(&worker->survivors, REGION_SURVIVOR, size))))
        worker->tenuring_threshold = 0;
    bool is_promoted = !copy;
    if (is_promoted && UNLIKELY(!(copy = make_room(&worker->promoted, REGION_PROMOTED, size))))
        return leave_in_place(worker, object, header);
    uint64_t forwarded = (uintptr_t)copy + HEADER_FORWARDED, seen = header;
    if (parallel && UNLIKELY(!atomic_compare_exchange_strong_explicit(&object->header, &seen, forwarded,
                                                                      memory_order_relaxed, memory_order_relaxed))) {
        (is_promoted ? &worker->promoted : &worker->survivors)->top -= size;
        return forwardee(object, seen);
    }
    if (is_promoted) cards_record_object(copy, size);
    worker->copied[state - REGION_YOUNG][age] += size;
    __builtin_prefetch((uint8_t *)copy + DESTINATION_PREFETCH_DISTANCE, 1);
    copy_object(copy, object, size);
    set_header(copy, aged(header));
    if (!parallel) set_header(object, forwarded);
    visit_slots(worker, stack, copy, class, narrow, watches);
    return copy;
}

SPECIALIZED void drain_as(Worker *worker, bool narrow, bool parallel, bool watches) {
    WorkStack stack = worker->work;
    uint8_t *queue[QUEUE_SIZE];
    for (size_t entered = 0, left = 0;;) {
        if (parallel && work_is_wanted(queues) && stack.top - stack.base >= LEAST_SHARED_STACK)
            stack = work_offer(queues, number_of(worker), stack);
        while (entered - left < QUEUE_SIZE && stack.top != stack.base) queue[entered++ % QUEUE_SIZE] = *--stack.top;
        if (entered == left) break;
        uint8_t *slot = queue[left++ % QUEUE_SIZE];
        Object *copy = evacuate(worker, &stack, slot_read(slot, narrow), narrow, parallel, watches);
        slot_write(slot, copy, narrow);
        if (is_young(copy)) card_dirty(slot);
    }
    worker->work = stack;
}

// Each of these turns one condition into a constant.
SPECIALIZED void drain_watching(Worker *worker, bool narrow, bool parallel) {
    plan.watches ? drain_as(worker, narrow, parallel, true) : drain_as(worker, narrow, parallel, false);
}
SPECIALIZED void drain_crew(Worker *worker, bool narrow) {
    is_parallel ? drain_watching(worker, narrow, true) : drain_watching(worker, narrow, false);
}
static void drain(Worker *worker) {
    object_model.narrow_references ? drain_crew(worker, true) : drain_crew(worker, false);
}

// Cards.

// Visits the slots of an object that lie in [start, end). A referent keeps a young object alive like any field.
// A marker will see all the slots of an object that it has yet to scan, unless it is dead.
SPECIALIZED void visit_slots_within(Worker *worker, Object *object, const Class *class, uint8_t *start, uint8_t *end,
                                    bool narrow) {
    bool is_traced = UNLIKELY(plan.marker) && state_at(object) == REGION_OLD_WATCHED;
    bool reports = !is_traced || is_marked(object);
    for (uint32_t i = 0; i < class->reference_count; i++) {
        uint8_t *slot = (uint8_t *)object + class->reference_offsets[i];
        if (slot >= start && slot < end) visit_slot(worker, &worker->work, slot, reports, narrow);
    }
    if (is_traced && reports && shape_is_reference(class->shape))
        reports = !marker_defers_referent(plan.marker, object, class);
    SlotRun run = object_slot_run(object, class, narrow);
    WorkStack stack = worker->work;
    for (uint8_t *slot = MAXIMUM(run.start, start); slot < MINIMUM(run.end, end); slot += slot_width(narrow))
        visit_slot(worker, &stack, slot, reports, narrow);
    worker->work = stack;
}

static void visit_range(Worker *worker, uint8_t *at, uint8_t *start, uint8_t *end) {
    bool has_stale_objects = regions.table[region_index(start)].has_stale_objects;
    while ((at = UNLIKELY(has_stale_objects) ? next_marked(at, end) : at) < end) {
        const Class *class = object_class((Object *)at);
        if (object_model.narrow_references)
            visit_slots_within(worker, (Object *)at, class, start, end, true);
        else
            visit_slots_within(worker, (Object *)at, class, start, end, false);
        at += object_size_as((Object *)at, class);
    }
}

typedef struct CardRun {
    uint8_t *object; // that covers its start
    uint8_t *start, *end;
} CardRun;

// Cleans a region's cards, appends their runs, and returns the new end of those.
static CardRun *take_runs(size_t region, CardRun *last) {
    for (uint8_t *start = region_start(region), *end; cards_take_dirty_run(&start, &end, region_top(region));
         start = end)
        *last++ = (CardRun){(uint8_t *)cards_object_covering(start), start, end};
    return last;
}

// Scattered cards cost a cache miss each, so they are prefetched.
static void visit_runs(Worker *worker, const CardRun *run, const CardRun *last) {
    for (; run < last; run++) {
        if (last - run > RUNS_AHEAD) {
            __builtin_prefetch(run[RUNS_AHEAD].object);
            for (size_t offset = 0; offset < CARD_SIZE; offset += CACHE_LINE_SIZE)
                __builtin_prefetch(run[RUNS_AHEAD].start + offset);
        }
        visit_range(worker, run->object, run->start, run->end);
    }
}

static void visit_dirty_cards(Worker *worker, size_t region) {
    if (plan.least_rank) candidates_dirty_cards(region, plan.least_rank);
    CardRun runs[MOST_RUNS];
    visit_runs(worker, runs, take_runs(region, runs));
}

// The barrier skips a card that it finds dirty, and has no fence. After the one here, each store is either visible or
// finds its card clean.
size_t evacuation_refine_cards(size_t region, Marker *marker) {
    plan = (EvacuationPlan){.marker = marker};
    CardRun runs[REFINED_RUNS + MOST_RUNS], *last = runs;
    for (size_t bytes = 0; region < regions.extent && bytes < (size_t)REFINED_RUNS * CARD_SIZE; region++) {
        const CardRun *run = last;
        if (region_is_old(region)) last = take_runs(region, last);
        for (; run < last; run++) bytes += align_up((size_t)(run->end - run->start), CARD_SIZE);
    }
    if (last != runs) os_process_fence();
    visit_runs(workers, runs, last);
    while (workers->work.top != workers->work.base) card_dirty(*--workers->work.top);
    if (marker) marker_shade_all(marker, 0, &workers->shaded);
    return region;
}

// Tracing.

static void trace_unmoved(Worker *worker, Object *object) {
    const Class *class = object_class(object);
    size_t first = region_index(object), span = regions.table[first].span;
    if (class->shape != SHAPE_REFERENCE_ARRAY || !span) {
        visit_slots(worker, &worker->work, object, class, object_model.narrow_references, true);
        drain(worker);
        return;
    }
    // A region at a time, which bounds the stack. Afterwards its cards are exact, ready for its promotion.
    keep_class(worker, class);
    for (size_t region = first; region < first + span; region++) {
        cards_clean(region_start(region), REGION_SIZE);
        visit_range(worker, (uint8_t *)object, region_start(region), region_top(region));
        drain(worker);
    }
}

static void finish_own_work(Worker *worker) {
    if (worker->work.top != worker->work.base) drain(worker);
    while (worker->unmoved_scanned < worker->unmoved.count)
        trace_unmoved(worker, worker->unmoved.items[worker->unmoved_scanned++]);
}

// Worker 0 alone processes references.
static void finish_tracing(void) { finish_own_work(workers); }

static Object *survivor(Object *object) {
    return state_at(object) < REGION_YOUNG ? object : forwardee(object, object_header(object));
}

static Object *evacuate_and_trace(Worker *worker, Object *object) {
    if (state_at(object) < REGION_YOUNG) return object;
    Object *copy = evacuate(worker, &worker->work, object, object_model.narrow_references, is_parallel, true);
    finish_own_work(worker);
    return copy;
}

static Object *keep_alive(Object *object) { return evacuate_and_trace(workers, object); }

typedef struct RootEvacuator {
    RootVisitor visitor;
    Worker *worker;
} RootEvacuator;

static void evacuate_root(RootVisitor *visitor, Handle slot) {
    *slot = evacuate_and_trace(((RootEvacuator *)visitor)->worker, *slot);
}

// Reference processing links new references to the head of the pending list, after their slots have been visited.
static void shade_root(UNUSED RootVisitor *visitor, Handle slot) { shade(workers, *slot); }

static void trace_old_regions(Worker *worker) {
    for (size_t first; (first = claim_next(&next_claim) * REGIONS_PER_CLAIM) < old_extent;) {
        for (size_t region = first; region < MINIMUM(first + REGIONS_PER_CLAIM, old_extent); region++) {
            if (!region_is_old(region)) continue;
            visit_dirty_cards(worker, region);
            finish_own_work(worker);
        }
    }
}

// Alone, it takes the roots last, so that an object is copied beside the others that its old holder refers to.
static void trace(unsigned number, void *root_claims) {
    Worker *worker = &workers[number];
    if (is_parallel)
        work_join(queues);
    else
        trace_old_regions(worker);
    finish_own_work(worker);
    visit_strong_roots(&(RootEvacuator){{evacuate_root}, worker}.visitor, true, number, root_claims);
    if (!is_parallel) return;
    trace_old_regions(worker);
    while (work_steal(queues, number, &worker->work)) finish_own_work(worker);
}

// Before and after.

// The cards of a region that receives promoted objects are scanned first, before those can dirty one.
static void start_worker(Worker *worker) {
    worker->failed = false;
    memset(worker->copied, 0, sizeof worker->copied);
    worker->tenuring_threshold = plan.tenuring_threshold;
    worker->unmoved.category = MEMORY_COLLECTOR;
    aim_at(&worker->survivors, NO_REGION);
    size_t open_region = region_of(&worker->promoted);
    if (open_region == NO_REGION) return;
    visit_dirty_cards(workers, open_region);
    region_set_state(open_region, REGION_PROMOTED);
}

static void finish_worker(Worker *worker, EvacuationResult *total) {
    record_top(&worker->survivors);
    record_top(&worker->promoted);
    VECTOR_FOR_EACH (object, &worker->unmoved)
        set_header(*object, object_header(*object) & ~(uint64_t)HEADER_SELF_FORWARDED);
    VECTOR_FREE(&worker->unmoved);
    worker->unmoved_scanned = 0;
    if (plan.marker) marker_shade_all(plan.marker, 0, &worker->shaded);
    work_stack_free(&worker->shaded);
    work_stack_free(&worker->work);
    const size_t *early = worker->copied[REGION_YOUNG_EARLY - REGION_YOUNG];
    for (unsigned age = 0; age < AGE_COUNT; age++) {
        total->copied_by_age[age] += worker->copied[0][age] + early[age];
        total->promoted += worker->copied[0][age] + early[age];
        total->copied_old += worker->copied[REGION_DEMOTED - REGION_YOUNG][age];
    }
    total->copied_early += early[0];
    total->failed |= worker->failed;
}

// Staying young costs an array of primitives nothing, and lets a young collection free it.
static bool humongous_stays_young(const Object *object) {
    return object_class(object)->shape == SHAPE_PRIMITIVE_ARRAY &&
           age_of(object_header(object)) < MINIMUM(flags.MaxTenuringThreshold, HEADER_AGE_MASK) && !plan.empties_young;
}

static void settle_region(size_t index) {
    Region *region = &regions.table[index];
    switch (region_state(index)) {
    case REGION_PROMOTED: region_change(index, REGION_OLD); break;
    case REGION_SURVIVOR: region_change(index, REGION_YOUNG); break;
    case REGION_YOUNG:
    case REGION_YOUNG_EARLY:
    case REGION_DEMOTED:
    case REGION_YOUNG_FIXED:
        if (!region->retained)
            region_free(index);
        else if (region->span && !humongous_stays_young((Object *)region_start(index)))
            region_change(index, REGION_OLD);
        else
            region_change(index, REGION_YOUNG);
        region->retained = false;
        break;
    default: break;
    }
}

EvacuationResult evacuate_young(EvacuationPlan wanted) {
    plan = wanted;
    if (plan.empties_young) plan.tenuring_threshold = 0;
    make_workers();
    is_parallel = plan.workers > 1;
    next_claim = 0;
    old_extent = regions.extent;
    REGION_FOR_EACH (index) {
        if (region_state(index) >= REGION_YOUNG && (regions.table[index].span || regions.table[index].pins))
            region_change(index, REGION_YOUNG_FIXED);
        else if (region_state(index) == REGION_YOUNG && (void *)region_start(index) < plan.middle_of_eden)
            region_set_state(index, REGION_YOUNG_EARLY);
    }
    if (plan.least_rank) root_sets_remember_young();
    if (plan.marker) references_visit_pending(&(RootVisitor){shade_root});
    references_begin(&references, false, plan.free_bytes);
    for (unsigned i = 0; i < worker_count; i++) start_worker(&workers[i]);

    _Atomic size_t claims = 0;
    gang_run(&pause_gang, plan.workers, trace, &claims);
    if (is_parallel) work_queues_free(queues);
    is_parallel = false;
    const Tracer tracer = {survivor, keep_alive, finish_tracing};
    references_process(&references, &tracer);
    root_sets_clear_weak(&tracer, true);

    EvacuationResult result = {0};
    for (unsigned i = 0; i < worker_count; i++) finish_worker(&workers[i], &result);
    REGION_FOR_EACH (index) {
        if (region_state(index) == REGION_SURVIVOR) result.promoted -= regions.table[index].used;
        settle_region(index);
    }
    return result;
}
