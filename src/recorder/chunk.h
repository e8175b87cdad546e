// Where the buffer goes: into the file of a chunk, or without one into a ring in memory. Each of these that takes a
// Thread reaches a safepoint.
#pragma once

#include "runtime/thread.h"

// Ticks are nanoseconds since the VM started.
int64_t ticks_at(int64_t monotonic_nanoseconds);

void chunk_begin_recording(Thread *thread);
void chunk_end_recording(Thread *thread);
// Ends the current chunk, and begins one in that file. Null goes on in memory. What memory holds goes into the next
// file.
void chunk_set_output(Thread *thread, const char *path);
void chunk_set_metadata(Thread *thread, Handle bytes); // the class library's description of all types
void chunk_mark_final(Thread *thread);                 // streams end with the current chunk

void chunk_flush(Thread *thread); // makes all that has been recorded visible to streams
void chunk_drain(Thread *thread); // empties the buffer if it is filling up
enum { DRAINED_SIZE = 256 * KILOBYTE };

void chunk_set_rotation_size(size_t size);
bool chunk_is_due_for_rotation(void);
int64_t chunk_start_nanoseconds(void); // since 1970
