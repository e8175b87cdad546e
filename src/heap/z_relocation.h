// The low-pause collector's young collections, and the moving of old objects. One thread at a time calls these.
#pragma once

#include "heap/marking.h"
#include "heap/z_copying.h"

typedef struct YoungPlan {
    unsigned tenuring_threshold;
    bool promotes_all;
    bool stays_in_place; // nearly all is expected to live, so copying would gain nothing
} YoungPlan;

typedef struct YoungOutcome {
    size_t stayed_bytes; // of live objects that are not humongous
    size_t condemned_bytes;
    CopyCounts copied;
    bool ran_out_of_room;
} YoungOutcome;

// A young collection is these four in turn, and between the second and the third the healing of every thread's roots.
void z_young_prepare(void);
// The world is stopped. `marker` is null unless this collection starts a marking, whose roots it then shades.
void z_young_flip(YoungPlan plan, Marker *marker);
void z_young_promote_root(RootVisitor *visitor, Handle slot); // in that pause
void z_young_trace(Gang *gang, unsigned workers);
YoungOutcome z_young_release(void);

// The next young collection also condemns this ordinary old region, unless it is pinned or holds too many roots.
void z_old_propose(size_t region);
bool z_old_is_moving(void);                                       // from that flip until the release
bool z_old_update(Gang *gang, unsigned workers, WorkLimit limit); // false if it stopped at the limit
void z_old_release(void);
void z_old_free(size_t region); // nothing refers to it any more

// The world is stopped, and no young collection is past its flip. Moves all that is condemned, and drops all plans.
void z_relocation_settle(void);
void z_relocation_adopt_compacted_heap(void);
