// Names and descriptors (JVMS 4.2, 4.3). The readers take a well-formed descriptor, which needs no terminator.
#pragma once

#include "classfile/class_file.h"

enum { MAXIMUM_ARRAY_DIMENSIONS = 255 };

// The end of the field type, or of the `V`, that starts at `type`.
static inline const char *descriptor_skip_type(const char *type) {
    while (*type == '[') type++;
    return (*type == 'L' ? (const char *)rawmemchr(type, ';') : type) + 1;
}

typedef struct DescriptorType {
    Kind kind;
    Utf8 text; // such as `I`, `Ljava/lang/String;` or `[J`
} DescriptorType;

static inline DescriptorType descriptor_type(const char *type) {
    return (DescriptorType){kind_from_letter(*type), {type, (size_t)(descriptor_skip_type(type) - type)}};
}

// The name of a reference type's class: `java/lang/String` or `[J`.
static inline Utf8 descriptor_class_name(Utf8 type) {
    return type.bytes[0] == 'L' ? (Utf8){type.bytes + 1, type.length - 2} : type;
}

// Walks a method descriptor. `*cursor` starts at the descriptor. When it returns false, `type` is the result type:
//     for (const char *cursor = descriptor; descriptor_next_parameter(&cursor, &type);) ...
bool descriptor_next_parameter(const char **cursor, DescriptorType *type);

typedef struct DescriptorSummary {
    unsigned parameter_count;
    unsigned parameter_slots; // without a receiver
    Kind result;
} DescriptorSummary;
DescriptorSummary descriptor_summarize(const char *descriptor);
DescriptorType descriptor_result(const char *descriptor);
// Writes the stack kind of each parameter slot, with KIND_NONE after a long or a double. Returns the slots.
unsigned descriptor_slot_kinds(const char *descriptor, Kind *kinds);

// These take any bytes. `old` is null unless the names are from a file before version 49.
bool is_field_name(Utf8 name, const IdentifierRules *old);
bool is_method_name(Utf8 name, const IdentifierRules *old);
bool is_class_name(Utf8 name, const IdentifierRules *old); // internal form, or an array descriptor

typedef enum DescriptorFault {
    DESCRIPTOR_VALID,
    DESCRIPTOR_MALFORMED,
    DESCRIPTOR_BAD_CLASS_NAME,
    DESCRIPTOR_TOO_MANY_DIMENSIONS,
} DescriptorFault;
DescriptorFault field_descriptor_fault(Utf8 descriptor, const IdentifierRules *old);
DescriptorFault method_descriptor_fault(Utf8 descriptor, const IdentifierRules *old);

static inline bool is_field_descriptor(Utf8 descriptor, const IdentifierRules *old) {
    return field_descriptor_fault(descriptor, old) == DESCRIPTOR_VALID;
}
static inline bool is_method_descriptor(Utf8 descriptor, const IdentifierRules *old) {
    return method_descriptor_fault(descriptor, old) == DESCRIPTOR_VALID;
}
