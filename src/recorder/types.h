// The types of the VM's events and constants. The class library describes them in every recording, from a file in its
// image, so the VM reads their identifiers and layouts from that same file.
#pragma once

#include "base/text.h"

typedef enum Representation { AS_LONG, AS_INT, AS_BYTE, AS_FLOAT, AS_DOUBLE, AS_STRING, AS_FIELDS } Representation;

typedef struct RecordedField {
    const char *name;
    const char *type_name;
    struct RecordedType *type;
    bool is_constant; // it holds a key of its type's pool
} RecordedField;

typedef struct RecordedType {
    const char *name;
    uint64_t id;
    Representation representation;
    bool is_event, has_duration, has_thread, has_stack_trace;
    bool was_refused; // the log has said that the VM has no such event
    uint32_t field_count;
    RecordedField *fields;

    // The constants of this type that are yet to be written; see constants.h.
    Text pool;
    uint32_t pool_count;
} RecordedType;

enum { FIRST_FREE_TYPE_ID = 500 }; // JVM.RESERVED_CLASS_ID_LIMIT

extern RecordedType *recorded_types;
extern uint32_t recorded_type_count;
#define FOR_EACH_RECORDED_TYPE(each) \
    for (RecordedType *each = recorded_types; each != recorded_types + recorded_type_count; each++)

#define TYPE_DESCRIPTION_RESOURCE "jdk/jfr/internal/types/metadata.bin"
bool recorded_types_initialize(const uint8_t *description, size_t size); // false if it is damaged

// Null if there is none.
RecordedType *recorded_type_named(const char *name);
RecordedType *recorded_type_with_id(uint64_t id);
