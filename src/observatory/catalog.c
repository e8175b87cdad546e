#include "observatory/catalog.h"

#include "classfile/bytecodes.h"
#include "model/method_body.h"
#include "model/names.h"
#include "observatory/aim.h"
#include "observatory/json.h"
#include "runtime/loading.h"

enum { LONGEST_CONSTANT = 60, VARIABLE_ROW_SIZE = 10 };

RootSet observed_roots = {.name = "observatory", .weak = true};

typedef struct Numbered {
    int number;
    char text[];
} Numbered;

static bool has_text(const void *item, const void *text) { return strcmp(((const Numbered *)item)->text, text) == 0; }

int numbering_add(Numbering *numbering, const Text *item) {
    uint32_t hash = hash_bytes(item->bytes, item->length);
    Numbered *known = hash_table_find(&numbering->table, hash, has_text, item->bytes);
    if (known) return known->number;
    known = memory_allocate(MEMORY_OTHER, sizeof *known + item->length + 1);
    known->number = (int)numbering->table.count;
    memcpy(known->text, item->bytes, item->length + 1);
    hash_table_insert(&numbering->table, hash, known);
    json_put(&numbering->items, "%s", item->bytes);
    return known->number;
}

void numbering_free(Numbering *numbering) {
    HASH_TABLE_FOR_EACH (entry, &numbering->table) memory_free(MEMORY_OTHER, entry->value);
    hash_table_free(&numbering->table);
    text_free(&numbering->items);
}

// The address of what was unloaded may be used again.
Entry *catalog_find(const Catalog *catalog, const void *subject) {
    Entry *entry = hash_table_get(&catalog->entries, subject);
    return entry && root_peek_weak(entry->mirror) ? entry : NULL;
}

static Entry *add_entry(Catalog *catalog, const void *subject, const Class *class, int number) {
    Entry **slot = (Entry **)hash_table_slot(&catalog->entries, subject);
    if (*slot) root_free((*slot)->mirror);
    *slot = ARENA_NEW(&catalog->arena, Entry);
    **slot = (Entry){number, .mirror = root_allocate(&observed_roots, class_mirror((Class *)class))};
    return *slot;
}

// Classes.

static void add_fields(Entry *entry, unsigned *count, const Class *class, unsigned access, Text *json) {
    if (class->super && !access) add_fields(entry, count, class->super, access, json);
    for (const Field *field = class->fields; field < class->fields + class->field_count; field++) {
        if ((field->access & ACC_STATIC) != access) continue;
        json_put(json, "[");
        json_utf8(json, symbol_utf8(field->name));
        json_string(json, descriptor_type_name(field->descriptor->text));
        json_put(json, "%u,%u]", field->offset, 1u << object_model.element_shift[field->kind]);
        if (*count == MOST_VALUES) continue;
        entry->fields[entry->field_count + entry->static_count] = field;
        ++*count;
    }
}

const Entry *catalog_class(Catalog *catalog, const Class *class) {
    Entry *entry = catalog_find(catalog, class);
    if (entry) return entry;
    entry = add_entry(catalog, class, class, catalog->class_count++);
    entry->fields = ARENA_NEW_ARRAY(&catalog->arena, const Field *, 2 * MOST_VALUES);
    Text *json = &catalog->classes;
    json_put(json, "{\"name\":");
    json_string(json, class_type_name(class));
    json_put(json, "\"isOwn\":%d", aim_owns(class));
    if (class_is_array(class))
        json_put(json, "\"base\":%u,\"stride\":%u", array_base(class->element_kind),
                 1u << object_model.element_shift[class->element_kind]);
    json_put(json, "\"fields\":[");
    add_fields(entry, &entry->field_count, class, 0, json);
    text_append(json, "],\"statics\":[");
    add_fields(entry, &entry->static_count, class, ACC_STATIC, json);
    text_append(json, "]}");
    return entry;
}

// Methods.

static void describe_constant(Text *text, const ClassFile *file, unsigned index) {
    switch (constant_tag(file, index)) {
    case CONSTANT_INTEGER: return text_format(text, "%d", (int32_t)constant_bits32(file, index));
    case CONSTANT_LONG: return text_format(text, "%ld", (long)constant_bits64(file, index));
    case CONSTANT_FLOAT: return text_format(text, "%.7g", (double)(Value){constant_bits32(file, index)}.as_float);
    case CONSTANT_DOUBLE: return text_format(text, "%.15g", (Value){constant_bits64(file, index)}.as_double);
    case CONSTANT_CLASS:
    case CONSTANT_METHOD_TYPE: return text_format(text, "%.*s", UTF8_ARGUMENTS(constant_text(file, index)));
    case CONSTANT_STRING: {
        Utf8 string = constant_text(file, index);
        size_t length = MINIMUM(string.length, LONGEST_CONSTANT);
        while (length < string.length && (string.bytes[length] & 0xc0) == 0x80) length++;
        return text_format(text, "\"%.*s%s\"", (int)length, string.bytes, length < string.length ? "..." : "");
    }
    case CONSTANT_FIELD:
    case CONSTANT_METHOD:
    case CONSTANT_INTERFACE_METHOD:
        text_format(text, "%.*s.", UTF8_ARGUMENTS(constant_text(file, constant_first(file, index))));
        __attribute__((fallthrough));
    case CONSTANT_DYNAMIC:
    case CONSTANT_INVOKE_DYNAMIC: return text_format(text, "%.*s", UTF8_ARGUMENTS(constant_name(file, index)));
    default: return text_format(text, "#%u", index);
    }
}

static bool names_constant(Opcode opcode) {
    return (opcode >= OP_LDC && opcode <= OP_LDC2_W) || (opcode >= OP_GETSTATIC && opcode <= OP_NEW) ||
           opcode == OP_ANEWARRAY || opcode == OP_CHECKCAST || opcode == OP_INSTANCEOF || opcode == OP_MULTIANEWARRAY;
}

static bool names_local(Opcode opcode) {
    return opcode_has(opcode, OPCODE_LOADS | OPCODE_STORES) || opcode == OP_IINC || opcode == OP_RET;
}

static void describe_operands(Text *text, const MethodBody *body, unsigned bci) {
    const uint8_t *code = body->code;
    Opcode opcode = bytecode_opcode(code, bci);
    if (names_constant(opcode)) describe_constant(text, body->file, bytecode_constant(code, bci));
    if (names_local(opcode) && bytecode_length(code, bci) > 1) text_format(text, "%u", bytecode_local(code, bci));
    if (opcode == OP_IINC) text_format(text, ", %+d", bytecode_increment(code, bci));
    if (opcode == OP_BIPUSH) text_format(text, "%d", (int8_t)code[bci + 1]);
    if (opcode == OP_SIPUSH) text_format(text, "%d", (int16_t)read_u2(code + bci + 1));
    if (opcode == OP_NEWARRAY) text_append(text, kind_name((Kind)code[bci + 1]));
    Jumps jumps = jumps_at(code, bci);
    if (jumps.table.count) text_format(text, "%u cases, else ", jumps.table.count);
    if (jumps.count) text_format(text, "to %u", jump_target(&jumps, 0));
}

// [bci, line, mnemonic, operands, slots popped, slots pushed, local or -1]
static void append_code(Text *json, const MethodBody *body) {
    json_put(json, "\"code\":[");
    for (unsigned bci = 0; bci < body->code_length; bci += bytecode_length(body->code, bci)) {
        Opcode opcode = bytecode_opcode(body->code, bci);
        SCOPED_TEXT(operands);
        describe_operands(&operands, body, bci);
        StackEffect effect = stack_effect(body, bci);
        json_put(json, "[%u,%d,\"%s\"", bci, body_line_number(body, bci), opcode_name(opcode));
        json_string(json, text_string(&operands));
        json_put(json, "%u,%u,%d]", effect.pops, effect.pushes,
                 names_local(opcode) ? (int)bytecode_local(body->code, bci) : -1);
    }
    text_append_char(json, ']');
}

// [slot, first bci, end, name, descriptor], from the rows of JVMS 4.7.13.
static void append_variables(Text *json, const MethodBody *body) {
    Attribute table = attribute_find(body->file, body_attributes(body), ATTRIBUTE_LOCAL_VARIABLE_TABLE);
    json_put(json, "\"variables\":[");
    for (uint32_t at = 2; table.data && at + VARIABLE_ROW_SIZE <= table.length; at += VARIABLE_ROW_SIZE) {
        const uint8_t *row = table.data + at;
        unsigned name = read_u2(row + 4), descriptor = read_u2(row + 6);
        if (constant_tag(body->file, name) != CONSTANT_UTF8 || constant_tag(body->file, descriptor) != CONSTANT_UTF8)
            continue;
        json_put(json, "[%u,%u,%u", read_u2(row + 8), read_u2(row), read_u2(row) + read_u2(row + 2));
        json_utf8(json, constant_utf8(body->file, name));
        json_utf8(json, constant_utf8(body->file, descriptor));
        text_append_char(json, ']');
    }
    text_append_char(json, ']');
}

static int source_of(Catalog *catalog, const Class *class) {
    SCOPED_TEXT(path);
    source_append_path(&path, class);
    if (!path.length) return -1;
    VECTOR_FOR_EACH (each, &catalog->sources)
        if (strcmp(*each, path.bytes) == 0) return (int)(each - catalog->sources.items);
    VECTOR_PUSH(&catalog->sources, memory_duplicate_string(MEMORY_OTHER, path.bytes));
    return (int)catalog->sources.count - 1;
}

Entry *catalog_method(Catalog *catalog, const Method *method) {
    Entry *entry = catalog_find(catalog, method);
    if (entry) return entry;
    entry = add_entry(catalog, method, method->holder, catalog->method_count++);
    if (aim_covers(method)) entry->repeats = ARENA_NEW_ARRAY(&catalog->arena, uint32_t, method->code_length);
    Text *json = &catalog->methods;
    json_put(json, "{\"holder\":");
    json_string(json, class_external_name(method->holder));
    json_put(json, "\"name\":");
    json_utf8(json, symbol_utf8(method->name));
    json_put(json, "\"descriptor\":");
    json_utf8(json, symbol_utf8(method->descriptor));
    json_put(json, "\"isStatic\":%d,\"locals\":%u,\"stack\":%u,\"frameSize\":%u,\"source\":%d",
             !!(method->access & ACC_STATIC), method->max_locals, method->max_stack, method->frame_size,
             source_of(catalog, method->holder));
    MethodBody body = method_body(method);
    append_code(json, &body);
    append_variables(json, &body);
    text_append_char(json, '}');
    return entry;
}

void catalog_append(const Catalog *catalog, Text *json) {
    json_list(json, "classes", &catalog->classes);
    json_list(json, "methods", &catalog->methods);
    json_put(json, "\"sources\":[");
    VECTOR_FOR_EACH (path, &catalog->sources) {
        json_put(json, "{\"path\":");
        json_string(json, *path);
        SCOPED_TEXT(text);
        if (source_read(*path, &text)) {
            json_put(json, "\"text\":");
            json_utf8(json, (Utf8){text_string(&text), text.length});
        }
        text_append_char(json, '}');
    }
    text_append_char(json, ']');
}

void catalog_free(Catalog *catalog) {
    HASH_TABLE_FOR_EACH (entry, &catalog->entries) root_free(((Entry *)entry->value)->mirror);
    hash_table_free(&catalog->entries);
    VECTOR_FOR_EACH (path, &catalog->sources) memory_free(MEMORY_OTHER, *path);
    VECTOR_FREE(&catalog->sources);
    text_free(&catalog->classes);
    text_free(&catalog->methods);
    arena_free(&catalog->arena);
}
