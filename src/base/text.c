#include "base/text.h"

#include "base/memory.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// Makes room for `more` bytes and a NUL.
static void reserve(Text *text, size_t more) {
    if (text->length + more < text->capacity) return;
    text->capacity = MAXIMUM(text->length + more + 1, MAXIMUM(2 * text->capacity, 120));
    text->bytes = memory_reallocate(MEMORY_OTHER, text->bytes, text->capacity);
}

void text_append_bytes(Text *text, const void *bytes, size_t length) {
    reserve(text, length);
    if (length) memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_append(Text *text, const char *string) { text_append_bytes(text, string, strlen(string)); }
void text_append_char(Text *text, char character) { text_append_bytes(text, &character, 1); }

static PRINTF_LIKE(2, 0) void format_by_library(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    reserve(text, 0);
    size_t room = text->capacity - text->length;
    int length = vsnprintf(text->bytes + text->length, room, format, arguments);
    CHECK(length >= 0);
    if ((size_t)length >= room) {
        reserve(text, (size_t)length);
        vsnprintf(text->bytes + text->length, (size_t)length + 1, format, again);
    }
    va_end(again);
    text->length += (size_t)length;
}

static void append_decimal(Text *text, int number) {
    char digits[sizeof "-2147483648"], *end = digits + sizeof digits, *start = end;
    unsigned rest = number < 0 ? -(unsigned)number : (unsigned)number;
    do *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0) *--start = '-';
    text_append_bytes(text, start, (size_t)(end - start));
}

// The messages of exceptions need only %s, %.*s and %d, and the C library takes longer over those than the rest of a
// throw. It gets whatever is left from the first other conversion on.
void text_format_list(Text *text, const char *format, va_list arguments) {
    for (;;) {
        const char *mark = strchrnul(format, '%');
        text_append_bytes(text, format, (size_t)(mark - format));
        if (!*mark) return;
        format = mark + 2;
        if (mark[1] == 's') {
            const char *string = va_arg(arguments, const char *);
            text_append(text, string ? string : "(null)");
        } else if (mark[1] == 'd') {
            append_decimal(text, va_arg(arguments, int));
        } else if (strncmp(mark, "%.*s", 4) == 0) {
            size_t most = (size_t)va_arg(arguments, int);
            const char *string = va_arg(arguments, const char *);
            text_append_bytes(text, string, string ? strnlen(string, most) : 0);
            format += 2;
        } else {
            return format_by_library(text, mark, arguments);
        }
    }
}

void text_format(Text *text, const char *format, ...) { TEXT_FORMAT_ARGUMENTS(text, format); }

void text_append_time(Text *text, const char *format, const struct tm *fields) {
    char buffer[64];
    text_append_bytes(text, buffer, strftime(buffer, sizeof buffer, format, fields));
}

bool text_refuse(Text *complaint, const char *format, ...) {
    TEXT_FORMAT_ARGUMENTS(complaint, format);
    return false;
}

void text_write(const Text *text, int file) {
    for (size_t done = 0; done < text->length;) {
        ssize_t count = write(file, text->bytes + done, text->length - done);
        if (count < 0 && errno != EINTR) return;
        done += (size_t)MAXIMUM(count, 0);
    }
}

bool text_append_file(Text *text, const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    char buffer[4096];
    ssize_t count;
    while ((count = read(file, buffer, sizeof buffer)) > 0) text_append_bytes(text, buffer, (size_t)count);
    close(file);
    return count == 0;
}

void text_replace(Text *text, size_t start, char from, char to) {
    if (start >= text->length) return;
    for (char *at = text->bytes + start, *end = text->bytes + text->length; at < end; at++)
        *at = *at == from ? to : *at;
}

void text_truncate(Text *text, size_t length) {
    if (length >= text->length) return;
    text->length = length;
    text->bytes[length] = '\0';
}

void text_free(Text *text) {
    memory_free(MEMORY_OTHER, text->bytes);
    *text = (Text){0};
}

bool list_contains(const char *list, const char *item) {
    for (size_t length;; list += length + 1) {
        length = strcspn(list, ",");
        if (length == strlen(item) && memcmp(list, item, length) == 0) return true;
        if (!list[length]) return false;
    }
}
