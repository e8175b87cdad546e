// The old regions that mixed collections will evacuate, and their remembered set.
//
// Each candidate has a rank, and the highest go first. One byte for each card holds the highest rank that its slots
// refer to, so the remembered set has a fixed size however tangled the heap is. A mixed collection dirties the cards of
// the ranks that it takes, and scanning those records what else they refer to. A slot of an old object that refers to a
// candidate lies in a card of at least that rank, or in a dirty card, or in a candidate that goes no later.
#pragma once

#include "heap/cards.h"

enum { HIGHEST_RANK = UINT8_MAX };

extern uint8_t *card_ranks; // by card from the base of the heap

// `object` is in a candidate. Only one thread at a time scans a region, so a card has one writer.
static inline void candidates_record(const void *slot, const Object *object) {
    uint8_t rank = regions.table[region_index(object)].rank;
    uint8_t *card = &card_ranks[(size_t)((const uint8_t *)slot - regions.base) >> CARD_SHIFT];
    if (rank > *card && rank > regions.table[region_index(slot)].rank) *card = rank;
}

// The rest are called with the world stopped, or by a running thread of the collector.

// After a marking, offer each region that is worth evacuating; then rank them. Those that are ranked are watched.
void candidates_offer(size_t region, size_t live_bytes);
void candidates_rank(size_t least_gain); // it takes none unless they free that many bytes in all

typedef struct CandidateTotals {
    size_t regions;
    size_t live_bytes;
} CandidateTotals;
CandidateTotals candidates_left(void);

// Demotes the next ranks, for the young collection that follows: until they hold `wanted` live bytes, but never more
// than `most`. Returns the least rank that it took, or 0 for none.
uint8_t candidates_take(size_t wanted, size_t most);
void candidates_dirty_cards(size_t region, uint8_t least_rank); // any worker, for a region that it scans
void candidates_clear(void);                                    // those that are left become plain old regions
