// The classes, methods and source files that moments refer to by number. Each is written down when it is first met, as
// it may be unloaded before the page is. Nothing here keeps a class loaded. The world is stopped for any change.
#pragma once

#include "base/hash_table.h"
#include "base/text.h"
#include "base/vector.h"
#include "heap/root_set.h"
#include "model/method.h"

enum { MOST_VALUES = 32 }; // of an object's fields or elements

// Numbers distinct pieces of JSON, from 0. A zeroed one is empty.
typedef struct Numbering {
    Text items;
    HashTable table;
} Numbering;
int numbering_add(Numbering *numbering, const Text *item);
void numbering_free(Numbering *numbering);

typedef struct Entry {
    int number;
    Handle mirror; // weak
    // Of a class: the fields of an instance and then its statics, as the page lists them.
    const Field **fields;
    unsigned field_count, static_count;
    // Of a method: how often each instruction has been shown.
    uint32_t *repeats;
} Entry;

typedef struct Catalog {
    Arena arena;
    Text classes, methods;
    int class_count, method_count;
    HashTable entries; // by Class or Method
    VECTOR(char *) sources;
} Catalog;

extern RootSet observed_roots; // weak

const Entry *catalog_class(Catalog *catalog, const Class *class);
Entry *catalog_method(Catalog *catalog, const Method *method);
Entry *catalog_find(const Catalog *catalog, const void *subject); // null if it has none; any running thread

void catalog_append(const Catalog *catalog, Text *json); // as members; it reads the source files
void catalog_free(Catalog *catalog);
