// Memory for metadata, in the low 2 GB. Each loader has an arena, so that its memory can be given back at once.
// Any thread may allocate, in any state: nothing here reaches a safepoint.
#pragma once

#include "model/class.h"

typedef struct MetaspaceArena {
    uint8_t *top;
    uint8_t *end;
    struct MetaspaceChunk *chunks; // newest first
    size_t size;                   // of all the chunks
} MetaspaceArena;

// Also makes the boot loader.
void metaspace_initialize(void);

// Zeroed, 8-aligned and never null. It lives as long as the loader.
void *metaspace_allocate(Loader *loader, size_t size);
#define METASPACE_NEW(loader, type) ((type *)metaspace_allocate(loader, sizeof(type)))
#define METASPACE_NEW_ARRAY(loader, type, count) ((type *)metaspace_allocate(loader, sizeof(type) * (count)))
char *metaspace_duplicate_string(Loader *loader, const char *string); // null gives null

// A zeroed Class in class space.
Class *metaspace_allocate_class(size_t vtable_length);

// Whether another class may be defined. What is left when this is false serves the classes that exist.
bool metaspace_has_room(void);
