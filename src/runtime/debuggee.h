// Java threads as debuggers and agents see them: which are suspended, and which are traced.
//
// A *traced* thread runs only in the interpreter, which reports to runtime/tracing.h. Its stack limit stays raised, so
// every compiled prologue fails; its optimised frames are deoptimised, and its baseline frames leave at their next
// check. A *suspended* thread stops at its next checkpoint: a poll, or the end of a builtin or of a call that may
// block. It is never stopped anywhere else, since it might hold one of the VM's locks there. Both need -XX:+Debuggable.
//
// A Debuggee changes only while the world is stopped, and debuggees_review then brings the Threads up to date.
#pragma once

#include "base/vector.h"
#include "runtime/frame.h"

enum TraceReason {
    TRACE_STEPS = 1 << 0,
    TRACE_CALLS = 1 << 1,
};

// An activation that stays the same while newer ones come and go, and while a virtual thread moves.
typedef struct FramePlace {
    Method *method;
    uint32_t height; // 1 for the oldest
} FramePlace;

// What a thread is to do instead of its next instruction.
typedef struct Diversion {
    enum { NO_DIVERSION, DIVERT_RETURN, DIVERT_POP, DIVERT_REPEAT_CALL, DIVERT_THROW } kind;
    FramePlace place;
    Value value;   // the primitive to return
    Handle object; // a root slot with the reference to return or to throw
    // For repeating the call that a popped frame came from.
    unsigned call_bci;
    VECTOR(struct {
        Value value;
        Handle object; // a root slot, or null
    }) arguments;
} Diversion;

typedef struct Debuggee {
    enum { SUSPENDED_AS_THE_REST, SUSPENDED, NOT_SUSPENDED } suspension;
    unsigned trace_reasons;
    VECTOR(FramePlace) awaited_pops;
    Diversion diversion;
    void *agent_data; // one block, under MEMORY_THREADS
} Debuggee;

extern unsigned trace_reasons_of_all; // changed like a Debuggee

// Of a java.lang.Thread. A running thread may call these at any time; neither is a safepoint.
Debuggee *debuggee_find(const Object *java_thread); // null if it has none
Debuggee *debuggee_of(const Object *java_thread);   // made on first use
void debuggee_end(Thread *thread);                  // frees that of its current thread
void diversion_clear(Diversion *diversion);

// The world is stopped for these.
void debuggees_for_each(void (*visit)(Debuggee *debuggee, void *context), void *context);
void debuggees_review(Thread *thread);
bool debuggee_is_suspended(const Object *java_thread);
void debuggees_suspend_virtual(bool suspend); // every virtual thread, and those to come
// Its newest activation, leaving out those of a virtual thread's switch.
Activation debuggee_first_activation(const Object *java_thread);
uint32_t activation_height(Activation activation);

void debuggee_review_self(Thread *thread); // after it has changed its own Debuggee, or become another Java thread
// A virtual thread and its carrier are neither traced nor suspended while one becomes the other.
void debuggee_set_switching(Thread *thread, bool is_switching);

void debuggee_await_resumption(Thread *thread); // running or safe
static inline bool debuggee_must_rest(const Thread *thread) {
    return UNLIKELY(thread->debugging.is_suspended) && !thread->debugging.suspension_deferrals;
}
static inline void debuggee_checkpoint(Thread *thread) {
    if (debuggee_must_rest(thread)) debuggee_await_resumption(thread);
}
// Waits until the frames of the suspended threads have come to rest, but not for ever.
void debuggees_await_rest(Thread *thread);
