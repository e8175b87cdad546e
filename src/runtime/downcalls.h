// Calls of the foreign-function interface. Java has already assigned every argument to a register or to the stack, so
// one routine serves all calls, driven by a description that NativeEntryPoint holds. The same description then gives a
// frequent call its generated entry.
#pragma once

#include "runtime/natives.h"

// Besides those of natives.h, the places in which Java may put an argument.
enum {
    PLACE_TARGET = PLACE_STACK + MAXIMUM_ARGUMENT_SLOTS, // these three are in the order of StubLocations
    PLACE_RETURN_BUFFER,
    PLACE_CAPTURED_STATE,
    PLACE_UNUSED,
    PLACE_COUNT
};

// A value of two eightbytes is returned in two registers, which go to or come from a buffer in order.
typedef struct ReturnRegisters {
    uint8_t count;
    bool is_floating[2];
} ReturnRegisters;
static inline size_t return_buffer_offset(ReturnRegisters registers, unsigned position) {
    return position ? (registers.is_floating[0] ? 16 : 8) : 0;
}

typedef struct Downcall {
    const void *_Atomic entry; // builtin_entry, until it has been called often
    _Atomic uint8_t calls;
    ReturnRegisters returns;
    Kind result_kind;
    bool has_return_buffer;
    bool captures_errno;
    bool needs_stub;  // it has a floating-point value, or something on the stack
    bool is_critical; // the thread stays running, so nothing moves
    uint16_t stack_count;
    uint16_t argument_count;
    NativeArgument arguments[]; // a reference is the base of an address, whose offset is in the next slot
} Downcall;

// The body of MethodHandle.linkToNative.
Builtin downcall;
