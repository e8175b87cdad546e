// The low-pause collector's marking of the old generation, and what it decides from it. z_driver.c has the order of
// these.
#pragma once

#include "heap/z_relocation.h"

Marker *z_marking_begin(bool clears_soft_references); // before the flip that starts it
void z_marking_shade_roots(void);
// False if it stopped at the limit, or the program has logged more.
bool z_marking_drain(Gang *gang, unsigned workers, WorkLimit limit);
bool z_marking_trace_classes(bool sifts_code); // a running thread; true if there is more to drain
void z_marking_keep_all_classes(void);

// While weak loads give null for what is not marked.
bool z_marking_may_revive(void); // objects for their finalizers; marking must then resume after the next
bool z_marking_met_unconstructed(const Object *reference); // for any running thread, until marking resumes
void z_marking_clear_weak_references(void);
void z_marking_clear_phantoms(void);
// Forgets the dead objects and ranks the regions. Gives the number of those that hold nothing else.
size_t z_marking_sweep(bool is_thorough);
// Proposes the emptiest regions that are left, up to `budget` live bytes, and gives that sum. 0 if it is not worth it.
size_t z_marking_propose(size_t budget, bool is_needed);
void z_marking_end(void); // once no barrier reads the marks; it frees the dead regions

void z_marking_abandon(void); // at any point, with the world stopped
