// Attributes (JVMS 4.7). Those that the VM reads are checked here, so that their readers need check nothing. The
// verifier checks StackMapTable, and the class library checks annotations and MethodParameters' names.
#include "classfile/parser.h"

#define BIT(name) (UINT32_C(1) << ATTRIBUTE_##name)
#define COMMON_ATTRIBUTES                                                                     \
    (BIT(SIGNATURE) | BIT(ANNOTATIONS) | BIT(INVISIBLE_ANNOTATIONS) | BIT(TYPE_ANNOTATIONS) | \
     BIT(INVISIBLE_TYPE_ANNOTATIONS))
#define MARKER_ATTRIBUTES (BIT(SYNTHETIC) | BIT(DEPRECATED))
#define REPEATABLE_ATTRIBUTES \
    (MARKER_ATTRIBUTES | BIT(LINE_NUMBER_TABLE) | BIT(LOCAL_VARIABLE_TABLE) | BIT(LOCAL_VARIABLE_TYPE_TABLE))
// These are checked once the class's other attributes have passed, which decides the message when a length is wrong.
#define LATE_ATTRIBUTES (BIT(INNER_CLASSES) | BIT(NEST_MEMBERS) | BIT(RECORD) | BIT(PERMITTED_SUBCLASSES))
_Static_assert(ATTRIBUTE_UNKNOWN < 32, "sets of attributes are 32-bit masks");

typedef enum Place { IN_CLASS, IN_FIELD, IN_METHOD, IN_CODE, IN_COMPONENT } Place;

static const struct {
    uint32_t known; // any other attribute is skipped
    char noun[12];
    char owner[24]; // as "Multiple ... attributes" goes on
} places[] = {
    [IN_CLASS] = {COMMON_ATTRIBUTES | MARKER_ATTRIBUTES | BIT(SOURCE_FILE) | BIT(SOURCE_DEBUG_EXTENSION) |
                      BIT(INNER_CLASSES) | BIT(ENCLOSING_METHOD) | BIT(BOOTSTRAP_METHODS) | BIT(NEST_HOST) |
                      BIT(NEST_MEMBERS) | BIT(RECORD) | BIT(PERMITTED_SUBCLASSES),
                  "classfile", ""},
    [IN_FIELD] = {COMMON_ATTRIBUTES | MARKER_ATTRIBUTES | BIT(CONSTANT_VALUE), "field", " for field"},
    [IN_METHOD] = {COMMON_ATTRIBUTES | MARKER_ATTRIBUTES | BIT(CODE) | BIT(EXCEPTIONS) | BIT(METHOD_PARAMETERS) |
                       BIT(PARAMETER_ANNOTATIONS) | BIT(INVISIBLE_PARAMETER_ANNOTATIONS) | BIT(ANNOTATION_DEFAULT),
                   "method", " for method"},
    [IN_CODE] = {BIT(LINE_NUMBER_TABLE) | BIT(LOCAL_VARIABLE_TABLE) | BIT(LOCAL_VARIABLE_TYPE_TABLE) |
                     BIT(STACK_MAP_TABLE),
                 "code", ""},
    [IN_COMPONENT] = {COMMON_ATTRIBUTES, "Record", " for Record component"},
};

// What has the attributes.
typedef struct Owner {
    Place place;
    uint32_t seen;
    const Member *member;
    unsigned argument_slots;
    unsigned code_length, max_locals;
} Owner;

static void parse_attributes(Parser *parser, Owner *owner);

static void parse_constant_value(Parser *parser, const Member *field, uint32_t length) {
    REQUIRE(length == 2, "Invalid ConstantValue field attribute length %u", length);
    unsigned index = parser_u2(parser);
    REQUIRE(index && index < parser->file->constant_count, "Bad initial value index %u in ConstantValue attribute",
            index);
    Utf8 descriptor = constant_utf8(parser->file, field->descriptor);
    REQUIRE(descriptor.length && descriptor.bytes[0] != '[', "Unable to set initial value %u", index);
    Kind kind = kind_on_stack(kind_from_letter(descriptor.bytes[0]));
    ConstantTag tag = constant_tag(parser->file, index);
    if (kind == KIND_REFERENCE)
        REQUIRE(tag == CONSTANT_STRING && utf8_same(descriptor, UTF8("Ljava/lang/String;")),
                "Bad string initial value");
    else
        REQUIRE(tag != CONSTANT_DYNAMIC && constant_kind(parser->file, index) == kind,
                "Inconsistent constant value type");
}

static void parse_line_numbers(Parser *parser, const Owner *code, uint32_t length) {
    unsigned count = parser_u2(parser);
    REQUIRE(length == 2 + 4 * count, "LineNumberTable attribute has wrong length");
    const uint8_t *rows = parser_take(parser, 4 * count);
    if (parser->trusted) return;
    for (unsigned i = 0; i < count; i++)
        REQUIRE(read_u2(rows + 4 * i) < code->code_length, "Invalid pc in LineNumberTable");
}

enum { REPEATED_ROW = BIT(UNKNOWN) };

// The tables that have had a row with the range, name and slot of `row`. The name, which is not 0, is part of the key.
static uintptr_t *local_variable_tables(Parser *parser, const uint8_t *row) {
    uintptr_t key = (uintptr_t)read_u4(row) << 32 | (uintptr_t)read_u2(row + 8) << 16 | read_u2(row + 4);
    return (uintptr_t *)hash_table_slot(&parser->seen, (void *)key);
}

static void parse_local_variables(Parser *parser, const Owner *code, AttributeName table, uint32_t length) {
    const char *title = attribute_text(table);
    unsigned count = parser_u2(parser);
    REQUIRE(length == 2 + 10 * count, "%s has wrong length", title);
    const uint8_t *row = parser_take(parser, 10 * count);
    if (parser->trusted) return;
    for (; count; count--, row += 10) {
        unsigned start = read_u2(row), span = read_u2(row + 2), name = read_u2(row + 4), type = read_u2(row + 6);
        unsigned slot = read_u2(row + 8), slots = 1;
        REQUIRE(start < code->code_length, "Invalid start_pc %u in %s", start, title);
        REQUIRE(start + span <= code->code_length, "Invalid length %u in %s", span, title);
        REQUIRE(is_constant(parser, name, CONSTANT_UTF8), "Name index %u in %s has bad constant type", name, title);
        REQUIRE(is_constant(parser, type, CONSTANT_UTF8), "Signature index %u in %s has bad constant type", type,
                title);
        if (table == ATTRIBUTE_LOCAL_VARIABLE_TABLE) {
            check_field_signature(parser, name, type);
            slots = kind_slots(kind_from_letter(constant_utf8(parser->file, type).bytes[0]));
        } else {
            check_field_name(parser, name);
        }
        REQUIRE(slot + slots <= code->max_locals, "Invalid index %u in %s", slot, title);
        if (parser->file->major_version < VERSION_JAVA_5) continue;
        uintptr_t *tables = local_variable_tables(parser, row);
        if (*tables >> table & 1) *tables |= REPEATED_ROW;
        *tables |= 1u << table;
        REQUIRE(!(*tables & REPEATED_ROW && *tables & BIT(LOCAL_VARIABLE_TABLE)),
                "Duplicated %s attribute entry for '%.*s'", title, UTF8_ARGUMENTS(constant_utf8(parser->file, name)));
    }
}

// Without any row of a LocalVariableTable, the others are not looked at.
static void check_generic_locals(Parser *parser) {
    uintptr_t tables = 0;
    HASH_TABLE_FOR_EACH (entry, &parser->seen) tables |= (uintptr_t)entry->value;
    if (!(tables & BIT(LOCAL_VARIABLE_TABLE))) return;
    HASH_TABLE_FOR_EACH (entry, &parser->seen) {
        if ((uintptr_t)entry->value & BIT(LOCAL_VARIABLE_TABLE)) continue;
        parser_fail(parser, "LVTT entry for '%.*s' in class file %.*s does not match any LVT entry",
                    UTF8_ARGUMENTS(constant_utf8(parser->file, (uint16_t)entry->key)),
                    UTF8_ARGUMENTS(parser->class_name));
    }
}

static void parse_code(Parser *parser, const Owner *method, uint32_t length) {
    REQUIRE(!(method->member->access & (ACC_NATIVE | ACC_ABSTRACT)), "Code attribute in native or abstract methods");
    const uint8_t *start = parser_take(parser, 8);
    Owner code = {.place = IN_CODE, .max_locals = read_u2(start + 2), .code_length = read_u4(start + 4)};
    REQUIRE(method->argument_slots <= code.max_locals, "Arguments can't fit into locals");
    REQUIRE(code.code_length && code.code_length <= UINT16_MAX, "Invalid method Code length %u", code.code_length);
    parser_take(parser, code.code_length);

    unsigned count = parser_u2(parser);
    for (const uint8_t *row = parser_take(parser, 8 * count); count; count--, row += 8) {
        unsigned end = read_u2(row + 2), catch_type = read_u2(row + 6);
        REQUIRE(read_u2(row) < end && end <= code.code_length, "Illegal exception table range");
        REQUIRE(read_u2(row + 4) < code.code_length, "Illegal exception table handler");
        REQUIRE(!catch_type || is_constant(parser, catch_type, CONSTANT_CLASS),
                "Catch type in exception table has bad constant type");
    }

    parse_attributes(parser, &code);
    REQUIRE((size_t)(parser->at - start) == length, "Code segment has wrong length");
    if (!parser->seen.count) return;
    if (code.seen & BIT(LOCAL_VARIABLE_TABLE) && code.seen & BIT(LOCAL_VARIABLE_TYPE_TABLE))
        check_generic_locals(parser);
    hash_table_clear(&parser->seen);
}

static void parse_class_list(Parser *parser, AttributeName name, uint32_t length) {
    unsigned count = parser_u2(parser);
    for (const uint8_t *row = parser_take(parser, 2 * count); row < parser->at; row += 2) {
        unsigned index = read_u2(row);
        if (is_constant(parser, index, CONSTANT_CLASS)) continue;
        REQUIRE(name != ATTRIBUTE_EXCEPTIONS, "Exception name has bad type at constant pool %u", index);
        REQUIRE(false, "%s class_info_index %u has bad constant type",
                name == ATTRIBUTE_NEST_MEMBERS ? "Nest member" : "Permitted subclass", index);
    }
    if (length == 2 + 2 * count) return;
    REQUIRE(name != ATTRIBUTE_EXCEPTIONS, "Exceptions attribute has wrong length");
    REQUIRE(false, "Wrong %s attribute length", attribute_text(name));
}

static bool are_same_rows(const ClassFile *file, const uint8_t *a, const uint8_t *b) {
    unsigned differing = effective_class_access(file, read_u2(a + 6)) ^ effective_class_access(file, read_u2(b + 6));
    return memcmp(a, b, 6) == 0 && !(differing & INNER_CLASS_MODIFIERS);
}

typedef struct NamedRow {
    Utf8 name;
    unsigned row;
} NamedRow;

static bool has_name(const void *item, const void *name) {
    return utf8_same(((const NamedRow *)item)->name, *(const Utf8 *)name);
}

// Whether a class has two rows of InnerClasses, or is among its own outer classes. HotSpot ignores such a table, unless
// the first thing wrong with it is a row that is repeated exactly.
static bool is_tangled(Parser *parser, const uint8_t *rows, unsigned count) {
    const ClassFile *file = parser->file;
    // Rows are numbered from 1. Of those with one name, the first counts.
    uint16_t *row_of_constant = ARENA_NEW_ARRAY(&parser->arena, uint16_t, file->constant_count);
    HashTable rows_by_name = {.arena = &parser->arena};
    unsigned repeated = 0, repetition = 0;
    for (unsigned row = count; row; row--) {
        unsigned inner = read_u2(rows + 8 * (row - 1));
        if (row_of_constant[inner]) repeated = row, repetition = row_of_constant[inner];
        row_of_constant[inner] = (uint16_t)row;
        Utf8 name = constant_text(file, inner);
        uint32_t hash = hash_bytes(name.bytes, name.length);
        NamedRow *named = hash_table_find(&rows_by_name, hash, has_name, &name);
        if (!named) hash_table_insert(&rows_by_name, hash, named = ARENA_NEW(&parser->arena, NamedRow));
        *named = (NamedRow){name, row};
    }
    uint16_t *reached_from = ARENA_NEW_ARRAY(&parser->arena, uint16_t, count + 1);
    for (unsigned start = 1; start <= (repeated ? repeated : count); start++) {
        unsigned row = start;
        while (row && !reached_from[row]) {
            reached_from[row] = (uint16_t)start;
            unsigned outer = read_u2(rows + 8 * (row - 1) + 2);
            Utf8 name = outer ? constant_text(file, outer) : UTF8("");
            if (utf8_same(name, constant_text(file, read_u2(rows + 8 * (row - 1))))) return true;
            const NamedRow *named =
                hash_table_find(&rows_by_name, hash_bytes(name.bytes, name.length), has_name, &name);
            row = named ? named->row : 0;
        }
        if (reached_from[row] == start) return true;
    }
    REQUIRE(!repeated || file->major_version < VERSION_JAVA_5 ||
                !are_same_rows(file, rows + 8 * (repeated - 1), rows + 8 * (repetition - 1)),
            "Duplicate entry in InnerClasses attribute");
    return repeated;
}

static void parse_inner_classes(Parser *parser, uint32_t length) {
    const ClassFile *file = parser->file;
    unsigned count = parser_u2(parser);
    for (const uint8_t *row = parser_take(parser, 8 * count); row < parser->at; row += 8) {
        unsigned inner = read_u2(row), outer = read_u2(row + 2), name = read_u2(row + 4);
        REQUIRE(is_constant(parser, inner, CONSTANT_CLASS), "inner_class_info_index %u has bad constant type", inner);
        REQUIRE(!outer || is_constant(parser, outer, CONSTANT_CLASS), "outer_class_info_index %u has bad constant type",
                outer);
        REQUIRE(parser->trusted || !outer || constant_text(file, outer).bytes[0] != '[',
                "Outer class is an array class");
        REQUIRE(!name || is_constant(parser, name, CONSTANT_UTF8), "inner_name_index %u has bad constant type", name);
        if (parser->trusted) continue;
        REQUIRE(inner != outer, "Class is both outer and inner class");
        check_class_modifiers(parser,
                              effective_class_access(file, read_u2(row + 6) & (INNER_CLASS_MODIFIERS | ACC_MODULE)));
    }
    if (!parser->trusted && count && is_tangled(parser, parser->at - 8 * count, count))
        parser->file->attributes_seen &= ~BIT(INNER_CLASSES);
    REQUIRE(length == 2 + 8 * count || file->major_version < VERSION_JAVA_5, "Wrong InnerClasses attribute length");
}

static void parse_enclosing_method(Parser *parser, uint32_t length) {
    REQUIRE(length == 4, "Wrong EnclosingMethod attribute length %u", length);
    unsigned class = parser_u2(parser), method = parser_u2(parser);
    REQUIRE(class, "Invalid class index in EnclosingMethod attribute");
    REQUIRE(is_constant(parser, class, CONSTANT_CLASS),
            "Invalid or out-of-bounds class index in EnclosingMethod attribute");
    REQUIRE(!method || is_constant(parser, method, CONSTANT_NAME_AND_TYPE),
            "Invalid or out-of-bounds method index in EnclosingMethod attribute");
}

static void parse_bootstrap_methods(Parser *parser, uint32_t length) {
    REQUIRE(length >= 2, "Invalid BootstrapMethods attribute length %u", length);
    const uint8_t *end = parser_take(parser, length) + length;
    parser->at -= length;
    unsigned count = parser_u2(parser);
    REQUIRE(count >= parser->bootstraps_needed, "Short length on BootstrapMethods");
    parser_reserve_entries(parser, count);
    parser->file->bootstrap_count = (uint16_t)count;
    while (count--) {
        parser_record(parser, parser->at);
        TAKE_CONSTANT(CONSTANT_METHOD_HANDLE, "bootstrap_method_index %u has bad constant type");
        unsigned arguments = parser_u2(parser);
        REQUIRE(2 * (ptrdiff_t)arguments <= end - parser->at,
                "Invalid BootstrapMethods num_bootstrap_methods or num_bootstrap_arguments value");
        while (arguments--) {
            unsigned index = parser_u2(parser);
            REQUIRE(constant_kind(parser->file, index) != KIND_NONE, "argument_index %u has bad constant type", index);
        }
    }
    REQUIRE(parser->at == end, "Bad length on BootstrapMethods");
}

static void parse_record(Parser *parser, uint32_t length) {
    const uint8_t *start = parser->at;
    for (unsigned count = parser_u2(parser); count; count--) {
        unsigned name = TAKE_CONSTANT(CONSTANT_UTF8, "Invalid constant pool index %u for name in Record attribute");
        unsigned descriptor =
            TAKE_CONSTANT(CONSTANT_UTF8, "Invalid constant pool index %u for descriptor in Record attribute");
        if (!parser->trusted) check_field_signature(parser, name, descriptor);
        parse_attributes(parser, &(Owner){.place = IN_COMPONENT});
    }
    REQUIRE((size_t)(parser->at - start) == length, "Record attribute has wrong length");
}

static void parse_signature(Parser *parser, Place place, uint32_t length) {
    if (length != 2) {
        REQUIRE(place != IN_FIELD, "Wrong size %u for field's Signature attribute", length);
        REQUIRE(false, "%s Signature attribute length %u%s", place == IN_CLASS ? "Wrong" : "Invalid", length,
                place == IN_COMPONENT ? " in Record component" : "");
    }
    if (place == IN_CLASS)
        TAKE_CONSTANT(CONSTANT_UTF8, "Invalid constant pool index %u in Signature attribute");
    else
        TAKE_CONSTANT(CONSTANT_UTF8, "Invalid Signature attribute at constant pool index %u");
}

static void parse_attribute(Parser *parser, const Owner *owner, AttributeName name, uint32_t length) {
    switch (name) {
    case ATTRIBUTE_CODE: parse_code(parser, owner, length); break;
    case ATTRIBUTE_LINE_NUMBER_TABLE: parse_line_numbers(parser, owner, length); break;
    case ATTRIBUTE_LOCAL_VARIABLE_TABLE:
    case ATTRIBUTE_LOCAL_VARIABLE_TYPE_TABLE: parse_local_variables(parser, owner, name, length); break;
    case ATTRIBUTE_CONSTANT_VALUE: parse_constant_value(parser, owner->member, length); break;
    case ATTRIBUTE_SIGNATURE: parse_signature(parser, owner->place, length); break;
    case ATTRIBUTE_INNER_CLASSES: parse_inner_classes(parser, length); break;
    case ATTRIBUTE_ENCLOSING_METHOD: parse_enclosing_method(parser, length); break;
    case ATTRIBUTE_BOOTSTRAP_METHODS: parse_bootstrap_methods(parser, length); break;
    case ATTRIBUTE_RECORD: parse_record(parser, length); break;
    case ATTRIBUTE_EXCEPTIONS: parse_class_list(parser, name, length); break;
    case ATTRIBUTE_PERMITTED_SUBCLASSES:
        REQUIRE_ENDING(!(parser->file->access & ACC_FINAL), "PermittedSubclasses attribute in final class file ");
        parse_class_list(parser, name, length);
        break;
    case ATTRIBUTE_NEST_MEMBERS:
        REQUIRE(!(owner->seen & BIT(NEST_HOST)), "Conflicting NestHost and NestMembers attributes");
        parse_class_list(parser, name, length);
        break;
    case ATTRIBUTE_NEST_HOST:
        REQUIRE(!(owner->seen & BIT(NEST_MEMBERS)), "Conflicting NestMembers and NestHost attributes");
        REQUIRE(length == 2, "Wrong NestHost attribute length");
        TAKE_CONSTANT(CONSTANT_CLASS, "Nest-host class_info_index %u has bad constant type");
        break;
    case ATTRIBUTE_SOURCE_FILE:
        REQUIRE(length == 2, "Wrong SourceFile attribute length");
        TAKE_CONSTANT(CONSTANT_UTF8, "Invalid SourceFile attribute at constant pool index %u");
        break;
    case ATTRIBUTE_METHOD_PARAMETERS:
        if (length != 1u + 4 * *parser_take(parser, 1))
            parser_fail(parser, "Invalid MethodParameters method attribute length %u in class file", length);
        break;
    case ATTRIBUTE_SYNTHETIC:
    case ATTRIBUTE_DEPRECATED:
        REQUIRE(!length, "Invalid %s %s attribute length %u", attribute_text(name), places[owner->place].noun, length);
        break;
    default: break;
    }
}

static AttributeName name_of_attribute(Parser *parser, Place place, unsigned index) {
    if (LIKELY(index < parser->file->constant_count && parser->notes[index].attribute))
        return parser->notes[index].attribute - 1;
    if (!is_constant(parser, index, CONSTANT_UTF8)) {
        REQUIRE(place != IN_CLASS, "Attribute name has bad constant pool index %u", index);
        REQUIRE(false, "Invalid %s attribute %sindex %u", places[place].noun, place == IN_FIELD ? "" : "name ", index);
    }
    AttributeName name = attribute_name(parser->file, index);
    parser->notes[index].attribute = (uint8_t)(name + 1);
    parser->file->attributes_seen |= UINT32_C(1) << name;
    return name;
}

static void parse_attributes(Parser *parser, Owner *owner) {
    uint32_t known = places[owner->place].known;
    uint32_t checked = parser->well_formed ? BIT(BOOTSTRAP_METHODS) : ~LATE_ATTRIBUTES;
    if (owner->place == IN_FIELD && !(owner->member->access & ACC_STATIC)) known &= ~BIT(CONSTANT_VALUE);
    for (unsigned count = parser_u2(parser); count; count--) {
        const uint8_t *header = parser_take(parser, 6);
        AttributeName name = name_of_attribute(parser, owner->place, read_u2(header));
        uint32_t length = read_u4(header + 2), bit = UINT32_C(1) << name & known;
        if (UNLIKELY(bit & owner->seen & ~REPEATABLE_ATTRIBUTES)) {
            REQUIRE(name != ATTRIBUTE_CONSTANT_VALUE, "Duplicate ConstantValue attribute");
            bool names_owner = !(bit & (BIT(CODE) | BIT(EXCEPTIONS) | BIT(METHOD_PARAMETERS)));
            REQUIRE(false, "Multiple %s attributes%s", attribute_text(name),
                    names_owner ? places[owner->place].owner : "");
        }
        owner->seen |= bit;
        if (bit & checked) parse_attribute(parser, owner, name, length);
        parser->at = header + 6;
        parser_take(parser, length);
    }
}

void parse_field_attributes(Parser *parser, const Member *field) {
    parse_attributes(parser, &(Owner){.place = IN_FIELD, .member = field});
}

void parse_method_attributes(Parser *parser, const Member *method, unsigned argument_slots) {
    Owner owner = {.place = IN_METHOD, .member = method, .argument_slots = argument_slots};
    parse_attributes(parser, &owner);
    REQUIRE(owner.seen & BIT(CODE) || method->access & (ACC_NATIVE | ACC_ABSTRACT),
            "Absent Code attribute in method that is not native or abstract");
}

void parse_class_attributes(Parser *parser) {
    Owner owner = {.place = IN_CLASS};
    parse_attributes(parser, &owner);
    if (owner.seen & BIT(SYNTHETIC)) parser->file->access |= ACC_SYNTHETIC;
    if (!(owner.seen & BIT(INNER_CLASSES))) parser->file->attributes_seen &= ~BIT(ENCLOSING_METHOD); // as on HotSpot
    if (parser->well_formed) {
        // It has not been seen what is inside these.
        parser->file->attributes_seen |=
            places[IN_CODE].known | (owner.seen & BIT(RECORD) ? places[IN_COMPONENT].known : 0);
        return;
    }
    const uint8_t *end = parser->at;
    for (uint32_t late = owner.seen & LATE_ATTRIBUTES; late; late &= late - 1) {
        AttributeName name = (AttributeName)__builtin_ctz(late);
        Attribute attribute = attribute_find(parser->file, class_file_attributes(parser->file), name);
        parser->at = attribute.data;
        parse_attribute(parser, &owner, name, attribute.length);
    }
    parser->at = end;
    REQUIRE(!parser->bootstraps_needed || owner.seen & BIT(BOOTSTRAP_METHODS), "Missing BootstrapMethods attribute");
}
