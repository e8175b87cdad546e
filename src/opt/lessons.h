// What an abandoned attempt to compile a method has taught the next one. A lesson is a hint: no result depends on it.
#pragma once

#include "base/hash_table.h"
#include "opt/ir.h"

// Names an instruction together with the calls that it is inlined through, and is the same in every attempt.
typedef uint64_t Context;

static inline Context context_at(Context call, const Method *method, unsigned bci) {
    return ((call ^ call >> 29) + ((uintptr_t)method << 16 | bci)) * UINT64_C(0x9e3779b97f4a7c15);
}
static inline Context context_of(const FrameState *state) {
    return context_at(state->caller ? context_of(state->caller) : 0, state->method, state->bci);
}

typedef struct Advice {
    enum __attribute__((packed)) {
        RULE_USUAL,
        RULE_CALL,   // others make better use of the room
        RULE_INLINE, // however full the graph is
        RULE_PURSUE, // inline it, and the calls within that pass new objects on: those may then need no allocation
    } rule;
    bool stays_apart; // an allocation: control that brings it is not merged with control that brings something else
    Class *receiver;  // of a call, whatever the profile says
} Advice;

enum { MOST_PEELED_LOOPS = 4 };

typedef struct Lessons {
    Arena arena;
    unsigned round; // attempts that were abandoned for their lessons
    bool is_new;    // this attempt has taught something
    bool forbids_inlining;
    HashTable by_context;
    unsigned peeled_count;
    struct {
        const Method *method;
        unsigned bci;
    } peeled[MOST_PEELED_LOOPS]; // the loops whose first trip is parsed apart
} Lessons;

// A call whose target was known, and what the parser did with it.
typedef struct CallRecord {
    Context context;
    float frequency;
    uint32_t nodes;       // with those of its callees; an estimate if it was not inlined
    uint32_t descendants; // records, which follow it
    enum __attribute__((packed)) { CALL_INLINED, CALL_FORCED, CALL_STARVED, CALL_OVERSIZED } outcome;
} CallRecord;

Advice advice_at(const Lessons *lessons, Context context); // all zero if there is none
Advice *advice_for(Lessons *lessons, Context context);     // to fill in
