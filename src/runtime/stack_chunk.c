#include "runtime/stack_chunk.h"

#include "base/vector.h"
#include "code/assumption.h"
#include "code/site.h"
#include "code/stubs.h"
#include "heap/root_set.h"
#include "runtime/allocation.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"

// A chunk ends with the frame that reaches either limit. They bound what a thaw copies, and so the next freeze.
enum { CHUNK_FRAMES = 12, CHUNK_BYTES = 768, WORD_BITS = 64 };

static RootSet code_keepers = {.name = "keepers of frozen code", .weak = true};

static size_t image_words(const Object *chunk) {
    return (size_t)KNOWN_FIELD(int32_t, chunk, OFFSET_STACK_CHUNK_BOTTOM);
}
static size_t sp_in_words(const Object *chunk) { return (size_t)KNOWN_FIELD(int32_t, chunk, OFFSET_STACK_CHUNK_SP); }
static size_t map_words(size_t words) { return (words + WORD_BITS - 1) / WORD_BITS; }

Object *chunk_parent(const Object *chunk) { return known_load(chunk, OFFSET_STACK_CHUNK_PARENT); }
uint8_t *chunk_image(const Object *chunk) { return array_data(known_load(chunk, OFFSET_STACK_CHUNK_IMAGE), KIND_LONG); }
uint8_t *chunk_first_frame(const Object *chunk) { return chunk_image(chunk) + sp_in_words(chunk) * sizeof(Value); }
size_t chunk_stack_size(const Object *chunk) { return align_up(image_words(chunk) * sizeof(Value), 16); }

// Declares `word` as the index of each set bit in turn.
#define FOR_EACH_MAPPED_WORD(word, map, words)                                                                   \
    for (size_t base = 0; base < (words); base += WORD_BITS)                                                     \
        for (uint64_t bits = (map)[base / WORD_BITS], word; bits && (word = base + __builtin_ctzll(bits), true); \
             bits &= bits - 1)

Anchor chunk_thaw(const Object *chunk, uint8_t *end) {
    size_t words = image_words(chunk), next = 0;
    const uint64_t *image = (const uint64_t *)chunk_image(chunk);
    const Object *objects = known_load(chunk, OFFSET_STACK_CHUNK_OBJECTS);
    Value *stack = (Value *)end - words;
    memcpy(stack, image, words * sizeof(Value));
    FOR_EACH_MAPPED_WORD(word, image + words, words) stack[word].as_object = array_load(objects, next++);
    return (Anchor){(uint8_t *)(stack + sp_in_words(chunk)), sp_in_words(chunk) > 1 ? (SavedRegisters *)stack : NULL};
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
    int32_t count;
} Mapping;

static void map_reference(Object **slot, void *context) {
    Mapping *mapping = context;
    size_t word = (size_t)((const Value *)slot - mapping->stack);
    if (!*slot) return;
    mapping->map[word / WORD_BITS] |= UINT64_C(1) << word % WORD_BITS;
    mapping->count++;
}

// Moves `frame` past the frames that it takes. The stack is read last, when nothing can move any more.
static Object *freeze_chunk(Thread *thread, Frame *frame) {
    HANDLE_SCOPE(thread);
    Frame frames[CHUNK_FRAMES];
    Handle keepers[CHUNK_FRAMES];
    const Value *stack = frame->registers ? (const Value *)frame->registers : (const Value *)frame->sp - 1;
    int32_t frame_count = 0;
    do {
        keepers[frame_count] = handle_new(thread, keeper_of(thread, frame));
        if (has_exception(thread)) return NULL;
        frames[frame_count++] = *frame;
        frame_to_caller(frame);
    } while (frame->code && frame_count < CHUNK_FRAMES && frame->sp - frames[0].sp < CHUNK_BYTES);
    size_t words = (size_t)((const Value *)frame->sp - stack);

    Handle image = handle_new(thread, new_primitive_array(thread, KIND_LONG, (int32_t)(words + map_words(words))));
    if (!*image) return NULL;
    Mapping mapping = {stack, (uint64_t *)array_data(*image, KIND_LONG) + words, 0};
    for (int32_t index = 0; index < frame_count; index++)
        frame_visit_references(&frames[index], map_reference, &mapping);
    Handle objects =
        handle_new(thread, new_array(thread, known_array_classes[KIND_REFERENCE], mapping.count + frame_count));
    Object *chunk = *objects ? new_instance(thread, known_classes[KNOWN_STACK_CHUNK]) : NULL;
    if (!chunk) return NULL;

    uint64_t *copy = array_data(*image, KIND_LONG);
    memcpy(copy, stack, words * sizeof(Value));
    copy[words - 1] = (uintptr_t)stubs.enter_java_return;
    size_t next = 0;
    FOR_EACH_MAPPED_WORD(word, copy + words, words) array_store(*objects, next++, stack[word].as_object);
    for (int32_t index = 0; index < frame_count; index++) array_store(*objects, next++, *keepers[index]);
    reference_store(chunk, known_offsets[OFFSET_STACK_CHUNK_IMAGE], *image);
    reference_store(chunk, known_offsets[OFFSET_STACK_CHUNK_OBJECTS], *objects);
    KNOWN_FIELD(int32_t, chunk, OFFSET_STACK_CHUNK_SP) = (int32_t)((const Value *)frames[0].sp - stack);
    KNOWN_FIELD(int32_t, chunk, OFFSET_STACK_CHUNK_BOTTOM) = (int32_t)words;
    return chunk;
}

Object *chunks_freeze(Thread *thread, Frame *frame, Handle older) {
    HANDLE_SCOPE(thread);
    Handle newest = handle_new(thread, freeze_chunk(thread, frame));
    Handle last = handle_new(thread, *newest);
    while (*last && frame->code) {
        Object *chunk = freeze_chunk(thread, frame);
        known_store(last, OFFSET_STACK_CHUNK_PARENT, chunk);
        *last = chunk;
    }
    if (!*last) return NULL;
    known_store(last, OFFSET_STACK_CHUNK_PARENT, *older);
    return *newest;
}
