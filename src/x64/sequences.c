#include "x64/sequences.h"

#include "x64/machine_stubs.h"

static void shift_left_to(Assembler *assembler, Register target, Register source, unsigned count) {
    if (count == 3 && target != source) {
        emit_address(assembler, BITS_64, target, at_indexed(NO_REGISTER, source, count, 0));
        return;
    }
    emit_move(assembler, BITS_64, target, in_register(source));
    if (count) emit_shift(assembler, X64_SHL, BITS_64, in_register(target), count);
}

static unsigned reference_shift(void) { return object_model.narrow_references ? object_model.reference_shift : 0; }

void emit_decode_reference(Assembler *assembler, Register target, Register source) {
    shift_left_to(assembler, target, source, reference_shift());
}

void emit_encode_reference(Assembler *assembler, Register target, Register source) {
    emit_move(assembler, BITS_64, target, in_register(source));
    if (reference_shift()) emit_shift(assembler, X64_SHR, BITS_64, in_register(target), reference_shift());
}

void emit_load_value(Assembler *assembler, Kind kind, Register target, Operand source) {
    Width width = object_model.element_shift[kind];
    if (kind == KIND_BYTE || kind == KIND_SHORT)
        emit_sign_extend(assembler, BITS_32, target, width, source);
    else
        emit_zero_extend(assembler, target, width, source);
    if (kind == KIND_REFERENCE) emit_decode_reference(assembler, target, target);
}

void emit_load_class_index(Assembler *assembler, Register target, Register object) {
    emit_load_class_index_at(assembler, target, at(object, 0));
}

void emit_load_class_index_at(Assembler *assembler, Register target, Operand header) {
    emit_move(assembler, BITS_32, target, operand_plus(header, 4));
    emit_shift(assembler, X64_SHR, BITS_32, in_register(target), HEADER_CLASS_SHIFT - 32);
}

void emit_load_class(Assembler *assembler, Register target, Register object) {
    emit_load_class_index(assembler, target, object);
    emit_shift(assembler, X64_SHL, BITS_32, in_register(target), CLASS_ALIGNMENT_SHIFT);
    if (!object_model.class_space_base) return;
    Immediate base = {(int32_t)object_model.class_space_base, RELOCATION_CLASS_SPACE};
    emit_arithmetic_immediate(assembler, X64_ADD, BITS_32, in_register(target), base);
}

// A line of the card table covers 32 KB of heap, so processors would fight over it if a dirty card were written again.
// The cards of young regions stay dirty, which makes the branch predictable.
void emit_store_barrier(Assembler *assembler, Operand slot, Register temporary) {
    emit_address(assembler, BITS_64, temporary, slot);
    emit_shift(assembler, X64_SHR, BITS_64, in_register(temporary), CARD_SHIFT);
    intptr_t bias = barrier_layout.card_table_bias;
    Operand card = at(temporary, 0);
    if (bias == (int32_t)bias) {
        card.displacement = (int32_t)bias;
        card.relocation = RELOCATION_CARD_TABLE;
    } else {
        emit_arithmetic(assembler, X64_ADD, BITS_64, temporary,
                        at_absolute(machine_stubs.card_table_bias, RELOCATION_METADATA));
    }
    Label dirty = {0};
    if (!barrier_layout.is_concurrent) { // or the card might be read before the store is visible, and then be cleaned
        emit_arithmetic_immediate(assembler, X64_CMP, BITS_8, card, immediate(CARD_DIRTY));
        emit_jump_short(assembler, IF_EQUAL, &dirty);
    }
    emit_store_immediate(assembler, BITS_8, card, immediate(CARD_DIRTY));
    emit_label(assembler, &dirty);
}

// From the supertype's hash to the address of its entry.
static void locate_secondary(Assembler *assembler, Register entry, Register class, Operand super) {
    emit_move(assembler, BITS_32, entry, operand_plus(super, offsetof(Class, hash)));
    emit_multiply(assembler, BITS_32, entry, AT_MEMBER(class, Class, secondary_multiplier));
    emit_shift(assembler, X64_SHR, BITS_32, in_register(entry), SECONDARY_HASH_SHIFT);
    emit_arithmetic(assembler, X64_AND, BITS_32, entry, AT_MEMBER(class, Class, secondary_mask));
    emit_arithmetic(assembler, X64_ADD, BITS_32, entry, AT_MEMBER(class, Class, secondaries));
}

// A subtype check that leaves `entry` pointing at the Secondary.
static void emit_find_secondary(Assembler *assembler, Register entry, Register class, const Class *super) {
    locate_secondary(assembler, entry, class, at_absolute(super, RELOCATION_CLASS));
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_32, AT_MEMBER(entry, Secondary, class),
                              immediate_address(super, RELOCATION_CLASS));
}

void emit_subtype_check(Assembler *assembler, Register class, const Class *super, Register temporary) {
    if (super->display_offset)
        emit_arithmetic_immediate(assembler, X64_CMP, BITS_32, at(class, super->display_offset),
                                  immediate_address(super, RELOCATION_CLASS));
    else
        emit_find_secondary(assembler, temporary, class, super);
}

void emit_dynamic_subtype_check(Assembler *assembler, Register class, Register super, Register temporary) {
    _Static_assert(offsetof(Secondary, class) == 0, "a Secondary is compared like a display entry");
    Label in_display = {0}, compare = {0};
    emit_zero_extend(assembler, temporary, BITS_8, AT_MEMBER(super, Class, display_offset));
    emit_test(assembler, BITS_32, in_register(temporary), temporary);
    emit_jump_short(assembler, IF_NOT_EQUAL, &in_display);
    locate_secondary(assembler, temporary, class, at(super, 0));
    emit_jump_short(assembler, ALWAYS, &compare);
    emit_label(assembler, &in_display);
    emit_arithmetic(assembler, X64_ADD, BITS_32, temporary, in_register(class));
    emit_label(assembler, &compare);
    emit_arithmetic(assembler, X64_CMP, BITS_32, super, at(temporary, 0));
}

void emit_call_selected(Assembler *assembler) {
    emit_call_indirect(assembler, AT_MEMBER(METHOD_REGISTER, Method, entry));
}

void emit_call_method(Assembler *assembler, const Method *method) {
    emit_move_immediate(assembler, METHOD_REGISTER, immediate_address(method, RELOCATION_METHOD));
    emit_call_selected(assembler);
}

static int32_t table_offset(const Method *method) { return method->dispatch_index * (int32_t)sizeof(LowPointer); }

void emit_select_virtual(Assembler *assembler, Register class, const Method *method) {
    emit_move(assembler, BITS_32, METHOD_REGISTER, operand_plus(AT_MEMBER(class, Class, vtable), table_offset(method)));
}

void emit_select_interface(Assembler *assembler, Register class, const Method *method, Label *not_implemented) {
    emit_find_secondary(assembler, METHOD_REGISTER, class, method->holder);
    emit_jump(assembler, IF_NOT_EQUAL, not_implemented);
    emit_move(assembler, BITS_32, METHOD_REGISTER, AT_MEMBER(METHOD_REGISTER, Secondary, methods));
    emit_move(assembler, BITS_32, METHOD_REGISTER, at(METHOD_REGISTER, table_offset(method)));
}

static void select_from(Assembler *assembler, Register table, int32_t offset) {
    emit_move(assembler, BITS_32, METHOD_REGISTER, AT_MEMBER(METHOD_REGISTER, Method, dispatch_index));
    emit_move(assembler, BITS_32, METHOD_REGISTER, at_indexed(table, METHOD_REGISTER, 2, offset));
}

void emit_select_virtual_dynamic(Assembler *assembler, Register class) {
    select_from(assembler, class, offsetof(Class, vtable));
}

void emit_select_interface_dynamic(Assembler *assembler, Register class, Register temporary, Label *not_implemented) {
    Operand interface = AT_MEMBER(METHOD_REGISTER, Method, holder);
    emit_move(assembler, BITS_32, temporary, interface);
    locate_secondary(assembler, temporary, class, at(temporary, 0));
    emit_move(assembler, BITS_32, class, interface);
    emit_arithmetic(assembler, X64_CMP, BITS_32, class, AT_MEMBER(temporary, Secondary, class));
    emit_jump(assembler, IF_NOT_EQUAL, not_implemented);
    emit_move(assembler, BITS_32, temporary, AT_MEMBER(temporary, Secondary, methods));
    select_from(assembler, temporary, 0);
}

void emit_call_leaf(Assembler *assembler, const void *function) {
    emit_move_wide(assembler, RAX, (uintptr_t)function, RELOCATION_EXTERNAL);
    emit_call_indirect(assembler, in_register(RAX));
}

void emit_poll(Assembler *assembler, Label *slow) {
    emit_arithmetic(assembler, X64_CMP, BITS_64, RSP, AT_THREAD(stack_limit));
    emit_jump(assembler, IF_BELOW_EQUAL, slow);
}

void emit_prologue(Assembler *assembler, uint32_t frame_size, uint32_t needed) {
    Register lowest = needed <= SMALL_FRAME_SIZE ? RSP : RAX;
    if (lowest != RSP) emit_address(assembler, BITS_64, lowest, at(RSP, -(int32_t)needed));
    emit_arithmetic(assembler, X64_CMP, BITS_64, lowest, AT_THREAD(stack_limit));
    emit_jump_stub(assembler, IF_BELOW_EQUAL, stubs.interpreter_entry);
    if (frame_size)
        emit_arithmetic_immediate(assembler, X64_SUB, BITS_64, in_register(RSP), immediate((int32_t)frame_size));
}

void emit_epilogue(Assembler *assembler, uint32_t frame_size) {
    if (frame_size)
        emit_arithmetic_immediate(assembler, X64_ADD, BITS_64, in_register(RSP), immediate((int32_t)frame_size));
    emit_return(assembler);
}

static void claim_up_to(Assembler *assembler, Register new_top, Label *slow) {
    emit_arithmetic(assembler, X64_CMP, BITS_64, new_top, AT_THREAD(mutator.end));
    emit_jump(assembler, IF_ABOVE, slow);
    emit_store(assembler, BITS_64, AT_THREAD(mutator.top), new_top);
}

void emit_header(Assembler *assembler, Operand object, const Class *class, uint32_t length, Register temporary) {
    emit_move_wide(assembler, temporary, class->prototype_header, RELOCATION_CLASS_HEADER);
    emit_store(assembler, BITS_64, object, temporary);
    if (length)
        emit_store_immediate(assembler, BITS_32, operand_plus(object, ARRAY_LENGTH_OFFSET), immediate((int32_t)length));
}

void emit_claim(Assembler *assembler, Register result, int32_t size, Register temporary, Label *slow) {
    emit_move(assembler, BITS_64, result, AT_THREAD(mutator.top));
    emit_address(assembler, BITS_64, temporary, at(result, size));
    claim_up_to(assembler, temporary, slow);
}

void emit_new_instance(Assembler *assembler, Register result, const Class *class, Register temporary, Label *slow) {
    emit_claim(assembler, result, (int32_t)class->instance_size, temporary, slow);
    emit_header(assembler, at(result, 0), class, 0, temporary);
}

void emit_new_instance_dynamic(Assembler *assembler, Register result, Register class, Register temporary, Label *slow) {
    emit_move(assembler, BITS_64, result, AT_THREAD(mutator.top));
    emit_move(assembler, BITS_32, temporary, AT_MEMBER(class, Class, instance_size));
    emit_arithmetic(assembler, X64_ADD, BITS_64, temporary, in_register(result));
    claim_up_to(assembler, temporary, slow);
    emit_move(assembler, BITS_64, temporary, AT_MEMBER(class, Class, prototype_header));
    emit_store(assembler, BITS_64, at(result, 0), temporary);
}

// A negative length is over 2 GB as an unsigned size, which no allocation buffer holds.
static void claim_array(Assembler *assembler, Register result, Kind element, Register length, Register temporary,
                        Label *slow) {
    emit_move(assembler, BITS_64, result, AT_THREAD(mutator.top));
    int32_t rounded_base = (int32_t)array_base(element) + (int32_t)object_alignment() - 1;
    emit_address(assembler, BITS_64, temporary,
                 at_indexed(result, length, object_model.element_shift[element], rounded_base));
    emit_arithmetic_immediate(assembler, X64_AND, BITS_64, in_register(temporary),
                              immediate(-(int32_t)object_alignment()));
    claim_up_to(assembler, temporary, slow);
}

void emit_new_array(Assembler *assembler, Register result, const Class *class, Register length, Register temporary,
                    Label *slow) {
    claim_array(assembler, result, class->element_kind, length, temporary, slow);
    emit_header(assembler, at(result, 0), class, 0, temporary);
    emit_store(assembler, BITS_32, at(result, ARRAY_LENGTH_OFFSET), length);
}

void emit_new_array_dynamic(Assembler *assembler, Register result, Register class, Register length, Register temporary,
                            Label *slow) {
    claim_array(assembler, result, KIND_REFERENCE, length, temporary, slow);
    emit_move(assembler, BITS_64, temporary, AT_MEMBER(class, Class, prototype_header));
    emit_store(assembler, BITS_64, at(result, 0), temporary);
    emit_store(assembler, BITS_32, at(result, ARRAY_LENGTH_OFFSET), length);
}

void emit_new_array_of_length(Assembler *assembler, Register result, const Class *class, uint32_t length,
                              Register temporary, Label *slow) {
    size_t size = array_size(class->element_kind, length);
    if (size > INT32_MAX) {
        emit_jump(assembler, ALWAYS, slow);
        return;
    }
    emit_claim(assembler, result, (int32_t)size, temporary, slow);
    emit_header(assembler, at(result, 0), class, length, temporary);
}

static Operand at_lock_stack(Register count, int above) {
    return at_indexed(THREAD_REGISTER, count, 3,
                      (int32_t)offsetof(Thread, lock_stack) + above * (int32_t)sizeof(Object *));
}

// Changes the lock bits from `from` to `to`, or goes to `slow`. Testing first spares an inflated lock the atomic
// instruction.
static void swap_lock_bits(Assembler *assembler, Register object, Register temporary, int from, int to, Label *slow) {
    emit_move(assembler, BITS_64, RAX, at(object, 0));
    emit_address(assembler, BITS_64, temporary, at(RAX, -from));
    emit_test_immediate(assembler, BITS_8, in_register(temporary), HEADER_LOCK_MASK);
    emit_jump(assembler, IF_NOT_EQUAL, slow);
    if (to) emit_arithmetic_immediate(assembler, X64_OR, BITS_64, in_register(temporary), immediate(to));
    emit_compare_exchange(assembler, BITS_64, at(object, 0), temporary);
    emit_jump(assembler, IF_NOT_EQUAL, slow);
}

void emit_lock(Assembler *assembler, Register object, Register temporary, Label *slow) {
    Label push = {0};
    emit_move(assembler, BITS_32, temporary, AT_THREAD(lock_count));
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_32, in_register(temporary), immediate(LOCK_STACK_CAPACITY));
    emit_jump(assembler, IF_ABOVE_EQUAL, slow);
    emit_arithmetic(assembler, X64_CMP, BITS_64, object, at_lock_stack(temporary, 0));
    emit_jump_short(assembler, IF_EQUAL, &push);
    swap_lock_bits(assembler, object, temporary, HEADER_UNLOCKED, HEADER_FAST_LOCKED, slow);
    emit_move(assembler, BITS_32, temporary, AT_THREAD(lock_count));
    emit_label(assembler, &push);
    emit_store(assembler, BITS_64, at_lock_stack(temporary, 1), object);
    emit_arithmetic_immediate(assembler, X64_ADD, BITS_32, in_register(temporary), immediate(1));
    emit_store(assembler, BITS_32, AT_THREAD(lock_count), temporary);
}

void emit_unlock(Assembler *assembler, Register object, Register temporary, Label *slow) {
    Label pop = {0};
    emit_move(assembler, BITS_32, temporary, AT_THREAD(lock_count));
    emit_arithmetic(assembler, X64_CMP, BITS_64, object, at_lock_stack(temporary, 0));
    emit_jump(assembler, IF_NOT_EQUAL, slow);
    emit_arithmetic(assembler, X64_CMP, BITS_64, object, at_lock_stack(temporary, -1));
    emit_jump_short(assembler, IF_EQUAL, &pop);
    swap_lock_bits(assembler, object, temporary, HEADER_FAST_LOCKED, HEADER_UNLOCKED, slow);
    emit_label(assembler, &pop);
    emit_arithmetic_immediate(assembler, X64_SUB, BITS_32, AT_THREAD(lock_count), immediate(1));
}

// The machine traps on the minimum divided by -1.
void emit_java_divide(Assembler *assembler, Width width, Register divisor) {
    Label general = {0}, done = {0};
    emit_arithmetic_immediate(assembler, X64_CMP, width, in_register(divisor), immediate(-1));
    emit_jump_short(assembler, IF_NOT_EQUAL, &general);
    emit_unary(assembler, X64_NEG, width, in_register(RAX));
    emit_move_constant(assembler, RDX, 0);
    emit_jump_short(assembler, ALWAYS, &done);
    emit_label(assembler, &general);
    emit_extend_accumulator(assembler, width);
    emit_unary(assembler, X64_IDIV, width, in_register(divisor));
    emit_label(assembler, &done);
}

void emit_ordinary_truncation(Assembler *assembler, Width width, Register target, Width from, FloatRegister source) {
    emit_float_truncate(assembler, width, target, from, in_float_register(source));
    // Only the minimum overflows when one is taken from it.
    emit_arithmetic_immediate(assembler, X64_CMP, width, in_register(target), immediate(1));
}

void emit_saturation(Assembler *assembler, Width width, Register target, Width from, FloatRegister source) {
    Label done = {0};
    emit_move_constant(assembler, target, 0);
    emit_float_compare(assembler, from, source, in_float_register(source));
    emit_jump_short(assembler, IF_PARITY, &done);
    emit_float_to_bits(assembler, from, target, source);
    emit_test(assembler, from, in_register(target), target);
    emit_move_constant(assembler, target, width == BITS_64 ? INT64_MAX : INT32_MAX);
    emit_jump_short(assembler, IF_NOT_NEGATIVE, &done);
    emit_unary(assembler, X64_NOT, width, in_register(target));
    emit_label(assembler, &done);
}

void emit_java_float_to_integer(Assembler *assembler, Width width, Register target, Width from, FloatRegister source) {
    Label done = {0};
    emit_ordinary_truncation(assembler, width, target, from, source);
    emit_jump_short(assembler, IF_NO_OVERFLOW, &done);
    emit_saturation(assembler, width, target, from, source);
    emit_label(assembler, &done);
}

void emit_java_float_compare(Assembler *assembler, Width width, Register target, FloatRegister left,
                             FloatRegister right, int unordered) {
    // NaN looks like "below", so the operands go in the order in which that is the answer for it.
    bool swapped = unordered > 0;
    emit_move_constant(assembler, target, 0);
    emit_float_compare(assembler, width, swapped ? right : left, in_float_register(swapped ? left : right));
    emit_set_if(assembler, IF_ABOVE, target);
    emit_arithmetic_immediate(assembler, X64_SBB, BITS_32, in_register(target), immediate(0));
    if (swapped) emit_unary(assembler, X64_NEG, BITS_32, in_register(target));
}

void emit_java_three_way(Assembler *assembler, Register target, Register temporary) {
    emit_set_if(assembler, IF_GREATER, target);
    emit_set_if(assembler, IF_LESS, temporary);
    emit_arithmetic(assembler, X64_SUB, BITS_8, target, in_register(temporary));
    emit_sign_extend(assembler, BITS_32, target, BITS_8, in_register(target));
}
