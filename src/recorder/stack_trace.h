// The stack of an event, between its capture and its entry in the pool. It is good until the next safepoint.
#pragma once

#include "runtime/frame.h"

typedef enum FrameType { FRAME_INTERPRETED, FRAME_COMPILED, FRAME_INLINED, FRAME_NATIVE, FRAME_TYPE_COUNT } FrameType;

typedef struct RecordedFrame {
    LowPointer method;
    uint16_t bci;
    uint16_t type; // FrameType
} RecordedFrame;

enum { DEFAULT_STACK_DEPTH = 64, GREATEST_STACK_DEPTH = 2048 };

typedef struct RecordedStack {
    uint32_t count;
    uint32_t is_truncated; // the bytes from here on are its key in the pool
    RecordedFrame frames[GREATEST_STACK_DEPTH];
} RecordedStack;

extern _Atomic uint32_t recorded_stack_depth;

static inline void stack_clear(RecordedStack *stack) { stack->count = stack->is_truncated = 0; }
void stack_add(RecordedStack *stack, const Method *method, unsigned bci, FrameType type);
void stack_add_from(RecordedStack *stack, Activation first);

// A filter names the methods to leave off the top of a stack. The arrays hold strings, and a null one matches any.
int64_t stack_filter_add(const Object *class_names, const Object *method_names);
void stack_filter_remove(int64_t filter);
void stack_filter_skip(int64_t filter, Activation *activation); // a negative filter is none
