// What java.lang.Class and java.lang.reflect read from a class file: members, nesting and annotations.
#include "base/symbol.h"
#include "base/vector.h"
#include "jdk/jni_support.h"
#include "model/members.h"
#include "model/names.h"
#include "model/versions.h"
#include "runtime/access.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/known_fields.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/reflection.h"
#include "runtime/resolution.h"
#include "runtime/strings.h"

typedef VECTOR(Class *) ClassVector;

// Null for a primitive type or an array.
static Class *class_with_file(jclass mirror) {
    Class *class = jni_class(mirror);
    return class && class->file ? class : NULL;
}

// A Class[], unless an exception is pending. Frees the vector.
static jobjectArray finish_classes(Thread *thread, ClassVector *classes) {
    Object *array = has_exception(thread) ? NULL : reflect_classes(thread, classes->items, classes->count);
    VECTOR_FREE(classes);
    return jni_local(thread, array);
}

// Stores an element that has just been made. False if making it threw.
static bool set_element(Thread *thread, jobjectArray array, size_t index, Object *element) {
    array_store(jni_object(array), index, element);
    return !has_exception(thread);
}

// The class.

JNIEXPORT jstring JNICALL JVM_InitClassName(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    const Class *class = jni_class(mirror);
    const char *text = class ? class_external_name(class) : kind_name(mirror_kind(jni_object(mirror)));
    Object *name = string_intern_utf8(thread, text, strlen(text));
    known_store(jni_handle(mirror), OFFSET_CLASS_NAME, name);
    return jni_local(thread, name);
}

JNIEXPORT jobjectArray JNICALL JVM_GetClassInterfaces(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    const Class *class = jni_class(mirror);
    return jni_local(thread, class ? reflect_classes(thread, class->interfaces, class->interface_count)
                                   : reflect_classes(thread, NULL, 0));
}

JNIEXPORT jint JNICALL JVM_GetClassFileVersion(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    const Class *class = class_with_file(mirror);
    return class ? (jint)((uint32_t)class->file->minor_version << 16 | class->file->major_version) : VERSION_NEWEST;
}

JNIEXPORT jstring JNICALL JVM_GetClassSignature(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    const Class *class = class_newest(class_with_file(mirror));
    return class ? jni_local(thread, reflect_signature(thread, class, class_file_attributes(class->file))) : NULL;
}

// Annotations.

static jbyteArray class_attribute(JNIEnv *env, jclass mirror, AttributeName name) {
    JNI_ENTER(env);
    const Class *class = class_newest(class_with_file(mirror));
    return class ? jni_local(thread, reflect_attribute(thread, class, class_file_attributes(class->file), name)) : NULL;
}

JNIEXPORT jbyteArray JNICALL JVM_GetClassAnnotations(JNIEnv *env, jclass mirror) {
    return class_attribute(env, mirror, ATTRIBUTE_ANNOTATIONS);
}

JNIEXPORT jbyteArray JNICALL JVM_GetClassTypeAnnotations(JNIEnv *env, jclass mirror) {
    return class_attribute(env, mirror, ATTRIBUTE_TYPE_ANNOTATIONS);
}

JNIEXPORT jbyteArray JNICALL JVM_GetFieldTypeAnnotations(JNIEnv *env, jobject reflected) {
    JNI_ENTER(env);
    const Field *field = field_from_reflected(jni_object(reflected));
    const Class *holder = class_newest(field->holder);
    Member member = class_file_field(holder->file, (unsigned)(field - holder->fields));
    return jni_local(thread, reflect_attribute(thread, holder, member.attributes, ATTRIBUTE_TYPE_ANNOTATIONS));
}

static Attributes method_attributes(const Method *method) {
    return class_file_method(method->holder->file, method_index(method)).attributes;
}

JNIEXPORT jbyteArray JNICALL JVM_GetMethodTypeAnnotations(JNIEnv *env, jobject executable) {
    JNI_ENTER(env);
    const Method *method = method_newest(method_from_reflected(jni_object(executable)));
    return jni_local(thread,
                     reflect_attribute(thread, method->holder, method_attributes(method), ATTRIBUTE_TYPE_ANNOTATIONS));
}

// Members.

JNIEXPORT jobjectArray JNICALL JVM_GetClassDeclaredFields(JNIEnv *env, jclass mirror, jboolean public_only) {
    JNI_ENTER(env);
    Class *class = class_with_file(mirror);
    if (class && !class_link(thread, class)) return NULL;
    unsigned declared = class ? class->file->field_count : 0, required = public_only ? ACC_PUBLIC : 0;
    int32_t count = 0;
    for (unsigned index = 0; index < declared; index++) count += (class->fields[index].access & required) == required;

    jobjectArray array = jni_local(thread, new_known_array(thread, KNOWN_REFLECT_FIELD, count));
    for (size_t index = 0, filled = 0; array && index < declared; index++) {
        Field *field = &class->fields[index];
        if ((field->access & required) != required) continue;
        if (!set_element(thread, array, filled++, reflect_field(thread, field))) return NULL;
    }
    return array;
}

static bool is_wanted(const Method *method, KnownClass type, bool public_only) {
    if (public_only && !(method->access & ACC_PUBLIC)) return false;
    return type == KNOWN_REFLECT_CONSTRUCTOR ? method_is_constructor(method) : method->name->text[0] != '<';
}

static jobjectArray declared_executables(JNIEnv *env, jclass mirror, KnownClass type, bool public_only) {
    JNI_ENTER(env);
    Class *class = class_with_file(mirror);
    if (class && !class_link(thread, class)) return NULL;
    unsigned declared = class ? class->file->method_count : 0;
    int32_t count = 0;
    for (unsigned index = 0; index < declared; index++) count += is_wanted(&class->methods[index], type, public_only);

    jobjectArray array = jni_local(thread, new_known_array(thread, type, count));
    for (size_t index = 0, filled = 0; array && index < declared; index++) {
        Method *method = &class->methods[index];
        if (!is_wanted(method, type, public_only)) continue;
        if (!set_element(thread, array, filled++, reflect_method(thread, method))) return NULL;
    }
    return array;
}

JNIEXPORT jobjectArray JNICALL JVM_GetClassDeclaredMethods(JNIEnv *env, jclass mirror, jboolean public_only) {
    return declared_executables(env, mirror, KNOWN_REFLECT_METHOD, public_only);
}

JNIEXPORT jobjectArray JNICALL JVM_GetClassDeclaredConstructors(JNIEnv *env, jclass mirror, jboolean public_only) {
    return declared_executables(env, mirror, KNOWN_REFLECT_CONSTRUCTOR, public_only);
}

// `row` is a name's constant index, which the parser does not check, and the modifiers.
static Object *reflect_parameter(Thread *thread, jobject executable, const ClassFile *file, const uint8_t *row,
                                 unsigned position) {
    HANDLE_SCOPE(thread);
    unsigned name = read_u2(row);
    if (name && !reflect_check_constant(thread, file, name, 1u << CONSTANT_UTF8)) return NULL;
    Handle parameter = new_known_instance(thread, KNOWN_REFLECT_PARAMETER);
    if (!parameter) return NULL;
    if (name) known_store(parameter, OFFSET_REFLECT_PARAMETER_NAME, reflect_utf8(thread, constant_utf8(file, name)));
    known_store(parameter, OFFSET_REFLECT_PARAMETER_EXECUTABLE, jni_object(executable));
    KNOWN_FIELD(int32_t, *parameter, OFFSET_REFLECT_PARAMETER_MODIFIERS) = read_u2(row + 2);
    KNOWN_FIELD(uint32_t, *parameter, OFFSET_REFLECT_PARAMETER_INDEX) = position;
    return *parameter;
}

JNIEXPORT jobjectArray JNICALL JVM_GetMethodParameters(JNIEnv *env, jobject executable) {
    JNI_ENTER(env);
    const Method *method = method_newest(method_from_reflected(jni_object(executable)));
    const ClassFile *file = method->holder->file;
    Attribute attribute = attribute_find(file, method_attributes(method), ATTRIBUTE_METHOD_PARAMETERS);
    if (!attribute.data) return NULL;
    unsigned count = attribute.data[0];
    jobjectArray array = jni_local(thread, new_known_array(thread, KNOWN_REFLECT_PARAMETER, (int32_t)count));
    for (unsigned position = 0; array && position < count; position++) {
        Object *parameter = reflect_parameter(thread, executable, file, attribute.data + 1 + 4 * position, position);
        if (!set_element(thread, array, position, parameter)) return NULL;
    }
    return array;
}

JNIEXPORT jobject JNICALL JVM_InvokeMethod(JNIEnv *env, jobject method, jobject receiver, jobjectArray arguments) {
    JNI_ENTER(env);
    return jni_local(thread,
                     reflection_invoke(thread, jni_handle(method), jni_handle(receiver), jni_handle(arguments)));
}

JNIEXPORT jobject JNICALL JVM_NewInstanceFromConstructor(JNIEnv *env, jobject constructor, jobjectArray arguments) {
    JNI_ENTER(env);
    return jni_local(thread, reflection_construct(thread, jni_handle(constructor), jni_handle(arguments)));
}

// Records.

JNIEXPORT jboolean JNICALL JVM_IsRecord(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    const Class *class = class_with_file(mirror);
    return class && class->flags & CLASS_RECORD;
}

JNIEXPORT jobjectArray JNICALL JVM_GetRecordComponents(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    Class *class = class_newest(class_with_file(mirror));
    ComponentCursor cursor = class ? class_file_record_components(class->file) : (ComponentCursor){0};
    if (!cursor.next) return NULL;
    jobjectArray array = jni_local(thread, new_known_array(thread, KNOWN_RECORD_COMPONENT, (int32_t)cursor.remaining));
    Member component;
    for (unsigned position = 0; array && record_component_next(&cursor, &component); position++)
        if (!set_element(thread, array, position, reflect_record_component(thread, class, component))) return NULL;
    return array;
}

// Inner classes.

// A redefinition may change these attributes, so the functions here take the newest versions.

// Whether a constant of `holder`, which may be index 0, names `class`. A hidden class has only its own `this_class`.
static bool names_class(const Class *holder, unsigned index, const Class *class) {
    if (!index) return false;
    if (index == holder->file->this_class) return class_origin(holder) == class_origin(class);
    return !(class->flags & CLASS_HIDDEN) && utf8_same(constant_text(holder->file, index), symbol_utf8(class->name));
}

static bool find_own_row(const Class *class, InnerClass *row) {
    for (InnerClassCursor rows = class_file_inner_classes(class->file); inner_class_next(&rows, row);)
        if (names_class(class, row->inner, class)) return true;
    return false;
}

// Both classes must record their relation.
static bool check_declares(Thread *thread, Class *outer, const Class *inner, bool as_member) {
    InnerClass row;
    for (InnerClassCursor rows = class_file_inner_classes(outer->file); inner_class_next(&rows, &row);) {
        if (!names_class(outer, row.inner, inner)) continue;
        if (as_member ? !names_class(outer, row.outer, outer) : row.outer != 0) continue;
        if (resolve_class_without_linking(thread, outer, row.inner) == class_origin(inner)) return true;
        if (has_exception(thread)) return false;
    }
    throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR, "%s and %s disagree on InnerClasses attribute",
              class_external_name(outer), class_external_name(inner));
    return false;
}

// The class's index and then the index of the method's name and type, or 0; null without the attribute.
static const uint8_t *enclosing_method(const Class *class) {
    return attribute_find(class->file, class_file_attributes(class->file), ATTRIBUTE_ENCLOSING_METHOD).data;
}

static Class *find_declaring_class(Thread *thread, Class *class) {
    InnerClass row;
    if (!find_own_row(class, &row)) return NULL;
    bool is_member = row.outer;
    if (!is_member && !enclosing_method(class)) return NULL;
    Class *outer =
        resolve_class_without_linking(thread, class, is_member ? row.outer : read_u2(enclosing_method(class)));
    return outer && check_declares(thread, class_newest(outer), class, is_member) && is_member ? outer : NULL;
}

// The search reads two tables of any length, so its answer is kept. A failure is found anew each time.
JNIEXPORT jclass JNICALL JVM_GetDeclaringClass(JNIEnv *env, jclass mirror) {
    enum { NOT_A_MEMBER = 1 };
    JNI_ENTER(env);
    Class *class = class_newest(class_with_file(mirror));
    if (!class) return NULL;
    LowPointer outer = class->declaring_class;
    if (!outer) {
        outer = to_low(find_declaring_class(thread, class));
        if (has_exception(thread)) return NULL;
        class->declaring_class = outer = outer ? outer : NOT_A_MEMBER;
    }
    return outer == NOT_A_MEMBER ? NULL : jni_local_class(thread, from_low(outer));
}

JNIEXPORT jobjectArray JNICALL JVM_GetDeclaredClasses(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    Class *class = class_newest(class_with_file(mirror));
    ClassVector members = {.category = MEMORY_RUNTIME};
    InnerClass row;
    for (InnerClassCursor rows = class_file_inner_classes(class ? class->file : NULL); inner_class_next(&rows, &row);) {
        if (!row.inner || !names_class(class, row.outer, class)) continue;
        Class *member = resolve_class_without_linking(thread, class, row.inner);
        if (!member) break;
        VECTOR_PUSH(&members, member);
    }
    return finish_classes(thread, &members);
}

JNIEXPORT jstring JNICALL JVM_GetSimpleBinaryName(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    const Class *class = class_newest(class_with_file(mirror));
    InnerClass row;
    if (!class || !find_own_row(class, &row) || !row.name) return NULL;
    return jni_local(thread, reflect_utf8(thread, constant_utf8(class->file, row.name)));
}

// {class, name, descriptor}; the last two are null outside a method.
JNIEXPORT jobjectArray JNICALL JVM_GetEnclosingMethodInfo(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    Class *class = class_newest(class_with_file(mirror));
    const uint8_t *indices = class ? enclosing_method(class) : NULL;
    Class *outer = indices ? resolve_class_without_linking(thread, class, read_u2(indices)) : NULL;
    jobjectArray info = outer ? jni_local(thread, new_known_array(thread, KNOWN_OBJECT, 3)) : NULL;
    if (!info) return NULL;
    array_store(jni_object(info), 0, class_mirror(outer));
    const ClassFile *file = class->file;
    unsigned method = read_u2(indices + 2);
    if (method && set_element(thread, info, 1, reflect_utf8(thread, constant_text(file, method))))
        set_element(thread, info, 2, reflect_utf8(thread, constant_utf8(file, constant_second(file, method))));
    return info;
}

// Nests and sealed classes.

// Adds the classes of an attribute that resolve and, if `host` is given, agree that it is their nest's host.
// False without the attribute.
static bool add_listed_classes(Thread *thread, ClassVector *classes, Class *class, AttributeName name, Class *host) {
    IndexList list = attribute_index_list(class->file, class_file_attributes(class->file), name);
    for (unsigned position = 0; position < list.count; position++) {
        Class *listed = resolve_class_without_linking(thread, class, index_list_at(list, position));
        if (listed && listed->file && (!host || class_nest_host(thread, listed) == host)) VECTOR_PUSH(classes, listed);
        if (exception_is(thread->pending_exception, VIRTUAL_MACHINE_ERROR)) break;
        exception_take(thread);
    }
    return list.data;
}

JNIEXPORT jclass JNICALL JVM_GetNestHost(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    Class *class = class_with_file(mirror);
    return class ? jni_local_class(thread, class_nest_host(thread, class)) : mirror;
}

JNIEXPORT jboolean JNICALL JVM_AreNestMates(JNIEnv *env, jclass first_mirror, jclass second_mirror) {
    JNI_ENTER(env);
    Class *first = class_with_file(first_mirror), *second = class_with_file(second_mirror);
    Class *host = first && second ? class_nest_host(thread, first) : NULL;
    return host && class_nest_host(thread, second) == host;
}

// Java answers for primitive types and arrays itself.
JNIEXPORT jobjectArray JNICALL JVM_GetNestMembers(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    Class *host = class_nest_host(thread, jni_class(mirror));
    if (!host) return NULL;
    ClassVector members = {.category = MEMORY_RUNTIME};
    VECTOR_PUSH(&members, host);
    add_listed_classes(thread, &members, host, ATTRIBUTE_NEST_MEMBERS, host);
    return finish_classes(thread, &members);
}

JNIEXPORT jobjectArray JNICALL JVM_GetPermittedSubclasses(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    Class *class = class_with_file(mirror);
    ClassVector subclasses = {.category = MEMORY_RUNTIME};
    if (!class || !add_listed_classes(thread, &subclasses, class, ATTRIBUTE_PERMITTED_SUBCLASSES, NULL)) return NULL;
    return finish_classes(thread, &subclasses);
}
