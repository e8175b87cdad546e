// From a record to installed code: the optimiser's questions are asked again, and must get the same answers.
//
// A number is bound by the first fact that gives it, or else, for a class, to the newest one of its identity. Links are
// resolved ahead of their use where that runs no loader, initialiser or bootstrap method, which JVMS 5.4 allows.
#include "base/hash_table.h"
#include "base/symbol.h"
#include "cache/code_record.h"
#include "classfile/bytecodes.h"
#include "heap/barrier.h"
#include "model/hierarchy.h"
#include "model/identity.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/method_handles.h"
#include "runtime/resolution.h"
#include "runtime/unloading.h"

typedef struct Reader {
    Thread *thread;
    Arena *arena;
    const char *refusal;
    const CodeHeader *counts;
#define X(type, name) const type *name;
    CODE_SECTIONS(X)
#undef X
    Class **bound_classes;
    Method **bound_methods;
    Handle *bound_objects; // root slots
    VECTOR(Assumption) assumptions;
} Reader;

static bool refuse(Reader *reader, const char *why) {
    if (!reader->refusal) reader->refusal = why;
    return false;
}

static Class *class_with_identity(uint64_t identity) {
    hierarchy_lock();
    Class *class = identity_find(identity);
    hierarchy_unlock();
    return class;
}

static bool bind_class(Reader *reader, Number number, Class *class) {
    if (number == NO_NUMBER || !class)
        return (number == NO_NUMBER && !class) || refuse(reader, "a class that it needs is not loaded");
    if (reader->bound_classes[number])
        return reader->bound_classes[number] == class || refuse(reader, "a name leads to another class");
    const StoredClass *stored = &reader->classes[number];
    if (class_identity(class).low != stored->identity) return refuse(reader, "a class has changed");
    if (stored->must_be_initialized && !class_is_initialized(class))
        return refuse(reader, "a class that it needs is not initialised");
    reader->bound_classes[number] = class;
    const Number *relatives = reader->relatives + stored->first_relative;
    for (unsigned index = 0; index < stored->relative_count; index++) {
        Class *relative = class->component ? class->component : index ? class->interfaces[index - 1] : class->super;
        if (!bind_class(reader, relatives[index], relative)) return false;
    }
    return true;
}

// These three give null after a refusal.
static Class *class_at(Reader *reader, Number number) {
    if (reader->bound_classes[number]) return reader->bound_classes[number];
    const StoredClass *stored = &reader->classes[number];
    Class *class;
    if (stored->element_kind == KIND_REFERENCE) {
        Class *component = class_at(reader, reader->relatives[stored->first_relative]);
        class = component ? class_array_of(reader->thread, component) : NULL;
    } else {
        class =
            stored->element_kind ? known_array_classes[stored->element_kind] : class_with_identity(stored->identity);
    }
    return bind_class(reader, number, class) ? class : NULL;
}

static Method *method_at(Reader *reader, Number number) {
    if (reader->bound_methods[number]) return reader->bound_methods[number];
    StoredMethod stored = reader->methods[number];
    if (stored.index == MADE_BY_THE_VM) refuse(reader, "no link gives one of its methods");
    Class *holder = reader->refusal ? NULL : class_at(reader, stored.holder);
    return holder ? reader->bound_methods[number] = &holder->methods[stored.index] : NULL;
}

static bool bind_object(Reader *reader, Number number, Object *object);

static Handle object_at(Reader *reader, Number number) {
    if (reader->bound_objects[number]) return reader->bound_objects[number];
    Number mirrored = reader->objects[number].mirrored;
    if (mirrored == NO_NUMBER) refuse(reader, "no fact gives one of its objects");
    Class *class = reader->refusal ? NULL : class_at(reader, mirrored);
    return class && bind_object(reader, number, class_mirror(class)) ? reader->bound_objects[number] : NULL;
}

static bool bind_method(Reader *reader, Number number, Method *method) {
    StoredMethod stored = reader->methods[number];
    if (!method || (method->flags & METHOD_VM_MADE ? MADE_BY_THE_VM : method_index(method)) != stored.index ||
        (reader->bound_methods[number] && reader->bound_methods[number] != method))
        return refuse(reader, "a call leads to another method");
    reader->bound_methods[number] = method;
    return bind_class(reader, stored.holder, method->holder);
}

static bool bind_object(Reader *reader, Number number, Object *object) {
    static const char DIFFERENT[] = "a constant is another object";
    if (number == NO_NUMBER || !object) return (number == NO_NUMBER && !object) || refuse(reader, DIFFERENT);
    if (reader->bound_objects[number]) return *reader->bound_objects[number] == object || refuse(reader, DIFFERENT);
    StoredObject stored = reader->objects[number];
    Class *class = object_class(object);
    if (!bind_class(reader, stored.class, class)) return false;
    bool is_mirror = class->shape == SHAPE_MIRROR;
    if (is_mirror && !bind_class(reader, stored.mirrored, class_from_mirror(object))) return false;
    if (stored.length >= 0 && stored.length != (is_mirror ? (int32_t)mirror_kind(object) : array_length(object)))
        return refuse(reader, DIFFERENT);
    reader->bound_objects[number] = root_allocate(&code_roots, object);
    return true;
}

static bool check_class_name(Reader *reader, const Fact *fact) {
    const Class *from = class_at(reader, fact->subject), *class = from ? class_at(reader, fact->first) : NULL;
    return class &&
           (class->loader == from->loader || class_try_load(reader->thread, from->loader, class->name) == class ||
            refuse(reader, "a name leads to another class"));
}

// The class that the instruction would initialise, after resolving all else. Null if that fails.
static const Class *class_to_initialize(Thread *thread, Class *from, Opcode opcode, unsigned index) {
    if (opcode == OP_NEW) return resolve_class(thread, from, index);
    if (opcode == OP_INVOKESTATIC) {
        const Method *callee = resolve_method(thread, from, index);
        return callee ? callee->holder : NULL;
    }
    const Field *field = resolve_field(thread, from, index);
    return field ? field->holder : NULL;
}

static Link link_quietly(Thread *thread, Method *method, unsigned bci, bool runs_bootstrap) {
    Link *link = link_of_instruction(method, bci);
    Opcode opcode = method->code[bci];
    if (runs_bootstrap) return link_load(link);
    if (opcode == OP_NEW || opcode == OP_INVOKESTATIC || opcode == OP_GETSTATIC || opcode == OP_PUTSTATIC) {
        const Class *class = class_to_initialize(thread, method->holder, opcode, bytecode_constant(method->code, bci));
        if (!class) return (Link){0};
        if (!class_is_initialized(class) && link_load(link).target)
            return link_load(link); // the code checks, or a class says it must be
    }
    return resolve_instruction(thread, method, bci);
}

static bool check_link(Reader *reader, const Fact *fact) {
    Method *method = method_at(reader, fact->subject);
    if (!method) return false;
    if (!class_link(reader->thread, method->holder)) return refuse(reader, "a class that it needs is not linked");
    Opcode opcode = method->code[fact->place];
    ConstantTag tag = constant_tag(method->holder->file, bytecode_constant(method->code, fact->place));
    Link link = link_quietly(reader->thread, method, fact->place,
                             tag >= CONSTANT_METHOD_HANDLE || fact->detail == DISPATCH_ADAPTER);
    if (!link.target) return refuse(reader, "an instruction is not linked");
    if (!opcode_has(opcode, OPCODE_INVOKES))
        return fact->second == NO_NUMBER || bind_object(reader, fact->second, *(Handle)from_low(link.target));
    if (link.dispatch != fact->detail) return refuse(reader, "a call is linked in another way");
    if (link.dispatch != DISPATCH_ADAPTER) return bind_method(reader, fact->first, from_low(link.target));
    const Adapter *adapter = from_low(link.target);
    return bind_method(reader, fact->first, adapter->invoker) &&
           (fact->second == NO_NUMBER || bind_object(reader, fact->second, *adapter->appendix));
}

static bool check_object_fact(Reader *reader, const Fact *fact) {
    Handle holder = object_at(reader, fact->subject);
    if (!holder) return false;
    switch (fact->kind) {
    case FACT_REFERENCE: return bind_object(reader, fact->first, reference_load(*holder, fact->place));
    case FACT_PRIMITIVE:
        return constant_field_bits(*holder, fact->place, fact->detail) == fact->bits ||
               refuse(reader, "a constant has another value");
    case FACT_HANDLE_ENTRY: return bind_method(reader, fact->first, method_handle_entry(*holder));
    case FACT_MEMBER_METHOD: return bind_method(reader, fact->first, member_name_method(*holder));
    default:
        if (!bind_object(reader, fact->first, reference_load(*holder, known_offsets[OFFSET_CALL_SITE_TARGET])))
            return false;
        VECTOR_PUSH(&reader->assumptions, ((Assumption){.kind = fact->detail,
                                                        .call_site = holder,
                                                        .call_site_target = reader->bound_objects[fact->first]}));
        return true;
    }
}

static bool gather_assumption(Reader *reader, const Fact *fact) {
    Assumption assumption = {.kind = fact->detail, .context = class_at(reader, fact->subject)};
    if (assumption.kind == ASSUME_UNIQUE_SUBTYPE) assumption.subtype = class_at(reader, fact->first);
    if (assumption.kind == ASSUME_UNIQUE_METHOD) {
        assumption.method = method_at(reader, fact->first);
        assumption.target = method_at(reader, fact->second);
    }
    VECTOR_PUSH(&reader->assumptions, assumption);
    return !reader->refusal;
}

static bool check_fact(Reader *reader, const Fact *fact) {
    switch (fact->kind) {
    case FACT_CLASS_CONSTANT: {
        Class *from = class_at(reader, fact->subject);
        return from && bind_class(reader, fact->first, resolve_class(reader->thread, from, fact->place));
    }
    case FACT_CLASS_NAME: return check_class_name(reader, fact);
    case FACT_LINK: return check_link(reader, fact);
    case FACT_HIERARCHY: return gather_assumption(reader, fact);
    default: return check_object_fact(reader, fact);
    }
}

// Most attempts come too early, and this finds that out cheaply.
static bool classes_are_ready(Reader *reader) {
    hierarchy_lock();
    for (const StoredClass *stored = reader->classes;
         stored < reader->classes + reader->counts->classes && !reader->refusal; stored++) {
        if (stored->element_kind || (stored->is_boot && !stored->must_be_initialized)) continue;
        const Class *class = identity_find(stored->identity);
        if (!class)
            refuse(reader, "a class that it needs has changed or is not loaded");
        else if (stored->must_be_initialized && !class_is_initialized(class))
            refuse(reader, "a class that it needs is not initialised");
    }
    hierarchy_unlock();
    return !reader->refusal;
}

// The optimiser took things with different numbers to be different. No safepoint may come while objects are told apart
// by address.
static bool bind_the_rest(Reader *reader) {
    for (Number number = 0; number < reader->counts->classes && !reader->refusal; number++) class_at(reader, number);
    for (Number number = 0; number < reader->counts->methods && !reader->refusal; number++) method_at(reader, number);
    for (Number number = 0; number < reader->counts->objects && !reader->refusal; number++) object_at(reader, number);
    if (reader->refusal) return false;
    HashTable distinct = {.arena = reader->arena};
    for (Number number = 0; number < reader->counts->classes; number++)
        hash_table_put(&distinct, reader->bound_classes[number], reader);
    for (Number number = 0; number < reader->counts->objects; number++)
        hash_table_put(&distinct, *reader->bound_objects[number], reader);
    return distinct.count == reader->counts->classes + reader->counts->objects ||
           refuse(reader, "two of its constants are now the same");
}

static uint32_t actual_word(const Reader *reader, RelocationKind kind, uint32_t word) {
    Number number = word >> NUMBER_SHIFT;
    switch (kind) {
    case RELOCATION_CLASS: return to_low(reader->bound_classes[number]) + (word - symbolic(number, 0));
    case RELOCATION_CLASS_INDEX: return class_index(reader->bound_classes[number]);
    case RELOCATION_CLASS_HEADER: return (uint32_t)(reader->bound_classes[number]->prototype_header >> 32);
    case RELOCATION_CLASS_SPACE: return word + (uint32_t)object_model.class_space_base;
    case RELOCATION_METHOD: return to_low(reader->bound_methods[number]);
    case RELOCATION_ROOT: return to_low(reader->bound_objects[number]);
    case RELOCATION_CARD_TABLE: return word + (uint32_t)barrier_layout.card_table_bias;
    case RELOCATION_STUB: return to_low(stub_with_number((Number)word));
    default: return word;
    }
}

#define COPY_OF(reader, name) \
    arena_duplicate((reader)->arena, (reader)->name, (reader)->counts->name * sizeof *(reader)->name)

static void restore_addresses(const Reader *reader, CompiledMethod *compiled) {
    const CodeHeader *counts = reader->counts;
    Position *positions = COPY_OF(reader, positions);
    LowPointer *literals = COPY_OF(reader, literals);
    uint8_t *instructions = COPY_OF(reader, instructions);
    for (uint32_t index = 0; index < counts->positions; index++)
        positions[index].method = to_low(reader->bound_methods[positions[index].method]);
    for (uint32_t index = 0; index < counts->literals; index++)
        literals[index] =
            actual_word(reader, literals[index] & LITERAL_OBJECT ? RELOCATION_ROOT : RELOCATION_CLASS, literals[index]);
    for (const Relocation *relocation = reader->relocations; relocation < reader->relocations + counts->relocations;
         relocation++) {
        uint8_t *place = instructions + relocation->offset;
        if (relocation->kind == RELOCATION_EXTERNAL)
            FIELD(UnalignedAddress, place, 0) += library_start();
        else
            FIELD(UnalignedWord, place, 0) = actual_word(reader, relocation->kind, FIELD(UnalignedWord, place, 0));
    }
    compiled->instructions = instructions;
    compiled->data.positions = positions;
    compiled->data.literals = literals;
}

static bool install(Reader *reader, Method *method, int32_t entry_bci) {
    const CodeHeader *counts = reader->counts;
    VECTOR(Handle) roots = {.arena = reader->arena};
    for (Number number = 0; number < counts->objects; number++)
        if (reader->objects[number].embedded) VECTOR_PUSH(&roots, reader->bound_objects[number]);
    for (Number number = 0; number < counts->classes; number++)
        if (reader->bound_classes[number]->flags & CLASS_MORTAL)
            VECTOR_PUSH(&reader->assumptions,
                        ((Assumption){.kind = ASSUME_CLASS, .context = reader->bound_classes[number]}));
    // Closing a shared arena looks for the code that may have moved its checks.
    for (Number number = 0; number < counts->methods; number++)
        if (reader->bound_methods[number]->flags & METHOD_SCOPED)
            VECTOR_PUSH(&reader->assumptions,
                        ((Assumption){.kind = ASSUME_METHOD, .method = reader->bound_methods[number]}));
    LowPointer *methods = ARENA_NEW_ARRAY(reader->arena, LowPointer, counts->methods);
    for (Number number = 0; number < counts->methods; number++) methods[number] = to_low(reader->bound_methods[number]);
    CompiledMethod compiled = {
        .method = method,
        .entry_bci = entry_bci,
        .frame_size = counts->frame_size,
        .size = counts->instructions,
        .data = {.sites = reader->sites,
                 .landmarks = reader->landmarks,
                 .landmark_count = counts->landmarks,
                 .stack_maps = reader->stack_maps,
                 .states = reader->states,
                 .relocations = reader->relocations,
                 .assumptions = reader->assumptions.items,
                 .roots = roots.items,
                 .inlined = methods,
                 .inlined_count = counts->methods,
                 .site_count = counts->sites,
                 .relocation_count = counts->relocations,
                 .assumption_count = reader->assumptions.count,
                 .root_count = roots.count},
        .position_count = counts->positions,
        .literal_count = counts->literals,
        .stack_map_words = counts->stack_maps,
        .state_bytes = counts->states,
    };
    restore_addresses(reader, &compiled);
    Installation outcome = install_code(reader->thread, &compiled);
    return outcome == INSTALLED || refuse(reader, outcome == INSTALLATION_STALE ? "the class hierarchy is different"
                                                                                : "the code cache is full");
}

static bool replay(Reader *reader, Method *method) {
    if (!classes_are_ready(reader) || !bind_method(reader, 0, method)) return false;
    for (const Fact *fact = reader->facts; fact < reader->facts + reader->counts->facts; fact++)
        if (!check_fact(reader, fact) || has_exception(reader->thread))
            return refuse(reader, "an instruction is not linked");
    return bind_the_rest(reader);
}

const char *code_record_install(Thread *thread, const uint8_t *record, Method *method, int32_t entry_bci) {
    Arena arena = {.category = MEMORY_WARM_CACHE};
    const CodeHeader *counts = (const CodeHeader *)record;
    Reader reader = {
        .thread = thread,
        .arena = &arena,
        .counts = counts,
        .bound_classes = ARENA_NEW_ARRAY(&arena, Class *, counts->classes),
        .bound_methods = ARENA_NEW_ARRAY(&arena, Method *, counts->methods),
        .bound_objects = ARENA_NEW_ARRAY(&arena, Handle, counts->objects),
        .assumptions = {.arena = &arena},
    };
    record += sizeof *counts;
#define X(type, name)                   \
    reader.name = (const type *)record; \
    record += counts->name * sizeof(type);
    CODE_SECTIONS(X)
#undef X

    unloading_defer();
    thread->may_not_ask_loaders = true;
    thread->resolving_entry = thread->java_entry;
    bool holds = replay(&reader, method);
    exception_take(thread);
    thread->may_not_ask_loaders = false;
    bool installed = holds && install(&reader, method, entry_bci);
    for (Number number = 0; number < counts->objects; number++)
        if (reader.bound_objects[number] && !(installed && reader.objects[number].embedded))
            root_free(reader.bound_objects[number]);
    unloading_allow();
    arena_free(&arena);
    return reader.refusal;
}
