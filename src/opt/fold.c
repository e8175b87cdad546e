// Algebra. A rule keeps the node's kind and moves only toward simpler forms, so that rewriting ends. Rules that only
// the machine profits from, and that would hide ranges, are in lower.c.
#include "opt/emitter.h"
#include "opt/fold_doubles.h"
#include "opt/vector_builder.h"
#include "opt/vm.h"

#include <math.h>

static Node *evaluate_integer(Emitter *emitter, const Node *node, int64_t a, int64_t b) {
    Kind operand_kind = node->inputs[0]->kind;
    unsigned width = kind_bits(operand_kind), count = (unsigned)b & (width - 1);
    uint64_t x = (uint64_t)a, y = (uint64_t)b, cut = width == 32 ? (uint32_t)x : x, result;
    switch (node->operation) {
    case IR_ADD: result = x + y; break;
    case IR_SUBTRACT: result = x - y; break;
    case IR_MULTIPLY: result = x * y; break;
    case IR_DIVIDE: result = b == -1 || !b ? -x : (uint64_t)(a / b); break;
    case IR_REMAINDER: result = b == -1 || !b ? 0 : (uint64_t)(a % b); break;
    case IR_NEGATE: result = -x; break;
    case IR_MULTIPLY_HIGH: result = (uint64_t)((__int128)a * b >> 64); break;
    case IR_MULTIPLY_HIGH_UNSIGNED: result = (uint64_t)((unsigned __int128)x * y >> 64); break;
    case IR_AND: result = x & y; break;
    case IR_OR: result = x | y; break;
    case IR_XOR: result = x ^ y; break;
    case IR_SHIFT_LEFT: result = x << count; break;
    case IR_SHIFT_RIGHT: result = (uint64_t)(a >> count); break;
    case IR_SHIFT_RIGHT_UNSIGNED: result = cut >> count; break;
    case IR_ROTATE_RIGHT: result = cut >> count | cut << (-count & (width - 1)); break;
    case IR_LEADING_ZEROS: result = cut ? (unsigned)__builtin_clzll(cut) - (64 - width) : width; break;
    case IR_TRAILING_ZEROS: result = cut ? (unsigned)__builtin_ctzll(cut) : width; break;
    case IR_BIT_COUNT: result = (unsigned)__builtin_popcountll(cut); break;
    case IR_REVERSE_BYTES: result = __builtin_bswap64(cut) >> (64 - width); break;
    case IR_MINIMUM: result = (uint64_t)MINIMUM(a, b); break;
    case IR_MAXIMUM: result = (uint64_t)MAXIMUM(a, b); break;
    case IR_COMPARE: result = (uint64_t)((a > b) - (a < b)); break;
    case IR_ZERO_EXTEND:
    case IR_REINTERPRET: result = cut; break;
    case IR_NARROW:
        result = (uint64_t)(node->narrow_kind == KIND_BYTE    ? (int8_t)a
                            : node->narrow_kind == KIND_SHORT ? (int16_t)a
                                                              : (uint16_t)a);
        break;
    case IR_CONVERT:
        result = node->kind == KIND_FLOAT    ? value_float((float)a).bits
                 : node->kind == KIND_DOUBLE ? value_double((double)a).bits
                                             : x;
        break;
    default: return NULL;
    }
    return constant_of(emitter->graph, node->kind, (int64_t)result);
}

// A double is wide enough that rounding these results twice gives the float's.
static Node *evaluate_floating(Emitter *emitter, const Node *node, double a, double b) {
    Kind kind = node->kind;
    if (node->operation == IR_REINTERPRET) return constant_of(emitter->graph, kind, node->inputs[0]->bits);
    if (isnan(a) || isnan(b)) return NULL;
    switch (node->operation) {
    case IR_ADD: return constant_floating(emitter->graph, kind, a + b);
    case IR_SUBTRACT: return constant_floating(emitter->graph, kind, a - b);
    case IR_MULTIPLY: return constant_floating(emitter->graph, kind, a * b);
    case IR_DIVIDE: return constant_floating(emitter->graph, kind, a / b);
    case IR_NEGATE: return constant_floating(emitter->graph, kind, -a);
    case IR_ABSOLUTE: return constant_floating(emitter->graph, kind, fabs(a));
    case IR_FLOOR: return constant_floating(emitter->graph, kind, floor(a));
    case IR_COMPARE: return constant_int(emitter->graph, (a > b) - (a < b));
    case IR_CONVERT:
        if (kind_is_floating(kind)) return constant_floating(emitter->graph, kind, a);
        return fabs(a) < INT32_MAX ? constant_of(emitter->graph, kind, (int64_t)a) : NULL;
    default: return NULL;
    }
}

static Node *evaluate(Emitter *emitter, const Node *node) {
    if (node->input_count > 2) return NULL;
    const Node *left = node->inputs[0], *right = node->inputs[node->input_count - 1];
    if (!is_constant(left) || !is_constant(right)) return NULL;
    if (kind_is_integer(left->kind)) return evaluate_integer(emitter, node, left->bits, right->bits);
    return kind_is_floating(left->kind) ? evaluate_floating(emitter, node, floating_value(left), floating_value(right))
                                        : NULL;
}

static bool is_power_of_two(uint64_t value) { return value && !(value & (value - 1)); }

// (x << k) | (x >>> (width - k)), in either order.
static Node *fold_rotation(Emitter *emitter, Node *first, Node *second) {
    if (first->operation != IR_SHIFT_LEFT) {
        Node *other = first;
        first = second;
        second = other;
    }
    if (!has_constant_operand(first, IR_SHIFT_LEFT) || !has_constant_operand(second, IR_SHIFT_RIGHT_UNSIGNED) ||
        first->inputs[0] != second->inputs[0] ||
        first->inputs[1]->bits + second->inputs[1]->bits != kind_bits(first->kind))
        return NULL;
    return EMIT(emitter, IR_ROTATE_RIGHT, first->kind, first->inputs[0], second->inputs[1]);
}

static Node *fold_mask(Emitter *emitter, Node *value, int64_t mask) {
    Type range = type_here(emitter, value);
    if (mask == -1 || (is_power_of_two((uint64_t)mask + 1) && range_within(range, type_range(0, mask)))) return value;
    for (unsigned i = 0; value->operation == IR_ADD && i < 2; i++) { // a test of alignment need not see a scaled index
        const Node *term = value->inputs[i];
        if (has_constant_operand(term, IR_SHIFT_LEFT) && !((uint64_t)mask >> term->inputs[1]->bits))
            return emit_with_constant(emitter, IR_AND, value->inputs[1 - i], mask);
    }
    if (value->operation == IR_CONVERT && value->inputs[0]->kind == KIND_INT && mask >= 0 && mask <= UINT32_MAX)
        return EMIT(emitter, IR_ZERO_EXTEND, KIND_LONG, emit_with_constant(emitter, IR_AND, value->inputs[0], mask));
    return NULL;
}

static Node *fold_shift(Emitter *emitter, Node *node, Node *value, Node *count) {
    int64_t mask = kind_bits(node->kind) - 1;
    if (has_constant_operand(count, IR_AND) && (count->inputs[1]->bits & mask) == mask)
        node->inputs[1] = count->inputs[0];
    if (!is_constant(count)) return NULL;
    int64_t distance = count->bits & mask;
    if (!distance) return value;
    if (has_constant_operand(value, node->operation) && distance + value->inputs[1]->bits <= mask)
        return emit_with_constant(emitter, node->operation, value->inputs[0], distance + value->inputs[1]->bits);
    node->inputs[1] = constant_int(emitter->graph, (int32_t)distance);
    return NULL;
}

static Node *fold_with_constant(Emitter *emitter, Node *node, Node *left, int64_t right) {
    Operation operation = node->operation;
    bool is_associative =
        operation == IR_ADD || operation == IR_MULTIPLY || (operation >= IR_AND && operation <= IR_XOR);
    if (is_associative && has_constant_operand(left, operation))
        return EMIT(emitter, operation, node->kind, left->inputs[0],
                    evaluate_integer(emitter, node, left->inputs[1]->bits, right));
    switch (operation) {
    case IR_ADD:
    case IR_XOR: return right ? NULL : left;
    case IR_OR: return right == -1 ? node->inputs[1] : right ? NULL : left;
    case IR_AND: return fold_mask(emitter, left, right);
    case IR_SUBTRACT: return emit_with_constant(emitter, IR_ADD, left, (int64_t)-(uint64_t)right);
    case IR_MULTIPLY:
        if (right > 0 && is_power_of_two((uint64_t)right))
            return emit_with_constant(emitter, IR_SHIFT_LEFT, left, __builtin_ctzll((uint64_t)right));
        __attribute__((fallthrough));
    case IR_DIVIDE: return right == 1 ? left : right == -1 ? EMIT(emitter, IR_NEGATE, node->kind, left) : NULL;
    default: return NULL;
    }
}

static Node *fold_integers(Emitter *emitter, Node *node, Node *left, Node *right) {
    Node *folded = is_constant(right) ? fold_with_constant(emitter, node, left, right->bits) : NULL;
    if (folded) return folded;
    switch (node->operation) {
    case IR_ADD:
        if (left->operation == IR_SUBTRACT && left->inputs[1] == right) return left->inputs[0];
        if (right->operation == IR_SUBTRACT && right->inputs[1] == left) return right->inputs[0];
        if (right->operation == IR_NEGATE) return EMIT(emitter, IR_SUBTRACT, node->kind, left, right->inputs[0]);
        return fold_rotation(emitter, left, right);
    case IR_SUBTRACT:
        if (left == right) return constant_of(emitter->graph, node->kind, 0);
        if (is_constant_of(left, 0)) return EMIT(emitter, IR_NEGATE, node->kind, right);
        if (left->operation == IR_ADD && left->inputs[0] == right) return left->inputs[1];
        return left->operation == IR_ADD && left->inputs[1] == right ? left->inputs[0] : NULL;
    case IR_AND: return left == right ? left : NULL;
    case IR_OR: return left == right ? left : fold_rotation(emitter, left, right);
    case IR_XOR:
        return left == right ? constant_of(emitter->graph, node->kind, 0) : fold_rotation(emitter, left, right);
    case IR_SHIFT_LEFT:
    case IR_SHIFT_RIGHT:
    case IR_SHIFT_RIGHT_UNSIGNED:
    case IR_ROTATE_RIGHT: return fold_shift(emitter, node, left, right);
    case IR_MINIMUM:
    case IR_MAXIMUM: {
        bool wants_least = node->operation == IR_MINIMUM;
        if (decide(emitter, &(Test){WHEN_LESS_OR_EQUAL, left, right}) == ALWAYS) return wants_least ? left : right;
        if (decide(emitter, &(Test){WHEN_LESS_OR_EQUAL, right, left}) == ALWAYS) return wants_least ? right : left;
        return NULL;
    }
    default: return NULL;
    }
}

// Dividing by a power of two is multiplying by its exact reciprocal.
static Node *fold_floating_division(Emitter *emitter, Node *node) {
    if (!is_constant(node->inputs[1])) return NULL;
    int exponent;
    double divisor = floating_value(node->inputs[1]);
    if (frexp(divisor, &exponent) != 0.5 || exponent < -100 || exponent > 100) return NULL;
    return EMIT(emitter, IR_MULTIPLY, node->kind, node->inputs[0],
                constant_floating(emitter->graph, node->kind, 1 / divisor));
}

static Node *fold_conversion(Emitter *emitter, Node *node, Node *value) {
    if (value->kind == KIND_DOUBLE && kind_is_integer(node->kind))
        return fold_double_to_integer(emitter, node->kind, value);
    bool is_widened =
        value->operation == IR_ZERO_EXTEND || (value->operation == IR_CONVERT && value->inputs[0]->kind == KIND_INT);
    if (node->kind == KIND_INT && value->kind == KIND_LONG && is_widened) return value->inputs[0];
    bool is_cut = value->operation == IR_CONVERT && value->kind == KIND_INT && value->inputs[0]->kind == KIND_LONG;
    if (node->kind == KIND_LONG && is_cut && range_within(type_here(emitter, value->inputs[0]), type_of_kind(KIND_INT)))
        return value->inputs[0];
    return NULL;
}

static Node *fold_subtype_test(Emitter *emitter, Node *class, Node *super) {
    if (class == super) return constant_int(emitter->graph, 1);
    if (super->operation != IR_CLASS) return NULL;
    Type type = class->operation == IR_CLASS      ? type_exactly(class->class)
                : class->operation == IR_CLASS_OF ? type_here(emitter, class->inputs[0])
                                                  : type_of_class(NULL);
    Verdict verdict = type_is_instance(type, super->class);
    if (verdict != SOMETIMES) return constant_int(emitter->graph, verdict == ALWAYS);
    return vm_assume_leaf(emitter->compilation, super->class) ? emit_truth(emitter, (Test){WHEN_EQUAL, class, super})
                                                              : NULL;
}

static Node *fold_select(Emitter *emitter, Node *node) {
    Node *left = node->inputs[0], *right = node->inputs[1], *if_true = node->inputs[2], *if_false = node->inputs[3];
    if (if_true == if_false) return if_true;
    if (!kind_is_integer(left->kind) || node->relation & WHEN_UNSIGNED) return NULL;
    bool is_straight = if_true == left && if_false == right, is_crossed = if_true == right && if_false == left;
    if (is_straight || is_crossed) {
        if (node->relation == WHEN_EQUAL) return if_false;
        if (node->relation == WHEN_NOT_EQUAL) return if_true;
        bool takes_least = (bool)(node->relation & WHEN_LESS) == is_straight;
        return emitter->lowered ? NULL : EMIT(emitter, takes_least ? IR_MINIMUM : IR_MAXIMUM, node->kind, left, right);
    }
    bool copies_flag = node->relation == WHEN_NOT_EQUAL && node->kind == left->kind && is_constant_of(right, 0) &&
                       is_constant_of(if_true, 1) && is_constant_of(if_false, 0);
    return copies_flag && range_within(type_here(emitter, left), type_range(0, 1)) ? left : NULL;
}

static void order_operands(Node *node) {
    Node *left = node->inputs[0], *right = node->inputs[1];
    if (node_has(left, IS_CONSTANT) || (!node_has(right, IS_CONSTANT) && left->id > right->id)) {
        node->inputs[0] = right;
        node->inputs[1] = left;
    }
}

Node *fold(Emitter *emitter, Node *node) {
    if (is_allocation(node)) {
        Node *class = node->inputs[0];
        if (class->operation == IR_CLASS) node->type = type_exactly(class->class);
        node->type.non_null = true;
    }
    if (!node_has(node, IS_PURE)) return NULL;
    if (node->operation == IR_VECTOR || node->operation == IR_VECTOR_UNBOX) return vector_fold(node);
    Node *result = evaluate(emitter, node);
    if (result) return result;
    if (node_has(node, IS_COMMUTATIVE)) order_operands(node);
    Node *first = node->inputs[0];
    switch (node->operation) {
    case IR_NEGATE:
    case IR_REINTERPRET:
    case IR_REVERSE_BYTES: return first->operation == node->operation ? first->inputs[0] : NULL;
    case IR_NARROW: return range_within(type_here(emitter, first), type_of_kind(node->narrow_kind)) ? first : NULL;
    case IR_CONVERT: return fold_conversion(emitter, node, first);
    case IR_SELECT: return fold_select(emitter, node);
    case IR_IS_SUBTYPE: return fold_subtype_test(emitter, first, node->inputs[1]);
    case IR_CLASS_OF: {
        Type type = type_here(emitter, first);
        if (type.exact) return constant_class(emitter->graph, type.class);
        return is_allocation(first) ? first->inputs[0] : NULL;
    }
    case IR_MIRROR_OF:
        node->type = type_exactly(vm_known_class(emitter->compilation, KNOWN_CLASS));
        return first->operation == IR_CLASS ? vm_mirror(emitter->compilation, first->class) : NULL;
    case IR_LENGTH:
        if (first->operation == IR_OBJECT) return vm_constant_length(emitter->compilation, first);
        return first->operation == IR_NEW_ARRAY ? first->inputs[1] : NULL;
    case IR_COMPARE: return NULL;
    default:
        if (node->input_count == 2 && kind_is_integer(node->kind))
            return fold_integers(emitter, node, first, node->inputs[1]);
        if (node->operation == IR_REMAINDER) return fold_double_remainder(emitter, first, node->inputs[1]);
        return node->operation == IR_DIVIDE ? fold_floating_division(emitter, node) : NULL;
    }
}
