// A method whose body changes is *superseded*: its entry forwards to its successor, so tables, links, method handles
// and calls in compiled code need no repair. Only code that has inlined it is thrown away. A method whose body is the
// same keeps running, with its profile and its code. The first version forwards to the current one and all others to
// the first, so a redefinition does not take longer for those before it.
#include "runtime/redefinition.h"

#include "base/flags.h"
#include "base/log.h"
#include "classfile/comparison.h"
#include "classfile/event_members.h"
#include "classfile/packing.h"
#include "code/profile.h"
#include "model/hierarchy.h"
#include "model/members.h"
#include "model/method_body.h"
#include "model/names.h"
#include "runtime/backtrace.h"
#include "runtime/bypasses.h"
#include "runtime/exceptions.h"
#include "runtime/installation.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/recording.h"
#include "runtime/safepoint.h"
#include "runtime/verification.h"
#include "runtime/watches.h"

static Mutex base_lock;

bool class_is_modifiable(const Class *class) {
    return class && class->file && !(class->flags & CLASS_HIDDEN) && class != known_classes[KNOWN_CONTINUATION];
}

void class_base_bytes(const Class *class, Text *bytes) {
    mutex_lock(&base_lock);
    const ClassHistory *history = from_low(class->history);
    if (history && history->base)
        text_append_bytes(bytes, history->base, history->base_length);
    else
        class_file_original(class_newest(class)->file, bytes);
    mutex_unlock(&base_lock);
}

void class_set_base_bytes(Class *class, const uint8_t *bytes, size_t length) {
    mutex_lock(&base_lock);
    ClassHistory *history = class_history(class);
    memory_free(MEMORY_CLASS_FILES, history->base);
    history->base = bytes ? memory_duplicate(MEMORY_CLASS_FILES, bytes, length) : NULL;
    history->base_length = length;
    mutex_unlock(&base_lock);
}

static RedefinitionOutcome compare_methods(const Class *class, const ClassFile *file) {
    for (unsigned index = 0; index < file->method_count; index++) {
        Member member = class_file_method(file, index);
        Utf8 name = constant_utf8(file, member.name), descriptor = constant_utf8(file, member.descriptor);
        const Symbol *name_symbol = symbol_find(name.bytes, name.length);
        const Symbol *descriptor_symbol = symbol_find(descriptor.bytes, descriptor.length);
        const Method *old =
            name_symbol && descriptor_symbol ? class_declared_method(class, name_symbol, descriptor_symbol) : NULL;
        if (!old) return REDEFINITION_ADDS_METHOD;
        if (old->access != member.access) return REDEFINITION_CHANGES_METHOD_MODIFIERS;
    }
    return file->method_count == class->file->method_count ? REDEFINED : REDEFINITION_DELETES_METHOD;
}

static RedefinitionOutcome compare(const Class *class, const ClassFile *file) {
    static const RedefinitionOutcome OUTCOMES[] = {
        [CHANGED_NAME] = REDEFINITION_CHANGES_NAME,           [CHANGED_SUPERTYPES] = REDEFINITION_CHANGES_SUPERTYPES,
        [CHANGED_MODIFIERS] = REDEFINITION_CHANGES_MODIFIERS, [CHANGED_ATTRIBUTES] = REDEFINITION_CHANGES_ATTRIBUTES,
        [CHANGED_FIELDS] = REDEFINITION_CHANGES_FIELDS,
    };
    ShapeChange change = class_files_compare_shape(class->file, file);
    return change ? OUTCOMES[change] : compare_methods(class, file);
}

static RedefinitionOutcome take_failure(Thread *thread, const Class *class) {
    Object *error = exception_take(thread);
    SCOPED_TEXT(text);
    throwable_describe(&text, error);
    LOG(REDEFINE, INFO, "%s cannot be redefined: %s", class_external_name(class), text.bytes);
    return exception_is(error, OUT_OF_MEMORY_ERROR) ? REDEFINITION_OUT_OF_MEMORY : REDEFINITION_UNVERIFIABLE;
}

// If it sets *version, that owns `bytes`. The same bytes as the class has need no version.
static RedefinitionOutcome prepare(Thread *thread, Class *class, const uint8_t *bytes, size_t length, Class **version) {
    if (!class_is_modifiable(class)) return REDEFINITION_UNMODIFIABLE;
    if (digest_equals(class_file_digest(class_newest(class)->file), digest_of(bytes, length))) return REDEFINED;
    if (!class_link(thread, class)) return take_failure(thread, class);
    ParseError error;
    ParseOptions options = {.name = class->name->text, .preview_enabled = loading_options.enable_preview};
    ClassFile *file = class_file_parse(bytes, length, &options, &error);
    if (!file) {
        LOG(REDEFINE, INFO, "%s cannot be redefined: %s", class_external_name(class), error.message);
        return error.kind == PARSE_UNSUPPORTED_CLASS_VERSION_ERROR ? REDEFINITION_UNSUPPORTED_VERSION
                                                                   : REDEFINITION_MALFORMED;
    }
    RedefinitionOutcome outcome = compare(class, file);
    if (!outcome && metaspace_exhausted_area(class->loader == boot_loader)) outcome = REDEFINITION_OUT_OF_MEMORY;
    if (!outcome) {
        Draft draft = draft_make(class->realm, file, class->loader->role <= LOADER_PLATFORM ? DRAFT_PRIVILEGED : 0);
        *version = class_version_make(class, &draft);
        class_link_version(*version);
        if (flags.BytecodeVerificationRemote && !class_verify(thread, *version)) outcome = take_failure(thread, class);
    }
    class_file_free(file);
    return outcome;
}

// A method that the VM has replaced with a builtin stays replaced.
static void supersede_changed_methods(Class *version) {
    for (Method *successor = version->methods; successor < version->methods + version->method_count; successor++) {
        Method *origin = method_origin(successor);
        if (origin->flags & METHOD_BUILTIN) continue;
        MethodBody old = method_body(method_current(origin)), new = method_body(successor);
        if (bodies_are_equivalent(&old, &new)) continue;
        profile_set_successor(origin, successor);
        FOR_EACH_VERSION (each, origin->holder) {
            Method *earlier = class_declared_method(each, origin->name, origin->descriptor);
            if (earlier->flags & METHOD_SUPERSEDED) break; // and so are all before it
            profile_set_successor(earlier, origin);
        }
        bypasses_note_changed(origin->holder);
    }
}

// Reflection's caches, which hold inherited members too, are good for one value of this count.
static void count_redefinition(const Class *class, const Field *count) {
    if (class_is_interface(class)) {
        FOR_EACH_CLASS (each)
            if (!class_is_array(each) && class_is_subtype(each, class))
                FIELD(int32_t, class_mirror(each), count->offset)++;
    } else {
        for (const Class *each = class; each; each = hierarchy_next_below(class, each))
            FIELD(int32_t, class_mirror(each), count->offset)++;
    }
}

static void commit(const Redefinition *redefinition, Class *version) {
    Class *class = redefinition->class;
    SCOPED_TEXT(base);
    if (redefinition->base)
        text_append_bytes(&base, redefinition->base, redefinition->base_length);
    else if (redefinition->is_retransformation)
        class_base_bytes(class, &base);
    class_set_base_bytes(class, (const uint8_t *)base.bytes, base.length);
    watches_review_redefined(version ? version : class_newest(class));
    if (!version) return;
    hierarchy_lock();
    supersede_changed_methods(version);
    class_version_publish(version);
    count_redefinition(class,
                       class_declared_field(known_classes[KNOWN_CLASS], SYMBOL("classRedefinedCount"), SYMBOL("I")));
    hierarchy_unlock();
    LOG(REDEFINE, INFO, "redefined %s", class_external_name(class));
}

RedefinitionOutcome classes_redefine(Thread *thread, const Redefinition *redefinitions, size_t count) {
    struct Pending {
        uint8_t *bytes;
        Class *version;
    } *pending = MEMORY_NEW_ARRAY(MEMORY_RUNTIME, struct Pending, count + 1);
    RedefinitionOutcome outcome = REDEFINED;
    for (size_t index = 0; index < count && !outcome; index++) {
        const Redefinition *each = &redefinitions[index];
        SCOPED_TEXT(bytes);
        bool is_event = each->class && class_extends_known(each->class, KNOWN_EVENT);
        if (!is_event || !event_members_adapt(each->bytes, each->length, &bytes))
            text_append_bytes(&bytes, each->bytes, each->length);
        if (is_event && !each->is_by_recorder)
            CALL_RECORDER(recorder_in_use, redefining_event_class, thread, each->class, &bytes);
        pending[index].bytes = memory_duplicate(MEMORY_CLASS_FILES, text_string(&bytes), bytes.length);
        outcome = prepare(thread, each->class, pending[index].bytes, bytes.length, &pending[index].version);
    }
    for (size_t index = 0; index < count; index++)
        if (outcome || !pending[index].version) memory_free(MEMORY_CLASS_FILES, pending[index].bytes);
    if (!outcome) {
        world_stop(thread, "RedefineClasses");
        for (size_t index = 0; index < count; index++) commit(&redefinitions[index], pending[index].version);
        invalidate_for_changed_methods(thread);
        world_resume(thread);
    }
    memory_free(MEMORY_RUNTIME, pending);
    return outcome;
}
