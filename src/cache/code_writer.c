// From a compilation to a record. Things get their numbers when they are first needed, so a class that the optimiser
// only looked at is left out.
#include "base/hash_table.h"
#include "base/symbol.h"
#include "cache/code_record.h"
#include "classfile/bytecodes.h"
#include "heap/mutator.h"
#include "model/identity.h"
#include "runtime/loading.h"
#include "runtime/resolution.h"

typedef struct Writer {
    const Derivation *derivation;
    Arena *arena;
    const char *refusal;
#define X(type, name) VECTOR(type) name;
    CODE_SECTIONS(X)
#undef X
    HashTable numbers; // plus one, by Class, Method or root slot
    HashTable seen;    // links, and other facts that need stating once
    HashTable rooted;  // from a link's root slot to the compilation's own
    HashTable met;     // every class that the optimiser can have reached
} Writer;

static Number refuse(Writer *writer, const char *why) {
    if (!writer->refusal) writer->refusal = why;
    return 0;
}

static bool is_new(Writer *writer, uintptr_t key) {
    void **slot = hash_table_slot(&writer->seen, (const void *)key);
    bool was_absent = !*slot;
    *slot = writer;
    return was_absent;
}

static Number known_number(const Writer *writer, const void *thing) {
    uintptr_t stored = (uintptr_t)hash_table_get(&writer->numbers, thing);
    return stored ? (Number)(stored - 1) : NO_NUMBER;
}

static Number give_number(Writer *writer, const void *thing, uint32_t count) {
    if (count > NO_NUMBER) return refuse(writer, "it refers to too much");
    hash_table_put(&writer->numbers, thing, (void *)(uintptr_t)count);
    return (Number)(count - 1);
}

static void meet(Writer *writer, const Class *class) {
    if (!class || hash_table_get(&writer->met, class)) return;
    hash_table_put(&writer->met, class, (void *)class);
    meet(writer, class->super);
    meet(writer, class->component);
    for (unsigned index = 0; index < class->interface_count; index++) meet(writer, class->interfaces[index]);
}

static Number class_number(Writer *writer, const Class *class) {
    if (!class) return NO_NUMBER;
    if (known_number(writer, class) != NO_NUMBER) return known_number(writer, class);
    if (class->flags & CLASS_VERSION) refuse(writer, "it has bytecode from a redefinition");
    meet(writer, class);
    bool is_boot = class->loader == boot_loader;
    VECTOR(Number) relatives = {.arena = writer->arena};
    if (class->component) {
        VECTOR_PUSH(&relatives, class_number(writer, class->component));
    } else if (!is_boot) {
        VECTOR_PUSH(&relatives, class_number(writer, class->super));
        for (unsigned index = 0; index < class->interface_count; index++)
            VECTOR_PUSH(&relatives, class_number(writer, class->interfaces[index]));
    }
    if (writer->relatives.count + relatives.count > UINT16_MAX) return refuse(writer, "it refers to too much");
    VECTOR_PUSH(&writer->classes,
                ((StoredClass){.identity = class_identity(class).low,
                               .first_relative = (uint16_t)writer->relatives.count,
                               .relative_count = (uint16_t)relatives.count,
                               .element_kind = class_is_array(class) ? class->element_kind : KIND_NONE,
                               .is_boot = is_boot}));
    VECTOR_FOR_EACH (relative, &relatives) VECTOR_PUSH(&writer->relatives, *relative);
    return give_number(writer, class, writer->classes.count);
}

static Number method_number(Writer *writer, const Method *method) {
    if (!method) return NO_NUMBER;
    if (known_number(writer, method) != NO_NUMBER) return known_number(writer, method);
    uint16_t index = method->flags & METHOD_VM_MADE ? MADE_BY_THE_VM : (uint16_t)method_index(method);
    VECTOR_PUSH(&writer->methods, ((StoredMethod){class_number(writer, method->holder), index}));
    return give_number(writer, method, writer->methods.count);
}

static Number object_number(Writer *writer, Handle slot) {
    if (!slot) return NO_NUMBER;
    return known_number(writer, slot) == NO_NUMBER ? refuse(writer, "it uses an object of unknown origin")
                                                   : known_number(writer, slot);
}

static void number_objects(Writer *writer) {
    const Derivation *derivation = writer->derivation;
    for (const KnownObject *known = derivation->objects; known < derivation->objects + derivation->object_count;
         known++) {
        const Object *object = *known->slot;
        StoredObject stored = {class_number(writer, object_class(object)), NO_NUMBER, known->length, known->embedded};
        if (object_class(object)->shape == SHAPE_MIRROR) {
            stored.mirrored = class_number(writer, class_from_mirror(object));
            stored.length = mirror_kind(object);
        }
        VECTOR_PUSH(&writer->objects, stored);
        give_number(writer, known->slot, writer->objects.count);
    }
}

static void add_fact(Writer *writer, FactKind kind, unsigned detail, Number subject, uint32_t place, Number first,
                     Number second) {
    Fact fact = {.kind = kind, .detail = (uint8_t)detail, .subject = subject, .place = place, .bits = 0};
    fact.first = first;
    fact.second = second;
    VECTOR_PUSH(&writer->facts, fact);
}

static void state_class_constant(Writer *writer, const Class *from, unsigned index) {
    if (!is_new(writer, (uintptr_t)&from->links[index])) return;
    const Class *class = resolved_class(from, index);
    if (class == from) return;
    if (!class) refuse(writer, "a class of one of its links is not resolved");
    add_fact(writer, FACT_CLASS_CONSTANT, 0, class_number(writer, from), index, class_number(writer, class), NO_NUMBER);
}

// Once the class of a member reference is bound, the member follows from its identity. Only what the VM or a bootstrap
// method made needs naming.
static void state_link(Writer *writer, Method *method, unsigned bci, Link link) {
    const Class *from = method->holder;
    Opcode opcode = method->code[bci];
    unsigned index = bytecode_constant(method->code, bci);
    ConstantTag tag = constant_tag(from->file, index);
    const Method *callee = NULL;
    Handle root = NULL;
    if (tag == CONSTANT_CLASS) state_class_constant(writer, from, index);
    if (tag == CONSTANT_CLASS && opcode != OP_NEW) return;
    if (tag >= CONSTANT_FIELD && tag <= CONSTANT_INTERFACE_METHOD)
        state_class_constant(writer, from, constant_first(from->file, index));
    if (opcode_has(opcode, OPCODE_INVOKES)) {
        const Adapter *adapter = link.dispatch == DISPATCH_ADAPTER ? from_low(link.target) : NULL;
        callee = adapter ? adapter->invoker : from_low(link.target);
        root = adapter ? adapter->appendix : NULL;
    } else if (link.ready & LINK_CONSTANT) {
        if (link.kind != KIND_REFERENCE && tag == CONSTANT_DYNAMIC)
            refuse(writer, "it holds a value that the program computed");
        if (link.kind != KIND_REFERENCE) return;
        root = from_low(link.target);
        if (!*root) refuse(writer, "it holds a dynamic constant that is null");
    }
    if (!is_new(writer, (uintptr_t)opcode << 32 | to_low(link_of_instruction(method, bci)))) return;
    add_fact(writer, FACT_LINK, link.dispatch, method_number(writer, method), bci, method_number(writer, callee),
             object_number(writer, root ? hash_table_get(&writer->rooted, root) : NULL));
}

static void state_constant(Writer *writer, const Assumption *answer) {
    Number holder = object_number(writer, answer->holder);
    if (!is_new(writer, UINT64_C(1) << 63 | (uint64_t)holder << 32 | answer->offset)) return;
    if (answer->value_kind == KIND_REFERENCE)
        add_fact(writer, FACT_REFERENCE, 0, holder, answer->offset, object_number(writer, (Handle)answer->bits),
                 NO_NUMBER);
    else
        VECTOR_PUSH(&writer->facts, ((Fact){FACT_PRIMITIVE, answer->value_kind, holder, answer->offset,
                                            .bits = (int64_t)answer->bits}));
}

// A class that was made at run time may carry the program's data as literals. Operands of one byte count as code.
static bool may_hold_data(const Method *method) {
    if (!(method->holder->flags & CLASS_GENERATED)) return false;
    for (unsigned bci = 0; bci < method->code_length; bci += bytecode_length(method->code, bci)) {
        Opcode opcode = method->code[bci];
        if (opcode == OP_SIPUSH || opcode == OP_LOOKUPSWITCH || (opcode == OP_WIDE && method->code[bci + 1] == OP_IINC))
            return true;
        if (opcode < OP_LDC || opcode > OP_LDC2_W) continue;
        ConstantTag tag = constant_tag(method->holder->file, bytecode_constant(method->code, bci));
        if (tag >= CONSTANT_INTEGER && tag <= CONSTANT_DOUBLE) return true;
    }
    return false;
}

static void state_bytecode(Writer *writer, const Method *method) {
    if (may_hold_data(method)) refuse(writer, "it holds the literals of a generated class");
    method_number(writer, method);
}

static void state_answer(Writer *writer, const Assumption *answer) {
    switch (answer->kind) {
    case ASSUME_LEAF_CLASS:
    case ASSUME_NO_FINALIZABLE_SUBTYPE:
        return add_fact(writer, FACT_HIERARCHY, answer->kind, class_number(writer, answer->context), 0, NO_NUMBER,
                        NO_NUMBER);
    case ASSUME_UNIQUE_SUBTYPE:
        return add_fact(writer, FACT_HIERARCHY, answer->kind, class_number(writer, answer->context), 0,
                        class_number(writer, answer->subtype), NO_NUMBER);
    case ASSUME_UNIQUE_METHOD:
        return add_fact(writer, FACT_HIERARCHY, answer->kind, class_number(writer, answer->context), 0,
                        method_number(writer, answer->method), method_number(writer, answer->target));
    case ASSUME_CALL_SITE_TARGET:
        return add_fact(writer, FACT_CALL_SITE, answer->kind, object_number(writer, answer->call_site), 0,
                        object_number(writer, answer->call_site_target), NO_NUMBER);
    case ASSUME_CLASS: return meet(writer, answer->context);
    case ASSUME_INITIALIZED: {
        Number number = class_number(writer, answer->context);
        writer->classes.items[number].must_be_initialized = true;
        return;
    }
    case ASSUME_METHOD: return state_bytecode(writer, answer->method);
    case ASSUME_LINK: return state_link(writer, answer->method, answer->offset, (Link){answer->bits});
    case ASSUME_CLASS_CONSTANT: return state_class_constant(writer, answer->context, answer->offset);
    case ASSUME_CLASS_NAME:
        // Only the boot loader can define such a class, and the store is for one JDK.
        if (answer->subtype->loader == boot_loader && symbol_starts_with(answer->subtype->name, "java/")) return;
        if (is_new(writer,
                   UINT64_C(1) << 62 | (uint64_t)to_low(answer->context->loader) << 31 | to_low(answer->subtype)))
            add_fact(writer, FACT_CLASS_NAME, 0, class_number(writer, answer->context), 0,
                     class_number(writer, answer->subtype), NO_NUMBER);
        return;
    case ASSUME_CONSTANT: return state_constant(writer, answer);
    case ASSUME_HANDLE_ENTRY:
    case ASSUME_MEMBER_METHOD:
        return add_fact(writer, answer->kind == ASSUME_HANDLE_ENTRY ? FACT_HANDLE_ENTRY : FACT_MEMBER_METHOD, 0,
                        object_number(writer, answer->holder), 0, method_number(writer, answer->target), NO_NUMBER);
    case ASSUME_ROOT: return;
    }
}

static void state_facts(Writer *writer) {
    const Assumption *first = writer->derivation->answers, *end = first + writer->derivation->answer_count;
    for (const Assumption *answer = first; answer < end; answer++)
        if (answer->kind == ASSUME_ROOT) hash_table_put(&writer->rooted, answer->holder, (void *)answer->bits);
    for (const Assumption *answer = first; answer < end && !writer->refusal; answer++) state_answer(writer, answer);
}

static uint32_t symbolic_class_address(Writer *writer, uintptr_t address) {
    enum { LARGEST_CLASS = 1 << NUMBER_SHIFT };
    for (uintptr_t start = align_down(address, 1 << CLASS_ALIGNMENT_SHIFT); address - start < LARGEST_CLASS;
         start -= 1 << CLASS_ALIGNMENT_SHIFT) {
        const Class *class = hash_table_get(&writer->met, (const void *)start);
        if (!class) continue;
        if (address >= (uintptr_t)(class->vtable + class->vtable_length)) break;
        return symbolic(class_number(writer, class), address - start);
    }
    return refuse(writer, "it uses a class of unknown origin");
}

static uint32_t symbolic_root(Writer *writer, uintptr_t address) {
    return symbolic(object_number(writer, (Handle)address), 0);
}

static uint32_t symbolic_word(Writer *writer, RelocationKind kind, uint32_t word) {
    switch (kind) {
    case RELOCATION_CLASS: return symbolic_class_address(writer, word);
    case RELOCATION_CLASS_INDEX: return symbolic_class_address(writer, (uintptr_t)class_from_index(word));
    case RELOCATION_CLASS_HEADER:
        return symbolic_class_address(writer, (uintptr_t)class_from_index(word >> (HEADER_CLASS_SHIFT - 32)));
    case RELOCATION_CLASS_SPACE: return word - (uint32_t)object_model.class_space_base;
    case RELOCATION_METHOD: return symbolic(method_number(writer, from_low(word)), 0);
    case RELOCATION_ROOT: return symbolic_root(writer, word);
    case RELOCATION_CARD_TABLE: return word - (uint32_t)barrier_layout.card_table_bias;
    case RELOCATION_STUB:
        return stub_number(from_low(word)) == NO_NUMBER ? refuse(writer, "it calls an unknown stub")
                                                        : stub_number(from_low(word));
    case RELOCATION_INTERNAL: return word;
    default: return refuse(writer, "it holds the address of a link or a profile");
    }
}

#define COPY_SECTION(writer, name, source, length) \
    (VECTOR_RESIZE(&(writer)->name, length),       \
     (length) ? memcpy((writer)->name.items, source, (length) * sizeof *(source)) : NULL)

static void copy_code(Writer *writer, const CompiledMethod *compiled) {
    const OptimizedData *data = &compiled->data;
    COPY_SECTION(writer, sites, data->sites, data->site_count);
    COPY_SECTION(writer, positions, data->positions, compiled->position_count);
    COPY_SECTION(writer, landmarks, data->landmarks, data->landmark_count);
    COPY_SECTION(writer, literals, data->literals, compiled->literal_count);
    COPY_SECTION(writer, stack_maps, data->stack_maps, compiled->stack_map_words);
    COPY_SECTION(writer, relocations, data->relocations, data->relocation_count);
    COPY_SECTION(writer, states, data->states, compiled->state_bytes);
    COPY_SECTION(writer, instructions, compiled->instructions, compiled->size);

    VECTOR_FOR_EACH (position, &writer->positions) position->method = method_number(writer, from_low(position->method));
    VECTOR_FOR_EACH (literal, &writer->literals)
        *literal = hash_table_get(&writer->met, from_low(*literal))
                       ? symbolic_class_address(writer, *literal) | LITERAL_CLASS
                       : symbolic_root(writer, *literal) | LITERAL_OBJECT;
    VECTOR_FOR_EACH (relocation, &writer->relocations) {
        uint8_t *place = writer->instructions.items + relocation->offset;
        if (relocation->kind != RELOCATION_EXTERNAL) {
            FIELD(UnalignedWord, place, 0) = symbolic_word(writer, relocation->kind, FIELD(UnalignedWord, place, 0));
            continue;
        }
        if (!library_contains(FIELD(UnalignedAddress, place, 0))) refuse(writer, "it calls another library");
        FIELD(UnalignedAddress, place, 0) -= library_start();
    }
}

const char *code_record_write(Text *record, const Derivation *derivation) {
    Arena arena = {.category = MEMORY_WARM_CACHE};
    Writer writer = {.derivation = derivation, .arena = &arena};
    writer.numbers.arena = writer.seen.arena = writer.rooted.arena = writer.met.arena = &arena;
#define X(type, name) writer.name.arena = &arena;
    CODE_SECTIONS(X)
#undef X
    state_bytecode(&writer, derivation->compiled->method); // so it is method 0
    number_objects(&writer);
    state_facts(&writer);
    copy_code(&writer, derivation->compiled);

    CodeHeader header = {.frame_size = derivation->compiled->frame_size, .is_provisional = derivation->is_provisional};
#define X(type, name) header.name = writer.name.count;
    CODE_SECTIONS(X)
#undef X
    text_append_bytes(record, &header, sizeof header);
#define X(type, name) text_append_bytes(record, writer.name.items, writer.name.count * sizeof(type));
    CODE_SECTIONS(X)
#undef X
    arena_free(&arena);
    return writer.refusal;
}
