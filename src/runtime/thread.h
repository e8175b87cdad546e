// An OS thread that the VM knows. Generated code keeps it in a register and reads the first group of fields.
#pragma once

#include "code/frame_layout.h"
#include "heap/mutator.h"

enum { LOCK_STACK_CAPACITY = 16 };

struct Thread {
    _Atomic uintptr_t stack_limit; // overflow_limit, or UINTPTR_MAX to make the next poll call the runtime
    uintptr_t overflow_limit;      // below it, room remains for C code, a signal handler and a deoptimisation
    Mutator mutator;
    Anchor anchor;
    Object *pending_exception;
    Object *current_thread; // the java.lang.Thread; null on the VM's own threads
    Object *carrier_thread;
    Object *scoped_value_cache;
    // Objects that this thread has fast-locked. A recursive lock repeats the top entry, so an object's entries are
    // adjacent. Entry 0 is null and stays so: the top is lock_stack[lock_count], and the stack is full at
    // LOCK_STACK_CAPACITY.
    uint32_t lock_count;
    uint32_t runtime_call; // the stubs' scratch
    Object *lock_stack[LOCK_STACK_CAPACITY + 1];
    Resumption resumption;
    Value arguments[MAXIMUM_ARGUMENT_SLOTS]; // by slot; live only from a call to the callee's prologue, so never a root
};

extern _Thread_local Thread *current_vm_thread;
static inline Thread *thread_current(void) { return current_vm_thread; }
static inline bool has_exception(const Thread *thread) { return UNLIKELY(thread->pending_exception != NULL); }
