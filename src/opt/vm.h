// The optimiser's questions to the running VM. Each answer that the code depends on is recorded in the compilation's
// assumptions. What never changes of a class or a method that came from here may be read directly. Nothing here loads
// or initialises a class.
#pragma once

#include "model/well_known.h"
#include "opt/compilation.h"

// The link of an instruction. `ready` is false if it cannot be compiled yet. A link that waits only for the
// initialisation of a class counts as ready.
typedef struct Resolution {
    bool ready;
    Link link;
    void *target;
} Resolution;
Resolution vm_resolution(Compilation *compilation, Method *method, unsigned bci, LinkUse use);
Class *vm_resolved_class(Compilation *compilation, const Class *from, unsigned constant); // or null

Class *vm_class(Compilation *compilation, Class *class);           // one that an earlier attempt was given
Class *vm_known_class(Compilation *compilation, KnownClass class); // or null
Class *vm_primitive_array_class(Compilation *compilation, Kind kind);
Class *vm_array_class(Compilation *compilation, Class *component); // null until it is made
bool vm_is_initialized(Compilation *compilation, Class *class);
void vm_note_inlined(Compilation *compilation, Method *method);

// What a descriptor says of a value. It says nothing if it names an interface, since the verifier does not check those.
Type vm_declared_type(Compilation *compilation, const Class *holder, const char *descriptor);
Type vm_field_type(Compilation *compilation, const Field *field);
Type vm_result_type(Compilation *compilation, const Method *method);
unsigned vm_field_access_flags(Compilation *compilation, const Field *field); // AccessFlag

// The hierarchy as it is now. A positive answer is assumed to last.
bool vm_assume_leaf(Compilation *compilation, Class *class);
bool vm_assume_not_finalizable(Compilation *compilation, Class *class);
Method *vm_assume_unique_method(Compilation *compilation, Class *type, Method *resolved);
Class *vm_assume_unique_subtype(Compilation *compilation, Class *type);
Method *vm_select(Compilation *compilation, Class *receiver, Method *resolved); // null if the call would throw

// The heap. An `object` is an OBJECT node.
Node *vm_constant_in(Compilation *compilation, Handle root, bool is_literal);
Node *vm_constant_length(Compilation *compilation, Node *array); // null if the code is to read it
Node *vm_mirror(Compilation *compilation, Class *class);
Node *vm_constant_load(Compilation *compilation, Node *object, Access access); // null if the location may change
Kind vm_mirrored_kind(Compilation *compilation, Node *mirror);
int32_t vm_peek_int(Compilation *compilation, Node *array, unsigned index); // a hint, which is not recorded
Method *vm_method_handle_entry(Compilation *compilation, Node *method_handle);
Method *vm_member_method(Compilation *compilation, Node *member_name);

// Profiles are hints, so they are not recorded. Each is a copy, and is all zero where there is none.
typedef struct ObservedType {
    Class *class;
    uint32_t count;
} ObservedType;

typedef struct ObservedTypes {
    ObservedType rows[PROFILED_TYPES]; // the most frequent first
    unsigned count;
    uint64_t total; // without the nulls
    uint32_t others;
    uint32_t nulls;
} ObservedTypes;

void vm_recall_profile(Compilation *compilation, Method *method); // from earlier runs; before the questions below
bool vm_has_profile(const Method *method);
BranchProfile vm_branch_profile(const Method *method, unsigned bci);
void vm_switch_profile(const Method *method, unsigned bci, uint32_t *counts, unsigned count);
ObservedTypes vm_type_profile(Compilation *compilation, const Method *method, unsigned bci);
bool vm_has_hashed_instance(const Class *class);
unsigned vm_trap_count(const Method *method, unsigned bci, TrapReason reason);
unsigned vm_optimized_size(Compilation *compilation, const Method *method); // 0 if it has no such code
