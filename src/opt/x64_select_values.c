// Selection for arithmetic, tests and guards.
#include "opt/x64_selector.h"

#include "opt/vm.h"
#include "x64/cpu.h"

#define LEAST_HEADER_TEST_FREQUENCY 8.0f

// An access this close to a null base faults.
enum { IMPLICIT_NULL_CHECK_LIMIT = 4096, NULL_CHECK_SEARCH_LIMIT = 8 };

// Arithmetic.

void select_binary(Selector *selector, MachineOpcode opcode, unsigned variant) {
    const Node *node = selector->node, *left = node->inputs[0], *right = node->inputs[1];
    bool commutes = node_has(node, IS_COMMUTATIVE);
    if (commutes && is_memory_operand(selector, left) && !is_immediate(right)) {
        left = right;
        right = node->inputs[0];
    }
    // These can write any register at no cost.
    bool has_three_operands = opcode == MACHINE_FLOAT_BINARY ? cpu_features.avx
                              : opcode == MACHINE_MULTIPLY
                                  ? is_immediate(right)
                                  : node->operation == IR_ADD && !is_memory_operand(selector, right);
    unsigned tied = has_three_operands ? 0 : TIED;
    MachineInstruction *instruction = begin_instruction(selector, opcode, kind_width(node->kind), variant);
    push_node(selector, instruction, left,
              opcode == MACHINE_FLOAT_BINARY ? USE_REGISTER | tied : USE_OPERAND | OR_IMMEDIATE | tied);
    bool right_is_safe = commutes || (opcode == MACHINE_FLOAT_BINARY && cpu_features.avx);
    push_node(selector, instruction, right, USE_OPERAND | OR_IMMEDIATE | OR_LOAD | (right_is_safe ? tied : LATE));
    finish_node(selector, instruction);
}

static bool is_scaled(const Selector *selector, const Node *node) {
    return is_private(selector, node, IR_SHIFT_LEFT) && is_small_constant(node->inputs[1]) &&
           node->inputs[1]->bits >= 1 && node->inputs[1]->bits <= 3;
}

static void select_address(Selector *selector, const Node *base, const Node *index, unsigned scale, int32_t offset) {
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_ADDRESS, kind_width(selector->node->kind), 0);
    Source address = fixed_address(NO_USE, immediate(offset));
    if (base) address.base = add_use(instruction, variable_of(selector, base), USE_REGISTER);
    address.index = add_use(instruction, variable_of(selector, index), USE_REGISTER);
    address.scale = (uint8_t)scale;
    push_source(instruction, address);
    finish_node(selector, instruction);
}

void select_integer_add(Selector *selector) {
    const Node *left = selector->node->inputs[0], *right = selector->node->inputs[1];
    int32_t offset = 0;
    if (is_small_constant(right)) {
        offset = (int32_t)right->bits;
        if (is_scaled(selector, left)) {
            select_address(selector, NULL, left->inputs[0], (unsigned)left->inputs[1]->bits, offset);
            return;
        }
        if (!is_private(selector, left, IR_ADD) || is_immediate(left->inputs[1])) {
            select_binary(selector, MACHINE_ARITHMETIC, X64_ADD);
            return;
        }
        right = left->inputs[1];
        left = left->inputs[0];
    }
    if (is_scaled(selector, right))
        select_address(selector, left, right->inputs[0], (unsigned)right->inputs[1]->bits, offset);
    else if (is_scaled(selector, left))
        select_address(selector, right, left->inputs[0], (unsigned)left->inputs[1]->bits, offset);
    else if (offset)
        select_address(selector, left, right, 0, offset);
    else
        select_binary(selector, MACHINE_ARITHMETIC, X64_ADD);
}

void select_integer_multiply(Selector *selector) {
    const Node *left = selector->node->inputs[0], *right = selector->node->inputs[1];
    if (is_constant_of(right, 3) || is_constant_of(right, 5) || is_constant_of(right, 9))
        select_address(selector, left, left, (unsigned)__builtin_ctzll((uint64_t)right->bits - 1), 0);
    else
        select_binary(selector, MACHINE_MULTIPLY, 0);
}

void select_and(Selector *selector) {
    const Node *node = selector->node, *left = node->inputs[0], *mask = node->inputs[1];
    Width from = is_constant_of(mask, UINT8_MAX)    ? BITS_8
                 : is_constant_of(mask, UINT16_MAX) ? BITS_16
                 : is_constant_of(mask, UINT32_MAX) ? BITS_32
                                                    : BITS_64;
    if (from == BITS_64) {
        select_binary(selector, MACHINE_ARITHMETIC, X64_AND);
        return;
    }
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_ZERO_EXTEND, BITS_32, from);
    if (is_private_load(selector, left) && object_model.element_shift[left->access.kind] == from)
        push_access(selector, instruction, left, 0);
    else
        push_node(selector, instruction, left, USE_OPERAND);
    finish_node(selector, instruction);
}

void select_wide(Selector *selector, MachineOpcode opcode, unsigned variant, Register result, unsigned right_how) {
    const Node *node = selector->node;
    Variable *left = variable_of(selector, node->inputs[0]);
    left->hint = RAX;
    MachineInstruction *instruction =
        begin_unary(selector, opcode, kind_width(node->kind), variant, left, USE_ANYWHERE);
    push_node(selector, instruction, node->inputs[1], right_how);
    instruction->base.clobbers = register_bit(RAX) | register_bit(RDX);
    fix_result(instruction, result);
    finish_node(selector, instruction);
}

void select_divide(Selector *selector, Register result) {
    Type dividend = selector->node->inputs[0]->type, divisor = selector->node->inputs[1]->type;
    Division division = divisor.minimum < 0    ? (divisor.maximum < -1 ? DIVIDE_SIGNED : DIVIDE_ANY)
                        : dividend.minimum < 0 ? DIVIDE_SIGNED
                                               : DIVIDE_UNSIGNED;
    select_wide(selector, MACHINE_DIVIDE, division, result, USE_REGISTER);
}

void select_shift(Selector *selector, Shift shift) {
    const Node *node = selector->node, *count = node->inputs[1];
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_SHIFT, kind_width(node->kind), shift);
    if (is_immediate(count)) {
        push_node(selector, instruction, node->inputs[0], USE_OPERAND | TIED);
        push_immediate(instruction, immediate((int32_t)count->bits & (node->kind == KIND_INT ? 31 : 63)));
    } else if (cpu_features.bmi2 && shift != X64_ROR) {
        push_node(selector, instruction, node->inputs[0], USE_OPERAND);
        push_node(selector, instruction, count, USE_REGISTER);
    } else {
        push_node(selector, instruction, node->inputs[0], USE_OPERAND | TIED);
        push_node(selector, instruction, count, USE_ANYWHERE);
        variable_of(selector, count)->hint = RCX;
        instruction->base.clobbers = register_bit(RCX);
    }
    finish_node(selector, instruction);
}

void select_sign_change(Selector *selector, FloatArithmetic operation) {
    const Node *node = selector->node;
    Node *mask = ARENA_NEW(selector->lir->arena, Node);
    uint64_t sign = UINT64_C(1) << (node->kind == KIND_FLOAT ? 31 : 63);
    *mask = (Node){IR_CONSTANT, node->kind, .bits = (int64_t)(operation == X64_FLOAT_XOR ? sign : sign - 1)};
    Variable *variable = new_variable(selector, node->kind);
    variable->constant = mask;
    MachineInstruction *instruction =
        begin_instruction(selector, MACHINE_FLOAT_BINARY, kind_width(node->kind), operation);
    push_node(selector, instruction, node->inputs[0], USE_REGISTER | TIED);
    push_variable(instruction, variable, USE_REGISTER | LATE);
    finish_node(selector, instruction);
}

void select_multiply_add(Selector *selector) {
    const Node *node = selector->node;
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_MULTIPLY_ADD, kind_width(node->kind), 0);
    push_node(selector, instruction, node->inputs[2], USE_OPERAND | TIED);
    push_node(selector, instruction, node->inputs[0], USE_REGISTER | LATE);
    push_node(selector, instruction, node->inputs[1], USE_OPERAND | OR_LOAD | LATE);
    finish_node(selector, instruction);
}

// It takes in the load of a byte or a short, or the cutting of a long.
static void select_widening(Selector *selector) {
    const Node *value = selector->node->inputs[0];
    bool loads =
        is_private_load(selector, value) && (value->access.kind == KIND_BYTE || value->access.kind == KIND_SHORT);
    MachineInstruction *instruction = begin_instruction(
        selector, MACHINE_SIGN_EXTEND, BITS_64, loads ? object_model.element_shift[value->access.kind] : BITS_32);
    if (loads)
        push_access(selector, instruction, value, 0);
    else if (is_private(selector, value, IR_CONVERT) && value->inputs[0]->kind == KIND_LONG)
        push_node(selector, instruction, value->inputs[0], USE_OPERAND);
    else
        push_node(selector, instruction, value, USE_OPERAND | OR_LOAD);
    finish_node(selector, instruction);
}

void select_convert(Selector *selector) {
    Kind from = selector->node->inputs[0]->kind, to = selector->node->kind;
    if (kind_is_floating(from) && kind_is_floating(to))
        select_unary(selector, MACHINE_FLOAT_UNARY, kind_width(from), X64_FLOAT_CONVERT, USE_REGISTER | TIED);
    else if (kind_is_floating(from))
        select_unary(selector, MACHINE_FLOAT_TO_INTEGER, kind_width(to), kind_width(from), USE_REGISTER);
    else if (kind_is_floating(to))
        select_unary(selector, MACHINE_INTEGER_TO_FLOAT, kind_width(to), kind_width(from), USE_OPERAND | OR_LOAD);
    else if (to == KIND_LONG)
        select_widening(selector);
    else
        select_unary(selector, MACHINE_ZERO_EXTEND, BITS_32, BITS_32, USE_OPERAND);
}

// A move from a general register takes a turn of the floating adder on some processors; a load does not.
void select_from_half(Selector *selector) {
    const Node *half = selector->node->inputs[0];
    if (!cpu_features.avx2 || !is_private_load(selector, half) ||
        object_model.element_shift[half->access.kind] != BITS_16)
        return select_unary(selector, MACHINE_FROM_HALF, BITS_32, 0, USE_OPERAND);
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_FROM_HALF, BITS_16, 0);
    push_access(selector, instruction, half, 0);
    finish_node(selector, instruction);
}

void select_to_half(Selector *selector) {
    Variable *source = variable_of(selector, selector->node->inputs[0]), *half = new_variable(selector, KIND_FLOAT);
    finish_with_result(selector, begin_unary(selector, MACHINE_TO_HALF, BITS_32, 0, source, USE_REGISTER), half);
    finish_node(selector, begin_unary(selector, MACHINE_FLOAT_TO_BITS, BITS_32, 0, half, USE_REGISTER));
}

// Tests.

static Condition integer_condition(Relation relation) {
    bool is_unsigned = relation & WHEN_UNSIGNED;
    switch (relation & WHEN_ORDERED) {
    case WHEN_EQUAL: return IF_EQUAL;
    case WHEN_NOT_EQUAL: return IF_NOT_EQUAL;
    case WHEN_LESS: return is_unsigned ? IF_BELOW : IF_LESS;
    case WHEN_LESS_OR_EQUAL: return is_unsigned ? IF_BELOW_EQUAL : IF_LESS_EQUAL;
    case WHEN_GREATER: return is_unsigned ? IF_ABOVE : IF_GREATER;
    case WHEN_GREATER_OR_EQUAL: return is_unsigned ? IF_ABOVE_EQUAL : IF_GREATER_EQUAL;
    default: UNREACHABLE();
    }
}

// NaN sets the flags as if it were both below and equal.
static void push_float_test(Selector *selector, MachineInstruction *instruction, const Node *left, const Node *right,
                            Relation relation) {
    bool on_nan = relation & WHEN_UNORDERED;
    unsigned outcomes = relation & WHEN_ORDERED, sides = relation & WHEN_NOT_EQUAL;
    bool swapped = sides == (on_nan ? WHEN_GREATER : WHEN_LESS);
    instruction->test = TEST_FLOAT;
    if (outcomes == WHEN_EQUAL || outcomes == WHEN_NOT_EQUAL) {
        instruction->condition = outcomes == WHEN_EQUAL ? IF_EQUAL : IF_NOT_EQUAL;
        if (on_nan != (outcomes == WHEN_EQUAL)) instruction->test = TEST_FLOAT_EQUALITY;
    } else if (outcomes == 0 || outcomes == WHEN_ORDERED) {
        CHECK(on_nan == (outcomes == 0));
        instruction->condition = on_nan ? IF_PARITY : IF_NO_PARITY;
    } else if (on_nan) {
        instruction->condition = relation & WHEN_EQUAL ? IF_BELOW_EQUAL : IF_BELOW;
    } else {
        instruction->condition = relation & WHEN_EQUAL ? IF_ABOVE_EQUAL : IF_ABOVE;
    }
    push_node(selector, instruction, swapped ? right : left, USE_REGISTER);
    push_node(selector, instruction, swapped ? left : right, USE_OPERAND | OR_LOAD);
}

static void push_class(Selector *selector, MachineInstruction *instruction, const Node *class, unsigned how) {
    if (class->operation == IR_CLASS)
        push_immediate(instruction, (Immediate){(int32_t)class_index(class->class), RELOCATION_CLASS_INDEX});
    else
        push_variable(instruction, class_form(selector, &selector->facts[class->id].class_index), how);
}

// A load that can be compared with the constant as it is stored.
static bool is_comparable_in_memory(const Selector *selector, const Node *load, const Node *constant,
                                    Relation relation) {
    if (!is_private_load(selector, load) || !is_small_constant(constant) || load_may_be_weak(load)) return false;
    Kind kind = load->access.kind;
    if (kind == KIND_BYTE) return constant->bits == (int8_t)constant->bits;
    return kind == KIND_REFERENCE || (kind == KIND_BOOLEAN && (uint64_t)constant->bits <= 1 &&
                                      (relation == WHEN_EQUAL || relation == WHEN_NOT_EQUAL));
}

void push_test(Selector *selector, MachineInstruction *instruction) {
    const Node *left = selector->node->inputs[0], *right = selector->node->inputs[1];
    Relation relation = selector->node->relation;
    instruction->test_width = kind_width(left->kind);
    if (kind_is_floating(left->kind)) {
        push_float_test(selector, instruction, left, right, relation);
        return;
    }
    if (!is_immediate(right) && (node_has(left, IS_CONSTANT) || is_memory_operand(selector, left))) {
        left = right;
        right = selector->node->inputs[0];
        relation = relation_swapped(relation);
    }
    instruction->condition = integer_condition(relation);
    bool is_equality = instruction->condition == IF_EQUAL || instruction->condition == IF_NOT_EQUAL;
    if (is_equality && left->operation == IR_CLASS_OF &&
        (right->operation == IR_CLASS || right->operation == IR_CLASS_OF)) {
        push_class(selector, instruction, left, USE_REGISTER);
        push_class(selector, instruction, right, USE_OPERAND);
        return;
    }
    if (is_comparable_in_memory(selector, left, right, relation)) {
        instruction->test_width = object_model.element_shift[left->access.kind];
        push_access(selector, instruction, left, 0);
        push_immediate(instruction, immediate_of(right));
        return;
    }
    if (stays_narrow(selector, left) && is_constant_of(right, 0)) {
        instruction->test_width = BITS_32;
        push_variable(instruction, lir_variable(selector->lir, left), USE_OPERAND);
        push_immediate(instruction, immediate(0));
        return;
    }
    if (is_equality && is_constant_of(right, 0) && is_private(selector, left, IR_AND)) {
        instruction->test = TEST_BITS;
        right = left->inputs[1];
        left = left->inputs[0];
    }
    push_node(selector, instruction, left, is_immediate(right) ? USE_OPERAND | OR_LOAD : USE_REGISTER);
    push_node(selector, instruction, right, USE_OPERAND | OR_IMMEDIATE | OR_LOAD);
}

void select_choice(Selector *selector) {
    const Node *node = selector->node, *yes = node->inputs[2], *no = node->inputs[3];
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_SELECT, kind_width(node->kind), 0);
    push_test(selector, instruction);
    bool is_truth =
        (is_constant_of(yes, 1) && is_constant_of(no, 0)) || (is_constant_of(yes, 0) && is_constant_of(no, 1));
    if (is_truth && !kind_is_floating(node->kind) && instruction->test != TEST_FLOAT_EQUALITY) {
        instruction->opcode = MACHINE_SET;
        if (no->bits) instruction->condition = condition_negated(instruction->condition);
    } else {
        if (is_immediate(yes)) {
            instruction->condition = condition_negated(instruction->condition);
            yes = no;
            no = node->inputs[2];
        }
        push_node(selector, instruction, yes, USE_OPERAND | (is_immediate(no) ? LATE : TIED));
        push_node(selector, instruction, no, USE_OPERAND | OR_IMMEDIATE | TIED);
    }
    finish_node(selector, instruction);
}

static const Source *accessed_address(const MachineInstruction *instruction) {
    if (instruction->opcode == MACHINE_ADDRESS || instruction->opcode == MACHINE_VECTOR) return NULL;
    for (unsigned index = 0; index < instruction->source_count; index++)
        if (instruction->sources[index].form == SOURCE_ADDRESS) return &instruction->sources[index];
    return NULL;
}

// Lets the next access to the object stand for the guard, if nothing that can be seen comes between them.
static bool make_null_check_implicit(Selector *selector) {
    const Node *guard = selector->node, *object = guard->inputs[0];
    if (object->kind != KIND_REFERENCE || guard->relation != WHEN_NOT_EQUAL || !is_constant_of(guard->inputs[1], 0) ||
        guard->trap.keeps_code || node_has(object, IS_CONSTANT))
        return false;
    if (selector->lir->graph->has_vector_boxes) return false; // a fault would not save the vectors of its state
    Instruction *later = selector->following;
    for (unsigned step = 0; later && step < NULL_CHECK_SEARCH_LIMIT; step++, later = later->next) {
        const Source *address = accessed_address((const MachineInstruction *)later);
        if (later->null_check || (later->flags & INSTRUCTION_RAW_ACCESS)) return false;
        int use = !address ? NO_USE : address->base == NO_USE ? address->index : address->base;
        if (use >= 0 && later->uses[use].variable == selector->lir->variables[object->id]) {
            if ((address->base != NO_USE && address->index != NO_USE) ||
                (uint32_t)address->value.value >= IMPLICIT_NULL_CHECK_LIMIT)
                return false;
            later->null_check = guard;
            later->states[1] = lir_state(selector->lir, guard->state);
            return true;
        }
        if (!(later->flags & INSTRUCTION_PURE) || ((const MachineInstruction *)later)->opcode == MACHINE_DECODE)
            return false;
    }
    return false;
}

// The upper half of a header is the class and a part of the hash. While no instance has a hash, comparing it whole
// spares a shift, which would wait in the scheduler for as long as the object takes to arrive. The exit of the guard
// does the exact test, so this is for loops, where that longer exit pays.
static bool push_header_test(Selector *selector, MachineInstruction *instruction) {
    const Node *guard = selector->node, *class_of = guard->inputs[0], *expected = guard->inputs[1];
    if (guard->relation != WHEN_EQUAL || expected->operation != IR_CLASS ||
        !is_private(selector, class_of, IR_CLASS_OF) || guard->block->frequency < LEAST_HEADER_TEST_FREQUENCY ||
        vm_has_hashed_instance(expected->class))
        return false;
    instruction->test = TEST_HEADER;
    instruction->test_width = BITS_32;
    instruction->condition = IF_EQUAL;
    push_variable(instruction, class_form(selector, &selector->facts[class_of->id].upper_header), USE_REGISTER);
    push_immediate(instruction,
                   (Immediate){(int32_t)(expected->class->prototype_header >> 32), RELOCATION_CLASS_HEADER});
    push_class(selector, instruction, expected, 0);
    return true;
}

// The operand of a commutative node besides the given one, or null.
static const Node *other_operand(const Node *node, Operation operation, const Node *given) {
    if (node->operation != operation) return NULL;
    return node->inputs[0] == given ? node->inputs[1] : node->inputs[1] == given ? node->inputs[0] : NULL;
}

// The sum in (x ^ sum) & (y ^ sum), or the difference in (x ^ difference) & (x ^ y), whose signs tell of an overflow.
static const Node *overflow_in_signs(const Node *first, const Node *second) {
    for (unsigned side = 0; side < 2 && first->operation == IR_XOR; side++) {
        const Node *result = first->inputs[side], *x = first->inputs[!side];
        const Node *y = other_operand(result, IR_ADD, x);
        if (y && other_operand(second, IR_XOR, result) == y) return result;
        if (result->operation == IR_SUBTRACT && result->inputs[0] == x &&
            other_operand(second, IR_XOR, x) == result->inputs[1])
            return result;
    }
    return NULL;
}

// The product in high(x, y) == product >> 63.
static const Node *overflow_in_halves(const Node *high, const Node *sign) {
    if (high->operation != IR_MULTIPLY_HIGH || sign->operation != IR_SHIFT_RIGHT ||
        !is_constant_of(sign->inputs[1], 63))
        return NULL;
    return other_operand(sign->inputs[0], IR_MULTIPLY, high->inputs[0]) == high->inputs[1] ? sign->inputs[0] : NULL;
}

// The tests of Math's exact methods stay plain arithmetic up to here, so that they fold and run on vectors. The guard
// repeats the operation for its flag.
static bool push_overflow_test(Selector *selector, MachineInstruction *instruction) {
    const Node *guard = selector->node, *left = guard->inputs[0], *right = guard->inputs[1], *result = NULL;
    bool tests_sign = guard->relation == WHEN_GREATER_OR_EQUAL && is_constant_of(right, 0) && left->operation == IR_AND;
    for (unsigned side = 0; side < 2 && !result; side++) {
        if (tests_sign) result = overflow_in_signs(left->inputs[side], left->inputs[!side]);
        if (guard->relation == WHEN_EQUAL) result = overflow_in_halves(guard->inputs[side], guard->inputs[!side]);
    }
    if (!result) return false;
    instruction->test = result->operation == IR_ADD        ? TEST_SUM
                        : result->operation == IR_MULTIPLY ? TEST_PRODUCT
                                                           : TEST_COMPARE;
    instruction->test_width = kind_width(result->kind);
    instruction->condition = IF_NO_OVERFLOW;
    instruction->base.temporary_count = instruction->test != TEST_COMPARE;
    push_node(selector, instruction, result->inputs[0], USE_REGISTER | LATE);
    push_node(selector, instruction, result->inputs[1], USE_OPERAND | OR_IMMEDIATE | LATE);
    return true;
}

void select_guard(Selector *selector) {
    if (make_null_check_implicit(selector)) return;
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_GUARD, BITS_32, 0);
    if (!push_header_test(selector, instruction) && !push_overflow_test(selector, instruction))
        push_test(selector, instruction);
    keep_state(selector, instruction);
    finish_node(selector, instruction);
}
