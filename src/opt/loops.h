// Counters of loops, their bounds, and what else the passes on loops share.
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
    Node *test;     // the guard or branch; only find_bound sets it
} Bound;

// Reads a test that holds in `block`.
bool bound_from_test(const Loop *loop, Test test, Block *block, Bound *bound);
bool edge_test(const Block *block, Test *test);  // that of the branch which leads to the block
bool find_bound(const Loop *loop, Bound *bound); // the first

Node *loop_poll(const Loop *loop); // the one that ends each trip, or null
bool loop_always_calls(const Loop *loop);
// Whether the bound is the only way out. Another, before the trip's first effect, passes if `may_give_up`.
bool leaves_simply(const Graph *graph, const Loop *loop, const Bound *bound, bool may_give_up);
// Whether it does, and is innermost, counted and free of a call on every trip. Sets the bound.
bool is_simply_counted(const Graph *graph, const Loop *loop, Bound *bound, bool may_give_up);
// The store that every trip makes to a primitive field of an invariant object, if nothing else may write to that alias.
Node *only_store_to(const Graph *graph, const Loop *loop, Access access);
unsigned loop_size(const Graph *graph, const Loop *loop); // in nodes that become code

// For passes that change the shape of a loop, and so do without the emitter.
Node *branch_new(Graph *graph, Test test);
Node *append_saturated_sum(Graph *graph, Block *block, Node *value, int64_t constant);
Block *block_add_successor(Graph *graph, Block *from, float probability);
Block *block_insert_before(Graph *graph, Block *block); // on the edge from its first predecessor; it only jumps
Block *block_split_after(Graph *graph, Node *node); // gives the rest, which is the only successor; no jump leads there
