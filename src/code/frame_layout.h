// The frames of generated code. A frame is [sp, sp + frame size), with the return address above it; sp is 16-aligned.
#pragma once

#include "classfile/type_flow.h"
#include "model/method.h"

enum { REGISTER_ARGUMENT_SLOTS = 8, MAXIMUM_ARGUMENT_SLOTS = 256 };

// A prologue whose frame is no larger than this may compare sp itself with the limit.
enum { SMALL_FRAME_SIZE = 4096 };

// The frame of the interpreter, of baseline code and of a builtin.
typedef struct LowerFrame {
    // Interpreter and builtin frames only, valid whenever they have called out. Baseline code has these in its site
    // table.
    LowPointer method;
    uint32_t bci;
    uint32_t
        top; // byte offset from sp of the first slot that is not in use; the arguments of a call are already popped
    uint16_t advance;      // across a call: the length of the instruction
    uint16_t result_bytes; // across a call: 8 times the slots of its result

    Object *locked; // synchronized methods only: what to unlock on exit; null until it is locked
    Value
        slots[]; // the locals, then the operand stack. Type flow at bci says which of those below `top` are references.
} LowerFrame;

// One spare slot takes an appendix, or the result of a void call.
static inline uint32_t lower_frame_size(unsigned max_locals, unsigned max_stack) {
    return (uint32_t)align_up(sizeof(LowerFrame) + sizeof(Value) * (max_locals + max_stack + 1) + 8, 16) - 8;
}

// What a register-preserving stub has saved, by the machine's register numbers. It restores from here.
typedef struct SavedRegisters {
    Value general[16];
    Value floating[16];
} SavedRegisters;

// The newest Java frame of a thread that has called the runtime. Its pc is the word below sp.
typedef struct Anchor {
    uint8_t *sp;               // null when there is no Java frame, and stale while Java code runs
    SavedRegisters *registers; // null unless the call preserves registers
} Anchor;

// Where a stub continues after an unwind or a deoptimisation: it sets sp, copies `image` there, puts `value` in the
// result register, and jumps.
typedef struct Resumption {
    uint8_t *sp;
    const void *pc;
    Value value;
    const void *image; // not on the stack
    size_t image_size;
} Resumption;
