// What libverify asks about a class. It passes only indices that it has checked. Texts are symbols, which outlive the
// verification, so there is nothing to release.
#include "base/symbol.h"
#include "jdk/jni_support.h"
#include "model/members.h"
#include "model/versions.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/verification.h"

static const Class *class_of(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    const Class *class = jni_class(mirror);
    return class == class_origin(class_being_inferred) ? class_being_inferred : class;
}

// Defines an entry point whose answer is `expression`, in terms of `class` and the parameters after it.
#define QUERY(type, name, expression, ...)                                         \
    JNIEXPORT type JNICALL JVM_##name(JNIEnv *env, jclass mirror, ##__VA_ARGS__) { \
        const Class *class = class_of(env, mirror);                                \
        return expression;                                                         \
    }

QUERY(const char *, GetClassNameUTF, class->name->text)
QUERY(jint, GetClassCPEntriesCount, class->file ? class->file->constant_count : 0)
QUERY(jint, GetClassFieldsCount, class->file ? class->file->field_count : 0)
QUERY(jint, GetClassMethodsCount, class->file ? class->file->method_count : 0)
QUERY(jboolean, IsInterface, class &&class_is_interface(class))
QUERY(jboolean, IsSameClassPackage, class->package == class_of(env, other)->package, jclass other)
QUERY(jint, GetFieldIxModifiers, class->fields[index].access, jint index)

JNIEXPORT void JNICALL JVM_GetClassCPTypes(JNIEnv *env, jclass mirror, unsigned char *tags) {
    const ClassFile *file = class_of(env, mirror)->file;
    for (unsigned i = 0; file && i < file->constant_count; i++) tags[i] = constant_tag(file, i);
}

JNIEXPORT jclass JNICALL JVM_FindClassFromClass(JNIEnv *env, const char *name, jboolean initialize, jclass from) {
    JNI_ENTER(env);
    Class *context = jni_class(from);
    SCOPED_SYMBOL_OWNER(owner);
    const Symbol *symbol = symbol_intern_for(&owner, name, strnlen(name, SYMBOL_MAXIMUM_LENGTH));
    Class *class = context && symbol == context->name
                       ? context
                       : class_load(thread, context ? context->loader : boot_loader, symbol);
    return class && (!initialize || class_initialize(thread, class)) ? jni_local_class(thread, class) : NULL;
}

JNIEXPORT void JNICALL JVM_ReleaseUTF(UNUSED const char *text) {}

// Methods, by index.

static IndexList declared_exceptions(const Class *class, jint index) {
    return attribute_index_list(class->file, class_file_method(class->file, index).attributes, ATTRIBUTE_EXCEPTIONS);
}

#define METHOD_QUERY(type, name, expression) QUERY(type, name, expression, jint index)
#define BODY class_file_body(class->file, index)
METHOD_QUERY(jint, GetMethodIxModifiers, BODY.access)
METHOD_QUERY(jint, GetMethodIxLocalsCount, BODY.max_locals)
METHOD_QUERY(jint, GetMethodIxMaxStack, BODY.max_stack)
METHOD_QUERY(jint, GetMethodIxByteCodeLength, (jint)BODY.code_length)
METHOD_QUERY(jint, GetMethodIxExceptionTableLength, BODY.handler_count)
METHOD_QUERY(jint, GetMethodIxExceptionsCount, (jint)declared_exceptions(class, index).count)
METHOD_QUERY(jint, GetMethodIxArgsSize, class->methods[index].argument_slots)
METHOD_QUERY(const char *, GetMethodIxNameUTF, class->methods[index].name->text)
METHOD_QUERY(const char *, GetMethodIxSignatureUTF, class->methods[index].descriptor->text)
METHOD_QUERY(jboolean, IsConstructorIx, method_is_constructor(&class->methods[index]))
METHOD_QUERY(jboolean, IsVMGeneratedMethodIx, (class->methods[index].flags & METHOD_VM_MADE) != 0)

JNIEXPORT void JNICALL JVM_GetMethodIxByteCode(JNIEnv *env, jclass mirror, jint index, unsigned char *code) {
    MethodBody body = class_file_body(class_of(env, mirror)->file, index);
    if (body.code) memcpy(code, body.code, body.code_length);
}

JNIEXPORT void JNICALL JVM_GetMethodIxExceptionIndexes(JNIEnv *env, jclass mirror, jint index,
                                                       unsigned short *classes) {
    IndexList list = declared_exceptions(class_of(env, mirror), index);
    for (unsigned i = 0; i < list.count; i++) classes[i] = (unsigned short)index_list_at(list, i);
}

JNIEXPORT void JNICALL JVM_GetMethodIxExceptionTableEntry(JNIEnv *env, jclass mirror, jint index, jint position,
                                                          jint entry[4]) {
    MethodBody body = class_file_body(class_of(env, mirror)->file, index);
    ExceptionHandler row = body_handler(&body, position);
    memcpy(entry, (jint[]){row.start, row.end, row.handler, row.catch_type}, 4 * sizeof(jint));
}

// Constants, by index.

static const char *class_name_at(const Class *class, unsigned index) {
    return (index == class->file->this_class ? class->name : realm_text_symbol(class->realm, class->file, index))->text;
}

// The modifiers of the member of `holder` that the constant matches, or -1.
static jint member_modifiers(const Class *class, jint index, const Class *holder) {
    const Symbol *name = realm_name_symbol(class->realm, class->file, index);
    const Symbol *descriptor = realm_descriptor_symbol(class->realm, class->file, index);
    const Field *field = class_declared_field(holder, name, descriptor);
    const Method *method = class_declared_method(holder, name, descriptor);
    return field ? field->access : method ? method->access : -1;
}

#define TEXT_QUERY(name, expression) QUERY(const char *, name, expression, jint index)
TEXT_QUERY(GetCPClassNameUTF, class_name_at(class, index))
TEXT_QUERY(GetCPFieldClassNameUTF, class_name_at(class, constant_first(class->file, index)))
TEXT_QUERY(GetCPMethodClassNameUTF, class_name_at(class, constant_first(class->file, index)))
TEXT_QUERY(GetCPMethodNameUTF, realm_name_symbol(class->realm, class->file, index)->text)
TEXT_QUERY(GetCPFieldSignatureUTF, realm_descriptor_symbol(class->realm, class->file, index)->text)
TEXT_QUERY(GetCPMethodSignatureUTF, realm_descriptor_symbol(class->realm, class->file, index)->text)
QUERY(jint, GetCPFieldModifiers, member_modifiers(class, index, class_of(env, holder)), jint index, jclass holder)
QUERY(jint, GetCPMethodModifiers, member_modifiers(class, index, class_of(env, holder)), jint index, jclass holder)
