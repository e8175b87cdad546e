#include "base/utf8.h"

#include <string.h>

// Most text is mostly ASCII, which goes a block at a time.
enum { BLOCK = 8 };
typedef uint8_t ByteBlock __attribute__((vector_size(BLOCK)));
typedef uint16_t UnitBlock __attribute__((vector_size(2 * BLOCK)));

// Has the top bit of the first byte that is not in 1..127, and of none before it. A zero byte borrows, which sets that
// bit.
static uint64_t beyond_ascii(const void *block) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t word;
    memcpy(&word, block, sizeof word);
    return (word | (word - ones)) & ones << 7;
}

static unsigned ascii_in_block(const void *block) {
    uint64_t marks = beyond_ascii(block);
    return marks ? (unsigned)__builtin_ctzll(marks) / 8 : BLOCK;
}

static inline size_t ascii_prefix_length(const uint8_t *bytes, size_t length) {
    size_t count = 0;
    for (; length - count >= BLOCK; count += BLOCK)
        if (beyond_ascii(bytes + count)) return count + ascii_in_block(bytes + count);
    while (count < length && (int8_t)bytes[count] > 0) count++;
    return count;
}

bool utf8_is_ascii(const void *bytes, size_t length) { return ascii_prefix_length(bytes, length) == length; }

static bool is_continuation(const uint8_t *byte, const uint8_t *end) { return byte < end && (*byte & 0xc0) == 0x80; }

static inline uint16_t next_unit(const uint8_t **cursor, const uint8_t *end) {
    const uint8_t *bytes = (*cursor)++;
    if (LIKELY(bytes[0] < 0xc0) || bytes[0] >= 0xf0 || !is_continuation(bytes + 1, end)) return bytes[0];
    if (bytes[0] < 0xe0) {
        *cursor = bytes + 2;
        return (uint16_t)((bytes[0] & 0x1f) << 6 | (bytes[1] & 0x3f));
    }
    if (!is_continuation(bytes + 2, end)) return bytes[0];
    *cursor = bytes + 3;
    return (uint16_t)((bytes[0] & 0x0f) << 12 | (bytes[1] & 0x3f) << 6 | (bytes[2] & 0x3f));
}

uint16_t utf8_next(const uint8_t **cursor, const uint8_t *end) { return next_unit(cursor, end); }

bool utf8_is_valid(const void *bytes, size_t length, bool allow_overlong) {
    const uint8_t *cursor = bytes, *end = cursor + length;
    while ((cursor += ascii_prefix_length(cursor, (size_t)(end - cursor))) < end) {
        const uint8_t *start = cursor;
        uint16_t unit = next_unit(&cursor, end);
        if (cursor - start == 1 || (!allow_overlong && cursor - start != utf8_unit_length(unit))) return false;
    }
    return true;
}

size_t utf8_decoded_length(const void *bytes, size_t length, bool *is_latin1) {
    size_t count = 0;
    unsigned all_bits = 0;
    for (const uint8_t *cursor = bytes, *end = cursor + length; cursor < end;) {
        if ((int8_t)*cursor > 0) {
            size_t run = ascii_prefix_length(cursor, (size_t)(end - cursor));
            cursor += run;
            count += run;
        } else {
            all_bits |= next_unit(&cursor, end);
            count++;
        }
    }
    if (is_latin1) *is_latin1 = all_bits <= 0xff;
    return count;
}

// A block is stored whole, and what follows its ASCII is overwritten. With this many bytes left there is room for one.
enum { BYTES_FOR_BLOCK = 3 * BLOCK };

void utf8_decode_utf16(const void *bytes, size_t length, uint16_t *units) {
    for (const uint8_t *cursor = bytes, *end = cursor + length; cursor < end;) {
        if ((int8_t)*cursor > 0 && end - cursor >= BYTES_FOR_BLOCK) {
            ByteBlock block;
            memcpy(&block, cursor, sizeof block);
            UnitBlock widened = __builtin_convertvector(block, UnitBlock);
            memcpy(units, &widened, sizeof widened);
            unsigned run = ascii_in_block(cursor);
            cursor += run;
            units += run;
        } else {
            *units++ = next_unit(&cursor, end);
        }
    }
}

void utf8_decode_latin1(const void *bytes, size_t length, uint8_t *characters) {
    for (const uint8_t *cursor = bytes, *end = cursor + length; cursor < end;) {
        size_t run = ascii_prefix_length(cursor, (size_t)(end - cursor));
        characters = mempcpy(characters, cursor, run);
        for (cursor += run; cursor < end && (int8_t)*cursor <= 0;) *characters++ = (uint8_t)next_unit(&cursor, end);
    }
}

static char *utf8_encode_unit(uint16_t unit, char *output) {
    switch (utf8_unit_length(unit)) {
    case 1: *output++ = (char)unit; return output;
    case 2: *output++ = (char)(0xc0 | unit >> 6); break;
    default: *output++ = (char)(0xe0 | unit >> 12); *output++ = (char)(0x80 | (unit >> 6 & 0x3f));
    }
    *output++ = (char)(0x80 | (unit & 0x3f));
    return output;
}

size_t utf8_length_of_utf16(const uint16_t *units, size_t count) {
    enum { STRETCH = 8 * BLOCK }; // a loop of constant length is vectorised
    size_t length = 0, done = 0;
    for (; count - done >= STRETCH; done += STRETCH) {
        uint16_t sum = 0;
        for (size_t i = 0; i < STRETCH; i++) sum += (uint16_t)utf8_unit_length(units[done + i]);
        length += sum;
    }
    for (; done < count; done++) length += utf8_unit_length(units[done]);
    return length;
}

size_t utf8_length_of_latin1(const uint8_t *characters, size_t count) {
    size_t length = ascii_prefix_length(characters, count);
    for (size_t i = length; i < count; i++) length += utf8_unit_length(characters[i]);
    return length;
}

char *utf8_encode_utf16(const uint16_t *units, size_t count, char *output) {
    for (const uint16_t *end = units + count; units < end;) {
        if (utf8_unit_length(*units) == 1 && end - units >= BLOCK) {
            UnitBlock block;
            memcpy(&block, units, sizeof block);
            ByteBlock narrowed =
                __builtin_convertvector(block & (UnitBlock)(block >> 7 == 0), ByteBlock); // others become 0
            memcpy(output, &narrowed, sizeof narrowed);
            unsigned run = ascii_in_block(&narrowed);
            units += run;
            output += run;
        } else {
            output = utf8_encode_unit(*units++, output);
        }
    }
    return output;
}

char *utf8_encode_latin1(const uint8_t *characters, size_t count, char *output) {
    size_t ascii = ascii_prefix_length(characters, count);
    output = mempcpy(output, characters, ascii);
    for (size_t i = ascii; i < count; i++) output = utf8_encode_unit(characters[i], output);
    return output;
}

enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
    SURROGATE_MASK = (1 << SURROGATE_BITS) - 1,
    FIRST_SUPPLEMENTARY = 0x10000
};

// What the four bytes there stand for, less FIRST_SUPPLEMENTARY; or -1.
static int32_t supplementary_at(const uint8_t *bytes, const uint8_t *end) {
    if ((bytes[0] & 0xf8) != 0xf0) return -1;
    int32_t point = bytes[0] & 0x07;
    for (int i = 1; i < 4; i++) {
        if (!is_continuation(bytes + i, end)) return -1;
        point = point << 6 | (bytes[i] & 0x3f);
    }
    point -= FIRST_SUPPLEMENTARY;
    return point >= 0 && point < 1 << 2 * SURROGATE_BITS ? point : -1;
}

bool utf8_is_modified(const void *standard, size_t length) {
    for (int lead = 0xf0; lead <= 0xf4; lead++)
        if (memchr(standard, lead, length)) return false;
    return true;
}

void utf8_append_modified(Text *modified, const char *standard) {
    for (const uint8_t *at = (const uint8_t *)standard, *end = at + strlen(standard); at < end;) {
        int32_t point = supplementary_at(at, end);
        if (point < 0) {
            text_append_char(modified, (char)*at++);
            continue;
        }
        char pair[6];
        utf8_encode_unit((uint16_t)(LOW_SURROGATE | (point & SURROGATE_MASK)),
                         utf8_encode_unit((uint16_t)(HIGH_SURROGATE | point >> SURROGATE_BITS), pair));
        text_append_bytes(modified, pair, sizeof pair);
        at += 4;
    }
}

void utf8_make_standard(char *modified) {
    const uint8_t *at = (const uint8_t *)modified, *end = at + strlen(modified);
    while (at < end) {
        const uint8_t *next = at;
        uint16_t high = utf8_next(&next, end), low = next < end ? utf8_next(&next, end) : 0;
        if ((high & ~SURROGATE_MASK) != HIGH_SURROGATE || (low & ~SURROGATE_MASK) != LOW_SURROGATE) {
            *modified++ = (char)*at++;
            continue;
        }
        int32_t point = FIRST_SUPPLEMENTARY + ((high & SURROGATE_MASK) << SURROGATE_BITS | (low & SURROGATE_MASK));
        *modified++ = (char)(0xf0 | point >> 18);
        for (int shift = 12; shift >= 0; shift -= 6) *modified++ = (char)(0x80 | (point >> shift & 0x3f));
        at = next;
    }
    *modified = '\0';
}
