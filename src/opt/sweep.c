// Removes phis that merge one value, and whatever no effect, result or state depends on.
#include "opt/graph.h"
#include "opt/type.h"

static Node *only_input(Node *phi) {
    Node *only = NULL;
    for (unsigned i = 0; i < phi->input_count; i++) {
        Node *input = node_resolved(phi->inputs[i]);
        if (input == phi || input == only) continue;
        if (only) return NULL;
        only = input;
    }
    return only;
}

static bool remove_redundant_phis(Graph *graph) {
    bool removed = false;
    FOR_EACH_BLOCK(block, graph) FOR_EACH_PHI(phi, block) {
        Node *only = only_input(phi);
        if (only) node_replace(phi, only);
        removed |= only != NULL;
    }
    return removed;
}

typedef struct Marker {
    uint32_t mark;
    VECTOR(Node *) pending;
} Marker;

static void need(Marker *marker, Node **use) {
    Node *node = *use = node_resolved(*use);
    if (node->mark == marker->mark) return;
    node->mark = marker->mark;
    if (node->input_count || node->state) VECTOR_PUSH(&marker->pending, node);
}

static void keep(Marker *marker, Node *root) {
    need(marker, &root);
    while (marker->pending.count) {
        Node *node = VECTOR_POP(&marker->pending);
        for (unsigned i = 0; i < node->input_count; i++) need(marker, &node->inputs[i]);
        for (FrameState *state = node->state; state && state->mark != marker->mark; state = state->caller) {
            state->mark = marker->mark;
            for (unsigned i = 0; i <= state->slot_count; i++)
                if (state->values[i]) need(marker, &state->values[i]);
        }
    }
}

static bool is_needed_for_itself(const Node *node) {
    if (node->operation == IR_LOAD) return node->access.flags & ACCESS_ORDERED;
    if (node->operation == IR_NEW_ARRAY)
        return !range_within(node_resolved(node->inputs[1])->type, type_range(0, UINT16_MAX));
    return !node_has(node, IS_PURE | IS_REMOVABLE);
}

void graph_sweep(Graph *graph) {
    while (remove_redundant_phis(graph) && graph->loops.count) continue;
    Marker marker = {graph_new_mark(graph), {.arena = &graph->scratch}};
    VECTOR(Node *) stores = {.arena = &graph->scratch}; // into new objects, and needed only if those are
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) {
        if (node->operation == IR_STORE && is_allocation(node_resolved(node->inputs[0])))
            VECTOR_PUSH(&stores, node);
        else if (is_needed_for_itself(node))
            keep(&marker, node);
    }
    for (uint32_t before = 0; before != stores.count;) {
        before = stores.count;
        for (uint32_t i = before; i--;) {
            if (node_resolved(stores.items[i]->inputs[0])->mark != marker.mark) continue;
            keep(&marker, stores.items[i]);
            stores.items[i] = VECTOR_POP(&stores);
        }
    }
    arena_free(&graph->scratch);
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) if (node->mark != marker.mark) node_remove(node);
}
