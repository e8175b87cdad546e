// The mark bitmap: one bit for each word of the heap. Every word of a live ordinary object is marked, so a population
// count measures live memory; of a humongous object, only the first. Outside a marking it is clear and takes no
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
    return __atomic_load_n(&mark_bits[mark_block_of(address)], __ATOMIC_RELAXED) >> mark_bit_of(address) & 1;
}

// The first word in [address, limit) whose mark differs from `skipped`, which is 0 or all ones. Else `limit` or more.
static inline uint8_t *skip_marks(uint8_t *address, uint8_t *limit, uint64_t skipped) {
    while (address < limit) {
        uint64_t bits = (mark_bits[mark_block_of(address)] ^ skipped) >> mark_bit_of(address);
        if (LIKELY(bits & 1)) return address;
        if (bits) return address + WORD_SIZE * (size_t)__builtin_ctzll(bits);
        address = (uint8_t *)align_up((uintptr_t)address + 1, MARK_BLOCK_SIZE);
    }
    return limit;
}
static inline uint8_t *next_marked(uint8_t *address, uint8_t *limit) { return skip_marks(address, limit, 0); }
static inline uint8_t *next_unmarked(uint8_t *address, uint8_t *limit) {
    return skip_marks(address, limit, UINT64_MAX);
}

void marks_prepare(void);
void marks_clear(void);

// A side table with a word for each block, which is used for the length of one collection.
void *block_table_prepare(void *table); // reserves it if `table` is null
void block_table_clear(void *table);
