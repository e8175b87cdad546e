// Two reservations, each handed out from its start. Classes lie densely in one, so that a header's index reaches them
// all; arenas take chunks of the other. One mutex guards both, and every arena.
#include "model/metaspace.h"

#include "model/loader.h"
#include "os/mapping.h"
#include "os/sync.h"

#define CLASS_SPACE_START (64 * MEGABYTE) // here a class's index needs no base
#define CLASS_SPACE_SIZE (192 * MEGABYTE)
#define METASPACE_SIZE (640 * MEGABYTE)
#define RESERVE_SIZE (32 * MEGABYTE)
#define POPULATION_STEP (64 * KILOBYTE)
#define SMALLEST_CHUNK KILOBYTE
#define LARGEST_CHUNK (32 * KILOBYTE)

enum { CLASS_ALIGNMENT = 1 << CLASS_ALIGNMENT_SHIFT, METADATA_ALIGNMENT = 8 };

typedef struct Space {
    uint8_t *top;
    uint8_t *populated;
    uint8_t *end;
} Space;

typedef struct MetaspaceChunk {
    LowPointer next;
    uint32_t size;
} MetaspaceChunk;

static Space class_space, metaspace;
static Mutex lock;

static Space space_at(uint8_t *start, size_t size) {
    if (!start) start = os_reserve_low(size, ACCESS_READ_WRITE);
    if (!start) memory_exhausted(MEMORY_METASPACE, size);
    return (Space){start, start, start + size};
}

static size_t space_room(const Space *space) { return (size_t)(space->end - space->top); }

static void *space_take(Space *space, size_t size) {
    if (size > space_room(space)) memory_exhausted(MEMORY_METASPACE, size);
    uint8_t *block = space->top;
    space->top += size;
    if (space->top > space->populated) {
        size_t step = align_up((size_t)(space->top - space->populated), POPULATION_STEP);
        os_populate(space->populated, step);
        memory_account(MEMORY_METASPACE, (ptrdiff_t)step);
        space->populated += step;
    }
    return block;
}

static uint8_t *add_chunk(MetaspaceArena *arena, size_t room) {
    size_t size = sizeof(MetaspaceChunk) + room;
    MetaspaceChunk *chunk = space_take(&metaspace, size);
    *chunk = (MetaspaceChunk){to_low(arena->chunks), (uint32_t)size};
    arena->chunks = chunk;
    arena->size += size;
    return (uint8_t *)(chunk + 1);
}

// Chunks grow with the arena, which bounds what a small loader wastes. A large block gets a chunk of its own, so that
// the rest of the current one stays in use.
static void *allocate_in_new_chunk(MetaspaceArena *arena, size_t size) {
    size_t room = align_up(MINIMUM(SMALLEST_CHUNK + arena->size / 4, LARGEST_CHUNK), METADATA_ALIGNMENT);
    if (size > room / 4) return add_chunk(arena, size);
    uint8_t *block = add_chunk(arena, room);
    arena->top = block + size;
    arena->end = block + room;
    return block;
}

void *metaspace_allocate(Loader *loader, size_t size) {
    MetaspaceArena *arena = &loader->arena;
    size = align_up(size, METADATA_ALIGNMENT);
    mutex_lock(&lock);
    void *block = arena->top;
    if (LIKELY(size < (size_t)(arena->end - arena->top)))
        arena->top += size;
    else
        block = allocate_in_new_chunk(arena, size);
    mutex_unlock(&lock);
    return block;
}

char *metaspace_duplicate_string(Loader *loader, const char *string) {
    return string ? strcpy(metaspace_allocate(loader, strlen(string) + 1), string) : NULL;
}

Class *metaspace_allocate_class(size_t vtable_length) {
    size_t size = align_up(offsetof(Class, vtable) + vtable_length * sizeof(LowPointer), CLASS_ALIGNMENT);
    mutex_lock(&lock);
    Class *class = space_take(&class_space, size);
    mutex_unlock(&lock);
    return class;
}

bool metaspace_has_room(void) {
    mutex_lock(&lock);
    bool has_room = space_room(&metaspace) > RESERVE_SIZE && space_room(&class_space) > MEGABYTE;
    mutex_unlock(&lock);
    return has_room;
}

void metaspace_initialize(void) {
    uint8_t *preferred = os_reserve_within(CLASS_SPACE_START, CLASS_SPACE_START + CLASS_SPACE_SIZE, CLASS_SPACE_SIZE,
                                           OS_PAGE_SIZE, ACCESS_READ_WRITE);
    class_space = space_at(preferred, CLASS_SPACE_SIZE);
    metaspace = space_at(NULL, METASPACE_SIZE);
    if (!preferred) object_model.class_space_base = (uintptr_t)space_take(&class_space, CLASS_ALIGNMENT); // index 0
    boot_loader = loader_create(LOADER_BOOT, NULL, "'bootstrap'");
    java_base = module_create(boot_loader, SYMBOL("java.base"));
}
