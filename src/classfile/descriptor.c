#include "classfile/descriptor.h"

#include "base/utf8.h"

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

static uint32_t next_code_point(const uint8_t **cursor, const uint8_t *end) {
    uint32_t first = utf8_next(cursor, end);
    const uint8_t *after = *cursor;
    uint32_t second = first >> 10 == 0xd800 >> 10 && after < end ? utf8_next(&after, end) : 0;
    if (second >> 10 != 0xdc00 >> 10) return first;
    *cursor = after;
    return 0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff));
}

// As on HotSpot, the slashes of a class's name may come anywhere but in a row.
static bool is_identifier(Utf8 name, bool allows_slashes, const IdentifierRules *rules) {
    const uint8_t *start = (const uint8_t *)name.bytes, *end = start + name.length;
    for (const uint8_t *cursor = start; cursor < end;) {
        bool is_first = cursor == start, follows_slash = !is_first && cursor[-1] == '/', is_ascii = *cursor < 0x80;
        uint32_t c = is_ascii ? *cursor++ : next_code_point(&cursor, end);
        bool allowed = !is_ascii  ? !rules->allows || rules->allows(rules->context, c, is_first)
                       : c == '/' ? allows_slashes && !follows_slash
                                  : (c | 0x20) - 'a' < 26 || c == '_' || c == '$' || (!is_first && c - '0' < 10);
        if (!allowed) return false;
    }
    return name.length;
}

static bool is_name(Utf8 name, unsigned forbidden, const IdentifierRules *old) {
    if (UNLIKELY(old)) return is_identifier(name, !(forbidden & SLASH), old);
    unsigned seen = 0, previous = SLASH, empty_part = 0;
    for (size_t i = 0; i < name.length; i++) {
        unsigned separator = separators[(uint8_t)name.bytes[i]];
        seen |= separator;
        empty_part |= separator & previous;
        previous = separator;
    }
    return !(seen & forbidden || (empty_part | previous) & SLASH);
}

bool is_field_name(Utf8 name, const IdentifierRules *old) { return is_name(name, DOT | SLASH, old); }

bool is_method_name(Utf8 name, const IdentifierRules *old) {
    return is_name(name, DOT | SLASH | ANGLE, old) || utf8_same(name, UTF8("<init>")) ||
           utf8_same(name, UTF8("<clinit>"));
}

bool is_class_name(Utf8 name, const IdentifierRules *old) {
    if (name.length && name.bytes[0] == '[') return is_field_descriptor(name, old);
    return is_name(name, DOT, old) && name.bytes[name.length - 1] != '/';
}

static DescriptorFault check_type(const char **cursor, const char *end, const IdentifierRules *old) {
    const char *type = *cursor;
    while (type < end && *type == '[') type++;
    if (type - *cursor > MAXIMUM_ARRAY_DIMENSIONS) return DESCRIPTOR_TOO_MANY_DIMENSIONS;
    if (type == end || *type == 'V' || kind_from_letter(*type) == KIND_NONE) return DESCRIPTOR_MALFORMED;
    if (*type == 'L') {
        const char *name = type + 1;
        type = memchr(name, ';', (size_t)(end - name));
        if (!type) return DESCRIPTOR_MALFORMED;
        if (!is_name((Utf8){name, (size_t)(type - name)}, DOT, old))
            return old ? DESCRIPTOR_MALFORMED : DESCRIPTOR_BAD_CLASS_NAME;
    }
    *cursor = type + 1;
    return DESCRIPTOR_VALID;
}

DescriptorFault field_descriptor_fault(Utf8 descriptor, const IdentifierRules *old) {
    const char *cursor = descriptor.bytes, *end = cursor + descriptor.length;
    DescriptorFault fault = check_type(&cursor, end, old);
    return fault || cursor == end ? fault : DESCRIPTOR_MALFORMED;
}

DescriptorFault method_descriptor_fault(Utf8 descriptor, const IdentifierRules *old) {
    const char *cursor = descriptor.bytes, *end = cursor + descriptor.length;
    if (cursor == end || *cursor++ != '(') return DESCRIPTOR_MALFORMED;
    while (cursor == end || *cursor != ')') {
        DescriptorFault fault = check_type(&cursor, end, old);
        if (fault) return fault;
    }
    Utf8 result = {cursor + 1, (size_t)(end - cursor - 1)};
    return utf8_same(result, UTF8("V")) ? DESCRIPTOR_VALID : field_descriptor_fault(result, old);
}
