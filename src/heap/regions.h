// The heap is one reservation, cut into regions of equal size.
//
// An object lies within one region, unless it is humongous: then it has a run of regions to itself, and starts at the
// first. An old region can be walked object by object up to its top; a young one cannot, as it has unused gaps.
// Regions are taken lowest first, so eden reuses memory that is still in the cache and the high end stays untouched.
// Whoever changes a region holds `regions.lock`. No safepoint happens under it.
#pragma once

#include "heap/workers.h"
#include "model/object.h"
#include "os/sync.h"

enum { REGION_SHIFT = 18, REGION_SIZE = 1 << REGION_SHIFT, LARGEST_ORDINARY_OBJECT = REGION_SIZE / 2 };

// Outside a collection a region is free, old or young. The order lets one comparison ask "young?" or "being
// collected?".
typedef enum __attribute__((packed)) RegionState {
    REGION_FREE,
    REGION_OLD,
    REGION_OLD_WATCHED, // G1 is marking it, or will evacuate it; young collections report references to it
    REGION_OLD_FIXED,   // a full collection leaves its objects where they are
    REGION_PROMOTED,    // a young collection is filling it with old objects
    REGION_SURVIVOR,    // a young collection is filling it with young objects
    REGION_YOUNG,
    REGION_YOUNG_EARLY, // a young collection counts what survives from it apart
    REGION_DEMOTED,     // it was old, and this young collection evacuates it to other old regions
    REGION_YOUNG_FIXED, // a young collection leaves its objects where they are
} RegionState;

typedef struct Region {
    uint32_t used; // bytes from its start to its top; in a run, the part of the object that lies here
    uint32_t span; // humongous: the regions from this one to the end of the run; otherwise 0
    uint32_t lead; // humongous: the regions of the run before this one
    _Atomic uint32_t pins;
    bool resident;          // it has been written since the system last zeroed it
    bool fresh;             // it was not resident when it was last put to use
    bool retained;          // a young collection left a live object here
    uint8_t rank;           // see candidates.h; 0 for a region that is none
    bool has_stale_objects; // its unmarked objects are dead, and must not be read
    bool awaits_ranks;      // its slots are yet to be recorded for the candidates
} Region;

typedef struct Regions {
    Mutex lock;
    uint8_t *base;
    RegionState *states; // by address >> REGION_SHIFT, so that null is in a free region
    Region *table;
    size_t count;
    size_t ceiling; // at most this many are put to use or kept resident; it changes, and may be below `in_use`
    size_t extent;  // no region from here on has ever been used
    size_t in_use;
    size_t least_in_use; // since the budget last asked
    size_t live;         // as the last collection of the whole heap judged; 0 before the first
    size_t resident;
    size_t lowest_free; // none below it is free
    uint8_t *huge_pages_start;
} Regions;
extern Regions regions;

#define NO_REGION SIZE_MAX

// A narrow reference has no base, and the low 2 GB are for metadata and code.
#define NARROW_HEAP_START (2 * GIGABYTE)
static inline uintptr_t narrow_heap_end(size_t alignment) { return 4 * GIGABYTE * alignment; }

bool regions_initialize(size_t size); // false if the address space cannot be had

static inline size_t regions_for(size_t bytes) { return (bytes + REGION_SIZE - 1) >> REGION_SHIFT; }
static inline size_t region_index(const void *address) {
    return (size_t)((const uint8_t *)address - regions.base) >> REGION_SHIFT;
}
static inline uint8_t *region_start(size_t index) { return regions.base + (index << REGION_SHIFT); }
static inline uint8_t *region_top(size_t index) { return region_start(index) + regions.table[index].used; }
static inline RegionState state_at(const void *address) { return regions.states[(uintptr_t)address >> REGION_SHIFT]; }
// For a thread that runs while the low-pause collector changes states.
static inline RegionState changing_state_at(const void *address) {
    return __atomic_load_n(&regions.states[(uintptr_t)address >> REGION_SHIFT], __ATOMIC_RELAXED);
}
static inline RegionState region_state(size_t index) { return state_at(region_start(index)); }
static inline void region_set_state(size_t index, RegionState state) {
    __atomic_store_n(&regions.states[(uintptr_t)region_start(index) >> REGION_SHIFT], state, __ATOMIC_RELEASE);
}
static inline bool region_is_old(size_t index) {
    return region_state(index) == REGION_OLD || region_state(index) == REGION_OLD_WATCHED;
}
static inline bool state_is_young(RegionState state) { return state >= REGION_SURVIVOR; }
static inline bool is_young(const Object *object) { return state_is_young(state_at(object)); }

// Declares `index` as each region in use, counting a humongous run once. Its states and spans may change in the loop.
#define REGION_FOR_EACH(index)                                               \
    for (size_t index = 0; index < regions.extent; index++)                  \
        if (region_state(index) == REGION_FREE || regions.table[index].lead) \
            continue;                                                        \
        else

size_t regions_find_free(size_t span); // the first of the lowest free run that long, or NO_REGION
// These put free regions to use.
void region_occupy(size_t index, RegionState state, size_t used);
void region_occupy_run(size_t first, RegionState state, size_t object_size);
size_t region_take(RegionState state); // an empty region, or NO_REGION
// These three treat a humongous run as a whole.
size_t region_bytes_used(size_t index);
void region_change(size_t index, RegionState state);
void region_free(size_t index);

// Gives the highest free regions back to the system, until at most `wanted` regions are resident.
void regions_trim(size_t wanted);
// Counts the lowest run of free regions that are not resident as resident, up to `wanted` in all. Returns how many,
// from *first.
size_t regions_make_resident(size_t wanted, size_t *first);

// Zeroed address space for a table beside the heap. Only the pages that are written take memory.
void *side_table_reserve(size_t size);
