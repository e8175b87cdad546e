// Keeps the back end's work in proportion to the method, however many variables are live at once.
//
// The allocator pays for each variable in each block and state where it is live. A variable that lives long and is
// seldom used is *settled* instead: it is stored once, where it is defined, and states name its slot. To the allocator
// it is then like a constant, live only around its uses. Its true life, which slots and stack maps need, takes one bit
// for each block here.
//
// Lives are measured in *points*: the starts of blocks, and the instructions that have a state. They are
// numbered from the end of the method.
#include "base/flags.h"
#include "opt/graph.h"
#include "opt/lir.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_SHORT_LIFE = 64, MOST_LONG_LIVES_AT_A_POINT = 16 };
#define LEAST_USES_FOR_A_POINT (1.0f / 64)

// Choosing.

typedef struct Life {
    Variable *variable;
    const Block *last_block;
    uint32_t last_point;
    uint32_t length;
    float uses; // how often its definition and its uses run; in the end, for each point that runs while it lives
} Life;

typedef struct Chooser {
    Lir *lir;
    uint32_t *last_points; // by block
    VECTOR(double) runs;   // by point: the sum of the frequencies of those before it
    VECTOR(Life) lives;    // a variable that bears `mark` has its index in next_use
    uint32_t mark;
    const Block *block;
    uint32_t instruction_count;
} Chooser;

static uint32_t points_passed(const Chooser *chooser) { return chooser->runs.count - 1; }

static void pass_point(Chooser *chooser) {
    VECTOR_PUSH(&chooser->runs, VECTOR_LAST(&chooser->runs) + chooser->block->frequency);
}

// The walk goes backward, so the first use that it sees is the last.
static void note_use(Chooser *chooser, Variable *variable, float frequency) {
    if (variable->constant || variable->kind == KIND_VECTOR) return;
    if (variable->mark != chooser->mark) {
        variable->mark = chooser->mark;
        variable->next_use = chooser->lives.count;
        VECTOR_PUSH(&chooser->lives, (Life){variable, chooser->block, points_passed(chooser), 0, 0});
    }
    chooser->lives.items[variable->next_use].uses += frequency;
}

static void note_state(Chooser *chooser, LirState *state) {
    for (; state && state->mark != chooser->mark; state = state->caller) {
        state->mark = chooser->mark;
        for (uint32_t i = 0; i < state->variable_count; i++) note_use(chooser, state->variables[i], 0);
        for (uint32_t i = 0; i < state->part_count; i++) note_state(chooser, state->parts[i]);
    }
}

static void note_definition(Chooser *chooser, const Variable *variable) {
    if (!variable || variable->mark != chooser->mark) return;
    Life *life = &chooser->lives.items[variable->next_use];
    uint32_t end = life->last_point;
    for (const Loop *loop = life->last_block->loop; loop && !loop_contains(loop, chooser->block); loop = loop->parent)
        end = chooser->last_points[loop->header->index + loop->block_count - 1];
    life->length = points_passed(chooser) - end;
    double runs = VECTOR_LAST(&chooser->runs) - chooser->runs.items[end];
    life->uses = runs > 0 ? (float)((life->uses + chooser->block->frequency) / runs) : 0;
}

static void measure_lives(Chooser *chooser, const LirBlock *block) {
    const Lir *lir = chooser->lir;
    float frequency = block->block->frequency;
    chooser->block = block->block;
    chooser->last_points[block->block->index] = points_passed(chooser);
    FOR_EACH_IN(successor, block->block->successors) FOR_EACH_PHI(phi, successor) {
        note_use(chooser, lir->variables[phi->id]->inputs[block_predecessor_index(successor, block->block)], frequency);
    }
    for (const Instruction *instruction = block->last; instruction; instruction = instruction->previous) {
        note_definition(chooser, instruction->result);
        FOR_EACH_USE(use, instruction) { note_use(chooser, use->variable, frequency); }
        for (size_t i = 0; i < COUNT_OF(instruction->states); i++) note_state(chooser, instruction->states[i]);
        if (has_state(instruction)) pass_point(chooser);
        chooser->instruction_count++;
    }
    pass_point(chooser);
    FOR_EACH_PHI(phi, block->block) note_definition(chooser, lir->variables[phi->id]);
}

static int compare_uses(const void *first, const void *second) {
    const Life *a = first, *b = second;
    if (a->uses != b->uses) return a->uses > b->uses ? -1 : 1;
    return a->variable->next_use < b->variable->next_use ? -1 : 1;
}

// The busiest of the long lives stay with the allocator. Gives the number of instructions.
static uint32_t choose(Lir *lir, Arena *scratch) {
    uint32_t block_count = lir->graph->blocks.count, long_count = 0;
    Chooser chooser = {lir, ARENA_NEW_ARRAY(scratch, uint32_t, block_count), .runs.arena = scratch,
                       .lives.arena = scratch, .mark = ++lir->last_mark};
    VECTOR_PUSH(&chooser.runs, 0);
    for (uint32_t index = block_count; index--;) measure_lives(&chooser, &lir->blocks[index]);
    VECTOR_FOR_EACH (life, &chooser.lives)
        if (life->length > (flags.StressLargeMethods ? 1 : LONGEST_SHORT_LIFE))
            chooser.lives.items[long_count++] = *life;
    chooser.lives.count = long_count;
    if (long_count) qsort(chooser.lives.items, long_count, sizeof(Life), compare_uses);
    uint64_t budget = (uint64_t)chooser.runs.count * (flags.StressLargeMethods ? 1 : MOST_LONG_LIVES_AT_A_POINT);
    VECTOR_FOR_EACH (life, &chooser.lives) {
        Variable *variable = life->variable;
        if (life->uses >= LEAST_USES_FOR_A_POINT && life->length <= budget) {
            budget -= life->length;
            continue;
        }
        variable->is_settled = variable->needs_slot = variable->stored_once = true;
        variable->store_block = variable->block;
        variable->settled_index = lir->settled.count;
        VECTOR_PUSH(&lir->settled, (Settled){variable, {.arena = lir->arena}});
    }
    return chooser.instruction_count;
}

// True lives.

typedef struct Tracer {
    Lir *lir;
    Arena *scratch;
    uint32_t mark;     // of the states that are divided
    BitSet *entries;   // by block, without its phis
    BitSet live;       // at the instruction in hand
    bool records;      // the sets of loop headers are complete, and the rest is in use
    BitSet open;       // those that have a range which reaches back to here
    BitSet references; // those that are
    const uint64_t *last_references;
} Tracer;

static void add_variable(BitSet set, const Variable *variable) {
    if (variable->is_settled) bit_set_add(set, variable->settled_index);
}

static void add_state(BitSet set, const LirState *state) {
    if (state->all_settled) {
        bit_set_union(set, (BitSet){state->all_settled, set.size});
        return;
    }
    for (uint32_t i = state->tracked_count; i < state->variable_count; i++) add_variable(set, state->variables[i]);
    for (uint32_t i = 0; i < state->part_count; i++) add_state(set, state->parts[i]);
}

static void divide_state(Tracer *tracer, LirState *state) {
    if (state->mark == tracer->mark) return;
    state->mark = tracer->mark;
    state->tracked_count = 0;
    for (uint32_t i = 0; i < state->variable_count; i++) {
        Variable *variable = state->variables[i];
        if (variable->is_settled) continue;
        state->variables[i] = state->variables[state->tracked_count];
        state->variables[state->tracked_count++] = variable;
    }
    state->is_fixed = !state->tracked_count && !state->names_objects;
    for (uint32_t i = 0; i < state->part_count; i++) {
        divide_state(tracer, state->parts[i]);
        state->is_fixed &= state->parts[i]->is_fixed;
    }
    if (state->part_count > 1) {
        BitSet all = bit_set_make(tracer->scratch, tracer->live.size);
        add_state(all, state);
        state->all_settled = all.words;
    }
}

// Opens and closes ranges at the position, so that the open ones are those of the live variables.
static void record_changes(Tracer *tracer, uint32_t position) {
    for (size_t word = 0; tracer->records && word < bit_set_word_count(tracer->live.size); word++) {
        uint64_t live = tracer->live.words[word];
        for (uint64_t changed = live ^ tracer->open.words[word]; changed; changed &= changed - 1) {
            unsigned bit = (unsigned)__builtin_ctzll(changed);
            SlotRanges *ranges = &tracer->lir->settled.items[word * 64 + bit].ranges;
            if (!(live >> bit & 1))
                VECTOR_LAST(ranges).start = position;
            else if (!ranges->count || VECTOR_LAST(ranges).start != position)
                VECTOR_PUSH(ranges, (SlotRange){0, position});
        }
        tracer->open.words[word] = live;
    }
}

static void record_references(Tracer *tracer, Instruction *instruction) {
    size_t count = bit_set_word_count(tracer->live.size);
    uint64_t words[count];
    for (size_t i = 0; i < count; i++) words[i] = tracer->live.words[i] & tracer->references.words[i];
    if (!tracer->last_references || memcmp(words, tracer->last_references, sizeof words) != 0)
        tracer->last_references = arena_duplicate(tracer->lir->arena, words, sizeof words);
    instruction->settled_references = tracer->last_references;
}

static bool remove_variable(BitSet set, const Variable *variable) {
    if (!variable || !variable->is_settled) return false;
    bit_set_remove(set, variable->settled_index);
    return true;
}

// From the end of the block, which is at `position`, to its start. Gives the position there.
static uint32_t trace_block(Tracer *tracer, const LirBlock *block, uint32_t position) {
    const Lir *lir = tracer->lir;
    BitSet live = tracer->live;
    bit_set_clear(live);
    FOR_EACH_IN(successor, block->block->successors) {
        bit_set_union(live, tracer->entries[successor->index]);
        FOR_EACH_PHI(phi, successor)
        add_variable(live, lir->variables[phi->id]->inputs[block_predecessor_index(successor, block->block)]);
    }
    record_changes(tracer, position);
    for (Instruction *instruction = block->last; instruction; instruction = instruction->previous, position--) {
        bool changed = remove_variable(live, instruction->result) || has_state(instruction);
        for (size_t i = 0; i < COUNT_OF(instruction->states); i++)
            for (const LirState *state = instruction->states[i]; state; state = state->caller) add_state(live, state);
        if (tracer->records && (instruction->flags & INSTRUCTION_SAFEPOINT)) record_references(tracer, instruction);
        FOR_EACH_USE(use, instruction) {
            changed |= use->variable->is_settled;
            add_variable(live, use->variable);
        }
        if (changed) record_changes(tracer, position);
    }
    FOR_EACH_PHI(phi, block->block) remove_variable(live, lir->variables[phi->id]);
    record_changes(tracer, position);
    return position;
}

static void trace(Tracer *tracer, uint32_t instruction_count) {
    Lir *lir = tracer->lir;
    uint32_t block_count = lir->graph->blocks.count;
    tracer->entries = ARENA_NEW_ARRAY(tracer->scratch, BitSet, block_count);
    for (uint32_t i = 0; i < block_count; i++) tracer->entries[i] = bit_set_make(tracer->scratch, lir->settled.count);
    for (bool again = lir->graph->loops.count; again;) {
        again = false;
        for (uint32_t i = block_count; i--;) {
            trace_block(tracer, &lir->blocks[i], instruction_count);
            again |= bit_set_union(tracer->entries[i], tracer->live) && block_is_loop_header(lir->blocks[i].block);
        }
    }
    tracer->records = true;
    tracer->open = bit_set_make(tracer->scratch, lir->settled.count);
    tracer->references = bit_set_make(tracer->scratch, lir->settled.count);
    VECTOR_FOR_EACH (settled, &lir->settled)
        if (settled->variable->kind == KIND_REFERENCE) add_variable(tracer->references, settled->variable);
    for (uint32_t i = block_count, position = instruction_count; i--;) {
        position = trace_block(tracer, &lir->blocks[i], position);
        bit_set_union(tracer->entries[i], tracer->live);
    }
    VECTOR_FOR_EACH (settled, &lir->settled) {
        for (SlotRange *low = settled->ranges.items, *high = &VECTOR_LAST(&settled->ranges); low < high;
             low++, high--) {
            SlotRange range = *low;
            *low = *high;
            *high = range;
        }
    }
}

void variables_settle(Lir *lir) {
    Arena *scratch = &lir->graph->scratch;
    uint32_t instruction_count = choose(lir, scratch);
    arena_free(scratch);
    Tracer tracer = {lir, scratch, ++lir->last_mark, .live = bit_set_make(scratch, lir->settled.count)};
    HASH_TABLE_FOR_EACH (entry, &lir->states) divide_state(&tracer, entry->value);
    if (lir->settled.count) trace(&tracer, instruction_count);
    arena_free(scratch);
}
