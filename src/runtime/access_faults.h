// C code that touches memory outside the heap, which may lie in a mapped file that has been cut short.
#pragma once

#include "runtime/thread.h"

// The compiler's own setjmp costs a few stores, which matters for a copy of a few bytes.
typedef void *FaultRecovery[5];

static inline void access_faults_end(Thread **thread) {
    atomic_signal_fence(memory_order_seq_cst);
    (*thread)->fault_recovery = NULL;
}

// From here to the end of the function, a bus error runs the statements given instead, which must return.
#define ON_ACCESS_FAULT(thread, ...)                                               \
    FaultRecovery recovery;                                                        \
    Thread *guarded_thread __attribute__((cleanup(access_faults_end))) = (thread); \
    if (__builtin_setjmp(recovery)) {                                              \
        guarded_thread->fault_recovery = NULL;                                     \
        __VA_ARGS__;                                                               \
    }                                                                              \
    guarded_thread->fault_recovery = recovery;                                     \
    atomic_signal_fence(memory_order_seq_cst)

// For the signal handler, when Thread.fault_recovery is set.
static inline _Noreturn void access_fault_recover(Thread *thread) { __builtin_longjmp(thread->fault_recovery, 1); }

// For optimised code, which goes on and leaves the error to its next poll.
static inline void access_fault_defer(Thread *thread) {
    thread->access_faulted = true;
    thread->stack_limit = UINTPTR_MAX;
}
