// Removes arrays of unknown length that are at most written to. Making one could fail, so a guard stays in its place
// for the lengths that are negative or large.
#include "opt/passes.h"
#include "opt/vm.h"

static void mark_used(Node *value, uint32_t used) {
    if (!value || value->mark == used) return;
    value->mark = used;
    for (unsigned i = 0; is_state_part(value) && i < value->input_count; i++) mark_used(value->inputs[i], used);
}

static void mark_uses(Graph *graph, uint32_t used, bool by_states) {
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) {
        for (unsigned i = node->operation == IR_STORE; !by_states && i < node->input_count; i++)
            node->inputs[i]->mark = used;
        for (FrameState *state = by_states ? node->state : NULL; state && state->mark != used; state = state->caller) {
            state->mark = used;
            for (unsigned i = 0; i <= state->slot_count; i++) mark_used(state->values[i], used);
        }
    }
}

static bool has_unused_array(Graph *graph, uint32_t used) {
    FOR_EACH_BLOCK(block, graph)
    FOR_EACH_NODE(node, block) if (node->operation == IR_NEW_ARRAY && node->mark != used) return true;
    return false;
}

bool pass_unused_arrays(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    uint32_t used = graph_new_mark(graph);
    for (int by_states = 0; by_states <= 1; by_states++) {
        if (!compilation->allocation_frequency || !has_unused_array(graph, used)) return false;
        mark_uses(graph, used, by_states);
    }
    bool changed = false;
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) {
        if (node->operation != IR_NEW_ARRAY || node->mark == used || is_constant(node->inputs[1]) ||
            vm_trap_count(node->state->method, node->state->bci, TRAP_LONG_RANGE))
            continue;
        Node *guard = node_new(graph, IR_GUARD, KIND_VOID, NODE_LIST(node->inputs[1], constant_int(graph, UINT16_MAX)));
        guard->relation = WHEN_BELOW;
        guard->trap.reason = TRAP_LONG_RANGE;
        guard->state = node->state;
        node_insert_before(guard, node);
        node->inputs[1] = constant_int(graph, 0); // the sweep takes it, with its stores
        changed = true;
    }
    return changed;
}
