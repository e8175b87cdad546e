// One search of the object graph, with a mark bitmap of its own, adds each object to the path that first reaches it.
// It goes breadth first, for short paths, while the queue is small. Weak references hold nothing.
//
// The classes that are never unloaded, and the live threads, are marked beforehand and are roots of their own: almost
// everything leads to them, and they lead to almost everything.
#include "diag/holders.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "diag/path_tree.h"
#include "diag/resident.h"
#include "heap/ceiling.h"
#include "heap/root_set.h"
#include "heap/tracing.h"
#include "model/loader.h"
#include "model/members.h"
#include "os/mapping.h"
#include "runtime/backtrace.h"
#include "runtime/safepoint.h"

enum {
    SMALL_QUEUE = 8192,
    LOOKAHEAD = 16,
    SLICE_LENGTH = 256,
    SLICE_TAG = 1, // on the object of a Work: it is an array, and `step` is its next index
    PRUNED_AT = PATH_CAPACITY - PATH_CAPACITY / 8,
};

typedef struct Work {
    uintptr_t object;
    PathIndex from;
    uint32_t step;
} Work;

typedef struct Delay {
    Work items[LOOKAHEAD];
    size_t entered, left;
} Delay;

// Whoever has stopped the world owns it.
static struct Search {
    PathTree *tree;
    const uint8_t *heap_start;
    uint64_t *marks;
    Work *queue; // a ring
    size_t head, tail, capacity, greatest_capacity;
    // Before and after the queue, work waits while its mark and its object come into the cache.
    Delay unmarked, unscanned;
    size_t prunable_from; // by unscanned.left
    bool is_partial;
    HashTable realms; // the mortal ones, by key
    const Field *capacity_field, *cleaner_field, *file_field;
    const Class *segment_cleanup; // an arena has one for each block that it has allocated
    const Field *block_size_field;
} search;

static size_t word_of(uintptr_t object) { return (object - (uintptr_t)search.heap_start) / WORD_SIZE; }

static bool mark(const Object *object) {
    size_t word = word_of((uintptr_t)object);
    uint64_t bit = UINT64_C(1) << word % 64, *marks = &search.marks[word / 64];
    if (*marks & bit) return false;
    *marks |= bit;
    return true;
}

static size_t delay_length(const Delay *delay) { return delay->entered - delay->left; }
static void delay_put(Delay *delay, Work work) { delay->items[delay->entered++ % LOOKAHEAD] = work; }
static Work delay_take(Delay *delay) { return delay->items[delay->left++ % LOOKAHEAD]; }

static Work *queued(size_t place) { return &search.queue[place & (search.capacity - 1)]; }

static bool grow_queue(void) {
    size_t old = search.capacity, size = 2 * old * sizeof(Work);
    Work *queue = old < search.greatest_capacity ? memory_try_reallocate(MEMORY_OTHER, search.queue, size) : NULL;
    search.is_partial |= !queue;
    if (!queue) return false;
    memcpy(queue + old, queue, size / 2); // so every place is right under the wider mask
    search.queue = queue;
    search.capacity = 2 * old;
    return true;
}

static inline void push(uintptr_t object, PathIndex from, uint32_t step) {
    if (UNLIKELY(search.tail - search.head == search.capacity) && !grow_queue()) return;
    *queued(search.tail++) = (Work){object, from, step};
}

static inline void mark_next(void) {
    Work work = delay_take(&search.unmarked);
    if (mark((Object *)work.object)) push(work.object, work.from, work.step);
}

static inline void reach(Object *object, PathIndex from, uint32_t step) {
    if (!object) return;
    if (delay_length(&search.unmarked) == LOOKAHEAD) mark_next();
    __builtin_prefetch(&search.marks[word_of((uintptr_t)object) / 64], 1);
    delay_put(&search.unmarked, (Work){(uintptr_t)object, from, step});
}

static uint32_t key_of(const Class *class) {
    return (uint32_t)(uintptr_t)(class->flags & CLASS_HIDDEN && class->super ? class->super->name + 1 : class->name);
}

static PathIndex root(Step step, const void *subject) {
    return path_extend(search.tree, NO_PATH, step, to_low(subject), subject);
}

static void reach_statics(const Class *class) {
    for (const Field *field = class->fields; field < class->fields + class->field_count; field++) {
        if (!(field->access & ACC_STATIC) || field->kind != KIND_REFERENCE) continue;
        Object *value = reference_load(*class->mirror, field->offset);
        if (!value || !mark(value)) continue;
        uint32_t key = hash_combine(key_of(class), (uintptr_t)field->name);
        push((uintptr_t)value, path_extend(search.tree, NO_PATH, STEP_STATIC, key, field), STEP_PLAIN);
    }
}

// What an object holds outside the heap.

static void count_realm(const Realm *realm, PathIndex path) {
    if (!realm) return;
    search.tree->nodes[path].bytes[HELD_METASPACE] += realm_metadata_size(realm);
    for (const LowList *node = from_low(realm->roots); node; node = from_low(node->next))
        reach(handle_get(from_low(node->item)), path, STEP_PLAIN);
}

// A buffer without a cleaner shows memory that is not its own, and one with a descriptor maps a file.
static size_t direct_bytes(const Object *buffer) {
    if (!search.capacity_field || !search.cleaner_field || !search.file_field) return 0;
    if (!reference_load(buffer, search.cleaner_field->offset) || reference_load(buffer, search.file_field->offset))
        return 0;
    return (size_t)FIELD(int32_t, buffer, search.capacity_field->offset);
}

static void find_buffer_fields(void) {
    const Class *class = known_classes[KNOWN_DIRECT_BYTE_BUFFER];
    if (!class) return;
    search.capacity_field = class_lookup_field(class, SYMBOL("capacity"), SYMBOL("I"));
    search.cleaner_field = class_lookup_field(class, SYMBOL("cleaner"), SYMBOL("Ljdk/internal/ref/Cleaner;"));
    search.file_field = class_lookup_field(class, SYMBOL("fd"), SYMBOL("Ljava/io/FileDescriptor;"));
}

static void find_segment_fields(void) {
    const Class *class = loader_find_class(boot_loader, SYMBOL("jdk/internal/foreign/SegmentFactories$1"));
    search.block_size_field = class ? class_lookup_field(class, SYMBOL("val$allocationSize"), SYMBOL("J")) : NULL;
    if (search.block_size_field) search.segment_cleanup = class;
}

// The search.

static void scan_slice(Object *array, PathIndex path, uint32_t index) {
    uint32_t length = (uint32_t)array_length(array), end = MINIMUM(index + SLICE_LENGTH, length);
    bool goes_depth_first = (search.tail - search.head) / SMALL_QUEUE % 2;
    if (end < length && goes_depth_first) push((uintptr_t)array + SLICE_TAG, path, end);
    for (; index < end; index++) reach(array_load(array, index), path, STEP_PLAIN);
    if (end < length && !goes_depth_first) push((uintptr_t)array + SLICE_TAG, path, end);
}

static void scan(Object *object, PathIndex from, uint32_t step) {
    const Class *class = object_class(object);
    PathIndex path = path_extend(search.tree, from, step, key_of(class), class);
    PathNode *node = &search.tree->nodes[path];
    node->count += node->key == key_of(class);
    node->bytes[HELD_HEAP] += object_size_as(object, class);
    if (UNLIKELY(class->flags & CLASS_MORTAL)) reach(handle_get(class->mirror), path, STEP_CLASS);
    if (class->shape == SHAPE_PRIMITIVE_ARRAY) return;
    if (class->shape == SHAPE_REFERENCE_ARRAY) return scan_slice(object, path, 0);

    for (uint32_t index = 0; index < class->reference_count; index++) {
        uint32_t offset = class->reference_offsets[index];
        reach(reference_load(object, offset), path, STEP_FIELDS + offset);
    }
    if (UNLIKELY(class->shape == SHAPE_SOFT_REFERENCE || class->shape == SHAPE_FINAL_REFERENCE)) {
        // An object that awaits its finalizer is held; one that may never need it is not.
        uint32_t offset = known_offsets[OFFSET_REFERENCE_REFERENT];
        if (class->shape == SHAPE_SOFT_REFERENCE || reference_load(object, known_offsets[OFFSET_REFERENCE_NEXT]))
            reach(reference_peek(object, offset), path, STEP_FIELDS + offset);
    } else if (UNLIKELY(class->shape == SHAPE_MIRROR)) {
        const Class *mirrored = class_from_mirror(object);
        if (mirrored && mirrored->flags & CLASS_MORTAL && handle_get(mirrored->mirror)) reach_statics(mirrored);
        count_realm(hash_table_get(&search.realms, object), path);
    } else if (UNLIKELY(class == known_classes[KNOWN_DIRECT_BYTE_BUFFER])) {
        node->bytes[HELD_DIRECT] += direct_bytes(object);
    } else if (UNLIKELY(class == search.segment_cleanup)) {
        node->bytes[HELD_DIRECT] += FIELD(size_t, object, search.block_size_field->offset);
    } else if (UNLIKELY(class_extends_known(class, KNOWN_CLASS_LOADER))) {
        count_realm(hash_table_get(&search.realms, object), path);
    }
}

static void for_each_queued_path(PathAction *action) {
    for (size_t place = search.head; place != search.tail; place++) action(search.tree, &queued(place)->from);
    Delay *delays[] = {&search.unmarked, &search.unscanned};
    for (size_t index = 0; index < COUNT_OF(delays); index++)
        for (size_t place = delays[index]->left; place != delays[index]->entered; place++)
            action(search.tree, &delays[index]->items[place % LOOKAHEAD].from);
}

// A wide structure makes the queue grow when it is taken from the front, and a long one when from the back. So the end
// changes each time that it has grown by so much.
static void drain(void) {
    for (;;) {
        while (search.head == search.tail && delay_length(&search.unmarked)) mark_next();
        size_t length = search.tail - search.head;
        for (; length && delay_length(&search.unscanned) < LOOKAHEAD; length--) {
            Work next = *queued(length / SMALL_QUEUE % 2 ? --search.tail : search.head++);
            __builtin_prefetch((void *)next.object);
            __builtin_prefetch((void *)(next.object + 2 * WORD_SIZE)); // its fields may lie in the next line
            delay_put(&search.unscanned, next);
        }
        if (!delay_length(&search.unscanned)) return;
        if (UNLIKELY(search.tree->count > PRUNED_AT) && search.unscanned.left >= search.prunable_from) {
            path_tree_prune(search.tree, for_each_queued_path);
            search.prunable_from = search.unscanned.left + PATH_CAPACITY / 8 + length / 4;
        }
        Work work = delay_take(&search.unscanned);
        if (work.object & SLICE_TAG)
            scan_slice((Object *)(work.object - SLICE_TAG), work.from, work.step);
        else
            scan((Object *)work.object, work.from, work.step);
    }
}

static void drain_if_crowded(void) {
    if (search.tail - search.head >= SMALL_QUEUE * 3 / 4) drain();
}

// Roots.

static bool is_of_program(const Class *class) { return !(class->flags & CLASS_TRUSTED); }
static bool is_lasting(const Class *class) { return !(class->flags & CLASS_MORTAL) && handle_get(class->mirror); }

static void reach_from(Step step, const void *subject, Object *object) {
    if (object && mark(object)) push((uintptr_t)object, root(step, subject), STEP_PLAIN);
    drain_if_crowded();
}

static void search_statics(bool of_program) {
    FOR_EACH_CLASS (class) {
        if (is_lasting(class) && is_of_program(class) == of_program) reach_statics(class);
        drain_if_crowded();
    }
    drain();
}

static void reach_local(Object **slot, void *method) { reach_from(STEP_LOCAL, method, *slot); }
static void reach_thread_root(Object **slot, UNUSED void *context) { reach_from(STEP_THREAD, NULL, *slot); }

static void reach_global(UNUSED RootVisitor *visitor, Handle slot) {
    reach_from(root_set_of(slot)->is_jni ? STEP_JNI : STEP_VM, NULL, *slot);
}

typedef enum FramePart { CLASSES_OF_FRAMES, LOCALS_OF_PROGRAM, LOCALS_OF_JDK } FramePart;

static void search_frames(FramePart part) {
    FOR_EACH_THREAD (each) {
        for (Frame frame = frame_first(each); frame.code; frame_next(&frame)) {
            Method *method = frame_method(&frame);
            if (part == CLASSES_OF_FRAMES)
                reach_from(STEP_RUNNING, method, handle_get(method->holder->mirror));
            else if (is_of_program(method->holder) == (part == LOCALS_OF_PROGRAM))
                frame_visit_references(&frame, reach_local, method);
        }
    }
    drain();
}

static void mark_ahead(UNUSED Step step, UNUSED const void *subject, Object *object) { mark(object); }

static void search_marked(Step step, const void *subject, Object *object) {
    push((uintptr_t)object, root(step, subject), STEP_PLAIN);
    drain_if_crowded();
}

static void for_each_landmark(void (*action)(Step step, const void *subject, Object *object)) {
    FOR_EACH_THREAD (each)
        if (each->carrier_thread) action(STEP_THREAD, NULL, each->carrier_thread);
    for (const Realm *realm = first_realm; realm; realm = realm->next) {
        const Loader *loader = realm->loader;
        if (realm->is_mortal) continue;
        for (const Class *class = realm->newest_class; class; class = class->next_in_realm)
            if (is_lasting(class)) action(STEP_LOADER, loader, *class->mirror);
    }
}

static void search_all(void) {
    for_each_landmark(mark_ahead);
    for (Realm *realm = first_realm; realm; realm = realm->next) {
        if (realm->is_mortal) {
            if (handle_get(realm->key)) hash_table_put(&search.realms, *realm->key, realm);
        } else {
            count_realm(realm, root(STEP_LOADER, realm->loader));
            reach(handle_get(realm->loader->object), root(STEP_LOADER, realm->loader), STEP_PLAIN);
        }
    }
    drain();
    search_statics(true);
    search_frames(CLASSES_OF_FRAMES);
    search_frames(LOCALS_OF_PROGRAM);
    for_each_landmark(search_marked);
    search_statics(false);
    search_frames(LOCALS_OF_JDK);
    FOR_EACH_THREAD (each) thread_visit_roots(each, reach_thread_root, NULL);
    root_sets_visit(&(RootVisitor){reach_global}, false, false);
    drain();
}

// Threads are grouped by the oldest method of the program that they run, or else of the JDK.

typedef struct Crew {
    const Method *task;
    const Method *newest; // of the program, in the largest stack
    size_t count, bytes, largest;
} Crew;

static Crew crew_of(const Thread *thread) {
    Crew crew = {.count = 1, .bytes = thread_resident_stack(thread)};
    FOR_EACH_ACTIVATION (each, thread) {
        const Class *class = each.method->holder;
        if (method_is_hidden_frame(each.method) || class == known_classes[KNOWN_THREAD]) continue;
        if (is_of_program(class) && !crew.newest) crew.newest = each.method;
        if (is_of_program(class) || !crew.newest) crew.task = each.method;
    }
    return crew;
}

static void describe_crew(Text *path, const Crew *crew) {
    text_format(path, "%zu x thread %s", crew->count, crew->task ? "running " : "without Java frames");
    if (crew->task) append_method_name(path, crew->task);
    if (!crew->newest || crew->newest == crew->task) return;
    text_append(path, " -> ");
    append_method_name(path, crew->newest);
}

static void find_crews(Holding *holding) {
    Arena arena = {0};
    HashTable crews = {.arena = &arena};
    FOR_EACH_THREAD (each) {
        Crew one = crew_of(each), **place = (Crew **)hash_table_slot(&crews, one.task ? one.task : (void *)holding);
        Crew *crew = *place ? *place : (*place = ARENA_NEW(&arena, Crew));
        crew->task = one.task;
        if (one.bytes > crew->largest) crew->largest = one.bytes, crew->newest = one.newest;
        crew->count++;
        crew->bytes += one.bytes;
        holding->bytes += one.bytes;
    }
    HASH_TABLE_FOR_EACH (entry, &crews) {
        Text *path = holding_add(holding, ((const Crew *)entry->value)->bytes);
        if (path) describe_crew(path, entry->value);
    }
    arena_free(&arena);
}

static size_t marks_size(void) { return align_up(heap_maximum() / WORD_SIZE / 8, OS_PAGE_SIZE); }

// The world is stopped. If it is true, the caller releases the marks and ends the search.
static bool run_search(void) {
    search = (struct Search){.heap_start = heap_start(),
                             .marks = os_reserve(marks_size(), OS_HUGE_PAGE_SIZE, ACCESS_READ_WRITE),
                             .capacity = 2 * SMALL_QUEUE,
                             .greatest_capacity = MAXIMUM(heap_used() / 256, MEGABYTE) / sizeof(Work)};
    search.is_partial = !search.marks;
    if (!search.marks) return false;
    if (flags.UseTransparentHugePages && heap_used() > GIGABYTE / 2) os_advise_huge_pages(search.marks, marks_size());
    search.tree = path_tree_create();
    search.queue = memory_allocate(MEMORY_OTHER, search.capacity * sizeof(Work));
    find_buffer_fields();
    find_segment_fields();
    search_all();
    return true;
}

static void release_marks(void) { os_release(search.marks, marks_size()); }

static void end_search(void) {
    hash_table_free(&search.realms);
    memory_free(MEMORY_OTHER, search.queue);
    path_tree_free(search.tree);
}

Holders holders_find(Thread *thread) {
    Holders holders = {0};
    world_stop(thread, "FindHolders");
    if (run_search()) {
        release_marks();
        for (Held held = 0; held < HELD_STACKS; held++) path_tree_summarize(search.tree, held, &holders.of[held]);
        end_search();
    }
    holders.is_partial = search.is_partial;
    find_crews(&holders.of[HELD_STACKS]);
    world_resume(thread);
    return holders;
}

bool holders_reach(Object *const *objects, size_t count, bool *is_reached) {
    if (!run_search()) return false;
    for (size_t index = 0; index < count; index++) is_reached[index] = !mark(objects[index]);
    release_marks();
    end_search();
    return !search.is_partial;
}

void holders_free(Holders *holders) {
    for (Holding *holding = holders->of; holding < holders->of + HELD_COUNT; holding++)
        while (holding->count) text_free(&holding->holders[--holding->count].path);
}

const char *held_name(Held held) {
    static const char names[][16] = {"the Java heap", "metaspace", "direct buffers", "thread stacks"};
    return names[held];
}
