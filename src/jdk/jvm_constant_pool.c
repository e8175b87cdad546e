// jdk.internal.reflect.ConstantPool, through which Java reads annotations. Its `constantPoolOop` is the class's mirror.
#include "jdk/jni_support.h"
#include "model/members.h"
#include "model/versions.h"
#include "runtime/exceptions.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"
#include "runtime/reflection.h"
#include "runtime/resolution.h"

#define TAG(name) (1u << CONSTANT_##name)
#define METHOD_TAGS (TAG(METHOD) | TAG(INTERFACE_METHOD))
#define MEMBER_TAGS (TAG(FIELD) | METHOD_TAGS)

// Defines JVM_ConstantPoolGet<name>, which gives `result` if the constant at `index` of `class` has one of the tags.
#define ACCESSOR(type, name, tags, result)                                                                          \
    JNIEXPORT type JNICALL JVM_ConstantPoolGet##name(JNIEnv *env, UNUSED jobject pool, jclass mirror, jint given) { \
        JNI_ENTER(env);                                                                                             \
        unsigned index = (unsigned)given;                                                                           \
        Class *class = class_holding_constant(jni_class(mirror), &index);                                           \
        return reflect_check_constant(thread, class->file, index, tags) ? (type)(result) : 0;                       \
    }

JNIEXPORT jobject JNICALL JVM_GetClassConstantPool(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    const Class *class = jni_class(mirror);
    Handle pool = class && class->file ? new_known_instance(thread, KNOWN_CONSTANT_POOL) : NULL;
    if (pool) known_store(pool, OFFSET_CONSTANT_POOL_CONSTANT_POOL_OOP, jni_object(mirror));
    return (jobject)pool;
}

JNIEXPORT jint JNICALL JVM_ConstantPoolGetSize(JNIEnv *env, UNUSED jobject pool, jclass mirror) {
    JNI_ENTER(env);
    return jni_class(mirror)->file->constant_count;
}

static Class *class_at(Thread *thread, Class *class, unsigned index, bool may_load) {
    if (may_load) return resolve_class_without_linking(thread, class, index);
    Class *resolved = resolved_class(class, index);
    return resolved ? resolved : loader_find_class(class->loader, realm_text_symbol(class->realm, class->file, index));
}

static jobject member_at(Thread *thread, Class *class, unsigned index, bool may_load) {
    const ClassFile *file = class->file;
    const Class *owner = class_at(thread, class, constant_first(file, index), may_load);
    if (!owner) return NULL;
    const Symbol *name = realm_name_symbol(class->realm, file, index);
    const Symbol *descriptor = realm_descriptor_symbol(class->realm, file, index);
    if (constant_tag(file, index) == CONSTANT_FIELD) {
        Field *field = class_lookup_field(owner, name, descriptor);
        if (field) return jni_local(thread, reflect_field(thread, field));
        throw_new(thread, RUNTIME_EXCEPTION, "Unable to look up field in target class");
    } else {
        Method *method = class_lookup_method(owner, name, descriptor);
        if (method) return jni_local(thread, reflect_method(thread, method));
        throw_new(thread, RUNTIME_EXCEPTION, "Unable to look up method in target class");
    }
    return NULL;
}

// A String[] of the name and the descriptor, after the name of the class at `class_index` unless that is 0.
static jobjectArray describe(Thread *thread, const ClassFile *file, unsigned class_index, unsigned name_and_type) {
    Utf8 parts[3];
    size_t count = 0;
    if (class_index) parts[count++] = constant_text(file, class_index);
    parts[count++] = constant_text(file, name_and_type);
    parts[count++] = constant_utf8(file, constant_second(file, name_and_type));
    jobjectArray array = jni_local(thread, new_known_array(thread, KNOWN_STRING, (int32_t)count));
    for (size_t index = 0; index < count && !has_exception(thread); index++) {
        Object *string = reflect_utf8(thread, parts[index]);
        array_store(jni_object(array), index, string);
    }
    return array;
}

ACCESSOR(jbyte, TagAt, UINT32_MAX, constant_tag(class->file, index))
ACCESSOR(jint, IntAt, TAG(INTEGER), constant_bits32(class->file, index))
ACCESSOR(jlong, LongAt, TAG(LONG), constant_bits64(class->file, index))
ACCESSOR(jfloat, FloatAt, TAG(FLOAT), (Value){.bits = constant_bits32(class->file, index)}.as_float)
ACCESSOR(jdouble, DoubleAt, TAG(DOUBLE), (Value){.bits = constant_bits64(class->file, index)}.as_double)
ACCESSOR(jstring, UTF8At, TAG(UTF8), jni_local(thread, reflect_utf8(thread, constant_utf8(class->file, index))))
ACCESSOR(jstring, StringAt, TAG(STRING), jni_local(thread, reflect_utf8(thread, constant_text(class->file, index))))
ACCESSOR(jclass, ClassAt, TAG(CLASS), jni_local_class(thread, class_at(thread, class, index, true)))
ACCESSOR(jclass, ClassAtIfLoaded, TAG(CLASS), jni_local_class(thread, class_at(thread, class, index, false)))
ACCESSOR(jobject, FieldAt, TAG(FIELD), member_at(thread, class, index, true))
ACCESSOR(jobject, FieldAtIfLoaded, TAG(FIELD), member_at(thread, class, index, false))
ACCESSOR(jobject, MethodAt, METHOD_TAGS, member_at(thread, class, index, true))
ACCESSOR(jobject, MethodAtIfLoaded, METHOD_TAGS, member_at(thread, class, index, false))
ACCESSOR(jint, ClassRefIndexAt, MEMBER_TAGS, constant_first(class->file, index))
ACCESSOR(jint, NameAndTypeRefIndexAt, MEMBER_TAGS | TAG(INVOKE_DYNAMIC), constant_second(class->file, index))
ACCESSOR(jobjectArray, NameAndTypeRefInfoAt, TAG(NAME_AND_TYPE), describe(thread, class->file, 0, index))
ACCESSOR(jobjectArray, MemberRefInfoAt, MEMBER_TAGS,
         describe(thread, class->file, constant_first(class->file, index), constant_second(class->file, index)))
