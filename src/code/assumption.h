// What optimised code takes to be true of the running VM, and the lists that lead from a class to the code that a new
// subtype of it may break. Every function here needs the hierarchy lock.
#pragma once

#include "code/code.h"

typedef enum __attribute__((packed)) AssumptionKind {
    // These can break while the code runs.
    ASSUME_LEAF_CLASS,             // `context` has no subtype
    ASSUME_UNIQUE_SUBTYPE,         // every instance of `context` is an instance of `subtype`
    ASSUME_UNIQUE_METHOD,          // a call of `method` on any instance of `context` selects `target`
    ASSUME_NO_FINALIZABLE_SUBTYPE, // of `context`
    ASSUME_CALL_SITE_TARGET,       // the target of `call_site` is `call_site_target`

    // These hold for the rest of a run, and are kept so that stored code can be checked against another.
    ASSUME_CLASS,       // the code knows the layout and the supertypes of `context`
    ASSUME_INITIALIZED, // `context`
    ASSUME_METHOD,      // the bytecode of `method` is inlined
    ASSUME_LINK,        // the instruction of `method` at bci `offset` is resolved to `bits`
    ASSUME_CONSTANT,    // the final or stable location at `offset` in `holder` has `bits`; a root slot for a reference
    ASSUME_CLASS_CONSTANT, // constant `offset` of `context` is resolved to `subtype`
    ASSUME_CLASS_NAME,     // the loader of `context` knows `subtype` by its name
    ASSUME_ROOT,           // the root slot `holder`, of a link or a class, has the object of the root slot in `bits`
    ASSUME_HANDLE_ENTRY,   // the method handle `holder` enters `target`
    ASSUME_MEMBER_METHOD,  // the MemberName `holder` stands for `target`
} AssumptionKind;

typedef struct Assumption {
    AssumptionKind kind;
    Kind value_kind; // of a constant, in memory
    uint32_t offset;
    Class *context;
    union {
        Class *subtype;
        Method *method;
        Handle call_site; // handles are root slots that live as long as the code
        Handle holder;
    };
    union {
        Method *target;
        Handle call_site_target;
        uint64_t bits;
    };
} Assumption;

// The `bits` of an ASSUME_CONSTANT of a primitive kind.
int64_t constant_field_bits(const Object *holder, size_t offset, Kind kind);

// Whether all of the code's assumptions are true now. The caller is running, since it may compare references.
bool assumptions_hold(const Assumption *assumptions, size_t count);

void dependents_add(Code *code);
void dependents_remove(Code *code);
void dependents_free(Class *class); // of a class that is unloaded, on which nothing depends any more

// Each calls `broken` for the code whose assumptions the change breaks, perhaps more than once. It must not edit the
// lists.
void dependents_check_new_class(const Class *class, void (*broken)(Code *code));
void dependents_check_call_site(const Object *call_site, void (*broken)(Code *code));

// Asks `test` of each class that may be unloaded and that the code of a method needs, perhaps more than once, until one
// fails. It needs no lock.
bool code_all_mortal_classes(const Code *code, bool (*test)(const Class *class, void *context), void *context);
