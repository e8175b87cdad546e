// Heap dumps in the HPROF 1.0.2 format. A dump follows a full collection, and the world is stopped while it is written.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

// Appends a line that says how it went. A file that could not be completed is removed.
bool heap_dump(Thread *thread, const char *path, bool overwrites, int gzip_level, Text *report);

// -XX:+HeapDumpOnOutOfMemoryError. Only the first call dumps, and others wait for it.
void heap_dump_for_out_of_memory(Thread *thread, const char *message);
