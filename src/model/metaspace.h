// Memory for metadata, in the low 2 GB. Any thread may allocate, in any state: nothing here reaches a safepoint.
#pragma once

#include "base/statistics.h"
#include "model/class.h"

// What is unloaded together: a loader with its classes, or a hidden class that is not strongly tied to its loader.
// Those of the JDK's three loaders are never unloaded; the others are mortal.
struct Realm {
    Loader *loader;
    Class *newest_class; // all of its classes, through next_in_realm; under the definition lock
    Realm *next;         // all realms
    bool is_mortal;

    // See runtime/unloading.h.
    bool is_pinned; // until it has a key
    bool is_reached;
    _Atomic LowPointer roots; // a LowList of root slots
    Handle key;               // its ClassLoader, or the mirror of its hidden class

    SymbolOwner symbols;

    // Its arena.
    uint8_t *top;
    uint8_t *end;
    LowPointer chunks;
    uint32_t size;
};

extern Realm *_Atomic first_realm; // grows at the head, and shrinks only while the world is stopped

// Array classes too. The world is stopped.
#define FOR_EACH_CLASS(each)                                                                 \
    for (Realm *each##_realm = first_realm; each##_realm; each##_realm = each##_realm->next) \
        for (Class *each = each##_realm->newest_class; each; each = each->next_in_realm)

// Also makes the boot loader.
void metaspace_initialize(void);

Realm *realm_create(Loader *loader, bool is_mortal); // a mortal one starts pinned
void realm_free(Realm *realm);                       // with its classes; it must be out of the list

// A symbol that lives at least as long as the realm.
static inline SymbolOwner *realm_symbol_owner(Realm *realm) { return realm->is_mortal ? &realm->symbols : NULL; }
static inline const Symbol *realm_symbol(Realm *realm, Utf8 text) {
    return symbol_intern_for(realm_symbol_owner(realm), text.bytes, text.length);
}
// The symbols of constant_utf8, constant_text, constant_name and constant_descriptor.
static inline const Symbol *realm_constant_symbol(Realm *realm, const ClassFile *file, unsigned index) {
    return file->is_packed ? symbol_adopt(packed_symbol(file, index)) : realm_symbol(realm, constant_utf8(file, index));
}
static inline const Symbol *realm_text_symbol(Realm *realm, const ClassFile *file, unsigned index) {
    return realm_constant_symbol(realm, file, constant_first(file, index));
}
static inline const Symbol *realm_name_symbol(Realm *realm, const ClassFile *file, unsigned index) {
    return realm_text_symbol(realm, file, constant_second(file, index));
}
static inline const Symbol *realm_descriptor_symbol(Realm *realm, const ClassFile *file, unsigned index) {
    return realm_constant_symbol(realm, file, constant_second(file, constant_second(file, index)));
}

// Zeroed, 8-aligned and never null. It lives as long as the realm.
void *metaspace_allocate(Realm *realm, size_t size);
#define METASPACE_NEW(realm, type) ((type *)metaspace_allocate(realm, sizeof(type)))
#define METASPACE_NEW_ARRAY(realm, type, count) ((type *)metaspace_allocate(realm, sizeof(type) * (count)))
char *metaspace_duplicate_string(Realm *realm, const char *string); // null gives null

// A Class in class space, zeroed but for `realm` and `vtable_length`. One that does not join its realm's list is freed
// by whoever made it.
Class *metaspace_allocate_class(Realm *realm, uint32_t vtable_length);
void metaspace_free_class(Class *class);

// A list in metaspace that only grows, and may be read while it does.
typedef struct LowList {
    LowPointer item;
    LowPointer next;
} LowList;
void low_list_add(_Atomic LowPointer *list, Realm *realm, const void *item);

bool metaspace_contains(const void *start, size_t size); // so it can be read; safe in a signal handler

size_t realm_metadata_size(const Realm *realm); // its arena, its classes and their copied files
size_t metaspace_mortal_size(void);             // the part of both spaces that unloading could free

// The area that has no room for another class, as OutOfMemoryError names it, or null. With `may_exceed_flags` only the
// reservations count. What is left then serves the classes that exist.
const char *metaspace_exhausted_area(bool may_exceed_flags);
