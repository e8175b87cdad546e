#include "classfile/comparison.h"

#include "classfile/bytecodes.h"

enum { DEEPEST_CONSTANT = 8 }; // dynamic constants may refer to each other in a circle

typedef struct Pair {
    const ClassFile *first, *second;
} Pair;

static bool constants_are_equal(Pair files, unsigned a, unsigned b, unsigned depth);

static bool bootstraps_are_equal(Pair files, unsigned a, unsigned b, unsigned depth) {
    BootstrapMethod first = class_file_bootstrap(files.first, a), second = class_file_bootstrap(files.second, b);
    bool equal = first.arguments.count == second.arguments.count &&
                 constants_are_equal(files, first.handle, second.handle, depth);
    for (unsigned i = 0; equal && i < first.arguments.count; i++)
        equal =
            constants_are_equal(files, index_list_at(first.arguments, i), index_list_at(second.arguments, i), depth);
    return equal;
}

// Index 0 equals itself.
static bool constants_are_equal(Pair files, unsigned a, unsigned b, unsigned depth) {
    const ClassFile *first = files.first, *second = files.second;
    ConstantTag tag = constant_tag(first, a);
    if (tag != constant_tag(second, b) || depth++ > DEEPEST_CONSTANT) return false;
    switch (tag) {
    case CONSTANT_INVALID: return true;
    case CONSTANT_UTF8: return utf8_same(constant_utf8(first, a), constant_utf8(second, b));
    case CONSTANT_INTEGER:
    case CONSTANT_FLOAT: return constant_bits32(first, a) == constant_bits32(second, b);
    case CONSTANT_LONG:
    case CONSTANT_DOUBLE: return constant_bits64(first, a) == constant_bits64(second, b);
    case CONSTANT_METHOD_HANDLE:
        return constant_handle_kind(first, a) == constant_handle_kind(second, b) &&
               constants_are_equal(files, constant_handle_member(first, a), constant_handle_member(second, b), depth);
    case CONSTANT_DYNAMIC:
    case CONSTANT_INVOKE_DYNAMIC:
        return bootstraps_are_equal(files, constant_first(first, a), constant_first(second, b), depth) &&
               constants_are_equal(files, constant_second(first, a), constant_second(second, b), depth);
    case CONSTANT_FIELD ... CONSTANT_NAME_AND_TYPE:
        return constants_are_equal(files, constant_first(first, a), constant_first(second, b), depth) &&
               constants_are_equal(files, constant_second(first, a), constant_second(second, b), depth);
    default: return utf8_same(constant_text(first, a), constant_text(second, b));
    }
}

bool class_files_agree_on(const ClassFile *first, unsigned first_constant, const ClassFile *second,
                          unsigned second_constant) {
    return constants_are_equal((Pair){first, second}, first_constant, second_constant, 0);
}

// The bytes of its opcode and its constant's index, or 0 if it names no constant.
static unsigned constant_end(Opcode opcode) {
    switch (opcode) {
    case OP_LDC: return 2;
    case OP_LDC_W:
    case OP_LDC2_W:
    case OP_GETSTATIC ... OP_NEW:
    case OP_ANEWARRAY:
    case OP_CHECKCAST:
    case OP_INSTANCEOF:
    case OP_MULTIANEWARRAY: return 3;
    default: return 0;
    }
}

bool bodies_are_equivalent(const MethodBody *first, const MethodBody *second) {
    if (!first->code || !second->code) return first->code == second->code;
    if (first->code_length != second->code_length || first->max_locals != second->max_locals ||
        first->handler_count != second->handler_count)
        return false;
    Pair files = {first->file, second->file};
    const uint8_t *a = first->code, *b = second->code;
    for (unsigned bci = 0, length; bci < first->code_length; bci += length) {
        length = bytecode_length(a, bci);
        unsigned skipped = constant_end(a[bci]);
        if (a[bci] != b[bci] || memcmp(a + bci + skipped, b + bci + skipped, length - skipped) != 0) return false;
        if (skipped && !constants_are_equal(files, bytecode_constant(a, bci), bytecode_constant(b, bci), 0))
            return false;
    }
    for (unsigned position = 0; position < first->handler_count; position++) {
        ExceptionHandler x = body_handler(first, position), y = body_handler(second, position);
        if (x.start != y.start || x.end != y.end || x.handler != y.handler ||
            !constants_are_equal(files, x.catch_type, y.catch_type, 0))
            return false;
    }
    return true;
}

static bool members_are_equal(Pair files, Member a, Member b) {
    return a.access == b.access && constants_are_equal(files, a.name, b.name, 0) &&
           constants_are_equal(files, a.descriptor, b.descriptor, 0);
}

// In any order.
static bool list_the_same_classes(Pair files, AttributeName name) {
    IndexList a = attribute_index_list(files.first, class_file_attributes(files.first), name);
    IndexList b = attribute_index_list(files.second, class_file_attributes(files.second), name);
    if (a.count != b.count || !a.data != !b.data) return false;
    for (unsigned i = 0; i < a.count; i++) {
        unsigned tried = 0;
        while (tried < b.count &&
               !constants_are_equal(files, index_list_at(a, i), index_list_at(b, (i + tried) % b.count), 0))
            tried++;
        if (tried == b.count) return false;
    }
    return true;
}

static bool have_the_same_components(Pair files) {
    ComponentCursor first = class_file_record_components(files.first),
                    second = class_file_record_components(files.second);
    if (first.remaining != second.remaining) return false;
    for (Member a, b; record_component_next(&first, &a) && record_component_next(&second, &b);)
        if (!members_are_equal(files, a, b)) return false;
    return true;
}

static unsigned nest_host_of(const ClassFile *file) {
    return attribute_index(file, class_file_attributes(file), ATTRIBUTE_NEST_HOST);
}

ShapeChange class_files_compare_shape(const ClassFile *first, const ClassFile *second) {
    Pair files = {first, second};
    if (!constants_are_equal(files, first->this_class, second->this_class, 0)) return CHANGED_NAME;
    IndexList a = class_file_interfaces(first), b = class_file_interfaces(second);
    if (a.count != b.count || !constants_are_equal(files, first->super_class, second->super_class, 0))
        return CHANGED_SUPERTYPES;
    for (unsigned i = 0; i < a.count; i++)
        if (!constants_are_equal(files, index_list_at(a, i), index_list_at(b, i), 0)) return CHANGED_SUPERTYPES;
    if (first->access != second->access) return CHANGED_MODIFIERS;
    if (!constants_are_equal(files, nest_host_of(first), nest_host_of(second), 0) ||
        !list_the_same_classes(files, ATTRIBUTE_NEST_MEMBERS) ||
        !list_the_same_classes(files, ATTRIBUTE_PERMITTED_SUBCLASSES) || !have_the_same_components(files))
        return CHANGED_ATTRIBUTES;
    if (first->field_count != second->field_count) return CHANGED_FIELDS;
    for (unsigned i = 0; i < first->field_count; i++)
        if (!members_are_equal(files, class_file_field(first, i), class_file_field(second, i))) return CHANGED_FIELDS;
    return SHAPE_UNCHANGED;
}
