// The control-flow graph of a method body that is verified or trusted. Blocks are split at the ends of each handler's
// range, so all of a block's instructions have the same handlers.
#pragma once

#include "classfile/bytecodes.h"

typedef struct Arena Arena;

typedef struct FlowBlock {
    uint16_t start, end; // start <= bci < end
    uint16_t last;       // the bci of its last instruction
    uint16_t depth;      // slots on the operand stack at `start`
    // Block indices, with repeats. A conditional branch has the target and then the next block; a switch has the
    // default and then each case; jsr has the subroutine; ret has the places that it returns to.
    const uint16_t *successors;
    // Positions in the exception table (see body_handler) of the rows that cover it, up to the first that catches all.
    const uint16_t *handlers;
    uint16_t successor_count;
    uint16_t handler_count;
    uint32_t predecessor_count; // normal edges from reachable blocks, repeats included; the method's entry is one
    uint16_t order;             // its position in Flow.order
    bool reachable;             // if not, only start, end, last and the handlers are set
    bool is_handler;
    bool is_jump_target;     // entered other than by falling into it
    bool is_backward_target; // of a branch or switch at the same or a later bci: where the lower tiers count loop trips
    bool is_loop_header;     // the target of an edge, normal or exceptional, that does not go forward in Flow.order
} FlowBlock;

typedef struct Flow {
    MethodBody body;
    FlowBlock *blocks;        // by bci; the first is the entry
    const uint16_t *order;    // the reachable blocks in reverse postorder, with edges to handlers counted
    const uint16_t *block_of; // by bci, for any byte of the code
    unsigned block_count;
    unsigned reachable_count;
    bool has_loops;
    bool has_subroutines; // jsr or ret
    bool has_monitors;    // monitorenter or monitorexit
} Flow;

Flow *flow_build(Arena *arena, const MethodBody *body);

static inline FlowBlock *flow_block_at(const Flow *flow, unsigned bci) { return &flow->blocks[flow->block_of[bci]]; }
