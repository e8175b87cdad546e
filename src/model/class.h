// Classes and their fields. They live in the low 2 GB and never move.
#pragma once

#include "base/symbol.h"
#include "classfile/class_file.h"
#include "model/link.h"

typedef struct Loader Loader;
typedef struct Package Package;
typedef struct Realm Realm;
typedef struct Thread Thread;

typedef enum __attribute__((packed)) ClassState {
    CLASS_LOADED,
    CLASS_LINKED,
    CLASS_INITIALIZING,
    CLASS_FAILED,
    CLASS_INITIALIZED
} ClassState;

// How the collector sizes and traces an object.
typedef enum __attribute__((packed)) Shape {
    SHAPE_INSTANCE,
    SHAPE_MIRROR,         // java.lang.Class: also holds the statics of the class that it mirrors
    SHAPE_SOFT_REFERENCE, // in the four reference shapes, reference_offsets leaves out `referent` but has `discovered`
    SHAPE_WEAK_REFERENCE,
    SHAPE_FINAL_REFERENCE,
    SHAPE_PHANTOM_REFERENCE,
    SHAPE_REFERENCE_ARRAY,
    SHAPE_PRIMITIVE_ARRAY,
} Shape;

enum ClassFlag {
    CLASS_HIDDEN = 1 << 0,
    CLASS_RECORD = 1 << 1,
    CLASS_FINALIZABLE = 1 << 2,
    CLASS_CLONEABLE = 1 << 3,
    CLASS_TRUSTS_FINALS = 1 << 4,      // its final instance fields may be folded
    CLASS_TRUSTED = 1 << 5,            // from the JDK or the boot path, so its bytecode is taken to be right
    CLASS_DECLARES_DEFAULTS = 1 << 6,  // an interface with an instance method that has a body
    CLASS_INHERITS_DEFAULTS = 1 << 7,  // one of its superinterfaces declares defaults
    CLASS_SHARES_SECONDARIES = 1 << 8, // it has the same secondary supertypes as its superclass
    CLASS_MORTAL = 1 << 9,             // it may be unloaded, so whatever uses it must keep its mirror alive
    CLASS_GENERATED = 1 << 10,         // it may have been made at run time, with the program's data among its literals
    CLASS_VERSION = 1 << 15,           // see model/versions.h
};

enum FieldFlag {
    FIELD_STABLE = 1 << 0,
    FIELD_INJECTED = 1 << 1,
    FIELD_CONTENDED = 1 << 2,
    FIELD_READS_WATCHED = 1 << 6, // see runtime/watches.h
    FIELD_WRITES_WATCHED = 1 << 7,
};

typedef struct Field {
    Class *holder;
    const Symbol *name;
    const Symbol *descriptor;
    uint32_t offset; // in the object, or in the holder's mirror for a static
    uint16_t access; // ACC_*
    Kind kind;
    uint8_t flags;
} Field;

// Subtype checks and interface calls take constant time. A class of depth below DISPLAY_SIZE is found in its subtypes'
// `display`. Any other supertype is in their `secondaries`, a table without collisions, at byte offset ((super->hash *
// multiplier) >> 11) & mask, in 32-bit arithmetic. Both include the class itself.
enum { DISPLAY_SIZE = 8, SECONDARY_HASH_SHIFT = 11 };

typedef struct Secondary {
    LowPointer class;   // 0 in an empty entry
    LowPointer methods; // for an interface: LowPointer to Method, by dispatch_index
} Secondary;

struct Class {
    // The collector and generated code read these.
    uint64_t prototype_header;
    uint32_t instance_size; // aligned; 0 for arrays
    Shape shape;
    Kind element_kind; // arrays only
    _Atomic ClassState state;
    uint8_t
        display_offset; // byte offset in a subtype's Class of the display entry for this class; 0 if it is a secondary
    const uint32_t *reference_offsets; // ascending, inherited fields included
    uint32_t reference_count;
    uint32_t hash;
    LowPointer display[DISPLAY_SIZE];
    uint32_t secondary_multiplier;
    uint32_t secondary_mask;
    LowPointer secondaries;
    uint32_t flags;             // ClassFlag
    Class *component;           // of an array of references
    Handle mirror;              // a root slot
    Class *_Atomic array_class; // made on demand
    Link *links;                // by constant index; made when the class is linked
    Thread *initializing_thread;
    uint32_t static_references_offset; // the static references lie together in the mirror
    uint32_t static_reference_count;

    const Symbol *name;    // internal form
    const ClassFile *file; // null for arrays
    Loader *loader;
    Realm *realm;
    Package *package;
    Class *super;
    Class **interfaces; // the direct ones
    Field *fields;      // in class-file order, then the injected ones
    Method *methods;    // in class-file order
    uint16_t interface_count;
    uint16_t field_count;
    uint16_t method_count;
    uint16_t access; // ACC_* of the class file. An array class is abstract, and final only if it has no subtype.
    const uint16_t *method_table; // see members.c; null if there are few methods
    Class *_Atomic nest_host;     // null until it is asked for
    Class *next_in_realm;
    _Atomic LowPointer failures;      // of resolution and initialisation; see runtime/failures.h
    _Atomic LowPointer late_writes;   // see runtime/resolution.c
    uint32_t gaps[3];                 // the offset of an unused, aligned run of 1, 2 and 4 bytes in an instance, or 0
    uint32_t fields_end;              // where a subclass goes on: instance_size before it is aligned
    _Atomic bool has_hashed_instance; // a hint for the optimiser

    struct Digest *_Atomic identity; // see model/identity.h

    // The hierarchy, under the hierarchy lock.
    union {
        Class *first_subclass;
        struct Implementor *implementors; // of an interface
    };
    Class *next_sibling;
    struct Dependents *dependents; // compiled code that assumes something of this class; owned by the code layer

    _Atomic LowPointer history;         // see model/versions.h
    _Atomic LowPointer declaring_class; // 0 until it is asked for; see jdk/jvm_reflection.c
    uint32_t vtable_length;
    LowPointer vtable[]; // Method; never null. Interfaces' methods have no entries.
};

static inline bool class_is_array(const Class *class) { return class->shape >= SHAPE_REFERENCE_ARRAY; }
static inline bool class_is_interface(const Class *class) { return class->access & ACC_INTERFACE; }
static inline bool class_is_concrete(const Class *class) { return !(class->access & (ACC_INTERFACE | ACC_ABSTRACT)); }
static inline bool class_is_linked(const Class *class) {
    return atomic_load_explicit(&class->state, memory_order_acquire) >= CLASS_LINKED;
}
// The class itself, or the last array or class that its components lead to.
static inline const Class *class_innermost(const Class *class) {
    while (class->component) class = class->component;
    return class;
}
static inline bool class_is_initialized(const Class *class) {
    return atomic_load_explicit(&class->state, memory_order_acquire) == CLASS_INITIALIZED;
}

static inline const Secondary *class_secondary(const Class *class, const Class *super) {
    uint32_t offset = ((super->hash * class->secondary_multiplier) >> SECONDARY_HASH_SHIFT) & class->secondary_mask;
    return from_low(class->secondaries + offset);
}

#define FOR_EACH_SECONDARY(entry, of)                                               \
    for (Secondary *entry = from_low((of)->secondaries),                            \
                   *entry##_end = entry + (of)->secondary_mask / sizeof *entry + 1; \
         entry != entry##_end; entry++)                                             \
        if (!entry->class)                                                          \
            continue;                                                               \
        else

static inline bool class_is_subtype(const Class *class, const Class *super) {
    if (super->display_offset) return FIELD(LowPointer, class, super->display_offset) == to_low(super);
    return class_secondary(class, super)->class == to_low(super);
}

// Null for the mirror of a primitive type.
static inline Class *class_from_mirror(const Object *mirror) {
    return from_low(FIELD(LowPointer, mirror, object_model.mirror_class_offset));
}

static inline size_t object_size_as(const Object *object, const Class *class) {
    if (class_is_array(class)) return array_size(class->element_kind, (size_t)array_length(object));
    return class->shape == SHAPE_MIRROR ? FIELD(uint32_t, object, object_model.mirror_size_offset)
                                        : class->instance_size;
}
static inline size_t object_size(const Object *object) { return object_size_as(object, object_class(object)); }
