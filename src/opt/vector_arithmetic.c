// Operations on vectors that keep each lane to itself.
#include "opt/vector_builder.h"

#include <math.h>

Node *vector_instruction(VectorBuilder *builder, VectorInstruction instruction, Node *first, Node *second,
                         Node *third) {
    Graph *graph = builder->emitter->graph;
    Kind kind = instruction.operation == VECTOR_MASK_TO_BITS ? KIND_LONG
                : instruction.operation == VECTOR_TO_SCALAR  ? kind_on_stack(instruction.lanes.kind)
                                                             : KIND_VECTOR;
    builder->failed |= !machine_has_vector(instruction);
    Node *node = node_new(graph, IR_VECTOR, kind, third ? 3 : second ? 2 : 1, (Node *[]){first, second, third});
    node->vector = instruction;
    return emit_node(builder->emitter, node);
}

static bool has(VectorOperation operation, Lanes lanes) {
    return machine_has_vector((VectorInstruction){operation, lanes, 0, 0});
}

static Node *plain(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *first, Node *second) {
    return vector_instruction(builder, (VectorInstruction){operation, lanes, 0, 0}, first, second, NULL);
}

static unsigned bits_of(Lanes lanes) { return 8 * lane_size(lanes.kind); }
static int64_t sign_of(Lanes lanes) { return (int64_t)(UINT64_C(1) << (bits_of(lanes) - 1)); }
static Lanes in_pairs(Lanes lanes) {
    return lanes_of(integer_of_size(2 * lane_size(lanes.kind)), (lanes.count + 1u) / 2);
}

// Constants are all longs, so that equal ones are one node whatever their lanes.
Node *vector_constant(VectorBuilder *builder, Lanes lanes, int64_t bits) {
    uint64_t lane = UINT64_MAX >> (64 - bits_of(lanes)), repeated = ((uint64_t)bits & lane) * (UINT64_MAX / lane);
    return plain(builder, VECTOR_BROADCAST, lanes_of(KIND_LONG, MAXIMUM(lanes_size(lanes), (unsigned)VECTOR_BLOCK) / 8),
                 constant_long(builder->emitter->graph, (int64_t)repeated), NULL);
}

static bool is_constant_vector(const Node *node) {
    return node->operation == IR_VECTOR && node->vector.operation == VECTOR_BROADCAST &&
           node->vector.lanes.kind == KIND_LONG && is_constant(node->inputs[0]);
}

static bool is_all(const Node *node, int64_t bits) { return is_constant_vector(node) && node->inputs[0]->bits == bits; }

Node *vector_broadcast(VectorBuilder *builder, Lanes lanes, Node *scalar) {
    return is_constant(scalar) ? vector_constant(builder, lanes, scalar->bits)
                               : plain(builder, VECTOR_BROADCAST, lanes, scalar, NULL);
}

Node *vector_pattern(VectorBuilder *builder, Lanes lanes, VectorPattern pattern) {
    return plain(builder, VECTOR_PATTERN, integer_lanes(lanes), constant_int(builder->emitter->graph, pattern), NULL);
}

Node *vector_with_constant(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *left, int64_t right) {
    return vector_binary(builder, operation, lanes, left, vector_constant(builder, lanes, right));
}

static Node *shifted(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *value, unsigned count) {
    return vector_shift(builder, operation, lanes, value, constant_int(builder->emitter->graph, (int32_t)count));
}

Node *vector_compare(VectorBuilder *builder, Relation relation, Lanes lanes, Node *left, Node *right) {
    VectorInstruction instruction = {VECTOR_COMPARE, lanes, 0, relation};
    if (machine_has_vector(instruction)) return vector_instruction(builder, instruction, left, right, NULL);
    if (relation & WHEN_UNSIGNED) {
        left = vector_with_constant(builder, VECTOR_XOR, lanes, left, sign_of(lanes));
        right = vector_with_constant(builder, VECTOR_XOR, lanes, right, sign_of(lanes));
    }
    switch (relation & WHEN_ORDERED) {
    case WHEN_EQUAL: return plain(builder, VECTOR_IS_EQUAL, lanes, left, right);
    case WHEN_GREATER: return plain(builder, VECTOR_IS_GREATER, lanes, left, right);
    case WHEN_LESS: return plain(builder, VECTOR_IS_GREATER, lanes, right, left);
    default:
        left = vector_compare(builder, ~relation & WHEN_ORDERED, lanes, left, right);
        return vector_with_constant(builder, VECTOR_XOR, lanes, left, -1);
    }
}

Node *vector_blend(VectorBuilder *builder, Lanes lanes, Node *where_clear, Node *where_set, Node *mask) {
    if (is_all(mask, 0) || is_all(mask, -1)) return is_all(mask, 0) ? where_clear : where_set;
    return vector_instruction(builder, (VectorInstruction){VECTOR_BLEND, lanes, 0, 0}, where_clear, where_set, mask);
}

// `moved_sign` is the sign bit after the same unsigned shift as the value has had.
static Node *extend_sign(VectorBuilder *builder, Lanes lanes, Node *value, Node *moved_sign) {
    return vector_binary(builder, VECTOR_SUBTRACT, lanes, vector_binary(builder, VECTOR_XOR, lanes, value, moved_sign),
                         moved_sign);
}

Node *vector_shift(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *value, Node *count) {
    Emitter *emitter = builder->emitter;
    count = emit_with_constant(emitter, IR_AND, count, bits_of(lanes) - 1);
    if (is_constant_of(count, 0)) return value;
    Node *wide_count = EMIT(emitter, IR_ZERO_EXTEND, KIND_LONG, count);
    if (operation == VECTOR_ROTATE_LEFT || operation == VECTOR_ROTATE_RIGHT) {
        if (has(operation, lanes))
            return plain(builder, operation, lanes, value,
                         vector_broadcast(builder, lanes, lanes.kind == KIND_LONG ? wide_count : count));
        Node *rest = EMIT(emitter, IR_NEGATE, KIND_INT, count);
        bool is_left = operation == VECTOR_ROTATE_LEFT;
        Node *up = vector_shift(builder, VECTOR_SHIFT_LEFT, lanes, value, is_left ? count : rest);
        Node *down = vector_shift(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, lanes, value, is_left ? rest : count);
        return vector_binary(builder, VECTOR_OR, lanes, up, down);
    }
    unsigned direction = operation - VECTOR_SHIFT_LEFT;
    if (has(VECTOR_SHIFT_LEFT_BY + direction, lanes)) {
        if (is_constant(count))
            return vector_instruction(
                builder, (VectorInstruction){VECTOR_SHIFT_LEFT_FIXED + direction, lanes, 0, (uint8_t)count->bits},
                value, NULL, NULL);
        return plain(builder, VECTOR_SHIFT_LEFT_BY + direction, lanes, value,
                     plain(builder, VECTOR_FROM_SCALAR, lanes_of(KIND_LONG, 1), wide_count, NULL));
    }
    if (operation == VECTOR_SHIFT_RIGHT) {
        Kind kind = kind_on_stack(lanes.kind);
        Node *sign =
            EMIT(emitter, IR_SHIFT_RIGHT_UNSIGNED, kind, constant_of(emitter->graph, kind, sign_of(lanes)), count);
        value = vector_shift(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, lanes, value, count);
        return extend_sign(builder, lanes, value, vector_broadcast(builder, lanes, sign));
    }
    builder->failed |= lanes.kind != KIND_BYTE;
    if (builder->failed) return value;
    // Bytes shift as shorts, and lose what came from their neighbours.
    Node *kept = EMIT(emitter, operation == VECTOR_SHIFT_LEFT ? IR_SHIFT_LEFT : IR_SHIFT_RIGHT_UNSIGNED, KIND_INT,
                      constant_int(emitter->graph, UINT8_MAX), count);
    value = vector_shift(builder, operation, in_pairs(lanes), value, count);
    return vector_binary(builder, VECTOR_AND, lanes, value, vector_broadcast(builder, lanes, kept));
}

// Does the even lanes and then the odd ones, at twice the width.
static Node *by_pairs(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *left, Node *right) {
    Lanes pairs = in_pairs(lanes);
    unsigned bits = bits_of(lanes);
    int64_t low = (1 << bits) - 1;
    VectorOperation down = operation == VECTOR_SHIFT_RIGHT ? operation : VECTOR_SHIFT_RIGHT_UNSIGNED;
    Node *even = left, *even_right = right;
    if (operation != VECTOR_MULTIPLY) {
        even = shifted(builder, down, pairs, shifted(builder, VECTOR_SHIFT_LEFT, pairs, left, bits), bits);
        even_right = vector_with_constant(builder, VECTOR_AND, pairs, right, low);
    }
    even = vector_with_constant(builder, VECTOR_AND, pairs, vector_binary(builder, operation, pairs, even, even_right),
                                low);
    Node *odd = shifted(builder, down, pairs, left, bits);
    odd = vector_binary(builder, operation, pairs, odd,
                        shifted(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, pairs, right, bits));
    return vector_binary(builder, VECTOR_OR, pairs, even, shifted(builder, VECTOR_SHIFT_LEFT, pairs, odd, bits));
}

static Node *multiply_longs(VectorBuilder *builder, Lanes lanes, Node *left, Node *right) {
    Node *left_high = shifted(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, lanes, left, 32);
    Node *right_high = shifted(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, lanes, right, 32);
    Node *cross = plain(builder, VECTOR_MULTIPLY_LOW_HALVES, lanes, left_high, right);
    cross =
        plain(builder, VECTOR_ADD, lanes, cross, plain(builder, VECTOR_MULTIPLY_LOW_HALVES, lanes, left, right_high));
    cross = shifted(builder, VECTOR_SHIFT_LEFT, lanes, cross, 32);
    return plain(builder, VECTOR_ADD, lanes, cross, plain(builder, VECTOR_MULTIPLY_LOW_HALVES, lanes, left, right));
}

// The two orders differ only for zeros, whose signs then combine, and for NaN, which a sum passes on.
static Node *floating_extreme(VectorBuilder *builder, bool is_minimum, Lanes lanes, Node *left, Node *right) {
    VectorOperation choice = is_minimum ? VECTOR_LESSER : VECTOR_GREATER;
    // Against a constant, one order does. A maximum with 0 may then give -0, which adding 0 mends.
    Node *bound = is_constant_vector(left) ? left : right, *other = bound == left ? right : left;
    Value bits = {.bits = is_constant_vector(bound) ? (uint64_t)bound->inputs[0]->bits : UINT64_MAX};
    double number = lanes.kind == KIND_FLOAT ? bits.as_float : bits.as_double;
    if (!isnan(number) && (lanes.kind == KIND_DOUBLE || (uint32_t)bits.bits == bits.bits >> 32) &&
        !(is_minimum && number == 0 && signbit(number))) {
        Node *chosen = plain(builder, choice, lanes, bound, other);
        return is_minimum || bits.bits ? chosen : plain(builder, VECTOR_ADD, lanes, chosen, bound);
    }
    Node *one_way = plain(builder, choice, lanes, left, right), *other_way = plain(builder, choice, lanes, right, left);
    Node *extreme = plain(builder, is_minimum ? VECTOR_OR : VECTOR_AND, lanes, one_way, other_way);
    Node *sum = plain(builder, VECTOR_ADD, lanes, left, right);
    return vector_blend(builder, lanes, extreme, sum, vector_compare(builder, WHEN_UNORDERED, lanes, left, right));
}

static Node *rotate(VectorBuilder *builder, bool is_left, Lanes lanes, Node *value, Node *counts) {
    Node *rest = vector_with_constant(builder, VECTOR_AND, lanes, vector_unary(builder, VECTOR_NEGATE, lanes, counts),
                                      bits_of(lanes) - 1);
    counts = vector_with_constant(builder, VECTOR_AND, lanes, counts, bits_of(lanes) - 1);
    Node *up = vector_binary(builder, VECTOR_SHIFT_LEFT, lanes, value, is_left ? counts : rest);
    Node *down = vector_binary(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, lanes, value, is_left ? rest : counts);
    return vector_binary(builder, VECTOR_OR, lanes, up, down);
}

// A result has overflowed if its sign is not that of the left operand, although the right one pulls the same way.
static Node *saturate(VectorBuilder *builder, bool adds, Lanes lanes, Node *left, Node *right) {
    Node *result = plain(builder, adds ? VECTOR_ADD : VECTOR_SUBTRACT, lanes, left, right);
    Node *changed = plain(builder, VECTOR_XOR, lanes, left, result),
         *differ = plain(builder, VECTOR_XOR, lanes, left, right);
    Node *overflow = plain(builder, adds ? VECTOR_AND_NOT : VECTOR_AND, lanes, differ, changed);
    Node *sign = shifted(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, lanes, left, bits_of(lanes) - 1);
    Node *limit = vector_with_constant(builder, VECTOR_ADD, lanes, sign, ~sign_of(lanes));
    return vector_blend(builder, lanes, result, limit,
                        vector_compare(builder, WHEN_LESS, lanes, overflow, vector_constant(builder, lanes, 0)));
}

Node *vector_binary(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *left, Node *right) {
    if (operation == VECTOR_AND && (is_all(left, -1) || is_all(right, -1))) return is_all(left, -1) ? right : left;
    if (has(operation, lanes) || builder->failed) return plain(builder, operation, lanes, left, right);
    bool is_minimum = operation == VECTOR_MINIMUM || operation == VECTOR_MINIMUM_UNSIGNED;
    switch (operation) {
    case VECTOR_MINIMUM:
    case VECTOR_MAXIMUM:
    case VECTOR_MINIMUM_UNSIGNED:
    case VECTOR_MAXIMUM_UNSIGNED: {
        if (kind_is_floating(lanes.kind)) return floating_extreme(builder, is_minimum, lanes, left, right);
        Relation relation =
            (is_minimum ? WHEN_LESS : WHEN_GREATER) | (operation >= VECTOR_MINIMUM_UNSIGNED ? WHEN_UNSIGNED : 0);
        return vector_blend(builder, lanes, right, left, vector_compare(builder, relation, lanes, left, right));
    }
    case VECTOR_ADD_SATURATING:
    case VECTOR_SUBTRACT_SATURATING: return saturate(builder, operation == VECTOR_ADD_SATURATING, lanes, left, right);
    case VECTOR_ADD_SATURATING_UNSIGNED:
        left = vector_binary(builder, VECTOR_MINIMUM_UNSIGNED, lanes, left,
                             vector_with_constant(builder, VECTOR_XOR, lanes, right, -1));
        return plain(builder, VECTOR_ADD, lanes, left, right);
    case VECTOR_SUBTRACT_SATURATING_UNSIGNED:
        return plain(builder, VECTOR_SUBTRACT, lanes,
                     vector_binary(builder, VECTOR_MAXIMUM_UNSIGNED, lanes, left, right), right);
    case VECTOR_ROTATE_LEFT:
    case VECTOR_ROTATE_RIGHT: return rotate(builder, operation == VECTOR_ROTATE_LEFT, lanes, left, right);
    case VECTOR_MULTIPLY:
    case VECTOR_SHIFT_LEFT:
    case VECTOR_SHIFT_RIGHT:
    case VECTOR_SHIFT_RIGHT_UNSIGNED:
        if (lane_size(lanes.kind) < sizeof(int32_t)) return by_pairs(builder, operation, lanes, left, right);
        if (operation == VECTOR_MULTIPLY) return multiply_longs(builder, lanes, left, right);
        left = plain(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, lanes, left, right);
        return extend_sign(
            builder, lanes, left,
            plain(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, lanes, vector_constant(builder, lanes, sign_of(lanes)), right));
    default: return plain(builder, operation, lanes, left, right);
    }
}

// The low halves of all groups of twice `width` bits.
static int64_t low_halves(unsigned width) { return (int64_t)(UINT64_MAX / ((UINT64_C(1) << width) + 1)); }

// Looks up each half of a byte, and then sums neighbouring bytes, neighbouring pairs, and so on.
static Node *count_bits(VectorBuilder *builder, Lanes lanes, Node *value) {
    Lanes bytes = lanes_of(KIND_BYTE, lanes_size(lanes));
    Node *counts = vector_pattern(builder, bytes, PATTERN_BIT_COUNTS);
    Node *low = plain(builder, VECTOR_PERMUTE_IN_BLOCKS, bytes, counts,
                      vector_with_constant(builder, VECTOR_AND, bytes, value, 0xf));
    value = plain(builder, VECTOR_PERMUTE_IN_BLOCKS, bytes, counts,
                  shifted(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, bytes, value, 4));
    value = plain(builder, VECTOR_ADD, bytes, low, value);
    if (lanes.kind == KIND_LONG) return vector_with_constant(builder, VECTOR_SUM_DIFFERENCES, bytes, value, 0);
    for (unsigned width = 8; width < bits_of(lanes); width *= 2)
        value = plain(builder, VECTOR_ADD, lanes, value, shifted(builder, VECTOR_SHIFT_LEFT, lanes, value, width));
    return shifted(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, lanes, value, bits_of(lanes) - 8);
}

static Node *reverse_bits(VectorBuilder *builder, Lanes lanes, Node *value) {
    Lanes shifting = lanes.kind == KIND_BYTE ? in_pairs(lanes) : lanes;
    for (unsigned width = 1; width < 8; width *= 2) {
        Node *down = shifted(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, shifting, value, width);
        Node *up = vector_with_constant(builder, VECTOR_AND, lanes, value, low_halves(width));
        down = vector_with_constant(builder, VECTOR_AND, lanes, down, low_halves(width));
        value = plain(builder, VECTOR_OR, lanes, down, shifted(builder, VECTOR_SHIFT_LEFT, shifting, up, width));
    }
    return vector_unary(builder, VECTOR_REVERSE_BYTES, lanes, value);
}

Node *vector_unary(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *value) {
    if (has(operation, lanes) || builder->failed) return plain(builder, operation, lanes, value, NULL);
    bool is_floating = kind_is_floating(lanes.kind);
    switch (operation) {
    case VECTOR_NEGATE:
        return is_floating ? vector_with_constant(builder, VECTOR_XOR, lanes, value, sign_of(lanes))
                           : plain(builder, VECTOR_SUBTRACT, lanes, vector_constant(builder, lanes, 0), value);
    case VECTOR_ABSOLUTE:
        return is_floating ? vector_with_constant(builder, VECTOR_AND, lanes, value, ~sign_of(lanes))
                           : vector_binary(builder, VECTOR_MAXIMUM, lanes, value,
                                           vector_unary(builder, VECTOR_NEGATE, lanes, value));
    case VECTOR_BIT_COUNT: return count_bits(builder, lanes, value);
    case VECTOR_LEADING_ZEROS:
        for (unsigned width = 1; width < bits_of(lanes); width *= 2)
            value = plain(builder, VECTOR_OR, lanes, value,
                          shifted(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, lanes, value, width));
        return vector_unary(builder, VECTOR_BIT_COUNT, lanes,
                            vector_with_constant(builder, VECTOR_XOR, lanes, value, -1));
    case VECTOR_TRAILING_ZEROS:
        value =
            plain(builder, VECTOR_AND_NOT, lanes, value, vector_with_constant(builder, VECTOR_ADD, lanes, value, -1));
        return vector_unary(builder, VECTOR_BIT_COUNT, lanes, value);
    case VECTOR_REVERSE: return reverse_bits(builder, lanes, value);
    case VECTOR_REVERSE_BYTES:
        return lanes.kind == KIND_BYTE
                   ? value
                   : plain(builder, VECTOR_PERMUTE_IN_BLOCKS, lanes_of(KIND_BYTE, lanes_size(lanes)), value,
                           vector_pattern(builder, lanes, PATTERN_REVERSED_BYTES));
    default: return plain(builder, operation, lanes, value, NULL);
    }
}
