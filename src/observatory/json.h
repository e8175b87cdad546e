// The page's data is JSON inside a script element. Strings are written in ASCII without any character that HTML gives a
// meaning, so nothing from the program can end that element. Each function first writes the comma that is due.
#pragma once

#include "base/text.h"
#include "classfile/class_file.h"
#include "runtime/strings.h"

void json_put(Text *json, const char *format, ...) PRINTF_LIKE(2, 3); // anything but text from the program
void json_utf8(Text *json, Utf8 text);                                // standard or modified
void json_string(Text *json, const char *string);                     // null gives null
void json_java_string(Text *json, StringView view, int32_t limit);    // its first characters
void json_time(Text *json, int64_t monotonic_nanoseconds);            // as microseconds since the VM started
void json_list(Text *json, const char *key, const Text *items);
