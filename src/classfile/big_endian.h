// Appending the numbers of a class file.
#pragma once

#include "base/text.h"

static inline void put_u2(Text *text, size_t value) {
    text_append_bytes(text, (uint8_t[]){(uint8_t)(value >> 8), (uint8_t)value}, 2);
}

static inline void put_u4(Text *text, size_t value) {
    put_u2(text, value >> 16);
    put_u2(text, value);
}
