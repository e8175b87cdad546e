// Calls, returns, and the lock of a synchronized method.
#include "baseline/templates.h"

#include "runtime/resolution.h"

void copy_extra_arguments(Assembler *assembler, Operand first_slot, Register count, bool to_thread) {
    Operand in_memory = at_indexed(first_slot.base, count, 3, first_slot.displacement);
    Operand in_thread = at_indexed(THREAD_REGISTER, count, 3, offsetof(Thread, arguments));
    Label next = {0}, test = {0};
    emit_jump_short(assembler, ALWAYS, &test);
    emit_label(assembler, &next);
    emit_arithmetic_immediate(assembler, X64_SUB, BITS_32, in_register(count), immediate(1));
    emit_move(assembler, BITS_64, R10, to_thread ? in_memory : in_thread);
    emit_store(assembler, BITS_64, to_thread ? in_thread : in_memory, R10);
    emit_label(assembler, &test);
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_32, in_register(count), immediate(REGISTER_ARGUMENT_SLOTS));
    emit_jump(assembler, IF_ABOVE, &next);
}

static void check_receiver(Generator *generator) {
    check_null_by_next_access(generator);
    emit_test(generator->assembler, BITS_32, at(ARGUMENT_REGISTERS[0], 0), RAX);
}

// By the link in RAX, whose target is in RBX.
static void call_by_link(Generator *generator, LinkUse use) {
    if (use & (LINK_VIRTUAL | LINK_SPECIAL)) check_receiver(generator);
    before_call(generator);
    if (use & (LINK_VIRTUAL | LINK_DYNAMIC))
        emit_call_stub(generator->assembler, machine_stubs.call_linked);
    else
        emit_call_selected(generator->assembler);
}

static void pass_appendix(Assembler *assembler, const Adapter *adapter) {
    unsigned slot = adapter->invoker->argument_slots - 1u;
    Register appendix = slot < REGISTER_ARGUMENT_SLOTS ? ARGUMENT_REGISTERS[slot] : RAX;
    emit_move(assembler, BITS_64, appendix, at_absolute(adapter->appendix, RELOCATION_ROOT));
    if (slot >= REGISTER_ARGUMENT_SLOTS) emit_store(assembler, BITS_64, at_thread_argument(slot), appendix);
}

// The receiver's class is in RAX. Changes RBX.
static void check_named_interface(Generator *generator) {
    const Class *named = class_named_by_call(generator->method, generator->bci);
    Source interface = from_immediate(immediate_address(named, RELOCATION_CLASS));
    emit_subtype_check(generator->assembler, RAX, named, RBX);
    emit_jump(
        generator->assembler, IF_NOT_EQUAL,
        &SLOW_PATH(generator, RUNTIME_THROW_NOT_IMPLEMENTING, from_register(ARGUMENT_REGISTERS[0]), interface)->entry);
}

// The same through the runtime, for the link in RAX. It leaves RAX and RBX as they were.
static void check_named_interface_by_link(Generator *generator, unsigned slots) {
    if (generator->opcode != OP_INVOKEINTERFACE) return;
    Assembler *assembler = generator->assembler;
    Register receiver = ARGUMENT_REGISTERS[0];
    Label checked = {0};
    emit_move(assembler, BITS_64, RDX, in_register(RAX));
    emit_shift(assembler, X64_SHR, BITS_64, in_register(RDX), 8 * offsetof(Link, ready));
    emit_test_immediate(assembler, BITS_32, in_register(RDX), LINK_CHECKS_RECEIVER);
    emit_jump(assembler, IF_EQUAL, &checked);
    if (compiling(generator)) {
        emit_move(assembler, BITS_64, receiver, at_stack_slot(generator, generator->depth - slots));
    } else {
        emit_zero_extend(assembler, RCX, BITS_8, AT_MEMBER(RBX, Method, argument_slots));
        emit_move_constant(assembler, RDX, 0);
        emit_arithmetic(assembler, X64_SUB, BITS_64, RDX, in_register(RCX));
        emit_move(assembler, BITS_64, receiver, at_indexed(TOP_REGISTER, RDX, 3, 0));
    }
    call_runtime(generator, RUNTIME_CHECK_RECEIVER);
    emit_move(assembler, BITS_32, RBX, in_register(RAX));
    emit_label(assembler, &checked);
}

static void call_known(Generator *generator, LinkUse use, Link link) {
    Assembler *assembler = generator->assembler;
    Register receiver = ARGUMENT_REGISTERS[0];
    const Method *method = from_low(link.target);
    Dispatch dispatch = use & (LINK_VIRTUAL | LINK_DYNAMIC) ? link.dispatch : DISPATCH_DIRECT;
    if (dispatch == DISPATCH_ADAPTER) {
        const Adapter *adapter = from_low(link.target);
        pass_appendix(assembler, adapter);
        method = adapter->invoker;
    }
    bool checks_receiver = use == LINK_VIRTUAL && link.ready & LINK_CHECKS_RECEIVER;
    if (!checks_receiver && (dispatch == DISPATCH_DIRECT || dispatch == DISPATCH_ADAPTER)) {
        if (use & (LINK_VIRTUAL | LINK_SPECIAL)) check_receiver(generator);
        emit_call_method(assembler, method);
        return;
    }
    check_null_by_next_access(generator);
    emit_load_class(assembler, RAX, receiver);
    if (checks_receiver) check_named_interface(generator);
    if (dispatch == DISPATCH_DIRECT) {
        emit_call_method(assembler, method);
        return;
    }
    if (dispatch == DISPATCH_VIRTUAL) {
        emit_select_virtual(assembler, RAX, method);
    } else {
        Source interface = from_immediate(immediate_address(method->holder, RELOCATION_CLASS));
        emit_select_interface(
            assembler, RAX, method,
            &SLOW_PATH(generator, RUNTIME_THROW_NOT_IMPLEMENTING, from_register(receiver), interface)->entry);
    }
    emit_call_selected(assembler);
}

static void compile_invoke(Generator *generator, LinkUse use) {
    StackEffect effect = stack_effect(&generator->flow->body, generator->bci);
    Link link = ready_link(generator, use);
    if (use == LINK_VIRTUAL && !(link.bits && link.dispatch == DISPATCH_DIRECT)) count_type(generator, effect.pops);
    link = load_link(generator, use);
    if (!link.bits) check_named_interface_by_link(generator, effect.pops);
    pop_arguments(generator, effect.pops);
    if (link.bits)
        call_known(generator, use, link);
    else
        call_by_link(generator, use);
    after_call(generator);
    if (effect.result != KIND_VOID) push_register(generator, effect.result, RESULT_REGISTER);
}

// Leaves in ECX the slots that the site passes. RAX and RBX keep the link and its target.
static void count_arguments(Assembler *assembler, LinkUse use) {
    Label counted = {0};
    emit_zero_extend(assembler, RCX, BITS_8, AT_MEMBER(RBX, Method, argument_slots));
    if (!(use & (LINK_VIRTUAL | LINK_DYNAMIC))) return;
    emit_move(assembler, BITS_64, RDX, in_register(RAX));
    emit_shift(assembler, X64_SHR, BITS_64, in_register(RDX), 8 * offsetof(Link, dispatch));
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_8, in_register(RDX), immediate(DISPATCH_ADAPTER));
    emit_jump_short(assembler, IF_NOT_EQUAL, &counted);
    emit_move(assembler, BITS_64, RCX, AT_MEMBER(RBX, Adapter, invoker));
    emit_zero_extend(assembler, RCX, BITS_8, AT_MEMBER(RCX, Method, argument_slots));
    emit_arithmetic_immediate(assembler, X64_SUB, BITS_32, in_register(RCX), immediate(1));
    emit_label(assembler, &counted);
}

// Writes `advance` and `result_bytes`, which is looked up in a constant that has two bits of slot count for each kind.
static void note_how_to_return(Generator *generator) {
    Assembler *assembler = generator->assembler;
    _Static_assert(offsetof(LowerFrame, result_bytes) == offsetof(LowerFrame, advance) + 2, "stored together");
    uint32_t slots_by_kind = 0;
    for (Kind kind = 0; kind < KIND_COUNT; kind++) slots_by_kind |= kind_slots(kind) << 2 * kind;
    load_link_kind(generator);
    emit_arithmetic(assembler, X64_ADD, BITS_32, RCX, in_register(RCX));
    emit_move_constant(assembler, RDX, slots_by_kind);
    emit_shift_by_cl(assembler, X64_SHR, BITS_32, in_register(RDX));
    emit_arithmetic_immediate(assembler, X64_AND, BITS_32, in_register(RDX), immediate(3));
    emit_shift(assembler, X64_SHL, BITS_32, in_register(RDX), 16 + 3);
    emit_arithmetic_immediate(assembler, X64_OR, BITS_32, in_register(RDX),
                              immediate(opcode_info[generator->opcode].length));
    emit_store(assembler, BITS_32, AT_FRAME(advance), RDX);
}

void interpreter_take_result(Generator *generator) {
    Assembler *assembler = generator->assembler;
    interpreter_restore(assembler);
    emit_store(assembler, BITS_64, at(TOP_REGISTER, 0), RESULT_REGISTER);
    emit_zero_extend(assembler, RCX, BITS_16, AT_FRAME(result_bytes));
    emit_arithmetic(assembler, X64_ADD, BITS_64, TOP_REGISTER, in_register(RCX));
}

// Every argument register is loaded, whatever the count: the words above the operand stack are at worst the caller's.
static void interpret_invoke(Generator *generator, LinkUse use) {
    Assembler *assembler = generator->assembler;
    load_link(generator, use);
    check_named_interface_by_link(generator, 0);
    note_how_to_return(generator);
    count_arguments(assembler, use);
    emit_address(assembler, BITS_64, RDX, at_indexed(NO_REGISTER, RCX, 3, 0));
    emit_arithmetic(assembler, X64_SUB, BITS_64, TOP_REGISTER, in_register(RDX));
    copy_extra_arguments(assembler, at(TOP_REGISTER, 0), RCX, true);
    emit_load_arguments(assembler, at(TOP_REGISTER, 0));
    call_by_link(generator, use);
    interpreter_take_result(generator);
}

void template_invoke(Generator *generator, LinkUse use) {
    (compiling(generator) ? compile_invoke : interpret_invoke)(generator, use);
}

// Into RDX.
static void load_method_lock(Generator *generator) {
    Assembler *assembler = generator->assembler;
    const Method *method = generator->method;
    if (method) {
        emit_move(assembler, BITS_64, RDX,
                  method->access & ACC_STATIC ? at_absolute(method->holder->mirror, RELOCATION_ROOT) : at_local(0));
        return;
    }
    Label loaded = {0};
    emit_move(assembler, BITS_32, RBX, AT_FRAME(method));
    emit_move(assembler, BITS_64, RDX, at_local(0));
    emit_test_immediate(assembler, BITS_8, AT_MEMBER(RBX, Method, access), ACC_STATIC);
    emit_jump_short(assembler, IF_EQUAL, &loaded);
    emit_move(assembler, BITS_64, RDX, AT_MEMBER(RBX, Method, holder));
    emit_move(assembler, BITS_64, RDX, AT_MEMBER(RDX, Class, mirror));
    emit_move(assembler, BITS_64, RDX, at(RDX, 0));
    emit_label(assembler, &loaded);
}

void lock_method(Generator *generator) {
    Assembler *assembler = generator->assembler;
    if (compiling(generator) && !(generator->method->access & ACC_SYNCHRONIZED)) return;
    load_method_lock(generator);
    SlowPath *slow = SLOW_PATH(generator, RUNTIME_LOCK, from_register(RDX));
    emit_lock(assembler, RDX, RCX, &slow->entry);
    emit_label(assembler, &slow->resume);
    load_method_lock(generator); // it may have moved
    emit_store(assembler, BITS_64, AT_FRAME(locked), RDX);
}

// The result waits on the stack. The interpreter's `locked` is null in a method that is not synchronized.
void unlock_method(Generator *generator) {
    Assembler *assembler = generator->assembler;
    if (compiling(generator) && !(generator->method->access & ACC_SYNCHRONIZED)) return;
    stack_flush(generator);
    SlowPath *slow = SLOW_PATH(generator, RUNTIME_UNLOCK, from_register(RDX));
    emit_move(assembler, BITS_64, RDX, AT_FRAME(locked));
    emit_test(assembler, BITS_64, in_register(RDX), RDX);
    emit_jump(assembler, IF_EQUAL, &slow->resume);
    emit_store_immediate(assembler, BITS_64, AT_FRAME(locked), immediate(0));
    emit_unlock(assembler, RDX, RCX, &slow->entry);
    emit_label(assembler, &slow->resume);
}

void interpreter_pop_frame(Assembler *assembler) {
    emit_move(assembler, BITS_32, RBX, AT_FRAME(method));
    emit_move(assembler, BITS_32, R10, AT_MEMBER(RBX, Method, frame_size));
    emit_arithmetic(assembler, X64_ADD, BITS_64, RSP, in_register(R10));
}

static void leave_method(Generator *generator, Kind result, UNUSED const void *context) {
    Assembler *assembler = generator->assembler;
    if (result != KIND_VOID) pop_into(generator, result, RESULT_REGISTER);
    narrow_register(assembler, result, RESULT_REGISTER);
    if (!compiling(generator)) interpreter_pop_frame(assembler);
    emit_epilogue(assembler, compiling(generator) ? generator->method->frame_size : 0);
}

void template_return(Generator *generator) {
    unlock_method(generator);
    if (generator->opcode != OP_IRETURN) {
        leave_method(generator, popped_kind(generator), NULL);
        return;
    }
    if (!compiling(generator)) {
        emit_move(generator->assembler, BITS_32, RBX, AT_FRAME(method));
        emit_zero_extend(generator->assembler, RCX, BITS_8, AT_MEMBER(RBX, Method, result_kind));
    }
    for_kind(generator, compiling(generator) ? generator->method->result_kind : KIND_NONE, KIND_BOOLEAN, KIND_INT,
             leave_method, NULL);
}
