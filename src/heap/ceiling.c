// The ceiling is a count of regions, which regions.c enforces and the collectors' sizing plans for.
#include "heap/ceiling.h"

#include "heap/allocator.h"
#include "heap/collector.h"
#include "heap/regions.h"
#include "os/mapping.h"

// A full collection has two tables of a 64th each, and a stack.
enum { TABLE_SHARE = 28, REGION_FOOTPRINT = REGION_SIZE + REGION_SIZE / TABLE_SHARE, LEAST_REGIONS = 8 };

const uint8_t *heap_start(void) { return regions.base; }
size_t heap_footprint(void) { return __atomic_load_n(&regions.resident, __ATOMIC_RELAXED) * REGION_FOOTPRINT; }
size_t heap_occupied(void) { return __atomic_load_n(&regions.in_use, __ATOMIC_RELAXED) * REGION_SIZE; }
size_t heap_live(void) {
    return MINIMUM(__atomic_load_n(&regions.live, __ATOMIC_RELAXED) * REGION_SIZE, heap_occupied());
}
size_t heap_footprint_of(size_t object_bytes) { return regions_for(object_bytes) * REGION_FOOTPRINT; }

// A compaction frees regions that it then fills again, so only what the program has allocated counts as a rise.
size_t heap_take_least_occupied(void) {
    static size_t claimed_before;
    mutex_lock(&regions.lock);
    size_t claimed = allocator_bytes_claimed(), allocated = regions_for(claimed - claimed_before);
    size_t least = MAXIMUM(regions.least_in_use, regions.in_use - MINIMUM(regions.in_use, allocated));
    claimed_before = claimed;
    regions.least_in_use = regions.in_use;
    mutex_unlock(&regions.lock);
    return least * REGION_SIZE;
}

void heap_set_ceiling(size_t bytes) {
    mutex_lock(&regions.lock);
    regions.ceiling = MINIMUM(MAXIMUM(bytes / REGION_FOOTPRINT, LEAST_REGIONS), regions.count);
    regions_trim(regions.ceiling);
    mutex_unlock(&regions.lock);
}

void heap_give_back(void) {
    mutex_lock(&regions.lock);
    regions_trim(0);
    mutex_unlock(&regions.lock);
}

// The kernel fills huge pages up, also with regions that were given back or never asked for.
static void discard_unpromised(void) {
    for (size_t first = 0, end; first < regions.extent; first = end + 1) {
        for (end = first; end < regions.extent && !regions.table[end].resident;) end++;
        if (first < end) os_discard(region_start(first), (end - first) * REGION_SIZE);
    }
}

static size_t present_size(void) { return os_resident_size(regions.base, regions.extent * REGION_SIZE); }

void heap_hold_still(void (*measure)(size_t promised, size_t untouched, void *context), void *context) {
    mutex_lock(&regions.lock);
    size_t promised = regions.resident * REGION_SIZE;
    size_t present = present_size();
    if (present > promised + OS_HUGE_PAGE_SIZE) {
        discard_unpromised();
        present = present_size();
    }
    measure(promised, promised - MINIMUM(present, promised), context);
    mutex_unlock(&regions.lock);
}

void heap_collect_for_budget(bool clears_soft_references) {
    collector->collect(clears_soft_references ? DEMAND_LAST_RESORT : DEMAND_EXPLICIT, "Process Memory Budget");
}
