// The second half of a full collection.
#pragma once

#include "base/common.h"

// Each moves more than the one before. Pinned regions never move.
typedef enum Compaction {
    COMPACT_SPARSE,   // leaves regions that are nearly all live where they are
    COMPACT_ORDINARY, // leaves only humongous objects, and full regions without garbage
    COMPACT_ALL,      // makes the free regions one run
} Compaction;

// Slides the marked objects toward the base of the heap and frees the rest. Afterwards every object is old, every card
// is clean and the marks are clear. Returns the last region that was filled, or NO_REGION.
size_t compact_heap(Compaction compaction, unsigned workers);
