#include "runtime/continuation.h"

#include "base/flags.h"
#include "code/stubs.h"
#include "runtime/debuggee.h"
#include "runtime/exceptions.h"
#include "runtime/loading.h"
#include "runtime/monitor.h"
#include "runtime/stack_chunk.h"
#include "runtime/unwind.h"
#include "runtime/virtual_thread.h"

// Few frames are thawed at first, because all that are thawed must be frozen again.
enum { FIRST_THAW_FRAMES = 2, MOST_THAW_FRAMES = 16, STACK_ALIGNMENT = 16 };

static void set_tail(Object *continuation, Object *chunk) {
    reference_store(continuation, known_offsets[OFFSET_CONTINUATION_TAIL], chunk);
}

// Thread.resumption has what the previous run returned.
void continuation_thaw(Thread *thread, uint8_t *end) {
    ContinuationEntry *entry = thread->continuation;
    Object *chunk = continuation_tail(*entry->continuation);
    Anchor top = thread->anchor = chunk_thaw(chunk, entry->thaw_size, end);
    if (chunk_is_empty(chunk)) {
        set_tail(*entry->continuation, chunk_parent(chunk));
        *entry->spare_chunk = chunk;
    }
    if (has_exception(thread))
        unwind_exception(thread);
    else if (top.registers)
        thread->resumption = (Resumption){.sp = (uint8_t *)top.registers, .pc = stubs.restore_registers};
    else
        thread->resumption = (Resumption){.sp = top.sp, .pc = ((void **)top.sp)[-1], .value = thread->resumption.value};
}

Value continuation_begin(Thread *thread, Value *arguments) {
    ContinuationEntry *entry = (ContinuationEntry *)(thread->anchor.sp - CONTINUATION_ROOM + sizeof(Value));
    Handle continuation = &arguments[0].as_object;
    Method *enter = continuation_tail(*continuation) ? NULL : known_method(thread, CALL_CONTINUATION_ENTER);
    // One by one: clearing the whole would take a slow string instruction.
    entry->continuation = continuation;
    entry->outer = thread->continuation;
    entry->handles = handle_scope_open(thread);
    entry->thaw_frames = FIRST_THAW_FRAMES;
    entry->is_virtual_thread = arguments[2].as_int;
    entry->yielded = false;
    entry->pins = 0;
    entry->spare_chunk = handle_new(thread, NULL);
    java_entry_begin(thread, &entry->run);
    entry->run.continuation = thread->continuation = entry;

    struct Blockage *blockage = KNOWN_FIELD(struct Blockage *, *continuation, OFFSET_CONTINUATION_BLOCKAGE);
    entry->yielded = blockage && !monitor_resume(thread, blockage);
    thread->arguments[0] = value_object(*continuation);
    thread->arguments[1] = value_int(false);
    _Static_assert(NOT_PINNED == 0, "0 is also what the frame that yielded is given");
    return value_long((intptr_t)enter);
}

size_t continuation_step(Thread *thread, Value result) {
    ContinuationEntry *entry = thread->continuation;
    thread->anchor = (Anchor){0};
    Object *chunk = entry->yielded ? NULL : continuation_tail(*entry->continuation);
    if (chunk) {
        entry->thaw_size = chunk_measure(chunk, entry->thaw_frames);
        entry->thaw_frames = MINIMUM(2 * entry->thaw_frames, MOST_THAW_FRAMES);
        thread->resumption.value = result;
        size_t size = align_up(entry->thaw_size, STACK_ALIGNMENT);
        if ((uintptr_t)__builtin_frame_address(0) - size > thread->overflow_limit) return size;
        throw_stack_overflow(thread);
    }
    thread->continuation = entry->outer;
    java_entry_end(thread, &entry->run);
    handle_scope_close(&entry->handles);
    return 0;
}

Pinning continuation_pinning(const Thread *thread, const ContinuationEntry *entry) {
    const JavaEntry *run = thread->java_entry;
    for (const ContinuationEntry *each = thread->continuation; each != entry->outer; each = each->outer) {
        if (each->pins) return PINNED_CRITICAL_SECTION;
        if (run != &each->run) return PINNED_NATIVE;
        run = run->outer;
    }
    return NOT_PINNED;
}

// The chunk stays the spare one until the thread leaves with it.
static bool freeze(Thread *thread, Anchor top) {
    ContinuationEntry *entry = thread->continuation;
    if (UNLIKELY(thread->lock_count) && !virtual_thread_provide_for_locks(thread)) return false;
    entry->run_end = chunk_freeze(thread, top, entry->spare_chunk);
    return entry->run_end != NULL;
}

// Turns the return to the frame at `sp` into the end of its run. Returning, rather than jumping out of C, keeps
// the processor's prediction of returns in step.
static void leave(Thread *thread, uint8_t *sp) {
    ContinuationEntry *entry = thread->continuation;
    known_store(entry->spare_chunk, OFFSET_STACK_CHUNK_PARENT, continuation_tail(*entry->continuation));
    set_tail(*entry->continuation, *entry->spare_chunk);
    entry->yielded = true;
    thread->resumption = (Resumption){.sp = entry->run_end, .pc = stubs.enter_java_return};
    ((const void **)sp)[-1] = stubs.resume;
}

Pinning continuation_yield(Thread *thread) {
    Pinning pinning = thread->continuation ? continuation_pinning(thread, thread->continuation) : PINNED_NATIVE;
    if (pinning) return pinning;
    const Method *builtin = from_low(((const LowerFrame *)thread->anchor.sp)->method);
    uint8_t *caller = thread->anchor.sp + builtin->frame_size + sizeof(void *);
    bool is_called_from_c = ((const void **)caller)[-1] == stubs.enter_java_return;
    if (is_called_from_c || !freeze(thread, (Anchor){caller, NULL})) return PINNED_NATIVE;
    leave(thread, caller);
    return NOT_PINNED;
}

bool virtual_thread_freeze(Thread *thread) {
    const ContinuationEntry *entry = thread->continuation;
    if (!entry || !entry->is_virtual_thread || continuation_pinning(thread, entry) ||
        !virtual_thread_is_running(thread))
        return false;
    if (freeze(thread, thread->anchor)) return true;
    exception_take(thread); // without room in the heap it blocks its carrier
    return false;
}

void virtual_thread_stay(Thread *thread) { *thread->continuation->spare_chunk = NULL; }

void virtual_thread_unmount(Thread *thread, struct Blockage *blockage) {
    KNOWN_FIELD(struct Blockage *, *thread->continuation->continuation, OFFSET_CONTINUATION_BLOCKAGE) = blockage;
    if (UNLIKELY(flags.Debuggable)) debuggee_set_switching(thread, true);
    leave(thread, thread->anchor.sp);
}
