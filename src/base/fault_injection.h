// Makes allocations fail on purpose, to test what follows: see "Running out" in docs/testing.md. Every place that takes
// a resource asks here first, and then behaves as if the resource had run out. Any thread may ask, with any lock held.
#pragma once

#include "base/common.h"
#include <errno.h>

// X(NAME, word in the reports, frames of C that tell two sites apart, what a failure does)
#define FAULT_KINDS(X)                       \
    X(C_HEAP, "c-heap", 5, ENDS)             \
    X(METASPACE, "metaspace", 3, ENDS)       \
    X(ROOT_SLOT, "root-slot", 3, ENDS)       \
    X(ATTEMPT, "attempt", 5, IS_RETRIED)     \
    X(BUFFER, "buffer", 4, IS_HANDLED)       \
    X(LIBRARY, "library", 4, IS_HANDLED)     \
    X(MAPPING, "mapping", 4, IS_HANDLED)     \
    X(THREAD, "thread", 5, IS_HANDLED)       \
    X(ADMISSION, "admission", 8, IS_HANDLED) \
    X(CODE, "code", 6, IS_HANDLED)           \
    X(JAVA_HEAP, "java-heap", 7, IS_HANDLED)

// An attempt is C memory inside memory_attempt, and a buffer is what memory_try_allocate gives. A library allocates
// inside a call such as fopen. An admission is the check, before a class or a root slot is made, that the program may
// still have one.
typedef enum FaultKind {
#define X(name, word, depth, effect) FAULT_##name,
    FAULT_KINDS(X)
#undef X
} FaultKind;

extern __attribute__((visibility("hidden"))) _Atomic bool fault_injection_is_armed;

bool fault_decide(FaultKind kind); // sets errno to ENOMEM if it is true
static inline bool faults_are_injected(void) {
    return UNLIKELY(atomic_load_explicit(&fault_injection_is_armed, memory_order_relaxed));
}
static inline bool fault_strikes(FaultKind kind) { return faults_are_injected() && fault_decide(kind); }

// A call into a library that allocates, and what it gives when it cannot.
#define FALLIBLE(call, failure) (fault_strikes(FAULT_LIBRARY) ? (failure) : (call))

// True once after a rehearsal has cut this thread's attempt short. The work is then done again, to reach its next site.
bool fault_asks_for_retry(void);

// Before the first allocation, and once the flags are read. Each gives the name of a file of sites that cannot be
// used, with errno set, or null.
const char *fault_injection_read_environment(void);
const char *fault_injection_read_flags(void);
void fault_injection_note_initialization(const char *class_name); // if -XX:FailAllocationAfter is given
