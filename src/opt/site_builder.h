// Makes the sites of a method as its code is emitted, from the allocator's record of each instruction.
#pragma once

#include "code/deoptimization_state.h"
#include "opt/lir.h"
#include "runtime/installation.h"

typedef struct SiteBuilder {
    Lir *lir;
    const Instruction *instruction; // whose state is being written
    VECTOR(Site) sites;
    VECTOR(Position) positions;
    HashTable position_indices;
    VECTOR(Landmark) landmarks;
    const Origin *origin; // of the last landmark
    const LirBlock *landmark_block;
    VECTOR(uint32_t) stack_maps;
    HashTable stack_map_indices;
    BitSet settled_references; // of the last stack map
    BitSet settled_slots;      // of those
    StateWriter states;
    VECTOR(Node *) objects; // the virtual objects of the site in hand
    VECTOR(LowPointer) literals;
    HashTable literal_numbers;
} SiteBuilder;

SiteBuilder site_builder_make(Lir *lir);

// Sites come in the order of their offsets. `guard` is the instruction's node or its null check.
void site_builder_add_trap(SiteBuilder *builder, uint32_t offset, const Instruction *instruction, const Node *guard,
                           Lesson lesson);
void site_builder_add_return_point(SiteBuilder *builder, uint32_t offset, const LirBlock *block,
                                   const Instruction *instruction);

void site_builder_add_raw_access(SiteBuilder *builder, uint32_t start, uint32_t end);

// Before each instruction, with the node that it was selected for.
void site_builder_add_landmark(SiteBuilder *builder, uint32_t offset, const LirBlock *block, const Node *node);

// Fills the tables of `compiled`. False if they outgrow their formats.
bool site_builder_finish(const SiteBuilder *builder, CompiledMethod *compiled);

// The stack that the state's interpreter frames take.
uint32_t state_frames_size(const FrameState *state);
