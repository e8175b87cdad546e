// The constant pool (JVMS 4.4), in three passes: where the entries lie, what they refer to, and what their texts say.
#include "base/utf8.h"
#include "classfile/parser.h"

static const struct {
    uint8_t size; // after the tag, and before any text; 0 for an unknown tag
    uint8_t since;
    uint8_t first, second; // the tags of the constants that it names
} layouts[] = {
    [CONSTANT_UTF8] = {2, VERSION_JAVA_1, 0, 0},
    [CONSTANT_INTEGER] = {4, VERSION_JAVA_1, 0, 0},
    [CONSTANT_FLOAT] = {4, VERSION_JAVA_1, 0, 0},
    [CONSTANT_LONG] = {8, VERSION_JAVA_1, 0, 0},
    [CONSTANT_DOUBLE] = {8, VERSION_JAVA_1, 0, 0},
    [CONSTANT_CLASS] = {2, VERSION_JAVA_1, CONSTANT_UTF8, 0},
    [CONSTANT_STRING] = {2, VERSION_JAVA_1, CONSTANT_UTF8, 0},
    [CONSTANT_FIELD] = {4, VERSION_JAVA_1, CONSTANT_CLASS, CONSTANT_NAME_AND_TYPE},
    [CONSTANT_METHOD] = {4, VERSION_JAVA_1, CONSTANT_CLASS, CONSTANT_NAME_AND_TYPE},
    [CONSTANT_INTERFACE_METHOD] = {4, VERSION_JAVA_1, CONSTANT_CLASS, CONSTANT_NAME_AND_TYPE},
    [CONSTANT_NAME_AND_TYPE] = {4, VERSION_JAVA_1, CONSTANT_UTF8, CONSTANT_UTF8},
    [CONSTANT_METHOD_HANDLE] = {3, VERSION_JAVA_7, 0, 0},
    [CONSTANT_METHOD_TYPE] = {2, VERSION_JAVA_7, CONSTANT_UTF8, 0},
    [CONSTANT_DYNAMIC] = {4, VERSION_JAVA_11, 0, CONSTANT_NAME_AND_TYPE},
    [CONSTANT_INVOKE_DYNAMIC] = {4, VERSION_JAVA_7, 0, CONSTANT_NAME_AND_TYPE},
    [CONSTANT_MODULE] = {2, VERSION_JAVA_9, 0, 0},
    [CONSTANT_PACKAGE] = {2, VERSION_JAVA_9, 0, 0},
};

// The common case at start-up, where the position stays in a register. It stops before anything that needs a closer
// look.
static void locate_quickly(Parser *parser) {
    ClassFile *file = parser->file;
    if (file->size > UINT16_MAX) return;
    const uint8_t *bytes = class_file_bytes(file);
    size_t offset = (size_t)(parser->at - bytes), size = file->size;
    unsigned index = parser->entry_count, count = file->constant_count;
    for (; index < count && offset + 3 <= size; index++) {
        unsigned tag = bytes[offset];
        size_t next = offset + 3;
        if (tag == CONSTANT_UTF8)
            next += read_u2(bytes + offset + 1);
        else if (tag >= CONSTANT_CLASS && tag <= CONSTANT_NAME_AND_TYPE)
            next += 2 * (tag >= CONSTANT_FIELD);
        else
            break;
        if (next > size) break;
        file->offsets[index] = (uint16_t)offset;
        offset = next;
    }
    parser->entry_count = index;
    parser->at = bytes + offset;
}

static void locate_constants(Parser *parser) {
    const ClassFile *file = parser->file;
    parser_record(parser, class_file_bytes(file));
    for (;;) {
        if (parser->trusted) locate_quickly(parser);
        if (parser->entry_count == file->constant_count) return;
        parser_record(parser, parser->at);
        unsigned tag = *parser_take(parser, 1);
        if (tag == CONSTANT_UTF8) {
            unsigned length = parser_u2(parser);
            const uint8_t *text = parser_take(parser, length);
            REQUIRE(parser->trusted || utf8_is_valid(text, length, file->major_version < VERSION_JAVA_4),
                    "Illegal UTF8 string in constant pool");
            continue;
        }
        REQUIRE(tag < COUNT_OF(layouts) && layouts[tag].size, "Unknown constant tag %u", tag);
        if (UNLIKELY(tag >= CONSTANT_MODULE)) {
            REQUIRE(file->major_version >= layouts[tag].since, "Unknown constant tag %u", tag);
            parser->module_tag = parser->module_tag ? parser->module_tag : tag;
        }
        REQUIRE(file->major_version >= layouts[tag].since, "Class file version does not support constant tag %u", tag);
        if (layouts[tag].size == 8) {
            REQUIRE(parser->entry_count < file->constant_count, "Invalid constant pool entry %u",
                    parser->entry_count - 1);
            parser_record(parser, class_file_bytes(file));
        }
        parser_take(parser, layouts[tag].size);
    }
}

static void check_handle_target(Parser *parser, unsigned index) {
    const ClassFile *file = parser->file;
    ReferenceKind kind = constant_handle_kind(file, index);
    unsigned member = constant_handle_member(file, index);
    REQUIRE(member && member < file->constant_count, "Invalid constant pool index %u", member);
    REQUIRE(kind >= REF_GET_FIELD && kind <= REF_INVOKE_INTERFACE, "Bad method handle kind at constant pool index %u",
            index);
    ConstantTag tag = constant_tag(file, member);
    bool may_be_interface =
        (kind == REF_INVOKE_STATIC || kind == REF_INVOKE_SPECIAL) && file->major_version >= VERSION_JAVA_8;
    const char *wanted = NULL;
    if (kind <= REF_PUT_STATIC) {
        if (tag != CONSTANT_FIELD) wanted = "a field";
    } else if (kind == REF_INVOKE_INTERFACE) {
        if (tag != CONSTANT_INTERFACE_METHOD) wanted = "an interface method";
    } else if (tag != CONSTANT_METHOD && !(may_be_interface && tag == CONSTANT_INTERFACE_METHOD)) {
        wanted = "a method";
    }
    if (wanted)
        parser_fail(parser, "Invalid constant pool index %u in class file %.*s (not %s)", member,
                    UTF8_ARGUMENTS(parser->class_name), wanted);
}

static void check_references(Parser *parser, unsigned index) {
    const ClassFile *file = parser->file;
    ConstantTag tag = constant_tag(file, index);
    if (tag == CONSTANT_UTF8) return;
    if (layouts[tag].first) {
        unsigned first = constant_first(file, index);
        REQUIRE(is_constant(parser, first, layouts[tag].first), "Invalid constant pool index %u", first);
    }
    if (layouts[tag].second) {
        unsigned second = constant_second(file, index);
        REQUIRE(is_constant(parser, second, layouts[tag].second), "Invalid constant pool index %u", second);
    }
    if (tag == CONSTANT_METHOD_HANDLE) check_handle_target(parser, index);
    if (tag == CONSTANT_DYNAMIC || tag == CONSTANT_INVOKE_DYNAMIC)
        parser->bootstraps_needed = MAXIMUM(parser->bootstraps_needed, constant_first(file, index) + 1);
}

void fail_signature(Parser *parser, const char *what, Utf8 name, Utf8 descriptor) {
    parser_fail(parser, "%s \"%.*s\" in class %.*s has illegal signature \"%.*s\"", what, UTF8_ARGUMENTS(name),
                UTF8_ARGUMENTS(parser->class_name), UTF8_ARGUMENTS(descriptor));
}

static bool is_first_use(Parser *parser, unsigned index, TextUse use) {
    bool is_first = !(parser->notes[index].checked & use);
    parser->notes[index].checked |= use;
    return is_first;
}

static void check_descriptor_limits(Parser *parser, DescriptorFault fault) {
    REQUIRE(fault != DESCRIPTOR_BAD_CLASS_NAME, "Class name is empty or contains illegal character in descriptor");
    REQUIRE(fault != DESCRIPTOR_TOO_MANY_DIMENSIONS, "Array type descriptor has more than 255 dimensions");
}

static void check_descriptor(Parser *parser, Utf8 name, unsigned index, TextUse use) {
    if (!is_first_use(parser, index, use)) return;
    Utf8 descriptor = constant_utf8(parser->file, index);
    bool is_field = use == AS_FIELD_DESCRIPTOR;
    DescriptorFault fault =
        (is_field ? field_descriptor_fault : method_descriptor_fault)(descriptor, parser->old_names);
    check_descriptor_limits(parser, fault);
    if (fault) fail_signature(parser, is_field ? "Field" : "Method", name, descriptor);
}

void check_field_name(Parser *parser, unsigned name) {
    Utf8 text = constant_utf8(parser->file, name);
    REQUIRE_ENDING(!is_first_use(parser, name, AS_FIELD_NAME) || is_field_name(text, parser->old_names),
                   "Illegal field name \"%.*s\" in class ", UTF8_ARGUMENTS(text));
}

void check_field_signature(Parser *parser, unsigned name, unsigned descriptor) {
    check_field_name(parser, name);
    check_descriptor(parser, constant_utf8(parser->file, name), descriptor, AS_FIELD_DESCRIPTOR);
}

void check_method_name(Parser *parser, unsigned name) {
    Utf8 text = constant_utf8(parser->file, name);
    REQUIRE_ENDING(!is_first_use(parser, name, AS_METHOD_NAME) || is_method_name(text, parser->old_names),
                   "Illegal method name \"%.*s\" in class ", UTF8_ARGUMENTS(text));
}

void check_method_signature(Parser *parser, unsigned name, unsigned descriptor) {
    check_method_name(parser, name);
    check_descriptor(parser, constant_utf8(parser->file, name), descriptor, AS_METHOD_DESCRIPTOR);
}

static bool is_for_method(Utf8 descriptor) { return descriptor.length && descriptor.bytes[0] == '('; }

static void check_name_and_type(Parser *parser, unsigned index) {
    const ClassFile *file = parser->file;
    unsigned name = constant_first(file, index), descriptor = constant_second(file, index);
    Utf8 text = constant_utf8(file, descriptor);
    REQUIRE_ENDING(text.length && constant_utf8(file, name).length,
                   "Illegal zero length constant pool entry at %u in class ", text.length ? name : descriptor);
    (is_for_method(text) ? check_method_signature : check_field_signature)(parser, name, descriptor);
}

static void check_member_reference(Parser *parser, unsigned index, ConstantTag tag) {
    const ClassFile *file = parser->file;
    Utf8 name = constant_name(file, index), descriptor = constant_descriptor(file, index);
    bool is_field = tag == CONSTANT_FIELD || tag == CONSTANT_DYNAMIC;
    if (is_field == is_for_method(descriptor))
        fail_signature(parser,
                       tag == CONSTANT_DYNAMIC ? "CONSTANT_Dynamic"
                       : is_field              ? "Field"
                                               : "Method",
                       name, descriptor);
    if (tag != CONSTANT_METHOD || !name.length || name.bytes[0] != '<') return;
    REQUIRE(utf8_same(name, UTF8("<init>")), "Bad method name at constant pool index %u",
            constant_first(file, constant_second(file, index)));
    if (descriptor.bytes[descriptor.length - 1] != 'V') fail_signature(parser, "Method", name, descriptor);
}

static void check_handle_name(Parser *parser, unsigned index) {
    const ClassFile *file = parser->file;
    ReferenceKind kind = constant_handle_kind(file, index);
    if (kind <= REF_PUT_STATIC || kind == REF_INVOKE_INTERFACE) return;
    unsigned name = constant_first(file, constant_second(file, constant_handle_member(file, index)));
    bool constructs = kind == REF_NEW_INVOKE_SPECIAL;
    REQUIRE(utf8_same(constant_utf8(file, name), UTF8("<init>")) == constructs, "Bad %s name at constant pool index %u",
            constructs ? "constructor" : "method", name);
}

static void check_class_name(Parser *parser, Utf8 name) {
    if (is_class_name(name, parser->old_names)) return;
    if (name.length && name.bytes[0] == '[')
        check_descriptor_limits(parser, field_descriptor_fault(name, parser->old_names));
    REQUIRE(false, "Illegal class name \"%.*s\"", UTF8_ARGUMENTS(name));
}

static void check_texts(Parser *parser, unsigned index) {
    ConstantTag tag = constant_tag(parser->file, index);
    switch (tag) {
    case CONSTANT_CLASS: check_class_name(parser, constant_text(parser->file, index)); break;
    case CONSTANT_NAME_AND_TYPE: check_name_and_type(parser, index); break;
    case CONSTANT_FIELD:
    case CONSTANT_METHOD:
    case CONSTANT_INTERFACE_METHOD:
    case CONSTANT_DYNAMIC:
    case CONSTANT_INVOKE_DYNAMIC: check_member_reference(parser, index, tag); break;
    case CONSTANT_METHOD_HANDLE: check_handle_name(parser, index); break;
    case CONSTANT_METHOD_TYPE:
        check_descriptor(parser, UTF8("type"), constant_first(parser->file, index), AS_METHOD_DESCRIPTOR);
        break;
    default: break;
    }
}

void parse_constants(Parser *parser) {
    unsigned count = parser->file->constant_count = (uint16_t)parser_u2(parser);
    REQUIRE(count, "Illegal constant pool size %u", count);
    parser_reserve_entries(parser, count);
    parser->notes = ARENA_NEW_ARRAY(&parser->arena, ConstantNote, count);
    locate_constants(parser);
    if (parser->well_formed) return;
    if (parser->module_tag) return; // the class's modifiers decide which error that is
    for (unsigned index = 1; index < count; index++) check_references(parser, index);
    if (parser->trusted) return;
    for (unsigned index = 1; index < count; index++) check_texts(parser, index);
}
