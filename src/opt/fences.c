// The fence after a volatile store keeps it ahead of later volatile loads. It is not needed if every way from it meets
// another full fence first. The deoptimiser has one.
#include "opt/passes.h"

enum { MOST_NODES_SEARCHED = 48 };

static bool is_full_fence(const Node *node) {
    return (node->operation == IR_FENCE && node->fence >= FENCE_FULL) ||
           (node->operation >= IR_EXCHANGE && node->operation <= IR_COMPARE_EXCHANGE);
}

static bool meets_fence(const Node *node, int *budget) {
    for (; --*budget > 0; node = node->next) {
        if (is_full_fence(node) || node->operation == IR_DEOPTIMIZE) return true;
        bool is_ordered_load = node->operation == IR_LOAD && node->access.flags & ACCESS_ORDERED;
        if (is_ordered_load || node_has(node, IS_SAFEPOINT)) return false;
        if (!node_has(node, IS_TERMINATOR)) continue;
        FOR_EACH_IN(successor, node->block->successors) if (!meets_fence(successor->first, budget)) return false;
        return node->block->successors.count;
    }
    return false;
}

// Nothing that a tidy graph promises changes.
bool pass_fences(Compilation *compilation) {
    FOR_EACH_BLOCK(block, &compilation->graph) FOR_EACH_NODE(node, block) {
        if (node->operation == IR_FENCE && node->fence == FENCE_AFTER_VOLATILE &&
            meets_fence(node->next, &(int){MOST_NODES_SEARCHED}))
            node->fence = FENCE_RELEASE;
    }
    return false;
}
