// JNI's functions for arrays and strings. The critical ones pin; the others copy.
#include "base/memory.h"
#include "heap/barrier.h"
#include "heap/copy.h"
#include "heap/heap.h"
#include "jdk/jni_functions.h"
#include "model/names.h"
#include "model/well_known.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/known_fields.h"
#include "runtime/linking.h"
#include "runtime/out_of_memory.h"
#include "runtime/strings.h"

#include <string.h>

// Callers that get null rely on a pending error: without one, libjava takes a symbol for missing.
static void *allocate_copy(size_t size, jboolean *is_copy) {
    if (is_copy) *is_copy = JNI_TRUE;
    void *copy = memory_try_allocate(MEMORY_JNI, MAXIMUM(size, 1));
    if (!copy) throw_out_of_memory(thread_current(), "No native memory for a JNI copy");
    return copy;
}

static void *pin(Object *array, jboolean *is_copy) {
    if (is_copy) *is_copy = JNI_FALSE;
    heap_pin(array);
    return array_data(array, object_class(array)->element_kind);
}

static bool is_within(jsize start, jsize count, int32_t length) {
    return start >= 0 && count >= 0 && start <= length - count;
}

// Arrays.

jsize jni_GetArrayLength(JNIEnv *env, jarray array) {
    JNI_ENTER(env);
    return array_length(jni_object(array));
}

jobjectArray jni_NewObjectArray(JNIEnv *env, jsize length, jclass component, jobject initial) {
    JNI_ENTER(env);
    if (!class_initialize(thread, jni_class(component))) return NULL;
    Object *array = new_array_of(thread, jni_class(component), length), *element = jni_object(initial);
    for (jsize i = 0; array && element && i < length; i++) array_store(array, (size_t)i, element);
    return jni_local(thread, array);
}

static bool check_index(Thread *thread, const Object *array, jsize index) {
    if (is_within(index, 1, array_length(array))) return true;
    throw_new(thread, ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "Index %d out of bounds for length %d", index,
              array_length(array));
    return false;
}

jobject jni_GetObjectArrayElement(JNIEnv *env, jobjectArray reference, jsize index) {
    JNI_ENTER(env);
    const Object *array = jni_object(reference);
    return check_index(thread, array, index) ? jni_local(thread, array_load(array, (size_t)index)) : NULL;
}

void jni_SetObjectArrayElement(JNIEnv *env, jobjectArray reference, jsize index, jobject value) {
    JNI_ENTER(env);
    Object *array = jni_object(reference), *element = jni_object(value);
    if (!check_index(thread, array, index)) return;
    const Class *component = object_class(array)->component;
    if (!element || class_is_subtype(object_class(element), component)) {
        array_store(array, (size_t)index, element);
        return;
    }
    const char *type = class_type_name(component), *dimensions = strchrnul(type, '[');
    throw_new(thread, ARRAY_STORE_EXCEPTION, "type mismatch: can not store %s to %.*s[%d]%s",
              class_external_name(object_class(element)), (int)(dimensions - type), type, index, dimensions);
}

static jarray new_primitives(JNIEnv *env, Kind kind, jsize length) {
    JNI_ENTER(env);
    return jni_local(thread, new_primitive_array(thread, kind, length));
}

static size_t elements_size(Kind kind, int32_t count) { return (size_t)count << object_model.element_shift[kind]; }

static void *get_elements(JNIEnv *env, Kind kind, jarray reference, jboolean *is_copy) {
    JNI_ENTER(env);
    const Object *array = jni_object(reference);
    size_t size = elements_size(kind, array_length(array));
    void *copy = allocate_copy(size, is_copy);
    if (copy) copy_elements(copy, array_data(array, kind), size);
    return copy;
}

static void release_elements(JNIEnv *env, Kind kind, jarray reference, void *copy, jint mode) {
    if (mode != JNI_ABORT) {
        JNI_ENTER(env);
        const Object *array = jni_object(reference);
        copy_elements(array_data(array, kind), copy, elements_size(kind, array_length(array)));
    }
    if (mode != JNI_COMMIT) memory_free(MEMORY_JNI, copy);
}

static void copy_region(JNIEnv *env, Kind kind, jarray reference, jsize start, jsize count, void *buffer, bool stores) {
    JNI_ENTER(env);
    const Object *array = jni_object(reference);
    if (count < 0) {
        throw_new(thread, ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "Length %d is negative", count);
    } else if (!is_within(start, count, array_length(array))) {
        throw_new(thread, ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "Array region %d..%lld out of bounds for length %d",
                  start, (long long)start + count, array_length(array));
    } else if (count) {
        void *elements = (char *)array + array_element_offset(kind, (size_t)start);
        copy_elements(stores ? elements : buffer, stores ? buffer : elements, elements_size(kind, count));
    }
}

#define X(Name, type, member, kind)                                                                            \
    jarray jni_New##Name##Array(JNIEnv *env, jsize length) { return new_primitives(env, kind, length); }       \
    type *jni_Get##Name##ArrayElements(JNIEnv *env, jarray array, jboolean *is_copy) {                         \
        return get_elements(env, kind, array, is_copy);                                                        \
    }                                                                                                          \
    void jni_Release##Name##ArrayElements(JNIEnv *env, jarray array, type *elements, jint mode) {              \
        release_elements(env, kind, array, elements, mode);                                                    \
    }                                                                                                          \
    void jni_Get##Name##ArrayRegion(JNIEnv *env, jarray array, jsize start, jsize count, type *buffer) {       \
        copy_region(env, kind, array, start, count, buffer, false);                                            \
    }                                                                                                          \
    void jni_Set##Name##ArrayRegion(JNIEnv *env, jarray array, jsize start, jsize count, const type *buffer) { \
        copy_region(env, kind, array, start, count, (void *)buffer, true);                                     \
    }
JNI_PRIMITIVE_TYPES(X)
#undef X

void *jni_GetPrimitiveArrayCritical(JNIEnv *env, jarray array, jboolean *is_copy) {
    JNI_ENTER(env);
    return pin(jni_object(array), is_copy);
}

void jni_ReleasePrimitiveArrayCritical(JNIEnv *env, jarray array, UNUSED void *elements, UNUSED jint mode) {
    JNI_ENTER(env);
    heap_unpin(jni_object(array));
}

// Strings.

jstring jni_NewString(JNIEnv *env, const jchar *units, jsize length) {
    JNI_ENTER(env);
    if (length >= 0) return jni_local(thread, string_from_utf16(thread, units, (size_t)length));
    throw_new(thread, NEGATIVE_ARRAY_SIZE_EXCEPTION, "%d", length);
    return NULL;
}

jstring jni_NewStringUTF(JNIEnv *env, const char *text) {
    JNI_ENTER(env);
    return jni_local(thread, string_from_c(thread, text));
}

jsize jni_GetStringLength(JNIEnv *env, jstring string) {
    JNI_ENTER(env);
    return string_length(jni_object(string));
}

static size_t utf8_size(const Object *string) { return string_utf8_size(string, 0, string_length(string)); }

jlong jni_GetStringUTFLengthAsLong(JNIEnv *env, jstring string) {
    JNI_ENTER(env);
    return (jlong)utf8_size(jni_object(string));
}

jsize jni_GetStringUTFLength(JNIEnv *env, jstring string) {
    jlong size = jni_GetStringUTFLengthAsLong(env, string);
    return (jsize)MINIMUM(size, INT32_MAX - 1);
}

// It ends in a zero, on which some libraries rely.
static jchar *copy_units(const Object *string, jboolean *is_copy) {
    int32_t length = string_length(string);
    jchar *units = allocate_copy(((size_t)length + 1) * sizeof(jchar), is_copy);
    if (!units) return NULL;
    string_copy_utf16(string, 0, length, units);
    units[length] = 0;
    return units;
}

const jchar *jni_GetStringChars(JNIEnv *env, jstring string, jboolean *is_copy) {
    JNI_ENTER(env);
    return copy_units(jni_object(string), is_copy);
}

const char *jni_GetStringUTFChars(JNIEnv *env, jstring reference, jboolean *is_copy) {
    JNI_ENTER(env);
    const Object *string = jni_object(reference);
    char *text = allocate_copy(utf8_size(string) + 1, is_copy);
    if (text) string_copy_utf8(string, 0, string_length(string), text);
    return text;
}

void jni_ReleaseStringChars(UNUSED JNIEnv *env, UNUSED jstring string, const jchar *units) {
    memory_free(MEMORY_JNI, (void *)units);
}
void jni_ReleaseStringUTFChars(UNUSED JNIEnv *env, UNUSED jstring string, const char *text) {
    memory_free(MEMORY_JNI, (void *)text);
}

static bool check_substring(Thread *thread, jstring string, jsize start, jsize count) {
    if (is_within(start, count, string_length(jni_object(string)))) return true;
    throw_new(thread, STRING_INDEX_OUT_OF_BOUNDS_EXCEPTION, NULL);
    return false;
}

void jni_GetStringRegion(JNIEnv *env, jstring string, jsize start, jsize count, jchar *units) {
    JNI_ENTER(env);
    if (check_substring(thread, string, start, count) && count)
        string_copy_utf16(jni_object(string), start, count, units);
}

void jni_GetStringUTFRegion(JNIEnv *env, jstring string, jsize start, jsize count, char *text) {
    JNI_ENTER(env);
    if (check_substring(thread, string, start, count) && text) string_copy_utf8(jni_object(string), start, count, text);
}

static Object *string_bytes(const Object *string) { return known_load(string, OFFSET_STRING_VALUE); }

const jchar *jni_GetStringCritical(JNIEnv *env, jstring reference, jboolean *is_copy) {
    JNI_ENTER(env);
    const Object *string = jni_object(reference);
    return string_view(string).is_wide ? pin(string_bytes(string), is_copy) : copy_units(string, is_copy);
}

void jni_ReleaseStringCritical(JNIEnv *env, jstring reference, const jchar *units) {
    JNI_ENTER(env);
    const Object *string = jni_object(reference);
    if (string_view(string).is_wide)
        heap_unpin(string_bytes(string));
    else
        jni_ReleaseStringChars(env, reference, units);
}
