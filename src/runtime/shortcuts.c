// The class path is searched as far as the application loader has opened it, in that loader's own list, which only
// grows.
#include "runtime/shortcuts.h"

#include "base/log.h"
#include "base/utf8.h"
#include "runtime/boot_path.h"
#include "runtime/bypasses.h"
#include "runtime/class_path_index.h"
#include "runtime/defining.h"
#include "runtime/jar_reader.h"
#include "runtime/known_fields.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

#include <unistd.h>

enum { IN_IMAGE = -1 };

typedef struct Shortcut {
    int32_t place; // an index in the class path, or IN_IMAGE
    Handle protection_domain;
} Shortcut;

typedef struct Location {
    int32_t place;
    JarEntry entry;
    Text file; // the path of a class in a directory
} Location;

static Presence find_in_directory(Thread *thread, const Object *directory, const char *path, Text *file) {
    StringView name = string_view(known_load(directory, OFFSET_FILE_PATH));
    if (name.is_wide || !utf8_is_ascii(name.data, (size_t)name.length)) return UNCERTAIN;
    text_format(file, "%.*s/%s", name.length, (const char *)name.data, path);
    SAFE_REGION(thread);
    if (access(file->bytes, F_OK) == 0) return PRESENT;
    text_truncate(file, 0);
    return ABSENT;
}

static bool find_on_class_path(Thread *thread, const Loader *loader, const Symbol *name, Location *location) {
    if (!utf8_is_ascii(name->text, name->length) || strchr(name->text, '.')) return false;
    SCOPED_TEXT(path);
    text_append(&path, name->text);
    text_append(&path, ".class");
    Utf8 folder = package_name_of(symbol_utf8(name));
    for (;; location->place++) {
        location->place = class_path_next_place(loader, folder, location->place);
        const Object *element = class_path_element(loader, location->place);
        if (!element) return false;
        Presence presence = UNCERTAIN;
        if (object_class(element) == known_classes[KNOWN_JAR_LOADER])
            presence = jar_find(known_load(element, OFFSET_JAR_LOADER_JAR), path.bytes, &location->entry);
        else if (object_class(element) == known_classes[KNOWN_DIRECTORY_LOADER])
            presence = find_in_directory(thread, known_load(element, OFFSET_DIRECTORY_LOADER_DIRECTORY), path.bytes,
                                         &location->file);
        if (presence != ABSENT) return presence == PRESENT;
    }
}

// False if there can be no shortcut to a class of that name.
static bool locate(Thread *thread, const Package *package, const Symbol *name, Location *location) {
    const Module *module = package->module;
    if (module->name) {
        location->place = IN_IMAGE;
        return !loading_options.patch_count && module->location && strncmp(module->location, "jrt:/", 5) == 0;
    }
    // The log wants a URL.
    return !log_enabled(LOG_CLASS_LOAD, LOG_INFO) && find_on_class_path(thread, module->loader, name, location);
}

static const Shortcut *shortcut_to(const Package *package, int32_t place) {
    for (const LowList *node = from_low(package->shortcuts); node; node = from_low(node->next))
        if (((const Shortcut *)from_low(node->item))->place == place) return from_low(node->item);
    return NULL;
}

static ClassBytes read_class(Thread *thread, const Package *package, const Symbol *name, const Location *location) {
    if (location->place == IN_IMAGE) return boot_image_find(package->module->name, name);
    if (!location->file.length) return jar_read(thread, &location->entry);
    SAFE_REGION(thread);
    return class_bytes_from_file(location->file.bytes);
}

Class *shortcut_load(Thread *thread, Loader *loader, const Symbol *name) {
    const Package *package = loader_find_package(loader, package_name_of(symbol_utf8(name)));
    if (!package || !package->shortcuts || bypass_is_closed[BYPASS_LOADERS]) return NULL;
    // The appended boot path comes first.
    if (boot_path_is_appended() && !package->module->name &&
        (class_try_load(thread, boot_loader, name) || has_exception(thread)))
        return NULL;
    Location location = {0};
    const Shortcut *shortcut = locate(thread, package, name, &location) ? shortcut_to(package, location.place) : NULL;
    ClassBytes bytes = shortcut ? read_class(thread, package, name, &location) : (ClassBytes){0};
    text_free(&location.file);
    if (!bytes.bytes && !bytes.key.high) return NULL;
    Definition definition = {.loader = loader,
                             .name = name,
                             .protection_domain = shortcut->protection_domain,
                             .source = package->module->location,
                             .was_read_by_vm = true};
    return found_class_define(thread, definition, bytes);
}

void shortcut_learn(Thread *thread, Loader *loader, const Class *class) {
    if (loader->role == LOADER_CUSTOM || class->loader != loader) return;
    Location location = {0};
    if (locate(thread, class->package, class->name, &location) && !shortcut_to(class->package, location.place)) {
        Shortcut *shortcut = METASPACE_NEW(loader->realm, Shortcut);
        Object *domain = known_load(class_mirror(class), OFFSET_CLASS_PROTECTION_DOMAIN);
        *shortcut = (Shortcut){location.place, realm_add_root(loader->realm, domain)};
        low_list_add(&class->package->shortcuts, loader->realm, shortcut);
    }
    text_free(&location.file);
}
