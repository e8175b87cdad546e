#include "classfile/class_writer.h"

#include "classfile/big_endian.h"
#include "classfile/descriptor.h"

static void put_text(Text *text, const Text *part) { text_append_bytes(text, text_string(part), part->length); }

static size_t start_constant(ClassWriter *writer, ConstantTag tag) {
    text_append_char(&writer->constants, (char)tag);
    return writer->constants.length - 1;
}

// The index of the constant just written from `start`, which is taken back if an earlier one is the same.
static unsigned finish_constant(ClassWriter *writer, size_t start) {
    const char *bytes = writer->constants.bytes;
    size_t size = writer->constants.length - start;
    VECTOR_FOR_EACH (offset, &writer->constant_offsets) {
        if (bytes[*offset + 2] != bytes[start + 2] || memcmp(bytes + *offset, bytes + start, size) != 0) continue;
        text_truncate(&writer->constants, start);
        return (unsigned)(offset - writer->constant_offsets.items) + 1;
    }
    VECTOR_PUSH(&writer->constant_offsets, (uint32_t)start);
    writer->overflowed |= writer->constant_offsets.count >= UINT16_MAX;
    return writer->constant_offsets.count;
}

static unsigned add_utf8(ClassWriter *writer, Utf8 text) {
    size_t start = start_constant(writer, CONSTANT_UTF8);
    writer->overflowed |= text.length > UINT16_MAX;
    put_u2(&writer->constants, text.length);
    text_append_bytes(&writer->constants, text.bytes, text.length);
    return finish_constant(writer, start);
}

static unsigned add_name(ClassWriter *writer, const char *name) { return add_utf8(writer, (Utf8){name, strlen(name)}); }

// `second` is 0 in a constant that has one index.
static unsigned add_indices(ClassWriter *writer, ConstantTag tag, unsigned first, unsigned second) {
    size_t start = start_constant(writer, tag);
    put_u2(&writer->constants, first);
    if (second) put_u2(&writer->constants, second);
    return finish_constant(writer, start);
}

static unsigned add_class(ClassWriter *writer, const char *name) {
    // A hidden class cannot tell a namesake from itself.
    writer->overflowed |= name != writer->name && strcmp(name, writer->name) == 0;
    return add_indices(writer, CONSTANT_CLASS, add_name(writer, name), 0);
}

void class_writer_begin(ClassWriter *writer, const char *name, const char *super_name) {
    *writer = (ClassWriter){.constant_offsets.category = MEMORY_RUNTIME, .name = name};
    writer->this_class = (uint16_t)add_class(writer, name);
    writer->super_class = (uint16_t)add_class(writer, super_name);
}

bool class_writer_finish(ClassWriter *writer, Text *bytes) {
    put_u4(bytes, 0xcafebabe);
    put_u4(bytes, VERSION_NEWEST);
    put_u2(bytes, writer->constant_offsets.count + 1);
    put_text(bytes, &writer->constants);
    put_u2(bytes, ACC_FINAL | ACC_SUPER | ACC_SYNTHETIC);
    put_u2(bytes, writer->this_class);
    put_u2(bytes, writer->super_class);
    put_u2(bytes, writer->interface_count);
    put_text(bytes, &writer->interfaces);
    put_u2(bytes, writer->field_count);
    put_text(bytes, &writer->fields);
    put_u2(bytes, writer->method_count);
    put_text(bytes, &writer->methods);
    put_u2(bytes, 0); // attributes
    return !writer->overflowed;
}

void class_writer_free(ClassWriter *writer) {
    Text *parts[] = {&writer->constants, &writer->interfaces, &writer->fields, &writer->methods, &writer->code};
    for (size_t index = 0; index < COUNT_OF(parts); index++) text_free(parts[index]);
    VECTOR_FREE(&writer->constant_offsets);
}

void write_interface(ClassWriter *writer, const char *name) {
    put_u2(&writer->interfaces, add_class(writer, name));
    writer->interface_count++;
}

static void put_member(ClassWriter *writer, Text *text, uint16_t access, const char *name, const char *descriptor,
                       unsigned attribute_count) {
    put_u2(text, access);
    put_u2(text, add_name(writer, name));
    put_u2(text, add_name(writer, descriptor));
    put_u2(text, attribute_count);
}

void write_field(ClassWriter *writer, uint16_t access, const char *name, const char *descriptor) {
    put_member(writer, &writer->fields, access, name, descriptor, 0);
    writer->field_count++;
}

void write_method(ClassWriter *writer, uint16_t access, const char *name, const char *descriptor, unsigned max_stack,
                  unsigned max_locals) {
    enum { CODE_ATTRIBUTE_OVERHEAD = 12 };
    Text *methods = &writer->methods;
    put_member(writer, methods, access, name, descriptor, 1);
    put_u2(methods, add_name(writer, "Code"));
    put_u4(methods, CODE_ATTRIBUTE_OVERHEAD + writer->code.length);
    put_u2(methods, max_stack);
    put_u2(methods, max_locals);
    put_u4(methods, writer->code.length);
    put_text(methods, &writer->code);
    put_u4(methods, 0); // handlers and attributes
    writer->overflowed |= writer->code.length > INT16_MAX || max_locals > UINT8_MAX;
    text_truncate(&writer->code, 0);
    writer->method_count++;
}

void write_instruction(ClassWriter *writer, Opcode opcode) { text_append_char(&writer->code, (char)opcode); }

static void write_with_operand(ClassWriter *writer, Opcode opcode, unsigned operand) {
    write_instruction(writer, opcode);
    put_u2(&writer->code, operand);
}

// From the form for an int to that for `kind`.
static Opcode typed(Opcode opcode, Kind kind) {
    static const uint8_t distances[KIND_COUNT] = {
        [KIND_LONG] = 1, [KIND_FLOAT] = 2, [KIND_DOUBLE] = 3, [KIND_REFERENCE] = 4, [KIND_VOID] = 5};
    return opcode + distances[kind];
}

void write_load(ClassWriter *writer, Kind kind, unsigned local) {
    write_instruction(writer, typed(OP_ILOAD, kind));
    text_append_char(&writer->code, (char)local);
}

void write_store(ClassWriter *writer, Kind kind, unsigned local) {
    write_instruction(writer, typed(OP_ISTORE, kind));
    text_append_char(&writer->code, (char)local);
}

void write_return(ClassWriter *writer, Kind kind) { write_instruction(writer, typed(OP_IRETURN, kind)); }

void write_integer(ClassWriter *writer, int value) { write_with_operand(writer, OP_SIPUSH, (unsigned)value); }

void write_string(ClassWriter *writer, Utf8 text) {
    write_with_operand(writer, OP_LDC_W, add_indices(writer, CONSTANT_STRING, add_utf8(writer, text), 0));
}

void write_type_instruction(ClassWriter *writer, Opcode opcode, const char *class_name) {
    write_with_operand(writer, opcode, add_class(writer, class_name));
}

static void write_member(ClassWriter *writer, Opcode opcode, ConstantTag tag, const char *class_name, const char *name,
                         const char *descriptor) {
    unsigned class = add_class(writer, class_name), name_index = add_name(writer, name);
    unsigned name_and_type = add_indices(writer, CONSTANT_NAME_AND_TYPE, name_index, add_name(writer, descriptor));
    write_with_operand(writer, opcode, add_indices(writer, tag, class, name_and_type));
}

void write_field_access(ClassWriter *writer, Opcode opcode, const char *class_name, const char *name,
                        const char *descriptor) {
    write_member(writer, opcode, CONSTANT_FIELD, class_name, name, descriptor);
}

void write_call(ClassWriter *writer, Opcode opcode, const char *class_name, const char *name, const char *descriptor) {
    write_member(writer, opcode, CONSTANT_METHOD, class_name, name, descriptor);
}

void write_interface_call(ClassWriter *writer, Opcode opcode, const char *class_name, const char *name,
                          const char *descriptor) {
    write_member(writer, opcode, CONSTANT_INTERFACE_METHOD, class_name, name, descriptor);
    if (opcode == OP_INVOKEINTERFACE)
        put_u2(&writer->code, (descriptor_summarize(descriptor).parameter_slots + 1u) << 8);
}

size_t write_branch(ClassWriter *writer, Opcode opcode) {
    write_with_operand(writer, opcode, 0);
    return writer->code.length - opcode_info[opcode].length;
}

void write_target(ClassWriter *writer, size_t branch) {
    size_t distance = writer->code.length - branch;
    writer->code.bytes[branch + 1] = (char)(distance >> 8);
    writer->code.bytes[branch + 2] = (char)distance;
}
