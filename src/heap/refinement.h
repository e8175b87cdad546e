// A program that writes much to old objects and allocates little would leave all those cards to one long pause. So G1's
// thread counts the dirty cards now and then, and scans them itself if there are many.
#pragma once

#include "heap/marking.h"

// A running thread calls these. `marker` is the marking that is under way, or null. The second is a safepoint.
int64_t refinement_next_time(void);
void refine_if_due(Marker *marker, WorkLimit limit);
