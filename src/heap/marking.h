// The mark bitmap: one bit for each word of the heap. Every word of a live ordinary object is marked, so a population
// count measures live memory; of a humongous object, only the first. Between collections it is clear and takes no
// memory.
#pragma once

#include "heap/regions.h"

enum { MARK_BLOCK_SIZE = 64 * WORD_SIZE }; // the memory that one word of the bitmap covers

extern uint64_t *mark_bits;

static inline size_t mark_block_of(const void *address) {
    return (size_t)((const uint8_t *)address - regions.base) / MARK_BLOCK_SIZE;
}
static inline unsigned mark_bit_of(const void *address) { return (uintptr_t)address % MARK_BLOCK_SIZE / WORD_SIZE; }
static inline bool is_marked(const void *address) {
    return mark_bits[mark_block_of(address)] >> mark_bit_of(address) & 1;
}

// Marks the first word of an object, and says whether it was unmarked.
static inline bool mark_first_word(const Object *object) {
    if (is_marked(object)) return false;
    mark_bits[mark_block_of(object)] |= UINT64_C(1) << mark_bit_of(object);
    return true;
}

// The first marked word in [address, limit), or `limit`.
static inline uint8_t *next_marked(uint8_t *address, uint8_t *limit) {
    while (address < limit) {
        uint64_t bits = mark_bits[mark_block_of(address)] >> mark_bit_of(address);
        if (LIKELY(bits & 1)) return address;
        if (bits) return address + WORD_SIZE * (size_t)__builtin_ctzll(bits);
        address = (uint8_t *)align_up((uintptr_t)address + 1, MARK_BLOCK_SIZE);
    }
    return limit;
}

void marks_prepare(void);
void marks_clear(void);

// Marks all that is reachable, processes references and clears the weak roots of dead objects.
void mark_heap(void);

// A side table with a word for each block, which is used for the length of one collection.
void *block_table_prepare(void *table); // reserves it if `table` is null
void block_table_clear(void *table);
