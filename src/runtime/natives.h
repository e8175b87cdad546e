// Gives native methods their bodies. A method of a boot class that a builtin table names runs that builtin, even if it
// has bytecode or is later given to RegisterNatives. Any other native method is bound to a JNI function on its first
// call.
#pragma once

#include "model/method.h"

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
#define BUILTIN_TABLE(class_name, rows) \
    { class_name, rows, COUNT_OF(rows) }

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

// PushLocalFrame and PopLocalFrame. A native method pops only its own frames, and its return pops those that are left.
void local_frame_push(Thread *thread);
void local_frame_pop(Thread *thread);
