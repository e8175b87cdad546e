// No constructor of these objects runs: the VM fills their fields.
#include "runtime/reflection.h"

#include "base/symbol.h"
#include "base/text.h"
#include "classfile/annotations.h"
#include "classfile/descriptor.h"
#include "model/members.h"
#include "model/versions.h"
#include "runtime/allocation.h"
#include "runtime/boxing.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/known_fields.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/resolution.h"
#include "runtime/strings.h"

// Stores a part that has just been made. False if making it threw.
static bool fill(Thread *thread, Handle holder, KnownField field, Object *part) {
    known_store(holder, field, part);
    return !has_exception(thread);
}

Handle new_known_instance(Thread *thread, KnownClass known) {
    Class *class = known_class_initialized(thread, known);
    return class ? handle_new_or_null(thread, new_instance(thread, class)) : NULL;
}

Object *new_known_array(Thread *thread, KnownClass component, int32_t length) {
    Class *class = known_class(thread, component);
    return class ? new_array_of(thread, class, length) : NULL;
}

bool class_is_part_of_reflection(const Class *class) {
    return symbol_starts_with(class->name, "jdk/internal/reflect/") ||
           symbol_starts_with(class->name, "java/lang/reflect/");
}

Object *reflect_utf8(Thread *thread, Utf8 text) { return string_intern_utf8(thread, text.bytes, text.length); }

static unsigned lasting_index(unsigned index, void *version) { return class_lasting_index(version, index); }

Object *reflect_attribute(Thread *thread, const Class *class, Attributes attributes, AttributeName name) {
    Attribute attribute = attribute_find(class->file, attributes, name);
    Object *bytes = attribute.data ? new_byte_array_from(thread, attribute.data, attribute.length) : NULL;
    if (bytes && class->flags & CLASS_VERSION)
        annotations_renumber(array_data(bytes, KIND_BYTE), attribute.length, name, lasting_index, (void *)class);
    return bytes;
}

Object *reflect_signature(Thread *thread, const Class *class, Attributes attributes) {
    unsigned index = attribute_index(class->file, attributes, ATTRIBUTE_SIGNATURE);
    if (!index) return NULL;
    Utf8 text = constant_utf8(class->file, index);
    return string_from_utf8(thread, text.bytes, text.length);
}

Object *reflect_classes(Thread *thread, Class *const *classes, size_t count) {
    Object *array = new_known_array(thread, KNOWN_CLASS, (int32_t)count);
    for (size_t index = 0; array && index < count; index++) array_store(array, index, class_mirror(classes[index]));
    return array;
}

bool reflect_check_constant(Thread *thread, const ClassFile *file, unsigned index, uint32_t tags) {
    if (index == 0 || index >= file->constant_count)
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "Constant pool index out of bounds");
    else if (!(tags >> constant_tag(file, index) & 1))
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "Wrong type at constant pool index");
    else
        return true;
    return false;
}

Object *mirrors_of_parameters(Thread *thread, Loader *loader, const char **cursor) {
    HANDLE_SCOPE(thread);
    Handle mirrors =
        handle_new(thread, new_known_array(thread, KNOWN_CLASS, descriptor_summarize(*cursor).parameter_count));
    if (!*mirrors) return NULL;
    ++*cursor;
    for (size_t index = 0; **cursor != ')'; index++) {
        Object *mirror = mirror_load(thread, loader, cursor);
        if (!mirror) return NULL;
        array_store(*mirrors, index, mirror);
    }
    ++*cursor;
    return *mirrors;
}

static Object *mirrors_of_exceptions(Thread *thread, Class *holder, Attributes attributes) {
    HANDLE_SCOPE(thread);
    IndexList list = attribute_index_list(holder->file, attributes, ATTRIBUTE_EXCEPTIONS);
    Handle mirrors = handle_new(thread, new_known_array(thread, KNOWN_CLASS, (int32_t)list.count));
    if (!*mirrors) return NULL;
    for (unsigned position = 0; position < list.count; position++) {
        Class *class = resolve_class(thread, holder, index_list_at(list, position));
        if (!class) return NULL;
        array_store(*mirrors, position, class_mirror(class));
    }
    return *mirrors;
}

bool field_is_trusted_final(const Field *field) {
    return field->access & ACC_FINAL &&
           (field->access & ACC_STATIC || field->holder->flags & (CLASS_HIDDEN | CLASS_RECORD));
}

Object *reflect_field(Thread *thread, Field *field) {
    HANDLE_SCOPE(thread);
    Handle result = new_known_instance(thread, KNOWN_REFLECT_FIELD);
    if (!result) return NULL;
    Class *holder = class_newest(field->holder);
    unsigned slot = (unsigned)(field - holder->fields);
    Attributes attributes = class_file_field(holder->file, slot).attributes;
    const char *type = field->descriptor->text;

    known_store(result, OFFSET_REFLECT_FIELD_CLAZZ, class_mirror(holder));
    KNOWN_FIELD(uint32_t, *result, OFFSET_REFLECT_FIELD_SLOT) = slot;
    KNOWN_FIELD(int32_t, *result, OFFSET_REFLECT_FIELD_MODIFIERS) = field->access & FIELD_MODIFIERS;
    KNOWN_FIELD(bool, *result, OFFSET_REFLECT_FIELD_TRUSTED_FINAL) = field_is_trusted_final(field);
    bool complete =
        fill(thread, result, OFFSET_REFLECT_FIELD_NAME, string_intern_symbol(thread, field->name)) &&
        fill(thread, result, OFFSET_REFLECT_FIELD_TYPE, mirror_load(thread, holder->loader, &type)) &&
        fill(thread, result, OFFSET_REFLECT_FIELD_SIGNATURE, reflect_signature(thread, holder, attributes)) &&
        fill(thread, result, OFFSET_REFLECT_FIELD_ANNOTATIONS,
             reflect_attribute(thread, holder, attributes, ATTRIBUTE_ANNOTATIONS));
    return complete ? *result : NULL;
}

// Method and Constructor each declare these fields.
typedef struct ExecutableLayout {
    KnownClass class;
    KnownField clazz, slot, modifiers, parameter_types, exception_types, signature, annotations, parameter_annotations;
} ExecutableLayout;

#define EXECUTABLE_LAYOUT(name)       \
    {KNOWN_##name,                    \
     OFFSET_##name##_CLAZZ,           \
     OFFSET_##name##_SLOT,            \
     OFFSET_##name##_MODIFIERS,       \
     OFFSET_##name##_PARAMETER_TYPES, \
     OFFSET_##name##_EXCEPTION_TYPES, \
     OFFSET_##name##_SIGNATURE,       \
     OFFSET_##name##_ANNOTATIONS,     \
     OFFSET_##name##_PARAMETER_ANNOTATIONS}
static const ExecutableLayout method_layout = EXECUTABLE_LAYOUT(REFLECT_METHOD);
static const ExecutableLayout constructor_layout = EXECUTABLE_LAYOUT(REFLECT_CONSTRUCTOR);

Object *reflect_method(Thread *thread, Method *method) {
    HANDLE_SCOPE(thread);
    const ExecutableLayout *layout = method_is_constructor(method) ? &constructor_layout : &method_layout;
    Handle result = new_known_instance(thread, layout->class);
    if (!result) return NULL;
    const Method *newest = method_newest(method);
    Class *holder = newest->holder;
    Attributes attributes = class_file_method(holder->file, method_index(newest)).attributes;
    const char *cursor = method->descriptor->text;

    known_store(result, layout->clazz, class_mirror(holder));
    KNOWN_FIELD(uint32_t, *result, layout->slot) = method_index(method_origin(method));
    KNOWN_FIELD(int32_t, *result, layout->modifiers) = method->access & METHOD_MODIFIERS;
    bool complete =
        fill(thread, result, layout->parameter_types, mirrors_of_parameters(thread, holder->loader, &cursor)) &&
        fill(thread, result, layout->exception_types, mirrors_of_exceptions(thread, holder, attributes)) &&
        fill(thread, result, layout->signature, reflect_signature(thread, holder, attributes)) &&
        fill(thread, result, layout->annotations,
             reflect_attribute(thread, holder, attributes, ATTRIBUTE_ANNOTATIONS)) &&
        fill(thread, result, layout->parameter_annotations,
             reflect_attribute(thread, holder, attributes, ATTRIBUTE_PARAMETER_ANNOTATIONS));
    if (complete && layout == &method_layout)
        complete =
            fill(thread, result, OFFSET_REFLECT_METHOD_NAME, string_intern_symbol(thread, method->name)) &&
            fill(thread, result, OFFSET_REFLECT_METHOD_RETURN_TYPE, mirror_load(thread, holder->loader, &cursor)) &&
            fill(thread, result, OFFSET_REFLECT_METHOD_ANNOTATION_DEFAULT,
                 reflect_attribute(thread, holder, attributes, ATTRIBUTE_ANNOTATION_DEFAULT));
    return complete ? *result : NULL;
}

static Object *reflect_accessor(Thread *thread, Class *record, const Symbol *name, Utf8 type) {
    SCOPED_TEXT(text);
    text_append(&text, "()");
    text_append_bytes(&text, type.bytes, type.length);
    const Symbol *descriptor = symbol_find(text.bytes, text.length);
    Method *accessor = descriptor ? class_lookup_method(class_origin(record), name, descriptor) : NULL;
    return accessor ? reflect_method(thread, accessor) : NULL;
}

Object *reflect_record_component(Thread *thread, Class *record, Member component) {
    HANDLE_SCOPE(thread);
    Handle result = new_known_instance(thread, KNOWN_RECORD_COMPONENT);
    if (!result) return NULL;
    const Symbol *name = realm_constant_symbol(record->realm, record->file, component.name);
    Utf8 type = constant_utf8(record->file, component.descriptor);
    const char *cursor = type.bytes;
    Attributes attributes = component.attributes;

    known_store(result, OFFSET_RECORD_COMPONENT_CLAZZ, class_mirror(record));
    bool complete =
        fill(thread, result, OFFSET_RECORD_COMPONENT_NAME, string_intern_symbol(thread, name)) &&
        fill(thread, result, OFFSET_RECORD_COMPONENT_TYPE, mirror_load(thread, record->loader, &cursor)) &&
        fill(thread, result, OFFSET_RECORD_COMPONENT_ACCESSOR, reflect_accessor(thread, record, name, type)) &&
        fill(thread, result, OFFSET_RECORD_COMPONENT_SIGNATURE, reflect_signature(thread, record, attributes)) &&
        fill(thread, result, OFFSET_RECORD_COMPONENT_ANNOTATIONS,
             reflect_attribute(thread, record, attributes, ATTRIBUTE_ANNOTATIONS)) &&
        fill(thread, result, OFFSET_RECORD_COMPONENT_TYPE_ANNOTATIONS,
             reflect_attribute(thread, record, attributes, ATTRIBUTE_TYPE_ANNOTATIONS));
    return complete ? *result : NULL;
}

Field *field_from_reflected(const Object *field) {
    Class *holder = class_from_mirror(known_load(field, OFFSET_REFLECT_FIELD_CLAZZ));
    return &holder->fields[KNOWN_FIELD(int32_t, field, OFFSET_REFLECT_FIELD_SLOT)];
}

static const ExecutableLayout *layout_of(const Object *executable) {
    return object_class(executable) == known_classes[KNOWN_REFLECT_METHOD] ? &method_layout : &constructor_layout;
}

Method *method_from_reflected(const Object *executable) {
    const ExecutableLayout *layout = layout_of(executable);
    Class *holder = class_from_mirror(known_load(executable, layout->clazz));
    return &holder->methods[KNOWN_FIELD(int32_t, executable, layout->slot)];
}

// Turns boxed arguments into slots. It reaches a safepoint only when it throws.
static bool unbox_arguments(Thread *thread, const Object *executable, const Object *arguments, Value *slots) {
    const Object *types = known_load(executable, layout_of(executable)->parameter_types);
    int32_t count = arguments ? array_length(arguments) : 0;
    if (count != array_length(types)) {
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "wrong number of arguments: %d expected: %d", count,
                  array_length(types));
        return false;
    }
    for (size_t index = 0; index < (size_t)count; index++) {
        const Object *type = array_load(types, index);
        Object *argument = array_load(arguments, index);
        Kind kind = mirror_kind(type);
        *slots = value_object(argument);
        bool fits = kind == KIND_REFERENCE
                        ? !argument || class_is_subtype(object_class(argument), class_from_mirror(type))
                        : value_widen(slots, unbox_value(argument, slots), kind);
        if (!fits) {
            throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, argument ? "argument type mismatch" : NULL);
            return false;
        }
        slots += kind_slots(kind);
    }
    return true;
}

// A null `receiver` is for a static method.
static Object *invoke(Thread *thread, Handle executable, Method *method, Handle receiver, Handle arguments) {
    Value slots[MAXIMUM_ARGUMENT_SLOTS];
    memset(slots, 0, method->argument_slots * sizeof *slots);
    if (receiver) slots[0] = value_object(*receiver);
    if (!unbox_arguments(thread, *executable, handle_get(arguments), receiver ? slots + 1 : slots)) return NULL;
    Value result =
        method_is_bound(method) ? java_call(thread, method, slots) : java_call_virtual(thread, method, slots);
    if (!has_exception(thread)) return box_value(thread, method->result_kind, result);
    throw_with_cause(thread, INVOCATION_TARGET_EXCEPTION, exception_take(thread), NULL);
    return NULL;
}

Object *reflection_invoke(Thread *thread, Handle reflected, Handle receiver, Handle arguments) {
    Method *method = method_from_reflected(*reflected);
    if (!class_initialize(thread, method->holder)) return NULL;
    if (method->access & ACC_STATIC) return invoke(thread, reflected, method, NULL, arguments);
    if (!handle_get(receiver))
        throw_new(thread, NULL_POINTER_EXCEPTION, NULL);
    else if (!class_is_subtype(object_class(*receiver), method->holder))
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "object is not an instance of declaring class");
    else
        return invoke(thread, reflected, method, receiver, arguments);
    return NULL;
}

Object *reflection_construct(Thread *thread, Handle constructor, Handle arguments) {
    HANDLE_SCOPE(thread);
    Method *method = method_from_reflected(*constructor);
    Handle instance = handle_new(thread, new_instance_checked(thread, method->holder));
    if (*instance) invoke(thread, constructor, method, instance, arguments);
    return has_exception(thread) ? NULL : *instance;
}
