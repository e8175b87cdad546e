// A template's model of the stack starts ASSUMED_DEPTH slots deep, which is more than any of them reaches down.
#include "baseline/interpreter.h"

#include "base/flags.h"
#include "baseline/templates.h"
#include "runtime/continuation.h"
#include "runtime/reserved_stack.h"
#include "runtime/tracing.h"
#include "runtime/watches.h"

enum { ASSUMED_DEPTH = 8, MODEL_CAPACITY = 2 * ASSUMED_DEPTH };

const void *interpreter_call_again;

// Puts in R10 where the frame of the method in RBX would start.
static void measure_frame(Assembler *assembler) {
    emit_move(assembler, BITS_32, RAX, AT_MEMBER(RBX, Method, frame_size));
    emit_move(assembler, BITS_64, R10, in_register(RSP));
    emit_arithmetic(assembler, X64_SUB, BITS_64, R10, in_register(RAX));
}

// Throws StackOverflowError in the caller, unless the call may use the reserved stack.
static void emit_overflow(Assembler *assembler, Label *admitted) {
    emit_spill_arguments(assembler);
    emit_move(assembler, BITS_64, C_ARGUMENTS[0], in_register(THREAD_REGISTER));
    emit_address(assembler, BITS_64, C_ARGUMENTS[1], at(RSP, sizeof(void *)));
    emit_move(assembler, BITS_64, C_ARGUMENTS[2], in_register(RBX));
    emit_push(assembler, RBX); // aligns the stack
    emit_call_leaf(assembler, reserved_stack_admits_call);
    emit_pop(assembler, RBX);
    emit_test(assembler, BITS_8, in_register(RAX), RAX);
    emit_jump_stub(assembler, IF_EQUAL, stubs.runtime[RUNTIME_THROW_STACK_OVERFLOW]);
    emit_load_arguments(assembler, at_thread_argument(0));
    measure_frame(assembler);
    emit_jump(assembler, ALWAYS, admitted);
}

// An entry that makes the frame of the method in RBX, with the arguments in its first slots.
static void begin_entry(StubBatch *batch, const void **address, Label *entry) {
    Assembler *assembler = &batch->assembler;
    Label overflow = {0}, admitted = {0}, stored = {0};
    emit_label(assembler, &overflow);
    emit_overflow(assembler, &admitted);
    emit_align(assembler, 32);
    stub_mark(batch, address);
    emit_label(assembler, entry);
    measure_frame(assembler);
    emit_arithmetic(assembler, X64_CMP, BITS_64, R10, AT_THREAD(overflow_limit));
    emit_jump(assembler, IF_BELOW_EQUAL, &overflow);
    emit_label(assembler, &admitted);
    emit_move(assembler, BITS_64, RSP, in_register(R10));
    emit_zero_extend(assembler, RAX, BITS_8, AT_MEMBER(RBX, Method, argument_slots));
    // In pairs, to halve the branches: a frame has a spare slot.
    for (unsigned slot = 0; slot < REGISTER_ARGUMENT_SLOTS; slot++) {
        if (slot % 2 == 0) {
            emit_arithmetic_immediate(assembler, X64_CMP, BITS_32, in_register(RAX), immediate((int32_t)slot));
            emit_jump_short(assembler, IF_BELOW_EQUAL, &stored);
        }
        emit_store(assembler, BITS_64, at_local(slot), ARGUMENT_REGISTERS[slot]);
    }
    copy_extra_arguments(assembler, at_local(0), RAX, false);
    emit_label(assembler, &stored);
    emit_store(assembler, BITS_64, AT_FRAME(method), RBX); // and a bci of 0
    emit_store_immediate(assembler, BITS_64, AT_FRAME(locked), immediate(0));
    emit_zero_extend(assembler, TOP_REGISTER, BITS_16, AT_MEMBER(RBX, Method, max_locals));
    emit_address(assembler, BITS_64, TOP_REGISTER, at_indexed(RSP, TOP_REGISTER, 3, offsetof(LowerFrame, slots)));
    emit_move(assembler, BITS_64, BYTECODE_REGISTER, AT_MEMBER(RBX, Method, code));
}

static void lock_if_synchronized(Generator *generator, Label *synchronized) {
    emit_move(generator->assembler, BITS_32, RBX, AT_FRAME(method));
    emit_test_immediate(generator->assembler, BITS_8, AT_MEMBER(RBX, Method, access), ACC_SYNCHRONIZED);
    emit_jump(generator->assembler, IF_NOT_EQUAL, synchronized);
}

static void jump_unless_traced(Assembler *assembler, Label *label) {
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_8, AT_THREAD(debugging.is_traced), immediate(0));
    emit_jump(assembler, IF_EQUAL, label);
}

static void begin_method(Generator *generator) {
    if (flags.Debuggable) {
        Label reported = {0};
        jump_unless_traced(generator->assembler, &reported);
        call_runtime(generator, RUNTIME_TRACE_ENTRY);
        emit_label(generator->assembler, &reported);
    }
    interpreter_dispatch(generator, 0);
}

static void generate_entry(StubBatch *batch, Generator *generator) {
    Assembler *assembler = generator->assembler;
    Label poll = {0}, counted = {0}, synchronized = {0};
    begin_entry(batch, &stubs.interpreter_entry, &(Label){0});
    emit_move(assembler, BITS_64, LINKS_REGISTER, AT_MEMBER(RBX, Method, holder));
    emit_move(assembler, BITS_64, LINKS_REGISTER, AT_MEMBER(LINKS_REGISTER, Class, links));
    emit_poll(assembler, &poll);
    count_toward_next_tier(generator, false);
    emit_label(assembler, &counted);
    lock_if_synchronized(generator, &synchronized);
    begin_method(generator);
    emit_label(assembler, &synchronized);
    lock_method(generator);
    begin_method(generator);

    // Compiled prologues come here to stop, and should go back to compiled code, unless they would fail again.
    emit_label(assembler, &poll);
    call_runtime(generator, RUNTIME_POLL);
    emit_poll(assembler, &counted);
    stub_mark(batch, &interpreter_call_again);
    emit_move(assembler, BITS_32, RBX, AT_FRAME(method));
    emit_zero_extend(assembler, RAX, BITS_8, AT_MEMBER(RBX, Method, argument_slots));
    copy_extra_arguments(assembler, at_local(0), RAX, true);
    emit_load_arguments(assembler, at_local(0));
    interpreter_pop_frame(assembler);
    emit_jump_indirect(assembler, AT_MEMBER(METHOD_REGISTER, Method, entry));
}

static void generate_resumptions(StubBatch *batch, Generator *generator) {
    Assembler *assembler = generator->assembler;
    emit_label(assembler, &generator->backward_branch);
    check_loop(generator);
    interpreter_dispatch(generator, 0);

    stub_mark(batch, &stubs.interpreter_return);
    interpreter_take_result(generator);
    emit_zero_extend(assembler, RCX, BITS_16, AT_FRAME(advance));
    emit_arithmetic(assembler, X64_ADD, BITS_64, BYTECODE_REGISTER, in_register(RCX));
    interpreter_dispatch(generator, 0);

    stub_mark(batch, &stubs.interpreter_resume);
    interpreter_restore(assembler);
    interpreter_dispatch(generator, 0);

    stub_mark(batch, &stubs.interpreter_throw);
    interpreter_restore(assembler);
    emit_move(assembler, BITS_64, ARGUMENT_REGISTERS[0], in_register(RESULT_REGISTER));
    throw_from_runtime(generator, RUNTIME_THROW);

    stub_mark(batch, &stubs.interpreter_null_fault);
    throw_from_runtime(generator, RUNTIME_THROW_NULL_POINTER);
}

static void generate_template(Generator *generator, Opcode opcode, bool wide, Label *start) {
    emit_align(generator->assembler, 16);
    emit_label(generator->assembler, start);
    stack_reset(generator, ASSUMED_DEPTH);
    emit_template(generator, opcode, wide);
    emit_slow_paths(generator);
}

static void emit_dispatch_table(Assembler *assembler, Label *table, Label *templates, Label *invalid) {
    static const uint32_t HIGH_HALF = 0;
    emit_align(assembler, 8);
    emit_label(assembler, table);
    for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++) {
        emit_label_address(assembler,
                           opcode < OPCODE_COUNT && label_is_bound(&templates[opcode]) ? &templates[opcode] : invalid);
        emit_data(assembler, &HIGH_HALF, sizeof HIGH_HALF);
    }
}

static bool has_wide_form(Opcode opcode) {
    return opcode == OP_IINC || opcode == OP_RET ||
           (opcode_has(opcode, OPCODE_LOADS | OPCODE_STORES) && opcode_info[opcode].length > 1);
}

// Under -XX:+Debuggable or a stepper, every instruction comes here first, with its opcode in RAX.
static void generate_trace_check(Generator *generator, Label *check, Label *templates) {
    Assembler *assembler = generator->assembler;
    Label run = {0}, trace = {0}, leave = {0};
    emit_label(assembler, check);
    emit_move(assembler, BITS_32, R10, AT_FRAME(method));
    emit_test_immediate(assembler, BITS_16, AT_MEMBER(R10, Method, flags), METHOD_WATCHED);
    emit_jump(assembler, IF_NOT_EQUAL, &trace);
    jump_unless_traced(assembler, &run);
    emit_label(assembler, &trace);
    call_runtime(generator, RUNTIME_TRACE_INSTRUCTION);
    emit_test(assembler, BITS_64, in_register(RAX), RAX);
    emit_jump(assembler, IF_NOT_EQUAL, &leave);
    emit_zero_extend(assembler, RAX, BITS_8, at(BYTECODE_REGISTER, 0));
    emit_label(assembler, &run);
    emit_jump_indirect(assembler, at_label(RAX, 3));
    refer_to_label(assembler, templates);
    emit_label(assembler, &leave);
    emit_jump_indirect(assembler, in_register(RAX));
}

static void generate_templates(Generator *generator) {
    Assembler *assembler = generator->assembler;
    Label templates[OPCODE_COUNT] = {0}, wide_templates[OPCODE_COUNT] = {0}, wide_table = {0}, invalid = {0};
    for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++) {
        if (opcode != OP_WIDE) generate_template(generator, opcode, false, &templates[opcode]);
        if (has_wide_form(opcode)) generate_template(generator, opcode, true, &wide_templates[opcode]);
    }
    emit_label(assembler, &templates[OP_WIDE]);
    load_operand(generator, RAX, 1, BITS_8, false);
    emit_jump_indirect(assembler, at_label(RAX, 3));
    refer_to_label(assembler, &wide_table);
    emit_label(assembler, &invalid);
    emit_breakpoint(assembler);
    Label checked_table = {0};
    bool checks = flags.Debuggable || stepper;
    if (checks) {
        Label check = {0};
        generate_trace_check(generator, &check, &checked_table);
        emit_dispatch_table(assembler, &generator->dispatch_table, (Label[OPCODE_COUNT]){0}, &check);
    }
    emit_align(assembler, 64);
    emit_dispatch_table(assembler, checks ? &checked_table : &generator->dispatch_table, templates, &invalid);
    emit_dispatch_table(assembler, &wide_table, wide_templates, &invalid);
}

static void generate_interpreter(StubBatch *batch, Generator *generator) {
    generate_entry(batch, generator);
    generate_resumptions(batch, generator);
    emit_slow_paths(generator);
    generate_templates(generator);
}

static void poll_in_builtin(Generator *generator) {
    SlowPath *poll = slow_path(generator, RUNTIME_POLL, 0, NULL);
    emit_poll(generator->assembler, &poll->entry);
    emit_label(generator->assembler, &poll->resume);
}

static void prepare_builtin_call(Assembler *assembler) {
    emit_store(assembler, BITS_64, AT_THREAD(anchor.sp), RSP);
    emit_store_immediate(assembler, BITS_64, AT_THREAD(anchor.registers), immediate(0));
    emit_move(assembler, BITS_64, RDI, in_register(THREAD_REGISTER));
    emit_address(assembler, BITS_64, RSI, at_local(0));
}

// It jumps to `returned` with the builtin's frame at the stack pointer again.
static void generate_continuation_entry(StubBatch *batch, Generator *generator, Label *returned) {
    Assembler *assembler = generator->assembler;
    Label step = {0}, done = {0};
    begin_entry(batch, &stubs.continuation_entry, &(Label){0});
    poll_in_builtin(generator);
    prepare_builtin_call(assembler);
    emit_address(assembler, BITS_64, RAX, at_label(NO_REGISTER, 0));
    refer_to_label(assembler, &step);
    emit_push(assembler, RAX);
    emit_address(assembler, BITS_64, RSP, at(RSP, 2 * (int32_t)sizeof(Value) - CONTINUATION_ROOM));
    emit_push(assembler, RAX);
    emit_call_leaf(assembler, continuation_begin);
    emit_move(assembler, BITS_64, METHOD_REGISTER, in_register(RAX));
    emit_test(assembler, BITS_64, in_register(RAX), RAX);
    emit_jump_stub(assembler, IF_NOT_EQUAL, machine_stubs.begin_run);

    emit_label(assembler, &step);
    emit_move(assembler, BITS_64, RDI, in_register(THREAD_REGISTER));
    emit_move(assembler, BITS_64, RSI, in_register(RESULT_REGISTER));
    emit_call_leaf(assembler, continuation_step);
    emit_test(assembler, BITS_64, in_register(RAX), RAX);
    emit_jump_short(assembler, IF_EQUAL, &done);
    emit_move(assembler, BITS_64, RDI, in_register(THREAD_REGISTER));
    emit_move(assembler, BITS_64, RSI, in_register(RSP));
    emit_arithmetic(assembler, X64_SUB, BITS_64, RSP, in_register(RAX));
    emit_call_leaf(assembler, continuation_thaw);
    emit_jump_stub(assembler, ALWAYS, stubs.resume);

    emit_label(assembler, &done);
    emit_address(assembler, BITS_64, RSP, at(RSP, CONTINUATION_ROOM));
    emit_jump(assembler, ALWAYS, returned);
}

static void generate_builtin_entry(StubBatch *batch, Generator *generator) {
    Assembler *assembler = generator->assembler;
    Label entry = {0}, synchronized = {0}, locked = {0}, returned = {0}, unlock = {0}, leave = {0}, unwind = {0};

    stub_mark(batch, &stubs.object_constructor_entry);
    emit_load_class(assembler, RAX, ARGUMENT_REGISTERS[0]);
    emit_test_immediate(assembler, BITS_32, AT_MEMBER(RAX, Class, flags), CLASS_FINALIZABLE);
    emit_jump(assembler, IF_NOT_EQUAL, &entry);
    emit_return(assembler);

    emit_align(assembler, 32);
    stub_mark(batch, &stubs.identity_hash_entry);
    emit_move(assembler, BITS_64, RAX, AT_MEMBER(ARGUMENT_REGISTERS[0], Object, header));
    emit_shift(assembler, X64_SHR, BITS_64, in_register(RAX), HEADER_HASH_SHIFT);
    emit_arithmetic_immediate(assembler, X64_AND, BITS_32, in_register(RAX), immediate(HEADER_HASH_MASK));
    emit_jump(assembler, IF_EQUAL, &entry);
    _Static_assert(RESULT_REGISTER == RAX, "the hash is the result"); // NOLINT(misc-redundant-expression)
    emit_return(assembler);

    begin_entry(batch, &stubs.builtin_entry, &entry);
    poll_in_builtin(generator);
    lock_if_synchronized(generator, &synchronized);
    emit_label(assembler, &locked);
    prepare_builtin_call(assembler);
    if (flags.Debuggable)
        emit_call_leaf(assembler, trace_builtin);
    else
        emit_call_indirect(assembler, AT_MEMBER(RBX, Method, builtin));
    emit_label(assembler, &returned);
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_64, AT_THREAD(pending_exception), immediate(0));
    emit_jump(assembler, IF_NOT_EQUAL, &unwind);
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_64, AT_FRAME(locked), immediate(0));
    emit_jump(assembler, IF_NOT_EQUAL, &unlock);
    emit_label(assembler, &leave);
    interpreter_pop_frame(assembler);
    emit_return(assembler);

    emit_label(assembler, &synchronized);
    lock_method(generator);
    emit_jump(assembler, ALWAYS, &locked);

    // The result waits in the spare slot, where it needs no root: unlocking reaches no safepoint unless it throws.
    emit_label(assembler, &unlock);
    emit_store(assembler, BITS_64, at(TOP_REGISTER, 0), RESULT_REGISTER);
    unlock_method(generator);
    emit_move(assembler, BITS_64, RESULT_REGISTER, at(TOP_REGISTER, 0));
    emit_jump(assembler, ALWAYS, &leave);

    emit_label(assembler, &unwind);
    emit_call_stub(assembler, machine_stubs.unwind);

    generate_continuation_entry(batch, generator, &returned);
    emit_slow_paths(generator);
}

static void generate(void (*body)(StubBatch *batch, Generator *generator), CodeKind kind, const char *name) {
    Arena arena = {.category = MEMORY_COMPILER};
    StackEntry stack[MODEL_CAPACITY];
    StubBatch batch = {0};
    Generator generator = {.assembler = &batch.assembler, .arena = &arena, .stack = stack};
    stack_reset(&generator, ASSUMED_DEPTH);
    body(&batch, &generator);
    emit_breakpoint(&batch.assembler); // keeps the last return address inside the code
    stub_batch_place(&batch, kind, name);
    arena_free(&arena);
}

void interpreter_generate(void) {
    generate(generate_interpreter, CODE_INTERPRETER, "interpreter");
    generate(generate_builtin_entry, CODE_BUILTIN, "builtin entry");
}
