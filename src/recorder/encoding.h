// The values of a recording's file. An integer takes seven bits from each byte, the lowest first, and all eight from
// the ninth. What has a fixed width is big-endian.
#pragma once

#include "base/text.h"
#include "model/object.h"

void put_number(Text *text, uint64_t number);
void put_fixed(Text *text, uint64_t bits, size_t size);
void put_string(Text *text, const char *string); // modified UTF-8, or null
void put_java_string(Text *text, const Object *string);

// An event starts with its size, which counts itself. `start` is the length of the text before the first call.
void put_size_placeholder(Text *text);
void fill_in_size(Text *text, size_t start);
