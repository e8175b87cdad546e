// Unrolls counted loops. `flatten` replaces a loop of a few known trips by those
// trips. `unroll` puts a loop that does several trips at once before a small one, which does the trips that are left.
#include "opt/loop_copy.h"
#include "opt/passes.h"

#include <limits.h>
#include <stdlib.h>

#define LEAST_FLATTENED_FREQUENCY 0.5f // of the header
#define LEAST_UNROLLED_TRIPS 24.0f
enum {
    MOST_FLATTENED_TRIPS = 8,
    MOST_FLATTENED_NODES = 160,
    MOST_NODES_ADDED = 640, // by each pass in one compilation
    MOST_ROUNDS = 2,
    MOST_UNROLLED_NODES = 64,
    MOST_FACTOR = 4,
};

// Whether the loop has a bound, and no other way out. One before the trip's first effect passes if `may_give_up`.
static bool is_simply_counted(const Graph *graph, const Loop *loop, Bound *bound, bool may_give_up) {
    if (loop->has_inner_loop || loop_always_calls(loop) || !find_bound(loop, bound)) return false;
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) {
        FOR_EACH_NODE(node, block) may_give_up &= !node_has_effect(node) && !node_has(node, IS_SAFEPOINT);
        FOR_EACH_IN(successor, block->successors)
        if (!loop_contains(loop, successor) && block->last != bound->test && !may_give_up) return false;
    }
    return true;
}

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

static void unroll(Graph *graph, const Loop *loop, const Bound *bound, unsigned factor) {
    Trips trips = trips_start(graph, loop, bound);
    // While the counter is short of this, all the trips of a round pass the bound.
    Node *limit = append_saturated_sum(graph, trips.next.block, bound->limit, -(int64_t)(factor - 1) * bound->step);
    Block *header = block_new(graph);
    block_jump(graph, trips.next.block, header);
    Node *counter = NULL, **value = trips.next.values;
    FOR_EACH_PHI(phi, loop->header) {
        Node *twin = node_copy(graph, phi);
        block_append(header, twin);
        twin->inputs[0] = *value;
        *value++ = twin;
        if (phi == bound->counter) counter = twin;
    }
    block_append(header, branch_new(graph, (Test){bound->step > 0 ? WHEN_LESS : WHEN_GREATER, counter, limit}));
    float leaving = (float)factor / loop->trips;
    trips.next.block = block_add_successor(graph, header, 1 - leaving);
    Block *rest = block_add_successor(graph, header, leaving);
    for (unsigned i = 0; i < factor; i++) trips_add(&trips);
    block_jump(graph, trips.next.block, header);
    value = trips.next.values;
    FOR_EACH_PHI(phi, header) {
        phi->inputs[1] = *value;
        *value++ = phi;
    }
    trips.next.block = rest;
    trips_finish(&trips);
    if (bound->test->operation == IR_BRANCH) FOR_EACH_IN(successor, bound->test->block->successors)
    successor->probability = 0.5f;
}

// A loop that still polls is short or slow.
bool pass_unroll(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    unsigned budget = MOST_NODES_ADDED;
    VECTOR_FOR_EACH (each, &graph->loops) {
        const Loop *loop = *each;
        Bound bound;
        if (loop->trips < LEAST_UNROLLED_TRIPS || loop->header->frequency < LEAST_UNROLLED_TRIPS || loop_poll(loop) ||
            !is_simply_counted(graph, loop, &bound, true) || abs(bound.step) > UINT16_MAX)
            continue;
        unsigned size = loop_size(graph, loop), factor = MOST_FACTOR;
        while (factor * size > MINIMUM(budget, MOST_UNROLLED_NODES)) factor /= 2;
        if (factor < 2) continue;
        budget -= factor * size;
        unroll(graph, loop, &bound, factor);
    }
    return budget < MOST_NODES_ADDED;
}
