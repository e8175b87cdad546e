// An object may be shaded more than once; the worker that sets its first mark scans it. On the way from the stack to
// the scan it waits in a short queue while it is prefetched, so that cache misses overlap.
#include "heap/marking.h"

#include "base/memory.h"
#include "heap/sizing.h"
#include "os/clock.h"

enum { QUEUE_SIZE = 16, LIKELY_SLOTS_END = 24, ARRAY_SLICE_SIZE = 4096, STEPS_BETWEEN_CHECKS = 128 };

// A long array is scanned a slice at a time. Its item on the stack is [its word in the heap | the slice | 1].
enum { SLICE_TAG = 1, SLICE_BITS = 22 };

typedef struct Drain {
    Marker *marker;
    WorkLimit limit;
    bool is_parallel;
} Drain;

// What a worker keeps in registers.
typedef struct Scanner {
    WorkStack stack;
    Marker *marker;
    uint32_t traced_states;
    uint32_t *live_bytes;
    uint64_t *bits;  // the bitmap, by address
    bool is_partial; // a constant
} Scanner;

bool work_limit_is_reached(WorkLimit limit) {
    return (limit.must_stop && *limit.must_stop) || (limit.deadline && os_monotonic_nanoseconds() >= limit.deadline);
}

// Marks an object's words, and says whether this call was the one that did.
SPECIALIZED bool mark_words(const Scanner *scanner, const Object *object, size_t size, bool is_claimed, bool parallel) {
    uint64_t *block = &scanner->bits[(uintptr_t)object / MARK_BLOCK_SIZE], first = UINT64_C(1) << mark_bit_of(object);
    size_t end = mark_bit_of(object) + size / WORD_SIZE;
    uint64_t bits = -first & (end < 64 ? ~(UINT64_MAX << end) : UINT64_MAX);
    uint64_t before = __atomic_load_n(block, __ATOMIC_RELAXED);
    do {
        if (before & first && !is_claimed) return false;
    } while (parallel &&
             !__atomic_compare_exchange_n(block, &before, before | bits, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    if (!parallel) __atomic_store_n(block, before | bits, __ATOMIC_RELAXED);
    if (LIKELY(end <= 64)) return true;
    for (end -= 64; end > 64; end -= 64) __atomic_store_n(++block, UINT64_MAX, __ATOMIC_RELAXED);
    if (parallel)
        __atomic_fetch_or(block + 1, UINT64_MAX >> (64 - end), __ATOMIC_RELAXED);
    else
        __atomic_store_n(block + 1, block[1] | UINT64_MAX >> (64 - end), __ATOMIC_RELAXED);
    return true;
}

SPECIALIZED void reach(Scanner *scanner, Object *object) {
    if (!object || (scanner->is_partial && !(scanner->traced_states >> state_at(object) & 1))) return;
    if (!(__atomic_load_n(&scanner->bits[(uintptr_t)object / MARK_BLOCK_SIZE], __ATOMIC_RELAXED) >>
              mark_bit_of(object) &
          1))
        work_push(&scanner->stack, object);
}

bool marker_defers_referent(Marker *marker, Object *reference, const Class *class) {
    const Object *referent = slot_load(referent_slot(reference));
    if (!referent && barrier_layout.is_concurrent) references_note_if_unconstructed(&marker->references, reference);
    return marker_has_missed(marker, referent) && references_discover(&marker->references, reference, class->shape);
}

SPECIALIZED void scan_slice(Scanner *scanner, uintptr_t item, bool narrow) {
    Object *array = (Object *)(regions.base + (item >> (SLICE_BITS + 1)) * WORD_SIZE);
    SlotRun run = object_slot_run(array, object_class(array), narrow);
    run.start += (item >> 1) % (1 << SLICE_BITS) * ARRAY_SLICE_SIZE;
    if (run.end - run.start > ARRAY_SLICE_SIZE) {
        work_push(&scanner->stack, (void *)(item + 2));
        run.end = run.start + ARRAY_SLICE_SIZE;
    }
    for (uint8_t *slot = run.start; slot < run.end; slot += slot_width(narrow)) reach(scanner, slot_read(slot, narrow));
}

SPECIALIZED void scan(Scanner *scanner, Object *object, bool narrow, bool parallel) {
    bool is_claimed = scanner->is_partial && (uintptr_t)object & MARKED_TAG;
    if (scanner->is_partial) object = (Object *)((uintptr_t)object & ~(uintptr_t)MARKED_TAG);
    const Class *class = object_class(object);
    size_t size = object_size_as(object, class), offset = (size_t)((uint8_t *)object - regions.base);
    if (!mark_words(scanner, object, LIKELY(size <= LARGEST_ORDINARY_OBJECT) ? size : WORD_SIZE, is_claimed, parallel))
        return;
    if (scanner->is_partial) scanner->live_bytes[offset >> REGION_SHIFT] += (uint32_t)MINIMUM(size, UINT32_MAX);
    if (UNLIKELY(class->flags & CLASS_MORTAL)) reach(scanner, handle_get(class->mirror));
    if (UNLIKELY(size > ARRAY_SLICE_SIZE) && class->shape == SHAPE_REFERENCE_ARRAY)
        work_push(&scanner->stack, (void *)(offset / WORD_SIZE << (SLICE_BITS + 1) | SLICE_TAG));
    else
        FOR_EACH_SLOT(slot, object, class, narrow, marker_defers_referent(scanner->marker, object, class),
                      reach(scanner, slot_read(slot, narrow)));
}

// False if it stopped at the limit.
SPECIALIZED bool drain_as(const Drain *drain, unsigned worker, WorkStack *work, bool narrow, bool parallel,
                          bool partial) {
    Marker *marker = drain->marker;
    Scanner scanner = {*work,
                       marker,
                       marker->traced_states,
                       marker->live_bytes[worker],
                       mark_bits - (uintptr_t)regions.base / MARK_BLOCK_SIZE,
                       partial};
    Object *queue[QUEUE_SIZE];
    size_t entered = 0, left = 0;
    for (size_t next_check = STEPS_BETWEEN_CHECKS;;) {
        while (entered - left < QUEUE_SIZE && scanner.stack.top != scanner.stack.base) {
            void *item = *--scanner.stack.top;
            if (UNLIKELY((uintptr_t)item & SLICE_TAG)) {
                scan_slice(&scanner, (uintptr_t)item, narrow);
                next_check = left;
                break;
            }
            __builtin_prefetch(item);
            __builtin_prefetch((uint8_t *)item + LIKELY_SLOTS_END);
            queue[entered++ % QUEUE_SIZE] = item;
        }
        if (LIKELY(entered != left))
            scan(&scanner, queue[left++ % QUEUE_SIZE], narrow, parallel);
        else if (scanner.stack.top == scanner.stack.base)
            break;
        if ((!partial && !parallel) || LIKELY(left < next_check)) continue;
        if (work_limit_is_reached(drain->limit)) break;
        if (parallel && work_is_wanted(&marker->queues))
            scanner.stack = work_offer(&marker->queues, worker, scanner.stack);
        next_check = left + STEPS_BETWEEN_CHECKS;
    }
    while (entered != left) work_push(&scanner.stack, queue[left++ % QUEUE_SIZE]);
    *work = scanner.stack;
    return work->top == work->base;
}

// Each of these turns one condition into a constant.
SPECIALIZED bool drain_scope(const Drain *drain, unsigned worker, WorkStack *work, bool narrow, bool parallel) {
    return drain->marker->traced_states == EVERY_REGION ? drain_as(drain, worker, work, narrow, parallel, false)
                                                        : drain_as(drain, worker, work, narrow, parallel, true);
}
SPECIALIZED bool drain_crew(const Drain *drain, unsigned worker, WorkStack *work, bool narrow) {
    return drain->is_parallel ? drain_scope(drain, worker, work, narrow, true)
                              : drain_scope(drain, worker, work, narrow, false);
}
static bool drain_stack(const Drain *drain, unsigned worker, WorkStack *work) {
    return object_model.narrow_references ? drain_crew(drain, worker, work, true)
                                          : drain_crew(drain, worker, work, false);
}

static void drain_task(unsigned worker, void *context) {
    const Drain *drain = context;
    Marker *marker = drain->marker;
    if (!marker->live_bytes[worker])
        marker->live_bytes[worker] = MEMORY_NEW_ARRAY(MEMORY_COLLECTOR, uint32_t, marker->region_count);
    WorkStack stack = {0};
    work_join(&marker->queues);
    while (work_steal(&marker->queues, worker, &stack)) {
        if (drain_stack(drain, worker, &stack) && !work_limit_is_reached(drain->limit)) continue;
        work_leave(&marker->queues, worker, &stack);
        break;
    }
    work_stack_free(&stack);
}

bool marker_has_work(const Marker *marker) {
    return marker->shaded.top != marker->shaded.base || work_remains(&marker->queues);
}

bool marker_drain(Marker *marker, Gang *gang, unsigned workers, WorkLimit limit) {
    work_give(&marker->queues, 0, &marker->shaded);
    if (marker_has_work(marker)) gang_run(gang, workers, drain_task, &(Drain){marker, limit, workers > 1});
    return !marker_has_work(marker);
}

void marker_shade(Marker *marker, Object *object) {
    if (marker_has_missed(marker, object)) work_push(&marker->shaded, object);
}

void marker_shade_all(Marker *marker, unsigned worker, WorkStack *objects) {
    work_give(&marker->queues, worker, objects);
}

// The callbacks of roots, classes and references have no context. They run with the world stopped.
static Marker *paused;
static unsigned paused_workers, class_traces;

static void shade_root(UNUSED RootVisitor *visitor, Handle slot) { marker_shade(paused, *slot); }
static bool is_live(const Object *object) { return !marker_has_missed(paused, object); }
static Object *survivor(Object *object) { return is_live(object) ? object : NULL; }

static Object *keep_alive(Object *object) {
    marker_shade(paused, object);
    return object;
}

// The frames of deep stacks repeat a few objects millions of times, and each repetition would take a place on the
// stack.
typedef struct RootFilter {
    RootVisitor visitor;
    WorkStack shaded;
    const Object *recent[256];
} RootFilter;

static void shade_new_root(RootVisitor *visitor, Handle slot) {
    RootFilter *filter = (RootFilter *)visitor;
    const Object **recent = &filter->recent[(uintptr_t)*slot / WORD_SIZE % COUNT_OF(filter->recent)];
    if (*recent != *slot && marker_has_missed(paused, *slot)) work_push(&filter->shaded, *slot);
    *recent = *slot;
}

static void shade_roots(unsigned worker, void *claims) {
    RootFilter filter = {.visitor = {shade_new_root}};
    visit_strong_roots(&filter.visitor, false, worker, claims);
    marker_shade_all(paused, worker, &filter.shaded);
    work_stack_free(&filter.shaded);
}

void marker_shade_roots(Marker *marker) {
    paused = marker;
    _Atomic size_t claims = 0;
    gang_run(&pause_gang, sizing_workers_for_stacks(), shade_roots, &claims);
}

static bool drain_with_classes(WorkLimit limit) {
    do {
        if (!marker_drain(paused, &pause_gang, paused_workers, limit)) return false;
    } while (heap_hooks.trace_classes &&
             heap_hooks.trace_classes(&(RootVisitor){shade_root}, is_live, class_traces++ == 0));
    return marker_drain(paused, &pause_gang, paused_workers, limit);
}

static void drain_wholly(void) { drain_with_classes((WorkLimit){0}); }

bool marker_finish(Marker *marker, unsigned workers, WorkLimit limit) {
    paused = marker;
    paused_workers = workers;
    class_traces = 0;
    if (!drain_with_classes(limit)) return false;
    const Tracer tracer = {survivor, keep_alive, drain_wholly};
    references_process(&marker->references, &tracer);
    root_sets_clear_weak(&tracer, false);
    return true;
}

void marker_begin(Marker *marker, uint32_t traced_states, bool clears_soft_references, size_t free_bytes) {
    marks_prepare();
    marker->traced_states = traced_states;
    marker->region_count = regions.extent;
    references_begin(&marker->references, clears_soft_references, free_bytes);
}

size_t marker_live_bytes(const Marker *marker, size_t region) {
    size_t bytes = 0;
    for (unsigned worker = 0; worker < MOST_WORKERS && marker->live_bytes[worker] && region < marker->region_count;
         worker++)
        bytes += marker->live_bytes[worker][region];
    return bytes;
}

void marker_end(Marker *marker) {
    for (unsigned worker = 0; worker < MOST_WORKERS; worker++) {
        memory_free(MEMORY_COLLECTOR, marker->live_bytes[worker]);
        marker->live_bytes[worker] = NULL;
    }
    references_abandon(&marker->references);
    work_stack_free(&marker->shaded);
    work_queues_free(&marker->queues);
    marker->traced_states = 0;
}
