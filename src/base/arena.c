#include "base/arena.h"

#include "base/fault_injection.h"
#include "base/text.h"
#include <string.h>

typedef struct ArenaChunk {
    struct ArenaChunk *older;
    size_t total;  // its size and that of all older ones
    uint32_t step; // the size of an ordinary chunk when this one was made
    _Alignas(ARENA_ALIGNMENT) uint8_t bytes[];
} ArenaChunk;

// Chunks double in size, and stay below the size at which malloc maps and unmaps each block. Huge pages would save a
// large compilation a tenth at best, and double its time where a hypervisor must first supply them.
enum { FIRST_CHUNK_SIZE = 2 * KILOBYTE, LARGEST_CHUNK_SIZE = 64 * KILOBYTE };

// Under AddressSanitizer each block is a chunk of its exact size, so that an overflow into the next one is seen.
// So it is while faults are injected, so that any of them can fail.
#ifdef BROMO_SANITIZE
enum { EVERY_BLOCK_ALONE = true };
#else
enum { EVERY_BLOCK_ALONE = false };
#endif

size_t arena_size(const Arena *arena) { return arena->chunks ? arena->chunks->total : 0; }

void *arena_allocate_slowly(Arena *arena, size_t size) {
    size_t step = arena->chunks ? MINIMUM(2 * arena->chunks->step, LARGEST_CHUNK_SIZE) : FIRST_CHUNK_SIZE;
    // A large block gets a chunk to itself, and what is left of the current chunk stays in use.
    bool alone = EVERY_BLOCK_ALONE || faults_are_injected() || size > step / 4;
    ArenaChunk *chunk = memory_allocate(arena->category, sizeof(ArenaChunk) + (alone ? size : step));
    *chunk = (ArenaChunk){arena->chunks, arena_size(arena) + (alone ? size : step), (uint32_t)step};
    arena->chunks = chunk;
    if (!alone) {
        arena->top = chunk->bytes + align_up(size, ARENA_ALIGNMENT);
        arena->end = chunk->bytes + step;
    }
    return chunk->bytes;
}

void *arena_duplicate(Arena *arena, const void *bytes, size_t size) {
    void *copy = arena_allocate_uninitialized(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
    SCOPED_TEXT(text);
    TEXT_FORMAT_ARGUMENTS(&text, format);
    return arena_duplicate(arena, text_string(&text), text.length + 1);
}

void arena_release(Arena *arena, ArenaMark mark) {
    for (ArenaChunk *chunk = arena->chunks, *older; chunk != mark.chunks; chunk = older) {
        older = chunk->older;
        memory_free(arena->category, chunk);
    }
    *arena = mark;
}

void arena_free(Arena *arena) { arena_release(arena, (ArenaMark){.category = arena->category}); }
