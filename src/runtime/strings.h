// java.lang.String from C, and the pool of interned strings. A string that fits Latin-1 is always stored that way.
// Functions that take a Thread may collect, and return null with an exception pending when they fail; their C
// arguments lie outside the heap. The others never reach a safepoint.
#pragma once

#include "runtime/thread.h"

typedef struct Symbol Symbol;

// From modified UTF-8.
Object *string_from_utf8(Thread *thread, const char *bytes, size_t length);
Object *string_from_c(Thread *thread, const char *text); // or from standard UTF-8; null gives null
Object *string_from_symbol(Thread *thread, const Symbol *symbol);
Object *string_from_utf16(Thread *thread, const uint16_t *units, size_t length);

// The pool holds its strings weakly.
Object *string_intern(Thread *thread, Handle string);
Object *string_intern_utf8(Thread *thread, const char *bytes, size_t length);
bool string_is_interned(const Object *string);
Object *string_intern_symbol(Thread *thread, const Symbol *symbol); // null gives null

// The characters of a string, valid until the next safepoint.
typedef struct StringView {
    const void *data;
    int32_t length;
    bool is_wide; // UTF-16 rather than Latin-1
} StringView;

StringView string_view(const Object *string);
static inline size_t string_view_size(StringView view) { return (size_t)view.length << view.is_wide; }
// The view must be as wide as a string of those characters is.
Object *string_intern_view(Thread *thread, StringView view);
static inline uint16_t string_view_at(StringView view, int32_t index) {
    return view.is_wide ? ((const uint16_t *)view.data)[index] : ((const uint8_t *)view.data)[index];
}
static inline int32_t string_length(const Object *string) { return string_view(string).length; }
void string_copy_utf16(const Object *string, int32_t start, int32_t count, uint16_t *units);

// To modified UTF-8. The size leaves out the NUL that string_copy_utf8 appends.
size_t string_utf8_size(const Object *string, int32_t start, int32_t count);
void string_copy_utf8(const Object *string, int32_t start, int32_t count, char *bytes);
char *string_to_c(const Object *string);      // null gives null; release it with string_free_c
char *string_to_system(const Object *string); // the same in standard UTF-8, for paths and for what tools print
void string_free_c(char *text);
// Null if the string is too long for a symbol. The second form turns each '.' into '/'.
const Symbol *string_to_symbol(SymbolOwner *owner, const Object *string);
const Symbol *string_to_internal_name(SymbolOwner *owner, const Object *string);
