// The heap's part of a thread. Generated code allocates by moving `top` toward `end`; the memory between them is
// already zero.
#pragma once

#include "base/common.h"

typedef struct Mutator {
    uint8_t *top;
    uint8_t *end;
    uint8_t *limit;     // the buffer goes on from `end` to here, not yet zeroed
    uint64_t allocated; // bytes of all its buffers up to `end`
    uint32_t refills;   // since the last collection
} Mutator;

// What a compiler needs to emit the collector's barriers. After a reference store, the byte at card_table_bias + (slot
// address >> CARD_SHIFT) is set to CARD_DIRTY. That must not come first, as another thread may be cleaning the card. An
// object from inline allocation is young, and needs no barrier until the next safepoint.
enum { CARD_SHIFT = 9, CARD_DIRTY = 1 };
typedef struct BarrierLayout {
    intptr_t card_table_bias;
} BarrierLayout;
extern BarrierLayout barrier_layout;
