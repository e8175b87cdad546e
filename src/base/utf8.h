// Modified UTF-8 (JVMS 4.4.7): NUL takes two bytes, and each half of a surrogate pair takes three.
// Decoding accepts any bytes: one that starts no well-formed sequence stands for the Latin-1 character.
#pragma once

#include "base/text.h"

bool utf8_is_ascii(const void *bytes, size_t length); // every byte is in 1..127
// Class files before version 48 may encode a character in more bytes than it needs.
bool utf8_is_valid(const void *bytes, size_t length, bool allow_overlong);

uint16_t utf8_next(const uint8_t **cursor, const uint8_t *end);                // decodes one UTF-16 unit and advances
size_t utf8_decoded_length(const void *bytes, size_t length, bool *is_latin1); // in UTF-16 units; is_latin1 may be null
void utf8_decode_utf16(const void *bytes, size_t length, uint16_t *units);
void utf8_decode_latin1(const void *bytes, size_t length, uint8_t *characters);

// The encoders return the end of what they wrote, and add no NUL.
static inline unsigned utf8_unit_length(uint16_t unit) { return 1u + ((uint16_t)(unit - 1) >= 0x7f) + (unit >= 0x800); }
size_t utf8_length_of_utf16(const uint16_t *units, size_t count);
size_t utf8_length_of_latin1(const uint8_t *characters, size_t count);
char *utf8_encode_utf16(const uint16_t *units, size_t count, char *output);
char *utf8_encode_latin1(const uint8_t *characters, size_t count, char *output);

// Paths, options and tools use standard UTF-8, in which a surrogate pair is one sequence of four bytes.
bool utf8_is_modified(const void *standard, size_t length); // already, as no such sequence can start in it
void utf8_append_modified(Text *modified, const char *standard);
void utf8_make_standard(char *modified); // in place
