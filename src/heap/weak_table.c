// Each shard is an open-addressed table of root slots, which changes under its mutex. A reader without the mutex may
// see entries that have since moved or gone. That is harmless: a slot stays with its root set for good, so whatever
// object it holds is in the table. Entries that are replaced stay as they are, since a reader may still be in them,
// until the second sweep after: a pause lies between two sweeps, and no reader lasts through one.
//
// An object lies under its usual hash unless another already did, and then under its whole hash, in the same shard.
#include "heap/weak_table.h"

#include "base/hash_table.h"
#include "base/memory.h"

enum { FIRST_CAPACITY = 16, SPARSEST = 16 };

typedef uint64_t Entry; // a hash above the address of a slot, or 0

typedef struct WeakEntries {
    struct WeakEntries *replaced;
    uint32_t capacity; // a power of two
    bool has_whole_hashes;
    _Atomic Entry items[];
} WeakEntries;

static uint32_t hash_of(Entry entry) { return (uint32_t)(entry >> 32); }
static Handle slot_of(Entry entry) { return from_low((LowPointer)entry); }

static uint32_t home_of(const WeakEntries *entries, uint32_t hash) {
    return (uint32_t)((uint64_t)hash_word(hash) * entries->capacity >> 32);
}
static uint32_t next_index(const WeakEntries *entries, uint32_t index) { return (index + 1) & (entries->capacity - 1); }
static Entry entry_at(const WeakEntries *entries, uint32_t index) {
    return atomic_load_explicit(&entries->items[index], memory_order_acquire);
}
static void set_entry(WeakEntries *entries, uint32_t index, Entry entry) {
    atomic_store_explicit(&entries->items[index], entry, memory_order_release);
}

// Sets *collides if another object has the hash.
static Object *search(const WeakTable *table, const WeakEntries *entries, uint32_t hash, const void *key,
                      bool *collides) {
    Entry entry;
    for (uint32_t index = home_of(entries, hash); (entry = entry_at(entries, index));
         index = next_index(entries, index)) {
        const Object *seen = hash_of(entry) == hash ? root_peek_weak(slot_of(entry)) : NULL;
        if (!seen) continue;
        if (!table->matches(seen, key)) {
            *collides = true;
            continue;
        }
        Object *object = root_load_weak(slot_of(entry)); // the slot may have been cleared and used again meanwhile
        if (object == seen) return object;
    }
    return NULL;
}

static Object *find(const WeakTable *table, const WeakShard *shard, uint32_t hash, const void *key, bool *collides) {
    const WeakEntries *entries = atomic_load_explicit(&shard->entries, memory_order_acquire);
    if (!entries) return NULL;
    Object *object = search(table, entries, hash, key, collides);
    if (object || !__atomic_load_n(&entries->has_whole_hashes, __ATOMIC_RELAXED)) return object;
    return search(table, entries, table->whole_hash(key), key, &(bool){false});
}

static WeakShard *shard_of(WeakTable *table, uint32_t hash) { return &table->shards[hash % WEAK_TABLE_SHARDS]; }

Object *weak_table_try_find(WeakTable *table, uint32_t hash, const void *key) {
    return find(table, shard_of(table, hash), hash, key, &(bool){false});
}

static void place(WeakEntries *entries, Entry entry) {
    uint32_t index = home_of(entries, hash_of(entry));
    while (entry_at(entries, index)) index = next_index(entries, index);
    set_entry(entries, index, entry);
}

static WeakEntries *resize(WeakShard *shard, uint32_t capacity) {
    WeakEntries *old = shard->entries;
    WeakEntries *entries = memory_allocate_zeroed(MEMORY_SYMBOLS, sizeof *entries + capacity * sizeof(Entry));
    *entries = (WeakEntries){old, capacity, old && old->has_whole_hashes};
    for (uint32_t index = 0; old && index < old->capacity; index++)
        if (entry_at(old, index)) place(entries, entry_at(old, index));
    atomic_store_explicit(&shard->entries, entries, memory_order_release);
    return entries;
}

static WeakEntries *with_room_for_another(WeakShard *shard) {
    WeakEntries *entries = shard->entries;
    if (!entries) return resize(shard, FIRST_CAPACITY);
    return shard->count < entries->capacity / 4 * 3 ? entries : resize(shard, 2 * entries->capacity);
}

Object *weak_table_find_or_add(WeakTable *table, uint32_t hash, const void *key, Object *candidate) {
    WeakShard *shard = shard_of(table, hash);
    bool collides = false;
    mutex_lock(&shard->lock);
    Object *object = find(table, shard, hash, key, &collides);
    if (!object) {
        WeakEntries *entries = with_room_for_another(shard);
        uint32_t chosen = collides ? table->whole_hash(key) : hash;
        if (chosen != hash) __atomic_store_n(&entries->has_whole_hashes, true, __ATOMIC_RELAXED);
        place(entries, (Entry)chosen << 32 | to_low(root_allocate(&table->roots, candidate)));
        shard->count++;
    }
    mutex_unlock(&shard->lock);
    return object ? object : candidate;
}

// One round from an empty entry, which no run of entries crosses. Those that follow a gap in their run move up.
static void sweep_entries(WeakShard *shard, WeakEntries *entries) {
    uint32_t start = 0;
    while (entry_at(entries, start)) start++;
    bool follows_gap = false;
    for (uint32_t index = next_index(entries, start); index != start; index = next_index(entries, index)) {
        Entry entry = entry_at(entries, index);
        if (!entry) {
            follows_gap = false;
        } else if (!__atomic_load_n(slot_of(entry), __ATOMIC_RELAXED)) {
            set_entry(entries, index, 0);
            root_free(slot_of(entry));
            shard->count--;
            follows_gap = true;
        } else if (follows_gap) {
            set_entry(entries, index, 0);
            place(entries, entry);
        }
    }
}

static void free_chain(WeakEntries *entries) {
    for (WeakEntries *next; entries; entries = next) {
        next = entries->replaced;
        memory_free(MEMORY_SYMBOLS, entries);
    }
}

// A sweep reads every entry, so the table shrinks. It keeps room for the most that it held since the last sweep.
static void sweep_shard(WeakShard *shard) {
    uint32_t most = shard->count, capacity = shard->entries->capacity;
    if (most) sweep_entries(shard, shard->entries);
    while (capacity > FIRST_CAPACITY && most < capacity / SPARSEST) capacity /= 2;
    WeakEntries *entries = capacity < shard->entries->capacity ? resize(shard, capacity) : shard->entries;
    free_chain(shard->retired);
    shard->retired = entries->replaced;
    entries->replaced = NULL;
}

void weak_table_sweep(WeakTable *table) {
    for (WeakShard *shard = table->shards; shard < table->shards + WEAK_TABLE_SHARDS; shard++) {
        mutex_lock(&shard->lock);
        if (shard->entries) sweep_shard(shard);
        mutex_unlock(&shard->lock);
    }
}
