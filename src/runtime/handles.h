// References that C code keeps across a safepoint. A thread's handles form a stack, which scopes pop; JNI's local
// references and frames are the same things. Only a running thread touches its handles.
#pragma once

#include "runtime/thread.h"

void handles_grow(Thread *thread);

// Never null, even for a null object. It reaches no safepoint.
static inline Handle handle_new(Thread *thread, Object *object) {
    if (UNLIKELY(thread->handles.top == thread->handles.block->slots + HANDLE_BLOCK_SLOTS)) handles_grow(thread);
    *thread->handles.top = object;
    return thread->handles.top++;
}

// A JNI local reference: null for a null object.
static inline Handle handle_new_or_null(Thread *thread, Object *object) {
    return object ? handle_new(thread, object) : NULL;
}

typedef struct HandleScope {
    Thread *thread;
    HandleMark outer;
} HandleScope;

static inline HandleScope handle_scope_open(Thread *thread) {
    HandleScope scope = {thread, thread->handles};
    thread->handles.floor = thread->handles.top;
    return scope;
}

// Also closes any scope opened since.
static inline void handle_scope_close(HandleScope *scope) { scope->thread->handles = scope->outer; }

// Frees the handles made from here to the end of the block. A bare reference may be returned out of it.
#define HANDLE_SCOPE(thread) \
    HandleScope handle_scope __attribute__((cleanup(handle_scope_close), unused)) = handle_scope_open(thread)

void handle_delete(Thread *thread, Handle handle); // DeleteLocalRef; any handle is cleared, and its own are reused
bool handle_is_local(const Thread *thread, Handle handle); // one of its handles, or a slot of its stack

typedef void SlotVisitor(Object **slot, void *context); // the slot may hold null
void handles_initialize(Thread *thread);
void handles_visit(Thread *thread, SlotVisitor *visit, void *context);
void handles_free(Thread *thread);
