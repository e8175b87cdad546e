// Accesses to memory, and what the emitter knows of its contents.
//
// Locations fall into 64 aliases. Each block knows the last node that may have written to each. A load looks back from
// there along the stores of its alias, until it finds its own value or a write that it cannot see past; that write is
// its `memory`, and loads that agree in it are one value.
#pragma once

#include "opt/emitter.h"

enum {
    ALIAS_IMMUTABLE, // nothing invalidates it
    ALIAS_UNKNOWN,   // may be any location
    ALIAS_FIRST_ARRAY,
    ALIAS_FIRST_FIELD = ALIAS_FIRST_ARRAY + KIND_REFERENCE - KIND_BOOLEAN + 1,
    ALIAS_COUNT = 64,
};
#define ALL_ALIASES (~UINT64_C(1))
static inline uint64_t alias_bit(unsigned alias) { return UINT64_C(1) << alias; }

// baload and bastore serve arrays of booleans too.
static inline uint8_t array_alias(Kind element) {
    return (uint8_t)(ALIAS_FIRST_ARRAY + (element == KIND_BOOLEAN ? KIND_BYTE : element) - KIND_BOOLEAN);
}
static inline bool is_array_alias(unsigned alias) { return alias >= ALIAS_FIRST_ARRAY && alias < ALIAS_FIRST_FIELD; }
static inline bool is_access(const Node *node) {
    return node->operation >= IR_LOAD && node->operation <= IR_COMPARE_EXCHANGE;
}

Access field_access(Compilation *compilation, const Field *field);
Access element_access(Kind element);
uint64_t aliases_written_by(const Node *node);
uint8_t raw_alias(Type base);                                              // of primitives at any offset from it
const Field *field_at(const Class *class, int64_t offset, bool is_static); // or null

#define FOR_EACH_INSTANCE_FIELD(field, of)                                                           \
    for (const Class *field##_holder = (of); field##_holder; field##_holder = field##_holder->super) \
        for (const Field *field = field##_holder->fields;                                            \
             field < field##_holder->fields + field##_holder->field_count; field++)                  \
            if (!(field->access & ACC_STATIC))

// A null index means none.
Node *access_new(Graph *graph, Operation operation, Access access, Node *base, Node *index, Node *value);
Node *emit_read(Emitter *emitter, Access access, Node *base, Node *index);
void emit_write(Emitter *emitter, Access access, Node *base, Node *index, Node *value);
// An int or an address that never changes, in metadata. Of a whole pointer it reads the low half, which comes first.
Node *emit_metadata_read(Emitter *emitter, Node *base, size_t offset);
Node *emit_secondary_entry(Emitter *emitter, Node *class, Node *super); // the address of a Secondary
void emit_fence(Emitter *emitter, Fence fence);

void memory_remember(Emitter *emitter, Access access, Node *base, Node *value); // of an immutable field

// For the emitter.
void memory_start(Emitter *emitter);
void memory_enter(Emitter *emitter);
void memory_enter_loop(Emitter *emitter, uint64_t written_aliases);
Node *memory_fold(Emitter *emitter, Node *access); // the value of a load, or a store that is not needed; else null
void memory_note(Emitter *emitter, Node *node);    // the node has been placed
void memory_summarize_loops(Graph *graph);         // sets Loop.written_aliases
