// Backward data flow over the blocks. Only the sets at block entries are kept; the rest are replayed on demand.
#include "classfile/liveness.h"

#include "base/bit_set.h"

struct Liveness {
    Arena *arena;
    const Flow *flow;
    BitSet *entries;       // by block
    BitSet assigned;       // scratch
    BitSet after;          // scratch
    const TypeFlow *types; // if it is not null, it alone decides
};

// Fills `live` with what is live before `bci`, given the blocks' present entries.
static void compute(Liveness *liveness, const FlowBlock *block, unsigned bci, BitSet live) {
    const Flow *flow = liveness->flow;
    const uint8_t *code = flow->body.code;
    BitSet assigned = liveness->assigned, after = liveness->after;
    bit_set_clear(live);
    bit_set_clear(assigned);
    for (; bci < block->end; bci += bytecode_length(code, bci)) {
        Opcode opcode = bytecode_opcode(code, bci);
        if (opcode_has(opcode, OPCODE_LOADS) || opcode == OP_IINC || opcode == OP_RET) {
            unsigned local = bytecode_local(code, bci);
            if (!bit_set_contains(assigned, local)) bit_set_add(live, local);
        } else if (opcode_has(opcode, OPCODE_STORES)) {
            for (unsigned i = 0; i < opcode_info[opcode].pops; i++)
                bit_set_add(assigned, bytecode_local(code, bci) + i);
        }
    }
    bit_set_clear(after);
    for (unsigned i = 0; i < block->successor_count; i++) bit_set_union(after, liveness->entries[block->successors[i]]);
    bit_set_subtract(after, assigned);
    bit_set_union(live, after);
    for (unsigned i = 0; i < block->handler_count; i++)
        bit_set_union(live, liveness->entries[flow->block_of[body_handler(&flow->body, block->handlers[i]).handler]]);
}

Liveness *liveness_build(Arena *arena, const Flow *flow) {
    unsigned locals = flow->body.max_locals;
    Liveness *liveness = ARENA_NEW(arena, Liveness);
    *liveness = (Liveness){arena,
                           flow,
                           ARENA_NEW_ARRAY(arena, BitSet, flow->block_count),
                           bit_set_make(arena, locals),
                           bit_set_make(arena, locals),
                           NULL};
    for (unsigned i = 0; i < flow->reachable_count; i++)
        liveness->entries[flow->order[i]] = bit_set_make(arena, locals);
    BitSet live = bit_set_make(arena, locals);
    // Postorder sees a block after its successors, so another round is needed only when a loop header has changed.
    for (bool again = true; again;) {
        again = false;
        for (unsigned i = flow->reachable_count; i--;) {
            const FlowBlock *block = &flow->blocks[flow->order[i]];
            compute(liveness, block, block->start, live);
            again |= bit_set_union(liveness->entries[flow->order[i]], live) && block->is_loop_header;
        }
    }
    return liveness;
}

Liveness *liveness_of_all_values(Arena *arena, const Flow *flow, const TypeFlow *types) {
    return arena_duplicate(arena, &(Liveness){.arena = arena, .flow = flow, .types = types}, sizeof(Liveness));
}

static LiveLocals locals_with_values(const Liveness *liveness, unsigned bci) {
    const MethodBody *body = &liveness->flow->body;
    Kind *kinds = ARENA_NEW_ARRAY(liveness->arena, Kind, body->max_locals + body->max_stack + 1u);
    type_flow_at(liveness->types, body, bci, NULL, kinds);
    BitSet live = bit_set_make(liveness->arena, body->max_locals);
    for (unsigned local = 0; local < body->max_locals; local++)
        if (kinds[local] != KIND_NONE) bit_set_add(live, local);
    return (LiveLocals){live.words};
}

LiveLocals liveness_at(Liveness *liveness, unsigned bci) {
    if (liveness->types) return locals_with_values(liveness, bci);
    const Flow *flow = liveness->flow;
    const FlowBlock *block = flow_block_at(flow, bci);
    ASSERT(block->reachable);
    if (bci == block->start) return (LiveLocals){liveness->entries[flow->block_of[bci]].words};
    BitSet live = bit_set_make(liveness->arena, flow->body.max_locals);
    compute(liveness, block, bci, live);
    return (LiveLocals){live.words};
}
