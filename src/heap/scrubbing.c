#include "heap/scrubbing.h"

#include "heap/candidates.h"

enum { PREFETCH_DISTANCE = 2048 };

static _Atomic size_t next_region;
static size_t extent;

void scrubbing_begin(bool has_candidates) {
    next_region = 0;
    extent = regions.extent;
    for (size_t index = 0; index < extent; index++)
        regions.table[index].awaits_ranks = has_candidates && region_is_old(index);
}

static void fill_dead_objects(size_t index) {
    uint8_t *top = region_top(index);
    for (uint8_t *dead = region_start(index), *live; (dead = next_unmarked(dead, top)) < top; dead = live) {
        live = MINIMUM(next_marked(dead, top), top);
        cards_fill(dead, (size_t)(live - dead));
    }
}

// The program may be storing into the slot, and then dirties its card.
SPECIALIZED void record_slot(const uint8_t *slot, bool narrow) {
    Object *object = slot_read(slot, narrow);
    if (state_at(object) == REGION_OLD_WATCHED) candidates_record(slot, object);
}

SPECIALIZED void record_slots_as(size_t index, bool narrow) {
    uint8_t *start = region_start(index), *top = region_top(index);
    for (uint8_t *at = (uint8_t *)cards_object_covering(start); at < top;) {
        __builtin_prefetch(at + PREFETCH_DISTANCE);
        Object *object = (Object *)at;
        const Class *class = object_class(object);
        at += object_size_as(object, class);
        if (LIKELY(class->shape != SHAPE_REFERENCE_ARRAY)) {
            FOR_EACH_SLOT(slot, object, class, narrow, false,
                          if (slot >= start && slot < top) record_slot(slot, narrow));
            continue;
        }
        SlotRun run = object_slot_run(object, class, narrow);
        for (uint8_t *slot = MAXIMUM(run.start, start); slot < MINIMUM(run.end, top); slot += slot_width(narrow))
            record_slot(slot, narrow);
    }
}

static void scrub(UNUSED unsigned worker, void *limit) {
    for (size_t index; !work_limit_is_reached(*(WorkLimit *)limit) && (index = claim_next(&next_region)) < extent;) {
        Region *region = &regions.table[index];
        if (region->has_stale_objects) fill_dead_objects(index);
        if (region->awaits_ranks && region->used)
            object_model.narrow_references ? record_slots_as(index, true) : record_slots_as(index, false);
        region->has_stale_objects = region->awaits_ranks = false;
    }
}

bool scrubbing_continue(Gang *gang, unsigned workers, WorkLimit limit) {
    if (next_region < extent) gang_run(gang, workers, scrub, &limit);
    return next_region >= extent;
}

void scrubbing_finish_filling(unsigned workers) {
    for (size_t index = 0; index < extent; index++) regions.table[index].awaits_ranks = false;
    scrubbing_continue(&pause_gang, workers, (WorkLimit){0});
}
