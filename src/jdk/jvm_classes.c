// The JVM_* functions that find and define classes.
#include "base/text.h"
#include "jdk/jni_support.h"
#include "model/names.h"
#include "runtime/access.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/strings.h"

// The flags of Lookup.defineHiddenClass.
enum { DEFINE_NESTMATE = 1, DEFINE_HIDDEN = 2, DEFINE_STRONG = 4, DEFINE_WITH_VM_ANNOTATIONS = 8 };

// Null if no class can have that name.
static const Symbol *name_symbol(SymbolOwner *owner, const char *name) {
    return name && strlen(name) <= SYMBOL_MAXIMUM_LENGTH ? symbol_intern_for(owner, name, strlen(name)) : NULL;
}

JNIEXPORT jclass JNICALL JVM_FindPrimitiveClass(JNIEnv *env, const char *name) {
    JNI_ENTER(env);
    Kind kind = strcmp(name, "void") == 0 ? KIND_VOID : KIND_NONE;
#define X(id, number, letter, java_name, shift, slots) \
    if (strcmp(name, java_name) == 0) kind = KIND_##id;
    PRIMITIVE_KINDS(X)
#undef X
    if (kind == KIND_NONE) throw_new(thread, CLASS_NOT_FOUND_EXCEPTION, "%s", name);
    return jni_local(thread, primitive_mirror(kind));
}

JNIEXPORT jclass JNICALL JVM_FindClassFromBootLoader(JNIEnv *env, const char *name) {
    JNI_ENTER(env);
    SCOPED_SYMBOL_OWNER(owner);
    const Symbol *symbol = name_symbol(&owner, name);
    return jni_local_class(thread, symbol ? class_try_load(thread, boot_loader, symbol) : NULL);
}

JNIEXPORT jclass JNICALL JVM_FindClassFromCaller(JNIEnv *env, const char *name, jboolean initialize, jobject loader,
                                                 UNUSED jclass caller) {
    JNI_ENTER(env);
    SCOPED_SYMBOL_OWNER(owner);
    const Symbol *symbol = name_symbol(&owner, name);
    Class *class = symbol ? class_try_load(thread, loader_of(jni_object(loader)), symbol) : NULL;
    if (!class && !has_exception(thread)) throw_new(thread, CLASS_NOT_FOUND_EXCEPTION, "%s", name ? name : "null");
    return class && (!initialize || class_initialize(thread, class)) ? jni_local_class(thread, class) : NULL;
}

JNIEXPORT jclass JNICALL JVM_FindLoadedClass(JNIEnv *env, jobject loader, jstring name) {
    JNI_ENTER(env);
    SCOPED_SYMBOL_OWNER(owner);
    const Symbol *symbol = name ? string_to_internal_name(&owner, jni_object(name)) : NULL;
    return jni_local_class(thread, symbol ? loader_find_class(loader_of(jni_object(loader)), symbol) : NULL);
}

static Class *define(Thread *thread, Definition definition, const char *name, const jbyte *bytes, jsize length) {
    SCOPED_SYMBOL_OWNER(owner);
    definition.name = name_symbol(&owner, name);
    definition.bytes = (const uint8_t *)bytes;
    definition.length = (size_t)MAXIMUM(length, 0);
    if (definition.name || !name) return class_define(thread, &definition);
    throw_new(thread, NO_CLASS_DEF_FOUND_ERROR, "Class name exceeds maximum length of %d", SYMBOL_MAXIMUM_LENGTH);
    return NULL;
}

JNIEXPORT jclass JNICALL JVM_DefineClassWithSource(JNIEnv *env, const char *name, jobject loader, const jbyte *bytes,
                                                   jsize length, jobject protection_domain, const char *source) {
    JNI_ENTER(env);
    Definition definition = {
        .loader = loader_of(jni_object(loader)), .protection_domain = jni_handle(protection_domain), .source = source};
    return jni_local_class(thread, define(thread, definition, name, bytes, length));
}

JNIEXPORT jclass JNICALL JVM_DefineClass(JNIEnv *env, const char *name, jobject loader, const jbyte *bytes,
                                         jsize length, jobject protection_domain) {
    return JVM_DefineClassWithSource(env, name, loader, bytes, length, protection_domain, NULL);
}

JNIEXPORT jclass JNICALL JVM_LookupDefineClass(JNIEnv *env, jclass lookup, const char *name, const jbyte *bytes,
                                               jsize length, jobject protection_domain, jboolean initialize,
                                               int options, jobject class_data) {
    JNI_ENTER(env);
    Class *host = lookup ? jni_class(lookup) : NULL;
    if (!host) {
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "Lookup class is null");
        return NULL;
    }
    Definition definition = {.loader = host->loader,
                             .protection_domain = jni_handle(protection_domain),
                             .source = "__JVM_LookupDefineClass__",
                             .hidden = options & DEFINE_HIDDEN,
                             .weak = (options & (DEFINE_HIDDEN | DEFINE_STRONG)) == DEFINE_HIDDEN,
                             .trusted = options & DEFINE_WITH_VM_ANNOTATIONS,
                             .class_data = jni_handle(class_data)};
    SCOPED_TEXT(source);
    if (options & DEFINE_NESTMATE) {
        if (!(definition.nest_host = class_nest_host(thread, host))) return NULL;
        text_append(&source, class_external_name(definition.nest_host));
        definition.source = source.bytes;
    }
    Class *class = define(thread, definition, name, bytes, length);
    if (!class) return NULL;
    // MethodHandleProxies puts a hidden class in a package of its own.
    if (class->package != host->package && (!definition.hidden || definition.nest_host)) {
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "Lookup class and defined class are in different packages");
        return NULL;
    }
    return (initialize ? class_initialize(thread, class) : class_link(thread, class)) ? jni_local_class(thread, class)
                                                                                      : NULL;
}
