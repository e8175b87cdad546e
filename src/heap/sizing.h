// How large the heap and its generations are. Sizes are counts of regions unless they say otherwise.
#pragma once

#include "heap/evacuation.h"

// Gives the heap flags their final values. Null, or why they are unusable.
const char *sizing_initialize(void);

typedef struct Timing {
    int64_t collecting; // nanoseconds of processor time in this collection
    int64_t running;    // nanoseconds since the last one ended
} Timing;

void sizing_after_young(Timing timing, const EvacuationResult *result, size_t eden_bytes);
void sizing_after_full(Timing timing, size_t regions_before, bool was_requested);

bool sizing_wants_full(void); // for the next collection
EvacuationPlan sizing_evacuation_plan(void);
size_t sizing_eden(void);      // what may be allocated before the next collection
size_t sizing_next_peak(void); // what the next collection is expected to have in use
size_t sizing_capacity(void);  // what the heap needs until the next collection is over
size_t sizing_retention(void); // what it expects to need again, and so keeps resident
