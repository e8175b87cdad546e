// Chooses the loaded references that stay in their stored form. Such a one can be compared with null, stored again and
// used as the base of a field's address as it is, and is decoded only where something else needs it.
//
// The collector does not know that form, so it must die before the next safepoint. A span is a part of the graph that
// is entered at one point and has no safepoint; a reference qualifies if all its uses are in the span of its load.
#include "opt/graph.h"
#include "opt/lir.h"

#include <math.h>

typedef struct Candidate {
    uint32_t span;
    float saving; // the frequency of its load, less that of the uses which decode it
    bool is_bundled;
} Candidate;

typedef struct Chooser {
    Candidate *candidates; // by Node.id
    uint32_t span;         // also a mark
    bool can_scale;
} Chooser;

static bool takes_stored_form(const Chooser *chooser, const Node *node, unsigned index) {
    switch (node->operation) {
    case IR_CLASS_OF: return chooser->can_scale;
    case IR_LOAD:
    case IR_STORE: return index == 2 || (chooser->can_scale && is_constant_of(node->inputs[1], 0));
    case IR_GUARD:
    case IR_BRANCH:
    case IR_SELECT: return index == 0 && is_constant_of(node->inputs[1], 0);
    default: return false;
    }
}

static void note_use(Chooser *chooser, const Node *value, float decodings) {
    Candidate *candidate = &chooser->candidates[value->id];
    candidate->saving -= candidate->span == chooser->span ? decodings : INFINITY;
}

// Any number of spans may name a bundle, so its values are ruled out and it is looked at once.
static void rule_out(Chooser *chooser, const Node *value) {
    Candidate *candidate = &chooser->candidates[value->id];
    if (candidate->is_bundled) return;
    candidate->is_bundled = true;
    candidate->saving = -INFINITY;
    for (uint32_t index = 0; is_state_part(value) && index < value->input_count; index++)
        rule_out(chooser, value->inputs[index]);
}

static void note_state_value(Chooser *chooser, Node *value) {
    if (value && value->operation == IR_LOCALS) rule_out(chooser, value);
    if (!value || value->kind != KIND_REFERENCE) return;
    note_use(chooser, value, 0);
    if (value->operation != IR_VIRTUAL || value->mark == chooser->span) return;
    value->mark = chooser->span;
    for (uint32_t index = 0; index < value->input_count; index++) note_state_value(chooser, value->inputs[index]);
}

static void visit_node(Chooser *chooser, Graph *graph, const Node *node) {
    for (uint32_t index = 0; index < node->input_count; index++) {
        if (node->inputs[index]->kind != KIND_REFERENCE) continue;
        bool needs_traced = node->operation == IR_PHI || node->operation == IR_KEEP_ALIVE;
        note_use(chooser, node->inputs[index],
                 needs_traced                              ? INFINITY
                 : takes_stored_form(chooser, node, index) ? 0
                                                           : node->block->frequency);
    }
    if (node_has(node, IS_SAFEPOINT)) chooser->span = graph_new_mark(graph);
    for (FrameState *state = node->state; state && state->mark != chooser->span; state = state->caller) {
        state->mark = chooser->span;
        for (uint32_t slot = 0; slot <= state->slot_count; slot++) note_state_value(chooser, state->values[slot]);
    }
    if (node->operation == IR_LOAD && node->kind == KIND_REFERENCE && !load_may_be_weak(node)) {
        chooser->candidates[node->id].span = chooser->span;
        chooser->candidates[node->id].saving += node->block->frequency; // a loop's phi may have ruled it out already
    }
}

void narrow_references_choose(Lir *lir, bool can_scale) {
    Graph *graph = lir->graph;
    Chooser chooser = {ARENA_NEW_ARRAY(lir->arena, Candidate, graph->node_count), 0, can_scale};
    uint32_t *last_spans = ARENA_NEW_ARRAY(lir->arena, uint32_t, graph->blocks.count);
    FOR_EACH_BLOCK(block, graph) {
        const BlockList *predecessors = &block->predecessors;
        chooser.span = predecessors->count ? last_spans[predecessors->items[0]->index] : 0;
        for (uint32_t edge = 1; edge < predecessors->count; edge++)
            if (last_spans[predecessors->items[edge]->index] != chooser.span) chooser.span = 0;
        if (!chooser.span) chooser.span = graph_new_mark(graph);
        FOR_EACH_NODE(node, block) visit_node(&chooser, graph, node);
        last_spans[block->index] = chooser.span;
    }
    for (uint32_t id = 0; id < graph->node_count; id++)
        if (chooser.candidates[id].saving > 0) bit_set_add(lir->stays_narrow, id);
}
