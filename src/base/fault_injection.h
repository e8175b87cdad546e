// Makes allocations fail on purpose, to test what follows: see -XX:FailAllocation and the flags after it. Every place
// that takes a resource asks here first, and then behaves as if the resource had run out. Any thread may ask, with any
// lock held.
#pragma once

#include "base/common.h"

// X(NAME, word in the reports, frames of C that tell two sites apart)
#define FAULT_KINDS(X)           \
    X(C_HEAP, "c-heap", 4)       \
    X(MAPPING, "mapping", 4)     \
    X(THREAD, "thread", 5)       \
    X(METASPACE, "metaspace", 3) \
    X(ROOT_SLOT, "root-slot", 3) \
    X(ADMISSION, "admission", 8) \
    X(CODE, "code", 6)           \
    X(JAVA_HEAP, "java-heap", 7)

// An admission is the check, before a class or a root slot is made, that the program may still have one.
typedef enum FaultKind {
#define X(name, word, depth) FAULT_##name,
    FAULT_KINDS(X)
#undef X
} FaultKind;

extern __attribute__((visibility("hidden"))) _Atomic bool fault_injection_is_armed;

bool fault_decide(FaultKind kind);
static inline bool faults_are_injected(void) {
    return UNLIKELY(atomic_load_explicit(&fault_injection_is_armed, memory_order_relaxed));
}
static inline bool fault_strikes(FaultKind kind) { return faults_are_injected() && fault_decide(kind); }

// Once the flags are read. False, with errno set, if the file of sites cannot be used.
bool fault_injection_initialize(void);
void fault_injection_note_initialization(const char *class_name); // if -XX:FailAllocationAfter is given
