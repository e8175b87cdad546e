// The slow paths of the barriers, which only the low-pause collector switches on.
#include "heap/barrier.h"
#include "heap/tracing.h"
#include "heap/z_copying.h"
#include "heap/z_marking.h"

enum { RANGE_PIECE_SIZE = KILOBYTE };

static Copier *lock_copier(void) {
    static _Thread_local unsigned habit;
    for (unsigned tries = 0; tries < z_heap.shared_count; tries++) {
        if (mutex_try_lock(&z_heap.shared[habit].lock)) return &z_heap.shared[habit];
        if (++habit == z_heap.shared_count) habit = 0;
    }
    mutex_lock(&z_heap.shared[habit].lock);
    return &z_heap.shared[habit];
}

static void heal_with(Copier *copier, void *slot, bool narrow) {
    Object *object = z_slot_read(slot, narrow);
    if (!z_is_condemned(object)) return;
    Object *copy = z_relocate_and_defer(copier, object, z_heap.tenuring_threshold);
    if (copy != object) z_replace(slot, object, copy, narrow);
}

// An object that stays needs nothing more once it is reached, and its slot will never look healed.
static bool needs_healing(const void *slot, bool narrow) {
    Object *object = z_slot_read(slot, narrow);
    Fate fate = z_fate(object) & FATE_CONDEMNED;
    return fate && !(fate == FATE_YOUNG_STAYS && z_starts_at(object) & z_start_bit(object));
}

static void heal(void *slot, bool narrow) {
    if (!needs_healing(slot, narrow)) return;
    Copier *copier = lock_copier();
    heal_with(copier, slot, narrow);
    mutex_unlock(&copier->lock);
}

void barrier_heal(void *slot) { heal(slot, object_model.narrow_references); }
void barrier_heal_root(Handle slot) { heal(slot, false); }

void barrier_heal_range(void *first_slot, size_t size) {
    bool narrow = object_model.narrow_references;
    for (uint8_t *slot = first_slot, *end = slot + size; slot < end;) {
        if (!needs_healing(slot, narrow)) {
            slot += slot_width(narrow);
            continue;
        }
        Copier *copier = lock_copier();
        for (uint8_t *limit = MINIMUM(slot + RANGE_PIECE_SIZE, end); slot < limit; slot += slot_width(narrow))
            heal_with(copier, slot, narrow);
        mutex_unlock(&copier->lock);
    }
}

// A young region may turn old meanwhile, but not watched.
bool barrier_is_condemned_to_die(const Object *object) {
    return changing_state_at(object) == REGION_OLD_WATCHED && !is_marked(object);
}

// An object is marked only when it is scanned, so a slot that is written again and again would fill the log.
static void log_with(Copier *copier, Object *object) {
    enum { RECENT = 4 };
    WorkStack *log = &copier->logged;
    for (void **item = log->top; item != log->base && log->top - item < RECENT;)
        if (*--item == object) return;
    work_push(log, object);
}

void barrier_log(Object *object) {
    if (!barrier_is_condemned_to_die(object)) return;
    Copier *copier = lock_copier();
    log_with(copier, object);
    mutex_unlock(&copier->lock);
}

void barrier_log_overwritten(void *slot) { barrier_log(slot_load(slot)); }

void barrier_log_range(void *first_slot, size_t size) {
    Copier *copier = NULL;
    for (uint8_t *slot = first_slot; slot < (uint8_t *)first_slot + size; slot += reference_size()) {
        Object *object = slot_load(slot);
        if (!barrier_is_condemned_to_die(object)) continue;
        if (!copier) copier = lock_copier();
        log_with(copier, object);
    }
    if (copier) mutex_unlock(&copier->lock);
}

static bool is_referent_that_marking_met(const void *slot) {
    const Object *holder = (const Object *)((const char *)slot - known_offsets[OFFSET_REFERENCE_REFERENT]);
    return (uintptr_t)holder % WORD_SIZE == 0 && changing_state_at(holder) == REGION_OLD_WATCHED &&
           z_starts_at(holder) & z_start_bit(holder) && is_marked(holder) &&
           shape_is_reference(object_class(holder)->shape) && !z_marking_met_unconstructed(holder);
}

// Marks do not change while the cleaning barrier is active. So what the program has revived has none, and may by now
// be in any slot, even that of a reference that was constructed since. Only referents that the marking met are cleared.
bool barrier_will_clear(const void *slot, const Object *object) {
    return barrier_is_condemned_to_die(object) &&
           (!barrier_is_active(BARRIER_REVIVING) || is_referent_that_marking_met(slot));
}

Object *barrier_filter_weak(Object *object, const void *slot) {
    if (barrier_is_active(BARRIER_CLEANING) && barrier_will_clear(slot, object)) return NULL;
    barrier_log(object);
    return object;
}
