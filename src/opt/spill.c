// Where spilled variables are stored, and in which slots.
//
// The allocator stores a variable wherever it evicts it. A variable never changes, so one store that dominates those
// does as well, and is chosen if it runs less often. A phi shares its slot with its inputs where their lives allow,
// which removes the copies between them.
#include "opt/graph.h"
#include "opt/lir.h"

// Variables that share a slot.
typedef struct SlotGroup {
    struct SlotGroup *merged_into;
    SlotRanges ranges;
    bool has_slot;
    uint32_t slot;
} SlotGroup;

typedef VECTOR(Variable *) Variables;

void spill_note_store(Lir *lir, Variable *variable, LirBlock *block) {
    variable->needs_slot = true;
    variable->store_count++;
    variable->store_frequency += block->block->frequency;
    const LirBlock *earlier = variable->store_block ? variable->store_block : block;
    variable->store_block = lir_block(lir, common_dominator(block->block, earlier->block));
}

bool spill_is_stored_in(const Variable *variable, const LirBlock *block) {
    return variable->stored_once &&
           (variable->store_block == variable->block || block_dominates(variable->store_block->block, block->block));
}

static bool choose_single_store(const Lir *lir, Variable *variable) {
    const Block *best = variable->store_block->block;
    for (const Block *block = best; block != variable->block->block;) {
        block = block->dominator;
        if (block->frequency < best->frequency) best = block;
    }
    // At equal cost one store is shorter than several.
    float margin = variable->store_count > 1 ? 1.05f : 0.95f;
    if (!(best->frequency < variable->store_frequency * margin)) return false;
    variable->store_block = lir_block(lir, best);
    return true;
}

static void insert_single_store(const Lir *lir, Variable *variable) {
    const LirBlock *block = variable->store_block;
    Move *move = ARENA_NEW(lir->arena, Move);
    *move = (Move){.source = variable, .target = variable, .from = IN_MEMORY, .to = IN_MEMORY};
    Instruction *before = block->first;
    if (block == variable->block && variable->definition) {
        before = variable->definition->next;
        move->from = variable->definition->result_register;
    } else {
        FOR_EACH_REGISTER(number, block->entry->occupied) {
            if (block->entry->holders[number] == variable) move->from = (uint8_t)number;
        }
    }
    CHECK(move->from != IN_MEMORY);
    move->next = before->moves;
    before->moves = move;
}

static void remove_superseded_stores(Instruction *instruction) {
    for (Move **link = &instruction->moves; *link;) {
        if ((*link)->to == IN_MEMORY && (*link)->source->stored_once)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
}

static void place_stores(const Lir *lir, const Variables *spilled) {
    VECTOR_FOR_EACH (variable, spilled) {
        (*variable)->stored_once |= (*variable)->store_count && choose_single_store(lir, *variable);
    }
    FOR_EACH_LIR_BLOCK(block, lir) {
        for (Instruction *instruction = block->first; instruction; instruction = instruction->next)
            remove_superseded_stores(instruction);
    }
    VECTOR_FOR_EACH (variable, spilled) {
        if ((*variable)->stored_once && !((*variable)->is_settled && (*variable)->inputs))
            insert_single_store(lir, *variable);
    }
}

static void open_range(const Lir *lir, Variable *variable, uint32_t position, Variables *open, Variables *spilled) {
    if (!variable->needs_slot) return;
    if (!variable->group) {
        variable->group = ARENA_NEW(lir->arena, SlotGroup);
        variable->group->ranges.arena = lir->arena;
        if (variable->is_settled) variable->group->ranges = lir->settled.items[variable->settled_index].ranges;
        VECTOR_PUSH(spilled, variable);
    }
    if (variable->is_settled) return;
    SlotRanges *ranges = &variable->group->ranges;
    if (!ranges->count || VECTOR_LAST(ranges).end != position) VECTOR_PUSH(ranges, (SlotRange){position, 0});
    VECTOR_LAST(ranges).end = UINT32_MAX;
    VECTOR_PUSH(open, variable);
}

static void close_range(Variable *variable, uint32_t position) {
    if (!variable->needs_slot || variable->is_settled) return;
    SlotRange *range = &VECTOR_LAST(&variable->group->ranges);
    range->end = MINIMUM(range->end, position);
}

// Lists the variables that need a slot, in the order in which their lives begin.
static Variables find_ranges(const Lir *lir) {
    Variables spilled = {.arena = lir->arena}, open = {.arena = lir->arena};
    uint32_t position = 0;
    FOR_EACH_LIR_BLOCK(block, lir) {
        FOR_EACH_LIVE_IN(live, block) { open_range(lir, live->variable, position, &open, &spilled); }
        for (const Instruction *instruction = block->first; instruction; instruction = instruction->next) {
            position++;
            for (uint32_t index = 0; index < instruction->death_count; index++)
                close_range(instruction->deaths[index], position);
            if (instruction->result) open_range(lir, instruction->result, position, &open, &spilled);
        }
        while (open.count) close_range(VECTOR_POP(&open), position);
    }
    return spilled;
}

static SlotGroup *group_of(Variable *variable) {
    while (variable->group->merged_into) variable->group = variable->group->merged_into;
    return variable->group;
}

static void merge_if_apart(SlotGroup *first, SlotGroup *second, SlotRanges *merged) {
    const SlotRange *a = first->ranges.items, *a_end = a + first->ranges.count;
    const SlotRange *b = second->ranges.items, *b_end = b + second->ranges.count;
    merged->count = 0;
    while (a < a_end || b < b_end) {
        SlotRange next = b == b_end || (a < a_end && a->start < b->start) ? *a++ : *b++;
        if (merged->count && next.start < VECTOR_LAST(merged).end) return;
        if (merged->count && next.start == VECTOR_LAST(merged).end)
            VECTOR_LAST(merged).end = next.end;
        else
            VECTOR_PUSH(merged, next);
    }
    SlotRanges spare = first->ranges;
    first->ranges = *merged;
    *merged = spare;
    second->merged_into = first;
}

// Later phis are in the deeper loops, and a header's back edge is its last.
static void share_slots_among_phis(const Lir *lir, const Variables *spilled) {
    SlotRanges merged = {.arena = lir->arena};
    for (uint32_t index = spilled->count; index--;) {
        Variable *phi = spilled->items[index];
        for (uint32_t edge = phi->inputs ? phi->block->block->predecessors.count : 0; edge--;) {
            Variable *input = phi->inputs[edge];
            if (input->group && group_of(input) != group_of(phi))
                merge_if_apart(group_of(phi), group_of(input), &merged);
        }
    }
}

static void assign_slots(Lir *lir, const Variables *spilled, bool of_vectors) {
    uint32_t width = of_vectors ? lir_vector_slots(lir) : 1;
    VECTOR(uint32_t) free_from = {.arena = lir->arena}; // by slot
    VECTOR_FOR_EACH (variable, spilled) {
        if (((*variable)->kind == KIND_VECTOR) != of_vectors) continue;
        SlotGroup *group = group_of(*variable);
        if (!group->has_slot) {
            while (group->slot < free_from.count && free_from.items[group->slot] > group->ranges.items[0].start)
                group->slot++;
            if (group->slot == free_from.count) VECTOR_PUSH(&free_from, 0);
            free_from.items[group->slot] = VECTOR_LAST(&group->ranges).end;
            group->has_slot = true;
        }
        (*variable)->slot = lir->slot_count + group->slot * width;
    }
    lir->slot_count += free_from.count * width;
}

static bool is_already_in_place(const Move *move, const LirBlock *block) {
    const Variable *source = move->source;
    return move->to == IN_MEMORY && source->needs_slot && source->slot == move->target->slot &&
           (move->source_is_stored || spill_is_stored_in(source, block));
}

void spills_place(Lir *lir) {
    Variables spilled = find_ranges(lir);
    if (!spilled.count) return;
    place_stores(lir, &spilled);
    share_slots_among_phis(lir, &spilled);
    assign_slots(lir, &spilled, false);
    if (lir->vector_size) assign_slots(lir, &spilled, true);
    FOR_EACH_LIR_BLOCK(block, lir) {
        for (Move **link = &block->edge_moves; *link;) {
            if (is_already_in_place(*link, block))
                *link = (*link)->next;
            else
                link = &(*link)->next;
        }
    }
}
