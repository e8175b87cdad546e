// Writes the code: the blocks in their order, then the slow paths and the exits of guards, then constants and jump
// tables. Spill slots count up from sp. For a loop entry the lower frame stays above them.
//
// The code is written twice. The draft has no sites, long forward jumps and the most padding, so a jump that could be
// short in it can be short in the end.
#include "opt/x64_emitter.h"

#include "opt/graph.h"
#include "opt/x64_vector.h"

enum { MAXIMUM_CODE_SIZE = 1 << 22, LOOP_ALIGNMENT = 16 };

static void emit_instruction(Emitter *emitter, const Instruction *base);

static void go_to(Emitter *emitter, const LirBlock *block) {
    const LirBlock *target = block->destination;
    if (target == emitter->block->following) return;
    // A return is as short as a jump to it.
    if (((const MachineInstruction *)target->first)->opcode == MACHINE_RETURN)
        emit_instruction(emitter, target->first);
    else
        jump_to_label(emitter, ALWAYS, label_of(emitter, target));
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
    switch (instruction->opcode) {
    case MACHINE_NEW_INSTANCE:
    case MACHINE_NEW_ARRAY:
    case MACHINE_NEW_GROUP:
    case MACHINE_LOCK:
    case MACHINE_UNLOCK:
    case MACHINE_POLL: return emit_fast_path(emitter);
    case MACHINE_CALL:
    case MACHINE_CALL_RUNTIME: return emit_any_call(emitter);
    case MACHINE_CALL_LEAF: return emit_call_of_leaf(emitter);
    case MACHINE_GUARD: return emit_guard_test(emitter);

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
    case MACHINE_DEOPTIMIZE: return emit_deoptimization(emitter);
    case MACHINE_UNREACHABLE: return emit_breakpoint(assembler);
    default: return emit_plain_operation(emitter, instruction);
    }
}

// Whatever ends a block does not, nor what may run other code.
static bool keeps_mask_register(const MachineInstruction *instruction) {
    MachineOpcode opcode = instruction->opcode;
    return (instruction->base.flags & INSTRUCTION_PURE || opcode == MACHINE_VECTOR || opcode == MACHINE_GUARD) &&
           !instruction->barriers && !instruction->is_weak;
}

static void emit_instruction(Emitter *emitter, const Instruction *base) {
    if (!emitter->is_draft)
        site_builder_add_landmark(&emitter->sites, emitter->assembler->size, emitter->block, base->node);
    emit_moves_before(emitter, base);
    emitter->instruction = (const MachineInstruction *)base;
    if (!keeps_mask_register(emitter->instruction)) emitter->masked = NULL;
    if (emitter->instruction->barriers) enter_barriers(emitter);
    if (base->flags & INSTRUCTION_AFTER_VECTORS && leaves_method(emitter->instruction))
        emit_clear_upper_halves(emitter->assembler);
    emit_operation(emitter, emitter->instruction);
    if (emitter->instruction->is_weak)
        emit_weak_barrier(emitter->assembler, base->result_register, address_of(emitter, source_at(emitter, 0)),
                          kept_width(emitter));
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
    emitter.detours.arena = emitter.handlers.arena = emitter.pool.arena = emitter.pool_starts.arena =
        emitter.jumps.arena = arena;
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
