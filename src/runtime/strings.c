// A string in the pool has a hidden field set, and stays there for as long as anything can reach it. So interning it
// again needs no search.
#include "runtime/strings.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "base/symbol.h"
#include "base/utf8.h"
#include "heap/weak_table.h"
#include "runtime/allocation.h"
#include "runtime/handles.h"
#include "runtime/known_fields.h"
#include "runtime/out_of_memory.h"

#include <string.h>

StringView string_view(const Object *string) {
    const Object *value = known_load(string, OFFSET_STRING_VALUE);
    bool is_wide = KNOWN_FIELD(int8_t, string, OFFSET_STRING_CODER);
    return (StringView){array_data(value, KIND_BYTE), array_length(value) >> is_wide, is_wide};
}

// A string of NULs, whose characters the caller writes through *characters before the next safepoint.
static Object *string_allocate(Thread *thread, size_t length, bool is_wide, void **characters) {
    Object *array = new_primitive_array(thread, KIND_BYTE, (int32_t)MINIMUM(length << is_wide, INT32_MAX));
    if (!array) return NULL;
    HANDLE_SCOPE(thread);
    Handle value = handle_new(thread, array);
    Object *string = new_instance(thread, known_classes[KNOWN_STRING]);
    if (!string) return NULL;
    known_store(&string, OFFSET_STRING_VALUE, *value);
    KNOWN_FIELD(int8_t, string, OFFSET_STRING_CODER) = is_wide;
    *characters = array_data(*value, KIND_BYTE);
    return string;
}

static Object *string_from_stored(Thread *thread, const void *stored, size_t length, bool is_wide) {
    void *characters;
    Object *string = string_allocate(thread, length, is_wide, &characters);
    if (string) memcpy(characters, stored, length << is_wide);
    return string;
}

static Object *decode(Thread *thread, const char *bytes, size_t length) {
    bool is_latin1;
    size_t count = utf8_decoded_length(bytes, length, &is_latin1);
    is_latin1 &= flags.CompactStrings;
    void *characters;
    Object *string = string_allocate(thread, count, !is_latin1, &characters);
    if (!string) return NULL;
    if (is_latin1)
        utf8_decode_latin1(bytes, length, characters);
    else
        utf8_decode_utf16(bytes, length, characters);
    return string;
}

static bool needs_no_decoding(const char *bytes, size_t length) {
    return flags.CompactStrings && utf8_is_ascii(bytes, length);
}

Object *string_from_utf8(Thread *thread, const char *bytes, size_t length) {
    return needs_no_decoding(bytes, length) ? string_from_stored(thread, bytes, length, false)
                                            : decode(thread, bytes, length);
}

Object *string_from_c(Thread *thread, const char *text) {
    if (!text) return NULL;
    size_t length = strlen(text);
    if (needs_no_decoding(text, length)) return string_from_stored(thread, text, length, false);
    if (utf8_is_modified(text, length)) return decode(thread, text, length);
    SCOPED_TEXT(modified);
    utf8_append_modified(&modified, text);
    return decode(thread, modified.bytes, modified.length);
}

Object *string_from_symbol(Thread *thread, const Symbol *symbol) {
    return string_from_utf8(thread, symbol->text, symbol->length);
}

Object *string_from_utf16(Thread *thread, const uint16_t *units, size_t length) {
    uint16_t all_bits = 0;
    for (size_t index = 0; index < length; index++) all_bits |= units[index];
    bool is_wide = all_bits > UINT8_MAX || !flags.CompactStrings;
    void *characters;
    Object *string = string_allocate(thread, length, is_wide, &characters);
    if (!string) return NULL;
    if (is_wide)
        memcpy(characters, units, length * sizeof *units);
    else
        for (size_t index = 0; index < length; index++) ((uint8_t *)characters)[index] = (uint8_t)units[index];
    return string;
}

static bool has_characters(const Object *string, const void *key) {
    const StringView *wanted = key;
    StringView view = string_view(string);
    return view.length == wanted->length && view.is_wide == wanted->is_wide &&
           (view.data == wanted->data || memcmp(view.data, wanted->data, string_view_size(view)) == 0);
}

static uint32_t whole_hash(const void *key) {
    const StringView *view = key;
    return hash_bytes(view->data, string_view_size(*view));
}

// Hashing a long string takes far longer than comparing it, so only its ends and its middle count.
static uint32_t usual_hash(const StringView *view) {
    enum { PIECE = 64, LONGEST_WHOLE = 4 * PIECE };
    size_t size = string_view_size(*view);
    if (size <= LONGEST_WHOLE) return whole_hash(view);
    const char *bytes = view->data;
    uint32_t hash = hash_combine(hash_bytes(bytes, PIECE), size);
    hash = hash_combine(hash, hash_bytes(bytes + size / 2, PIECE));
    return hash_combine(hash, hash_bytes(bytes + size - PIECE, PIECE));
}

static void sweep_pool(size_t cleared);
static WeakTable pool = {.roots = {.name = "string pool", .weak = true, .sweep = sweep_pool},
                         .matches = has_characters,
                         .whole_hash = whole_hash};

static void sweep_pool(UNUSED size_t cleared) { weak_table_sweep(&pool); }

bool string_is_interned(const Object *string) {
    return __atomic_load_n(&KNOWN_FIELD(bool, string, OFFSET_STRING_VM_INTERNED), __ATOMIC_ACQUIRE);
}

static Object *pool_find_or_add(Object *string, uint32_t hash) {
    StringView view = string_view(string);
    Object *pooled = weak_table_find_or_add(&pool, hash, &view, string);
    if (pooled == string)
        __atomic_store_n(&KNOWN_FIELD(bool, string, OFFSET_STRING_VM_INTERNED), true, __ATOMIC_RELEASE);
    return pooled;
}

// Null gives null.
static Object *intern_new(Object *string) {
    if (!string) return NULL;
    StringView view = string_view(string);
    return pool_find_or_add(string, usual_hash(&view));
}

Object *string_intern(Thread *thread, Handle string) {
    if (string_is_interned(*string)) return *string;
    StringView view = string_view(*string);
    uint32_t hash = usual_hash(&view);
    Object *pooled = weak_table_try_find(&pool, hash, &view);
    if (pooled) return pooled;
    if (UNLIKELY(!root_set_has_room(&pool.roots)) && !make_room_for_root(thread, &pool.roots)) return NULL;
    return pool_find_or_add(*string, hash);
}

Object *string_intern_utf8(Thread *thread, const char *bytes, size_t length) {
    if (length <= INT32_MAX && utf8_is_ascii(bytes, length)) {
        StringView view = {bytes, (int32_t)length, false};
        Object *pooled = weak_table_try_find(&pool, usual_hash(&view), &view);
        if (pooled) return pooled;
    }
    return intern_new(string_from_utf8(thread, bytes, length));
}

Object *string_intern_view(Thread *thread, StringView view) {
    return intern_new(string_from_stored(thread, view.data, (size_t)view.length, view.is_wide));
}

Object *string_intern_symbol(Thread *thread, const Symbol *symbol) {
    return symbol ? string_intern_utf8(thread, symbol->text, symbol->length) : NULL;
}

void string_copy_utf16(const Object *string, int32_t start, int32_t count, uint16_t *units) {
    StringView view = string_view(string);
    for (int32_t index = 0; index < count; index++) units[index] = string_view_at(view, start + index);
}

size_t string_utf8_size(const Object *string, int32_t start, int32_t count) {
    StringView view = string_view(string);
    return view.is_wide ? utf8_length_of_utf16((const uint16_t *)view.data + start, (size_t)count)
                        : utf8_length_of_latin1((const uint8_t *)view.data + start, (size_t)count);
}

void string_copy_utf8(const Object *string, int32_t start, int32_t count, char *bytes) {
    StringView view = string_view(string);
    char *end = view.is_wide ? utf8_encode_utf16((const uint16_t *)view.data + start, (size_t)count, bytes)
                             : utf8_encode_latin1((const uint8_t *)view.data + start, (size_t)count, bytes);
    *end = '\0';
}

char *string_to_c(const Object *string) {
    if (!string) return NULL;
    int32_t length = string_length(string);
    char *text = memory_allocate(MEMORY_RUNTIME, string_utf8_size(string, 0, length) + 1);
    string_copy_utf8(string, 0, length, text);
    return text;
}

char *string_to_system(const Object *string) {
    char *text = string_to_c(string);
    if (text) utf8_make_standard(text);
    return text;
}

void string_free_c(char *text) { memory_free(MEMORY_RUNTIME, text); }

static const Symbol *symbol_with_separator(SymbolOwner *owner, const Object *string, char separator) {
    char *text = string_to_c(string);
    size_t length = 0;
    for (; text[length]; length++)
        if (text[length] == '.') text[length] = separator;
    const Symbol *symbol = length <= SYMBOL_MAXIMUM_LENGTH ? symbol_intern_for(owner, text, length) : NULL;
    string_free_c(text);
    return symbol;
}

const Symbol *string_to_symbol(SymbolOwner *owner, const Object *string) {
    return symbol_with_separator(owner, string, '.');
}

const Symbol *string_to_internal_name(SymbolOwner *owner, const Object *string) {
    return symbol_with_separator(owner, string, '/');
}
