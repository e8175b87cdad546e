#include "runtime/continuation.h"

#include "code/stubs.h"
#include "runtime/exceptions.h"
#include "runtime/java_call.h"
#include "runtime/loading.h"
#include "runtime/monitor.h"
#include "runtime/stack_chunk.h"
#include "runtime/unwind.h"
#include "runtime/virtual_thread.h"

static void set_tail(Object *continuation, Object *chunk) {
    reference_store(continuation, known_offsets[OFFSET_CONTINUATION_TAIL], chunk);
}



// Called by stubs.enter_frames. Thread.resumption has what the previous chunk returned.
static void thaw_tail(Thread *thread, uint8_t *end) {
    Object *continuation = *thread->continuation->continuation;
    Object *chunk = continuation_tail(continuation);
    set_tail(continuation, chunk_parent(chunk));
    Anchor top = thread->anchor = chunk_thaw(chunk, end);
    if (has_exception(thread))
        unwind_exception(thread);
    else if (top.registers)
        thread->resumption = (Resumption){.sp = (uint8_t *)top.registers, .pc = stubs.restore_registers};
    else
        thread->resumption = (Resumption){.sp = top.sp, .pc = ((void **)top.sp)[-1], .value = thread->resumption.value};
}

// Nothing between the end of one chunk and the start of the next is a safepoint, so the result needs no handle.
static void resume(Thread *thread, ContinuationEntry *entry) {
    struct Blockage *blockage = KNOWN_FIELD(struct Blockage *, *entry->continuation, OFFSET_CONTINUATION_BLOCKAGE);
    if (blockage) {
        if (!monitor_resume(thread, blockage)) return;
        KNOWN_FIELD(struct Blockage *, *entry->continuation, OFFSET_CONTINUATION_BLOCKAGE) = NULL;
    }
    Value result = value_int(NOT_PINNED);
    for (Object *chunk; !entry->yielded && (chunk = continuation_tail(*entry->continuation)) != NULL;) {
        size_t size = chunk_stack_size(chunk);
        if ((uintptr_t)__builtin_frame_address(0) - size <= thread->overflow_limit) return throw_stack_overflow(thread);
        thread->resumption.value = result;
        result = stubs.enter_frames(thread, size, thaw_tail);
        thread->anchor = (Anchor){0};
    }
}

void continuation_enter(Thread *thread, Handle continuation, bool is_virtual_thread) {
    HANDLE_SCOPE(thread); // a yield abandons C frames too
    bool is_started = continuation_tail(*continuation) != NULL;
    Method *enter = is_started ? NULL : known_method(thread, CALL_CONTINUATION_ENTER);
    if (has_exception(thread)) return;

    JavaEntry run;
    ContinuationEntry entry = {.continuation = continuation,
                               .outer = thread->continuation,
                               .run = &run,
                               .is_virtual_thread = is_virtual_thread};
    java_entry_begin(thread, &run);
    run.continuation = thread->continuation = &entry;
    if (is_started) {
        resume(thread, &entry);
    } else {
        thread->arguments[0] = value_object(*continuation);
        thread->arguments[1] = value_int(false);
        stubs.enter_java(thread, enter);
    }
    thread->continuation = entry.outer;
    java_entry_end(thread, &run);
}

Pinning continuation_pinning(const Thread *thread, const ContinuationEntry *entry) {
    const JavaEntry *run = thread->java_entry;
    for (const ContinuationEntry *each = thread->continuation; each != entry->outer; each = each->outer) {
        if (each->pins) return PINNED_CRITICAL_SECTION;
        if (run != each->run) return PINNED_NATIVE;
        run = run->outer;
    }
    return NOT_PINNED;
}

static Object *freeze(Thread *thread, Frame top) {
    HANDLE_SCOPE(thread);
    Object *frozen =
        chunks_freeze(thread, &top, handle_new(thread, continuation_tail(*thread->continuation->continuation)));
    thread->continuation->run_end = top.sp;
    return frozen;
}

// The run's oldest frame would return to a stub that was called from continuation_enter, so it goes there.
static _Noreturn void leave(Thread *thread, Object *frozen) {
    set_tail(*thread->continuation->continuation, frozen);
    thread->continuation->yielded = true;
    thread->resumption = (Resumption){.sp = thread->continuation->run_end, .pc = stubs.enter_java_return};
    stubs.resume(thread);
    UNREACHABLE();
}

Pinning continuation_yield(Thread *thread) {
    Pinning pinning = thread->continuation ? continuation_pinning(thread, thread->continuation) : PINNED_NATIVE;
    if (pinning) return pinning;
    Frame caller = frame_at_anchor(thread);
    frame_to_caller(&caller);
    Object *frozen = caller.code ? freeze(thread, caller) : NULL;
    if (frozen) leave(thread, frozen);
    return PINNED_NATIVE;
}

Object *virtual_thread_freeze(Thread *thread) {
    const ContinuationEntry *entry = thread->continuation;
    if (!entry || !entry->is_virtual_thread || continuation_pinning(thread, entry) ||
        !virtual_thread_is_running(thread))
        return NULL;
    Object *frozen = freeze(thread, frame_at_anchor(thread));
    exception_take(thread); // without room in the heap it blocks its carrier
    return frozen;
}

void virtual_thread_unmount(Thread *thread, Object *frozen, struct Blockage *blockage) {
    KNOWN_FIELD(struct Blockage *, *thread->continuation->continuation, OFFSET_CONTINUATION_BLOCKAGE) = blockage;
    leave(thread, frozen);
}
