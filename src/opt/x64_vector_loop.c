// The code of a VECTOR_LOOP: an unrolled loop, and then one that does a vector a trip. With AVX-512 a mask cuts the
// last trip short, and another aligns the first store. Vectors take the floating registers from the highest down.
#include "opt/x64_vector_loop.h"

#include "x64/cpu.h"

enum { UNROLLING = 4, MOST_UNROLLED_STEPS = 16, MOST_VECTOR_REGISTERS = 12, MOST_GENERAL_INPUTS = 8, MASK = 1 };

unsigned machine_vector_size(void) { return cpu_features.avx512 ? 64 : cpu_features.avx2 ? 32 : 0; }
bool machine_has_vector_masks(void) { return cpu_features.avx512; }

// An opcode is 0xPPMMOO, as in the assembler.
enum { NEEDS_AVX512 = 1 << 30, OPCODE_MASK = 0xffffff };
enum { BYTES, SHORTS, INTS, LONGS, FLOATS, DOUBLES, LANE_TYPES };

static const uint32_t ARITHMETIC[OPERATION_COUNT][LANE_TYPES] = {
    [IR_ADD] = {0x6601fc, 0x6601fd, 0x6601fe, 0x6601d4, 0x000158, 0x660158},
    [IR_SUBTRACT] = {0x6601f8, 0x6601f9, 0x6601fa, 0x6601fb, 0x00015c, 0x66015c},
    [IR_MULTIPLY] = {0, 0x6601d5, 0x660240, 0x660240 | NEEDS_AVX512, 0x000159, 0x660159},
    [IR_DIVIDE] = {[FLOATS] = 0x00015e, 0x66015e},
    [IR_SQUARE_ROOT] = {[FLOATS] = 0x000151, 0x660151},
    [IR_AND] = {0x6601db, 0x6601db, 0x6601db, 0x6601db},
    [IR_OR] = {0x6601eb, 0x6601eb, 0x6601eb, 0x6601eb},
    [IR_XOR] = {0x6601ef, 0x6601ef, 0x6601ef, 0x6601ef},
    [IR_SHIFT_LEFT] = {[INTS] = 0x660247, 0x660247},
    [IR_SHIFT_RIGHT] = {[INTS] = 0x660246, 0x660246 | NEEDS_AVX512},
    [IR_SHIFT_RIGHT_UNSIGNED] = {[INTS] = 0x660245, 0x660245},
    [IR_ROTATE_RIGHT] = {[INTS] = 0x660214 | NEEDS_AVX512, 0x660214 | NEEDS_AVX512},
    [IR_MINIMUM] = {[INTS] = 0x660239, 0x660239 | NEEDS_AVX512},
    [IR_MAXIMUM] = {[INTS] = 0x66023d, 0x66023d | NEEDS_AVX512},
};

// Steps whose two sides differ in kind.
static const struct Conversion {
    Operation operation;
    Kind other_kind, kind;
    uint32_t opcode;
} CONVERSIONS[] = {
    {IR_LOAD, KIND_BYTE, KIND_INT, 0x660221},
    {IR_LOAD, KIND_BOOLEAN, KIND_INT, 0x660231},
    {IR_LOAD, KIND_SHORT, KIND_INT, 0x660223},
    {IR_LOAD, KIND_CHAR, KIND_INT, 0x660233},
    {IR_STORE, KIND_BYTE, KIND_INT, 0xf30231 | NEEDS_AVX512},
    {IR_STORE, KIND_SHORT, KIND_INT, 0xf30233 | NEEDS_AVX512},
    {IR_STORE, KIND_CHAR, KIND_INT, 0xf30233 | NEEDS_AVX512},
    {IR_CONVERT, KIND_INT, KIND_LONG, 0x660225},
    {IR_ZERO_EXTEND, KIND_INT, KIND_LONG, 0x660235},
    {IR_CONVERT, KIND_INT, KIND_FLOAT, 0x00015b},
    {IR_CONVERT, KIND_INT, KIND_DOUBLE, 0xf301e6},
    {IR_CONVERT, KIND_FLOAT, KIND_DOUBLE, 0x00015a},
    {IR_CONVERT, KIND_DOUBLE, KIND_FLOAT, 0x66015a},
    {IR_CONVERT, KIND_LONG, KIND_DOUBLE, 0xf301e6 | NEEDS_AVX512},
};

static Width width_of(Kind kind) { return object_model.element_shift[kind]; }
static bool is_access(const VectorStep *step) { return step->operation == IR_LOAD || step->operation == IR_STORE; }
static bool is_broadcast(const VectorStep *step) {
    return step->operation == IR_PARAMETER || step->operation == IR_PHI;
}
static bool accumulates(const VectorLoop *loop, const VectorStep *step) {
    return step->operands[0] == 0 && loop->steps[0].operation == IR_PHI;
}

// The opcode is 0 if the processor has none.
static VectorForm form_of(const VectorLoop *loop, const VectorStep *step) {
    Width width = width_of(step->kind);
    VectorForm form = {.wide = width == BITS_64, .extended = cpu_features.avx512};
    uint32_t opcode = 0;
    if (is_broadcast(step)) {
        opcode = (const uint32_t[]){0x660278, 0x660279, 0x660258, 0x660259}[width];
        form.wide &= form.extended;
    } else if (is_access(step) && width_of(step->other_kind) == width) {
        opcode = (form.extended && width < BITS_32 ? 0xf20100 : 0xf30100) | (step->operation == IR_LOAD ? 0x6f : 0x7f);
        form.wide |= width == BITS_16;
    } else if (is_access(step) || step->operation == IR_CONVERT || step->operation == IR_ZERO_EXTEND) {
        for (const struct Conversion *row = CONVERSIONS; row < CONVERSIONS + COUNT_OF(CONVERSIONS); row++)
            if (row->operation == step->operation && row->other_kind == step->other_kind && row->kind == step->kind)
                opcode = row->opcode;
        form.wide = width_of(step->other_kind) == BITS_64;
        width = MAXIMUM(width, width_of(step->other_kind));
    } else {
        opcode = ARITHMETIC[step->operation][kind_is_floating(step->kind) ? FLOATS + (width == BITS_64) : width];
    }
    form.opcode = (opcode & NEEDS_AVX512) && !form.extended ? 0 : opcode & OPCODE_MASK;
    form.size = (uint8_t)(loop->lanes << width);
    return form;
}

// Gives the registers that it used, or 0 if they are too many.
static RegisterSet assign_registers(const VectorLoop *loop, FloatRegister *registers) {
    unsigned last_use[MOST_VECTOR_STEPS] = {0};
    uint32_t busy = 0, used = 0;
    for (unsigned index = 0; index < loop->step_count; index++) {
        const VectorStep *step = &loop->steps[index];
        for (unsigned side = 0; side < 2; side++)
            if (step->operands[side] != NO_STEP) last_use[step->operands[side]] = index;
    }
    // Broadcasts go first, since they keep their registers throughout.
    for (unsigned round = 0; round < 2; round++)
        for (unsigned index = 0; index < loop->step_count; index++) {
            const VectorStep *step = &loop->steps[index];
            if (is_broadcast(step) != (round == 0)) continue;
            for (unsigned side = 0; side < 2; side++) {
                unsigned operand = step->operands[side];
                if (operand != NO_STEP && last_use[operand] == index && !is_broadcast(&loop->steps[operand]))
                    busy &= ~(1u << (XMM15 - registers[operand]));
            }
            if (step->operation == IR_STORE || accumulates(loop, step)) {
                registers[index] = registers[step->operands[0]];
                continue;
            }
            unsigned rank = (unsigned)__builtin_ctz(~busy);
            if (rank == MOST_VECTOR_REGISTERS) return 0;
            registers[index] = (FloatRegister)(XMM15 - rank);
            used |= 1u << (BANK_SIZE + registers[index]);
            busy |= 1u << rank;
        }
    return used;
}

bool machine_supports_vector_loop(const VectorLoop *loop) {
    unsigned floating_inputs = 0, general_inputs = 0;
    for (const VectorStep *step = loop->steps; step < loop->steps + loop->step_count; step++) {
        if (!form_of(loop, step).opcode) return false;
        if (!step->input || first_with_same_input(loop, step) != step) continue;
        ++*(is_broadcast(step) && kind_is_floating(step->kind) ? &floating_inputs : &general_inputs);
    }
    return floating_inputs <= BANK_SIZE - MOST_VECTOR_REGISTERS && general_inputs <= MOST_GENERAL_INPUTS &&
           vector_loop_clobbers(loop);
}

RegisterSet vector_loop_clobbers(const VectorLoop *loop) {
    FloatRegister registers[MOST_VECTOR_STEPS];
    return assign_registers(loop, registers);
}

typedef struct VectorEmitter {
    Assembler *assembler;
    const VectorLoop *loop;
    const VectorOperands *operands;
    FloatRegister registers[MOST_VECTOR_STEPS];
} VectorEmitter;

static Operand element_of(const VectorEmitter *emitter, const VectorStep *step, unsigned vectors_ahead) {
    Width width = width_of(step->other_kind);
    return at_indexed(emitter->operands->by_step[step - emitter->loop->steps], emitter->operands->counter, width,
                      step->offset + (int32_t)(vectors_ahead * emitter->loop->lanes << width));
}

static void emit_trip(const VectorEmitter *emitter, unsigned vectors_ahead, bool masked) {
    const VectorLoop *loop = emitter->loop;
    for (const VectorStep *step = loop->steps; step < loop->steps + loop->step_count; step++) {
        if (is_broadcast(step)) continue;
        VectorForm form = form_of(loop, step);
        FloatRegister target = emitter->registers[step - loop->steps];
        if (masked && (is_access(step) || accumulates(loop, step))) form.mask = MASK;
        form.zeroing = masked && step->operation == IR_LOAD;
        uint32_t start = emitter->assembler->size;
        if (is_access(step))
            emit_vector(emitter->assembler, form, target, XMM0, element_of(emitter, step, vectors_ahead));
        else if (step->operands[1] == NO_STEP)
            emit_vector(emitter->assembler, form, target, XMM0,
                        in_float_register(emitter->registers[step->operands[0]]));
        else
            emit_vector(emitter->assembler, form, target, emitter->registers[step->operands[0]],
                        in_float_register(emitter->registers[step->operands[1]]));
        if (step->is_raw && emitter->operands->sites)
            site_builder_add_raw_access(emitter->operands->sites, start, emitter->assembler->size);
    }
}

static void emit_broadcasts(const VectorEmitter *emitter) {
    const VectorLoop *loop = emitter->loop;
    for (unsigned index = 0; index < loop->step_count; index++) {
        const VectorStep *step = &loop->steps[index];
        if (!is_broadcast(step)) continue;
        Operand source = in_register(emitter->operands->by_step[index]);
        if (!kind_is_floating(step->kind)) {
            emit_bits_to_float(emitter->assembler, BITS_64, emitter->registers[index], source);
            source = in_float_register(emitter->registers[index]);
        }
        emit_vector(emitter->assembler, form_of(loop, step), emitter->registers[index], XMM0, source);
    }
}

static void advance(const VectorEmitter *emitter, unsigned vectors) {
    emit_arithmetic_immediate(emitter->assembler, X64_ADD, BITS_64, in_register(emitter->operands->counter),
                              immediate((int32_t)(vectors * emitter->loop->lanes)));
}

// Stores suffer most from crossing cache lines.
static void emit_aligning_trip(const VectorEmitter *emitter) {
    Assembler *assembler = emitter->assembler;
    const VectorLoop *loop = emitter->loop;
    const VectorStep *chosen = NULL;
    for (const VectorStep *step = loop->steps; step < loop->steps + loop->step_count; step++)
        if (step->operation == IR_STORE || (!chosen && is_access(step))) chosen = step;
    Register count = emitter->operands->scratch[0];
    emit_address(assembler, BITS_32, count, element_of(emitter, chosen, 0));
    emit_unary(assembler, X64_NEG, BITS_32, in_register(count));
    emit_shift(assembler, X64_SHR, BITS_32, in_register(count), width_of(chosen->other_kind));
    emit_arithmetic_immediate(assembler, X64_AND, BITS_32, in_register(count), immediate((int32_t)loop->lanes - 1));
    emit_mask_of_lanes(assembler, MASK, count, emitter->operands->scratch[1]);
    emit_trip(emitter, 0, true);
    emit_arithmetic(assembler, X64_ADD, BITS_64, emitter->operands->counter, in_register(count));
}

static void jump_by_counter(const VectorEmitter *emitter, Condition condition, Register bound, Label *target) {
    emit_arithmetic(emitter->assembler, X64_CMP, BITS_64, emitter->operands->counter, in_register(bound));
    emit_jump(emitter->assembler, condition, target);
}

// Halves the accumulator until one lane is left. Any vector register but its own is free by now.
static void emit_reduction(const VectorEmitter *emitter) {
    enum { EXTRACT_256 = 0x66033b, EXTRACT_128 = 0x660339, SHUFFLE_INTS = 0x660170 };
    Assembler *assembler = emitter->assembler;
    const VectorLoop *loop = emitter->loop;
    Kind kind = loop->steps[0].kind;
    FloatRegister sum = emitter->registers[0], half = sum - 1;
    VectorForm combine = form_of(loop, &(VectorStep){loop->reduction, kind, .operands = {0, 0}});
    for (unsigned size = combine.size; size > 1u << width_of(kind); size /= 2) {
        VectorForm split = {size == 64   ? EXTRACT_256
                            : size == 32 ? EXTRACT_128
                                         : SHUFFLE_INTS,
                            .size = (uint8_t)size, .extended = size == 64};
        if (size > 16)
            emit_vector(assembler, split, sum, XMM0, in_float_register(half));
        else
            emit_vector(assembler, split, half, XMM0, in_float_register(sum));
        emit_data(assembler, &(uint8_t){size == 16 ? 0x0e : 1}, 1); // the upper half
        combine.size = (uint8_t)(size / 2);
        emit_vector(assembler, combine, sum, sum, in_float_register(half));
    }
    emit_float_to_bits(assembler, width_of(kind), emitter->operands->result, sum);
}

void emit_vector_loop(Assembler *assembler, const VectorLoop *loop, const VectorOperands *operands) {
    VectorEmitter emitter = {assembler, loop, operands, {0}};
    assign_registers(loop, emitter.registers);
    emit_broadcasts(&emitter);
    unsigned unrolling = loop->step_count <= MOST_UNROLLED_STEPS ? UNROLLING : 1;
    Register last_start = operands->scratch[1];
    Operand last_start_value = at(operands->end, -(int32_t)(unrolling * loop->lanes));
    Label unrolled = {0}, rest = {0}, single = {0}, done = {0};

    emit_address(assembler, BITS_64, last_start,
                 operand_plus(last_start_value, cpu_features.avx512 ? -(int32_t)loop->lanes : 0));
    jump_by_counter(&emitter, IF_GREATER, last_start, &rest);
    if (cpu_features.avx512) {
        emit_aligning_trip(&emitter);
        emit_address(assembler, BITS_64, last_start, last_start_value);
    }
    emit_align(assembler, VECTOR_LOOP_ALIGNMENT);
    emit_label(assembler, &unrolled);
    for (unsigned vector = 0; vector < unrolling; vector++) emit_trip(&emitter, vector, false);
    advance(&emitter, unrolling);
    jump_by_counter(&emitter, IF_LESS_EQUAL, last_start, &unrolled);

    emit_label(assembler, &rest);
    jump_by_counter(&emitter, IF_GREATER_EQUAL, operands->end, &done);
    emit_label(assembler, &single);
    if (cpu_features.avx512) {
        Register left = operands->scratch[0], most = operands->scratch[1];
        emit_move(assembler, BITS_64, left, in_register(operands->end));
        emit_arithmetic(assembler, X64_SUB, BITS_64, left, in_register(operands->counter));
        if (loop->lanes == 64) { // only the low byte of the count is read
            emit_move_constant(assembler, most, loop->lanes);
            emit_arithmetic(assembler, X64_CMP, BITS_32, left, in_register(most));
            emit_move_if(assembler, IF_ABOVE, BITS_32, left, in_register(most));
        }
        emit_mask_of_lanes(assembler, MASK, left, most);
    }
    emit_trip(&emitter, 0, cpu_features.avx512);
    advance(&emitter, 1);
    jump_by_counter(&emitter, IF_LESS, operands->end, &single);
    emit_label(assembler, &done);
    if (loop->steps[0].operation == IR_PHI) emit_reduction(&emitter);
    emit_clear_upper_halves(assembler);
}
