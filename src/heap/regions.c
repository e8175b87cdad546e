#include "heap/regions.h"

#include "base/flags.h"
#include "heap/cards.h"
#include "heap/huge_pages.h"
#include "os/mapping.h"
#include <string.h>

Regions regions;

void *side_table_reserve(size_t size) {
    void *table = os_reserve(align_up(size, OS_PAGE_SIZE), OS_PAGE_SIZE, ACCESS_READ_WRITE);
    if (!table) memory_exhausted(MEMORY_COLLECTOR, size);
    return table;
}

static uint8_t *reserve_heap(size_t size) {
    if (flags.UseCompressedOops)
        return os_reserve_within(NARROW_HEAP_START, narrow_heap_end((size_t)flags.ObjectAlignmentInBytes), size,
                                 OS_HUGE_PAGE_SIZE, ACCESS_READ_WRITE);
    // Below 1 TB the card table's bias still fits in 32 bits.
    uint8_t *base = os_reserve_within(64 * GIGABYTE, 1024 * GIGABYTE, size, OS_HUGE_PAGE_SIZE, ACCESS_READ_WRITE);
    return base ? base : os_reserve(size, OS_HUGE_PAGE_SIZE, ACCESS_READ_WRITE);
}

bool regions_initialize(size_t size) {
    regions.base = reserve_heap(size);
    if (!regions.base) return false;
    regions.ceiling = regions.count = size >> REGION_SHIFT;
    regions.states = side_table_reserve((uintptr_t)(regions.base + size) >> REGION_SHIFT);
    regions.table = side_table_reserve(regions.count * sizeof(Region));

    // A program that stays within the first megabytes pays only for the small pages that it touches.
    size_t small_pages = flags.UseTransparentHugePages ? MINIMUM(size, 4 * OS_HUGE_PAGE_SIZE) : size;
    regions.huge_pages_start = regions.base + small_pages;
    if (small_pages < size) os_advise_huge_pages(regions.huge_pages_start, size - small_pages);
    return true;
}

// Free regions go back to the system if taking this run would leave more resident than the ceiling allows.
static size_t make_way_for(size_t first, size_t span) {
    if (LIKELY(regions.resident + span <= regions.ceiling)) return first;
    for (size_t index = first; index < first + span; index++)
        if (!regions.table[index].resident) regions_trim(regions.ceiling - span);
    return first;
}

size_t regions_find_free(size_t span) {
    const RegionState *states = &regions.states[(uintptr_t)regions.base >> REGION_SHIFT];
    const RegionState *lowest = memchr(states + regions.lowest_free, REGION_FREE, regions.count - regions.lowest_free);
    regions.lowest_free = lowest ? (size_t)(lowest - states) : regions.count;
    if (regions.in_use + span > regions.ceiling) return NO_REGION;
    for (size_t index = regions.lowest_free, run = 0; index < regions.count; index++) {
        run = states[index] == REGION_FREE ? run + 1 : 0;
        if (run == span) return make_way_for(index + 1 - span, span);
    }
    return NO_REGION;
}

// The kernel fills up, in the background, any huge page of which a part is resident. So the range that holds such pages
// refuses huge ones, and shrinks as the heap grows up through it.
static struct {
    size_t first, end;
    bool is_stale;
} holes;

enum { PER_PAGE = OS_HUGE_PAGE_SIZE / REGION_SIZE };

static void refuse_holes_from(size_t first) {
    holes.first = first;
    huge_pages_refuse(REFUSED_FOR_HOLES, region_start(first), region_start(holes.end));
}

static void find_holes(void) {
    holes.first = holes.end = 0;
    size_t end = MINIMUM(regions.extent, align_down(regions.count, PER_PAGE));
    for (size_t page = region_index(regions.huge_pages_start); page < end; page += PER_PAGE) {
        unsigned resident = 0;
        for (size_t index = page; index < page + PER_PAGE; index++) resident += regions.table[index].resident;
        if (resident % PER_PAGE == 0) continue;
        if (!holes.end) holes.first = page;
        holes.end = page + PER_PAGE;
    }
    refuse_holes_from(holes.first);
    holes.is_stale = false;
}

static void set_resident(size_t index, bool resident) {
    if (regions.table[index].resident == resident) return;
    bool is_in_holes = index >= holes.first && index < holes.end;
    if (resident && is_in_holes) refuse_holes_from(align_up(index + 1, PER_PAGE));
    holes.is_stale |= !resident || is_in_holes;
    regions.table[index].resident = resident;
    ptrdiff_t change = resident ? 1 : -1;
    regions.resident += (size_t)change;
    memory_account(MEMORY_JAVA_HEAP, change * REGION_SIZE);
}

void region_occupy(size_t index, RegionState state, size_t used) {
    ASSERT(region_state(index) == REGION_FREE);
    region_set_state(index, state);
    regions.table[index].used = (uint32_t)used;
    regions.table[index].fresh = !regions.table[index].resident;
    set_resident(index, true);
    regions.in_use++;
    regions.extent = MAXIMUM(regions.extent, index + 1);
    // The barrier dirties the cards of young regions too, and nothing else cleans those.
    if (state < REGION_SURVIVOR) cards_clean(region_start(index), REGION_SIZE);
}

void region_occupy_run(size_t first, RegionState state, size_t object_size) {
    size_t span = regions_for(object_size);
    for (size_t lead = 0; lead < span; lead++) {
        region_occupy(first + lead, state, MINIMUM(object_size - lead * REGION_SIZE, REGION_SIZE));
        regions.table[first + lead].lead = (uint32_t)lead;
        regions.table[first + lead].span = (uint32_t)(span - lead);
    }
}

size_t region_take(RegionState state) {
    size_t index = regions_find_free(1);
    if (index != NO_REGION) region_occupy(index, state, 0);
    return index;
}

static size_t run_end(size_t index) { return index + MAXIMUM(regions.table[index].span, 1); }

size_t region_bytes_used(size_t index) { return (size_t)(region_top(run_end(index) - 1) - region_start(index)); }

void region_change(size_t index, RegionState state) {
    for (size_t end = run_end(index); index < end; index++) region_set_state(index, state);
}

void region_free(size_t index) {
    regions.lowest_free = MINIMUM(regions.lowest_free, index);
    for (size_t end = run_end(index); index < end; index++) {
        Region *region = &regions.table[index];
        region->used = region->span = region->lead = 0;
        region_set_state(index, REGION_FREE);
        __atomic_store_n(&regions.in_use, regions.in_use - 1, __ATOMIC_RELAXED); // the pacer reads it without the lock
        regions.least_in_use = MINIMUM(regions.least_in_use, regions.in_use);
    }
}

static bool is_untouched(size_t index) { return region_state(index) == REGION_FREE && !regions.table[index].resident; }

size_t regions_make_resident(size_t wanted, size_t *first) {
    wanted = MINIMUM(wanted, regions.ceiling);
    if (regions.resident >= wanted) return 0;
    size_t end = regions.lowest_free;
    while (end < regions.count && !is_untouched(end)) end++;
    for (*first = end; end < regions.count && is_untouched(end) && regions.resident < wanted; end++)
        set_resident(end, true);
    regions.extent = MAXIMUM(regions.extent, end);
    return end - *first;
}

static bool can_discard(size_t index) { return region_state(index) == REGION_FREE && regions.table[index].resident; }

void regions_trim(size_t wanted) {
    wanted = MINIMUM(wanted, regions.ceiling);
    for (size_t end = regions.extent; end > 0 && regions.resident > wanted;) {
        size_t first = end;
        while (first > 0 && regions.resident > wanted && can_discard(first - 1)) set_resident(--first, false);
        if (first < end) os_discard(region_start(first), (end - first) << REGION_SHIFT);
        end = first < end ? first : end - 1;
    }
    if (holes.is_stale) find_holes();
}
