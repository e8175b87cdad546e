// Removes the results of Integer.valueOf and Long.valueOf that are only unboxed. Escape analysis cannot, since such a
// value is a phi of a cached object and a new one. States describe it as a canonical box, which the deoptimiser takes
// from the cache if it can.
#include "opt/passes.h"

static Node *unbox(Emitter *emitter, Node *node) {
    if (node->operation != IR_LOAD) return node;
    VECTOR_FOR_EACH (box, &emitter->compilation->boxes)
        if (node->access.field == box->field && node->inputs[0] == node_resolved(box->object))
            return node_resolved(box->value);
    return node;
}

static void remove_box(Graph *graph, const Box *box) {
    VirtualField field = {box->field->offset, box->field->kind};
    VirtualObject object = {.class = box->field->holder, .is_canonical = true};
    object.fields = arena_duplicate(graph->arena, &field, sizeof field);
    Node *description = node_new(graph, IR_VIRTUAL, KIND_REFERENCE, 1, &box->value);
    description->virtual = arena_duplicate(graph->arena, &object, sizeof object);
    node_replace(box->object, description);
}

bool pass_boxes(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    if (!compilation->boxes.count) return false;
    Emitter emitter;
    emitter_start(&emitter, compilation);
    emitter_rewrite(&emitter, unbox);
    graph_tidy(graph);
    uint32_t unused = graph_new_mark(graph);
    FOR_EACH_BLOCK(block, graph) FOR_EACH_PHI(phi, block) phi->mark = unused;
    FOR_EACH_BLOCK(block, graph)
    FOR_EACH_NODE(node, block) for (unsigned i = 0; i < node->input_count; i++) node->inputs[i]->mark = 0;
    VECTOR_FOR_EACH (box, &compilation->boxes)
        if (box->object->mark == unused) remove_box(graph, box);
    return true;
}
