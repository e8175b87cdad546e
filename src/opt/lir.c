#include "opt/lir.h"

#include "heap/mutator.h"
#include "model/well_known.h"

Lir lir_make(Graph *graph) {
    Arena *arena = graph->arena;
    Lir lir = {.graph = graph, .arena = arena, .states.arena = arena, .collected.arena = arena, .settled.arena = arena};
    lir.blocks = ARENA_NEW_ARRAY(arena, LirBlock, graph->blocks.count);
    lir.variables = ARENA_NEW_ARRAY(arena, Variable *, graph->node_count);
    lir.stays_narrow = bit_set_make(arena, graph->node_count);
    FOR_EACH_BLOCK(block, graph) { lir_block(&lir, block)->block = block; }
    return lir;
}

Variable *lir_new_variable(Lir *lir, Kind kind) {
    Variable *variable = ARENA_NEW(lir->arena, Variable);
    variable->kind = kind;
    variable->hint = variable->location = variable->home = IN_MEMORY;
    return variable;
}

// The node that has the very bits of this one, which then needs no instruction. An int is zero-extended wherever it is.
static const Node *node_same_bits(const Node *node) {
    while (node->operation == IR_ZERO_EXTEND || node->operation == IR_CONVERT) {
        const Node *input = node->inputs[0];
        if (kind_is_floating(node->kind) || kind_is_floating(input->kind) || node_has(input, IS_CONSTANT)) break;
        if (node->operation == IR_CONVERT && (input->type.minimum < 0 || input->type.maximum > INT32_MAX)) break;
        node = input;
    }
    return node;
}

Variable *lir_variable(Lir *lir, const Node *node) {
    node = node_same_bits(node);
    Variable **variable = &lir->variables[node->id];
    if (!*variable) {
        *variable = lir_new_variable(lir, bit_set_contains(lir->stays_narrow, node->id) ? KIND_INT : node->kind);
        if (node_has(node, IS_CONSTANT)) (*variable)->constant = node;
    }
    return *variable;
}

static void collect_variables(Lir *lir, LirState *state, Node *value, uint32_t mark) {
    if (!value || node_has(value, IS_CONSTANT) || value->mark == mark) return;
    if (value->operation == IR_LOCALS) {
        state->part_count++;
        return;
    }
    value->mark = mark;
    if (value->operation != IR_VIRTUAL) {
        VECTOR_PUSH(&lir->collected, lir_variable(lir, value));
        return;
    }
    state->names_objects = true;
    for (uint32_t index = 0; index < value->input_count; index++)
        collect_variables(lir, state, value->inputs[index], mark);
}

static void collect_values(Lir *lir, LirState *state, Node *const *values, uint32_t count) {
    uint32_t mark = graph_new_mark(lir->graph);
    lir->collected.count = 0;
    for (uint32_t index = 0; index < count; index++) collect_variables(lir, state, values[index], mark);
    state->variable_count = state->tracked_count = lir->collected.count;
    state->variables = arena_duplicate(lir->arena, lir->collected.items, lir->collected.count * sizeof(Variable *));
    if (!state->part_count) return;
    lir->has_bundles = true;
    LirState **part = state->parts = ARENA_NEW_ARRAY(lir->arena, LirState *, state->part_count);
    for (uint32_t index = 0; index < count; index++)
        if (values[index] && values[index]->operation == IR_LOCALS) *part++ = lir_bundle(lir, values[index]);
}

LirState *lir_bundle(Lir *lir, const Node *bundle) {
    void **known = hash_table_slot(&lir->states, bundle);
    if (*known) return *known;
    LirState *made = *known = ARENA_NEW(lir->arena, LirState);
    collect_values(lir, made, bundle->inputs, bundle->input_count);
    return made;
}

LirState *lir_state(Lir *lir, const FrameState *state) {
    if (!state) return NULL;
    void **known = hash_table_slot(&lir->states, state);
    if (*known) return *known;
    LirState *made = *known = ARENA_NEW(lir->arena, LirState);
    collect_values(lir, made, state->values, state->slot_count + 1);
    made->caller = lir_state(lir, state->caller);
    return made;
}

void lir_insert(LirBlock *block, Instruction *instruction, Instruction *before) {
    instruction->next = before;
    instruction->previous = before ? before->previous : block->last;
    *(instruction->previous ? &instruction->previous->next : &block->first) = instruction;
    *(before ? &before->previous : &block->last) = instruction;
    if (instruction->result) {
        instruction->result->block = block;
        instruction->result->definition = instruction;
    }
}

bool load_may_be_weak(const Node *load) {
    if (!barrier_layout.is_concurrent || load->access.kind != KIND_REFERENCE) return false;
    if (load->access.field) return field_is_referent(load->access.field);
    const Class *holder = load->inputs[0]->type.class;
    return (load->access.flags & ACCESS_UNSAFE) && !(holder && class_is_array(holder));
}
