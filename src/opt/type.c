#include "opt/type.h"

#include "classfile/class_file.h"

bool class_is_final(const Class *class) { return class->access & ACC_FINAL; }

Type type_of_class(Class *class) {
    Type type = type_of_kind(KIND_REFERENCE);
    if (class && (class->super || class_is_interface(class))) {
        type.class = class;
        type.exact = class_is_final(class);
    }
    return type;
}

Type type_exactly(Class *class) { return (Type){.class = class, .exact = true, .non_null = true}; }

static Class *common_superclass(Class *first, Class *second) {
    if (!first || !second) return NULL;
    if (class_is_subtype(first, second)) return second;
    while (first && !class_is_subtype(second, first)) first = first->super;
    return first;
}

Type type_union(Kind kind, Type first, Type second) {
    if (kind != KIND_REFERENCE)
        return type_range(MINIMUM(first.minimum, second.minimum), MAXIMUM(first.maximum, second.maximum));
    Type result = first.always_null ? second : first;
    if (!first.always_null && !second.always_null && !(first.class == second.class && first.exact == second.exact))
        result = type_of_class(common_superclass(first.class, second.class));
    result.non_null = first.non_null && second.non_null;
    return result;
}

// Of two unrelated types only one is kept. A class says more than an interface.
static bool says_more(Type first, Type second) {
    if (!second.class || first.exact) return true;
    if (!first.class || second.exact || class_is_subtype(second.class, first.class)) return false;
    return class_is_subtype(first.class, second.class) || !class_is_interface(first.class);
}

Type type_intersection(Kind kind, Type first, Type second) {
    if (kind != KIND_REFERENCE) {
        Type result = type_range(MAXIMUM(first.minimum, second.minimum), MINIMUM(first.maximum, second.maximum));
        return result.minimum <= result.maximum ? result : second;
    }
    if (first.always_null || second.always_null) return second.always_null || second.non_null ? second : first;
    Type result = says_more(first, second) ? first : second;
    result.non_null = first.non_null || second.non_null;
    return result;
}

bool type_equals(Kind kind, Type first, Type second) {
    if (kind != KIND_REFERENCE) return first.minimum == second.minimum && first.maximum == second.maximum;
    return first.class == second.class && first.exact == second.exact && first.non_null == second.non_null &&
           first.always_null == second.always_null;
}

static bool classes_are_disjoint(const Class *first, const Class *second) {
    if (class_is_subtype(first, second) || class_is_subtype(second, first)) return false;
    if (first->shape == SHAPE_REFERENCE_ARRAY && second->shape == SHAPE_REFERENCE_ARRAY)
        return classes_are_disjoint(first->component, second->component);
    if (class_is_interface(first)) return class_is_final(second) || class_is_array(second);
    if (class_is_interface(second)) return class_is_final(first) || class_is_array(first);
    return true;
}

Verdict type_is_instance(Type type, const Class *class) {
    if (!class->super && !class_is_interface(class)) return ALWAYS;
    if (!type.class) return SOMETIMES;
    if (class_is_subtype(type.class, class)) return ALWAYS;
    return type.exact || classes_are_disjoint(type.class, class) ? NEVER : SOMETIMES;
}

typedef __int128 Wide;

// If the exact result may not fit, it may wrap to anything.
static Type range_if_it_fits(Kind kind, Wide minimum, Wide maximum) {
    Type all = type_of_kind(kind);
    return minimum < all.minimum || maximum > all.maximum ? all : type_range((int64_t)minimum, (int64_t)maximum);
}

// Of the product's bits from `shift` up.
static Type range_of_product(Kind kind, Type a, Type b, unsigned shift) {
    Wide corners[] = {(Wide)a.minimum * b.minimum, (Wide)a.minimum * b.maximum, (Wide)a.maximum * b.minimum,
                      (Wide)a.maximum * b.maximum};
    return range_if_it_fits(kind, MINIMUM(MINIMUM(corners[0], corners[1]), MINIMUM(corners[2], corners[3])) >> shift,
                            MAXIMUM(MAXIMUM(corners[0], corners[1]), MAXIMUM(corners[2], corners[3])) >> shift);
}

static int64_t ones_up_to(int64_t value) { return value ? INT64_MAX >> (__builtin_clzll((uint64_t)value) - 1) : 0; }

static Type range_of_shift(const Node *node, Type a, Type count) {
    Kind kind = node->kind;
    unsigned width = kind_bits(kind);
    if (count.minimum != count.maximum) {
        if (node->operation == IR_SHIFT_LEFT || (node->operation == IR_SHIFT_RIGHT_UNSIGNED && a.minimum < 0))
            return type_of_kind(kind);
        return type_range(MINIMUM(a.minimum, 0), MAXIMUM(a.maximum, 0));
    }
    unsigned shift = (unsigned)count.minimum & (width - 1);
    if (node->operation == IR_SHIFT_LEFT)
        return range_if_it_fits(kind, a.minimum * ((Wide)1 << shift), a.maximum * ((Wide)1 << shift));
    if (node->operation == IR_SHIFT_RIGHT || a.minimum >= 0 || !shift)
        return type_range(a.minimum >> shift, a.maximum >> shift);
    return type_range(0, (int64_t)(UINT64_MAX >> (64 - width + shift)));
}

static Type range_of_result(const Node *node, Type a, Type b) {
    Kind kind = node->kind;
    Type all = type_of_kind(kind);
    switch (node->operation) {
    case IR_ADD: return range_if_it_fits(kind, (Wide)a.minimum + b.minimum, (Wide)a.maximum + b.maximum);
    case IR_SUBTRACT: return range_if_it_fits(kind, (Wide)a.minimum - b.maximum, (Wide)a.maximum - b.minimum);
    case IR_NEGATE: return range_if_it_fits(kind, -(Wide)a.maximum, -(Wide)a.minimum);
    case IR_MULTIPLY: return range_of_product(kind, a, b, 0);
    case IR_MULTIPLY_HIGH: return range_of_product(kind, a, b, 64);
    case IR_DIVIDE:
        if (b.minimum <= 0) return all;
        return type_range(a.minimum / (a.minimum < 0 ? b.minimum : b.maximum),
                          a.maximum / (a.maximum > 0 ? b.minimum : b.maximum));
    case IR_REMAINDER: {
        int64_t most = (int64_t)MAXIMUM(MAXIMUM((Wide)b.maximum, -(Wide)b.minimum) - 1, 0);
        return type_range(MAXIMUM(MINIMUM(a.minimum, 0), -most), MINIMUM(MAXIMUM(a.maximum, 0), most));
    }
    case IR_AND:
        if (a.minimum < 0 && b.minimum < 0) return all;
        return type_range(0, MINIMUM(a.minimum < 0 ? all.maximum : a.maximum, b.minimum < 0 ? all.maximum : b.maximum));
    case IR_OR:
    case IR_XOR:
        if (a.minimum < 0 || b.minimum < 0) return all;
        return type_range(node->operation == IR_OR ? MAXIMUM(a.minimum, b.minimum) : 0,
                          ones_up_to(a.maximum | b.maximum));
    case IR_SHIFT_LEFT:
    case IR_SHIFT_RIGHT:
    case IR_SHIFT_RIGHT_UNSIGNED: return range_of_shift(node, a, b);
    case IR_MINIMUM: return type_range(MINIMUM(a.minimum, b.minimum), MINIMUM(a.maximum, b.maximum));
    case IR_MAXIMUM: return type_range(MAXIMUM(a.minimum, b.minimum), MAXIMUM(a.maximum, b.maximum));
    case IR_LEADING_ZEROS:
    case IR_TRAILING_ZEROS:
    case IR_BIT_COUNT: return type_range(0, kind_bits(node->inputs[0]->kind));
    case IR_CONVERT: return kind_is_integer(node->inputs[0]->kind) && range_within(a, all) ? a : all;
    case IR_ZERO_EXTEND: return a.minimum >= 0 ? a : type_range(0, UINT32_MAX);
    case IR_NARROW: return type_of_kind(node->narrow_kind);
    case IR_COMPARE: return type_range(-1, 1);
    case IR_IS_SUBTYPE: return type_range(0, 1);
    case IR_LENGTH: return type_range(0, ARRAY_MAXIMUM_LENGTH);
    case IR_CLASS_OF: return TYPE_ADDRESS;
    default: return all;
    }
}

Type type_of_result(const Node *node, const Type *operands) {
    if (node->operation == IR_SELECT) return type_union(node->kind, operands[2], operands[3]);
    if (node->operation == IR_LOAD && node->kind == KIND_REFERENCE && type_is_array(operands[0]))
        return type_of_class(operands[0].class->component);
    if (!kind_is_integer(node->kind) || node->operation == IR_VECTOR) return type_of_kind(node->kind);
    return range_of_result(node, operands[0], operands[node->input_count > 1]);
}
