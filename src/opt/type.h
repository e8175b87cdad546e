// The lattice of what is known of values. A contradiction can only arise in code that never runs, so any answer will
// do.
#pragma once

#include "opt/ir.h"

typedef enum Verdict { NEVER, ALWAYS, SOMETIMES } Verdict;

static inline bool kind_is_integer(Kind kind) { return kind == KIND_INT || kind == KIND_LONG; }
static inline unsigned kind_bits(Kind kind) { return kind == KIND_LONG || kind == KIND_DOUBLE ? 64 : 32; }

static inline Type type_range(int64_t minimum, int64_t maximum) {
    return (Type){.minimum = minimum, .maximum = maximum};
}
#define TYPE_ADDRESS type_range(1, INT32_MAX)

// Any value of a kind, in memory or on the stack.
static inline Type type_of_kind(Kind kind) {
    switch (kind) {
    case KIND_BOOLEAN: return type_range(0, 1);
    case KIND_BYTE: return type_range(INT8_MIN, INT8_MAX);
    case KIND_SHORT: return type_range(INT16_MIN, INT16_MAX);
    case KIND_CHAR: return type_range(0, UINT16_MAX);
    case KIND_INT: return type_range(INT32_MIN, INT32_MAX);
    case KIND_LONG: return type_range(INT64_MIN, INT64_MAX);
    default: return type_range(0, 0);
    }
}

static inline bool range_within(Type inner, Type outer) {
    return inner.minimum >= outer.minimum && inner.maximum <= outer.maximum;
}
static inline bool range_contains(Type range, int64_t value) {
    return range.minimum <= value && value <= range.maximum;
}

bool class_is_final(const Class *class);
Type type_of_class(Class *class); // or null
Type type_exactly(Class *class);  // and not null
static inline Type type_non_null(Type type) {
    type.non_null = true;
    return type;
}
static inline bool type_is_array(Type type) { return type.class && class_is_array(type.class); }

Type type_union(Kind kind, Type first, Type second);
Type type_intersection(Kind kind, Type first, Type second);
bool type_equals(Kind kind, Type first, Type second);

// Whether a value of the type, if it is not null, is an instance of `class`.
Verdict type_is_instance(Type type, const Class *class);

// The type of the result of a pure operation, or of a load from an array of references, from those of its operands.
Type type_of_result(const Node *node, const Type *operands);
