// A class with more than a few methods has an open-addressed table of them, at most half full, whose entries are one
// more than a method's index. One with many fields has the like, right after them.
#include "model/members.h"

#include "base/vector.h"
#include "model/metaspace.h"

enum { MOST_METHODS_WITHOUT_TABLE = 4, MOST_FIELDS_WITHOUT_TABLE = 64 };

static uint32_t table_mask(unsigned count) { return UINT32_MAX >> (__builtin_clz(count - 1) - 1); }
static uint32_t signature_hash(const Symbol *name, const Symbol *descriptor) { return name->hash + descriptor->hash; }

// These two serve methods and fields alike.
#define FILL_TABLE(table, members, count)                                                          \
    for (uint32_t index = 0, mask = table_mask(count); index < (count); index++) {                 \
        uint32_t slot = signature_hash((members)[index].name, (members)[index].descriptor) & mask; \
        while ((table)[slot]) slot = (slot + 1) & mask;                                            \
        (table)[slot] = (uint16_t)(index + 1);                                                     \
    }
#define MATCHES(member) ((member).name == name && (member).descriptor == descriptor)
#define RETURN_MATCH(table, members, count)                                                                \
    if (!(table)) {                                                                                        \
        for (unsigned index = 0; index < (count); index++)                                                 \
            if (MATCHES((members)[index])) return &(members)[index];                                       \
        return NULL;                                                                                       \
    }                                                                                                      \
    uint32_t mask = table_mask(count);                                                                     \
    for (uint32_t slot = signature_hash(name, descriptor) & mask; (table)[slot]; slot = (slot + 1) & mask) \
        if (MATCHES((members)[(table)[slot] - 1])) return &(members)[(table)[slot] - 1];                   \
    return NULL

const uint16_t *method_table_build(Realm *realm, const Method *methods, unsigned count) {
    if (count <= MOST_METHODS_WITHOUT_TABLE) return NULL;
    uint16_t *table = METASPACE_NEW_ARRAY(realm, uint16_t, table_mask(count) + 1);
    FILL_TABLE(table, methods, count)
    return table;
}

Method *class_declared_method(const Class *class, const Symbol *name, const Symbol *descriptor) {
    RETURN_MATCH(class->method_table, class->methods, class->method_count);
}

static uint16_t *field_table(Field *fields, unsigned count) {
    return count > MOST_FIELDS_WITHOUT_TABLE ? (uint16_t *)(fields + count) : NULL;
}

Field *fields_allocate(Realm *realm, unsigned count) {
    size_t slots = count > MOST_FIELDS_WITHOUT_TABLE ? table_mask(count) + 1 : 0;
    return metaspace_allocate(realm, count * sizeof(Field) + slots * sizeof(uint16_t));
}

void fields_index(Field *fields, unsigned count) {
    uint16_t *table = field_table(fields, count);
    if (table) FILL_TABLE(table, fields, count)
}

static Field *first_field_named(const Class *class, const Symbol *name, const Symbol *descriptor) {
    const uint16_t *table = field_table(class->fields, class->field_count);
    RETURN_MATCH(table, class->fields, class->field_count);
}

Field *class_declared_field(const Class *class, const Symbol *name, const Symbol *descriptor) {
    Field *field = first_field_named(class, name, descriptor);
    return field && !(field->flags & FIELD_INJECTED) ? field : NULL;
}

// The first direct superinterface that declares or inherits the field. Asking its table of supertypes, and not its
// superinterfaces in turn, visits none of them twice.
static const Class *interface_with_field(const Class *class, const Symbol *name, const Symbol *descriptor) {
    for (unsigned i = 0; i < class->interface_count; i++) {
        FOR_EACH_SECONDARY(entry, class->interfaces[i]) {
            if (class_declared_field(from_low(entry->class), name, descriptor)) return class->interfaces[i];
        }
    }
    return NULL;
}

Field *class_lookup_field(const Class *class, const Symbol *name, const Symbol *descriptor) {
    while (class) {
        Field *field = class_declared_field(class, name, descriptor);
        if (field) return field;
        const Class *interface = interface_with_field(class, name, descriptor);
        class = interface || class_is_interface(class) ? interface : class->super;
    }
    return NULL;
}

static Method *declared_virtual_method(const Class *class, const Symbol *name, const Symbol *descriptor) {
    Method *method = class_declared_method(class, name, descriptor);
    return method && method_is_virtual(method) ? method : NULL;
}

bool method_is_maximally_specific(const Class *class, const Method *method) {
    FOR_EACH_SECONDARY(entry, class) {
        const Class *other = from_low(entry->class);
        if (other != method->holder && class_is_interface(other) && class_is_subtype(other, method->holder) &&
            declared_virtual_method(other, method->name, method->descriptor))
            return false;
    }
    return true;
}

typedef VECTOR(Method *) Candidates;

// Keeps the candidates such that none overrides another.
static void add_candidate(Candidates *candidates, Method *method) {
    uint32_t kept = 0;
    VECTOR_FOR_EACH (other, candidates) {
        if (class_is_subtype((*other)->holder, method->holder)) return; // then it has overridden none of them
        if (!class_is_subtype(method->holder, (*other)->holder)) candidates->items[kept++] = *other;
    }
    candidates->count = kept;
    VECTOR_PUSH(candidates, method);
}

Selection select_maximally_specific(const Class *class, const Symbol *name, const Symbol *descriptor) {
    enum { USUAL_CANDIDATES = 8 };
    Method *usual[USUAL_CANDIDATES], *abstract = NULL, *concrete = NULL, *rival = NULL;
    Arena arena = {.category = MEMORY_RUNTIME};
    Candidates candidates = {.items = usual, .capacity = USUAL_CANDIDATES, .arena = &arena};
    FOR_EACH_SECONDARY(entry, class) {
        const Class *interface = from_low(entry->class);
        Method *method = class_is_interface(interface) ? declared_virtual_method(interface, name, descriptor) : NULL;
        if (method) add_candidate(&candidates, method);
    }
    VECTOR_FOR_EACH (method, &candidates)
        *((*method)->access & ACC_ABSTRACT ? &abstract : concrete ? &rival : &concrete) = *method;
    arena_free(&arena);
    return rival ? (Selection){rival, SELECTED_CONFLICT} : (Selection){concrete ? concrete : abstract, SELECTED};
}

Method *class_lookup_method(const Class *class, const Symbol *name, const Symbol *descriptor) {
    for (const Class *each = class; each; each = each->super) {
        Method *method = class_declared_method(each, name, descriptor);
        if (!method) continue;
        // An interface has only the public instance methods of Object.
        if (each == class || !class_is_interface(class) || (method->access & (ACC_PUBLIC | ACC_STATIC)) == ACC_PUBLIC)
            return method;
    }
    return select_maximally_specific(class, name, descriptor).method;
}

Selection select_by_search(const Class *receiver, Method *resolved) {
    for (const Class *each = receiver; each; each = each->super) {
        Method *method = declared_virtual_method(each, resolved->name, resolved->descriptor);
        if (method) return (Selection){method, method->access & ACC_PUBLIC ? SELECTED : SELECTED_NOT_PUBLIC};
    }
    return select_maximally_specific(receiver, resolved->name, resolved->descriptor);
}

Method *method_select(const Class *receiver, Method *resolved) {
    const Class *holder = resolved->holder;
    if (!class_is_subtype(receiver, holder)) return NULL;
    if (resolved->dispatch_index < 0) return resolved;
    if (!class_is_interface(holder)) return from_low(receiver->vtable[resolved->dispatch_index]);
    if (class_is_concrete(receiver) && class_is_linked(receiver)) {
        const LowPointer *table = from_low(class_secondary(receiver, holder)->methods);
        return from_low(table[resolved->dispatch_index]);
    }
    Selection selection = select_by_search(receiver, resolved);
    return selection.outcome == SELECTED ? selection.method : NULL;
}

bool method_is_bound(const Method *method) {
    return method->dispatch_index < 0 ||
           ((method->access | method->holder->access) & ACC_FINAL && !(method->access & ACC_ABSTRACT));
}
