// Giving memory back to the system. Callers are running threads, and reach a safepoint.
#pragma once

#include "runtime/thread.h"

// Each includes those before it.
typedef enum Shedding {
    SHED_SLACK,   // idle code, the free part of the C heap, and the pages of the VM's files
    SHED_GARBAGE, // a full collection, what its cleaners free, and the free part of the Java heap
    SHED_SOFT_REFERENCES,
} Shedding;

void shed_memory(Thread *thread, Shedding shedding);
// Waits a short while for the cleaners of the direct buffers that the last collection found dead.
void await_cleaners(Thread *thread);
