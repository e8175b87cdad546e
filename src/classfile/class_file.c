// Reads what the parser has checked. The contents of annotations are the exception: nothing checks those beforehand.
#include "classfile/class_file.h"

#include "classfile/bytecodes.h"

Kind constant_kind(const ClassFile *file, unsigned index) {
    switch (constant_tag(file, index)) {
    case CONSTANT_INTEGER: return KIND_INT;
    case CONSTANT_FLOAT: return KIND_FLOAT;
    case CONSTANT_LONG: return KIND_LONG;
    case CONSTANT_DOUBLE: return KIND_DOUBLE;
    case CONSTANT_CLASS:
    case CONSTANT_STRING:
    case CONSTANT_METHOD_HANDLE:
    case CONSTANT_METHOD_TYPE: return KIND_REFERENCE;
    case CONSTANT_DYNAMIC: return kind_from_letter(constant_descriptor(file, index).bytes[0]);
    default: return KIND_NONE;
    }
}

static const uint8_t *entry_after_constants(const ClassFile *file, unsigned position) {
    return class_file_bytes(file) + class_file_offset(file, file->constant_count + position);
}

static IndexList index_list(const uint8_t *count) { return (IndexList){count + 2, read_u2(count)}; }

BootstrapMethod class_file_bootstrap(const ClassFile *file, unsigned bootstrap_index) {
    const uint8_t *entry = entry_after_constants(file, file->field_count + file->method_count + bootstrap_index);
    return (BootstrapMethod){read_u2(entry), index_list(entry + 2)};
}

// Before version 49 an attribute stood for ACC_SYNTHETIC.
static Member member_at(const ClassFile *file, unsigned position, unsigned modifiers) {
    const uint8_t *entry = entry_after_constants(file, position);
    Member member = {read_u2(entry) & modifiers, read_u2(entry + 2), read_u2(entry + 4), {entry + 6}};
    if (UNLIKELY(file->attributes_seen >> ATTRIBUTE_SYNTHETIC & 1) &&
        attribute_find(file, member.attributes, ATTRIBUTE_SYNTHETIC).data)
        member.access |= ACC_SYNTHETIC;
    return member;
}

Member class_file_field(const ClassFile *file, unsigned field_index) {
    return member_at(file, field_index, FIELD_MODIFIERS);
}

Member class_file_method(const ClassFile *file, unsigned method_index) {
    Member method = member_at(file, file->field_count + method_index, METHOD_MODIFIERS);
    if (utf8_same(constant_utf8(file, method.name), UTF8("<clinit>"))) method.access = ACC_STATIC;
    return method;
}

static const struct {
    char text[38];
    uint8_t length;
    uint8_t since;
} attribute_names[] = {
#define X(name, text, since) {text, sizeof(text) - 1, since},
    ATTRIBUTE_NAMES(X)
#undef X
};

const char *attribute_text(AttributeName name) { return attribute_names[name].text; }

static bool spells_attribute(Utf8 text, AttributeName name) {
    return utf8_same(text, (Utf8){attribute_names[name].text, attribute_names[name].length});
}

AttributeName attribute_name(const ClassFile *file, unsigned utf8_index) {
    Utf8 text = constant_utf8(file, utf8_index);
    for (AttributeName name = 0; name < ATTRIBUTE_UNKNOWN; name++)
        if (spells_attribute(text, name) && file->major_version >= attribute_names[name].since) return name;
    return ATTRIBUTE_UNKNOWN;
}

typedef struct AttributeCursor {
    const uint8_t *next;
    unsigned remaining;
} AttributeCursor;

static AttributeCursor attribute_cursor(Attributes attributes) {
    return (AttributeCursor){attributes.start + 2, read_u2(attributes.start)};
}

static Attribute take_attribute(AttributeCursor *cursor) {
    Attribute attribute = {cursor->next + 6, read_u4(cursor->next + 2)};
    *cursor = (AttributeCursor){attribute.data + attribute.length, cursor->remaining - 1};
    return attribute;
}

static Attribute find_next(const ClassFile *file, AttributeCursor *cursor, AttributeName name) {
    if (!(file->attributes_seen >> name & 1)) return (Attribute){0};
    while (cursor->remaining) {
        Utf8 text = constant_utf8(file, read_u2(cursor->next));
        Attribute attribute = take_attribute(cursor);
        if (spells_attribute(text, name)) return attribute;
    }
    return (Attribute){0};
}

Attribute attribute_find(const ClassFile *file, Attributes attributes, AttributeName name) {
    AttributeCursor cursor = attribute_cursor(attributes);
    return find_next(file, &cursor, name);
}

unsigned attribute_index(const ClassFile *file, Attributes attributes, AttributeName name) {
    Attribute attribute = attribute_find(file, attributes, name);
    return attribute.length == 2 ? read_u2(attribute.data) : 0;
}

IndexList attribute_index_list(const ClassFile *file, Attributes attributes, AttributeName name) {
    Attribute attribute = attribute_find(file, attributes, name);
    return attribute.data ? index_list(attribute.data) : (IndexList){0};
}

enum { INNER_CLASS_ROW_SIZE = 8 };

InnerClassCursor class_file_inner_classes(const ClassFile *file) {
    const uint8_t *table =
        file ? attribute_find(file, class_file_attributes(file), ATTRIBUTE_INNER_CLASSES).data : NULL;
    if (!table) return (InnerClassCursor){0};
    return (InnerClassCursor){file, table + 2, table + 2 + (size_t)INNER_CLASS_ROW_SIZE * read_u2(table)};
}

bool inner_class_next(InnerClassCursor *cursor, InnerClass *row) {
    const uint8_t *entry = cursor->next;
    if (entry == cursor->end) return false;
    cursor->next += INNER_CLASS_ROW_SIZE;
    *row = (InnerClass){read_u2(entry), read_u2(entry + 2), read_u2(entry + 4),
                        effective_class_access(cursor->file, read_u2(entry + 6) & INNER_CLASS_MODIFIERS)};
    return true;
}

ComponentCursor class_file_record_components(const ClassFile *file) {
    const uint8_t *table = attribute_find(file, class_file_attributes(file), ATTRIBUTE_RECORD).data;
    return table ? (ComponentCursor){table + 2, read_u2(table)} : (ComponentCursor){0};
}

bool record_component_next(ComponentCursor *cursor, Member *component) {
    if (!cursor->remaining) return false;
    const uint8_t *entry = cursor->next;
    *component = (Member){0, read_u2(entry), read_u2(entry + 2), {entry + 4}};
    AttributeCursor attributes = attribute_cursor(component->attributes);
    while (attributes.remaining) take_attribute(&attributes);
    *cursor = (ComponentCursor){attributes.next, cursor->remaining - 1};
    return true;
}

// Past its end, this reader gives zeros.
typedef struct AnnotationReader {
    const uint8_t *at, *end;
} AnnotationReader;

enum { MAXIMUM_ANNOTATION_NESTING = 32 };

static unsigned take_bytes(AnnotationReader *reader, unsigned count) {
    unsigned value = 0;
    while (count--) value = value << 8 | (reader->at < reader->end ? *reader->at++ : 0);
    return value;
}

// Skips a count and that many element values (JVMS 4.7.16.1).
static void skip_elements(AnnotationReader *reader, bool named, unsigned nesting) {
    if (nesting > MAXIMUM_ANNOTATION_NESTING) reader->at = reader->end;
    for (unsigned count = take_bytes(reader, 2); count && reader->at < reader->end; count--) {
        if (named) take_bytes(reader, 2);
        unsigned tag = take_bytes(reader, 1);
        if (tag != '[') take_bytes(reader, tag == 'e' ? 4 : 2);
        if (tag == '[' || tag == '@') skip_elements(reader, tag == '@', nesting + 1);
    }
}

unsigned attribute_vm_annotations(const ClassFile *file, Attributes attributes) {
    Attribute attribute = attribute_find(file, attributes, ATTRIBUTE_ANNOTATIONS);
    if (!attribute.data) return 0;
    AnnotationReader reader = {attribute.data, attribute.data + attribute.length};
    unsigned bits = 0;
    for (unsigned count = take_bytes(&reader, 2); count; count--) {
        unsigned index = take_bytes(&reader, 2);
        if (constant_tag(file, index) != CONSTANT_UTF8) break;
        Utf8 type = constant_utf8(file, index);
#define X(name, descriptor) \
    if (utf8_same(type, UTF8(descriptor))) bits |= ANNOTATION_##name;
        VM_ANNOTATIONS(X)
#undef X
        skip_elements(&reader, true, 0);
    }
    return bits;
}

MethodBody class_file_body(const ClassFile *file, unsigned method_index) {
    Member method = class_file_method(file, method_index);
    MethodBody body = {.file = file, .access = method.access, .name = method.name, .descriptor = method.descriptor};
    const uint8_t *data = attribute_find(file, method.attributes, ATTRIBUTE_CODE).data;
    if (!data) return body;
    body.max_stack = read_u2(data);
    body.max_locals = read_u2(data + 2);
    body.code_length = read_u4(data + 4);
    body.code = data + 8;
    body.handler_count = read_u2(body.code + body.code_length);
    return body;
}

// Compilers write it as: a store of the exception, a load of the object, monitorexit.
int body_locked_local(const MethodBody *body, unsigned position, unsigned bci) {
    ExceptionHandler handler = body_handler(body, position);
    if (handler.catch_type || bci < handler.start || bci >= handler.end) return -1;
    unsigned load = handler.handler;
    if (opcode_has(bytecode_opcode(body->code, load), OPCODE_STORES)) load += bytecode_length(body->code, load);
    if (!opcode_has(bytecode_opcode(body->code, load), OPCODE_LOADS)) return -1;
    return body->code[load + bytecode_length(body->code, load)] == OP_MONITOREXIT
               ? (int)bytecode_local(body->code, load)
               : -1;
}

// A body may have several tables, and their rows are in no order.
int body_line_number(const MethodBody *body, unsigned bci) {
    if (!body->code) return -1;
    int line = -1;
    unsigned nearest = 0;
    AttributeCursor cursor = attribute_cursor(body_attributes(body));
    for (Attribute table; (table = find_next(body->file, &cursor, ATTRIBUTE_LINE_NUMBER_TABLE)).data;) {
        for (const uint8_t *row = table.data + 2; row < table.data + table.length; row += 4) {
            unsigned start = read_u2(row);
            if (start == bci) return read_u2(row + 2);
            if (start > bci || start < nearest) continue;
            nearest = start;
            line = read_u2(row + 2);
        }
    }
    return line;
}

static Utf8 local_text(const MethodBody *body, unsigned slot, unsigned bci, unsigned column) {
    if (!body->code) return (Utf8){0};
    AttributeCursor cursor = attribute_cursor(body_attributes(body));
    for (Attribute table; (table = find_next(body->file, &cursor, ATTRIBUTE_LOCAL_VARIABLE_TABLE)).data;) {
        for (const uint8_t *row = table.data + 2; row < table.data + table.length; row += 10) {
            unsigned name = read_u2(row + column);
            bool covers = bci - read_u2(row) <= read_u2(row + 2);
            if (covers && read_u2(row + 8) == slot && constant_tag(body->file, name) == CONSTANT_UTF8)
                return constant_utf8(body->file, name);
        }
    }
    return (Utf8){0};
}

Utf8 body_local_name(const MethodBody *body, unsigned slot, unsigned bci) { return local_text(body, slot, bci, 4); }
Utf8 body_local_type(const MethodBody *body, unsigned slot, unsigned bci) { return local_text(body, slot, bci, 6); }
