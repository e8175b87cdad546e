// Which modules are resolved depends only on the main module and on --add-modules, so those are the key. The options
// that add reads, exports and native access are applied again in every run, by the methods that phase 2 would call:
// that repeats their warnings, and lets one graph serve them all. A graph that was made under such options is kept
// under a key that has them too. With any other module option, such as a module path, there is no archive.
#include "cache/module_archive.h"

#include "base/flags.h"
#include "base/vector.h"
#include "cache/object_archive.h"
#include "heap/barrier.h"
#include "model/members.h"
#include "model/names.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"
#include "runtime/modules.h"
#include "runtime/strings.h"
#include "store/store.h"

// The Module objects follow these.
enum {
    ROOT_LOADERS,
    ROOT_LAYER,
    ROOT_PACKAGE_MAP,
    ROOT_BOOT_LOADER,
    ROOT_PLATFORM_LOADER,
    ROOT_APPLICATION_LOADER,
    FIXED_ROOTS
};

enum { EXPORTED_TO_ALL = 1, EXPORTED_TO_UNNAMED = 2 };

typedef VECTOR(Module *) Modules;

static struct {
    Digest roots, adjustments;
    bool adds_modules, adjusts, rules_out;
} options;

static bool was_restored;

static bool starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

static void add_property(Digest *digest, const char *name, const char *value) {
    *digest = digest_add_string(digest_add_string(*digest, name), value);
}

void module_archive_note_property(const char *name, const char *value) {
    if (strcmp(name, "jdk.module.main") == 0) {
        add_property(&options.roots, name, value);
    } else if (starts_with(name, "jdk.module.addmods.")) {
        add_property(&options.roots, name, value);
        options.adds_modules = true;
    } else if (starts_with(name, "jdk.module.add") || starts_with(name, "jdk.module.enable.native.access.")) {
        add_property(&options.adjustments, name, value);
        options.adjusts = true;
    } else if (strcmp(name, "sun.java.launcher.mode") == 0) {
        options.adds_modules = true; // phase 2 removes this property too
    } else if (strcmp(name, "jdk.module.illegal.native.access") != 0) {
        options.rules_out |= starts_with(name, "jdk.module.") || starts_with(name, "jdk.system.module.");
    }
}

static Digest key_of_graph(bool is_adjusted) {
    uint64_t layout = object_alignment() << 2 | (uint64_t)object_model.narrow_references << 1 | flags.CompactStrings;
    Digest key = digest_add_word(options.roots, layout);
    return is_adjusted ? digest_join(key, options.adjustments) : key;
}

// The VM's own tables. A module is named by its place in the list.

typedef struct TableWriter {
    Text *record;
    const Modules *modules;
} TableWriter;

static uint32_t place_of(const Modules *modules, const Module *module) {
    uint32_t place = 0;
    while (place < modules->count && modules->items[place] != module) place++;
    CHECK(place < modules->count);
    return place;
}

static void put_module_list(const TableWriter *writer, const ModuleList *list) {
    for (; list; list = list->next) record_put_word(writer->record, place_of(writer->modules, list->module) + 1);
    record_put_word(writer->record, 0);
}

static void read_module_list(RecordCursor *cursor, Module *const *modules, ModuleList *_Atomic *list) {
    for (uint32_t number; (number = record_word(cursor));) module_list_add(list, modules[number - 1]);
}

static void put_package(void *item, void *context) {
    const Package *package = item;
    const TableWriter *writer = context;
    if (!package->module->name) return;
    record_put_symbol(writer->record, package->name);
    record_put_word(writer->record, place_of(writer->modules, package->module));
    record_put_word(writer->record, (package->exported_to_all ? EXPORTED_TO_ALL : 0) |
                                        (package->exported_to_unnamed ? EXPORTED_TO_UNNAMED : 0));
    put_module_list(writer, package->exports);
}

static void put_tables(Text *record, const Modules *modules, Loader *const loaders[], size_t loader_count) {
    TableWriter writer = {record, modules};
    record_put_word(record, modules->count);
    VECTOR_FOR_EACH (each, modules) {
        const Module *module = *each;
        record_put_symbol(record, module->name);
        record_put_symbol(record, module->version);
        record_put_string(record, module->location);
        record_put_word(record, module->is_open);
        record_put_word(record, module->reads_unnamed);
    }
    VECTOR_FOR_EACH (module, modules) put_module_list(&writer, (*module)->reads);
    for (size_t index = 0; index < loader_count; index++)
        name_table_for_each(&loaders[index]->packages, put_package, &writer);
    record_put_symbol(record, NULL);
}

static void read_tables(Thread *thread, RecordCursor *cursor, Handle objects) {
    uint32_t count = record_word(cursor);
    Module **modules = MEMORY_NEW_ARRAY(MEMORY_RUNTIME, Module *, count);
    Handle object = handle_new(thread, NULL), base_object = handle_new(thread, NULL);
    Module base = {0};
    for (uint32_t place = 0; place < count; place++) {
        Module like = {0};
        like.name = record_symbol(cursor);
        like.version = record_symbol(cursor);
        like.location = record_string(cursor);
        like.is_open = record_word(cursor);
        *object = array_load(*objects, FIXED_ROOTS + place);
        if (like.name == java_base->name) {
            base = like;
            *base_object = *object;
        }
        modules[place] = like.name == java_base->name ? java_base : module_restore(thread, object, &like);
        modules[place]->reads_unnamed = record_word(cursor);
    }
    for (uint32_t place = 0; place < count; place++) read_module_list(cursor, modules, &modules[place]->reads);
    for (const Symbol *name; (name = record_symbol(cursor));) {
        Package *package = module_claim_package(modules[record_word(cursor)], name);
        uint32_t exported = record_word(cursor);
        atomic_init(&package->exported_to_all, exported & EXPORTED_TO_ALL);
        atomic_init(&package->exported_to_unnamed, exported & EXPORTED_TO_UNNAMED);
        read_module_list(cursor, modules, &package->exports);
    }
    module_restore(thread, base_object, &base); // last, since other threads then take its packages to be complete
    memory_free(MEMORY_RUNTIME, modules);
}

// Archiving.

static Object *static_value(KnownClass class, KnownField field) {
    return known_load(class_mirror(known_classes[class]), field);
}

static const Field *field_at(KnownClass holder, KnownField known) {
    const Field *field = known_classes[holder]->fields;
    while (field->access & ACC_STATIC || field->offset != known_offsets[known]) field++;
    return field;
}

// The loaders have loaded nothing yet. Their class paths belong to this run, and they file their services again.
static void archive(void) {
    Object *archived = static_value(KNOWN_ARCHIVED_CLASS_LOADERS, OFFSET_ARCHIVED_CLASS_LOADERS_INSTANCE);
    VECTOR(Object *) roots = {.category = MEMORY_RUNTIME};
    VECTOR_RESIZE(&roots, FIXED_ROOTS);
    roots.items[ROOT_LOADERS] = archived;
    roots.items[ROOT_LAYER] = static_value(KNOWN_SYSTEM, OFFSET_SYSTEM_BOOT_LAYER);
    roots.items[ROOT_PACKAGE_MAP] = known_load(archived, OFFSET_ARCHIVED_CLASS_LOADERS_PACKAGE_TO_MODULE);
    roots.items[ROOT_BOOT_LOADER] = known_load(archived, OFFSET_ARCHIVED_CLASS_LOADERS_BOOT);
    roots.items[ROOT_PLATFORM_LOADER] = known_load(archived, OFFSET_ARCHIVED_CLASS_LOADERS_PLATFORM);
    roots.items[ROOT_APPLICATION_LOADER] = known_load(archived, OFFSET_ARCHIVED_CLASS_LOADERS_APPLICATION);

    Loader *loaders[] = {boot_loader, loader_of(roots.items[ROOT_PLATFORM_LOADER]),
                         loader_of(roots.items[ROOT_APPLICATION_LOADER])};
    Modules modules = {.category = MEMORY_RUNTIME};
    for (size_t index = 0; index < COUNT_OF(loaders); index++) {
        for (Module *module = loaders[index]->modules; module; module = module->next) {
            VECTOR_PUSH(&modules, module);
            VECTOR_PUSH(&roots, *module->object);
        }
    }

    const Field *dropped[] = {field_at(KNOWN_BUILTIN_CLASS_LOADER, OFFSET_BUILTIN_CLASS_LOADER_CLASS_PATH),
                              field_at(KNOWN_CLASS_LOADER, OFFSET_CLASS_LOADER_VALUE_MAP)};
    SCOPED_TEXT(record);
    const Class *obstacle =
        object_archive_write(&record, &(ArchivePlan){roots.items, roots.count, dropped, COUNT_OF(dropped)});
    if (obstacle) {
        LOG(CACHE, INFO, "The module graph is not kept, since it has an instance of %s", class_external_name(obstacle));
    } else {
        put_tables(&record, &modules, loaders, COUNT_OF(loaders));
        store_put(RECORD_MODULE_GRAPH, key_of_graph(options.adjusts), record.bytes, record.length);
    }
    VECTOR_FREE(&modules);
    VECTOR_FREE(&roots);
}

// Restoring.

static Value call(Thread *thread, KnownMethod id, Handle argument) {
    Method *method = has_exception(thread) ? NULL : known_method(thread, id);
    return method ? JAVA_CALL(thread, method, value_object(handle_get(argument))) : value_void();
}

void module_archive_restore(Thread *thread) {
    if (options.rules_out) return;
    Record record = store_find(RECORD_MODULE_GRAPH, key_of_graph(false));
    if (!record.bytes && options.adjusts) record = store_find(RECORD_MODULE_GRAPH, key_of_graph(true));
    if (!record.bytes) return;

    HANDLE_SCOPE(thread);
    RecordCursor start = (RecordCursor)record.bytes, cursor = start;
    Handle objects = handle_new(thread, object_archive_read(thread, &cursor));
    Class *holder = known_classes[KNOWN_ARCHIVED_CLASS_LOADERS];
    if (!*objects || holder->state > CLASS_LINKED)
        return STORE_REFUSED(RECORD_MODULE_GRAPH, "%s",
                             "the module graph: the class library is not in the state that it needs");
    reference_store(class_mirror(holder), known_offsets[OFFSET_ARCHIVED_CLASS_LOADERS_INSTANCE],
                    array_load(*objects, ROOT_LOADERS));
    read_tables(thread, &cursor, objects);
    if (object_archive_activate(thread, start))
        call(thread, CALL_ARCHIVED_BOOT_LAYER_ARCHIVE, handle_new(thread, array_load(*objects, ROOT_LAYER)));
    was_restored = true;
    STORE_REUSED(RECORD_MODULE_GRAPH, "the module graph (%zu KB)", record.size / KILOBYTE);
}

static void report_bad_option(Thread *thread) {
    Handle exception = handle_new(thread, exception_take(thread));
    Method *log = known_method(thread, CALL_SYSTEM_LOG_INIT_EXCEPTION);
    Object *message = log ? string_from_c(thread, "Error occurred during initialization of boot layer") : NULL;
    if (message)
        JAVA_CALL(thread, log, value_int(false), value_int(false), value_object(message), value_object(*exception));
}

bool module_archive_complete(Thread *thread) {
    if (!was_restored && !options.rules_out && store_is_writable()) archive();
    if (!was_restored || (!options.adds_modules && !options.adjusts)) return true;

    HANDLE_SCOPE(thread);
    Handle layer = handle_new(thread, static_value(KNOWN_SYSTEM, OFFSET_SYSTEM_BOOT_LAYER));
    call(thread, CALL_MODULE_BOOTSTRAP_ADD_MODULES, NULL); // it removes the properties
    call(thread, CALL_MODULE_BOOTSTRAP_CHECK_INCUBATING,
         handle_new(thread, known_load(*layer, OFFSET_MODULE_LAYER_CONFIGURATION)));
    call(thread, CALL_MODULE_BOOTSTRAP_ADD_READS, layer);
    call(thread, CALL_MODULE_BOOTSTRAP_ADD_EXPORTS, layer);
    call(thread, CALL_MODULE_BOOTSTRAP_ADD_NATIVE_ACCESS, layer);
    if (!has_exception(thread)) return true;
    report_bad_option(thread);
    return false;
}
