// Loading the supertypes of a class that is being defined, and checking that it may extend them (JVMS 5.3.5).
#include "runtime/defining.h"

#include "base/flags.h"
#include "model/class_builder.h"
#include "model/names.h"
#include "runtime/access.h"
#include "runtime/exceptions.h"

// A class whose supertypes this thread is loading.
typedef struct Derivation {
    const Loader *loader;
    const Symbol *name;
    const struct Derivation *outer;
} Derivation;

static _Thread_local const Derivation *derivations;

static Class *load_supertype(Thread *thread, Loader *loader, const Blueprint *blueprint, unsigned index) {
    const Symbol *name = realm_text_symbol(loader->realm, blueprint->file, index);
    // No supertype can name a hidden class.
    Derivation derivation = {loader, blueprint->flags & CLASS_HIDDEN ? NULL : blueprint->name, derivations};
    bool is_circular = name == derivation.name;
    Class *class = is_circular ? NULL : loader_find_class(loader, name);
    if (class) return class;
    for (const Derivation *each = derivations; each; each = each->outer)
        is_circular |= each->loader == loader && each->name == blueprint->name;
    if (is_circular) {
        throw_new(thread, CLASS_CIRCULARITY_ERROR, "%s", blueprint->name->text);
        return NULL;
    }
    derivations = &derivation;
    class = thread_check_stack(thread) ? class_load(thread, loader, name) : NULL;
    derivations = derivation.outer;
    return class;
}

static const char *module_name(const Module *module) { return module->name ? module->name->text : "unnamed module"; }

static bool check_permitted(Thread *thread, const Class *class, bool is_hidden, const Class *super) {
    IndexList permitted =
        attribute_index_list(super->file, class_file_attributes(super->file), ATTRIBUTE_PERMITTED_SUBCLASSES);
    if (!permitted.data) return true;
    if (class_module(class) != class_module(super)) {
        throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR,
                  "Failed same module check: subclass %s is in module '%s' with loader %s, and sealed class %s is in "
                  "module '%s' with loader %s",
                  class_external_name(class), module_name(class_module(class)), class->loader->description,
                  class_external_name(super), module_name(class_module(super)), super->loader->description);
    } else if (!(class->access & ACC_PUBLIC) && class->package != super->package) {
        throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR,
                  "Failed same package check: non-public subclass %s is in package '%s' with classloader %s, and "
                  "sealed class %s is in package '%s' with classloader %s",
                  class_external_name(class), class->package->name->text, class->loader->description,
                  class_external_name(super), super->package->name->text, super->loader->description);
    } else if (is_hidden || !class_is_listed(class, super->file, permitted)) {
        throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR,
                  "Failed listed permitted subclass check: class %s is not a permitted subclass of %s",
                  class_external_name(class), class_external_name(super));
    }
    return !has_exception(thread);
}

static bool check_supertype(Thread *thread, const Class *class, bool is_hidden, const Class *super) {
    if (!(super->access & ACC_FINAL || class_is_array(super)))
        return check_permitted(thread, class, is_hidden, super) && supertype_check_access(thread, super, class);
    throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR, "class %s cannot inherit from final class %s",
              class_external_name(class), class_external_name(super));
    return false;
}

bool load_interfaces(Thread *thread, Loader *loader, Blueprint *blueprint) {
    IndexList interfaces = class_file_interfaces(blueprint->file);
    for (unsigned i = 0; i < interfaces.count; i++) {
        Class *interface = load_supertype(thread, loader, blueprint, index_list_at(interfaces, i));
        if (!interface) return false;
        if (blueprint->interfaces) blueprint->interfaces[i] = interface;
        if (class_is_interface(interface)) continue;
        throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR,
                  "class %s can not implement %s, because it is not an interface (%s)", external_name(blueprint->name),
                  class_external_name(interface), class_whereabouts(interface, false));
        return false;
    }
    return true;
}

static bool load_superclass(Thread *thread, Loader *loader, Blueprint *blueprint) {
    if (!blueprint->file->super_class) return true;
    Class *super = blueprint->super = load_supertype(thread, loader, blueprint, blueprint->file->super_class);
    if (!super || !class_is_interface(super)) return super;
    throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR, "class %s has interface %s as super class",
              external_name(blueprint->name), class_external_name(super));
    return false;
}

static bool claim_package(Thread *thread, Loader *loader, Blueprint *blueprint) {
    const Symbol *name = realm_symbol(loader->realm, package_name_of(symbol_utf8(blueprint->name)));
    if (!is_jdk_loader(loader) && symbol_starts_with(blueprint->name, "java/")) {
        throw_new(thread, SECURITY_EXCEPTION,
                  "Class loader (instance of): %s tried to load prohibited package name: %s", loader->description,
                  external_name(name));
        return false;
    }
    Module *module = loader == boot_loader && !java_base->object ? java_base : loader->unnamed_module;
    blueprint->package = module_claim_package(module, name);
    return true;
}

// The order of the checks, which decides the error of a class with several faults, is HotSpot's.
bool load_supertypes(Thread *thread, Loader *loader, Blueprint *blueprint) {
    if (!load_interfaces(thread, loader, blueprint) || !load_superclass(thread, loader, blueprint) ||
        !claim_package(thread, loader, blueprint))
        return false;
    if (!blueprint->super) {
        if (!known_classes[KNOWN_OBJECT]) return true;
        throw_new(thread, CLASS_FORMAT_ERROR, "Invalid superclass index 0 in class file %s", blueprint->name->text);
        return false;
    }
    // Enough of the class for the checks and their messages.
    const Class outline = {
        .name = blueprint->name, .access = blueprint->file->access, .loader = loader, .package = blueprint->package};
    bool is_hidden = blueprint->flags & CLASS_HIDDEN;
    if (!check_supertype(thread, &outline, is_hidden, blueprint->super)) return false;
    for (unsigned i = 0; i < blueprint->file->interface_count; i++)
        if (!check_supertype(thread, &outline, is_hidden, blueprint->interfaces[i])) return false;
    return true;
}
