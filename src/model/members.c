// A class with more than a few methods has an open-addressed table of them, at most half full, whose entries are one
// more than a method's index.
#include "model/members.h"

#include "model/metaspace.h"

enum { MOST_METHODS_WITHOUT_TABLE = 4 };

static uint32_t method_table_mask(unsigned count) { return UINT32_MAX >> (__builtin_clz(count - 1) - 1); }
static uint32_t signature_hash(const Symbol *name, const Symbol *descriptor) { return name->hash + descriptor->hash; }

const uint16_t *method_table_build(Realm *realm, const Method *methods, unsigned count) {
    if (count <= MOST_METHODS_WITHOUT_TABLE) return NULL;
    uint32_t mask = method_table_mask(count);
    uint16_t *table = METASPACE_NEW_ARRAY(realm, uint16_t, mask + 1);
    for (unsigned i = 0; i < count; i++) {
        uint32_t slot = signature_hash(methods[i].name, methods[i].descriptor) & mask;
        while (table[slot]) slot = (slot + 1) & mask;
        table[slot] = (uint16_t)(i + 1);
    }
    return table;
}

Method *class_declared_method(const Class *class, const Symbol *name, const Symbol *descriptor) {
    const uint16_t *table = class->method_table;
    if (!table) {
        for (unsigned i = 0; i < class->method_count; i++)
            if (class->methods[i].name == name && class->methods[i].descriptor == descriptor) return &class->methods[i];
        return NULL;
    }
    uint32_t mask = method_table_mask(class->method_count);
    for (uint32_t slot = signature_hash(name, descriptor) & mask; table[slot]; slot = (slot + 1) & mask) {
        Method *method = &class->methods[table[slot] - 1];
        if (method->name == name && method->descriptor == descriptor) return method;
    }
    return NULL;
}

Field *class_declared_field(const Class *class, const Symbol *name, const Symbol *descriptor) {
    for (unsigned i = 0; i < class->field_count; i++) {
        Field *field = &class->fields[i];
        if (field->name == name && field->descriptor == descriptor && !(field->flags & FIELD_INJECTED)) return field;
    }
    return NULL;
}

Field *class_lookup_field(const Class *class, const Symbol *name, const Symbol *descriptor) {
    for (; class; class = class_is_interface(class) ? NULL : class->super) {
        Field *field = class_declared_field(class, name, descriptor);
        for (unsigned i = 0; !field && i < class->interface_count; i++)
            field = class_lookup_field(class->interfaces[i], name, descriptor);
        if (field) return field;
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

Selection select_maximally_specific(const Class *class, const Symbol *name, const Symbol *descriptor) {
    Method *abstract = NULL, *concrete = NULL;
    FOR_EACH_SECONDARY(entry, class) {
        const Class *interface = from_low(entry->class);
        Method *method = class_is_interface(interface) ? declared_virtual_method(interface, name, descriptor) : NULL;
        if (!method || !method_is_maximally_specific(class, method)) continue;
        if (method->access & ACC_ABSTRACT)
            abstract = method;
        else if (concrete)
            return (Selection){method, SELECTED_CONFLICT};
        else
            concrete = method;
    }
    return (Selection){concrete ? concrete : abstract, SELECTED};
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
