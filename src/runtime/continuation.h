// jdk.internal.vm.Continuation.
//
// A mounted continuation is a run of frames on its carrier's stack, and then the chunks in its `tail`. Yielding
// freezes the run and abandons it. Resuming thaws one chunk, and the next only when that one has returned or thrown.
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
    uint8_t *run_end; // set by a freeze
    bool is_virtual_thread;
    bool yielded;
    uint32_t pins;
    } ContinuationEntry;

static inline Object *continuation_tail(const Object *continuation) {
    return known_load(continuation, OFFSET_CONTINUATION_TAIL);
}

// Starts or resumes it, and returns when it yields or ends. The caller is a builtin.
void continuation_enter(Thread *thread, Handle continuation, bool is_virtual_thread);

Pinning continuation_pinning(const Thread *thread, const ContinuationEntry *entry);
// For the builtin doYield, whose caller is resumed with NOT_PINNED. It returns only if it cannot yield.
Pinning continuation_yield(Thread *thread);

// Yielding in two steps, from a builtin or a runtime call that generated code has made directly; that call returns when
// the continuation is resumed. The first is a safepoint, changes nothing, and gives null if the thread cannot unmount.
// The second takes its result. Before the frames are thawed, `blockage` is given to monitor_resume.
Object *virtual_thread_freeze(Thread *thread);
_Noreturn void virtual_thread_unmount(Thread *thread, Object *frozen, struct Blockage *blockage);
