// The JVM_* functions for modules and for the boot loader's packages.
#include "base/vector.h"
#include "heap/barrier.h"
#include "jdk/jni_support.h"
#include "runtime/allocation.h"
#include "runtime/loading.h"
#include "runtime/modules.h"
#include "runtime/strings.h"

JNIEXPORT void JNICALL JVM_DefineModule(JNIEnv *env, jobject module, jboolean is_open, jstring version,
                                        jstring location, jobjectArray packages) {
    JNI_ENTER(env);
    module_define(thread, jni_handle(module), is_open, jni_handle(version), jni_handle(location), jni_handle(packages));
}

JNIEXPORT void JNICALL JVM_SetBootLoaderUnnamedModule(JNIEnv *env, jobject module) {
    JNI_ENTER(env);
    module_define_boot_unnamed(thread, jni_object(module));
}

JNIEXPORT void JNICALL JVM_AddReadsModule(JNIEnv *env, jobject from, jobject to) {
    JNI_ENTER(env);
    module_add_reads(thread, jni_object(from), jni_object(to));
}

JNIEXPORT void JNICALL JVM_AddModuleExports(JNIEnv *env, jobject from, jstring package, jobject to) {
    JNI_ENTER(env);
    module_add_exports(thread, jni_object(from), jni_object(package), TO_ONE_MODULE, jni_object(to));
}

JNIEXPORT void JNICALL JVM_AddModuleExportsToAll(JNIEnv *env, jobject from, jstring package) {
    JNI_ENTER(env);
    module_add_exports(thread, jni_object(from), jni_object(package), TO_ALL_MODULES, NULL);
}

JNIEXPORT void JNICALL JVM_AddModuleExportsToAllUnnamed(JNIEnv *env, jobject from, jstring package) {
    JNI_ENTER(env);
    module_add_exports(thread, jni_object(from), jni_object(package), TO_UNNAMED_MODULES, NULL);
}

// The boot loader's packages count once it has loaded a class of theirs.
JNIEXPORT jstring JNICALL JVM_GetSystemPackage(JNIEnv *env, jstring name) {
    JNI_ENTER(env);
    SCOPED_SYMBOL_OWNER(owner);
    const Symbol *symbol = name ? string_to_internal_name(&owner, jni_object(name)) : NULL;
    const Package *package = symbol ? loader_find_package(boot_loader, symbol_utf8(symbol)) : NULL;
    if (!package || !package->source) return NULL;
    return jni_local(thread,
                     string_from_c(thread, package->module->location ? package->module->location : package->source));
}

typedef VECTOR(const Symbol *) Names;

static void add_if_used(void *item, void *names) {
    const Package *package = item;
    if (package->source && package->name->length) VECTOR_PUSH((Names *)names, package->name);
}

JNIEXPORT jobjectArray JNICALL JVM_GetSystemPackages(JNIEnv *env) {
    JNI_ENTER(env);
    Names names = {.category = MEMORY_RUNTIME};
    name_table_for_each(&boot_loader->packages, add_if_used, &names);
    jobjectArray array = jni_local(thread, new_array_of(thread, known_classes[KNOWN_STRING], (int32_t)names.count));
    for (uint32_t i = 0; i < names.count && !has_exception(thread); i++) {
        Object *name = string_from_symbol(thread, names.items[i]);
        array_store(jni_object(array), i, name);
    }
    VECTOR_FREE(&names);
    return array;
}
