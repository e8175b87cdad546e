// Which locals may still be read. A local that a handler reads is live throughout the blocks that the handler covers.
// A long or double is live in its first slot only.
#pragma once

#include "classfile/flow.h"
#include "classfile/type_flow.h"

typedef struct Liveness Liveness;

// A bit for each local.
typedef struct LiveLocals {
    const uint64_t *words;
} LiveLocals;

Liveness *liveness_build(Arena *arena, const Flow *flow);
// For debuggers: a local is live wherever it has a value.
Liveness *liveness_of_all_values(Arena *arena, const Flow *flow, const TypeFlow *types);
// Before the instruction at `bci`, which must be reachable. The answer lasts as long as the arena.
LiveLocals liveness_at(Liveness *liveness, unsigned bci);

static inline bool local_is_live(LiveLocals live, unsigned local) { return live.words[local / 64] >> (local % 64) & 1; }
