// The model of the operand stack. A register is held by at most one entry.
#include "baseline/generator.h"

// The interpreter keeps the last three for itself.
static const Register STACK_REGISTERS[] = {RSI, RDI, R8, R9, R11, R12, LINKS_REGISTER, TOP_REGISTER, BYTECODE_REGISTER};
enum { SCRATCH_REGISTERS = 1 << RAX | 1 << RBX | 1 << RCX | 1 << RDX | 1 << R10 };

Operand at_stack_slot(const Generator *generator, unsigned depth) {
    if (compiling(generator)) return at_local(generator->method->max_locals + depth);
    return at(TOP_REGISTER, ((int32_t)depth - (int32_t)generator->top_depth) * (int32_t)sizeof(Value));
}

// For any entry but a constant.
static Operand entry_operand(const Generator *generator, unsigned depth) {
    const StackEntry *entry = &generator->stack[depth];
    if (entry->place == IN_REGISTER) return in_register(entry->number);
    return entry->place == IS_LOCAL ? at_local(entry->local) : at_stack_slot(generator, depth);
}

static void load_entry(Generator *generator, unsigned depth, Register target) {
    if (generator->stack[depth].place == IS_CONSTANT)
        emit_move_constant(generator->assembler, target, generator->stack[depth].constant);
    else
        emit_move(generator->assembler, BITS_64, target, entry_operand(generator, depth));
}

static void store_entry(Generator *generator, unsigned depth, Operand target) {
    const StackEntry *entry = &generator->stack[depth];
    if (entry->place == IS_CONSTANT && entry->constant == (int32_t)entry->constant) {
        emit_store_immediate(generator->assembler, BITS_64, target, immediate((int32_t)entry->constant));
        return;
    }
    Register value = entry->place == IN_REGISTER ? entry->number : R10;
    load_entry(generator, depth, value);
    emit_store(generator->assembler, BITS_64, target, value);
}

static void release_entry(Generator *generator, unsigned depth) {
    StackEntry *entry = &generator->stack[depth];
    if (entry->place == IN_REGISTER) generator->cached &= ~(1u << entry->number);
    entry->place = IN_SLOT;
}

static void spill_entry(Generator *generator, unsigned depth) {
    if (generator->stack[depth].place == IN_SLOT) return;
    store_entry(generator, depth, at_stack_slot(generator, depth));
    release_entry(generator, depth);
}

void stack_reset(Generator *generator, unsigned depth) {
    for (unsigned index = 0; index < depth; index++) generator->stack[index].place = IN_SLOT;
    generator->depth = generator->top_depth = depth;
    generator->cached = generator->reserved = 0;
}

void stack_flush(Generator *generator) {
    for (unsigned depth = 0; depth < generator->depth; depth++) spill_entry(generator, depth);
    if (!compiling(generator) && generator->top_depth != generator->depth)
        emit_address(generator->assembler, BITS_64, TOP_REGISTER, at_stack_slot(generator, generator->depth));
    generator->top_depth = generator->depth;
}

Register take_register(Generator *generator) {
    size_t count = COUNT_OF(STACK_REGISTERS) - (compiling(generator) ? 0 : 3);
    for (unsigned deepest = 0;; deepest++) {
        for (size_t index = 0; index < count; index++) {
            unsigned bit = 1u << STACK_REGISTERS[index];
            if ((generator->cached | generator->reserved) & bit) continue;
            generator->reserved |= bit;
            return STACK_REGISTERS[index];
        }
        CHECK(deepest < generator->depth);
        if (generator->stack[deepest].place == IN_REGISTER) spill_entry(generator, deepest);
    }
}

// Returns the depth of the value, whose entry stays readable until the next push.
static unsigned pop_entry(Generator *generator, Kind kind) {
    if (kind_slots(kind) == 2)
        release_entry(generator, generator->depth - 1); // a shuffle may have put it in a register
    generator->depth -= kind_slots(kind);
    const StackEntry *entry = &generator->stack[generator->depth];
    if (entry->place == IN_REGISTER) {
        generator->cached &= ~(1u << entry->number);
        generator->reserved |= 1u << entry->number;
    }
    return generator->depth;
}

static Register popped_in_register(Generator *generator, unsigned depth) {
    if (generator->stack[depth].place == IN_REGISTER) return generator->stack[depth].number;
    Register target = take_register(generator);
    load_entry(generator, depth, target);
    return target;
}

Register pop_register(Generator *generator, Kind kind) {
    return popped_in_register(generator, pop_entry(generator, kind));
}

Source pop_source(Generator *generator, Kind kind) {
    unsigned depth = pop_entry(generator, kind);
    const StackEntry *entry = &generator->stack[depth];
    if (entry->place != IS_CONSTANT) return from_operand(entry_operand(generator, depth));
    if (kind_slots(kind) == 1 || entry->constant == (int32_t)entry->constant)
        return from_immediate(immediate((int32_t)entry->constant));
    return from_register(popped_in_register(generator, depth));
}

void pop_into(Generator *generator, Kind kind, Register scratch) {
    load_entry(generator, pop_entry(generator, kind), scratch);
}

void peek_into(Generator *generator, unsigned slots_from_top, Register scratch) {
    load_entry(generator, generator->depth - slots_from_top, scratch);
}

void stack_forget_local(Generator *generator, unsigned index) {
    for (unsigned depth = 0; depth < generator->depth; depth++)
        if (generator->stack[depth].place == IS_LOCAL && generator->stack[depth].local == index)
            spill_entry(generator, depth);
}

void pop_into_local(Generator *generator, Kind kind, Operand local, unsigned index) {
    unsigned depth = pop_entry(generator, kind);
    stack_forget_local(generator, index);
    store_entry(generator, depth, local);
}

void pop_arguments(Generator *generator, unsigned slots) {
    unsigned first = generator->depth - slots;
    for (unsigned depth = 0; depth < first; depth++) spill_entry(generator, depth);
    for (unsigned slot = slots; slot--;) {
        unsigned depth = first + slot;
        if (slot >= REGISTER_ARGUMENT_SLOTS) {
            store_entry(generator, depth, at_thread_argument(slot));
        } else {
            Register target = ARGUMENT_REGISTERS[slot];
            for (unsigned other = first; other < depth; other++)
                if (generator->stack[other].place == IN_REGISTER && generator->stack[other].number == target)
                    spill_entry(generator, other);
            load_entry(generator, depth, target);
        }
        release_entry(generator, depth);
    }
    generator->depth = first;
}

static void push_entry(Generator *generator, Kind kind, StackEntry entry) {
    generator->stack[generator->depth++] = entry;
    if (kind_slots(kind) == 2) generator->stack[generator->depth++].place = IN_SLOT;
}

void push_register(Generator *generator, Kind kind, Register number) {
    if (SCRATCH_REGISTERS & 1u << number) {
        Register holder = compiling(generator) ? take_register(generator) : NO_REGISTER;
        if (holder == NO_REGISTER) {
            emit_store(generator->assembler, BITS_64, at_stack_slot(generator, generator->depth), number);
            push_entry(generator, kind, (StackEntry){.place = IN_SLOT});
            return;
        }
        emit_move(generator->assembler, BITS_64, holder, in_register(number));
        number = holder;
    }
    generator->cached |= 1u << number;
    push_entry(generator, kind, (StackEntry){.place = IN_REGISTER, .number = number});
}

void push_constant(Generator *generator, Kind kind, int64_t bits) {
    push_entry(generator, kind,
               (StackEntry){.place = IS_CONSTANT, .constant = kind_slots(kind) == 2 ? bits : (uint32_t)bits});
}

void push_local(Generator *generator, Kind kind, unsigned index) {
    push_entry(generator, kind, (StackEntry){.place = IS_LOCAL, .local = (uint16_t)index});
}

void stack_shuffle(Generator *generator, const char *popped, const char *pushed) {
    StackEntry values[4];
    for (size_t index = strlen(popped); index--;) {
        unsigned depth = pop_entry(generator, KIND_INT);
        values[index] = generator->stack[depth];
        if (*pushed && values[index].place == IN_SLOT)
            values[index] = (StackEntry){.place = IN_REGISTER, .number = popped_in_register(generator, depth)};
    }
    for (; *pushed; pushed++) {
        StackEntry value = values[*pushed - '0'];
        if (value.place != IN_REGISTER) {
            push_entry(generator, KIND_INT, value);
            continue;
        }
        Register holder = strchr(pushed + 1, *pushed) ? take_register(generator) : value.number;
        emit_move(generator->assembler, BITS_64, holder, in_register(value.number));
        push_register(generator, KIND_INT, holder);
    }
}

void load_source(Assembler *assembler, Register target, Source source) {
    if (source.is_immediate)
        emit_move_immediate(assembler, target, source.immediate);
    else
        emit_move(assembler, BITS_64, target, source.operand);
}

void apply_source(Assembler *assembler, Arithmetic operation, Width width, Register target, Source source) {
    if (source.is_immediate)
        emit_arithmetic_immediate(assembler, operation, width, in_register(target), source.immediate);
    else
        emit_arithmetic(assembler, operation, width, target, source.operand);
}
