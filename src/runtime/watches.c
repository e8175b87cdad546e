// The two lists change only while the world is stopped.
#include "runtime/watches.h"

#include "base/hash_table.h"
#include "base/vector.h"
#include "classfile/bytecodes.h"
#include "code/profile.h"
#include "heap/root_set.h"
#include "model/versions.h"
#include "os/sync.h"
#include "runtime/installation.h"
#include "runtime/loading.h"
#include "runtime/safepoint.h"

typedef struct Breakpoint {
    Method *method;
    unsigned bci;
    Handle mirror;
} Breakpoint;

typedef struct WatchedField {
    Field *field;
    Handle mirror;
} WatchedField;

static VECTOR(Breakpoint) breakpoints = {.category = MEMORY_RUNTIME};
static VECTOR(WatchedField) fields = {.category = MEMORY_RUNTIME};

const Stepper *stepper;

static Mutex hindered_lock;
static HashTable hindered = {.category = MEMORY_RUNTIME}; // only addresses, as the methods may have been unloaded

static Breakpoint *find_breakpoint(const Method *method, unsigned bci) {
    VECTOR_FOR_EACH (each, &breakpoints)
        if (each->method == method && each->bci == bci) return each;
    return NULL;
}

bool breakpoint_is_at(const Method *method, unsigned bci) { return find_breakpoint(method, bci) != NULL; }

// An instruction that has not run is not resolved, so names decide.
static bool may_use_watched_field(const Method *method) {
    const ClassFile *file = method->holder->file;
    const uint8_t *code = method->code;
    for (unsigned bci = 0; fields.count && bci < method->code_length; bci += bytecode_length(code, bci)) {
        if (code[bci] < OP_GETSTATIC || code[bci] > OP_PUTFIELD) continue;
        unsigned watch =
            code[bci] == OP_GETSTATIC || code[bci] == OP_GETFIELD ? FIELD_READS_WATCHED : FIELD_WRITES_WATCHED;
        Utf8 name = constant_name(file, bytecode_constant(code, bci));
        VECTOR_FOR_EACH (each, &fields)
            if (each->field->flags & watch && utf8_same(name, symbol_utf8(each->field->name))) return true;
    }
    return false;
}

static void review_method(Method *method) {
    if (method->flags & METHOD_BUILTIN) return;
    // It has an entry once it is verified.
    bool is_watched = method->entry && (may_use_watched_field(method) || (stepper && stepper->selects(method)));
    VECTOR_FOR_EACH (each, &breakpoints) is_watched |= each->method == method;
    if (is_watched != !!(method->flags & METHOD_WATCHED)) profile_set_watched(method, is_watched);
}

static void review_class(Class *class) {
    for (unsigned index = 0; index < class->method_count; index++) review_method(&class->methods[index]);
}

void watches_review_new_class(Class *class) {
    if (fields.count || stepper) review_class(class);
}

static void review_all_classes(void) {
    FOR_EACH_CLASS (class)
        FOR_EACH_VERSION (version, class) review_class(version);
}

static void remove_breakpoint(Breakpoint *breakpoint) {
    Method *method = breakpoint->method;
    root_free(breakpoint->mirror);
    *breakpoint = VECTOR_POP(&breakpoints);
    review_method(method);
}

void watches_review_redefined(Class *version) {
    for (uint32_t index = breakpoints.count; index--;)
        if (class_origin(breakpoints.items[index].method->holder) == class_origin(version))
            remove_breakpoint(&breakpoints.items[index]);
    watches_review_new_class(version);
}

static void finish_change(Thread *thread) {
    invalidate_for_changed_methods(thread);
    world_resume(thread);
}

bool breakpoint_set(Thread *thread, Method *method, unsigned bci, bool is_set) {
    world_stop(thread, "ChangeBreakpoints");
    Breakpoint *existing = find_breakpoint(method, bci);
    if (existing && !is_set) remove_breakpoint(existing);
    if (!existing && is_set)
        VECTOR_PUSH(&breakpoints, ((Breakpoint){method, bci, root_allocate(&vm_roots, class_mirror(method->holder))}));
    review_method(method);
    finish_change(thread);
    return !existing == is_set;
}

void watches_note_hindered(const Method *caller) {
    mutex_lock(&hindered_lock);
    if (stepper) hash_table_put(&hindered, caller, &hindered);
    mutex_unlock(&hindered_lock);
}

bool watches_have_hindered(const Method *caller) {
    mutex_lock(&hindered_lock);
    bool is_hindered = hash_table_get(&hindered, caller);
    mutex_unlock(&hindered_lock);
    return is_hindered;
}

void watches_end_stepping(Thread *thread) {
    world_stop(thread, "EndStepping");
    stepper = NULL;
    review_all_classes();
    finish_change(thread);
    mutex_lock(&hindered_lock);
    hash_table_free(&hindered);
    mutex_unlock(&hindered_lock);
}

static void forget_unwatched_fields(void) {
    for (uint32_t index = fields.count; index--;) {
        if (fields.items[index].field->flags & (FIELD_READS_WATCHED | FIELD_WRITES_WATCHED)) continue;
        root_free(fields.items[index].mirror);
        VECTOR_REMOVE(&fields, index);
    }
}

bool field_set_watch(Thread *thread, Field *field, enum FieldFlag watch, bool is_set) {
    world_stop(thread, "ChangeFieldWatches");
    bool changes = !(field->flags & watch) == is_set;
    if (changes) {
        if (!(field->flags & (FIELD_READS_WATCHED | FIELD_WRITES_WATCHED)))
            VECTOR_PUSH(&fields, ((WatchedField){field, root_allocate(&vm_roots, class_mirror(field->holder))}));
        field->flags ^= (uint8_t)watch;
        forget_unwatched_fields();
        review_all_classes();
    }
    finish_change(thread);
    return changes;
}

void watches_clear(Thread *thread, bool clears_breakpoints, unsigned field_watches) {
    world_stop(thread, "ChangeBreakpoints");
    while (clears_breakpoints && breakpoints.count) remove_breakpoint(&VECTOR_LAST(&breakpoints));
    VECTOR_FOR_EACH (each, &fields) each->field->flags &= (uint8_t)~field_watches;
    forget_unwatched_fields();
    review_all_classes();
    finish_change(thread);
}
