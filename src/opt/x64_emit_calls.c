// Writes whatever may leave the method's code: calls, guards, and the slow paths of allocation, locks, polls and
// barriers.
//
// Return points are at least a patch apart from each other, and from the end.
#include "opt/x64_emitter.h"

#include "base/flags.h"
#include "opt/graph.h"
#include "opt/x64_leaves.h"
#include "opt/x64_vector.h"

enum { SHORTEST_CALL = 2 };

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

bool leaves_method(const MachineInstruction *instruction) {
    MachineOpcode opcode = instruction->opcode;
    return instruction->base.flags & INSTRUCTION_CALLS ||
           (opcode == MACHINE_CALL_LEAF && instruction->base.node->function) || opcode == MACHINE_RETURN ||
           opcode == MACHINE_UNWIND;
}

void plan_for_vectors(Lir *lir) {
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

// Calls and detours.

static Lesson lesson_of(const Node *guard) { return guard->trap.keeps_code ? LESSON_RECORD : LESSON_RECOMPILE; }

Detour *add_detour(Emitter *emitter, DetourKind kind) {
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

void pad_to(Emitter *emitter, uint32_t offset) {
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

void emit_any_call(Emitter *emitter) {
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

void emit_fast_path(Emitter *emitter) {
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

KeptWidth kept_width(const Emitter *emitter) { return emitter->lir->vector_size ? KEEP_VECTORS : KEEP_SCALARS; }

void enter_barriers(Emitter *emitter) {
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

// Nothing else uses the header's register.
static void emit_exact_class_test(Emitter *emitter, Label *passed) {
    Operand header = operand_at(emitter, 0);
    emit_shift(emitter->assembler, X64_SHR, BITS_32, header, HEADER_CLASS_SHIFT - 32);
    emit_arithmetic_immediate(emitter->assembler, X64_CMP, BITS_32, header, source_at(emitter, 2)->value);
    emit_jump(emitter->assembler, IF_EQUAL, passed);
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
    case DETOUR_SATURATION:
        emit_saturation(emitter->assembler, detour->instruction->width, detour->instruction->base.result_register,
                        detour->instruction->variant, float_register_at(emitter, 0));
        return emit_jump(emitter->assembler, ALWAYS, &detour->resume);
    case DETOUR_TRAP:
        if (detour->instruction->test == TEST_HEADER) emit_exact_class_test(emitter, &detour->resume);
        return emit_trap(emitter, lesson_of(node));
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

void emit_detours(Emitter *emitter, bool tables) {
    VECTOR_FOR_EACH (detour, &emitter->detours) {
        if (((*detour)->kind == DETOUR_TABLE) == tables) emit_detour(emitter, *detour);
    }
}

void emit_call_of_leaf(Emitter *emitter) {
    const MachineInstruction *instruction = emitter->instruction;
    Assembler *assembler = emitter->assembler;
    emit_transfers(emitter);
    if (!instruction->base.node->function) return emit_call_indirect(assembler, in_register(RAX));
    emit_call_leaf(assembler, fastest_form_of_leaf(instruction->base.node->function));
    // C leaves anything in the upper half.
    if (instruction->base.node->kind == KIND_INT) emit_move(assembler, BITS_32, RAX, in_register(RAX));
}

void emit_guard_test(Emitter *emitter) {
    if (may_fail_needlessly(emitter->instruction->base.node)) emit_stress_chance(emitter, DETOUR_STRESS_TRAP);
    emit_flags(emitter);
    Detour *failure = add_detour(emitter, DETOUR_TRAP);
    jump_if(emitter, false, &failure->entry);
    emit_label(emitter->assembler, &failure->resume);
}

void emit_deoptimization(Emitter *emitter) { emit_trap(emitter, lesson_of(emitter->instruction->base.node)); }
