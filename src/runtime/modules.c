#include "runtime/modules.h"

#include "base/log.h"
#include "heap/barrier.h"
#include "model/names.h"
#include "runtime/defining.h"
#include "runtime/exceptions.h"
#include "runtime/java_call.h"
#include "runtime/known_fields.h"
#include "runtime/mirrors.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

static Object *name_of(const Object *module) { return known_load(module, OFFSET_MODULE_NAME); }
static Loader *loader_of_module(const Object *module) { return loader_of(known_load(module, OFFSET_MODULE_LOADER)); }

static Module *module_of(Thread *thread, const Object *object, const char *role) {
    if (!object) {
        throw_new(thread, NULL_POINTER_EXCEPTION, "%s is null", role);
        return NULL;
    }
    if (!name_of(object)) return loader_of_module(object)->unnamed_module;
    Module *module = from_low(KNOWN_FIELD(LowPointer, object, OFFSET_MODULE_VM_MODULE));
    if (!module) throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "%s is not valid", role);
    return module;
}

static const Symbol *package_name_at(const Loader *loader, const Object *packages, int32_t index) {
    const Object *name = array_load(packages, (size_t)index);
    return name ? string_to_internal_name(realm_symbol_owner(loader->realm), name) : NULL;
}

static bool is_reserved(const Symbol *package, const Loader *loader) {
    return loader->role > LOADER_PLATFORM && (symbol_equals(package, "java") || symbol_starts_with(package, "java/"));
}

// Gives the index of a package that the module may not have, or -1. The boot loader has put the packages of its first
// classes in java.base already.
static int32_t find_refused_package(const Loader *loader, const Module *module, const Object *packages) {
    for (int32_t i = 0; packages && i < array_length(packages); i++) {
        const Symbol *name = package_name_at(loader, packages, i);
        if (!name || is_reserved(name, loader)) return i;
        const Package *package = loader_find_package(loader, symbol_utf8(name));
        if (package && package->module != module) return i;
    }
    return -1;
}

static void throw_refused_package(Thread *thread, const Loader *loader, const Symbol *module, const Symbol *name) {
    const Package *package = name ? loader_find_package(loader, symbol_utf8(name)) : NULL;
    if (!name)
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "Bad package name");
    else if (!package)
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION,
                  "Class loader (instance of): %s tried to define prohibited package name: %s",
                  class_external_name(object_class(*loader->object)), external_name(name));
    else if (package->module->name == module)
        throw_new(thread, ILLEGAL_STATE_EXCEPTION, "Module %s is already defined", module->text);
    else if (package->module->name)
        throw_new(thread, ILLEGAL_STATE_EXCEPTION,
                  "Package %s for module %s is already in another module, %s, defined to the class loader",
                  external_name(name), module->text, package->module->name->text);
    else
        throw_new(thread, ILLEGAL_STATE_EXCEPTION,
                  "Package %s for module %s is already in the unnamed module defined to the class loader",
                  external_name(name), module->text);
}

// Makes the Module, unless it is java.base, and claims its packages. `like` has its name and description.
static Module *complete(Object *object, const Module *like, const Object *packages) {
    Module *module = like->name == java_base->name ? java_base : module_create(loader_of_module(object), like->name);
    Realm *realm = module->loader->realm;
    if (like->location) module->location = metaspace_duplicate_string(realm, like->location);
    module->version = like->version;
    module->is_open = like->is_open;
    KNOWN_FIELD(LowPointer, object, OFFSET_MODULE_VM_MODULE) = to_low(module);
    // Another module is found through its packages. Those of java.base are taken to be complete once it has an object.
    Handle root = realm_add_root(realm, object);
    if (module != java_base) module->object = root;
    for (int32_t i = 0; packages && i < array_length(packages); i++)
        module_claim_package(module, package_name_at(module->loader, packages, i));
    __atomic_store_n(&module->object, root, __ATOMIC_RELEASE);
    if (module == java_base) mirrors_adopt_java_base();
    LOG(MODULE_LOAD, INFO, "%s location: %s", module->name->text, module->location ? module->location : "null");
    return module;
}

Module *module_restore(Thread *thread, Handle object, const Module *like) {
    SAFE_LOCK_SCOPE(thread, &definition_lock);
    return complete(*object, like, NULL);
}

void module_define(Thread *thread, Handle object, bool is_open, Handle version, Handle location, Handle packages) {
    Loader *loader = handle_get(object) && name_of(*object) ? loader_of_module(*object) : NULL;
    const Symbol *name = loader ? string_to_symbol(realm_symbol_owner(loader->realm), name_of(*object)) : NULL;
    if (!name) {
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "Module name cannot be null");
        return;
    }
    bool is_base = name == java_base->name;
    if (is_base && (loader != boot_loader || java_base->object)) {
        throw_new(thread, INTERNAL_ERROR, "Module java.base is already defined");
        return;
    }
    char *location_text = string_to_c(handle_get(location));
    Module like = {.name = name,
                   .version =
                       handle_get(version) ? string_to_symbol(realm_symbol_owner(loader->realm), *version) : NULL,
                   .location = location_text,
                   .is_open = is_open};
    safe_lock_acquire(thread, &definition_lock);
    int32_t refused = find_refused_package(loader, is_base ? java_base : NULL, handle_get(packages));
    if (refused < 0) complete(*object, &like, handle_get(packages));
    safe_lock_release(&definition_lock);
    string_free_c(location_text);
    if (refused >= 0) throw_refused_package(thread, loader, name, package_name_at(loader, *packages, refused));
}

void module_define_boot_unnamed(Thread *thread, Object *object) {
    Module *module = module_of(thread, object, "module");
    if (module == boot_loader->unnamed_module)
        module->object = realm_add_root(boot_loader->realm, object);
    else if (module)
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "Not the boot loader's unnamed module");
}

void module_add_reads(Thread *thread, Object *from, Object *to) {
    Module *reader = module_of(thread, from, "from_module");
    Module *target = reader && to ? module_of(thread, to, "to_module") : NULL;
    if (has_exception(thread)) return;
    if (!target)
        reader->reads_unnamed = true;
    else if (reader->name && target != java_base)
        module_list_add(&reader->reads, target);
}

void module_add_exports(Thread *thread, Object *from, Object *package_name, Audience audience, Object *to) {
    Module *module = module_of(thread, from, "from_module");
    Module *target = module && audience == TO_ONE_MODULE ? module_of(thread, to, "to_module") : NULL;
    if (has_exception(thread) || module->is_open) return;
    const Symbol *name =
        package_name ? string_to_internal_name(realm_symbol_owner(module->loader->realm), package_name) : NULL;
    Package *package = name ? loader_find_package(module->loader, symbol_utf8(name)) : NULL;
    if (!package || package->module != module)
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "Package %s not found in module %s",
                  name ? external_name(name) : "null", module->name->text);
    else if (audience == TO_ALL_MODULES)
        package->exported_to_all = true;
    else if (audience == TO_UNNAMED_MODULES)
        package->exported_to_unnamed = true;
    else
        module_list_add(&package->exports, target);
}

Object *module_load(Thread *thread, const char *name) {
    Method *load =
        boot_method(thread, "jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;");
    Object *string = load ? string_from_c(thread, name) : NULL;
    Object *module = string ? JAVA_CALL(thread, load, value_object(string)).as_object : NULL;
    return has_exception(thread) ? NULL : module;
}
