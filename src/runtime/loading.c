// Finding classes by name. A loader's table answers without a lock; only a miss reaches the boot path or Java code.
#include "runtime/loading.h"

#include "base/text.h"
#include "classfile/descriptor.h"
#include "heap/barrier.h"
#include "model/names.h"
#include "runtime/boot_path.h"
#include "runtime/defining.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/known_fields.h"
#include "runtime/linking.h"
#include "runtime/mirrors.h"
#include "runtime/monitor.h"
#include "runtime/recording.h"
#include "runtime/shortcuts.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

#include <stdio.h>

LoadingOptions loading_options;

static LoaderRole role_of(const Object *class_loader) {
    const Class *class = object_class(class_loader);
    if (class == known_classes[KNOWN_PLATFORM_CLASS_LOADER]) return LOADER_PLATFORM;
    return class == known_classes[KNOWN_APP_CLASS_LOADER] ? LOADER_APPLICATION : LOADER_CUSTOM;
}

static Loader *recorded_loader(const Object *class_loader) {
    if (!class_loader) return boot_loader;
    return from_low(
        __atomic_load_n(&KNOWN_FIELD(LowPointer, class_loader, OFFSET_CLASS_LOADER_VM_LOADER), __ATOMIC_ACQUIRE));
}

static Object *parent_of(const Object *class_loader) { return known_load(class_loader, OFFSET_CLASS_LOADER_PARENT); }

static void record_loader(Object *class_loader, Loader *parent) {
    Object *name = known_load(class_loader, OFFSET_CLASS_LOADER_NAME_AND_ID);
    char *description = string_to_c(name);
    Loader *loader = loader_create(role_of(class_loader), parent,
                                   description ? description : class_external_name(object_class(class_loader)));
    string_free_c(description);
    loader->object = realm_add_root(loader->realm, class_loader);
    loader->unnamed_module->object =
        realm_add_root(loader->realm, known_load(class_loader, OFFSET_CLASS_LOADER_UNNAMED_MODULE));
    realm_set_key(loader->realm, loader->object);
    __atomic_store_n(&KNOWN_FIELD(LowPointer, class_loader, OFFSET_CLASS_LOADER_VM_LOADER), to_low(loader),
                     __ATOMIC_RELEASE);
}

Loader *loader_of(Object *class_loader) {
    static Mutex lock;
    while (UNLIKELY(!recorded_loader(class_loader))) {
        mutex_lock(&lock);
        Object *oldest = class_loader;
        while (!recorded_loader(parent_of(oldest))) oldest = parent_of(oldest);
        if (!recorded_loader(oldest)) record_loader(oldest, recorded_loader(parent_of(oldest)));
        mutex_unlock(&lock);
    }
    return recorded_loader(class_loader);
}

static Class *load_array_class(Thread *thread, Loader *loader, const Symbol *name) {
    if (!is_field_descriptor(symbol_utf8(name), NULL)) return NULL;
    size_t dimensions = strspn(name->text, "[");
    DescriptorType element = descriptor_type(name->text + dimensions);
    Class *class;
    if (element.kind == KIND_REFERENCE) {
        class = class_try_load(thread, loader, realm_symbol(loader->realm, descriptor_class_name(element.text)));
    } else {
        class = known_array_classes[element.kind];
        dimensions--;
    }
    while (class && dimensions--) class = class_array_of(thread, class);
    return class;
}

static Class *load_from_boot_path(Thread *thread, const Symbol *name) {
    const char *source;
    ClassBytes bytes = boot_path_find(thread, name, &source);
    return bytes.bytes
               ? found_class_define(thread, (Definition){.loader = boot_loader, .name = name, .source = source}, bytes)
               : NULL;
}

// The JDK's own loaders hand every package of a boot module straight to the boot loader, so they need not be asked.
static bool always_delegates_to_boot(const Loader *loader, const Symbol *name) {
    if (loader->role == LOADER_CUSTOM) return false;
    const Package *package = loader_find_package(boot_loader, package_name_of(symbol_utf8(name)));
    return package && package->module->name;
}

static Class *record_initiation(Thread *thread, Loader *loader, Class *class) {
    if (!class || loader_find_class(loader, class->name) == class) return class;
    Class *rival = loader_record_class(loader, class);
    if (!rival) realm_depend_on(loader->realm, class);
    if (!rival) return class;
    throw_rival_class(thread, loader, class_sort(class), rival);
    return NULL;
}

static Class *call_load_class(Thread *thread, Loader *loader, const Symbol *name) {
    Method *load_class = known_method(thread, CALL_CLASS_LOADER_LOAD_CLASS);
    Object *text = load_class ? string_from_c(thread, external_name(name)) : NULL;
    if (!text) return NULL;
    Object *mirror = JAVA_CALL_VIRTUAL(thread, load_class, value_object(*loader->object), value_object(text)).as_object;
    Class *class = !has_exception(thread) && mirror ? class_from_mirror(mirror) : NULL;
    return class && class->name == name && !(class->flags & CLASS_HIDDEN) ? record_initiation(thread, loader, class)
                                                                          : NULL;
}

// A loader that is not parallel capable is locked meanwhile.
static Class *ask_loader(Thread *thread, Loader *loader, const Symbol *name) {
    if (UNLIKELY(thread->may_not_ask_loaders)) {
        throw_new(thread, INTERNAL_ERROR, NULL); // resolution does not remember this kind
        return NULL;
    }
    if (known_load(*loader->object, OFFSET_CLASS_LOADER_PARALLEL_LOCK_MAP))
        return call_load_class(thread, loader, name);
    monitor_enter(thread, *loader->object);
    Class *class = loader_find_class(loader, name);
    if (!class) class = call_load_class(thread, loader, name);
    monitor_exit(thread, *loader->object);
    return class;
}

static Class *load_new_class(Thread *thread, Loader *loader, const Symbol *name) {
    Class *class;
    if (loader == boot_loader) return load_from_boot_path(thread, name);
    if (always_delegates_to_boot(loader, name)) {
        class = class_try_load(thread, boot_loader, name);
        if (class || has_exception(thread)) return record_initiation(thread, loader, class);
    }
    class = shortcut_load(thread, loader, name);
    if (class || has_exception(thread)) return class;
    class = ask_loader(thread, loader, name);
    if (class) shortcut_learn(thread, loader, class);
    return class;
}

Class *class_try_load(Thread *thread, Loader *loader, const Symbol *name) {
    Class *class = loader_find_class(loader, name);
    if (class) return class;
    if (name->text[0] == '[') return load_array_class(thread, loader, name);
    int64_t start = recording_start();
    class = load_new_class(thread, loader, name);
    if (class) RECORD(class_loaded, thread, start, class, loader);
    return class;
}

Class *class_load(Thread *thread, Loader *loader, const Symbol *name) {
    Class *class = class_try_load(thread, loader, name);
    if (class) return class;
    if (!has_exception(thread))
        throw_new(thread, NO_CLASS_DEF_FOUND_ERROR, "%s", name->text);
    else if (exception_is(thread->pending_exception, CLASS_NOT_FOUND_EXCEPTION))
        throw_with_cause(thread, NO_CLASS_DEF_FOUND_ERROR, exception_take(thread), "%s", name->text);
    return NULL;
}

Object *mirror_load(Thread *thread, Loader *loader, const char **descriptor) {
    DescriptorType type = descriptor_type(*descriptor);
    *descriptor += type.text.length;
    if (type.kind != KIND_REFERENCE) return primitive_mirror(type.kind);
    Class *class = class_load(thread, loader, realm_symbol(loader->realm, descriptor_class_name(type.text)));
    return class ? class_mirror(class) : NULL;
}

Class *known_class(Thread *thread, KnownClass id) {
    Class *class = __atomic_load_n(&known_classes[id], __ATOMIC_ACQUIRE);
    return LIKELY(class) ? class : class_load(thread, boot_loader, symbol_intern_string(known_class_name(id)));
}

Class *known_class_initialized(Thread *thread, KnownClass id) {
    Class *class = known_class(thread, id);
    return class && class_initialize(thread, class) ? class : NULL;
}

Method *known_method(Thread *thread, KnownMethod method) {
    return known_class_initialized(thread, known_method_class(method)) ? known_method_find(method) : NULL;
}

static bool make_first_classes(Thread *thread) {
    if (!known_class(thread, KNOWN_CLASS) || !mirrors_initialize(thread) || !known_class(thread, KNOWN_STRING) ||
        !known_class(thread, KNOWN_CLONEABLE))
        return false;
    for (Kind kind = KIND_BOOLEAN; kind <= KIND_LONG; kind++)
        if (!(known_array_classes[kind] = primitive_array_class_define(thread, kind))) return false;
    return (known_array_classes[KIND_REFERENCE] = class_array_of(thread, known_classes[KNOWN_OBJECT]));
}

bool loading_initialize(Thread *thread, const LoadingOptions *options) {
    loading_options = *options;
    well_known_initialize();
    unloading_initialize();
    const char *problem = boot_path_initialize();
    if (!problem && !make_first_classes(thread)) problem = "The heap cannot hold the first classes";
    if (problem) printf("Error occurred during initialization of VM\n%s\n", problem);
    return !problem;
}
