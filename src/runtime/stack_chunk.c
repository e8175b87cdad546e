#include "runtime/stack_chunk.h"

#include "base/vector.h"
#include "code/assumption.h"
#include "code/site.h"
#include "code/stubs.h"
#include "heap/root_set.h"
#include "runtime/allocation.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"

enum {
    WORD_BITS = 64,
    SPARE_ELEMENTS = 16, // an array is filled again unless it is longer than twice the need and this
};

// In words of the image: where the frames that are left begin, the sp of the newest, and where they end.
#define START(chunk) KNOWN_FIELD(uint32_t, chunk, OFFSET_STACK_CHUNK_START)
#define SP(chunk) KNOWN_FIELD(uint32_t, chunk, OFFSET_STACK_CHUNK_SP)
#define BOTTOM(chunk) KNOWN_FIELD(uint32_t, chunk, OFFSET_STACK_CHUNK_BOTTOM)
#define NEXT_OBJECT(chunk) KNOWN_FIELD(uint32_t, chunk, OFFSET_STACK_CHUNK_NEXT_OBJECT)

static RootSet code_keepers = {.name = "keepers of frozen code", .weak = true};

static size_t map_words(size_t words) { return (words + WORD_BITS - 1) / WORD_BITS; }

Object *chunk_parent(const Object *chunk) { return known_load(chunk, OFFSET_STACK_CHUNK_PARENT); }
bool chunk_is_empty(const Object *chunk) { return SP(chunk) == BOTTOM(chunk); }
uint8_t *chunk_image(const Object *chunk) { return array_data(known_load(chunk, OFFSET_STACK_CHUNK_IMAGE), KIND_LONG); }
uint8_t *chunk_first_frame(const Object *chunk) { return chunk_image(chunk) + SP(chunk) * sizeof(Value); }

// The first word in [word, end) whose bit is set, or one at or past `end`.
static inline size_t next_mapped(const uint64_t *map, size_t word, size_t end) {
    for (; word < end; word = align_up(word + 1, WORD_BITS)) {
        uint64_t bits = map[word / WORD_BITS] >> word % WORD_BITS;
        if (bits) return word + (size_t)__builtin_ctzll(bits);
    }
    return end;
}

size_t chunk_measure(const Object *chunk, unsigned frame_count) {
    Frame frame = frame_at((Anchor){chunk_first_frame(chunk), NULL});
    for (; frame.code && frame_count; frame_count--) frame_to_caller(&frame);
    return (size_t)(frame.sp - chunk_image(chunk)) - START(chunk) * sizeof(Value);
}

Anchor chunk_thaw(Object *chunk, size_t size, uint8_t *end) {
    size_t first = START(chunk), last = first + size / sizeof(Value), sp = SP(chunk), next = NEXT_OBJECT(chunk);
    const uint64_t *image = (const uint64_t *)chunk_image(chunk), *map = image + BOTTOM(chunk);
    Object *objects = known_load(chunk, OFFSET_STACK_CHUNK_OBJECTS);
    Value *stack = (Value *)(end - size);
    memcpy(stack, image + first, size);
    ((const void **)end)[-1] = stubs.enter_java_return;
    for (size_t word = first; (word = next_mapped(map, word, last)) < last; word++, next++) {
        stack[word - first].as_object = array_load(objects, next);
        array_store(objects, next, NULL);
    }
    START(chunk) = (uint32_t)last - 1;
    SP(chunk) = (uint32_t)last;
    NEXT_OBJECT(chunk) = (uint32_t)next;
    return (Anchor){(uint8_t *)(stack + sp - first), sp - first > 1 ? (SavedRegisters *)stack : NULL};
}

typedef VECTOR(const Class *) ClassVector;

static bool add_class(const Class *class, void *context) {
    ClassVector *classes = context;
    VECTOR_FOR_EACH (known, classes)
        if ((*known)->realm == class->realm) return true;
    VECTOR_PUSH(classes, class);
    return true;
}

// It holds a mirror from every realm that could otherwise be unloaded under a frame of the code.
static Object *new_keeper(Thread *thread, const Code *code) {
    ClassVector classes = {.category = MEMORY_RUNTIME};
    code_all_mortal_classes(code, add_class, &classes);
    Object *keeper = new_array(thread, known_array_classes[KIND_REFERENCE], (int32_t)classes.count);
    for (uint32_t index = 0; keeper && index < classes.count; index++)
        array_store(keeper, index, class_mirror(classes.items[index]));
    VECTOR_FREE(&classes);
    return keeper;
}

static Object *keeper_of(Thread *thread, const Frame *frame) {
    if (!frame_is_compiled(frame)) return class_mirror(frame_method(frame)->holder);
    Handle slot = frame->code->keeper;
    if (UNLIKELY(!slot)) {
        Handle made = root_allocate(&code_keepers, NULL);
        if (atomic_compare_exchange_strong(&frame->code->keeper, &slot, made))
            slot = made;
        else
            root_free(made);
    }
    Object *keeper = root_load_weak(slot);
    if (LIKELY(keeper) || !(keeper = new_keeper(thread, frame->code))) return keeper;
    Object *rival = root_compare_and_exchange(slot, NULL, keeper);
    return rival ? rival : keeper;
}

typedef struct Mapping {
    const Value *stack;
    uint64_t *map;
    size_t count;
} Mapping;

static void map_reference(Object **slot, void *context) {
    Mapping *mapping = context;
    size_t word = (size_t)((const Value *)slot - mapping->stack);
    if (!*slot) return;
    mapping->map[word / WORD_BITS] |= UINT64_C(1) << word % WORD_BITS;
    mapping->count++;
}

// A recursion needs one keeper for all its frames.
static bool needs_keeper(const Frame *frame, const Code **newer) {
    bool repeats = frame->code == *newer && frame_is_compiled(frame);
    *newer = frame->code;
    return !repeats;
}

static bool provide_array(Thread *thread, Handle chunk, KnownField field, Kind element, size_t length) {
    const Object *old = known_load(*chunk, field);
    size_t room = old ? (size_t)array_length(old) : 0;
    if (room >= length && room <= 2 * length + SPARE_ELEMENTS) return true;
    Object *array = new_array(thread, known_array_classes[element], (int32_t)length);
    known_store(chunk, field, array);
    return array != NULL;
}

static bool store_keepers(Thread *thread, Anchor top, Handle chunk, size_t next) {
    const Code *newer = NULL;
    for (Frame frame = frame_at(top); frame.code; frame_to_caller(&frame)) {
        if (!needs_keeper(&frame, &newer)) continue;
        Object *keeper = keeper_of(thread, &frame);
        if (!keeper) return false;
        array_store(known_load(*chunk, OFFSET_STACK_CHUNK_OBJECTS), next++, keeper);
    }
    Object *objects = known_load(*chunk, OFFSET_STACK_CHUNK_OBJECTS);
    for (; next < (size_t)array_length(objects); next++) array_store(objects, next, NULL);
    return true;
}

// The stack is read last, when nothing can move any more.
uint8_t *chunk_freeze(Thread *thread, Anchor top, Handle chunk) {
    Frame frame = frame_at(top);
    const Value *stack = top.registers ? (const Value *)top.registers : (const Value *)top.sp - 1;
    size_t keeper_count = 0;
    for (const Code *newer = NULL; frame.code; frame_to_caller(&frame)) keeper_count += needs_keeper(&frame, &newer);
    size_t words = (size_t)((const Value *)frame.sp - stack);
    if (!*chunk && !(*chunk = new_instance(thread, known_classes[KNOWN_STACK_CHUNK]))) return NULL;
    if (!provide_array(thread, chunk, OFFSET_STACK_CHUNK_IMAGE, KIND_LONG, words + map_words(words))) return NULL;

    Mapping mapping = {stack, (uint64_t *)chunk_image(*chunk) + words, 0};
    memset(mapping.map, 0, map_words(words) * sizeof *mapping.map);
    Frame each;
    for (frame_move(&each, top.sp, top.registers); each.code; frame_to_caller(&each))
        frame_visit_references(&each, map_reference, &mapping);
    if (!provide_array(thread, chunk, OFFSET_STACK_CHUNK_OBJECTS, KIND_REFERENCE, mapping.count + keeper_count) ||
        !store_keepers(thread, top, chunk, mapping.count))
        return NULL;

    uint64_t *image = (uint64_t *)chunk_image(*chunk);
    Object *objects = known_load(*chunk, OFFSET_STACK_CHUNK_OBJECTS);
    memcpy(image, stack, words * sizeof(Value));
    for (size_t word = 0, next = 0; (word = next_mapped(image + words, word, words)) < words; word++)
        array_store(objects, next++, stack[word].as_object);
    START(*chunk) = NEXT_OBJECT(*chunk) = 0;
    SP(*chunk) = (uint32_t)((const Value *)top.sp - stack);
    BOTTOM(*chunk) = (uint32_t)words;
    return frame.sp;
}
