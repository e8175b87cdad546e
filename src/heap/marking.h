// Finds the live objects of some regions, with one worker or many, in a pause or while the program runs.
//
// An object is *shaded* when it waits in the marker's queues, and gets its marks when it is scanned. Objects outside
// the traced regions count as live and are never read, so their collector shades what they refer to. It also shades
// whatever the program could otherwise hide from a concurrent marking. Traced objects must not move meanwhile.
//
// Markers of disjoint regions may be under way together. The caller clears the marks when it is done with them.
#pragma once

#include "heap/marks.h"
#include "heap/tracing.h"

#define EVERY_REGION (~(1u << REGION_FREE)) // such a marker counts no live bytes, and takes no limit

enum { MARKED_TAG = 2 };

typedef struct Marker {
    uint32_t traced_states; // a bit for each RegionState
    Discovery references;

    // Private.
    WorkStack shaded;
    WorkQueues queues;
    uint32_t *live_bytes[MOST_WORKERS]; // by region
    size_t region_count;
} Marker;

// How long a drain may go on. Zeroed, it sets no bound.
typedef struct WorkLimit {
    const _Atomic bool *must_stop;
    int64_t deadline;
} WorkLimit;
bool work_limit_is_reached(WorkLimit limit);

// One thread at a time calls these, unless a comment says otherwise.

// `marker` is zeroed or has ended. The traced regions have their states. The world is stopped.
void marker_begin(Marker *marker, uint32_t traced_states, bool clears_soft_references, size_t free_bytes);
void marker_end(Marker *marker); // finished or not

// Any thread may call these five. `object` may be null.
static inline bool marker_traces(const Marker *marker, const Object *object) {
    return marker->traced_states >> state_at(object) & 1;
}
static inline bool marker_has_missed(const Marker *marker, const Object *object) {
    return marker_traces(marker, object) && !is_marked(object);
}
void marker_shade_all(Marker *marker, unsigned worker, WorkStack *objects); // of traced regions; empties the stack
// For a caller that may meet an object again and again before it is scanned: gives it its first mark now, and if it had
// none, pushes it for marker_shade_all. No drain may be running.
static inline void marker_shade_once(const Marker *marker, WorkStack *objects, Object *object) {
    if (!marker_has_missed(marker, object)) return;
    uint64_t bit = UINT64_C(1) << mark_bit_of(object);
    if (!(__atomic_fetch_or(&mark_bits[mark_block_of(object)], bit, __ATOMIC_RELAXED) & bit))
        work_push(objects, (uint8_t *)object + MARKED_TAG);
}
// Whether a Reference's referent is left for the end, and must not be shaded. It may be asked again.
bool marker_defers_referent(Marker *marker, Object *reference, const Class *class);

void marker_shade(Marker *marker, Object *object);
void marker_shade_roots(Marker *marker); // the strong ones; the world is stopped
bool marker_has_work(const Marker *marker);

// Scans shaded objects, and all that they reach. False if it stopped at the limit.
bool marker_drain(Marker *marker, Gang *gang, unsigned workers, WorkLimit limit);

// With the world stopped: drains, finds the live classes, processes references and clears the weak roots of dead
// objects. The limit holds for the first two; if it is reached the result is false, and the marking is still under way.
// Otherwise root_sets_finish_collection must follow.
bool marker_finish(Marker *marker, unsigned workers, WorkLimit limit);

size_t marker_live_bytes(const Marker *marker, size_t region); // of the objects that start there, up to 4 GB
