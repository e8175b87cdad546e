// Removes the results of valueOf that are only unboxed, also through merges and loops. Escape analysis cannot, since
// such a value is a phi of a cached object and a new one. States describe it as a canonical box, which the deoptimiser
// takes from the cache if it can.
#include "opt/passes.h"

static Box *box_of(const Compilation *compilation, const Node *object) {
    return hash_table_get(&compilation->boxes, object);
}

// The table was made by the parser, and nodes have been replaced since.
static void resolve_boxes(Compilation *compilation) {
    HashTable old = compilation->boxes;
    compilation->boxes = (HashTable){.arena = old.arena};
    HASH_TABLE_FOR_EACH (entry, &old) {
        Box *box = entry->value;
        box->object = node_resolved(box->object);
        box->value = node_resolved(box->value);
        const Block *home = box->object->block;
        bool has_value =
            is_constant(box->value) || (home && box->value->block && block_dominates(box->value->block, home));
        if (has_value && (home || box->object->operation == IR_OBJECT))
            hash_table_put(&compilation->boxes, box->object, box);
    }
}

// A phi that merges nothing but boxes of one class is a box of a new phi. Those in a cycle are assumed to be until one
// proves not to be.
static void add_merged_boxes(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    VECTOR(Box *) merged = {.arena = graph->arena};
    FOR_EACH_BLOCK(block, graph) FOR_EACH_PHI(phi, block) {
        const Box *first = box_of(compilation, phi->inputs[0]);
        if (!first || box_of(compilation, phi)) continue;
        Box *box = ARENA_NEW(graph->arena, Box);
        *box = (Box){.object = phi,
                     .field = first->field,
                     .value = node_new(graph, IR_PHI, first->value->kind, phi->input_count, NULL)};
        hash_table_put(&compilation->boxes, phi, box);
        VECTOR_PUSH(&merged, box);
    }
    for (uint32_t before = UINT32_MAX; before != merged.count;) {
        before = merged.count;
        for (uint32_t index = before; index--;) {
            const Box *box = merged.items[index];
            for (unsigned i = 0; i < box->object->input_count; i++) {
                const Box *input = box_of(compilation, box->object->inputs[i]);
                if (input && input->field == box->field) {
                    box->value->inputs[i] = input->value;
                    continue;
                }
                hash_table_remove(&compilation->boxes, box->object);
                merged.items[index] = VECTOR_POP(&merged);
                break;
            }
        }
    }
    VECTOR_FOR_EACH (box, &merged) {
        block_prepend((*box)->object->block, (*box)->value);
        block_append((*box)->object->block, node_new(graph, IR_KEEP_ALIVE, KIND_VOID, 1, &(*box)->value));
    }
}

static Node *unbox(Emitter *emitter, Node *node) {
    const Box *box = node->operation == IR_LOAD ? box_of(emitter->compilation, node->inputs[0]) : NULL;
    return box && node->access.field == box->field ? node_resolved(box->value) : node;
}

static bool initializes_box(const Compilation *compilation, const Node *node) {
    const Box *box = node->operation == IR_STORE ? box_of(compilation, node->inputs[0]) : NULL;
    return box && node->access.field == box->field && is_allocation(box->object);
}

// Boxes that phis connect may be one object, so they stay or go together.
static Box *family_of(const Compilation *compilation, const Node *node) {
    Box *box = node->block ? box_of(compilation, node) : NULL;
    while (box && box->relative) box = box->relative;
    return box;
}

static bool join_families(const Compilation *compilation) {
    bool joined = false;
    FOR_EACH_BLOCK(block, &compilation->graph) FOR_EACH_PHI(phi, block) {
        for (unsigned i = 0; box_of(compilation, phi) && i < phi->input_count; i++) {
            Box *first = family_of(compilation, phi), *second = family_of(compilation, phi->inputs[i]);
            if (!second || first == second) continue;
            second->relative = first;
            joined = true;
        }
    }
    return joined;
}

// The deoptimiser would make two objects of two relatives.
static void keep_if_named_twice(const Compilation *compilation, Node *value, uint32_t mark) {
    if (!value || value->mark == mark) return;
    value->mark = mark;
    for (unsigned i = 0; is_state_part(value) && i < value->input_count; i++)
        keep_if_named_twice(compilation, value->inputs[i], mark);
    Box *family = family_of(compilation, value);
    if (!family) return;
    family->is_kept |= family->mark == mark;
    family->mark = mark;
}

static void find_kept_boxes(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    bool has_relatives = join_families(compilation);
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) {
        if (node->operation == IR_PHI && box_of(compilation, node)) continue;
        for (unsigned i = initializes_box(compilation, node); i < node->input_count; i++) {
            Box *family = node->inputs[i]->kind == KIND_REFERENCE ? family_of(compilation, node->inputs[i]) : NULL;
            if (family) family->is_kept = true;
        }
        uint32_t mark = graph_new_mark(graph);
        for (FrameState *state = has_relatives ? node->state : NULL; state; state = state->caller)
            for (unsigned i = 0; i <= state->slot_count; i++) keep_if_named_twice(compilation, state->values[i], mark);
    }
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
    resolve_boxes(compilation);
    if (!compilation->boxes.count) return false;
    add_merged_boxes(compilation);
    Emitter emitter;
    emitter_start(&emitter, compilation);
    emitter_rewrite(&emitter, unbox);
    graph_tidy(graph);
    resolve_boxes(compilation);
    find_kept_boxes(compilation);
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) {
        bool kept_a_value = node->operation == IR_KEEP_ALIVE && node->inputs[0]->kind != KIND_REFERENCE;
        if (kept_a_value || (initializes_box(compilation, node) && !family_of(compilation, node->inputs[0])->is_kept))
            node_remove(node);
    }
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) {
        const Box *family = node->kind == KIND_REFERENCE ? family_of(compilation, node) : NULL;
        if (family && !family->is_kept) remove_box(graph, box_of(compilation, node));
    }
    return true;
}
