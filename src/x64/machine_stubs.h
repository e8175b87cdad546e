// Generates the stubs that do not depend on the lower tiers' frame: entering Java, calling C, and dispatching calls.
#pragma once

#include "code/stubs.h"
#include "x64/assembler.h"

static const Register C_ARGUMENTS[NATIVE_GENERAL_ARGUMENTS] = {RDI, RSI, RDX, RCX, R8, R9};

// Those that only generated code uses.
typedef struct MachineStubs {
    const void *unwind; // called with an exception pending; does not return
    // Begins a run of frames with a call of METHOD_REGISTER. At the end of any run, enter_java_return jumps to the
    // address at the stack pointer, if that is not null.
    const void *begin_run;
    const void *call_linked;         // calls by the Link in RAX, with the arguments in place and the receiver not null
    const void *profile_type;        // counts the object in RAX in the TypeProfile in RBX; changes RAX
    const intptr_t *card_table_bias; // for a bias too large for a displacement
    const void *heal[2], *log_overwritten[2], *filter_weak[2]; // by KeptWidth; see x64/barriers.h
} MachineStubs;
extern MachineStubs machine_stubs;

void machine_initialize(void);

// Serves RUNTIME_TIER_UP; the baseline layer sets it.
extern const void *(*tier_up_hook)(Thread *thread, bool in_loop);

// A batch of routines that are generated together, whose addresses are stored when it is placed.
typedef struct StubBatch {
    Assembler assembler;
    unsigned count;
    struct {
        void *address_holder;
        uint32_t offset;
    } marks[96];
} StubBatch;

// The pointer at `address_holder` is to be the address of the next instruction.
void stub_mark(StubBatch *batch, void *address_holder);
void stub_batch_place(StubBatch *batch, CodeKind kind, const char *name);

// Between the argument registers and the first slots of Thread.arguments.
void emit_spill_arguments(Assembler *assembler);
void emit_load_arguments(Assembler *assembler, Operand first_slot);
