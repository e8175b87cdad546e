// java.lang.reflect.Array.
#include "classfile/descriptor.h"
#include "jdk/builtins.h"
#include "jdk/jni_support.h"
#include "runtime/allocation.h"
#include "runtime/boxing.h"
#include "runtime/loading.h"

static bool refuse(Thread *thread, const char *message) {
    throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, message ? "%s" : NULL, message);
    return false;
}

static bool check_array(Thread *thread, const Object *array) {
    if (!builtin_check_not_null(thread, array)) return false;
    return class_is_array(object_class(array)) || refuse(thread, "Argument is not an array");
}

static bool check_primitive_array(Thread *thread, const Object *array) {
    if (!check_array(thread, array)) return false;
    return object_class(array)->shape == SHAPE_PRIMITIVE_ARRAY ||
           refuse(thread, "Argument is not an array of primitive type");
}

static bool check_index(Thread *thread, const Object *array, int32_t index) {
    if (index >= 0 && index < array_length(array)) return true;
    throw_new(thread, ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, NULL);
    return false;
}

static bool widen(Thread *thread, Value *value, Kind from, Kind to) {
    return value_widen(value, from, to) || refuse(thread, "argument type mismatch");
}

static Kind element_kind(const Object *array) { return object_class(array)->element_kind; }

static Value load_element(const Object *array, int32_t index) {
    return value_load(array, array_element_offset(element_kind(array), (size_t)index), element_kind(array));
}

static void store_element(Thread *thread, Object *array, int32_t index, Kind kind, Value value) {
    Kind element = element_kind(array);
    if (!check_index(thread, array, index) || !widen(thread, &value, kind, element)) return;
    if (kind == KIND_REFERENCE && value.as_object &&
        !class_is_subtype(object_class(value.as_object), object_class(array)->component))
        refuse(thread, "array element type mismatch");
    else
        value_store(array, array_element_offset(element, (size_t)index), element, value);
}

static int32_t get_length(Thread *thread, const Object *array) {
    return check_array(thread, array) ? array_length(array) : 0;
}

static Object *get_element(Thread *thread, const Object *array, int32_t index) {
    if (!check_array(thread, array) || !check_index(thread, array, index)) return NULL;
    return box_value(thread, element_kind(array), load_element(array, index));
}

static void set_element(Thread *thread, Object *array, int32_t index, Object *element) {
    if (!check_array(thread, array)) return;
    Value value = value_object(element);
    if (element_kind(array) == KIND_REFERENCE)
        store_element(thread, array, index, KIND_REFERENCE, value);
    else if (!element)
        refuse(thread, NULL);
    else {
        Kind kind = unbox_value(element, &value);
        store_element(thread, array, index, kind, value);
    }
}

// The class of arrays of `component` with that many more dimensions.
static Class *array_class_of(Thread *thread, Object *component, int32_t dimensions) {
    int32_t total = dimensions;
    for (const Class *inner = class_from_mirror(component); inner && class_is_array(inner);
         inner = inner->shape == SHAPE_REFERENCE_ARRAY ? inner->component : NULL)
        total++;
    if (mirror_kind(component) == KIND_VOID || total > MAXIMUM_ARRAY_DIMENSIONS) {
        refuse(thread, NULL);
        return NULL;
    }
    Class *class = class_array_of_mirror(thread, component);
    while (class && --dimensions) class = class_array_of(thread, class);
    return class;
}

static Object *make_array(Thread *thread, Object *component, int32_t length) {
    if (!builtin_check_not_null(thread, component)) return NULL;
    Class *class = length < 0 ? known_array_classes[KIND_REFERENCE] : array_class_of(thread, component, 1);
    return class ? new_array(thread, class, length) : NULL;
}

JNIEXPORT jint JNICALL JVM_GetArrayLength(JNIEnv *env, jobject array) {
    JNI_ENTER(env);
    return get_length(thread, jni_object(array));
}

JNIEXPORT jobject JNICALL JVM_GetArrayElement(JNIEnv *env, jobject array, jint index) {
    JNI_ENTER(env);
    return jni_local(thread, get_element(thread, jni_object(array), index));
}

JNIEXPORT void JNICALL JVM_SetArrayElement(JNIEnv *env, jobject array, jint index, jobject element) {
    JNI_ENTER(env);
    set_element(thread, jni_object(array), index, jni_object(element));
}

// `kind` is numbered as for `newarray`. A jvalue has the layout of a little-endian field.
JNIEXPORT jvalue JNICALL JVM_GetPrimitiveArrayElement(JNIEnv *env, jobject reference, jint index, jint kind) {
    JNI_ENTER(env);
    const Object *array = jni_object(reference);
    if (!check_primitive_array(thread, array) || !check_index(thread, array, index)) return (jvalue){0};
    Value value = load_element(array, index);
    widen(thread, &value, element_kind(array), (Kind)kind);
    return (jvalue){.j = value.as_long};
}

JNIEXPORT void JNICALL JVM_SetPrimitiveArrayElement(JNIEnv *env, jobject array, jint index, jvalue element,
                                                    unsigned char code) {
    JNI_ENTER(env);
    if (!check_primitive_array(thread, jni_object(array))) return;
    Kind kind = (Kind)code;
    Value value = kind == KIND_BOOLEAN    ? value_int(element.z)
                  : kind == KIND_BYTE     ? value_int(element.b)
                  : kind == KIND_CHAR     ? value_int(element.c)
                  : kind == KIND_SHORT    ? value_int(element.s)
                  : kind_slots(kind) == 1 ? value_int(element.i)
                                          : value_long(element.j);
    store_element(thread, jni_object(array), index, kind, value);
}

JNIEXPORT jobject JNICALL JVM_NewArray(JNIEnv *env, jclass component, jint length) {
    JNI_ENTER(env);
    return jni_local(thread, make_array(thread, jni_object(component), length));
}

JNIEXPORT jobject JNICALL JVM_NewMultiArray(JNIEnv *env, jclass component, jintArray dimensions) {
    JNI_ENTER(env);
    const Object *given = jni_object(dimensions);
    if (!builtin_check_not_null(thread, given) || !builtin_check_not_null(thread, jni_object(component))) return NULL;
    int32_t count = array_length(given);
    if (count == 0 || count > MAXIMUM_ARRAY_DIMENSIONS) {
        refuse(thread, "Wrong number of dimensions");
        return NULL;
    }
    Value lengths[MAXIMUM_ARRAY_DIMENSIONS];
    for (int32_t index = 0; index < count; index++) lengths[index] = load_element(given, index);
    Class *class = array_class_of(thread, jni_object(component), count);
    return class ? jni_local(thread, new_multi_array(thread, class, count, lengths)) : NULL;
}

BUILTIN(array_get_length, value_int(get_length(thread, arguments[0].as_object)))
BUILTIN(array_get, value_object(get_element(thread, arguments[0].as_object, arguments[1].as_int)))
BUILTIN(array_new, value_object(make_array(thread, arguments[0].as_object, arguments[1].as_int)))

static Value array_set(Thread *thread, Value *arguments) {
    set_element(thread, arguments[0].as_object, arguments[1].as_int, arguments[2].as_object);
    return value_void();
}

void array_add_builtins(void) {
    static const BuiltinRow rows[] = {
        {"getLength", NULL, array_get_length},
        {"get", NULL, array_get},
        {"set", NULL, array_set},
        {"newArray", NULL, array_new},
    };
    static const BuiltinTable table = BUILTIN_TABLE("java/lang/reflect/Array", rows);
    natives_add_builtins(&table, 1);
}
