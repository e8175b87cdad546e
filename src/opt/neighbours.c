// Of the range checks in a block on one index plus constants, keeps only the two outermost.
#include "opt/passes.h"
#include "opt/vm.h"

enum { LEAST_CHECKS = 3, MOST_DISTANCE = 64, MOST_NODES_SEARCHED = 100 };

static bool is_range_check(const Node *node) {
    return node->operation == IR_GUARD && node->trap.reason == TRAP_RANGE_CHECK && node->relation == WHEN_BELOW &&
           node->inputs[0]->kind == KIND_INT && node->inputs[1]->type.minimum >= 0;
}

// The first check answers for all. It may so fail for another's sake, and from then on answers only for itself.
static bool join_checks(Graph *graph, Node *first) {
    if (vm_trap_count(first->state->method, first->state->bci, TRAP_RANGE_CHECK)) return false;
    Sum own = sum_of(graph, first->inputs[0]);
    Type constants = type_range(own.constant, own.constant);
    Node *others[MOST_NODES_SEARCHED], *node = first->next;
    unsigned count = 0;
    for (unsigned left = MOST_NODES_SEARCHED; left && node; left--, node = node->next) {
        if (node->operation == IR_GUARD && node->trap.reason == TRAP_UNREACHED) break; // it may protect what follows
        if (!is_range_check(node) || node->inputs[1] != first->inputs[1]) continue;
        Sum sum = sum_of(graph, node->inputs[0]);
        if (sum.variable != own.variable ||
            !range_contains(type_range(-MOST_DISTANCE, MOST_DISTANCE), sum.constant - own.constant))
            continue;
        constants = type_union(KIND_INT, constants, type_range(sum.constant, sum.constant));
        others[count++] = node;
    }
    if (count + 1 < LEAST_CHECKS) return false;
    while (count) node_remove(others[--count]);
    const int64_t ends[] = {constants.minimum, constants.maximum};
    for (unsigned i = 0; i < COUNT_OF(ends); i++) {
        Node *check = i ? first : node_copy(graph, first);
        check->inputs[0] = node_new_before(graph, first, IR_ADD, KIND_INT,
                                           NODE_LIST(own.variable, constant_int(graph, (int32_t)ends[i])));
        if (!i) node_insert_before(check, first);
    }
    return true;
}

bool pass_neighbours(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    bool changed = false;
    FOR_EACH_BLOCK(block, graph) {
        for (Node *node = block->first; node; node = node->next)
            if (is_range_check(node) && join_checks(graph, node)) changed = true;
    }
    return changed;
}
