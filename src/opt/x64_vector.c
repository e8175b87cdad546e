#include "opt/x64_vector.h"

#include "x64/cpu.h"

#include <string.h>

unsigned machine_vector_size(void) { return cpu_features.avx512 ? 64 : cpu_features.avx2 ? 32 : 0; }
unsigned machine_preferred_vector_size(void) { return cpu_features.avx2 ? cpu_features.vector_size : 0; }
bool machine_has_masked_access(Kind lane) { return cpu_features.avx512 || lane_size(lane) >= sizeof(int32_t); }

// An opcode is 0xPPMMOO, as in the assembler, and these. Under EVEX, lanes of 8 bytes set the W bit anyway.
enum {
    Z = 1 << 24,        // only with AVX-512
    W = 1 << 25,        // the W bit is set
    VEX_ONLY = 1 << 26, // only without
    OPCODE_BITS = Z - 1,
};
enum { BYTES, SHORTS, INTS, LONGS, FLOATS, DOUBLES, LANE_TYPES };
enum { MASK = 1 }; // the register

typedef struct Row {
    VectorSyntax syntax;
    uint32_t opcodes[LANE_TYPES];
    uint8_t extension; // of the opcode, or for a rounding its immediate
} Row;

#define SAME(integers, floats) {integers, integers, integers, integers, floats, 0x660000 | (floats)}
#define FLOATING(floats) [FLOATS] = (floats), 0x660000 | (floats)

// clang-format off
static const Row ROWS[VECTOR_OPERATION_COUNT] = {
    [VECTOR_ADD] = {SYNTAX_COMMUTATIVE, .opcodes = {0x6601fc, 0x6601fd, 0x6601fe, 0x6601d4, FLOATING(0x158)}},
    [VECTOR_SUBTRACT] = {SYNTAX_BINARY, .opcodes = {0x6601f8, 0x6601f9, 0x6601fa, 0x6601fb, FLOATING(0x15c)}},
    [VECTOR_MULTIPLY] = {SYNTAX_COMMUTATIVE, .opcodes = {0, 0x6601d5, 0x660240, 0x660240 | Z, FLOATING(0x159)}},
    [VECTOR_DIVIDE] = {SYNTAX_BINARY, .opcodes = {FLOATING(0x15e)}},
    [VECTOR_MINIMUM] = {SYNTAX_COMMUTATIVE, .opcodes = {0x660238, 0x6601ea, 0x660239, 0x660239 | Z}},
    [VECTOR_MAXIMUM] = {SYNTAX_COMMUTATIVE, .opcodes = {0x66023c, 0x6601ee, 0x66023d, 0x66023d | Z}},
    [VECTOR_MINIMUM_UNSIGNED] = {SYNTAX_COMMUTATIVE, .opcodes = {0x6601da, 0x66023a, 0x66023b, 0x66023b | Z}},
    [VECTOR_MAXIMUM_UNSIGNED] = {SYNTAX_COMMUTATIVE, .opcodes = {0x6601de, 0x66023e, 0x66023f, 0x66023f | Z}},
    [VECTOR_AND] = {SYNTAX_COMMUTATIVE, .opcodes = SAME(0x6601db, 0x154)},
    [VECTOR_OR] = {SYNTAX_COMMUTATIVE, .opcodes = SAME(0x6601eb, 0x156)},
    [VECTOR_XOR] = {SYNTAX_COMMUTATIVE, .opcodes = SAME(0x6601ef, 0x157)},
    [VECTOR_AND_NOT] = {SYNTAX_BINARY, .opcodes = SAME(0x6601df, 0x155)},
    [VECTOR_ADD_SATURATING] = {SYNTAX_COMMUTATIVE, .opcodes = {0x6601ec, 0x6601ed}},
    [VECTOR_SUBTRACT_SATURATING] = {SYNTAX_BINARY, .opcodes = {0x6601e8, 0x6601e9}},
    [VECTOR_ADD_SATURATING_UNSIGNED] = {SYNTAX_COMMUTATIVE, .opcodes = {0x6601dc, 0x6601dd}},
    [VECTOR_SUBTRACT_SATURATING_UNSIGNED] = {SYNTAX_BINARY, .opcodes = {0x6601d8, 0x6601d9}},
    [VECTOR_SHIFT_LEFT] = {SYNTAX_BINARY, .opcodes = {0, 0x660212 | Z | W, 0x660247, 0x660247 | W}},
    [VECTOR_SHIFT_RIGHT] = {SYNTAX_BINARY, .opcodes = {0, 0x660211 | Z | W, 0x660246, 0x660246 | Z}},
    [VECTOR_SHIFT_RIGHT_UNSIGNED] = {SYNTAX_BINARY, .opcodes = {0, 0x660210 | Z | W, 0x660245, 0x660245 | W}},
    [VECTOR_ROTATE_RIGHT] = {SYNTAX_BINARY, .opcodes = {[INTS] = 0x660214 | Z, 0x660214 | Z}},
    [VECTOR_ROTATE_LEFT] = {SYNTAX_BINARY, .opcodes = {[INTS] = 0x660215 | Z, 0x660215 | Z}},
    [VECTOR_ABSOLUTE] = {SYNTAX_UNARY, .opcodes = {0x66021c, 0x66021d, 0x66021e, 0x66021f | Z}},
    [VECTOR_SQUARE_ROOT] = {SYNTAX_UNARY, .opcodes = {FLOATING(0x151)}},
    [VECTOR_BIT_COUNT] = {SYNTAX_UNARY, .opcodes = {0x660254 | Z, 0x660254 | Z | W, 0x660255 | Z, 0x660255 | Z}},
    [VECTOR_LEADING_ZEROS] = {SYNTAX_UNARY, .opcodes = {[INTS] = 0x660244 | Z, 0x660244 | Z}},
    [VECTOR_FLOOR] = {SYNTAX_UNARY_FIXED, .opcodes = {[FLOATS] = 0x660308, 0x660309}, ROUND_DOWN},
    [VECTOR_CEILING] = {SYNTAX_UNARY_FIXED, .opcodes = {[FLOATS] = 0x660308, 0x660309}, ROUND_UP},
    [VECTOR_ROUND_TO_EVEN] = {SYNTAX_UNARY_FIXED, .opcodes = {[FLOATS] = 0x660308, 0x660309}, ROUND_TO_EVEN},
    [VECTOR_MULTIPLY_ADD] = {SYNTAX_SPECIAL, .opcodes = {[FLOATS] = 0x6602b8, 0x6602b8 | W}},
    [VECTOR_COMPRESS] = {SYNTAX_SPECIAL, .opcodes = {0x660263 | Z, 0x660263 | Z | W, 0x66028b | Z, 0x66028b | Z, 0x66028a | Z, 0x66028a | Z}},
    [VECTOR_EXPAND] = {SYNTAX_SPECIAL, .opcodes = {0x660262 | Z, 0x660262 | Z | W, 0x660289 | Z, 0x660289 | Z, 0x660288 | Z, 0x660288 | Z}},
    [VECTOR_BROADCAST] = {SYNTAX_SPECIAL, .opcodes = {0x660278, 0x660279, 0x660258, 0x660259, 0x660218, 0x660259}},
    [VECTOR_COMPARE] = {SYNTAX_SPECIAL, .opcodes = {0x66033f | Z, 0x66033f | Z | W, 0x66031f | Z, 0x66031f | Z, FLOATING(0x1c2)}},
    [VECTOR_BLEND] = {SYNTAX_SPECIAL, .opcodes = {0x660266, 0x660266 | W, 0x660264, 0x660264, 0x660265, 0x660265}},
    [VECTOR_PERMUTE] = {SYNTAX_BINARY, .opcodes = {0x66028d | Z, 0x66028d | Z | W, 0x660236, 0x660236 | Z}},
    [VECTOR_MASK_TO_BITS] = {SYNTAX_SPECIAL, .opcodes = {0x6601d7, Z, 0x000150, 0x660150}},
    [VECTOR_MASK_FROM_BITS] = {SYNTAX_SPECIAL, .opcodes = {0xf30228 | Z, 0xf30228 | Z | W, 0xf30238 | Z, 0xf30238 | Z, 0xf30238 | Z, 0xf30238 | Z}},
    [VECTOR_PATTERN] = {SYNTAX_SPECIAL, .opcodes = SAME(1, 1)},
    [VECTOR_FROM_SCALAR] = {SYNTAX_SPECIAL, .opcodes = SAME(1, 1)},
    [VECTOR_TO_SCALAR] = {SYNTAX_SPECIAL, .opcodes = SAME(1, 1)},
    [VECTOR_CLEAR_ABOVE] = {SYNTAX_SPECIAL, .opcodes = SAME(1, 1)},
    [VECTOR_SHIFT_LEFT_BY] = {SYNTAX_BINARY, .opcodes = {0, 0x6601f1, 0x6601f2, 0x6601f3}},
    [VECTOR_SHIFT_RIGHT_BY] = {SYNTAX_BINARY, .opcodes = {0, 0x6601e1, 0x6601e2, 0x6601e2 | Z}},
    [VECTOR_SHIFT_RIGHT_UNSIGNED_BY] = {SYNTAX_BINARY, .opcodes = {0, 0x6601d1, 0x6601d2, 0x6601d3}},
    [VECTOR_SHIFT_LEFT_FIXED] = {SYNTAX_SHIFT_FIXED, .opcodes = {0, 0x660171, 0x660172, 0x660173}, 6},
    [VECTOR_SHIFT_RIGHT_FIXED] = {SYNTAX_SHIFT_FIXED, .opcodes = {0, 0x660171, 0x660172, 0x660172 | Z}, 4},
    [VECTOR_SHIFT_RIGHT_UNSIGNED_FIXED] = {SYNTAX_SHIFT_FIXED, .opcodes = {0, 0x660171, 0x660172, 0x660173}, 2},
    [VECTOR_LESSER] = {SYNTAX_BINARY, .opcodes = {FLOATING(0x15d)}},
    [VECTOR_GREATER] = {SYNTAX_BINARY, .opcodes = {FLOATING(0x15f)}},
    [VECTOR_IS_EQUAL] = {SYNTAX_COMMUTATIVE, .opcodes = {0x660174 | VEX_ONLY, 0x660175 | VEX_ONLY, 0x660176 | VEX_ONLY, 0x660229 | VEX_ONLY}},
    [VECTOR_IS_GREATER] = {SYNTAX_BINARY, .opcodes = {0x660164 | VEX_ONLY, 0x660165 | VEX_ONLY, 0x660166 | VEX_ONLY, 0x660237 | VEX_ONLY}},
    [VECTOR_MULTIPLY_LOW_HALVES] = {SYNTAX_COMMUTATIVE, .opcodes = {[LONGS] = 0x6601f4}},
    [VECTOR_SUM_DIFFERENCES] = {SYNTAX_COMMUTATIVE, .opcodes = {0x6601f6}},
    [VECTOR_PACK] = {SYNTAX_BINARY, .opcodes = {[SHORTS] = 0x660167, 0x66022b}},
    [VECTOR_PERMUTE_IN_BLOCKS] = {SYNTAX_BINARY, .opcodes = {0x660200}},
    [VECTOR_PERMUTE_FOUR] = {SYNTAX_UNARY_FIXED, .opcodes = {[INTS] = 0x660170, 0x660300 | W}},
    [VECTOR_DROP_BYTES] = {SYNTAX_SHIFT_FIXED, .opcodes = {0x660173}, 3},
    [VECTOR_BLOCK_AT] = {SYNTAX_EXTRACT, .opcodes = {[INTS] = 0x660339}},
    [VECTOR_UPPER_HALF] = {SYNTAX_EXTRACT, .opcodes = {[INTS] = 0x66033b | Z}},
    [VECTOR_FROM_HALF] = {SYNTAX_UNARY, .opcodes = {[FLOATS] = 0x660213}},
    [VECTOR_TO_HALF] = {SYNTAX_EXTRACT, .opcodes = {[SHORTS] = 0x66031d}},
    [VECTOR_CONVERT] = {.syntax = SYNTAX_UNARY},
    [VECTOR_ZERO_EXTEND] = {.syntax = SYNTAX_UNARY},
};

// By source and result. A zero extension's opcode is 0x10 more than that of the signed one.
static const uint32_t CONVERSIONS[LANE_TYPES][LANE_TYPES] = {
    [BYTES] = {0, 0x660220, 0x660221, 0x660222},
    [SHORTS] = {0xf30230 | Z, 0, 0x660223, 0x660224},
    [INTS] = {0xf30231 | Z, 0xf30233 | Z, 0, 0x660225, 0x00015b, 0xf301e6},
    [LONGS] = {0xf30232 | Z, 0xf30234 | Z, 0xf30235 | Z, 0, 0x00015b | Z | W, 0xf301e6 | Z | W},
    [FLOATS] = {[INTS] = 0xf3015b, [DOUBLES] = 0x00015a},
    [DOUBLES] = {[INTS] = 0x6601e6 | W, 0x66017a | Z | W, 0x66015a | W},
};
// clang-format on

static unsigned type_of(Kind lane) {
    return kind_is_floating(lane) ? FLOATS + (lane == KIND_DOUBLE) : object_model.element_shift[lane];
}

VectorSyntax vector_syntax(VectorOperation operation) { return ROWS[operation].syntax; }

bool vector_narrows(VectorInstruction instruction) {
    return instruction.operation == VECTOR_CONVERT && type_of(instruction.source) < FLOATS &&
           type_of(instruction.lanes.kind) < type_of(instruction.source);
}

static uint32_t opcode_of(VectorInstruction instruction) {
    unsigned type = type_of(instruction.lanes.kind);
    uint32_t own = ROWS[instruction.operation].opcodes[type];
    if (own || !instruction.source) return own;
    uint32_t opcode = CONVERSIONS[type_of(instruction.source)][type];
    return instruction.operation == VECTOR_ZERO_EXTEND ? opcode + 0x10 : opcode;
}

static unsigned size_of(VectorInstruction instruction) {
    return MAXIMUM(lanes_size(instruction.lanes),
                   instruction.source ? instruction.lanes.count * lane_size(instruction.source) : 0);
}

bool machine_has_vector(VectorInstruction instruction) {
    uint32_t opcode = opcode_of(instruction);
    if (instruction.operation == VECTOR_MULTIPLY_ADD && !cpu_features.fma) return false;
    return opcode && !(opcode & (cpu_features.avx512 ? VEX_ONLY : Z)) && size_of(instruction) <= machine_vector_size();
}

static VectorForm form_with(uint32_t opcode, Lanes lanes) {
    bool extended = opcode & Z || lanes_size(lanes) == LARGEST_VECTOR;
    return (VectorForm){.opcode = opcode & OPCODE_BITS,
                        .size = (uint8_t)lanes_size(lanes),
                        .wide = opcode & W || (extended && lane_size(lanes.kind) == sizeof(int64_t)),
                        .extended = extended};
}

static VectorForm form_of(VectorInstruction instruction) {
    return form_with(opcode_of(instruction),
                     instruction.source ? lanes_of(KIND_BYTE, size_of(instruction)) : instruction.lanes);
}

static VectorForm extended_form(VectorOperation operation, Lanes lanes) {
    return form_with(ROWS[operation].opcodes[type_of(lanes.kind)] | Z, lanes);
}

static VectorForm under_mask(VectorForm form, bool zeroing) {
    form.mask = MASK;
    form.zeroing = zeroing;
    return form;
}

static void emit_form(Assembler *assembler, VectorForm form, unsigned first, unsigned second, Operand last) {
    emit_vector(assembler, form, (FloatRegister)first, (FloatRegister)second, last);
}

static void emit_byte(Assembler *assembler, unsigned value) { emit_data(assembler, &(uint8_t){(uint8_t)value}, 1); }

static VectorForm short_form(uint32_t opcode) { return form_with(opcode, lanes_of(KIND_BYTE, VECTOR_BLOCK)); }

static void emit_zero(Assembler *assembler, Register target) {
    emit_form(assembler, short_form(ROWS[VECTOR_XOR].opcodes[INTS]), target, target, in_register(target));
}

void emit_exact_move(Assembler *assembler, unsigned size, Operand target, Operand source) {
    static const uint32_t LOADS[] = {0x660278, 0x660279, 0x66016e, 0xf3017e, 0xf3016f};
    static const uint32_t STORES[] = {0x660314, 0x660315, 0x66017e, 0x6601d6, 0xf3017f};
    unsigned row = (unsigned)__builtin_ctz(MINIMUM(size, (unsigned)VECTOR_BLOCK));
    Lanes bytes = lanes_of(KIND_BYTE, size);
    if (target.is_register) return emit_form(assembler, form_with(LOADS[row], bytes), target.base, 0, source);
    emit_form(assembler, form_with(STORES[row], bytes), source.base, 0, target);
    if (size < sizeof(int32_t)) emit_byte(assembler, 0);
}

void emit_vector_move(Assembler *assembler, unsigned size, Operand target, Operand source) {
    if (!target.is_register || !source.is_register || target.base != source.base)
        emit_exact_move(assembler, MAXIMUM(size, (unsigned)VECTOR_BLOCK), target, source);
}

static uint8_t pattern_byte(VectorPattern pattern, unsigned size, unsigned offset) {
    uint64_t index = offset / size, shift = UINT64_C(8) * (offset % size);
    switch (pattern) {
    case PATTERN_INDICES: return (uint8_t)(index >> shift);
    case PATTERN_LANE_BITS: return (uint8_t)(UINT64_C(1) << index % (UINT64_C(8) * size) >> shift);
    case PATTERN_BIT_COUNTS: return (uint8_t)__builtin_popcount(offset % VECTOR_BLOCK);
    default: return (offset ^ (size - 1)) % VECTOR_BLOCK;
    }
}

void vector_pattern_fill(const Node *pattern, uint8_t *bytes) {
    for (unsigned offset = 0; offset < LARGEST_VECTOR; offset++)
        bytes[offset] =
            pattern_byte((VectorPattern)pattern->inputs[0]->bits, lane_size(pattern->vector.lanes.kind), offset);
}

// Masks.

const Node *vector_mask_input(const Node *node) {
    VectorOperation operation = node->vector.operation;
    bool has_mask = node->operation != IR_VECTOR ? node->input_count > 2u + (node->operation == IR_VECTOR_STORE)
                                                 : operation == VECTOR_BLEND || operation == VECTOR_COMPRESS ||
                                                       operation == VECTOR_EXPAND || operation == VECTOR_MASK_TO_BITS;
    return has_mask ? node->inputs[node->input_count - 1] : NULL;
}

// With AVX-512 the target is a mask register.
static void emit_comparison(Assembler *assembler, VectorInstruction comparison, unsigned target,
                            const Operand *sources) {
    static const uint8_t INTEGER_PREDICATES[] = {3, 1, 0, 2, 6, 4, 5, 7}; // by Relation
    static const uint8_t FLOATING_PREDICATES[] = {0xb, 1, 0, 2, 0xe, 0xc, 0xd, 7, 3, 9, 8, 0xa, 6, 4, 5, 0xf};
    bool is_floating = kind_is_floating(comparison.lanes.kind);
    VectorForm form = cpu_features.avx512 ? extended_form(VECTOR_COMPARE, comparison.lanes) : form_of(comparison);
    form.opcode -= !is_floating && comparison.immediate & WHEN_UNSIGNED;
    emit_form(assembler, form, target, sources[0].base, sources[1]);
    emit_byte(assembler, is_floating ? FLOATING_PREDICATES[comparison.immediate]
                                     : INTEGER_PREDICATES[comparison.immediate & WHEN_ORDERED]);
}

enum { MASK_FROM_GENERAL = 0xf20192 | W, MASK_TO_GENERAL = 0xf20193 | W };

static void fill_mask_register(Assembler *assembler, const Node *node, MaskSource source, const Operand *sources) {
    if (source == MASK_BY_COMPARISON) return emit_comparison(assembler, vector_mask_input(node)->vector, MASK, sources);
    if (source == MASK_IN_BITS) return emit_form(assembler, short_form(MASK_FROM_GENERAL), MASK, 0, sources[0]);
    VectorForm form = extended_form(VECTOR_MASK_FROM_BITS, vector_node_lanes(node));
    form.opcode++; // the other way
    emit_form(assembler, form, MASK, 0, sources[0]);
}

// The upper sixteen vector registers are not allocated, and using one leaves SSE code as fast as it was.
void emit_bytes_equal(Assembler *assembler, Register result, Register first, Register second, Register size) {
    enum { HALF = 32, SCRATCH = 16, UPPER_MASK = MASK + 1, NOT_EQUAL = 4 };
    enum { SHIFT_MASK_RIGHT = 0x660331 | W, TEST_MASKS = 0x000198 | W, LOAD_BYTES = 0xf2016f | Z };
    Lanes lanes = lanes_of(KIND_BYTE, HALF);
    emit_move_constant(assembler, result, UINT64_MAX);
    emit_keep_low_bits(assembler, result, in_register(result), size);
    emit_form(assembler, short_form(MASK_FROM_GENERAL), MASK, 0, in_register(result));
    emit_form(assembler, short_form(SHIFT_MASK_RIGHT), UPPER_MASK, 0, in_register((Register)MASK));
    emit_byte(assembler, HALF);
    for (unsigned mask = MASK; mask <= UPPER_MASK; mask++) {
        int32_t offset = (int32_t)(array_base(KIND_BYTE) + (mask - MASK) * HALF);
        VectorForm load = form_with(LOAD_BYTES, lanes), comparison = extended_form(VECTOR_COMPARE, lanes);
        load.mask = comparison.mask = (uint8_t)mask;
        load.zeroing = true;
        emit_form(assembler, load, SCRATCH, 0, at(first, offset));
        emit_form(assembler, comparison, mask, SCRATCH, at(second, offset));
        emit_byte(assembler, NOT_EQUAL);
    }
    emit_form(assembler, short_form(TEST_MASKS), MASK, 0, in_register((Register)UPPER_MASK));
    emit_set_if(assembler, IF_EQUAL, result);
    emit_zero_extend(assembler, result, BITS_8, in_register(result));
}

static bool needs_mask_register(const VectorOperands *operands) {
    return operands->mask_source && cpu_features.avx512 && !operands->is_mask_ready;
}

static void emit_mask_as_vector(Assembler *assembler, Lanes lanes, unsigned result) {
    emit_form(assembler, extended_form(VECTOR_MASK_FROM_BITS, lanes), result, 0, in_register((Register)MASK));
}

// Memory.

static uint32_t emit_access(Assembler *assembler, const Node *node, const VectorOperands *operands) {
    Lanes lanes = vector_node_lanes(node);
    bool stores = node->operation == IR_VECTOR_STORE;
    Operand address = operands->sources[0], value = stores ? operands->sources[1] : in_register(operands->result);
    const Operand *mask = &operands->sources[1 + stores];
    unsigned size = lane_size(lanes.kind);
    if (needs_mask_register(operands)) fill_mask_register(assembler, node, operands->mask_source, mask);
    uint32_t start = assembler->size;
    if (!operands->mask_source) {
        emit_exact_move(assembler, lanes_size(lanes), stores ? address : value, stores ? value : address);
    } else if (cpu_features.avx512) {
        uint32_t opcode = (size < sizeof(int32_t) ? 0xf2016f : 0xf3016f) + 0x10u * stores;
        emit_form(assembler, under_mask(form_with(opcode | Z | (size == 2 ? W : 0), lanes), !stores), value.base, 0,
                  address);
    } else {
        emit_form(assembler, form_with((stores ? 0x66028e : 0x66028c) | (size == 8 ? W : 0), lanes), value.base,
                  mask->base, address);
    }
    return start;
}

// The instruction destroys its mask, and its result may be neither that nor the indices.
static void emit_gather(Assembler *assembler, const Node *node, const VectorOperands *operands) {
    Lanes lanes = vector_node_lanes(node);
    Operand address = operands->sources[0];
    VectorForm form = form_with(0x660290 | (lane_size(lanes.kind) == 8 ? W : 0) | (cpu_features.avx512 ? Z : 0), lanes);
    emit_vector_move(assembler, lanes.count * sizeof(int32_t), in_float_register(XMM14), operands->sources[1]);
    if (cpu_features.avx512)
        fill_mask_register(assembler, node, operands->mask_source, &operands->sources[2]);
    else
        emit_vector_move(assembler, lanes_size(lanes), in_float_register(XMM15), operands->sources[2]);
    emit_zero(assembler, operands->result);
    address.index = (Register)XMM14;
    address.scale = node->access.shift;
    emit_form(assembler, cpu_features.avx512 ? under_mask(form, false) : form, operands->result,
              cpu_features.avx512 ? 0 : XMM15, address);
}

// Values.

static void emit_broadcast(Assembler *assembler, const Node *node, Register result, Operand source) {
    const Node *scalar = node->inputs[0];
    if (scalar->operation == IR_CONSTANT && !scalar->bits) return emit_zero(assembler, result);
    if (source.is_register && !kind_is_floating(scalar->kind)) {
        emit_bits_to_float(assembler, BITS_64, (FloatRegister)result, source);
        source = in_register(result);
    }
    emit_form(assembler, form_of(node->vector), result, 0, source);
}

static void emit_special(Assembler *assembler, const Node *node, const VectorOperands *operands) {
    VectorInstruction instruction = node->vector;
    Lanes lanes = instruction.lanes;
    const Operand *sources = operands->sources;
    Register result = operands->result;
    if (needs_mask_register(operands))
        fill_mask_register(assembler, node, operands->mask_source, &sources[node->input_count - 1]);
    switch (instruction.operation) {
    case VECTOR_MULTIPLY_ADD:
        emit_vector_move(assembler, lanes_size(lanes), in_register(result), sources[2]);
        return emit_form(assembler, form_of(instruction), result, sources[0].base, sources[1]);
    case VECTOR_COMPRESS:
    case VECTOR_EXPAND:
        if (result != sources[0].base) emit_zero(assembler, result); // some processors wait for the old contents
        if (instruction.operation == VECTOR_COMPRESS)
            return emit_form(assembler, under_mask(form_of(instruction), true), sources[0].base, 0,
                             in_register(result));
        return emit_form(assembler, under_mask(form_of(instruction), true), result, 0, sources[0]);
    case VECTOR_BROADCAST: return emit_broadcast(assembler, node, result, sources[0]);
    case VECTOR_COMPARE:
        emit_comparison(assembler, instruction, cpu_features.avx512 ? MASK : result, sources);
        if (cpu_features.avx512) emit_mask_as_vector(assembler, lanes, result);
        return;
    case VECTOR_BLEND:
        if (cpu_features.avx512)
            return emit_form(assembler, under_mask(extended_form(VECTOR_BLEND, lanes), false), result, sources[0].base,
                             sources[1]);
        emit_form(assembler, form_with(0x66034c, lanes), result, sources[0].base, sources[1]);
        return emit_byte(assembler, (unsigned)sources[2].base << 4);
    case VECTOR_MASK_TO_BITS:
        return cpu_features.avx512
                   ? emit_form(assembler, short_form(MASK_TO_GENERAL), result, 0, in_register((Register)MASK))
                   : emit_form(assembler, form_of(instruction), result, 0, sources[0]);
    case VECTOR_MASK_FROM_BITS:
        fill_mask_register(assembler, node, MASK_IN_BITS, sources);
        return emit_mask_as_vector(assembler, lanes, result);
    case VECTOR_PATTERN: return emit_vector_move(assembler, lanes_size(lanes), in_register(result), sources[0]);
    case VECTOR_FROM_SCALAR: return emit_bits_to_float(assembler, BITS_64, (FloatRegister)result, sources[0]);
    case VECTOR_TO_SCALAR:
        if (kind_is_floating(node->kind))
            return emit_vector_move(assembler, VECTOR_BLOCK, in_register(result), sources[0]);
        return emit_float_to_bits(assembler, node->kind == KIND_LONG ? BITS_64 : BITS_32, result,
                                  (FloatRegister)sources[0].base);
    default: return emit_exact_move(assembler, lanes_size(lanes), in_register(result), sources[0]); // CLEAR_ABOVE
    }
}

uint32_t emit_vector_node(Assembler *assembler, const Node *node, const VectorOperands *operands) {
    if (node->operation == IR_VECTOR_GATHER) emit_gather(assembler, node, operands);
    if (node->operation == IR_VECTOR_LOAD || node->operation == IR_VECTOR_STORE)
        return emit_access(assembler, node, operands);
    if (node->operation != IR_VECTOR) return 0;
    VectorInstruction instruction = node->vector;
    const Row *row = &ROWS[instruction.operation];
    VectorForm form = form_of(instruction);
    const Operand *sources = operands->sources;
    Register result = operands->result;
    if (row->syntax == SYNTAX_SPECIAL)
        emit_special(assembler, node, operands);
    else if (row->syntax == SYNTAX_BINARY || row->syntax == SYNTAX_COMMUTATIVE)
        emit_form(assembler, form, result, sources[0].base, sources[1]);
    else if (row->syntax == SYNTAX_SHIFT_FIXED)
        emit_form(assembler, form, row->extension, result, sources[0]);
    else if (row->syntax == SYNTAX_EXTRACT || vector_narrows(instruction))
        emit_form(assembler, form, sources[0].base, 0, in_register(result));
    else
        emit_form(assembler, form, result, 0, sources[0]);
    if (row->syntax >= SYNTAX_UNARY_FIXED)
        emit_byte(assembler, instruction.immediate | (row->syntax == SYNTAX_UNARY_FIXED ? row->extension : 0));
    return 0;
}
