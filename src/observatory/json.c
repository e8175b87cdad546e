#include "observatory/json.h"

#include "base/log.h"
#include "base/utf8.h"

#include <inttypes.h>

static void separate(Text *json) {
    if (json->length && !strchr("[{:", json->bytes[json->length - 1])) text_append_char(json, ',');
}

void json_put(Text *json, const char *format, ...) {
    separate(json);
    TEXT_FORMAT_ARGUMENTS(json, format);
}

static void append_unit(Text *json, uint16_t unit) {
    if (unit == '\n')
        text_append(json, "\\n");
    else if (unit < ' ' || unit > '~' || strchr("\"\\<>&", unit))
        text_format(json, "\\u%04x", unit);
    else
        text_append_char(json, (char)unit);
}

// Modified UTF-8 has no such sequences. 0 if there is none here.
static uint32_t four_byte_character(const uint8_t *at, const uint8_t *end) {
    if (end - at < 4 || (at[0] & 0xf8) != 0xf0) return 0;
    uint32_t character = at[0] & 7;
    for (int index = 1; index < 4; index++) {
        if ((at[index] & 0xc0) != 0x80) return 0;
        character = character << 6 | (at[index] & 0x3f);
    }
    return character > 0xffff && character <= 0x10ffff ? character : 0;
}

void json_utf8(Text *json, Utf8 text) {
    json_put(json, "\"");
    for (const uint8_t *at = (const uint8_t *)text.bytes, *end = at + text.length; at < end;) {
        uint32_t character = four_byte_character(at, end);
        if (character) {
            append_unit(json, (uint16_t)(0xd800 + ((character - 0x10000) >> 10)));
            at += 4;
        }
        append_unit(json, character ? 0xdc00 + (character & 0x3ff) : utf8_next(&at, end));
    }
    text_append_char(json, '"');
}

void json_string(Text *json, const char *string) {
    if (string)
        json_utf8(json, (Utf8){string, strlen(string)});
    else
        json_put(json, "null");
}

void json_java_string(Text *json, StringView view, int32_t limit) {
    json_put(json, "\"");
    for (int32_t index = 0; index < MINIMUM(view.length, limit); index++)
        append_unit(json, string_view_at(view, index));
    if (view.length > limit) append_unit(json, 0x2026); // an ellipsis
    text_append_char(json, '"');
}

void json_time(Text *json, int64_t monotonic_nanoseconds) {
    json_put(json, "%" PRId64, (monotonic_nanoseconds - log_start_time()) / 1000);
}

void json_list(Text *json, const char *key, const Text *items) {
    json_put(json, "\"%s\":[", key);
    text_append(json, text_string(items));
    text_append_char(json, ']');
}
