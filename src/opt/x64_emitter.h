// What the files that write x86-64 code share. "Source" means one of the instruction that is being written.
#pragma once

#include "opt/site_builder.h"
#include "opt/x64_instruction.h"
#include "x64/barriers.h"

typedef enum DetourKind {
    DETOUR_RUNTIME,
    DETOUR_BARRIER,
    DETOUR_SATURATION,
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
    const Node *masked;     // the vector node whose mask is still in the mask register, or null
    VECTOR(Detour *) detours;
    VECTOR(Handler) handlers;
    VECTOR(uint64_t) pool;
    HashTable pool_starts; // from the first word of a constant to the first such constant's index, plus one
    bool is_draft;
    VECTOR(DraftJump) jumps;
    uint32_t jump_count; // so far, after the draft
} Emitter;

static inline Operand at_slot(uint32_t slot) { return at(RSP, (int32_t)(slot * sizeof(Value))); }
static inline Operand in_number(unsigned number) { return in_register((Register)(number % BANK_SIZE)); }
static inline const Source *source_at(const Emitter *emitter, unsigned index) {
    return &emitter->instruction->sources[index];
}
static inline const Use *use_at(const Emitter *emitter, unsigned index) {
    return &emitter->instruction->base.uses[source_at(emitter, index)->base];
}
static inline bool is_immediate_source(const Emitter *emitter, unsigned index) {
    return source_at(emitter, index)->form == SOURCE_IMMEDIATE;
}
// IN_MEMORY unless the source is a variable in a register.
static inline unsigned location_at(const Emitter *emitter, unsigned index) {
    return source_at(emitter, index)->form == SOURCE_USE ? use_at(emitter, index)->location : IN_MEMORY;
}
static inline Register register_at(const Emitter *emitter, unsigned index) {
    return in_number(location_at(emitter, index)).base;
}
static inline FloatRegister float_register_at(const Emitter *emitter, unsigned index) {
    return (FloatRegister)register_at(emitter, index);
}
static inline Label *label_of(const Emitter *emitter, const LirBlock *block) {
    return &emitter->labels[block->destination - emitter->lir->blocks];
}

// x64_emit_operands.c

Operand at_pooled(Emitter *emitter, const uint64_t *words, uint32_t count);
Operand address_of(const Emitter *emitter, const Source *source);
// The very next thing emitted must be the instruction that uses the operand, since it may be the null check.
Operand operand_at(Emitter *emitter, unsigned index);
// Leaves the flags alone.
void copy_source(Emitter *emitter, unsigned number, unsigned index);
void emit_store_of(Emitter *emitter, Width width, Operand target, unsigned index);
void emit_edge_moves(Emitter *emitter, const LirBlock *block);
void emit_transfers(Emitter *emitter);
void emit_moves_before(Emitter *emitter, const Instruction *instruction);
void emit_pool(Emitter *emitter);

// x64_emit_values.c

void emit_flags(Emitter *emitter);
void jump_to_label(Emitter *emitter, Condition condition, Label *target);
// After emit_flags.
void jump_if(Emitter *emitter, bool outcome, Label *target);
// Any instruction that neither calls nor ends its block nor has a slow path.
void emit_plain_operation(Emitter *emitter, const MachineInstruction *instruction);

// x64_emit_calls.c

// Code without AVX runs slowly unless the upper halves of the registers have been cleared. This finds where they may
// not be, and makes room for the vectors of slow paths. The second round takes in the back edges.
void plan_for_vectors(Lir *lir);
bool leaves_method(const MachineInstruction *instruction);
KeptWidth kept_width(const Emitter *emitter);
Detour *add_detour(Emitter *emitter, DetourKind kind);
void pad_to(Emitter *emitter, uint32_t offset);
void emit_any_call(Emitter *emitter);
void emit_call_of_leaf(Emitter *emitter);
void emit_fast_path(Emitter *emitter);
void enter_barriers(Emitter *emitter);
void emit_guard_test(Emitter *emitter);
void emit_deoptimization(Emitter *emitter);
void emit_detours(Emitter *emitter, bool tables);
