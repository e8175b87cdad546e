// Turns a branch that only chooses among values into selects, where the branch would be hard to predict, and
// drops one that chooses nothing.
#include "opt/passes.h"

#define LEAST_PROBABILITY 0.15f
enum { MOST_SPECULATED_NODES = 2, MOST_SELECTS = 3 };

static bool is_cheap_and_safe(const Node *node) {
    Operation operation = node->operation;
    return kind_is_integer(node->kind) &&
           (operation == IR_ADD || operation == IR_SUBTRACT || operation == IR_NEGATE || operation == IR_NARROW ||
            (operation >= IR_AND && operation <= IR_ROTATE_RIGHT) || operation == IR_SELECT);
}

// How many nodes the arm has if they may all run ahead of the branch, and more than the limit if not.
static unsigned cost_of(const Block *arm) {
    if (arm->last->operation != IR_JUMP) return MOST_SPECULATED_NODES + 1;
    unsigned cost = 0;
    for (const Node *node = arm->first; node != arm->last && cost <= MOST_SPECULATED_NODES; node = node->next)
        cost += is_cheap_and_safe(node) ? 1 : MOST_SPECULATED_NODES + 1;
    return cost;
}

static bool is_flag(const Node *node) { return is_constant_of(node, 0) || is_constant_of(node, 1); }

static bool is_profitable(const Block *if_true, const Block *merge, unsigned true_index, unsigned false_index) {
    unsigned selects = 0;
    bool only_flags = true;
    FOR_EACH_PHI(phi, merge) {
        Node *first = node_resolved(phi->inputs[true_index]), *second = node_resolved(phi->inputs[false_index]);
        if (first == second) continue;
        if (kind_is_floating(phi->kind) || phi->kind == KIND_VECTOR) return false;
        selects++;
        only_flags &= is_flag(first) && is_flag(second);
    }
    bool is_unpredictable = if_true->probability >= LEAST_PROBABILITY && if_true->probability <= 1 - LEAST_PROBABILITY;
    return selects <= MOST_SELECTS && (only_flags || is_unpredictable);
}

static bool convert(Graph *graph, Block *block) {
    Node *branch = block->last;
    Block *if_true = block->successors.items[0], *if_false = block->successors.items[1];
    if (cost_of(if_true) + cost_of(if_false) > MOST_SPECULATED_NODES) return false;
    Block *merge = if_true->successors.items[0];
    if (merge != if_false->successors.items[0]) return false;
    unsigned true_index = block_predecessor_index(merge, if_true),
             false_index = block_predecessor_index(merge, if_false);
    if (!is_profitable(if_true, merge, true_index, false_index)) return false;

    FOR_EACH_IN(arm, block->successors) FOR_EACH_NODE(node, arm) {
        if (node == arm->last) break;
        node_remove(node);
        node->type = type_of_kind(node->kind);
        block_append(block, node);
    }
    FOR_EACH_PHI(phi, merge) {
        if (phi->inputs[true_index] == phi->inputs[false_index]) continue;
        Node *select = node_new(
            graph, IR_SELECT, phi->kind,
            NODE_LIST(branch->inputs[0], branch->inputs[1], phi->inputs[true_index], phi->inputs[false_index]));
        select->relation = branch->relation;
        select->type = phi->type;
        block_append(block, select);
        phi->inputs[true_index] = select;
    }
    block_disconnect(if_false);
    merge->predecessors.items[block_predecessor_index(merge, if_true)] = block;
    block_keep_successor(block, 0);
    block->successors.items[0] = merge;
    return true;
}

// Whether both ways lead to one place, with the same values and with nothing done.
static bool is_pointless(Block *block) {
    Block *first = block->successors.items[0], *second = block->successors.items[1];
    if (first->first->operation != IR_JUMP || second->first->operation != IR_JUMP) return false;
    while (first->successors.items[0] != second->successors.items[0]) {
        Block **behind = first->successors.items[0]->index < second->successors.items[0]->index ? &first : &second;
        *behind = (*behind)->successors.items[0];
        if ((*behind)->first->operation != IR_JUMP || block_is_loop_header(*behind)) return false;
    }
    Block *merge = first->successors.items[0];
    FOR_EACH_PHI(phi, merge)
    if (phi->inputs[block_predecessor_index(merge, first)] != phi->inputs[block_predecessor_index(merge, second)])
        return false;
    return true;
}

// Backward, so that a branch inside an arm goes first.
bool pass_selects(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    bool changed = false;
    for (unsigned i = graph->blocks.count; i--;) {
        Block *block = graph->blocks.items[i];
        if (block->last->operation != IR_BRANCH) continue;
        bool is_dropped = is_pointless(block);
        if (is_dropped) block_keep_successor(block, 0);
        changed |= is_dropped || convert(graph, block);
    }
    return changed;
}
