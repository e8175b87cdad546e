// A thread's buffer is zeroed one piece at a time, just ahead of its use, so that new objects are born in the cache.
// Buffers start small and double, so that a thousand quiet threads do not use eden up.
#include "heap/allocator.h"

#include "base/flags.h"
#include "heap/collector.h"
#include "heap/heap.h"
#include "heap/regions.h"
#include "os/mapping.h"

#include <string.h>

enum {
    ZEROED_PIECE_SIZE = 4 * KILOBYTE,
    FIRST_BUFFER_SIZE = 2 * KILOBYTE,
    MOST_DOUBLINGS = 6,
    EDEN_PER_BUFFER = 32 * KILOBYTE,
    LARGEST_WASTE = 1 * KILOBYTE, // a buffer with more left is kept, and the object that does not fit goes elsewhere
};
_Static_assert(FIRST_BUFFER_SIZE << MOST_DOUBLINGS <= LARGEST_ORDINARY_OBJECT, "a buffer lies in one region");

static size_t current = NO_REGION;
static size_t regions_left, regions_taken, most_regions;
static size_t half_of_eden, middle;
static _Atomic size_t buffers_held;
static _Atomic size_t bytes_in_use;
static _Atomic size_t bytes_claimed;

static bool eden_has_room(size_t span) {
    // An object larger than eden does not make a collection of an empty eden worthwhile.
    if (span <= regions_left || (regions_left && !regions_taken)) return true;
    // A pause puts every thread that has work to sleep, and wakes it again. Unless eden stretches with their number,
    // that cost grows with its square. Their stacks may have lowered the ceiling, and the pause needs room to copy.
    return regions_taken + span <= MINIMUM(buffers_held * EDEN_PER_BUFFER / REGION_SIZE, most_regions) &&
           regions.in_use + span + regions_taken / 4 <= regions.ceiling;
}

static size_t find_regions(size_t span, bool may_overdraw) {
    size_t first = may_overdraw || eden_has_room(span) ? regions_find_free(span) : NO_REGION;
    if (first == NO_REGION) return first;
    if (regions_left >= half_of_eden && span == 1) middle = first;
    regions_left -= MINIMUM(span, regions_left);
    regions_taken += span;
    return first;
}

static Claim claim_humongous(size_t size, bool may_overdraw) {
    size_t span = regions_for(size), first = find_regions(span, may_overdraw);
    if (first == NO_REGION) return (Claim){0};
    region_occupy_run(first, REGION_YOUNG, size);
    return (Claim){region_start(first), region_start(first) + size};
}

static Claim claim_ordinary(size_t size, size_t wanted, bool may_overdraw) {
    if (current == NO_REGION || regions.table[current].used + size > REGION_SIZE) {
        size_t next = find_regions(1, may_overdraw);
        if (next == NO_REGION) return (Claim){0};
        current = next;
        region_occupy(next, REGION_YOUNG, 0);
    }
    uint8_t *start = region_top(current);
    regions.table[current].used = (uint32_t)MINIMUM(regions.table[current].used + MAXIMUM(size, wanted), REGION_SIZE);
    return (Claim){start, region_top(current)};
}

Claim allocator_claim(size_t size, size_t wanted, bool may_overdraw) {
    mutex_lock(&regions.lock);
    Claim claim = size > LARGEST_ORDINARY_OBJECT ? claim_humongous(size, may_overdraw)
                                                 : claim_ordinary(size, wanted, may_overdraw);
    bytes_in_use += (size_t)(claim.end - claim.start);
    bytes_claimed += (size_t)(claim.end - claim.start);
    mutex_unlock(&regions.lock);
    uintptr_t first_page = align_up((uintptr_t)claim.start, OS_PAGE_SIZE),
              end_page = align_up((uintptr_t)claim.end, OS_PAGE_SIZE);
    if (end_page - first_page > OS_PAGE_SIZE && size <= LARGEST_ORDINARY_OBJECT &&
        claim.start < regions.huge_pages_start && regions.table[region_index(claim.start)].fresh)
        os_populate((void *)first_page, end_page - first_page);
    return claim;
}

static Claim claim_or_collect(size_t size, size_t wanted) {
    Claim claim = allocator_claim(size, wanted, false);
    return claim.start ? claim : collector->claim(size, wanted);
}

void allocator_zero_run(Claim claim) {
    for (size_t index = region_index(claim.start); region_start(index) < claim.end; index++) {
        if (!regions.table[index].fresh) memset(region_start(index), 0, regions.table[index].used);
        regions.table[index].fresh = true;
    }
}

void *allocator_take_uncleared(Mutator *mutator, size_t size) {
    if (UNLIKELY(flags.StressCollect)) heap_stress();
    Claim claim = claim_or_collect(size, size);
    if (claim.start) mutator->allocated += size;
    return claim.start;
}

static void *allocate_outside_buffer(Mutator *mutator, size_t size) {
    uint8_t *start = allocator_take_uncleared(mutator, size);
    if (!start) return NULL;
    if (size <= LARGEST_ORDINARY_OBJECT) return memset(start, 0, size);
    allocator_zero_run((Claim){start, start + size});
    return start;
}

// The next piece arrives in the cache while the program fills this one. A call of memset would wait for every line.
static void zero_piece(uint8_t *start, const uint8_t *end) {
    for (; end - start >= CACHE_LINE_SIZE; start += CACHE_LINE_SIZE) {
        __builtin_prefetch(start + ZEROED_PIECE_SIZE, 1);
        memset(start, 0, CACHE_LINE_SIZE);
    }
    if (start < end) memset(start, 0, (size_t)(end - start));
}

static void leave_buffer(Mutator *mutator) {
    bytes_in_use -= (size_t)(mutator->limit - mutator->top);
    mutator->allocated = heap_allocated_by(mutator);
}

void *heap_allocate_slowly(Mutator *mutator, size_t size) {
    if (UNLIKELY(flags.StressCollect)) return allocate_outside_buffer(mutator, size);
    size_t left = (size_t)(mutator->limit - mutator->top);
    if (size > left) {
        if (left > LARGEST_WASTE || size > LARGEST_ORDINARY_OBJECT / 4) return allocate_outside_buffer(mutator, size);
        Claim claim = claim_or_collect(size, (size_t)FIRST_BUFFER_SIZE << MINIMUM(mutator->refills, MOST_DOUBLINGS));
        if (!claim.start) return NULL;
        if (!mutator->limit) buffers_held++;
        leave_buffer(mutator);
        mutator->top = mutator->end = claim.start;
        mutator->limit = claim.end;
        mutator->refills++;
    }
    uint8_t *object = mutator->top;
    uint8_t *end = MINIMUM((uint8_t *)align_up((uintptr_t)object + size + 1, ZEROED_PIECE_SIZE), mutator->limit);
    if (end > mutator->end) {
        zero_piece(mutator->end, end);
        mutator->allocated += (size_t)(end - mutator->end);
        mutator->end = end;
    }
    mutator->top += size;
    return object;
}

uint64_t heap_allocated_by(const Mutator *mutator) {
    return mutator->allocated - (size_t)(mutator->end - mutator->top);
}

void heap_retire_mutator(Mutator *mutator) {
    if (!mutator->limit) return;
    buffers_held--;
    leave_buffer(mutator);
    mutator->top = mutator->end = mutator->limit = NULL;
}

// A thread that was busy starts with large buffers again.
static void take_buffer(Mutator *mutator) {
    heap_retire_mutator(mutator);
    mutator->refills /= 2;
}

void allocator_close(void) {
    heap_hooks.for_each_mutator(take_buffer);
    current = NO_REGION;
}

void allocator_open(size_t eden_regions, size_t stretched_regions, size_t used) {
    most_regions = stretched_regions;
    regions_left = eden_regions;
    half_of_eden = eden_regions / 2;
    regions_taken = 0;
    bytes_in_use = used;
}

size_t allocator_bytes_in_use(void) { return bytes_in_use; }
void allocator_count_bytes(ptrdiff_t change) { bytes_in_use += (size_t)change; }
size_t allocator_bytes_claimed(void) { return bytes_claimed; }
const void *allocator_middle_of_eden(void) { return region_start(middle); }
