// Removes the copy that an enum's values() makes, if it is only read. The loads take the original, and a state
// describes the copy as a virtual object.
//
// That is right for no other clone: its original may change, if only by a race, and the copy must not.
#include "code/deoptimization_state.h"
#include "opt/leaves.h"
#include "opt/passes.h"

// The new array that the node fills with all constants of an enum, or null. See clone_array.
static Node *filled_copy(const Node *node, Node **original) {
    if (node->operation != IR_CALL_LEAF) return NULL;
    bool is_plain = node->function == (const void *)leaf_copy_references;
    if (!is_plain && node->function != (const void *)leaf_copier(KIND_REFERENCE)) return NULL;
    Node *copy = node->inputs[is_plain ? 0 : 2];
    *original = node->inputs[is_plain ? 1 : 0];
    if ((*original)->operation != IR_OBJECT || !(*original)->object->is_enum_values) return NULL;
    Node *count = node->inputs[is_plain ? 3 : 4];
    bool is_whole = copy->operation == IR_NEW_ARRAY && count == copy->inputs[1] && is_constant(count) &&
                    count->bits == (*original)->object->length;
    return is_whole ? copy : NULL;
}

static bool only_reads(const Node *node) {
    return node->operation == IR_LOAD && !(node->access.flags & (ACCESS_UNSAFE | ACCESS_ORDERED));
}

static Node *describe_copy(Graph *graph, Node *original) {
    static const VirtualField ELEMENTS = {ALL_ELEMENTS, KIND_REFERENCE};
    VirtualObject object = {
        .class = original->type.class, .length = (uint32_t)original->object->length, .fields = &ELEMENTS};
    Node *description = node_new(graph, IR_VIRTUAL, KIND_REFERENCE, 1, &original);
    description->virtual = arena_duplicate(graph->arena, &object, sizeof object);
    return description;
}

bool pass_enum_values(Compilation *compilation) {
    if (!compilation->has_enum_values) return false;
    Graph *graph = &compilation->graph;
    uint32_t needed = graph_new_mark(graph);
    Node *original;
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) {
        if (only_reads(node) || filled_copy(node, &original)) continue;
        for (unsigned i = 0; i < node->input_count; i++) node->inputs[i]->mark = needed;
    }
    bool changed = false;
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) {
        if (only_reads(node) && node->inputs[0]->replacement) node->inputs[0] = node->inputs[0]->replacement->inputs[0];
        Node *copy = filled_copy(node, &original);
        if (!copy || copy->mark == needed) continue;
        node_remove(node);
        node_replace(copy, describe_copy(graph, original));
        changed = true;
    }
    return changed;
}
