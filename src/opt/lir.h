// The back end's program form: machine instructions on SSA variables, in the graph's blocks. This file knows no
// machine. A machine's instruction begins with an Instruction, which says only what the register allocator must know.
//
// The stages, in order: selection makes the form; variables_settle, if very much is live, leaves most of it in slots;
// next_use_analyze finds what is live and how soon it is needed;
// registers_allocate gives each use a register; spills_place decides where stores go and which slots they take;
// blocks_lay_out orders the blocks; emission writes the code and, through opt/site_builder.h, its sites.
#pragma once

#include "base/bit_set.h"
#include "base/hash_table.h"
#include "opt/ir.h"

typedef struct Instruction Instruction;
typedef struct LirBlock LirBlock;

// The general registers by their machine numbers, and then the floating ones.
enum { BANK_SIZE = 16, BANK_COUNT = 2, REGISTER_COUNT = BANK_SIZE * BANK_COUNT, IN_MEMORY = REGISTER_COUNT };
typedef uint32_t RegisterSet;
static inline RegisterSet register_bit(unsigned number) { return (RegisterSet)(UINT64_C(1) << number); }
#define FOR_EACH_REGISTER(number, set)                                                                              \
    for (RegisterSet number##_left = (set), number; number##_left && (number = __builtin_ctz(number##_left), true); \
         number##_left &= number##_left - 1)

// Distances to the next use, in instructions. Anything that makes a use unlikely to follow soon counts as many.
enum {
    NEAR_DISTANCE = 1 << 10, // an unlikely branch adds this much
    CALL_DISTANCE = 1 << 14,
    LOOP_EXIT_DISTANCE = 1 << 18,
    NEVER_USED = 1 << 28, // it is live, but only states need it
    NOT_LIVE = INT32_MAX,
};

// A variable is in at most one register at a time. When it is in none, it is in its slot or is a constant.
typedef struct Variable {
    Kind kind;
    uint8_t hint;         // the register in which a use wants it, or IN_MEMORY
    const Node *constant; // it has no definition, and is made again whenever it is needed
    LirBlock *block;
    Instruction *definition;
    struct Variable **inputs; // of a phi
    struct Variable *partner; // the phi or the result that would best share its register

    // Scratch of the stages.
    uint32_t mark;
    uint32_t next_use;
    uint8_t location; // its register, or IN_MEMORY
    uint8_t home;     // the register that it must be in at a loop header or a merge, or IN_MEMORY
    uint8_t fate;

    // Spilling.
    bool is_settled; // see settle.c
    uint32_t settled_index;
    bool needs_slot;
    bool stored_once; // at its definition or at the start of `store_block`, instead of wherever it is evicted
    uint32_t store_count;
    float store_frequency;
    LirBlock *store_block; // dominates its stores
    uint32_t slot;
    struct SlotGroup *group;
} Variable;

static inline unsigned variable_bank(const Variable *variable) {
    return kind_is_floating(variable->kind) || variable->kind == KIND_VECTOR;
}

typedef enum __attribute__((packed)) UseKind {
    USE_REGISTER,
    USE_OPERAND,  // a register or memory
    USE_ANYWHERE, // the instruction first copies it, so it may be in a register that is clobbered
} UseKind;

typedef struct Use {
    Variable *variable;
    uint32_t next_use; // the one after this, as a distance from the start of the block
    UseKind kind;
    bool late;        // read after the result is written
    bool tied;        // the instruction is shorter if the result takes its register
    uint8_t location; // the allocator's answer
} Use;

// Within a list of Instruction.moves, one after the other. On an edge, all at once.
typedef struct Move {
    struct Move *next;
    Variable *source, *target; // they differ only for a phi
    uint8_t from, to;
    bool source_is_stored; // its slot holds it too
} Move;

typedef struct RegisterFile {
    RegisterSet occupied;
    RegisterSet dirty; // their variables are not in their slots
    Variable *holders[REGISTER_COUNT];
} RegisterFile;

// The variables that one frame of a state or one bundle of locals names, those in its virtual objects included.
typedef struct LirState {
    struct LirState *caller;
    struct LirState **parts; // of its bundles
    Variable **variables;    // the settled ones last
    uint32_t variable_count;
    uint32_t tracked_count; // those that are not settled
    uint32_t mark;
    uint8_t part_count;
    bool names_objects;
    bool is_fixed;         // it and its parts name only constants and settled variables
    uint32_t record;       // of a fixed bundle, once it is written: the offset plus one
    uint64_t *all_settled; // scratch of variables_settle
} LirState;

// Positions count the instructions in the order of the blocks, from one. A block starts where the one before it ends.
typedef struct SlotRange {
    uint32_t start, end;
} SlotRange;

typedef VECTOR(SlotRange) SlotRanges; // ascending and apart

typedef struct Settled {
    Variable *variable;
    SlotRanges ranges;
} Settled;

enum InstructionFlag {
    INSTRUCTION_CALLS = 1 << 0,         // clobbers every register
    INSTRUCTION_SAFEPOINT = 1 << 1,     // needs a stack map
    INSTRUCTION_PURE = 1 << 2,          // a null check may wait until after it
    INSTRUCTION_RAW_ACCESS = 1 << 3,    // its address may be outside the heap
    INSTRUCTION_AFTER_VECTORS = 1 << 7, // wide vectors may have been in registers since the last call
};

enum { MAXIMUM_TEMPORARIES = 3 };

// Temporaries and clobbered registers differ from those of all else that is live. The result may share a register with
// a use that is not late.
struct Instruction {
    Instruction *previous, *next;
    const Node *node;       // what it was selected for
    const Node *null_check; // the guard that its memory access stands for
    LirState *states[2];    // of those two, where it needs them
    Variable *result;
    Use *uses;
    uint16_t use_count;
    uint8_t flags; // InstructionFlag
    uint8_t temporary_count;
    RegisterSet clobbers;
    uint8_t result_register; // IN_MEMORY lets the allocator choose; any other is also clobbered

    // From next_use_analyze. The variables that only its states still need come first among the deaths.
    uint32_t result_next_use;
    uint32_t death_count, state_death_count;
    Variable **deaths;

    // From registers_allocate.
    uint8_t temporaries[MAXIMUM_TEMPORARIES];
    uint32_t spilled_reference_count;
    RegisterSet vectors;           // those that hold a vector as it starts
    Move *moves;                   // before it
    const RegisterFile *registers; // as it starts, if it has a state; only the occupied holders are there
    Variable **spilled_references; // at a safepoint

    const uint64_t *settled_references; // at a safepoint: a bit for each in Lir.settled that is live
};

static inline bool has_state(const Instruction *instruction) {
    return instruction->states[0] || instruction->states[1];
}

typedef struct LiveVariable {
    Variable *variable;
    uint32_t distance;
} LiveVariable;

struct LirBlock {
    const Block *block;
    Instruction *first, *last;
    LiveVariable *live_in; // its own phis included
    uint32_t live_in_count;
    const RegisterFile *entry, *exit; // only the occupied holders are there
    Move *edge_moves;                 // on the way to its only successor

    // Of a loop header: what the loop's likely blocks demand.
    uint32_t pressure[BANK_COUNT];
    RegisterSet clobbers;

    // From blocks_lay_out.
    LirBlock *destination; // itself, or where it leads if it is empty
    LirBlock *following;   // in the code
    bool aligned;
};

typedef struct Lir {
    Graph *graph;
    Arena *arena;
    RegisterSet allocatable[BANK_COUNT];
    LirBlock *blocks;             // as in Graph.blocks
    Variable **variables;         // by Node.id; null for a node that nothing needs
    BitSet stays_narrow;          // by Node.id: loaded references whose variable is an int, in the stored form
    HashTable states;             // LirState by FrameState or bundle
    VECTOR(Variable *) collected; // for the states that are being made
    bool has_bundles;
    VECTOR(Settled) settled;
    uint32_t slot_count;  // selection may reserve the first few
    uint32_t vector_size; // in bytes, of the largest vector; all are moved and spilled at that size
    uint32_t vector_area; // the first of the slots that keep an instruction's `vectors` during its slow path
    uint32_t last_mark;
} Lir;

#define FOR_EACH_LIR_BLOCK(block, lir) \
    for (LirBlock *block = (lir)->blocks; block != (lir)->blocks + (lir)->graph->blocks.count; block++)
#define FOR_EACH_USE(use, instruction) \
    for (Use *use = (instruction)->uses; use != (instruction)->uses + (instruction)->use_count; use++)
#define FOR_EACH_LIVE_IN(live, block) \
    for (LiveVariable *live = (block)->live_in; live != (block)->live_in + (block)->live_in_count; live++)

static inline LirBlock *lir_block(const Lir *lir, const Block *block) { return &lir->blocks[block->index]; }
static inline LirBlock *lir_successor(const Lir *lir, const LirBlock *block, unsigned index) {
    return lir_block(lir, block->block->successors.items[index]);
}
static inline bool is_phi_of(const Variable *variable, const LirBlock *block) {
    return variable->inputs && variable->block == block;
}

static inline uint32_t lir_vector_slots(const Lir *lir) { return lir->vector_size / (uint32_t)sizeof(Value); }
static inline uint32_t saved_vector_slot(const Lir *lir, const Instruction *instruction, unsigned number) {
    return lir->vector_area +
           (uint32_t)__builtin_popcount(instruction->vectors & (register_bit(number) - 1)) * lir_vector_slots(lir);
}

// For selection.
Lir lir_make(Graph *graph);
Variable *lir_new_variable(Lir *lir, Kind kind);
Variable *lir_variable(Lir *lir, const Node *node); // made on first use, which tells selection that the node is needed
LirState *lir_state(Lir *lir, const FrameState *state);
LirState *lir_bundle(Lir *lir, const Node *bundle);
void lir_insert(LirBlock *block, Instruction *instruction, Instruction *before); // null appends

// Whether a load needs the barrier of Reference.get. That is harmless on any other field.
bool load_may_be_weak(const Node *load);

// Fills Lir.stays_narrow. `can_scale` says that an address can multiply a register by the alignment of objects.
void narrow_references_choose(Lir *lir, bool can_scale);

void variables_settle(Lir *lir);
// If `may_give_up`, it does so and gives false when too much is live.
bool next_use_analyze(Lir *lir, bool may_give_up);
void registers_allocate(Lir *lir);
void spills_place(Lir *lir);
void blocks_lay_out(Lir *lir);

// For the allocator: counts a store of the variable in that block.
void spill_note_store(Lir *lir, Variable *variable, LirBlock *block);
// Whether a variable that the allocator took for dirty in the block is in its slot after all.
bool spill_is_stored_in(const Variable *variable, const LirBlock *block);
