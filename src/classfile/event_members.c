#include "classfile/event_members.h"

#include "classfile/big_endian.h"
#include "classfile/bytecodes.h"

typedef struct EventMember {
    char name[20];
    char descriptor[20];
    uint16_t access;
} EventMember;

static const EventMember fields[] = {
    {EVENT_CONFIGURATION_FIELD, EVENT_CONFIGURATION_DESCRIPTOR, ACC_PRIVATE | ACC_STATIC},
    {"startTime", "J", ACC_PRIVATE | ACC_TRANSIENT},
    {"duration", "J", ACC_PRIVATE | ACC_TRANSIENT}};
static const EventMember methods[] = {{"begin", "()V", ACC_PUBLIC},
                                      {"end", "()V", ACC_PUBLIC},
                                      {"commit", "()V", ACC_PUBLIC},
                                      {"isEnabled", "()Z", ACC_PUBLIC},
                                      {"shouldCommit", "()Z", ACC_PUBLIC}};

enum {
    CONSTANT_COUNT_OFFSET = 8,
    BYTES_BEFORE_INTERFACES = 8, // the access, this class, its superclass and the count
    NEW_CONSTANTS = 1 + 2 * (COUNT_OF(fields) + COUNT_OF(methods)),
    CODE_ATTRIBUTE_OVERHEAD = 12,
};

static void put_utf8(Text *text, const char *string) {
    text_append_char(text, CONSTANT_UTF8);
    put_u2(text, strlen(string));
    text_append(text, string);
}

static void put_names(Text *text, const EventMember *members, size_t count) {
    for (const EventMember *member = members; member < members + count; member++) {
        put_utf8(text, member->name);
        put_utf8(text, member->descriptor);
    }
}

static void put_member(Text *text, const EventMember *member, unsigned *next_constant, unsigned attribute_count) {
    put_u2(text, member->access | ACC_SYNTHETIC);
    put_u2(text, (*next_constant)++);
    put_u2(text, (*next_constant)++);
    put_u2(text, attribute_count);
}

static void put_idle_body(Text *text, const EventMember *method, unsigned code_constant) {
    static const char nothing[] = {(char)OP_RETURN, 0}, no[] = {OP_ICONST_0, (char)OP_IRETURN, 0};
    const char *code = strcmp(method->descriptor, "()V") == 0 ? nothing : no;
    put_u2(text, code_constant);
    put_u4(text, CODE_ATTRIBUTE_OVERHEAD + strlen(code));
    put_u2(text, 1); // the stack
    put_u2(text, 1); // the locals
    put_u4(text, strlen(code));
    text_append(text, code);
    put_u4(text, 0); // handlers and attributes
}

static bool is_among(const ClassFile *file, Member member, const EventMember *members, size_t count) {
    for (const EventMember *each = members; each < members + count; each++)
        if (utf8_same(constant_utf8(file, member.name), (Utf8){each->name, strlen(each->name)}) &&
            utf8_same(constant_utf8(file, member.descriptor), (Utf8){each->descriptor, strlen(each->descriptor)}))
            return true;
    return false;
}

static bool can_take_members(const ClassFile *file) {
    for (unsigned index = 0; index < file->field_count; index++)
        if (is_among(file, class_file_field(file, index), fields, COUNT_OF(fields))) return false;
    for (unsigned index = 0; index < file->method_count; index++)
        if (is_among(file, class_file_method(file, index), methods, COUNT_OF(methods))) return false;
    return MAXIMUM(file->constant_count, MAXIMUM(file->field_count, file->method_count)) <= UINT16_MAX - NEW_CONSTANTS;
}

static size_t method_offset(const ClassFile *file, unsigned index) {
    return index == file->method_count ? file->attributes_offset
                                       : class_file_offset(file, file->constant_count + file->field_count + index);
}

// Copies the file from `*copied` up to `end`.
static void copy(Text *text, const uint8_t *bytes, size_t *copied, size_t end) {
    text_append_bytes(text, bytes + *copied, end - *copied);
    *copied = end;
}

static void copy_and_raise_count(Text *text, const uint8_t *bytes, size_t *copied, size_t count_offset, size_t more) {
    copy(text, bytes, copied, count_offset);
    put_u2(text, read_u2(bytes + count_offset) + more);
    *copied += 2;
}

static void write_with_members(const ClassFile *file, const uint8_t *bytes, size_t size, Text *text) {
    size_t copied = 0, method_count_offset = method_offset(file, 0) - 2;
    unsigned code_constant = file->constant_count, next_constant = code_constant + 1;
    copy_and_raise_count(text, bytes, &copied, CONSTANT_COUNT_OFFSET, NEW_CONSTANTS);
    copy(text, bytes, &copied, file->interfaces_offset - BYTES_BEFORE_INTERFACES);
    put_utf8(text, attribute_text(ATTRIBUTE_CODE));
    put_names(text, fields, COUNT_OF(fields));
    put_names(text, methods, COUNT_OF(methods));

    copy_and_raise_count(text, bytes, &copied, file->interfaces_offset + 2u * file->interface_count, COUNT_OF(fields));
    copy(text, bytes, &copied, method_count_offset);
    for (size_t index = 0; index < COUNT_OF(fields); index++) put_member(text, &fields[index], &next_constant, 0);

    copy_and_raise_count(text, bytes, &copied, method_count_offset, COUNT_OF(methods));
    copy(text, bytes, &copied, file->attributes_offset);
    for (size_t index = 0; index < COUNT_OF(methods); index++) {
        put_member(text, &methods[index], &next_constant, 1);
        put_idle_body(text, &methods[index], code_constant);
    }
    copy(text, bytes, &copied, size);
}

static void write_overridable(const ClassFile *file, const uint8_t *bytes, size_t size, Text *text) {
    size_t copied = 0;
    for (unsigned index = 0; index < file->method_count; index++) {
        Member method = class_file_method(file, index);
        if (!(method.access & ACC_FINAL)) continue;
        copy(text, bytes, &copied, method_offset(file, index));
        put_u2(text, method.access & ~ACC_FINAL);
        copied += 2;
    }
    if (copied) copy(text, bytes, &copied, size);
}

bool event_members_adapt(const uint8_t *bytes, size_t size, Text *changed) {
    ParseError error;
    ClassFile *file = class_file_parse(bytes, size, &(ParseOptions){.trusted = true, .preview_enabled = true}, &error);
    if (!file) return false;
    if (utf8_same(constant_text(file, file->this_class), UTF8("jdk/jfr/Event")))
        write_overridable(file, bytes, size, changed);
    else if (!(file->access & ACC_ABSTRACT) && can_take_members(file))
        write_with_members(file, bytes, size, changed);
    class_file_free(file);
    return changed->length;
}
