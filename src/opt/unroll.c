// Three passes that put a new loop before a counted one, which does the trips that are left. That of `rotate` tests
// first, where the old one tests late. That of `defer` leaves a store to the last trip. That of `unroll` does several
// trips at once.
#include "opt/loop_copy.h"
#include "opt/memory.h"
#include "opt/passes.h"

#include <stdlib.h>

#define LEAST_LONG_TRIPS 24.0f
enum {
    MOST_NODES_ADDED = 640, // by each pass in one compilation
    MOST_UNROLLED_NODES = 64,
    MOST_FACTOR = 4,
    MOST_LEADING_NODES = 64,
};

// The new loop runs while the counter is short of the limit by more than `margin` steps. It polls if the old one does.
static void add_leading_loop(Graph *graph, const Loop *loop, const Bound *bound, unsigned factor, unsigned margin,
                             const Node *omitted) {
    Trips trips = trips_start(graph, loop, bound);
    trips.polls = true;
    trips.omitted = omitted;
    Node *limit = append_saturated_sum(graph, trips.next.block, bound->limit, -(int64_t)margin * bound->step);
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

static bool is_long(const Loop *loop) {
    return loop->trips >= LEAST_LONG_TRIPS && loop->header->frequency >= LEAST_LONG_TRIPS;
}

// Reads a test of a counter, or of its next value, that holds while that value is short of an invariant.
static bool read_late_test(const Loop *loop, Test test, Block *block, Bound *bound, unsigned *margin) {
    if (is_invariant(loop, test.left)) test = test_swapped(test);
    Node *before = test.left->operation == IR_ADD ? test.left->inputs[0] : test.left;
    *margin = counter_step(loop, before) && before->inputs[1] == test.left;
    if (*margin) test.left = before;
    if (test.relation == WHEN_NOT_EQUAL) test.relation = counter_step(loop, test.left) > 0 ? WHEN_LESS : WHEN_GREATER;
    return bound_from_test(loop, test, block, bound);
}

// The first test on a counter, if it is too late for the other passes: it is of the next value, or follows a check or
// an effect.
static bool find_late_bound(const Graph *graph, const Loop *loop, Bound *bound, unsigned *margin) {
    bool is_late = false;
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_NODE(node, block) {
        Block *passed = block;
        Test test = {0};
        if (node->operation == IR_BRANCH)
            edge_test(passed = block->successors.items[!loop_contains(loop, block->successors.items[0])], &test);
        if (node->operation == IR_GUARD) test = test_of(node);
        bool is_test =
            node->operation == IR_BRANCH || (node->operation == IR_GUARD && node->trap.reason == TRAP_UNREACHED);
        if (is_test && read_late_test(loop, test, passed, bound, margin)) {
            bound->test = node;
            return is_late || *margin;
        }
        is_late |= node_has_effect(node) || (node->operation == IR_GUARD && node->trap.reason == TRAP_RANGE_CHECK);
    }
    return false;
}

// `lead` gives the nodes that it has added to a loop, which are no more than the budget.
static bool lead_long_loops(Graph *graph, unsigned (*lead)(Graph *graph, const Loop *loop, unsigned budget)) {
    unsigned budget = MOST_NODES_ADDED;
    VECTOR_FOR_EACH (loop, &graph->loops)
        if (is_long(*loop)) budget -= lead(graph, *loop, budget);
    return budget < MOST_NODES_ADDED;
}

static unsigned rotate(Graph *graph, const Loop *loop, unsigned budget) {
    if (loop->has_inner_loop || loop_always_calls(loop)) return 0;
    Bound bound;
    unsigned margin, size = loop_size(graph, loop);
    if (size > MINIMUM(budget, MOST_LEADING_NODES) || !find_late_bound(graph, loop, &bound, &margin) ||
        !leaves_simply(graph, loop, &bound, true))
        return 0;
    add_leading_loop(graph, loop, &bound, 1, margin, NULL);
    return size;
}

bool pass_rotate(Compilation *compilation) {
    if (!lead_long_loops(&compilation->graph, rotate)) return false;
    graph_tidy(&compilation->graph);
    return pass_hoist(compilation);
}

// A store to a field, if nothing in the loop could see that it is missing.
static const Node *find_unseen_store(const Graph *graph, const Loop *loop, const Bound *bound) {
    const Node *store = NULL;
    uint64_t read_aliases = 0;
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_NODE(node, block) {
        if (node->state && node != bound->test) return NULL;
        if (node->operation == IR_LOAD) read_aliases |= alias_bit(node->access.alias);
        if (node->operation == IR_STORE && !store) store = only_store_to(graph, loop, node->access);
    }
    return store && !(read_aliases & (alias_bit(store->access.alias) | alias_bit(ALIAS_UNKNOWN))) ? store : NULL;
}

static unsigned defer(Graph *graph, const Loop *loop, unsigned budget) {
    Bound bound;
    if (!is_simply_counted(graph, loop, &bound, false)) return 0;
    unsigned size = loop_size(graph, loop);
    const Node *store = size <= MINIMUM(budget, MOST_LEADING_NODES) ? find_unseen_store(graph, loop, &bound) : NULL;
    if (!store) return 0;
    add_leading_loop(graph, loop, &bound, 1, 1, store);
    return size;
}

bool pass_defer(Compilation *compilation) { return lead_long_loops(&compilation->graph, defer); }

// A loop that still polls is short or slow.
static unsigned unroll(Graph *graph, const Loop *loop, unsigned budget) {
    Bound bound;
    if (loop_poll(loop) || !is_simply_counted(graph, loop, &bound, true) || abs(bound.step) > UINT16_MAX) return 0;
    unsigned size = loop_size(graph, loop), factor = MOST_FACTOR;
    while (factor * size > MINIMUM(budget, MOST_UNROLLED_NODES)) factor /= 2;
    if (factor < 2) return 0;
    add_leading_loop(graph, loop, &bound, factor, factor - 1, NULL);
    return factor * size;
}

bool pass_unroll(Compilation *compilation) { return lead_long_loops(&compilation->graph, unroll); }
