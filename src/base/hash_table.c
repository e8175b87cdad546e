// Linear probing without tombstones: a removal shifts later entries back. A set keeps each item's hash as its key, so
// both ways of use find an entry's home from the key alone.
#include "base/hash_table.h"

#include <string.h>

static uint64_t fold_product(uint64_t a, uint64_t b) {
    unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t read_bytes(const uint8_t *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

uint32_t hash_bytes(const void *start, size_t size) {
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
    const uint8_t *bytes = start, *end = bytes + size;
    uint64_t hash = (size + 1) * UINT64_C(0xd6e8feb86659fd93), last = 0;
    // The last word overlaps the one before it, so no loop runs byte by byte.
    if (size >= 8) {
        for (; end - bytes > 8; bytes += 8) hash = fold_product(hash ^ read_bytes(bytes, 8), multiplier);
        last = read_bytes(end - 8, 8);
    } else if (size >= 4) {
        last = read_bytes(bytes, 4) << 32 | read_bytes(end - 4, 4);
    } else if (size) {
        last = (uint64_t)bytes[0] << 16 | (uint64_t)bytes[size / 2] << 8 | end[-1];
    }
    hash = fold_product(hash ^ last, multiplier);
    return (uint32_t)(hash ^ hash >> 32);
}

static uintptr_t key_of_hash(uint32_t hash) { return (uintptr_t)hash + 1; }
static uint32_t home_of(const HashTable *table, uintptr_t key) {
    return (uint32_t)(((uint64_t)hash_word(key) * table->capacity) >> 32);
}
static uint32_t next_index(const HashTable *table, uint32_t index) { return (index + 1) & (table->capacity - 1); }

// The entry with this key, or the empty one where it would go.
static HashEntry *probe(const HashTable *table, uintptr_t key) {
    uint32_t index = home_of(table, key);
    while (table->entries[index].key && table->entries[index].key != key) index = next_index(table, index);
    return &table->entries[index];
}

static HashEntry *place(HashTable *table, HashEntry entry) {
    uint32_t index = home_of(table, entry.key);
    while (table->entries[index].key) index = next_index(table, index);
    table->entries[index] = entry;
    return &table->entries[index];
}

static HashEntry *add(HashTable *table, HashEntry added) {
    if (++table->count > table->capacity / 4 * 3) {
        HashTable old = *table;
        table->capacity = old.capacity ? 2 * old.capacity : 8;
        table->entries = table->arena ? ARENA_NEW_ARRAY(table->arena, HashEntry, table->capacity)
                                      : MEMORY_NEW_ARRAY(table->category, HashEntry, table->capacity);
        HASH_TABLE_FOR_EACH (entry, &old) place(table, *entry);
        hash_table_free(&old);
    }
    return place(table, added);
}

static void remove_at(HashTable *table, uint32_t gap) {
    uint32_t mask = table->capacity - 1;
    for (uint32_t index = next_index(table, gap); table->entries[index].key; index = next_index(table, index)) {
        uint32_t distance_from_home = (index - home_of(table, table->entries[index].key)) & mask;
        if (distance_from_home < ((index - gap) & mask)) continue;
        table->entries[gap] = table->entries[index];
        gap = index;
    }
    table->entries[gap] = (HashEntry){0};
    table->count--;
}

void *hash_table_get(const HashTable *table, const void *key) {
    return table->count ? probe(table, (uintptr_t)key)->value : NULL;
}

void **hash_table_slot(HashTable *table, const void *key) {
    CHECK(key);
    HashEntry *entry = table->count ? probe(table, (uintptr_t)key) : NULL;
    if (!entry || !entry->key) entry = add(table, (HashEntry){(uintptr_t)key, NULL});
    return &entry->value;
}

void hash_table_put(HashTable *table, const void *key, void *value) { *hash_table_slot(table, key) = value; }

void *hash_table_remove(HashTable *table, const void *key) {
    if (!table->count) return NULL;
    HashEntry *entry = probe(table, (uintptr_t)key);
    void *value = entry->value;
    if (entry->key) remove_at(table, (uint32_t)(entry - table->entries));
    return value;
}

void *hash_table_find(const HashTable *table, uint32_t hash, HashMatch *matches, const void *key) {
    if (!table->count) return NULL;
    for (uint32_t index = home_of(table, key_of_hash(hash)); table->entries[index].key;
         index = next_index(table, index)) {
        const HashEntry *entry = &table->entries[index];
        if (entry->key == key_of_hash(hash) && matches(entry->value, key)) return entry->value;
    }
    return NULL;
}

void hash_table_insert(HashTable *table, uint32_t hash, void *item) {
    add(table, (HashEntry){key_of_hash(hash), item});
}

void hash_table_delete(HashTable *table, uint32_t hash, const void *item) {
    CHECK(table->count);
    uint32_t index = home_of(table, key_of_hash(hash));
    for (; table->entries[index].value != item; index = next_index(table, index)) CHECK(table->entries[index].key);
    remove_at(table, index);
}

void hash_table_remove_if(HashTable *table, bool (*unwanted)(void *value, void *context), void *context) {
    if (!table->count) return;
    // No entry shifts across an empty one, so a round that starts there meets each entry once.
    uint32_t start = 0;
    while (table->entries[start].key) start++;
    for (uint32_t index = next_index(table, start); index != start; index = next_index(table, index))
        while (table->entries[index].key && unwanted(table->entries[index].value, context)) remove_at(table, index);
}

void hash_table_clear(HashTable *table) {
    if (table->count) memset(table->entries, 0, table->capacity * sizeof(HashEntry));
    table->count = 0;
}

void hash_table_free(HashTable *table) {
    if (!table->arena) memory_free(table->category, table->entries);
    *table = (HashTable){.arena = table->arena, .category = table->category};
}
