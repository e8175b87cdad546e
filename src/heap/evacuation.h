// The young collection.
#pragma once

#include "model/object.h"

enum { AGE_COUNT = HEADER_AGE_MASK + 1 };

typedef struct EvacuationPlan {
    unsigned tenuring_threshold; // an object that has survived this many collections is promoted
    size_t survivor_regions;     // once these are full, every object is promoted
} EvacuationPlan;

typedef struct EvacuationResult {
    size_t copied_by_age[AGE_COUNT]; // bytes, by the age that they had before
    size_t promoted;                 // bytes of those
    bool failed;                     // the heap had no room for some object, which stayed where it was
} EvacuationResult;

EvacuationResult evacuate_young(EvacuationPlan plan);
void evacuation_promote_into(size_t region); // the old region whose free end is used next, or NO_REGION
