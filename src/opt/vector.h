// Vector values, and the operations of a VECTOR node. See opt/vector_builder.h for how they are made.
//
// A vector is just bits: each node says how it divides them into lanes. The bits above its lanes are anything, so the
// low part of a vector is the same node. A mask is a vector whose lanes are all ones or all zeros.
#pragma once

#include "model/object.h"
#include "opt/ir.h"

// X(NAME). A comment lists the inputs where they are not one or two vectors.
// clang-format off
#define VECTOR_OPERATIONS(X) \
    X(NONE) \
    /* With Java's meaning, lane by lane. A shift has a count in each lane, which is less than its bits. */ \
    X(ADD) X(SUBTRACT) X(MULTIPLY) X(DIVIDE) X(MINIMUM) X(MAXIMUM) X(MINIMUM_UNSIGNED) X(MAXIMUM_UNSIGNED) \
    X(AND) X(OR) X(XOR) X(AND_NOT) /* ~first & second */ \
    X(ADD_SATURATING) X(SUBTRACT_SATURATING) X(ADD_SATURATING_UNSIGNED) X(SUBTRACT_SATURATING_UNSIGNED) \
    X(SHIFT_LEFT) X(SHIFT_RIGHT) X(SHIFT_RIGHT_UNSIGNED) X(ROTATE_RIGHT) X(ROTATE_LEFT) \
    X(NEGATE) X(ABSOLUTE) X(SQUARE_ROOT) X(BIT_COUNT) X(LEADING_ZEROS) X(TRAILING_ZEROS) X(REVERSE) X(REVERSE_BYTES) \
    X(FLOOR) X(CEILING) X(ROUND_TO_EVEN) \
    X(MULTIPLY_ADD)         /* a, b, c: fused */ \
    X(COMPRESS) X(EXPAND)   /* vector, mask */ \
    \
    /* The builder has a function for each of these. */ \
    X(BROADCAST)            /* a scalar */ \
    X(COMPARE)              /* by the Relation `immediate` */ \
    X(BLEND)                /* where clear, where set, mask */ \
    X(CONVERT)              /* from `source`; a floating value that does not fit gives the least integer */ \
    X(ZERO_EXTEND) X(FROM_HALF) X(TO_HALF) \
    X(PERMUTE)              /* indices, which wrap; vector */ \
    X(MASK_TO_BITS)         /* gives a long */ \
    X(MASK_FROM_BITS)       /* a long */ \
    \
    /* These serve to compose the rest. A block is 16 bytes. */ \
    X(PATTERN)              /* the constant that numbers a VectorPattern */ \
    X(FROM_SCALAR)          /* a long; the bits above it are zero */ \
    X(TO_SCALAR)            /* the first lane, as the node's kind */ \
    X(CLEAR_ABOVE)          /* the bits above the lanes */ \
    X(SHIFT_LEFT_BY) X(SHIFT_RIGHT_BY) X(SHIFT_RIGHT_UNSIGNED_BY) /* one count, in a vector's first long */ \
    X(SHIFT_LEFT_FIXED) X(SHIFT_RIGHT_FIXED) X(SHIFT_RIGHT_UNSIGNED_FIXED) /* by `immediate` */ \
    X(LESSER) X(GREATER)    /* floating: the second, unless the first is strictly so */ \
    X(IS_EQUAL) X(IS_GREATER) \
    X(MULTIPLY_LOW_HALVES)  /* of longs, as unsigned */ \
    X(SUM_DIFFERENCES)      /* for each long, of its bytes */ \
    X(PACK)                 /* in each block, the lanes of both at half the width, which they fit as unsigned */ \
    X(PERMUTE_IN_BLOCKS)    /* bytes; vector, indices */ \
    X(PERMUTE_FOUR)         /* in each group of four ints or longs, by two bits of `immediate` for each */ \
    X(DROP_BYTES)           /* shifts each block down by `immediate` bytes */ \
    X(BLOCK_AT)             /* the one numbered `immediate` */ \
    X(UPPER_HALF)           /* of four blocks */
// clang-format on

typedef enum __attribute__((packed)) VectorOperation {
#define X(name) VECTOR_##name,
    VECTOR_OPERATIONS(X)
#undef X
        VECTOR_OPERATION_COUNT
} VectorOperation;

typedef enum VectorPattern {
    PATTERN_INDICES,       // each lane holds its number
    PATTERN_LANE_BITS,     // 1 << its number, modulo its bits
    PATTERN_BIT_COUNTS,    // of its number within a block
    PATTERN_REVERSED_BYTES // for PERMUTE_IN_BLOCKS
} VectorPattern;

enum { VECTOR_BLOCK = 16, LARGEST_VECTOR = 64 };

static inline unsigned lane_size(Kind kind) { return 1u << object_model.element_shift[kind]; }
static inline unsigned lanes_size(Lanes lanes) { return lanes.count * lane_size(lanes.kind); }
static inline Kind integer_of_size(unsigned size) {
    return size == 1 ? KIND_BYTE : size == 2 ? KIND_SHORT : size == 4 ? KIND_INT : KIND_LONG;
}
static inline Lanes lanes_of(Kind kind, unsigned count) { return (Lanes){kind, (uint8_t)count}; }
static inline Lanes integer_lanes(Lanes lanes) { return lanes_of(integer_of_size(lane_size(lanes.kind)), lanes.count); }

// The machine's part.
unsigned machine_vector_size(void); // in bytes; 0 if it has none worth using
unsigned machine_preferred_vector_size(void);
bool machine_has_vector(VectorInstruction instruction);
bool machine_has_masked_access(Kind lane);
