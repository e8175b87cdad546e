// What a VECTOR_LOOP node does for each value of a counter, many values at a time.
//
// Its first two inputs are longs: the first value of the counter, and the one after the last. Unless the machine has
// masks they are a multiple of `lanes` apart. Its value, if it has one, is the reduction of all that it accumulated.
// Vectors live only inside it, so they are never spilled and no frame holds one.
#pragma once

#include "opt/ir.h"

enum { MOST_VECTOR_STEPS = 40, MOST_VECTOR_INPUTS = 16, NO_STEP = UINT8_MAX };

// An operation of the graph, on lanes of `kind`, which may be narrower than an int. A shift has a count in each lane.
// Besides arithmetic there are LOAD and STORE, PARAMETER, which puts an input in every lane, and PHI, the accumulator,
// which starts likewise. A step whose first operand is the accumulator replaces it.
typedef struct VectorStep {
    Operation operation;
    Kind kind;
    Kind other_kind;     // in memory, or before a conversion
    uint8_t operands[2]; // earlier steps, or NO_STEP
    // The element at `offset` in the array `input`, indexed by the counter plus the long `index_input` if that is not
    // 0.
    uint8_t input, index_input;
    int32_t offset;
    bool is_raw; // `index_input` is in bytes
} VectorStep;

typedef struct VectorLoop {
    unsigned lanes;
    Operation reduction;
    unsigned step_count;
    VectorStep steps[MOST_VECTOR_STEPS];
} VectorLoop;

// The machine's part.
unsigned machine_vector_size(void); // in bytes; 0 if it has none worth using
bool machine_has_vector_masks(void);
bool machine_supports_vector_loop(const VectorLoop *loop);
