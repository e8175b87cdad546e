// Gives native methods their bodies. A method of a boot class that a builtin table names runs that builtin, even if it
// has bytecode or is later given to RegisterNatives. Any other native method is bound to a JNI function on its first
// call.
#pragma once

#include "code/stubs.h"
#include "runtime/native_references.h"

typedef struct BuiltinRow {
    const char *name;
    const char *descriptor; // null: every method of that name
    Builtin *function;
} BuiltinRow;

typedef struct BuiltinTable {
    const char *class_name; // internal form
    const BuiltinRow *rows;
    size_t row_count;
} BuiltinTable;
#define BUILTIN_TABLE(class_name, rows) {class_name, rows, COUNT_OF(rows)}

// Called at boot, before any of the classes named is linked. The tables are kept. A class may be in several.
void natives_add_builtins(const BuiltinTable *tables, size_t count);

// Part of linking, before the entries are set: sets Method.builtin and METHOD_BUILTIN of each method that is native or
// in a table. It throws nothing and reaches no safepoint.
void natives_link_class(Class *class);

// The Method that is running as a builtin with these arguments.
Method *builtin_method(const Value *arguments);

// Where the natives of boot classes are looked up: the handle of libjava.
void natives_set_boot_library(void *library);

// RegisterNatives. A null function unbinds the method.
void natives_bind_function(Method *method, void *function);

Method *natives_find_wrapped(Method *method); // the native method that an agent has put behind it, or itself

// PushLocalFrame and PopLocalFrame. A native method pops only its own frames, and its return pops those that are left.
void local_frame_push(Thread *thread);
void local_frame_pop(Thread *thread);
void local_frames_pop_all(Thread *thread);

// The arguments of a C function are gathered in one array of words, whose indices are called places: the general
// registers, the floating ones, then the stack.
enum { PLACE_FLOATING = NATIVE_GENERAL_ARGUMENTS, PLACE_STACK = PLACE_FLOATING + NATIVE_FLOATING_ARGUMENTS };

typedef struct NativeArgument {
    uint16_t place;
    uint8_t slot;
    bool is_reference;
} NativeArgument;

typedef struct JniBinding {
    void *_Atomic function; // null while the method is unbound
    uint16_t stack_count;
    uint8_t count;
    bool is_simple; // no floating-point value, and nothing on the stack
    _Atomic uint8_t calls;
    NativeArgument arguments[];
} JniBinding;

// Counts a call that has no generated entry. True each time the count wraps, and always under -Xcomp.
bool native_call_is_due_an_entry(_Atomic uint8_t *calls);

// C leaves the bits above a narrow value undefined. A reference is a handle.
static inline Value value_from_native(Kind kind, uint64_t bits) {
    switch (kind) {
    case KIND_BOOLEAN: return value_int((uint8_t)bits != 0);
    case KIND_BYTE: return value_int((int8_t)bits);
    case KIND_CHAR: return value_int((uint16_t)bits);
    case KIND_SHORT: return value_int((int16_t)bits);
    case KIND_INT:
    case KIND_FLOAT: return value_int((int32_t)bits);
    case KIND_REFERENCE: return value_object(native_reference_load((Handle)bits));
    default: return (Value){.bits = bits};
    }
}
