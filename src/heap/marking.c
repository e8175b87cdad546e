// An object's first word is marked when it is pushed, and the rest when it is scanned. On the way from the stack to the
// scan it waits in a short queue while it is prefetched, so that cache misses overlap.
#include "heap/marking.h"

#include "base/flags.h"
#include "heap/tracing.h"
#include "os/mapping.h"

enum { QUEUE_SIZE = 16, ARRAY_SLICE_SIZE = 4096 };

// On the stack, above the end of its array: the next slot of an array that is scanned a slice at a time.
enum { SLICE_TAG = 1 };

uint64_t *mark_bits;
static WorkStack work;
static unsigned class_traces; // in this collection

static size_t block_table_size(size_t region_count) {
    return align_up(region_count * (REGION_SIZE / MARK_BLOCK_SIZE) * sizeof(uint64_t), OS_PAGE_SIZE);
}

void *block_table_prepare(void *table) {
    if (!table) table = side_table_reserve(block_table_size(regions.count));
    size_t size = block_table_size(regions.extent);
    if (size >= OS_HUGE_PAGE_SIZE && flags.UseTransparentHugePages) os_advise_huge_pages(table, size);
    return table;
}

void block_table_clear(void *table) { os_discard(table, block_table_size(regions.extent)); }

void marks_prepare(void) { mark_bits = block_table_prepare(mark_bits); }
void marks_clear(void) { block_table_clear(mark_bits); }

SPECIALIZED void mark_all_words(const Object *object, size_t size) {
    uint64_t *block = &mark_bits[mark_block_of(object)], bits = UINT64_MAX << mark_bit_of(object);
    size_t end = mark_bit_of(object) + size / WORD_SIZE;
    for (; end > 64; end -= 64, bits = UINT64_MAX) *block++ |= bits;
    *block |= bits & UINT64_MAX >> (64 - end);
}

SPECIALIZED void reach(WorkStack *stack, Object *object) {
    if (object && mark_first_word(object)) work_push(stack, object);
}

static bool defers_referent(Object *reference, const Class *class) {
    Object *referent = slot_load(referent_slot(reference));
    return referent && !is_marked(referent) && references_discover(reference, class->shape);
}

SPECIALIZED void push_slice(WorkStack *stack, SlotRun run) {
    work_push(stack, run.end);
    work_push(stack, run.start + SLICE_TAG);
}

SPECIALIZED void scan_slice(WorkStack *stack, SlotRun run, bool narrow) {
    if (run.end - run.start > ARRAY_SLICE_SIZE) {
        push_slice(stack, (SlotRun){run.start + ARRAY_SLICE_SIZE, run.end});
        run.end = run.start + ARRAY_SLICE_SIZE;
    }
    for (uint8_t *slot = run.start; slot < run.end; slot += slot_width(narrow)) reach(stack, slot_read(slot, narrow));
}

SPECIALIZED void scan(WorkStack *stack, Object *object, bool narrow) {
    const Class *class = object_class(object);
    size_t size = object_size_as(object, class);
    if (UNLIKELY(class->flags & CLASS_MORTAL)) reach(stack, handle_get(class->mirror));
    if (LIKELY(size <= LARGEST_ORDINARY_OBJECT)) mark_all_words(object, size);
    if (UNLIKELY(size > ARRAY_SLICE_SIZE) && class->shape == SHAPE_REFERENCE_ARRAY)
        push_slice(stack, object_slot_run(object, class, narrow));
    else
        FOR_EACH_SLOT(slot, object, class, narrow, defers_referent(object, class),
                      reach(stack, slot_read(slot, narrow)));
}

SPECIALIZED void drain_as(bool narrow) {
    WorkStack stack = work;
    Object *queue[QUEUE_SIZE];
    for (size_t entered = 0, left = 0;;) {
        while (entered - left < QUEUE_SIZE && stack.top != stack.base) {
            uint8_t *item = *--stack.top;
            if (UNLIKELY((uintptr_t)item & SLICE_TAG)) {
                uint8_t *end = *--stack.top;
                scan_slice(&stack, (SlotRun){item - SLICE_TAG, end}, narrow);
            } else {
                __builtin_prefetch(item);
                queue[entered++ % QUEUE_SIZE] = (Object *)item;
            }
        }
        if (entered == left) break;
        scan(&stack, queue[left++ % QUEUE_SIZE], narrow);
    }
    work = stack;
}

static void drain(void) {
    if (object_model.narrow_references)
        drain_as(true);
    else
        drain_as(false);
}

static void mark_root(UNUSED RootVisitor *visitor, Handle slot) { reach(&work, *slot); }
static Object *survivor(Object *object) { return is_marked(object) ? object : NULL; }

static Object *keep_alive(Object *object) {
    reach(&work, object);
    return object;
}

static bool has_mark(const Object *object) { return is_marked(object); }

static void finish_marking(void) {
    do drain();
    while (heap_hooks.trace_classes &&
           heap_hooks.trace_classes(&(RootVisitor){mark_root}, has_mark, class_traces++ == 0));
    drain();
}

void mark_heap(void) {
    marks_prepare();
    visit_strong_roots(&(RootVisitor){mark_root}, false);
    class_traces = 0;
    finish_marking();
    const Tracer tracer = {survivor, keep_alive, finish_marking};
    references_process(&tracer);
    root_sets_clear_weak(&tracer, false);
    work_stack_free(&work);
}
