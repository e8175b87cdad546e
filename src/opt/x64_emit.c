// Writes the code: the blocks in their order, then the slow paths and the exits of guards, then constants and jump
// tables. Spill slots count up from sp. For a loop entry the lower frame stays above them.
//
// The code is written twice. The draft has no sites, long forward jumps and the most padding, so a jump that could be
// short in it can be short in the end.
//
// Return points are at least a patch apart from each other, and from the end.
#include "opt/x64_instruction.h"

#include "base/flags.h"
#include "opt/graph.h"
#include "opt/parallel_move.h"
#include "opt/site_builder.h"
#include "opt/x64_vector.h"
#include "x64/barriers.h"
#include "x64/cpu.h"

enum {
    MAXIMUM_CODE_SIZE = 1 << 22,
    POOL_TAG = 1 << 30, // in an address of a constant, until the pool has its place
    LOOP_ALIGNMENT = 16,
    SHORTEST_CALL = 2,
    // Below sp, where a signal handler does not write.
    SCRATCH_OFFSET = -8,
    BORROWED_REGISTER_OFFSET = -16,
    VECTOR_SCRATCH_OFFSET = BORROWED_REGISTER_OFFSET - LARGEST_VECTOR,
};

typedef enum DetourKind {
    DETOUR_RUNTIME,
    DETOUR_BARRIER,
    DETOUR_TRAP,
    DETOUR_STRESS_TRAP,
    DETOUR_STRESS_RETURN,
    DETOUR_TABLE
} DetourKind;

// What an instruction keeps out of line.
typedef struct Detour {
    DetourKind kind;
    const LirBlock *block;
    const MachineInstruction *instruction;
    Label entry, resume;
} Detour;

typedef struct Handler {
    uint32_t site;
    const LirBlock *block;
} Handler;

typedef struct DraftJump {
    uint32_t end;
    const Label *target;
} DraftJump;

typedef struct Emitter {
    Lir *lir;
    Assembler *assembler;
    SiteBuilder sites;
    uint32_t frame_size;
    uint32_t stack_needed; // by the frame, or by what it may be deoptimised into
    Label *labels;         // by block
    const LirBlock *block;
    const MachineInstruction *instruction;
    uint32_t access_offset; // of the last instruction with an address
    uint32_t free_offset;   // the end of the patch of the last return point
    VECTOR(Detour *) detours;
    VECTOR(Handler) handlers;
    VECTOR(uint64_t) pool;
    bool is_draft;
    VECTOR(DraftJump) jumps;
    uint32_t jump_count; // so far, after the draft
} Emitter;

// Operands.

static Operand at_slot(uint32_t slot) { return at(RSP, (int32_t)(slot * sizeof(Value))); }
static Operand in_number(unsigned number) { return in_register((Register)(number % BANK_SIZE)); }
static Width width_of(const Variable *variable) {
    return variable->kind == KIND_INT || variable->kind == KIND_FLOAT ? BITS_32 : BITS_64;
}

static Operand at_pooled(Emitter *emitter, const uint64_t *words, uint32_t count) {
    uint32_t index = 0;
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

static const Source *source_at(const Emitter *emitter, unsigned index) { return &emitter->instruction->sources[index]; }
static const Use *use_at(const Emitter *emitter, unsigned index) {
    return &emitter->instruction->base.uses[source_at(emitter, index)->base];
}
static bool is_immediate_source(const Emitter *emitter, unsigned index) {
    return source_at(emitter, index)->form == SOURCE_IMMEDIATE;
}
// IN_MEMORY unless the source is a variable in a register.
static unsigned location_at(const Emitter *emitter, unsigned index) {
    return source_at(emitter, index)->form == SOURCE_USE ? use_at(emitter, index)->location : IN_MEMORY;
}
static Register register_at(const Emitter *emitter, unsigned index) {
    return in_number(location_at(emitter, index)).base;
}
static FloatRegister float_register_at(const Emitter *emitter, unsigned index) {
    return (FloatRegister)register_at(emitter, index);
}

static Register address_register(const Emitter *emitter, int use) {
    if (use >= 0) return (Register)emitter->instruction->base.uses[use].location;
    return use == NO_USE ? NO_REGISTER : use == BASE_THREAD ? THREAD_REGISTER : RSP;
}

static Lesson lesson_of(const Node *guard) { return guard->trap.keeps_code ? LESSON_RECORD : LESSON_RECOMPILE; }

static Operand address_of(const Emitter *emitter, const Source *source) {
    Operand address = at_indexed(address_register(emitter, source->base), address_register(emitter, source->index),
                                 source->scale, source->value.value);
    address.relocation = source->value.relocation;
    if (source->base == BASE_LOWER_FRAME)
        address.displacement += (int32_t)(emitter->frame_size - emitter->lir->graph->method->frame_size);
    return address;
}

// The very next thing emitted must be the instruction that uses the operand, since it may be the null check.
static Operand operand_at(Emitter *emitter, unsigned index) {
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
    Width width = width_of(variable);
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

static void emit_edge_moves(Emitter *emitter, const LirBlock *block) {
    if (!block->edge_moves) return;
    VECTOR(Copy) copies = {.arena = emitter->lir->arena};
    for (const Move *move = block->edge_moves; move; move = move->next) VECTOR_PUSH(&copies, copy_of_move(move));
    RegisterSet preserved = lir_successor(emitter->lir, block, 0)->entry.occupied;
    parallel_move(emitter->lir, copies.items, copies.count, preserved, emit_copy, emitter);
}

static void emit_transfers(Emitter *emitter) {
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

// Leaves the flags alone.
static void copy_source(Emitter *emitter, unsigned number, unsigned index) {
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

// Arithmetic.

// Puts one of the two sources in the result register, and gives the other's index. The second can be there already only
// if the operation commutes, or if both are the same.
static unsigned prepare_two_operands(Emitter *emitter) {
    unsigned result = emitter->instruction->base.result_register;
    if (location_at(emitter, 1) == result && location_at(emitter, 0) != result) return 0;
    copy_source(emitter, result, 0);
    return 1;
}

static void apply_arithmetic(Emitter *emitter, Arithmetic operation, Width width, Register target, unsigned index) {
    if (is_immediate_source(emitter, index))
        emit_arithmetic_immediate(emitter->assembler, operation, width, in_register(target),
                                  source_at(emitter, index)->value);
    else
        emit_arithmetic(emitter->assembler, operation, width, target, operand_at(emitter, index));
}

static void emit_integer_binary(Emitter *emitter, Arithmetic operation, Width width, Register result) {
    unsigned left = location_at(emitter, 0), right = location_at(emitter, 1);
    if (operation == X64_ADD && left != IN_MEMORY && left != result && right != result) {
        Operand sum = at_indexed((Register)left, right == IN_MEMORY ? NO_REGISTER : (Register)right, 0, 0);
        if (is_immediate_source(emitter, 1)) {
            sum.displacement = source_at(emitter, 1)->value.value;
            sum.relocation = source_at(emitter, 1)->value.relocation;
        }
        if (is_immediate_source(emitter, 1) || right != IN_MEMORY)
            return emit_address(emitter->assembler, width, result, sum);
    }
    unsigned other = prepare_two_operands(emitter);
    // A mask that is not negative clears the upper half at either width.
    if (operation == X64_AND && is_immediate_source(emitter, other) && source_at(emitter, other)->value.value >= 0)
        width = BITS_32;
    apply_arithmetic(emitter, operation, width, result, other);
}

static void emit_product(Emitter *emitter, Width width, Register result) {
    Assembler *assembler = emitter->assembler;
    if (is_immediate_source(emitter, 1) && !is_immediate_source(emitter, 0))
        return emit_multiply_immediate(assembler, width, result, operand_at(emitter, 0), source_at(emitter, 1)->value);
    unsigned other = prepare_two_operands(emitter);
    if (is_immediate_source(emitter, other))
        emit_multiply_immediate(assembler, width, result, in_register(result), source_at(emitter, other)->value);
    else
        emit_multiply(assembler, width, result, operand_at(emitter, other));
}

static void emit_division(Emitter *emitter, Division division, Width width) {
    Assembler *assembler = emitter->assembler;
    copy_source(emitter, RAX, 0);
    if (division == DIVIDE_ANY) return emit_java_divide(assembler, width, register_at(emitter, 1));
    if (division == DIVIDE_SIGNED)
        emit_extend_accumulator(assembler, width);
    else
        emit_arithmetic(assembler, X64_XOR, BITS_32, RDX, in_register(RDX));
    emit_unary(assembler, division == DIVIDE_SIGNED ? X64_IDIV : X64_DIV, width, operand_at(emitter, 1));
}

static void emit_any_shift(Emitter *emitter, Shift shift, Width width, Register result) {
    Assembler *assembler = emitter->assembler;
    if (is_immediate_source(emitter, 1)) {
        unsigned count = (unsigned)source_at(emitter, 1)->value.value, source = location_at(emitter, 0);
        if (shift == X64_SHL && count == 1 && source != IN_MEMORY)
            return emit_address(assembler, width, result, at_indexed((Register)source, (Register)source, 0, 0));
        copy_source(emitter, result, 0);
        emit_shift(assembler, shift, width, in_register(result), count);
    } else if (emitter->instruction->base.clobbers) {
        copy_source(emitter, RCX, 1);
        copy_source(emitter, result, 0);
        emit_shift_by_cl(assembler, shift, width, in_register(result));
    } else {
        emit_shift_by(assembler, shift, width, result, operand_at(emitter, 0), register_at(emitter, 1));
    }
}

static void emit_float_binary(Emitter *emitter, FloatArithmetic operation, Width width, FloatRegister result) {
    FloatRegister left = cpu_features.avx ? float_register_at(emitter, 0) : result;
    unsigned other = cpu_features.avx ? 1 : prepare_two_operands(emitter);
    emit_float_arithmetic(emitter->assembler, operation, width, result, left, operand_at(emitter, other));
}

// Vectors.

static void emit_vector_operation(Emitter *emitter) {
    const MachineInstruction *instruction = emitter->instruction;
    const Node *node = instruction->base.node;
    VectorOperands operands = {in_number(instruction->base.result_register).base, .mask_source = instruction->variant};
    for (unsigned index = 0; index < instruction->source_count; index++)
        operands.sources[index] = operand_at(emitter, index);
    if (node->operation == IR_VECTOR && node->vector.operation == VECTOR_PATTERN) {
        uint64_t words[LARGEST_VECTOR / sizeof(uint64_t)];
        vector_pattern_fill(node, (uint8_t *)words);
        operands.sources[0] = at_pooled(emitter, words, lir_vector_slots(emitter->lir));
    }
    emitter->access_offset = emit_vector_node(emitter->assembler, node, &operands);
}

// Stubs keep only the low 8 bytes of a floating register, so a slow path keeps its vectors in the frame.
static void move_saved_vectors(Emitter *emitter, bool saves) {
    const Instruction *instruction = &emitter->instruction->base;
    FOR_EACH_REGISTER(number, instruction->vectors) {
        Operand slot = at_slot(saved_vector_slot(emitter->lir, instruction, number));
        emit_vector_move(emitter->assembler, emitter->lir->vector_size, saves ? slot : in_number(number),
                         saves ? in_number(number) : slot);
    }
}

static void save_vectors(Emitter *emitter) {
    move_saved_vectors(emitter, true);
    if (emitter->instruction->base.flags & INSTRUCTION_AFTER_VECTORS) emit_clear_upper_halves(emitter->assembler);
}

static void restore_vectors(Emitter *emitter) { move_saved_vectors(emitter, false); }

static bool leaves_method(const MachineInstruction *instruction) {
    MachineOpcode opcode = instruction->opcode;
    return instruction->base.flags & INSTRUCTION_CALLS ||
           (opcode == MACHINE_CALL_LEAF && instruction->base.node->function) || opcode == MACHINE_RETURN ||
           opcode == MACHINE_UNWIND;
}

// Code without AVX runs slowly unless the upper halves of the registers have been cleared. This finds where they may
// not be, and makes room for the vectors of slow paths. The second round takes in the back edges.
static void plan_for_vectors(Lir *lir) {
    bool *ends_after_vectors = ARENA_NEW_ARRAY(lir->arena, bool, lir->graph->blocks.count);
    unsigned most_saved = 0;
    for (unsigned round = 0; round < 2; round++) FOR_EACH_LIR_BLOCK(block, lir) {
            bool is_after = false;
            FOR_EACH_IN(predecessor, block->block->predecessors) is_after |= ends_after_vectors[predecessor->index];
            for (Instruction *instruction = block->first; instruction; instruction = instruction->next) {
                is_after |= instruction->vectors && lir->vector_size > VECTOR_BLOCK;
                if (is_after) instruction->flags |= INSTRUCTION_AFTER_VECTORS;
                if (leaves_method((const MachineInstruction *)instruction)) is_after = false;
                if (instruction->states[0])
                    most_saved = MAXIMUM(most_saved, (unsigned)__builtin_popcount(instruction->vectors));
            }
            ends_after_vectors[block->block->index] = is_after;
        }
    lir->vector_area = lir->slot_count;
    lir->slot_count += most_saved * lir_vector_slots(lir);
}

// Tests.

static void emit_flags(Emitter *emitter) {
    const MachineInstruction *instruction = emitter->instruction;
    Assembler *assembler = emitter->assembler;
    Width width = instruction->test_width;
    if (instruction->test >= TEST_FLOAT)
        return emit_float_compare(assembler, width, float_register_at(emitter, 0), operand_at(emitter, 1));
    if (!is_immediate_source(emitter, 1)) {
        if (instruction->test == TEST_BITS)
            return emit_test(assembler, width, operand_at(emitter, 1), register_at(emitter, 0));
        return emit_arithmetic(assembler, X64_CMP, width, register_at(emitter, 0), operand_at(emitter, 1));
    }
    Immediate value = source_at(emitter, 1)->value;
    Operand left = operand_at(emitter, 0);
    if (instruction->test == TEST_BITS)
        emit_test_immediate(assembler, (uint32_t)value.value <= UINT8_MAX ? BITS_8 : width, left, value.value);
    else if (left.is_register && value.value == 0)
        emit_test(assembler, width, left, left.base);
    else
        emit_arithmetic_immediate(assembler, X64_CMP, width, left, value);
}

static void jump(Emitter *emitter, Condition condition, Label *target) {
    Assembler *assembler = emitter->assembler;
    if (label_is_bound(target)) return emit_jump(assembler, condition, target);
    if (emitter->is_draft) {
        emit_jump(assembler, condition, target);
        return VECTOR_PUSH(&emitter->jumps, (DraftJump){assembler->size, target});
    }
    const DraftJump *draft = &emitter->jumps.items[emitter->jump_count++];
    (label_offset(draft->target) - draft->end <= INT8_MAX ? emit_jump_short : emit_jump)(assembler, condition, target);
}

// After emit_flags.
static void jump_if(Emitter *emitter, bool outcome, Label *target) {
    Assembler *assembler = emitter->assembler;
    Condition condition =
        outcome ? emitter->instruction->condition : condition_negated(emitter->instruction->condition);
    Label unordered = {0};
    if (emitter->instruction->test == TEST_FLOAT_EQUALITY) {
        if (condition == IF_EQUAL)
            emit_jump_short(assembler, IF_PARITY, &unordered);
        else
            jump(emitter, IF_PARITY, target);
    }
    jump(emitter, condition, target);
    emit_label(assembler, &unordered);
}

static void emit_selection(Emitter *emitter) {
    const MachineInstruction *instruction = emitter->instruction;
    unsigned result = instruction->base.result_register;
    bool has_first = location_at(emitter, 2) == result;
    unsigned other = has_first ? 3 : 2;
    emit_flags(emitter);
    if (!has_first) copy_source(emitter, result, 3);
    if (result < BANK_SIZE && instruction->test != TEST_FLOAT_EQUALITY && !is_immediate_source(emitter, other)) {
        Condition condition = has_first ? condition_negated(instruction->condition) : instruction->condition;
        return emit_move_if(emitter->assembler, condition, instruction->width, (Register)result,
                            operand_at(emitter, other));
    }
    Label *done = ARENA_NEW(emitter->lir->arena, Label);
    jump_if(emitter, has_first, done);
    copy_source(emitter, result, other);
    emit_label(emitter->assembler, done);
}

// Calls and detours.

static Detour *add_detour(Emitter *emitter, DetourKind kind) {
    Detour *detour = ARENA_NEW(emitter->lir->arena, Detour);
    *detour = (Detour){kind, emitter->block, emitter->instruction, {0}, {0}};
    VECTOR_PUSH(&emitter->detours, detour);
    return detour;
}

// Some states hold only if their guard fails: a leaf that reports success has done its work, and the operand of a
// pruned branch is a stand-in that goes the other way.
static bool may_fail_needlessly(const Node *guard) {
    return guard->inputs[0]->operation != IR_CALL_LEAF && guard->trap.reason != TRAP_UNREACHED;
}

static void emit_stress_chance(Emitter *emitter, DetourKind kind) {
    if (!flags.StressDeoptimize) return;
    emit_arithmetic_immediate(emitter->assembler, X64_SUB, BITS_32, AT_THREAD(stress_countdown), immediate(1));
    emit_jump(emitter->assembler, IF_NEGATIVE, &add_detour(emitter, kind)->entry);
}

static void pad_to(Emitter *emitter, uint32_t offset) {
    if (emitter->assembler->size < offset) emit_no_operation(emitter->assembler, offset - emitter->assembler->size);
}

static void leave_room_in_draft(Emitter *emitter, unsigned bytes) {
    if (emitter->is_draft) emit_no_operation(emitter->assembler, bytes);
}

static void note_return_point(Emitter *emitter) {
    if (emitter->is_draft) return;
    uint32_t offset = emitter->assembler->size;
    CHECK(offset >= emitter->free_offset);
    emitter->free_offset = offset + DEOPTIMIZE_PATCH_SIZE;
    site_builder_add_return_point(&emitter->sites, offset, emitter->block, &emitter->instruction->base);
}

static void emit_any_call(Emitter *emitter) {
    const MachineInstruction *instruction = emitter->instruction;
    emit_transfers(emitter);
    if (instruction->opcode == MACHINE_CALL) {
        pad_to(emitter, emitter->free_offset - MINIMUM(emitter->free_offset, (uint32_t)SHORTEST_CALL));
        leave_room_in_draft(emitter, DEOPTIMIZE_PATCH_SIZE - SHORTEST_CALL);
        emit_call_selected(emitter->assembler);
    } else {
        emit_call_stub(emitter->assembler, stubs.runtime[instruction->variant]);
    }
    note_return_point(emitter);
    if (instruction->base.node->next->operation == IR_CATCH && !emitter->is_draft)
        VECTOR_PUSH(&emitter->handlers,
                    (Handler){emitter->sites.sites.count - 1, lir_successor(emitter->lir, emitter->block, 1)});
    emit_stress_chance(emitter, DETOUR_STRESS_RETURN);
}

static const Class *class_source(const Emitter *emitter) {
    return from_low((LowPointer)source_at(emitter, 0)->value.value);
}

static void emit_group_headers(Emitter *emitter, const AllocationGroup *group, Register first, Register temporary) {
    Operand object = at(first, 0);
    for (const GroupMember *member = group->members; member < group->members + group->count; member++) {
        emit_header(emitter->assembler, object, member->class, member->length, temporary);
        object = operand_plus(object, (int32_t)member->size);
    }
}

static void emit_fast_path(Emitter *emitter) {
    const MachineInstruction *instruction = emitter->instruction;
    Assembler *assembler = emitter->assembler;
    Detour *slow = add_detour(emitter, DETOUR_RUNTIME);
    Register result = instruction->base.result_register, temporary = instruction->base.temporaries[0];
    // A slow path may find its code invalidated: an allocation then runs again, and a lock has been taken.
    if (instruction->base.result) emit_stress_chance(emitter, DETOUR_STRESS_RETURN);
    switch (instruction->opcode) {
    case MACHINE_NEW_INSTANCE:
        if (is_immediate_source(emitter, 0))
            emit_new_instance(assembler, result, class_source(emitter), temporary, &slow->entry);
        else
            emit_new_instance_dynamic(assembler, result, register_at(emitter, 0), temporary, &slow->entry);
        break;
    case MACHINE_NEW_ARRAY:
        if (!is_immediate_source(emitter, 0))
            emit_new_array_dynamic(assembler, result, register_at(emitter, 0), register_at(emitter, 1), temporary,
                                   &slow->entry);
        else if (is_immediate_source(emitter, 1))
            emit_new_array_of_length(assembler, result, class_source(emitter),
                                     (uint32_t)source_at(emitter, 1)->value.value, temporary, &slow->entry);
        else
            emit_new_array(assembler, result, class_source(emitter), register_at(emitter, 1), temporary, &slow->entry);
        break;
    case MACHINE_NEW_GROUP:
        emit_claim(assembler, result, (int32_t)instruction->base.node->group->size, temporary, &slow->entry);
        break;
    case MACHINE_LOCK: emit_lock(assembler, register_at(emitter, 0), temporary, &slow->entry); break;
    case MACHINE_UNLOCK: emit_unlock(assembler, register_at(emitter, 0), temporary, &slow->entry); break;
    default: emit_poll(assembler, &slow->entry); break;
    }
    emit_label(assembler, &slow->resume);
    if (instruction->opcode == MACHINE_POLL || instruction->opcode == MACHINE_LOCK)
        emit_stress_chance(emitter, DETOUR_STRESS_RETURN);
    if (instruction->opcode == MACHINE_NEW_GROUP)
        emit_group_headers(emitter, instruction->base.node->group, result, temporary);
}

static void emit_store_of(Emitter *emitter, Width width, Operand target, unsigned index) {
    if (is_immediate_source(emitter, index))
        emit_store_immediate(emitter->assembler, width, target, source_at(emitter, index)->value);
    else
        emit_store(emitter->assembler, width, target, register_at(emitter, index));
}

static void emit_slow_path(Emitter *emitter, Label *resume) {
    static const RuntimeCall CALLS[] = {[MACHINE_NEW_INSTANCE] = RUNTIME_NEW_INSTANCE,
                                        [MACHINE_NEW_ARRAY] = RUNTIME_NEW_ARRAY,
                                        [MACHINE_NEW_GROUP] = RUNTIME_NEW_ARRAY,
                                        [MACHINE_LOCK] = RUNTIME_LOCK,
                                        [MACHINE_UNLOCK] = RUNTIME_UNLOCK,
                                        [MACHINE_POLL] = RUNTIME_POLL};
    const MachineInstruction *instruction = emitter->instruction;
    Assembler *assembler = emitter->assembler;
    for (unsigned index = 0; index < instruction->source_count; index++)
        emit_store_of(emitter, BITS_64, at_thread_argument(index), index);
    save_vectors(emitter);
    emit_call_stub(assembler, stubs.runtime_preserving[CALLS[instruction->opcode]]);
    note_return_point(emitter);
    restore_vectors(emitter);
    if (instruction->base.result)
        emit_move(assembler, BITS_64, instruction->base.result_register, at_thread_argument(0));
    // The runtime has made an array, which the group takes over.
    if (instruction->opcode == MACHINE_NEW_GROUP)
        emit_store_immediate(assembler, BITS_32, at(instruction->base.result_register, ARRAY_LENGTH_OFFSET),
                             immediate(0));
    emit_jump(assembler, ALWAYS, resume);
}

static KeptWidth kept_width(const Emitter *emitter) { return emitter->lir->vector_size ? KEEP_VECTORS : KEEP_SCALARS; }

static void enter_barriers(Emitter *emitter) {
    Detour *slow = add_detour(emitter, DETOUR_BARRIER);
    emit_barrier_test(emitter->assembler, emitter->instruction->barriers);
    emit_jump(emitter->assembler, IF_NOT_EQUAL, &slow->entry);
    emit_label(emitter->assembler, &slow->resume);
}

// Most loads find nothing to heal, and learn that without a call.
static void emit_barrier_path(Emitter *emitter, Label *resume) {
    const MachineInstruction *instruction = emitter->instruction;
    Assembler *assembler = emitter->assembler;
    if (instruction->opcode == MACHINE_LOAD) {
        emit_move(assembler, reference_width(), instruction->base.result_register, operand_at(emitter, 0));
        emit_condemned_test(assembler, instruction->base.result_register);
        emit_jump(assembler, IF_EQUAL, resume);
    }
    emit_barrier_call(assembler, instruction->barriers, address_of(emitter, source_at(emitter, 0)),
                      kept_width(emitter));
    emit_jump(assembler, ALWAYS, resume);
}

static void emit_trap(Emitter *emitter, Lesson lesson) {
    const Instruction *instruction = &emitter->instruction->base;
    save_vectors(emitter);
    emit_call_stub(emitter->assembler, stubs.deoptimize);
    if (!emitter->is_draft)
        site_builder_add_trap(&emitter->sites, emitter->assembler->size, instruction, instruction->node, lesson);
}

static Label *label_of(const Emitter *emitter, const LirBlock *block) {
    return &emitter->labels[block->destination - emitter->lir->blocks];
}

static void emit_detour(Emitter *emitter, Detour *detour) {
    const Node *node = detour->instruction->base.node;
    emitter->block = detour->block;
    emitter->instruction = detour->instruction;
    if (detour->kind == DETOUR_TABLE) emit_align(emitter->assembler, sizeof(LowPointer));
    emit_label(emitter->assembler, &detour->entry);
    switch (detour->kind) {
    case DETOUR_RUNTIME: return emit_slow_path(emitter, &detour->resume);
    case DETOUR_BARRIER: return emit_barrier_path(emitter, &detour->resume);
    case DETOUR_TRAP: return emit_trap(emitter, lesson_of(node));
    case DETOUR_STRESS_TRAP: return emit_trap(emitter, LESSON_NONE);
    case DETOUR_STRESS_RETURN:
        save_vectors(emitter);
        emit_call_stub(emitter->assembler, stubs.deoptimize);
        return note_return_point(emitter);
    case DETOUR_TABLE:
        for (uint32_t index = 0; index < node->table.count; index++)
            emit_label_address(emitter->assembler, label_of(emitter, lir_successor(emitter->lir, detour->block,
                                                                                   node->table.successors[index])));
    }
}

// Control.

static void emit_instruction(Emitter *emitter, const Instruction *base);

static void go_to(Emitter *emitter, const LirBlock *block) {
    const LirBlock *target = block->destination;
    if (target == emitter->block->following) return;
    // A return is as short as a jump to it.
    if (((const MachineInstruction *)target->first)->opcode == MACHINE_RETURN)
        emit_instruction(emitter, target->first);
    else
        jump(emitter, ALWAYS, label_of(emitter, target));
}

static void emit_branch(Emitter *emitter) {
    const LirBlock *yes = lir_successor(emitter->lir, emitter->block, 0),
                   *no = lir_successor(emitter->lir, emitter->block, 1);
    const LirBlock *following = emitter->block->following;
    bool outcome = no->destination == following ||
                   (yes->destination != following && yes->block->frequency >= no->block->frequency);
    emit_flags(emitter);
    jump_if(emitter, outcome, label_of(emitter, outcome ? yes : no));
    go_to(emitter, outcome ? no : yes);
}

static void emit_switch(Emitter *emitter) {
    Register entry = emitter->instruction->base.temporaries[0];
    emit_move(emitter->assembler, BITS_32, entry, at_label(register_at(emitter, 0), 2));
    refer_to_label(emitter->assembler, &add_detour(emitter, DETOUR_TABLE)->entry);
    emit_jump_indirect(emitter->assembler, in_register(entry));
}

static void grow_frame(Emitter *emitter, Arithmetic operation, uint32_t bytes) {
    if (bytes)
        emit_arithmetic_immediate(emitter->assembler, operation, BITS_64, in_register(RSP), immediate((int32_t)bytes));
}

static void emit_operation(Emitter *emitter, const MachineInstruction *instruction) {
    Assembler *assembler = emitter->assembler;
    unsigned number = instruction->base.result_register, variant = instruction->variant;
    Register result = in_number(number).base;
    FloatRegister floating = (FloatRegister)result;
    Width width = instruction->width;
    switch (instruction->opcode) {
    case MACHINE_NOTHING: return;
    case MACHINE_LOAD: return emit_load_value(assembler, (Kind)variant, result, operand_at(emitter, 0));
    case MACHINE_ZERO_EXTEND: return emit_zero_extend(assembler, result, variant, operand_at(emitter, 0));
    case MACHINE_SIGN_EXTEND: return emit_sign_extend(assembler, width, result, variant, operand_at(emitter, 0));
    case MACHINE_LOAD_FLOAT: return emit_float_move(assembler, width, floating, operand_at(emitter, 0));
    case MACHINE_CLASS_INDEX: return emit_load_class_index_at(assembler, result, operand_at(emitter, 0));
    case MACHINE_ADDRESS: return emit_address(assembler, width, result, operand_at(emitter, 0));
    case MACHINE_DECODE: return emit_decode_reference(assembler, result, register_at(emitter, 0));
    case MACHINE_ENCODE: return emit_encode_reference(assembler, result, register_at(emitter, 0));
    case MACHINE_ARITHMETIC: return emit_integer_binary(emitter, variant, width, result);
    case MACHINE_MULTIPLY: return emit_product(emitter, width, result);
    case MACHINE_NEGATE:
        copy_source(emitter, number, 0);
        return emit_unary(assembler, X64_NEG, width, in_register(result));
    case MACHINE_MULTIPLY_HIGH:
        copy_source(emitter, RAX, 0);
        return emit_unary(assembler, variant, width, operand_at(emitter, 1));
    case MACHINE_DIVIDE: return emit_division(emitter, variant, width);
    case MACHINE_SHIFT: return emit_any_shift(emitter, variant, width, result);
    case MACHINE_BIT_COUNT: return emit_bit_count(assembler, variant, width, result, operand_at(emitter, 0));
    case MACHINE_MOVE_BITS:
        return emit_move_bits(assembler, variant, result, register_at(emitter, 0), operand_at(emitter, 1));
    case MACHINE_BYTE_SWAP: copy_source(emitter, number, 0); return emit_byte_swap(assembler, width, result);
    case MACHINE_FLOAT_BINARY: return emit_float_binary(emitter, variant, width, floating);
    case MACHINE_FLOAT_UNARY:
        return emit_float_arithmetic(assembler, variant, width, floating, floating, operand_at(emitter, 0));
    case MACHINE_FLOAT_ROUND: return emit_float_round(assembler, variant, width, floating, operand_at(emitter, 0));
    case MACHINE_MULTIPLY_ADD:
        copy_source(emitter, number, 0);
        return emit_fused_multiply_add(assembler, width, floating, float_register_at(emitter, 1),
                                       operand_at(emitter, 2));
    case MACHINE_INTEGER_TO_FLOAT:
        return emit_integer_to_float(assembler, width, floating, variant, operand_at(emitter, 0));
    case MACHINE_FLOAT_TO_INTEGER:
        return emit_java_float_to_integer(assembler, width, result, variant, float_register_at(emitter, 0));
    case MACHINE_BITS_TO_FLOAT: return emit_bits_to_float(assembler, width, floating, operand_at(emitter, 0));
    case MACHINE_FLOAT_TO_BITS: return emit_float_to_bits(assembler, width, result, float_register_at(emitter, 0));
    case MACHINE_SET:
        emit_flags(emitter);
        emit_set_if(assembler, instruction->condition, result);
        return emit_zero_extend(assembler, result, BITS_8, in_register(result));
    case MACHINE_SELECT: return emit_selection(emitter);

    case MACHINE_STORE: return emit_store_of(emitter, width, operand_at(emitter, 0), 1);
    case MACHINE_STORE_FLOAT:
        return emit_float_store(assembler, width, operand_at(emitter, 0), float_register_at(emitter, 1));
    case MACHINE_UPDATE:
        if (is_immediate_source(emitter, 1))
            return emit_arithmetic_immediate(assembler, variant, width, operand_at(emitter, 0),
                                             source_at(emitter, 1)->value);
        return emit_arithmetic_to(assembler, variant, width, operand_at(emitter, 0), register_at(emitter, 1));
    case MACHINE_STORE_BARRIER:
        return emit_store_barrier(assembler, operand_at(emitter, 0), instruction->base.temporaries[0]);
    case MACHINE_EXCHANGE:
        copy_source(emitter, number, 1);
        return emit_exchange(assembler, width, operand_at(emitter, 0), result);
    case MACHINE_FETCH_ADD:
        copy_source(emitter, number, 1);
        return emit_exchange_add(assembler, width, operand_at(emitter, 0), result);
    case MACHINE_COMPARE_EXCHANGE:
        copy_source(emitter, RAX, 2);
        return emit_compare_exchange(assembler, width, operand_at(emitter, 0), register_at(emitter, 1));
    case MACHINE_VECTOR: return emit_vector_operation(emitter);
    case MACHINE_FENCE: return emit_full_fence(assembler);
    case MACHINE_PAUSE: return emit_pause(assembler);

    case MACHINE_NEW_INSTANCE:
    case MACHINE_NEW_ARRAY:
    case MACHINE_NEW_GROUP:
    case MACHINE_LOCK:
    case MACHINE_UNLOCK:
    case MACHINE_POLL: return emit_fast_path(emitter);
    case MACHINE_CALL:
    case MACHINE_CALL_RUNTIME: return emit_any_call(emitter);
    case MACHINE_CALL_LEAF:
        emit_transfers(emitter);
        if (!instruction->base.node->function) return emit_call_indirect(assembler, in_register(RAX));
        emit_call_leaf(assembler, instruction->base.node->function);
        // C leaves anything in the upper half.
        if (instruction->base.node->kind == KIND_INT) emit_move(assembler, BITS_32, RAX, in_register(RAX));
        return;
    case MACHINE_GUARD:
        if (may_fail_needlessly(instruction->base.node)) emit_stress_chance(emitter, DETOUR_STRESS_TRAP);
        emit_flags(emitter);
        return jump_if(emitter, false, &add_detour(emitter, DETOUR_TRAP)->entry);

    case MACHINE_JUMP:
        emit_edge_moves(emitter, emitter->block);
        return go_to(emitter, lir_successor(emitter->lir, emitter->block, 0));
    case MACHINE_BRANCH: return emit_branch(emitter);
    case MACHINE_SWITCH: return emit_switch(emitter);
    case MACHINE_RETURN: emit_transfers(emitter); return emit_epilogue(assembler, emitter->frame_size);
    case MACHINE_UNWIND:
        emit_transfers(emitter);
        grow_frame(emitter, X64_ADD, emitter->frame_size);
        return emit_jump_stub(assembler, ALWAYS, stubs.throw_to_caller);
    case MACHINE_DEOPTIMIZE: return emit_trap(emitter, lesson_of(instruction->base.node));
    case MACHINE_UNREACHABLE: return emit_breakpoint(assembler);
    }
}

static void emit_instruction(Emitter *emitter, const Instruction *base) {
    if (!emitter->is_draft)
        site_builder_add_landmark(&emitter->sites, emitter->assembler->size, emitter->block, base->node);
    for (const Move *move = base->moves; move; move = move->next) emit_copy(emitter, copy_of_move(move), 0);
    emitter->instruction = (const MachineInstruction *)base;
    if (emitter->instruction->barriers) enter_barriers(emitter);
    if (base->flags & INSTRUCTION_AFTER_VECTORS && leaves_method(emitter->instruction))
        emit_clear_upper_halves(emitter->assembler);
    emit_operation(emitter, emitter->instruction);
    if (emitter->instruction->is_weak)
        emit_weak_barrier(emitter->assembler, base->result_register, kept_width(emitter));
    if ((base->flags & INSTRUCTION_RAW_ACCESS) && !emitter->is_draft)
        site_builder_add_raw_access(&emitter->sites, emitter->access_offset, emitter->assembler->size);
}

static void choose_frame(Emitter *emitter) {
    const Lir *lir = emitter->lir;
    uint32_t deoptimized_size = 0;
    bool needs_alignment = false;
    FOR_EACH_LIR_BLOCK(block, lir) {
        for (const Instruction *instruction = block->first; instruction; instruction = instruction->next) {
            if (instruction->states[0])
                deoptimized_size = MAXIMUM(deoptimized_size, state_frames_size(instruction->node->state));
            if (instruction->states[1])
                deoptimized_size = MAXIMUM(deoptimized_size, state_frames_size(instruction->null_check->state));

            needs_alignment |= instruction->node->operation == IR_CALL_LEAF;
        }
    }
    uint32_t spill_size = lir->slot_count * (uint32_t)sizeof(Value);
    if (lir->graph->entry_bci != NORMAL_ENTRY) {
        emitter->frame_size = lir->graph->method->frame_size + (uint32_t)align_up(spill_size, 16);
        return;
    }
    if (spill_size || deoptimized_size || needs_alignment)
        emitter->frame_size = (uint32_t)align_up(spill_size + 8, 16) - 8;
    emitter->stack_needed = MAXIMUM(emitter->frame_size, deoptimized_size);
}

static void emit_pool(Emitter *emitter) {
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

static void emit_detours(Emitter *emitter, bool tables) {
    VECTOR_FOR_EACH (detour, &emitter->detours) {
        if (((*detour)->kind == DETOUR_TABLE) == tables) emit_detour(emitter, *detour);
    }
}

static void emit_instructions(Emitter *emitter, bool is_draft) {
    const Lir *lir = emitter->lir;
    Assembler *assembler = emitter->assembler;
    emitter->is_draft = is_draft;
    emitter->labels = ARENA_NEW_ARRAY(lir->arena, Label, lir->graph->blocks.count);
    emitter->detours.count = assembler->size = assembler->relocation_count = 0;
    // Even a method that calls nothing checks the stack, since a loop that calls it may have no other poll.
    if (lir->graph->entry_bci == NORMAL_ENTRY)
        emit_prologue(assembler, emitter->frame_size, emitter->stack_needed);
    else
        grow_frame(emitter, X64_SUB, emitter->frame_size - lir->graph->method->frame_size);
    for (const LirBlock *block = lir->blocks; block; block = block->following) {
        emitter->block = block;
        if (block->aligned && is_draft) emit_no_operation(assembler, LOOP_ALIGNMENT - 1);
        if (block->aligned && !is_draft) emit_align(assembler, LOOP_ALIGNMENT);
        emit_label(assembler, label_of(emitter, block));
        for (const Instruction *instruction = block->first; instruction; instruction = instruction->next)
            emit_instruction(emitter, instruction);
    }
    emit_detours(emitter, false);
}

bool x64_emit(Lir *lir, CompiledMethod *compiled) {
    Arena *arena = lir->arena;
    Assembler assembler = {0};
    Emitter emitter = {.lir = lir, .assembler = &assembler, .sites = site_builder_make(lir)};
    emitter.detours.arena = emitter.handlers.arena = emitter.pool.arena = emitter.jumps.arena = arena;
    if (lir->vector_size) plan_for_vectors(lir);
    choose_frame(&emitter);
    emit_instructions(&emitter, true);
    emit_instructions(&emitter, false);
    pad_to(&emitter, emitter.free_offset);
    emit_detours(&emitter, true);
    emit_pool(&emitter);
    VECTOR_FOR_EACH (handler, &emitter.handlers) {
        emitter.sites.sites.items[handler->site].handler = label_offset(label_of(&emitter, handler->block));
    }

    compiled->frame_size = emitter.frame_size;
    compiled->instructions = arena_duplicate(arena, assembler.bytes, assembler.size);
    compiled->size = assembler.size;
    compiled->data.relocations =
        arena_duplicate(arena, assembler.relocations, assembler.relocation_count * sizeof(Relocation));
    compiled->data.relocation_count = assembler.relocation_count;
    assembler_release(&assembler);
    // Nothing checks the stack at a loop entry.
    bool fits_stack = lir->graph->entry_bci == NORMAL_ENTRY || lir->slot_count * sizeof(Value) <= SMALL_FRAME_SIZE;
    return site_builder_finish(&emitter.sites, compiled) && compiled->size <= MAXIMUM_CODE_SIZE && fits_stack;
}
