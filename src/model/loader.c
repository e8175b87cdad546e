// One mutex orders all additions to the loaders' tables, so that a class is checked against the constraints and
// recorded in one step.
#include "model/loader.h"

#include "base/memory.h"
#include "classfile/descriptor.h"
#include "model/well_known.h"
#include "os/sync.h"

// The loaders that must agree on a name form a tree. Its root knows the class, once any of them has loaded it.
typedef struct Constraint {
    const Symbol *name;
    struct Constraint *parent;
    Class *class;
    const Realm *realm; // its own
} Constraint;

Loader *boot_loader;
Module *java_base;

static Mutex tables_lock;

void module_list_add(ModuleList *_Atomic *list, const Module *module) {
    ModuleList *node = MEMORY_NEW(MEMORY_METASPACE, ModuleList);
    *node = (ModuleList){module, *list};
    while (!atomic_compare_exchange_weak(list, &node->next, node)) continue;
}

static bool module_list_contains(const ModuleList *list, const Module *module) {
    while (list && list->module != module) list = list->next;
    return list;
}

Loader *loader_create(LoaderRole role, Loader *parent, const char *description) {
    Realm *realm = realm_create(NULL, role == LOADER_CUSTOM);
    Loader *loader = realm->loader = METASPACE_NEW(realm, Loader);
    *loader = (Loader){.role = role, .parent = parent, .realm = realm};
    loader->description = metaspace_duplicate_string(realm, description);
    loader->unnamed_module = module_create(loader, NULL);
    return loader;
}

static Class *find_array_class(const Loader *loader, const Symbol *name) {
    if (!is_field_descriptor(symbol_utf8(name), NULL)) return NULL;
    size_t dimensions = strspn(name->text, "[");
    DescriptorType element = descriptor_type(name->text + dimensions);
    Class *class;
    if (element.kind == KIND_REFERENCE) {
        Utf8 text = descriptor_class_name(element.text);
        const Symbol *element_name = symbol_find(text.bytes, text.length);
        class = element_name ? loader_find_class(loader, element_name) : NULL;
    } else {
        class = known_array_classes[element.kind];
        dimensions--;
    }
    while (class && dimensions--) class = class->array_class;
    return class;
}

Class *loader_find_class(const Loader *loader, const Symbol *name) {
    if (name->text[0] == '[') return find_array_class(loader, name);
    return name_table_find(&loader->classes, offsetof(Class, name), name);
}

static Constraint *find_constraint(const Loader *loader, const Symbol *name) {
    Constraint *constraint = name_table_find(&loader->constraints, offsetof(Constraint, name), name);
    for (; constraint && constraint->parent; constraint = constraint->parent)
        if (constraint->parent->parent) constraint->parent = constraint->parent->parent;
    return constraint;
}

static Class *demanded_class(const Loader *loader, const Symbol *name) {
    Class *class = loader_find_class(loader, name);
    if (class) return class;
    const Constraint *constraint = find_constraint(loader, name);
    return constraint ? constraint->class : NULL;
}

Class *loader_demanded_class(const Loader *loader, const Symbol *name) {
    mutex_lock(&tables_lock);
    Class *class = demanded_class(loader, name);
    mutex_unlock(&tables_lock);
    return class;
}

Class *loader_record_class(Loader *loader, Class *class) {
    mutex_lock(&tables_lock);
    Class *rival = demanded_class(loader, class->name);
    if (rival == class) rival = NULL;
    if (!rival && !loader_find_class(loader, class->name)) {
        Constraint *constraint = find_constraint(loader, class->name);
        if (constraint) constraint->class = class;
        name_table_add(&loader->classes, offsetof(Class, name), loader->realm, class);
    }
    mutex_unlock(&tables_lock);
    return rival;
}

static Constraint *ensure_constraint(Loader *loader, const Symbol *name) {
    Constraint *constraint = find_constraint(loader, name);
    if (constraint) return constraint;
    constraint = METASPACE_NEW(loader->realm, Constraint);
    *constraint = (Constraint){.name = realm_symbol(loader->realm, symbol_utf8(name)),
                               .class = loader_find_class(loader, name),
                               .realm = loader->realm};
    name_table_add(&loader->constraints, offsetof(Constraint, name), loader->realm, constraint);
    return constraint;
}

bool loaders_constrain(Loader *first, Loader *second, const Symbol *name) {
    Class *first_class = loader_find_class(first, name), *second_class = loader_find_class(second, name);
    if (first_class && second_class) return first_class == second_class;

    mutex_lock(&tables_lock);
    Constraint *joining = ensure_constraint(first, name), *root = ensure_constraint(second, name);
    bool agree = !joining->class || !root->class || joining->class == root->class;
    if (agree && joining != root) {
        joining->parent = root;
        if (!root->class) root->class = joining->class;
    }
    mutex_unlock(&tables_lock);
    return agree;
}

Utf8 package_name_of(Utf8 class_name) {
    const char *slash = memrchr(class_name.bytes, '/', class_name.length);
    return (Utf8){class_name.bytes, slash ? (size_t)(slash - class_name.bytes) : 0};
}

Package *loader_find_package(const Loader *loader, Utf8 name) {
    const Symbol *symbol = symbol_find(name.bytes, name.length);
    return symbol ? name_table_find(&loader->packages, offsetof(Package, name), symbol) : NULL;
}

Package *module_claim_package(Module *module, const Symbol *name) {
    Loader *loader = module->loader;
    mutex_lock(&tables_lock);
    Package *package = name_table_find(&loader->packages, offsetof(Package, name), name);
    if (!package) {
        package = METASPACE_NEW(loader->realm, Package);
        package->name = name;
        package->module = module;
        name_table_add(&loader->packages, offsetof(Package, name), loader->realm, package);
    }
    mutex_unlock(&tables_lock);
    return package;
}

Module *module_create(Loader *loader, const Symbol *name) {
    Module *module = METASPACE_NEW(loader->realm, Module);
    module->name = name;
    module->loader = loader;
    module->is_open = !name;
    if (name) {
        module->next = loader->modules;
        loader->modules = module;
    }
    return module;
}

bool module_reads(const Module *from, const Module *to) {
    if (from == to || to == java_base || !from->name) return true;
    return (!to->name && from->reads_unnamed) || module_list_contains(from->reads, to);
}

bool package_is_exported(const Package *package, const Module *to) {
    if (package->module == to || package->module->is_open || package->exported_to_all) return true;
    return (!to->name && package->exported_to_unnamed) || module_list_contains(package->exports, to);
}

// Unloading.

// A null `everything` drops only the modules that are dead.
static void prune_modules(ModuleList *_Atomic *list, const void *everything) {
    for (ModuleList **link = (ModuleList **)list, *node; (node = *link);) {
        if (!everything && node->module->loader->realm->is_reached) {
            link = &node->next;
            continue;
        }
        *link = node->next;
        memory_free(MEMORY_METASPACE, node);
    }
}

static void prune_exports(void *package, void *everything) {
    prune_modules(&((Package *)package)->exports, everything);
}

static void prune_module_graph(Loader *loader, void *everything) {
    if (!loader->modules) return;
    for (Module *module = loader->modules; module; module = module->next) prune_modules(&module->reads, everything);
    name_table_for_each(&loader->packages, prune_exports, everything);
}

// Leaves the constraint a live root, or the child of one. The first live node to find its root dead takes its place.
static void repair_constraint(void *item, UNUSED void *context) {
    Constraint *constraint = item, *root = constraint;
    while (root->parent) root = root->parent;
    if (!root->realm->is_reached) {
        constraint->class = root->class;
        root->parent = constraint;
        root = constraint;
    }
    constraint->parent = root == constraint ? NULL : root;
    if (root->class && !root->class->realm->is_reached) root->class = NULL;
}

void loader_forget_dead(Loader *loader) {
    prune_module_graph(loader, NULL);
    name_table_for_each(&loader->constraints, repair_constraint, NULL);
}

void loader_free_parts(Loader *loader) { prune_module_graph(loader, loader); }
