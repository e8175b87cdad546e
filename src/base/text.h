// A growable string in the C heap. A zeroed Text is empty.
#pragma once

#include "base/common.h"
#include <stdarg.h>

typedef struct Text {
    char *bytes; // ends in NUL; null until something is appended
    size_t length;
    size_t capacity;
} Text;

void text_append(Text *text, const char *string);
void text_append_bytes(Text *text, const void *bytes, size_t length);
void text_append_char(Text *text, char character);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2, 3); // appends
void text_format_list(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
bool text_append_file(Text *text, const char *path);             // false if it cannot be read
void text_replace(Text *text, size_t start, char from, char to); // each `from` at or after `start`
struct tm;
void text_append_time(Text *text, const char *format, const struct tm *fields); // as strftime
bool text_refuse(Text *complaint, const char *format, ...) PRINTF_LIKE(2, 3);   // appends, and gives false
void text_write(const Text *text, int file);                                    // all of it, unless there is an error
void text_truncate(Text *text, size_t length);
void text_free(Text *text); // leaves it empty

static inline const char *text_string(const Text *text) { return text->bytes ? text->bytes : ""; }

bool list_contains(const char *list, const char *item); // the items of the list are separated by commas

// Declares an empty Text that is freed at the end of its scope.
#define SCOPED_TEXT(name) __attribute__((cleanup(text_free))) Text name = {0}

// In a function whose last named parameter is `format`: appends its formatted arguments.
#define TEXT_FORMAT_ARGUMENTS(text, format)               \
    ({                                                    \
        va_list format_arguments;                         \
        va_start(format_arguments, format);               \
        text_format_list(text, format, format_arguments); \
        va_end(format_arguments);                         \
    })
