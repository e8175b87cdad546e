// A header has no room for a forwarding address, so the address is computed: a table gives the destination of each
// block of the mark bitmap, and the marks before an object in its block give the rest. The objects that start in one
// block therefore go to the same region. Since that needs no object, one pass both updates slots and moves.
#include "heap/compaction.h"

#include "base/memory.h"
#include "heap/cards.h"
#include "heap/marks.h"
#include "heap/sizing.h"
#include "heap/tracing.h"
#include <string.h>

enum {
    PREFETCH_DISTANCE = 2048,
    DENSE_REGION_BYTES = REGION_SIZE / 16 * 15,
    BLOCKS_PER_REGION = REGION_SIZE / MARK_BLOCK_SIZE
};

// What a region will hold when the objects have moved.
typedef struct Outcome {
    size_t size; // its bytes in use, or those of the humongous object that starts here
    bool humongous;
    _Atomic bool is_vacated; // the objects that it held have moved
} Outcome;

static Compaction mode;
static bool is_parallel;
static uint8_t **block_destinations;
static Outcome *outcomes;
static _Atomic size_t next_source;
static size_t target;      // the region being filled, or NO_REGION
static size_t next_target; // no region from here on has been planned for

SPECIALIZED size_t count_bits(uint64_t bits) { return (size_t)__builtin_popcountll(bits); }

SPECIALIZED size_t live_bytes_before(const void *object) {
    return WORD_SIZE * count_bits(mark_bits[mark_block_of(object)] & ~(UINT64_MAX << mark_bit_of(object)));
}

SPECIALIZED bool moves(const Object *object) { return state_at(object) == REGION_OLD; }
SPECIALIZED Object *destination_of(const Object *object) {
    return (Object *)(block_destinations[mark_block_of(object)] + live_bytes_before(object));
}

static size_t live_bytes_of(size_t block) { return WORD_SIZE * count_bits(mark_bits[block]); }

static size_t live_bytes_in(size_t region) {
    size_t live = 0;
    for (size_t block = 0; block < BLOCKS_PER_REGION; block++)
        live += live_bytes_of(region * BLOCKS_PER_REGION + block);
    return live;
}

static void classify(size_t index) {
    const Region *region = &regions.table[index];
    size_t live = live_bytes_in(index);
    bool is_dense = live >= DENSE_REGION_BYTES && (mode == COMPACT_SPARSE || live == region->used);
    bool stays = region->pins || (mode != COMPACT_ALL && (region->span || is_dense));
    if (live)
        region_change(index, stays ? REGION_OLD_FIXED : REGION_OLD);
    else
        region_free(index);
}

// Memory that the system has not given us yet is a target only when the holes must close.
static bool can_receive(size_t region) {
    return region_state(region) != REGION_OLD_FIXED && (regions.table[region].resident || mode == COMPACT_ALL);
}

// The source itself can receive, so no target lies above it.
static size_t claim_targets(size_t span) {
    for (size_t run = 0; run < span; next_target++) run = can_receive(next_target) ? run + 1 : 0;
    return next_target - span;
}

static void plan_humongous(size_t source) {
    size_t first = claim_targets(regions.table[source].span);
    outcomes[first] = (Outcome){.size = region_bytes_used(source), .humongous = true};
    block_destinations[source * BLOCKS_PER_REGION] = region_start(first);
}

static uint8_t *block_start(size_t block) { return regions.base + block * MARK_BLOCK_SIZE; }

// The object that holds a marked word. One starts wherever a run of marks does.
static uint8_t *object_holding(uint8_t *word) {
    uint8_t *object = word;
    while ((uintptr_t)object % REGION_SIZE && is_marked(object - WORD_SIZE)) {
        bool ends_full_block = !mark_bit_of(object) && mark_bits[mark_block_of(object) - 1] == UINT64_MAX;
        object -= ends_full_block ? MARK_BLOCK_SIZE : WORD_SIZE;
    }
    for (size_t size; object + (size = object_size((Object *)object)) <= word;) object += size;
    return object;
}

static uint8_t *first_object_reaching(size_t block) {
    return object_holding(next_marked(block_start(block), block_start(block + 1)));
}

// The live words of `block` overflow the target. The object that holds the first of them starts a new target instead,
// with all that start in the same block as it does. Returns that block.
static size_t split_target(size_t block) {
    block = mark_block_of(first_object_reaching(block));
    uint8_t *first = first_object_reaching(block);
    if (first < block_start(block)) first = next_marked(first + object_size((Object *)first), block_start(block + 1));
    outcomes[target].size = (size_t)((uint8_t *)destination_of((Object *)first) - region_start(target));
    target = claim_targets(1);
    block_destinations[block] = region_start(target) - live_bytes_before(first);
    return block;
}

// Reads the bitmap alone, except where a target fills up.
static void plan_ordinary(size_t source) {
    if (target == NO_REGION) target = claim_targets(1);
    uint8_t *top = region_start(target) + outcomes[target].size;
    for (size_t block = source * BLOCKS_PER_REGION; block < (source + 1) * BLOCKS_PER_REGION; block++) {
        block_destinations[block] = top;
        if (top + live_bytes_of(block) > region_start(target + 1)) block = split_target(block);
        top = block_destinations[block] + live_bytes_of(block);
    }
    outcomes[target].size = (size_t)(top - region_start(target));
}

static void update_root(UNUSED RootVisitor *visitor, Handle slot) {
    if (moves(*slot)) *slot = destination_of(*slot);
}

static void update_roots(unsigned worker, void *claims) {
    RootVisitor updater = {update_root};
    visit_strong_roots(&updater, false, worker, claims);
    if (worker == 0) root_sets_visit(&updater, true, false);
}

SPECIALIZED void update_slot(uint8_t *slot, bool narrow) {
    Object *object = slot_read(slot, narrow);
    if (moves(object)) slot_write(slot, destination_of(object), narrow);
}

// Neighbouring objects that go to the same place, and so move together.
typedef struct Batch {
    uint8_t *start;
    uint8_t *end;
    ptrdiff_t distance;
} Batch;

typedef VECTOR(Batch) Batches;

// Whether the regions below the source that a batch goes to have been vacated.
static bool can_move(size_t source, Batch batch) {
    size_t last = MINIMUM(region_index(batch.end + batch.distance - 1) + 1, source);
    for (size_t region = region_index(batch.start + batch.distance); region < last; region++)
        if (!outcomes[region].is_vacated) return false;
    return true;
}

SPECIALIZED void move_batch(Batch batch) {
    memmove(batch.start + batch.distance, batch.start, (size_t)(batch.end - batch.start));
}

static __attribute__((noinline)) void move_or_defer(size_t source, Batch batch, Batches *deferred) {
    if (LIKELY(!deferred->count) && (!is_parallel || can_move(source, batch)))
        move_batch(batch);
    else
        VECTOR_PUSH(deferred, batch);
}

SPECIALIZED void update_as(size_t source, Batches *batches, bool narrow) {
    bool fixed = region_state(source) == REGION_OLD_FIXED, humongous = regions.table[source].span;
    uint8_t *top = region_top(source);
    Batch batch = {region_start(source), region_start(source), 0};
    for (uint8_t *start; (start = next_marked(batch.end, top)) < top;) {
        __builtin_prefetch(start + PREFETCH_DISTANCE, 1);
        Object *object = (Object *)start;
        const Class *class = object_class(object);
        size_t size = object_size_as(object, class);
        FOR_EACH_SLOT(slot, object, class, narrow, false, update_slot(slot, narrow));
        ptrdiff_t distance = fixed ? 0 : (uint8_t *)destination_of(object) - start;
        if (start != batch.end || distance != batch.distance) {
            if (batch.distance) move_or_defer(source, batch, batches);
            if (fixed) cards_fill(batch.end, (size_t)(start - batch.end));
            batch = (Batch){start, start, distance};
        }
        if (!humongous) cards_record_object(start + distance, size);
        batch.end += size;
    }
    if (batch.distance) move_or_defer(source, batch, batches);
    if (fixed && !humongous) regions.table[source].used = (uint32_t)(batch.end - region_start(source));
}

// Sources are claimed in order, so a worker waits only for one that another has already begun.
static void move_batches(size_t source, const Batches *batches) {
    VECTOR_FOR_EACH (batch, batches) {
        for (unsigned spins = 0; !can_move(source, *batch); spins++) wait_briefly(spins);
        move_batch(*batch);
    }
}

static __attribute__((noinline)) void update(size_t source, Batches *batches) {
    object_model.narrow_references ? update_as(source, batches, true) : update_as(source, batches, false);
}

static void relocate(UNUSED unsigned worker, UNUSED void *context) {
    Batches batches = {.category = MEMORY_COLLECTOR};
    for (size_t source; (source = claim_next(&next_source)) < regions.extent; batches.count = 0) {
        if (region_state(source) == REGION_FREE) outcomes[source].is_vacated = true;
        if (region_state(source) == REGION_FREE || regions.table[source].lead) continue;
        update(source, &batches);
        move_batches(source, &batches);
        for (size_t part = 0; part < MAXIMUM(regions.table[source].span, 1); part++)
            outcomes[source + part].is_vacated = true;
    }
    VECTOR_FREE(&batches);
}

static void settle_regions(void) {
    REGION_FOR_EACH (index) {
        if (region_state(index) == REGION_OLD) {
            region_free(index);
        } else {
            region_change(index, REGION_OLD);
            cards_clean(region_start(index), MAXIMUM(region_bytes_used(index), REGION_SIZE));
        }
    }
    for (size_t index = 0; index < next_target; index++) {
        if (outcomes[index].humongous)
            region_occupy_run(index, REGION_OLD, outcomes[index].size);
        else if (outcomes[index].size)
            region_occupy(index, REGION_OLD, outcomes[index].size);
    }
}

size_t compact_heap(Compaction compaction, unsigned workers) {
    mode = compaction;
    block_destinations = block_table_prepare(block_destinations);
    outcomes = MEMORY_NEW_ARRAY(MEMORY_COLLECTOR, Outcome, regions.extent + 1);
    target = NO_REGION;
    next_target = 0;

    REGION_FOR_EACH (index) classify(index);
    REGION_FOR_EACH (index) {
        if (region_state(index) != REGION_OLD) continue;
        if (regions.table[index].span)
            plan_humongous(index);
        else
            plan_ordinary(index);
    }

    _Atomic size_t claims = 0;
    gang_run(&pause_gang, sizing_workers_for_stacks(), update_roots, &claims);
    next_source = 0;
    is_parallel = workers > 1;
    gang_run(&pause_gang, workers, relocate, NULL);

    settle_regions();
    memory_free(MEMORY_COLLECTOR, outcomes);
    block_table_clear(block_destinations);
    marks_clear();
    return target;
}
