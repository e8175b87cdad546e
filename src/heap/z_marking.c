// It marks a snapshot: every old object that was reachable at the flip that started it.
//
// - The regions that were old before that flip are *watched*. All other objects count as live, and the marker never
//   reads them. That flip's young collection shades what the threads and the young objects refer to.
// - Before the program overwrites a slot or a strong root slot, it logs what is there. It also logs what it gets other
//   than by a strong reference: a referent, a weak root, the mirror of a class from a list.
// - So marking is over when, in a pause, nothing is shaded or logged. From then on a weak load gives null for an object
//   without a mark, and the collector clears such references at leisure.
// - If there may be objects to finalize or classes to unload, marking resumes once the weak references are cleared, and
//   ends in the same way again. Phantom references and weak roots are judged last. Until then a finalizer, or a class
//   that is spared, may reach what a weak root holds, so loading one logs its object, which other weak loads then give
//   too.
//
// Nothing old moves meanwhile, and no young collection runs between the unloading of classes and the sweep.
#include "heap/z_marking.h"

#include "heap/z_hooks.h"
#include <stdlib.h>

// The live bytes up to which a region is worth moving.
enum { SPARSE = REGION_SIZE / 4 * 3, THOROUGHLY_SPARSE = REGION_SIZE / 8 * 7 };

typedef struct Candidate {
    uint32_t live;
    uint32_t region;
} Candidate;

static Marker marker;
static VECTOR(Candidate) candidates = {.category = MEMORY_COLLECTOR}; // the emptiest last

static void shade_root(UNUSED RootVisitor *visitor, Handle slot) {
    marker_shade(&marker, __atomic_load_n(slot, __ATOMIC_ACQUIRE));
}
static RootVisitor shader = {shade_root};

static bool is_live(const Object *object) { return !marker_has_missed(&marker, object); }
static Object *survivor(Object *object) { return is_live(object) ? object : NULL; }

static Object *keep_alive(Object *object) {
    marker_shade(&marker, object);
    return object;
}

static const Tracer tracer = {.survivor = survivor, .keep_alive = keep_alive};

static void relabel(RegionState from, RegionState to) {
    for (size_t index = 0; index < regions.extent; index++)
        if (region_state(index) == from) region_set_state(index, to);
}

Marker *z_marking_begin(bool clears_soft_references) {
    z_heap.open_regions[GENERATION_OLD] = NO_REGION;
    relabel(REGION_OLD, REGION_OLD_WATCHED);
    size_t ceiling = regions.ceiling * REGION_SIZE;
    marker_begin(&marker, 1u << REGION_OLD_WATCHED, clears_soft_references,
                 ceiling - MINIMUM(ceiling, z_heap.old_bytes));
    return &marker;
}

void z_marking_shade_roots(void) { root_sets_visit(&shader, false, false); }

static bool has_work(void) {
    for (Copier *copier = z_heap.shared; copier < z_heap.shared + z_heap.shared_count; copier++) {
        mutex_lock(&copier->lock);
        marker_shade_all(&marker, 0, &copier->logged);
        mutex_unlock(&copier->lock);
    }
    return marker_has_work(&marker);
}

bool z_marking_drain(Gang *gang, unsigned workers, WorkLimit limit) {
    return !has_work() || (marker_drain(&marker, gang, workers, limit) && !has_work());
}

bool z_marking_trace_classes(bool sifts_code) {
    bool has_found_realms = unloading_hooks.trace(&shader, is_live, sifts_code);
    return has_work() || has_found_realms;
}

void z_marking_keep_all_classes(void) { unloading_hooks.keep_all(&shader); }

bool z_marking_may_revive(void) { return marker.references.finalizable.count; }

bool z_marking_met_unconstructed(const Object *reference) {
    VECTOR_FOR_EACH (each, &marker.references.unconstructed)
        if (*each == reference) return true;
    return false;
}

void z_marking_clear_weak_references(void) {
    references_clear_weak(&marker.references, &tracer);
    references_announce();
    references_revive(&marker.references, &tracer);
}

void z_marking_clear_phantoms(void) {
    references_finish(&marker.references, &tracer);
    references_announce();
    root_sets_clear_weak_concurrently(is_live);
}

static int by_falling_live_bytes(const void *first, const void *second) {
    const Candidate *a = first, *b = second;
    return a->live != b->live ? (a->live < b->live) - (a->live > b->live)
                              : (a->region > b->region) - (a->region < b->region);
}

size_t z_marking_sweep(bool is_thorough) {
    size_t dead = 0;
    candidates.count = 0;
    for (size_t index = 0; index < regions.extent; index++) {
        const Region *region = &regions.table[index];
        if (region_state(index) != REGION_OLD_WATCHED || region->lead) continue;
        size_t live = marker_live_bytes(&marker, index);
        if (!live) dead += MAXIMUM(region->span, 1);
        if (!live || region->span) continue;
        size_t first = mark_block_of(region_start(index));
        for (size_t block = first; block < first + REGION_SIZE / MARK_BLOCK_SIZE; block++)
            z_heap.starts[block] &= mark_bits[block];
        if (live <= (is_thorough ? THOROUGHLY_SPARSE : SPARSE))
            VECTOR_PUSH(&candidates, (Candidate){(uint32_t)live, (uint32_t)index});
    }
    if (candidates.count) qsort(candidates.items, candidates.count, sizeof(Candidate), by_falling_live_bytes);
    return dead;
}

// A round reads the whole old generation, so it must free a fair share of that.
size_t z_marking_propose(size_t budget, bool is_needed) {
    size_t live = 0, count = 0;
    for (; count < candidates.count && live + candidates.items[candidates.count - 1 - count].live <= budget; count++)
        live += candidates.items[candidates.count - 1 - count].live;
    size_t gain = count * REGION_SIZE - live;
    if (gain < MAXIMUM(z_heap.old_bytes / (is_needed ? 128 : 12), REGION_SIZE)) return 0;
    while (count--) z_old_propose(VECTOR_POP(&candidates).region);
    return live;
}

static void forget_marks(void) {
    relabel(REGION_OLD_WATCHED, REGION_OLD);
    marker_end(&marker);
    for (unsigned index = 0; index < z_heap.shared_count; index++) work_stack_free(&z_heap.shared[index].logged);
    marks_clear();
}

void z_marking_end(void) {
    for (size_t index = 0; index < regions.extent; index++)
        if (region_state(index) == REGION_OLD_WATCHED && !regions.table[index].lead &&
            !marker_live_bytes(&marker, index))
            z_old_free(index);
    forget_marks();
}

void z_marking_abandon(void) {
    candidates.count = 0;
    if (!marker.traced_states) return;
    references_release_revived(&marker.references);
    forget_marks();
}
