// The x86-64 instruction encoder. It writes position-independent bytes and their relocations into buffers of its own,
// which code_allocate then places. Operands come in Intel order, the destination first.
#pragma once

#include "code/code.h"

typedef enum __attribute__((packed)) Register {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    NO_REGISTER
} Register;

typedef enum __attribute__((packed)) FloatRegister {
    XMM0,
    XMM1,
    XMM2,
    XMM3,
    XMM4,
    XMM5,
    XMM6,
    XMM7,
    XMM8,
    XMM9,
    XMM10,
    XMM11,
    XMM12,
    XMM13,
    XMM14,
    XMM15
} FloatRegister;

// The value is log2 of the bytes.
typedef enum Width { BITS_8, BITS_16, BITS_32, BITS_64 } Width;

typedef enum Condition {
    IF_OVERFLOW,
    IF_NO_OVERFLOW,
    IF_BELOW,
    IF_ABOVE_EQUAL,
    IF_EQUAL,
    IF_NOT_EQUAL,
    IF_BELOW_EQUAL,
    IF_ABOVE,
    IF_NEGATIVE,
    IF_NOT_NEGATIVE,
    IF_PARITY,
    IF_NO_PARITY,
    IF_LESS,
    IF_GREATER_EQUAL,
    IF_LESS_EQUAL,
    IF_GREATER,
    ALWAYS // jumps only
} Condition;
static inline Condition condition_negated(Condition condition) { return condition ^ 1; }

// A register or a memory address.
typedef struct Operand {
    int32_t displacement;
    Register base; // the register itself, general or floating, when is_register
    Register index;
    uint8_t scale : 2; // log2
    bool is_register : 1;
    bool is_long : 1;          // the displacement takes four bytes, however small
    RelocationKind relocation; // of the displacement
} Operand;

static inline Operand in_register(Register number) {
    return (Operand){.base = number, .index = NO_REGISTER, .is_register = true};
}
static inline Operand in_float_register(FloatRegister number) { return in_register((Register)number); }
// `base` or `index` may be NO_REGISTER.
static inline Operand at_indexed(Register base, Register index, unsigned scale, int32_t displacement) {
    return (Operand){.displacement = displacement, .base = base, .index = index, .scale = scale};
}
static inline Operand at(Register base, int32_t displacement) { return at_indexed(base, NO_REGISTER, 0, displacement); }
static inline Operand at_absolute(const void *low_address, RelocationKind relocation) {
    return (Operand){.displacement = (int32_t)to_low(low_address),
                     .base = NO_REGISTER,
                     .index = NO_REGISTER,
                     .relocation = relocation};
}
static inline Operand operand_plus(Operand memory, int32_t bytes) {
    memory.displacement += bytes;
    return memory;
}
#define AT_MEMBER(base, type, member) at(base, (int32_t)offsetof(type, member))

// A sign-extended 32-bit constant. One with a relocation always takes four bytes.
typedef struct Immediate {
    int32_t value;
    RelocationKind relocation;
} Immediate;

static inline Immediate immediate(int32_t value) { return (Immediate){value, RELOCATION_NONE}; }
static inline Immediate immediate_address(const void *low_address, RelocationKind relocation) {
    return (Immediate){(int32_t)to_low(low_address), relocation};
}

// All zero is a fresh label. It may be moved in memory: its pending uses are chained through the code.
typedef struct Label {
    uint32_t position;   // plus one, once bound
    uint32_t long_uses;  // the end of the last 32-bit use
    uint32_t short_uses; // the end of the last 8-bit use
} Label;
static inline bool label_is_bound(const Label *label) { return label->position != 0; }
static inline uint32_t label_offset(const Label *label) { return label->position - 1; }

// All zero is an empty assembler.
typedef struct Assembler {
    uint8_t *bytes;
    uint32_t size;
    uint32_t capacity;
    Relocation *relocations;
    uint32_t relocation_count;
    uint32_t relocation_capacity;
} Assembler;

void assembler_release(Assembler *assembler);
// code_allocate on what has been emitted.
Code *assembler_place(const Assembler *assembler, CodeKind kind, size_t data_size, void **data);

// Moves. A 32-bit move clears the upper half; none changes the flags.
void emit_move(Assembler *assembler, Width width, Register target, Operand source);
void emit_store(Assembler *assembler, Width width, Operand target, Register source);
void emit_store_immediate(Assembler *assembler, Width width, Operand target, Immediate value);
void emit_move_immediate(Assembler *assembler, Register target, Immediate value); // zero-extends
void emit_move_constant(Assembler *assembler, Register target, int64_t value);    // the shortest form
void emit_move_wide(Assembler *assembler, Register target, uint64_t value, RelocationKind relocation);
void emit_zero_extend(Assembler *assembler, Register target, Width from, Operand source);
void emit_sign_extend(Assembler *assembler, Width width, Register target, Width from, Operand source);
void emit_address(Assembler *assembler, Width width, Register target, Operand source); // lea
void emit_move_if(Assembler *assembler, Condition condition, Width width, Register target, Operand source);
void emit_set_if(Assembler *assembler, Condition condition, Register target); // the low byte only
void emit_push(Assembler *assembler, Register source);
void emit_pop(Assembler *assembler, Register target);

// Integer arithmetic.
typedef enum Arithmetic { X64_ADD, X64_OR, X64_ADC, X64_SBB, X64_AND, X64_SUB, X64_XOR, X64_CMP } Arithmetic;
void emit_arithmetic(Assembler *assembler, Arithmetic operation, Width width, Register target, Operand source);
void emit_arithmetic_to(Assembler *assembler, Arithmetic operation, Width width, Operand target, Register source);
void emit_arithmetic_immediate(Assembler *assembler, Arithmetic operation, Width width, Operand target,
                               Immediate value);
void emit_test(Assembler *assembler, Width width, Operand left, Register right);
void emit_test_immediate(Assembler *assembler, Width width, Operand left, int32_t value);
void emit_multiply(Assembler *assembler, Width width, Register target, Operand source);
void emit_multiply_immediate(Assembler *assembler, Width width, Register target, Operand source, Immediate value);

// The last four work on rdx:rax.
typedef enum Unary { X64_NOT = 2, X64_NEG, X64_MUL, X64_IMUL, X64_DIV, X64_IDIV } Unary;
void emit_unary(Assembler *assembler, Unary operation, Width width, Operand operand);
void emit_extend_accumulator(Assembler *assembler, Width width); // cdq, cqo

typedef enum Shift { X64_ROL, X64_ROR, X64_SHL = 4, X64_SHR, X64_SAR = 7 } Shift;
void emit_shift(Assembler *assembler, Shift operation, Width width, Operand target, unsigned count);
void emit_shift_by_cl(Assembler *assembler, Shift operation, Width width, Operand target);
void emit_shift_by(Assembler *assembler, Shift operation, Width width, Register target, Operand source,
                   Register count); // BMI2; no rotation

// The value is the prefix, then the opcode.
typedef enum BitCount {
    X64_BSF = 0xbc,
    X64_BSR = 0xbd,
    X64_POPCNT = 0xf3b8,
    X64_TZCNT = 0xf3bc,
    X64_LZCNT = 0xf3bd
} BitCount;
void emit_bit_count(Assembler *assembler, BitCount operation, Width width, Register target, Operand source);
void emit_move_bits(Assembler *assembler, bool compresses, Register target, Register source,
                    Operand mask);                                                              // pext, pdep
void emit_keep_low_bits(Assembler *assembler, Register target, Operand source, Register count); // bzhi
void emit_byte_swap(Assembler *assembler, Width width, Register target);

// Atomic operations, each a full fence.
void emit_compare_exchange(Assembler *assembler, Width width, Operand target, Register value); // expects rax
void emit_exchange_add(Assembler *assembler, Width width, Operand target, Register value);
void emit_exchange(Assembler *assembler, Width width, Operand target, Register value);
void emit_full_fence(Assembler *assembler); // changes the flags

// Floating point, VEX-encoded where the processor has AVX. `width` is BITS_32 for a float and BITS_64 for a double.
typedef enum FloatArithmetic {
    X64_SQRT = 0x51,      // of `right`
    X64_FLOAT_AND = 0x54, // the four bitwise ones read 16 aligned bytes from memory
    X64_FLOAT_AND_NOT = 0x55,
    X64_FLOAT_OR = 0x56,
    X64_FLOAT_XOR = 0x57,
    X64_FLOAT_ADD = 0x58,
    X64_FLOAT_MUL = 0x59,
    X64_FLOAT_CONVERT = 0x5a, // `right`, of `width`, to the other width
    X64_FLOAT_SUB = 0x5c,
    X64_FLOAT_MIN = 0x5d,
    X64_FLOAT_DIV = 0x5e,
    X64_FLOAT_MAX = 0x5f,
} FloatArithmetic;
// Without AVX, `target` may be `right` only if it is also `left`.
void emit_float_arithmetic(Assembler *assembler, FloatArithmetic operation, Width width, FloatRegister target,
                           FloatRegister left, Operand right);
void emit_float_move(Assembler *assembler, Width width, FloatRegister target, Operand source);
void emit_float_store(Assembler *assembler, Width width, Operand target, FloatRegister source);
void emit_float_compare(Assembler *assembler, Width width, FloatRegister left,
                        Operand right); // unordered sets parity, zero and carry
void emit_bits_to_float(Assembler *assembler, Width width, FloatRegister target,
                        Operand source); // from a general register or memory
void emit_float_to_bits(Assembler *assembler, Width width, Register target, FloatRegister source);
void emit_integer_to_float(Assembler *assembler, Width width, FloatRegister target, Width from, Operand source);
// One instruction, which waits for the old contents of the target.
void emit_integer_into_float(Assembler *assembler, Width width, FloatRegister target, Width from, Operand source);
void emit_float_truncate(Assembler *assembler, Width width, Register target, Width from,
                         Operand source); // the minimum when out of range
typedef enum Rounding { ROUND_TO_EVEN = 8, ROUND_DOWN, ROUND_UP } Rounding;
void emit_float_round(Assembler *assembler, Rounding rounding, Width width, FloatRegister target, Operand source);
void emit_fused_multiply_add(Assembler *assembler, Width width, FloatRegister sum, FloatRegister left,
                             Operand right);                                               // FMA: sum += left * right
void emit_half_to_float(Assembler *assembler, FloatRegister target, FloatRegister source); // F16C, on four lanes
void emit_float_to_half(Assembler *assembler, FloatRegister target, FloatRegister source);

// Packed instructions of AVX and AVX-512.
typedef struct VectorForm {
    uint32_t opcode; // 0xPPMMOO: the mandatory prefix, the map from 1 to 3, and the opcode
    uint8_t size;    // in bytes; at least 16 are used
    bool wide;       // the W bit
    bool extended;   // EVEX, which the rest need
    uint8_t mask;    // a mask register, or 0 for all lanes
    bool zeroing;    // of the lanes that the mask leaves out
} VectorForm;
// `first` is the target, except of a store or an extraction. `second` is XMM0 for an instruction that has none.
void emit_vector(Assembler *assembler, VectorForm form, FloatRegister first, FloatRegister second, Operand last);
void emit_clear_upper_halves(Assembler *assembler); // vzeroupper, without which SSE code runs slowly

// Control. A jump to a bound label takes the shortest form.
void emit_label(Assembler *assembler, Label *label);
void emit_jump(Assembler *assembler, Condition condition, Label *label);
void emit_jump_short(Assembler *assembler, Condition condition, Label *label); // the label is within 127 bytes
void emit_jump_stub(Assembler *assembler, Condition condition, const void *stub);
void emit_jump_indirect(Assembler *assembler, Operand target);
void emit_call_stub(Assembler *assembler, const void *stub);
void emit_call_indirect(Assembler *assembler, Operand target);
void emit_return(Assembler *assembler);
void emit_breakpoint(Assembler *assembler);
void emit_pause(Assembler *assembler);
void emit_no_operation(Assembler *assembler, unsigned bytes);
void emit_align(Assembler *assembler, unsigned alignment);

// Data in the code. An address of a label is 32 bits and absolute.
void emit_data(Assembler *assembler, const void *bytes, size_t size);
void emit_label_address(Assembler *assembler, Label *label); // an entry of a jump table
// Makes the last four bytes emitted the address of the label. They are the displacement of an `at_label` operand, in an
// instruction that has no immediate.
void refer_to_label(Assembler *assembler, Label *label);
static inline Operand at_label(Register index, unsigned scale) {
    return (Operand){.base = NO_REGISTER, .index = index, .scale = scale, .relocation = RELOCATION_INTERNAL};
}
