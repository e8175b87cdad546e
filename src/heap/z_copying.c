#include "heap/z_copying.h"

#include "base/flags.h"
#include "heap/allocator.h"
#include "os/limits.h"
#include "os/mapping.h"

enum { SMALLEST_BUFFER = 2 * MARK_BLOCK_SIZE, LARGEST_BUFFER = 32 * KILOBYTE };

ZHeap z_heap;

void z_copying_initialize(void) {
    barrier_layout.is_concurrent = true;
    barrier_layout.region_fates = side_table_reserve((uintptr_t)region_start(regions.count) >> REGION_SHIFT);
    z_heap.starts = block_table_prepare(NULL);
    z_heap.regions = side_table_reserve(regions.count * sizeof(ZRegion));
    z_heap.open_regions[GENERATION_YOUNG] = z_heap.open_regions[GENERATION_OLD] = NO_REGION;
    z_heap.shared_count = (unsigned)MINIMUM(2 * os_processor_count(), MOST_WORKERS);
    z_heap.worker_count = (unsigned)MAXIMUM(flags.ParallelGCThreads, flags.ConcGCThreads);
    z_heap.workers = side_table_reserve((z_heap.worker_count + z_heap.shared_count) * sizeof(Copier));
    z_heap.shared = z_heap.workers + z_heap.worker_count;
}

void z_copiers_lock(void) {
    for (unsigned index = 0; index < z_heap.shared_count; index++) mutex_lock(&z_heap.shared[index].lock);
}

void z_copiers_unlock(void) {
    for (unsigned index = 0; index < z_heap.shared_count; index++) mutex_unlock(&z_heap.shared[index].lock);
}

CopyCounts z_copiers_reset(void) {
    CopyCounts sum = {0};
    for (Copier *copier = z_heap.workers; copier < z_heap.shared + z_heap.shared_count; copier++) {
        if (!copier->buffers[GENERATION_YOUNG].taken && !copier->buffers[GENERATION_OLD].taken) continue;
        sum.fresh += copier->counts.fresh;
        sum.again += copier->counts.again;
        sum.survived += copier->counts.survived;
        copier->counts = (CopyCounts){0};
        memset(copier->buffers, 0, sizeof copier->buffers);
    }
    return sum;
}

static size_t old_moved(void) {
    size_t sum = 0;
    for (const Copier *copier = z_heap.workers; copier < z_heap.shared + z_heap.shared_count; copier++)
        sum += __atomic_load_n(&copier->old_moved, __ATOMIC_RELAXED);
    return sum;
}

// Room for copies. If that ran out while old regions move, each might keep a few objects and none be freed.

static _Atomic size_t promise; // what old_moved will give, with what buffers waste

void z_promise_old_moves(size_t bytes) { promise = bytes ? old_moved() + bytes + bytes / 8 : 0; }

size_t z_regions_promised(void) {
    size_t goal = promise;
    return goal ? regions_for(goal - MINIMUM(goal, old_moved())) : 0;
}

// The caller holds the lock of the regions.
static size_t region_with_room(Generation generation, Fate fate, size_t size) {
    size_t *open = &z_heap.open_regions[generation];
    if (regions.in_use + MAXIMUM(z_compaction_reserve(), z_regions_promised()) >= regions.ceiling) {
        z_heap.young_has_no_room = true;
        if (fate != FATE_OLD_MOVES) return NO_REGION;
    }
    if (*open != NO_REGION && regions.table[*open].used + size <= REGION_SIZE) return *open;
    size_t index = regions_find_free(1);
    if (index == NO_REGION) return index;
    z_heap.regions[index].flip = z_heap.flips; // the region's new state publishes it
    region_occupy(index, generation == GENERATION_OLD ? REGION_OLD : REGION_YOUNG, 0);
    return *open = index;
}

// At least `size` bytes, and up to `wanted`.
static Claim carve(Generation generation, Fate fate, size_t size, size_t wanted) {
    size = align_up(size + COPY_STEP, MARK_BLOCK_SIZE);
    mutex_lock(&regions.lock);
    size_t index = region_with_room(generation, fate, size);
    Claim claim = {0};
    if (index != NO_REGION) {
        Region *region = &regions.table[index];
        size = MINIMUM(MAXIMUM(size, wanted), REGION_SIZE - region->used);
        claim = (Claim){region_top(index), region_top(index) + size};
        region->used += (uint32_t)size;
        allocator_count_bytes((ptrdiff_t)size);
        if (generation == GENERATION_OLD) z_heap.old_bytes += size;
    }
    mutex_unlock(&regions.lock);
    return claim;
}

// Buffers grow with their use, so what a flip drops is a small share of what was copied. Mostly the new one continues
// the old. If not, the one with more left is kept.
Object *z_allocate_copy(CopyBuffer *buffer, Generation generation, Fate fate, size_t size) {
    size_t wanted = MINIMUM(align_up(MAXIMUM(buffer->taken / 4, 4 * size), SMALLEST_BUFFER), LARGEST_BUFFER);
    Claim claim = carve(generation, fate, size, wanted);
    if (!claim.start) return NULL;
    buffer->taken += (size_t)(claim.end - claim.start);
    if (claim.start == buffer->end && (uintptr_t)claim.start % REGION_SIZE) claim.start = buffer->top;
    if (claim.start == buffer->top || claim.end - (claim.start + size) > buffer->end - buffer->top) {
        buffer->top = claim.start + size;
        buffer->end = claim.end;
    }
    return (Object *)claim.start;
}

// Reading is not enough to fault a page in, and other copiers may be at work, so it adds zero.
void z_prepare_old_room(size_t size) {
    mutex_lock(&regions.lock);
    size_t index = region_with_room(GENERATION_OLD, FATE_YOUNG_MOVES, size);
    uint8_t *start = index == NO_REGION ? NULL : region_top(index);
    mutex_unlock(&regions.lock);
    if (!start) return;
    __atomic_fetch_add(z_starts_word(start), 0, __ATOMIC_RELAXED);
    for (uintptr_t page = align_down((uintptr_t)start, OS_PAGE_SIZE); page < (uintptr_t)start + size;
         page += OS_PAGE_SIZE)
        __atomic_fetch_add((uint8_t *)page, 0, __ATOMIC_RELAXED);
}

// In steps, since allocation waits for the same lock.
void z_give_back_bitmap(void) {
    enum { STEP = 256 };
    for (size_t end = 0; end < regions.extent;) {
        mutex_lock(&regions.lock);
        size_t first = end, limit = MINIMUM(end + STEP, regions.extent);
        while (first < limit && regions.table[first].resident) first++;
        for (end = first; end < limit && !regions.table[end].resident;) end++;
        if (first < end) os_discard(z_starts_word(region_start(first)), (end - first) * (REGION_SIZE / 64));
        mutex_unlock(&regions.lock);
    }
}

// Objects that stay.

static bool set_start(const Object *object) {
    return !(z_starts_at(object) & z_start_bit(object)) &&
           !(__atomic_fetch_or(z_starts_word(object), z_start_bit(object), __ATOMIC_SEQ_CST) & z_start_bit(object));
}

// Once a humongous object is reached, loads of it need no slow path.
Object *z_keep_in_place(Object *object, bool *must_scan) {
    if (!set_start(object)) return object;
    size_t index = region_index(object);
    ZRegion *region = &z_heap.regions[index];
    *must_scan = true;
    if (!region->retained) region->retained = true;
    if (regions.table[index].span)
        z_set_fate(index, FATE_NONE);
    else
        region->live += (uint32_t)object_size(object);
    return object;
}

Object *z_fail_to_copy(Object *object, uint64_t header, size_t size, bool *must_scan) {
    if (!atomic_compare_exchange_strong(&object->header, &header, header | HEADER_SELF_FORWARDED))
        return forwardee(object, header);
    ZRegion *region = &z_heap.regions[region_index(object)];
    set_start(object);
    region->live += (uint32_t)size;
    region->retained = true;
    region->failed = true;
    *must_scan = true;
    return object;
}

Object *z_relocate_and_defer(Copier *copier, Object *object, unsigned tenuring_threshold) {
    bool must_scan = false;
    Object *copy = z_relocate(copier, object, tenuring_threshold, &must_scan);
    if (must_scan && object_class(copy)->shape != SHAPE_PRIMITIVE_ARRAY)
        work_push(&copier->grey, (uint8_t *)copy + Z_OBJECT_TAG);
    return copy;
}
