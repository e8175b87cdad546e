// Marks the stores that need no barrier: of null, and into an object allocated since the last safepoint.
#include "opt/passes.h"

bool pass_barriers(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    Node **youngest_after = ARENA_NEW_ARRAY(graph->arena, Node *, graph->blocks.count); // a back edge finds null
    FOR_EACH_BLOCK(block, graph) {
        Node *youngest = block->predecessors.count ? youngest_after[block->predecessors.items[0]->index] : NULL;
        FOR_EACH_IN(predecessor, block->predecessors)
        if (youngest_after[predecessor->index] != youngest) youngest = NULL;
        FOR_EACH_NODE(node, block) {
            if (node_has(node, IS_SAFEPOINT)) youngest = is_allocation(node) ? node : NULL;
            if (node->operation == IR_STORE && node->access.kind == KIND_REFERENCE &&
                (node->inputs[0] == youngest || is_constant(node->inputs[2])))
                node->access.flags |= ACCESS_NO_BARRIER;
        }
        youngest_after[block->index] = youngest;
    }
    return false;
}
