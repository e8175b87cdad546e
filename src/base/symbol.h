// Interned strings in modified UTF-8: equal symbols are the same pointer. They are never freed.
// Any thread may call these; finding an existing symbol takes no lock, and nothing here reaches a safepoint.
#pragma once

#include "base/common.h"

typedef struct Symbol {
    uint32_t hash; // hash_bytes of the text
    uint16_t length;
    char text[]; // ends in NUL, and holds no other
} Symbol;

enum { SYMBOL_MAXIMUM_LENGTH = UINT16_MAX };

// The length must not exceed SYMBOL_MAXIMUM_LENGTH.
const Symbol *symbol_intern(const void *bytes, size_t length);
const Symbol *symbol_intern_string(const char *string);

// Null if there is no such symbol. Any length is allowed.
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
