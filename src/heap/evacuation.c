// Copies the live young objects depth first, which leaves an object next to what it refers to.
//
// The work is a stack of slots that refer to objects being collected; each is pushed once. A copied object's header
// holds the address of its copy. An object that cannot move (it is humongous, its region is pinned, or the heap is
// full) gets the self-forwarded bit instead, and its region stays young, so no region ever needs its dead objects
// filled.
#include "heap/evacuation.h"

#include "base/flags.h"
#include "base/vector.h"
#include "heap/cards.h"
#include "heap/tracing.h"
#include <string.h>

// Small objects are copied in whole steps, so a copy may read and write a little past its end.
enum { COPY_STEP = 32, LARGEST_STEPPED_COPY = 256 };

// Slots wait in a queue on their way from the stack, so that cache misses overlap. A longer one would scatter the
// copies.
enum { QUEUE_SIZE = 4, DESTINATION_PREFETCH_DISTANCE = 8 * CACHE_LINE_SIZE };

typedef struct Destination {
    uint8_t *top;
    uint8_t *end;
    size_t regions_left;
    RegionState state;
} Destination;

static Destination survivors = {.state = REGION_SURVIVOR};
static Destination promoted = {.state = REGION_PROMOTED};
static unsigned tenuring_threshold;
static EvacuationResult result;
static WorkStack work;
static VECTOR(Object *) unmoved = {.category = MEMORY_COLLECTOR};
static uint32_t unmoved_scanned;

static size_t region_of(const Destination *destination) {
    return destination->end ? region_index(destination->end) : NO_REGION;
}

static void aim_at(Destination *destination, size_t region) {
    destination->top = region == NO_REGION ? NULL : region_top(region);
    destination->end = region == NO_REGION ? NULL : region_start(region + 1) - COPY_STEP;
}

void evacuation_promote_into(size_t region) { aim_at(&promoted, region); }

static void record_top(const Destination *destination) {
    size_t region = region_of(destination);
    if (region != NO_REGION) regions.table[region].used = (uint32_t)(destination->top - region_start(region));
}

static bool move_to_next_region(Destination *destination) {
    size_t region = destination->regions_left ? region_take(destination->state) : NO_REGION;
    destination->regions_left = region == NO_REGION ? 0 : destination->regions_left - 1;
    if (region == NO_REGION) return false;
    record_top(destination);
    aim_at(destination, region);
    return true;
}

SPECIALIZED Object *make_room(Destination *destination, size_t size) {
    if (UNLIKELY((ptrdiff_t)size > destination->end - destination->top) && !move_to_next_region(destination))
        return NULL;
    destination->top += size;
    return (Object *)(destination->top - size);
}

static unsigned age_of(uint64_t header) { return header >> HEADER_AGE_SHIFT & HEADER_AGE_MASK; }
static uint64_t aged(uint64_t header) {
    return age_of(header) < HEADER_AGE_MASK ? header + (1 << HEADER_AGE_SHIFT) : header;
}
static void set_header(Object *object, uint64_t header) {
    atomic_store_explicit(&object->header, header, memory_order_relaxed);
}

// Null if the collection has not reached it.
SPECIALIZED Object *forwardee(Object *object, uint64_t header) {
    if ((header & (HEADER_SELF_FORWARDED | HEADER_LOCK_MASK)) < HEADER_FORWARDED) return NULL;
    return header & HEADER_SELF_FORWARDED ? object : (Object *)(header - HEADER_FORWARDED);
}

static __attribute__((noinline)) Object *leave_in_place(Object *object) {
    if (state_at(object) != REGION_YOUNG_FIXED) result.failed = true;
    set_header(object, aged(object_header(object)) | HEADER_SELF_FORWARDED);
    regions.table[region_index(object)].retained = true;
    VECTOR_PUSH(&unmoved, object);
    return object;
}

SPECIALIZED void push_if_collected(WorkStack *stack, uint8_t *slot, bool narrow) {
    Object *object = slot_read(slot, narrow);
    if (state_at(object) < REGION_YOUNG) return;
    __builtin_prefetch(object, 1);
    __builtin_prefetch((uint8_t *)object + CACHE_LINE_SIZE, 1);
    work_push(stack, slot);
}

static bool defers_referent(Object *reference, const Class *class) {
    return state_at(slot_load(referent_slot(reference))) >= REGION_YOUNG &&
           references_discover(reference, class->shape);
}

SPECIALIZED void push_slots(WorkStack *stack, Object *object, const Class *class, bool narrow) {
    FOR_EACH_SLOT(slot, object, class, narrow, defers_referent(object, class), push_if_collected(stack, slot, narrow));
}

SPECIALIZED void copy_object(Object *copy, const Object *object, size_t size) {
    // The last bytes of a region may be the last of the heap.
    if (UNLIKELY(size > LARGEST_STEPPED_COPY || (uintptr_t)object % REGION_SIZE > REGION_SIZE - LARGEST_STEPPED_COPY)) {
        memcpy(copy, object, size);
        return;
    }
    size_t offset = 0;
    do {
        memcpy((uint8_t *)copy + offset, (const uint8_t *)object + offset, COPY_STEP);
        __asm__("" : "+r"(offset)); // keeps the compiler from turning the loop back into a call
    } while ((offset += COPY_STEP) < size);
}

SPECIALIZED Object *evacuate(WorkStack *stack, Object *object, bool narrow) {
    uint64_t header = object_header(object);
    Object *copy = forwardee(object, header);
    if (copy) return copy;
    if (UNLIKELY(state_at(object) == REGION_YOUNG_FIXED)) return leave_in_place(object);

    const Class *class = class_from_index(header >> HEADER_CLASS_SHIFT);
    size_t size = object_size_as(object, class);
    unsigned age = age_of(header);
    if (age < tenuring_threshold && UNLIKELY(!(copy = make_room(&survivors, size)))) tenuring_threshold = 0;
    if (!copy) {
        if (UNLIKELY(!(copy = make_room(&promoted, size)))) return leave_in_place(object);
        cards_record_object(copy, size);
        result.promoted += size;
    }
    result.copied_by_age[age] += size;
    __builtin_prefetch((uint8_t *)copy + DESTINATION_PREFETCH_DISTANCE, 1);
    copy_object(copy, object, size);
    set_header(copy, aged(header));
    set_header(object, (uintptr_t)copy + HEADER_FORWARDED);
    push_slots(stack, copy, class, narrow);
    return copy;
}

SPECIALIZED void drain_as(bool narrow) {
    WorkStack stack = work;
    uint8_t *queue[QUEUE_SIZE];
    for (size_t entered = 0, left = 0;;) {
        while (entered - left < QUEUE_SIZE && stack.top != stack.base) queue[entered++ % QUEUE_SIZE] = *--stack.top;
        if (entered == left) break;
        uint8_t *slot = queue[left++ % QUEUE_SIZE];
        Object *copy = evacuate(&stack, slot_read(slot, narrow), narrow);
        slot_write(slot, copy, narrow);
        if (is_young(copy)) *card_of(slot) = CARD_DIRTY;
    }
    work = stack;
}

static void drain(void) {
    if (object_model.narrow_references)
        drain_as(true);
    else
        drain_as(false);
}

// Pushes the slots of an object that lie in [start, end). A referent counts as an ordinary field.
SPECIALIZED void push_slots_within(Object *object, const Class *class, uint8_t *start, uint8_t *end, bool narrow) {
    for (uint32_t i = 0; i < class->reference_count; i++) {
        uint8_t *slot = (uint8_t *)object + class->reference_offsets[i];
        if (slot >= start && slot < end) push_if_collected(&work, slot, narrow);
    }
    SlotRun run = object_slot_run(object, class, narrow);
    for (uint8_t *slot = MAXIMUM(run.start, start); slot < MINIMUM(run.end, end); slot += slot_width(narrow))
        push_if_collected(&work, slot, narrow);
}

static void push_range(Object *object, uint8_t *start, uint8_t *end) {
    while ((uint8_t *)object < end) {
        const Class *class = object_class(object);
        if (object_model.narrow_references)
            push_slots_within(object, class, start, end, true);
        else
            push_slots_within(object, class, start, end, false);
        object = (Object *)((uint8_t *)object + object_size_as(object, class));
    }
}

static void push_dirty_cards(size_t region) {
    for (uint8_t *start = region_start(region), *end; cards_take_dirty_run(&start, &end, region_top(region));
         start = end)
        push_range(cards_object_covering(start), start, end);
}

static void trace_old_regions(void) {
    // The region that receives promoted objects goes first, before they can dirty a card that it would clean.
    size_t open_region = region_of(&promoted);
    if (open_region != NO_REGION) push_dirty_cards(open_region);
    for (size_t region = 0; region < regions.extent; region++) {
        if (region_state(region) != REGION_OLD || region == open_region) continue;
        push_dirty_cards(region);
        if (work.top != work.base) drain();
    }
}

static void trace_unmoved(Object *object) {
    const Class *class = object_class(object);
    size_t first = region_index(object), span = regions.table[first].span;
    if (class->shape != SHAPE_REFERENCE_ARRAY || !span) {
        push_slots(&work, object, class, object_model.narrow_references);
        drain();
        return;
    }
    // A region at a time, which bounds the stack. Afterwards its cards are exact, ready for its promotion.
    for (size_t region = first; region < first + span; region++) {
        cards_clean(region_start(region), REGION_SIZE);
        push_range(object, region_start(region), region_top(region));
        drain();
    }
}

static void finish_tracing(void) {
    drain();
    while (unmoved_scanned < unmoved.count) trace_unmoved(unmoved.items[unmoved_scanned++]);
}

static Object *survivor(Object *object) {
    return state_at(object) < REGION_YOUNG ? object : forwardee(object, object_header(object));
}

static Object *keep_alive(Object *object) {
    if (state_at(object) < REGION_YOUNG) return object;
    Object *copy = evacuate(&work, object, object_model.narrow_references);
    finish_tracing();
    return copy;
}

static void evacuate_root(UNUSED RootVisitor *visitor, Handle slot) { *slot = keep_alive(*slot); }

// Staying young costs an array of primitives nothing, and lets a young collection free it.
static bool humongous_stays_young(const Object *object) {
    return object_class(object)->shape == SHAPE_PRIMITIVE_ARRAY &&
           age_of(object_header(object)) < flags.MaxTenuringThreshold;
}

static void settle_region(size_t index) {
    Region *region = &regions.table[index];
    switch (region_state(index)) {
    case REGION_PROMOTED: region_change(index, REGION_OLD); break;
    case REGION_SURVIVOR: region_change(index, REGION_YOUNG); break;
    case REGION_YOUNG:
    case REGION_YOUNG_FIXED:
        if (!region->retained)
            region_free(index);
        else if (region->span && !humongous_stays_young((Object *)region_start(index)))
            region_change(index, REGION_OLD);
        else
            region_change(index, REGION_YOUNG);
        region->retained = false;
        break;
    default: break;
    }
}

EvacuationResult evacuate_young(EvacuationPlan plan) {
    result = (EvacuationResult){0};
    tenuring_threshold = plan.tenuring_threshold;
    aim_at(&survivors, NO_REGION);
    survivors.regions_left = plan.survivor_regions;
    promoted.regions_left = SIZE_MAX;
    REGION_FOR_EACH (index) {
        if (region_state(index) == REGION_YOUNG && (regions.table[index].span || regions.table[index].pins))
            region_change(index, REGION_YOUNG_FIXED);
    }

    trace_old_regions();
    finish_tracing();
    visit_strong_roots(&(RootVisitor){evacuate_root}, true);
    const Tracer tracer = {survivor, keep_alive, finish_tracing};
    references_process(&tracer);
    root_sets_clear_weak(&tracer, true);

    record_top(&survivors);
    record_top(&promoted);
    VECTOR_FOR_EACH (object, &unmoved) set_header(*object, object_header(*object) & ~(uint64_t)HEADER_SELF_FORWARDED);
    REGION_FOR_EACH (index) settle_region(index);
    VECTOR_FREE(&unmoved);
    unmoved_scanned = 0;
    work_stack_free(&work);
    return result;
}
