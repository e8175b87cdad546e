#include "heap/candidates.h"

#include "base/vector.h"
#include "os/mapping.h"
#include <stdlib.h>

enum { LIVE_STEPS = 16 };

typedef struct Candidate {
    uint32_t region;
    uint32_t live_bytes;
} Candidate;

uint8_t *card_ranks;
static VECTOR(Candidate) candidates = {.category = MEMORY_COLLECTOR}; // the next to go is last
static size_t live_bytes_left;

void candidates_offer(size_t region, size_t live_bytes) {
    VECTOR_PUSH(&candidates, (Candidate){(uint32_t)region, (uint32_t)live_bytes});
    live_bytes_left += live_bytes;
}

CandidateTotals candidates_left(void) { return (CandidateTotals){candidates.count, live_bytes_left}; }

// The emptiest go first. Of those that are about as empty, neighbours go together, as they tend to refer to each other.
static int compare(const void *first, const void *second) {
    const Candidate *a = first, *b = second;
    int steps = (int)(b->live_bytes / (REGION_SIZE / LIVE_STEPS)) - (int)(a->live_bytes / (REGION_SIZE / LIVE_STEPS));
    return steps ? steps : a->region < b->region ? -1 : 1;
}

void candidates_rank(size_t least_gain) {
    if (candidates.count * (size_t)REGION_SIZE - live_bytes_left <= least_gain) {
        candidates_clear();
        return;
    }
    if (!card_ranks) card_ranks = side_table_reserve(regions.count * CARDS_PER_REGION);
    qsort(candidates.items, candidates.count, sizeof *candidates.items, compare);
    size_t below = 0;
    VECTOR_FOR_EACH (candidate, &candidates) {
        regions.table[candidate->region].rank = (uint8_t)(1 + below * HIGHEST_RANK / live_bytes_left);
        region_set_state(candidate->region, REGION_OLD_WATCHED);
        below += candidate->live_bytes;
    }
}

static uint8_t rank_of(const Candidate *candidate) { return regions.table[candidate->region].rank; }

uint8_t candidates_take(size_t wanted, size_t most) {
    uint8_t least_rank = 0;
    for (size_t taken = 0; candidates.count && (!taken || taken < wanted);) {
        uint8_t rank = rank_of(&VECTOR_LAST(&candidates));
        uint32_t first = candidates.count;
        while (first && rank_of(&candidates.items[first - 1]) == rank) taken += candidates.items[--first].live_bytes;
        if (taken > most) break;
        while (candidates.count > first) {
            Candidate candidate = VECTOR_POP(&candidates);
            live_bytes_left -= candidate.live_bytes;
            regions.table[candidate.region].rank = 0;
            region_set_state(candidate.region, REGION_DEMOTED);
        }
        least_rank = rank;
    }
    return least_rank;
}

void candidates_dirty_cards(size_t region, uint8_t least_rank) {
    uint8_t *restrict ranks = &card_ranks[region * CARDS_PER_REGION], *restrict cards = card_of(region_start(region));
    uint8_t highest = 0;
    for (size_t i = 0; i < CARDS_PER_REGION; i++) highest = MAXIMUM(highest, ranks[i]);
    if (highest < least_rank) return;
    for (size_t i = 0; i < CARDS_PER_REGION; i++) {
        bool is_taken = ranks[i] >= least_rank;
        cards[i] = is_taken ? CARD_DIRTY : cards[i];
        ranks[i] = is_taken ? 0 : ranks[i];
    }
}

void candidates_clear(void) {
    VECTOR_FOR_EACH (candidate, &candidates) {
        regions.table[candidate->region].rank = 0;
        region_set_state(candidate->region, REGION_OLD);
    }
    VECTOR_FREE(&candidates);
    live_bytes_left = 0;
    if (card_ranks) os_discard(card_ranks, align_up(regions.extent * CARDS_PER_REGION, OS_PAGE_SIZE));
}
