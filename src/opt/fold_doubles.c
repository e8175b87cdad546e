// Doubles that were converted from integers. Languages whose numbers are doubles convert to and fro at every step.
// The conversion of a long may round, but it keeps the order, and is exact below 2^53.
#include "opt/fold_doubles.h"

#include <math.h>

// The integer to which the double is nearest, or null.
static Node *integer_behind(Emitter *emitter, Node *value) {
    if (value->kind != KIND_DOUBLE) return NULL;
    if (is_constant(value)) {
        double number = floating_value(value);
        bool is_int = fabs(number) <= INT32_MAX && number == (int32_t)number && (number != 0 || !value->bits);
        return is_int ? constant_int(emitter->graph, (int32_t)number) : NULL;
    }
    return value->operation == IR_CONVERT && kind_is_integer(value->inputs[0]->kind) ? value->inputs[0] : NULL;
}

// Whether it has a double to itself.
static bool is_exact(const Emitter *emitter, const Node *integer) {
    const int64_t most = (INT64_C(1) << 53) - 1;
    return range_within(type_here(emitter, integer), type_range(-most, most));
}

// A long of the same value that needs no new node in a block, or null.
static Node *existing_long(Emitter *emitter, Node *integer) {
    if (integer->kind == KIND_LONG) return integer;
    if (is_constant(integer)) return constant_of(emitter->graph, KIND_LONG, integer->bits);
    Node *uncut = integer->operation == IR_CONVERT ? integer->inputs[0] : NULL;
    bool fits = uncut && uncut->kind == KIND_LONG && range_within(type_here(emitter, uncut), type_of_kind(KIND_INT));
    return fits ? uncut : NULL;
}

bool fold_double_test(Emitter *emitter, Test *test) {
    Node *left = integer_behind(emitter, test->left), *right = left ? integer_behind(emitter, test->right) : NULL;
    if (!right || (left != right && !is_exact(emitter, left) && !is_exact(emitter, right))) return false;
    if (left->kind != right->kind) {
        left = existing_long(emitter, left);
        right = existing_long(emitter, right);
        if (!left || !right) return false;
    }
    *test = (Test){test->relation & WHEN_ORDERED, left, right};
    return true;
}

Node *fold_double_to_integer(Emitter *emitter, Kind kind, Node *value) {
    Node *integer = integer_behind(emitter, value);
    if (!integer || (kind == KIND_LONG && !is_exact(emitter, integer))) return NULL;
    if (!range_within(type_here(emitter, integer), type_of_kind(kind))) {
        if (emitter->lowered) return NULL;
        integer = emit_with_constant(emitter, IR_MINIMUM, emit_with_constant(emitter, IR_MAXIMUM, integer, INT32_MIN),
                                     INT32_MAX);
    }
    return integer->kind == kind ? integer : EMIT(emitter, IR_CONVERT, kind, integer);
}

Node *fold_double_remainder(Emitter *emitter, Node *dividend, Node *divisor) {
    Node *integer = integer_behind(emitter, dividend), *modulus = integer_behind(emitter, divisor);
    if (emitter->lowered || !integer || !is_exact(emitter, integer) || !modulus || !is_constant(modulus) ||
        !range_contains(type_range(1, INT32_MAX), modulus->bits))
        return NULL;
    Node *rest =
        EMIT(emitter, IR_CONVERT, KIND_DOUBLE, emit_with_constant(emitter, IR_REMAINDER, integer, modulus->bits));
    if (type_here(emitter, integer).minimum >= 0) return rest;
    // A zero has the dividend's sign too.
    Node *sign = emit_with_constant(emitter, IR_AND, emit_widened(emitter, integer), INT64_MIN);
    Node *bits = EMIT(emitter, IR_OR, KIND_LONG, EMIT(emitter, IR_REINTERPRET, KIND_LONG, rest), sign);
    return EMIT(emitter, IR_REINTERPRET, KIND_DOUBLE, bits);
}
