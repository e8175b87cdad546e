#include "opt/graph.h"

#include "base/hash_table.h"
#include "opt/type.h"

#include <string.h>

const uint8_t operation_flags[OPERATION_COUNT] = {
#define X(name, flags) flags,
    OPERATIONS(X)
#undef X
};

struct ConstantTable {
    HashTable nodes;
};

void graph_initialize(Graph *graph, Arena *arena, Method *method, int32_t entry_bci) {
    *graph = (Graph){.arena = arena, .scratch.category = MEMORY_COMPILER, .method = method, .entry_bci = entry_bci};
    graph->blocks.arena = graph->loops.arena = arena;
    graph->constants = ARENA_NEW(arena, struct ConstantTable);
    graph->constants->nodes.arena = arena;
    graph->entry = block_new(graph);
    graph->entry->far_dominator = graph->entry;
    graph->entry->frequency = 1;
}

Node *node_new(Graph *graph, Operation operation, Kind kind, unsigned input_count, Node *const *inputs) {
    Node *node = arena_allocate_uninitialized(graph->arena, sizeof(Node) + input_count * sizeof(Node *));
    *node = (Node){.operation = operation,
                   .kind = kind,
                   .id = graph->node_count++,
                   .input_count = input_count,
                   .inputs = (Node **)(node + 1),
                   .origin = graph->origin,
                   .type = type_of_kind(kind)};
    for (unsigned i = 0; i < input_count; i++) node->inputs[i] = inputs ? inputs[i] : NULL;
    return node;
}

Node *node_copy(Graph *graph, const Node *node) {
    Node *copy = node_new(graph, node->operation, node->kind, node->input_count, node->inputs);
    copy->relation = node->relation;
    copy->state = node->state;
    copy->origin = node->origin;
    copy->type = node->type;
    memcpy(copy->payload, node->payload, sizeof copy->payload);
    return copy;
}

typedef struct ConstantKey {
    Operation operation;
    Kind kind;
    int64_t bits;
} ConstantKey;

static bool constant_matches(const void *item, const void *wanted) {
    const Node *node = item;
    const ConstantKey *key = wanted;
    return node->bits == key->bits && node->kind == key->kind && node->operation == key->operation;
}

static Node *intern_constant(Graph *graph, ConstantKey key) {
    uint32_t hash = hash_combine(key.kind, (uint64_t)key.bits);
    Node *node = hash_table_find(&graph->constants->nodes, hash, constant_matches, &key);
    if (node) return node;
    node = node_new(graph, key.operation, key.kind, 0, NULL);
    node->bits = key.bits;
    if (key.operation != IR_CONSTANT)
        node->type = TYPE_ADDRESS;
    else if (key.kind == KIND_REFERENCE)
        node->type = (Type){.always_null = true};
    else if (kind_is_integer(key.kind))
        node->type = type_range(key.bits, key.bits);
    hash_table_insert(&graph->constants->nodes, hash, node);
    return node;
}

Node *constant_of(Graph *graph, Kind kind, int64_t bits) {
    if (kind == KIND_INT) bits = (int32_t)bits;
    if (kind == KIND_FLOAT) bits = (uint32_t)bits;
    return intern_constant(graph, (ConstantKey){IR_CONSTANT, kind, bits});
}

Node *constant_class(Graph *graph, Class *class) {
    return intern_constant(graph, (ConstantKey){IR_CLASS, KIND_INT, (intptr_t)class});
}

Node *constant_method(Graph *graph, Method *method) {
    return intern_constant(graph, (ConstantKey){IR_METHOD, KIND_INT, (intptr_t)method});
}

bool node_has_effect(const Node *node) {
    return node_has(node, IS_ORDERING) || node->operation == IR_STORE || node->operation == IR_VECTOR_STORE ||
           (node->operation == IR_CALL_LEAF && node->written_aliases);
}

void node_resolve_inputs(Node *node) {
    for (unsigned i = 0; i < node->input_count; i++) node->inputs[i] = node_resolved(node->inputs[i]);
}

static void link_between(Node *node, Block *block, Node *previous, Node *next) {
    node->block = block;
    node->previous = previous;
    node->next = next;
    *(previous ? &previous->next : &block->first) = node;
    *(next ? &next->previous : &block->last) = node;
}

void node_insert_before(Node *node, Node *successor) {
    link_between(node, successor->block, successor->previous, successor);
}

Node *node_new_before(Graph *graph, Node *successor, Operation operation, Kind kind, unsigned input_count,
                      Node *const *inputs) {
    Node *node = node_new(graph, operation, kind, input_count, inputs);
    node_insert_before(node, successor);
    return node;
}

void node_remove(Node *node) {
    *(node->previous ? &node->previous->next : &node->block->first) = node->next;
    *(node->next ? &node->next->previous : &node->block->last) = node->previous;
    node->block = NULL;
}

void node_replace(Node *node, Node *replacement) {
    node->replacement = replacement;
    node_remove(node);
}

Block *block_new(Graph *graph) {
    Block *block = ARENA_NEW(graph->arena, Block);
    block->id = graph->block_count++;
    return block;
}

void block_append(Block *block, Node *node) {
    if (block->last && node_has(block->last, IS_TERMINATOR))
        node_insert_before(node, block->last);
    else
        link_between(node, block, block->last, NULL);
}

void block_prepend(Block *block, Node *node) { link_between(node, block, NULL, block->first); }

static void list_push(Graph *graph, BlockList *list, Block *block) {
    if (list->count == list->capacity) {
        list->capacity = MAXIMUM(2, 2 * list->capacity);
        Block **items = arena_allocate_uninitialized(graph->arena, list->capacity * sizeof *items);
        for (unsigned i = 0; i < list->count; i++) items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = block;
}

void block_connect(Graph *graph, Block *from, Block *to) {
    list_push(graph, &from->successors, to);
    list_push(graph, &to->predecessors, from);
}

void block_jump(Graph *graph, Block *from, Block *to) {
    block_append(from, node_new(graph, IR_JUMP, KIND_VOID, 0, NULL));
    block_connect(graph, from, to);
}

unsigned block_predecessor_index(const Block *block, const Block *predecessor) {
    const BlockList *all = &block->predecessors;
    if (predecessor->edge < all->count && all->items[predecessor->edge] == predecessor) return predecessor->edge;
    for (unsigned i = 0; i < all->count; i++) all->items[i]->edge = i;
    CHECK(all->items[predecessor->edge] == predecessor);
    return predecessor->edge;
}

void block_remove_predecessor(Block *block, unsigned index) {
    size_t moved = (--block->predecessors.count - index) * sizeof(void *);
    memmove(block->predecessors.items + index, block->predecessors.items + index + 1, moved);
    FOR_EACH_PHI(phi, block) {
        memmove(phi->inputs + index, phi->inputs + index + 1, moved);
        phi->input_count--;
    }
}

void block_disconnect(Block *block) {
    FOR_EACH_IN(successor, block->successors)
    block_remove_predecessor(successor, block_predecessor_index(successor, block));
    block->successors.count = 0;
}

void block_keep_successor(Block *block, unsigned index) {
    Block *kept = block->successors.items[index];
    FOR_EACH_IN(successor, block->successors) successor->predecessors.count = successor == kept;
    block->successors.items[0] = kept;
    block->successors.count = 1;
    block->last->operation = IR_JUMP;
    block->last->input_count = 0;
}

// The far dominators form a skew-binary list, in which any ancestor is a logarithmic number of steps away.
void block_set_dominator(Block *block, Block *dominator) {
    Block *far = dominator->far_dominator;
    bool equal_strides =
        dominator->dominator_depth - far->dominator_depth == far->dominator_depth - far->far_dominator->dominator_depth;
    block->dominator = dominator;
    block->dominator_depth = dominator->dominator_depth + 1;
    block->far_dominator = equal_strides ? far->far_dominator : dominator;
}

static Block *ancestor_at(const Block *block, uint32_t depth) {
    while (block->dominator_depth > depth)
        block = block->far_dominator->dominator_depth >= depth ? block->far_dominator : block->dominator;
    return (Block *)block;
}

bool block_dominates(const Block *dominator, const Block *block) {
    return ancestor_at(block, dominator->dominator_depth) == dominator;
}

Block *common_dominator(const Block *one, const Block *other) {
    Block *first = ancestor_at(one, other->dominator_depth), *second = ancestor_at(other, first->dominator_depth);
    while (first != second) {
        bool leap = first->far_dominator != second->far_dominator;
        first = leap ? first->far_dominator : first->dominator;
        second = leap ? second->far_dominator : second->dominator;
    }
    return first;
}

static size_t state_size(unsigned slot_count) { return sizeof(FrameState) + (slot_count + 1) * sizeof(Node *); }

FrameState *state_new(Graph *graph, FrameState *caller, Method *method, unsigned bci, unsigned slot_count) {
    FrameState *state = arena_allocate(graph->arena, state_size(slot_count));
    state->caller = caller;
    state->method = method;
    state->bci = (uint16_t)bci;
    state->slot_count = slot_count;
    return state;
}

FrameState *state_copy(Graph *graph, const FrameState *state) {
    return arena_duplicate(graph->arena, state, state_size(state->slot_count));
}
