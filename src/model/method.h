// One version of a method. Frames, profiles and code name this, so a redefinition makes a new one: model/versions.h.
#pragma once

#include "model/class.h"

// The C body of a native method. It runs in the running state, on an interpreter frame whose locals are `arguments`:
// one Value for each JVM slot, the receiver first. The collector updates them, so &arguments[n].as_object is a handle.
// It reports an error as a pending exception.
typedef Value Builtin(Thread *thread, Value *arguments);

enum MethodFlag {
    METHOD_CALLER_SENSITIVE = 1 << 0,
    METHOD_HIDDEN = 1 << 1, // left out of stack traces
    METHOD_LAMBDA_FORM = 1 << 2,
    METHOD_FORCE_INLINE = 1 << 3,
    METHOD_DONT_INLINE = 1 << 4,
    METHOD_SCOPED = 1 << 5,
    METHOD_RESERVED_STACK = 1 << 6, // see runtime/reserved_stack.h
    METHOD_BUILTIN = 1 << 7,        // runs `builtin`, not bytecode: native, abstract, or replaced by the VM
    METHOD_VM_MADE = 1 << 8,        // in no class file
    METHOD_THROWS = 1 << 9,         // its builtin throws the error of a failed selection
    METHOD_SUPERSEDED = 1 << 10,    // by a redefinition; see method_current
    METHOD_WATCHED = 1 << 11,       // by a debugger, so it is only interpreted
};

struct Method {
    const void *_Atomic entry; // where every call goes; null until the class is linked
    Class *holder;
    const uint8_t *code; // in the class file
    const Symbol *name;
    const Symbol *descriptor;
    Builtin *builtin;
    union {
        void *native_binding;                       // JNI methods: what `builtin` calls
        struct DynamicSites *_Atomic dynamic_sites; // the links of its invokedynamic instructions
    };
    struct TypeFlow *_Atomic type_flow; // stack maps of the lower tiers, made on demand
    struct Profile
        *_Atomic profile;   // made with the baseline code or by the first trap; it also names the compiled code
    int32_t warmth;         // interpreted calls and loop trips, toward the next tiering decision
    uint32_t frame_size;    // lower_frame_size(max_locals, max_stack)
    int32_t dispatch_index; // in the vtable or, for an interface's method, in its table; -1 for none
    uint16_t code_length;
    uint16_t max_locals; // at least argument_slots
    uint16_t max_stack;
    uint16_t access;        // ACC_*
    uint16_t flags;         // MethodFlag
    uint16_t intrinsic;     // Intrinsic
    uint8_t argument_slots; // the receiver included
    Kind result_kind;
    bool was_looked_up;           // in the warm-start cache
    bool was_refused_stored_code; // which may yet come to hold
};

// Its index in the holder's class file; not for METHOD_VM_MADE.
static inline unsigned method_index(const Method *method) { return (unsigned)(method - method->holder->methods); }
