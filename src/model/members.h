// Finding and selecting members. Nothing here loads, locks, throws or reaches a safepoint, so any thread may call it.
#pragma once

#include "model/method.h"

// Declared by the class itself, or null. Hidden fields are not found.
Field *class_declared_field(const Class *class, const Symbol *name, const Symbol *descriptor);
Method *class_declared_method(const Class *class, const Symbol *name, const Symbol *descriptor);

// The lookups of JVMS 5.4.3.2 and of 5.4.3.3 or 5.4.3.4, without signature-polymorphic methods. Null if there is none.
Field *class_lookup_field(const Class *class, const Symbol *name, const Symbol *descriptor);
Method *class_lookup_method(const Class *class, const Symbol *name, const Symbol *descriptor);

// What a call of the instance method `resolved` runs for a receiver of exactly this class (JVMS 5.4.6). The
// answer may be a method that throws, which has METHOD_THROWS. Null if the class is not a subtype of the holder, or if
// selection fails in a class that is abstract or not linked.
Method *method_select(const Class *receiver, Method *resolved);

// Whether every call of it runs this very method: static, private, a constructor, final or in a final class.
bool method_is_bound(const Method *method);

static inline bool method_is_constructor(const Method *method) {
    return method->name->text[0] == '<' && !(method->access & ACC_STATIC);
}
// Whether it can override or be overridden.
static inline bool method_is_virtual(const Method *method) {
    return !(method->access & (ACC_STATIC | ACC_PRIVATE)) && method->name->text[0] != '<';
}

typedef enum SelectionOutcome {
    SELECTED, // perhaps an abstract method
    SELECTED_NOT_PUBLIC,
    SELECTED_CONFLICT, // one of several defaults
} SelectionOutcome;

typedef struct Selection {
    Method *method;
    SelectionOutcome outcome;
} Selection;

// Searches for what a call of an interface's method selects in a class that implements the interface.
Selection select_by_search(const Class *receiver, Method *resolved);
// The same among the superinterfaces alone (JVMS 5.4.3.3). The method is null if none declares it.
Selection select_maximally_specific(const Class *class, const Symbol *name, const Symbol *descriptor);
// Whether no other superinterface of the class overrides this method of one of them.
bool method_is_maximally_specific(const Class *class, const Method *method);

// Room for a class's fields, and for the table by which class_declared_field finds one of many once they are indexed.
Field *fields_allocate(Realm *realm, unsigned count);
void fields_index(Field *fields, unsigned count);
// Makes the table by which class_declared_method finds one of `count` methods; null if a search does as well.
const uint16_t *method_table_build(Realm *realm, const Method *methods, unsigned count);
