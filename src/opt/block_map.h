// The order in which a method's bytecode is parsed, on a graph that is always reducible.
//
// Where control enters a loop other than at its header, as on-stack replacement does for the outer loops, it enters a
// copy of the loop's blocks, and leaves the copy when it reaches the header or an exit.
#pragma once

#include "base/bit_set.h"
#include "classfile/liveness.h"
#include "opt/compilation.h"

typedef struct BytecodeLoop {
    struct BytecodeLoop *parent;
    const FlowBlock *header;
    unsigned depth;  // 0 if it is outermost
    BitSet assigned; // locals
    bool has_inner_loop;
    bool is_peeled; // it is entered through a copy even at its header
    float trips;    // by the profile
} BytecodeLoop;

// One copy of a bytecode block.
typedef struct Region {
    const FlowBlock *block;
    uint64_t side_entries;    // by depth: the enclosing loops that were entered other than at their headers
    const BytecodeLoop *loop; // if it is a header
    unsigned index;           // in BlockMap.regions
    struct Region *next_copy;
} Region;

typedef struct BlockMap {
    Flow *flow;
    Liveness *liveness;
    Region **regions; // in reverse postorder
    unsigned region_count;
    BytecodeLoop **innermost; // by block
    Region **copies;          // by block
} BlockMap;

// Null if the method has subroutines, or loops too tangled to copy.
const BlockMap *block_map_of(Compilation *compilation, Method *method, unsigned entry_bci);
const Region *block_map_successor(const BlockMap *map, const Region *from, unsigned bci);
