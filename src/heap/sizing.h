// How large the heap and its generations are. Sizes are counts of regions unless they say otherwise.
#pragma once

#include "heap/evacuation.h"

// Gives the heap flags their final values. Null, or why they are unusable.
const char *sizing_initialize(void);

typedef struct Timing {
    int64_t collecting; // nanoseconds of processor time in this collection, on the thread that led it
    int64_t helping;    // and on the others
    int64_t elapsed;    // nanoseconds that it took
    int64_t running;    // nanoseconds since the last one ended
} Timing;

// A collection is early if eden was not full.
void sizing_after_young(Timing timing, const EvacuationResult *result, size_t eden_bytes, bool is_early);
void sizing_after_full(Timing timing, size_t regions_before, bool was_requested);
void sizing_shrink_eden(void); // for a program that is idle, or has asked for its memory to be returned

void sizing_note_regions_in_use(void); // at the end of every pause

bool sizing_wants_full(void); // for the next collection
EvacuationPlan sizing_evacuation_plan(void);
size_t sizing_eden(void); // what may be allocated before the next collection
size_t sizing_greatest_eden(void);
size_t sizing_next_peak(void);        // what the next collection is expected to have in use
size_t sizing_capacity(void);         // what the heap needs until the next collection is over
size_t sizing_retention(int64_t now); // what it expects to need again, and so keeps resident

unsigned sizing_young_workers(size_t eden_bytes, size_t old_bytes);
unsigned sizing_workers_to_trace(size_t bytes);
unsigned sizing_workers_for_stacks(void);

// -XX:+UseGCOverheadLimit.
bool sizing_nears_overhead_limit(void);  // one more futile collection would exceed it
bool sizing_take_overhead_verdict(void); // whether it is exceeded; the count then starts again

// The cycles of G1.
bool sizing_wants_cycle(void);
void sizing_begin_cycle(void);
// `spent` is the processor time that the cycle's marking and scrubbing have taken. Times are in nanoseconds.
int64_t sizing_assist_time(int64_t spent); // how long this pause should do that work, lest the program outrun it
void sizing_before_mixing(int64_t spent, size_t live_bytes);
void sizing_after_cycle(int64_t spent, bool was_idle);
int64_t sizing_pause_goal(void);
int64_t sizing_preferred_pause(void); // for work that costs no more when it is split
// For the next mixed pause, in bytes.
size_t sizing_old_bytes_for_pause(size_t wanted); // enough for a short pause, and no more than the goal allows
size_t sizing_bytes_to_free(void);
size_t sizing_room_for_old(void);
