// What the process's memory budget asks of the heap, whichever collector runs. Any thread may call all but the last,
// unless it holds a lock of the heap. Those reach no safepoint, but may wait for a pause to end.
#pragma once

#include "base/common.h"

const uint8_t *heap_start(void); // every object lies within heap_maximum() bytes of it
// What the heap has promised to objects or keeps for them, with the tables that a collection of that much needs.
size_t heap_footprint(void);
size_t heap_occupied(void);            // the bytes that it cannot give back before a collection
size_t heap_live(void);                // an estimate, which is no more than that
size_t heap_take_least_occupied(void); // the least that this has been since the last call
size_t heap_footprint_of(size_t object_bytes);

// From now on the footprint does not grow beyond `bytes`: the heap collects instead, and then refuses. Free memory
// above it goes back to the system at once. Objects above it stay until a collection.
void heap_set_ceiling(size_t bytes);
void heap_give_back(void); // all free memory, without a collection

// Calls `measure` while the heap gives nothing back and no pause has tables in use. `untouched` is the part of
// `promised` that is not in memory; neither counts tables.
void heap_hold_still(void (*measure)(size_t promised, size_t untouched, void *context), void *context);

void heap_collect_for_budget(bool clears_soft_references); // the whole heap; for a running thread
