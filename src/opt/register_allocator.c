// Register allocation in one linear scan of the blocks, in reverse postorder.
//
// The scan carries a register file. When it needs a register it evicts the variable whose next use is furthest, so live
// ranges split wherever that is best. A block with one predecessor inherits its file. A merge follows its most frequent
// predecessor, so that what a rare path evicts, for a call say, is reloaded on that path alone. A loop header loads
// what the loop needs and evicts what would be in its way. Moves on the edges then make the files agree.
#include "opt/lir.h"

#include <stdlib.h>
#include <string.h>

// A variable's fate at the instruction in hand.
enum { LIVES, DIES_AS_INPUT, DIES_IN_STATE, DEAD };
enum { PARTNER_CHAIN_LIMIT = 6 };

typedef struct Allocator {
    Lir *lir;
    LirBlock *block;
    RegisterFile file;
    const RegisterFile *recorded; // the last copy of it
    RegisterSet pinned;           // in use by the instruction in hand
    RegisterSet shunned;          // the enclosing loop has other plans for them
    uint32_t position;
    Move **next_move;
    VECTOR(Variable *) references; // those that were live in this block; some have died
} Allocator;

static void put(RegisterFile *file, unsigned number, Variable *variable, bool dirty) {
    file->holders[number] = variable;
    file->occupied |= register_bit(number);
    file->dirty = (file->dirty & ~register_bit(number)) | (dirty ? register_bit(number) : 0);
}

static bool is_dirty(const RegisterFile *file, unsigned number) { return file->dirty & register_bit(number); }

static void occupy(Allocator *allocator, unsigned number, Variable *variable, bool dirty) {
    put(&allocator->file, number, variable, dirty);
    variable->location = (uint8_t)number;
}

static void release(Allocator *allocator, Variable *variable) {
    allocator->file.occupied &= ~register_bit(variable->location);
    allocator->file.dirty &= ~register_bit(variable->location);
    variable->location = IN_MEMORY;
}

// Makes Variable.location agree with another file.
static void install(Allocator *allocator, const RegisterFile *file) {
    FOR_EACH_REGISTER(number, allocator->file.occupied) { allocator->file.holders[number]->location = IN_MEMORY; }
    allocator->file.occupied = file->occupied;
    allocator->file.dirty = file->dirty;
    FOR_EACH_REGISTER(number, file->occupied) {
        allocator->file.holders[number] = file->holders[number];
        file->holders[number]->location = (uint8_t)number;
    }
}

static bool are_same_files(const RegisterFile *first, const RegisterFile *second) {
    if (first->occupied != second->occupied || first->dirty != second->dirty) return false;
    FOR_EACH_REGISTER(number, first->occupied) {
        if (first->holders[number] != second->holders[number]) return false;
    }
    return true;
}

static const RegisterFile *record_registers(Allocator *allocator) {
    const RegisterFile *file = &allocator->file;
    if (allocator->recorded && are_same_files(allocator->recorded, file)) return allocator->recorded;
    size_t used = file->occupied ? REGISTER_COUNT - (size_t)__builtin_clz(file->occupied) : 0;
    return allocator->recorded = arena_duplicate(allocator->lir->arena, file,
                                                 offsetof(RegisterFile, holders) + used * sizeof(Variable *));
}

static Move *add_move(Allocator *allocator, Variable *source, Variable *target, unsigned to) {
    Move *move = ARENA_NEW(allocator->lir->arena, Move);
    *move = (Move){.source = source, .target = target, .from = source->location, .to = (uint8_t)to};
    *allocator->next_move = move;
    allocator->next_move = &move->next;
    return move;
}

static void store(Allocator *allocator, Variable *variable) {
    if (!is_dirty(&allocator->file, variable->location)) return;
    add_move(allocator, variable, variable, IN_MEMORY);
    spill_note_store(allocator->lir, variable, allocator->block);
    allocator->file.dirty &= ~register_bit(variable->location);
}

static void evict(Allocator *allocator, Variable *variable) {
    store(allocator, variable);
    release(allocator, variable);
}

static RegisterSet bank_of(const Allocator *allocator, const Variable *variable) {
    return allocator->lir->allocatable[variable_bank(variable)];
}

static RegisterSet free_among(const Allocator *allocator, RegisterSet set) {
    return set & ~allocator->file.occupied & ~allocator->pinned;
}

// The register among `choices` that spares a later move, or IN_MEMORY.
static unsigned wished_register(const Variable *variable, RegisterSet choices) {
    unsigned hint = IN_MEMORY;
    for (unsigned step = 0; variable && step < PARTNER_CHAIN_LIMIT; step++, variable = variable->partner) {
        if (choices & register_bit(variable->home)) return variable->home;
        if (hint == IN_MEMORY && (choices & register_bit(variable->hint))) hint = variable->hint;
    }
    return hint;
}

static unsigned choose_register(const Variable *variable, RegisterSet choices, RegisterSet shunned) {
    unsigned wished = wished_register(variable, choices);
    if (wished != IN_MEMORY) return wished;
    return (unsigned)__builtin_ctz(choices & ~shunned ? choices & ~shunned : choices);
}

// What needs no store counts as further away.
static Variable *furthest_among(const Allocator *allocator, RegisterSet set) {
    Variable *furthest = NULL;
    uint64_t furthest_distance = 0;
    FOR_EACH_REGISTER(number, set & allocator->file.occupied & ~allocator->pinned) {
        Variable *variable = allocator->file.holders[number];
        uint64_t distance = variable->next_use - MINIMUM(variable->next_use, allocator->position) + 1;
        distance *= variable->constant ? 4 : is_dirty(&allocator->file, number) ? 1 : 2;
        if (distance > furthest_distance) {
            furthest = variable;
            furthest_distance = distance;
        }
    }
    return furthest;
}

// Pins a register of the bank, for `variable` or for a temporary.
static unsigned take_register(Allocator *allocator, RegisterSet bank, const Variable *variable) {
    if (!free_among(allocator, bank)) evict(allocator, furthest_among(allocator, bank));
    unsigned number = choose_register(variable, free_among(allocator, bank), allocator->shunned);
    allocator->pinned |= register_bit(number);
    return number;
}

// From memory, or from the register that it is in.
static void move_to_new_register(Allocator *allocator, Variable *variable) {
    unsigned number = take_register(allocator, bank_of(allocator, variable), variable);
    add_move(allocator, variable, variable, number);
    bool dirty = is_dirty(&allocator->file, variable->location);
    release(allocator, variable);
    occupy(allocator, number, variable, dirty);
}

static bool is_used_in_place(const Instruction *instruction, const Variable *variable) {
    FOR_EACH_USE(use, instruction) {
        if (use->variable == variable && use->kind != USE_ANYWHERE) return true;
    }
    return false;
}

static void vacate_clobbered(Allocator *allocator, const Instruction *instruction) {
    allocator->pinned |= instruction->clobbers;
    FOR_EACH_REGISTER(number, instruction->clobbers & allocator->file.occupied) {
        Variable *variable = allocator->file.holders[number];
        RegisterSet pinned = allocator->pinned;
        if (variable->constant || (variable->fate == DIES_AS_INPUT && !is_used_in_place(instruction, variable)))
            release(allocator, variable);
        else if (free_among(allocator, bank_of(allocator, variable)))
            move_to_new_register(allocator, variable);
        else
            evict(allocator, variable);
        if (is_used_in_place(instruction, variable)) pinned |= register_bit(variable->location);
        allocator->pinned = pinned;
    }
}

static bool is_worth_loading(const Allocator *allocator, const Use *use) {
    return use->next_use - allocator->position < NEAR_DISTANCE &&
           __builtin_popcount(free_among(allocator, bank_of(allocator, use->variable))) > 1;
}

static void place_uses(Allocator *allocator, Instruction *instruction) {
    FOR_EACH_USE(use, instruction) {
        use->location = use->variable->location;
        allocator->pinned |= register_bit(use->location);
    }
    vacate_clobbered(allocator, instruction);
    FOR_EACH_USE(use, instruction) {
        if (use->kind == USE_REGISTER && use->variable->location == IN_MEMORY)
            move_to_new_register(allocator, use->variable);
    }
    FOR_EACH_USE(use, instruction) {
        Variable *variable = use->variable;
        if (use->kind == USE_OPERAND && variable->location == IN_MEMORY && is_worth_loading(allocator, use))
            move_to_new_register(allocator, variable);
        if (use->kind != USE_ANYWHERE) use->location = variable->location;
        variable->next_use = use->next_use;
    }
}

static unsigned place_result(Allocator *allocator, const Instruction *instruction) {
    const Variable *result = instruction->result;
    RegisterSet bank = bank_of(allocator, result), reusable = 0, tied = 0, late = instruction->clobbers;
    FOR_EACH_USE(use, instruction) {
        RegisterSet bit = register_bit(use->location);
        if (use->late) late |= bit;
        if (use->variable->fate != LIVES && use->location == use->variable->location) reusable |= bit;
        if (use->tied) tied |= bit;
    }
    reusable &= bank & ~late;
    if (reusable & tied) return choose_register(result, reusable & tied, 0);
    if (reusable) return choose_register(result, reusable | free_among(allocator, bank), allocator->shunned);
    return take_register(allocator, bank, result);
}

static void record_spilled_references(Allocator *allocator, Instruction *instruction) {
    instruction->spilled_references =
        arena_allocate_uninitialized(allocator->lir->arena, allocator->references.count * sizeof(Variable *));
    uint32_t kept = 0;
    VECTOR_FOR_EACH (reference, &allocator->references) {
        Variable *variable = *reference;
        if (variable->fate == DEAD) continue;
        allocator->references.items[kept++] = variable;
        if (variable->location == IN_MEMORY && variable->fate != DIES_AS_INPUT)
            instruction->spilled_references[instruction->spilled_reference_count++] = variable;
    }
    allocator->references.count = kept;
}

static void make_live(Allocator *allocator, Variable *variable, uint32_t next_use) {
    variable->next_use = next_use;
    variable->fate = LIVES;
    if (variable->kind == KIND_REFERENCE && !variable->constant && !variable->is_settled)
        VECTOR_PUSH(&allocator->references, variable);
}

// The first input of a merge's phi to get a register tells the others where to go.
static void tell_partner(const Variable *variable) {
    Variable *partner = variable->partner;
    if (partner && partner->inputs && partner->home == IN_MEMORY) partner->home = variable->location;
}

static void allocate_instruction(Allocator *allocator, Instruction *instruction) {
    allocator->pinned = 0;
    allocator->next_move = &instruction->moves;
    for (uint32_t index = 0; index < instruction->death_count; index++)
        instruction->deaths[index]->fate = index < instruction->state_death_count ? DIES_IN_STATE : DIES_AS_INPUT;

    place_uses(allocator, instruction);
    for (unsigned index = 0; index < instruction->temporary_count; index++)
        instruction->temporaries[index] = (uint8_t)take_register(allocator, allocator->lir->allocatable[0], NULL);
    Variable *result = instruction->result;
    if (result && instruction->result_register == IN_MEMORY)
        instruction->result_register = (uint8_t)place_result(allocator, instruction);
    if (allocator->lir->vector_size) FOR_EACH_REGISTER(number, allocator->file.occupied) {
            if (allocator->file.holders[number]->kind == KIND_VECTOR) instruction->vectors |= register_bit(number);
        }
    if (has_state(instruction)) instruction->registers = record_registers(allocator);
    if (instruction->flags & INSTRUCTION_SAFEPOINT) record_spilled_references(allocator, instruction);

    for (uint32_t index = 0; index < instruction->death_count; index++) {
        Variable *variable = instruction->deaths[index];
        release(allocator, variable);
        variable->fate = variable->constant ? LIVES : DEAD;
    }
    if (result && instruction->result_next_use != NOT_LIVE) {
        occupy(allocator, instruction->result_register, result, !result->is_settled);
        make_live(allocator, result, instruction->result_next_use);
        tell_partner(result);
    }
    allocator->position += instruction->flags & INSTRUCTION_CALLS ? CALL_DISTANCE : 1;
}

static bool is_live_in(const Allocator *allocator, const Variable *variable) {
    return variable->mark == allocator->lir->last_mark;
}

static unsigned find_in(const RegisterFile *file, const Variable *variable) {
    FOR_EACH_REGISTER(number, file->occupied) {
        if (file->holders[number] == variable) return number;
    }
    return IN_MEMORY;
}

// Whether the loads that it takes to have the variable in a register at the merge cost less than doing without.
static bool is_worth_keeping(const Allocator *allocator, const LirBlock *block, Variable *variable) {
    float missing = 0, dirty = 0, total = 0;
    const BlockList *predecessors = &block->block->predecessors;
    for (uint32_t edge = 0; edge < predecessors->count; edge++) {
        const RegisterFile *file = lir_block(allocator->lir, predecessors->items[edge])->exit;
        const Variable *arriving = is_phi_of(variable, block) ? variable->inputs[edge] : variable;
        unsigned number = find_in(file, arriving);
        float frequency = predecessors->items[edge]->frequency;
        total += frequency;
        if (number == IN_MEMORY && !(arriving->constant && arriving != variable))
            missing += frequency;
        else if (number == IN_MEMORY || is_dirty(file, number))
            dirty += frequency;
    }
    if (variable->next_use < NEAR_DISTANCE && !variable->constant) return true;
    bool crosses_call = variable->next_use >= CALL_DISTANCE && variable->next_use < LOOP_EXIT_DISTANCE;
    return missing <= total / 8 || (!crosses_call && missing <= dirty);
}

static unsigned most_frequent_edge(const Block *block) {
    unsigned best = 0;
    for (unsigned edge = 1; edge < block->predecessors.count; edge++)
        if (block->predecessors.items[edge]->frequency > block->predecessors.items[best]->frequency) best = edge;
    return best;
}

// A phi may take the place of a variable that is needed later than itself.
static void place_homeless_phi(Allocator *allocator, RegisterFile *entry, Variable *phi) {
    RegisterSet bank = bank_of(allocator, phi), choices = bank & ~entry->occupied;
    if (choices) {
        put(entry, choose_register(phi, choices, allocator->shunned), phi, true);
        return;
    }
    unsigned furthest = (unsigned)__builtin_ctz(bank);
    FOR_EACH_REGISTER(number, bank) {
        if (entry->holders[number]->next_use > entry->holders[furthest]->next_use) furthest = number;
    }
    if (entry->holders[furthest]->next_use > phi->next_use) put(entry, furthest, phi, true);
}

static void enter_merge(Allocator *allocator, LirBlock *block, RegisterFile *entry) {
    unsigned edge = most_frequent_edge(block->block);
    const RegisterFile *arriving = lir_block(allocator->lir, block->block->predecessors.items[edge])->exit;
    bool is_only_edge = block->block->predecessors.count == 1;
    FOR_EACH_REGISTER(number, arriving->occupied) {
        Variable *variable = arriving->holders[number];
        if (is_live_in(allocator, variable) && (is_only_edge || is_worth_keeping(allocator, block, variable)))
            put(entry, number, variable, is_dirty(arriving, number));
    }
    VECTOR(Variable *) homeless = {.arena = allocator->lir->arena};
    FOR_EACH_LIVE_IN(live, block) {
        Variable *phi = live->variable;
        if (!is_phi_of(phi, block) || phi->is_settled || !is_worth_keeping(allocator, block, phi)) continue;
        unsigned number = find_in(arriving, phi->inputs[edge]);
        if (number != IN_MEMORY && !(entry->occupied & register_bit(number)))
            put(entry, number, phi, true);
        else
            VECTOR_PUSH(&homeless, phi);
    }
    VECTOR_FOR_EACH (phi, &homeless) {
        place_homeless_phi(allocator, entry, *phi);
    }
}

static int compare_urgency(const void *first, const void *second) {
    const LiveVariable *a = first, *b = second;
    return a->distance < b->distance ? -1 : a->distance > b->distance;
}

// A phi that is needed soon comes first, since in memory it costs a store as well as a load. A constant comes last.
static uint32_t urgency(const LirBlock *header, const LiveVariable *live) {
    if (live->distance >= NEAR_DISTANCE) return live->distance + 3 * NEAR_DISTANCE;
    return live->distance + (is_phi_of(live->variable, header) ? 0 : live->variable->constant ? 2 : 1) * NEAR_DISTANCE;
}

static bool loop_calls(const Allocator *allocator, const LirBlock *header) {
    return !(allocator->lir->allocatable[0] & ~header->clobbers);
}

// Chooses the variables of one bank that stay in registers, leaving room for those that live only inside the loop.
static uint32_t choose_loop_residents(Allocator *allocator, const LirBlock *header, unsigned bank,
                                      LiveVariable *chosen) {
    uint32_t count = 0, near_count = 0, live_count = 0;
    FOR_EACH_LIVE_IN(live, header) {
        Variable *variable = live->variable;
        if (variable_bank(variable) != bank) continue;
        live_count++;
        bool is_phi = is_phi_of(variable, header), is_near = live->distance < NEAR_DISTANCE;
        if ((variable->constant && loop_calls(allocator, header)) || (is_phi && variable->is_settled)) continue;
        near_count += is_near;
        if (is_near || is_phi || variable->location != IN_MEMORY)
            chosen[count++] = (LiveVariable){variable, urgency(header, live)};
    }
    qsort(chosen, count, sizeof *chosen, compare_urgency);
    uint32_t size = (uint32_t)__builtin_popcount(allocator->lir->allocatable[bank]);
    uint32_t inner = header->pressure[bank] - MINIMUM(header->pressure[bank], live_count);
    uint32_t room = size - MINIMUM(size, MAXIMUM(inner, 1u));
    return MINIMUM(count, MAXIMUM(room, MINIMUM(near_count, size / 2)));
}

static void enter_loop(Allocator *allocator, LirBlock *header, RegisterFile *entry) {
    install(allocator, lir_block(allocator->lir, header->block->predecessors.items[0])->exit);
    LiveVariable *chosen = ARENA_NEW_ARRAY(allocator->lir->arena, LiveVariable, header->live_in_count);
    for (unsigned bank = 0; bank < BANK_COUNT; bank++) {
        RegisterSet all = allocator->lir->allocatable[bank];
        RegisterSet shunned = all & ~header->clobbers ? header->clobbers : 0;
        uint32_t count = choose_loop_residents(allocator, header, bank, chosen);
        // Those that can stay where they are choose first.
        for (unsigned round = 0; round < 2; round++)
            for (LiveVariable *live = chosen; live < chosen + count; live++) {
                Variable *variable = live->variable;
                if (!variable) continue;
                bool is_phi = is_phi_of(variable, header);
                unsigned number = (is_phi ? variable->inputs[0] : variable)->location;
                bool dirty = is_phi || is_dirty(&allocator->file, number);
                RegisterSet choices = all & ~entry->occupied;
                if (round == 1)
                    number = choose_register(variable, choices & ~shunned ? choices & ~shunned : choices, 0);
                else if (!(register_bit(number) & choices & ~shunned))
                    continue;
                put(entry, number, variable, dirty);
                variable->home = (uint8_t)number;
                live->variable = NULL;
            }
    }
}

static void enter_block(Allocator *allocator, LirBlock *block) {
    Lir *lir = allocator->lir;
    allocator->block = block;
    allocator->position = 0;
    allocator->references.count = 0;
    lir->last_mark++;
    FOR_EACH_LIVE_IN(live, block) {
        live->variable->mark = lir->last_mark;
        make_live(allocator, live->variable, live->distance);
    }
    const Loop *loop = block->block->loop;
    RegisterFile entry;
    entry.occupied = entry.dirty = 0;
    if (block_is_loop_header(block->block)) enter_loop(allocator, block, &entry);
    const LirBlock *header = loop ? lir_block(lir, loop->header) : NULL;

    const RegisterFile *at_header = header && block != header ? header->entry : &entry;
    allocator->shunned = header ? at_header->occupied | (loop_calls(allocator, header) ? 0 : header->clobbers) : 0;
    if (block != header && block->block->predecessors.count) enter_merge(allocator, block, &entry);
    install(allocator, &entry);
    block->entry = record_registers(allocator);
    FOR_EACH_LIVE_IN(live, block) {
        if (!is_phi_of(live->variable, block)) continue;
        live->variable->needs_slot |= live->variable->location == IN_MEMORY;
        tell_partner(live->variable);
    }
}

// Stores come before the block's jump, and the rest happens all at once after them.
static void resolve_edge(Allocator *allocator, LirBlock *block, LirBlock *successor) {
    const RegisterFile *entry = successor->entry;
    unsigned edge = block_predecessor_index(successor->block, block->block);
    allocator->block = block;
    install(allocator, block->exit);
    uint32_t mark = ++allocator->lir->last_mark;
    FOR_EACH_REGISTER(number, entry->occupied) {
        entry->holders[number]->mark = mark;
        entry->holders[number]->home = (uint8_t)number;
    }
    for (allocator->next_move = &block->last->moves; *allocator->next_move;)
        allocator->next_move = &(*allocator->next_move)->next;
    FOR_EACH_LIVE_IN(live, successor) {
        Variable *variable = live->variable;
        if (!is_phi_of(variable, successor) && !(variable->mark == mark && is_dirty(entry, variable->home)))
            store(allocator, variable);
    }
    allocator->next_move = &block->edge_moves;
    FOR_EACH_LIVE_IN(live, successor) {
        Variable *target = live->variable, *source = is_phi_of(target, successor) ? target->inputs[edge] : target;
        unsigned to = target->mark == mark ? target->home : IN_MEMORY;
        if (to == IN_MEMORY ? !is_phi_of(target, successor) : to == source->location) continue;
        add_move(allocator, source, target, to)->source_is_stored = !is_dirty(&allocator->file, source->location);
    }
}

void registers_allocate(Lir *lir) {
    Allocator allocator = {.lir = lir, .references.arena = lir->arena};
    FOR_EACH_LIR_BLOCK(block, lir) {
        enter_block(&allocator, block);
        for (Instruction *instruction = block->first; instruction; instruction = instruction->next)
            allocate_instruction(&allocator, instruction);
        block->exit = record_registers(&allocator);
    }
    FOR_EACH_LIR_BLOCK(block, lir) {
        if (block->block->successors.count == 1) resolve_edge(&allocator, block, lir_successor(lir, block, 0));
    }
    install(&allocator, &(RegisterFile){0});
}
