// What agents may ask about classes, fields and methods.
#include "classfile/packing.h"
#include "code/profile.h"
#include "jvmti/environment.h"
#include "model/method_body.h"
#include "runtime/monitor.h"

// These declare `class`, `field` and `method`. The last is as the newest class file describes it.
#define WITH_CLASS(mirror) \
    Class *class;          \
    TRY(class_of(mirror, &class))
#define WITH_FIELD(mirror, id)    \
    WITH_CLASS(mirror);           \
    Field *field = (Field *)(id); \
    FAIL_IF(!class || !field || (uintptr_t)field > INT32_MAX, INVALID_FIELDID)
#define WITH_METHOD(id)          \
    Method *method;              \
    TRY(method_of(id, &method)); \
    method = method_described(method)
#define NOT_NATIVE(method) FAIL_IF((method)->access &ACC_NATIVE, NATIVE_METHOD)
#define GIVE(pointer, value) (*(pointer) = (value), DONE)

static const ClassFile *file_of(const Class *class) { return class ? class_newest(class)->file : NULL; }

static char *generic_signature(const ClassFile *file, Attributes attributes) {
    unsigned index = attribute_index(file, attributes, ATTRIBUTE_SIGNATURE);
    return index ? agent_text(constant_utf8(file, index)) : NULL;
}

static bool is_synthetic(const ClassFile *file, Member member) {
    return member.access & ACC_SYNTHETIC || attribute_find(file, member.attributes, ATTRIBUTE_SYNTHETIC).data;
}

// Classes.

typedef struct ClassList {
    Thread *thread;
    References mirrors;
} ClassList;

static void list_with_arrays(void *first, void *context) {
    ClassList *list = context;
    for (const Class *class = first; class; class = class->array_class)
        VECTOR_PUSH(&list->mirrors, local_class(list->thread, class));
}

FUNCTION(GetLoadedClasses, jint *count, jclass **classes) {
    ENTER(LIVE);
    NOT_NULL(count && classes);
    References mirrors = {.category = MEMORY_JNI};
    STOPPED_WORLD(thread);
    FOR_EACH_CLASS (class) VECTOR_PUSH(&mirrors, local_class(thread, class));
    return give_references(&mirrors, count, classes);
}

FUNCTION(GetClassLoaderClasses, jobject loader, jint *count, jclass **classes) {
    ENTER(LIVE);
    NOT_NULL(count && classes);
    FAIL_IF(object_of(loader) && !is_instance(object_of(loader), KNOWN_CLASS_LOADER), INVALID_OBJECT);
    ClassList list = {thread, {.category = MEMORY_JNI}};
    STOPPED_WORLD(thread);
    name_table_for_each(&loader_of(object_of(loader))->classes, list_with_arrays, &list);
    for (Kind kind = KIND_BOOLEAN; kind <= KIND_LONG; kind++) list_with_arrays(known_array_classes[kind], &list);
    return give_references(&list.mirrors, count, classes);
}

FUNCTION(GetClassSignature, jclass mirror, char **signature, char **generic) {
    ENTER(STARTED);
    WITH_CLASS(mirror);
    const ClassFile *file = file_of(class);
    if (generic) *generic = file ? generic_signature(file, class_file_attributes(file)) : NULL;
    if (!signature) return DONE;
    if (!class) return GIVE(signature, memory_format(MEMORY_JNI, "%c", kind_letter(mirror_kind(object_of(mirror)))));
    *signature = memory_format(MEMORY_JNI, file ? "L%s;" : "%s", class->name->text);
    if (class_innermost(class)->flags & CLASS_HIDDEN) *strrchr(*signature, '+') = '.';
    return DONE;
}

FUNCTION(GetClassStatus, jclass mirror, jint *status) {
    ENTER(STARTED);
    WITH_CLASS(mirror);
    NOT_NULL(status);
    if (!class || class_is_array(class))
        return GIVE(status, class ? JVMTI_CLASS_STATUS_ARRAY : JVMTI_CLASS_STATUS_PRIMITIVE);
    return GIVE(status, (class_is_linked(class) ? JVMTI_CLASS_STATUS_VERIFIED | JVMTI_CLASS_STATUS_PREPARED : 0) |
                            (class_is_initialized(class) ? JVMTI_CLASS_STATUS_INITIALIZED : 0) |
                            (class->state == CLASS_FAILED ? JVMTI_CLASS_STATUS_ERROR : 0));
}

FUNCTION(GetSourceFileName, jclass mirror, char **name) {
    ENTER(STARTED);
    REQUIRE(can_get_source_file_name);
    WITH_CLASS(mirror);
    NOT_NULL(name);
    const ClassFile *file = file_of(class);
    unsigned index = file ? attribute_index(file, class_file_attributes(file), ATTRIBUTE_SOURCE_FILE) : 0;
    FAIL_IF(!index, ABSENT_INFORMATION);
    return GIVE(name, agent_text(constant_utf8(file, index)));
}

FUNCTION(GetSourceDebugExtension, jclass mirror, char **extension) {
    ENTER(STARTED);
    REQUIRE(can_get_source_debug_extension);
    WITH_CLASS(mirror);
    NOT_NULL(extension);
    const ClassFile *file = file_of(class);
    FAIL_IF(!file, ABSENT_INFORMATION);
    Attribute attribute = attribute_find(file, class_file_attributes(file), ATTRIBUTE_SOURCE_DEBUG_EXTENSION);
    FAIL_IF(!attribute.data, ABSENT_INFORMATION);
    return GIVE(extension, agent_duplicate(attribute.data, attribute.length));
}

FUNCTION(GetClassModifiers, jclass mirror, jint *modifiers) {
    ENTER(STARTED);
    WITH_CLASS(mirror);
    NOT_NULL(modifiers);
    return GIVE(modifiers, KNOWN_FIELD(uint16_t, object_of(mirror), OFFSET_CLASS_MODIFIERS) |
                               (file_of(class) ? class->access & ACC_SUPER : 0));
}

static jvmtiError check_prepared(const Class *class) {
    FAIL_IF(class && !class_is_linked(class), CLASS_NOT_PREPARED);
    return DONE;
}

FUNCTION(GetClassMethods, jclass mirror, jint *count, jmethodID **methods) {
    ENTER(STARTED);
    WITH_CLASS(mirror);
    NOT_NULL(count && methods);
    TRY(check_prepared(class));
    *count = file_of(class) ? class->method_count : 0;
    *methods = AGENT_NEW_ARRAY(jmethodID, *count);
    for (jint index = 0; index < *count; index++)
        (*methods)[index] = (jmethodID)method_origin(&class_newest(class)->methods[index]);
    return DONE;
}

FUNCTION(GetClassFields, jclass mirror, jint *count, jfieldID **fields) {
    ENTER(STARTED);
    WITH_CLASS(mirror);
    NOT_NULL(count && fields);
    TRY(check_prepared(class));
    *count = file_of(class) ? class->file->field_count : 0;
    *fields = AGENT_NEW_ARRAY(jfieldID, *count);
    for (jint index = 0; index < *count; index++) (*fields)[index] = (jfieldID) & class->fields[index];
    return DONE;
}

FUNCTION(GetImplementedInterfaces, jclass mirror, jint *count, jclass **interfaces) {
    ENTER(STARTED);
    WITH_CLASS(mirror);
    NOT_NULL(count && interfaces);
    TRY(check_prepared(class));
    References mirrors = {.category = MEMORY_JNI};
    for (unsigned index = 0; file_of(class) && index < class->interface_count; index++)
        VECTOR_PUSH(&mirrors, local_class(thread, class->interfaces[index]));
    return give_references(&mirrors, count, interfaces);
}

FUNCTION(GetClassVersionNumbers, jclass mirror, jint *minor, jint *major) {
    ENTER(STARTED);
    WITH_CLASS(mirror);
    NOT_NULL(minor && major);
    FAIL_IF(!file_of(class), ABSENT_INFORMATION);
    *minor = file_of(class)->minor_version;
    return GIVE(major, file_of(class)->major_version);
}

FUNCTION(GetConstantPool, jclass mirror, jint *count, jint *size, unsigned char **bytes) {
    enum { POOL_OFFSET = 10, BEFORE_INTERFACES = 8 };
    ENTER(STARTED);
    REQUIRE(can_get_constant_pool);
    WITH_CLASS(mirror);
    NOT_NULL(count && size && bytes);
    const ClassFile *file = file_of(class);
    FAIL_IF(!file, ABSENT_INFORMATION);
    SCOPED_TEXT(original);
    class_file_original(file, &original);
    size_t after_pool = file->size - file->interfaces_offset + BEFORE_INTERFACES;
    *size = (jint)(original.length - POOL_OFFSET - after_pool);
    *count = file->constant_count;
    return GIVE(bytes, agent_duplicate(original.bytes + POOL_OFFSET, (size_t)*size));
}

// Defines a function that gives one value about a class, a field or a method.
#define ANSWER(name, subject, type, value, ...) \
    FUNCTION(name, __VA_ARGS__, type *answer) { \
        ENTER(STARTED);                         \
        subject;                                \
        NOT_NULL(answer);                       \
        return GIVE(answer, value);             \
    }
#define CLASS_ANSWER(name, type, value) ANSWER(name, WITH_CLASS(mirror), type, value, jclass mirror)
#define FIELD_ANSWER(name, type, value) ANSWER(name, WITH_FIELD(mirror, id), type, value, jclass mirror, jfieldID id)
#define METHOD_ANSWER(name, type, value) ANSWER(name, WITH_METHOD(id), type, value, jmethodID id)

CLASS_ANSWER(IsInterface, jboolean, class &&class_is_interface(class))
CLASS_ANSWER(IsArrayClass, jboolean, class &&class_is_array(class))
CLASS_ANSWER(GetClassLoader, jobject, class ? local(thread, handle_get(class->loader->object)) : NULL)

// Objects.

#define WITH_OBJECT FAIL_IF(!object_of(object), INVALID_OBJECT)
ANSWER(GetObjectSize, WITH_OBJECT, jlong, (jlong)object_size(object_of(object)), jobject object)
ANSWER(GetObjectHashCode, WITH_OBJECT, jint, identity_hash(thread, object_of(object)), jobject object)

// Fields.

static Member member_of_field(const Field *field) {
    return class_file_field(file_of(field->holder), (unsigned)(field - field->holder->fields));
}

FUNCTION(GetFieldName, jclass mirror, jfieldID id, char **name, char **signature, char **generic) {
    ENTER(STARTED);
    WITH_FIELD(mirror, id);
    if (name) *name = agent_text(symbol_utf8(field->name));
    if (signature) *signature = agent_text(symbol_utf8(field->descriptor));
    if (generic) *generic = generic_signature(file_of(field->holder), member_of_field(field).attributes);
    return DONE;
}

FIELD_ANSWER(GetFieldDeclaringClass, jclass, local_class(thread, field->holder))
FIELD_ANSWER(GetFieldModifiers, jint, field->access &FIELD_MODIFIERS)
ANSWER(IsFieldSynthetic, REQUIRE(can_get_synthetic_attribute);
       WITH_FIELD(mirror, id), jboolean, is_synthetic(file_of(field->holder), member_of_field(field)), jclass mirror,
       jfieldID id)

// Methods.

static bool is_in_file(const Method *method) { return !(method->flags & METHOD_VM_MADE); }

static Member member_of_method(const Method *method) {
    return class_file_method(method->holder->file, method_index(method));
}

FUNCTION(GetMethodName, jmethodID id, char **name, char **signature, char **generic) {
    ENTER(STARTED);
    WITH_METHOD(id);
    if (name) *name = agent_text(symbol_utf8(method->name));
    if (signature) *signature = agent_text(symbol_utf8(method->descriptor));
    if (generic)
        *generic =
            is_in_file(method) ? generic_signature(method->holder->file, member_of_method(method).attributes) : NULL;
    return DONE;
}

METHOD_ANSWER(GetMethodDeclaringClass, jclass, local_class(thread, method->holder))
METHOD_ANSWER(GetMethodModifiers, jint, method->access &METHOD_MODIFIERS)
METHOD_ANSWER(IsMethodNative, jboolean, (method->access & ACC_NATIVE) != 0)
METHOD_ANSWER(IsMethodObsolete, jboolean, (method->flags & METHOD_SUPERSEDED) != 0)
ANSWER(GetMaxLocals, WITH_METHOD(id); NOT_NATIVE(method), jint, method->max_locals, jmethodID id)
ANSWER(GetArgumentsSize, WITH_METHOD(id); NOT_NATIVE(method), jint, method->argument_slots, jmethodID id)
ANSWER(IsMethodSynthetic, REQUIRE(can_get_synthetic_attribute);
       WITH_METHOD(id), jboolean, !is_in_file(method) || is_synthetic(method->holder->file, member_of_method(method)),
       jmethodID id)

FUNCTION(GetMethodLocation, jmethodID id, jlocation *start, jlocation *end) {
    ENTER(STARTED);
    WITH_METHOD(id);
    NOT_NATIVE(method);
    NOT_NULL(start && end);
    *start = method->code_length ? 0 : -1;
    return GIVE(end, method->code_length - 1);
}

FUNCTION(GetBytecodes, jmethodID id, jint *length, unsigned char **bytes) {
    ENTER(STARTED);
    REQUIRE(can_get_bytecodes);
    WITH_METHOD(id);
    NOT_NATIVE(method);
    NOT_NULL(length && bytes);
    *length = method->code_length;
    return GIVE(bytes, agent_duplicate(method->code, method->code_length));
}

typedef VECTOR(const uint8_t *) Rows;

// A body may have any number of each table. False if it has none.
static bool gather_rows(const Method *method, AttributeName name, size_t row_size, Rows *rows) {
    if (!is_in_file(method) || !method->code_length) return false;
    MethodBody body = method_body(method);
    const uint8_t *attribute = body_attributes(&body).start + 2;
    bool has_table = false;
    for (unsigned left = read_u2(attribute - 2); left; left--, attribute += 6 + read_u4(attribute + 2)) {
        if (attribute_name(body.file, read_u2(attribute)) != name) continue;
        has_table = true;
        for (unsigned row = 0; row < read_u2(attribute + 6); row++) VECTOR_PUSH(rows, attribute + 8 + row * row_size);
    }
    return has_table;
}

FUNCTION(GetLineNumberTable, jmethodID id, jint *count, jvmtiLineNumberEntry **table) {
    enum { ROW_SIZE = 4 };
    ENTER(STARTED);
    REQUIRE(can_get_line_numbers);
    WITH_METHOD(id);
    NOT_NATIVE(method);
    NOT_NULL(count && table);
    Rows rows = {.category = MEMORY_JNI};
    FAIL_IF(!gather_rows(method, ATTRIBUTE_LINE_NUMBER_TABLE, ROW_SIZE, &rows), ABSENT_INFORMATION);
    *table = AGENT_NEW_ARRAY(jvmtiLineNumberEntry, rows.count);
    *count = 0;
    VECTOR_FOR_EACH (row, &rows) (*table)[(*count)++] = (jvmtiLineNumberEntry){read_u2(*row), read_u2(*row + 2)};
    VECTOR_FREE(&rows);
    return DONE;
}

// The tables of a trusted class have not been checked.
static char *text_at(const ClassFile *file, const uint8_t *index) {
    return agent_text(constant_tag(file, read_u2(index)) == CONSTANT_UTF8 ? constant_utf8(file, read_u2(index))
                                                                          : UTF8(""));
}

// A compiler leaves the table out of a method that has no variables, so only the class as a whole can lack the names.
static bool names_variables(const Class *class) {
    for (const Method *method = class->methods; method < class->methods + class->method_count; method++) {
        if (!is_in_file(method) || !method->code_length) continue;
        MethodBody body = method_body(method);
        if (attribute_find(body.file, body_attributes(&body), ATTRIBUTE_LOCAL_VARIABLE_TABLE).data) return true;
    }
    return false;
}

FUNCTION(GetLocalVariableTable, jmethodID id, jint *count, jvmtiLocalVariableEntry **table) {
    enum { LENGTH = 2, NAME = 4, TYPE = 6, SLOT = 8, ROW_SIZE = 10 };
    ENTER(LIVE);
    REQUIRE(can_access_local_variables);
    WITH_METHOD(id);
    NOT_NATIVE(method);
    NOT_NULL(count && table);
    Rows rows = {.category = MEMORY_JNI}, generic_rows = {.category = MEMORY_JNI};
    bool has_table = gather_rows(method, ATTRIBUTE_LOCAL_VARIABLE_TABLE, ROW_SIZE, &rows);
    FAIL_IF(!has_table && !names_variables(method->holder), ABSENT_INFORMATION);
    gather_rows(method, ATTRIBUTE_LOCAL_VARIABLE_TYPE_TABLE, ROW_SIZE, &generic_rows);
    const ClassFile *file = method->holder->file;
    *table = AGENT_NEW_ARRAY(jvmtiLocalVariableEntry, rows.count);
    *count = 0;
    VECTOR_FOR_EACH (row, &rows) {
        jvmtiLocalVariableEntry *entry = &(*table)[(*count)++];
        *entry = (jvmtiLocalVariableEntry){
            read_u2(*row), read_u2(*row + LENGTH), text_at(file, *row + NAME), text_at(file, *row + TYPE),
            NULL,          read_u2(*row + SLOT)};
        VECTOR_FOR_EACH (generic, &generic_rows)
            if (!entry->generic_signature && memcmp(*generic, *row, NAME) == 0 &&
                read_u2(*generic + SLOT) == entry->slot)
                entry->generic_signature = text_at(file, *generic + TYPE);
    }
    VECTOR_FREE(&rows);
    VECTOR_FREE(&generic_rows);
    return DONE;
}

void class_functions_add(jvmtiInterface_1 *table) {
    // clang-format off
    ADD_FUNCTION(GetLoadedClasses) ADD_FUNCTION(GetClassLoaderClasses) ADD_FUNCTION(GetClassSignature)
    ADD_FUNCTION(GetClassStatus) ADD_FUNCTION(GetSourceFileName) ADD_FUNCTION(GetSourceDebugExtension)
    ADD_FUNCTION(GetClassModifiers) ADD_FUNCTION(GetClassMethods) ADD_FUNCTION(GetClassFields)
    ADD_FUNCTION(GetImplementedInterfaces) ADD_FUNCTION(GetClassVersionNumbers) ADD_FUNCTION(GetConstantPool)
    ADD_FUNCTION(IsInterface) ADD_FUNCTION(IsArrayClass) ADD_FUNCTION(GetClassLoader) ADD_FUNCTION(GetObjectSize)
    ADD_FUNCTION(GetObjectHashCode) ADD_FUNCTION(GetFieldName) ADD_FUNCTION(GetFieldDeclaringClass)
    ADD_FUNCTION(GetFieldModifiers) ADD_FUNCTION(IsFieldSynthetic) ADD_FUNCTION(GetMethodName)
    ADD_FUNCTION(GetMethodDeclaringClass) ADD_FUNCTION(GetMethodModifiers) ADD_FUNCTION(IsMethodNative)
    ADD_FUNCTION(IsMethodObsolete) ADD_FUNCTION(GetMaxLocals) ADD_FUNCTION(GetArgumentsSize)
    ADD_FUNCTION(IsMethodSynthetic) ADD_FUNCTION(GetMethodLocation) ADD_FUNCTION(GetBytecodes)
    ADD_FUNCTION(GetLineNumberTable) ADD_FUNCTION(GetLocalVariableTable)
    // clang-format on
}
