// A set of the integers below a fixed size. A BitSet is a view of its words, and is passed by value.
// Operations on two sets need equal sizes.
#pragma once

#include "base/arena.h"

typedef struct BitSet {
    uint64_t *words;
    uint32_t size; // in bits; the rest of the last word is zero
} BitSet;

static inline size_t bit_set_word_count(size_t size) { return (size + 63) / 64; }
static inline BitSet bit_set_make(Arena *arena, size_t size) {
    return (BitSet){ARENA_NEW_ARRAY(arena, uint64_t, bit_set_word_count(size)), (uint32_t)size};
}

static inline bool bit_set_contains(BitSet set, size_t bit) {
    ASSERT(bit < set.size);
    return set.words[bit / 64] >> (bit % 64) & 1;
}
static inline void bit_set_add(BitSet set, size_t bit) {
    ASSERT(bit < set.size);
    set.words[bit / 64] |= UINT64_C(1) << (bit % 64);
}
static inline void bit_set_remove(BitSet set, size_t bit) {
    ASSERT(bit < set.size);
    set.words[bit / 64] &= ~(UINT64_C(1) << (bit % 64));
}

void bit_set_clear(BitSet set);
// These two say whether `target` changed.
bool bit_set_union(BitSet target, BitSet source);
bool bit_set_subtract(BitSet target, BitSet source);
uint32_t bit_set_next(BitSet set, size_t from); // the first member at or after `from`, or set.size

#define BIT_SET_FOR_EACH(bit, set) \
    for (uint32_t bit = bit_set_next(set, 0); bit < (set).size; bit = bit_set_next(set, bit + 1))
