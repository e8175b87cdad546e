// Takes out of a loop what `hoist` could not. `unswitch` makes a version for each outcome of an invariant test. `peel`
// runs the first trip apart, after which the loop reuses its loads and checks. Both then hoist again.
#include "opt/loop_copy.h"
#include "opt/memory.h"
#include "opt/passes.h"

#define LEAST_TRIPS 8.0f
#define LEAST_FREQUENCY 2.0f // of the header
#define FREQUENT_SHARE 0.2f  // of the loop's trips
// The odds of a test in the library may come from other callers, so no version is taken to be cold.
#define LEAST_VERSION_SHARE 0.1f
enum {
    MOST_VERSIONS = 7,
    MOST_VERSIONED_NODES = 200,
    MOST_NODES_FOR_SELECT = 40,
    MOST_PEELS = 2,
    MOST_PEELED_NODES = 80,
    MOST_COPIED_NODES = 600,      // in one compilation
    MOST_NODES_REVISITED = 60000, // likewise, since the whole graph is emitted again after each copy
};

// A call on every trip costs more than a copy could save, and hides what stays the same.
static bool is_worth_copying(const Loop *loop) {
    return !loop->has_inner_loop && loop->trips >= LEAST_TRIPS && loop->header->frequency >= LEAST_FREQUENCY &&
           !loop_always_calls(loop);
}

static bool has_invariant_operands(const Loop *loop, const Node *node) {
    return is_invariant(loop, node->inputs[0]) && is_invariant(loop, node->inputs[1]);
}

static void hoist_again(Compilation *compilation) {
    graph_tidy(&compilation->graph);
    pass_hoist(compilation);
    graph_tidy(&compilation->graph);
}

// The first, since it may decide later ones.
static Node *find_invariant_test(const Graph *graph, const Loop *loop, unsigned size) {
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) {
        if (block->frequency < FREQUENT_SHARE * loop->header->frequency) continue;
        FOR_EACH_NODE(node, block) {
            bool tests =
                node->operation == IR_BRANCH || (node->operation == IR_SELECT && size <= MOST_NODES_FOR_SELECT);
            if (tests && has_invariant_operands(loop, node)) return node;
        }
    }
    return NULL;
}

static void settle(Node *node, bool holds) {
    if (node->operation == IR_SELECT)
        node_replace(node, node->inputs[holds ? 2 : 3]);
    else
        block_keep_successor(node->block, !holds);
}

bool pass_unswitch(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    unsigned versions = 0, budget = MOST_COPIED_NODES;
    for (; versions < MOST_VERSIONS && versions * graph->node_count < MOST_NODES_REVISITED; versions++) {
        Loop *hottest = NULL;
        Node *chosen = NULL;
        VECTOR_FOR_EACH (each, &graph->loops) {
            Loop *loop = *each;
            if (!is_worth_copying(loop) || (hottest && hottest->header->frequency >= loop->header->frequency)) continue;
            unsigned size = loop_size(graph, loop);
            Node *test = size <= MINIMUM(budget, MOST_VERSIONED_NODES) ? find_invariant_test(graph, loop, size) : NULL;
            if (test) hottest = loop, chosen = test;
        }
        if (!hottest) break;
        budget -= loop_size(graph, hottest);
        float probability = chosen->operation == IR_BRANCH ? chosen->block->successors.items[0]->probability : 0.5f;
        probability = MINIMUM(MAXIMUM(probability, LEAST_VERSION_SHARE), 1 - LEAST_VERSION_SHARE);
        settle(loop_version(graph, hottest, test_of(chosen), probability, chosen), false);
        settle(chosen, true);
        hoist_again(compilation);
    }
    return versions;
}

static bool is_repeated_for_nothing(const Loop *loop, const Node *node) {
    if (node->operation == IR_PHI) return node->block == loop->header && is_invariant(loop, node->inputs[1]);
    if (node->operation == IR_GUARD) return has_invariant_operands(loop, node);
    return node->operation == IR_LOAD && has_invariant_operands(loop, node) && node->access.alias != ALIAS_UNKNOWN &&
           !(node->access.flags & ACCESS_ORDERED) && !(loop->written_aliases & alias_bit(node->access.alias));
}

static bool gains_by_peeling(const Graph *graph, const Loop *loop) {
    if (!is_worth_copying(loop) || !loop_poll(loop) || loop_size(graph, loop) > MOST_PEELED_NODES) return false;
    for (const Block *block = loop_latch(loop); loop_contains(loop, block); block = block->dominator)
        FOR_EACH_NODE(node, block) if (is_repeated_for_nothing(loop, node)) return true;
    return false;
}

bool pass_peel(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    const Block *peeled = NULL; // the header of the last one
    unsigned peels = 0;
    for (; peels < MOST_PEELS; peels++) {
        memory_summarize_loops(graph);
        Loop *chosen = NULL;
        VECTOR_FOR_EACH (loop, &graph->loops)
            if (!chosen && (*loop)->header != peeled && gains_by_peeling(graph, *loop)) chosen = *loop;
        if (!chosen) break;
        peeled = chosen->header;
        loop_peel(graph, chosen);
        hoist_again(compilation);
    }
    return peels;
}
