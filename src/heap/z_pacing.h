// When the low-pause collector runs, how much it moves, and how fast the program may allocate meanwhile.
// Sizes are counts of regions unless they say otherwise.
#pragma once

#include "heap/z_relocation.h"

void z_pacing_initialize(void);

// Any thread.
bool z_pacing_wants_young(void);
bool z_pacing_wants_idle_collection(void);
// Whether the calling thread, which is about to take that many regions, has taken none for a while. Holding it back
// would save little, so it goes first.
bool z_pacing_is_modest(size_t span);
bool z_pacing_has_room(size_t span, bool is_modest);
int64_t z_pacing_next_turn(size_t span, bool is_modest); // when it may take them; 0 for now
void z_pacing_note_stall(void);
// Lets the program take room that is kept for copies, until an old collection leaves enough.
typedef enum Waiver { WAIVE_NOTHING, WAIVE_YOUNG_COPIES, WAIVE_ALL } Waiver;
void z_pacing_waive(Waiver wanted);
size_t z_pacing_capacity(void);

// The collector's thread.
void z_pacing_approach_young(void); // just before its pause
void z_pacing_begin_young(void);    // in the flip
void z_pacing_end_young(const YoungOutcome *outcome, int64_t helper_nanoseconds);
YoungPlan z_pacing_young_plan(void);
unsigned z_pacing_workers(void);
int64_t z_pacing_old_slice(void); // nanoseconds that old work goes on for, even though a young collection is due
bool z_pacing_wants_old(void);
bool z_pacing_is_starved(void); // the program has no room
bool z_pacing_is_tight(void);   // even a small gain is worth a relocation
void z_pacing_begin_old(void);
// The bytes that one round may copy, once that many more regions are free; and what it has chosen to.
size_t z_pacing_relocation_budget(size_t dead_regions);
void z_pacing_reserve_for_relocation(size_t bytes);
void z_pacing_end_old(bool was_requested); // also after a collection that stopped the world
void z_pacing_settle_memory(bool gives_all_back);
