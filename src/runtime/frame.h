// The one walker of Java stacks. It walks the calling thread, or any thread while the world is stopped.
//
// A stack is runs of Java frames with C frames between them. Thread.anchor names the newest frame of the newest run,
// and the JavaEntry that began a run keeps the anchor of the one before. A run may be empty.
#pragma once

#include "code/code.h"
#include "code/stubs.h"
#include "runtime/handles.h"

typedef struct JavaEntry {
    Anchor outer_anchor;
    struct JavaEntry *outer;
    const struct ContinuationEntry *continuation; // if the run is the top of one
} JavaEntry;

static inline void java_entry_begin(Thread *thread, JavaEntry *entry) {
    // A stub has just stored the anchor's halves, and one load of both would stall.
    uint8_t *sp = __atomic_load_n(&thread->anchor.sp, __ATOMIC_RELAXED);
    *entry = (JavaEntry){.outer_anchor = {sp, thread->anchor.registers}, .outer = thread->java_entry};
    atomic_signal_fence(memory_order_release); // a sampler's handler may walk the stack
    thread->java_entry = entry;
    thread->anchor = (Anchor){0};
}

static inline void java_entry_end(Thread *thread, const JavaEntry *entry) {
    thread->anchor = entry->outer_anchor;
    thread->java_entry = entry->outer;
}

// A frame on the machine's stack.
typedef struct Frame {
    uint8_t *sp;
    const uint8_t *pc;         // a return point
    Code *code;                // null at the end of a run, and of the stack
    SavedRegisters *registers; // the newest frame of a run may have them
    const JavaEntry *entry;    // that of its run
} Frame;

static inline bool frame_is_lower(const Frame *frame) { return frame->code->kind != CODE_OPTIMIZED; }
static inline bool frame_is_compiled(const Frame *frame) {
    return frame->code->kind == CODE_BASELINE || frame->code->kind == CODE_OPTIMIZED;
}
static inline LowerFrame *frame_as_lower(const Frame *frame) { return (LowerFrame *)frame->sp; }
unsigned frame_lower_bci(const Frame *frame);      // 0 in a builtin
unsigned frame_baseline_depth(const Frame *frame); // slots of the operand stack in use

// The outermost, in optimised code.
static inline Method *frame_method(const Frame *frame) {
    return frame_is_compiled(frame) ? frame->code->method : from_low(frame_as_lower(frame)->method);
}

// Without the return address.
static inline uint32_t frame_size(const Frame *frame) {
    return frame_is_compiled(frame) ? frame->code->frame_size : frame_method(frame)->frame_size;
}

// Within one run: these give a frame without code at its end.
static inline void frame_move(Frame *frame, uint8_t *sp, SavedRegisters *registers) {
    frame->sp = sp;
    frame->registers = registers;
    frame->code = NULL;
    if (!sp) return;
    frame->pc = ((const uint8_t **)sp)[-1];
    if (frame->pc == stubs.enter_java_return) return;
    frame->code = code_find(frame->pc - 1); // a call may be the last instruction
    CHECK(frame->code && frame->code->kind != CODE_STUB);
}

static inline Frame frame_at(Anchor anchor) {
    Frame frame = {0};
    frame_move(&frame, anchor.sp, anchor.registers);
    return frame;
}

static inline Frame frame_at_anchor(const Thread *thread) {
    Frame frame = frame_at(thread->anchor);
    frame.entry = thread->java_entry;
    return frame;
}

static inline void frame_to_caller(Frame *frame) {
    frame_move(frame, frame->sp + frame_size(frame) + sizeof(void *), NULL);
}

// Across runs: these give a frame without code at the end of the stack.
Frame frame_first(const Thread *thread);
void frame_next(Frame *frame);

void frame_visit_references(const Frame *frame, SlotVisitor *visit, void *context);

// One call of one method, which may be inlined in its frame, and that frame may be frozen.
typedef struct Activation {
    Method *method; // null at the end of the stack
    unsigned bci;
    Frame frame;
    const struct Position *position; // in optimised code: its place among the inlined methods
    // A frozen frame's StackChunk, and where in its image the frame is. Whoever keeps an Activation across a safepoint
    // must update the first.
    Object *chunk;
    size_t chunk_offset;
} Activation;

// The newest first. A builtin sees itself first. A virtual thread's activations end where its carrier's begin.
Activation activation_first(const Thread *thread);
Activation activation_first_of_carrier(const Thread *thread);
Activation activation_first_frozen(Object *chunk); // it may be null
void activation_next(Activation *activation);
#define FOR_EACH_ACTIVATION(each, thread) \
    for (Activation each = activation_first(thread); each.method; activation_next(&each))

// Whether the search for the caller of a caller-sensitive method passes over a frame of this method: the machinery of
// reflection and of method handles.
bool method_is_skipped_as_caller(const Method *method);

// Every slot of the thread that holds a reference: frames, handles, the lock stack and the Thread's own fields.
void thread_visit_roots(Thread *thread, SlotVisitor *visit, void *context);
