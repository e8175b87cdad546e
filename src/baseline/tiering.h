// When a method changes tier.
#pragma once

#include "code/profile.h"

// Filled in by the optimiser; while it is empty, methods stay in baseline code.
typedef struct OptimizerHooks {
    // Asks for code that is entered at `entry_bci`: NORMAL_ENTRY, or a loop header whose operand stack is empty. The
    // caller has set Profile.queued; the optimiser clears it when it has installed the code or failed, and first sets
    // Profile.optimizer_refused or loop_entry_refused if it can never succeed. With `wait` the call returns only then,
    // and is safe meanwhile. profile_calls and profile_loop_trips keep growing, and can order the queue.
    void (*request)(Thread *thread, Method *method, int32_t entry_bci, bool wait);
} OptimizerHooks;
extern OptimizerHooks optimizer_hooks;

typedef enum StoredCode { NO_STORED_CODE, STORED_CODE_WAITING, STORED_CODE_INSTALLED } StoredCode;

// Filled in by the warm-start cache if it is in use.
typedef struct CacheHooks {
    StoredCode (*install)(Thread *thread, Method *method, int32_t entry_bci); // may reach a safepoint
    uint64_t (*earlier_weight)(const Method *method);
} CacheHooks;
extern CacheHooks cache_hooks;

// From the flags.
typedef struct TieringPolicy {
    bool compiles;
    bool optimizes;             // and so baseline code profiles
    int32_t deciding_warmth;    // the Method.warmth at which the interpreter calls the runtime
    int32_t baseline_warmth;    // the calls and loop trips after which to compile
    uint64_t optimizing_weight; // the profile_weight at which to optimise
} TieringPolicy;
extern TieringPolicy tiering_policy;

// Generates the interpreter and the builtin entry.
void baseline_initialize(void);
