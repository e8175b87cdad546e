// Writes the class files that the VM makes itself. They have no stack maps, so they are defined as trusted: whoever
// writes one answers for its types. Names and descriptors end in NUL.
#pragma once

#include "base/text.h"
#include "base/vector.h"
#include "classfile/bytecodes.h"

typedef struct ClassWriter {
    Text constants, interfaces, fields, methods, code;
    VECTOR(uint32_t) constant_offsets;
    uint16_t interface_count, field_count, method_count;
    uint16_t this_class, super_class;
    const char *name;
    bool overflowed; // something exceeds a limit of the format
} ClassWriter;

// The name must outlive the writer, and the class refers to itself by that very pointer. The class is final and
// synthetic.
void class_writer_begin(ClassWriter *writer, const char *name, const char *super_name);
bool class_writer_finish(ClassWriter *writer, Text *bytes); // false if it overflowed
void class_writer_free(ClassWriter *writer);

void write_interface(ClassWriter *writer, const char *name);
void write_field(ClassWriter *writer, uint16_t access, const char *name, const char *descriptor);
// Its body is the instructions written since the last method.
void write_method(ClassWriter *writer, uint16_t access, const char *name, const char *descriptor, unsigned max_stack,
                  unsigned max_locals);

void write_instruction(ClassWriter *writer, Opcode opcode);
void write_load(ClassWriter *writer, Kind kind, unsigned local);
void write_store(ClassWriter *writer, Kind kind, unsigned local);
void write_return(ClassWriter *writer, Kind kind);
void write_integer(ClassWriter *writer, int value); // at most 16 bits
void write_string(ClassWriter *writer, Utf8 text);
void write_type_instruction(ClassWriter *writer, Opcode opcode, const char *class_name); // OP_LDC_W is one
void write_field_access(ClassWriter *writer, Opcode opcode, const char *class_name, const char *name,
                        const char *descriptor);
void write_call(ClassWriter *writer, Opcode opcode, const char *class_name, const char *name, const char *descriptor);
// For any method of an interface.
void write_interface_call(ClassWriter *writer, Opcode opcode, const char *class_name, const char *name,
                          const char *descriptor);

// A forward branch, which goes to where write_target is called with its result.
size_t write_branch(ClassWriter *writer, Opcode opcode);
void write_target(ClassWriter *writer, size_t branch);
