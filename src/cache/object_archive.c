// The record lists the classes, then the objects, and then for each copied object the numbers of those that it refers
// to, one more than their index, or 0 for null. A copy is its body with the references zeroed, so the heap is whole
// whenever the reader allocates.
#include "cache/object_archive.h"

#include "base/hash_table.h"
#include "base/vector.h"
#include "heap/barrier.h"
#include "runtime/allocation.h"
#include "runtime/handles.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/monitor.h"
#include "runtime/strings.h"

typedef enum Form { FORM_COPY, FORM_INTERNED_STRING, FORM_STATIC_FIELD } Form;

// The first word of an object's entry.
typedef union Entry {
    uint32_t word;
    struct {
        uint32_t class : 16; // its own, or the holder of its static field
        uint32_t form : 2;
        uint32_t has_hash : 1;
    };
} Entry;

typedef struct Writer {
    const ArchivePlan *plan;
    HashTable constants; // object to Field
    HashTable object_numbers, class_numbers;
    VECTOR(Object *) objects;
    Text classes, entries, references;
} Writer;

static uint32_t slot_count(const Object *object, const Class *class) {
    return class->shape == SHAPE_REFERENCE_ARRAY ? (uint32_t)array_length(object) : class->reference_count;
}

static size_t slot_offset(const Class *class, uint32_t slot) {
    return class->shape == SHAPE_REFERENCE_ARRAY ? array_element_offset(KIND_REFERENCE, slot)
                                                 : class->reference_offsets[slot];
}

// Where several fields hold an object, that of the oldest class wins.
static void find_constants(Writer *writer) {
    for (const Class *class = boot_loader->realm->newest_class; class; class = class->next_in_realm) {
        for (const Field *field = class->fields; field < class->fields + class->field_count; field++) {
            bool is_constant = field->access & ACC_STATIC && (field->access & ACC_FINAL || field->flags & FIELD_STABLE);
            if (!is_constant || field->kind != KIND_REFERENCE || class->flags & CLASS_HIDDEN) continue;
            Object *value = reference_load(class_mirror(class), field->offset);
            if (value) hash_table_put(&writer->constants, value, (void *)field);
        }
    }
    for (uint32_t root = 0; root < writer->plan->root_count; root++)
        hash_table_remove(&writer->constants, writer->plan->roots[root]);
}

static uint32_t object_number(Writer *writer, Object *object) {
    if (!object) return 0;
    uintptr_t *number = (uintptr_t *)hash_table_slot(&writer->object_numbers, object);
    if (!*number) {
        VECTOR_PUSH(&writer->objects, object);
        *number = writer->objects.count;
    }
    return (uint32_t)*number;
}

static void put_entry(Writer *writer, const Class *class, Form form, uint32_t hash) {
    uintptr_t *number = (uintptr_t *)hash_table_slot(&writer->class_numbers, class);
    if (!*number) {
        record_put_symbol(&writer->classes, class->name);
        *number = writer->class_numbers.count;
    }
    Entry entry = {0};
    entry.class = *number - 1;
    entry.form = form;
    entry.has_hash = hash != 0;
    record_put_word(&writer->entries, entry.word);
    if (hash) record_put_word(&writer->entries, hash);
}

static bool is_dropped(const ArchivePlan *plan, const Class *class, size_t offset) {
    for (size_t index = 0; index < plan->dropped_count; index++)
        if (plan->dropped[index]->offset == offset && class_is_subtype(class, plan->dropped[index]->holder))
            return true;
    return false;
}

static void put_copy(Writer *writer, Object *object, const Class *class) {
    size_t size = object_size(object);
    put_entry(writer, class, FORM_COPY, existing_identity_hash(object));
    if (class_is_array(class)) record_put_word(&writer->entries, (uint32_t)size);
    record_put_bytes(&writer->entries, object + 1, size - sizeof(Object));
    char *copy = writer->entries.bytes + writer->entries.length - size;
    for (uint32_t slot = 0; slot < slot_count(object, class); slot++) {
        size_t offset = slot_offset(class, slot);
        memset(copy + offset, 0, reference_size());
        Object *value = is_dropped(writer->plan, class, offset) ? NULL : reference_load(object, offset);
        record_put_word(&writer->references, object_number(writer, value));
    }
    // Hidden fields tell of this run alone.
    for (; class; class = class->super)
        for (unsigned index = class->file ? class->file->field_count : 0; index < class->field_count; index++)
            memset(copy + class->fields[index].offset, 0,
                   (size_t)1 << object_model.element_shift[class->fields[index].kind]);
}

static bool put_object(Writer *writer, Object *object) {
    const Class *class = object_class(object);
    const Field *field = hash_table_get(&writer->constants, object);
    if (class == known_classes[KNOWN_STRING]) {
        if (string_is_interned(object)) {
            StringView view = string_view(object);
            put_entry(writer, class, FORM_INTERNED_STRING, 0);
            record_put_word(&writer->entries, (uint32_t)view.length << 1 | view.is_wide);
            record_put_bytes(&writer->entries, view.data, string_view_size(view));
            return true;
        }
    } else if (field) {
        put_entry(writer, field->holder, FORM_STATIC_FIELD, existing_identity_hash(object));
        record_put_word(&writer->entries, field->offset);
        return true;
    }
    bool is_plain = class->shape == SHAPE_INSTANCE || class_is_array(class);
    if (!is_plain || class->loader != boot_loader || class_innermost(class)->flags & (CLASS_HIDDEN | CLASS_FINALIZABLE))
        return false;
    put_copy(writer, object, class);
    return true;
}

const Class *object_archive_write(Text *record, const ArchivePlan *plan) {
    Arena arena = {.category = MEMORY_RUNTIME};
    Writer writer = {.plan = plan,
                     .constants.arena = &arena,
                     .object_numbers.arena = &arena,
                     .class_numbers.arena = &arena,
                     .objects.arena = &arena};
    find_constants(&writer);
    for (uint32_t root = 0; root < plan->root_count; root++) object_number(&writer, plan->roots[root]);
    const Class *obstacle = NULL;
    for (uint32_t index = 0; index < writer.objects.count && !obstacle; index++)
        if (!put_object(&writer, writer.objects.items[index])) obstacle = object_class(writer.objects.items[index]);

    record_put_word(record, writer.class_numbers.count);
    record_put_word(record, writer.objects.count);
    Text *parts[] = {&writer.classes, &writer.entries, &writer.references};
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        record_put_bytes(record, text_string(parts[index]), parts[index]->length);
        text_free(parts[index]);
    }
    arena_free(&arena);
    return obstacle;
}

// The copies may be hash tables that hold it, so it takes the hash that it had. Null if it has another already.
static Object *fetch_constant(Thread *thread, Class *holder, uint32_t offset, uint64_t hash) {
    Object *object = class_initialize(thread, holder) ? reference_load(class_mirror(holder), offset) : NULL;
    if (!object || !hash) return object;
    if (!existing_identity_hash(object)) atomic_fetch_or(&object->header, hash << HEADER_HASH_SHIFT);
    return existing_identity_hash(object) == hash ? object : NULL;
}

static Object *read_object(Thread *thread, RecordCursor *cursor, Entry entry, Class *class) {
    uint64_t hash = entry.has_hash ? record_word(cursor) : 0;
    if (entry.form == FORM_STATIC_FIELD) return fetch_constant(thread, class, record_word(cursor), hash);
    if (entry.form == FORM_INTERNED_STRING) {
        uint32_t shape = record_word(cursor);
        StringView view = {.length = (int32_t)(shape >> 1), .is_wide = shape & 1};
        view.data = record_bytes(cursor, string_view_size(view));
        return string_intern_view(thread, view);
    }
    size_t size = class_is_array(class) ? record_word(cursor) : class->instance_size;
    const void *body = record_bytes(cursor, size - sizeof(Object));
    Object *object = new_object_of_size(thread, class, size);
    if (!object) return NULL;
    atomic_store_explicit(&object->header, class->prototype_header | hash << HEADER_HASH_SHIFT, memory_order_relaxed);
    memcpy(object + 1, body, size - sizeof(Object));
    return object;
}

static void read_references(RecordCursor *cursor, Object *object, const Object *objects) {
    const Class *class = object_class(object);
    for (uint32_t slot = 0, count = slot_count(object, class); slot < count; slot++) {
        uint32_t number = record_word(cursor);
        if (number) reference_store(object, slot_offset(class, slot), array_load(objects, number - 1));
    }
}

static Object *read_graph(Thread *thread, RecordCursor *cursor, Arena *arena) {
    uint32_t class_count = record_word(cursor), count = record_word(cursor);
    Class **classes = ARENA_NEW_ARRAY(arena, Class *, class_count);
    for (uint32_t index = 0; index < class_count; index++)
        if (!(classes[index] = class_load(thread, boot_loader, record_symbol(cursor)))) return NULL;

    HANDLE_SCOPE(thread);
    Handle objects = handle_new(thread, new_array(thread, known_array_classes[KIND_REFERENCE], (int32_t)count));
    bool *is_copy = ARENA_NEW_ARRAY(arena, bool, count);
    for (uint32_t index = 0; index < count && *objects; index++) {
        Entry entry = {record_word(cursor)};
        is_copy[index] = entry.form == FORM_COPY;
        Object *object = read_object(thread, cursor, entry, classes[entry.class]);
        if (!object) return NULL;
        array_store(*objects, index, object);
    }
    for (uint32_t index = 0; index < count && *objects; index++)
        if (is_copy[index]) read_references(cursor, array_load(*objects, index), *objects);
    return *objects;
}

Object *object_archive_read(Thread *thread, RecordCursor *cursor) {
    Arena arena = {.category = MEMORY_RUNTIME};
    Object *objects = read_graph(thread, cursor, &arena);
    arena_free(&arena);
    return objects;
}

bool object_archive_activate(Thread *thread, RecordCursor cursor) {
    uint32_t class_count = record_word(&cursor);
    record_word(&cursor);
    while (class_count--)
        if (!class_initialize(thread, loader_find_class(boot_loader, record_symbol(&cursor)))) return false;
    return true;
}
