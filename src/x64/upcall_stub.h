// C entry points made at run time.
#pragma once

#include "runtime/natives.h"

// A call from C, as its callee finds it.
typedef struct IncomingCall {
    uint64_t general_results[2];
    uint64_t floating_results[2];
    uint64_t registers[PLACE_STACK];
    const uint64_t *stack;
} IncomingCall;

// Makes a C function of any signature that calls `handle` with `context`. It lives for ever. Null when the code cache
// is full.
const void *upcall_stub_generate(void (*handle)(void *context, IncomingCall *call), void *context);

// The place of the argument register that the machine gives this number, or -1 if no argument goes there.
int general_argument_place(unsigned register_number);
