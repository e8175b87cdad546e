// The pauses of the collectors that copy the young generation with the world stopped: serial, parallel and G1.
// All but the first and the last are called with the world stopped.
#pragma once

#include "heap/collector.h"
#include "heap/evacuation.h"
#include "heap/pause.h"

typedef enum FullCollection {
    FULL_ORDINARY,
    FULL_ON_REQUEST,  // packs tightly, and gives all spare memory back unless such requests are routine
    FULL_LAST_RESORT, // clears every soft reference, and moves humongous objects too
} FullCollection;

static inline FullCollection full_collection_for(Demand demand) {
    return demand == DEMAND_EXPLICIT ? FULL_ON_REQUEST : demand == DEMAND_UNLOADING ? FULL_ORDINARY : FULL_LAST_RESORT;
}

void generations_initialize(void);

// Between these two the caller holds the lock of the regions, and eden is closed.
void generations_begin_pause(Pause *pause, Collector bean, uint64_t id, const char *title, const char *cause);
void generations_end_pause(Pause *pause, bool gives_all_back);
size_t generations_free_bytes(void); // after the last pause
int64_t generations_last_pause_end(void);

// In a pause. It completes the plan, which has what sizing_evacuation_plan gave.
EvacuationResult generations_evacuate(const Pause *pause, EvacuationPlan plan, size_t old_bytes);

// A pause of its own.
void generations_collect_fully(FullCollection collection, const char *cause);

// Gives the claim that it can after each of: `collect_young`, unless sizing wants more, and two of `collect_fully`.
// It stops the world for `operation`. `collect_young` is false if it found no room for all that lives.
Claim generations_claim(const char *operation, size_t size, size_t wanted, bool (*collect_young)(size_t size),
                        void (*collect_fully)(FullCollection collection));

// Only old regions can be walked, and a full collection leaves no others.
void generations_walk(void (*visit)(Object *object, void *context), void *context);
size_t generations_committed(void);
