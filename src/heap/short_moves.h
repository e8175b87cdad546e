// Copies and fills of a few elements, without a call or a loop.
//
// Every move starts at a multiple of the element size from the start of the range, and is at least as wide as an
// element, so no element is ever split between two moves. The C library makes no such promise.
#pragma once

#include "base/common.h"

enum { LONGEST_SHORT_MOVE = 64 }; // bytes

typedef uint64_t Bytes16 __attribute__((vector_size(16), aligned(1)));
typedef uint64_t Bytes8 __attribute__((aligned(1)));
typedef uint32_t Bytes4 __attribute__((aligned(1)));
typedef uint16_t Bytes2 __attribute__((aligned(1)));

#define BYTES_AT(type, base, offset) (*(type *)((uint8_t *)(base) + (offset)))

// For sizes from one to two units, and from two to four. The loads come before the stores, so any overlap is safe.
#define MOVE_TWO_UNITS(type)                                                                        \
    ({                                                                                              \
        type first = BYTES_AT(type, source, 0), last = BYTES_AT(type, source, size - sizeof(type)); \
        BYTES_AT(type, target, 0) = first;                                                          \
        BYTES_AT(type, target, size - sizeof(type)) = last;                                         \
    })
#define MOVE_FOUR_UNITS(type)                                                                                        \
    ({                                                                                                               \
        type second = BYTES_AT(type, source, sizeof(type)), third = BYTES_AT(type, source, size - 2 * sizeof(type)); \
        MOVE_TWO_UNITS(type);                                                                                        \
        BYTES_AT(type, target, sizeof(type)) = second;                                                               \
        BYTES_AT(type, target, size - 2 * sizeof(type)) = third;                                                     \
    })

static inline __attribute__((always_inline)) void copy_short_range(void *target, const void *source, size_t size) {
    if (size >= 16) {
        if (size > 32)
            MOVE_FOUR_UNITS(Bytes16);
        else
            MOVE_TWO_UNITS(Bytes16);
    } else if (size >= 8) {
        MOVE_TWO_UNITS(Bytes8);
    } else if (size >= 4) {
        MOVE_TWO_UNITS(Bytes4);
    } else if (size >= 2) {
        MOVE_TWO_UNITS(Bytes2);
    } else if (size) {
        BYTES_AT(uint8_t, target, 0) = BYTES_AT(uint8_t, source, 0);
    }
}

// Of elements of 4 or 8 bytes, with which the pattern repeats.
static inline void fill_short_range(void *target, size_t size, uint64_t pattern) {
    if (size >= 16) {
        Bytes16 words = {pattern, pattern};
        BYTES_AT(Bytes16, target, 0) = words;
        BYTES_AT(Bytes16, target, size - 16) = words;
        if (size > 32) {
            BYTES_AT(Bytes16, target, 16) = words;
            BYTES_AT(Bytes16, target, size - 32) = words;
        }
    } else if (size >= 8) {
        BYTES_AT(Bytes8, target, 0) = pattern;
        BYTES_AT(Bytes8, target, size - 8) = pattern;
    } else if (size) {
        BYTES_AT(Bytes4, target, 0) = (uint32_t)pattern;
    }
}
