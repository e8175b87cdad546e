// Making and editing a graph. There are no use lists: a pass sets a node's `replacement`, and whoever next reads an
// input resolves it. graph_tidy resolves them all, and restores what ir.h promises.
#pragma once

#include "opt/ir.h"

void graph_initialize(Graph *graph, Arena *arena, Method *method, int32_t entry_bci);

// Nodes start in no block, with the widest type of their kind. Without `inputs`, the caller fills them in.
Node *node_new(Graph *graph, Operation operation, Kind kind, unsigned input_count, Node *const *inputs);
#define NODE_LIST(...) (unsigned)COUNT_OF(((Node *[]){__VA_ARGS__})), ((Node *[]){__VA_ARGS__})
Node *node_copy(Graph *graph, const Node *node);

// Equal constants are the same node.
Node *constant_of(Graph *graph, Kind kind, int64_t bits); // cuts the bits to the kind
Node *constant_class(Graph *graph, Class *class);
Node *constant_method(Graph *graph, Method *method);
static inline Node *constant_int(Graph *graph, int32_t value) { return constant_of(graph, KIND_INT, value); }
static inline Node *constant_long(Graph *graph, int64_t value) { return constant_of(graph, KIND_LONG, value); }
static inline Node *constant_floating(Graph *graph, Kind kind, double value) {
    return constant_of(graph, kind, (kind == KIND_FLOAT ? value_float((float)value) : value_double(value)).as_long);
}
static inline Node *constant_null(Graph *graph) { return constant_of(graph, KIND_REFERENCE, 0); }

static inline bool is_constant(const Node *node) { return node->operation == IR_CONSTANT; }
static inline bool is_constant_of(const Node *node, int64_t bits) { return is_constant(node) && node->bits == bits; }
static inline double floating_value(const Node *constant) {
    Value value = {.bits = (uint64_t)constant->bits};
    return constant->kind == KIND_FLOAT ? value.as_float : value.as_double;
}
static inline bool is_allocation(const Node *node) {
    return node->operation == IR_NEW_INSTANCE || node->operation == IR_NEW_ARRAY;
}
static inline bool is_division(const Node *node) {
    Operation operation = node->operation;
    return operation == IR_DIVIDE || operation == IR_REMAINDER || operation == IR_DIVIDE_UNSIGNED ||
           operation == IR_REMAINDER_UNSIGNED;
}
static inline bool has_constant_operand(const Node *node, Operation operation) {
    return node->operation == operation && is_constant(node->inputs[1]);
}

// An integer, as a value plus a constant.
typedef struct Sum {
    Node *variable;
    int64_t constant;
} Sum;

static inline Sum sum_of(Graph *graph, Node *value) {
    if (is_constant(value)) return (Sum){constant_of(graph, value->kind, 0), value->bits};
    return has_constant_operand(value, IR_ADD) ? (Sum){value->inputs[0], value->inputs[1]->bits} : (Sum){value, 0};
}

// Whether an execution that is abandoned after the node could tell that it ran.
bool node_has_effect(const Node *node);

static inline Node *node_resolved(Node *node) {
    while (node->replacement) node = node->replacement;
    return node;
}
void node_resolve_inputs(Node *node);

void node_insert_before(Node *node, Node *successor);
Node *node_new_before(Graph *graph, Node *successor, Operation operation, Kind kind, unsigned input_count,
                      Node *const *inputs);
void node_remove(Node *node);
void node_replace(Node *node, Node *replacement); // and removes it

Block *block_new(Graph *graph);
void block_append(Block *block, Node *node); // before the terminator, if there is one
void block_prepend(Block *block, Node *node);
void block_connect(Graph *graph, Block *from, Block *to);
void block_jump(Graph *graph, Block *from, Block *to);       // adds the terminator and the edge
void block_remove_predecessor(Block *block, unsigned index); // with its phi inputs; the predecessor is left as it is
void block_disconnect(Block *block);                         // from all its successors
void block_keep_successor(Block *block, unsigned index);     // makes its terminator a jump
void block_set_dominator(Block *block, Block *dominator);
Block *common_dominator(const Block *first, const Block *second);

static inline Block *loop_preheader(const Loop *loop) { return loop->header->predecessors.items[0]; }
static inline Block *loop_latch(const Loop *loop) { return loop->header->predecessors.items[1]; }

#define FOR_EACH_IN(item, list)                       \
    for (Block **item##_cursor = (list).items, *item; \
         item##_cursor != (list).items + (list).count && (item = *item##_cursor, true); item##_cursor++)
#define FOR_EACH_PHI(phi, block)                                                                                     \
    for (Node *phi = (block)->first, *phi##_next; phi && phi->operation == IR_PHI && (phi##_next = phi->next, true); \
         phi = phi##_next)
static inline BlockList loop_blocks(const Graph *graph, const Loop *loop) {
    return (BlockList){graph->blocks.items + loop->header->index, loop->block_count, 0};
}

FrameState *state_new(Graph *graph, FrameState *caller, Method *method, unsigned bci, unsigned slot_count);
FrameState *state_copy(Graph *graph, const FrameState *state);

// Drops unreachable blocks, joins straight lines, and finds the order, the dominators, the loops and the frequencies.
void graph_analyze(Graph *graph);
// Drops the phis that merge one value and the nodes that nothing needs.
void graph_sweep(Graph *graph);
static inline void graph_tidy(Graph *graph) {
    graph_analyze(graph);
    graph_sweep(graph);
}

void graph_verify(Graph *graph, const char *after_pass);
void graph_print(Text *text, Graph *graph);
