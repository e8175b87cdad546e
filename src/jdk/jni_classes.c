// JNI's functions for classes and the identities of their members.
#include "base/symbol.h"
#include "classfile/descriptor.h"
#include "heap/barrier.h"
#include "jdk/jni_functions.h"
#include "model/members.h"
#include "model/names.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/java_call.h"
#include "runtime/known_fields.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/natives.h"
#include "runtime/reflection.h"

static const Symbol *class_name_symbol(Thread *thread, SymbolOwner *owner, const char *name) {
    size_t length = strlen(name);
    if (length <= SYMBOL_MAXIMUM_LENGTH) return symbol_intern_for(owner, name, length);
    throw_new(thread, NO_CLASS_DEF_FOUND_ERROR, "Class name exceeds maximum length of %d: %s", SYMBOL_MAXIMUM_LENGTH,
              name);
    return NULL;
}

jclass jni_DefineClass(JNIEnv *env, const char *name, jobject loader, const jbyte *bytes, jsize length) {
    JNI_ENTER(env);
    Definition definition = {
        .loader = loader_of(jni_object(loader)), .bytes = (const uint8_t *)bytes, .length = (size_t)MAXIMUM(length, 0)};
    SCOPED_SYMBOL_OWNER(owner);
    if (name && !(definition.name = class_name_symbol(thread, &owner, name))) return NULL;
    return jni_local_class(thread, class_define(thread, &definition));
}

// That of the calling native method, of the class that is loading a library, or else the system's.
static Loader *calling_loader(Thread *thread) {
    const Method *caller = activation_first(thread).method;
    if (caller && caller->holder != known_classes[KNOWN_NATIVE_LIBRARIES]) return caller->holder->loader;
    Method *query =
        known_method(thread, caller ? CALL_NATIVE_LIBRARIES_GET_FROM_CLASS : CALL_CLASS_LOADER_GET_SYSTEM_CLASS_LOADER);
    Object *answer = query ? JAVA_CALL(thread, query, value_void()).as_object : NULL;
    if (has_exception(thread)) return NULL;
    return !caller ? loader_of(answer) : answer ? class_from_mirror(answer)->loader : boot_loader;
}

// Native code often looks for an exception's class while another is pending, which is set aside meanwhile.
static Class *find_class(Thread *thread, const char *name) {
    HANDLE_SCOPE(thread);
    Handle pending = handle_new(thread, exception_take(thread));
    SCOPED_SYMBOL_OWNER(owner);
    const Symbol *symbol = class_name_symbol(thread, &owner, name);
    Loader *loader = symbol ? calling_loader(thread) : NULL;
    Class *class = loader ? class_load(thread, loader, symbol) : NULL;
    if (!class || !class_initialize(thread, class)) return NULL;
    throw_object(thread, *pending);
    return class;
}

jclass jni_FindClass(JNIEnv *env, const char *name) {
    JNI_ENTER(env);
    if (name) return jni_local_class(thread, find_class(thread, name));
    throw_new(thread, NO_CLASS_DEF_FOUND_ERROR, "No class name given");
    return NULL;
}

jclass jni_GetSuperclass(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    const Class *class = jni_class(mirror);
    return !class || class->access & ACC_INTERFACE ? NULL : jni_local_class(thread, class->super);
}

jboolean jni_IsAssignableFrom(JNIEnv *env, jclass sub, jclass super) {
    JNI_ENTER(env);
    if (!jni_class(sub) || !jni_class(super)) return jni_object(sub) == jni_object(super);
    return class_is_subtype(jni_class(sub), jni_class(super));
}

jobject jni_GetModule(JNIEnv *env, jclass reference) {
    JNI_ENTER(env);
    const Object *mirror = jni_object(reference);
    if (!mirror)
        throw_new(thread, NULL_POINTER_EXCEPTION, "class is null");
    else if (object_class(mirror) != known_classes[KNOWN_CLASS])
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "Invalid class");
    else
        return jni_local(thread, known_load(mirror, OFFSET_CLASS_MODULE));
    return NULL;
}

static Method *lookup_method(const Class *class, const char *name_text, const char *descriptor_text) {
    const Symbol *name = symbol_find_string(name_text), *descriptor = symbol_find_string(descriptor_text);
    if (!class || !name || !descriptor) return NULL;
    return (name->text[0] == '<' ? class_declared_method : class_lookup_method)(class, name, descriptor);
}

static jmethodID method_id(JNIEnv *env, jclass mirror, const char *name, const char *descriptor, bool is_static) {
    JNI_ENTER(env);
    Class *class = jni_class(mirror);
    if (class && !class_initialize(thread, class)) return NULL;
    name = name ? name : "<init>";
    Method *method = lookup_method(class, name, descriptor);
    if (method && !(method->access & ACC_STATIC) != is_static) return (jmethodID)method;
    if (!class || !symbol_find_string(name) || !symbol_find_string(descriptor)) {
        throw_new(thread, NO_SUCH_METHOD_ERROR, "%s", name);
    } else {
        bool is_array = class_is_array(class);
        throw_new(thread, NO_SUCH_METHOD_ERROR, "%s%s%s%s.%s%s", is_static ? "static " : "", is_array ? "" : "L",
                  class->name->text, is_array ? "" : ";", name, descriptor);
    }
    return NULL;
}

jmethodID jni_GetMethodID(JNIEnv *env, jclass class, const char *name, const char *descriptor) {
    return method_id(env, class, name, descriptor, false);
}
jmethodID jni_GetStaticMethodID(JNIEnv *env, jclass class, const char *name, const char *descriptor) {
    return method_id(env, class, name, descriptor, true);
}

// An instance field is found even if a static one of a subtype hides it, and the reverse.
static Field *lookup_field(const Class *class, const Symbol *name, const Symbol *descriptor, bool is_static) {
    for (; class && name && descriptor; class = class->super) {
        Field *field = class_lookup_field(class, name, descriptor);
        if (!field || !(field->access & ACC_STATIC) != is_static) return field;
    }
    return NULL;
}

static jfieldID field_id(JNIEnv *env, jclass mirror, const char *name, const char *descriptor, bool is_static) {
    JNI_ENTER(env);
    Class *class = jni_class(mirror);
    if (class && !class_initialize(thread, class)) return NULL;
    Field *field = lookup_field(class, symbol_find_string(name), symbol_find_string(descriptor), is_static);
    if (field) return (jfieldID)field;
    if (is_static || !class)
        throw_new(thread, NO_SUCH_FIELD_ERROR, "%s", name);
    else
        throw_new(thread, NO_SUCH_FIELD_ERROR, "%s.%s %s", class_external_name(class), name, descriptor);
    return NULL;
}

jfieldID jni_GetFieldID(JNIEnv *env, jclass class, const char *name, const char *descriptor) {
    return field_id(env, class, name, descriptor, false);
}
jfieldID jni_GetStaticFieldID(JNIEnv *env, jclass class, const char *name, const char *descriptor) {
    return field_id(env, class, name, descriptor, true);
}

jmethodID jni_FromReflectedMethod(JNIEnv *env, jobject executable) {
    JNI_ENTER(env);
    Method *method = method_from_reflected(jni_object(executable));
    return class_initialize(thread, method->holder) ? (jmethodID)method : NULL;
}

jfieldID jni_FromReflectedField(JNIEnv *env, jobject reflected) {
    JNI_ENTER(env);
    Field *field = field_from_reflected(jni_object(reflected));
    return class_initialize(thread, field->holder) ? (jfieldID)field : NULL;
}

jobject jni_ToReflectedMethod(JNIEnv *env, UNUSED jclass class, jmethodID method, UNUSED jboolean is_static) {
    JNI_ENTER(env);
    return jni_local(thread, reflect_method(thread, (Method *)method));
}

jobject jni_ToReflectedField(JNIEnv *env, UNUSED jclass class, jfieldID field, UNUSED jboolean is_static) {
    JNI_ENTER(env);
    return jni_local(thread, reflect_field(thread, (Field *)field));
}

jint jni_RegisterNatives(JNIEnv *env, jclass mirror, const JNINativeMethod *rows, jint count) {
    JNI_ENTER(env);
    const Class *class = jni_class(mirror);
    for (const JNINativeMethod *row = rows; row < rows + count; row++) {
        Method *method = lookup_method(class, row->name, row->signature);
        if (method) method = natives_find_wrapped(method);
        if (method && method->access & ACC_NATIVE) {
            natives_bind_function(method, row->fnPtr);
            continue;
        }
        const Symbol *name = symbol_find_string(row->name), *descriptor = symbol_find_string(row->signature);
        if (method)
            throw_new(thread, NO_SUCH_METHOD_ERROR, "Method '%s' is not declared as native",
                      method_external_name(method));
        else if (name && descriptor && is_method_descriptor(symbol_utf8(descriptor), NULL))
            throw_new(thread, NO_SUCH_METHOD_ERROR, "Method '%s' name or signature does not match",
                      signature_external_name(class, name, descriptor));
        else
            throw_new(thread, NO_SUCH_METHOD_ERROR, "Method %s.%s%s not found", class_external_name(class), row->name,
                      row->signature);
        return JNI_ERR;
    }
    return JNI_OK;
}

jint jni_UnregisterNatives(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    const Class *class = jni_class(mirror);
    for (unsigned i = 0; class && i < class->method_count; i++)
        if (class->methods[i].access & ACC_NATIVE) natives_bind_function(&class->methods[i], NULL);
    return JNI_OK;
}
