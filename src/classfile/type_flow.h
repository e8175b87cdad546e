// The kind of every slot of a frame (the locals, then the operand stack) before any reachable instruction of a method
// that is verified or trusted. A slot that is unset or of another kind on any path is KIND_NONE, and so is the second
// slot of a long or double. Nothing here reaches a safepoint or takes a lock that knows of them.
#pragma once

#include "classfile/bytecodes.h"

// What `jsr` pushes: this tag plus the bci to return to.
#define RETURN_ADDRESS_TAG UINT64_C(0x7ff75ab100000000)

typedef struct TypeFlow TypeFlow;

TypeFlow *type_flow_build(const MethodBody *body);
void type_flow_free(TypeFlow *flow);
// The flow in `*cache`, built on first use. Any thread may call it.
TypeFlow *type_flow_cached(TypeFlow *_Atomic *cache, const MethodBody *body);

// Fills `kinds`, which has room for max_locals + max_stack, and returns max_locals plus the depth of the stack.
// Inside a subroutine the kinds depend on who called it, which the return addresses in the frame's `slots` tell.
// Without a frame, `slots` is null and the answer holds for every caller.
unsigned type_flow_at(const TypeFlow *flow, const MethodBody *body, unsigned bci, const uint64_t *slots, Kind *kinds);

// A bit for each slot that holds a reference, in a method with no subroutine and at most this many slots.
enum { TYPE_FLOW_MASK_SLOTS = 48 };
uint64_t type_flow_references(TypeFlow *flow, const MethodBody *body, unsigned bci);
// Gives a recent answer of that again, without the body. False if it has none for the place.
bool type_flow_recall_references(const TypeFlow *flow, unsigned bci, uint64_t *mask);

// Calls `visit` for each way in which a reachable `ret` can return, perhaps more than once.
void type_flow_visit_returns(const MethodBody *body, void (*visit)(void *context, unsigned ret_bci, unsigned target),
                             void *context);
