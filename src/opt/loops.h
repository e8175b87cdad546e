// Counters of loops, and their bounds.
#pragma once

#include "opt/emitter.h"

static inline bool is_invariant(const Loop *loop, const Node *node) {
    return !node->block || !loop_contains(loop, node->block);
}

// What a phi of the loop's header gains on each trip, or 0 if it is not an integer that gains a constant.
int32_t counter_step(const Loop *loop, const Node *phi);

// A test that every trip must pass on its way to the latch, and that the counter fails in the end.
typedef struct Bound {
    Node *counter;
    int32_t step;
    Node *limit;    // invariant
    bool inclusive; // the counter may equal it
    Block *block;   // the test has been passed by the end of it
} Bound;

// Reads a test that holds in `block`.
bool bound_from_test(const Loop *loop, Test test, Block *block, Bound *bound);
bool edge_test(const Block *block, Test *test);  // that of the branch which leads to the block
bool find_bound(const Loop *loop, Bound *bound); // the first
