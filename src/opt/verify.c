// Checks what ir.h promises of a graph, so that a fault is caught in the pass that made it.
#include "opt/graph.h"

#include "model/names.h"
#include "opt/type.h"

typedef struct Verifier {
    Graph *graph;
    const char *pass;
    const Node *node;
    uint32_t seen; // the mark of the nodes that have been passed
} Verifier;

static _Noreturn void fail(const Verifier *verifier, const char *promise) {
    Text text = {0};
    node_print(&text, verifier->node);
    FATAL("after the pass '%s' on %s, %s does not hold at %s", verifier->pass,
          method_external_name(verifier->graph->method), promise, text_string(&text));
}
#define EXPECT(condition) ((condition) ? (void)0 : fail(verifier, #condition))

static void verify_use(Verifier *verifier, const Node *value, const Block *block, bool is_at_end) {
    EXPECT(value && !value->replacement && value->kind != KIND_VOID && value->operation != IR_VIRTUAL);
    if (node_has(value, IS_CONSTANT)) return;
    const Block *home = value->block;
    EXPECT(home && home->index < verifier->graph->blocks.count && verifier->graph->blocks.items[home->index] == home);
    EXPECT(block_dominates(home, block) && (is_at_end || value->mark == verifier->seen));
}

static void verify_state_value(Verifier *verifier, Node *value, uint32_t mark) {
    if (!value) return;
    if (!is_state_part(value)) return verify_use(verifier, value, verifier->node->block, false);
    if (value->mark == mark) return;
    value->mark = mark;
    for (unsigned i = 0; i < value->input_count; i++) {
        EXPECT(value->operation == IR_LOCALS ||
               value->inputs[i]->kind == kind_on_stack(value->virtual->fields[i].kind));
        verify_state_value(verifier, value->inputs[i], mark);
    }
}

static void verify_state(Verifier *verifier, const Node *node) {
    bool needs_state = node_has(node, IS_SAFEPOINT) || node->operation == IR_GUARD ||
                       node->operation == IR_DEOPTIMIZE || node->operation == IR_CHECKPOINT;
    EXPECT(needs_state == (node->state != NULL));
    uint32_t mark = graph_new_mark(verifier->graph);
    for (const FrameState *state = node->state; state; state = state->caller) {
        EXPECT(state->caller ? state->caller->in_progress : state->method == verifier->graph->method);
        for (unsigned i = 0; i <= state->slot_count; i++) verify_state_value(verifier, state->values[i], mark);
    }
}

static void verify_kinds(Verifier *verifier, const Node *node) {
    Operation operation = node->operation;
    Node *const *inputs = node->inputs;
    if (operation == IR_GUARD || operation == IR_BRANCH || operation == IR_SELECT)
        EXPECT(inputs[0]->kind == inputs[1]->kind);
    if (operation == IR_SELECT) EXPECT(inputs[2]->kind == node->kind && inputs[3]->kind == node->kind);
    if (operation == IR_PHI || (operation >= IR_ADD && operation <= IR_XOR))
        for (unsigned i = 0; i < node->input_count; i++) EXPECT(inputs[i]->kind == node->kind);
    if (operation == IR_STORE) EXPECT(inputs[2]->kind == kind_on_stack(node->access.kind));
    if (kind_is_integer(node->kind))
        EXPECT(node->type.minimum <= node->type.maximum && range_within(node->type, type_of_kind(node->kind)));
}

static void verify_edges(Verifier *verifier, const Block *block) {
    const Node *last = verifier->node = block->last;
    unsigned count = block->successors.count;
    EXPECT(last->operation == IR_JUMP                                    ? count == 1
           : last->operation == IR_BRANCH || last->operation == IR_CATCH ? count == 2
           : last->operation == IR_SWITCH                                ? count > 1
                                                                         : count == 0);
    if (last->operation == IR_CATCH)
        EXPECT(last->previous->operation == IR_CALL || last->previous->operation == IR_CALL_RUNTIME);
    FOR_EACH_IN(successor, block->successors) {
        unsigned position = block_predecessor_index(successor, block);
        EXPECT(count == 1 || successor->predecessors.count == 1);
        EXPECT(successor->index > block->index ||
               (block_is_loop_header(successor) && position == 1 && block_dominates(successor, block)));
    }
    if (block->loop) EXPECT(loop_contains(block->loop, block));
}

void graph_verify(Graph *graph, const char *after_pass) {
    Verifier *verifier = &(Verifier){graph, after_pass, NULL, graph_new_mark(graph)};
    FOR_EACH_BLOCK(block, graph) {
        FOR_EACH_NODE(node, block) {
            verifier->node = node;
            bool is_phi = node->operation == IR_PHI;
            EXPECT(node->block == block && !node->replacement &&
                   node_has(node, IS_TERMINATOR) == (node == block->last));
            if (is_phi)
                EXPECT(node->input_count == block->predecessors.count &&
                       (!node->previous || node->previous->operation == IR_PHI));
            for (unsigned i = 0; i < node->input_count; i++)
                verify_use(verifier, node->inputs[i], is_phi ? block->predecessors.items[i] : block, is_phi);
            verify_kinds(verifier, node);
            verify_state(verifier, node);
            node->mark = verifier->seen;
        }
        verify_edges(verifier, block);
    }
}
