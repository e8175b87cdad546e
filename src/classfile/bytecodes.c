#include "classfile/bytecodes.h"

#include "classfile/descriptor.h"

const OpcodeInfo opcode_info[256] = {
#define X(name, mnemonic, length, popped, pushed, flags) \
    {flags, length, sizeof(popped) - 1, sizeof(pushed) - 1, popped, pushed},
    BYTECODES(X)
#undef X
};

const char *opcode_name(Opcode opcode) {
    static const char names[][16] = {
#define X(name, mnemonic, length, popped, pushed, flags) #mnemonic,
        BYTECODES(X)
#undef X
    };
    return opcode < OPCODE_COUNT ? names[opcode] : "<illegal>";
}

Switch switch_at(const uint8_t *code, unsigned bci) {
    const uint8_t *operands = code + align_up(bci + 1, 4);
    Switch table = {.bci = bci, .default_target = bci + read_u4(operands), .is_table = code[bci] == OP_TABLESWITCH};
    if (table.is_table) {
        table.low = (int32_t)read_u4(operands + 4);
        table.count = read_u4(operands + 8) - (uint32_t)table.low + 1;
        table.cases = operands + 12;
    } else {
        table.count = read_u4(operands + 4);
        table.cases = operands + 8;
    }
    return table;
}

unsigned bytecode_varying_length(const uint8_t *code, unsigned bci) {
    if (code[bci] == OP_WIDE) return code[bci + 1] == OP_IINC ? 6 : 4;
    CHECK(opcode_has(code[bci], OPCODE_SWITCHES));
    Switch table = switch_at(code, bci);
    return (unsigned)(table.cases - code) - bci + table.count * (table.is_table ? 4 : 8);
}

static StackEffect effect_of(unsigned pops, Kind result) {
    return (StackEffect){(uint16_t)pops, (uint8_t)kind_slots(result), kind_on_stack(result)};
}

StackEffect stack_effect(const MethodBody *body, unsigned bci) {
    Opcode opcode = bytecode_opcode(body->code, bci);
    const OpcodeInfo *info = &opcode_info[opcode];
    if (!(info->flags & OPCODE_VARIES))
        return (StackEffect){info->pops, info->pushes,
                             info->pushes ? kind_from_slot_letter(info->pushed[0]) : KIND_VOID};
    if (opcode == OP_MULTIANEWARRAY) return effect_of(body->code[bci + 3], KIND_REFERENCE);
    unsigned index = bytecode_constant(body->code, bci);
    if (opcode <= OP_LDC2_W) return effect_of(0, constant_kind(body->file, index));
    const char *descriptor = constant_descriptor(body->file, index).bytes;
    if (info->flags & OPCODE_INVOKES) {
        DescriptorSummary summary = descriptor_summarize(descriptor);
        bool has_receiver = opcode != OP_INVOKESTATIC && opcode != OP_INVOKEDYNAMIC;
        return effect_of(summary.parameter_slots + has_receiver, summary.result);
    }
    Kind kind = kind_from_letter(descriptor[0]);
    bool has_receiver = opcode == OP_GETFIELD || opcode == OP_PUTFIELD;
    if (opcode == OP_GETFIELD || opcode == OP_GETSTATIC) return effect_of(has_receiver, kind);
    return effect_of(has_receiver + kind_slots(kind), KIND_VOID);
}
