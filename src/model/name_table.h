// A set of things in metaspace, found by the Symbol that each holds `name_offset` bytes from its start. Finding takes
// no lock; the callers of name_table_add exclude each other. Nothing is ever removed. A zeroed table is empty.
#pragma once

#include "model/class.h"

typedef struct NameTable {
    struct NameSlots *_Atomic slots;
} NameTable;

void *name_table_find(const NameTable *table, size_t name_offset, const Symbol *name);
// The item's name must not be there yet. The table grows in the arena of `realm`.
void name_table_add(NameTable *table, size_t name_offset, Realm *realm, void *item);
void name_table_for_each(const NameTable *table, void (*visit)(void *item, void *context), void *context);
