// The low-pause collector's thread. It runs young collections (z_relocation.c) and, in the time between them, old ones
// (z_marking.c). Running threads call these.
#pragma once

#include "heap/generations.h"

// For an old collection.
typedef struct ZOrder {
    const char *cause; // null if there is none
    bool is_thorough;  // it promotes everything first, packs tightly and gives spare memory back
    bool clears_soft_references;
} ZOrder;

// A young collection if `old` is null. Gives the number that it will have, or 0 if there is no thread for it.
uint64_t z_order(const char *cause, const ZOrder *old);
bool z_order_is_done(uint64_t number, bool is_old);
uint64_t z_young_collections_begun(void);

// It changes whenever a collection ends or may have made room. The wait is a safepoint, and may end early.
uint32_t z_progress(void);
void z_await_progress(uint32_t seen, int64_t deadline);

// The world is stopped. Abandons the cycle that is under way, and runs a full collection.
void z_compact_wholly(FullCollection collection, const char *cause);
