// An entry does for one signature what builtin_entry and call_jni, or downcall, do for all, on the same frame. Whatever
// is unusual sends it to builtin_entry before it has changed anything. It names no method, so all calls of one shape
// share it, and it is never freed.
//
// Below the frame are a return address, by which the frame is walked, and the C function's stack arguments. Java keeps
// nothing in registers across a call, so those that C keeps are the entry's own.
#include "x64/native_entries.h"

#include "base/hash_table.h"
#include "base/memory.h"
#include "model/method_body.h"
#include "model/well_known.h"
#include "runtime/safepoint.h"
#include "x64/barriers.h"
#include "x64/sequences.h"

#include <errno.h>
#include <string.h>

enum { STACK_ALIGNMENT = 16 };

// A JNI call keeps the thread's handles and local frames as it found them. A downcall has a second result.
static const Register CALLEE = R10, FIRST_RESULT = RBX, SECOND_RESULT = RBP;
static const Register OUTER_TOP = RBP, OUTER_FLOOR = R12, OUTER_BLOCK = R13, OUTER_FRAMES = R14;

typedef struct Entry {
    Assembler assembler;
    const Method *method;
    int32_t outgoing; // from the stack pointer to the frame
    bool is_in_frame[MAXIMUM_ARGUMENT_SLOTS];
    Label arrive, arrived, await, resumed;
} Entry;

static Entry new_entry(const Method *method, unsigned stack_count) {
    return (Entry){.method = method, .outgoing = (int32_t)align_up((stack_count + 1) * sizeof(Value), STACK_ALIGNMENT)};
}

#define AT_FRAME(entry, member) operand_plus(AT_MEMBER(RSP, LowerFrame, member), (entry)->outgoing)

static Operand at_slot(const Entry *entry, unsigned slot) {
    return operand_plus(AT_FRAME(entry, slots), (int32_t)(slot * sizeof(Value)));
}

static Operand incoming(unsigned slot) {
    return slot < REGISTER_ARGUMENT_SLOTS ? in_register(ARGUMENT_REGISTERS[slot]) : at_thread_argument(slot);
}

static void compare_with(Assembler *assembler, Width width, Operand operand, int32_t value) {
    emit_arithmetic_immediate(assembler, X64_CMP, width, operand, immediate(value));
}

static void move_stack(Assembler *assembler, int32_t bytes) { emit_address(assembler, BITS_64, RSP, at(RSP, bytes)); }

static void call_with_thread(Assembler *assembler, const void *function) {
    emit_move(assembler, BITS_64, RDI, in_register(THREAD_REGISTER));
    emit_call_leaf(assembler, function);
}

// The frame, and the stack arguments of the longest call, fit in the margin that a prologue may count on.
static void check_stack(Assembler *assembler) {
    emit_arithmetic(assembler, X64_CMP, BITS_64, RSP, AT_THREAD(stack_limit));
    emit_jump_stub(assembler, IF_BELOW_EQUAL, stubs.builtin_entry);
}

// These three change RAX.
static void copy_word(Assembler *assembler, Operand target, Operand source) {
    if (!source.is_register) emit_move(assembler, BITS_64, RAX, source);
    emit_store(assembler, BITS_64, target, source.is_register ? source.base : RAX);
}

static void keep_in_frame(Entry *entry, unsigned slot) {
    if (!entry->is_in_frame[slot]) copy_word(&entry->assembler, at_slot(entry, slot), incoming(slot));
    entry->is_in_frame[slot] = true;
}

// Of the arguments it gets the references, which a collector must find.
static void build_frame(Entry *entry) {
    Assembler *assembler = &entry->assembler;
    Label inside = {0};
    move_stack(assembler, -(int32_t)entry->method->frame_size - entry->outgoing);
    Kind kinds[MAXIMUM_ARGUMENT_SLOTS];
    for (unsigned slot = 0, count = method_argument_kinds(entry->method, kinds); slot < count; slot++)
        if (kinds[slot] == KIND_REFERENCE) keep_in_frame(entry, slot);
    emit_store(assembler, BITS_64, AT_FRAME(entry, method), METHOD_REGISTER); // and a bci of 0
    emit_store_immediate(assembler, BITS_64, AT_FRAME(entry, locked), immediate(0));
    emit_label(assembler, &inside);
    emit_address(assembler, BITS_32, RAX, at_label(NO_REGISTER, 0));
    refer_to_label(assembler, &inside);
    emit_store(assembler, BITS_64, at(RSP, entry->outgoing - (int32_t)sizeof(void *)), RAX);
    emit_address(assembler, BITS_64, RAX, at(RSP, entry->outgoing));
    emit_store(assembler, BITS_64, AT_THREAD(anchor.sp), RAX);
    emit_store_immediate(assembler, BITS_64, AT_THREAD(anchor.registers), immediate(0));
}

static void return_to_caller(Entry *entry) {
    emit_epilogue(&entry->assembler, entry->method->frame_size + (uint32_t)entry->outgoing);
}

static Operand argument_in(const Entry *entry, unsigned slot) {
    return entry->is_in_frame[slot] ? at_slot(entry, slot) : incoming(slot);
}

static bool is_floating_place(unsigned place) { return place >= PLACE_FLOATING && place < PLACE_STACK; }

static void put_in_place(Assembler *assembler, unsigned place, Operand value) {
    if (is_floating_place(place))
        emit_bits_to_float(assembler, BITS_64, (FloatRegister)(place - PLACE_FLOATING), value);
    else if (place >= PLACE_STACK)
        copy_word(assembler, at(RSP, (int32_t)((place - PLACE_STACK) * sizeof(Value))), value);
    else if (!value.is_register || value.base != C_ARGUMENTS[place])
        emit_move(assembler, BITS_64, C_ARGUMENTS[place], value);
}

// Gives what C gets for an argument. It may change `scratch`, and no other register.
typedef Operand Conversion(Entry *entry, NativeArgument argument, Register scratch);

// The argument among the others that is still in the register where one of them must go, if any.
static const NativeArgument *occupant(const Entry *entry, const NativeArgument *arguments, unsigned count,
                                      unsigned index) {
    for (unsigned other = 0; other < count; other++) {
        Operand source = argument_in(entry, arguments[other].slot);
        if (other != index && source.is_register && source.base == C_ARGUMENTS[arguments[index].place])
            return &arguments[other];
    }
    return NULL;
}

// The general registers are filled last, each when it is free. A circle is broken through the frame.
static void pass_arguments(Entry *entry, const NativeArgument *arguments, unsigned count, Conversion *convert) {
    NativeArgument waiting[NATIVE_GENERAL_ARGUMENTS];
    unsigned left = 0;
    for (const NativeArgument *each = arguments; each < arguments + count; each++) {
        if (each->place < PLACE_FLOATING)
            waiting[left++] = *each;
        else if (each->place < PLACE_TARGET)
            put_in_place(&entry->assembler, each->place, convert(entry, *each, RAX));
    }
    for (; left; left--) {
        unsigned index = 0;
        while (index < left - 1 && occupant(entry, waiting, left, index)) index++;
        const NativeArgument *in_the_way = occupant(entry, waiting, left, index);
        if (in_the_way) keep_in_frame(entry, in_the_way->slot);
        NativeArgument next = waiting[index];
        put_in_place(&entry->assembler, next.place, convert(entry, next, C_ARGUMENTS[next.place]));
        waiting[index] = waiting[left - 1];
    }
}

// These two are thread_enter_safe, which keeps C's arguments and CALLEE, and thread_leave_safe, which keeps what C
// does.
static void enter_safe(Entry *entry) {
    Assembler *assembler = &entry->assembler;
    emit_store_immediate(assembler, BITS_32, AT_THREAD(is_safe), immediate(true));
    compare_with(assembler, BITS_8, AT_THREAD(must_stop), false);
    emit_jump(assembler, IF_NOT_EQUAL, &entry->arrive);
    emit_label(assembler, &entry->arrived);
}

static void leave_safe(Entry *entry) {
    _Static_assert(offsetof(Thread, omits_fence) == offsetof(Thread, must_stop) + 1, "one comparison tests both");
    Assembler *assembler = &entry->assembler;
    emit_store_immediate(assembler, BITS_32, AT_THREAD(is_safe), immediate(false));
    compare_with(assembler, BITS_16, AT_THREAD(must_stop), true << 8 | false);
    emit_jump(assembler, IF_NOT_EQUAL, &entry->await);
    emit_label(assembler, &entry->resumed);
}

static void leave_safe_slowly(Thread *thread) { thread_leave_safe(thread); }

static void arrive_with_arguments(Assembler *assembler) {
    enum { CALLEE_PLACE = PLACE_STACK, SIZE = (CALLEE_PLACE + 2) * sizeof(Value) };
    _Static_assert(SIZE % STACK_ALIGNMENT == 0, "C needs an aligned stack");
    move_stack(assembler, -SIZE);
    for (int32_t place = 0; place <= CALLEE_PLACE; place++) {
        Operand saved = at(RSP, place * (int32_t)sizeof(Value));
        if (is_floating_place(place))
            emit_float_store(assembler, BITS_64, saved, (FloatRegister)(place - PLACE_FLOATING));
        else
            emit_store(assembler, BITS_64, saved, place == CALLEE_PLACE ? CALLEE : C_ARGUMENTS[place]);
    }
    call_with_thread(assembler, safepoint_arrive);
    for (int32_t place = 0; place < CALLEE_PLACE; place++)
        put_in_place(assembler, place, at(RSP, place * (int32_t)sizeof(Value)));
    emit_move(assembler, BITS_64, CALLEE, at(RSP, CALLEE_PLACE * sizeof(Value)));
    move_stack(assembler, SIZE);
}

static void emit_transition_paths(Entry *entry) {
    Assembler *assembler = &entry->assembler;
    emit_label(assembler, &entry->arrive);
    arrive_with_arguments(assembler);
    emit_jump(assembler, ALWAYS, &entry->arrived);
    emit_label(assembler, &entry->await);
    call_with_thread(assembler, leave_safe_slowly);
    emit_jump(assembler, ALWAYS, &entry->resumed);
}

// As value_from_native does.
static void convert_result(Assembler *assembler, Kind kind) {
    Operand bits = in_register(FIRST_RESULT);
    Label null = {0};
    switch (kind) {
    case KIND_BOOLEAN:
        emit_move_constant(assembler, RESULT_REGISTER, 0);
        emit_test(assembler, BITS_8, bits, FIRST_RESULT);
        return emit_set_if(assembler, IF_NOT_EQUAL, RESULT_REGISTER);
    case KIND_BYTE: return emit_sign_extend(assembler, BITS_32, RESULT_REGISTER, BITS_8, bits);
    case KIND_CHAR: return emit_zero_extend(assembler, RESULT_REGISTER, BITS_16, bits);
    case KIND_SHORT: return emit_sign_extend(assembler, BITS_32, RESULT_REGISTER, BITS_16, bits);
    case KIND_INT:
    case KIND_FLOAT: return emit_move(assembler, BITS_32, RESULT_REGISTER, bits);
    case KIND_REFERENCE:
        if (emits_barriers()) {
            _Static_assert(RESULT_REGISTER == RAX, "C returns it there"); // NOLINT(misc-redundant-expression)
            emit_move(assembler, BITS_64, C_ARGUMENTS[0], bits);
            return emit_call_leaf(assembler, native_reference_load);
        }
        emit_move(assembler, BITS_64, RESULT_REGISTER, bits);
        emit_test(assembler, BITS_64, bits, FIRST_RESULT);
        emit_jump_short(assembler, IF_EQUAL, &null);
        emit_move(assembler, BITS_64, RESULT_REGISTER, at(FIRST_RESULT, 0));
        return emit_label(assembler, &null);
    default: return emit_move(assembler, BITS_64, RESULT_REGISTER, bits);
    }
}

// Sharing. Two entries are the same if their instructions were, before they were placed.

typedef struct SharedEntry {
    const void *start;
    uint32_t size;
    uint8_t instructions[];
} SharedEntry;

static Mutex entries_lock;
static HashTable entries = {.category = MEMORY_JNI};

static bool has_instructions(const void *item, const void *key) {
    const SharedEntry *shared = item;
    const Assembler *assembler = key;
    return shared->size == assembler->size && !memcmp(shared->instructions, assembler->bytes, shared->size);
}

static const void *place_or_share(Assembler *assembler) {
    emit_breakpoint(assembler); // keeps the last return address inside the code
    uint32_t hash = hash_bytes(assembler->bytes, assembler->size);
    void *data;
    mutex_lock(&entries_lock);
    SharedEntry *shared = hash_table_find(&entries, hash, has_instructions, assembler);
    Code *code = shared ? NULL : assembler_place(assembler, CODE_BUILTIN, sizeof *shared + assembler->size, &data);
    if (code) {
        shared = data;
        *shared = (SharedEntry){code->start, assembler->size};
        memcpy(shared->instructions, assembler->bytes, assembler->size);
        hash_table_insert(&entries, hash, shared);
        code->name = "native entry";
        code_publish(code);
    }
    mutex_unlock(&entries_lock);
    assembler_release(assembler);
    return shared ? shared->start : NULL;
}

// JNI.

static void open_native_scope(Assembler *assembler) {
    emit_move(assembler, BITS_64, OUTER_TOP, AT_THREAD(handles.top));
    emit_move(assembler, BITS_64, OUTER_FLOOR, AT_THREAD(handles.floor));
    emit_move(assembler, BITS_64, OUTER_BLOCK, AT_THREAD(handles.block));
    emit_move(assembler, BITS_64, OUTER_FRAMES, AT_THREAD(native.local_frames));
    emit_store(assembler, BITS_64, AT_THREAD(handles.floor), OUTER_TOP);
    emit_store_immediate(assembler, BITS_64, AT_THREAD(native.local_frames), immediate(0));
}

static void close_native_scope(Assembler *assembler) {
    emit_store(assembler, BITS_64, AT_THREAD(handles.top), OUTER_TOP);
    emit_store(assembler, BITS_64, AT_THREAD(handles.floor), OUTER_FLOOR);
    emit_store(assembler, BITS_64, AT_THREAD(handles.block), OUTER_BLOCK);
    emit_store(assembler, BITS_64, AT_THREAD(native.local_frames), OUTER_FRAMES);
}

// The class's handle must fit in the block, and need no barrier.
static void check_class_handle(Assembler *assembler) {
    emit_move(assembler, BITS_64, RAX, AT_THREAD(handles.top));
    emit_arithmetic(assembler, X64_SUB, BITS_64, RAX, AT_THREAD(handles.block));
    compare_with(assembler, BITS_64, in_register(RAX), offsetof(HandleBlock, slots[HANDLE_BLOCK_SLOTS]));
    emit_jump_stub(assembler, IF_EQUAL, stubs.builtin_entry);
    if (!emits_barriers()) return;
    emit_barrier_test(assembler, BARRIER_MARKING | BARRIER_CLEANING);
    emit_jump_stub(assembler, IF_NOT_EQUAL, stubs.builtin_entry);
}

static void make_class_handle(Assembler *assembler) {
    emit_move(assembler, BITS_64, RAX, AT_MEMBER(METHOD_REGISTER, Method, holder));
    emit_move(assembler, BITS_64, RAX, AT_MEMBER(RAX, Class, mirror));
    emit_move(assembler, BITS_64, RAX, at(RAX, 0));
    emit_store(assembler, BITS_64, at(OUTER_TOP, 0), RAX);
    emit_address(assembler, BITS_64, RAX, at(OUTER_TOP, sizeof(Object *)));
    emit_store(assembler, BITS_64, AT_THREAD(handles.top), RAX);
}

// A reference's handle is its slot in the frame.
static Operand convert_for_jni(Entry *entry, NativeArgument argument, Register scratch) {
    Assembler *assembler = &entry->assembler;
    Operand value = argument_in(entry, argument.slot);
    if (!argument.is_reference) return value;
    emit_address(assembler, BITS_64, scratch, value);
    compare_with(assembler, BITS_64, value, 0);
    emit_move_if(assembler, IF_EQUAL, BITS_64, scratch, value);
    return in_register(scratch);
}

const void *make_jni_entry(const Method *method, const JniBinding *binding) {
    Entry entry = new_entry(method, binding->stack_count);
    Assembler *assembler = &entry.assembler;
    Label untidy = {0}, tidy = {0};
    bool is_static = method->access & ACC_STATIC;
    check_stack(assembler);
    emit_move(assembler, BITS_64, CALLEE, AT_MEMBER(METHOD_REGISTER, Method, native_binding));
    emit_move(assembler, BITS_64, CALLEE, AT_MEMBER(CALLEE, JniBinding, function));
    emit_test(assembler, BITS_64, in_register(CALLEE), CALLEE);
    emit_jump_stub(assembler, IF_EQUAL, stubs.builtin_entry);
    if (is_static) check_class_handle(assembler);

    build_frame(&entry);
    pass_arguments(&entry, binding->arguments, binding->count, convert_for_jni);
    open_native_scope(assembler);
    if (is_static) make_class_handle(assembler);
    emit_address(assembler, BITS_64, C_ARGUMENTS[0], AT_THREAD(native));
    emit_address(assembler, BITS_64, C_ARGUMENTS[1], is_static ? at(OUTER_TOP, 0) : at_slot(&entry, 0));
    enter_safe(&entry);
    emit_call_indirect(assembler, in_register(CALLEE));
    if (kind_is_floating(method->result_kind))
        emit_float_to_bits(assembler, BITS_64, FIRST_RESULT, XMM0);
    else
        emit_move(assembler, BITS_64, FIRST_RESULT, in_register(RAX));
    leave_safe(&entry);

    emit_move(assembler, BITS_64, RAX, AT_THREAD(native.local_frames));
    emit_arithmetic(assembler, X64_OR, BITS_64, RAX, AT_THREAD(pending_exception));
    emit_jump(assembler, IF_NOT_EQUAL, &untidy);
    emit_label(assembler, &tidy);
    convert_result(assembler, method->result_kind); // a handle keeps its value until another is made
    close_native_scope(assembler);
    return_to_caller(&entry);

    emit_label(assembler, &untidy);
    call_with_thread(assembler, local_frames_pop_all);
    compare_with(assembler, BITS_64, AT_THREAD(pending_exception), 0);
    emit_jump(assembler, IF_EQUAL, &tidy);
    close_native_scope(assembler);
    move_stack(assembler, entry.outgoing);
    emit_call_stub(assembler, machine_stubs.unwind);
    emit_transition_paths(&entry);
    return place_or_share(assembler);
}

// Downcalls.

static Operand convert_for_downcall(Entry *entry, NativeArgument argument, Register scratch) {
    if (!argument.is_reference) return argument_in(entry, argument.slot);
    emit_move(&entry->assembler, BITS_64, scratch, at_slot(entry, argument.slot));
    emit_arithmetic(&entry->assembler, X64_ADD, BITS_64, scratch, at_slot(entry, argument.slot + 1u));
    return in_register(scratch);
}

// An offset from a reference, and what is needed after the call.
static void keep_downcall_arguments(Entry *entry, const Downcall *call) {
    for (const NativeArgument *each = call->arguments; each < call->arguments + call->argument_count; each++) {
        if (each->is_reference) keep_in_frame(entry, each->slot + 1u);
        if (each->place == PLACE_CAPTURED_STATE || each->place == PLACE_RETURN_BUFFER) keep_in_frame(entry, each->slot);
    }
}

static void load_from_place(Entry *entry, Register target, const Downcall *call, unsigned place) {
    for (const NativeArgument *each = call->arguments; each < call->arguments + call->argument_count; each++)
        if (each->place == place)
            emit_move(&entry->assembler, BITS_64, target, convert_for_downcall(entry, *each, target));
}

// Downcalls of different shapes may share their linkToNative, which starts at the entry of one of them.
static void go_to_own_entry(Entry *entry) {
    Assembler *assembler = &entry->assembler;
    Label start = {0}, own = {0};
    emit_label(assembler, &start);
    emit_move(assembler, BITS_64, RAX, incoming(entry->method->argument_slots - 1u));
    emit_move(assembler, BITS_64, RAX, at(RAX, (int32_t)known_offsets[OFFSET_NATIVE_ENTRY_POINT_STUB]));
    emit_move(assembler, BITS_64, RAX, AT_MEMBER(RAX, Downcall, entry));
    emit_address(assembler, BITS_32, R10, at_label(NO_REGISTER, 0));
    refer_to_label(assembler, &start);
    emit_arithmetic(assembler, X64_CMP, BITS_64, RAX, in_register(R10));
    emit_jump_short(assembler, IF_EQUAL, &own);
    emit_jump_indirect(assembler, in_register(RAX));
    emit_label(assembler, &own);
}

static void take_downcall_results(Assembler *assembler, ReturnRegisters returns) {
    unsigned general = 0, floating = 0;
    for (unsigned index = 0; index < returns.count; index++) {
        Register target = index ? SECOND_RESULT : FIRST_RESULT;
        if (returns.is_floating[index])
            emit_float_to_bits(assembler, BITS_64, target, (FloatRegister)floating++);
        else
            emit_move(assembler, BITS_64, target, in_register(general++ ? RDX : RAX));
    }
}

static void capture_errno(int *captured) { *captured = errno; }

const void *make_downcall_entry(const Method *method, const Downcall *call) {
    Entry entry = new_entry(method, call->stack_count);
    Assembler *assembler = &entry.assembler;
    go_to_own_entry(&entry);
    check_stack(assembler);
    build_frame(&entry);
    keep_downcall_arguments(&entry, call);
    load_from_place(&entry, CALLEE, call, PLACE_TARGET);
    pass_arguments(&entry, call->arguments, call->argument_count, convert_for_downcall);
    if (!call->is_critical) enter_safe(&entry);
    emit_move_constant(assembler, RAX, NATIVE_FLOATING_ARGUMENTS); // for a variadic callee
    emit_call_indirect(assembler, in_register(CALLEE));
    take_downcall_results(assembler, call->returns);
    if (call->captures_errno) {
        load_from_place(&entry, C_ARGUMENTS[0], call, PLACE_CAPTURED_STATE);
        emit_call_leaf(assembler, capture_errno);
    }
    if (!call->is_critical) leave_safe(&entry);

    if (call->has_return_buffer) {
        load_from_place(&entry, RAX, call, PLACE_RETURN_BUFFER);
        emit_store(assembler, BITS_64, at(RAX, 0), FIRST_RESULT);
        emit_store(assembler, BITS_64, at(RAX, (int32_t)return_buffer_offset(call->returns, 1)), SECOND_RESULT);
    }
    convert_result(assembler, call->result_kind);
    return_to_caller(&entry);
    if (!call->is_critical) emit_transition_paths(&entry);
    return place_or_share(assembler);
}
