// An open-addressed table whose entries only ever go from empty to full, so a reader needs no lock. A reader that
// misses in a table that has since been replaced tries again, which lets the pages of a replaced table go back to the
// system.
#include "base/symbol.h"

#include "base/hash_table.h"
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
        if (entry >> TAG_SHIFT == tag_of(hash) && symbol->length == length && memcmp(symbol->text, bytes, length) == 0)
            return symbol;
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
    if (entries == MAP_FAILED) memory_exhausted(MEMORY_SYMBOLS, size);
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

const Symbol *symbol_find(const void *bytes, size_t length) { return find(hash_bytes(bytes, length), bytes, length); }

static const Symbol *add(uint32_t hash, const void *bytes, size_t length) {
    if (++symbol_count > capacity_of(current_table) / 4 * 3) grow();
    Symbol *symbol = arena_allocate_uninitialized(&storage, offsetof(Symbol, text) + length + 1);
    symbol->hash = hash;
    symbol->length = (uint16_t)length;
    memcpy(symbol->text, bytes, length);
    symbol->text[length] = '\0';
    place(current_table, symbol);
    return symbol;
}

const Symbol *symbol_intern(const void *bytes, size_t length) {
    CHECK(length <= SYMBOL_MAXIMUM_LENGTH);
    uint32_t hash = hash_bytes(bytes, length);
    const Symbol *symbol = find(hash, bytes, length);
    if (symbol) return symbol;
    pthread_mutex_lock(&writing);
    symbol = find(hash, bytes, length);
    if (!symbol) symbol = add(hash, bytes, length);
    pthread_mutex_unlock(&writing);
    return symbol;
}

const Symbol *symbol_intern_string(const char *string) { return symbol_intern(string, strlen(string)); }
const Symbol *symbol_find_string(const char *string) { return symbol_find(string, strlen(string)); }
