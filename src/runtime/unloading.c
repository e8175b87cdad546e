// While the collector marks, the realms and the code that are not yet known to live wait in two lists, which are sifted
// each time that its stack drains. What is left in them after the collection is dead.
#include "runtime/unloading.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "base/log.h"
#include "base/vector.h"
#include "classfile/type_flow.h"
#include "heap/barrier.h"
#include "heap/pager.h"
#include "heap/references.h"
#include "heap/z_hooks.h"
#include "model/hierarchy.h"
#include "model/identity.h"
#include "model/loader.h"
#include "model/names.h"
#include "model/versions.h"
#include "os/clock.h"
#include "runtime/budget.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/installation.h"
#include "runtime/out_of_memory.h"
#include "runtime/recording.h"
#include "runtime/safepoint.h"

#define LONGEST_WAIT NANOSECONDS_PER_SECOND
#define ROOM_FOR_SOFT_REFERENCES (30 * MEGABYTE)
#define WORTH_TRIMMING (8 * MEGABYTE)
#define PAGES_OF_A_CLASS (32 * KILOBYTE) // in a mapped file, with those that the kernel maps around them

static void unload(size_t cleared);

static RootSet lasting_roots = {.name = "classes"};
static RootSet mortal_roots = {.name = "mortal classes", .conditional = true, .sweep = unload};
RootSet code_roots = {.name = "code", .conditional = true};

static VECTOR(Realm *) unreached_realms = {.category = MEMORY_RUNTIME};
static VECTOR(Code *) unreached_code = {.category = MEMORY_RUNTIME};
static _Atomic uint32_t deferrals, waiting_collections;
static bool was_deferred;
static _Atomic size_t next_collection; // by metaspace_mortal_size

Handle realm_add_root(Realm *realm, Object *object) {
    if (!realm->is_mortal) return root_allocate(&lasting_roots, object);
    Handle slot = root_allocate(&mortal_roots, object);
    low_list_add(&realm->roots, realm, slot);
    return slot;
}

bool realm_make_room_for_root(Thread *thread, const Realm *realm) {
    const RootSet *roots = realm->is_mortal ? &mortal_roots : &lasting_roots;
    return realm->loader == boot_loader || root_set_has_room(roots) || make_room_for_root(thread, roots);
}

void realm_depend_on(Realm *realm, const Class *class) {
    if (class->flags & CLASS_MORTAL && class->realm != realm) realm_add_root(realm, *class->mirror);
}

void realm_set_key(Realm *realm, Handle key) {
    realm->key = key;
    realm->is_pinned = false;
}

// Marking.

static bool keep_class(const Class *class, void *mark) {
    visit_root(mark, class->mirror);
    return true;
}

static bool is_class_reached(const Class *class, UNUSED void *context) { return class->realm->is_reached; }

static void keep_frame(RootVisitor *mark, const Code *code, const Method *method) {
    if (code->kind == CODE_OPTIMIZED)
        code_all_mortal_classes(code, keep_class, mark);
    else if (method->holder->flags & CLASS_MORTAL)
        keep_class(method->holder, mark);
}

static void list_if_optimized(Code *code, UNUSED void *context) {
    if (code->kind == CODE_OPTIMIZED) VECTOR_PUSH(&unreached_code, code);
}

void unloading_visit_frames(Thread *thread, RootVisitor *mark) {
    for (Frame frame = frame_first(thread); frame.code; frame_next(&frame))
        keep_frame(mark, frame.code, frame_method(&frame));
}

static void visit_conditional_roots(RootVisitor *mark) {
    root_set_visit(&mortal_roots, mark);
    root_set_visit(&code_roots, mark);
}

static void list_realms(void) {
    for (Realm *realm = first_realm; realm; realm = realm->next) {
        realm->is_reached = !realm->is_mortal;
        if (realm->is_mortal) VECTOR_PUSH(&unreached_realms, realm);
    }
}

static void start_tracing(RootVisitor *mark) {
    unreached_realms.count = unreached_code.count = 0;
    was_deferred = deferrals;
    if (was_deferred || !flags.ClassUnloading) return visit_conditional_roots(mark);
    list_realms();
    code_for_each(list_if_optimized, NULL);
    FOR_EACH_THREAD (thread) unloading_visit_frames(thread, mark);
}

// These two are true if they found any to live.
static bool sift_realms(RootVisitor *mark, bool (*is_marked)(const Object *object)) {
    uint32_t before = unreached_realms.count;
    for (uint32_t i = unreached_realms.count; i--;) {
        Realm *realm = unreached_realms.items[i];
        if (!realm->is_pinned && !(handle_get(realm->key) && is_marked(*realm->key))) continue;
        realm->is_reached = true;
        for (const LowList *node = from_low(realm->roots); node; node = from_low(node->next))
            visit_root(mark, from_low(node->item));
        unreached_realms.items[i] = VECTOR_POP(&unreached_realms);
    }
    return unreached_realms.count != before;
}

static bool sift_code(RootVisitor *mark) {
    uint32_t before = unreached_code.count;
    for (uint32_t i = unreached_code.count; i--;) {
        const Code *code = unreached_code.items[i];
        if (!code_all_mortal_classes(code, is_class_reached, NULL)) continue;
        for (uint32_t root = 0; root < code->optimized->root_count; root++)
            visit_root(mark, code->optimized->roots[root]);
        unreached_code.items[i] = VECTOR_POP(&unreached_code);
    }
    return unreached_code.count != before;
}

static bool trace_classes(RootVisitor *mark, bool (*is_marked)(const Object *object), bool first) {
    if (first) {
        start_tracing(mark);
        return true;
    }
    bool has_found_realms = sift_realms(mark, is_marked);
    return sift_code(mark) || has_found_realms;
}

// Marking beside the program. Code may be freed between two looks, and is then listed anew.
//
// Entering code has no barrier, so whatever could be entered since the marking began must live, with its classes. Code
// that is installed or retired meanwhile says so itself. Code of a live class that assumes an unreached one is retired
// here, and so both go in the next marking.

static bool has_postponed, has_kept_all;
static bool code_is_sifted; // no realm has been reached, and no code freed, since

// How far profiles are cleaned.
static struct {
    Realm *realm;
    Class *class;
} cleaning;

void unloading_note_release(void) { code_is_sifted = false; }

static bool keep_class_alive(const Class *class, UNUSED void *context) {
    barrier_keep_alive(*class->mirror);
    return true;
}

void unloading_note_use_of(const Code *code) {
    if (!barrier_is_active(BARRIER_MARKING)) return;
    code_all_mortal_classes(code, keep_class_alive, NULL);
    for (uint32_t root = 0; root < code->optimized->root_count; root++)
        barrier_keep_alive(*code->optimized->roots[root]);
}

static void begin_concurrently(void) {
    unreached_realms.count = 0;
    has_postponed = has_kept_all = was_deferred = code_is_sifted = false;
    if (flags.ClassUnloading) list_realms();
}

static void keep_all(RootVisitor *mark) {
    if (has_kept_all) return;
    was_deferred = unreached_realms.count && deferrals;
    VECTOR_FOR_EACH (realm, &unreached_realms) (*realm)->is_reached = true;
    unreached_realms.count = 0;
    has_kept_all = true;
    visit_conditional_roots(mark);
}

static bool trace_concurrently(RootVisitor *mark, bool (*is_marked)(const Object *object), bool sifts_code) {
    if (sift_realms(mark, is_marked)) {
        code_is_sifted = false;
        return true;
    }
    if (!unreached_realms.count) keep_all(mark);
    if (has_kept_all || !sifts_code || code_is_sifted) return false;
    code_is_sifted = true;
    unreached_code.count = 0;
    code_for_each(list_if_optimized, NULL);
    sift_code(mark);
    VECTOR_FOR_EACH (code, &unreached_code) {
        if ((*code)->invalid || !is_class_reached((*code)->method->holder, NULL)) continue;
        retire_code(*code, "made not entrant: class unreachable");
        has_postponed = true;
    }
    return false;
}

static bool has_unreached(void) { return unreached_realms.count; }

// The class library drops a hidden class now and then in most programs.
static bool are_few_unreached(void) {
    enum { MANY_HIDDEN_CLASSES = 500 };
    VECTOR_FOR_EACH (realm, &unreached_realms)
        if ((*realm)->loader->realm == *realm) return false;
    return unreached_realms.count < MANY_HIDDEN_CLASSES;
}

static void begin_cleaning(void) {
    cleaning.realm = first_realm;
    cleaning.class = NULL;
}

static bool may_unload(void) { return !deferrals; }
static bool tell_postponed(void) { return has_postponed; }

// Freeing.

static void forget_dead_in_profiles_of(Class *class) {
    FOR_EACH_VERSION (version, class)
        for (unsigned i = 0; i < version->method_count; i++) profile_forget_dead_classes(&version->methods[i]);
}

// Beside the program, which can no longer meet an instance of a class that stays unreached.
static bool clean_some_profiles(void) {
    enum { CLASSES_AT_A_TIME = 64 };
    for (unsigned count = 0; cleaning.realm && count < CLASSES_AT_A_TIME; count++) {
        cleaning.class = cleaning.class ? cleaning.class->next_in_realm : cleaning.realm->newest_class;
        if (cleaning.class)
            forget_dead_in_profiles_of(cleaning.class);
        else
            cleaning.realm = cleaning.realm->next;
    }
    return cleaning.realm;
}

static void leave_lists_of(Class *supertype, HashTable *done) {
    if (!supertype->realm->is_reached || hash_table_get(done, supertype)) return;
    hash_table_put(done, supertype, supertype);
    hierarchy_forget_dead(supertype);
}

static void leave_hierarchy(void) {
    HashTable done = {.category = MEMORY_RUNTIME};
    VECTOR_FOR_EACH (realm, &unreached_realms) {
        for (Class *class = (*realm)->newest_class; class; class = class->next_in_realm) {
            if (!class->super || class_is_array(class) || class_is_interface(class)) continue;
            leave_lists_of(class->super, &done);
            if (!class->interface_count) continue;
            FOR_EACH_SECONDARY(entry, class) leave_lists_of(from_low(entry->class), &done);
        }
    }
    hash_table_free(&done);
}

static void free_parts_of_version(const Class *class) {
    for (Method *method = class->methods; method < class->methods + class->method_count; method++) {
        if (method->profile && method->profile->baseline) code_free(method->profile->baseline);
        if (method->type_flow) type_flow_free(method->type_flow);
    }
    memory_free(MEMORY_CLASS_FILES, (void *)class_file_bytes(class->file));
}

static void free_parts_of(Class *class) {
    dependents_free(class);
    if (class_is_array(class)) return;
    LOG(CLASS_UNLOAD, INFO, "unloading class %s 0x%016lx", class_external_name(class), (unsigned long)to_low(class));
    statistics.classes_unloaded++;
    if (class->history) memory_free(MEMORY_CLASS_FILES, class_history(class)->base);
    FOR_EACH_VERSION (version, class) free_parts_of_version(version);
}

static void free_unreached(bool profiles_are_clean) {
    size_t class_files = memory_allocated(MEMORY_CLASS_FILES);
    CALL_RECORDER(recorder_in_use, unloading, thread_current());
    hierarchy_lock();
    discard_idle_code(unreached_code.items, unreached_code.count);
    identity_forget_dead();
    leave_hierarchy();
    for (Realm **link = (Realm **)&first_realm; *link;) {
        if (!(*link)->is_reached) {
            *link = (*link)->next;
            continue;
        }
        if ((*link)->loader->realm == *link) loader_forget_dead((*link)->loader);
        for (Class *class = (*link)->newest_class; class && !profiles_are_clean; class = class->next_in_realm)
            forget_dead_in_profiles_of(class);
        link = &(*link)->next;
    }
    VECTOR_FOR_EACH (each, &unreached_realms) {
        Realm *realm = *each;
        for (Class *class = realm->newest_class; class; class = class->next_in_realm) free_parts_of(class);
        for (const LowList *node = from_low(realm->roots); node; node = from_low(node->next))
            root_free(from_low(node->item));
        if (realm->loader->realm == realm) loader_free_parts(realm->loader);
    }
    VECTOR_FOR_EACH (realm, &unreached_realms) realm_free(*realm);
    symbols_sweep();
    hierarchy_unlock();
    VECTOR_FREE(&unreached_realms);
    VECTOR_FREE(&unreached_code);
    if (memory_allocated(MEMORY_CLASS_FILES) + WORTH_TRIMMING < class_files) pager_trim_c_heap();
    next_collection = MAXIMUM(flags.MetaspaceSize, 2 * metaspace_mortal_size());
}

// The collector calls it last, if a key has died.
static void unload(UNUSED size_t cleared) { free_unreached(false); }

static void unload_unreached(void) {
    if (has_unreached()) free_unreached(!cleaning.realm);
}

// When to collect.

void unloading_defer(void) { deferrals++; }

void unloading_allow(void) {
    if (--deferrals == 0 && waiting_collections) futex_wake_all(&deferrals);
}

static void await_zero(Thread *thread, _Atomic uint32_t *count) {
    if (!*count) return;
    SAFE_REGION(thread);
    int64_t deadline = os_monotonic_nanoseconds() + LONGEST_WAIT;
    for (uint32_t seen; (seen = *count) && futex_wait(count, seen, deadline);) continue;
}

void unloading_yield(Thread *thread) { await_zero(thread, &waiting_collections); }

void unloading_collect(Thread *thread, void (*collect)(void)) {
    waiting_collections++;
    if (metaspace_mortal_size()) await_zero(thread, &deferrals);
    collect();
    if (--waiting_collections == 0) futex_wake_all(&waiting_collections);
}

bool unloading_was_deferred(void) { return was_deferred; }

static void collect_keeping_soft(void) { heap_collect_for_metadata(false); }
static void collect_clearing_soft(void) { heap_collect_for_metadata(true); }

void unloading_collect_fully(Thread *thread) { unloading_collect(thread, collect_clearing_soft); }

// The boot loader may exceed the limits that flags set, so that a program can still handle the error.
bool unloading_make_room(Thread *thread, const Loader *loader) {
    bool is_boot = loader == boot_loader;
    size_t size = metaspace_mortal_size();
    if (UNLIKELY(size > next_collection) && flags.ClassUnloading) {
        next_collection = 2 * size;
        // The class library's soft caches hold dead loaders, whose memory the free heap says nothing of.
        references_expire_as_if_free(ROOM_FOR_SOFT_REFERENCES);
        // Only a thread that waits keeps the compiler from deferring the unloading once more.
        if (was_deferred || !heap_start_marking_for_metadata()) unloading_collect(thread, collect_keeping_soft);
    }
    budget_expect_file_pages(PAGES_OF_A_CLASS);
    if (!is_boot && !budget_admit(thread, 0)) {
        throw_out_of_memory(thread, "Metaspace");
        return false;
    }
    if (!realm_make_room_for_root(thread, loader->realm)) return false;
    if (LIKELY(!metaspace_exhausted_area(is_boot))) return true;
    unloading_collect(thread, collect_keeping_soft);
    if (metaspace_exhausted_area(is_boot)) unloading_collect_fully(thread);
    const char *area = metaspace_exhausted_area(is_boot);
    if (area) throw_out_of_memory(thread, area);
    return !area;
}

void unloading_initialize(void) {
    next_collection = flags.MetaspaceSize;
    heap_hooks.trace_classes = trace_classes;
    unloading_hooks =
        (UnloadingHooks){begin_concurrently,  trace_concurrently, has_unreached, are_few_unreached, begin_cleaning,
                         clean_some_profiles, may_unload,         keep_all,      unload_unreached,  tell_postponed};
}
