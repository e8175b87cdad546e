// The tables hold their text in place, so that they need no relocation and their pages stay shared.
#include "model/well_known.h"

#include "model/members.h"

typedef struct FieldRow {
    uint8_t class;
    char hidden_type; // 0 for a declared field
    char name[30];
} FieldRow;

typedef struct MethodRow {
    uint8_t class;
    const char *name;
    const char *descriptor;
} MethodRow;

static const char class_names[][64] = {
#define X(name, text) text,
    KNOWN_CLASSES(X)
#undef X
};

static const FieldRow field_rows[] = {
#define DECLARED(class, name, text) {KNOWN_##class, 0, text},
#define HIDDEN(class, name, descriptor) {KNOWN_##class, descriptor[0], #name},
    KNOWN_FIELDS(DECLARED, HIDDEN)
#undef DECLARED
#undef HIDDEN
};

static const MethodRow method_rows[] = {
#define X(class, name, text, descriptor) {KNOWN_##class, text, descriptor},
    KNOWN_METHODS(X)
#undef X
};

ObjectModel object_model;
Class *known_classes[KNOWN_CLASS_COUNT];
uint32_t known_offsets[KNOWN_FIELD_COUNT];
Class *known_array_classes[KIND_COUNT];

static const Symbol *class_symbols[KNOWN_CLASS_COUNT];

void well_known_initialize(void) {
    for (KnownClass class = 0; class < KNOWN_CLASS_COUNT; class ++)
        class_symbols[class] = symbol_intern_string(class_names[class]);
}

const char *known_class_name(KnownClass class) { return class_names[class]; }

KnownClass known_class_find(const Symbol *name) {
    KnownClass class = 0;
    while (class < KNOWN_CLASS_COUNT && class_symbols[class] != name) class ++;
    return class;
}

unsigned known_hidden_fields(KnownClass class, Field *fields) {
    if (class == KNOWN_CLASS_COUNT) return 0;
    unsigned count = 0;
    for (const FieldRow *row = field_rows; row < field_rows + KNOWN_FIELD_COUNT; row++) {
        if (row->class != class || !row->hidden_type) continue;
        if (fields)
            fields[count] = (Field){.name = symbol_intern_string(row->name),
                                    .descriptor = kind_from_letter(row->hidden_type) == KIND_REFERENCE
                                                      ? SYMBOL("Ljava/lang/Object;")
                                                      : symbol_intern(&row->hidden_type, 1),
                                    .access = ACC_PRIVATE | ACC_SYNTHETIC,
                                    .kind = kind_from_letter(row->hidden_type),
                                    .flags = FIELD_INJECTED};
        count++;
    }
    return count;
}

static uint32_t field_offset(const Class *class, const char *text) {
    const Symbol *name = symbol_find_string(text);
    for (unsigned i = 0; i < class->field_count; i++)
        if (class->fields[i].name == name) return class->fields[i].offset;
    FATAL("the class library's %s has no field %s", class->name->text, text);
}

void known_class_record(Class *class, KnownClass id) {
    if (id == KNOWN_CLASS_COUNT) return;
    for (KnownField field = 0; field < KNOWN_FIELD_COUNT; field++)
        if (field_rows[field].class == id) known_offsets[field] = field_offset(class, field_rows[field].name);
    if (id == KNOWN_CLASS) {
        object_model.mirror_class_offset = known_offsets[OFFSET_CLASS_VM_CLASS];
        object_model.mirror_size_offset = known_offsets[OFFSET_CLASS_VM_SIZE];
    }
    __atomic_store_n(&known_classes[id], class, __ATOMIC_RELEASE);
}

KnownClass known_method_class(KnownMethod method) { return method_rows[method].class; }

Method *known_method_find(KnownMethod id) {
    static Method *_Atomic found[KNOWN_METHOD_COUNT];
    if (found[id]) return found[id];
    const MethodRow *row = &method_rows[id];
    Method *method = class_declared_method(known_classes[row->class], symbol_intern_string(row->name),
                                           symbol_intern_string(row->descriptor));
    if (!method)
        FATAL("the class library's %s has no method %s%s", class_names[row->class], row->name, row->descriptor);
    found[id] = method;
    return method;
}

bool field_is_referent(const Field *field) {
    return field->holder == known_classes[KNOWN_REFERENCE] && !(field->access & ACC_STATIC) &&
           field->offset == known_offsets[OFFSET_REFERENCE_REFERENT];
}
