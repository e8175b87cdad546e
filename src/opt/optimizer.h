// The optimising compiler, as boot and the warm-start cache see it.
#pragma once

#include "runtime/installation.h"

// Fills optimizer_hooks, unless the flags rule the optimiser out. Its thread starts with the first request.
void optimizer_initialize(void);

typedef struct KnownObject {
    Handle slot;
    int32_t length; // of an array, if the code knows it; otherwise -1
    bool embedded;
} KnownObject;

// A finished compilation with all that it learned from the VM, in the order of asking.
typedef struct Derivation {
    const CompiledMethod *compiled;
    const Assumption *answers;
    const KnownObject *objects;
    uint32_t answer_count;
    uint32_t object_count;
    // Values that the program computed may be secrets, and differ between runs. The first code for a method's entry
    // reads them as it runs, and is then provisional: it is replaced, when the optimiser is idle, by code that has them
    // folded in.
    bool holds_private_value;
    bool is_provisional;
} Derivation;

// Filled in by the warm-start cache. Both are called by a running thread.
typedef struct OptimizerObserver {
    void (*recall_profile)(Method *method);
    void (*compiled)(const Derivation *derivation); // null if nothing is stored
} OptimizerObserver;
extern OptimizerObserver optimizer_observer;

// The method's optimised code is provisional. The caller is running; it may reach a safepoint.
void optimizer_revisit(Thread *thread, Method *method);
