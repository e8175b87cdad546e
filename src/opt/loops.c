#include "opt/loops.h"

int32_t counter_step(const Loop *loop, const Node *phi) {
    if (phi->operation != IR_PHI || phi->block != loop->header || !kind_is_integer(phi->kind) || phi->input_count != 2)
        return 0;
    const Node *next = node_resolved(phi->inputs[1]);
    bool is_stepped = has_constant_operand(next, IR_ADD) && node_resolved(next->inputs[0]) == phi;
    return is_stepped && range_contains(type_range(-INT32_MAX, INT32_MAX), next->inputs[1]->bits)
               ? (int32_t)next->inputs[1]->bits
               : 0;
}

bool bound_from_test(const Loop *loop, Test test, Block *block, Bound *bound) {
    if (!counter_step(loop, test.left)) test = test_swapped(test);
    int32_t step = counter_step(loop, test.left);
    if (!step || !is_invariant(loop, test.right) || !block_dominates(block, loop_latch(loop))) return false;
    if ((test.relation & ~WHEN_EQUAL) != (step > 0 ? WHEN_LESS : WHEN_GREATER)) return false;
    *bound = (Bound){test.left, step, test.right, test.relation & WHEN_EQUAL, block};
    return true;
}

bool edge_test(const Block *block, Test *test) {
    if (block->predecessors.count != 1) return false;
    const Block *from = block->predecessors.items[0];
    if (from->last->operation != IR_BRANCH) return false;
    *test = from->successors.items[0] == block ? test_of(from->last) : test_negated(test_of(from->last));
    return true;
}

bool find_bound(const Loop *loop, Bound *bound) {
    bool found = false;
    for (Block *block = loop_latch(loop); loop_contains(loop, block); block = block->dominator) {
        for (Node *node = block->last; node; node = node->previous)
            found |= node->operation == IR_GUARD && bound_from_test(loop, test_of(node), block, bound);
        Test test;
        found |= edge_test(block, &test) && bound_from_test(loop, test, block, bound);
    }
    return found;
}
