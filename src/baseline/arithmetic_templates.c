// Floating-point values stay as bits in general registers, and visit XMM0 and XMM1 for each operation.
#include "base/remainder.h"

#include "baseline/templates.h"

void template_integer_arithmetic(Generator *generator, Arithmetic operation) {
    Kind kind = pushed_kind(generator);
    Source right = pop_source(generator, kind);
    Register left = pop_register(generator, kind);
    apply_source(generator->assembler, operation, kind_width(kind), left, right);
    push_register(generator, kind, left);
}

void template_multiply(Generator *generator) {
    Kind kind = pushed_kind(generator);
    Source right = pop_source(generator, kind);
    Register left = pop_register(generator, kind);
    if (right.is_immediate)
        emit_multiply_immediate(generator->assembler, kind_width(kind), left, in_register(left), right.immediate);
    else
        emit_multiply(generator->assembler, kind_width(kind), left, right.operand);
    push_register(generator, kind, left);
}

void template_divide(Generator *generator, Register result) {
    Assembler *assembler = generator->assembler;
    Kind kind = pushed_kind(generator);
    pop_into(generator, kind, RCX);
    pop_into(generator, kind, RAX);
    emit_test(assembler, kind_width(kind), in_register(RCX), RCX);
    emit_jump(assembler, IF_EQUAL, &slow_path(generator, RUNTIME_THROW_DIVISION_BY_ZERO, 0, NULL)->entry);
    emit_java_divide(assembler, kind_width(kind), RCX);
    push_register(generator, kind, result);
}

void template_shift(Generator *generator, Shift operation) {
    Assembler *assembler = generator->assembler;
    Kind kind = pushed_kind(generator);
    Source count = pop_source(generator, KIND_INT);
    Register value = pop_register(generator, kind);
    if (count.is_immediate) {
        emit_shift(assembler, operation, kind_width(kind), in_register(value),
                   (unsigned)count.immediate.value & (kind == KIND_INT ? 31 : 63));
    } else {
        load_source(assembler, RCX, count);
        emit_shift_by_cl(assembler, operation, kind_width(kind), in_register(value));
    }
    push_register(generator, kind, value);
}

void template_negate(Generator *generator) {
    Assembler *assembler = generator->assembler;
    Kind kind = pushed_kind(generator);
    Register value = pop_register(generator, kind);
    if (kind_is_floating(kind)) {
        emit_move_constant(assembler, RAX, (kind == KIND_FLOAT ? value_float(-0.0f) : value_double(-0.0)).as_long);
        emit_arithmetic(assembler, X64_XOR, BITS_64, value, in_register(RAX));
    } else {
        emit_unary(assembler, X64_NEG, kind_width(kind), in_register(value));
    }
    push_register(generator, kind, value);
}

static void pop_float(Generator *generator, Kind kind, FloatRegister target) {
    pop_into(generator, kind, RAX);
    emit_bits_to_float(generator->assembler, kind_width(kind), target, in_register(RAX));
}

static Kind pop_two_floats(Generator *generator) {
    Kind kind = popped_kind(generator);
    pop_float(generator, kind, XMM1);
    pop_float(generator, kind, XMM0);
    return kind;
}

static void push_float(Generator *generator, Kind kind) {
    Register bits = take_register(generator);
    emit_float_to_bits(generator->assembler, kind_width(kind), bits, XMM0);
    push_register(generator, kind, bits);
}

void template_float_arithmetic(Generator *generator, FloatArithmetic operation) {
    Kind kind = pop_two_floats(generator);
    emit_float_arithmetic(generator->assembler, operation, kind_width(kind), XMM0, XMM0, in_float_register(XMM1));
    push_float(generator, kind);
}

void template_float_remainder(Generator *generator) {
    Kind kind = pop_two_floats(generator);
    stack_flush(generator);
    emit_call_leaf(generator->assembler,
                   kind == KIND_FLOAT ? (const void *)java_float_remainder : (const void *)java_remainder);
    push_float(generator, kind);
}

void template_convert(Generator *generator) {
    Assembler *assembler = generator->assembler;
    Kind from = popped_kind(generator), to = pushed_kind(generator);
    if (kind_is_floating(from)) {
        pop_float(generator, from, XMM0);
        if (kind_is_floating(to))
            emit_float_arithmetic(assembler, X64_FLOAT_CONVERT, kind_width(from), XMM0, XMM0, in_float_register(XMM0));
        else
            emit_java_float_to_integer(assembler, kind_width(to), RAX, kind_width(from), XMM0);
    } else {
        pop_into(generator, from, RAX);
        if (kind_is_floating(to))
            emit_integer_to_float(assembler, kind_width(to), XMM0, kind_width(from), in_register(RAX));
        else
            emit_sign_extend(assembler, kind_width(to), RAX, kind_width(from), in_register(RAX));
    }
    if (kind_is_floating(to))
        push_float(generator, to);
    else
        push_register(generator, to, RAX);
}

void narrow_register(Assembler *assembler, Kind kind, Register value) {
    if (kind == KIND_BOOLEAN)
        emit_arithmetic_immediate(assembler, X64_AND, BITS_32, in_register(value), immediate(1));
    else if (kind != kind_on_stack(kind))
        emit_load_value(assembler, kind, value, in_register(value));
}

void template_narrow(Generator *generator, Kind kind) {
    Register value = pop_register(generator, KIND_INT);
    narrow_register(generator->assembler, kind, value);
    push_register(generator, KIND_INT, value);
}

void template_compare_longs(Generator *generator) {
    Source right = pop_source(generator, KIND_LONG);
    Register left = pop_register(generator, KIND_LONG);
    apply_source(generator->assembler, X64_CMP, BITS_64, left, right);
    emit_java_three_way(generator->assembler, left, RAX);
    push_register(generator, KIND_INT, left);
}

void template_compare_floats(Generator *generator, int unordered) {
    Kind kind = pop_two_floats(generator);
    emit_java_float_compare(generator->assembler, kind_width(kind), RAX, XMM0, XMM1, unordered);
    push_register(generator, KIND_INT, RAX);
}
