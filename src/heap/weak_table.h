// A set of objects that it does not keep alive, with at most one for each key. Running threads use it, and no function
// reaches a safepoint. Finding an object takes no lock.
//
// Define one statically. Its `roots` are weak, and their `sweep` calls weak_table_sweep.
#pragma once

#include "heap/root_set.h"
#include "heap/workers.h"

enum { WEAK_TABLE_SHARDS = 32 };

typedef struct WeakShard {
    _Alignas(CACHE_LINE_SIZE) Mutex lock;
    uint32_t count;
    struct WeakEntries *_Atomic entries;
    struct WeakEntries *retired; // those that were replaced by the end of the last sweep
} WeakShard;

typedef struct WeakTable {
    RootSet roots;
    bool (*matches)(const Object *object, const void *key); // it may only read the object
    // For keys whose usual hash covers only a part of them. It is asked for when two keys have the same usual hash.
    uint32_t (*whole_hash)(const void *key);
    WeakShard shards[WEAK_TABLE_SHARDS]; // private
} WeakTable;

// May miss an object while another thread changes the table.
Object *weak_table_try_find(WeakTable *table, uint32_t hash, const void *key);
// The object with this key. If there is none, `candidate`, which joins the table.
Object *weak_table_find_or_add(WeakTable *table, uint32_t hash, const void *key, Object *candidate);
void weak_table_sweep(WeakTable *table);
