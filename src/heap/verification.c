#include "heap/verification.h"

#include "heap/candidates.h"
#include "heap/marks.h"
#include "heap/tracing.h"
#include <string.h>

enum { POISON = 0xfb }; // as a header it is forwarded, and as a reference it is outside the heap

static const char *moment;
static const char *(*further_fault)(const Object *object);
static WorkStack work;
static uint64_t *visited; // like the mark bitmap, which a concurrent marking may be using

static bool was_visited(const Object *object) { return visited[mark_block_of(object)] >> mark_bit_of(object) & 1; }

static void visit(Object *object) {
    if (!object || was_visited(object)) return;
    visited[mark_block_of(object)] |= UINT64_C(1) << mark_bit_of(object);
    work_push(&work, object);
}

// Null if the address holds a well-formed object.
static const char *fault_of(const Object *object) {
    if (!heap_contains(object) || (uintptr_t)object % object_alignment()) return "is no address of an object";
    size_t index = region_index(object);
    if (region_state(index) == REGION_FREE) return "is in a free region";
    if (regions.table[index].span && (const uint8_t *)object != region_start(index - regions.table[index].lead))
        return "is inside a humongous object";
    if ((const uint8_t *)object >= region_top(index)) return "is above the top of its region";
    if (regions.table[index].has_stale_objects && !is_marked(object)) return "was not marked";
    uint64_t header = object_header(object);
    if ((header & HEADER_LOCK_MASK) == HEADER_FORWARDED || header & HEADER_SELF_FORWARDED) return "is forwarded";
    if (!(header >> HEADER_CLASS_SHIFT) || (object_class(object)->prototype_header ^ header) >> HEADER_CLASS_SHIFT)
        return "has no class";
    if (object_size(object) > (size_t)(region_start(index) + region_bytes_used(index) - (const uint8_t *)object))
        return "ends above the top of its region";
    return further_fault ? further_fault(object) : NULL;
}

static void check_root(UNUSED RootVisitor *visitor, Handle slot) {
    const char *fault = fault_of(*slot);
    if (!fault && !further_fault && is_young(*slot) && !root_is_remembered(slot))
        fault = "is young, and was not stored with root_store";
    if (fault) FATAL("%s: the root at %p holds %p, which %s", moment, (void *)slot, (void *)*slot, fault);
    visit(*slot);
}

static bool is_remembered(const uint8_t *slot, const Object *object) {
    const Region *holder = &regions.table[region_index(slot)];
    uint8_t rank = regions.table[region_index(object)].rank;
    return !rank || holder->awaits_ranks || holder->rank >= rank || *card_of(slot) == CARD_DIRTY ||
           card_ranks[(size_t)(slot - regions.base) >> CARD_SHIFT] >= rank;
}

static Object *check_slot(const Object *holder, const uint8_t *slot) {
    Object *object = slot_load(slot);
    if (!object) return NULL;
    const char *fault = fault_of(object);
    if (!fault && !is_young(holder) && is_young(object) && *card_of(slot) != CARD_DIRTY)
        fault = "is young, and the card is clean";
    if (!fault && !is_young(holder) && !is_remembered(slot, object))
        fault = "is in a candidate, and the card has no such rank";
    if (fault)
        FATAL("%s: offset %td of the %s at %p holds %p, which %s", moment, slot - (const uint8_t *)holder,
              object_class(holder)->name->text, (const void *)holder, (void *)object, fault);
    return object;
}

static void check_reachable_objects(void) {
    visited = block_table_prepare(visited);
    RootVisitor checker = {check_root};
    _Atomic size_t claims = 0;
    visit_strong_roots(&checker, false, 0, &claims);
    root_sets_visit(&checker, true, false);
    while (work.top != work.base) {
        Object *holder = *--work.top;
        const Class *class = object_class(holder);
        FOR_EACH_SLOT(slot, holder, class, object_model.narrow_references, false, visit(check_slot(holder, slot)));
    }
    work_stack_free(&work);
}

// A young collection reads dead old objects too.
static void check_old_region(size_t index) {
    for (uint8_t *start = region_start(index), *end; start < region_top(index); start = end) {
        if (regions.table[index].has_stale_objects &&
            (start = next_marked(start, region_top(index))) >= region_top(index))
            break;
        Object *object = (Object *)start;
        const char *fault = fault_of(object);
        if (fault) FATAL("%s: the old object at %p %s", moment, (void *)object, fault);
        const Class *class = object_class(object);
        end = start + object_size(object);
        for (uint8_t *card = (uint8_t *)align_up((uintptr_t)start, CARD_SIZE); card < end; card += CARD_SIZE)
            CHECK(cards_object_covering(card) == object);
        if (!was_visited(object))
            FOR_EACH_SLOT(slot, object, class, object_model.narrow_references, false, check_slot(object, slot));
    }
}

void verify_heap(const char *when) {
    moment = when;
    check_reachable_objects();
    size_t in_use = 0;
    REGION_FOR_EACH (index) {
        CHECK(region_is_old(index) || region_state(index) == REGION_YOUNG);
        if (region_is_old(index)) check_old_region(index);
        in_use += MAXIMUM(regions.table[index].span, 1);
    }
    CHECK(in_use == regions.in_use);
    block_table_clear(visited);
}

void verify_reachable_objects(const char *when, const char *(*fault)(const Object *object)) {
    moment = when;
    further_fault = fault;
    check_reachable_objects();
    further_fault = NULL;
    block_table_clear(visited);
}

void poison_memory(void *start, size_t size) { memset(start, POISON, size); }

void poison_free_regions(void) {
    for (size_t index = 0; index < regions.extent; index++) {
        uint8_t *start = region_start(index);
        if (region_state(index) != REGION_FREE || !regions.table[index].resident) continue;
        // Regions fill from the start, so the poison of an earlier time, where it is whole, goes on to the end.
        static const uint8_t poisoned[64] = {[0 ... 63] = POISON};
        for (size_t offset = 0; offset < REGION_SIZE && memcmp(start + offset, poisoned, sizeof poisoned) != 0;
             offset += 4 * KILOBYTE)
            memset(start + offset, POISON, 4 * KILOBYTE);
    }
}
