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
    JavaEntry run;
    HandleScope handles;
    Handle spare_chunk;
    size_t thaw_size;
    unsigned thaw_frames; // for the next time
    uint8_t *run_end;     // set by a freeze
    bool is_virtual_thread;
    bool yielded; // or it has not got the monitor that it unmounted for
    uint32_t pins;
} ContinuationEntry;

static inline Object *continuation_tail(const Object *continuation) {
    return known_load(continuation, OFFSET_CONTINUATION_TAIL);
}

// The steps of Continuation.enterSpecial, which stubs.continuation_entry takes. No C frame lies under the
// continuation's own, since each would cost a switch two mispredicted returns. So the stub keeps this many bytes below
// its frame: its pc, the ContinuationEntry, and a word for enter_java_return.
enum { CONTINUATION_ROOM = (sizeof(ContinuationEntry) + 2 * sizeof(Value) + 15) / 16 * 16 };
// The builtin. It gives the Method to call with Thread.arguments, or 0 for a continuation that has started already.
Value continuation_begin(Thread *thread, Value *arguments);
// After each run, and before the first thaw. Gives the bytes of stack for continuation_thaw to fill below `end`, or 0
// when the continuation has yielded, ended or thrown. Neither reaches a safepoint between two runs.
size_t continuation_step(Thread *thread, Value result);
void continuation_thaw(Thread *thread, uint8_t *end); // fills Thread.resumption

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
