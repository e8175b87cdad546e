// Moves a pure node down to the block that dominates all its uses, if that block runs much less often. Also moves
// loads down to their uses where registers would run out.
#include "opt/memory.h"
#include "opt/passes.h"

#define MOST_SINKING_SHARE 0.5f
enum { MOST_LOADS_IN_A_RUN = 8, MOST_NODES_PASSED = 100 };

typedef struct Sinker {
    Block **users; // by node: the common dominator of the uses seen so far
    uint32_t mark; // of the states and virtual objects whose values have been noted for the current block
} Sinker;

// Any number of blocks may name a bundle, so its values stay where they are and it is looked at once.
static void pin(Sinker *sinker, Node *node, Block *block) {
    Block **users = &sinker->users[node->id];
    if (is_state_part(node) && !*users) {
        *users = block;
        for (unsigned i = 0; i < node->input_count; i++) pin(sinker, node->inputs[i], block);
    } else if (node_has(node, IS_PURE)) {
        *users = node->block;
    }
}

static void note_use(Sinker *sinker, Node *node, Block *block) {
    if (node->operation == IR_LOCALS) {
        pin(sinker, node, block);
    } else if (node->operation == IR_VIRTUAL && node->mark != sinker->mark) {
        node->mark = sinker->mark;
        for (unsigned i = 0; i < node->input_count; i++) note_use(sinker, node->inputs[i], block);
    } else if (node_has(node, IS_PURE)) {
        Block **users = &sinker->users[node->id];
        *users = *users ? common_dominator(*users, block) : block;
    }
}

static void note_uses_by(Sinker *sinker, const Node *node) {
    for (unsigned i = 0; i < node->input_count; i++) note_use(sinker, node->inputs[i], node->block);
    for (FrameState *state = node->state; state && state->mark != sinker->mark; state = state->caller) {
        state->mark = sinker->mark;
        for (unsigned i = 0; i <= state->slot_count; i++)
            if (state->values[i]) note_use(sinker, state->values[i], node->block);
    }
}

static void sink(Node *node, Block *target) {
    while (target->loop && !loop_contains(target->loop, node->block)) target = loop_preheader(target->loop);
    if (target->frequency >= MOST_SINKING_SHARE * node->block->frequency) return;
    Node *first = target->first;
    while (first->operation == IR_PHI || first->operation == IR_CAUGHT) first = first->next;
    node_remove(node);
    node_insert_before(node, first);
}

static bool is_plain_load(const Node *node) {
    return node->operation == IR_LOAD && !(node->access.flags & (ACCESS_ORDERED | ACCESS_UNSAFE)) &&
           node->access.alias > ALIAS_UNKNOWN;
}

static bool may_pass(const Node *load, const Node *node) {
    for (unsigned i = 0; i < node->input_count; i++)
        if (node->inputs[i] == load) return false;
    if (node->operation == IR_STORE)
        return !(node->access.flags & (ACCESS_ORDERED | ACCESS_UNSAFE)) && node->access.alias > ALIAS_UNKNOWN &&
               node->access.alias != load->access.alias && node->access.kind != KIND_REFERENCE;
    return node_has(node, IS_PURE) || is_plain_load(node);
}

// A long run of loads would need more registers than there are. Each then waits until it is needed, or may wait no
// longer.
static void spread_loads(Block *block) {
    unsigned run = 0;
    for (Node *node = block->last, *previous; node; node = previous) {
        previous = node->previous;
        if (!is_plain_load(node)) {
            if (!node_has(node, IS_PURE)) run = 0;
            continue;
        }
        if (++run <= MOST_LOADS_IN_A_RUN) continue;
        Node *stop = node->next;
        for (unsigned left = MOST_NODES_PASSED; left && may_pass(node, stop); left--) stop = stop->next;
        node_remove(node);
        node_insert_before(node, stop);
    }
}

// Backward, so that a node's users have their places before it does.
bool pass_sink(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    Sinker sinker = {ARENA_NEW_ARRAY(graph->arena, Block *, graph->node_count), 0};
    for (unsigned i = graph->blocks.count; i--;) {
        Block *block = graph->blocks.items[i];
        sinker.mark = graph_new_mark(graph);
        FOR_EACH_IN(successor, block->successors)
        FOR_EACH_PHI(phi, successor) note_use(&sinker, phi->inputs[block_predecessor_index(successor, block)], block);
        for (Node *node = block->last, *previous; node && node->operation != IR_PHI; node = previous) {
            previous = node->previous;
            if (sinker.users[node->id]) sink(node, sinker.users[node->id]);
            note_uses_by(&sinker, node);
        }
        spread_loads(block);
    }
    return false; // nothing that it does needs tidying
}
