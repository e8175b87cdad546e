#include "classfile/descriptor.h"

bool descriptor_next_parameter(const char **cursor, DescriptorType *type) {
    if (**cursor == '(') ++*cursor;
    bool is_parameter = **cursor != ')';
    *type = descriptor_type(*cursor + !is_parameter);
    if (is_parameter) *cursor += type->text.length;
    return is_parameter;
}

DescriptorSummary descriptor_summarize(const char *descriptor) {
    DescriptorSummary summary = {0};
    const char *type = descriptor + 1;
    for (; *type != ')'; type = descriptor_skip_type(type)) {
        summary.parameter_count++;
        summary.parameter_slots += 1 + (*type == 'J' || *type == 'D');
    }
    summary.result = kind_from_letter(type[1]);
    return summary;
}

// A class name may hold a `)`, so the parameters have to be walked.
DescriptorType descriptor_result(const char *descriptor) {
    const char *type = descriptor + 1;
    while (*type != ')') type = descriptor_skip_type(type);
    return descriptor_type(type + 1);
}

unsigned descriptor_slot_kinds(const char *descriptor, Kind *kinds) {
    unsigned slots = 0;
    for (const char *type = descriptor + 1; *type != ')'; type = descriptor_skip_type(type)) {
        Kind kind = kind_on_stack(kind_from_letter(*type));
        kinds[slots++] = kind;
        if (kind_slots(kind) == 2) kinds[slots++] = KIND_NONE;
    }
    return slots;
}

enum { DOT = 1, SLASH = 2, ANGLE = 4 };
static const uint8_t separators[256] = {
    ['.'] = DOT, [';'] = DOT, ['['] = DOT, ['/'] = SLASH, ['<'] = ANGLE, ['>'] = ANGLE};

// Any character outside ASCII passes for a letter.
static bool is_identifier(Utf8 name) {
    for (size_t i = 0; i < name.length; i++) {
        uint8_t c = (uint8_t)name.bytes[i];
        bool is_letter = (unsigned)(c | 0x20) - 'a' < 26 || c == '_' || c == '$' || c >= 0x80;
        if (!is_letter && c != '/' && !(i > 0 && c >= '0' && c <= '9')) return false;
    }
    return true;
}

static bool is_name(Utf8 name, unsigned forbidden, unsigned major_version) {
    unsigned seen = 0, previous = SLASH, empty_part = 0;
    for (size_t i = 0; i < name.length; i++) {
        unsigned separator = separators[(uint8_t)name.bytes[i]];
        seen |= separator;
        empty_part |= separator & previous;
        previous = separator;
    }
    if (seen & forbidden || (empty_part | previous) & SLASH) return false;
    return major_version >= VERSION_JAVA_5 || is_identifier(name);
}

bool is_field_name(Utf8 name, unsigned major_version) { return is_name(name, DOT | SLASH, major_version); }

bool is_method_name(Utf8 name, unsigned major_version) {
    return is_name(name, DOT | SLASH | ANGLE, major_version) || utf8_same(name, UTF8("<init>")) ||
           utf8_same(name, UTF8("<clinit>"));
}

bool is_class_name(Utf8 name, unsigned major_version) {
    if (name.length && name.bytes[0] == '[') return is_field_descriptor(name, major_version);
    return is_name(name, DOT, major_version);
}

static DescriptorFault check_type(const char **cursor, const char *end, unsigned major_version) {
    const char *type = *cursor;
    while (type < end && *type == '[') type++;
    if (type - *cursor > MAXIMUM_ARRAY_DIMENSIONS) return DESCRIPTOR_TOO_MANY_DIMENSIONS;
    if (type == end || *type == 'V' || kind_from_letter(*type) == KIND_NONE) return DESCRIPTOR_MALFORMED;
    if (*type == 'L') {
        const char *name = type + 1;
        type = memchr(name, ';', (size_t)(end - name));
        if (!type) return DESCRIPTOR_MALFORMED;
        if (!is_name((Utf8){name, (size_t)(type - name)}, DOT, major_version))
            return major_version >= VERSION_JAVA_5 ? DESCRIPTOR_BAD_CLASS_NAME : DESCRIPTOR_MALFORMED;
    }
    *cursor = type + 1;
    return DESCRIPTOR_VALID;
}

DescriptorFault field_descriptor_fault(Utf8 descriptor, unsigned major_version) {
    const char *cursor = descriptor.bytes, *end = cursor + descriptor.length;
    DescriptorFault fault = check_type(&cursor, end, major_version);
    return fault || cursor == end ? fault : DESCRIPTOR_MALFORMED;
}

DescriptorFault method_descriptor_fault(Utf8 descriptor, unsigned major_version) {
    const char *cursor = descriptor.bytes, *end = cursor + descriptor.length;
    if (cursor == end || *cursor++ != '(') return DESCRIPTOR_MALFORMED;
    while (cursor == end || *cursor != ')') {
        DescriptorFault fault = check_type(&cursor, end, major_version);
        if (fault) return fault;
    }
    Utf8 result = {cursor + 1, (size_t)(end - cursor - 1)};
    return utf8_same(result, UTF8("V")) ? DESCRIPTOR_VALID : field_descriptor_fault(result, major_version);
}
