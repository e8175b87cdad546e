#include "recorder/encoding.h"

#include "base/utf8.h"
#include "runtime/strings.h"

#include <string.h>

enum { STRING_NULL, STRING_UTF8 = 3, STRING_UTF16 };
enum { MORE = 0x80, LONGEST_NUMBER = 9, SIZE_BYTES = 4 };

void put_number(Text *text, uint64_t number) {
    uint8_t bytes[LONGEST_NUMBER];
    size_t count = 0;
    for (; number >= MORE && count < LONGEST_NUMBER - 1; number >>= 7) bytes[count++] = (uint8_t)(number | MORE);
    bytes[count++] = (uint8_t)number;
    text_append_bytes(text, bytes, count);
}

void put_fixed(Text *text, uint64_t bits, size_t size) {
    while (size--) text_append_char(text, (char)(bits >> 8 * size));
}

void put_string(Text *text, const char *string) {
    if (!string) return text_append_char(text, STRING_NULL);
    size_t size = strlen(string);
    bool is_ascii = utf8_is_ascii(string, size);
    text_append_char(text, is_ascii ? STRING_UTF8 : STRING_UTF16);
    put_number(text, is_ascii ? size : utf8_decoded_length(string, size, NULL));
    if (is_ascii) return text_append(text, string);
    for (const uint8_t *cursor = (const uint8_t *)string, *end = cursor + size; cursor < end;)
        put_number(text, utf8_next(&cursor, end));
}

void put_java_string(Text *text, const Object *string) {
    text_append_char(text, string ? STRING_UTF16 : STRING_NULL);
    if (!string) return;
    StringView view = string_view(string);
    put_number(text, (uint64_t)view.length);
    for (int32_t index = 0; index < view.length; index++) put_number(text, string_view_at(view, index));
}

void put_size_placeholder(Text *text) { put_fixed(text, 0, SIZE_BYTES); }

void fill_in_size(Text *text, size_t start) {
    size_t size = text->length - start;
    for (size_t index = 0; index < SIZE_BYTES; index++, size >>= 7)
        text->bytes[start + index] = (char)(size % MORE | (index < SIZE_BYTES - 1 ? MORE : 0));
}
