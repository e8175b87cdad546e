#include "base/common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fatal_at(const char *file, int line, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "Internal error in the Bromo VM at %s:%d: %s\n", file, line, message);
    abort();
}
