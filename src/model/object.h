// The layout of objects, which is that of HotSpot's compact headers.
//
//   63      42 41    11 10   7 6   3     2      1  0
//   [ class   |  hash  | free | age | forwarded | lock ]     hash 0: none yet
//
// An array has its length at 8 and its elements from 12, or from 16 when they are 8 bytes wide.
// Primitive fields may be read directly; every reference access goes through heap/barrier.h.
#pragma once

#include "base/kind.h"

typedef struct Class Class;

typedef struct Object {
    _Atomic uint64_t header;
} Object;

enum {
    HEADER_LOCK_MASK = 3,
    HEADER_FAST_LOCKED = 0, // the owner has it on its lock stack
    HEADER_UNLOCKED = 1,
    HEADER_INFLATED = 2,  // it has a monitor in the side table
    HEADER_FORWARDED = 3, // during a collection only
    HEADER_SELF_FORWARDED = 4,
    HEADER_AGE_SHIFT = 3,
    HEADER_AGE_MASK = 15,
    HEADER_HASH_SHIFT = 11,
    HEADER_HASH_MASK = 0x7fffffff,
    HEADER_CLASS_SHIFT = 42,
    CLASS_ALIGNMENT_SHIFT = 7,
    WORD_SIZE = 8,
    ARRAY_LENGTH_OFFSET = 8,
    ARRAY_MAXIMUM_LENGTH = INT32_MAX - 3,
};

// One JVM slot. An int or a float is zero-extended, so build values with the functions below.
typedef union Value {
    uint64_t bits;
    int32_t as_int;
    int64_t as_long;
    float as_float;
    double as_double;
    Object *as_object;
} Value;

static inline Value value_void(void) { return (Value){0}; }
static inline Value value_int(int32_t value) { return (Value){.bits = (uint32_t)value}; }
static inline Value value_long(int64_t value) { return (Value){.as_long = value}; }
static inline Value value_float(float value) { return value_int((Value){.as_float = value}.as_int); }
static inline Value value_double(double value) { return (Value){.as_double = value}; }
static inline Value value_object(Object *value) { return (Value){.as_object = value}; }

// A place that the collector updates: a thread's handle, a root slot or a slot of a frame. A JNI reference is one too.
// A null handle and a handle that holds null both mean null.
typedef Object **Handle;
static inline Object *handle_get(Handle handle) { return handle ? *handle : NULL; }

// Fixed before the first class is loaded.
typedef struct ObjectModel {
    uintptr_t class_space_base; // in the low 2 GB; index 0 is never a class
    bool narrow_references;
    uint8_t reference_shift;           // log2 of the alignment of objects; narrow: address = stored << this
    uint8_t element_shift[KIND_COUNT]; // log2 of the bytes of a field or an element
    uint32_t mirror_class_offset;      // hidden field of java.lang.Class: LowPointer to its Class, 0 for a primitive
    uint32_t mirror_size_offset;       // hidden field of java.lang.Class: its size in bytes, statics included
} ObjectModel;
extern INTERNAL ObjectModel object_model;

static inline size_t object_alignment(void) { return (size_t)1 << object_model.reference_shift; }

static inline uint64_t object_header(const Object *object) {
    return atomic_load_explicit(&object->header, memory_order_relaxed);
}
static inline Class *class_from_index(uint32_t index) {
    return (Class *)(object_model.class_space_base + ((uintptr_t)index << CLASS_ALIGNMENT_SHIFT));
}
static inline uint32_t class_index(const Class *class) {
    return (uint32_t)(((uintptr_t)class - object_model.class_space_base) >> CLASS_ALIGNMENT_SHIFT);
}
static inline Class *object_class(const Object *object) {
    return class_from_index(object_header(object) >> HEADER_CLASS_SHIFT);
}

// The primitive field of C type `type` at a byte offset, as an lvalue.
#define FIELD(type, object, offset) (*(type *)((char *)(object) + (offset)))

static inline int32_t array_length(const Object *array) { return FIELD(int32_t, array, ARRAY_LENGTH_OFFSET); }
static inline uint32_t array_base(Kind element) { return object_model.element_shift[element] == 3 ? 16 : 12; }
static inline void *array_data(const Object *array, Kind element) { return (char *)array + array_base(element); }
static inline size_t array_element_offset(Kind element, size_t index) {
    return array_base(element) + (index << object_model.element_shift[element]);
}
static inline size_t array_size(Kind element, size_t length) {
    return align_up(array_element_offset(element, length), object_alignment());
}
