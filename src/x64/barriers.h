// The barriers of the collector that marks and moves while the program runs. Under any other they emit nothing.
//
// Each is a test of Mutator.barriers and a slow path, which keeps every register but the flags, reaches no safepoint
// and tolerates the slot of a null object. So the access that follows can still serve as the null check.
#pragma once

#include "heap/mutator.h"
#include "x64/machine_stubs.h"

static inline bool emits_barriers(void) { return barrier_layout.is_concurrent; }

// What a slow path keeps of the floating registers.
typedef enum KeptWidth { KEEP_SCALARS, KEEP_VECTORS } KeptWidth;

// The two halves, for a compiler that keeps slow paths out of line. `barriers` is a set of Barrier.
void emit_barrier_test(Assembler *assembler, unsigned barriers); // not equal if one of them is active
void emit_barrier_call(Assembler *assembler, unsigned barriers, Operand slot, KeptWidth kept);
// Not equal if the reference in `stored`, which is lost, leads into a condemned region.
void emit_condemned_test(Assembler *assembler, Register stored);

// Both halves, before an access: BARRIER_MOVING for a load, BARRIER_MARKING for a store, both for an exchange.
void emit_barrier(Assembler *assembler, unsigned barriers, Operand slot, KeptWidth kept);
// After the load of what may be a referent, on its address. The load must have left the slot's registers alone.
void emit_weak_barrier(Assembler *assembler, Register value, Operand slot, KeptWidth kept);

void generate_barrier_stubs(StubBatch *batch);
