#include "runtime/stack_chunk.h"

#include "base/vector.h"
#include "code/assumption.h"
#include "code/site.h"
#include "code/stubs.h"
#include "heap/copy.h"
#include "heap/root_set.h"
#include "runtime/allocation.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"

enum {
    WORD_BITS = 64,
    WORDS_THAWED_WHOLE = 128,
    SCRATCH_WORDS = 1024,
    USUAL_GROUPS = 8,
    REMEMBERED_SHAPES = 512,
    SPARE_ELEMENTS = 16, // an array is filled again unless it is longer than twice the need and this
};

// In words of the image: where the frames that are left begin, the sp of the newest, and where they end.
#define START(chunk) KNOWN_FIELD(uint32_t, chunk, OFFSET_STACK_CHUNK_START)
#define SP(chunk) KNOWN_FIELD(uint32_t, chunk, OFFSET_STACK_CHUNK_SP)
#define BOTTOM(chunk) KNOWN_FIELD(uint32_t, chunk, OFFSET_STACK_CHUNK_BOTTOM)
#define NEXT_OBJECT(chunk) KNOWN_FIELD(uint32_t, chunk, OFFSET_STACK_CHUNK_NEXT_OBJECT)
#define REFILLS(chunk) KNOWN_FIELD(uint8_t, chunk, OFFSET_STACK_CHUNK_REFILLS)

static RootSet code_keepers = {.name = "keepers of frozen code", .weak = true};

static size_t map_words(size_t words) { return (words + WORD_BITS - 1) / WORD_BITS; }

inline Object *chunk_parent(const Object *chunk) { return known_load(chunk, OFFSET_STACK_CHUNK_PARENT); }
bool chunk_is_empty(const Object *chunk) { return SP(chunk) == BOTTOM(chunk); }
inline uint8_t *chunk_image(const Object *chunk) {
    return array_data(known_load(chunk, OFFSET_STACK_CHUNK_IMAGE), KIND_LONG);
}
uint8_t *chunk_first_frame(const Object *chunk) { return chunk_image(chunk) + SP(chunk) * sizeof(Value); }

// Declares `word` as each word in [first, end) whose bit is set.
#define FOR_EACH_MAPPED(word, map, first, end)                                         \
    for (size_t group = (first) / WORD_BITS, word; group * WORD_BITS < (end); group++) \
        for (uint64_t bits = bits_within((map)[group], group * WORD_BITS, first, end); \
             bits && (word = group * WORD_BITS + (unsigned)__builtin_ctzll(bits), true); bits &= bits - 1)

static inline uint64_t bits_within(uint64_t bits, size_t base, size_t first, size_t end) {
    if (first > base) bits &= UINT64_MAX << (first - base);
    return end - base < WORD_BITS ? bits & ~(UINT64_MAX << (end - base)) : bits;
}

// A chunk that has a parent or was used up before holds frames that ran between two recent yields, and so will probably
// all run again.
// An optimised frame whose caller is not optimised probably holds the loop, so that caller stays frozen.
size_t chunk_measure(const Object *chunk, unsigned frame_count) {
    size_t left = BOTTOM(chunk) - START(chunk);
    if (left <= WORDS_THAWED_WHOLE && (REFILLS(chunk) || chunk_parent(chunk))) return left * sizeof(Value);
    uint8_t *image = chunk_image(chunk);
    Frame frame = frame_at((Anchor){image + SP(chunk) * sizeof(Value), NULL});
    for (; frame.code && frame_count; frame_count--) {
        bool is_optimized = !frame_is_lower(&frame);
        frame_to_caller(&frame);
        if (is_optimized && frame.code && frame_is_lower(&frame)) break;
    }
    return (size_t)(frame.sp - image) - START(chunk) * sizeof(Value);
}

Anchor chunk_thaw(Object *chunk, size_t size, uint8_t *end) {
    size_t first = START(chunk), last = first + size / sizeof(Value), sp = SP(chunk), next = NEXT_OBJECT(chunk);
    const uint64_t *image = (const uint64_t *)chunk_image(chunk), *map = image + BOTTOM(chunk);
    Object *objects = known_load(chunk, OFFSET_STACK_CHUNK_OBJECTS);
    Value *stack = (Value *)(end - size);
    memcpy(stack, image + first, size);
    ((const void **)end)[-1] = stubs.enter_java_return;
    size_t count = 0;
    FOR_EACH_MAPPED(word, map, first, last) stack[word - first].as_object = array_take(objects, next + count++);
    START(chunk) = (uint32_t)last - 1;
    SP(chunk) = (uint32_t)last;
    NEXT_OBJECT(chunk) = (uint32_t)(next + count);
    return (Anchor){(uint8_t *)(stack + sp - first), sp - first > 1 ? (SavedRegisters *)stack : NULL};
}

Anchor chunk_copy_frame(const Object *chunk, size_t offset, void **block) {
    const uint64_t *image = (const uint64_t *)chunk_image(chunk), *map = image + BOTTOM(chunk);
    Frame frame = frame_at((Anchor){chunk_image(chunk) + offset, NULL});
    size_t first = START(chunk), sp = offset / sizeof(Value), last = sp + frame_size(&frame) / sizeof(Value);
    Value *copy = *block = memory_duplicate(MEMORY_RUNTIME, image + first, (last - first) * sizeof(Value));
    const Object *objects = known_load(chunk, OFFSET_STACK_CHUNK_OBJECTS);
    size_t next = NEXT_OBJECT(chunk);
    FOR_EACH_MAPPED(word, map, first, last) copy[word - first].as_object = array_load(objects, next++);
    return (Anchor){(uint8_t *)(copy + sp - first), sp == SP(chunk) && sp - first > 1 ? (SavedRegisters *)copy : NULL};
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

// What one walk of a run finds.
typedef struct Survey {
    const Value *stack;
    size_t words;
    uint64_t *map; // a bit for each word that holds a reference or null
    size_t reference_count;
    const Code **codes;    // of the frames that need a keeper
    const Class **holders; // of the other frames' methods
    size_t code_count, holder_count;
    Object **objects; // room for all that the chunk will refer to
} Survey;

static void map_words_from(Survey *survey, size_t word, uint32_t marks) {
    survey->map[word / WORD_BITS] |= (uint64_t)marks << word % WORD_BITS;
    survey->map[word / WORD_BITS + 1] |= (uint64_t)marks >> 1 >> (WORD_BITS - 1 - word % WORD_BITS);
}

static void map_reference(Object **slot, void *context) {
    Survey *survey = context;
    map_words_from(survey, (size_t)((const Value *)slot - survey->stack), 1);
}

// Finding a frame's code, size and stack map is a long chain of loads, on which the next frame depends. So each carrier
// remembers them by return address, for optimised frames whose references lie in the first words.
typedef struct FrameShape {
    const uint8_t *pc;
    const Code *code;
    uint32_t words; // with the return address
    uint32_t marks;
} FrameShape;

typedef struct FrameShapes {
    uint64_t code_freeings;
    FrameShape shapes[REMEMBERED_SHAPES];
} FrameShapes;

static FrameShape *shapes_of(Thread *thread) {
    FrameShapes *known = thread->frame_shapes;
    uint64_t freeings = code_freeings;
    if (LIKELY(known && known->code_freeings == freeings)) return known->shapes;
    if (!known) known = thread->frame_shapes = MEMORY_NEW(MEMORY_RUNTIME, FrameShapes);
    known->code_freeings = freeings;
    return memset(known->shapes, 0, sizeof known->shapes);
}

// The result has no code unless the frame is compiled. It has no pc unless it holds for every frame that returns there,
// and the frame's references are then mapped already.
static __attribute__((noinline)) FrameShape learn_frame(Survey *survey, Anchor anchor, FrameShape *remembered) {
    Frame frame = frame_at(anchor);
    FrameShape shape = {NULL, frame.code, frame_size(&frame) / sizeof(Value) + 1, 0};
    if (!frame_is_compiled(&frame)) {
        survey->holders[survey->holder_count++] = frame_method(&frame)->holder;
        shape.code = NULL;
    }
    const uint32_t *map =
        frame_is_lower(&frame) || frame.registers ? NULL : site_stack_map(frame.code, site_find(frame.code, frame.pc));
    if (!map || map[0] >> STACK_MAP_COUNT_SHIFT > 1) {
        frame_visit_references(&frame, map_reference, survey);
        return shape;
    }
    shape.pc = frame.pc;
    shape.marks = map[0] >> STACK_MAP_COUNT_SHIFT ? map[1] : 0;
    return *remembered = shape;
}

// A recursion needs one keeper for all its frames.
static void survey_frames(Survey *survey, Anchor top, FrameShape *shapes) {
    const uint8_t *const *stack = (const uint8_t *const *)survey->stack, *pc;
    size_t word = (size_t)((const Value *)top.sp - survey->stack);
    FrameShape shape = {0};
    for (const Code *newer = NULL; (pc = stack[word - 1]) != stubs.enter_java_return; top.registers = NULL) {
        if (pc != shape.pc) { // in a recursion, the next frame's place then waits for no load
            FrameShape *remembered = &shapes[(uintptr_t)pc % REMEMBERED_SHAPES];
            shape = LIKELY(remembered->pc == pc && !top.registers)
                        ? *remembered
                        : learn_frame(survey, (Anchor){(uint8_t *)(stack + word), top.registers}, remembered);
        }
        if (shape.marks) map_words_from(survey, word, shape.marks);
        if (shape.code && shape.code != newer) survey->codes[survey->code_count++] = shape.code;
        newer = shape.code;
        word += shape.words;
    }
    survey->words = word;
    for (size_t group = 0; group < map_words(word); group++)
        survey->reference_count += (size_t)__builtin_popcountll(survey->map[group]);
}

static Object *keeper_of(const Code *code) { return code->keeper ? root_load_weak(code->keeper) : NULL; }

static __attribute__((noinline)) bool make_keepers(Thread *thread, const Survey *survey) {
    HANDLE_SCOPE(thread);
    for (size_t each = 0; each < survey->code_count; each++) {
        Code *code = (Code *)survey->codes[each];
        if (!code->keeper) {
            Handle made = root_allocate(&code_keepers, NULL);
            if (!atomic_compare_exchange_strong(&code->keeper, &(Handle){NULL}, made)) root_free(made);
        }
        Object *keeper = keeper_of(code);
        if (!keeper) {
            if (!(keeper = new_keeper(thread, code))) return false;
            Object *rival = root_compare_and_exchange(code->keeper, NULL, keeper);
            if (rival) keeper = rival;
        }
        handle_new(thread, keeper);
    }
    return true;
}

// False if some code has no keeper.
static bool gather_objects(const Survey *survey) {
    Object **next = survey->objects;
    FOR_EACH_MAPPED(word, survey->map, 0, survey->words) *next++ = survey->stack[word].as_object;
    for (size_t each = 0; each < survey->holder_count; each++) *next++ = class_mirror(survey->holders[each]);
    for (size_t each = 0; each < survey->code_count; each++)
        if (!(*next++ = keeper_of(survey->codes[each]))) return false;
    return true;
}

static inline __attribute__((always_inline)) bool provide_array(Thread *thread, Handle chunk, KnownField field,
                                                                Kind element, size_t length) {
    const Object *old = known_load(*chunk, field);
    size_t room = old ? (size_t)array_length(old) : 0;
    if (room >= length && room <= 2 * length + SPARE_ELEMENTS) return true;
    Object *array = new_array(thread, known_array_classes[element], (int32_t)length);
    known_store(chunk, field, array);
    return array != NULL;
}

// The stack is read last, when nothing can move any more.
static bool fill_chunk(Thread *thread, const Survey *survey, Handle chunk) {
    size_t words = survey->words, count = survey->reference_count + survey->holder_count + survey->code_count;
    // A busy chunk is made anew now and then, since it may share cache lines with one that another carrier now fills.
    uint8_t refills = *chunk ? REFILLS(*chunk) % UINT8_MAX + 1 : 0;
    if (refills == UINT8_MAX) *chunk = NULL;
    if ((!*chunk && !(*chunk = new_instance(thread, known_classes[KNOWN_STACK_CHUNK]))) ||
        !provide_array(thread, chunk, OFFSET_STACK_CHUNK_IMAGE, KIND_LONG, words + map_words(words)) ||
        !provide_array(thread, chunk, OFFSET_STACK_CHUNK_OBJECTS, KIND_REFERENCE, count))
        return false;
    while (UNLIKELY(!gather_objects(survey)))
        if (!make_keepers(thread, survey)) return false;

    uint64_t *image = (uint64_t *)chunk_image(*chunk);
    memcpy(image, survey->stack, words * sizeof(Value));
    for (size_t group = 0; group < map_words(words); group++) image[words + group] = survey->map[group];
    Object *objects = known_load(*chunk, OFFSET_STACK_CHUNK_OBJECTS);
    array_assign(objects, survey->objects, count);
    if (count < (size_t)array_length(objects)) array_fill(objects, count, (size_t)array_length(objects) - count, NULL);
    REFILLS(*chunk) = refills;
    START(*chunk) = NEXT_OBJECT(*chunk) = 0;
    BOTTOM(*chunk) = (uint32_t)words;
    return true;
}

uint8_t *chunk_freeze(Thread *thread, Anchor top, Handle chunk) {
    Survey survey = {.stack = top.registers ? (const Value *)top.registers : (const Value *)top.sp - 1};
    // The run lies below the record of its entry, and each frame has a return address that is no reference.
    size_t most_words = (size_t)((const Value *)thread->java_entry - survey.stack), groups = map_words(most_words) + 1;
    void *nearby[SCRATCH_WORDS];
    size_t needed = groups + 3 * most_words;
    void **scratch = needed <= SCRATCH_WORDS ? nearby : memory_allocate(MEMORY_RUNTIME, needed * sizeof *scratch);
    // The library clears a short block with a masked store, and the first load from it would stall.
    survey.map = groups <= USUAL_GROUPS ? memset(scratch, 0, USUAL_GROUPS * sizeof *survey.map)
                                        : memset(scratch, 0, groups * sizeof *survey.map);
    survey.codes = (const Code **)scratch + groups;
    survey.holders = (const Class **)survey.codes + most_words;
    survey.objects = (Object **)survey.holders + most_words;

    survey_frames(&survey, top, shapes_of(thread));
    bool is_frozen = fill_chunk(thread, &survey, chunk);
    if (scratch != nearby) memory_free(MEMORY_RUNTIME, (void *)scratch);
    if (!is_frozen) return NULL;
    SP(*chunk) = (uint32_t)((const Value *)top.sp - survey.stack);
    return (uint8_t *)(survey.stack + survey.words);
}
