// The file is what jdk.jfr.internal.MetadataLoader reads with a DataInputStream.
#include "recorder/types.h"

#include "base/arena.h"

#include <string.h>

RecordedType *recorded_types;
uint32_t recorded_type_count;

static Arena arena = {.category = MEMORY_RUNTIME};

typedef struct Reader {
    const uint8_t *next, *end;
    bool has_failed;
} Reader;

static const uint8_t *take(Reader *reader, size_t size) {
    reader->has_failed |= size > (size_t)(reader->end - reader->next);
    return reader->has_failed ? NULL : (reader->next += size) - size;
}

static uint64_t read_fixed(Reader *reader, size_t size) {
    const uint8_t *bytes = take(reader, size);
    uint64_t value = 0;
    for (size_t index = 0; bytes && index < size; index++) value = value << 8 | bytes[index];
    return value;
}

static uint32_t read_count(Reader *reader) {
    uint64_t count = read_fixed(reader, 4);
    reader->has_failed |= count > (size_t)(reader->end - reader->next);
    return reader->has_failed ? 0 : (uint32_t)count;
}

static const char *read_string(Reader *reader) {
    int length = (int)read_fixed(reader, 2);
    const uint8_t *bytes = take(reader, (size_t)length);
    return bytes ? arena_format(&arena, "%.*s", length, bytes) : "";
}

// `what` has an 's' for each string and a 'b' for each boolean.
static void skip(Reader *reader, const char *what) {
    for (; *what; what++) take(reader, *what == 's' ? read_fixed(reader, 2) : 1);
}

static Representation representation_of(const char *name) {
    if (list_contains("long", name)) return AS_LONG;
    if (list_contains("int,short,char", name)) return AS_INT;
    if (list_contains("boolean,byte", name)) return AS_BYTE;
    if (list_contains("float,double", name)) return *name == 'f' ? AS_FLOAT : AS_DOUBLE;
    return list_contains("java.lang.String", name) ? AS_STRING : AS_FIELDS;
}

static void read_field(Reader *reader, RecordedField *field) {
    field->name = read_string(reader);
    field->type_name = read_string(reader);
    skip(reader, "ss"); // label, description
    field->is_constant = read_fixed(reader, 1);
    skip(reader, "bbsssb"); // array, unsigned, annotations, transition, relation, experimental
}

static void read_type(Reader *reader, RecordedType *type) {
    type->field_count = read_count(reader);
    type->fields = ARENA_NEW_ARRAY(&arena, RecordedField, type->field_count);
    for (uint32_t index = 0; index < type->field_count; index++) read_field(reader, &type->fields[index]);
    type->name = read_string(reader);
    type->representation = representation_of(type->name);
    skip(reader, "sss"); // label, description, category
    type->has_thread = read_fixed(reader, 1);
    bool has_stack_trace = read_fixed(reader, 1), has_start = read_fixed(reader, 1);
    bool is_periodic = *read_string(reader), has_cutoff = read_fixed(reader, 1);
    type->has_stack_trace = has_stack_trace && !is_periodic;
    type->has_duration = (has_start && !is_periodic) || has_cutoff;
    skip(reader, "bsbb"); // throttle, level, experimental, internal
    type->id = read_fixed(reader, 8);
    type->is_event = read_fixed(reader, 1);
    skip(reader, "b"); // relation
}

bool recorded_types_initialize(const uint8_t *description, size_t size) {
    Reader reader = {.next = description, .end = description + size};
    recorded_type_count = read_count(&reader);
    recorded_types = ARENA_NEW_ARRAY(&arena, RecordedType, recorded_type_count);
    FOR_EACH_RECORDED_TYPE(type) read_type(&reader, type);
    FOR_EACH_RECORDED_TYPE(type) {
        for (RecordedField *field = type->fields; field < type->fields + type->field_count; field++) {
            field->type = recorded_type_named(field->type_name);
            reader.has_failed |= !field->type;
        }
    }
    return !reader.has_failed && reader.next == reader.end;
}

RecordedType *recorded_type_named(const char *name) {
    FOR_EACH_RECORDED_TYPE(type)
    if (strcmp(type->name, name) == 0) return type;
    return NULL;
}

RecordedType *recorded_type_with_id(uint64_t id) {
    FOR_EACH_RECORDED_TYPE(type)
    if (type->id == id) return type;
    return NULL;
}
