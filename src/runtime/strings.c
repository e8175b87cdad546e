// The pool is a set of weak root slots, in shards by hash so that threads seldom meet. No shard's mutex is held across
// a safepoint.
#include "runtime/strings.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "base/symbol.h"
#include "base/utf8.h"
#include "heap/root_set.h"
#include "heap/workers.h"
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

Object *string_from_utf8(Thread *thread, const char *bytes, size_t length) {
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

Object *string_from_c(Thread *thread, const char *text) {
    if (!text) return NULL;
    size_t length = strlen(text);
    if (utf8_is_ascii(text, length)) return string_from_utf8(thread, text, length);
    SCOPED_TEXT(modified);
    utf8_append_modified(&modified, text);
    return string_from_utf8(thread, modified.bytes, modified.length);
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

static void sweep_pool(size_t cleared);
static RootSet pool_roots = {.name = "string pool", .weak = true, .sweep = sweep_pool};

enum { SHARD_COUNT = 32 };

typedef struct Shard {
    _Alignas(CACHE_LINE_SIZE) Mutex lock;
    HashTable slots;
} Shard;

static Shard shards[SHARD_COUNT] = {[0 ... SHARD_COUNT - 1] = {.slots.category = MEMORY_SYMBOLS}};

static bool free_if_cleared(void *slot, UNUSED void *context) {
    if (handle_get(slot)) return false;
    root_free(slot);
    return true;
}

static void sweep_pool(UNUSED size_t cleared) {
    for (Shard *shard = shards; shard < shards + SHARD_COUNT; shard++) {
        mutex_lock(&shard->lock);
        hash_table_remove_if(&shard->slots, free_if_cleared, NULL);
        mutex_unlock(&shard->lock);
    }
}

static size_t view_size(const StringView *view) { return (size_t)view->length << view->is_wide; }

static bool slot_matches(const void *slot, const void *key) {
    const Object *string = root_peek_weak((Handle)slot);
    if (!string) return false;
    const StringView *wanted = key;
    StringView view = string_view(string);
    return view.length == wanted->length && view.is_wide == wanted->is_wide &&
           memcmp(view.data, wanted->data, view_size(&view)) == 0;
}

// The pooled string with these characters. If there is none, `candidate`, which joins the pool unless it is null.
static Object *pool_find_or_add(StringView view, Object *candidate) {
    uint32_t hash = hash_bytes(view.data, view_size(&view));
    Shard *shard = &shards[hash % SHARD_COUNT];
    mutex_lock(&shard->lock);
    Handle slot = hash_table_find(&shard->slots, hash, slot_matches, &view);
    Object *pooled = slot ? root_load_weak(slot) : NULL;
    if (!pooled && candidate) hash_table_insert(&shard->slots, hash, root_allocate(&pool_roots, candidate));
    mutex_unlock(&shard->lock);
    return pooled ? pooled : candidate;
}

Object *string_intern(Thread *thread, Handle string) {
    if (UNLIKELY(!root_set_has_room(&pool_roots))) {
        Object *pooled = pool_find_or_add(string_view(*string), NULL);
        if (pooled || !make_room_for_root(thread, &pool_roots)) return pooled;
    }
    return pool_find_or_add(string_view(*string), *string);
}

Object *string_intern_utf8(Thread *thread, const char *bytes, size_t length) {
    if (length <= INT32_MAX && utf8_is_ascii(bytes, length)) {
        Object *pooled = pool_find_or_add((StringView){bytes, (int32_t)length, false}, NULL);
        if (pooled) return pooled;
    }
    Object *string = string_from_utf8(thread, bytes, length);
    return string ? pool_find_or_add(string_view(string), string) : NULL;
}

Object *string_intern_latin1(Thread *thread, const uint8_t *characters, size_t length) {
    void *data;
    Object *string = string_allocate(thread, length, false, &data);
    return string ? pool_find_or_add((StringView){memcpy(data, characters, length), (int32_t)length, false}, string)
                  : NULL;
}

bool string_is_interned(const Object *string) { return pool_find_or_add(string_view(string), NULL) == string; }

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
