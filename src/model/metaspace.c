// Two reservations. Classes lie densely in one, so that a header's index reaches them all; arenas take chunks of the
// other. A block of a mortal realm is rounded up to one of four sizes in each doubling, and when it is freed it serves
// the next request for that size. One mutex guards both spaces and every arena.
#include "model/metaspace.h"

#include "base/fault_injection.h"
#include "base/flags.h"
#include "model/loader.h"
#include "os/mapping.h"
#include "os/sync.h"

#define CLASS_SPACE_START (64 * MEGABYTE) // here a class's index needs no base
#define CLASS_SPACE_SIZE (192 * MEGABYTE)
#define LARGEST_CLASS_SPACE ((size_t)1 << (64 - HEADER_CLASS_SHIFT + CLASS_ALIGNMENT_SHIFT))
#define METASPACE_SIZE (640 * MEGABYTE)
#define POPULATION_STEP (64 * KILOBYTE)
#define SMALLEST_CHUNK KILOBYTE
#define LARGEST_CHUNK (32 * KILOBYTE)
#define SMALLEST_DISCARDED_BLOCK (16 * KILOBYTE)

enum {
    CLASS_ALIGNMENT = 1 << CLASS_ALIGNMENT_SHIFT,
    METADATA_ALIGNMENT = 8,
    SIZES_PER_DOUBLING = 4,
    SIZE_COUNT = 32 * SIZES_PER_DOUBLING,
    RESERVE_FRACTION = 16, // of a reservation, kept from new classes
};

// The start of a chunk of an arena, and of a free block.
typedef struct Block {
    LowPointer next;
    uint32_t size;
} Block;

typedef struct Space {
    uint8_t *start;
    uint8_t *top;
    uint8_t *_Atomic populated;
    uint8_t *touched; // the pages from here to `populated` are yet to be faulted in
    uint8_t *end;
    _Atomic size_t used;
    LowPointer free_blocks[SIZE_COUNT];
} Space;

Realm *_Atomic first_realm;

static Space class_space, metaspace;
static _Atomic size_t mortal_size;
static Mutex lock;

static void space_initialize(Space *space, uint8_t *start, size_t size) {
    if (!start) start = os_reserve_low(size, ACCESS_READ_WRITE);
    if (!start) memory_exhausted(MEMORY_METASPACE, size);
    *space = (Space){.start = start, .top = start, .populated = start, .touched = start, .end = start + size};
}

static void *space_take(Space *space, size_t size) {
    if (size > (size_t)(space->end - space->top)) memory_exhausted(MEMORY_METASPACE, size);
    uint8_t *block = space->top;
    space->top += size;
    if (space->top > space->populated) {
        size_t step = align_up((size_t)(space->top - space->populated), POPULATION_STEP);
        memory_account(MEMORY_METASPACE, (ptrdiff_t)step);
        space->populated = space->populated + step;
    }
    return block;
}

// Faulting in is slow, so it happens outside the lock.
static void unlock_and_populate(Space *space) {
    uint8_t *start = space->touched, *end = space->touched = space->populated;
    mutex_unlock(&lock);
    if (UNLIKELY(start != end)) os_populate(start, (size_t)(end - start));
}

static unsigned doubling_of(size_t size) { return 63 - (unsigned)__builtin_clzll(size); }
static size_t size_step(size_t size) { return ((size_t)1 << doubling_of(size)) / SIZES_PER_DOUBLING; }

static size_t block_size(const Realm *realm, size_t size) {
    return realm->is_mortal ? align_up(size, MAXIMUM(size_step(size), CLASS_ALIGNMENT)) : size;
}

static LowPointer *free_list(Space *space, size_t size) {
    return &space->free_blocks[doubling_of(size) * SIZES_PER_DOUBLING + size / size_step(size) % SIZES_PER_DOUBLING];
}

static void *allocate_block(Space *space, const Realm *realm, size_t size) {
    space->used += size;
    if (!realm->is_mortal) return space_take(space, size);
    mortal_size += size;
    LowPointer *list = free_list(space, size);
    Block *block = from_low(*list);
    if (!block) return space_take(space, size);
    *list = block->next;
    return memset(block, 0, size);
}

static void free_block(Space *space, void *start, size_t size) {
    space->used -= size;
    mortal_size -= size;
    if (DEBUG_BUILD) memset(start, 0xdd, size);
    if (size >= SMALLEST_DISCARDED_BLOCK) {
        uintptr_t first_page = align_up((uintptr_t)start + sizeof(Block), OS_PAGE_SIZE);
        os_discard((void *)first_page, align_down((uintptr_t)start + size, OS_PAGE_SIZE) - first_page);
    }
    LowPointer *list = free_list(space, size);
    ((Block *)start)->next = *list;
    *list = to_low(start);
}

static Block *add_chunk(Realm *realm, size_t least_size) {
    size_t size = block_size(realm, least_size);
    Block *chunk = allocate_block(&metaspace, realm, size);
    *chunk = (Block){realm->chunks, (uint32_t)size};
    realm->chunks = to_low(chunk);
    realm->size += (uint32_t)size;
    return chunk;
}

// Chunks grow with the arena, which bounds what a small realm wastes. Of a new chunk and the current one, that with
// more room left stays in use.
static void *allocate_in_new_chunk(Realm *realm, size_t size) {
    size_t usual_size = align_up(MINIMUM(SMALLEST_CHUNK + realm->size / 4, LARGEST_CHUNK), METADATA_ALIGNMENT);
    Block *chunk = add_chunk(realm, size > usual_size / 4 ? sizeof(Block) + size : usual_size);
    uint8_t *top = (uint8_t *)(chunk + 1) + size, *end = (uint8_t *)chunk + chunk->size;
    if (end - top > realm->end - realm->top) {
        realm->top = top;
        realm->end = end;
    }
    return chunk + 1;
}

void *metaspace_allocate(Realm *realm, size_t size) {
    if (fault_strikes(FAULT_METASPACE)) memory_exhausted(MEMORY_METASPACE, size);
    size = align_up(size, METADATA_ALIGNMENT);
    mutex_lock(&lock);
    void *block = realm->top;
    if (LIKELY(size < (size_t)(realm->end - realm->top)))
        realm->top += size;
    else
        block = allocate_in_new_chunk(realm, size);
    unlock_and_populate(&metaspace);
    return block;
}

char *metaspace_duplicate_string(Realm *realm, const char *string) {
    return string ? strcpy(metaspace_allocate(realm, strlen(string) + 1), string) : NULL;
}

void low_list_add(_Atomic LowPointer *list, Realm *realm, const void *item) {
    LowList *node = METASPACE_NEW(realm, LowList);
    *node = (LowList){to_low(item), *list};
    while (!atomic_compare_exchange_weak(list, &node->next, to_low(node))) continue;
}

static size_t class_size(const Realm *realm, uint32_t vtable_length) {
    return block_size(realm, align_up(offsetof(Class, vtable) + vtable_length * sizeof(LowPointer), CLASS_ALIGNMENT));
}

Class *metaspace_allocate_class(Realm *realm, uint32_t vtable_length) {
    if (fault_strikes(FAULT_METASPACE)) memory_exhausted(MEMORY_METASPACE, sizeof(Class));
    mutex_lock(&lock);
    Class *class = allocate_block(&class_space, realm, class_size(realm, vtable_length));
    unlock_and_populate(&class_space);
    class->realm = realm;
    class->vtable_length = vtable_length;
    return class;
}

void metaspace_free_class(Class *class) {
    if (!class->realm->is_mortal) return;
    mutex_lock(&lock);
    free_block(&class_space, class, class_size(class->realm, class->vtable_length));
    mutex_unlock(&lock);
}

Realm *realm_create(Loader *loader, bool is_mortal) {
    Realm prototype = {
        .loader = loader, .is_mortal = is_mortal, .is_pinned = is_mortal, .is_reached = true, .next = first_realm};
    Realm *realm = METASPACE_NEW(&prototype, Realm); // it lies in its own arena
    *realm = prototype;
    while (!atomic_compare_exchange_weak(&first_realm, &realm->next, realm)) continue;
    return realm;
}

void realm_free(Realm *realm) {
    symbol_owner_release(&realm->symbols);
    for (Class *class = realm->newest_class, *next; class; class = next) {
        next = class->next_in_realm;
        metaspace_free_class(class);
    }
    mutex_lock(&lock);
    for (Block *chunk = from_low(realm->chunks), *next; chunk; chunk = next) {
        next = from_low(chunk->next);
        free_block(&metaspace, chunk, chunk->size);
    }
    mutex_unlock(&lock);
}

static Usage usage_of(const Space *space) {
    size_t committed = (size_t)(space->populated - space->start);
    return (Usage){space->used, committed, (size_t)(space->end - space->start)};
}

bool metaspace_contains(const void *start, size_t size) {
    return (const uint8_t *)start >= metaspace.start && (const uint8_t *)start + size <= metaspace.top;
}

static Usage class_space_usage(void) { return usage_of(&class_space); }

// Of all metadata: class space and copied class files included.
static Usage metaspace_usage(void) {
    Usage classes = usage_of(&class_space), rest = usage_of(&metaspace);
    size_t files = memory_used(MEMORY_CLASS_FILES);
    return (Usage){classes.used + rest.used + files, classes.committed + rest.committed + files,
                   classes.maximum + rest.maximum + files};
}

size_t realm_metadata_size(const Realm *realm) {
    size_t size = realm->size;
    for (const Class *class = realm->newest_class; class; class = class->next_in_realm) {
        size += class_size(realm, class->vtable_length);
        if (class->file && !(class->flags & CLASS_TRUSTED)) size += class->file->size;
    }
    return size;
}

size_t metaspace_mortal_size(void) { return mortal_size; }

// Free blocks fit only requests of their size, so they count for half.
static bool is_nearly_full(Usage usage) {
    size_t limit = usage.maximum - usage.maximum / RESERVE_FRACTION;
    return usage.committed > limit &&
           (usage.used > limit / 2 || usage.committed > usage.maximum - usage.maximum / RESERVE_FRACTION / 2);
}

const char *metaspace_exhausted_area(bool may_exceed_flags) {
    if (fault_strikes(FAULT_ADMISSION)) return "Metaspace";
    Usage classes = class_space_usage();
    if (is_nearly_full(classes) || (!may_exceed_flags && classes.used > flags.CompressedClassSpaceSize))
        return "Compressed class space";
    bool is_over_flag = !may_exceed_flags && metaspace_usage().used > flags.MaxMetaspaceSize;
    return is_over_flag || is_nearly_full(usage_of(&metaspace)) ? "Metaspace" : NULL;
}

void metaspace_initialize(void) {
    statistics.measure[POOL_METASPACE] = metaspace_usage;
    statistics.measure[POOL_CLASS_SPACE] = class_space_usage;
    size_t size = MINIMUM(align_up(flags.CompressedClassSpaceSize, MEGABYTE), LARGEST_CLASS_SPACE);
    uint8_t *preferred = NULL;
    if (size <= CLASS_SPACE_SIZE) {
        size = CLASS_SPACE_SIZE;
        preferred =
            os_reserve_within(CLASS_SPACE_START, CLASS_SPACE_START + size, size, OS_PAGE_SIZE, ACCESS_READ_WRITE);
    }
    space_initialize(&class_space, preferred, size);
    space_initialize(&metaspace, NULL, METASPACE_SIZE);
    if (!preferred) object_model.class_space_base = (uintptr_t)space_take(&class_space, CLASS_ALIGNMENT); // index 0
    boot_loader = loader_create(LOADER_BOOT, NULL, "'bootstrap'");
    java_base = module_create(boot_loader, SYMBOL("java.base"));
}
