// Runs most trips of a simple loop on vectors, in a node before it. The loop stays, and does the trips that are left.
//
// The loop must be a straight line that counts up by one, with no check but its bound, so every access of every trip is
// known to be in range. Its other phis must be counters too, but for one reduction of integers, whose order does not
// matter.
//
// A loop that stores nothing may also read by raw offsets, as buffers and memory segments do. If it has no other
// access, its counter may be a long and take larger steps.
#include "opt/loops.h"
#include "opt/memory.h"
#include "opt/passes.h"
#include "opt/vector_loop.h"

#define LEAST_TRIPS 12.0f
enum { MOST_LOOP_NODES = 96, FIRST_OPERAND = 2, MOST_LINEAR_DEPTH = 6, MOST_SLOPE = 1 << 16 };

typedef struct Vectorizer {
    Emitter *emitter; // at the end of the preheader
    Loop *loop;
    Bound bound;
    Node *start, *count; // longs: the first value of the vector loop's own counter, and the trips that it may do
    bool stores;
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

static bool is_raw_load(const Node *node) {
    return node->operation == IR_LOAD && (node->access.flags & (ACCESS_UNSAFE | ACCESS_ORDERED)) == ACCESS_UNSAFE &&
           node->access.kind != KIND_REFERENCE && !node->access.shift && node->inputs[1]->kind == KIND_LONG;
}

// Then the vector loop counts as the loop does. Otherwise it counts trips.
static bool counts_elements(const Bound *bound) { return bound->step == 1 && bound->counter->kind == KIND_INT; }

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
        } else if (node_has(node, IS_PURE) || is_element_access(node) || is_raw_load(node)) {
            if (operation == IR_STORE && !tests) return false;
            vectorizer->stores |= operation == IR_STORE;
            VECTOR_PUSH(&vectorizer->nodes, node);
        } else if (operation == IR_KEEP_ALIVE) {
            if (!is_invariant(loop, node->inputs[0])) return false;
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
    vectorizer->failed |= !counts_elements(&vectorizer->bound) || !is_invariant(vectorizer->loop, node->inputs[0]) ||
                          !split_index(vectorizer, node->inputs[1], &constant, &rest);
    int64_t offset = node->access.offset + constant * size_of(node->access.kind);
    vectorizer->failed |= offset < INT32_MIN / 2 || offset > INT32_MAX / 2;
    uint8_t value = node->operation == IR_STORE ? step_of(vectorizer, stored_value(node)) : NO_STEP;
    return add_step(vectorizer, (VectorStep){node->operation,
                                             lane_kind(vectorizer, kind_on_stack(node->access.kind)),
                                             node->access.kind,
                                             {value, NO_STEP},
                                             add_input(vectorizer, node->inputs[0]),
                                             rest ? add_input(vectorizer, rest) : 0,
                                             (int32_t)offset,
                                             false});
}

static void run_only_if(Vectorizer *vectorizer, Test test) {
    Emitter *emitter = vectorizer->emitter;
    vectorizer->count = emit_select(emitter, test, vectorizer->count, constant_long(emitter->graph, 0));
}

// The value of an integer on the first trip, and what it gains on each, modulo its width. Null if that is no constant.
static Node *first_value(Vectorizer *vectorizer, Node *node, unsigned depth, int64_t *slope) {
    Emitter *emitter = vectorizer->emitter;
    *slope = counter_step(vectorizer->loop, node);
    if (is_invariant(vectorizer->loop, node)) return node;
    if (*slope) return *slope > 0 && *slope <= MOST_SLOPE ? node->inputs[0] : NULL;
    if (!depth || !node_has(node, IS_PURE) || !kind_is_integer(node->inputs[0]->kind)) return NULL;
    Node *left = first_value(vectorizer, node->inputs[0], depth - 1, slope),
         *right = node->inputs[node->input_count - 1];
    if (!left) return NULL;
    if (node->operation == IR_CONVERT && node->kind == KIND_INT) return EMIT(emitter, IR_CONVERT, KIND_INT, left);
    if (node->operation == IR_CONVERT) { // which is linear only while the int does not wrap
        Node *first = widened(emitter, left),
             *gain = emit_with_constant(emitter, IR_MULTIPLY, vectorizer->count, *slope);
        run_only_if(vectorizer, (Test){WHEN_LESS_OR_EQUAL, EMIT(emitter, IR_ADD, KIND_LONG, first, gain),
                                       constant_long(emitter->graph, INT32_MAX)});
        return first;
    }
    int64_t right_slope;
    if (node->operation == IR_ADD && (right = first_value(vectorizer, right, depth - 1, &right_slope)))
        *slope += right_slope;
    else if (has_constant_operand(node, IR_SHIFT_LEFT) && (uint64_t)right->bits < 16)
        *slope <<= right->bits;
    else
        return NULL;
    return *slope <= MOST_SLOPE ? EMIT(emitter, node->operation, node->kind, left, right) : NULL;
}

static uint8_t translate_raw_load(Vectorizer *vectorizer, Node *load) {
    Emitter *emitter = vectorizer->emitter;
    Node *base = load->inputs[0];
    int64_t size = size_of(load->access.kind), slope;
    Node *first = first_value(vectorizer, load->inputs[1], MOST_LINEAR_DEPTH, &slope);
    vectorizer->failed |= !first || slope != size || vectorizer->stores || !is_invariant(vectorizer->loop, base);
    if (vectorizer->failed) return 0;
    Node *origin =
        EMIT(emitter, IR_SUBTRACT, KIND_LONG, emit_with_constant(emitter, IR_ADD, first, load->access.offset),
             emit_with_constant(emitter, IR_MULTIPLY, vectorizer->start, size));
    return add_step(vectorizer, (VectorStep){IR_LOAD,
                                             load->kind,
                                             load->access.kind,
                                             {NO_STEP, NO_STEP},
                                             add_input(vectorizer, base),
                                             add_input(vectorizer, origin),
                                             .is_raw = true});
}

static uint8_t combine(Vectorizer *vectorizer, Operation operation, Kind kind, uint8_t first, uint8_t second) {
    return add_step(vectorizer, (VectorStep){operation, kind, kind, .operands = {first, second}});
}

// Swaps neighbouring bytes, then neighbouring pairs, and so on.
static uint8_t translate_reverse_bytes(Vectorizer *vectorizer, Node *node) {
    Graph *graph = vectorizer->emitter->graph;
    Kind kind = node->kind;
    uint8_t value = step_of(vectorizer, node->inputs[0]);
    for (unsigned bits = 8; bits < 8 * size_of(kind); bits *= 2) {
        uint8_t distance = step_of(vectorizer, constant_of(graph, kind, bits));
        uint8_t down = combine(vectorizer, IR_SHIFT_RIGHT_UNSIGNED, kind, value, distance);
        if (2 * bits < 8 * size_of(kind)) {
            int64_t low_parts = (int64_t)(UINT64_MAX / ((UINT64_C(1) << bits) + 1));
            uint8_t mask =
                step_of(vectorizer, constant_of(graph, kind, kind == KIND_INT ? (int32_t)low_parts : low_parts));
            down = combine(vectorizer, IR_AND, kind, down, mask);
            value = combine(vectorizer, IR_AND, kind, value, mask);
        }
        value = combine(vectorizer, IR_OR, kind, down, combine(vectorizer, IR_SHIFT_LEFT, kind, value, distance));
    }
    return value;
}

static uint8_t translate(Vectorizer *vectorizer, Node *node) {
    if (is_element_access(node)) return translate_access(vectorizer, node);
    if (is_raw_load(node)) return translate_raw_load(vectorizer, node);
    if (node->operation == IR_REVERSE_BYTES) return translate_reverse_bytes(vectorizer, node);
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
                    (VectorStep){operation, lane_kind(vectorizer, kind), left->kind, .operands = {first, second}});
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
    combine(vectorizer, link->operation, link->kind, 0, step_of(vectorizer, operand));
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

// Trips that are sure to pass the bound, and after which the counter has not wrapped.
static void count_sure_trips(Vectorizer *vectorizer) {
    Emitter *emitter = vectorizer->emitter;
    const Bound *bound = &vectorizer->bound;
    Node *first = widened(emitter, bound->counter->inputs[0]), *limit = widened(emitter, bound->limit);
    Node *distance = emit_with_constant(emitter, IR_MAXIMUM, EMIT(emitter, IR_SUBTRACT, KIND_LONG, limit, first), 0);
    vectorizer->start = counts_elements(bound) ? first : constant_long(emitter->graph, 0);
    vectorizer->count = emit_with_constant(emitter, IR_SHIFT_RIGHT, distance, __builtin_ctz((unsigned)bound->step));
    if (bound->counter->kind == KIND_INT) return;
    vectorizer->count = emit_with_constant(emitter, IR_MINIMUM, vectorizer->count, INT32_MAX);
    run_only_if(vectorizer, (Test){WHEN_LESS, first, limit}); // the distance may have wrapped
}

static Node *count_trips(Vectorizer *vectorizer) {
    Emitter *emitter = vectorizer->emitter;
    const VectorLoop *program = vectorizer->program;
    Node *count = vectorizer->count;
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

static bool only_fills(const Vectorizer *vectorizer) {
    VECTOR_FOR_EACH (each, &vectorizer->nodes) {
        const Node *node = *each;
        if (node->operation == IR_LOAD ||
            (node->operation == IR_STORE && !is_invariant(vectorizer->loop, stored_value(node))))
            return false;
    }
    return vectorizer->stores && !vectorizer->accumulator;
}

static void vectorize(Vectorizer *vectorizer) {
    Emitter *emitter = vectorizer->emitter;
    Loop *loop = vectorizer->loop;
    if (!find_bound(loop, &vectorizer->bound) || !list_nodes(vectorizer)) return;
    int32_t step = vectorizer->bound.step;
    // One loop in the library fills the arrays of all its callers, so its profile says little of any one.
    bool is_mostly_short = loop->trips < LEAST_TRIPS;
    if (step < 0 || step & (step - 1) || (is_mostly_short && !only_fills(vectorizer))) return;
    emitter->block = loop_preheader(loop);
    count_sure_trips(vectorizer);
    if (is_mostly_short)
        run_only_if(vectorizer,
                    (Test){WHEN_GREATER, vectorizer->count, constant_long(emitter->graph, (int64_t)LEAST_TRIPS)});
    if (!build_program(vectorizer)) return;

    Node *accumulator = vectorizer->accumulator, *start = vectorizer->start, *count = count_trips(vectorizer);
    if (is_constant_of(count, 0)) return;
    vectorizer->inputs[0] = start;
    vectorizer->inputs[1] = EMIT(emitter, IR_ADD, KIND_LONG, start, count);
    Node *node = node_new(emitter->graph, IR_VECTOR_LOOP, accumulator ? accumulator->kind : KIND_VOID,
                          vectorizer->input_count, vectorizer->inputs);
    node->vector_loop = vectorizer->program;
    block_append(emitter->block, node);
    VECTOR_FOR_EACH (each, &vectorizer->nodes) // the loop may be left no trip, and be removed
        if ((*each)->operation == IR_KEEP_ALIVE) block_append(emitter->block, node_copy(emitter->graph, *each));
    FOR_EACH_PHI(phi, loop->header) {
        if (phi == accumulator) continue;
        Node *gain = emit_with_constant(emitter, IR_MULTIPLY, count, counter_step(loop, phi));
        Node *reached = EMIT(emitter, IR_ADD, KIND_LONG, widened(emitter, phi->inputs[0]), gain);
        phi->inputs[0] = phi->kind == KIND_LONG ? reached : EMIT(emitter, IR_CONVERT, KIND_INT, reached);
    }
    if (accumulator)
        accumulator->inputs[0] =
            EMIT(emitter, vectorizer->program->reduction, accumulator->kind, accumulator->inputs[0], node);

    if (is_mostly_short) return;
    // The loop is now short.
    float repeat = machine_has_vector_masks() ? 0.1f : 0.75f;
    FOR_EACH_IN(successor, loop->header->successors) {
        if (loop->header->successors.count > 1)
            successor->probability = loop_contains(loop, successor) ? repeat : 1 - repeat;
    }
}

static bool is_candidate(const Loop *loop) {
    return !loop->has_inner_loop && loop->block_count <= 3 && !loop_poll(loop);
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
