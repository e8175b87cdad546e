// A header has no room for a forwarding address, so the address is computed: a table gives the destination of each
// block of the mark bitmap, and the marks before an object in its block give the rest. The objects that start in one
// block therefore go to the same region. Since that needs no object, one pass both updates slots and moves.
#include "heap/compaction.h"

#include "base/memory.h"
#include "heap/cards.h"
#include "heap/marking.h"
#include "heap/tracing.h"
#include <string.h>

enum { DENSE_REGION_BYTES = REGION_SIZE / 16 * 15, BLOCKS_PER_REGION = REGION_SIZE / MARK_BLOCK_SIZE };

// What a region will hold when the objects have moved.
typedef struct Outcome {
    size_t size; // its bytes in use, or those of the humongous object that starts here
    bool humongous;
} Outcome;

static Compaction mode;
static uint8_t **block_destinations;
static Outcome *outcomes;
static size_t target;      // the region being filled, or NO_REGION
static size_t next_target; // no region from here on has been planned for

// Portable code for a population count is a call, unless the compiler may assume the instruction.
SPECIALIZED size_t count_bits(uint64_t bits) {
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return ((bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f)) * UINT64_C(0x0101010101010101) >> 56;
}

SPECIALIZED size_t live_bytes_before(const void *object) {
    return WORD_SIZE * count_bits(mark_bits[mark_block_of(object)] & ~(UINT64_MAX << mark_bit_of(object)));
}

SPECIALIZED bool moves(const Object *object) { return state_at(object) == REGION_OLD; }
SPECIALIZED Object *destination_of(const Object *object) {
    return (Object *)(block_destinations[mark_block_of(object)] + live_bytes_before(object));
}

static size_t live_bytes_in(size_t region) {
    size_t words = 0;
    for (size_t block = 0; block < BLOCKS_PER_REGION; block++)
        words += count_bits(mark_bits[region * BLOCKS_PER_REGION + block]);
    return words * WORD_SIZE;
}

static void classify(size_t index) {
    const Region *region = &regions.table[index];
    size_t live = live_bytes_in(index);
    bool stays =
        region->pins || (region->span ? mode != COMPACT_ALL : mode == COMPACT_SPARSE && live >= DENSE_REGION_BYTES);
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
    outcomes[first] = (Outcome){region_bytes_used(source), true};
    block_destinations[source * BLOCKS_PER_REGION] = region_start(first);
}

static void plan_ordinary(size_t source) {
    uint8_t *top = region_top(source);
    for (uint8_t *first = next_marked(region_start(source), top), *end; first < top; first = next_marked(end, top)) {
        uint8_t *block_end = (uint8_t *)align_up((uintptr_t)first + 1, MARK_BLOCK_SIZE),
                *limit = MINIMUM(block_end, top);
        size_t group_size = 0;
        for (end = first; end < limit;) {
            size_t size = object_size((Object *)end);
            group_size += size;
            end += size;
            if (end < limit) end = next_marked(end, limit);
        }
        if (target == NO_REGION || outcomes[target].size + group_size > REGION_SIZE) target = claim_targets(1);
        block_destinations[mark_block_of(first)] =
            region_start(target) + outcomes[target].size - live_bytes_before(first);
        outcomes[target].size += group_size;
    }
}

static void update_root(UNUSED RootVisitor *visitor, Handle slot) {
    if (moves(*slot)) *slot = destination_of(*slot);
}

SPECIALIZED void update_slot(uint8_t *slot, bool narrow) {
    Object *object = slot_read(slot, narrow);
    if (moves(object)) slot_write(slot, destination_of(object), narrow);
}

// Makes dead memory one object without references, so that its region can be walked.
static void fill(uint8_t *start, size_t size) {
    const Class *class = size < array_size(KIND_INT, 0) ? known_classes[KNOWN_OBJECT] : known_array_classes[KIND_INT];
    FIELD(uint64_t, start, 0) = class->prototype_header;
    if (class_is_array(class))
        FIELD(int32_t, start, ARRAY_LENGTH_OFFSET) = (int32_t)((size - array_base(KIND_INT)) / sizeof(int32_t));
    cards_record_object(start, size);
}

SPECIALIZED void relocate_as(size_t source, bool narrow) {
    bool fixed = region_state(source) == REGION_OLD_FIXED, humongous = regions.table[source].span;
    uint8_t *end = region_start(source), *top = region_top(source);
    for (uint8_t *start; (start = next_marked(end, top)) < top;) {
        Object *object = (Object *)start;
        const Class *class = object_class(object);
        size_t size = object_size_as(object, class);
        if (fixed && start > end) fill(end, (size_t)(start - end));
        FOR_EACH_SLOT(slot, object, class, narrow, false, update_slot(slot, narrow));
        Object *destination = fixed ? object : destination_of(object);
        if (destination != object) memmove(destination, object, size);
        if (!humongous) cards_record_object(destination, size);
        end = start + size;
    }
    if (fixed && !humongous) regions.table[source].used = (uint32_t)(end - region_start(source));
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

size_t compact_heap(Compaction compaction) {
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

    RootVisitor updater = {update_root};
    visit_strong_roots(&updater, false);
    root_sets_visit(&updater, true, false);
    REGION_FOR_EACH (index) {
        if (object_model.narrow_references)
            relocate_as(index, true);
        else
            relocate_as(index, false);
    }

    settle_regions();
    memory_free(MEMORY_COLLECTOR, outcomes);
    block_table_clear(block_destinations);
    marks_clear();
    return target;
}
