// Where operands lie, the pool of constants, and copies between places.
#include "opt/x64_emitter.h"

#include "opt/parallel_move.h"
#include "opt/x64_vector.h"

enum {
    POOL_TAG = 1 << 30, // in an address of a constant, until the pool has its place
    // Below sp, where a signal handler does not write.
    SCRATCH_OFFSET = -8,
    BORROWED_REGISTER_OFFSET = -16,
    VECTOR_SCRATCH_OFFSET = BORROWED_REGISTER_OFFSET - LARGEST_VECTOR,
};

Operand at_pooled(Emitter *emitter, const uint64_t *words, uint32_t count) {
    // Its first word tells where to start looking, unless that is 0.
    void **first = words[0] ? hash_table_slot(&emitter->pool_starts, (void *)(uintptr_t)words[0]) : NULL;
    if (first && !*first) *first = (void *)((uintptr_t)emitter->pool.count + 1);
    uint32_t index = first ? (uint32_t)(uintptr_t)*first - 1 : 0;
    while (index + count <= emitter->pool.count &&
           memcmp(emitter->pool.items + index, words, count * sizeof *words) != 0)
        index++;
    if (index + count > emitter->pool.count) {
        index = emitter->pool.count;
        for (uint32_t word = 0; word < count; word++) VECTOR_PUSH(&emitter->pool, words[word]);
    }
    return operand_plus(at_label(NO_REGISTER, 0), (int32_t)(POOL_TAG + index * sizeof *words));
}

static Operand at_constant(Emitter *emitter, const Node *constant) {
    if (constant->operation != IR_OBJECT) return at_pooled(emitter, &(uint64_t){(uint64_t)constant->bits}, 1);
    constant->object->embedded = true;
    return at_absolute(constant->object->slot, RELOCATION_ROOT);
}

static Operand at_location(Emitter *emitter, const Variable *variable, Location location) {
    switch (location.kind) {
    case LOCATION_REGISTER: return in_number(location.number);
    case LOCATION_SLOT: return at_slot(location.number);
    case LOCATION_ARGUMENT: return at_thread_argument(location.number);
    case LOCATION_CONSTANT: return at_constant(emitter, variable->constant);
    default: return at(RSP, variable->kind == KIND_VECTOR ? VECTOR_SCRATCH_OFFSET : SCRATCH_OFFSET);
    }
}

static Register address_register(const Emitter *emitter, int use) {
    if (use >= 0) return (Register)emitter->instruction->base.uses[use].location;
    return use == NO_USE ? NO_REGISTER : use == BASE_THREAD ? THREAD_REGISTER : RSP;
}

Operand address_of(const Emitter *emitter, const Source *source) {
    Operand address = at_indexed(address_register(emitter, source->base), address_register(emitter, source->index),
                                 source->scale, source->value.value);
    address.relocation = source->value.relocation;
    if (source->base == BASE_LOWER_FRAME)
        address.displacement += (int32_t)(emitter->frame_size - emitter->lir->graph->method->frame_size);
    return address;
}

Operand operand_at(Emitter *emitter, unsigned index) {
    const Source *source = source_at(emitter, index);
    if (source->form == SOURCE_USE) {
        const Use *use = use_at(emitter, index);
        return at_location(emitter, use->variable, location_of(use->variable, use->location));
    }
    const Instruction *instruction = &emitter->instruction->base;
    emitter->access_offset = emitter->assembler->size;
    if (instruction->null_check && !emitter->is_draft)
        site_builder_add_trap(&emitter->sites, emitter->assembler->size + 1, instruction, instruction->null_check,
                              LESSON_RECOMPILE);
    return address_of(emitter, source);
}

// Copies. In a slot an int is zero-extended, and the upper half of a float is anything.

static void emit_constant(Emitter *emitter, Register target, const Node *constant, bool may_change_flags) {
    Assembler *assembler = emitter->assembler;
    if (constant->operation == IR_OBJECT)
        emit_move(assembler, BITS_64, target, at_constant(emitter, constant));
    else if (constant->operation == IR_CLASS)
        emit_move_immediate(assembler, target, immediate_address(constant->class, RELOCATION_CLASS));
    else if (constant->operation == IR_METHOD)
        emit_move_immediate(assembler, target, immediate_address(constant->method, RELOCATION_METHOD));
    else if (constant->bits == 0 && may_change_flags)
        emit_arithmetic(assembler, X64_XOR, BITS_32, target, in_register(target));
    else
        emit_move_constant(assembler, target,
                           kind_slots(constant->kind) == 2 ? constant->bits : (uint32_t)constant->bits);
}

static void copy_to_register(Emitter *emitter, Copy copy, bool may_change_flags) {
    Assembler *assembler = emitter->assembler;
    const Variable *variable = copy.variable;
    Width width = kind_width(variable->kind);
    Register target = in_number(copy.to.number).base;
    bool from_floating = copy.from.kind == LOCATION_REGISTER && copy.from.number >= BANK_SIZE;
    if (copy.from.kind == LOCATION_REGISTER && copy.from.number == copy.to.number) return;
    if (copy.to.number >= BANK_SIZE) {
        FloatRegister floating = (FloatRegister)target;
        if (copy.from.kind == LOCATION_CONSTANT && variable->constant->bits == 0)
            emit_float_arithmetic(assembler, X64_FLOAT_XOR, width, floating, floating, in_float_register(floating));
        else
            emit_float_move(assembler, width, floating, at_location(emitter, variable, copy.from));
    } else if (copy.from.kind == LOCATION_CONSTANT) {
        emit_constant(emitter, target, variable->constant, may_change_flags);
    } else if (from_floating) {
        emit_float_to_bits(assembler, width, target, (FloatRegister)in_number(copy.from.number).base);
    } else {
        emit_move(assembler, width, target, at_location(emitter, variable, copy.from));
    }
}

static void copy_vector(Emitter *emitter, Copy copy) {
    Assembler *assembler = emitter->assembler;
    unsigned size = emitter->lir->vector_size;
    Operand target = at_location(emitter, copy.variable, copy.to),
            source = at_location(emitter, copy.variable, copy.from);
    if (target.is_register || source.is_register) return emit_vector_move(assembler, size, target, source);
    emit_store(assembler, BITS_64, at(RSP, BORROWED_REGISTER_OFFSET), RAX);
    for (int32_t offset = 0; offset < (int32_t)size; offset += sizeof(Value)) {
        emit_move(assembler, BITS_64, RAX, operand_plus(source, offset));
        emit_store(assembler, BITS_64, operand_plus(target, offset), RAX);
    }
    emit_move(assembler, BITS_64, RAX, at(RSP, BORROWED_REGISTER_OFFSET));
}

static void emit_copy(void *context, Copy copy, RegisterSet spare) {
    Emitter *emitter = context;
    Assembler *assembler = emitter->assembler;
    const Variable *variable = copy.variable;
    if (variable->kind == KIND_VECTOR) return copy_vector(emitter, copy);
    if (copy.to.kind == LOCATION_REGISTER) return copy_to_register(emitter, copy, true);

    Operand target = at_location(emitter, variable, copy.to);
    if (copy.from.kind == LOCATION_REGISTER) {
        Register source = in_number(copy.from.number).base;
        if (copy.from.number < BANK_SIZE) return emit_store(assembler, BITS_64, target, source);
        if (copy.to.kind != LOCATION_ARGUMENT || variable->kind == KIND_DOUBLE)
            return emit_float_store(assembler, BITS_64, target, (FloatRegister)source);
    }
    const Node *constant = variable->constant;
    if (constant && constant->operation == IR_CONSTANT && (uint64_t)constant->bits <= INT32_MAX)
        return emit_store_immediate(assembler, BITS_64, target, immediate((int32_t)constant->bits));

    spare &= emitter->lir->allocatable[0];
    Register through = spare ? (Register)__builtin_ctz(spare) : RAX;
    if (!spare) emit_store(assembler, BITS_64, at(RSP, BORROWED_REGISTER_OFFSET), through);
    copy_to_register(emitter, (Copy){variable, copy.from, {LOCATION_REGISTER, through}}, true);
    emit_store(assembler, BITS_64, target, through);
    if (!spare) emit_move(assembler, BITS_64, through, at(RSP, BORROWED_REGISTER_OFFSET));
}

static Copy copy_of_move(const Move *move) {
    return (Copy){move->source, location_of(move->source, move->from), location_of(move->target, move->to)};
}

void emit_moves_before(Emitter *emitter, const Instruction *instruction) {
    for (const Move *move = instruction->moves; move; move = move->next) emit_copy(emitter, copy_of_move(move), 0);
}

void emit_edge_moves(Emitter *emitter, const LirBlock *block) {
    if (!block->edge_moves) return;
    VECTOR(Copy) copies = {.arena = emitter->lir->arena};
    for (const Move *move = block->edge_moves; move; move = move->next) VECTOR_PUSH(&copies, copy_of_move(move));
    RegisterSet preserved = lir_successor(emitter->lir, block, 0)->entry->occupied;
    parallel_move(emitter->lir, copies.items, copies.count, preserved, emit_copy, emitter);
}

void emit_transfers(Emitter *emitter) {
    const Instruction *instruction = &emitter->instruction->base;
    Copy copies[MAXIMUM_ARGUMENT_SLOTS + 1];
    for (unsigned index = 0; index < instruction->use_count; index++) {
        const Use *use = &instruction->uses[index];
        unsigned target = emitter->instruction->targets[index];
        copies[index] = (Copy){use->variable, location_of(use->variable, use->location), {LOCATION_REGISTER, target}};
        if (target >= REGISTER_COUNT) copies[index].to = (Location){LOCATION_ARGUMENT, target - REGISTER_COUNT};
    }
    parallel_move(emitter->lir, copies, instruction->use_count, ~instruction->clobbers, emit_copy, emitter);
}

void copy_source(Emitter *emitter, unsigned number, unsigned index) {
    if (!is_immediate_source(emitter, index)) {
        const Use *use = use_at(emitter, index);
        copy_to_register(emitter,
                         (Copy){use->variable, location_of(use->variable, use->location), {LOCATION_REGISTER, number}},
                         false);
    } else if (emitter->instruction->width == BITS_64 && !source_at(emitter, index)->value.relocation) {
        emit_move_constant(emitter->assembler, (Register)number, source_at(emitter, index)->value.value);
    } else {
        emit_move_immediate(emitter->assembler, (Register)number, source_at(emitter, index)->value);
    }
}

void emit_store_of(Emitter *emitter, Width width, Operand target, unsigned index) {
    if (is_immediate_source(emitter, index))
        emit_store_immediate(emitter->assembler, width, target, source_at(emitter, index)->value);
    else
        emit_store(emitter->assembler, width, target, register_at(emitter, index));
}

void emit_pool(Emitter *emitter) {
    Assembler *assembler = emitter->assembler;
    if (!emitter->pool.count) return;
    emit_align(assembler, sizeof(uint64_t));
    for (uint32_t index = 0; index < assembler->relocation_count; index++) {
        if (assembler->relocations[index].kind != RELOCATION_INTERNAL) continue;
        uint8_t *field = assembler->bytes + assembler->relocations[index].offset;
        uint32_t address;
        memcpy(&address, field, sizeof address);
        if (address >= POOL_TAG) address += assembler->size - POOL_TAG;
        memcpy(field, &address, sizeof address);
    }
    emit_data(assembler, emitter->pool.items, emitter->pool.count * sizeof(uint64_t));
}
