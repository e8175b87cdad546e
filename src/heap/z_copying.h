// How the low-pause collector moves one object, which its workers and the program's threads do alike.
//
// A condemned object that may move is never written, as no thread holds its address. Whoever wants it makes a copy and
// tries to put the copy's address in its header; the one who succeeds must see that the copy is scanned. If the heap
// has no room, the same header takes the self-forwarded bit instead, and the region is retained.
//
// Old regions have gaps and dead objects, so a bitmap says where their objects start. An object with that bit has
// valid slots and a loaded class. In a young region that is traced in place, the bit means that it has been reached.
#pragma once

#include "heap/marks.h"
#include "heap/moving.h"
#include "heap/tracing.h"
#include <string.h>

typedef enum Generation { GENERATION_YOUNG, GENERATION_OLD, GENERATION_COUNT } Generation;

// It covers whole words of the bitmap, which therefore have one writer.
typedef struct CopyBuffer {
    uint8_t *top;
    uint8_t *end;
    size_t taken; // since the last flip
} CopyBuffer;

typedef struct CopyCounts {
    size_t fresh;    // bytes that had not been copied before
    size_t again;    // young bytes that had
    size_t survived; // those of both that stayed young
} CopyCounts;

// A worker has one to itself. Threads of the program share a few, and hold the lock from before they read a condemned
// address until they are done with it. So with all those locks held, no such address is in use.
typedef struct Copier {
    _Alignas(CACHE_LINE_SIZE) Mutex lock;
    CopyBuffer buffers[GENERATION_COUNT];
    WorkStack grey;   // objects to scan, each with Z_OBJECT_TAG
    WorkStack logged; // for the marker
    CopyCounts counts;
    size_t old_moved; // bytes, ever
} Copier;
enum { Z_OBJECT_TAG = 1 };

typedef struct ZRegion {
    uint32_t flip;         // the number of flips before a copier took it
    _Atomic uint32_t live; // bytes of the ordinary objects that were reached in place
    uint8_t age;           // the young collections that it has stayed in place for
    bool holds_roots;      // young, and the next pause has no time to move it
    _Atomic bool retained; // condemned, and a live object stays
    _Atomic bool failed;   // some of those are self-forwarded
} ZRegion;

typedef struct ZHeap {
    uint64_t *starts; // like mark_bits
    ZRegion *regions;
    uint32_t flips;
    unsigned tenuring_threshold;
    size_t open_regions[GENERATION_COUNT]; // where buffers come from, under the lock of the regions
    _Atomic bool young_has_no_room;        // in this young collection; what buffers have left is then for old objects
    unsigned worker_count, shared_count;
    Copier *shared, *workers;
    _Alignas(CACHE_LINE_SIZE) _Atomic size_t old_bytes;
} ZHeap;
extern ZHeap z_heap;

// Regions that only the moving of old objects may take, so that a full heap can still be compacted.
static inline size_t z_compaction_reserve(void) { return __atomic_load_n(&regions.ceiling, __ATOMIC_RELAXED) / 24; }

void z_copying_initialize(void);
void z_copiers_lock(void); // all the shared ones
void z_copiers_unlock(void);
CopyCounts z_copiers_reset(void);       // while none is in use: drops their buffers, and takes their counts
void z_promise_old_moves(size_t bytes); // from now; 0 ends the promise
size_t z_regions_promised(void);        // any thread
void z_give_back_bitmap(void);          // of the regions that are not resident
void z_prepare_old_room(size_t size);   // so that the next copies of that much cause no page fault

static inline _Atomic uint8_t *z_fate_at(const void *address) {
    return &barrier_layout.region_fates[(uintptr_t)address >> REGION_SHIFT];
}
static inline Fate z_fate(const void *address) {
    return atomic_load_explicit(z_fate_at(address), memory_order_relaxed);
}
static inline void z_set_fate(size_t region, Fate fate) {
    atomic_store_explicit(z_fate_at(region_start(region)), fate, memory_order_relaxed);
}
static inline bool z_is_condemned(const void *address) { return z_fate(address) & FATE_CONDEMNED; }

static inline uint64_t *z_starts_word(const void *address) { return &z_heap.starts[mark_block_of(address)]; }
static inline uint64_t z_start_bit(const void *address) { return UINT64_C(1) << mark_bit_of(address); }
static inline uint64_t z_starts_at(const void *address) {
    return __atomic_load_n(z_starts_word(address), __ATOMIC_ACQUIRE);
}

// Declares `object` as each one that starts in [start, end). Both are the starts of words of the bitmap, or `end` is
// the top of a region.
#define Z_FOR_EACH_OBJECT(object, start, end)                                                                         \
    for (uint8_t *object##_block = (start); object##_block < (end); object##_block += MARK_BLOCK_SIZE)                \
        for (uint64_t object##_bits = z_starts_at(object##_block); object##_bits; object##_bits &= object##_bits - 1) \
            for (Object *object = (Object *)object##_block + __builtin_ctzll(object##_bits); object; object = NULL)

Object *z_allocate_copy(CopyBuffer *buffer, Generation generation, Fate fate, size_t size); // null: no room
Object *z_keep_in_place(Object *object, bool *must_scan);
Object *z_fail_to_copy(Object *object, uint64_t header, size_t size, bool *must_scan);

// Where a condemned object lives from now on. `*must_scan` is set for exactly one caller.
SPECIALIZED Object *z_relocate(Copier *copier, Object *object, unsigned tenuring_threshold, bool *must_scan) {
    uint64_t header = atomic_load_explicit(&object->header, memory_order_acquire);
    Object *copy = forwardee(object, header);
    if (copy) return copy;
    Fate fate = z_fate(object);
    if (UNLIKELY(fate != FATE_YOUNG_MOVES && fate != FATE_OLD_MOVES)) return z_keep_in_place(object, must_scan);

    size_t size = object_size_as(object, class_from_index(header >> HEADER_CLASS_SHIFT));
    unsigned age = age_of(header);
    Generation generation = fate == FATE_OLD_MOVES || age >= tenuring_threshold ? GENERATION_OLD : GENERATION_YOUNG;
    if (UNLIKELY(atomic_load_explicit(&z_heap.young_has_no_room, memory_order_relaxed)) && fate == FATE_YOUNG_MOVES)
        return z_fail_to_copy(object, header, size, must_scan);
    CopyBuffer *buffer = &copier->buffers[generation];
    if (LIKELY((ptrdiff_t)(size + COPY_STEP) <= buffer->end - buffer->top)) {
        copy = (Object *)buffer->top;
        buffer->top += size;
    } else if (!(copy = z_allocate_copy(buffer, generation, fate, size))) {
        return z_fail_to_copy(object, header, size, must_scan);
    }
    __builtin_prefetch((uint8_t *)copy + 8 * CACHE_LINE_SIZE, 1);
    copy_object(copy, object, size);
    atomic_store_explicit(&copy->header, header + (generation == GENERATION_YOUNG ? 1 << HEADER_AGE_SHIFT : 0),
                          memory_order_relaxed);
    if (UNLIKELY(!atomic_compare_exchange_strong(&object->header, &header, (uintptr_t)copy + HEADER_FORWARDED))) {
        if (buffer->top == (uint8_t *)copy + size) buffer->top -= size;
        return forwardee(object, header);
    }
    if (generation == GENERATION_OLD)
        __atomic_store_n(z_starts_word(copy), *z_starts_word(copy) | z_start_bit(copy), __ATOMIC_RELEASE);
    else
        copier->counts.survived += size;
    *(fate == FATE_OLD_MOVES ? &copier->old_moved : age ? &copier->counts.again : &copier->counts.fresh) += size;
    *must_scan = true;
    return copy;
}

// The same, for those who leave the scanning to the workers.
Object *z_relocate_and_defer(Copier *copier, Object *object, unsigned tenuring_threshold);

// It loses to any store of the program, which never stores a condemned address.
SPECIALIZED void z_replace(void *slot, Object *expected, Object *value, bool narrow) {
    if (narrow)
        __sync_bool_compare_and_swap((uint32_t *)slot, narrow_encode(expected), narrow_encode(value));
    else
        __sync_bool_compare_and_swap((Object **)slot, expected, value);
}

SPECIALIZED Object *z_slot_read(const void *slot, bool narrow) {
    return narrow ? narrow_decode(__atomic_load_n((const uint32_t *)slot, __ATOMIC_CONSUME))
                  : __atomic_load_n((Object *const *)slot, __ATOMIC_CONSUME);
}
