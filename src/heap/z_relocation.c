// A pause, the *flip*, condemns every young region, and at times some old ones. From then on:
//
// - A running thread holds no condemned address, except of an object that stays in place and has been reached. Root
//   slots are healed in the pause, a thread's own roots before it runs again, and any other slot before it is loaded.
//   So no condemned address is ever stored, and a slot that is good stays good.
// - Whatever is copied or reached in place is *grey* until a worker has scanned it. Scanning heals its slots.
// - A slot of an old object that holds a young one lies in a dirty card. Cards are cleaned before their slots are read,
//   and only in memory that was filled before the flip; scanning dirties them again.
//
// When the dirty cards are done and nothing is grey, no slot that can be read leads to a condemned young object, and
// those regions are free. No pause is needed to learn that: see Copier. Condemned old regions are free once every
// other old object has been scanned too, and young collections go on meanwhile. They find no dirty card in those
// regions, because the first of them moved every object that lay on one.
//
// Generated code and C read root slots without a barrier, which is why the pause heals them. A survey before it bounds
// that work: beyond a budget, the regions that root slots lead to are traced in place or are spared.
//
// References and weak roots are strong here. Only a marking clears them.
#include "heap/z_relocation.h"

#include "base/flags.h"
#include "heap/allocator.h"
#include "heap/cards.h"
#include "heap/verification.h"

enum {
    QUEUE_SIZE = 4,
    REGIONS_PER_CLAIM = 16,
    DENSE_REGION_BYTES = REGION_SIZE / 3 * 2,
    // A pause moves about this many bytes for root slots, counting each object as larger by the cost of finding it.
    ROOT_BUDGET = 192 * KILOBYTE,
    ROOT_OVERHEAD = 128,
    STRESSED_ROOT_BUDGET = 16 * KILOBYTE,
};

// An item of work is a slot, a grey object, or a slice of a long array with its size in the high bits.
enum { SLICE_TAG = 2, TAG_MASK = 3, SLICE_SIZE = 4096, SLICE_SIZE_SHIFT = 48 };

_Static_assert((int)CARD_SIZE == (int)MARK_BLOCK_SIZE, "a card has one word of the bitmap");

typedef VECTOR(uint32_t) RegionList;
static RegionList young = {.category = MEMORY_COLLECTOR}, proposed = {.category = MEMORY_COLLECTOR},
                  moving = {.category = MEMORY_COLLECTOR};
static VECTOR(Object *) unmoved_roots = {.category = MEMORY_COLLECTOR};
static ptrdiff_t root_budget;
static size_t root_bytes;

static WorkQueues queues;
static YoungPlan plan;
static Marker *starting_marker;
static size_t condemned_bytes;
static size_t region_limit;                  // the extent at the flip
static size_t open_region, open_region_used; // the old one that copies went to before the flip, and go on to
static _Atomic size_t next_carded, next_updated;
static size_t update_limit;

// What a worker keeps in registers.
typedef struct Scanner {
    WorkStack stack;
    Copier *copier;
    bool shades;
} Scanner;

// Scanning.

SPECIALIZED void shade(Scanner *scanner, Object *object) {
    if (state_at(object) == REGION_OLD_WATCHED && !is_marked(object)) work_push(&scanner->copier->logged, object);
}

SPECIALIZED void examine(Scanner *scanner, uint8_t *slot, bool shades, bool narrow) {
    Object *object = z_slot_read(slot, narrow);
    if (!object) return;
    if (z_is_condemned(object)) {
        __builtin_prefetch(object, 1);
        __builtin_prefetch((uint8_t *)object + CACHE_LINE_SIZE, 1);
        work_push(&scanner->stack, slot);
    } else if (is_young(object)) {
        card_dirty(slot);
    } else if (UNLIKELY(shades)) {
        shade(scanner, object);
    }
}

SPECIALIZED void scan(Scanner *scanner, Object *object, bool narrow) {
    const Class *class = object_class(object);
    if (UNLIKELY(scanner->shades) && class->flags & CLASS_MORTAL) shade(scanner, handle_get(class->mirror));
    if (UNLIKELY(class->shape == SHAPE_REFERENCE_ARRAY) &&
        (size_t)array_length(object) * slot_width(narrow) > SLICE_SIZE) {
        SlotRun run = object_slot_run(object, class, narrow);
        for (uintptr_t size; (size = (uintptr_t)MINIMUM(run.end - run.start, SLICE_SIZE)); run.end -= size)
            work_push(&scanner->stack, (void *)(size << SLICE_SIZE_SHIFT | ((uintptr_t)run.end - size) | SLICE_TAG));
        return;
    }
    FOR_EACH_SLOT(slot, object, class, narrow, false, examine(scanner, slot, scanner->shades, narrow));
}

SPECIALIZED void scan_item(Scanner *scanner, uintptr_t item, bool narrow) {
    if (item & Z_OBJECT_TAG) return scan(scanner, (Object *)(item - Z_OBJECT_TAG), narrow);
    uint8_t *first = (uint8_t *)(item % (UINT64_C(1) << SLICE_SIZE_SHIFT) - SLICE_TAG);
    for (uint8_t *slot = first + (item >> SLICE_SIZE_SHIFT); slot != first;)
        examine(scanner, slot -= slot_width(narrow), scanner->shades, narrow);
}

// The program may have healed the slot since it was pushed, and that dirties no card.
SPECIALIZED void heal(Scanner *scanner, uint8_t *slot, bool narrow) {
    Object *object = z_slot_read(slot, narrow);
    bool must_scan = false;
    if (LIKELY(z_is_condemned(object))) {
        Object *copy = z_relocate(scanner->copier, object, z_heap.tenuring_threshold, &must_scan);
        z_replace(slot, object, copy, narrow);
        object = copy;
    }
    if (is_young(object)) card_dirty(slot);
    if (must_scan) scan(scanner, object, narrow);
}

// Depth first, which leaves an object next to what it refers to. Slots wait in a short queue so that misses overlap.
SPECIALIZED void drain_as(Scanner *saved, unsigned worker, bool narrow) {
    Scanner scanner = *saved;
    uint8_t *queue[QUEUE_SIZE];
    for (size_t entered = 0, left = 0;;) {
        if (work_is_wanted(&queues)) scanner.stack = work_offer(&queues, worker, scanner.stack);
        while (entered - left < QUEUE_SIZE && scanner.stack.top != scanner.stack.base) {
            uint8_t *item = *--scanner.stack.top;
            if (UNLIKELY((uintptr_t)item & TAG_MASK))
                scan_item(&scanner, (uintptr_t)item, narrow);
            else
                queue[entered++ % QUEUE_SIZE] = item;
        }
        if (entered == left) break;
        heal(&scanner, queue[left++ % QUEUE_SIZE], narrow);
    }
    saved->stack = scanner.stack;
}

static void drain(Scanner *scanner, unsigned worker) {
    if (scanner->stack.top == scanner->stack.base) return;
    if (object_model.narrow_references)
        drain_as(scanner, worker, true);
    else
        drain_as(scanner, worker, false);
}

// Old memory.

SPECIALIZED void examine_within(Scanner *scanner, Object *object, uint8_t *start, uint8_t *end, bool narrow) {
    const Class *class = object_class(object);
    for (uint32_t i = 0; i < class->reference_count; i++) {
        uint8_t *slot = (uint8_t *)object + class->reference_offsets[i];
        if (slot >= start && slot < end) examine(scanner, slot, false, narrow);
    }
    if (class->shape == SHAPE_INSTANCE || class->shape == SHAPE_PRIMITIVE_ARRAY) return;
    SlotRun run = object_slot_run(object, class, narrow);
    for (uint8_t *slot = MAXIMUM(run.start, start); slot < MINIMUM(run.end, end); slot += slot_width(narrow))
        examine(scanner, slot, false, narrow);
}

// The last one that starts before a card, or at its start if it is humongous; or null.
static Object *object_before(uint8_t *card) {
    size_t index = region_index(card);
    if (regions.table[index].span) return (Object *)region_start(index - regions.table[index].lead);
    for (uint8_t *block = card; block != region_start(index);) {
        uint64_t bits = z_starts_at(block -= MARK_BLOCK_SIZE);
        if (bits) return (Object *)block + 63 - __builtin_clzll(bits);
    }
    return NULL;
}

SPECIALIZED void examine_old_object(Scanner *scanner, Object *object, uint8_t *start, uint8_t *end, bool is_condemned,
                                    bool narrow) {
    if (UNLIKELY(is_condemned)) {
        bool must_scan = false;
        Object *copy = z_relocate(scanner->copier, object, 0, &must_scan);
        if (must_scan) work_push(&scanner->stack, (uint8_t *)copy + Z_OBJECT_TAG);
        if (copy != object) return;
    }
    examine_within(scanner, object, start, end, narrow);
}

SPECIALIZED void examine_range_as(Scanner *saved, uint8_t *start, uint8_t *end, bool narrow) {
    Scanner scanner = *saved;
    bool is_condemned = z_is_condemned(start);
    Object *first = object_before(start);
    if (first) examine_old_object(&scanner, first, start, end, is_condemned, narrow);
    if (!regions.table[region_index(start)].span) Z_FOR_EACH_OBJECT(object, start, end) {
            __builtin_prefetch((uint8_t *)object + 16 * CACHE_LINE_SIZE);
            examine_old_object(&scanner, object, start, end, is_condemned, narrow);
        }
    saved->stack = scanner.stack;
}

static void examine_range(Scanner *scanner, uint8_t *start, uint8_t *end) {
    if (object_model.narrow_references)
        examine_range_as(scanner, start, end, true);
    else
        examine_range_as(scanner, start, end, false);
}

// The end of what an old region held at the last flip, or null.
static uint8_t *top_at_flip(size_t index) {
    RegionState state =
        __atomic_load_n(&regions.states[(uintptr_t)region_start(index) >> REGION_SHIFT], __ATOMIC_ACQUIRE);
    if ((state != REGION_OLD && state != REGION_OLD_WATCHED) || z_heap.regions[index].flip == z_heap.flips) return NULL;
    return index == open_region ? region_start(index) + open_region_used : region_top(index);
}

static void examine_dirty_cards(Scanner *scanner, size_t index) {
    uint8_t *top = top_at_flip(index);
    for (uint8_t *start = region_start(index), *end; top && cards_take_dirty_run(&start, &end, top); start = end) {
        atomic_thread_fence(memory_order_seq_cst);
        examine_range(scanner, start, end);
    }
}

// Workers.

// `context` is null, or the limit of an update.
static void work(unsigned worker, void *context) {
    Copier *copier = &z_heap.workers[worker];
    Scanner scanner = {copier->grey, copier, starting_marker != NULL};
    work_join(&queues);
    drain(&scanner, worker);
    for (size_t first;
         next_carded < region_limit && (first = atomic_fetch_add(&next_carded, REGIONS_PER_CLAIM)) < region_limit;)
        for (size_t index = first; index < MINIMUM(first + REGIONS_PER_CLAIM, region_limit); index++) {
            examine_dirty_cards(&scanner, index);
            drain(&scanner, worker);
        }
    for (size_t index; context && !work_limit_is_reached(*(WorkLimit *)context) &&
                       (index = claim_next(&next_updated)) < update_limit;) {
        uint8_t *top = z_is_condemned(region_start(index)) ? NULL : top_at_flip(index);
        if (top > region_start(index)) examine_range(&scanner, region_start(index), top);
        drain(&scanner, worker);
    }
    while (work_steal(&queues, worker, &scanner.stack)) drain(&scanner, worker);
    copier->grey = scanner.stack;
    if (starting_marker) marker_shade_all(starting_marker, worker, &copier->logged);
}

// If the program has left nothing grey, the result is false and its copiers stay locked.
static bool gather_or_lock(void) {
    z_copiers_lock();
    for (unsigned index = 0; index < z_heap.shared_count; index++) work_give(&queues, 0, &z_heap.shared[index].grey);
    if (!work_remains(&queues)) return false;
    z_copiers_unlock();
    return true;
}

// Returns with the copiers locked. Most of these rounds are too short to wake a helper for.
static void finish_tracing(Gang *gang, unsigned workers) {
    for (unsigned round = 0; gather_or_lock(); round++) gang_run(gang, round ? 1 : workers, work, NULL);
}

// Roots.

static bool may_move(const Object *object) {
    return is_young(object) ? !z_heap.regions[region_index(object)].holds_roots : z_fate(object) == FATE_CANDIDATE;
}

// The slots may change meanwhile, but then the pause hears of them anyway.
static bool survey_roots(Handle slots, size_t count) {
    bool fits = root_budget > 0, needs_pause = false;
    for (Handle slot = slots; slot < slots + count; slot++) {
        Object *object = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (!is_young(object) && !may_move(object)) continue;
        size_t index = region_index(object);
        if (fits) {
            size_t size = may_move(object) && !regions.table[index].span ? object_size(object) : 0;
            root_budget -= (ptrdiff_t)(size + ROOT_OVERHEAD);
            root_bytes += size;
            needs_pause = true;
        } else if (is_young(object)) {
            z_heap.regions[index].holds_roots = true;
            VECTOR_PUSH(&unmoved_roots, object);
        } else {
            z_set_fate(index, FATE_NONE);
        }
    }
    return needs_pause;
}

void z_young_prepare(void) {
    root_budget = flags.StressCollectorDelay ? STRESSED_ROOT_BUDGET : ROOT_BUDGET;
    root_bytes = 0;
    atomic_thread_fence(memory_order_seq_cst);
    root_sets_review(proposed.count, survey_roots);
    z_prepare_old_room(MINIMUM(root_bytes + 4 * KILOBYTE, LARGEST_ORDINARY_OBJECT));
}

// What a root slot holds is promoted, so that it costs one pause only.
void z_young_promote_root(UNUSED RootVisitor *visitor, Handle slot) {
    if (z_is_condemned(*slot)) *slot = z_relocate_and_defer(z_heap.workers, *slot, 0);
}

static bool heal_roots(Handle slots, size_t count) {
    bool holds_young = false;
    for (Handle slot = slots; slot < slots + count; slot++) {
        z_young_promote_root(NULL, slot);
        holds_young |= is_young(*slot);
    }
    return holds_young;
}

// Young collections.

static void condemn_young(void) {
    const RegionState *states = &regions.states[(uintptr_t)regions.base >> REGION_SHIFT], *state = states;
    for (; (state = memchr(state, REGION_YOUNG, regions.extent - (size_t)(state - states))); state++) {
        size_t index = (size_t)(state - states);
        const Region *region = &regions.table[index];
        if (region->lead) continue;
        bool stays = plan.stays_in_place || region->span || region->pins || z_heap.regions[index].holds_roots;
        z_set_fate(index, stays ? FATE_YOUNG_STAYS : FATE_YOUNG_MOVES);
        VECTOR_PUSH(&young, (uint32_t)index);
    }
}

static void condemn_proposed(void) {
    VECTOR_FOR_EACH (index, &proposed) {
        bool moves = z_fate(region_start(*index)) == FATE_CANDIDATE && !regions.table[*index].pins;
        z_set_fate(*index, moves ? FATE_OLD_MOVES : FATE_NONE);
        if (moves) VECTOR_PUSH(&moving, *index);
    }
    proposed.count = 0;
    next_updated = 0;
    update_limit = regions.extent;
}

void z_young_flip(YoungPlan chosen, Marker *marker) {
    plan = chosen;
    allocator_close();
    z_copiers_reset();
    z_heap.flips++;
    z_heap.young_has_no_room = false;
    z_heap.tenuring_threshold = MINIMUM(plan.tenuring_threshold, HEADER_AGE_MASK);
    z_heap.open_regions[GENERATION_YOUNG] = NO_REGION;
    open_region = z_heap.open_regions[GENERATION_OLD];
    open_region_used = open_region == NO_REGION ? 0 : regions.table[open_region].used;
    starting_marker = marker;
    condemned_bytes = allocator_bytes_in_use() - z_heap.old_bytes;
    region_limit = regions.extent;
    next_carded = 0;
    condemn_young();
    if (proposed.count) condemn_proposed();
    root_sets_review(false, heal_roots);
}

void z_young_trace(Gang *gang, unsigned workers) {
    VECTOR_FOR_EACH (object, &unmoved_roots) z_relocate_and_defer(z_heap.workers, *object, 0);
    VECTOR_FREE(&unmoved_roots);
    gang_run(gang, workers, work, NULL);
    finish_tracing(gang, workers);
    VECTOR_FOR_EACH (index, &young) z_set_fate(*index, FATE_NONE);
    z_copiers_unlock();
    starting_marker = NULL;
}

static void clear_starts(size_t index) {
    memset(z_starts_word(region_start(index)), 0, regions.table[index].span ? sizeof(uint64_t) : REGION_SIZE / 64);
}

static void free_region(size_t index) {
    z_heap.regions[index] = (ZRegion){0};
    if (flags.VerifyHeap || flags.StressCollect)
        poison_memory(region_start(index), MINIMUM(region_bytes_used(index), REGION_SIZE));
    mutex_lock(&regions.lock);
    region_free(index);
    mutex_unlock(&regions.lock);
}

// Its other objects have moved or died. The program may be locking those that stayed.
static void keep_self_forwarded(size_t index) {
    Z_FOR_EACH_OBJECT(object, region_start(index), region_top(index)) {
        uint64_t header = object_header(object);
        if (header & HEADER_SELF_FORWARDED)
            object->header &= ~(uint64_t)HEADER_SELF_FORWARDED;
        else
            *z_starts_word(object) &= ~z_start_bit(object);
    }
}

// A sparse region is better copied next time. An array of primitives costs nothing while it is young, and a young
// collection can free it.
static bool stays_young(size_t index) {
    ZRegion *region = &z_heap.regions[index];
    unsigned age = region->age++;
    if (plan.promotes_all || region->holds_roots || (region->failed && age) || age >= flags.MaxTenuringThreshold)
        return false;
    return regions.table[index].span ? object_class((Object *)region_start(index))->shape == SHAPE_PRIMITIVE_ARRAY
                                     : region->live < DENSE_REGION_BYTES;
}

static void retain_young(size_t index) {
    size_t bytes = region_bytes_used(index);
    allocator_count_bytes((ptrdiff_t)bytes);
    if (z_heap.regions[index].failed) keep_self_forwarded(index);
    if (stays_young(index)) {
        clear_starts(index);
        z_heap.regions[index] = (ZRegion){.age = z_heap.regions[index].age};
        return;
    }
    z_heap.regions[index] = (ZRegion){0};
    z_heap.old_bytes += bytes;
    mutex_lock(&regions.lock);
    region_change(index, REGION_OLD);
    mutex_unlock(&regions.lock);
}

YoungOutcome z_young_release(void) {
    YoungOutcome outcome = {.condemned_bytes = condemned_bytes, .ran_out_of_room = z_heap.young_has_no_room};
    VECTOR_FOR_EACH (index, &young) {
        outcome.stayed_bytes += z_heap.regions[*index].live;
        (z_heap.regions[*index].retained ? retain_young : free_region)(*index);
    }
    young.count = 0;
    allocator_count_bytes(-(ptrdiff_t)condemned_bytes);
    z_copiers_lock();
    outcome.copied = z_copiers_reset();
    z_copiers_unlock();
    return outcome;
}

// Old regions.

void z_old_propose(size_t region) {
    z_set_fate(region, FATE_CANDIDATE);
    VECTOR_PUSH(&proposed, (uint32_t)region);
}

bool z_old_is_moving(void) { return moving.count; }

// What has been copied since the last flip was grey, and so needs no other visit.
bool z_old_update(Gang *gang, unsigned workers, WorkLimit limit) {
    gang_run(gang, workers, work, &limit);
    return next_updated >= update_limit;
}

void z_old_free(size_t region) {
    size_t bytes = region_bytes_used(region);
    z_heap.old_bytes -= bytes;
    allocator_count_bytes(-(ptrdiff_t)bytes);
    clear_starts(region);
    free_region(region);
}

void z_old_release(void) {
    finish_tracing(NULL, 1);
    VECTOR_FOR_EACH (index, &moving) z_set_fate(*index, FATE_NONE);
    z_copiers_unlock();
    VECTOR_FOR_EACH (index, &moving) {
        if (!z_heap.regions[*index].retained) {
            z_old_free(*index);
            continue;
        }
        keep_self_forwarded(*index);
        z_heap.regions[*index] = (ZRegion){0};
    }
    VECTOR_FREE(&moving);
}

// Around a collection that stops the world.

void z_relocation_settle(void) {
    if (z_old_is_moving()) {
        z_old_update(&pause_gang, (unsigned)flags.ParallelGCThreads, (WorkLimit){0});
        z_old_release();
    }
    VECTOR_FOR_EACH (index, &proposed) z_set_fate(*index, FATE_NONE);
    proposed.count = unmoved_roots.count = 0;
    z_copiers_reset();
    z_heap.open_regions[GENERATION_YOUNG] = z_heap.open_regions[GENERATION_OLD] = open_region = NO_REGION;
    memset(z_heap.regions, 0, regions.extent * sizeof(ZRegion));
    block_table_clear(z_heap.starts);
}

void z_relocation_adopt_compacted_heap(void) {
    REGION_FOR_EACH (index)
        for (uint8_t *at = region_start(index); at < region_top(index); at += object_size((Object *)at))
            *z_starts_word(at) |= z_start_bit(at);
    z_heap.old_bytes = allocator_bytes_in_use();
    allocator_open(0, 0, z_heap.old_bytes);
}
