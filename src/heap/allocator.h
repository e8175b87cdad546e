// Hands eden out to threads. The collector decides how many regions that may be before it runs again.
#pragma once

#include "heap/mutator.h"

// Memory that belongs to one thread and is not yet zeroed.
typedef struct Claim {
    uint8_t *start; // null if there was none
    uint8_t *end;
} Claim;

// At least `size` bytes, and more if `wanted` is larger and they are at hand. Unless it may overdraw, it fails when
// eden is used up; otherwise only when the heap has no room.
Claim allocator_claim(size_t size, size_t wanted, bool may_overdraw);

// As heap_allocate, but outside the buffer and not zeroed. The caller writes every byte before the next safepoint.
void *allocator_take_uncleared(Mutator *mutator, size_t size);

// Of a humongous object, from its start or that of a later region. A second call does nothing.
void allocator_zero_run(Claim claim);

// A collection calls these.
void allocator_close(void); // takes every thread's buffer away
// Eden grows to at most `stretched_regions` when very many threads allocate in it.
void allocator_open(size_t eden_regions, size_t stretched_regions, size_t bytes_in_use);

size_t allocator_bytes_in_use(void);
void allocator_count_bytes(ptrdiff_t change); // for a collector that copies and frees while eden is open
size_t allocator_bytes_claimed(void);         // ever
const void *allocator_middle_of_eden(void);   // what lies below it was allocated before half of eden was used
