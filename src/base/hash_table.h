// An open-addressed hash table. It is not synchronised. A zeroed table is empty and lives in the C heap under
// `category`; with `arena` set it lives there.
//
// It is used in one of two ways. As a map, it takes any word but 0 as a key, such as a pointer or an interned symbol.
// As a set of items that hold their own keys, the caller gives the hash and a comparison.
#pragma once

#include "base/arena.h"

typedef struct HashEntry {
    uintptr_t key; // 0 in an empty entry
    void *value;
} HashEntry;

typedef struct HashTable {
    HashEntry *entries;
    uint32_t count;
    uint32_t capacity; // 0 or a power of two
    Arena *arena;
    MemoryCategory category;
} HashTable;

void *hash_table_get(const HashTable *table, const void *key);       // null if absent
void hash_table_put(HashTable *table, const void *key, void *value); // adds or replaces
void **hash_table_slot(HashTable *table, const void *key);  // adds a null value if absent; valid until the next change
void *hash_table_remove(HashTable *table, const void *key); // the old value, or null

typedef bool HashMatch(const void *item, const void *key);
void *hash_table_find(const HashTable *table, uint32_t hash, HashMatch *matches, const void *key); // null if absent
void hash_table_insert(HashTable *table, uint32_t hash, void *item);       // does not look for an equal item
void hash_table_delete(HashTable *table, uint32_t hash, const void *item); // by identity; it must be there

// Either way of use.
void hash_table_remove_if(HashTable *table, bool (*unwanted)(void *value, void *context), void *context);
void hash_table_clear(HashTable *table);
void hash_table_free(HashTable *table); // leaves it empty

// Declares `entry` as a pointer to each HashEntry in use. The table must not change in the loop.
#define HASH_TABLE_FOR_EACH(entry, table)                                                             \
    for (HashEntry *entry = (table)->entries; entry != (table)->entries + (table)->capacity; entry++) \
        if (!entry->key)                                                                              \
            continue;                                                                                 \
        else

// The same in every run.
uint32_t hash_bytes(const void *bytes, size_t size);
static inline uint32_t hash_word(uint64_t word) { return (uint32_t)((word * UINT64_C(0x9e3779b97f4a7c15)) >> 32); }
static inline uint32_t hash_combine(uint32_t hash, uint64_t word) {
    return hash_word(word + (hash * UINT64_C(0xff51afd7ed558ccd)));
}
