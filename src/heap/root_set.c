// Slots come in aligned chunks from one reservation. A free slot holds null. A chunk that holds a young object is on
// the remembered list, which is all that a young collection looks at. A chunk stays with its set for good.
#include "heap/root_set.h"

#include "heap/regions.h"
#include "heap/tracing.h"
#include "os/mapping.h"

enum { CHUNK_SIZE = 1024, CHUNK_SLOTS = 122, SPACE_SIZE = 160 * MEGABYTE };
enum { CLASSES_SHARE = 152 * MEGABYTE, PROGRAM_SHARE = 136 * MEGABYTE };

typedef struct RootChunk {
    RootSet *set;
    struct RootChunk *next_open;
    struct RootChunk *next_remembered;
    uint64_t allocated[2];
    uint32_t count;
    _Atomic bool remembered;
    Object *slots[CHUNK_SLOTS];
} RootChunk;
_Static_assert(sizeof(RootChunk) == CHUNK_SIZE, "a slot finds its chunk by alignment");

RootSet vm_roots = {.name = "VM"};

static Mutex space_lock;
static RootChunk *space;
static _Atomic size_t chunk_count;
static RootChunk *_Atomic remembered_chunks;
static RootSet *sets_to_sweep;

static RootChunk *chunk_of(const void *slot) { return (RootChunk *)align_down((uintptr_t)slot, CHUNK_SIZE); }

static RootChunk *make_chunk(RootSet *set) {
    mutex_lock(&space_lock);
    if (!space) space = os_reserve_low(SPACE_SIZE, ACCESS_READ_WRITE);
    if (!space || chunk_count == SPACE_SIZE / CHUNK_SIZE) memory_exhausted(MEMORY_COLLECTOR, CHUNK_SIZE);
    RootChunk *chunk = &space[chunk_count];
    chunk->set = set;
    chunk_count++;
    mutex_unlock(&space_lock);
    memory_account(MEMORY_COLLECTOR, CHUNK_SIZE);
    return chunk;
}

static void remember(RootChunk *chunk) {
    if (atomic_load_explicit(&chunk->remembered, memory_order_relaxed) || atomic_exchange(&chunk->remembered, true))
        return;
    chunk->next_remembered = atomic_exchange(&remembered_chunks, chunk); // only a collection follows the list
}

void root_store(Handle slot, Object *object) {
    __atomic_store_n(slot, object, __ATOMIC_RELEASE);
    if (is_young(object)) remember(chunk_of(slot));
}

Object *root_compare_and_exchange(Handle slot, Object *expected, Object *object) {
    if (__atomic_compare_exchange_n(slot, &expected, object, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) &&
        is_young(object))
        remember(chunk_of(slot));
    return expected;
}

Object *root_load_weak(Handle slot) { return barrier_after_weak_load(slot, __atomic_load_n(slot, __ATOMIC_ACQUIRE)); }

Handle root_allocate(RootSet *set, Object *object) {
    mutex_lock(&set->lock);
    if (!set->open_chunks) set->open_chunks = make_chunk(set);
    RootChunk *chunk = set->open_chunks;
    unsigned word = chunk->allocated[0] == UINT64_MAX, bit = (unsigned)__builtin_ctzll(~chunk->allocated[word]);
    chunk->allocated[word] |= UINT64_C(1) << bit;
    if (++chunk->count == CHUNK_SLOTS) set->open_chunks = chunk->next_open;
    mutex_unlock(&set->lock);
    Handle slot = &chunk->slots[64 * word + bit];
    root_store(slot, object);
    return slot;
}

bool root_set_has_room(const RootSet *set) {
    size_t share = set->is_jni || set->weak ? PROGRAM_SHARE : CLASSES_SHARE;
    return chunk_count < share / CHUNK_SIZE || __atomic_load_n(&set->open_chunks, __ATOMIC_RELAXED);
}

void root_free(Handle slot) {
    RootSet *set = root_set_of(slot);
    CHECK(set);
    RootChunk *chunk = chunk_of(slot);
    size_t index = (size_t)(slot - chunk->slots);
    root_store(slot, NULL);
    mutex_lock(&set->lock);
    chunk->allocated[index / 64] &= ~(UINT64_C(1) << index % 64);
    if (chunk->count-- == CHUNK_SLOTS) {
        chunk->next_open = set->open_chunks;
        set->open_chunks = chunk;
    }
    mutex_unlock(&set->lock);
}

RootSet *root_set_of(const void *address) {
    size_t size = chunk_count * CHUNK_SIZE;
    if ((uintptr_t)address - (uintptr_t)space >= size || (uintptr_t)address % sizeof(Object *)) return NULL;
    RootChunk *chunk = chunk_of(address);
    size_t index = (size_t)((Object *const *)address - chunk->slots);
    return index < CHUNK_SLOTS && chunk->allocated[index / 64] >> index % 64 & 1 ? chunk->set : NULL;
}

bool root_is_remembered(Handle slot) { return !root_set_of(slot) || chunk_of(slot)->remembered; }

static RootChunk *next_chunk(RootChunk *previous, bool young_only) {
    if (young_only) return previous ? previous->next_remembered : remembered_chunks;
    RootChunk *next = previous ? previous + 1 : space;
    return next < space + chunk_count ? next : NULL;
}

static bool is_weak(const RootSet *set, bool young_only) { return set->weak || (set->conditional && !young_only); }

void root_sets_visit(RootVisitor *visitor, bool weak, bool young_only) {
    for (RootChunk *chunk = NULL; (chunk = next_chunk(chunk, young_only));)
        if (is_weak(chunk->set, young_only) == weak)
            for (size_t i = 0; i < CHUNK_SLOTS; i++) visit_root(visitor, &chunk->slots[i]);
}

void root_set_visit(const RootSet *set, RootVisitor *visitor) {
    for (RootChunk *chunk = NULL; (chunk = next_chunk(chunk, false));)
        for (size_t i = 0; chunk->set == set && i < CHUNK_SLOTS; i++) visit_root(visitor, &chunk->slots[i]);
}

void root_sets_clear_weak(const Tracer *tracer, bool young_only) {
    for (RootChunk *chunk = NULL; (chunk = next_chunk(chunk, young_only));) {
        RootSet *set = chunk->set;
        if (!is_weak(set, young_only)) continue;
        for (Handle slot = chunk->slots; slot < chunk->slots + CHUNK_SLOTS; slot++) {
            if (!*slot || (*slot = tracer->survivor(*slot)) || set->cleared++) continue;
            RootSet **link = &sets_to_sweep;
            while (set->conditional && *link) link = &(*link)->next;
            set->next = *link;
            *link = set;
        }
    }
}

static void remember_if_young(RootChunk *chunk) {
    for (size_t i = 0; i < CHUNK_SLOTS && !chunk->remembered; i++)
        if (is_young(chunk->slots[i])) remember(chunk);
}

void root_sets_remember_young(void) {
    for (RootChunk *chunk = NULL; (chunk = next_chunk(chunk, false));) remember_if_young(chunk);
}

void root_sets_finish_collection(void) {
    for (RootChunk *chunk = atomic_exchange(&remembered_chunks, NULL), *next; chunk; chunk = next) {
        next = chunk->next_remembered;
        atomic_store_explicit(&chunk->remembered, false, memory_order_relaxed);
        remember_if_young(chunk);
    }
    for (; sets_to_sweep; sets_to_sweep = sets_to_sweep->next) {
        if (sets_to_sweep->sweep) sets_to_sweep->sweep(sets_to_sweep->cleared);
        sets_to_sweep->cleared = 0;
    }
}
