// What every walk of the object graph shares.
// Hot loops take `narrow` as a constant and are compiled once for each width of reference.
#pragma once

#include "base/vector.h"
#include "heap/barrier.h"
#include "heap/heap.h"
#include "heap/workers.h"
#include "model/well_known.h"

#define SPECIALIZED static inline __attribute__((always_inline))

SPECIALIZED size_t slot_width(bool narrow) { return narrow ? sizeof(uint32_t) : sizeof(Object *); }
// Once, since the program may be storing there.
SPECIALIZED Object *slot_read(const void *slot, bool narrow) {
    return narrow ? narrow_decode(__atomic_load_n((const uint32_t *)slot, __ATOMIC_RELAXED))
                  : __atomic_load_n((Object *const *)slot, __ATOMIC_RELAXED);
}
SPECIALIZED void slot_write(void *slot, Object *value, bool narrow) {
    if (narrow)
        *(uint32_t *)slot = narrow_encode(value);
    else
        *(Object **)slot = value;
}

static inline bool shape_is_reference(Shape shape) {
    return shape >= SHAPE_SOFT_REFERENCE && shape <= SHAPE_PHANTOM_REFERENCE;
}
static inline uint8_t *referent_slot(Object *reference) {
    return (uint8_t *)reference + known_offsets[OFFSET_REFERENCE_REFERENT];
}

// The adjacent slots of an object: the elements of an array, the statics of a mirror, or the referent of a Reference.
typedef struct SlotRun {
    uint8_t *start;
    uint8_t *end;
} SlotRun;

SPECIALIZED SlotRun object_slot_run(Object *object, const Class *class, bool narrow) {
    uint8_t *start = (uint8_t *)object;
    size_t count = 0;
    if (class->shape == SHAPE_REFERENCE_ARRAY) {
        start += align_up(ARRAY_LENGTH_OFFSET + sizeof(int32_t), slot_width(narrow));
        count = (size_t)array_length(object);
    } else if (shape_is_reference(class->shape)) {
        start = referent_slot(object);
        count = 1;
    } else if (class->shape == SHAPE_MIRROR && class_from_mirror(object)) {
        start += class_from_mirror(object)->static_references_offset;
        count = class_from_mirror(object)->static_reference_count;
    }
    return (SlotRun){start, start + count * slot_width(narrow)};
}

// Runs the statement with `slot` at each slot of an object. The referent of a Reference is left out if
// `skips_referent`, which is evaluated only for those. Later slots come first, so a stack gives them back in order.
#define FOR_EACH_SLOT(slot, object, class, narrow, skips_referent, ...)                       \
    do {                                                                                      \
        const uint32_t *first_offset = (class)->reference_offsets;                            \
        Shape scanned_shape = (class)->shape;                                                 \
        for (uint32_t remaining = (class)->reference_count; remaining--;) {                   \
            uint8_t *slot = (uint8_t *)(object) + first_offset[remaining];                    \
            __VA_ARGS__;                                                                      \
        }                                                                                     \
        if (scanned_shape == SHAPE_INSTANCE || scanned_shape == SHAPE_PRIMITIVE_ARRAY) break; \
        if (shape_is_reference(scanned_shape) && (skips_referent)) break;                     \
        SlotRun scanned_run = object_slot_run(object, class, narrow);                         \
        for (uint8_t *slot = scanned_run.end; slot != scanned_run.start;) {                   \
            slot -= slot_width(narrow);                                                       \
            __VA_ARGS__;                                                                      \
        }                                                                                     \
    } while (0)

// A collection, as reference processing and the weak roots see it.
typedef struct Tracer {
    Object *(*survivor)(Object *object);   // where it is now, or null if nothing has reached it
    Object *(*keep_alive)(Object *object); // reaches it, and returns where it is now
    void (*finish)(void);                  // reaches all that those objects reach
} Tracer;

// root_set.c. With `young_only` they may skip slots that hold no young object.
void root_sets_visit(RootVisitor *visitor, bool weak, bool young_only);
void root_sets_clear_weak(const Tracer *tracer, bool young_only);
void root_sets_remember_young(void);    // after old regions have become young
void root_sets_finish_collection(void); // after objects have moved; calls the owners' sweeps
// These may run beside the program. The first shows `must_remember` the slots of each remembered chunk, or of every
// chunk. The second leaves conditional sets alone, and a running thread must then call the third.
void root_sets_review(bool every_chunk, bool (*must_remember)(Handle slots, size_t count));
void root_sets_clear_weak_concurrently(bool (*is_live)(const Object *object));
void root_sets_sweep(void);
bool root_is_remembered(Handle slot); // a young collection would visit it

// references.c. Between the beginning and the end, tracing offers each Reference whose referent it has not reached.
// Any thread may offer one, and more than once. The rest are called with the world stopped.
typedef VECTOR(Object *) ReferenceList;
typedef struct DiscoveryShare { // a thread adds to one, so that workers seldom meet
    _Alignas(CACHE_LINE_SIZE) Mutex lock;
    ReferenceList clearable; // soft and weak
    ReferenceList phantoms;
} DiscoveryShare;
enum { DISCOVERY_SHARES = 16 };
typedef struct Discovery {
    DiscoveryShare shares[DISCOVERY_SHARES];
    bool is_open;
    int64_t oldest_kept_timestamp; // soft references last used before this are treated as weak
    Mutex lock;                    // of the next two
    ReferenceList finalizable;
    ReferenceList unconstructed; // met before their constructors ran, so a referent that comes later is not judged
    uint32_t revived_count;      // the first of `finalizable`
} Discovery;

void references_begin(Discovery *discovery, bool clears_all_soft, size_t free_bytes);
// False: trace the referent as an ordinary field.
bool references_discover(Discovery *discovery, Object *reference, Shape shape);
void references_note_if_unconstructed(Discovery *discovery, Object *reference);
void references_process(Discovery *discovery, const Tracer *tracer); // ends it
void references_abandon(Discovery *discovery);                       // so does this
// The steps of references_process, which a collector that has the cleaning barrier takes while the program runs.
void references_clear_weak(Discovery *discovery, const Tracer *tracer);
bool references_revive(Discovery *discovery, const Tracer *tracer); // true if there is more to trace before the next
void references_finish(Discovery *discovery, const Tracer *tracer);
void references_release_revived(Discovery *discovery); // if it is to be abandoned after the second
void references_visit_pending(RootVisitor *visitor);
void references_announce(void); // wakes the Reference Handler if it has work

// The workers that pass the same counter, which starts at zero, share the threads. Worker 0 visits all other roots.
void visit_strong_roots(RootVisitor *visitor, bool young_only, unsigned worker, _Atomic size_t *claims);
