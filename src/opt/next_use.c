// Liveness, with the distance from each point to a variable's next use (Braun and Hack, "Register spilling and
// live-range splitting for SSA-form programs"). The allocator evicts what is needed last.
//
// A constant or a settled variable is live only within a block or an innermost loop that is not huge, so it is kept in
// a register only where that pays.
#include "opt/graph.h"
#include "opt/lir.h"

#include <string.h>

#define UNLIKELY_PROBABILITY 0.1f
enum { MOST_BLOCKS_THAT_KEEP = 256, USUAL_LIVE_INS = 20000, MOST_LIVE_INS_FOR_A_BLOCK = 24 };

// What a block does by itself.
typedef struct Summary {
    LiveVariable *uses; // of its phis and of what is defined elsewhere
    uint32_t use_count;
    uint32_t length;
    uint64_t distance_sum; // of its live_in, which only ever shrinks
    bool stale;
} Summary;

// The working set is the variables that bear `mark` and whose next_use is not NOT_LIVE.
typedef struct Analysis {
    Lir *lir;
    Summary *summaries;
    uint32_t mark;
    VECTOR(Variable *) members;
    VECTOR(Variable *) deaths;
    uint32_t live_count[BANK_COUNT];
} Analysis;

static void clear_set(Analysis *analysis) {
    analysis->mark = ++analysis->lir->last_mark;
    analysis->members.count = 0;
    memset(analysis->live_count, 0, sizeof analysis->live_count);
}

static uint32_t next_use_of(const Analysis *analysis, const Variable *variable) {
    return variable->mark == analysis->mark ? variable->next_use : NOT_LIVE;
}

// True if it was not live before.
static inline bool add_use(Analysis *analysis, Variable *variable, uint32_t distance) {
    distance = MINIMUM(distance, (uint32_t)NEVER_USED);
    if (variable->mark == analysis->mark) {
        variable->next_use = MINIMUM(variable->next_use, distance);
        return false;
    }
    variable->mark = analysis->mark;
    variable->next_use = distance;
    VECTOR_PUSH(&analysis->members, variable);
    analysis->live_count[variable_bank(variable)]++;
    return true;
}

static bool is_defined_in(const Variable *variable, const LirBlock *block) {
    return variable->block == block && !variable->inputs;
}

static uint32_t instruction_length(const Instruction *instruction) {
    return instruction->flags & INSTRUCTION_CALLS ? CALL_DISTANCE : 1;
}

// Within one block a state is visited once, since what it names stays live from its definition.
static void add_state(Analysis *analysis, LirState *state) {
    for (; state && state->mark != analysis->mark; state = state->caller) {
        state->mark = analysis->mark;
        if (state->is_fixed) continue;
        for (Variable **variable = state->variables; variable < state->variables + state->tracked_count; variable++)
            if (add_use(analysis, *variable, NEVER_USED)) VECTOR_PUSH(&analysis->deaths, *variable);
        for (uint32_t index = 0; index < state->part_count; index++) add_state(analysis, state->parts[index]);
    }
}

static void add_states(Analysis *analysis, const Instruction *instruction) {
    for (size_t index = 0; index < COUNT_OF(instruction->states); index++)
        if (instruction->states[index]) add_state(analysis, instruction->states[index]);
}

// The members that are live into the block. `list` is reused if it is long enough.
static uint32_t extract(Analysis *analysis, const LirBlock *block, LiveVariable **list, uint32_t room) {
    uint32_t count = 0;
    VECTOR_FOR_EACH (member, &analysis->members) {
        count += !is_defined_in(*member, block);
    }
    if (count > room) *list = arena_allocate_uninitialized(analysis->lir->arena, count * sizeof(LiveVariable));
    LiveVariable *next = *list;
    VECTOR_FOR_EACH (member, &analysis->members) {
        if (!is_defined_in(*member, block)) *next++ = (LiveVariable){*member, (*member)->next_use};
    }
    return count;
}

static void summarize(Analysis *analysis, LirBlock *block, Summary *summary) {
    clear_set(analysis);
    block->live_in_count = 0;
    if (analysis->lir->settled.count) {
        FOR_EACH_PHI(node, block->block) {
            Variable *phi = analysis->lir->variables[node->id];
            if (phi->is_settled) add_use(analysis, phi, NEVER_USED); // so that the edges fill its slot
        }
    }
    analysis->deaths.count = 0;
    uint32_t position = 0;
    for (const Instruction *instruction = block->first; instruction; instruction = instruction->next) {
        FOR_EACH_USE(use, instruction) {
            if (use->kind != USE_ANYWHERE || !use->variable->constant) add_use(analysis, use->variable, position);
        }
        add_states(analysis, instruction);
        position = MINIMUM(position + instruction_length(instruction), (uint32_t)NEVER_USED);
    }
    summary->length = position;
    summary->use_count = extract(analysis, block, &summary->uses, 0);
    summary->stale = true;
}

static uint32_t edge_distance(const Block *from, const Block *to) {
    if (from->loop && !loop_contains(from->loop, to)) return LOOP_EXIT_DISTANCE;
    return from->successors.count > 1 && to->probability < UNLIKELY_PROBABILITY ? NEAR_DISTANCE : 0;
}

// Starts the working set as what is live at the end of the block.
static void gather_live_out(Analysis *analysis, const LirBlock *block) {
    clear_set(analysis);
    const Block *from = block->block;
    for (uint32_t index = 0; index < from->successors.count; index++) {
        const LirBlock *successor = lir_successor(analysis->lir, block, index);
        uint32_t distance = analysis->summaries[from->index].length + edge_distance(from, successor->block);
        bool keeps_all =
            from->loop && from->loop == successor->block->loop && from->loop->block_count <= MOST_BLOCKS_THAT_KEEP;
        unsigned edge = from->successors.count == 1 ? block_predecessor_index(successor->block, from) : 0;
        FOR_EACH_LIVE_IN(live, successor) {
            Variable *variable = live->variable;
            if (is_phi_of(variable, successor)) {
                variable = variable->inputs[edge];
                if (variable->constant) continue;
            } else if (!keeps_all && (variable->constant || variable->is_settled)) {
                continue;
            }
            add_use(analysis, variable, distance + live->distance);
        }
    }
}

static bool update_live_in(Analysis *analysis, LirBlock *block) {
    Summary *summary = &analysis->summaries[block->block->index];
    gather_live_out(analysis, block);
    for (uint32_t index = 0; index < summary->use_count; index++)
        add_use(analysis, summary->uses[index].variable, summary->uses[index].distance);
    uint32_t old_count = block->live_in_count;
    uint64_t old_sum = summary->distance_sum;
    block->live_in_count = extract(analysis, block, &block->live_in, old_count);
    summary->distance_sum = 0;
    FOR_EACH_LIVE_IN(live, block) { summary->distance_sum += live->distance; }
    return block->live_in_count != old_count || summary->distance_sum != old_sum;
}

static bool solve(Analysis *analysis, uint64_t most_live_ins) {
    Lir *lir = analysis->lir;
    uint64_t live_ins = 0;
    for (bool again = true; again;) {
        again = false;
        for (uint32_t index = lir->graph->blocks.count; index--;) {
            if (!analysis->summaries[index].stale) continue;
            analysis->summaries[index].stale = false;
            uint32_t old_count = lir->blocks[index].live_in_count;
            if (!update_live_in(analysis, &lir->blocks[index])) continue;
            live_ins += lir->blocks[index].live_in_count - old_count;
            if (live_ins > most_live_ins) return false;
            const BlockList *predecessors = &lir->blocks[index].block->predecessors;
            for (uint32_t edge = 0; edge < predecessors->count; edge++) {
                analysis->summaries[predecessors->items[edge]->index].stale = true;
                again |= predecessors->items[edge]->index >= index;
            }
        }
    }
    return true;
}

static void annotate_instruction(Analysis *analysis, Instruction *instruction, uint32_t position) {
    Variable *result = instruction->result;
    if (result) {
        instruction->result_next_use = next_use_of(analysis, result);
        if (instruction->result_next_use != NOT_LIVE) analysis->live_count[variable_bank(result)]--;
    }
    analysis->deaths.count = 0;
    add_states(analysis, instruction);
    instruction->state_death_count = analysis->deaths.count;
    FOR_EACH_USE(use, instruction) { use->next_use = next_use_of(analysis, use->variable); }
    FOR_EACH_USE(use, instruction) {
        if (!add_use(analysis, use->variable, position)) continue;
        VECTOR_PUSH(&analysis->deaths, use->variable);
        if (use->tied && !use->variable->constant) use->variable->partner = result;
    }
    instruction->death_count = analysis->deaths.count;
    if (instruction->death_count)
        instruction->deaths =
            arena_duplicate(analysis->lir->arena, analysis->deaths.items, sizeof(Variable *) * analysis->deaths.count);
}

// Tells the loops around a block what it demands, unless it is rare in them.
static void charge_loops(const Lir *lir, const Block *block, const uint32_t *pressure, RegisterSet clobbers) {
    for (const Loop *loop = block->loop; loop; loop = loop->parent) {
        if (block->frequency < UNLIKELY_PROBABILITY * loop->header->frequency) continue;
        LirBlock *header = lir_block(lir, loop->header);
        header->clobbers |= clobbers;
        for (unsigned bank = 0; bank < BANK_COUNT; bank++)
            header->pressure[bank] = MAXIMUM(header->pressure[bank], pressure[bank]);
    }
}

static void annotate_block(Analysis *analysis, const LirBlock *block) {
    gather_live_out(analysis, block);
    uint32_t position = analysis->summaries[block->block->index].length, pressure[BANK_COUNT] = {0};
    RegisterSet clobbers = 0;
    for (Instruction *instruction = block->last; instruction; instruction = instruction->previous) {
        position -= MINIMUM(position, instruction_length(instruction));
        annotate_instruction(analysis, instruction, position);
        clobbers |= instruction->clobbers;
        uint32_t extra = instruction->temporary_count + (uint32_t)__builtin_popcount(instruction->clobbers);
        pressure[0] = MAXIMUM(pressure[0], analysis->live_count[0] + extra);
        pressure[1] =
            MAXIMUM(pressure[1], analysis->live_count[1] + (instruction->clobbers >> BANK_SIZE ? BANK_SIZE : 0));
    }
    charge_loops(analysis->lir, block->block, pressure, clobbers);
}

bool next_use_analyze(Lir *lir, bool may_give_up) {
    Analysis analysis = {.lir = lir, .members.arena = lir->arena, .deaths.arena = lir->arena};
    analysis.summaries = ARENA_NEW_ARRAY(lir->arena, Summary, lir->graph->blocks.count);
    FOR_EACH_LIR_BLOCK(block, lir) { summarize(&analysis, block, &analysis.summaries[block->block->index]); }
    uint64_t most_live_ins = USUAL_LIVE_INS + (uint64_t)MOST_LIVE_INS_FOR_A_BLOCK * lir->graph->blocks.count;
    if (!solve(&analysis, may_give_up ? most_live_ins : UINT64_MAX)) return false;
    FOR_EACH_LIVE_IN(live, lir->blocks) { CHECK(live->variable->constant); }
    FOR_EACH_LIR_BLOCK(block, lir) { annotate_block(&analysis, block); }
    return true;
}
