// Replaces a loop of a few known trips by those trips.
#include "opt/loop_copy.h"
#include "opt/passes.h"

#include <limits.h>

#define LEAST_FLATTENED_FREQUENCY 0.5f // of the header
enum {
    MOST_FLATTENED_TRIPS = 16,
    MOST_FLATTENED_NODES = 160,
    MOST_NODES_ADDED = 640, // in one compilation
    MOST_ROUNDS = 2,
};

// More than MOST_FLATTENED_TRIPS if it is not known.
static unsigned exact_trips(const Bound *bound) {
    const Node *start = bound->counter->inputs[0];
    unsigned trips = 0;
    if (!is_constant(start) || !is_constant(bound->limit)) return UINT_MAX;
    for (__int128 count = start->bits; trips <= MOST_FLATTENED_TRIPS; count += bound->step, trips++) {
        if (count != (int32_t)count) return UINT_MAX;
        __int128 left = bound->step > 0 ? bound->limit->bits - count : count - bound->limit->bits;
        if (left < !bound->inclusive) break;
    }
    return trips;
}

// The last visit to the header stays, and leaves the loop.
static void flatten(Graph *graph, const Loop *loop, const Bound *bound, unsigned count) {
    Trips trips = trips_start(graph, loop, bound);
    while (count--) trips_add(&trips);
    trips_finish(&trips);
    Block *block = bound->test->block;
    block_keep_successor(block, block->successors.items[0] == bound->block);
}

// An outer loop has its turn in the next round.
bool pass_flatten(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    unsigned budget = MOST_NODES_ADDED, round = 0;
    for (; round < MOST_ROUNDS; round++) {
        bool changed = false;
        VECTOR_FOR_EACH (each, &graph->loops) {
            const Loop *loop = *each;
            Bound bound;
            if (loop->header->frequency < LEAST_FLATTENED_FREQUENCY || !is_simply_counted(graph, loop, &bound, false))
                continue;
            unsigned trips = exact_trips(&bound);
            if (trips > MOST_FLATTENED_TRIPS || bound.test->operation != IR_BRANCH) continue;
            unsigned added = trips * loop_size(graph, loop);
            if (added > MINIMUM(budget, MOST_FLATTENED_NODES)) continue;
            budget -= added;
            flatten(graph, loop, &bound, trips);
            changed = true;
        }
        if (!changed) break;
        graph_tidy(graph);
        pass_simplify(compilation);
        graph_tidy(graph);
    }
    return round;
}
