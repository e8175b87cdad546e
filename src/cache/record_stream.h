// Writing a record as a run of words and texts, and reading it back. The store has checked the bytes, so reading checks
// nothing. Everything is padded to whole words.
#pragma once

#include "base/symbol.h"
#include "base/text.h"

#include <string.h>

typedef const uint32_t *RecordCursor;

static inline void record_put_word(Text *record, uint32_t word) { text_append_bytes(record, &word, sizeof word); }
static inline uint32_t record_word(RecordCursor *cursor) { return *(*cursor)++; }

static inline void record_put_bytes(Text *record, const void *bytes, size_t size) {
    text_append_bytes(record, bytes, size);
    text_append_bytes(record, &(uint32_t){0}, align_up(size, sizeof(uint32_t)) - size);
}
static inline const void *record_bytes(RecordCursor *cursor, size_t size) {
    const void *bytes = *cursor;
    *cursor += align_up(size, sizeof(uint32_t)) / sizeof(uint32_t);
    return bytes;
}

// Strings and symbols may be null.
static inline void record_put_string(Text *record, const char *string) {
    size_t size = string ? strlen(string) + 1 : 0;
    record_put_word(record, (uint32_t)size);
    if (string) record_put_bytes(record, string, size);
}
static inline const char *record_string(RecordCursor *cursor) {
    uint32_t size = record_word(cursor);
    return size ? record_bytes(cursor, size) : NULL;
}

static inline void record_put_symbol(Text *record, const Symbol *symbol) {
    record_put_string(record, symbol ? symbol->text : NULL);
}
static inline const Symbol *record_symbol(RecordCursor *cursor) {
    uint32_t size = record_word(cursor);
    return size ? symbol_intern(record_bytes(cursor, size), size - 1) : NULL;
}
