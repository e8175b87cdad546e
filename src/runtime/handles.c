#include "runtime/handles.h"

#include "base/memory.h"

void handles_initialize(Thread *thread) {
    HandleBlock *first = &thread->first_handles;
    thread->handles = (HandleMark){.top = first->slots, .floor = first->slots, .block = first};
}

void handles_grow(Thread *thread) {
    HandleBlock *full = thread->handles.block;
    if (!full->next) full->next = MEMORY_NEW(MEMORY_THREADS, HandleBlock);
    thread->handles.block = full->next;
    thread->handles.top = full->next->slots;
}

void handle_delete(Thread *thread, Handle handle) {
    if (!handle) return;
    *handle = NULL;
    HandleMark *mark = &thread->handles;
    if (handle + 1 != mark->top) return;
    while (mark->top != mark->floor && mark->top != mark->block->slots && !mark->top[-1]) mark->top--;
}

static const void *block_end(const Thread *thread, const HandleBlock *block) {
    return block == thread->handles.block ? thread->handles.top : block->slots + HANDLE_BLOCK_SLOTS;
}

bool handle_is_local(const Thread *thread, Handle handle) {
    const uint8_t *address = (const uint8_t *)handle;
    if (address >= thread->stack_start && address < thread->stack_end) return true;
    for (const HandleBlock *block = &thread->first_handles; block != thread->handles.block->next; block = block->next)
        if (address >= (const uint8_t *)block->slots && (const void *)address < block_end(thread, block)) return true;
    return false;
}

void handles_visit(Thread *thread, SlotVisitor *visit, void *context) {
    for (HandleBlock *block = &thread->first_handles; block != thread->handles.block->next; block = block->next)
        for (Handle slot = block->slots; slot != block_end(thread, block); slot++) visit(slot, context);
}

void handles_free(Thread *thread) {
    for (HandleBlock *block = thread->first_handles.next, *next; block; block = next) {
        next = block->next;
        memory_free(MEMORY_THREADS, block);
    }
}
