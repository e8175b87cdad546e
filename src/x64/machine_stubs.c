// A stub is entered as a function is, with the stack pointer 8 below a multiple of 16.
#include "x64/machine_stubs.h"

#include <string.h>

#include "classfile/class_file.h"
#include "code/profile.h"
#include "model/well_known.h"
#include "runtime/calls.h"
#include "runtime/deoptimize.h"
#include "runtime/tracing.h"
#include "x64/barriers.h"
#include "x64/code_patching.h"
#include "x64/cpu.h"
#include "x64/monitor_stubs.h"
#include "x64/native_entries.h"
#include "x64/sequences.h"

MachineStubs machine_stubs;
const void *(*tier_up_hook)(Thread *thread, bool in_loop);

void stub_mark(StubBatch *batch, void *address_holder) {
    CHECK(batch->count < COUNT_OF(batch->marks));
    batch->marks[batch->count].address_holder = address_holder;
    batch->marks[batch->count++].offset = batch->assembler.size;
}

void stub_batch_place(StubBatch *batch, CodeKind kind, const char *name) {
    void *data;
    Code *code = assembler_place(&batch->assembler, kind, 0, &data);
    if (!code) memory_exhausted(MEMORY_CODE, batch->assembler.size);
    code->name = name;
    for (unsigned index = 0; index < batch->count; index++) {
        const uint8_t *address = code->start + batch->marks[index].offset;
        memcpy(batch->marks[index].address_holder, &address, sizeof address);
    }
    code_publish(code);
    assembler_release(&batch->assembler);
}

void emit_spill_arguments(Assembler *assembler) {
    for (unsigned slot = 0; slot < REGISTER_ARGUMENT_SLOTS; slot++)
        emit_store(assembler, BITS_64, at_thread_argument(slot), ARGUMENT_REGISTERS[slot]);
}

void emit_load_arguments(Assembler *assembler, Operand first_slot) {
    for (unsigned slot = 0; slot < REGISTER_ARGUMENT_SLOTS; slot++)
        emit_move(assembler, BITS_64, ARGUMENT_REGISTERS[slot],
                  operand_plus(first_slot, (int32_t)(slot * sizeof(Value))));
}

static void adjust_stack(Assembler *assembler, int32_t bytes) { emit_address(assembler, BITS_64, RSP, at(RSP, bytes)); }

static const Register C_CALLEE_SAVED[] = {RBP, RBX, R12, R13, R14, R15};

static void generate_enter_java(StubBatch *batch) {
    Assembler *assembler = &batch->assembler;
    Label elsewhere = {0};
    stub_mark(batch, &stubs.enter_java);
    for (size_t index = 0; index < COUNT_OF(C_CALLEE_SAVED); index++) emit_push(assembler, C_CALLEE_SAVED[index]);
    emit_move_constant(assembler, RAX, 0);
    emit_push(assembler, RAX);
    emit_move(assembler, BITS_64, THREAD_REGISTER, in_register(RDI));
    emit_move(assembler, BITS_64, METHOD_REGISTER, in_register(RSI));
    stub_mark(batch, &machine_stubs.begin_run);
    emit_load_arguments(assembler, at_thread_argument(0));
    emit_call_selected(assembler);
    stub_mark(batch, &stubs.enter_java_return);
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_64, at(RSP, 0), immediate(0));
    emit_jump_short(assembler, IF_NOT_EQUAL, &elsewhere);
    adjust_stack(assembler, 8);
    for (size_t index = COUNT_OF(C_CALLEE_SAVED); index--;) emit_pop(assembler, C_CALLEE_SAVED[index]);
    emit_return(assembler);
    emit_label(assembler, &elsewhere);
    emit_jump_indirect(assembler, at(RSP, 0));
}

static void generate_call_native(StubBatch *batch) {
    Assembler *assembler = &batch->assembler;
    Label next = {0}, copied = {0};
    stub_mark(batch, &stubs.call_native);
    emit_push(assembler, RBP);
    emit_move(assembler, BITS_64, RBP, in_register(RSP));
    emit_test(assembler, BITS_64, in_register(R8), R8);
    emit_jump_short(assembler, IF_EQUAL, &copied);
    emit_address(assembler, BITS_64, RAX, at_indexed(NO_REGISTER, R8, 3, 0));
    emit_arithmetic(assembler, X64_SUB, BITS_64, RSP, in_register(RAX));
    emit_arithmetic_immediate(assembler, X64_AND, BITS_64, in_register(RSP), immediate(-16));
    emit_label(assembler, &next);
    emit_move(assembler, BITS_64, RAX, at_indexed(RCX, R8, 3, -8));
    emit_store(assembler, BITS_64, at_indexed(RSP, R8, 3, -8), RAX);
    emit_arithmetic_immediate(assembler, X64_SUB, BITS_64, in_register(R8), immediate(1));
    emit_jump(assembler, IF_NOT_EQUAL, &next);
    emit_label(assembler, &copied);
    for (int index = 0; index < NATIVE_FLOATING_ARGUMENTS; index++)
        emit_float_move(assembler, BITS_64, (FloatRegister)index, at(RDX, 8 * index));
    emit_move(assembler, BITS_64, R11, in_register(RDI));
    emit_move(assembler, BITS_64, R10, in_register(RSI));
    for (int index = 0; index < NATIVE_GENERAL_ARGUMENTS; index++)
        emit_move(assembler, BITS_64, C_ARGUMENTS[index], at(R10, 8 * index));
    emit_move_constant(assembler, RAX, NATIVE_FLOATING_ARGUMENTS); // for a variadic callee
    emit_call_indirect(assembler, in_register(R11));
    emit_move(assembler, BITS_64, RSP, in_register(RBP));
    emit_pop(assembler, RBP);
    emit_return(assembler);
}

static const void *runtime_tier_up(Thread *thread, bool in_loop) { return tier_up_hook(thread, in_loop); }

static const void *const RUNTIME_FUNCTIONS[RUNTIME_CALL_COUNT] = {
#define X(name, function) function,
    RUNTIME_CALLS(X)
#undef X
};

// The labels that the runtime's stubs share.
typedef struct RuntimeStubs {
    Label entries[RUNTIME_CALL_COUNT];
    Label unwind; // the stack is aligned and the anchor is set
    Label resume;
} RuntimeStubs;

// Makes room for a call to C, with the caller's frame as the anchor.
static void enter_runtime(Assembler *assembler) {
    emit_address(assembler, BITS_64, R10, at(RSP, 8));
    emit_store(assembler, BITS_64, AT_THREAD(anchor.sp), R10);
    emit_store_immediate(assembler, BITS_64, AT_THREAD(anchor.registers), immediate(0));
    adjust_stack(assembler, -8);
}

enum { SAVED_REGISTERS_FRAME = sizeof(SavedRegisters) + 8 };

static Operand at_saved_general(int number) {
    return operand_plus(AT_MEMBER(RSP, SavedRegisters, general), 8 * number);
}
static Operand at_saved_floating(int number) {
    return operand_plus(AT_MEMBER(RSP, SavedRegisters, floating), 8 * number);
}

static void enter_runtime_preserving(Assembler *assembler) {
    adjust_stack(assembler, -SAVED_REGISTERS_FRAME);
    for (int number = 0; number < NO_REGISTER; number++) {
        if (number != RSP && number != THREAD_REGISTER)
            emit_store(assembler, BITS_64, at_saved_general(number), (Register)number);
        emit_float_store(assembler, BITS_64, at_saved_floating(number), (FloatRegister)number);
    }
    emit_store(assembler, BITS_64, AT_THREAD(anchor.registers), RSP);
    emit_address(assembler, BITS_64, R10, at(RSP, SAVED_REGISTERS_FRAME + 8));
    emit_store(assembler, BITS_64, AT_THREAD(anchor.sp), R10);
}

static void call_with_thread(Assembler *assembler, const void *function) {
    emit_move(assembler, BITS_64, RDI, in_register(THREAD_REGISTER));
    emit_call_leaf(assembler, function);
}

static void call_checked(Assembler *assembler, Operand function, RuntimeStubs *shared) {
    emit_move(assembler, BITS_64, RDI, in_register(THREAD_REGISTER));
    emit_call_indirect(assembler, function);
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_64, AT_THREAD(pending_exception), immediate(0));
    emit_jump(assembler, IF_NOT_EQUAL, &shared->unwind);
}

static void generate_plain_calls(StubBatch *batch, RuntimeStubs *shared) {
    Assembler *assembler = &batch->assembler;
    Label common = {0};
    emit_label(assembler, &common);
    enter_runtime(assembler);
    call_checked(assembler, in_register(RAX), shared);
    adjust_stack(assembler, 8);
    emit_return(assembler);
    for (int call = 0; call < RUNTIME_CALL_COUNT; call++) {
        stub_mark(batch, &stubs.runtime[call]);
        emit_label(assembler, &shared->entries[call]);
        emit_move_wide(assembler, RAX, (uintptr_t)RUNTIME_FUNCTIONS[call], RELOCATION_EXTERNAL);
        emit_jump(assembler, ALWAYS, &common);
    }
}

static void generate_preserving_calls(StubBatch *batch, RuntimeStubs *shared) {
    Assembler *assembler = &batch->assembler;
    Label common = {0}, wake_rivals = {0};
    emit_label(assembler, &common);
    enter_runtime_preserving(assembler);
    for (unsigned slot = 0; slot < 3; slot++)
        emit_move(assembler, BITS_64, ARGUMENT_REGISTERS[slot], at_thread_argument(slot));
    emit_move_wide(assembler, R10, (uintptr_t)RUNTIME_FUNCTIONS, RELOCATION_EXTERNAL);
    emit_move(assembler, BITS_32, RAX, AT_THREAD(runtime_call));
    call_checked(assembler, at_indexed(R10, RAX, 3, 0), shared);
    emit_store(assembler, BITS_64, at_thread_argument(0), RAX);
    stub_mark(batch, &stubs.restore_registers);
    for (int number = 0; number < NO_REGISTER; number++) {
        if (number != RSP && number != THREAD_REGISTER)
            emit_move(assembler, BITS_64, (Register)number, at_saved_general(number));
        emit_float_move(assembler, BITS_64, (FloatRegister)number, at_saved_floating(number));
    }
    adjust_stack(assembler, SAVED_REGISTERS_FRAME);
    emit_return(assembler);
    for (int call = 0; call < RUNTIME_CALL_COUNT; call++) {
        stub_mark(batch, &stubs.runtime_preserving[call]);
        if (call == RUNTIME_LOCK) emit_quick_monitor_enter(assembler);
        if (call == RUNTIME_UNLOCK) emit_quick_monitor_exit(assembler, &wake_rivals);
        if (call == RUNTIME_WAKE_RIVALS) emit_label(assembler, &wake_rivals);
        emit_store_immediate(assembler, BITS_32, AT_THREAD(runtime_call), immediate(call));
        emit_jump(assembler, ALWAYS, &common);
    }
}

static void generate_resumption(StubBatch *batch, RuntimeStubs *shared) {
    Assembler *assembler = &batch->assembler;
    stub_mark(batch, &stubs.throw_to_caller);
    emit_move(assembler, BITS_64, ARGUMENT_REGISTERS[0], in_register(RESULT_REGISTER));
    emit_jump(assembler, ALWAYS, &shared->entries[RUNTIME_THROW]);

    stub_mark(batch, &stubs.deoptimize);
    enter_runtime_preserving(assembler);
    call_with_thread(assembler, deoptimize_top_frame);
    emit_jump(assembler, ALWAYS, &shared->resume);

    stub_mark(batch, &machine_stubs.unwind);
    enter_runtime(assembler);
    emit_label(assembler, &shared->unwind);
    call_with_thread(assembler, unwind_exception);

    Label next = {0}, copied = {0};
    stub_mark(batch, &stubs.resume);
    emit_label(assembler, &shared->resume);
    emit_move(assembler, BITS_64, RSP, AT_THREAD(resumption.sp));
    emit_move(assembler, BITS_64, RSI, AT_THREAD(resumption.image));
    emit_move(assembler, BITS_64, RCX, AT_THREAD(resumption.image_size));
    emit_label(assembler, &next);
    emit_arithmetic_immediate(assembler, X64_SUB, BITS_64, in_register(RCX), immediate(8));
    emit_jump_short(assembler, IF_BELOW, &copied);
    emit_move(assembler, BITS_64, RAX, at_indexed(RSI, RCX, 0, 0));
    emit_store(assembler, BITS_64, at_indexed(RSP, RCX, 0, 0), RAX);
    emit_jump(assembler, ALWAYS, &next);
    emit_label(assembler, &copied);
    emit_move(assembler, BITS_64, RESULT_REGISTER, AT_THREAD(resumption.value));
    emit_jump_indirect(assembler, AT_THREAD(resumption.pc));
}

// The stubs are made before these classes are loaded, so they read the offset as they run. Changes R10.
static void load_known_field(Assembler *assembler, Kind kind, Register target, Register object, KnownField field) {
    emit_move_wide(assembler, R10, (uintptr_t)&known_offsets[field], RELOCATION_EXTERNAL);
    emit_move(assembler, BITS_32, R10, at(R10, 0));
    Operand slot = at_indexed(object, R10, 0, 0);
    if (kind == KIND_REFERENCE) emit_barrier(assembler, BARRIER_MOVING, slot, KEEP_SCALARS);
    emit_load_value(assembler, kind, target, slot);
}

static void jump_to_selected(Assembler *assembler) {
    emit_jump_indirect(assembler, AT_MEMBER(METHOD_REGISTER, Method, entry));
}

static void check_receiver(Assembler *assembler, RuntimeStubs *shared) {
    emit_test(assembler, BITS_64, in_register(ARGUMENT_REGISTERS[0]), ARGUMENT_REGISTERS[0]);
    emit_jump(assembler, IF_EQUAL, &shared->entries[RUNTIME_THROW_NULL_POINTER]);
}

// The last argument slot of the method in METHOD_REGISTER, after emit_spill_arguments. Changes R10.
static Operand last_argument(Assembler *assembler) {
    emit_zero_extend(assembler, R10, BITS_8, AT_MEMBER(METHOD_REGISTER, Method, argument_slots));
    return at_indexed(THREAD_REGISTER, R10, 3, (int32_t)(offsetof(Thread, arguments) - sizeof(Value)));
}

static void begin_link_to(StubBatch *batch, void *address_holder) {
    Assembler *assembler = &batch->assembler;
    stub_mark(batch, address_holder);
    emit_spill_arguments(assembler);
    emit_move(assembler, BITS_64, RAX, last_argument(assembler));
    load_known_field(assembler, KIND_INT, METHOD_REGISTER, RAX, OFFSET_MEMBER_NAME_VM_TARGET);
}

// These leave no frame: each finds the callee and jumps to it.
static void generate_dispatch(StubBatch *batch, RuntimeStubs *shared) {
    Assembler *assembler = &batch->assembler;
    Register receiver = ARGUMENT_REGISTERS[0];
    Label by_vtable = {0}, by_interface = {0}, by_holder = {0}, direct = {0}, not_implemented = {0};

    stub_mark(batch, &stubs.forward_to_successor);
    emit_move(assembler, BITS_32, RAX, AT_MEMBER(METHOD_REGISTER, Method, profile)); // it lies in the low 2 GB
    emit_move(assembler, BITS_32, METHOD_REGISTER, AT_MEMBER(RAX, Profile, successor));
    jump_to_selected(assembler);

    stub_mark(batch, &stubs.invoke_basic);
    check_receiver(assembler, shared);
    load_known_field(assembler, KIND_REFERENCE, RAX, receiver, OFFSET_METHOD_HANDLE_FORM);
    load_known_field(assembler, KIND_REFERENCE, RAX, RAX, OFFSET_LAMBDA_FORM_VMENTRY);
    load_known_field(assembler, KIND_INT, METHOD_REGISTER, RAX, OFFSET_MEMBER_NAME_VM_TARGET);
    jump_to_selected(assembler);

    begin_link_to(batch, &stubs.link_to_static);
    jump_to_selected(assembler);

    begin_link_to(batch, &stubs.link_to_special);
    check_receiver(assembler, shared);
    jump_to_selected(assembler);

    stub_mark(batch, &stubs.link_to_interface);
    begin_link_to(batch, &stubs.link_to_virtual);
    check_receiver(assembler, shared);
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_32, AT_MEMBER(METHOD_REGISTER, Method, dispatch_index),
                              immediate(0));
    emit_jump(assembler, IF_GREATER_EQUAL, &by_holder);
    jump_to_selected(assembler);
    emit_label(assembler, &by_holder);
    emit_move(assembler, BITS_64, RAX, AT_MEMBER(METHOD_REGISTER, Method, holder));
    emit_test_immediate(assembler, BITS_16, AT_MEMBER(RAX, Class, access), ACC_INTERFACE);
    emit_jump(assembler, IF_NOT_EQUAL, &by_interface);
    emit_jump(assembler, ALWAYS, &by_vtable);

    emit_align(assembler, 32);
    stub_mark(batch, &machine_stubs.call_linked);
    _Static_assert(DISPATCH_DIRECT < DISPATCH_VIRTUAL && DISPATCH_INTERFACE + 1 == DISPATCH_ADAPTER,
                   "tested in this order");
    emit_move(assembler, BITS_32, METHOD_REGISTER, in_register(RAX));
    emit_shift(assembler, X64_SHR, BITS_64, in_register(RAX), 8 * offsetof(Link, dispatch));
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_8, in_register(RAX), immediate(DISPATCH_VIRTUAL));
    emit_jump_short(assembler, IF_BELOW, &direct);
    Label not_virtual = {0}, by_adapter = {0};
    emit_jump_short(assembler, IF_ABOVE, &not_virtual);
    emit_label(assembler, &by_vtable);
    emit_load_class(assembler, RAX, receiver);
    emit_select_virtual_dynamic(assembler, RAX);
    jump_to_selected(assembler);
    emit_label(assembler, &direct);
    jump_to_selected(assembler);

    emit_label(assembler, &not_virtual);
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_8, in_register(RAX), immediate(DISPATCH_ADAPTER));
    emit_jump(assembler, IF_EQUAL, &by_adapter);
    emit_label(assembler, &by_interface);
    emit_load_class(assembler, RAX, receiver);
    emit_select_interface_dynamic(assembler, RAX, R10, &not_implemented);
    jump_to_selected(assembler);
    emit_label(assembler, &not_implemented);
    emit_move(assembler, BITS_64, ARGUMENT_REGISTERS[1], in_register(RAX));
    emit_jump(assembler, ALWAYS, &shared->entries[RUNTIME_THROW_NOT_IMPLEMENTING]);

    emit_label(assembler, &by_adapter);
    emit_spill_arguments(assembler);
    emit_move(assembler, BITS_64, RAX, AT_MEMBER(METHOD_REGISTER, Adapter, appendix));
    emit_move(assembler, BITS_64, RAX, at(RAX, 0));
    emit_move(assembler, BITS_64, METHOD_REGISTER, AT_MEMBER(METHOD_REGISTER, Adapter, invoker));
    emit_store(assembler, BITS_64, last_argument(assembler), RAX);
    emit_load_arguments(assembler, at_thread_argument(0));
    jump_to_selected(assembler);
}

static void count_and_return(Assembler *assembler, Operand counter) {
    emit_arithmetic_immediate(assembler, X64_ADD, BITS_32, counter, immediate(1));
    emit_return(assembler);
}

static Operand in_type_row(Operand member_of_first, int row) {
    return operand_plus(member_of_first, row * (int32_t)sizeof(((TypeProfile *)0)->rows[0]));
}

// Rows fill in order, so the first empty one ends the search.
static void generate_profile_type(StubBatch *batch) {
    Assembler *assembler = &batch->assembler;
    Label null = {0};
    emit_align(assembler, 32);
    stub_mark(batch, &machine_stubs.profile_type);
    emit_test(assembler, BITS_64, in_register(RAX), RAX);
    emit_jump(assembler, IF_EQUAL, &null);
    emit_load_class_index(assembler, RAX, RAX);
    for (int row = 0; row < PROFILED_TYPES; row++) {
        Label found = {0}, other = {0}, next = {0};
        Operand class = in_type_row(AT_MEMBER(RBX, TypeProfile, rows[0].class_index), row);
        emit_arithmetic(assembler, X64_CMP, BITS_32, RAX, class);
        emit_jump_short(assembler, IF_NOT_EQUAL, &other);
        emit_label(assembler, &found);
        count_and_return(assembler, in_type_row(AT_MEMBER(RBX, TypeProfile, rows[0].count), row));
        emit_label(assembler, &other);
        emit_arithmetic_immediate(assembler, X64_CMP, BITS_32, class, immediate(0));
        emit_jump_short(assembler, IF_NOT_EQUAL, &next);
        emit_store(assembler, BITS_32, class, RAX);
        emit_jump(assembler, ALWAYS, &found);
        emit_label(assembler, &next);
    }
    count_and_return(assembler, AT_MEMBER(RBX, TypeProfile, others));
    emit_label(assembler, &null);
    count_and_return(assembler, AT_MEMBER(RBX, TypeProfile, nulls));
}

void machine_initialize(void) {
    cpu_initialize();
    if (emits_barriers()) {
        StubBatch barriers = {0};
        generate_barrier_stubs(&barriers);
        stub_batch_place(&barriers, CODE_STUB, "barriers");
    }
    StubBatch batch = {0};
    RuntimeStubs shared = {0};
    stub_mark(&batch, &machine_stubs.card_table_bias);
    emit_data(&batch.assembler, &barrier_layout.card_table_bias, sizeof barrier_layout.card_table_bias);
    generate_enter_java(&batch);
    generate_call_native(&batch);
    generate_plain_calls(&batch, &shared);
    generate_preserving_calls(&batch, &shared);
    generate_resumption(&batch, &shared);
    generate_dispatch(&batch, &shared);
    generate_profile_type(&batch);
    stub_batch_place(&batch, CODE_STUB, "stubs");
    stubs.make_jni_entry = make_jni_entry;
    stubs.make_downcall_entry = make_downcall_entry;
    stubs.redirect_fault = redirect_null_fault;
    stubs.skip_raw_access = skip_raw_access;
    stubs.patch_return_point = patch_return_point;
}
