// An open-addressed table whose entries only ever go from empty to full, so a reader needs no lock. A reader that
// misses in a table that has since been replaced tries again, which lets the pages of a replaced table go back to the
// system. That table has the permanent symbols; the others are in one that is read under the mutex.
#include "base/symbol.h"

#include "base/fault_injection.h"
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

// The address of a symbol, and above it the top of its hash, which spares most probes a cache miss.
typedef uint64_t Entry;
enum { TAG_SHIFT = 48, FIRST_CAPACITY_SHIFT = 14 };

// The address of the entries, which is page-aligned, plus log2 of their number: one word, so that it is read whole.
typedef uintptr_t Table;
enum { CAPACITY_SHIFT_MASK = 63 };

static _Atomic Table current_table;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static Arena storage = {.category = MEMORY_SYMBOLS};
static size_t symbol_count;

// A symbol that is not permanent follows the count of its owners. It goes with the last of them, unless it has
// been lent to a caller that does not own it: then it waits for a sweep.
typedef uint32_t OwnerCount;
enum { WAS_LENT = 1 << 30 };
static HashTable owned = {.category = MEMORY_SYMBOLS};
static _Atomic bool has_had_owned;

typedef struct Spelling {
    const void *bytes;
    size_t length;
} Spelling;

static OwnerCount *owner_count(const Symbol *symbol) { return (OwnerCount *)symbol - 1; }

static bool is_spelled(const void *item, const void *key) {
    const Symbol *symbol = item;
    const Spelling *spelling = key;
    return symbol->length == spelling->length &&
           (symbol->text == spelling->bytes || memcmp(symbol->text, spelling->bytes, spelling->length) == 0);
}

static _Atomic Entry *entries_of(Table table) { return (_Atomic Entry *)(table & ~(Table)CAPACITY_SHIFT_MASK); }
static size_t capacity_of(Table table) { return table ? (size_t)1 << (table & CAPACITY_SHIFT_MASK) : 0; }
static Entry tag_of(uint32_t hash) { return hash >> 16; }
static const Symbol *symbol_of(Entry entry) { return (const Symbol *)(entry & (((Entry)1 << TAG_SHIFT) - 1)); }

static const Symbol *search(Table table, uint32_t hash, const void *bytes, size_t length) {
    if (!table) return NULL;
    for (size_t index = hash, mask = capacity_of(table) - 1;; index++) {
        Entry entry = atomic_load_explicit(&entries_of(table)[index & mask], memory_order_acquire);
        if (!entry) return NULL;
        const Symbol *symbol = symbol_of(entry);
        if (entry >> TAG_SHIFT == tag_of(hash) && is_spelled(symbol, &(Spelling){bytes, length})) return symbol;
    }
}

static void place(Table table, const Symbol *symbol) {
    size_t mask = capacity_of(table) - 1, index = symbol->hash & mask;
    while (atomic_load_explicit(&entries_of(table)[index], memory_order_relaxed)) index = (index + 1) & mask;
    atomic_store_explicit(&entries_of(table)[index], tag_of(symbol->hash) << TAG_SHIFT | (uintptr_t)symbol,
                          memory_order_release);
}

static void grow(void) {
    Table old = current_table;
    size_t shift = old ? (old & CAPACITY_SHIFT_MASK) + 1 : FIRST_CAPACITY_SHIFT;
    size_t size = sizeof(Entry) << shift, old_size = sizeof(Entry) * capacity_of(old);
    void *entries = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (entries == MAP_FAILED || fault_strikes(FAULT_MAPPING)) memory_exhausted(MEMORY_SYMBOLS, size);
    Table table = (uintptr_t)entries + shift;
    for (size_t i = 0; i < capacity_of(old); i++)
        if (entries_of(old)[i]) place(table, symbol_of(entries_of(old)[i]));
    current_table = table;
    if (old) madvise(entries_of(old), old_size, MADV_DONTNEED);
    memory_account(MEMORY_SYMBOLS, (ptrdiff_t)(size - old_size));
}

static const Symbol *find(uint32_t hash, const void *bytes, size_t length) {
    for (;;) {
        Table table = current_table;
        const Symbol *symbol = search(table, hash, bytes, length);
        if (symbol || table == current_table) return symbol;
    }
}

static const Symbol *find_owned(uint32_t hash, const void *bytes, size_t length) {
    return hash_table_find(&owned, hash, is_spelled, &(Spelling){bytes, length});
}

const Symbol *symbol_find(const void *bytes, size_t length) {
    uint32_t hash = hash_bytes(bytes, length);
    const Symbol *symbol = find(hash, bytes, length);
    if (symbol || !has_had_owned) return symbol;
    pthread_mutex_lock(&writing);
    symbol = find_owned(hash, bytes, length);
    if (symbol)
        *owner_count(symbol) |= WAS_LENT;
    else
        symbol = find(hash, bytes, length); // it may have become permanent meanwhile
    pthread_mutex_unlock(&writing);
    return symbol;
}

static size_t size_for(size_t length) { return offsetof(Symbol, text) + length + 1; }

static const Symbol *spell(void *memory, uint32_t hash, const void *bytes, size_t length) {
    Symbol *symbol = memory;
    symbol->hash = hash;
    symbol->length = (uint16_t)length;
    memcpy(symbol->text, bytes, length);
    symbol->text[length] = '\0';
    return symbol;
}

static const Symbol *add_permanent(uint32_t hash, const void *bytes, size_t length, const Symbol *candidate) {
    const Symbol *symbol = find_owned(hash, bytes, length);
    if (symbol) {
        *owner_count(symbol) |= WAS_LENT; // and no sweep finds it
        hash_table_delete(&owned, hash, symbol);
    } else {
        symbol = candidate ? candidate
                           : spell(arena_allocate_uninitialized(&storage, size_for(length)), hash, bytes, length);
    }
    if (++symbol_count > capacity_of(current_table) / 4 * 3) grow();
    place(current_table, symbol);
    return symbol;
}

static const Symbol *add_owned(SymbolOwner *owner, uint32_t hash, const void *bytes, size_t length) {
    const Symbol *symbol = find_owned(hash, bytes, length);
    if (!symbol) {
        OwnerCount *count = memory_allocate_zeroed(MEMORY_SYMBOLS, sizeof *count + size_for(length));
        symbol = spell(count + 1, hash, bytes, length);
        hash_table_insert(&owned, hash, (void *)symbol);
        has_had_owned = true;
    }
    owner->symbols.category = MEMORY_SYMBOLS;
    void **held = hash_table_slot(&owner->symbols, symbol);
    if (!*held) ++*owner_count(symbol);
    *held = (void *)symbol;
    return symbol;
}

static const Symbol *intern(SymbolOwner *owner, uint32_t hash, const void *bytes, size_t length,
                            const Symbol *candidate) {
    const Symbol *symbol = find(hash, bytes, length);
    if (symbol) return symbol;
    pthread_mutex_lock(&writing);
    symbol = find(hash, bytes, length);
    if (!symbol) symbol = owner ? add_owned(owner, hash, bytes, length) : add_permanent(hash, bytes, length, candidate);
    pthread_mutex_unlock(&writing);
    return symbol;
}

const Symbol *symbol_intern_for(SymbolOwner *owner, const void *bytes, size_t length) {
    CHECK(length <= SYMBOL_MAXIMUM_LENGTH);
    return intern(owner, hash_bytes(bytes, length), bytes, length, NULL);
}

const Symbol *symbol_adopt(const Symbol *candidate) {
    return intern(NULL, candidate->hash, candidate->text, candidate->length, candidate);
}

void symbol_owner_release(SymbolOwner *owner) {
    if (!owner->symbols.count) return;
    pthread_mutex_lock(&writing);
    HASH_TABLE_FOR_EACH (entry, &owner->symbols) {
        const Symbol *symbol = entry->value;
        if (--*owner_count(symbol)) continue;
        hash_table_delete(&owned, symbol->hash, symbol);
        memory_free(MEMORY_SYMBOLS, owner_count(symbol));
    }
    pthread_mutex_unlock(&writing);
    hash_table_free(&owner->symbols);
}

static bool free_if_unowned(void *symbol, UNUSED void *context) {
    if (*owner_count(symbol) != WAS_LENT) return false;
    memory_free(MEMORY_SYMBOLS, owner_count(symbol));
    return true;
}

void symbols_sweep(void) {
    pthread_mutex_lock(&writing);
    hash_table_remove_if(&owned, free_if_unowned, NULL);
    pthread_mutex_unlock(&writing);
}

const Symbol *symbol_intern(const void *bytes, size_t length) { return symbol_intern_for(NULL, bytes, length); }
const Symbol *symbol_intern_string(const char *string) { return symbol_intern(string, strlen(string)); }
const Symbol *symbol_find_string(const char *string) { return symbol_find(string, strlen(string)); }
