// Containers, text and symbols. Containers are compared with plain arrays under random operations.
// folders: base
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/bit_set.h"
#include "base/hash_table.h"
#include "base/symbol.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/vector.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void arena_releases_to_its_mark(UNUSED void **state) {
    Arena arena = {.category = MEMORY_COMPILER};
    assert_non_null(arena_allocate(&arena, 0));
    const char *kept = arena_format(&arena, "%s %d", "kept", 7);
    ArenaMark mark = arena_mark(&arena);
    size_t used = memory_used(MEMORY_COMPILER);
    for (size_t size = 1; size < MEGABYTE; size = size * 3 / 2 + 1) {
        uint8_t *block = arena_allocate(&arena, size);
        assert_int_equal((uintptr_t)block % ARENA_ALIGNMENT, 0);
        assert_int_equal(block[0] | block[size - 1], 0);
        memset(block, 0xff, size);
    }
    assert_true(memory_used(MEMORY_COMPILER) > used + MEGABYTE);
    arena_release(&arena, mark);
    assert_int_equal(memory_used(MEMORY_COMPILER), used);
    assert_string_equal(kept, "kept 7");
    arena_free(&arena);
    assert_int_equal(memory_used(MEMORY_COMPILER), 0);
}

// Otherwise ASan ends the program at a request that cannot be met.
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void) { return "allocator_may_return_null=1"; }

static void failed_allocation_keeps_the_block(UNUSED void **state) {
    char *block = memory_duplicate_string(MEMORY_UNSAFE, "text");
    assert_null(memory_try_reallocate(MEMORY_UNSAFE, block, (size_t)1 << 60));
    assert_string_equal(block, "text");
    memory_free(MEMORY_UNSAFE, block);
    assert_int_equal(memory_used(MEMORY_UNSAFE), 0);
}

static void vector_keeps_order(UNUSED void **state) {
    VECTOR(int) vector = {.category = MEMORY_JNI};
    VECTOR_PUSH(&vector, 0);
    for (int i = 1; i < 100; i++) VECTOR_PUSH(&vector, VECTOR_LAST(&vector) + 1); // reads what growing moves
    VECTOR_REMOVE(&vector, 10);
    assert_int_equal(vector.items[10], 11);
    VECTOR_INSERT(&vector, 10, 10);
    int expected = 0;
    VECTOR_FOR_EACH (item, &vector) assert_int_equal(*item, expected++);
    assert_int_equal(expected, 100);
    assert_int_equal(VECTOR_POP(&vector), 99);
    VECTOR_RESIZE(&vector, 1000);
    assert_int_equal(vector.items[99], 0);
    VECTOR_FREE(&vector);
    assert_int_equal(memory_used(MEMORY_JNI), 0);
}

static bool is_odd(void *value, void *calls) {
    ++*(size_t *)calls;
    return (uintptr_t)value % 2;
}

static void map_agrees_with_an_array(UNUSED void **state) {
    enum { KEYS = 300 };
    HashTable table = {0};
    uintptr_t model[KEYS] = {0};
    for (uintptr_t step = 1; step < 100000; step++) {
        size_t key = (size_t)rand() % KEYS;
        if (rand() % 3) {
            hash_table_put(&table, &model[key], (void *)step);
            model[key] = step;
        } else {
            assert_int_equal((uintptr_t)hash_table_remove(&table, &model[key]), model[key]);
            model[key] = 0;
        }
        if (step % 500) continue;
        size_t count = table.count, calls = 0;
        hash_table_remove_if(&table, is_odd, &calls);
        assert_int_equal(calls, count);
        for (key = 0; key < KEYS; key++) {
            if (model[key] % 2) model[key] = 0;
            assert_int_equal((uintptr_t)hash_table_get(&table, &model[key]), model[key]);
        }
    }
    hash_table_free(&table);
}

static bool same_int(const void *item, const void *key) { return *(const int *)item == *(const int *)key; }

static void set_tells_equal_hashes_apart(UNUSED void **state) {
    HashTable table = {0};
    int items[64];
    for (int i = 0; i < 64; i++) {
        items[i] = i;
        hash_table_insert(&table, (uint32_t)i % 3, &items[i]);
    }
    for (int i = 0; i < 64; i += 2) hash_table_delete(&table, (uint32_t)i % 3, &items[i]);
    for (int i = 0; i < 64; i++)
        assert_ptr_equal(hash_table_find(&table, (uint32_t)i % 3, same_int, &i), i % 2 ? &items[i] : NULL);
    hash_table_free(&table);
}

static void bit_set_crosses_words(UNUSED void **state) {
    Arena arena = {0};
    BitSet some = bit_set_make(&arena, 130), all = bit_set_make(&arena, 130);
    const uint32_t members[] = {0, 63, 64, 129};
    for (size_t i = 0; i < COUNT_OF(members); i++) bit_set_add(some, members[i]);
    size_t seen = 0;
    BIT_SET_FOR_EACH (bit, some) assert_int_equal(bit, members[seen++]);
    assert_int_equal(seen, COUNT_OF(members));
    assert_true(bit_set_union(all, some));
    assert_false(bit_set_union(all, some));
    assert_true(bit_set_contains(all, 129));
    assert_true(bit_set_subtract(all, some));
    assert_int_equal(bit_set_next(all, 0), 130);
    arena_free(&arena);
}

static void text_grows_while_formatting(UNUSED void **state) {
    SCOPED_TEXT(text);
    assert_string_equal(text_string(&text), "");
    text_append(&text, "a/b ");
    text_format(&text, "%1000s", "c/d");
    text_replace(&text, 4, '/', '.');
    assert_int_equal(text.length, 1004);
    assert_string_equal(text.bytes + 1001, "c.d");
    text_truncate(&text, 3);
    assert_string_equal(text.bytes, "a/b");
}

#define EXPECT_AS_PRINTF(...)                             \
    do {                                                  \
        char expected[200];                               \
        snprintf(expected, sizeof expected, __VA_ARGS__); \
        SCOPED_TEXT(text);                                \
        text_format(&text, __VA_ARGS__);                  \
        assert_string_equal(text.bytes, expected);        \
        assert_int_equal(text.length, strlen(expected));  \
    } while (false)

static void text_formats_as_the_library_does(UNUSED void **state) {
    EXPECT_AS_PRINTF("%s", "");
    EXPECT_AS_PRINTF("%d %d %d %d%s.", 0, -1, INT32_MIN, INT32_MAX, "end");
    EXPECT_AS_PRINTF("%.*s|%.*s|%.*s|%.*s", 2, "cut", 9, "short", 0, "none", -1, "whole");
    EXPECT_AS_PRINTF("%s %d%% %5d %s %zu %.1f %.*s", "a", 1, 2, "b", (size_t)3, 4.5, 1, "cd");
}

// Each buffer has its exact size, for AddressSanitizer.
static void expect_round_trip(const uint16_t *units, size_t count) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++) length += units[i] > 0x7ff ? 3 : units[i] > 0x7f || !units[i] ? 2 : 1;
    assert_int_equal(utf8_length_of_utf16(units, count), length);
    char *bytes = malloc(length);
    uint16_t *decoded = malloc(count * sizeof *decoded);
    uint8_t *latin1 = malloc(count);
    assert_ptr_equal(utf8_encode_utf16(units, count, bytes), bytes + length);
    bool is_latin1;
    assert_int_equal(utf8_decoded_length(bytes, length, &is_latin1), count);
    utf8_decode_utf16(bytes, length, decoded);
    assert_memory_equal(units, decoded, count * sizeof *units);
    if (is_latin1) utf8_decode_latin1(bytes, length, latin1);
    for (size_t i = 0; is_latin1 && i < count; i++) assert_int_equal(latin1[i], units[i]);
    free(bytes);
    free(decoded);
    free(latin1);
}

static void runs_of_ascii_end_anywhere(UNUSED void **state) {
    const uint16_t others[] = {0, 0x7f, 0x80, 0xff, 0x100, 0x141, 0x800, 0xffff};
    uint16_t units[70];
    for (size_t count = 1; count <= COUNT_OF(units); count++)
        for (size_t place = 0; place < count; place++)
            for (size_t other = 0; other < 2 * COUNT_OF(others); other++) {
                for (size_t i = 0; i < count; i++)
                    units[i] = i == place || (other % 2 && i > place) ? others[other / 2] : (uint16_t)(1 + i);
                expect_round_trip(units, count);
            }
}

static void every_unit_survives_encoding(UNUSED void **state) {
    static uint16_t units[UINT16_MAX + 1], decoded[UINT16_MAX + 1];
    static char bytes[3 * COUNT_OF(units)];
    for (size_t i = 0; i < COUNT_OF(units); i++) units[i] = (uint16_t)i;
    size_t length = (size_t)(utf8_encode_utf16(units, COUNT_OF(units), bytes) - bytes);
    assert_int_equal(length, utf8_length_of_utf16(units, COUNT_OF(units)));
    assert_memory_equal(bytes, "\xc0\x80\x01", 3);
    assert_true(utf8_is_valid(bytes, length, false));
    bool is_latin1;
    assert_int_equal(utf8_decoded_length(bytes, length, &is_latin1), COUNT_OF(units));
    assert_false(is_latin1);
    utf8_decode_utf16(bytes, length, decoded);
    assert_memory_equal(units, decoded, sizeof units);
}

static void malformed_utf8_is_refused(UNUSED void **state) {
    const char *const malformed[] = {
        "\x80", "\xc3", "\xe2\x82", "\xe2\x28\xa1", "\xf0\x9f\x98\x80", "long enough \xff"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_false(utf8_is_valid(malformed[i], strlen(malformed[i]), true));
    assert_false(utf8_is_valid("abc\0defghij", 11, true));
    assert_false(utf8_is_valid("\xc1\x81", 2, false));
    assert_true(utf8_is_valid("\xc1\x81", 2, true));
    assert_int_equal(utf8_decoded_length("\xe2\x82", 2, NULL), 2);
}

enum { SYMBOL_COUNT = 50000 }; // the table grows several times

static void *intern_all(void *symbols) {
    for (int i = 0; i < SYMBOL_COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "name%d", i);
        const Symbol *symbol = symbol_intern_string(name);
        ((const Symbol **)symbols)[i] = symbol_equals(symbol, name) ? symbol_find_string(name) : NULL;
    }
    return NULL;
}

static void racing_threads_get_the_same_symbols(UNUSED void **state) {
    static const Symbol *mine[SYMBOL_COUNT], *theirs[SYMBOL_COUNT];
    assert_null(symbol_find_string("name0"));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, intern_all, theirs), 0);
    intern_all(mine);
    pthread_join(thread, NULL);
    for (int i = 0; i < SYMBOL_COUNT; i++) assert_true(mine[i] && mine[i] == theirs[i]);
    assert_ptr_equal(SYMBOL("name7"), mine[7]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_releases_to_its_mark),
        cmocka_unit_test(failed_allocation_keeps_the_block),
        cmocka_unit_test(vector_keeps_order),
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(set_tells_equal_hashes_apart),
        cmocka_unit_test(bit_set_crosses_words),
        cmocka_unit_test(text_grows_while_formatting),
        cmocka_unit_test(every_unit_survives_encoding),
        cmocka_unit_test(malformed_utf8_is_refused),
        cmocka_unit_test(racing_threads_get_the_same_symbols),
        cmocka_unit_test(text_formats_as_the_library_does),
        cmocka_unit_test(runs_of_ascii_end_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
