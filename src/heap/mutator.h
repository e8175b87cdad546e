// The heap's part of a thread. Generated code allocates by moving `top` toward `end`; the memory between them is
// already zero.
#pragma once

#include "base/common.h"

typedef struct Mutator {
    uint8_t *top;
    uint8_t *end;
    uint8_t *limit;           // the buffer goes on from `end` to here, not yet zeroed
    uint64_t allocated;       // bytes of all its buffers up to `end`
    uint32_t refills;         // since the last collection
    _Atomic uint8_t barriers; // its copy of active_barriers, for generated code
} Mutator;

// What a compiler needs to emit the collector's barriers. After a reference store, the byte at card_table_bias + (slot
// address >> CARD_SHIFT) is set to CARD_DIRTY. That must not come first, as another thread may be cleaning the card. An
// object from inline allocation is young, and needs no barrier until the next safepoint.
enum { CARD_SHIFT = 9, CARD_DIRTY = 1 };
typedef struct BarrierLayout {
    intptr_t card_table_bias;
    bool is_concurrent;            // objects move while the program runs, so the barriers below are emitted too
    _Atomic uint8_t *region_fates; // then: a Fate for each region, by address >> REGION_SHIFT
} BarrierLayout;
extern INTERNAL BarrierLayout barrier_layout;

// The barriers that such a collector switches on and off. z_relocation.c and z_marking.c state what they keep.
typedef enum Barrier {
    BARRIER_MOVING = 1,   // before a load: a slot that leads into a condemned region is healed
    BARRIER_MARKING = 2,  // before a store, what is overwritten is kept alive; so is a referent after its load
    BARRIER_CLEANING = 4, // after the load of a referent: one that the marking missed is null
    BARRIER_REVIVING = 8, // with the last: marking will resume and may reach more, so weak roots are not judged
} Barrier;
extern INTERNAL _Atomic uint8_t active_barriers;

typedef enum Fate {
    FATE_NONE,
    FATE_YOUNG_MOVES,
    FATE_YOUNG_STAYS, // its objects are traced where they are
    FATE_OLD_MOVES,
    FATE_CONDEMNED = 3, // a mask: any of those three
    FATE_CANDIDATE = 4, // old, and to be condemned in the next pause
} Fate;
