// ObjectMethods, which gives a record its equals, hashCode and toString; and SwitchBootstraps.typeSwitch.
#include "model/members.h"
#include "runtime/bootstraps.h"
#include "runtime/boxing.h"
#include "runtime/exceptions.h"
#include "runtime/java_call.h"
#include "runtime/loading.h"
#include "runtime/resolution.h"
#include "runtime/strings.h"

#define OBJECT "Ljava/lang/Object;"
#define BUILDER "java/lang/StringBuilder"

// Records.

enum { ARGUMENT_RECORD, ARGUMENT_NAMES, ARGUMENT_FIRST_GETTER };

typedef struct Components {
    const Field **fields;
    unsigned count;
} Components;

// Each getter must read a field of the caller, which is the record.
static bool read_components(StandardSite *site, Components *components) {
    Class *record = site->caller;
    const ClassFile *file = record->file;
    if (site_argument(site, ARGUMENT_RECORD, CONSTANT_CLASS) != file->this_class ||
        !site_argument(site, ARGUMENT_NAMES, CONSTANT_STRING))
        return false;
    components->count = site->arguments.count - ARGUMENT_FIRST_GETTER;
    components->fields = ARENA_NEW_ARRAY(&site->arena, const Field *, components->count);
    for (unsigned index = 0; index < components->count; index++) {
        unsigned handle = site_argument(site, ARGUMENT_FIRST_GETTER + index, CONSTANT_METHOD_HANDLE);
        if (!handle || constant_handle_kind(file, handle) != REF_GET_FIELD) return false;
        unsigned member = constant_handle_member(file, handle);
        if (constant_first(file, member) != file->this_class) return false;
        const Field *field = class_declared_field(record, realm_name_symbol(record->realm, file, member),
                                                  realm_descriptor_symbol(record->realm, file, member));
        if (!field || field->access & ACC_STATIC) return false;
        components->fields[index] = field;
    }
    return true;
}

static void write_component(ClassWriter *writer, unsigned local, const Field *field) {
    write_load(writer, KIND_REFERENCE, local);
    write_field_access(writer, OP_GETFIELD, field->holder->name->text, field->name->text, field->descriptor->text);
}

// Returns `result` unless the branch is taken.
static void write_exit_unless(ClassWriter *writer, Opcode branch_opcode, int result) {
    size_t branch = write_branch(writer, branch_opcode);
    write_integer(writer, result);
    write_return(writer, KIND_INT);
    write_target(writer, branch);
}

// From the last component to the first, as the class library compares them.
static void write_equals(StandardSite *site, Components components) {
    ClassWriter *writer = &site->writer;
    write_load(writer, KIND_REFERENCE, 0);
    write_load(writer, KIND_REFERENCE, 1);
    write_exit_unless(writer, OP_IF_ACMPNE, true);
    write_load(writer, KIND_REFERENCE, 1);
    write_type_instruction(writer, OP_INSTANCEOF, site->caller->name->text);
    write_exit_unless(writer, OP_IFNE, false);
    write_load(writer, KIND_REFERENCE, 1);
    write_type_instruction(writer, OP_CHECKCAST, site->caller->name->text);
    write_store(writer, KIND_REFERENCE, 1);
    for (unsigned index = components.count; index-- > 0;) {
        const Field *field = components.fields[index];
        write_component(writer, 0, field);
        write_component(writer, 1, field);
        Opcode if_equal = OP_IFEQ;
        switch (field->kind) {
        case KIND_REFERENCE:
            write_call(writer, OP_INVOKESTATIC, "java/util/Objects", "equals", "(" OBJECT OBJECT ")Z");
            if_equal = OP_IFNE;
            break;
        case KIND_FLOAT: write_call(writer, OP_INVOKESTATIC, "java/lang/Float", "compare", "(FF)I"); break;
        case KIND_DOUBLE: write_call(writer, OP_INVOKESTATIC, "java/lang/Double", "compare", "(DD)I"); break;
        case KIND_LONG: write_instruction(writer, OP_LCMP); break;
        default: if_equal = OP_IF_ICMPEQ;
        }
        write_exit_unless(writer, if_equal, false);
    }
    write_integer(writer, true);
}

static void write_hash_code(StandardSite *site, Components components) {
    ClassWriter *writer = &site->writer;
    write_integer(writer, 0);
    for (unsigned index = 0; index < components.count; index++) {
        const Field *field = components.fields[index];
        write_integer(writer, 31);
        write_instruction(writer, OP_IMUL);
        write_component(writer, 0, field);
        if (field->kind == KIND_REFERENCE)
            write_call(writer, OP_INVOKESTATIC, "java/util/Objects", "hashCode", "(" OBJECT ")I");
        else
            write_call(writer, OP_INVOKESTATIC, known_class_name(wrapper_class(field->kind)), "hashCode",
                       arena_format(&site->arena, "(%s)I", field->descriptor->text));
        write_instruction(writer, OP_IADD);
    }
}

static void write_append(StandardSite *site, const char *type) {
    write_call(&site->writer, OP_INVOKEVIRTUAL, BUILDER, "append",
               arena_format(&site->arena, "(%s)L" BUILDER ";", type));
}

// Appends the text, and empties it.
static void write_append_text(StandardSite *site, Text *text) {
    write_string(&site->writer, (Utf8){text->bytes, text->length});
    write_append(site, "Ljava/lang/String;");
    text_truncate(text, 0);
}

static bool append_simple_name(Thread *thread, Text *text, const Class *class) {
    Method *method = known_method(thread, CALL_CLASS_GET_SIMPLE_NAME);
    Object *string = method ? JAVA_CALL(thread, method, value_object(class_mirror(class))).as_object : NULL;
    if (has_exception(thread)) return false;
    char *name = string_to_c(string);
    text_append(text, name);
    string_free_c(name);
    return true;
}

// False unless the names, which are joined by semicolons, are those of the fields.
static bool write_to_string(StandardSite *site, Components components) {
    SCOPED_TEXT(names);
    SCOPED_TEXT(text);
    if (!append_simple_name(site->thread, &text, site->caller)) return false;
    text_append_char(&text, '[');
    write_type_instruction(&site->writer, OP_NEW, BUILDER);
    write_instruction(&site->writer, OP_DUP);
    write_call(&site->writer, OP_INVOKESPECIAL, BUILDER, "<init>", "()V");
    for (unsigned index = 0; index < components.count; index++) {
        const Field *field = components.fields[index];
        text_format(&names, index ? ";%s" : "%s", field->name->text);
        text_format(&text, index ? ", %s=" : "%s=", field->name->text);
        write_append_text(site, &text);
        write_component(&site->writer, 0, field);
        bool is_small = field->kind == KIND_BYTE || field->kind == KIND_SHORT;
        write_append(site, field->kind == KIND_REFERENCE ? OBJECT : is_small ? "I" : field->descriptor->text);
    }
    text_append_char(&text, ']');
    write_append_text(site, &text);
    write_call(&site->writer, OP_INVOKEVIRTUAL, BUILDER, "toString", "()Ljava/lang/String;");
    Utf8 given = constant_text(site->caller->file, site_argument(site, ARGUMENT_NAMES, CONSTANT_STRING));
    return utf8_same(given, (Utf8){text_string(&names), names.length});
}

// Whether the site has that name, and a descriptor of the record and then `rest`.
static bool is_record_method(StandardSite *site, const char *name, const char *rest) {
    return strcmp(site->name, name) == 0 &&
           strcmp(site->signature.descriptor, arena_format(&site->arena, "(L%s;%s", site->caller->name->text, rest)) ==
               0;
}

bool link_record_method(StandardSite *site) {
    Components components;
    if (!read_components(site, &components)) return false;
    site_begin_helper(site, "$$RecordMethod");
    if (is_record_method(site, "equals", OBJECT ")Z"))
        write_equals(site, components);
    else if (is_record_method(site, "hashCode", ")I"))
        write_hash_code(site, components);
    else if (!is_record_method(site, "toString", ")Ljava/lang/String;") || !write_to_string(site, components))
        return false;
    write_return(&site->writer, site->signature.result.kind);
    return site_define_invoker(site, site->caller, site->signature.descriptor, 4, site->signature.slots);
}

// Switches.

// Leaves whether the selector matches the label. False for a label that is neither a class nor a string.
static bool write_label_test(StandardSite *site, unsigned position) {
    ClassWriter *writer = &site->writer;
    unsigned string = site_argument(site, position, CONSTANT_STRING),
             class = site_argument(site, position, CONSTANT_CLASS);
    if (string) {
        write_string(writer, constant_text(site->caller->file, string));
        write_load(writer, KIND_REFERENCE, 0);
        write_call(writer, OP_INVOKEVIRTUAL, "java/lang/String", "equals", "(" OBJECT ")Z");
        return true;
    }
    const Class *type = class ? resolve_class(site->thread, site->caller, class) : NULL;
    if (!type) return false;
    write_load(writer, KIND_REFERENCE, 0);
    write_type_instruction(writer, OP_INSTANCEOF, type->name->text);
    return true;
}

// (selector, first label to try) gives -1 for null, else the first label that matches, else the number of labels.
bool link_type_switch(StandardSite *site) {
    enum { MOST_LABELS = 1000 };
    const Signature *signature = &site->signature;
    int count = (int)site->arguments.count;
    if (signature->count != 2 || !signature->parameters[0].class || signature->parameters[1].kind != KIND_INT ||
        signature->result.kind != KIND_INT || count > MOST_LABELS)
        return false;
    ClassWriter *writer = &site->writer;
    site_begin_helper(site, "$$TypeSwitch");
    write_load(writer, KIND_INT, 1);
    write_integer(writer, count + 1);
    write_call(writer, OP_INVOKESTATIC, "java/util/Objects", "checkIndex", "(II)I");
    write_instruction(writer, OP_POP);
    write_load(writer, KIND_REFERENCE, 0);
    write_exit_unless(writer, OP_IFNONNULL, -1);
    for (int label = 0; label < count; label++) {
        if (!write_label_test(site, (unsigned)label)) return false;
        size_t mismatch = write_branch(writer, OP_IFEQ);
        write_load(writer, KIND_INT, 1);
        write_integer(writer, label);
        write_exit_unless(writer, OP_IF_ICMPGT, label);
        write_target(writer, mismatch);
    }
    write_integer(writer, count);
    write_return(writer, KIND_INT);
    return site_define_invoker(site, site->caller, signature->descriptor, 2, 2);
}
