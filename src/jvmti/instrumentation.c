// What agents change: class files, the search paths of loaders, modules, and the names of native methods.
#include "base/fault_injection.h"
#include "heap/barrier.h"
#include "jvmti/environment.h"
#include "runtime/agent_hooks.h"
#include "runtime/boot_path.h"
#include "runtime/exceptions.h"
#include "runtime/java_call.h"
#include "runtime/known_fields.h"
#include "runtime/redefinition.h"
#include "runtime/strings.h"

#include "model/members.h"
#include <stdio.h>

#define MODULES "jdk/internal/module/Modules"
#define MODULE "Ljava/lang/Module;"

// Class files.

static void offer_class_file(Thread *thread, Environment *environment, Transformation *change) {
    jvmtiEventClassFileLoadHook hook = environment->callbacks.ClassFileLoadHook;
    if (!hook || !event_is_wanted(environment, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, thread)) return;
    CALLBACK_SCOPE(thread);
    jclass redefined = change->redefined ? local_class(thread, change->redefined) : NULL;
    jobject loader = local(thread, handle_get(change->loader->object));
    jobject domain = local(thread, handle_get(change->protection_domain));
    JNIEnv *jni = environment_phase(environment) == JVMTI_PHASE_PRIMORDIAL ? NULL : thread_environment(thread);
    jint length = 0;
    unsigned char *bytes = NULL;
    CALL_AGENT(thread, hook((jvmtiEnv *)environment, jni, redefined, loader, change->name ? change->name->text : NULL,
                            domain, (jint)change->length, change->bytes, &length, &bytes));
    if (!bytes) return;
    if (environment->capabilities.can_retransform_classes && !change->base) {
        change->base = memory_duplicate(MEMORY_CLASS_FILES, change->bytes, change->length);
        change->base_length = change->length;
    }
    memory_free(MEMORY_CLASS_FILES, change->changed);
    change->length = (size_t)MAXIMUM(length, 0);
    change->bytes = change->changed = memory_duplicate(MEMORY_CLASS_FILES, bytes, change->length);
    memory_free(MEMORY_JNI, bytes);
}

// Instrumented code calls the agent's classes, so its module comes to read the unnamed modules that may hold them.
static void let_module_read_agents(Thread *thread, const Transformation *change) {
    const Package *package = change->name && vm_phase >= JVMTI_PHASE_LIVE
                                 ? loader_find_package(change->loader, package_name_of(symbol_utf8(change->name)))
                                 : NULL;
    Module *module = package ? package->module : NULL;
    if (!module || !module->name || atomic_exchange(&module->is_transformed, true)) return;
    CALLBACK_SCOPE(thread);
    Method *method = boot_method(thread, MODULES, "transformedByAgent", "(" MODULE ")V");
    if (method) JAVA_CALL(thread, method, value_object(*module->object));
}

// Those that can retransform come last, and alone see a retransformation.
void transform_class_file(Thread *thread, Transformation *change) {
    for (unsigned retransforms = change->is_retransformation; retransforms <= true; retransforms++)
        FOR_EACH_ENVIRONMENT (each)
            if (each->capabilities.can_retransform_classes == retransforms) offer_class_file(thread, each, change);
    if (change->changed) let_module_read_agents(thread, change);
}

static jvmtiError error_of(RedefinitionOutcome outcome) {
    static const jvmtiError ERRORS[] = {
        [REDEFINITION_UNMODIFIABLE] = JVMTI_ERROR_UNMODIFIABLE_CLASS,
        [REDEFINITION_MALFORMED] = JVMTI_ERROR_INVALID_CLASS_FORMAT,
        [REDEFINITION_UNSUPPORTED_VERSION] = JVMTI_ERROR_UNSUPPORTED_VERSION,
        [REDEFINITION_UNVERIFIABLE] = JVMTI_ERROR_FAILS_VERIFICATION,
        [REDEFINITION_OUT_OF_MEMORY] = JVMTI_ERROR_OUT_OF_MEMORY,
        [REDEFINITION_CHANGES_NAME] = JVMTI_ERROR_NAMES_DONT_MATCH,
        [REDEFINITION_CHANGES_SUPERTYPES] = JVMTI_ERROR_UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED,
        [REDEFINITION_CHANGES_MODIFIERS] = JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED,
        [REDEFINITION_CHANGES_ATTRIBUTES] = JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED,
        [REDEFINITION_CHANGES_FIELDS] = JVMTI_ERROR_UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED,
        [REDEFINITION_ADDS_METHOD] = JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_ADDED,
        [REDEFINITION_DELETES_METHOD] = JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_DELETED,
        [REDEFINITION_CHANGES_METHOD_MODIFIERS] = JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED,
    };
    return ERRORS[outcome];
}

// Gives it bytes and a base of its own, in place of any that it has. Without bytes it is a retransformation.
static void transform_for(Thread *thread, Redefinition *redefinition) {
    HANDLE_SCOPE(thread);
    Class *class = redefinition->class;
    SCOPED_TEXT(base);
    if (!redefinition->bytes) class_base_bytes(class, &base);
    Transformation change = {class->loader,
                             class->name,
                             handle_new(thread, known_load(class_mirror(class), OFFSET_CLASS_PROTECTION_DOMAIN)),
                             class,
                             .is_retransformation = !redefinition->bytes,
                             .bytes = redefinition->bytes ? redefinition->bytes : (const uint8_t *)base.bytes,
                             .length = redefinition->bytes ? redefinition->length : base.length};
    transform_class_file(thread, &change);
    redefinition->bytes =
        change.changed ? change.changed : memory_duplicate(MEMORY_CLASS_FILES, change.bytes, change.length);
    redefinition->length = change.length;
    redefinition->base = change.base;
    redefinition->base_length = change.base_length;
    redefinition->is_retransformation = change.is_retransformation;
}

static jvmtiError check_modifiable(jclass mirror) {
    Class *class;
    TRY(class_of(mirror, &class));
    FAIL_IF(!class_is_modifiable(class), UNMODIFIABLE_CLASS);
    return DONE;
}

// One thread at a time transforms and redefines a class, or the slower of two would undo the other's work. Other
// classes stay free, since a transformer may wait for another thread.
typedef struct Claim {
    const Thread *thread;
    const Redefinition *redefinitions;
    size_t count;
    struct Claim *next;
} Claim;

static SafeLock claims_lock;
static Claim *claims;

static bool is_contested(const Claim *claim) {
    for (const Claim *other = claims; other; other = other->next)
        for (size_t theirs = 0; other->thread != claim->thread && theirs < other->count; theirs++)
            for (size_t own = 0; own < claim->count; own++)
                if (other->redefinitions[theirs].class == claim->redefinitions[own].class) return true;
    return false;
}

static void claim_classes(Thread *thread, Claim *claim) {
    SAFE_LOCK_SCOPE(thread, &claims_lock);
    while (is_contested(claim)) safe_lock_wait(thread, &claims_lock);
    claim->next = claims;
    claims = claim;
}

static void release_classes(Thread *thread, const Claim *claim) {
    SAFE_LOCK_SCOPE(thread, &claims_lock);
    Claim **link = &claims;
    while (*link != claim) link = &(*link)->next;
    *link = claim->next;
    safe_lock_notify_all(&claims_lock);
}

// One of the two arrays is given.
static jvmtiError redefine(Thread *thread, jint count, const jvmtiClassDefinition *definitions, const jclass *classes) {
    FAIL_IF(count < 0, ILLEGAL_ARGUMENT);
    for (jint index = 0; index < count; index++) {
        TRY(check_modifiable(classes ? classes[index] : definitions[index].klass));
        NOT_NULL(classes || definitions[index].class_bytes);
        FAIL_IF(!classes && definitions[index].class_byte_count <= 0, INVALID_CLASS_FORMAT);
    }
    Redefinition *all = MEMORY_NEW_ARRAY(MEMORY_RUNTIME, Redefinition, (size_t)count + 1);
    for (jint index = 0; index < count; index++) {
        all[index].class = class_from_mirror(object_of(classes ? classes[index] : definitions[index].klass));
        if (!classes) {
            all[index].bytes = definitions[index].class_bytes;
            all[index].length = (size_t)definitions[index].class_byte_count;
        }
    }
    Claim claim = {thread, all, (size_t)count, NULL};
    claim_classes(thread, &claim);
    for (jint index = 0; index < count; index++) transform_for(thread, &all[index]);
    RedefinitionOutcome outcome = classes_redefine(thread, all, (size_t)count);
    release_classes(thread, &claim);
    for (jint index = 0; index < count; index++) {
        memory_free(MEMORY_CLASS_FILES, (void *)all[index].bytes);
        memory_free(MEMORY_CLASS_FILES, (void *)all[index].base);
    }
    memory_free(MEMORY_RUNTIME, all);
    return error_of(outcome);
}

FUNCTION(RedefineClasses, jint count, const jvmtiClassDefinition *definitions) {
    ENTER(LIVE);
    REQUIRE(can_redefine_classes);
    NOT_NULL(definitions);
    return redefine(thread, count, definitions, NULL);
}

FUNCTION(RetransformClasses, jint count, const jclass *classes) {
    ENTER(LIVE);
    REQUIRE(can_retransform_classes);
    NOT_NULL(classes);
    return redefine(thread, count, NULL, classes);
}

FUNCTION(IsModifiableClass, jclass mirror, jboolean *is_modifiable) {
    ENTER(STARTED);
    Class *class;
    TRY(class_of(mirror, &class));
    NOT_NULL(is_modifiable);
    *is_modifiable = class_is_modifiable(class);
    return DONE;
}

// Search paths.

// Anything may come before a zip archive, but only a comment after the record that ends it.
static bool is_jar(const char *path) {
    enum { LONGEST_TAIL = 22 + UINT16_MAX };
    FILE *file = FALLIBLE(fopen(path, "re"), NULL);
    if (!file) return false;
    if (fseek(file, -LONGEST_TAIL, SEEK_END) != 0) clearerr(file); // it is shorter, and is read whole
    char *tail = memory_allocate(MEMORY_JNI, LONGEST_TAIL);
    size_t size = fread(tail, 1, LONGEST_TAIL, file);
    bool has_end = memmem(tail, size, "PK\5\6", 4);
    memory_free(MEMORY_JNI, tail);
    fclose(file);
    return has_end;
}

// Once the VM is live, only jars may be added.
static jvmtiError check_segment(const char *path) {
    NOT_NULL(path);
    FAIL_IF(vm_phase == JVMTI_PHASE_LIVE && !is_jar(path), ILLEGAL_ARGUMENT);
    return DONE;
}

static void append_to_property(const char *name, const char *segment) {
    const char *earlier = agent_host.property(name);
    bool is_empty = !earlier || !*earlier;
    agent_host.set_property(
        name, memory_format(MEMORY_OTHER, "%s%s%s", is_empty ? "" : earlier, is_empty ? "" : ":", segment));
}

FUNCTION(AddToBootstrapClassLoaderSearch, const char *segment) {
    ENTER_ANYWHERE(ONLOAD | LIVE);
    TRY(check_segment(segment));
    if (vm_phase == JVMTI_PHASE_ONLOAD)
        append_to_property("jdk.boot.class.path.append", segment);
    else
        boot_path_append(segment);
    return DONE;
}

FUNCTION(AddToSystemClassLoaderSearch, const char *segment) {
    ENTER(ONLOAD | LIVE);
    TRY(check_segment(segment));
    if (!thread) {
        append_to_property("java.class.path", segment);
        return DONE;
    }
    HANDLE_SCOPE(thread);
    Method *get_loader = known_method(thread, CALL_CLASS_LOADER_GET_SYSTEM_CLASS_LOADER);
    Handle loader = handle_new(thread, get_loader ? java_call(thread, get_loader, NULL).as_object : NULL);
    TRY(take_exception(thread, JVMTI_ERROR_INTERNAL));
    Method *append = class_lookup_method(object_class(*loader), SYMBOL("appendToClassPathForInstrumentation"),
                                         SYMBOL("(Ljava/lang/String;)V"));
    FAIL_IF(!append, CLASS_LOADER_UNSUPPORTED);
    Object *path = string_from_c(thread, segment);
    if (path) JAVA_CALL(thread, append, value_object(*loader), value_object(path));
    return take_exception(thread, JVMTI_ERROR_INTERNAL);
}

// Modules.

FUNCTION(GetAllModules, jint *count, jobject **modules) {
    ENTER(LIVE);
    NOT_NULL(count && modules);
    References found = {.category = MEMORY_JNI};
    STOPPED_WORLD(thread);
    for (const Realm *realm = first_realm; realm; realm = realm->next) {
        const Loader *loader = realm->loader;
        if (!loader || loader->realm != realm) continue;
        if (handle_get(loader->unnamed_module->object))
            VECTOR_PUSH(&found, local(thread, *loader->unnamed_module->object));
        for (const Module *module = loader->modules; module; module = module->next)
            if (module->object) VECTOR_PUSH(&found, local(thread, *module->object));
    }
    return give_references(&found, count, modules);
}

FUNCTION(GetNamedModule, jobject loader, const char *package_name, jobject *module) {
    ENTER(LIVE);
    NOT_NULL(package_name && module);
    FAIL_IF(object_of(loader) && !is_instance(object_of(loader), KNOWN_CLASS_LOADER), ILLEGAL_ARGUMENT);
    const Package *package =
        loader_find_package(loader_of(object_of(loader)), (Utf8){package_name, strlen(package_name)});
    *module = package && package->module->name ? local(thread, handle_get(package->module->object)) : NULL;
    return DONE;
}

static jvmtiError check_module(jobject module) {
    NOT_NULL(module);
    FAIL_IF(!is_instance(object_of(module), KNOWN_MODULE), INVALID_MODULE);
    return DONE;
}

static jvmtiError check_class(jclass mirror) {
    NOT_NULL(mirror);
    return class_of(mirror, &(Class *){NULL});
}

// Calls a method of the class library's Modules, which has as many of the three arguments as it takes.
static jvmtiError change_module(Thread *thread, const char *name, const char *descriptor, jobject module,
                                jobject second, jobject third) {
    TRY(check_module(module));
    if (!known_load(object_of(module), OFFSET_MODULE_NAME)) return DONE;
    Method *method = boot_method(thread, MODULES, name, descriptor);
    if (method)
        JAVA_CALL(thread, method, value_object(object_of(module)), value_object(object_of(second)),
                  value_object(object_of(third)));
    bool is_refused = exception_is(thread->pending_exception, ILLEGAL_ARGUMENT_EXCEPTION);
    return take_exception(thread, is_refused ? JVMTI_ERROR_ILLEGAL_ARGUMENT : JVMTI_ERROR_INTERNAL);
}

static jvmtiError share_package(Thread *thread, const char *how, jobject module, const char *package, jobject other) {
    NOT_NULL(package);
    TRY(check_module(other));
    HANDLE_SCOPE(thread);
    jobject name = local(thread, string_from_c(thread, package));
    TRY(take_exception(thread, JVMTI_ERROR_INTERNAL));
    return change_module(thread, how, "(" MODULE "Ljava/lang/String;" MODULE ")V", module, name, other);
}

FUNCTION(AddModuleReads, jobject module, jobject other) {
    ENTER(LIVE);
    TRY(check_module(other));
    return change_module(thread, "addReads", "(" MODULE MODULE ")V", module, other, NULL);
}

FUNCTION(AddModuleExports, jobject module, const char *package, jobject other) {
    ENTER(LIVE);
    return share_package(thread, "addExports", module, package, other);
}

FUNCTION(AddModuleOpens, jobject module, const char *package, jobject other) {
    ENTER(LIVE);
    return share_package(thread, "addOpens", module, package, other);
}

FUNCTION(AddModuleUses, jobject module, jclass service) {
    ENTER(LIVE);
    TRY(check_class(service));
    return change_module(thread, "addUses", "(" MODULE "Ljava/lang/Class;)V", module, service, NULL);
}

FUNCTION(AddModuleProvides, jobject module, jclass service, jclass provider) {
    ENTER(LIVE);
    TRY(check_class(service));
    TRY(check_class(provider));
    return change_module(thread, "addProvides", "(" MODULE "Ljava/lang/Class;Ljava/lang/Class;)V", module, service,
                         provider);
}

FUNCTION(IsModifiableModule, jobject module, jboolean *is_modifiable) {
    ENTER(LIVE);
    TRY(check_module(module));
    NOT_NULL(is_modifiable);
    *is_modifiable = true;
    return DONE;
}

// Prefixes of native methods. A list that has been published may be being read, so it is never freed.

static Mutex prefixes_lock;

void native_prefixes_review(void) {
    VECTOR(const char *) all = {.category = MEMORY_JNI};
    mutex_lock(&prefixes_lock);
    FOR_EACH_ENVIRONMENT (each)
        for (const char **prefix = each->native_prefixes; prefix && *prefix; prefix++) VECTOR_PUSH(&all, *prefix);
    if (all.count) VECTOR_PUSH(&all, NULL);
    agent_hooks.native_prefixes = all.items;
    mutex_unlock(&prefixes_lock);
}

FUNCTION(SetNativeMethodPrefixes, jint count, char **prefixes) {
    ENTER_ANYWHERE(ANY_PHASE);
    REQUIRE(can_set_native_method_prefix);
    FAIL_IF(count < 0, ILLEGAL_ARGUMENT);
    NOT_NULL(prefixes);
    for (jint index = 0; index < count; index++) NOT_NULL(prefixes[index]);
    const char **copies = MEMORY_NEW_ARRAY(MEMORY_JNI, const char *, (size_t)count + 1);
    for (jint index = 0; index < count; index++) copies[index] = memory_duplicate_string(MEMORY_JNI, prefixes[index]);
    environment->native_prefixes = copies;
    native_prefixes_review();
    return DONE;
}

FUNCTION(SetNativeMethodPrefix, const char *prefix) {
    return SetNativeMethodPrefixes(external, prefix != NULL, (char **)&prefix);
}

void instrumentation_functions_add(jvmtiInterface_1 *table) {
    // clang-format off
    ADD_FUNCTION(RedefineClasses) ADD_FUNCTION(RetransformClasses) ADD_FUNCTION(IsModifiableClass)
    ADD_FUNCTION(AddToBootstrapClassLoaderSearch) ADD_FUNCTION(AddToSystemClassLoaderSearch) ADD_FUNCTION(GetAllModules)
    ADD_FUNCTION(GetNamedModule) ADD_FUNCTION(AddModuleReads) ADD_FUNCTION(AddModuleExports)
    ADD_FUNCTION(AddModuleOpens) ADD_FUNCTION(AddModuleUses) ADD_FUNCTION(AddModuleProvides)
    ADD_FUNCTION(IsModifiableModule) ADD_FUNCTION(SetNativeMethodPrefixes) ADD_FUNCTION(SetNativeMethodPrefix)
    // clang-format on
}
