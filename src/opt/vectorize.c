// Runs most trips of a simple loop on vectors, in a node before it. The loop stays, and does the trips that are left.
//
// The loop must be a straight line that counts up by one, with no check but its bound, so every access of every trip is
// known to be in range. Its other phis must be counters too, but for one reduction of integers, whose order does not
// matter.
#include "opt/loops.h"
#include "opt/memory.h"
#include "opt/passes.h"
#include "opt/vector_loop.h"

#define LEAST_TRIPS 12.0f
enum { MOST_LOOP_NODES = 96, FIRST_OPERAND = 2 };

typedef struct Vectorizer {
    Emitter *emitter; // at the end of the preheader
    Loop *loop;
    Bound bound;
    Node *accumulator;
    VECTOR(Node *) nodes; // of the loop, in order
    Kind narrow_kind;     // that of all lanes, if no bits above it matter
    uint32_t needed_mark;
    HashTable steps; // by node: its step plus one
    VectorLoop *program;
    Node *inputs[MOST_VECTOR_INPUTS];
    unsigned input_count;
    bool failed;
} Vectorizer;

static unsigned size_of(Kind kind) { return 1u << object_model.element_shift[kind]; }

static bool is_element_access(const Node *node) {
    return (node->operation == IR_LOAD || node->operation == IR_STORE) && is_array_alias(node->access.alias) &&
           node->access.kind != KIND_REFERENCE && !(node->access.flags & (ACCESS_UNSAFE | ACCESS_ORDERED));
}

// False unless the loop has the right shape.
static bool list_nodes(Vectorizer *vectorizer) {
    Loop *loop = vectorizer->loop;
    unsigned tests = 0;
    BlockList blocks = loop_blocks(vectorizer->emitter->graph, loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_NODE(node, block) {
        Operation operation = node->operation;
        if (operation == IR_BRANCH || operation == IR_GUARD) {
            tests++;
        } else if (operation == IR_PHI) {
            if (counter_step(loop, node)) continue;
            if (vectorizer->accumulator || block != loop->header || !kind_is_integer(node->kind)) return false;
            vectorizer->accumulator = node;
        } else if (node_has(node, IS_PURE) || is_element_access(node)) {
            if (operation == IR_STORE && !tests) return false;
            VECTOR_PUSH(&vectorizer->nodes, node);
        } else if (operation != IR_JUMP && operation != IR_POLL && operation != IR_CHECKPOINT) {
            return false;
        }
    }
    return tests == 1 && vectorizer->nodes.count <= MOST_LOOP_NODES;
}

static uint8_t add_input(Vectorizer *vectorizer, Node *node) {
    for (unsigned index = FIRST_OPERAND; index < vectorizer->input_count; index++)
        if (vectorizer->inputs[index] == node) return (uint8_t)index;
    vectorizer->failed |= vectorizer->input_count == MOST_VECTOR_INPUTS;
    if (vectorizer->failed) return 0;
    vectorizer->inputs[vectorizer->input_count] = node;
    return (uint8_t)vectorizer->input_count++;
}

static uint8_t add_step(Vectorizer *vectorizer, VectorStep step) {
    VectorLoop *program = vectorizer->program;
    vectorizer->failed |= program->step_count == MOST_VECTOR_STEPS;
    if (vectorizer->failed) return 0;
    program->steps[program->step_count] = step;
    return (uint8_t)program->step_count++;
}

static Kind lane_kind(const Vectorizer *vectorizer, Kind kind) {
    return vectorizer->narrow_kind ? vectorizer->narrow_kind : kind;
}

static uint8_t broadcast(Vectorizer *vectorizer, Operation operation, Node *value) {
    VectorStep step = {operation, lane_kind(vectorizer, value->kind), .operands = {NO_STEP, NO_STEP},
                       .input = add_input(vectorizer, value)};
    for (unsigned index = 0; index < vectorizer->program->step_count; index++) {
        const VectorStep *other = &vectorizer->program->steps[index];
        if (operation == IR_PARAMETER && other->operation == operation && other->input == step.input)
            return (uint8_t)index;
    }
    return add_step(vectorizer, step);
}

static uint8_t step_of(Vectorizer *vectorizer, Node *node) {
    if (is_invariant(vectorizer->loop, node)) return broadcast(vectorizer, IR_PARAMETER, node);
    uintptr_t known = (uintptr_t)hash_table_get(&vectorizer->steps, node);
    vectorizer->failed |= !known;
    return (uint8_t)(known - 1);
}

// What a narrow store is given, without the narrowing that it does anyway.
static Node *stored_value(const Node *store) {
    Node *value = store->inputs[2];
    while (value->operation == IR_NARROW && size_of(value->narrow_kind) >= size_of(store->access.kind))
        value = value->inputs[0];
    return value;
}

static void need(Vectorizer *vectorizer, Node *node) {
    if (is_invariant(vectorizer->loop, node) || node->mark == vectorizer->needed_mark) return;
    node->mark = vectorizer->needed_mark;
    if (node->operation == IR_STORE) need(vectorizer, stored_value(node));
    for (unsigned index = 0; node_has(node, IS_PURE) && index < node->input_count; index++)
        need(vectorizer, node->inputs[index]);
}

// The low bits of these depend only on the low bits of their operands.
static bool wraps(const Node *node) {
    Operation operation = node->operation;
    return node->kind == KIND_INT && (operation == IR_ADD || operation == IR_SUBTRACT || operation == IR_MULTIPLY ||
                                      operation == IR_NEGATE || (operation >= IR_AND && operation <= IR_XOR));
}

static Kind find_narrow_kind(const Vectorizer *vectorizer) {
    Kind kind = KIND_NONE;
    VECTOR_FOR_EACH (each, &vectorizer->nodes) {
        const Node *node = *each;
        if (node->mark != vectorizer->needed_mark || wraps(node)) continue;
        if (!is_element_access(node) || (kind && size_of(kind) != size_of(node->access.kind))) return KIND_NONE;
        kind = node->access.kind;
    }
    bool is_narrow = kind && size_of(kind) < size_of(KIND_INT) && !vectorizer->accumulator;
    return is_narrow ? kind : KIND_NONE;
}

static Node *widened(Emitter *emitter, Node *value) {
    return value->kind == KIND_LONG ? value : EMIT(emitter, IR_CONVERT, KIND_LONG, value);
}

// Takes an index apart into the counter, a constant and the rest, which is a long or null. The sum does not wrap where
// it is used, since the checks before the loop were made in longs.
static bool split_index(Vectorizer *vectorizer, Node *index, int64_t *constant, Node **rest) {
    Emitter *emitter = vectorizer->emitter;
    Node *counter = vectorizer->bound.counter;
    if (index == counter) return true;
    if (counter_step(vectorizer->loop, index) == 1) {
        *rest = EMIT(emitter, IR_SUBTRACT, KIND_LONG, widened(emitter, index->inputs[0]),
                     widened(emitter, counter->inputs[0]));
        return true;
    }
    if (index->operation != IR_ADD && index->operation != IR_SUBTRACT) return false;
    bool is_first = index->operation == IR_ADD && is_invariant(vectorizer->loop, index->inputs[0]);
    Node *term = index->inputs[!is_first];
    if (!is_invariant(vectorizer->loop, term) || !split_index(vectorizer, index->inputs[is_first], constant, rest))
        return false;
    if (is_constant(term))
        *constant += index->operation == IR_ADD ? term->bits : -term->bits;
    else
        *rest = EMIT(emitter, index->operation, KIND_LONG, *rest ? *rest : constant_long(emitter->graph, 0),
                     widened(emitter, term));
    return true;
}

static uint8_t translate_access(Vectorizer *vectorizer, Node *node) {
    int64_t constant = 0;
    Node *rest = NULL;
    vectorizer->failed |=
        !is_invariant(vectorizer->loop, node->inputs[0]) || !split_index(vectorizer, node->inputs[1], &constant, &rest);
    int64_t offset = node->access.offset + constant * size_of(node->access.kind);
    vectorizer->failed |= offset < INT32_MIN / 2 || offset > INT32_MAX / 2;
    uint8_t value = node->operation == IR_STORE ? step_of(vectorizer, stored_value(node)) : NO_STEP;
    return add_step(vectorizer, (VectorStep){node->operation,
                                             lane_kind(vectorizer, kind_on_stack(node->access.kind)),
                                             node->access.kind,
                                             {value, NO_STEP},
                                             add_input(vectorizer, node->inputs[0]),
                                             rest ? add_input(vectorizer, rest) : 0,
                                             (int32_t)offset});
}

static uint8_t translate(Vectorizer *vectorizer, Node *node) {
    if (is_element_access(node)) return translate_access(vectorizer, node);
    Emitter *emitter = vectorizer->emitter;
    Operation operation = node->operation;
    Node *left = node->inputs[0], *right = node->input_count > 1 ? node->inputs[1] : NULL;
    Kind kind = node->kind;
    vectorizer->failed |= node->input_count > 2;
    if (operation == IR_REINTERPRET) return step_of(vectorizer, left);
    if (operation == IR_NEGATE && kind_is_integer(kind)) {
        operation = IR_SUBTRACT;
        right = left;
        left = constant_of(emitter->graph, kind, 0);
    } else if (operation == IR_NEGATE || operation == IR_ABSOLUTE) {
        uint64_t sign = UINT64_C(1) << (8 * size_of(kind) - 1);
        kind = kind == KIND_FLOAT ? KIND_INT : KIND_LONG;
        right = constant_of(emitter->graph, kind, (int64_t)(operation == IR_NEGATE ? sign : sign - 1));
        operation = operation == IR_NEGATE ? IR_XOR : IR_AND;
    } else if (operation >= IR_SHIFT_LEFT && operation <= IR_ROTATE_RIGHT) {
        vectorizer->failed |= !is_invariant(vectorizer->loop, right);
        if (vectorizer->failed) return 0;
        right = emit_with_constant(emitter, IR_AND, right, 8 * size_of(kind) - 1);
        if (kind == KIND_LONG) right = EMIT(emitter, IR_CONVERT, KIND_LONG, right);
    }
    uint8_t first = step_of(vectorizer, left), second = right ? step_of(vectorizer, right) : NO_STEP;
    return add_step(vectorizer,
                    (VectorStep){operation, lane_kind(vectorizer, kind), left->kind, {first, second}, 0, 0, 0});
}

static bool depends_on(const Vectorizer *vectorizer, const Node *node, Operation reduction) {
    if (node == vectorizer->accumulator) return true;
    bool continues = node->operation == reduction || (reduction == IR_ADD && node->operation == IR_SUBTRACT);
    return continues && !is_invariant(vectorizer->loop, node) && depends_on(vectorizer, node->inputs[0], reduction);
}

// Walks from the accumulator's next value back to it, and gives each operand that joins it to `visit`.
static bool walk_reduction(Vectorizer *vectorizer, void (*visit)(Vectorizer *vectorizer, Node *link, Node *operand)) {
    Node *link = vectorizer->accumulator->inputs[1];
    Operation reduction = vectorizer->program->reduction = link->operation == IR_SUBTRACT ? IR_ADD : link->operation;
    if (reduction != IR_ADD && reduction != IR_MINIMUM && reduction != IR_MAXIMUM &&
        !(reduction >= IR_AND && reduction <= IR_XOR))
        return false;
    while (link != vectorizer->accumulator) {
        bool continues = link->operation == reduction || (reduction == IR_ADD && link->operation == IR_SUBTRACT);
        if (!continues || is_invariant(vectorizer->loop, link)) return false;
        unsigned side = link->operation != IR_SUBTRACT && !depends_on(vectorizer, link->inputs[0], reduction);
        visit(vectorizer, link, link->inputs[!side]);
        link = link->inputs[side];
    }
    return true;
}

static void need_operand(Vectorizer *vectorizer, UNUSED Node *link, Node *operand) { need(vectorizer, operand); }

// The accumulator is the first step.
static void accumulate(Vectorizer *vectorizer, Node *link, Node *operand) {
    add_step(vectorizer,
             (VectorStep){link->operation, link->kind, link->kind, {0, step_of(vectorizer, operand)}, 0, 0, 0});
}

static Node *identity_of(Graph *graph, Operation reduction, Kind kind) {
    Type range = type_of_kind(kind);
    return constant_of(graph, kind,
                       reduction == IR_MINIMUM   ? range.maximum
                       : reduction == IR_MAXIMUM ? range.minimum
                                                 : -(reduction == IR_AND));
}

static bool build_program(Vectorizer *vectorizer) {
    VectorLoop *program = vectorizer->program;
    Node *accumulator = vectorizer->accumulator;
    if (accumulator && !walk_reduction(vectorizer, need_operand)) return false;
    VECTOR_FOR_EACH (node, &vectorizer->nodes)
        if ((*node)->operation == IR_STORE) need(vectorizer, *node);
    vectorizer->narrow_kind = find_narrow_kind(vectorizer);

    if (accumulator)
        broadcast(vectorizer, IR_PHI, identity_of(vectorizer->emitter->graph, program->reduction, accumulator->kind));
    VECTOR_FOR_EACH (node, &vectorizer->nodes) {
        if ((*node)->mark != vectorizer->needed_mark || vectorizer->failed) continue;
        uintptr_t step = translate(vectorizer, *node);
        hash_table_put(&vectorizer->steps, *node, (void *)(step + 1));
    }
    if (accumulator) walk_reduction(vectorizer, accumulate);

    unsigned widest = 1, accesses = 0;
    for (const VectorStep *step = program->steps; step < program->steps + program->step_count; step++) {
        widest = MAXIMUM(widest, size_of(step->kind));
        accesses += step->operation == IR_LOAD || step->operation == IR_STORE;
    }
    program->lanes = machine_vector_size() / widest;
    return !vectorizer->failed && accesses && machine_supports_vector_loop(program);
}

// Running trips together lets a later trip's `first` go before an earlier trip's `second`. That is wrong only if they
// touch the same element, which takes one array, and `first` behind `second` by less than a vector.
static Node *unless_they_overlap(Vectorizer *vectorizer, const VectorStep *first, const VectorStep *second,
                                 Node *count) {
    Emitter *emitter = vectorizer->emitter;
    Graph *graph = emitter->graph;
    Node *zero = constant_long(graph, 0);
    Node *ahead =
        EMIT(emitter, IR_SUBTRACT, KIND_LONG, second->index_input ? vectorizer->inputs[second->index_input] : zero,
             first->index_input ? vectorizer->inputs[first->index_input] : zero);
    ahead = emit_with_constant(emitter, IR_ADD, ahead,
                               (second->offset - first->offset) / (int32_t)size_of(first->other_kind) - 1);
    Node *if_same =
        emit_select(emitter, (Test){WHEN_BELOW, ahead, constant_long(graph, vectorizer->program->lanes)}, zero, count);
    if (if_same == count) return count;
    return emit_select(emitter, (Test){WHEN_EQUAL, vectorizer->inputs[first->input], vectorizer->inputs[second->input]},
                       if_same, count);
}

static Node *count_trips(Vectorizer *vectorizer, Node *start) {
    Emitter *emitter = vectorizer->emitter;
    const VectorLoop *program = vectorizer->program;
    Node *count = EMIT(emitter, IR_SUBTRACT, KIND_LONG, widened(emitter, vectorizer->bound.limit), start);
    count = emit_with_constant(emitter, IR_MAXIMUM, count, 0);
    if (!machine_has_vector_masks()) count = emit_with_constant(emitter, IR_AND, count, -(int64_t)program->lanes);
    const VectorStep *end = program->steps + program->step_count;
    for (const VectorStep *first = program->steps; first < end; first++)
        for (const VectorStep *second = first + 1; second < end; second++) {
            bool loads = first->operation == IR_LOAD || second->operation == IR_LOAD;
            unsigned stores = (first->operation == IR_STORE) + (second->operation == IR_STORE);
            if (stores + loads == 2 && array_alias(first->other_kind) == array_alias(second->other_kind))
                count = unless_they_overlap(vectorizer, first, second, count);
        }
    return count;
}

static void vectorize(Vectorizer *vectorizer) {
    Emitter *emitter = vectorizer->emitter;
    Loop *loop = vectorizer->loop;
    if (!find_bound(loop, &vectorizer->bound) || vectorizer->bound.step != 1 || !list_nodes(vectorizer)) return;
    emitter->block = loop_preheader(loop);
    if (!build_program(vectorizer)) return;

    Node *counter = vectorizer->bound.counter, *accumulator = vectorizer->accumulator;
    Node *start = widened(emitter, counter->inputs[0]), *count = count_trips(vectorizer, start);
    if (is_constant_of(count, 0)) return;
    vectorizer->inputs[0] = start;
    vectorizer->inputs[1] = EMIT(emitter, IR_ADD, KIND_LONG, start, count);
    Node *node = node_new(emitter->graph, IR_VECTOR_LOOP, accumulator ? accumulator->kind : KIND_VOID,
                          vectorizer->input_count, vectorizer->inputs);
    node->vector_loop = vectorizer->program;
    block_append(emitter->block, node);
    FOR_EACH_PHI(phi, loop->header) {
        if (phi == accumulator) continue;
        Node *gain = emit_with_constant(emitter, IR_MULTIPLY, count, counter_step(loop, phi));
        Node *reached = EMIT(emitter, IR_ADD, KIND_LONG, widened(emitter, phi->inputs[0]), gain);
        phi->inputs[0] = phi->kind == KIND_LONG ? reached : EMIT(emitter, IR_CONVERT, KIND_INT, reached);
    }
    if (accumulator)
        accumulator->inputs[0] =
            EMIT(emitter, vectorizer->program->reduction, accumulator->kind, accumulator->inputs[0], node);

    // The loop is now short.
    float repeat = machine_has_vector_masks() ? 0.1f : 0.75f;
    FOR_EACH_IN(successor, loop->header->successors) {
        if (loop->header->successors.count > 1)
            successor->probability = loop_contains(loop, successor) ? repeat : 1 - repeat;
    }
}

static bool is_candidate(const Loop *loop) {
    return !loop->has_inner_loop && loop->block_count <= 3 && loop->trips >= LEAST_TRIPS;
}

bool pass_vectorize(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    Emitter emitter = {0};
    VECTOR_FOR_EACH (loop, &graph->loops) {
        if (!machine_vector_size() || !is_candidate(*loop)) continue;
        if (!emitter.graph) emitter_start(&emitter, compilation);
        Vectorizer vectorizer = {&emitter,
                                 *loop,
                                 .nodes.arena = graph->arena,
                                 .needed_mark = graph_new_mark(graph),
                                 .steps.arena = graph->arena,
                                 .program = ARENA_NEW(graph->arena, VectorLoop),
                                 .input_count = FIRST_OPERAND};
        vectorize(&vectorizer);
    }
    return emitter.graph;
}
