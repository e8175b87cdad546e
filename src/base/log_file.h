// A file of the log. A regular one is rotated: when it is full, and at start if it exists, it is renamed to NAME.0,
// NAME.1 and so on. Callers exclude each other.
#pragma once

#include "base/text.h"

// With only a descriptor, it is a stream that is never rotated or closed.
typedef struct LogFile {
    int descriptor;
    char *path;
    uint64_t file_count; // of old files; 0 if it does not rotate
    uint64_t file_size;  // 0 if it rotates only at start
    uint64_t written;
    unsigned next;
} LogFile;

// `options` are the output options of -Xlog, and are overwritten. On false it has appended why.
bool log_file_open(LogFile *file, const char *name, char *options, Text *complaint);
void log_file_write(LogFile *file, const Text *line);
void log_file_close(LogFile *file);
