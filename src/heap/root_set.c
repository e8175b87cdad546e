// Slots come in aligned chunks from one reservation. A free slot holds null. A chunk that holds a young object is on
// the remembered list, which is all that a young collection looks at. A chunk stays with its set for good.
#include "heap/root_set.h"

#include "base/fault_injection.h"
#include "heap/regions.h"
#include "heap/tracing.h"
#include "os/mapping.h"

enum { CHUNK_SIZE = 1024, CHUNK_SLOTS = 122, SPACE_SIZE = 160 * MEGABYTE };
enum { CLASSES_SHARE = 152 * MEGABYTE, PROGRAM_SHARE = 136 * MEGABYTE };

typedef struct RootChunk {
    RootSet *set;
    struct RootChunk *next_open;
    struct RootChunk *next_remembered;
    _Atomic uint64_t allocated[2]; // written under the set's lock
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

void roots_initialize(void) { space = os_reserve_low(SPACE_SIZE, ACCESS_READ_WRITE); }

static RootChunk *chunk_of(const void *slot) { return (RootChunk *)align_down((uintptr_t)slot, CHUNK_SIZE); }

static RootChunk *make_chunk(RootSet *set) {
    mutex_lock(&space_lock);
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
    chunk->next_remembered = remembered_chunks;
    while (!atomic_compare_exchange_weak(&remembered_chunks, &chunk->next_remembered, chunk)) continue;
}

// A strong slot is part of a concurrent marking's snapshot. Its new object may come from a class that nothing reaches.
static void before_store(Handle slot, Object *object) {
    if (!barrier_is_active(BARRIER_MARKING) || chunk_of(slot)->set->weak) return;
    barrier_log(__atomic_load_n(slot, __ATOMIC_ACQUIRE));
    barrier_log(object);
}

// A concurrent review forgets a chunk, or proposes a region, and then reads the slots.
static void after_store(Handle slot, Object *object) {
    if (!object) return;
    bool is_candidate = false;
    if (barrier_layout.is_concurrent) {
        atomic_thread_fence(memory_order_seq_cst);
        is_candidate = barrier_layout.region_fates[(uintptr_t)object >> REGION_SHIFT] == FATE_CANDIDATE;
    }
    if (is_candidate || state_is_young(changing_state_at(object))) remember(chunk_of(slot));
}

void root_store(Handle slot, Object *object) {
    before_store(slot, object);
    __atomic_store_n(slot, object, __ATOMIC_RELEASE);
    after_store(slot, object);
}

Object *root_compare_and_exchange(Handle slot, Object *expected, Object *object) {
    before_store(slot, object);
    for (;;) {
        Object *seen = expected;
        if (__atomic_compare_exchange_n(slot, &seen, object, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
            after_store(slot, object);
            return expected;
        }
        if (chunk_of(slot)->set->weak) seen = root_load_weak(slot);
        if (seen != expected) return seen;
    }
}

// The slot is cleared at once, or its object could be revived after null was seen.
static inline Object *load_through(Handle slot, Object *(*barrier)(Object *object, const void *slot)) {
    Object *object = __atomic_load_n(slot, __ATOMIC_ACQUIRE), *live = barrier(object, slot);
    if (UNLIKELY(live != object) && __sync_bool_compare_and_swap(slot, object, NULL))
        chunk_of(slot)->set->was_cleared_early = true;
    return live;
}

Object *root_peek_weak(Handle slot) {
    return barrier_is_active(BARRIER_REVIVING) ? __atomic_load_n(slot, __ATOMIC_ACQUIRE)
                                               : load_through(slot, barrier_after_peek);
}

Object *root_load_weak(Handle slot) {
    if (!barrier_is_active(BARRIER_REVIVING)) return load_through(slot, barrier_after_weak_load);
    Object *object = root_peek_weak(slot);
    barrier_log(object);
    return object;
}

static void flip_allocated(RootChunk *chunk, size_t index) {
    _Atomic uint64_t *word = &chunk->allocated[index / 64];
    atomic_store_explicit(word, *word ^ UINT64_C(1) << index % 64, memory_order_relaxed);
}

Handle root_allocate(RootSet *set, Object *object) {
    if (fault_strikes(FAULT_ROOT_SLOT)) memory_exhausted(MEMORY_COLLECTOR, sizeof(Object *));
    mutex_lock(&set->lock);
    if (!set->open_chunks) set->open_chunks = make_chunk(set);
    RootChunk *chunk = set->open_chunks;
    unsigned word = chunk->allocated[0] == UINT64_MAX, bit = (unsigned)__builtin_ctzll(~chunk->allocated[word]);
    flip_allocated(chunk, 64 * word + bit);
    if (++chunk->count == CHUNK_SLOTS) set->open_chunks = chunk->next_open;
    mutex_unlock(&set->lock);
    Handle slot = &chunk->slots[64 * word + bit];
    root_store(slot, object);
    return slot;
}

bool root_set_has_room(const RootSet *set) {
    if (fault_strikes(FAULT_ADMISSION)) return false;
    size_t share = set->is_jni || set->weak ? PROGRAM_SHARE : CLASSES_SHARE;
    return chunk_count < share / CHUNK_SIZE || set->open_chunks;
}

void root_free(Handle slot) {
    RootSet *set = root_set_of(slot);
    CHECK(set);
    RootChunk *chunk = chunk_of(slot);
    size_t index = (size_t)(slot - chunk->slots);
    root_store(slot, NULL);
    mutex_lock(&set->lock);
    flip_allocated(chunk, index);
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

static void count_cleared(RootSet *set) {
    if (set->cleared++) return;
    RootSet **link = &sets_to_sweep;
    while (set->conditional && *link) link = &(*link)->next;
    set->next = *link;
    *link = set;
}

void root_sets_clear_weak(const Tracer *tracer, bool young_only) {
    for (RootChunk *chunk = NULL; (chunk = next_chunk(chunk, young_only));) {
        if (!is_weak(chunk->set, young_only)) continue;
        for (Handle slot = chunk->slots; slot < chunk->slots + CHUNK_SLOTS; slot++)
            if (*slot && !(*slot = tracer->survivor(*slot))) count_cleared(chunk->set);
    }
}

void root_sets_clear_weak_concurrently(bool (*is_live)(const Object *object)) {
    for (RootChunk *chunk = NULL; (chunk = next_chunk(chunk, false));) {
        if (!chunk->set->weak) continue;
        for (Handle slot = chunk->slots; slot < chunk->slots + CHUNK_SLOTS; slot++) {
            Object *object = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
            if (!is_live(object) && __sync_bool_compare_and_swap(slot, object, NULL)) count_cleared(chunk->set);
        }
        if (chunk->set->was_cleared_early && atomic_exchange(&chunk->set->was_cleared_early, false))
            count_cleared(chunk->set);
    }
}

void root_sets_review(bool every_chunk, bool (*must_remember)(Handle slots, size_t count)) {
    for (RootChunk *chunk = NULL; every_chunk && (chunk = next_chunk(chunk, false));) remember(chunk);
    for (RootChunk *chunk = atomic_exchange(&remembered_chunks, NULL), *next; chunk; chunk = next) {
        next = chunk->next_remembered;
        chunk->remembered = false;
        if (must_remember(chunk->slots, CHUNK_SLOTS)) remember(chunk);
    }
}

static bool holds_young(Handle slots, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_young(slots[i])) return true;
    return false;
}

void root_sets_remember_young(void) { root_sets_review(true, holds_young); }

void root_sets_finish_collection(void) {
    root_sets_review(false, holds_young);
    root_sets_sweep();
}

void root_sets_sweep(void) {
    for (; sets_to_sweep; sets_to_sweep = sets_to_sweep->next) {
        if (sets_to_sweep->sweep) sets_to_sweep->sweep(sets_to_sweep->cleared);
        sets_to_sweep->cleared = 0;
    }
}
