// The locals and operand stack of an activation in any tier, for debuggers. Without -XX:+Debuggable, optimised code has
// forgotten the locals that it will not read again, and they read as zero.
#pragma once

#include "runtime/frame.h"

typedef struct FrameSlot {
    Kind kind; // as on the stack: a boolean is an int. KIND_NONE if it has no value, and after a long or a double.
    bool is_removed; // an object that the optimiser has not made; see frame_values_complete
    union {
        Value value;
        Handle object; // in the reader's scope; never null
    };
} FrameSlot;

FrameSlot frame_slot_of(Thread *thread, Kind kind, Value value); // a reference gets a handle

typedef struct FrameValues {
    Method *method;
    unsigned bci;
    unsigned local_count; // of a builtin: its arguments
    // The locals, then the operand stack from the bottom. A call in progress has taken its arguments.
    unsigned slot_count;
    FrameSlot *slots;
    Handle locked; // by a synchronized method

    // Private.
    LowerFrame *lower;                 // null if it is frozen or optimised
    struct Deoptimization *inspection; // if it is optimised
    unsigned inlining_depth;
} FrameValues;

// The activation is the caller's own, or the world is stopped. No safepoint. `owner` is the thread on whose stack it
// is, and may be null unless it is to be written.
void frame_values_read(Thread *thread, Thread *owner, const Activation *activation, FrameValues *values);
void frame_values_free(FrameValues *values);
#define SCOPED_FRAME_VALUES(name) __attribute__((cleanup(frame_values_free))) FrameValues name = {0}

// For these the world runs, and the owner is the caller or stays suspended. Both may reach a safepoint.
// Makes the removed objects, which the frame then uses too, unless it is that of a virtual thread. False if the heap is
// full.
bool frame_values_complete(Thread *thread, FrameValues *values);
// False if the frame is frozen, or is optimised and belongs to a virtual thread.
bool frame_values_write(Thread *thread, FrameValues *values, unsigned local, FrameSlot slot);

// Visits the objects that the activation has locked, the latest first.
void frame_values_visit_locks(const FrameValues *values, void (*visit)(Handle object, void *context), void *context);
