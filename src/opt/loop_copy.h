// The one way to copy a loop that has no loop inside it. Each function needs the analysis of a tidy graph, and leaves
// edges and values right, but the order, the dominators and the loops to the next graph_tidy.
#pragma once

#include "opt/loops.h"

// Rewrites states, which are shared, and so never changed in place.
typedef struct Substitution {
    Graph *graph;
    Node *(*value_for)(struct Substitution *substitution, Node *node); // of a node that is in a block
    HashTable known;                                                   // states and virtual objects
} Substitution;

FrameState *substituted_state(Substitution *substitution, FrameState *state);

// Puts a branch before the loop, which leads to the loop where the test holds and to a copy where it does not. Gives
// the copy of `node`.
Node *loop_version(Graph *graph, Loop *loop, Test test, float probability, const Node *node);

// Runs a copy of the first trip before the loop.
void loop_peel(Graph *graph, Loop *loop);

// Trips in a straight line before a loop. They do not test its bound. A trip that would take another way out
// must have had no effect so far: the loop runs it again.
typedef struct Departure {
    Block *block;  // it has no terminator
    Node **values; // of the header's phis, in order
} Departure;

typedef struct Trips {
    Graph *graph;
    const Loop *loop;
    const Bound *bound;
    Departure next; // where the next trip starts
    unsigned value_count;
    VECTOR(Departure) given_up;
    const Node *omitted; // a store that they leave out, or null
    bool polls;          // each trip keeps the poll that the loop has
} Trips;

Trips trips_start(Graph *graph, const Loop *loop, const Bound *bound); // at the end of the preheader
void trips_add(Trips *trips);
void trips_finish(Trips *trips); // enters the loop
