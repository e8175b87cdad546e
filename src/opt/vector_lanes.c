// Operations on vectors that move lanes: conversions, permutations, reductions, the bits of masks, and memory.
#include "opt/backend.h"
#include "opt/vector_builder.h"

enum { EVEN_OF_FOUR = 0x08, LOW_TWO_TWICE = 0x44, HIGH_TWO_TWICE = 0xee }; // for PERMUTE_FOUR

static Node *with_immediate(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *value,
                            unsigned immediate) {
    return vector_instruction(builder, (VectorInstruction){operation, lanes, 0, (uint8_t)immediate}, value, NULL, NULL);
}

static Lanes filling(Kind kind, unsigned size) { return lanes_of(kind, MAXIMUM(size / lane_size(kind), 1u)); }

// Conversions.

static Node *converted(VectorBuilder *builder, VectorOperation operation, Lanes from, Kind to, Node *value) {
    return vector_instruction(builder, (VectorInstruction){operation, lanes_of(to, from.count), from.kind, 0}, value,
                              NULL, NULL);
}

static Node *halve_lanes(VectorBuilder *builder, Lanes from, Node *value) {
    unsigned size = lanes_size(from);
    if (from.kind == KIND_LONG) {
        value = with_immediate(builder, VECTOR_PERMUTE_FOUR, filling(KIND_INT, size), value, EVEN_OF_FOUR);
    } else {
        value = vector_with_constant(builder, VECTOR_AND, from, value, (1 << 4 * lane_size(from.kind)) - 1);
        value = vector_binary(builder, VECTOR_PACK, from, value, value);
    }
    return size <= VECTOR_BLOCK
               ? value
               : with_immediate(builder, VECTOR_PERMUTE_FOUR, filling(KIND_LONG, size), value, EVEN_OF_FOUR);
}

static Node *floating_constant(VectorBuilder *builder, Lanes lanes, double number) {
    return vector_broadcast(builder, lanes, constant_floating(builder->emitter->graph, lanes.kind, number));
}

// NaN gives 0, and what is too large the greatest integer. Where masks have registers of their own, a blend is cheaper
// than arithmetic on the mask.
static Node *truncated(VectorBuilder *builder, Lanes from, Kind to, Node *value) {
    Lanes integers = integer_lanes(from);
    bool blends = machine_has_vector((VectorInstruction){VECTOR_MASK_FROM_BITS, integers, 0, 0});
    Node *is_number = vector_compare(builder, WHEN_ORDERED, from, value, value);
    Node *number = blends ? vector_blend(builder, from, floating_constant(builder, from, 0), value, is_number)
                          : vector_binary(builder, VECTOR_AND, from, value, is_number);
    if (lane_size(to) < lane_size(from.kind))
        return converted(
            builder, VECTOR_CONVERT, from, to,
            vector_binary(builder, VECTOR_LESSER, from, number, floating_constant(builder, from, INT32_MAX)));
    Node *limit = floating_constant(builder, from, to == KIND_INT ? 0x1p31 : 0x1p63);
    Node *too_large = vector_compare(builder, WHEN_GREATER_OR_EQUAL, from, value, limit);
    Node *whole = converted(builder, VECTOR_CONVERT, from, to, number);
    return blends ? vector_blend(builder, integers, whole, vector_constant(builder, integers, type_of_kind(to).maximum),
                                 too_large)
                  : vector_binary(builder, VECTOR_XOR, integers, whole, too_large);
}

Node *vector_convert(VectorBuilder *builder, Lanes from, Kind to, Node *value) {
    if (from.kind == to || builder->failed) return value;
    Kind between = KIND_NONE;
    if (kind_is_floating(from.kind) != kind_is_floating(to)) {
        if (lane_size(from.kind) < sizeof(int32_t) || lane_size(to) < sizeof(int32_t)) between = KIND_INT;
        if (from.kind == KIND_FLOAT && to == KIND_LONG) between = KIND_DOUBLE;
    }
    if (between)
        return vector_convert(builder, lanes_of(between, from.count), to,
                              vector_convert(builder, from, between, value));
    if (kind_is_floating(from.kind) && !kind_is_floating(to)) return truncated(builder, from, to, value);
    bool narrows = !kind_is_floating(to) && lane_size(to) < lane_size(from.kind);
    if (!narrows || machine_has_vector((VectorInstruction){VECTOR_CONVERT, lanes_of(to, from.count), from.kind, 0}))
        return converted(builder, VECTOR_CONVERT, from, to, value);
    return vector_convert(builder, lanes_of(integer_of_size(lane_size(from.kind) / 2), from.count), to,
                          halve_lanes(builder, from, value));
}

Node *vector_zero_extend(VectorBuilder *builder, Lanes from, Kind to, Node *value) {
    return converted(builder, VECTOR_ZERO_EXTEND, from, to, value);
}

Node *vector_clear_above(VectorBuilder *builder, unsigned size, Node *value) {
    if (size >= sizeof(int64_t)) return vector_unary(builder, VECTOR_CLEAR_ABOVE, filling(KIND_LONG, size), value);
    Node *kept = constant_long(builder->emitter->graph, (INT64_C(1) << 8 * size) - 1);
    Lanes block = filling(KIND_LONG, VECTOR_BLOCK);
    value = vector_binary(builder, VECTOR_AND, block, value, vector_unary(builder, VECTOR_FROM_SCALAR, block, kept));
    return vector_clear_above(builder, sizeof(int64_t), value);
}

// Permutations.

static Node *permute_bytes(VectorBuilder *builder, Lanes lanes, Node *value, Node *indices) {
    if (lanes.count <= VECTOR_BLOCK) return vector_binary(builder, VECTOR_PERMUTE_IN_BLOCKS, lanes, value, indices);
    Lanes longs = filling(KIND_LONG, lanes.count);
    Node *low = with_immediate(builder, VECTOR_PERMUTE_FOUR, longs, value, LOW_TWO_TWICE);
    Node *high = with_immediate(builder, VECTOR_PERMUTE_FOUR, longs, value, HIGH_TWO_TWICE);
    low = vector_binary(builder, VECTOR_PERMUTE_IN_BLOCKS, lanes, low, indices);
    high = vector_binary(builder, VECTOR_PERMUTE_IN_BLOCKS, lanes, high, indices);
    Node *last_low = vector_constant(builder, lanes, VECTOR_BLOCK - 1);
    return vector_blend(builder, lanes, low, high, vector_compare(builder, WHEN_GREATER, lanes, indices, last_low));
}

Node *vector_permute(VectorBuilder *builder, Lanes lanes, Node *value, Node *indices) {
    lanes = integer_lanes(lanes);
    unsigned size = lanes_size(lanes), bits = 8 * lane_size(lanes.kind);
    Lanes wide = filling(lanes.kind, MAXIMUM(size, 2u * VECTOR_BLOCK));
    bool is_direct = machine_has_vector((VectorInstruction){VECTOR_PERMUTE, wide, 0, 0});
    if (wide.count != lanes.count || !is_direct)
        indices = vector_with_constant(builder, VECTOR_AND, lanes, indices, lanes.count - 1);
    if (lanes.kind == KIND_BYTE && (size <= VECTOR_BLOCK || !is_direct))
        return permute_bytes(builder, lanes, value, indices);
    if (is_direct || builder->failed) return vector_binary(builder, VECTOR_PERMUTE, wide, indices, value);
    // A lane is two of half the width, numbered 2i and 2i + 1.
    Graph *graph = builder->emitter->graph;
    Node *low = vector_binary(builder, VECTOR_ADD, lanes, indices, indices);
    Node *high = vector_shift(builder, VECTOR_SHIFT_LEFT, lanes, low, constant_int(graph, (int32_t)bits / 2));
    indices = vector_with_constant(builder, VECTOR_OR, lanes, vector_binary(builder, VECTOR_OR, lanes, low, high),
                                   INT64_C(1) << bits / 2);
    return vector_permute(builder, filling(integer_of_size(bits / 16), size), value, indices);
}

// Without an instruction for it, the numbers of eight ints are moved as bytes, in a general register.
Node *vector_compress(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *value, Node *mask) {
    Emitter *emitter = builder->emitter;
    Operation move = operation == VECTOR_COMPRESS ? IR_COMPRESS_BITS : IR_EXPAND_BITS;
    if (machine_has_vector((VectorInstruction){operation, lanes, 0, 0}) || lane_size(lanes.kind) < sizeof(int32_t) ||
        !machine_supports(move))
        return vector_binary(builder, operation, lanes, value, mask);
    Lanes ints = filling(KIND_INT, lanes_size(lanes)), bytes = lanes_of(KIND_BYTE, ints.count);
    Node *bits = vector_mask_to_bits(builder, ints, mask);
    Node *chosen = emit_with_constant(
        emitter, IR_MULTIPLY, emit_with_constant(emitter, IR_EXPAND_BITS, bits, UINT64_MAX / UINT8_MAX), UINT8_MAX);
    // Each number has its sign bit set, which then marks the lanes that are not to be zero.
    Node *numbers =
        EMIT(emitter, move, KIND_LONG, constant_long(emitter->graph, (int64_t)UINT64_C(0x8786858483828180)), chosen);
    numbers = vector_convert(builder, bytes, KIND_INT,
                             vector_unary(builder, VECTOR_FROM_SCALAR, lanes_of(KIND_LONG, 1), numbers));
    Node *filled = vector_shift(builder, VECTOR_SHIFT_RIGHT, ints, numbers, constant_int(emitter->graph, 31));
    return vector_binary(builder, VECTOR_AND, ints, vector_permute(builder, ints, value, numbers), filled);
}

// Lanes as scalars.

// A vector that starts with the given bytes of another, as far as the end of their block.
static Node *from_offset(VectorBuilder *builder, unsigned size, Node *value, unsigned offset) {
    if (offset >= VECTOR_BLOCK)
        value = with_immediate(builder, VECTOR_BLOCK_AT, filling(KIND_INT, size), value, offset / VECTOR_BLOCK);
    offset %= VECTOR_BLOCK;
    return offset ? with_immediate(builder, VECTOR_DROP_BYTES, filling(KIND_BYTE, VECTOR_BLOCK), value, offset) : value;
}

Node *vector_extract(VectorBuilder *builder, Lanes lanes, Node *value, unsigned index) {
    value = from_offset(builder, lanes_size(lanes), value, index * lane_size(lanes.kind));
    value = vector_unary(builder, VECTOR_TO_SCALAR, lanes_of(lanes.kind, 1), value);
    return emit_narrow(builder->emitter, value, lanes.kind);
}

Node *vector_identity(VectorBuilder *builder, VectorOperation reduction, Lanes lanes) {
    bool is_floating = kind_is_floating(lanes.kind);
    switch (reduction) {
    case VECTOR_MULTIPLY:
        return is_floating ? floating_constant(builder, lanes, 1) : vector_constant(builder, lanes, 1);
    case VECTOR_MINIMUM:
        return is_floating ? floating_constant(builder, lanes, __builtin_inf())
                           : vector_constant(builder, lanes, type_of_kind(lanes.kind).maximum);
    case VECTOR_MAXIMUM:
        return is_floating ? floating_constant(builder, lanes, -__builtin_inf())
                           : vector_constant(builder, lanes, type_of_kind(lanes.kind).minimum);
    default: return vector_constant(builder, lanes, -(reduction == VECTOR_AND));
    }
}

Node *vector_reduce(VectorBuilder *builder, VectorOperation reduction, Lanes lanes, Node *value) {
    if (kind_is_floating(lanes.kind) && reduction == VECTOR_MULTIPLY) {
        Node *product = vector_extract(builder, lanes, value, 0);
        for (unsigned index = 1; index < lanes.count; index++)
            product =
                EMIT(builder->emitter, IR_MULTIPLY, lanes.kind, product, vector_extract(builder, lanes, value, index));
        return product;
    }
    while (lanes.count > 1) {
        unsigned size = lanes_size(lanes);
        Node *upper = size > 2 * VECTOR_BLOCK
                          ? with_immediate(builder, VECTOR_UPPER_HALF, filling(KIND_INT, size), value, 1)
                          : from_offset(builder, size, value, size / 2);
        lanes.count /= 2;
        value = vector_binary(builder, reduction, lanes, value, upper);
    }
    if (kind_is_floating(lanes.kind) && reduction == VECTOR_ADD) // a sum starts from 0, and so is never -0
        value = vector_with_constant(builder, VECTOR_ADD, lanes, value, 0);
    return vector_extract(builder, lanes, value, 0);
}

// Masks.

static Node *only_lanes(VectorBuilder *builder, Lanes lanes, Node *bits) {
    return emit_with_constant(builder->emitter, IR_AND, bits, (int64_t)(UINT64_MAX >> (64 - lanes.count)));
}

Node *vector_mask_to_bits(VectorBuilder *builder, Lanes lanes, Node *mask) {
    lanes = integer_lanes(lanes);
    if (!machine_has_vector((VectorInstruction){VECTOR_MASK_TO_BITS, lanes, 0, 0})) {
        mask = vector_convert(builder, lanes, KIND_BYTE, mask);
        lanes.kind = KIND_BYTE;
    }
    Node *bits = vector_instruction(builder, (VectorInstruction){VECTOR_MASK_TO_BITS, lanes, 0, 0}, mask, NULL, NULL);
    return lanes_size(lanes) < VECTOR_BLOCK ? only_lanes(builder, lanes, bits) : bits;
}

Node *vector_mask_from_bits(VectorBuilder *builder, Lanes lanes, Node *bits) {
    Emitter *emitter = builder->emitter;
    lanes = integer_lanes(lanes);
    VectorInstruction instruction = {VECTOR_MASK_FROM_BITS, lanes, 0, 0};
    if (machine_has_vector(instruction))
        return vector_instruction(builder, instruction, only_lanes(builder, lanes, bits), NULL, NULL);
    if (lanes.kind != KIND_LONG) bits = EMIT(emitter, IR_CONVERT, KIND_INT, bits);
    Node *spread = vector_broadcast(builder, lanes.kind == KIND_BYTE ? filling(KIND_INT, lanes.count) : lanes, bits);
    if (lanes.kind == KIND_BYTE)
        spread = vector_binary(builder, VECTOR_PERMUTE_IN_BLOCKS, lanes, spread,
                               vector_shift(builder, VECTOR_SHIFT_RIGHT_UNSIGNED, lanes,
                                            vector_pattern(builder, lanes, PATTERN_INDICES),
                                            constant_int(emitter->graph, 3)));
    Node *own = vector_pattern(builder, lanes, PATTERN_LANE_BITS);
    return vector_compare(builder, WHEN_EQUAL, lanes, vector_binary(builder, VECTOR_AND, lanes, spread, own), own);
}

Node *vector_first_lanes(VectorBuilder *builder, Lanes lanes, Node *count) {
    lanes = integer_lanes(lanes);
    if (lanes.kind != KIND_LONG) count = EMIT(builder->emitter, IR_CONVERT, KIND_INT, count);
    Node *indices = vector_pattern(builder, lanes, PATTERN_INDICES);
    return vector_compare(builder, WHEN_LESS, lanes, indices, vector_broadcast(builder, lanes, count));
}

// Memory.

static Node *emit_access(VectorBuilder *builder, Operation operation, Lanes lanes, VectorPlace place, Node *value,
                         Node *mask) {
    Node *inputs[4] = {place.base, place.index};
    unsigned count = 2;
    if (value) inputs[count++] = value;
    if (mask) {
        builder->failed |= !machine_has_masked_access(lanes.kind);
        bool is_exact = lanes_size(lanes) >= VECTOR_BLOCK ||
                        (mask->operation == IR_VECTOR && mask->vector.operation == VECTOR_MASK_FROM_BITS &&
                         mask->vector.lanes.count == lanes.count);
        inputs[count++] = is_exact ? mask : vector_clear_above(builder, lanes_size(lanes), mask);
    }
    builder->failed |= lanes_size(lanes) > machine_vector_size();
    if (builder->failed) return vector_constant(builder, lanes, 0);
    Node *node = node_new(builder->emitter->graph, operation, value ? KIND_VOID : KIND_VECTOR, count, inputs);
    node->access = place.access;
    node->access.kind = lanes.kind;
    node->access.lane_count = lanes.count;
    return emit_node(builder->emitter, node);
}

Node *vector_load(VectorBuilder *builder, Lanes lanes, VectorPlace place, Node *mask) {
    return emit_access(builder, IR_VECTOR_LOAD, lanes, place, NULL, mask);
}

void vector_store(VectorBuilder *builder, Lanes lanes, VectorPlace place, Node *value, Node *mask) {
    emit_access(builder, IR_VECTOR_STORE, lanes, place, value, mask);
}

Node *vector_gather(VectorBuilder *builder, Lanes lanes, VectorPlace elements, Node *mask) {
    builder->failed |= lane_size(lanes.kind) < sizeof(int32_t);
    return emit_access(builder, IR_VECTOR_GATHER, lanes, elements, NULL,
                       mask ? mask : vector_constant(builder, lanes, -1));
}
