// Deriving a class from its bytes (JVMS 5.3.5).
//
// Parsing and the loading of supertypes hold no lock, so threads may race through them. Under the definition lock a
// class is built, gets its mirror and joins the hierarchy, and only then becomes visible to other threads.
#include "runtime/defining.h"

#include "base/flags.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/statistics.h"
#include "classfile/descriptor.h"
#include "classfile/event_members.h"
#include "classfile/packing.h"
#include "model/class_builder.h"
#include "model/hierarchy.h"
#include "model/names.h"
#include "runtime/access.h"
#include "runtime/agent_hooks.h"
#include "runtime/bypasses.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/installation.h"
#include "runtime/java_call.h"
#include "runtime/mirrors.h"
#include "runtime/read_ahead.h"
#include "runtime/recording.h"
#include "runtime/redefinition.h"
#include "runtime/unloading.h"

// What came of building a class under the lock, where nothing may be thrown that runs Java code.
typedef struct Outcome {
    Class *class;
    Class *rival;
    const Method *overridden;
} Outcome;

SafeLock definition_lock;

static bool is_from_image(const Definition *definition) {
    return definition->loader->role != LOADER_CUSTOM && !definition->is_transformed && definition->source &&
           strncmp(definition->source, "jrt:/", 5) == 0;
}

static bool is_trusted(const Definition *definition) {
    if (definition->is_vm_made) return true;
    bool is_local = definition->loader == boot_loader || is_from_image(definition);
    return !(is_local ? flags.BytecodeVerificationLocal : flags.BytecodeVerificationRemote);
}

// A generator may lend its own source to the classes of its loader, but does not name a file of a compiled language.
static bool may_be_generated(const Definition *definition, const ClassFile *file) {
    static const char *const COMPILED[] = {".java", ".kt", ".scala"};
    if (is_jdk_loader(definition->loader) || definition->was_read_by_vm) return false;
    if (definition->hidden || !definition->source) return true;
    if (definition->loader->role != LOADER_CUSTOM) return false;
    unsigned index = attribute_index(file, class_file_attributes(file), ATTRIBUTE_SOURCE_FILE);
    Utf8 name = index ? constant_utf8(file, index) : UTF8("");
    for (size_t each = 0; each < COUNT_OF(COMPILED); each++) {
        size_t length = strlen(COMPILED[each]);
        if (name.length > length && memcmp(name.bytes + name.length - length, COMPILED[each], length) == 0)
            return false;
    }
    return true;
}

static Reading reading_for(const Definition *definition) {
    const Loader *loader = definition->loader;
    return (Reading){.is_trusted = is_trusted(definition),
                     .is_well_formed = is_trusted(definition) && is_from_image(definition),
                     .draft_flags = (definition->trusted || is_jdk_loader(loader) ? DRAFT_PRIVILEGED : 0) |
                                    (definition->hidden ? DRAFT_HIDDEN : 0) |
                                    (loader == boot_loader ? DRAFT_OF_BOOT_LOADER : 0)};
}

static const Symbol *checked_name(Thread *thread, const Definition *definition, const ClassFile *file,
                                  SymbolOwner *owner) {
    Utf8 text = constant_text(file, file->this_class);
    const Symbol *name = symbol_intern_for(owner, text.bytes, text.length);
    if (definition->name && definition->name != name) {
        if (!definition->hidden) {
            throw_new(thread, NO_CLASS_DEF_FOUND_ERROR, "%s (wrong name: %s)", definition->name->text, name->text);
            return NULL;
        }
        name = definition->name;
    }
    if (name->text[0] == '[') {
        throw_new(thread, CLASS_FORMAT_ERROR, "Bad class name in class file %s", name->text);
        return NULL;
    }
    return name;
}

// A failed call counts as a no, and its exception as the parser's verdict.
static bool allows_in_identifier(void *context, uint32_t code_point, bool is_first) {
    Thread *thread = context;
    if (has_exception(thread)) return false;
    Method *test = known_method(thread, is_first ? CALL_CHARACTER_STARTS_IDENTIFIER : CALL_CHARACTER_IN_IDENTIFIER);
    return test && JAVA_CALL(thread, test, value_int((int32_t)code_point)).as_int && !has_exception(thread);
}

// HotSpot checks the name and loads the interfaces as it reads them, so their errors come before a later fault's.
static void check_heading(Thread *thread, const Definition *definition, const ClassFile *heading) {
    SCOPED_SYMBOL_OWNER(owner);
    Blueprint blueprint = {.file = heading,
                           .name = checked_name(thread, definition, heading, &owner),
                           .flags = definition->hidden ? CLASS_HIDDEN : 0};
    if (blueprint.name) load_interfaces(thread, definition->loader, &blueprint);
}

static ClassFile *parse(Thread *thread, const Definition *definition, Reading reading) {
    static const ExceptionClass errors[] = {
        [PARSE_CLASS_FORMAT_ERROR] = CLASS_FORMAT_ERROR,
        [PARSE_UNSUPPORTED_CLASS_VERSION_ERROR] = UNSUPPORTED_CLASS_VERSION_ERROR,
        [PARSE_NO_CLASS_DEF_FOUND_ERROR] = NO_CLASS_DEF_FOUND_ERROR,
    };
    ParseOptions options = {.name = definition->name ? definition->name->text : NULL,
                            .trusted = reading.is_trusted,
                            .preview_enabled = loading_options.enable_preview,
                            .well_formed = reading.is_well_formed,
                            .keeps_heading = !reading.is_trusted};
    // No Java code may run ahead of need, nor while the boot loader brings in the library that would answer.
    if (!thread->may_not_ask_loaders && definition->loader != boot_loader)
        options.identifiers = (IdentifierRules){allows_in_identifier, thread};
    ParseError error;
    ClassFile *file = class_file_parse(definition->bytes, definition->length, &options, &error);
    if (file) return file;
    if (error.heading && !has_exception(thread)) check_heading(thread, definition, error.heading);
    class_file_free(error.heading);
    if (!has_exception(thread)) throw_new(thread, errors[error.kind], "%s", error.message);
    return NULL;
}

bool class_settle_in(Thread *thread, Class *class, Handle protection_domain, Handle class_data) {
    if (!mirror_create(thread, class, protection_domain, class_data)) {
        metaspace_free_class(class);
        return false;
    }
    class->next_in_realm = class->realm->newest_class;
    __atomic_store_n(&class->realm->newest_class, class, __ATOMIC_RELEASE); // a collector may be walking the list
    return true;
}

static void complete_hidden_class(Thread *thread, Class *class, Class *nest_host) {
    class->nest_host = nest_host ? nest_host : class;
    realm_depend_on(class->realm, class->nest_host);
    handle_new(thread, class_mirror(class));
}

static Outcome build_and_publish(Thread *thread, const Definition *definition, Blueprint *blueprint,
                                 const Draft *prepared) {
    SAFE_LOCK_SCOPE(thread, &definition_lock);
    Loader *loader = definition->loader;
    Outcome outcome = {.rival = definition->hidden ? NULL : loader_demanded_class(loader, blueprint->name)};
    if (outcome.rival) return outcome;
    blueprint->realm = definition->weak ? realm_create(loader, true) : loader->realm;
    Draft draft =
        prepared ? *prepared : draft_make(blueprint->realm, blueprint->file, reading_for(definition).draft_flags);
    Class *class = class_build(blueprint, &draft, &outcome.overridden);
    if (class && class_settle_in(thread, class, definition->protection_domain, definition->class_data))
        outcome.class = class;
    if (definition->weak) realm_set_key(blueprint->realm, outcome.class ? class->mirror : NULL);
    if (!outcome.class) return outcome;
    if (definition->hidden) complete_hidden_class(thread, class, definition->nest_host);

    hierarchy_lock();
    hierarchy_add(class);
    hierarchy_unlock();
    invalidate_for_new_class(thread, class);

    if (definition->hidden) return outcome;
    if (loader == boot_loader) {
        known_class_record(class, draft.known);
        if (!class->package->source)
            class->package->source = metaspace_duplicate_string(class->realm, definition->source);
    }
    outcome.rival = loader_record_class(loader, class);
    return outcome;
}

void throw_rival_class(Thread *thread, Loader *loader, const char *sort, const Class *rival) {
    const char *name = class_external_name(rival), *whereabouts = class_whereabouts(rival, true);
    if (loader_find_class(loader, rival->name))
        throw_new(thread, LINKAGE_ERROR, "loader %s attempted duplicate %s definition for %s. (%s)",
                  loader->description, sort, name, whereabouts);
    else
        throw_new(thread, LINKAGE_ERROR,
                  "loader constraint violation: loader %s wants to load %s %s. A different %s with the same name was "
                  "previously loaded by %s. (%s)",
                  loader->description, sort, name, class_sort(rival), rival->loader->description, whereabouts);
}

// A shortcut takes none of a JDK loader's locks, so it may define a class that the loader has just found.
static bool was_overtaken(const Definition *definition, const Class *rival) {
    return definition->loader->role != LOADER_CUSTOM && definition->source && strchr(definition->source, ':') &&
           (AGENTS_LISTEN(transform) ||
            digest_equals(class_file_digest(rival->file), digest_of(definition->bytes, definition->length)));
}

// True if the class is to be defined from `changed` instead. A class that has been changed is not changed again.
static bool adapt_event_class(const Blueprint *blueprint, Text *changed) {
    if (LIKELY(!blueprint->super || !class_extends_known(blueprint->super, KNOWN_EVENT))) return false;
    SCOPED_TEXT(original);
    class_file_original(blueprint->file, &original);
    return event_members_adapt((const uint8_t *)original.bytes, original.length, changed);
}

static Class *derive_adapted(Thread *thread, Definition definition, const Text *bytes, bool may_race);

// *is_kept says whether a class now refers to the bytes. `prepared` may be null.
static Class *derive(Thread *thread, const Definition *definition, const ClassFile *file, const Draft *prepared,
                     bool may_race, bool *is_kept) {
    Loader *loader = definition->loader;
    SCOPED_SYMBOL_OWNER(owner);
    const Symbol *name = checked_name(thread, definition, file, &owner);
    if (!name) return NULL;
    Class *few_interfaces[16];
    Blueprint blueprint = {
        .file = file,
        .name = name,
        .interfaces = file->interface_count <= COUNT_OF(few_interfaces)
                          ? few_interfaces
                          : MEMORY_NEW_ARRAY(MEMORY_RUNTIME, Class *, file->interface_count),
        .flags = (definition->hidden ? CLASS_HIDDEN : 0) | (is_trusted(definition) ? CLASS_TRUSTED : 0) |
                 (may_be_generated(definition, file) ? CLASS_GENERATED : 0),
        .may_finalize = !loading_options.finalization_disabled,
    };
    SCOPED_TEXT(event_class);
    Outcome outcome = load_supertypes(thread, loader, &blueprint) && !adapt_event_class(&blueprint, &event_class)
                          ? build_and_publish(thread, definition, &blueprint, prepared)
                          : (Outcome){0};
    if (blueprint.interfaces != few_interfaces) memory_free(MEMORY_RUNTIME, blueprint.interfaces);
    if (event_class.length) return derive_adapted(thread, *definition, &event_class, may_race);
    *is_kept = outcome.class;

    if (outcome.rival) {
        if (outcome.rival->loader == loader && (may_race || was_overtaken(definition, outcome.rival)))
            return outcome.rival;
        throw_rival_class(thread, loader, class_sort(&(Class){.access = file->access}), outcome.rival);
    } else if (outcome.class) {
        statistics.classes_loaded++;
        RECORD(class_defined, thread, outcome.class);
        LOG(CLASS_LOAD, INFO, "%s source: %s", class_external_name(outcome.class),
            definition->source ? definition->source : "__JVM_DefineClass__");
        TELL_AGENTS(class_loaded, thread, outcome.class);
        return outcome.class;
    } else if (outcome.overridden) {
        throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR, "class %s overrides final method %s.%s%s",
                  external_name(name), class_external_name(outcome.overridden->holder), outcome.overridden->name->text,
                  outcome.overridden->descriptor->text);
    } else if (!has_exception(thread)) {
        throw_new(thread, LINKAGE_ERROR, "class %s has too many supertypes", external_name(name));
    }
    return NULL;
}

static Class *derive_adapted(Thread *thread, Definition definition, const Text *bytes, bool may_race) {
    uint8_t *copy = memory_duplicate(MEMORY_CLASS_FILES, bytes->bytes, bytes->length);
    definition.bytes = copy;
    definition.length = bytes->length;
    ClassFile *file = parse(thread, &definition, reading_for(&definition));
    bool is_kept = false;
    Class *class = file ? derive(thread, &definition, file, NULL, may_race, &is_kept) : NULL;
    if (file) class_file_free(file);
    if (!is_kept) memory_free(MEMORY_CLASS_FILES, copy);
    return class;
}

static void unpack(ClassBytes *bytes, const ClassFile *packed) {
    SCOPED_TEXT(original);
    class_file_original(packed, &original);
    bytes->bytes = memory_duplicate(MEMORY_CLASS_FILES, original.bytes, original.length);
    bytes->length = original.length;
    bytes->is_allocated = true;
}

static Class *define_unchanged(Thread *thread, Definition definition, ClassBytes bytes, bool may_race) {
    Reading reading = reading_for(&definition);
    BundledClass bundled = bytes.key.low ? bundle_find(bytes.key) : (BundledClass){0};
    bool is_bundled = bundled.file && is_same_reading(bundled.reading, reading);
    if (bundled.file && !is_bundled && !bytes.bytes) unpack(&bytes, bundled.file);
    definition.bytes = bytes.bytes;
    definition.length = bytes.length;
    const ClassFile *file = NULL;
    if (unloading_make_room(thread, definition.loader))
        file = is_bundled ? bundled.file : parse(thread, &definition, reading);
    const Draft *prepared = file && is_bundled ? read_ahead_take(bundled) : NULL;
    bool is_kept = false;
    Class *class = file ? derive(thread, &definition, file, prepared, may_race, &is_kept) : NULL;
    if (is_kept && class && bytes.key.low)
        read_ahead_note((BundledClass){.key = bytes.key, .file = class->file, .reading = reading});
    if (file && !is_bundled) class_file_free(file);
    if (bytes.is_allocated && (!is_kept || is_bundled)) memory_free(MEMORY_CLASS_FILES, (void *)bytes.bytes);
    return class;
}

// Agents run Java code, which must not happen where the program has asked for no class. Only the error that says so may
// be loaded there.
static bool is_ahead_of_need(const Thread *thread, const Definition *definition) {
    return thread->may_not_ask_loaders && thread->resolving_entry == thread->java_entry &&
           definition->name != SYMBOL("java/lang/InternalError");
}

static bool is_well_formed(Thread *thread, Definition definition, ClassBytes bytes) {
    definition.bytes = bytes.bytes;
    definition.length = bytes.length;
    ClassFile *file = parse(thread, &definition, (Reading){0});
    if (file) class_file_free(file);
    return file != NULL;
}

// The cache's parsed file is still used if no agent changes anything.
static Class *define_transformed(Thread *thread, Definition definition, ClassBytes bytes, bool may_race) {
    if (!bytes.bytes) unpack(&bytes, bundle_find(bytes.key).file);
    Transformation change = {definition.loader, definition.name, definition.protection_domain, .bytes = bytes.bytes,
                             .length = bytes.length};
    if (is_ahead_of_need(thread, &definition))
        throw_new(thread, INTERNAL_ERROR, NULL); // resolution does not remember this kind
    else
        TELL_AGENTS(transform, thread, &change);
    if (change.changed) {
        if (bytes.is_allocated) memory_free(MEMORY_CLASS_FILES, (void *)bytes.bytes);
        bytes = (ClassBytes){.bytes = change.changed, .length = change.length, .is_allocated = true};
        definition.is_transformed = true;
    }
    Class *class = NULL;
    if (!has_exception(thread) &&
        (!change.changed || !is_trusted(&definition) || is_well_formed(thread, definition, bytes)))
        class = define_unchanged(thread, definition, bytes, may_race);
    else if (bytes.is_allocated)
        memory_free(MEMORY_CLASS_FILES, (void *)bytes.bytes);
    if (class && change.changed) bypasses_note_changed(class);
    if (class && change.base) class_set_base_bytes(class, change.base, change.base_length);
    memory_free(MEMORY_CLASS_FILES, change.base);
    return class;
}

static Class *define_from(Thread *thread, Definition definition, ClassBytes bytes, bool may_race) {
    bool is_offered = AGENTS_LISTEN(transform) && !definition.hidden;
    return (is_offered ? define_transformed : define_unchanged)(thread, definition, bytes, may_race);
}

Class *class_define(Thread *thread, const Definition *definition) {
    ClassBytes copy = {.bytes = memory_duplicate(MEMORY_CLASS_FILES, definition->bytes, definition->length),
                       .length = definition->length,
                       .is_allocated = true};
    return define_from(thread, *definition, copy, false);
}

Class *found_class_define(Thread *thread, Definition definition, ClassBytes bytes) {
    return define_from(thread, definition, bytes, true);
}
