// jdk.internal.vm.Continuation.
//
// A mounted continuation is a run of frames on its carrier's stack, and then the chunks in its `tail`. Yielding
// freezes the run and abandons it. Resuming thaws a few frames, and more only when those have returned or thrown.
#pragma once

#include "model/well_known.h"
#include "runtime/frame.h"
#include "runtime/known_fields.h"

struct Blockage;

// Why a continuation cannot yield, as Continuation.pinnedReason numbers them.
typedef enum Pinning { NOT_PINNED = 0, PINNED_CRITICAL_SECTION = 2, PINNED_NATIVE = 3 } Pinning;

typedef struct ContinuationEntry {
    Handle continuation;
    struct ContinuationEntry *outer;
    const JavaEntry *run;
    Handle spare_chunk;
    size_t thaw_size;
    uint8_t *run_end; // set by a freeze
    bool is_virtual_thread;
    bool yielded;
    uint32_t pins;
} ContinuationEntry;

static inline Object *continuation_tail(const Object *continuation) {
    return known_load(continuation, OFFSET_CONTINUATION_TAIL);
}

// The builtin of Continuation.enterSpecial: starts or resumes it, and returns when it yields or ends. It has no
// wrapper, since each frame between the carrier's and the continuation's costs two mispredicted returns in a switch.
Value continuation_enter(Thread *thread, Value *arguments);

Pinning continuation_pinning(const Thread *thread, const ContinuationEntry *entry);
// For the builtin doYield. On success the builtin's return leaves the continuation, and its caller gets NOT_PINNED when
// it is resumed.
Pinning continuation_yield(Thread *thread);

// Yielding in two steps, from a builtin or a runtime call that generated code has made directly. The first is a
// safepoint, and false if the thread cannot unmount. After it the thread either stays or unmounts; if it unmounts, the
// call must return without reaching another. Before the frames are thawed, `blockage` is given to monitor_resume.
bool virtual_thread_freeze(Thread *thread);
void virtual_thread_stay(Thread *thread);
void virtual_thread_unmount(Thread *thread, struct Blockage *blockage);
