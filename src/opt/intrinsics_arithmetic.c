// The methods of Math and of the classes of numbers.
#include "opt/parser.h"

#include "model/intrinsics.h"
#include "opt/backend.h"
#include "opt/leaves.h"

// Those that are one operation on their arguments.
static const Operation OPERATION_OF[INTRINSIC_COUNT] = {
    [INTRINSIC_FLOAT_TO_RAW_BITS] = IR_REINTERPRET,
    [INTRINSIC_FLOAT_FROM_BITS] = IR_REINTERPRET,
    [INTRINSIC_FLOAT_FROM_HALF] = IR_FROM_HALF,
    [INTRINSIC_DOUBLE_TO_RAW_BITS] = IR_REINTERPRET,
    [INTRINSIC_DOUBLE_FROM_BITS] = IR_REINTERPRET,
    [INTRINSIC_MATH_SQRT] = IR_SQUARE_ROOT,
    [INTRINSIC_STRICT_MATH_SQRT] = IR_SQUARE_ROOT,
    [INTRINSIC_MATH_FLOOR] = IR_FLOOR,
    [INTRINSIC_MATH_CEIL] = IR_CEILING,
    [INTRINSIC_MATH_RINT] = IR_ROUND_TO_EVEN,
    [INTRINSIC_MATH_FMA_FLOAT] = IR_FUSED_MULTIPLY_ADD,
    [INTRINSIC_MATH_FMA_DOUBLE] = IR_FUSED_MULTIPLY_ADD,
    [INTRINSIC_MATH_ABS_FLOAT] = IR_ABSOLUTE,
    [INTRINSIC_MATH_ABS_DOUBLE] = IR_ABSOLUTE,
    [INTRINSIC_MATH_MIN_INT] = IR_MINIMUM,
    [INTRINSIC_MATH_MAX_INT] = IR_MAXIMUM,
    [INTRINSIC_MATH_MIN_LONG] = IR_MINIMUM,
    [INTRINSIC_MATH_MAX_LONG] = IR_MAXIMUM,
    [INTRINSIC_MATH_MIN_FLOAT] = IR_MINIMUM,
    [INTRINSIC_MATH_MAX_FLOAT] = IR_MAXIMUM,
    [INTRINSIC_MATH_MIN_DOUBLE] = IR_MINIMUM,
    [INTRINSIC_MATH_MAX_DOUBLE] = IR_MAXIMUM,
    [INTRINSIC_MATH_MULTIPLY_HIGH] = IR_MULTIPLY_HIGH,
    [INTRINSIC_MATH_UNSIGNED_MULTIPLY_HIGH] = IR_MULTIPLY_HIGH_UNSIGNED,
    [INTRINSIC_INTEGER_LEADING_ZEROS] = IR_LEADING_ZEROS,
    [INTRINSIC_INTEGER_TRAILING_ZEROS] = IR_TRAILING_ZEROS,
    [INTRINSIC_INTEGER_BIT_COUNT] = IR_BIT_COUNT,
    [INTRINSIC_INTEGER_REVERSE_BYTES] = IR_REVERSE_BYTES,
    [INTRINSIC_INTEGER_ROTATE_RIGHT] = IR_ROTATE_RIGHT,
    [INTRINSIC_LONG_LEADING_ZEROS] = IR_LEADING_ZEROS,
    [INTRINSIC_LONG_TRAILING_ZEROS] = IR_TRAILING_ZEROS,
    [INTRINSIC_LONG_BIT_COUNT] = IR_BIT_COUNT,
    [INTRINSIC_LONG_REVERSE_BYTES] = IR_REVERSE_BYTES,
    [INTRINSIC_LONG_ROTATE_RIGHT] = IR_ROTATE_RIGHT,
};

static bool expand_exact_product(Parser *parser, Call *call) {
    if (has_trapped(parser, TRAP_INTRINSIC)) return false;
    Emitter *emitter = parser->emitter;
    Node *low = EMIT(emitter, IR_MULTIPLY, KIND_LONG, call->arguments[0], call->arguments[1]);
    Node *high = EMIT(emitter, IR_MULTIPLY_HIGH, KIND_LONG, call->arguments[0], call->arguments[1]);
    guard(parser, (Test){WHEN_EQUAL, high, emit_with_constant(emitter, IR_SHIFT_RIGHT, low, 63)}, TRAP_INTRINSIC);
    return yield(parser, call, low);
}

static bool expand_elementary(Parser *parser, Call *call, const void *function) {
    return yield(parser, call, emit_leaf_call(parser->emitter, function, KIND_DOUBLE, 0, call->count, call->arguments));
}

static bool expand_power(Parser *parser, Call *call) {
    Node *base = call->arguments[0], *exponent = call->arguments[1];
    if (is_constant(exponent) && floating_value(exponent) == 2)
        return yield(parser, call, EMIT(parser->emitter, IR_MULTIPLY, KIND_DOUBLE, base, base));
    if (is_constant(exponent) && floating_value(exponent) == 0.5) {
        Test is_positive = {WHEN_GREATER, base, constant_floating(parser->graph, KIND_DOUBLE, 0)};
        Block *rest = emit_fork(parser->emitter, is_positive, 0.99f);
        yield(parser, call, EMIT(parser->emitter, IR_SQUARE_ROOT, KIND_DOUBLE, base));
        parser->emitter->block = rest;
    }
    return expand_elementary(parser, call, leaf_power);
}

static bool expand_bit_move(Parser *parser, Call *call, bool compresses) {
    Operation operation = compresses ? IR_COMPRESS_BITS : IR_EXPAND_BITS;
    if (!machine_supports(operation)) return false;
    Node *operands[] = {call->arguments[0], call->arguments[1]};
    for (unsigned i = 0; i < COUNT_OF(operands) && call->result == KIND_INT; i++)
        operands[i] = EMIT(parser->emitter, IR_ZERO_EXTEND, KIND_LONG, operands[i]);
    Node *bits = EMIT(parser->emitter, operation, KIND_LONG, operands[0], operands[1]);
    return yield(parser, call, call->result == KIND_INT ? EMIT(parser->emitter, IR_CONVERT, KIND_INT, bits) : bits);
}

// The library's code does better with an int that is constant, and throws for zero.
static bool expand_unsigned_division(Parser *parser, Call *call, Operation operation) {
    Node *divisor = call->arguments[1];
    if ((is_constant(divisor) && divisor->kind == KIND_INT) || has_trapped(parser, TRAP_INTRINSIC)) return false;
    guard(parser, is_not_zero(parser, divisor), TRAP_INTRINSIC);
    return yield(parser, call, EMIT(parser->emitter, operation, call->result, call->arguments[0], divisor));
}

// Adding a half first would round twice. Each step of ceil(floor(2x) / 2) is exact, or overflows where the result would
// be out of range anyway.
static bool expand_round(Parser *parser, Call *call) {
    Emitter *emitter = parser->emitter;
    Node *value = call->arguments[0];
    Kind kind = value->kind;
    Node *halves = EMIT(emitter, IR_FLOOR, kind, EMIT(emitter, IR_ADD, kind, value, value));
    Node *near = EMIT(emitter, IR_MULTIPLY, kind, halves, constant_floating(parser->graph, kind, 0.5));
    return yield(parser, call, EMIT(emitter, IR_CONVERT, call->result, EMIT(emitter, IR_CEILING, kind, near)));
}

// Zeros and NaN are their own signs.
static bool expand_signum(Parser *parser, Call *call) {
    Emitter *emitter = parser->emitter;
    Node *value = call->arguments[0];
    Kind kind = value->kind, integer = kind == KIND_FLOAT ? KIND_INT : KIND_LONG;
    Node *sign = emit_with_constant(emitter, IR_AND, EMIT(emitter, IR_REINTERPRET, integer, value),
                                    type_of_kind(integer).minimum);
    Node *unit = emit_with_constant(emitter, IR_OR, sign, constant_floating(parser->graph, kind, 1)->bits);
    return yield(parser, call,
                 emit_select(emitter, is_not_zero(parser, value), EMIT(emitter, IR_REINTERPRET, kind, unit), value));
}

bool expand_arithmetic_intrinsic(Parser *parser, Call *call) {
    Emitter *emitter = parser->emitter;
    Node **arguments = call->arguments, *value;
    Operation operation = OPERATION_OF[call->target->intrinsic];
    if (operation)
        return machine_supports(operation) &&
               yield(parser, call,
                     emit_node(emitter, node_new(parser->graph, operation, call->result, call->count, arguments)));
    switch (call->target->intrinsic) {
    case INTRINSIC_MATH_ABS_INT:
    case INTRINSIC_MATH_ABS_LONG:
        value = arguments[0];
        return yield(parser, call,
                     EMIT(emitter, IR_MAXIMUM, value->kind, value, EMIT(emitter, IR_NEGATE, value->kind, value)));
    case INTRINSIC_INTEGER_ROTATE_LEFT:
    case INTRINSIC_LONG_ROTATE_LEFT:
        value = EMIT(emitter, IR_NEGATE, KIND_INT, arguments[1]);
        return yield(parser, call, EMIT(emitter, IR_ROTATE_RIGHT, call->result, arguments[0], value));
    case INTRINSIC_INTEGER_COMPRESS:
    case INTRINSIC_LONG_COMPRESS: return expand_bit_move(parser, call, true);
    case INTRINSIC_INTEGER_EXPAND:
    case INTRINSIC_LONG_EXPAND: return expand_bit_move(parser, call, false);
#define X(NAME, name, function) \
    case INTRINSIC_MATH_##NAME: return expand_elementary(parser, call, leaf_##name);
        ELEMENTARY_FUNCTIONS(X)
#undef X
    case INTRINSIC_MATH_POW: return expand_power(parser, call);
    case INTRINSIC_MATH_MULTIPLY_EXACT_LONG: return expand_exact_product(parser, call);
    case INTRINSIC_INTEGER_DIVIDE_UNSIGNED:
    case INTRINSIC_LONG_DIVIDE_UNSIGNED: return expand_unsigned_division(parser, call, IR_DIVIDE_UNSIGNED);
    case INTRINSIC_INTEGER_REMAINDER_UNSIGNED:
    case INTRINSIC_LONG_REMAINDER_UNSIGNED: return expand_unsigned_division(parser, call, IR_REMAINDER_UNSIGNED);
    case INTRINSIC_MATH_ROUND_FLOAT:
    case INTRINSIC_MATH_ROUND_DOUBLE: return expand_round(parser, call);
    case INTRINSIC_MATH_SIGNUM_FLOAT:
    case INTRINSIC_MATH_SIGNUM_DOUBLE: return expand_signum(parser, call);
    case INTRINSIC_FLOAT_TO_HALF:
        if (!machine_supports(IR_TO_HALF)) return false;
        return yield(parser, call, emit_narrow(emitter, EMIT(emitter, IR_TO_HALF, KIND_INT, arguments[0]), KIND_SHORT));
    default: return false;
    }
}
