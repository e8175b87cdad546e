// Translates the body of a loop into vector nodes. Accesses keep their order, and all else is made on demand.
//
// Each value is computed in the narrowest lanes that serve: its user says how many of its low bits matter, and an
// operation that looks at the high bits takes the narrowest lanes that hold its operands' ranges. Both sides of a
// branch run, under masks; a phi becomes a blend.
#include "opt/vectorizer.h"

typedef struct Translator {
    Vectorizer *vectorizer;
    VectorBuilder *builder;
    Emitter *emitter;
    const Loop *loop;
    Node *position, *active;
    unsigned ahead;
    HashTable values; // by a node's address plus the kind of the lanes
} Translator;

static const VectorOperation OPERATION_OF[OPERATION_COUNT] = {
#define SAME(name) [IR_##name] = VECTOR_##name
    SAME(ADD),
    SAME(SUBTRACT),
    SAME(MULTIPLY),
    SAME(DIVIDE),
    SAME(NEGATE),
    SAME(AND),
    SAME(OR),
    SAME(XOR),
    SAME(MINIMUM),
    SAME(MAXIMUM),
    SAME(SHIFT_LEFT),
    SAME(SHIFT_RIGHT),
    SAME(ROTATE_RIGHT),
    SAME(LEADING_ZEROS),
    SAME(TRAILING_ZEROS),
    SAME(BIT_COUNT),
    SAME(ABSOLUTE),
    SAME(SQUARE_ROOT),
    SAME(REVERSE_BYTES),
    SAME(SHIFT_RIGHT_UNSIGNED),
    SAME(FLOOR),
    SAME(CEILING),
    SAME(ROUND_TO_EVEN),
    [IR_FUSED_MULTIPLY_ADD] = VECTOR_MULTIPLY_ADD,
#undef SAME
};

VectorOperation vector_operation_of(Operation operation) { return OPERATION_OF[operation]; }

static Node *value_of(Translator *translator, Node *node, Kind kind);

static Lanes lanes_for(Translator *translator, Kind kind) {
    Vectorizer *vectorizer = translator->vectorizer;
    vectorizer->widest = MAXIMUM(vectorizer->widest, lane_size(kind));
    return lanes_of(kind, vectorizer->lanes);
}

static Node *give_up(Translator *translator) {
    translator->builder->failed = true;
    return vector_constant(translator->builder, lanes_of(KIND_LONG, 1), 0);
}

static Kind lane_kind(Kind kind) { return kind_is_floating(kind) ? kind : integer_of_size(lane_size(kind)); }
static Kind integer_kind(Kind kind) { return integer_of_size(lane_size(kind)); }

static Node *resized(Translator *translator, Node *value, Kind from, Kind to, bool is_unsigned) {
    Lanes lanes = lanes_for(translator, from);
    lanes_for(translator, to);
    return is_unsigned && lane_size(to) > lane_size(from) ? vector_zero_extend(translator->builder, lanes, to, value)
                                                          : vector_convert(translator->builder, lanes, to, value);
}

// The narrowest lanes, from `least` up, that hold both values whole.
static Kind exact_kind(const Node *first, const Node *second, Kind least, bool *is_unsigned) {
    Type range = type_union(first->kind, first->type, second->type);
    *is_unsigned = false;
    if (kind_is_floating(first->kind)) return first->kind;
    for (unsigned size = lane_size(least); size < lane_size(first->kind); size *= 2) {
        if (range_within(range, type_of_kind(integer_of_size(size)))) return integer_of_size(size);
        if ((*is_unsigned = range_within(range, type_range(0, (INT64_C(1) << 8 * size) - 1))))
            return integer_of_size(size);
    }
    return first->kind;
}

// Masks. Null stands for all lanes.

static Node *both(Translator *translator, Kind kind, Node *first, Node *second) {
    return !first || !second
               ? (first ? first : second)
               : vector_binary(translator->builder, VECTOR_AND, lanes_for(translator, kind), first, second);
}

static Node *mask_of_test(Translator *translator, Test test, Kind kind) {
    Graph *graph = translator->emitter->graph;
    if (is_invariant(translator->loop, test.left) && is_invariant(translator->loop, test.right)) {
        Kind scalar = kind_on_stack(kind);
        Node *all =
            emit_select(translator->emitter, test, constant_of(graph, scalar, -1), constant_of(graph, scalar, 0));
        return vector_broadcast(translator->builder, lanes_for(translator, kind), all);
    }
    if (test.left->kind == KIND_REFERENCE) return give_up(translator);
    bool is_unsigned;
    Kind exact = exact_kind(test.left, test.right, kind, &is_unsigned);
    Node *left = value_of(translator, test.left, exact), *right = value_of(translator, test.right, exact);
    Node *mask = vector_compare(translator->builder, test.relation | (is_unsigned ? WHEN_UNSIGNED : 0),
                                lanes_for(translator, exact), left, right);
    return resized(translator, mask, integer_kind(exact), kind, false);
}

static Node *mask_of_block(Translator *translator, const Block *block, Kind kind) {
    if (block_dominates(block, loop_latch(translator->loop))) return NULL;
    Test test;
    if (edge_test(block, &test)) {
        Node *outer = mask_of_block(translator, block->predecessors.items[0], kind);
        return both(translator, kind, outer, mask_of_test(translator, test, kind));
    }
    Node *mask = NULL;
    FOR_EACH_IN(predecessor, block->predecessors) {
        Node *arriving = mask_of_block(translator, predecessor, kind);
        mask = mask ? vector_binary(translator->builder, VECTOR_OR, lanes_for(translator, kind), mask, arriving)
                    : arriving;
    }
    return mask;
}

static Node *active_mask(Translator *translator, Kind kind) {
    return translator->active
               ? vector_mask_from_bits(translator->builder, lanes_for(translator, kind), translator->active)
               : NULL;
}

// Choices: selects, and the phis inside the loop.

static bool is_choice(const Loop *loop, const Node *node) {
    return !is_invariant(loop, node) &&
           (node->operation == IR_SELECT || (node->operation == IR_PHI && node->block != loop->header));
}

static unsigned first_alternative(const Node *choice) { return choice->operation == IR_SELECT ? 2 : 0; }

// For a choice between two: the test by which it takes the first.
static bool test_of_choice(const Node *choice, Test *test) {
    if (choice->operation == IR_SELECT) return *test = test_of(choice), true;
    Block *const *arms = choice->block->predecessors.items;
    return choice->input_count == 2 && edge_test(arms[0], test) && arms[1]->predecessors.count == 1 &&
           arms[0]->predecessors.items[0] == arms[1]->predecessors.items[0];
}

// `alternatives` are by the choice's inputs.
static Node *choose(Translator *translator, const Node *choice, Kind kind, Node **alternatives) {
    Node *value = alternatives[choice->input_count - 1];
    for (unsigned index = choice->input_count - 1; index-- > first_alternative(choice);) {
        Test test;
        Node *mask = test_of_choice(choice, &test)
                         ? mask_of_test(translator, test, integer_kind(kind))
                         : mask_of_block(translator, choice->block->predecessors.items[index], integer_kind(kind));
        value = vector_blend(translator->builder, lanes_for(translator, kind), value, alternatives[index], mask);
    }
    return value;
}

// Values.

static Node *reversed(Translator *translator, Lanes lanes, Node *value) {
    VectorBuilder *builder = translator->builder;
    Lanes integers = integer_lanes(lanes);
    Node *last = vector_constant(builder, integers, lanes.count - 1);
    return vector_permute(
        builder, lanes, value,
        vector_binary(builder, VECTOR_XOR, integers, vector_pattern(builder, lanes, PATTERN_INDICES), last));
}

static Node *broadcast(Translator *translator, Node *scalar, Kind kind) {
    if (scalar->kind == KIND_LONG && kind != KIND_LONG)
        scalar = EMIT(translator->emitter, IR_CONVERT, KIND_INT, scalar);
    return vector_broadcast(translator->builder, lanes_for(translator, kind), scalar);
}

static Node *counter_values(Translator *translator, Node *phi, Kind kind) {
    const Vectorizer *vectorizer = translator->vectorizer;
    VectorBuilder *builder = translator->builder;
    Emitter *emitter = translator->emitter;
    Lanes lanes = lanes_for(translator, kind);
    int64_t step = counter_step(translator->loop, phi);
    Node *trips = EMIT(emitter, IR_SUBTRACT, KIND_LONG, translator->position, vectorizer->start);
    if (phi->kind == KIND_INT) trips = EMIT(emitter, IR_CONVERT, KIND_INT, trips);
    Node *first =
        EMIT(emitter, IR_ADD, phi->kind, phi->inputs[0], emit_with_constant(emitter, IR_MULTIPLY, trips, step));
    Node *gains = vector_binary(builder, VECTOR_MULTIPLY, lanes, vector_pattern(builder, lanes, PATTERN_INDICES),
                                vector_constant(builder, lanes, step * vectorizer->direction));
    unsigned first_lane = translator->ahead + (vectorizer->direction < 0 ? lanes.count - 1u : 0);
    gains = vector_binary(builder, VECTOR_ADD, lanes, gains, vector_constant(builder, lanes, step * first_lane));
    return vector_binary(builder, VECTOR_ADD, lanes, broadcast(translator, first, kind), gains);
}

static Node *shift_values(Translator *translator, Node *node, Kind kind) {
    VectorOperation operation = OPERATION_OF[node->operation];
    Node *input = node->inputs[0], *count = node->inputs[1];
    Kind exact = node->kind;
    if (is_constant(count) && operation != VECTOR_ROTATE_RIGHT) {
        bool is_unsigned = false;
        exact = operation == VECTOR_SHIFT_LEFT ? kind : exact_kind(input, input, kind, &is_unsigned);
        if ((uint64_t)count->bits >= UINT64_C(8) * lane_size(exact) ||
            (operation == VECTOR_SHIFT_RIGHT_UNSIGNED && input->type.minimum < 0))
            exact = node->kind;
        else if (is_unsigned)
            operation = VECTOR_SHIFT_RIGHT_UNSIGNED;
    }
    Lanes lanes = lanes_for(translator, exact);
    Node *value = value_of(translator, input, exact);
    if (is_invariant(translator->loop, count)) {
        value = vector_shift(translator->builder, operation, lanes, value, count);
    } else {
        count = resized(translator, value_of(translator, count, KIND_INT), KIND_INT, exact, false);
        count = vector_binary(translator->builder, VECTOR_AND, lanes, count,
                              vector_constant(translator->builder, lanes, 8 * lane_size(exact) - 1));
        value = vector_binary(translator->builder, operation, lanes, value, count);
    }
    return resized(translator, value, exact, kind, false);
}

// The node's low bits are those of its input, up to `size` of them, and the rest extend those.
static Node *extended_values(Translator *translator, Node *node, Kind kind, unsigned size, bool is_unsigned) {
    Kind kept = integer_of_size(MINIMUM(size, lane_size(kind)));
    return resized(translator, value_of(translator, node->inputs[0], kept), kept, kind, is_unsigned);
}

static Node *half_values(Translator *translator, Node *node, Kind kind) {
    bool widens = node->operation == IR_FROM_HALF;
    Kind from = widens ? KIND_SHORT : KIND_FLOAT, to = widens ? KIND_FLOAT : KIND_SHORT;
    VectorInstruction instruction = {widens ? VECTOR_FROM_HALF : VECTOR_TO_HALF, lanes_for(translator, to),
                                     lanes_for(translator, from).kind, 0};
    Node *source = value_of(translator, node->inputs[0], from);
    return resized(translator, vector_instruction(translator->builder, instruction, source, NULL, NULL), to, kind,
                   false);
}

static Node *translate(Translator *translator, Node *node, Kind kind) {
    VectorBuilder *builder = translator->builder;
    if (is_invariant(translator->loop, node)) return broadcast(translator, node, kind);
    if (counter_step(translator->loop, node)) return counter_values(translator, node, kind);
    if (is_choice(translator->loop, node)) {
        Node *alternatives[node->input_count];
        for (unsigned index = first_alternative(node); index < node->input_count; index++)
            alternatives[index] = value_of(translator, node->inputs[index], kind);
        return choose(translator, node, kind, alternatives);
    }
    VectorOperation operation = OPERATION_OF[node->operation];
    Node *first = node->input_count ? node->inputs[0] : NULL;
    Kind exact = first ? first->kind : kind; // of the operands
    bool is_unsigned = false;
    switch (node->operation) {
    case IR_LOAD: {
        Node *loaded = hash_table_get(&translator->values, node);
        is_unsigned = node->access.kind == KIND_CHAR || node->access.kind == KIND_BOOLEAN;
        return loaded ? resized(translator, loaded, lane_kind(node->access.kind), kind, is_unsigned)
                      : give_up(translator);
    }
    case IR_NARROW:
        return extended_values(translator, node, kind, lane_size(node->narrow_kind), node->narrow_kind == KIND_CHAR);
    case IR_ZERO_EXTEND: return extended_values(translator, node, kind, sizeof(int32_t), true);
    case IR_CONVERT:
        if (kind_is_integer(exact) && kind_is_integer(node->kind))
            return extended_values(translator, node, kind, sizeof(int32_t), false);
        return resized(translator, resized(translator, value_of(translator, first, exact), exact, node->kind, false),
                       node->kind, kind, false);
    case IR_FROM_HALF:
    case IR_TO_HALF: return half_values(translator, node, kind);
    case IR_REINTERPRET: return resized(translator, value_of(translator, first, exact), node->kind, kind, false);
    case IR_SHIFT_LEFT:
    case IR_SHIFT_RIGHT:
    case IR_SHIFT_RIGHT_UNSIGNED:
    case IR_ROTATE_RIGHT: return shift_values(translator, node, kind);
    case IR_AND: // a mask of the low bits of what is narrow anyway
        if (is_constant(node->inputs[1]) && first->operation == IR_LOAD &&
            lane_size(first->access.kind) < lane_size(kind) &&
            node->inputs[1]->bits == (INT64_C(1) << 8 * lane_size(first->access.kind)) - 1)
            return extended_values(translator, node, kind, lane_size(first->access.kind), true);
        exact = kind;
        break;
    case IR_ADD:
    case IR_SUBTRACT:
    case IR_MULTIPLY:
    case IR_NEGATE:
    case IR_OR:
    case IR_XOR: exact = kind; break;
    case IR_MINIMUM:
    case IR_MAXIMUM:
        exact = exact_kind(first, node->inputs[1], kind, &is_unsigned);
        if (is_unsigned) operation += VECTOR_MINIMUM_UNSIGNED - VECTOR_MINIMUM;
        break;
    default:
        if (!operation) return give_up(translator);
    }
    Lanes lanes = lanes_for(translator, exact);
    Node *operands[3] = {0};
    for (unsigned index = 0; index < node->input_count; index++)
        operands[index] = value_of(translator, node->inputs[index], exact);
    Node *value = operands[2]   ? vector_instruction(builder, (VectorInstruction){operation, lanes, 0, 0}, operands[0],
                                                     operands[1], operands[2])
                  : operands[1] ? vector_binary(builder, operation, lanes, operands[0], operands[1])
                                : vector_unary(builder, operation, lanes, operands[0]);
    return resized(translator, value, exact, kind, false);
}

// The low bits of an integer, in lanes that are no wider than it is; or a floating value in its own kind.
static Node *value_of(Translator *translator, Node *node, Kind kind) {
    if (translator->builder->failed) return give_up(translator);
    const void *key = (const char *)node + kind;
    Node *value = hash_table_get(&translator->values, key);
    if (!value) hash_table_put(&translator->values, key, value = translate(translator, node, kind));
    return value;
}

static void translate_access(Translator *translator, const Stream *stream) {
    Emitter *emitter = translator->emitter;
    Node *access = stream->access, *index = translator->position;
    Lanes lanes = lanes_for(translator, lane_kind(access->access.kind));
    Kind mask_kind = integer_kind(lanes.kind);
    VectorPlace place = {access->access, access->inputs[0], NULL};
    if (stream->direction < 0) index = EMIT(emitter, IR_NEGATE, KIND_LONG, index);
    place.access.shift = object_model.element_shift[lanes.kind];
    if (access->access.shift != place.access.shift) {
        index = emit_with_constant(emitter, IR_SHIFT_LEFT, index, place.access.shift);
        place.access.shift = 0;
    }
    place.index = stream->index ? EMIT(emitter, IR_ADD, KIND_LONG, index, stream->index) : index;
    int32_t lowest =
        stream->direction > 0 ? (int32_t)translator->ahead : 1 - (int32_t)(translator->ahead + lanes.count);
    place.access.offset = stream->offset + lowest * (int32_t)lane_size(lanes.kind);

    bool is_reversed = stream->direction != translator->vectorizer->direction;
    Node *mask = mask_of_block(translator, access->block, mask_kind);
    mask = both(translator, mask_kind, mask, active_mask(translator, mask_kind));
    if (mask && is_reversed) mask = reversed(translator, lanes, mask);
    Node *value = access->operation == IR_LOAD ? vector_load(translator->builder, lanes, place, mask)
                                               : value_of(translator, access->inputs[2], lanes.kind);
    if (is_reversed) value = reversed(translator, lanes, value);
    if (access->operation == IR_LOAD)
        hash_table_put(&translator->values, access, value);
    else
        vector_store(translator->builder, lanes, place, value, mask);
}

// Reductions.

typedef struct ChainLink {
    Operation operation;
    Node *rest; // which leads to the phi
    Node *operand;
} ChainLink;

static bool leads_to(const Loop *loop, const Node *node, const Node *phi, unsigned depth) {
    if (node == phi) return true;
    if (!depth || is_invariant(loop, node) || !(is_choice(loop, node) || node_has(node, IS_PURE))) return false;
    for (unsigned index = first_alternative(node); index < node->input_count; index++)
        if (leads_to(loop, node->inputs[index], phi, depth - 1)) return true;
    return false;
}

enum { LONGEST_CHAIN = 10 };

// Reads a node as one operation on two values. A choice of the lesser or the greater of them is one too.
static bool read_link(const Loop *loop, const Node *phi, Node *node, ChainLink *link) {
    Node *const *operands = node->inputs + first_alternative(node);
    link->operation = node->operation;
    if (is_choice(loop, node)) {
        Test test;
        if (!kind_is_integer(node->kind) || !test_of_choice(node, &test)) return false;
        if (test.left != operands[0]) test = test_swapped(test);
        unsigned order = test.relation & ~WHEN_EQUAL;
        if (test.left != operands[0] || test.right != operands[1] || (order != WHEN_LESS && order != WHEN_GREATER))
            return false;
        link->operation = order == WHEN_LESS ? IR_MINIMUM : IR_MAXIMUM;
    } else if (!node_has(node, IS_PURE) || node->input_count != 2) {
        return false;
    }
    unsigned side = link->operation != IR_SUBTRACT && !leads_to(loop, operands[0], phi, LONGEST_CHAIN);
    link->rest = operands[side];
    link->operand = operands[!side];
    return true;
}

static bool joins(const Loop *loop, Reduction *reduction, Node *node, unsigned depth) {
    if (node == reduction->phi) return true;
    if (!depth || is_invariant(loop, node)) return false;
    ChainLink link;
    if (read_link(loop, reduction->phi, node, &link)) {
        Operation operation = link.operation == IR_SUBTRACT ? IR_ADD : link.operation;
        if (!reduction->operation) reduction->operation = operation;
        return operation == reduction->operation && joins(loop, reduction, link.rest, depth - 1);
    }
    bool all = is_choice(loop, node);
    for (unsigned index = first_alternative(node); all && index < node->input_count; index++)
        all = joins(loop, reduction, node->inputs[index], depth - 1);
    return all;
}

enum { MOST_ORDERED_LINKS = 4 };

static bool read_ordered_link(const Loop *loop, const Node *phi, Node *node, ChainLink *link) {
    Operation operation = node->operation;
    return (operation == IR_ADD || operation == IR_SUBTRACT || operation == IR_MULTIPLY) && !is_invariant(loop, node) &&
           read_link(loop, phi, node, link);
}

// Whether each way to the node adds or subtracts at most one value.
static bool adds_at_most_once(const Loop *loop, const Node *phi, Node *node, unsigned depth) {
    ChainLink link;
    if (node == phi) return true;
    if (read_ordered_link(loop, phi, node, &link)) return link.operation != IR_MULTIPLY && link.rest == phi;
    bool all = depth && is_choice(loop, node);
    for (unsigned index = first_alternative(node); all && index < node->input_count; index++)
        all = adds_at_most_once(loop, phi, node->inputs[index], depth - 1);
    return all;
}

// The links that every trip ends with, the last first. Gives the value before them.
static Node *read_ordered_chain(const Loop *loop, const Node *phi, ChainLink *links, unsigned *count) {
    Node *node = phi->inputs[1];
    for (*count = 0; *count < MOST_ORDERED_LINKS && read_ordered_link(loop, phi, node, &links[*count]);)
        node = links[(*count)++].rest;
    return node;
}

bool recognize_reduction(const Loop *loop, Reduction *reduction) {
    Node *phi = reduction->phi;
    bool has_one_operation = joins(loop, reduction, phi->inputs[1], LONGEST_CHAIN);
    Operation operation = reduction->operation;
    if (kind_is_integer(phi->kind))
        return has_one_operation && operation_flags[operation] & IS_COMMUTATIVE && OPERATION_OF[operation];
    if (has_one_operation && (operation == IR_MINIMUM || operation == IR_MAXIMUM)) return true;
    ChainLink links[MOST_ORDERED_LINKS];
    unsigned count;
    *reduction = (Reduction){.phi = phi, .operation = IR_ADD, .is_ordered = true};
    return kind_is_floating(phi->kind) &&
           adds_at_most_once(loop, phi, read_ordered_chain(loop, phi, links, &count), LONGEST_CHAIN);
}

// What has joined the phi on the way to the node.
static Node *contribution_of(Translator *translator, const Reduction *reduction, Node *node) {
    VectorBuilder *builder = translator->builder;
    Lanes lanes = lanes_for(translator, node->kind);
    if (node == reduction->phi && reduction->is_ordered) // adding any other zero would change a total of -0
        return broadcast(translator, constant_floating(translator->emitter->graph, node->kind, -0.0), node->kind);
    if (node == reduction->phi) return vector_identity(builder, OPERATION_OF[reduction->operation], lanes);
    ChainLink link;
    if (read_link(translator->loop, reduction->phi, node, &link)) {
        Node *operand = value_of(translator, link.operand, lanes.kind);
        if (link.rest == reduction->phi && link.operation != IR_SUBTRACT) return operand;
        return vector_binary(builder, OPERATION_OF[link.operation], lanes,
                             contribution_of(translator, reduction, link.rest), operand);
    }
    Node *alternatives[node->input_count];
    for (unsigned index = first_alternative(node); index < node->input_count; index++)
        alternatives[index] = contribution_of(translator, reduction, node->inputs[index]);
    return choose(translator, node, lanes.kind, alternatives);
}

static Node *trip_contribution(Translator *translator, const Reduction *reduction) {
    if (!reduction->terms.count) return contribution_of(translator, reduction, reduction->phi->inputs[1]);
    Lanes lanes = lanes_for(translator, reduction->phi->kind);
    Node *total = NULL;
    VECTOR_FOR_EACH (term, &reduction->terms) {
        Node *value = value_of(translator, *term, lanes.kind);
        total =
            total ? vector_binary(translator->builder, OPERATION_OF[reduction->operation], lanes, total, value) : value;
    }
    return total;
}

static Node *ordered_total(Translator *translator, const Reduction *reduction, Node *total) {
    Lanes lanes = lanes_for(translator, total->kind);
    ChainLink links[MOST_ORDERED_LINKS + 1];
    unsigned count;
    Node *start = read_ordered_chain(translator->loop, reduction->phi, links, &count);
    for (unsigned index = 0; index < count; index++)
        links[index].operand = value_of(translator, links[index].operand, lanes.kind);
    if (start != reduction->phi)
        links[count++] = (ChainLink){IR_ADD, NULL, contribution_of(translator, reduction, start)};
    for (unsigned trip = 0; trip < lanes.count && !translator->builder->failed; trip++) {
        unsigned lane = translator->vectorizer->direction > 0 ? trip : lanes.count - 1 - trip;
        for (unsigned index = count; index--;)
            total = EMIT(translator->emitter, links[index].operation, lanes.kind, total,
                         vector_extract(translator->builder, lanes, links[index].operand, lane));
    }
    return total;
}

static Translator translator_for(Vectorizer *vectorizer, Node *position, unsigned ahead, Node *active) {
    Emitter *emitter = vectorizer->builder.emitter;
    return (Translator){vectorizer, &vectorizer->builder,
                        emitter,    vectorizer->loop,
                        position,   active,
                        ahead,      {.arena = emitter->graph->arena}};
}

void translate_trips(Vectorizer *vectorizer, Node *position, unsigned ahead, Node *active, Node **contributions) {
    VectorBuilder *builder = &vectorizer->builder;
    Translator translator = translator_for(vectorizer, position, ahead, active);
    VECTOR_FOR_EACH (stream, &vectorizer->streams) translate_access(&translator, stream);
    for (unsigned index = 0; index < vectorizer->reduction_count; index++) {
        const Reduction *reduction = &vectorizer->reductions[index];
        if (reduction->is_ordered) {
            contributions[index] = ordered_total(&translator, reduction, contributions[index]);
            continue;
        }
        Kind kind = reduction->phi->kind;
        Node *value = trip_contribution(&translator, reduction);
        contributions[index] = !active ? value
                                       : vector_blend(builder, lanes_for(&translator, kind),
                                                      contribution_of(&translator, reduction, reduction->phi), value,
                                                      active_mask(&translator, kind));
    }
}

// Each test gives its bits from the lanes that suit it, so no mask changes its width.
Node *translate_exits(Vectorizer *vectorizer, Node *position, Node *active) {
    Translator translator = translator_for(vectorizer, position, 0, active);
    unsigned narrowest = sizeof(int32_t);
    for (unsigned index = 0; index < vectorizer->early_streams; index++) {
        const Stream *stream = &vectorizer->streams.items[index];
        translate_access(&translator, stream);
        narrowest = MINIMUM(narrowest, lane_size(stream->access->access.kind));
    }
    Node *leaving = constant_long(translator.emitter->graph, 0);
    VECTOR_FOR_EACH (exit, &vectorizer->exits) {
        bool is_unsigned;
        Kind kind =
            integer_kind(exact_kind(exit->test.left, exit->test.right, integer_of_size(narrowest), &is_unsigned));
        Node *mask = mask_of_block(&translator, exit->block, kind);
        mask = both(&translator, kind, mask, mask_of_test(&translator, exit->test, kind));
        leaving = EMIT(translator.emitter, IR_OR, KIND_LONG, leaving,
                       vector_mask_to_bits(translator.builder, lanes_for(&translator, kind), mask));
    }
    return active ? EMIT(translator.emitter, IR_AND, KIND_LONG, leaving, active) : leaving;
}
