// Copies that are to happen all at once, put in an order in which none overwrites the source of a later one.
#pragma once

#include "opt/lir.h"

typedef enum __attribute__((packed)) LocationKind {
    LOCATION_REGISTER,
    LOCATION_SLOT,
    LOCATION_ARGUMENT, // in Thread.arguments; never a source
    LOCATION_CONSTANT, // never a target
    LOCATION_SCRATCH,  // one word of memory of the machine's choice
} LocationKind;

typedef struct Location {
    LocationKind kind;
    uint32_t number;
} Location;

typedef struct Copy {
    const Variable *variable;
    Location from, to;
} Copy;

// `location` is the allocator's answer: a register or IN_MEMORY.
static inline Location location_of(const Variable *variable, unsigned location) {
    if (location != IN_MEMORY) return (Location){LOCATION_REGISTER, location};
    return variable->constant ? (Location){LOCATION_CONSTANT, 0} : (Location){LOCATION_SLOT, variable->slot};
}

// `spare` registers hold nothing of value.
typedef void CopyEmitter(void *context, Copy copy, RegisterSet spare);

// The targets differ from each other. It consumes `copies`.
void parallel_move(const Lir *lir, Copy *copies, size_t count, RegisterSet preserved, CopyEmitter *emit, void *context);
