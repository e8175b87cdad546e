// Writes the instructions that compute a value, test one or access memory.
#include "opt/x64_emitter.h"

#include "opt/x64_vector.h"
#include "x64/cpu.h"

// Arithmetic.

// Puts one of the two sources in the result register, and gives the other's index. The second can be there already only
// if the operation commutes, or if both are the same.
static unsigned prepare_two_operands(Emitter *emitter) {
    unsigned result = emitter->instruction->base.result_register;
    if (location_at(emitter, 1) == result && location_at(emitter, 0) != result) return 0;
    copy_source(emitter, result, 0);
    return 1;
}

static void apply_arithmetic(Emitter *emitter, Arithmetic operation, Width width, Register target, unsigned index) {
    if (is_immediate_source(emitter, index))
        emit_arithmetic_immediate(emitter->assembler, operation, width, in_register(target),
                                  source_at(emitter, index)->value);
    else
        emit_arithmetic(emitter->assembler, operation, width, target, operand_at(emitter, index));
}

static void emit_integer_binary(Emitter *emitter, Arithmetic operation, Width width, Register result) {
    unsigned left = location_at(emitter, 0), right = location_at(emitter, 1);
    if (operation == X64_ADD && left != IN_MEMORY && left != result && right != result) {
        Operand sum = at_indexed((Register)left, right == IN_MEMORY ? NO_REGISTER : (Register)right, 0, 0);
        if (is_immediate_source(emitter, 1)) {
            sum.displacement = source_at(emitter, 1)->value.value;
            sum.relocation = source_at(emitter, 1)->value.relocation;
        }
        if (is_immediate_source(emitter, 1) || right != IN_MEMORY)
            return emit_address(emitter->assembler, width, result, sum);
    }
    unsigned other = prepare_two_operands(emitter);
    // A mask that is not negative clears the upper half at either width.
    if (operation == X64_AND && is_immediate_source(emitter, other) && source_at(emitter, other)->value.value >= 0)
        width = BITS_32;
    apply_arithmetic(emitter, operation, width, result, other);
}

static void emit_product(Emitter *emitter, Width width, Register result) {
    Assembler *assembler = emitter->assembler;
    if (is_immediate_source(emitter, 1) && !is_immediate_source(emitter, 0))
        return emit_multiply_immediate(assembler, width, result, operand_at(emitter, 0), source_at(emitter, 1)->value);
    unsigned other = prepare_two_operands(emitter);
    if (is_immediate_source(emitter, other))
        emit_multiply_immediate(assembler, width, result, in_register(result), source_at(emitter, other)->value);
    else
        emit_multiply(assembler, width, result, operand_at(emitter, other));
}

static void emit_division(Emitter *emitter, Division division, Width width) {
    Assembler *assembler = emitter->assembler;
    copy_source(emitter, RAX, 0);
    if (division == DIVIDE_ANY) return emit_java_divide(assembler, width, register_at(emitter, 1));
    if (division == DIVIDE_SIGNED)
        emit_extend_accumulator(assembler, width);
    else
        emit_arithmetic(assembler, X64_XOR, BITS_32, RDX, in_register(RDX));
    emit_unary(assembler, division == DIVIDE_SIGNED ? X64_IDIV : X64_DIV, width, operand_at(emitter, 1));
}

static void emit_any_shift(Emitter *emitter, Shift shift, Width width, Register result) {
    Assembler *assembler = emitter->assembler;
    if (is_immediate_source(emitter, 1)) {
        unsigned count = (unsigned)source_at(emitter, 1)->value.value, source = location_at(emitter, 0);
        if (shift == X64_SHL && count == 1 && source != IN_MEMORY)
            return emit_address(assembler, width, result, at_indexed((Register)source, (Register)source, 0, 0));
        copy_source(emitter, result, 0);
        emit_shift(assembler, shift, width, in_register(result), count);
    } else if (emitter->instruction->base.clobbers) {
        copy_source(emitter, RCX, 1);
        copy_source(emitter, result, 0);
        emit_shift_by_cl(assembler, shift, width, in_register(result));
    } else {
        emit_shift_by(assembler, shift, width, result, operand_at(emitter, 0), register_at(emitter, 1));
    }
}

static void emit_float_binary(Emitter *emitter, FloatArithmetic operation, Width width, FloatRegister result) {
    FloatRegister left = cpu_features.avx ? float_register_at(emitter, 0) : result;
    unsigned other = cpu_features.avx ? 1 : prepare_two_operands(emitter);
    emit_float_arithmetic(emitter->assembler, operation, width, result, left, operand_at(emitter, other));
}

static void emit_table_entry(Emitter *emitter, Width width, unsigned result) {
    const Node *node = emitter->instruction->base.node;
    Operand entry = at_pooled(emitter, node->constants.bits, node->constants.count);
    entry.index = register_at(emitter, 0);
    entry.scale = BITS_64;
    if (result < BANK_SIZE)
        emit_move(emitter->assembler, width, (Register)result, entry);
    else
        emit_float_move(emitter->assembler, width, (FloatRegister)in_number(result).base, entry);
}

// Vectors.

static bool have_same_mask(const Node *first, const Node *second) {
    Lanes one = vector_node_lanes(first), other = vector_node_lanes(second);
    return vector_mask_input(first) == vector_mask_input(second) && one.count == other.count &&
           lanes_size(one) == lanes_size(other);
}

// Gives whether the node finds its mask in the mask register, and notes what it leaves there.
static bool follow_mask_register(Emitter *emitter, const Node *node) {
    const Node *last = emitter->masked;
    bool makes_mask = node->operation == IR_VECTOR &&
                      (node->vector.operation == VECTOR_COMPARE || node->vector.operation == VECTOR_MASK_FROM_BITS);
    if (makes_mask || node->operation == IR_VECTOR_GATHER)
        emitter->masked = NULL;
    else if (vector_mask_input(node))
        emitter->masked = node;
    return last && emitter->masked == node && have_same_mask(last, node);
}

static void emit_vector_operation(Emitter *emitter) {
    const MachineInstruction *instruction = emitter->instruction;
    const Node *node = instruction->base.node;
    VectorOperands operands = {in_number(instruction->base.result_register).base, .mask_source = instruction->variant};
    operands.is_mask_ready = follow_mask_register(emitter, node);
    for (unsigned index = 0; index < instruction->source_count; index++)
        operands.sources[index] = operand_at(emitter, index);
    if (node->operation == IR_VECTOR && node->vector.operation == VECTOR_PATTERN) {
        uint64_t words[LARGEST_VECTOR / sizeof(uint64_t)];
        vector_pattern_fill(node, (uint8_t *)words);
        operands.sources[0] = at_pooled(emitter, words, lir_vector_slots(emitter->lir));
    }
    emitter->access_offset = emit_vector_node(emitter->assembler, node, &operands);
}

// Tests.

static void emit_trial(Emitter *emitter, Width width) {
    Register trial = emitter->instruction->base.temporaries[0];
    bool multiplies = emitter->instruction->test == TEST_PRODUCT;
    if (multiplies && is_immediate_source(emitter, 1))
        return emit_multiply_immediate(emitter->assembler, width, trial, operand_at(emitter, 0),
                                       source_at(emitter, 1)->value);
    copy_source(emitter, trial, 0);
    if (multiplies) return emit_multiply(emitter->assembler, width, trial, operand_at(emitter, 1));
    apply_arithmetic(emitter, X64_ADD, width, trial, 1);
}

void emit_flags(Emitter *emitter) {
    const MachineInstruction *instruction = emitter->instruction;
    Assembler *assembler = emitter->assembler;
    Width width = instruction->test_width;
    if (instruction->test == TEST_SUM || instruction->test == TEST_PRODUCT) return emit_trial(emitter, width);
    if (instruction->test >= TEST_FLOAT)
        return emit_float_compare(assembler, width, float_register_at(emitter, 0), operand_at(emitter, 1));
    if (!is_immediate_source(emitter, 1)) {
        if (instruction->test == TEST_BITS)
            return emit_test(assembler, width, operand_at(emitter, 1), register_at(emitter, 0));
        return emit_arithmetic(assembler, X64_CMP, width, register_at(emitter, 0), operand_at(emitter, 1));
    }
    Immediate value = source_at(emitter, 1)->value;
    Operand left = operand_at(emitter, 0);
    if (instruction->test == TEST_BITS)
        emit_test_immediate(assembler, (uint32_t)value.value <= UINT8_MAX ? BITS_8 : width, left, value.value);
    else if (left.is_register && value.value == 0)
        emit_test(assembler, width, left, left.base);
    else
        emit_arithmetic_immediate(assembler, X64_CMP, width, left, value);
}

void jump_to_label(Emitter *emitter, Condition condition, Label *target) {
    Assembler *assembler = emitter->assembler;
    if (label_is_bound(target)) return emit_jump(assembler, condition, target);
    if (emitter->is_draft) {
        emit_jump(assembler, condition, target);
        return VECTOR_PUSH(&emitter->jumps, (DraftJump){assembler->size, target});
    }
    const DraftJump *draft = &emitter->jumps.items[emitter->jump_count++];
    (label_offset(draft->target) - draft->end <= INT8_MAX ? emit_jump_short : emit_jump)(assembler, condition, target);
}

void jump_if(Emitter *emitter, bool outcome, Label *target) {
    Assembler *assembler = emitter->assembler;
    Condition condition =
        outcome ? emitter->instruction->condition : condition_negated(emitter->instruction->condition);
    Label unordered = {0};
    if (emitter->instruction->test == TEST_FLOAT_EQUALITY) {
        if (condition == IF_EQUAL)
            emit_jump_short(assembler, IF_PARITY, &unordered);
        else
            jump_to_label(emitter, IF_PARITY, target);
    }
    jump_to_label(emitter, condition, target);
    emit_label(assembler, &unordered);
}

static void emit_selection(Emitter *emitter) {
    const MachineInstruction *instruction = emitter->instruction;
    unsigned result = instruction->base.result_register;
    bool has_first = location_at(emitter, 2) == result;
    unsigned other = has_first ? 3 : 2;
    emit_flags(emitter);
    if (!has_first) copy_source(emitter, result, 3);
    if (result < BANK_SIZE && instruction->test != TEST_FLOAT_EQUALITY && !is_immediate_source(emitter, other)) {
        Condition condition = has_first ? condition_negated(instruction->condition) : instruction->condition;
        return emit_move_if(emitter->assembler, condition, instruction->width, (Register)result,
                            operand_at(emitter, other));
    }
    Label *done = ARENA_NEW(emitter->lir->arena, Label);
    jump_if(emitter, has_first, done);
    copy_source(emitter, result, other);
    emit_label(emitter->assembler, done);
}

void emit_plain_operation(Emitter *emitter, const MachineInstruction *instruction) {
    Assembler *assembler = emitter->assembler;
    unsigned number = instruction->base.result_register, variant = instruction->variant;
    Register result = in_number(number).base;
    FloatRegister floating = (FloatRegister)result;
    Width width = instruction->width;
    switch (instruction->opcode) {
    case MACHINE_NOTHING: return;
    case MACHINE_LOAD: return emit_load_value(assembler, (Kind)variant, result, operand_at(emitter, 0));
    case MACHINE_ZERO_EXTEND: return emit_zero_extend(assembler, result, variant, operand_at(emitter, 0));
    case MACHINE_SIGN_EXTEND: return emit_sign_extend(assembler, width, result, variant, operand_at(emitter, 0));
    case MACHINE_LOAD_FLOAT: return emit_float_move(assembler, width, floating, operand_at(emitter, 0));
    case MACHINE_CLASS_INDEX: return emit_load_class_index_at(assembler, result, operand_at(emitter, 0));
    case MACHINE_ADDRESS: return emit_address(assembler, width, result, operand_at(emitter, 0));
    case MACHINE_DECODE: return emit_decode_reference(assembler, result, register_at(emitter, 0));
    case MACHINE_ENCODE: return emit_encode_reference(assembler, result, register_at(emitter, 0));
    case MACHINE_ARITHMETIC: return emit_integer_binary(emitter, variant, width, result);
    case MACHINE_MULTIPLY: return emit_product(emitter, width, result);
    case MACHINE_NEGATE:
        copy_source(emitter, number, 0);
        return emit_unary(assembler, X64_NEG, width, in_register(result));
    case MACHINE_MULTIPLY_HIGH:
        copy_source(emitter, RAX, 0);
        return emit_unary(assembler, variant, width, operand_at(emitter, 1));
    case MACHINE_DIVIDE: return emit_division(emitter, variant, width);
    case MACHINE_SHIFT: return emit_any_shift(emitter, variant, width, result);
    case MACHINE_BIT_COUNT: return emit_bit_count(assembler, variant, width, result, operand_at(emitter, 0));
    case MACHINE_MOVE_BITS:
        return emit_move_bits(assembler, variant, result, register_at(emitter, 0), operand_at(emitter, 1));
    case MACHINE_BYTE_SWAP: copy_source(emitter, number, 0); return emit_byte_swap(assembler, width, result);
    case MACHINE_FLOAT_BINARY: return emit_float_binary(emitter, variant, width, floating);
    case MACHINE_FLOAT_UNARY:
        return emit_float_arithmetic(assembler, variant, width, floating, floating, operand_at(emitter, 0));
    case MACHINE_FLOAT_ROUND: return emit_float_round(assembler, variant, width, floating, operand_at(emitter, 0));
    case MACHINE_MULTIPLY_ADD:
        copy_source(emitter, number, 0);
        return emit_fused_multiply_add(assembler, width, floating, float_register_at(emitter, 1),
                                       operand_at(emitter, 2));
    case MACHINE_INTEGER_TO_FLOAT:
        emit_float_arithmetic(assembler, X64_FLOAT_XOR, width, floating, floating, in_register(result));
        return emit_integer_into_float(assembler, width, floating, variant, operand_at(emitter, 0));
    case MACHINE_FLOAT_TO_INTEGER: {
        Detour *rare = add_detour(emitter, DETOUR_SATURATION);
        emit_ordinary_truncation(assembler, width, result, variant, float_register_at(emitter, 0));
        emit_jump(assembler, IF_OVERFLOW, &rare->entry);
        return emit_label(assembler, &rare->resume);
    }
    case MACHINE_BITS_TO_FLOAT: return emit_bits_to_float(assembler, width, floating, operand_at(emitter, 0));
    case MACHINE_FLOAT_TO_BITS: return emit_float_to_bits(assembler, width, result, float_register_at(emitter, 0));
    case MACHINE_FROM_HALF:
        if (width == BITS_16)
            emit_exact_move(assembler, sizeof(uint16_t), in_register(result), operand_at(emitter, 0));
        else
            emit_bits_to_float(assembler, BITS_32, floating, operand_at(emitter, 0));
        return emit_half_to_float(assembler, floating, floating);
    case MACHINE_TO_HALF: return emit_float_to_half(assembler, floating, float_register_at(emitter, 0));
    case MACHINE_TABLE_ENTRY: return emit_table_entry(emitter, width, number);
    case MACHINE_SET:
        emit_flags(emitter);
        emit_set_if(assembler, instruction->condition, result);
        return emit_zero_extend(assembler, result, BITS_8, in_register(result));
    case MACHINE_SELECT: return emit_selection(emitter);
    case MACHINE_BYTES_EQUAL:
        return emit_bytes_equal(assembler, result, register_at(emitter, 0), register_at(emitter, 1),
                                register_at(emitter, 2));

    case MACHINE_STORE: return emit_store_of(emitter, width, operand_at(emitter, 0), 1);
    case MACHINE_STORE_FLOAT:
        return emit_float_store(assembler, width, operand_at(emitter, 0), float_register_at(emitter, 1));
    case MACHINE_UPDATE:
        if (is_immediate_source(emitter, 1))
            return emit_arithmetic_immediate(assembler, variant, width, operand_at(emitter, 0),
                                             source_at(emitter, 1)->value);
        return emit_arithmetic_to(assembler, variant, width, operand_at(emitter, 0), register_at(emitter, 1));
    case MACHINE_STORE_BARRIER:
        return emit_store_barrier(assembler, operand_at(emitter, 0), instruction->base.temporaries[0]);
    case MACHINE_EXCHANGE:
        copy_source(emitter, number, 1);
        return emit_exchange(assembler, width, operand_at(emitter, 0), result);
    case MACHINE_FETCH_ADD:
        copy_source(emitter, number, 1);
        return emit_exchange_add(assembler, width, operand_at(emitter, 0), result);
    case MACHINE_COMPARE_EXCHANGE:
        copy_source(emitter, RAX, 2);
        return emit_compare_exchange(assembler, width, operand_at(emitter, 0), register_at(emitter, 1));
    case MACHINE_VECTOR: return emit_vector_operation(emitter);
    case MACHINE_FENCE: return emit_full_fence(assembler);
    case MACHINE_PAUSE: return emit_pause(assembler);
    default: UNREACHABLE();
    }
}
