// Puts nodes into blocks, improving them on the way: it folds them, reuses a dominating node of the same value,
// forwards memory, and drops checks that dominating ones imply. The parser builds the graph through it, and passes send
// the whole graph through it again.
//
// Blocks are entered after their dominators and forward predecessors. What the tests on the way to a block say of a
// value is kept in facts on that value, and lasts until the node is emitted again.
//
// After a check that always fails, emission goes on in a block that is `unreachable`, so callers need not look.
#pragma once

#include "opt/compilation.h"
#include "opt/type.h"

typedef struct Emitter {
    Compilation *compilation;
    Graph *graph;
    Block *block;
    Node **values; // a hash table, chained through same_hash
    uint32_t value_mask;
    uint32_t value_count;
    uint32_t serial;  // of the last node; a node's is greater than those of its dominators
    uint32_t emitted; // a measure of the graph's size
    bool removed_edges;
    bool lowered; // no high-level operation may be made
} Emitter;

typedef struct Test {
    Relation relation;
    Node *left, *right;
} Test;

typedef struct Fact {
    struct Fact *next;
    Block *block; // it holds in the blocks that this one dominates
    Node *other;  // if set, the value has `relation` to it; otherwise the value has `type`
    Relation relation;
    bool from_class_test;
    Type type;
} Fact;

static inline Test test_of(const Node *node) { return (Test){node->relation, node->inputs[0], node->inputs[1]}; }
static inline Test test_negated(Test test) {
    return (Test){relation_negated(test.relation, test.left->kind), test.left, test.right};
}
static inline Test test_swapped(Test test) { return (Test){relation_swapped(test.relation), test.right, test.left}; }

// facts.c
Type type_in(const Node *node, const Block *block); // at the end of what the block has so far
static inline Type type_here(const Emitter *emitter, const Node *node) { return type_in(node, emitter->block); }
Node *only_value_of(Emitter *emitter, Kind kind, Type type); // or null
Node *sharpened(Emitter *emitter, Node *node);               // a constant, if the facts leave it one value
void learn_type(Emitter *emitter, Node *node, Type type);
void learn_test(Emitter *emitter, Test test);
Verdict decide(Emitter *emitter, Test *test); // also makes the test canonical

// fold.c. Gives a simpler value for a node that is in no block yet, or null; it may also change the node.
Node *fold(Emitter *emitter, Node *node);

// emitter.c
void emitter_start(Emitter *emitter, Compilation *compilation); // in the entry block
void emitter_enter(Emitter *emitter, Block *block);             // all of its predecessors are complete
void emitter_enter_loop(Emitter *emitter, Block *header, uint64_t written_aliases);
void emitter_abandon(Emitter *emitter); // goes on in an unreachable block
static inline bool is_unreachable(const Emitter *emitter) { return emitter->block->unreachable; }

Node *emit_node(Emitter *emitter, Node *node); // gives its value
Node *emit_phi(Emitter *emitter, Node *phi);
Node *emit_loop_phi(Emitter *emitter, Node *phi);   // its back edge is not looked at
void emit_terminator(Emitter *emitter, Node *node); // one without successors
#define EMIT(emitter, operation, kind, ...) \
    emit_node(emitter, node_new((emitter)->graph, operation, kind, NODE_LIST(__VA_ARGS__)))
Node *emit_with_constant(Emitter *emitter, Operation operation, Node *left, int64_t right);
Node *emit_narrow(Emitter *emitter, Node *value, Kind kind); // as a store and a load of that kind would
Node *emit_widened(Emitter *emitter, Node *integer);         // to a long, if it is an int
Node *emit_select(Emitter *emitter, Test test, Node *if_true, Node *if_false);
Node *emit_truth(Emitter *emitter, Test test); // 1 or 0
void emit_guard(Emitter *emitter, Test test, TrapReason reason, FrameState *state);
void emit_deoptimize(Emitter *emitter, TrapReason reason, bool keeps_code, FrameState *state);
Node *emit_leaf_call(Emitter *emitter, const void *function, Kind result, uint64_t written_aliases, unsigned count,
                     Node *const *arguments);

// Ends the block with a branch. Goes on where the test holds, and gives the block where it does not. To go on there
// later, assign it to `emitter->block`.
Block *emit_fork(Emitter *emitter, Test test, float probability);
Block *emitter_add_successor(Emitter *emitter, Block *from, float probability); // and enters it

// The value table. A load that stands for what a store left behind has `replacement` set.
void emitter_forget_value(Emitter *emitter, const Node *node); // in every block
void emitter_add_value(Emitter *emitter, Node *node);

// Emits every node of the graph again. `replace` may emit other nodes for one, and gives its value, or the node itself
// to have it emitted.
void emitter_rewrite(Emitter *emitter, Node *(*replace)(Emitter *emitter, Node *node));
void refine_loop_phis(Block *header); // once its latch is complete
