// Which template each opcode has, and those for constants and locals.
#include "baseline/templates.h"

static Kind last_kind(const char *slots, unsigned count) {
    return kind_from_slot_letter(slots[count - (slots[count - 1] == '_' ? 2 : 1)]);
}

Kind popped_kind(const Generator *generator) {
    const OpcodeInfo *info = &opcode_info[generator->opcode];
    return info->pops ? last_kind(info->popped, info->pops) : KIND_VOID;
}

Kind pushed_kind(const Generator *generator) { return kind_from_slot_letter(opcode_info[generator->opcode].pushed[0]); }

void load_operand(Generator *generator, Register target, int32_t offset, Width width, bool is_signed) {
    Assembler *assembler = generator->assembler;
    Operand operand = at(BYTECODE_REGISTER, offset);
    if (width != BITS_8) {
        emit_zero_extend(assembler, target, width, operand);
        operand = in_register(target);
        if (width == BITS_16)
            emit_shift(assembler, X64_ROL, BITS_16, operand, 8);
        else
            emit_byte_swap(assembler, BITS_32, target);
    }
    if (is_signed)
        emit_sign_extend(assembler, BITS_32, target, width, operand);
    else if (width == BITS_8)
        emit_zero_extend(assembler, target, width, operand);
}

static void template_constant(Generator *generator) {
    int opcode = (int)generator->opcode;
    Kind kind = pushed_kind(generator);
    Value value = kind == KIND_INT      ? value_int(opcode - OP_ICONST_0)
                  : kind == KIND_LONG   ? value_long(opcode - OP_LCONST_0)
                  : kind == KIND_FLOAT  ? value_float((float)(opcode - OP_FCONST_0))
                  : kind == KIND_DOUBLE ? value_double(opcode - OP_DCONST_0)
                                        : value_object(NULL);
    push_constant(generator, kind, value.as_long);
}

static void template_push_operand(Generator *generator) {
    bool is_byte = generator->opcode == OP_BIPUSH;
    if (compiling(generator)) {
        const uint8_t *operand = generator->method->code + generator->bci + 1;
        push_constant(generator, KIND_INT, is_byte ? (int8_t)*operand : (int16_t)read_u2(operand));
        return;
    }
    load_operand(generator, RAX, 1, is_byte ? BITS_8 : BITS_16, true);
    push_register(generator, KIND_INT, RAX);
}

static bool push_number(Generator *generator, Kind kind) {
    const ClassFile *file = generator->flow->body.file;
    unsigned index = bytecode_constant(generator->method->code, generator->bci);
    ConstantTag tag = constant_tag(file, index);
    if (tag < CONSTANT_INTEGER || tag > CONSTANT_DOUBLE) return false;
    push_constant(generator, kind,
                  (int64_t)(kind_slots(kind) == 2 ? constant_bits64(file, index) : constant_bits32(file, index)));
    return true;
}

static void template_load_constant(Generator *generator) {
    Assembler *assembler = generator->assembler;
    Kind kind = generator->opcode == OP_LDC2_W ? KIND_LONG : KIND_INT; // only its size matters
    if (compiling(generator) && push_number(generator, kind)) return;
    Link link = load_link(generator, LINK_CONSTANT | LINK_CLASS);
    Operand holder = at(RBX, 0);
    if (link.bits) {
        const void *target = from_low(link.target);
        if (link.ready & LINK_CLASS)
            holder = at_absolute(((const Class *)target)->mirror, RELOCATION_ROOT);
        else
            holder = at_absolute(target, link.kind == KIND_REFERENCE ? RELOCATION_ROOT : RELOCATION_METADATA);
    } else {
        Label found = {0};
        emit_shift(assembler, X64_SHR, BITS_64, in_register(RAX), 8 * offsetof(Link, ready));
        emit_test_immediate(assembler, BITS_8, in_register(RAX), LINK_CLASS);
        emit_jump_short(assembler, IF_EQUAL, &found);
        emit_move(assembler, BITS_64, RBX, AT_MEMBER(RBX, Class, mirror));
        emit_label(assembler, &found);
    }
    Register value = take_register(generator);
    emit_move(assembler, BITS_64, value, holder);
    push_register(generator, kind, value);
}

static bool local_is_known(const Generator *generator) {
    return compiling(generator) || opcode_info[generator->opcode].length == 1;
}

static unsigned known_local(const Generator *generator) {
    uint8_t alone[4] = {(uint8_t)generator->opcode};
    return compiling(generator) ? bytecode_local(generator->method->code, generator->bci) : bytecode_local(alone, 0);
}

Operand instruction_local(Generator *generator) {
    if (local_is_known(generator)) return at_local(known_local(generator));
    load_operand(generator, RAX, generator->wide ? 2 : 1, generator->wide ? BITS_16 : BITS_8, false);
    return at_indexed(RSP, RAX, 3, offsetof(LowerFrame, slots));
}

static void template_load(Generator *generator) {
    if (local_is_known(generator)) {
        push_local(generator, pushed_kind(generator), known_local(generator));
        return;
    }
    emit_move(generator->assembler, BITS_64, RAX, instruction_local(generator));
    push_register(generator, pushed_kind(generator), RAX);
}

// The interpreter's stack is flushed here, so no entry stands for a local, and the index does not matter.
static void template_store(Generator *generator) {
    pop_into_local(generator, popped_kind(generator), instruction_local(generator), known_local(generator));
}

// The sum is stored as a whole slot, which a later load of the slot can take without waiting.
static void template_increment(Generator *generator) {
    Assembler *assembler = generator->assembler;
    Operand local = instruction_local(generator);
    stack_forget_local(generator, known_local(generator));
    if (compiling(generator))
        emit_move_immediate(assembler, RCX, immediate(bytecode_increment(generator->method->code, generator->bci)));
    else
        load_operand(generator, RCX, generator->wide ? 4 : 2, generator->wide ? BITS_16 : BITS_8, true);
    emit_arithmetic(assembler, X64_ADD, BITS_32, RCX, local);
    emit_store(assembler, BITS_64, local, RCX);
}

static void select_template(Generator *generator, Opcode opcode) {
    static const Condition CONDITIONS[] = {IF_EQUAL,         IF_NOT_EQUAL, IF_LESS,
                                           IF_GREATER_EQUAL, IF_GREATER,   IF_LESS_EQUAL};
    // clang-format off
    switch (opcode) {
    case OP_NOP:                        break;
    case OP_ACONST_NULL ... OP_DCONST_1: template_constant(generator); break;
    case OP_BIPUSH: case OP_SIPUSH:     template_push_operand(generator); break;
    case OP_LDC ... OP_LDC2_W:          template_load_constant(generator); break;
    case OP_ILOAD ... OP_ALOAD_3:       template_load(generator); break;
    case OP_IALOAD ... OP_SALOAD:       template_array_load(generator, opcode_element_kind(opcode)); break;
    case OP_ISTORE ... OP_ASTORE_3:     template_store(generator); break;
    case OP_IASTORE ... OP_SASTORE:     template_array_store(generator, opcode_element_kind(opcode)); break;
    case OP_POP ... OP_SWAP:            stack_shuffle(generator, opcode_info[opcode].popped, opcode_info[opcode].pushed); break;
    case OP_IADD: case OP_LADD:         template_integer_arithmetic(generator, X64_ADD); break;
    case OP_ISUB: case OP_LSUB:         template_integer_arithmetic(generator, X64_SUB); break;
    case OP_IAND: case OP_LAND:         template_integer_arithmetic(generator, X64_AND); break;
    case OP_IOR: case OP_LOR:           template_integer_arithmetic(generator, X64_OR); break;
    case OP_IXOR: case OP_LXOR:         template_integer_arithmetic(generator, X64_XOR); break;
    case OP_IMUL: case OP_LMUL:         template_multiply(generator); break;
    case OP_IDIV: case OP_LDIV:         template_divide(generator, RAX); break;
    case OP_IREM: case OP_LREM:         template_divide(generator, RDX); break;
    case OP_ISHL: case OP_LSHL:         template_shift(generator, X64_SHL); break;
    case OP_ISHR: case OP_LSHR:         template_shift(generator, X64_SAR); break;
    case OP_IUSHR: case OP_LUSHR:       template_shift(generator, X64_SHR); break;
    case OP_FADD: case OP_DADD:         template_float_arithmetic(generator, X64_FLOAT_ADD); break;
    case OP_FSUB: case OP_DSUB:         template_float_arithmetic(generator, X64_FLOAT_SUB); break;
    case OP_FMUL: case OP_DMUL:         template_float_arithmetic(generator, X64_FLOAT_MUL); break;
    case OP_FDIV: case OP_DDIV:         template_float_arithmetic(generator, X64_FLOAT_DIV); break;
    case OP_FREM: case OP_DREM:         template_float_remainder(generator); break;
    case OP_INEG ... OP_DNEG:           template_negate(generator); break;
    case OP_IINC:                       template_increment(generator); break;
    case OP_I2L ... OP_D2F:             template_convert(generator); break;
    case OP_I2B:                        template_narrow(generator, KIND_BYTE); break;
    case OP_I2C:                        template_narrow(generator, KIND_CHAR); break;
    case OP_I2S:                        template_narrow(generator, KIND_SHORT); break;
    case OP_LCMP:                       template_compare_longs(generator); break;
    case OP_FCMPL: case OP_DCMPL:       template_compare_floats(generator, -1); break;
    case OP_FCMPG: case OP_DCMPG:       template_compare_floats(generator, 1); break;
    case OP_IFEQ ... OP_IF_ACMPNE:      template_if(generator, CONDITIONS[(opcode - OP_IFEQ) % COUNT_OF(CONDITIONS)]); break;
    case OP_IFNULL: case OP_IFNONNULL:  template_if(generator, CONDITIONS[opcode - OP_IFNULL]); break;
    case OP_GOTO: case OP_GOTO_W:       template_goto(generator); break;
    case OP_JSR: case OP_JSR_W:         template_jump_to_subroutine(generator); break;
    case OP_RET:                        template_return_from_subroutine(generator); break;
    case OP_TABLESWITCH: case OP_LOOKUPSWITCH: template_switch(generator); break;
    case OP_IRETURN ... OP_RETURN:      template_return(generator); break;
    case OP_GETSTATIC:                  template_field(generator, LINK_GET_STATIC); break;
    case OP_PUTSTATIC:                  template_field(generator, LINK_PUT_STATIC); break;
    case OP_GETFIELD:                   template_field(generator, LINK_GET_FIELD); break;
    case OP_PUTFIELD:                   template_field(generator, LINK_PUT_FIELD); break;
    case OP_INVOKEVIRTUAL: case OP_INVOKEINTERFACE: template_invoke(generator, LINK_VIRTUAL); break;
    case OP_INVOKESPECIAL:              template_invoke(generator, LINK_SPECIAL); break;
    case OP_INVOKESTATIC:               template_invoke(generator, LINK_STATIC); break;
    case OP_INVOKEDYNAMIC:              template_invoke(generator, LINK_DYNAMIC); break;
    case OP_NEW:                        template_new(generator); break;
    case OP_NEWARRAY: case OP_ANEWARRAY: template_new_array(generator); break;
    case OP_MULTIANEWARRAY:             template_new_multi_array(generator); break;
    case OP_ARRAYLENGTH:                template_array_length(generator); break;
    case OP_ATHROW:                     template_throw(generator); break;
    case OP_CHECKCAST: case OP_INSTANCEOF: template_type_check(generator); break;
    case OP_MONITORENTER: case OP_MONITOREXIT: template_monitor(generator); break;
    case OP_WIDE: case OPCODE_COUNT:    UNREACHABLE();
    }
    // clang-format on
}

void emit_template(Generator *generator, Opcode opcode, bool wide) {
    generator->opcode = opcode;
    generator->wide = wide;
    generator->finished = false;
    select_template(generator, opcode);
    if (!generator->finished) finish_instruction(generator);
}
