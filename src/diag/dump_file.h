// A large file that is written once from start to end, perhaps through gzip. A thread of its own compresses and writes
// one buffer while the caller fills the other. Nothing here reaches a safepoint.
#pragma once

#include "base/common.h"

enum { DUMP_BUFFER_SIZE = 1 << 20 };

typedef struct DumpFile DumpFile;

// It is readable by its owner only. A gzip level of 0 is none. Null, with errno set, on failure.
DumpFile *dump_file_create(const char *path, bool overwrites, int gzip_level);
// Takes `size` bytes from the buffer that it gave last, and gives an empty one. The first call has a size of 0.
uint8_t *dump_file_exchange(DumpFile *file, size_t size);
bool dump_file_has_failed(const DumpFile *file); // what it is given from then on is dropped
// Gives the size of the file, or -1 with errno set.
int64_t dump_file_close(DumpFile *file);
