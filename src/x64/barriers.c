// A stub takes its argument in RAX, and decides the common cases with two registers before it saves the rest for C.
#include "x64/barriers.h"

#include "heap/barrier.h"
#include "heap/marks.h"
#include "x64/cpu.h"
#include "x64/sequences.h"

enum { FLOAT_REGISTER_COUNT = 16, LARGEST_VECTOR_SIZE = 64 };

void emit_barrier_test(Assembler *assembler, unsigned barriers) {
    emit_test_immediate(assembler, BITS_8, AT_THREAD(mutator.barriers), (int32_t)barriers);
}

void emit_barrier_call(Assembler *assembler, unsigned barriers, Operand slot, KeptWidth kept) {
    emit_push(assembler, RAX);
    emit_address(assembler, BITS_64, RAX, slot);
    if (barriers & BARRIER_MOVING) emit_call_stub(assembler, machine_stubs.heal[kept]);
    if (barriers & BARRIER_MARKING) emit_call_stub(assembler, machine_stubs.log_overwritten[kept]);
    emit_pop(assembler, RAX);
}

static void shift_to_region(Assembler *assembler, Register stored) {
    unsigned implied = object_model.narrow_references ? object_model.reference_shift : 0;
    emit_shift(assembler, X64_SHR, reference_width(), in_register(stored), REGION_SHIFT - implied);
}

void emit_condemned_test(Assembler *assembler, Register stored) {
    shift_to_region(assembler, stored);
    emit_arithmetic(assembler, X64_ADD, BITS_64, stored, AT_THREAD(region_fates));
    emit_test_immediate(assembler, BITS_8, at(stored, 0), FATE_CONDEMNED);
}

void emit_barrier(Assembler *assembler, unsigned barriers, Operand slot, KeptWidth kept) {
    if (!emits_barriers()) return;
    Label done = {0};
    emit_barrier_test(assembler, barriers);
    emit_jump_short(assembler, IF_EQUAL, &done);
    emit_barrier_call(assembler, barriers, slot, kept);
    emit_label(assembler, &done);
}

void emit_weak_barrier(Assembler *assembler, Register value, Operand slot, KeptWidth kept) {
    if (!emits_barriers()) return;
    Label done = {0};
    emit_barrier_test(assembler, BARRIER_MARKING | BARRIER_CLEANING);
    emit_jump_short(assembler, IF_EQUAL, &done);
    if (value != RAX) emit_push(assembler, RAX);
    emit_push(assembler, RSI);
    emit_push(assembler, value);
    emit_address(assembler, BITS_64, RSI, slot);
    emit_pop(assembler, RAX);
    emit_call_stub(assembler, machine_stubs.filter_weak[kept]);
    emit_pop(assembler, RSI);
    emit_move(assembler, BITS_64, value, in_register(RAX));
    if (value != RAX) emit_pop(assembler, RAX);
    emit_label(assembler, &done);
}

static void move_floating(Assembler *assembler, KeptWidth kept, bool saves) {
    unsigned size = kept == KEEP_SCALARS || !cpu_features.avx ? 8 : cpu_features.avx512 ? 64 : 32;
    for (unsigned number = 0; number < FLOAT_REGISTER_COUNT; number++) {
        Operand place = at(RSP, (int32_t)(number * size));
        VectorForm form = {.opcode = saves ? 0x000111 : 0x000110, .size = (uint8_t)size, .extended = size == 64};
        if (size > 8)
            emit_vector(assembler, form, (FloatRegister)number, XMM0, place);
        else if (saves)
            emit_float_store(assembler, BITS_64, place, (FloatRegister)number);
        else
            emit_float_move(assembler, BITS_64, (FloatRegister)number, place);
    }
    if (size > 8 && saves) emit_clear_upper_halves(assembler);
}

// Calls function(RAX, RSI), and leaves its result there. RCX and RDX have been pushed.
static void call_keeping_registers(Assembler *assembler, const void *function, KeptWidth kept) {
    static const Register SAVED[] = {RSI, RDI, R8, R9, R10, R11, RBP};
    for (size_t index = 0; index < COUNT_OF(SAVED); index++) emit_push(assembler, SAVED[index]);
    emit_move(assembler, BITS_64, RBP, in_register(RSP));
    emit_address(assembler, BITS_64, RSP, at(RSP, -FLOAT_REGISTER_COUNT * LARGEST_VECTOR_SIZE));
    emit_arithmetic_immediate(assembler, X64_AND, BITS_64, in_register(RSP), immediate(-LARGEST_VECTOR_SIZE));
    move_floating(assembler, kept, true);
    emit_move(assembler, BITS_64, RDI, in_register(RAX));
    emit_call_leaf(assembler, function);
    move_floating(assembler, kept, false);
    emit_move(assembler, BITS_64, RSP, in_register(RBP));
    for (size_t index = COUNT_OF(SAVED); index--;) emit_pop(assembler, SAVED[index]);
}

static void begin_stub(StubBatch *batch, void *address_holder) {
    emit_align(&batch->assembler, 16);
    stub_mark(batch, address_holder);
    emit_push(&batch->assembler, RCX);
    emit_push(&batch->assembler, RDX);
}

static void end_stub(Assembler *assembler, Label *done) {
    emit_label(assembler, done);
    emit_pop(assembler, RDX);
    emit_pop(assembler, RCX);
    emit_return(assembler);
}

static void load_address(Assembler *assembler, Register target, const void *address) {
    emit_move_constant(assembler, target, (intptr_t)address);
}

// Loads the stored form from the slot in RAX into RCX.
static void load_slot(Assembler *assembler, Label *if_holder_is_null) {
    load_address(assembler, RCX, regions.base);
    emit_arithmetic(assembler, X64_CMP, BITS_64, RAX, in_register(RCX));
    emit_jump(assembler, IF_BELOW, if_holder_is_null);
    emit_move(assembler, reference_width(), RCX, at(RAX, 0));
}

// Goes on only if the object in RCX, which is lost, is one that the marking has yet to find.
static void skip_unless_missed(Assembler *assembler, Label *skip) {
    emit_shift(assembler, X64_SHR, BITS_64, in_register(RCX), 3);
    emit_push(assembler, RCX);
    emit_shift(assembler, X64_SHR, BITS_64, in_register(RCX), REGION_SHIFT - 3);
    load_address(assembler, RDX, regions.states);
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_8, at_indexed(RDX, RCX, 0, 0), immediate(REGION_OLD_WATCHED));
    emit_pop(assembler, RCX);
    emit_jump(assembler, IF_NOT_EQUAL, skip);
    load_address(assembler, RDX, &mark_bits);
    emit_move(assembler, BITS_64, RDX, at(RDX, 0));
    emit_push(assembler, RAX);
    emit_move_constant(assembler, RAX, -(intptr_t)((uintptr_t)regions.base / WORD_SIZE));
    emit_arithmetic(assembler, X64_ADD, BITS_64, RAX, in_register(RCX));
    emit_shift(assembler, X64_SHR, BITS_64, in_register(RAX), 6);
    emit_move(assembler, BITS_64, RDX, at_indexed(RDX, RAX, 3, 0));
    emit_pop(assembler, RAX);
    emit_shift_by_cl(assembler, X64_SHR, BITS_64, in_register(RDX));
    emit_test_immediate(assembler, BITS_8, in_register(RDX), 1);
    emit_jump(assembler, IF_NOT_EQUAL, skip);
}

// An exchange calls both of these when either barrier is active. Both keep RAX.
static void generate_slot_stub(StubBatch *batch, Barrier barrier, KeptWidth kept) {
    Assembler *assembler = &batch->assembler;
    bool heals = barrier == BARRIER_MOVING;
    Label done = {0};
    begin_stub(batch, heals ? &machine_stubs.heal[kept] : &machine_stubs.log_overwritten[kept]);
    load_slot(assembler, &done);
    if (heals) {
        emit_condemned_test(assembler, RCX);
        emit_jump(assembler, IF_EQUAL, &done);
    } else {
        emit_barrier_test(assembler, BARRIER_MARKING);
        emit_jump(assembler, IF_EQUAL, &done);
        emit_decode_reference(assembler, RCX, RCX);
        skip_unless_missed(assembler, &done);
    }
    emit_push(assembler, RAX);
    call_keeping_registers(assembler, heals ? (const void *)barrier_heal : (const void *)barrier_log_overwritten, kept);
    emit_pop(assembler, RAX);
    end_stub(assembler, &done);
}

static void generate_weak_stub(StubBatch *batch, KeptWidth kept) {
    Assembler *assembler = &batch->assembler;
    Label done = {0};
    begin_stub(batch, &machine_stubs.filter_weak[kept]);
    emit_move(assembler, BITS_64, RCX, in_register(RAX));
    skip_unless_missed(assembler, &done);
    call_keeping_registers(assembler, barrier_filter_weak, kept);
    end_stub(assembler, &done);
}

void generate_barrier_stubs(StubBatch *batch) {
    for (KeptWidth kept = KEEP_SCALARS; kept <= KEEP_VECTORS; kept++) {
        generate_slot_stub(batch, BARRIER_MOVING, kept);
        generate_slot_stub(batch, BARRIER_MARKING, kept);
        generate_weak_stub(batch, kept);
    }
}
