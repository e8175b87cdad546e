// A graph of instances of boot classes, written as bytes and made again in a later run with the same object layout.
//
// Identity survives: an object keeps its hash, an interned string is interned again, and an object that a constant
// static field holds is not copied but fetched from that field.
#pragma once

#include "cache/record_stream.h"
#include "runtime/thread.h"

typedef struct ArchivePlan {
    Object *const *roots; // distinct, and copied whatever else holds them
    uint32_t root_count;
    const Field *const *dropped; // reference fields that come back null
    size_t dropped_count;
} ArchivePlan;

// Appends to `record`, and reaches no safepoint. Gives the class of an object that cannot be archived, or null.
const Class *object_archive_write(Text *record, const ArchivePlan *plan);

// Gives an Object[] that starts with the roots, or null, perhaps with an exception pending. It initialises the classes
// from whose static fields it fetches. The caller puts the roots in place and then calls object_archive_activate,
// before any other use of the objects.
Object *object_archive_read(Thread *thread, RecordCursor *cursor);
// Initialises the objects' classes. `start` is where reading began.
bool object_archive_activate(Thread *thread, RecordCursor start);
