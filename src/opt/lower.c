// Replaces the high-level operations, and chooses the forms that are cheapest on a machine.
#include "opt/leaves.h"
#include "opt/loops.h"
#include "opt/memory.h"
#include "opt/passes.h"
#include "opt/vector_builder.h"

static Node *lower_subtype_test(Emitter *emitter, Node *class, Node *super) {
    Graph *graph = emitter->graph;
    Node *found;
    if (super->operation != IR_CLASS) {
        Access access = {.offset = offsetof(Class, display_offset), .kind = KIND_BYTE, .flags = ACCESS_IMMUTABLE};
        Node *offset = emit_with_constant(emitter, IR_AND, emit_read(emitter, access, super, NULL), UINT8_MAX);
        Node *entry = emit_secondary_entry(emitter, class, super);
        _Static_assert(offsetof(Secondary, class) == 0, "either address holds a class");
        found = emit_metadata_read(emitter,
                                   emit_select(emitter, (Test){WHEN_EQUAL, offset, constant_int(graph, 0)}, entry,
                                               EMIT(emitter, IR_ADD, KIND_INT, class, offset)),
                                   0);
    } else if (super->class->display_offset) {
        found = emit_metadata_read(emitter, class, super->class->display_offset);
    } else {
        Node *entry = emit_secondary_entry(emitter, class, super);
        found = emit_metadata_read(emitter, entry, offsetof(Secondary, class));
    }
    return emit_truth(emitter, (Test){WHEN_EQUAL, found, super});
}

static Node *lower_comparison(Emitter *emitter, const Node *node) {
    Node *left = node->inputs[0], *right = node->inputs[1];
    Relation unordered = kind_is_floating(left->kind) ? WHEN_UNORDERED : 0;
    Node *greater = emit_truth(emitter, (Test){WHEN_GREATER | (node->bits > 0 ? unordered : 0), left, right});
    Node *less = emit_truth(emitter, (Test){WHEN_LESS | (node->bits < 0 ? unordered : 0), left, right});
    return EMIT(emitter, IR_SUBTRACT, KIND_INT, greater, less);
}

// Granlund and Montgomery: with l = ceil(log2 d) and m = floor(2^(w - 1 + l) / d) + 1, the quotient is the product
// shifted down by w - 1 + l, plus one for a negative dividend. The divisor is at least 2.
static Node *divide_by_constant(Emitter *emitter, Node *dividend, int64_t divisor) {
    Kind kind = dividend->kind;
    unsigned width = kind_bits(kind), log = 64 - (unsigned)__builtin_clzll((uint64_t)divisor - 1);
    Node *sign = emit_with_constant(emitter, IR_SHIFT_RIGHT, dividend, width - 1), *quotient;
    if (!(divisor & (divisor - 1))) {
        Node *bias = emit_with_constant(emitter, IR_SHIFT_RIGHT_UNSIGNED, sign, width - log);
        return emit_with_constant(emitter, IR_SHIFT_RIGHT, EMIT(emitter, IR_ADD, kind, dividend, bias), log);
    }
    int64_t multiplier = (int64_t)(((unsigned __int128)1 << (width - 1 + log)) / (uint64_t)divisor + 1);
    if (kind == KIND_INT) {
        Operation widening = type_here(emitter, dividend).minimum >= 0 ? IR_ZERO_EXTEND : IR_CONVERT;
        Node *product =
            emit_with_constant(emitter, IR_MULTIPLY, EMIT(emitter, widening, KIND_LONG, dividend), multiplier);
        quotient = EMIT(emitter, IR_CONVERT, KIND_INT, emit_with_constant(emitter, IR_SHIFT_RIGHT, product, 31 + log));
    } else { // the multiplier has wrapped by 2^64, which adding the dividend makes up for
        Node *high =
            EMIT(emitter, IR_ADD, kind, emit_with_constant(emitter, IR_MULTIPLY_HIGH, dividend, multiplier), dividend);
        quotient = emit_with_constant(emitter, IR_SHIFT_RIGHT, high, log - 1);
    }
    return EMIT(emitter, IR_SUBTRACT, kind, quotient, sign);
}

static Node *lower_division(Emitter *emitter, Node *node) {
    Node *dividend = node->inputs[0], *divisor = node->inputs[1];
    Kind kind = node->kind;
    if (kind_is_floating(kind)) {
        if (node->operation == IR_DIVIDE) return node;
        const void *function =
            kind == KIND_FLOAT ? (const void *)leaf_float_remainder : (const void *)leaf_double_remainder;
        return emit_leaf_call(emitter, function, kind, 0, NODE_LIST(dividend, divisor));
    }
    if (!is_constant(divisor) || divisor->bits == type_of_kind(kind).minimum) return node;
    int64_t magnitude = divisor->bits < 0 ? -divisor->bits : divisor->bits;
    if (magnitude < 2) return node;
    if (node->operation == IR_REMAINDER && !(magnitude & (magnitude - 1)) && type_here(emitter, dividend).minimum >= 0)
        return emit_with_constant(emitter, IR_AND, dividend, magnitude - 1);
    Node *quotient = divide_by_constant(emitter, dividend, magnitude);
    if (node->operation == IR_DIVIDE) return divisor->bits < 0 ? EMIT(emitter, IR_NEGATE, kind, quotient) : quotient;
    return EMIT(emitter, IR_SUBTRACT, kind, dividend, emit_with_constant(emitter, IR_MULTIPLY, quotient, magnitude));
}

// Of longs. The multiplier has 65 bits, and the top one is added in two halves so that the sum fits.
static Node *lower_unsigned_division(Emitter *emitter, Node *node) {
    Node *dividend = node->inputs[0], *quotient;
    uint64_t divisor = (uint64_t)node->inputs[1]->bits;
    if (node->kind != KIND_LONG || !is_constant(node->inputs[1]) || !divisor) return node;
    if (!(divisor & (divisor - 1))) {
        quotient = emit_with_constant(emitter, IR_SHIFT_RIGHT_UNSIGNED, dividend, __builtin_ctzll(divisor));
    } else {
        unsigned log = 64 - (unsigned)__builtin_clzll(divisor);
        uint64_t multiplier = (uint64_t)(((((unsigned __int128)1 << log) - divisor) << 64) / divisor + 1);
        Node *high = emit_with_constant(emitter, IR_MULTIPLY_HIGH_UNSIGNED, dividend, (int64_t)multiplier);
        Node *half = emit_with_constant(emitter, IR_SHIFT_RIGHT_UNSIGNED,
                                        EMIT(emitter, IR_SUBTRACT, KIND_LONG, dividend, high), 1);
        quotient =
            emit_with_constant(emitter, IR_SHIFT_RIGHT_UNSIGNED, EMIT(emitter, IR_ADD, KIND_LONG, half, high), log - 1);
    }
    if (node->operation == IR_DIVIDE_UNSIGNED) return quotient;
    return EMIT(emitter, IR_SUBTRACT, KIND_LONG, dividend,
                emit_with_constant(emitter, IR_MULTIPLY, quotient, (int64_t)divisor));
}

// Moves what it can of the index into the offset and the shift.
static void lower_address(Emitter *emitter, Node *node) {
    enum { MOST_FOLDED = 1 << 20, MOST_SHIFT = 3 };
    Access *access = &node->access;
    Node *index = node->inputs[1];
    for (;;) {
        bool is_long = index->kind == KIND_LONG;
        if (!node_has(index, IS_PURE) || (!is_long && type_here(emitter, index->inputs[0]).minimum < 0)) break;
        Node *inner = index->inputs[0];
        if (has_constant_operand(index, IR_ADD) &&
            range_within(index->inputs[1]->type, type_range(-MOST_FOLDED, MOST_FOLDED)) &&
            range_contains(type_range(-MOST_FOLDED, MOST_FOLDED), access->offset))
            access->offset += (int32_t)index->inputs[1]->bits * (1 << access->shift);
        else if (is_long && has_constant_operand(index, IR_SHIFT_LEFT) &&
                 access->shift + index->inputs[1]->bits <= MOST_SHIFT)
            access->shift += (uint8_t)index->inputs[1]->bits;
        else if (!(index->operation == IR_ZERO_EXTEND && type_here(emitter, inner).minimum >= 0))
            break;
        index = inner;
    }
    node->inputs[1] = index;
}

static bool is_loop_phi(const Node *node) { return node->operation == IR_PHI && block_is_loop_header(node->block); }

static bool is_carried(const Node *node, int *budget) {
    if (is_loop_phi(node)) return !counter_step(node->block->loop, node);
    if (--*budget < 0 || !node_has(node, IS_PURE)) return false;
    return is_carried(node->inputs[0], budget) || (node->input_count == 2 && is_carried(node->inputs[1], budget));
}

// Where each trip waits for the product of the last, as in a hash, a shift and a sum are ready sooner.
static Node *lower_product(Emitter *emitter, Node *node) {
    enum { LEAST_FACTOR = 15, MOST_NODES_SEARCHED = 32 }; // most below it are one instruction
    Node *value = node->inputs[0], *factor = node->inputs[1];
    if (!kind_is_integer(node->kind) || !is_constant(factor) ||
        !range_contains(type_range(LEAST_FACTOR, INT32_MAX), factor->bits) || !emitter->block->loop)
        return node;
    int64_t power = factor->bits & 2 ? factor->bits + 1 : factor->bits - 1;
    if (power & (power - 1) || !is_carried(value, &(int){MOST_NODES_SEARCHED})) return node;
    Node *shifted = emit_with_constant(emitter, IR_SHIFT_LEFT, value, __builtin_ctzll((uint64_t)power));
    return EMIT(emitter, power > factor->bits ? IR_SUBTRACT : IR_ADD, node->kind, shifted, value);
}

// A result that a loop carries seldom changes, and a floating select, being a branch, keeps that chain short.
static Node *lower_floating_extreme(Emitter *emitter, Relation first_wins, Node *first, Node *second) {
    if (is_loop_phi(second) && !is_loop_phi(first)) return lower_floating_extreme(emitter, first_wins, second, first);
    Kind kind = first->kind == KIND_FLOAT ? KIND_INT : KIND_LONG;
    Node *first_bits = EMIT(emitter, IR_REINTERPRET, kind, first),
         *second_bits = EMIT(emitter, IR_REINTERPRET, kind, second);
    Node *of_equals =
        EMIT(emitter, first_wins == WHEN_LESS ? IR_OR : IR_AND, kind, first_bits, second_bits); // two zeros
    Node *bits = emit_select(emitter, (Test){first_wins | WHEN_EQUAL, first, second}, of_equals, second_bits);
    if (!is_loop_phi(first)) bits = emit_select(emitter, (Test){first_wins, first, second}, first_bits, bits);
    bits = emit_select(emitter, (Test){WHEN_GREATER_OR_EQUAL, first, first}, bits, first_bits); // unless it is NaN
    Node *value = EMIT(emitter, IR_REINTERPRET, first->kind, bits);
    return is_loop_phi(first) ? emit_select(emitter, (Test){first_wins, first, second}, first, value) : value;
}

static Node *lower_node(Emitter *emitter, Node *node) {
    Node *first = node->input_count ? node->inputs[0] : NULL;
    switch (node->operation) {
    case IR_CHECKPOINT: return NULL;
    case IR_VECTOR_BOX:
    case IR_VECTOR_VIEW:
    case IR_VECTOR_UNBOX: return vector_lower(emitter, node);
    case IR_IS_SUBTYPE: return lower_subtype_test(emitter, first, node->inputs[1]);
    case IR_COMPARE: return lower_comparison(emitter, node);
    case IR_MINIMUM:
    case IR_MAXIMUM: {
        Test test = {node->operation == IR_MINIMUM ? WHEN_LESS : WHEN_GREATER, first, node->inputs[1]};
        return kind_is_floating(node->kind) ? lower_floating_extreme(emitter, test.relation, first, test.right)
                                            : emit_select(emitter, test, first, test.right);
    }
    case IR_LENGTH: {
        Access access = {.offset = ARRAY_LENGTH_OFFSET, .kind = KIND_INT, .flags = ACCESS_IMMUTABLE};
        Node *load = access_new(emitter->graph, IR_LOAD, access, first, NULL, NULL);
        load->type = node->type;
        return emit_node(emitter, load);
    }
    case IR_MULTIPLY: return lower_product(emitter, node);
    case IR_DIVIDE:
    case IR_REMAINDER: return lower_division(emitter, node);
    case IR_DIVIDE_UNSIGNED:
    case IR_REMAINDER_UNSIGNED: return lower_unsigned_division(emitter, node);
    case IR_CONVERT:
        if (node->kind == KIND_LONG && first->kind == KIND_INT && type_here(emitter, first).minimum >= 0)
            node->operation = IR_ZERO_EXTEND;
        return node;
    default:
        if (is_access(node) || node->operation == IR_VECTOR_LOAD || node->operation == IR_VECTOR_STORE)
            lower_address(emitter, node);
        return node;
    }
}

bool pass_lower(Compilation *compilation) {
    Emitter emitter;
    emitter_start(&emitter, compilation);
    emitter.lowered = true;
    emitter_rewrite(&emitter, lower_node);
    return true;
}
