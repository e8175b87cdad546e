// Removes the copy that an enum's values() makes, if it is only read. The loads take the original, and a state
// describes the copy as a virtual object.
//
// A copy must not follow its original. Reflection can reach an enum's, so nothing may write an array of references
// while the copy is in use. Other clones stay, since other threads may well write their originals.
#include "base/bit_set.h"
#include "code/deoptimization_state.h"
#include "opt/leaves.h"
#include "opt/memory.h"
#include "opt/passes.h"

// The array that the node makes a clone of all constants of an enum, or null. See clone_array.
static Node *filled_copy(const Node *node, Node **original) {
    if (node->operation != IR_CALL_LEAF) return NULL;
    bool is_plain = node->function == (const void *)leaf_copy_references;
    if (!is_plain && node->function != (const void *)leaf_copier(KIND_REFERENCE)) return NULL;
    Node *copy = node->inputs[is_plain ? 0 : 2];
    *original = node->inputs[is_plain ? 1 : 0];
    if ((*original)->operation != IR_OBJECT || !(*original)->object->is_enum_values) return NULL;
    Node *count = node->inputs[is_plain ? 3 : 4];
    bool is_clone = copy->operation == IR_NEW_ARRAY && node->previous == copy && copy->type.exact &&
                    copy->type.class == (*original)->type.class && count == copy->inputs[1] &&
                    is_constant_of(count, (*original)->object->length);
    return is_clone ? copy : NULL;
}

static bool only_reads(const Node *node) {
    return node->operation == IR_LOAD && !(node->access.flags & (ACCESS_UNSAFE | ACCESS_ORDERED));
}

static bool names(Node *value, const Node *copy, uint32_t searched) {
    if (!value || !is_state_part(value) || value->mark == searched) return value == copy;
    value->mark = searched;
    for (unsigned i = 0; i < value->input_count; i++)
        if (names(value->inputs[i], copy, searched)) return true;
    return false;
}

static bool uses(const Node *node, const Node *copy, uint32_t searched) {
    for (FrameState *state = node->state; state && state->mark != searched; state = state->caller) {
        state->mark = searched;
        for (uint32_t slot = 0; slot <= state->slot_count; slot++)
            if (names(state->values[slot], copy, searched)) return true;
    }
    return only_reads(node) && node->inputs[0] == copy;
}

// Whether some path from the copy's filling comes to a use after what may write the original.
static bool may_go_stale(Graph *graph, const Node *filling, const Node *copy) {
    typedef struct Path {
        const Node *start;
        bool has_written;
    } Path;
    VECTOR(Path) paths = {.arena = graph->arena};
    VECTOR_PUSH(&paths, ((Path){filling, false}));
    BitSet entered = bit_set_make(graph->arena, 2 * (size_t)graph->blocks.count);
    uint32_t searched = graph_new_mark(graph);
    while (paths.count) {
        Path path = paths.items[--paths.count];
        Node *original;
        for (const Node *node = path.start; node; node = node->next) {
            path.has_written |=
                aliases_written_by(node) & alias_bit(array_alias(KIND_REFERENCE)) && !filled_copy(node, &original);
            if (path.has_written && uses(node, copy, searched)) return true;
        }
        FOR_EACH_IN(successor, path.start->block->successors) {
            size_t entry = 2 * (size_t)successor->index + path.has_written;
            if (successor == copy->block || !block_dominates(copy->block, successor) ||
                bit_set_contains(entered, entry))
                continue;
            bit_set_add(entered, entry);
            VECTOR_PUSH(&paths, ((Path){successor->first, path.has_written}));
        }
    }
    return false;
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
        if (!copy || copy->mark == needed || may_go_stale(graph, node, copy)) continue;
        node_remove(node);
        node_replace(copy, describe_copy(graph, original));
        changed = true;
    }
    return changed;
}
