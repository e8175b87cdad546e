// Interned strings in modified UTF-8: equal symbols are the same pointer. A symbol is permanent, or lives while it has
// an owner. Any thread may call these; finding a permanent symbol takes no lock, and nothing here reaches a safepoint.
#pragma once

#include "base/hash_table.h"

typedef struct Symbol {
    uint32_t hash; // hash_bytes of the text
    uint16_t length;
    char text[]; // ends in NUL, and holds no other
} Symbol;

enum { SYMBOL_MAXIMUM_LENGTH = UINT16_MAX };

// These make the symbol permanent. The length must not exceed SYMBOL_MAXIMUM_LENGTH.
const Symbol *symbol_intern(const void *bytes, size_t length);
const Symbol *symbol_intern_string(const char *string);
const Symbol *symbol_adopt(const Symbol *candidate); // which lives for ever, and is used in place if its text is new

// All zero is an owner of nothing. Threads may share one.
typedef struct SymbolOwner {
    HashTable symbols;
} SymbolOwner;

// The symbol lives at least until the owner is released; with a null owner, for ever.
const Symbol *symbol_intern_for(SymbolOwner *owner, const void *bytes, size_t length);
void symbol_owner_release(SymbolOwner *owner);
#define SCOPED_SYMBOL_OWNER(name) SymbolOwner name __attribute__((cleanup(symbol_owner_release))) = {0}
// Frees the symbols that have been found and have lost their last owner. It is called while classes are unloaded.
void symbols_sweep(void);

// Null if there is no such symbol. Any length is allowed. The answer is good until the next sweep.
const Symbol *symbol_find(const void *bytes, size_t length);
const Symbol *symbol_find_string(const char *string);

static inline bool symbol_equals(const Symbol *symbol, const char *string) {
    return __builtin_strcmp(symbol->text, string) == 0;
}
static inline bool symbol_starts_with(const Symbol *symbol, const char *prefix) {
    return __builtin_strncmp(symbol->text, prefix, __builtin_strlen(prefix)) == 0;
}

// The symbol of a string literal, interned on first use.
#define SYMBOL(literal)                                                                                \
    ({                                                                                                 \
        static const Symbol *_Atomic remembered_symbol;                                                \
        const Symbol *literal_symbol = atomic_load_explicit(&remembered_symbol, memory_order_acquire); \
        if (UNLIKELY(!literal_symbol))                                                                 \
            remembered_symbol = literal_symbol = symbol_intern("" literal, sizeof(literal) - 1);       \
        literal_symbol;                                                                                \
    })
