// Every instruction begins by making room for the longest one, so the rest writes without checks.
#include "x64/assembler.h"

#include <string.h>

#include "base/memory.h"
#include "x64/cpu.h"

enum { LONGEST_INSTRUCTION = 16, FIRST_CAPACITY = 4096, FIRST_RELOCATION_CAPACITY = 256 };

// An opcode carries its mandatory prefix and its map: 0xPPMMOO.
enum {
    MAP_0F = 0x0100,
    MAP_0F38 = 0x0200,
    MAP_0F3A = 0x0300,
    PREFIX_66 = 0x660000,
    PREFIX_F2 = 0xf20000,
    PREFIX_F3 = 0xf30000,
    PREFIX_LOCK = 0xf00000,
    BYTE_REGISTER = 1 << 24, // the register field names a byte
    BYTE_OPERAND = 1 << 25,  // the other operand does
    VEX_256 = 1 << 26,
};

void assembler_release(Assembler *assembler) {
    memory_free(MEMORY_COMPILER, assembler->bytes);
    memory_free(MEMORY_COMPILER, assembler->relocations);
    *assembler = (Assembler){0};
}

Code *assembler_place(const Assembler *assembler, CodeKind kind, size_t data_size, void **data) {
    return code_allocate(kind, assembler->bytes, assembler->size, assembler->relocations, assembler->relocation_count,
                         data_size, data);
}

static __attribute__((noinline)) void grow(Assembler *assembler, size_t needed) {
    assembler->capacity = (uint32_t)MAXIMUM(FIRST_CAPACITY, 2 * (assembler->size + needed));
    assembler->bytes = memory_reallocate(MEMORY_COMPILER, assembler->bytes, assembler->capacity);
}

static inline void reserve(Assembler *assembler, size_t bytes) {
    if (UNLIKELY(assembler->size + bytes > assembler->capacity)) grow(assembler, bytes);
}

static inline void put_byte(Assembler *assembler, unsigned value) {
    assembler->bytes[assembler->size++] = (uint8_t)value;
}

static inline void put_bytes(Assembler *assembler, uint64_t value, unsigned count) {
    memcpy(assembler->bytes + assembler->size, &value, count);
    assembler->size += count;
}

static void relocate(Assembler *assembler, uint32_t offset, RelocationKind kind) {
    if (assembler->relocation_count == assembler->relocation_capacity) {
        assembler->relocation_capacity = MAXIMUM(FIRST_RELOCATION_CAPACITY, 2 * assembler->relocation_capacity);
        assembler->relocations = memory_reallocate(MEMORY_COMPILER, assembler->relocations,
                                                   assembler->relocation_capacity * sizeof(Relocation));
    }
    assembler->relocations[assembler->relocation_count++] = (Relocation){offset, kind};
}

static inline void put_word(Assembler *assembler, int32_t value, RelocationKind relocation) {
    if (relocation) relocate(assembler, assembler->size, relocation);
    put_bytes(assembler, (uint32_t)value, 4);
}

static inline bool fits_byte(int64_t value) { return value == (int8_t)value; }
static inline bool is_short(Immediate value) { return !value.relocation && fits_byte(value.value); }

static void put_immediate(Assembler *assembler, Width width, Immediate value) {
    if (width == BITS_8)
        put_byte(assembler, (unsigned)value.value);
    else if (width == BITS_16)
        put_bytes(assembler, (uint32_t)value.value, 2);
    else
        put_word(assembler, value.value, value.relocation);
}

// The R, X and B bits of a REX prefix.
static inline unsigned extension_bits(unsigned field, Operand operand) {
    return (field & 8) >> 1 | (operand.index & 8) >> 2 | (operand.base & 8) >> 3;
}

static inline void put_operand(Assembler *assembler, unsigned field, Operand operand) {
    enum { HAS_INDEX_BYTE = 4, NO_INDEX = 4, NO_BASE = 5 };
    unsigned head = (field & 7) << 3, base = operand.base & 7;
    if (operand.is_register) {
        put_byte(assembler, 0xc0 | head | base);
        return;
    }
    ASSERT(operand.index != RSP);
    unsigned scaled_index =
        operand.index == NO_REGISTER ? NO_INDEX << 3 : operand.scale << 6 | (operand.index & 7) << 3;
    if (operand.base == NO_REGISTER) {
        put_byte(assembler, head | HAS_INDEX_BYTE);
        put_byte(assembler, scaled_index | NO_BASE);
        put_word(assembler, operand.displacement, operand.relocation);
        return;
    }
    unsigned mode = operand.relocation || operand.is_long || !fits_byte(operand.displacement) ? 0x80
                    : operand.displacement || base == NO_BASE                                 ? 0x40
                                                                                              : 0;
    if (operand.index != NO_REGISTER || base == HAS_INDEX_BYTE) {
        put_byte(assembler, mode | head | HAS_INDEX_BYTE);
        put_byte(assembler, scaled_index | base);
    } else {
        put_byte(assembler, mode | head | base);
    }
    if (mode == 0x40) put_byte(assembler, (unsigned)operand.displacement);
    if (mode == 0x80) put_word(assembler, operand.displacement, operand.relocation);
}

static void encode(Assembler *assembler, unsigned opcode, Width width, unsigned field, Operand operand) {
    reserve(assembler, LONGEST_INSTRUCTION);
    if (width == BITS_16) put_byte(assembler, 0x66);
    if (opcode & 0xff0000) put_byte(assembler, opcode >> 16);
    unsigned rex = (width == BITS_64) << 3 | extension_bits(field, operand);
    // Without a prefix, byte registers 4 to 7 are the high bytes of 0 to 3.
    if (rex || (opcode & BYTE_REGISTER && field >= 4) ||
        (opcode & BYTE_OPERAND && operand.is_register && operand.base >= 4))
        put_byte(assembler, 0x40 | rex);
    unsigned map = opcode & 0xff00;
    if (map) put_byte(assembler, 0x0f);
    if (map > MAP_0F) put_byte(assembler, map == MAP_0F38 ? 0x38 : 0x3a);
    put_byte(assembler, opcode);
    put_operand(assembler, field, operand);
}

// For instructions whose byte form is the opcode before. The field is a register, or else part of the opcode.
static inline void encode_sized(Assembler *assembler, unsigned opcode, Width width, Register field, Operand operand) {
    encode(assembler, width == BITS_8 ? (opcode - 1) | BYTE_REGISTER | BYTE_OPERAND : opcode, width, field, operand);
}

static inline void encode_group(Assembler *assembler, unsigned opcode, Width width, unsigned member, Operand operand) {
    encode(assembler, width == BITS_8 ? (opcode - 1) | BYTE_OPERAND : opcode, width, member, operand);
}

// For instructions with the register in the opcode.
static void encode_short(Assembler *assembler, unsigned opcode, Width width, Register number) {
    reserve(assembler, LONGEST_INSTRUCTION);
    if (width == BITS_64 || number >= R8) put_byte(assembler, 0x40 | (width == BITS_64) << 3 | number >> 3);
    if (opcode & MAP_0F) put_byte(assembler, 0x0f);
    put_byte(assembler, opcode | (number & 7));
}

static unsigned packed_prefix(unsigned opcode) {
    unsigned prefix = opcode & 0xff0000;
    return prefix == PREFIX_66 ? 1 : prefix == PREFIX_F3 ? 2 : prefix == PREFIX_F2 ? 3 : 0;
}

static void encode_vex(Assembler *assembler, unsigned opcode, Width width, unsigned field, unsigned second,
                       Operand operand) {
    reserve(assembler, LONGEST_INSTRUCTION);
    unsigned map = (opcode >> 8) & 0xff, inverted = ~extension_bits(field, operand) & 7;
    unsigned tail = (~second & 15) << 3 | (opcode & VEX_256 ? 4 : 0) | packed_prefix(opcode);
    if (map == 1 && width != BITS_64 && (inverted & 3) == 3) {
        put_byte(assembler, 0xc5);
        put_byte(assembler, (inverted & 4) << 5 | tail);
    } else {
        put_byte(assembler, 0xc4);
        put_byte(assembler, inverted << 5 | map);
        put_byte(assembler, (width == BITS_64) << 7 | tail);
    }
    put_byte(assembler, opcode);
    put_operand(assembler, field, operand);
}

// `second` counts only under VEX, where 0 also means none. `width` is that of a general operand.
static void encode_float(Assembler *assembler, unsigned opcode, Width width, unsigned field, unsigned second,
                         Operand operand) {
    if (cpu_features.avx)
        encode_vex(assembler, opcode, width, field, second, operand);
    else
        encode(assembler, opcode, width, field, operand);
}

void emit_data(Assembler *assembler, const void *bytes, size_t size) {
    reserve(assembler, size);
    memcpy(assembler->bytes + assembler->size, bytes, size);
    assembler->size += (uint32_t)size;
}

static void emit_fixed(Assembler *assembler, uint64_t bytes, unsigned count) { emit_data(assembler, &bytes, count); }

void emit_move(Assembler *assembler, Width width, Register target, Operand source) {
    if (width == BITS_64 && source.is_register && source.base == target) return;
    encode_sized(assembler, 0x8b, width, target, source);
}

void emit_store(Assembler *assembler, Width width, Operand target, Register source) {
    encode_sized(assembler, 0x89, width, source, target);
}

void emit_store_immediate(Assembler *assembler, Width width, Operand target, Immediate value) {
    encode_group(assembler, 0xc7, width, 0, target);
    put_immediate(assembler, width, value);
}

void emit_move_immediate(Assembler *assembler, Register target, Immediate value) {
    encode_short(assembler, 0xb8, BITS_32, target);
    put_word(assembler, value.value, value.relocation);
}

void emit_move_constant(Assembler *assembler, Register target, int64_t value) {
    if (value == (uint32_t)value)
        emit_move_immediate(assembler, target, immediate((int32_t)value));
    else if (value == (int32_t)value)
        emit_store_immediate(assembler, BITS_64, in_register(target), immediate((int32_t)value));
    else
        emit_move_wide(assembler, target, (uint64_t)value, RELOCATION_NONE);
}

void emit_move_wide(Assembler *assembler, Register target, uint64_t value, RelocationKind relocation) {
    encode_short(assembler, 0xb8, BITS_64, target);
    if (relocation) relocate(assembler, assembler->size + (relocation == RELOCATION_CLASS_HEADER ? 4 : 0), relocation);
    put_bytes(assembler, value, 8);
}

void emit_zero_extend(Assembler *assembler, Register target, Width from, Operand source) {
    if (from >= BITS_32)
        emit_move(assembler, from, target, source);
    else
        encode(assembler, from == BITS_8 ? MAP_0F | 0xb6 | BYTE_OPERAND : MAP_0F | 0xb7, BITS_32, target, source);
}

void emit_sign_extend(Assembler *assembler, Width width, Register target, Width from, Operand source) {
    if (from >= width)
        emit_move(assembler, width, target, source);
    else
        encode(assembler,
               from == BITS_8    ? MAP_0F | 0xbe | BYTE_OPERAND
               : from == BITS_16 ? MAP_0F | 0xbf
                                 : 0x63,
               width, target, source);
}

void emit_address(Assembler *assembler, Width width, Register target, Operand source) {
    encode(assembler, 0x8d, width, target, source);
}

void emit_move_if(Assembler *assembler, Condition condition, Width width, Register target, Operand source) {
    encode(assembler, MAP_0F | 0x40 | condition, width, target, source);
}

void emit_set_if(Assembler *assembler, Condition condition, Register target) {
    encode(assembler, MAP_0F | 0x90 | condition | BYTE_OPERAND, BITS_8, 0, in_register(target));
}

void emit_push(Assembler *assembler, Register source) { encode_short(assembler, 0x50, BITS_32, source); }
void emit_pop(Assembler *assembler, Register target) { encode_short(assembler, 0x58, BITS_32, target); }

void emit_arithmetic(Assembler *assembler, Arithmetic operation, Width width, Register target, Operand source) {
    encode_sized(assembler, operation << 3 | 3, width, target, source);
}

void emit_arithmetic_to(Assembler *assembler, Arithmetic operation, Width width, Operand target, Register source) {
    encode_sized(assembler, operation << 3 | 1, width, source, target);
}

void emit_arithmetic_immediate(Assembler *assembler, Arithmetic operation, Width width, Operand target,
                               Immediate value) {
    bool extended_byte = width != BITS_8 && is_short(value);
    encode_group(assembler, extended_byte ? 0x83 : 0x81, width, operation, target);
    put_immediate(assembler, extended_byte ? BITS_8 : width, value);
}

void emit_test(Assembler *assembler, Width width, Operand left, Register right) {
    encode_sized(assembler, 0x85, width, right, left);
}

void emit_test_immediate(Assembler *assembler, Width width, Operand left, int32_t value) {
    encode_group(assembler, 0xf7, width, 0, left);
    put_immediate(assembler, width, immediate(value));
}

void emit_multiply(Assembler *assembler, Width width, Register target, Operand source) {
    encode(assembler, MAP_0F | 0xaf, width, target, source);
}

void emit_multiply_immediate(Assembler *assembler, Width width, Register target, Operand source, Immediate value) {
    encode(assembler, is_short(value) ? 0x6b : 0x69, width, target, source);
    put_immediate(assembler, is_short(value) ? BITS_8 : width, value);
}

void emit_unary(Assembler *assembler, Unary operation, Width width, Operand operand) {
    encode_group(assembler, 0xf7, width, operation, operand);
}
void emit_extend_accumulator(Assembler *assembler, Width width) { encode_short(assembler, 0x99, width, RAX); }

void emit_shift(Assembler *assembler, Shift operation, Width width, Operand target, unsigned count) {
    encode_group(assembler, count == 1 ? 0xd1 : 0xc1, width, operation, target);
    if (count != 1) put_byte(assembler, count);
}

void emit_shift_by_cl(Assembler *assembler, Shift operation, Width width, Operand target) {
    encode_group(assembler, 0xd3, width, operation, target);
}

void emit_move_bits(Assembler *assembler, bool compresses, Register target, Register source, Operand mask) {
    encode_vex(assembler, (compresses ? PREFIX_F3 : PREFIX_F2) | MAP_0F38 | 0xf5, BITS_64, target, source, mask);
}

void emit_keep_low_bits(Assembler *assembler, Register target, Operand source, Register count) {
    encode_vex(assembler, MAP_0F38 | 0xf5, BITS_64, target, count, source);
}

void emit_shift_by(Assembler *assembler, Shift operation, Width width, Register target, Operand source,
                   Register count) {
    unsigned prefix = operation == X64_SHL ? PREFIX_66 : operation == X64_SHR ? PREFIX_F2 : PREFIX_F3;
    encode_vex(assembler, prefix | MAP_0F38 | 0xf7, width, target, count, source);
}

void emit_bit_count(Assembler *assembler, BitCount operation, Width width, Register target, Operand source) {
    encode(assembler, (operation & 0xff00) << 8 | MAP_0F | (operation & 0xff), width, target, source);
}

void emit_byte_swap(Assembler *assembler, Width width, Register target) {
    encode_short(assembler, MAP_0F | 0xc8, width, target);
}

void emit_compare_exchange(Assembler *assembler, Width width, Operand target, Register value) {
    encode_sized(assembler, PREFIX_LOCK | MAP_0F | 0xb1, width, value, target);
}

void emit_exchange_add(Assembler *assembler, Width width, Operand target, Register value) {
    encode_sized(assembler, PREFIX_LOCK | MAP_0F | 0xc1, width, value, target);
}

void emit_exchange(Assembler *assembler, Width width, Operand target, Register value) {
    encode_sized(assembler, 0x87, width, value, target);
}

// A locked add of zero is quicker than mfence. Below the stack pointer it waits for no recent store.
void emit_full_fence(Assembler *assembler) {
    encode(assembler, PREFIX_LOCK | 0x83, BITS_32, X64_ADD, at(RSP, -64));
    put_byte(assembler, 0);
}

static unsigned scalar(Width width, unsigned opcode) {
    return (width == BITS_64 ? PREFIX_F2 : PREFIX_F3) | MAP_0F | opcode;
}

void emit_float_move(Assembler *assembler, Width width, FloatRegister target, Operand source) {
    if (!source.is_register)
        encode_float(assembler, scalar(width, 0x10), BITS_32, target, 0, source);
    else if (source.base != (Register)target)
        encode_float(assembler, MAP_0F | 0x28, BITS_32, target, 0, source);
}

void emit_float_store(Assembler *assembler, Width width, Operand target, FloatRegister source) {
    if (target.is_register)
        emit_float_move(assembler, width, (FloatRegister)target.base, in_float_register(source));
    else
        encode_float(assembler, scalar(width, 0x11), BITS_32, source, 0, target);
}

// A scalar result keeps the rest of another register. Naming the source avoids waiting for an unrelated one.
static unsigned merge_register(FloatRegister target, Operand source) {
    return source.is_register ? (unsigned)source.base : (unsigned)target;
}

void emit_float_arithmetic(Assembler *assembler, FloatArithmetic operation, Width width, FloatRegister target,
                           FloatRegister left, Operand right) {
    bool bitwise = operation >= X64_FLOAT_AND && operation <= X64_FLOAT_XOR;
    bool unary = operation == X64_SQRT || operation == X64_FLOAT_CONVERT;
    if (!cpu_features.avx && !unary && target != left) {
        CHECK(!right.is_register || right.base != (Register)target);
        emit_float_move(assembler, width, target, in_float_register(left));
    }
    encode_float(assembler, bitwise ? MAP_0F | operation : scalar(width, operation), BITS_32, target,
                 unary ? merge_register(target, right) : left, right);
}

void emit_float_compare(Assembler *assembler, Width width, FloatRegister left, Operand right) {
    encode_float(assembler, (width == BITS_64 ? PREFIX_66 : 0) | MAP_0F | 0x2e, BITS_32, left, 0, right);
}

void emit_bits_to_float(Assembler *assembler, Width width, FloatRegister target, Operand source) {
    encode_float(assembler, PREFIX_66 | MAP_0F | 0x6e, width, target, 0, source);
}

void emit_float_to_bits(Assembler *assembler, Width width, Register target, FloatRegister source) {
    encode_float(assembler, PREFIX_66 | MAP_0F | 0x7e, width, source, 0, in_register(target));
}

void emit_integer_to_float(Assembler *assembler, Width width, FloatRegister target, Width from, Operand source) {
    emit_float_arithmetic(assembler, X64_FLOAT_XOR, width, target, target, in_float_register(target));
    emit_integer_into_float(assembler, width, target, from, source);
}

void emit_integer_into_float(Assembler *assembler, Width width, FloatRegister target, Width from, Operand source) {
    encode_float(assembler, scalar(width, 0x2a), from, target, target, source);
}

void emit_float_truncate(Assembler *assembler, Width width, Register target, Width from, Operand source) {
    encode_float(assembler, scalar(from, 0x2c), width, target, 0, source);
}

void emit_float_round(Assembler *assembler, Rounding rounding, Width width, FloatRegister target, Operand source) {
    encode_float(assembler, PREFIX_66 | MAP_0F3A | (width == BITS_64 ? 0x0b : 0x0a), BITS_32, target,
                 merge_register(target, source), source);
    put_byte(assembler, rounding);
}

void emit_fused_multiply_add(Assembler *assembler, Width width, FloatRegister sum, FloatRegister left, Operand right) {
    encode_vex(assembler, PREFIX_66 | MAP_0F38 | 0xb9, width, sum, left, right);
}

void emit_half_to_float(Assembler *assembler, FloatRegister target, FloatRegister source) {
    encode_vex(assembler, PREFIX_66 | MAP_0F38 | 0x13, BITS_32, target, 0, in_float_register(source));
}

void emit_float_to_half(Assembler *assembler, FloatRegister target, FloatRegister source) {
    encode_vex(assembler, PREFIX_66 | MAP_0F3A | 0x1d, BITS_32, source, 0, in_float_register(target));
    put_byte(assembler, 0); // to the nearest
}

void emit_vector(Assembler *assembler, VectorForm form, FloatRegister first, FloatRegister second, Operand last) {
    if (!form.extended) {
        encode_vex(assembler, form.opcode | (form.size > 16 ? VEX_256 : 0), form.wide ? BITS_64 : BITS_32, first,
                   second, last);
        return;
    }
    enum { UPPER = 16, ALWAYS_SET = 4 }; // only these two operands can be among the upper sixteen registers
    reserve(assembler, LONGEST_INSTRUCTION);
    put_byte(assembler, 0x62);
    put_byte(assembler, (~extension_bits(first, last) & 7) << 5 | (~first & UPPER) | ((form.opcode >> 8) & 3));
    put_byte(assembler, form.wide << 7 | (~second & 15) << 3 | ALWAYS_SET | packed_prefix(form.opcode));
    put_byte(assembler, form.zeroing << 7 | form.size / 32 << 5 | (~second & UPPER) >> 1 | form.mask);
    put_byte(assembler, form.opcode);
    last.is_long = last.displacement != 0; // a short one would be scaled
    put_operand(assembler, first, last);
}

void emit_clear_upper_halves(Assembler *assembler) { emit_fixed(assembler, 0x77f8c5, 3); }

// Until its label is bound, a 32-bit use holds the end of the use before it, doubled, plus one if it is absolute. An
// 8-bit use holds the distance back to the one before.
static void use_label(Assembler *assembler, Label *label, bool absolute) {
    uint32_t end = assembler->size, value;
    if (label_is_bound(label)) {
        value = label_offset(label) - (absolute ? 0 : end);
    } else {
        value = label->long_uses << 1 | absolute;
        label->long_uses = end;
    }
    memcpy(assembler->bytes + end - 4, &value, 4);
}

void emit_label(Assembler *assembler, Label *label) {
    CHECK(!label_is_bound(label));
    uint32_t position = assembler->size;
    label->position = position + 1;
    for (uint32_t end = label->long_uses, link; end; end = link >> 1) {
        memcpy(&link, assembler->bytes + end - 4, 4);
        uint32_t value = position - (link & 1 ? 0 : end);
        memcpy(assembler->bytes + end - 4, &value, 4);
    }
    for (uint32_t end = label->short_uses; end;) {
        uint8_t distance = assembler->bytes[end - 1];
        CHECK(position - end <= INT8_MAX);
        assembler->bytes[end - 1] = (uint8_t)(position - end);
        end = distance ? end - distance : 0;
    }
}

void refer_to_label(Assembler *assembler, Label *label) { use_label(assembler, label, true); }

void emit_label_address(Assembler *assembler, Label *label) {
    reserve(assembler, 4);
    put_word(assembler, 0, RELOCATION_INTERNAL);
    use_label(assembler, label, true);
}

static void put_long_jump(Assembler *assembler, Condition condition) {
    reserve(assembler, LONGEST_INSTRUCTION);
    if (condition == ALWAYS)
        put_byte(assembler, 0xe9);
    else
        put_bytes(assembler, 0x800f | condition << 8, 2);
}

void emit_jump_short(Assembler *assembler, Condition condition, Label *label) {
    reserve(assembler, LONGEST_INSTRUCTION);
    put_byte(assembler, condition == ALWAYS ? 0xeb : 0x70 | condition);
    uint32_t end = assembler->size + 1;
    if (label_is_bound(label)) {
        CHECK(fits_byte((int64_t)label_offset(label) - end));
        put_byte(assembler, label_offset(label) - end);
    } else {
        uint32_t distance = label->short_uses ? end - label->short_uses : 0;
        CHECK(distance <= INT8_MAX);
        put_byte(assembler, distance);
        label->short_uses = end;
    }
}

void emit_jump(Assembler *assembler, Condition condition, Label *label) {
    if (label_is_bound(label) && fits_byte((int64_t)label_offset(label) - (assembler->size + 2))) {
        emit_jump_short(assembler, condition, label);
        return;
    }
    put_long_jump(assembler, condition);
    assembler->size += 4;
    use_label(assembler, label, false);
}

void emit_jump_stub(Assembler *assembler, Condition condition, const void *stub) {
    put_long_jump(assembler, condition);
    put_word(assembler, (int32_t)to_low(stub), RELOCATION_STUB);
}

void emit_call_stub(Assembler *assembler, const void *stub) {
    reserve(assembler, LONGEST_INSTRUCTION);
    put_byte(assembler, 0xe8);
    put_word(assembler, (int32_t)to_low(stub), RELOCATION_STUB);
}

void emit_jump_indirect(Assembler *assembler, Operand target) { encode(assembler, 0xff, BITS_32, 4, target); }
void emit_call_indirect(Assembler *assembler, Operand target) { encode(assembler, 0xff, BITS_32, 2, target); }
void emit_return(Assembler *assembler) { emit_fixed(assembler, 0xc3, 1); }
void emit_breakpoint(Assembler *assembler) { emit_fixed(assembler, 0xcc, 1); }
void emit_pause(Assembler *assembler) { emit_fixed(assembler, 0x90f3, 2); }

void emit_no_operation(Assembler *assembler, unsigned bytes) {
    // The forms that the manuals recommend, by length, least significant byte first.
    static const uint64_t FORMS[] = {0, 0x90, 0x9066, 0x1f0f, 0x401f0f, 0x441f0f, 0x441f0f66, 0x801f0f, 0x841f0f};
    while (bytes) {
        unsigned length = MINIMUM(bytes, (unsigned)COUNT_OF(FORMS) - 1);
        emit_fixed(assembler, FORMS[length], length);
        bytes -= length;
    }
}

void emit_align(Assembler *assembler, unsigned alignment) {
    emit_no_operation(assembler, (unsigned)(align_up(assembler->size, alignment) - assembler->size));
}
