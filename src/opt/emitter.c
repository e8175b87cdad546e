#include "opt/emitter.h"

#include "opt/memory.h"
#include "opt/passes.h"

#include <string.h>

enum { FIRST_VALUE_CAPACITY = 256, MOST_PURE_INPUTS = 4, MOST_VALUES_TRIED = 24 };

void emitter_start(Emitter *emitter, Compilation *compilation) {
    Graph *graph = &compilation->graph;
    uint32_t capacity = FIRST_VALUE_CAPACITY;
    while (capacity < graph->node_count / 4) capacity *= 2;
    *emitter = (Emitter){.compilation = compilation,
                         .graph = graph,
                         .block = graph->entry,
                         .values = ARENA_NEW_ARRAY(graph->arena, Node *, capacity),
                         .value_mask = capacity - 1};
    memory_start(emitter);
}

static uint32_t value_hash(const Node *node) {
    uint64_t hash = node->operation + (node->operation == IR_LOAD ? (uint64_t)node->access.offset << 8 : 0);
    for (unsigned i = 0; i < node->input_count; i++) hash = hash * 1000003 + node->inputs[i]->id;
    return hash_word(hash);
}

static bool have_same_value(const Node *first, const Node *second) {
    if (first->operation != second->operation || first->kind != second->kind || first->relation != second->relation)
        return false;
    for (unsigned i = 0; i < first->input_count; i++)
        if (first->inputs[i] != second->inputs[i]) return false;
    if (first->operation != IR_LOAD) return first->bits == second->bits;
    return first->memory == second->memory && first->access.offset == second->access.offset &&
           first->access.kind == second->access.kind && first->access.shift == second->access.shift;
}

// A chain has its newest node first. It is long only where many blocks compute one value and do not dominate each
// other.
static Node *find_value(Emitter *emitter, const Node *node) {
    Node *each = emitter->values[value_hash(node) & emitter->value_mask];
    for (unsigned tried = 0; each && tried < MOST_VALUES_TRIED; tried++, each = each->same_hash)
        if (each->block && have_same_value(each, node) && block_dominates(each->block, emitter->block))
            return node_resolved(each);
    return NULL;
}

void emitter_forget_value(Emitter *emitter, const Node *node) {
    for (Node **link = &emitter->values[value_hash(node) & emitter->value_mask]; *link;) {
        if (have_same_value(*link, node))
            *link = (*link)->same_hash;
        else
            link = &(*link)->same_hash;
    }
}

static void move_first(Node **from, Node **to) {
    Node *node = *from;
    *from = node->same_hash;
    node->same_hash = *to;
    *to = node;
}

static void grow_values(Emitter *emitter) {
    uint32_t old_capacity = emitter->value_mask + 1;
    Node **old = emitter->values;
    emitter->value_mask = 4 * old_capacity - 1;
    emitter->values = ARENA_NEW_ARRAY(emitter->graph->arena, Node *, emitter->value_mask + 1);
    for (uint32_t i = 0; i < old_capacity; i++) {
        Node *oldest = NULL;
        while (old[i]) move_first(&old[i], &oldest);
        while (oldest) move_first(&oldest, &emitter->values[value_hash(oldest) & emitter->value_mask]);
    }
}

void emitter_add_value(Emitter *emitter, Node *node) {
    if (++emitter->value_count > emitter->value_mask) grow_values(emitter);
    Node **chain = &emitter->values[value_hash(node) & emitter->value_mask];
    node->same_hash = *chain;
    *chain = node;
}

static void place(Emitter *emitter, Node *node) {
    block_append(emitter->block, node);
    node->serial = ++emitter->serial;
    emitter->emitted++;
}

// What the two sides of a test knew of the tested value holds again where they meet.
static void merge_facts(Emitter *emitter, Block *block) {
    const Node *branch = block->dominator->last;
    if (branch->operation != IR_BRANCH || !branch->inputs[0]->facts) return;
    Node *tested = branch->inputs[0];
    Type type = type_in(tested, block->predecessors.items[0]);
    FOR_EACH_IN(predecessor, block->predecessors) type = type_union(tested->kind, type, type_in(tested, predecessor));
    learn_type(emitter, tested, type);
}

void emitter_enter(Emitter *emitter, Block *block) {
    Block *first = block->predecessors.items[0], *dominator = first;
    emitter->block = block;
    if (block->predecessors.count > 1) {
        block->frequency = 0;
        FOR_EACH_IN(predecessor, block->predecessors) {
            dominator = common_dominator(dominator, predecessor);
            block->frequency += predecessor->frequency;
        }
    }
    block_set_dominator(block, dominator);
    memory_enter(emitter);
    if (block->predecessors.count > 1) {
        merge_facts(emitter, block);
    } else if (first->last->operation == IR_BRANCH) {
        Test test = test_of(first->last);
        learn_test(emitter, first->successors.items[0] == block ? test : test_negated(test));
    }
}

void emitter_enter_loop(Emitter *emitter, Block *header, uint64_t written_aliases) {
    emitter->block = header;
    block_set_dominator(header, header->predecessors.items[0]);
    memory_enter_loop(emitter, written_aliases);
}

static Block *unreachable_block(Emitter *emitter) {
    Block *block = block_new(emitter->graph);
    block->unreachable = true;
    block->memory = emitter->block->memory;
    block_set_dominator(block, emitter->block);
    return block;
}

void emitter_abandon(Emitter *emitter) { emitter->block = unreachable_block(emitter); }

void emit_terminator(Emitter *emitter, Node *node) {
    block_disconnect(emitter->block);
    emitter->removed_edges = true;
    place(emitter, node);
    emitter_abandon(emitter);
}

void emit_deoptimize(Emitter *emitter, TrapReason reason, bool keeps_code, FrameState *state) {
    Node *node = node_new(emitter->graph, IR_DEOPTIMIZE, KIND_VOID, 0, NULL);
    node->trap.reason = reason;
    node->trap.keeps_code = keeps_code;
    node->state = state;
    emit_terminator(emitter, node);
}

static void set_test(Node *node, Test test) {
    node->relation = test.relation;
    node->inputs[0] = test.left;
    node->inputs[1] = test.right;
}

static Verdict decide_node(Emitter *emitter, Node *node) {
    Test test = test_of(node);
    Verdict verdict = decide(emitter, &test);
    set_test(node, test);
    return verdict;
}

static void emit_guard_node(Emitter *emitter, Node *guard) {
    Verdict verdict = decide_node(emitter, guard);
    if (verdict == NEVER) emit_deoptimize(emitter, guard->trap.reason, guard->trap.keeps_code, guard->state);
    if (verdict != SOMETIMES) return;
    place(emitter, guard);
    learn_test(emitter, test_of(guard));
}

static void infer_type(Emitter *emitter, Node *node) {
    Type operands[MOST_PURE_INPUTS];
    for (unsigned i = 0; i < node->input_count; i++) operands[i] = type_here(emitter, node->inputs[i]);
    node->type = type_intersection(node->kind, node->type, type_of_result(node, operands));
}

static Node *emit_value(Emitter *emitter, Node *node) {
    if (node->operation != IR_LOAD || node->access.alias == array_alias(KIND_REFERENCE)) infer_type(emitter, node);
    Node *value = only_value_of(emitter, node->kind, node->type);
    if (!value) value = find_value(emitter, node);
    if (value) return value;
    place(emitter, node);
    emitter_add_value(emitter, node);
    return node;
}

Node *emit_node(Emitter *emitter, Node *node) {
    node->facts = NULL;
    node->block = NULL;
    for (unsigned i = 0; i < node->input_count; i++) node->inputs[i] = sharpened(emitter, node->inputs[i]);
    if (node->operation == IR_GUARD) {
        emit_guard_node(emitter, node);
        return node;
    }
    if (node->operation == IR_SELECT) {
        Verdict verdict = decide_node(emitter, node);
        if (verdict != SOMETIMES) return node->inputs[verdict == ALWAYS ? 2 : 3];
    }
    Node *folded = is_access(node) ? memory_fold(emitter, node) : fold(emitter, node);
    if (folded) return folded;
    if (node_has(node, IS_PURE) || (node->operation == IR_LOAD && !(node->access.flags & ACCESS_ORDERED)))
        return emit_value(emitter, node);
    place(emitter, node);
    memory_note(emitter, node);
    if (node->operation == IR_NEW_ARRAY) learn_type(emitter, node->inputs[1], type_range(0, ARRAY_MAXIMUM_LENGTH));
    return node;
}

Node *emit_with_constant(Emitter *emitter, Operation operation, Node *left, int64_t right) {
    bool is_shift = operation >= IR_SHIFT_LEFT && operation <= IR_ROTATE_RIGHT;
    return EMIT(emitter, operation, left->kind, left,
                constant_of(emitter->graph, is_shift ? KIND_INT : left->kind, right));
}

Node *emit_narrow(Emitter *emitter, Node *value, Kind kind) {
    if (kind == KIND_BOOLEAN) return emit_with_constant(emitter, IR_AND, value, 1);
    if (kind == kind_on_stack(kind)) return value;
    Node *node = node_new(emitter->graph, IR_NARROW, KIND_INT, 1, &value);
    node->narrow_kind = kind;
    return emit_node(emitter, node);
}

Node *emit_widened(Emitter *emitter, Node *integer) {
    return integer->kind == KIND_LONG ? integer : EMIT(emitter, IR_CONVERT, KIND_LONG, integer);
}

Node *emit_select(Emitter *emitter, Test test, Node *if_true, Node *if_false) {
    Node *node =
        node_new(emitter->graph, IR_SELECT, if_true->kind, NODE_LIST(test.left, test.right, if_true, if_false));
    node->relation = test.relation;
    return emit_node(emitter, node);
}

Node *emit_truth(Emitter *emitter, Test test) {
    return emit_select(emitter, test, constant_int(emitter->graph, 1), constant_int(emitter->graph, 0));
}

void emit_guard(Emitter *emitter, Test test, TrapReason reason, FrameState *state) {
    Node *guard = node_new(emitter->graph, IR_GUARD, KIND_VOID, 2, NULL);
    set_test(guard, test);
    guard->trap.reason = reason;
    guard->state = state;
    emit_node(emitter, guard);
}

Node *emit_leaf_call(Emitter *emitter, const void *function, Kind result, uint64_t written_aliases, unsigned count,
                     Node *const *arguments) {
    Node *call = node_new(emitter->graph, IR_CALL_LEAF, result, count, arguments);
    call->function = function;
    call->written_aliases = written_aliases;
    return emit_node(emitter, call);
}

Block *emitter_add_successor(Emitter *emitter, Block *from, float probability) {
    Block *block = block_new(emitter->graph);
    block->unreachable = from->unreachable;
    block->probability = probability;
    block->frequency = from->frequency * probability;
    block_connect(emitter->graph, from, block);
    emitter_enter(emitter, block);
    return block;
}

Block *emit_fork(Emitter *emitter, Test test, float probability) {
    Block *from = emitter->block;
    Verdict verdict = decide(emitter, &test);
    if (verdict == ALWAYS) return unreachable_block(emitter);
    if (verdict == NEVER) {
        emitter_abandon(emitter);
        return from;
    }
    Node *branch = node_new(emitter->graph, IR_BRANCH, KIND_VOID, 2, NULL);
    set_test(branch, test);
    place(emitter, branch);
    Block *if_true = emitter_add_successor(emitter, from, probability);
    Block *if_false = emitter_add_successor(emitter, from, 1 - probability);
    emitter->block = if_true;
    return if_false;
}

static Type type_of_incoming(const Node *phi) {
    Type type = phi->type;
    bool is_first = true;
    for (unsigned i = 0; i < phi->input_count; i++) {
        if (phi->inputs[i] == phi) continue;
        Type incoming = type_in(phi->inputs[i], phi->block->predecessors.items[i]);
        type = is_first ? incoming : type_union(phi->kind, type, incoming);
        is_first = false;
    }
    return type;
}

// A counter whose step is seen not to wrap moves one way from its start. A sum that wraps upward lands within a step of
// the least value, and the other way round.
static Type range_of_counter(const Node *phi) {
    Type all = type_of_kind(phi->kind), start = type_in(phi->inputs[0], phi->block->predecessors.items[0]);
    const Node *next = phi->inputs[1];
    if (!has_constant_operand(next, IR_ADD) || next->inputs[0] != phi) return all;
    int64_t step = next->inputs[1]->bits;
    Type stepped = type_in(next, phi->block->predecessors.items[1]);
    if (step > 0 && stepped.minimum >= all.minimum + step) return type_range(start.minimum, all.maximum);
    if (step < 0 && stepped.maximum <= all.maximum + step) return type_range(all.minimum, start.maximum);
    return all;
}

void refine_loop_phis(Block *header) {
    if (header->predecessors.count != 2) return;
    FOR_EACH_PHI(phi, header) {
        node_resolve_inputs(phi);
        phi->type = type_intersection(phi->kind, phi->type, type_of_incoming(phi));
        if (kind_is_integer(phi->kind)) phi->type = type_intersection(phi->kind, phi->type, range_of_counter(phi));
    }
}

Node *emit_loop_phi(Emitter *emitter, Node *phi) {
    phi->facts = NULL;
    place(emitter, phi);
    return phi;
}

Node *emit_phi(Emitter *emitter, Node *phi) {
    emit_loop_phi(emitter, phi);
    node_resolve_inputs(phi);
    phi->type = type_intersection(phi->kind, phi->type, type_of_incoming(phi));
    bool merges_one_value = true;
    for (unsigned i = 1; i < phi->input_count; i++) merges_one_value &= phi->inputs[i] == phi->inputs[0];
    Node *only = merges_one_value ? phi->inputs[0] : only_value_of(emitter, phi->kind, phi->type);
    if (only) node_replace(phi, only);
    return only ? only : phi;
}

static void rewrite_terminator(Emitter *emitter, Node *node) {
    unsigned successor_count = emitter->block->successors.count;
    place(emitter, node);
    if (node->operation == IR_BRANCH) {
        Verdict verdict = decide_node(emitter, node);
        if (verdict != SOMETIMES) block_keep_successor(emitter->block, verdict == NEVER);
    } else if (node->operation == IR_SWITCH && is_constant(node->inputs[0]) &&
               (uint64_t)node->inputs[0]->bits < node->table.count) {
        block_keep_successor(emitter->block, node->table.successors[node->inputs[0]->bits]);
    }
    emitter->removed_edges |= emitter->block->successors.count != successor_count;
}

static void rewrite_block(Emitter *emitter, Block *block, Node *(*replace)(Emitter *, Node *)) {
    Node *first = block->first;
    block->first = block->last = NULL;
    for (Node *node = first, *next; node && !is_unreachable(emitter); node = next) {
        next = node->next;
        emitter->graph->origin = node->origin;
        if (node->operation == IR_PHI) {
            (block_is_loop_header(block) ? emit_loop_phi : emit_phi)(emitter, node);
            continue;
        }
        node_resolve_inputs(node);
        if (node_has(node, IS_TERMINATOR)) {
            rewrite_terminator(emitter, node);
            continue;
        }
        Node *value = replace ? replace(emitter, node) : node;
        if (value == node) value = emit_node(emitter, node);
        if (value == node || node->kind == KIND_VOID) continue;
        node->replacement = value;
        node->block = NULL;
        learn_type(emitter, value, node->type);
    }
}

void emitter_rewrite(Emitter *emitter, Node *(*replace)(Emitter *emitter, Node *node)) {
    Graph *graph = emitter->graph;
    memory_summarize_loops(graph);
    FOR_EACH_BLOCK(block, graph) {
        if (block != graph->entry) {
            // A dead block is cut off when its turn comes, so only a back edge can lead from one.
            block->unreachable = !block->predecessors.count || block->predecessors.items[0]->index >= block->index;
            if (block->unreachable) {
                block_disconnect(block);
                continue;
            }
            if (block_is_loop_header(block))
                emitter_enter_loop(emitter, block, block->loop->written_aliases);
            else
                emitter_enter(emitter, block);
        }
        rewrite_block(emitter, block, replace);
    }
    graph->origin = NULL;
    VECTOR_FOR_EACH (loop, &graph->loops) refine_loop_phis((*loop)->header);
}

bool pass_simplify(Compilation *compilation) {
    Emitter emitter;
    emitter_start(&emitter, compilation);
    emitter_rewrite(&emitter, NULL);
    return true;
}
