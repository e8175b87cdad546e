#include "opt/loops.h"

#include "opt/memory.h"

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
    *bound = (Bound){test.left, step, test.right, test.relation & WHEN_EQUAL, block, NULL};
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
    bound->test = NULL;
    for (Block *block = loop_latch(loop); loop_contains(loop, block); block = block->dominator) {
        for (Node *node = block->last; node; node = node->previous)
            if (node->operation == IR_GUARD && bound_from_test(loop, test_of(node), block, bound)) bound->test = node;
        Test test;
        if (edge_test(block, &test) && bound_from_test(loop, test, block, bound))
            bound->test = block->predecessors.items[0]->last;
    }
    return bound->test;
}

Node *loop_poll(const Loop *loop) {
    Node *poll = loop_latch(loop)->last->previous;
    return poll && poll->operation == IR_POLL ? poll : NULL;
}

bool loop_always_calls(const Loop *loop) {
    for (const Block *block = loop_latch(loop); loop_contains(loop, block); block = block->dominator)
        FOR_EACH_NODE(node, block) if (node->operation == IR_CALL || node->operation == IR_CALL_RUNTIME) return true;
    return false;
}

bool leaves_simply(const Graph *graph, const Loop *loop, const Bound *bound, bool may_give_up) {
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) {
        FOR_EACH_NODE(node, block) may_give_up &= !node_has_effect(node) && !node_has(node, IS_SAFEPOINT);
        FOR_EACH_IN(successor, block->successors)
        if (!loop_contains(loop, successor) && block->last != bound->test && !may_give_up) return false;
    }
    return true;
}

bool is_simply_counted(const Graph *graph, const Loop *loop, Bound *bound, bool may_give_up) {
    return !loop->has_inner_loop && !loop_always_calls(loop) && find_bound(loop, bound) &&
           leaves_simply(graph, loop, bound, may_give_up);
}

Node *only_store_to(const Graph *graph, const Loop *loop, Access access) {
    if (!access.field || access.flags || access.kind == KIND_REFERENCE || access.kind != kind_on_stack(access.kind) ||
        loop->has_inner_loop)
        return NULL;
    Node *store = NULL;
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_NODE(node, block) {
        if (!node_has_effect(node)) continue;
        if (node->operation != IR_STORE || node->access.alias == ALIAS_UNKNOWN) return NULL;
        if (node->access.alias != access.alias) continue;
        if (store || node->access.field != access.field || node->access.flags ||
            !is_invariant(loop, node_resolved(node->inputs[0])) || !block_dominates(block, loop_latch(loop)))
            return NULL;
        store = node;
    }
    return store;
}

unsigned loop_size(const Graph *graph, const Loop *loop) {
    enum { SAFEPOINT_SIZE = 8 }; // with its slow path and its site
    unsigned size = 0;
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_NODE(node, block) {
        Operation operation = node->operation;
        if (operation != IR_PHI && operation != IR_JUMP && operation != IR_CHECKPOINT && operation != IR_POLL)
            size += node_has(node, IS_SAFEPOINT) ? SAFEPOINT_SIZE : 1;
    }
    return size;
}

Node *branch_new(Graph *graph, Test test) {
    Node *branch = node_new(graph, IR_BRANCH, KIND_VOID, NODE_LIST(test.left, test.right));
    branch->relation = test.relation;
    return branch;
}

Node *append_saturated_sum(Graph *graph, Block *block, Node *value, int64_t constant) {
    Kind kind = value->kind;
    Type all = type_of_kind(kind);
    Node *edge = constant_of(graph, kind, (constant > 0 ? all.maximum : all.minimum) - constant);
    if (!range_within(value->type,
                      constant > 0 ? type_range(all.minimum, edge->bits) : type_range(edge->bits, all.maximum)))
        block_append(block,
                     value = node_new(graph, constant > 0 ? IR_MINIMUM : IR_MAXIMUM, kind, NODE_LIST(value, edge)));
    Node *sum = node_new(graph, IR_ADD, kind, NODE_LIST(value, constant_of(graph, kind, constant)));
    block_append(block, sum);
    return sum;
}

Block *block_add_successor(Graph *graph, Block *from, float probability) {
    Block *block = block_new(graph);
    block->probability = probability;
    block_connect(graph, from, block);
    return block;
}

static BlockList list_of(Graph *graph, Block *block) {
    return (BlockList){arena_duplicate(graph->arena, &block, sizeof(Block *)), 1, 1};
}

Block *block_insert_before(Graph *graph, Block *block) {
    Block *from = block->predecessors.items[0], *between = block_new(graph);
    between->probability = block->probability;
    between->predecessors = list_of(graph, from);
    between->successors = list_of(graph, block);
    block_append(between, node_new(graph, IR_JUMP, KIND_VOID, 0, NULL));
    block->predecessors.items[0] = between;
    for (unsigned i = 0; i < from->successors.count; i++)
        if (from->successors.items[i] == block) from->successors.items[i] = between;
    return between;
}

Block *block_split_after(Graph *graph, Node *node) {
    Block *block = node->block, *rest = block_new(graph);
    while (node->next) {
        Node *moved = node->next;
        node_remove(moved);
        block_append(rest, moved);
    }
    rest->successors = block->successors;
    FOR_EACH_IN(successor, rest->successors)
    successor->predecessors.items[block_predecessor_index(successor, block)] = rest;
    block->successors = (BlockList){0};
    block_connect(graph, block, rest);
    return rest;
}
