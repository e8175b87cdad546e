// The remembered set: a slot of an old object that refers to a young one lies in a dirty card.
// A second table leads from each card of an ordinary old region to the object that covers the card's first byte.
#pragma once

#include "heap/mutator.h"
#include "heap/regions.h"

enum { CARD_SIZE = 1 << CARD_SHIFT, CARDS_PER_REGION = REGION_SIZE / CARD_SIZE, CARD_CLEAN = 0 };

extern uint16_t *card_object_starts; // by card from the base of the heap: words from the start of the region

void cards_initialize(void);

static inline uint8_t *card_of(const void *address) {
    return (uint8_t *)(barrier_layout.card_table_bias + ((uintptr_t)address >> CARD_SHIFT));
}
static inline void card_dirty(const void *slot) { __atomic_store_n(card_of(slot), CARD_DIRTY, __ATOMIC_RELAXED); }
static inline uint8_t *card_start(const uint8_t *card) {
    return (uint8_t *)(((uintptr_t)card - barrier_layout.card_table_bias) << CARD_SHIFT);
}
void cards_clean(const void *start, size_t size);

// Every object that enters an ordinary old region is recorded.
static inline void cards_record_object(const void *object, size_t size) {
    size_t offset = (size_t)((const uint8_t *)object - regions.base);
    for (size_t boundary = align_up(offset, CARD_SIZE); boundary < offset + size; boundary += CARD_SIZE)
        card_object_starts[boundary >> CARD_SHIFT] = (uint16_t)(offset % REGION_SIZE / WORD_SIZE);
}

// Makes dead memory of such a region one object without references, so that the region can be walked.
void cards_fill(uint8_t *start, size_t size);

// `address` is the start of a card, below the top of an old region.
Object *cards_object_covering(const uint8_t *address);

// Cleans the next run of dirty cards between *start, which begins a card, and `limit`. Sets [*start, *end) to the
// memory that the run covers, or returns false if there is none.
bool cards_take_dirty_run(uint8_t **start, uint8_t **end, uint8_t *limit);
