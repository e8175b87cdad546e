// Bump allocation of blocks that die together. An arena belongs to one thread at a time.
// Make one with `Arena arena = {.category = MEMORY_COMPILER};`. It takes no memory until it is used.
#pragma once

#include "base/memory.h"

typedef struct Arena {
    uint8_t *top;
    uint8_t *end;
    struct ArenaChunk *chunks; // newest first
    MemoryCategory category;
} Arena;

enum { ARENA_ALIGNMENT = 8 };

void *arena_allocate_slowly(Arena *arena, size_t size);

// Never null, even for size 0.
static inline void *arena_allocate_uninitialized(Arena *arena, size_t size) {
    size_t padded = align_up(size, ARENA_ALIGNMENT);
    if (UNLIKELY(padded >= (size_t)(arena->end - arena->top))) return arena_allocate_slowly(arena, size);
    arena->top += padded;
    return arena->top - padded;
}

// Zeroed.
static inline void *arena_allocate(Arena *arena, size_t size) {
    return __builtin_memset(arena_allocate_uninitialized(arena, size), 0, size);
}
#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, sizeof(type)))
#define ARENA_NEW_ARRAY(arena, type, count) ((type *)arena_allocate(arena, sizeof(type) * (count)))

void *arena_duplicate(Arena *arena, const void *bytes, size_t size);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

// arena_release frees what was allocated since the mark.
typedef Arena ArenaMark;
static inline ArenaMark arena_mark(const Arena *arena) { return *arena; }
void arena_release(Arena *arena, ArenaMark mark);

size_t arena_size(const Arena *arena); // the memory that it holds

void arena_free(Arena *arena); // frees everything; the arena can be used again
