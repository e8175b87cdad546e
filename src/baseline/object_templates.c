// Arrays, fields, allocation, type checks and locks. A null reference is caught by the fault of its first access.
#include "baseline/templates.h"
#include "model/well_known.h"
#include "x64/barriers.h"

static void emit_barrier_before(Assembler *assembler, Kind kind, bool stores, Operand slot) {
    if (kind == KIND_REFERENCE) emit_barrier(assembler, stores ? BARRIER_MARKING : BARRIER_MOVING, slot, KEEP_SCALARS);
}

static void store_value(Assembler *assembler, Kind kind, Operand slot, Register value) {
    emit_store(assembler, object_model.element_shift[kind], slot, value);
    if (kind == KIND_REFERENCE) emit_store_barrier(assembler, slot, value);
}

static void prepare_stored_value(Assembler *assembler, Kind kind, Register value) {
    if (kind == KIND_REFERENCE) emit_encode_reference(assembler, value, value);
    if (kind == KIND_BOOLEAN) narrow_register(assembler, kind, value);
}

// Pops the index and the array, and checks both. The array is the operand's base.
static Operand pop_element(Generator *generator, Kind element) {
    Register index = pop_register(generator, KIND_INT), array = pop_register(generator, KIND_REFERENCE);
    Operand length = at(array, ARRAY_LENGTH_OFFSET);
    check_null_by_next_access(generator);
    emit_arithmetic(generator->assembler, X64_CMP, BITS_32, index, length);
    emit_jump(generator->assembler, IF_ABOVE_EQUAL,
              &SLOW_PATH(generator, RUNTIME_THROW_INDEX, from_register(index), from_operand(length))->entry);
    return at_indexed(array, index, object_model.element_shift[element], (int32_t)array_base(element));
}

void template_array_load(Generator *generator, Kind element) {
    Operand slot = pop_element(generator, element);
    emit_barrier_before(generator->assembler, element, false, slot);
    emit_load_value(generator->assembler, element, slot.base, slot);
    push_register(generator, element, slot.base);
}

static void check_array_store(Generator *generator, Register array, Register value) {
    Assembler *assembler = generator->assembler;
    Label done = {0};
    emit_test(assembler, BITS_64, in_register(value), value);
    emit_jump_short(assembler, IF_EQUAL, &done);
    emit_load_class(assembler, RBX, array);
    emit_load_class(assembler, RAX, value);
    emit_move(assembler, BITS_64, RBX, AT_MEMBER(RBX, Class, component));
    emit_dynamic_subtype_check(assembler, RAX, RBX, RCX);
    emit_jump(assembler, IF_NOT_EQUAL, &SLOW_PATH(generator, RUNTIME_THROW_ARRAY_STORE, from_register(value))->entry);
    emit_label(assembler, &done);
}

// bastore serves boolean arrays too, which keep only the low bit.
static void narrow_for_boolean_array(Assembler *assembler, Register array, Register value) {
    Label done = {0};
    emit_load_class(assembler, RAX, array);
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_8, AT_MEMBER(RAX, Class, element_kind), immediate(KIND_BOOLEAN));
    emit_jump_short(assembler, IF_NOT_EQUAL, &done);
    narrow_register(assembler, KIND_BOOLEAN, value);
    emit_label(assembler, &done);
}

void template_array_store(Generator *generator, Kind element) {
    if (element == KIND_REFERENCE) count_type(generator, 3);
    Register value = pop_register(generator, element);
    Operand slot = pop_element(generator, element);
    if (element == KIND_REFERENCE) check_array_store(generator, slot.base, value);
    if (element == KIND_BYTE) narrow_for_boolean_array(generator->assembler, slot.base, value);
    prepare_stored_value(generator->assembler, element, value);
    emit_barrier_before(generator->assembler, element, true, slot);
    store_value(generator->assembler, element, slot, value);
}

void template_array_length(Generator *generator) {
    Register array = pop_register(generator, KIND_REFERENCE);
    check_null_by_next_access(generator);
    emit_move(generator->assembler, BITS_32, array, at(array, ARRAY_LENGTH_OFFSET));
    push_register(generator, KIND_INT, array);
}

typedef struct FieldAccess {
    LinkUse use;
    const Field *field; // null if it is in RBX, with its offset in RDX
} FieldAccess;

static Register load_field_base(Generator *generator, const FieldAccess *access) {
    if (access->use & (LINK_GET_FIELD | LINK_PUT_FIELD)) return pop_register(generator, KIND_REFERENCE);
    Assembler *assembler = generator->assembler;
    Register mirror = take_register(generator);
    if (!access->field) {
        emit_move(assembler, BITS_64, mirror, AT_MEMBER(RBX, Field, holder));
        emit_move(assembler, BITS_64, mirror, AT_MEMBER(mirror, Class, mirror));
    }
    emit_move(assembler, BITS_64, mirror,
              access->field ? at_absolute(access->field->holder->mirror, RELOCATION_ROOT) : at(mirror, 0));
    return mirror;
}

static void fence_if_volatile(Assembler *assembler, const Field *field) {
    Label done = {0};
    if (!field) {
        emit_test_immediate(assembler, BITS_8, AT_MEMBER(RBX, Field, access), ACC_VOLATILE);
        emit_jump_short(assembler, IF_EQUAL, &done);
    }
    if (!field || field->access & ACC_VOLATILE) emit_full_fence(assembler);
    emit_label(assembler, &done);
}

static void access_field(Generator *generator, Kind kind, const void *context) {
    const FieldAccess *access = context;
    Assembler *assembler = generator->assembler;
    bool stores = access->use & (LINK_PUT_FIELD | LINK_PUT_STATIC);
    Register value = stores ? pop_register(generator, kind) : NO_REGISTER, base = load_field_base(generator, access);
    Operand slot = access->field ? at(base, (int32_t)access->field->offset) : at_indexed(base, RDX, 0, 0);
    if (stores) prepare_stored_value(assembler, kind, value);
    bool may_be_weak = emits_barriers() && kind == KIND_REFERENCE && access->use & LINK_GET_FIELD &&
                       (!access->field || field_is_referent(access->field));
    if (may_be_weak) { // the load overwrites its base
        emit_address(assembler, BITS_64, RDX, slot);
        slot = at(RDX, 0);
    }
    emit_barrier_before(assembler, kind, stores, slot);
    if (access->use & (LINK_GET_FIELD | LINK_PUT_FIELD)) check_null_by_next_access(generator);
    if (stores) {
        store_value(assembler, kind, slot, value);
        fence_if_volatile(assembler, access->field);
    } else {
        emit_load_value(assembler, kind, base, slot);
        if (may_be_weak) emit_weak_barrier(assembler, base, slot, KEEP_SCALARS);
        push_register(generator, kind, base);
    }
}

void template_field(Generator *generator, LinkUse use) {
    FieldAccess access = {use, from_low(load_link(generator, use).target)};
    Kind kind = KIND_NONE;
    if (compiling(generator))
        kind = kind_from_letter(
            *constant_descriptor(generator->flow->body.file, bytecode_constant(generator->method->code, generator->bci))
                 .bytes);
    else
        load_link_kind(generator);
    if (!access.field) emit_move(generator->assembler, BITS_32, RDX, AT_MEMBER(RBX, Field, offset));
    for_kind(generator, kind, KIND_BOOLEAN, KIND_REFERENCE, access_field, &access);
}

// A class that is known now, or else the one in RBX.
static Source class_source(const Class *class) {
    return class ? from_immediate(immediate_address(class, RELOCATION_CLASS)) : from_register(RBX);
}

void template_new(Generator *generator) {
    Assembler *assembler = generator->assembler;
    const Class *class = from_low(load_link(generator, LINK_NEW).target);
    stack_flush(generator);
    SlowPath *slow = SLOW_PATH(generator, RUNTIME_NEW_INSTANCE, class_source(class));
    if (class)
        emit_new_instance(assembler, RAX, class, RCX, &slow->entry);
    else
        emit_new_instance_dynamic(assembler, RAX, RBX, RCX, &slow->entry);
    emit_label(assembler, &slow->resume);
    push_register(generator, KIND_REFERENCE, RAX);
}

void template_new_array(Generator *generator) {
    Assembler *assembler = generator->assembler;
    const Class *component = NULL, *class = NULL;
    if (generator->opcode == OP_ANEWARRAY) {
        component = from_low(load_link(generator, LINK_CLASS).target);
        class = component ? component->array_class : NULL;
    } else if (compiling(generator)) {
        class = known_array_classes[generator->method->code[generator->bci + 1]];
    } else {
        load_operand(generator, RAX, 1, BITS_8, false);
        emit_move_wide(assembler, RBX, (uintptr_t)known_array_classes, RELOCATION_EXTERNAL);
        emit_move(assembler, BITS_64, RBX, at_indexed(RBX, RAX, 3, 0));
    }
    pop_into(generator, KIND_INT, RDX);
    stack_flush(generator);
    RuntimeCall call = class || generator->opcode == OP_NEWARRAY ? RUNTIME_NEW_ARRAY : RUNTIME_NEW_ARRAY_OF;
    SlowPath *slow = SLOW_PATH(generator, call, class_source(class ? class : component), from_register(RDX));
    if (class)
        emit_new_array(assembler, RAX, class, RDX, RCX, &slow->entry);
    else
        emit_jump(assembler, ALWAYS, &slow->entry);
    emit_label(assembler, &slow->resume);
    push_register(generator, KIND_REFERENCE, RAX);
}

// The lengths are popped but stay in their slots, where the runtime reads them.
void template_new_multi_array(Generator *generator) {
    Assembler *assembler = generator->assembler;
    const Class *class = from_low(load_link(generator, LINK_CLASS).target);
    Register dimensions = ARGUMENT_REGISTERS[1];
    stack_flush(generator);
    if (compiling(generator)) {
        unsigned count = generator->method->code[generator->bci + 3];
        generator->depth -= count;
        emit_move_constant(assembler, dimensions, count);
    } else {
        load_operand(generator, dimensions, 3, BITS_8, false);
        emit_address(assembler, BITS_64, RAX, at_indexed(NO_REGISTER, dimensions, 3, 0));
        emit_arithmetic(assembler, X64_SUB, BITS_64, TOP_REGISTER, in_register(RAX));
    }
    load_source(assembler, ARGUMENT_REGISTERS[0], class_source(class));
    emit_address(assembler, BITS_64, ARGUMENT_REGISTERS[2], at_stack_slot(generator, generator->depth));
    call_runtime(generator, RUNTIME_NEW_MULTI_ARRAY);
    push_register(generator, KIND_REFERENCE, RAX);
}

// Null passes a cast and is no instance, and does not resolve the class. In both cases the result is the zero that RDX
// holds.
void template_type_check(Generator *generator) {
    Assembler *assembler = generator->assembler;
    Label done = {0};
    count_type(generator, 1);
    const Class *class = from_low(ready_link(generator, LINK_CLASS).target);
    if (!class) stack_flush(generator);
    peek_into(generator, 1, RDX);
    emit_test(assembler, BITS_64, in_register(RDX), RDX);
    emit_jump(assembler, IF_EQUAL, &done);
    if (!class) {
        class = from_low(load_link(generator, LINK_CLASS).target);
        peek_into(generator, 1, RDX);
    }
    emit_load_class(assembler, RAX, RDX);
    if (class)
        emit_subtype_check(assembler, RAX, class, RCX);
    else
        emit_dynamic_subtype_check(assembler, RAX, RBX, RCX);
    if (generator->opcode == OP_CHECKCAST) {
        emit_jump(assembler, IF_NOT_EQUAL,
                  &SLOW_PATH(generator, RUNTIME_THROW_CLASS_CAST, from_register(RDX), class_source(class))->entry);
        emit_label(assembler, &done);
        return;
    }
    emit_move_constant(assembler, RDX, 0);
    emit_set_if(assembler, IF_EQUAL, RDX);
    emit_label(assembler, &done);
    pop_source(generator, KIND_REFERENCE);
    push_register(generator, KIND_INT, RDX);
}

void template_monitor(Generator *generator) {
    Assembler *assembler = generator->assembler;
    bool enters = generator->opcode == OP_MONITORENTER;
    pop_into(generator, KIND_REFERENCE, RDX);
    stack_flush(generator);
    check_null_by_next_access(generator);
    emit_test(assembler, BITS_32, at(RDX, 0), RAX);
    SlowPath *slow = SLOW_PATH(generator, enters ? RUNTIME_LOCK : RUNTIME_UNLOCK, from_register(RDX));
    (enters ? emit_lock : emit_unlock)(assembler, RDX, RCX, &slow->entry);
    emit_label(assembler, &slow->resume);
}
