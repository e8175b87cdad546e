// The young collection, which takes demoted old regions too.
#pragma once

#include "model/object.h"

enum { AGE_COUNT = HEADER_AGE_MASK + 1 };

typedef struct EvacuationPlan {
    unsigned tenuring_threshold; // an object that has survived this many collections is promoted
    size_t survivor_regions;     // once these are full, every object is promoted
    bool empties_young;          // promotes all that it can, humongous arrays too
    const void *middle_of_eden;
    unsigned workers;
    size_t free_bytes; // for the lifetime of soft references
    // The collection sees every reference that is new in the old generation, and every one in a young object. Those to
    // watched regions are shaded for this marker, or else recorded for candidates.h.
    bool watches; // some region may be watched or demoted
    struct Marker *marker;
    uint8_t least_rank; // of the candidates that are demoted; 0 for none
} EvacuationPlan;

typedef struct EvacuationResult {
    size_t copied_by_age[AGE_COUNT]; // young bytes, by the age that they had before
    size_t promoted;                 // bytes of those
    size_t copied_early;             // bytes of those that were new, and lay below the middle of eden
    size_t copied_old;               // bytes of demoted regions
    bool failed;                     // the heap had no room for some object, which stayed where it was
} EvacuationResult;

EvacuationResult evacuate_young(EvacuationPlan plan);
// Forgets the old regions that are partly filled. The free end of this one, unless it is NO_REGION, is used next.
void evacuation_promote_into(size_t region);

// Does with the dirty cards of some old regions, from this one on, what a collection would, except that those which
// hold young objects stay dirty. Returns the region at which to go on. One running thread may call it while the program
// runs, once os_process_fence is enabled.
size_t evacuation_refine_cards(size_t region, struct Marker *marker);
