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
    Class *class = loader_find_class(loader, name);
    if (class) return class;
    for (const Derivation *each = derivations; each; each = each->outer) {
        if (each->loader != loader || each->name != blueprint->name) continue;
        throw_new(thread, CLASS_CIRCULARITY_ERROR, "%s", blueprint->name->text);
        return NULL;
    }
    // No supertype can name a hidden class.
    Derivation derivation = {loader, blueprint->flags & CLASS_HIDDEN ? NULL : blueprint->name, derivations};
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

static bool check_supertype(Thread *thread, const Class *class, bool is_hidden, const Class *super, bool as_interface) {
    ExceptionClass incompatible = INCOMPATIBLE_CLASS_CHANGE_ERROR;
    if (as_interface && !class_is_interface(super))
        throw_new(thread, incompatible, "class %s can not implement %s, because it is not an interface (%s)",
                  class_external_name(class), class_external_name(super), class_whereabouts(super, false));
    else if (!as_interface && class_is_interface(super))
        throw_new(thread, incompatible, "class %s has interface %s as super class", class_external_name(class),
                  class_external_name(super));
    else if (super->access & ACC_FINAL || class_is_array(super))
        throw_new(thread, incompatible, "class %s cannot inherit from final class %s", class_external_name(class),
                  class_external_name(super));
    else
        return check_permitted(thread, class, is_hidden, super) && supertype_check_access(thread, super, class);
    return false;
}

bool load_supertypes(Thread *thread, Loader *loader, Blueprint *blueprint) {
    const ClassFile *file = blueprint->file;
    // Enough of the class for the checks and their messages.
    const Class outline = {
        .name = blueprint->name, .access = file->access, .loader = loader, .package = blueprint->package};
    IndexList interfaces = class_file_interfaces(file);
    for (unsigned i = 0; i < interfaces.count; i++)
        if (!(blueprint->interfaces[i] = load_supertype(thread, loader, blueprint, index_list_at(interfaces, i))))
            return false;
    if (!file->super_class) {
        if (!known_classes[KNOWN_OBJECT]) return true;
        throw_new(thread, CLASS_FORMAT_ERROR, "Invalid superclass index 0 in class file %s", blueprint->name->text);
        return false;
    }
    if (!(blueprint->super = load_supertype(thread, loader, blueprint, file->super_class))) return false;
    bool is_hidden = blueprint->flags & CLASS_HIDDEN;
    if (!check_supertype(thread, &outline, is_hidden, blueprint->super, false)) return false;
    for (unsigned i = 0; i < interfaces.count; i++)
        if (!check_supertype(thread, &outline, is_hidden, blueprint->interfaces[i], true)) return false;
    return true;
}
