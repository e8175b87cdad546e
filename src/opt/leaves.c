#include "opt/leaves.h"

#include "base/remainder.h"
#include "heap/barrier.h"
#include "heap/copy.h"
#include "model/well_known.h"
#include "runtime/access_faults.h"
#include "runtime/virtual_thread.h"
#include "x64/cpu.h"
#include "x64/kernels.h"
#include "x64/short_text.h"

#include <math.h>
#include <string.h>

#define DEFINE_COPIER(name, type)                                                                                 \
    static void name(const Object *source, int32_t source_index, Object *target, int32_t target_index,            \
                     int32_t count) {                                                                             \
        size_t base = align_up(ARRAY_LENGTH_OFFSET + sizeof(int32_t), sizeof(type));                              \
        copy_elements(&FIELD(type, target, base) + target_index, &FIELD(const type, source, base) + source_index, \
                      (size_t)count * sizeof(type));                                                              \
    }
DEFINE_COPIER(copy_shorts, int16_t)
DEFINE_COPIER(copy_ints, int32_t)
DEFINE_COPIER(copy_longs, int64_t)

static void copy_references(const Object *source, int32_t source_index, Object *target, int32_t target_index,
                            int32_t count) {
    array_copy(KIND_REFERENCE, source, (size_t)source_index, target, (size_t)target_index, (size_t)count);
}

// No byte can be split, so the C library may have the long ones.
static void copy_bytes(const Object *source, int32_t source_index, Object *target, int32_t target_index,
                       int32_t count) {
    const uint8_t *from = leaf_bytes_of(source) + source_index;
    uint8_t *to = leaf_bytes_of(target) + target_index;
    if (count > LONGEST_SHORT_MOVE)
        memmove(to, from, (size_t)count);
    else
        copy_short_range(to, from, (size_t)count);
}

const void *leaf_copier(Kind element) {
    static const void *const BY_SHIFT[] = {copy_bytes, copy_shorts, copy_ints, copy_longs};
    return element == KIND_REFERENCE ? (const void *)copy_references : BY_SHIFT[object_model.element_shift[element]];
}

int32_t leaf_try_copy(const Object *source, int32_t source_index, Object *target, int32_t target_index, int32_t count) {
    if (!source || !target || (source_index | target_index | count) < 0) return false;
    const Class *from = object_class(source), *to = object_class(target);
    if (!class_is_array(from) || !class_is_array(to) || from->element_kind != to->element_kind) return false;
    if (count > array_length(source) - source_index || count > array_length(target) - target_index) return false;
    if (from != to && !class_is_subtype(from, to))
        return array_copy_checked(source, (size_t)source_index, target, (size_t)target_index, (size_t)count) ==
               (size_t)count;
    array_copy(from->element_kind, source, (size_t)source_index, target, (size_t)target_index, (size_t)count);
    return true;
}

int32_t leaf_try_fill(Object *array, int32_t from, int32_t end, Object *value) {
    if (from < 0 || from > end || end > array_length(array)) return false;
    if (value && !class_is_subtype(object_class(value), object_class(array)->component)) return false;
    array_fill(array, (size_t)from, (size_t)(end - from), value);
    return true;
}

void leaf_copy_fields(Object *copy, const Object *original) {
    object_copy_fields(copy, original, object_class(original)->instance_size);
}

void leaf_copy_references(Object *copy, const Object *array, int32_t start, int32_t count) {
    copy_elements(array_data(copy, KIND_REFERENCE),
                  (const char *)array + array_element_offset(KIND_REFERENCE, (size_t)start),
                  (size_t)count * reference_size());
}

void leaf_set_current_thread(Object *java_thread) { virtual_thread_switch(thread_current(), java_thread); }

int32_t leaf_refers_to(const Object *reference, const Object *object) {
    return reference_peek(reference, known_offsets[OFFSET_REFERENCE_REFERENT]) == object;
}

static uint64_t word_at(const uint8_t *address) {
    uint64_t word;
    memcpy(&word, address, sizeof word);
    return word;
}

// The size if there is none. In each width, the last piece overlaps the one before.
static inline __attribute__((always_inline)) size_t first_difference(const uint8_t *a, const uint8_t *b, size_t size) {
    enum { LONG_RANGE = 64 };
    size_t i = 0;
    if (size >= SHORT_TEXT_BYTES) {
        for (;; i = MINIMUM(i + SHORT_TEXT_BYTES, size - SHORT_TEXT_BYTES)) {
            uint32_t differences = short_text_differences(a + i, b + i);
            if (differences) return i + (size_t)__builtin_ctz(differences);
            if (i == size - SHORT_TEXT_BYTES) return size;
            if (size > LONG_RANGE) return kernel_mismatch(a, b, size);
        }
    }
    if (size >= 8) {
        uint64_t difference = word_at(a) ^ word_at(b);
        if (!difference) i = size - 8, difference = word_at(a + i) ^ word_at(b + i);
        return difference ? i + (size_t)__builtin_ctzll(difference) / 8 : size;
    }
    while (i < size && a[i] == b[i]) i++;
    return i;
}

// In a short array the word that ends with the elements starts in the length, which is equal too. Only the header,
// before that, may differ.
int32_t leaf_few_bytes_equal(const Object *first, const Object *second, int32_t size) {
    enum { UNIT = SHORT_TEXT_BYTES };
    _Static_assert(FEW_BYTES == 4 * UNIT, "two units from each end");
    const uint8_t *a = leaf_bytes_of(first), *b = leaf_bytes_of(second);
    const uint8_t *a_end = a + size, *b_end = b + size;
    if (size >= UNIT) {
        uint32_t differences = short_text_differences(a, b) | short_text_differences(a_end - UNIT, b_end - UNIT);
        if (size > 2 * UNIT)
            differences |= short_text_differences(a + UNIT, b + UNIT) |
                           short_text_differences(a_end - UNIT - UNIT, b_end - UNIT - UNIT);
        return !differences;
    }
    uint64_t difference = word_at(a_end - 8) ^ word_at(b_end - 8);
    if (size > 8) difference |= word_at(a) ^ word_at(b);
    return !(size < 4 ? difference >> 32 : difference);
}

// Apart, so that a short comparison needs no frame.
static __attribute__((noinline)) int32_t bytes_equal_by_library(const void *a, const void *b, size_t size) {
    return !memcmp(a, b, size);
}

int32_t leaf_bytes_equal(const Object *first, const Object *second, int32_t size) {
    return size <= FEW_BYTES ? leaf_few_bytes_equal(first, second, size)
                             : bytes_equal_by_library(leaf_bytes_of(first), leaf_bytes_of(second), (size_t)size);
}

int32_t leaf_mismatch_of_bytes(const Object *first, int32_t first_index, const Object *second, int32_t second_index,
                               int32_t count) {
    size_t found =
        first_difference(leaf_bytes_of(first) + first_index, leaf_bytes_of(second) + second_index, (size_t)count);
    return found < (size_t)count ? (int32_t)found : -1;
}

// Most strings are short, and one comparison is then quicker than a call of the C library. Gives a bit for each match
// in a range of up to SHORT_TEXT_BYTES, from its start. What is read lies inside the array, as the header comes first.
static inline uint32_t matches_in(const Object *array, int32_t byte, int32_t from, int32_t end) {
    const uint8_t *bytes = leaf_bytes_of(array),
                  *window = MAXIMUM(bytes + end - SHORT_TEXT_BYTES, (const uint8_t *)array);
    return short_text_matches(window, (uint8_t)byte) >> (bytes + from - window) & ((1u << (end - from)) - 1);
}

int32_t leaf_index_of_byte(const Object *array, int32_t byte, int32_t from, int32_t end) {
    if (from >= end) return -1;
    if (end - from <= SHORT_TEXT_BYTES) {
        uint32_t matches = matches_in(array, byte, from, end);
        return matches ? from + __builtin_ctz(matches) : -1;
    }
    const uint8_t *found = memchr(leaf_bytes_of(array) + from, byte, (size_t)(end - from));
    return found ? (int32_t)(found - leaf_bytes_of(array)) : -1;
}

int32_t leaf_last_index_of_byte(const Object *array, int32_t byte, int32_t last) {
    if ((uint32_t)byte > UINT8_MAX || last < 0) return -1;
    int32_t end = MINIMUM(last, array_length(array) - 1) + 1;
    if (end <= SHORT_TEXT_BYTES) {
        uint32_t matches = matches_in(array, byte, 0, end);
        return matches ? 31 - __builtin_clz(matches) : -1;
    }
    const uint8_t *found = memrchr(leaf_bytes_of(array), byte, (size_t)end);
    return found ? (int32_t)(found - leaf_bytes_of(array)) : -1;
}

static int32_t index_of(const Object *array, unsigned shift, int32_t from, int32_t end, Letters pattern) {
    if (from >= end) return -1;
    ptrdiff_t found =
        kernel_find(&(Letters){leaf_bytes_of(array) + ((size_t)from << shift), (size_t)(end - from), shift}, &pattern);
    return found < 0 ? -1 : from + (int32_t)found;
}

#define DEFINE_SEARCH(name, shift, wanted_shift)                                                                 \
    int32_t name(const Object *array, int32_t count, const Object *wanted, int32_t wanted_count, int32_t from) { \
        return index_of(array, shift, from, count,                                                               \
                        (Letters){leaf_bytes_of(wanted), (size_t)wanted_count, wanted_shift});                   \
    }
DEFINE_SEARCH(leaf_index_of_chars, 1, 1)
DEFINE_SEARCH(leaf_index_of_bytes_in_chars, 1, 0)

// A place is worth a closer look if both ends of the pattern fit.
int32_t leaf_index_of_bytes(const Object *array, int32_t count, const Object *wanted, int32_t wanted_count,
                            int32_t from) {
    const uint8_t *pattern = leaf_bytes_of(wanted);
    int32_t last = wanted_count - 1, end_of_places = count - last;
    if (from >= end_of_places) return -1;
    if (end_of_places - from > 2 * SHORT_TEXT_BYTES)
        return index_of(array, 0, from, count, (Letters){pattern, (size_t)wanted_count, 0});
    for (int32_t end; from < end_of_places; from = end) {
        end = from + MINIMUM(SHORT_TEXT_BYTES, end_of_places - from);
        uint32_t places =
            matches_in(array, pattern[0], from, end) & matches_in(array, pattern[last], from + last, end + last);
        for (; places; places &= places - 1) {
            int32_t place = from + __builtin_ctz(places), fitting = 1;
            while (fitting < last && leaf_bytes_of(array)[place + fitting] == pattern[fitting]) fitting++;
            if (fitting >= last) return place;
        }
    }
    return -1;
}

int32_t leaf_index_of_char(const Object *array, int32_t wanted, int32_t from, int32_t end) {
    uint16_t letter = (uint16_t)wanted;
    return letter == wanted ? index_of(array, 1, from, end, (Letters){(const uint8_t *)&letter, 1, 1}) : -1;
}

int32_t leaf_compare_chars(const Object *first, const Object *second, int32_t first_count, int32_t second_count) {
    size_t count = (size_t)MINIMUM(first_count, second_count);
    size_t index = first_difference(leaf_bytes_of(first), leaf_bytes_of(second), 2 * count) / 2;
    return index < count
               ? ((const uint16_t *)leaf_bytes_of(first))[index] - ((const uint16_t *)leaf_bytes_of(second))[index]
               : first_count - second_count;
}

int32_t leaf_compare_bytes_to_chars(const Object *bytes, const Object *chars, int32_t byte_count, int32_t char_count) {
    for (int32_t i = 0; i < MINIMUM(byte_count, char_count); i++) {
        int32_t difference = leaf_bytes_of(bytes)[i] - ((const uint16_t *)leaf_bytes_of(chars))[i];
        if (difference) return difference;
    }
    return byte_count - char_count;
}

enum { LANES = 8 };
typedef uint8_t ByteLanes __attribute__((vector_size(LANES), aligned(1), may_alias));
typedef uint16_t CharLanes __attribute__((vector_size(2 * LANES), aligned(1), may_alias));

void leaf_inflate(const Object *source, int32_t source_index, Object *target, int32_t target_index, int32_t count) {
    const uint8_t *bytes = leaf_bytes_of(source) + source_index;
    uint16_t *chars = (uint16_t *)leaf_bytes_of(target) + target_index;
    int32_t i = 0;
    for (; count - i >= LANES; i += LANES)
        *(CharLanes *)(chars + i) = __builtin_convertvector(*(const ByteLanes *)(bytes + i), CharLanes);
    for (; i < count; i++) chars[i] = bytes[i];
}

// Stops at the first char above `most`, which is a mask, and gives how many it copied.
static inline int32_t narrow_chars(const uint16_t *chars, uint8_t *bytes, int32_t count, uint16_t most) {
    uint64_t forbidden = (uint16_t)~most * UINT64_C(0x0001000100010001);
    int32_t i = 0;
    for (; count - i >= LANES; i += LANES) {
        if ((word_at((const uint8_t *)(chars + i)) | word_at((const uint8_t *)(chars + i + LANES / 2))) & forbidden)
            break;
        *(ByteLanes *)(bytes + i) = __builtin_convertvector(*(const CharLanes *)(chars + i), ByteLanes);
    }
    for (; i < count && chars[i] <= most; i++) bytes[i] = (uint8_t)chars[i];
    return i;
}

int32_t leaf_compress(const Object *source, int32_t source_index, Object *target, int32_t target_index, int32_t count) {
    return narrow_chars((const uint16_t *)leaf_bytes_of(source) + source_index, leaf_bytes_of(target) + target_index,
                        count, UINT8_MAX);
}

int32_t leaf_encode_ascii(const Object *source, int32_t source_index, Object *target, int32_t target_index,
                          int32_t count) {
    return narrow_chars((const uint16_t *)leaf_bytes_of(source) + source_index, leaf_bytes_of(target) + target_index,
                        count, INT8_MAX);
}

int32_t leaf_count_positives(const Object *array, int32_t from, int32_t count) {
    const uint8_t *bytes = leaf_bytes_of(array) + from;
    int32_t i = 0;
    while (count - i >= 8 && !(word_at(bytes + i) & UINT64_C(0x8080808080808080))) i += 8;
    while (i < count && bytes[i] < 0x80) i++;
    return i;
}

int32_t leaf_crc32_of_byte(int32_t sum, int32_t byte) {
    return (int32_t)kernel_crc32((uint32_t)sum, &(uint8_t){(uint8_t)byte}, 1);
}

int32_t leaf_crc32(int32_t sum, const Object *array, int32_t from, int32_t count) {
    return (int32_t)kernel_crc32((uint32_t)sum, leaf_bytes_of(array) + from, (size_t)count);
}

int32_t leaf_crc32c(int32_t sum, const Object *array, int32_t from, int32_t end) {
    return (int32_t)kernel_crc32c((uint32_t)sum, leaf_bytes_of(array) + from, (size_t)(end - from));
}

static uint8_t *address_at(const Object *base, int64_t offset) {
    return (uint8_t *)((uintptr_t)base + (uintptr_t)offset);
}

// With no mismatch it gives the complement of the count of elements that it left unchecked, which is none.
static inline int32_t mismatch(const uint8_t *first, const uint8_t *second, int32_t count, int32_t shift) {
    size_t size = (size_t)count << shift, found = first_difference(first, second, size);
    return found < size ? (int32_t)(found >> shift) : ~0;
}

static int32_t mismatch_outside_heap(const uint8_t *first, const uint8_t *second, int32_t count, int32_t shift) {
    ON_ACCESS_FAULT(thread_current(), access_fault_defer(thread_current()); return 0);
    return mismatch(first, second, count, shift);
}

int32_t leaf_mismatch(const Object *first, int64_t first_offset, const Object *second, int64_t second_offset,
                      int32_t count, int32_t shift) {
    const uint8_t *a = address_at(first, first_offset), *b = address_at(second, second_offset);
    return first && second ? mismatch(a, b, count, shift) : mismatch_outside_heap(a, b, count, shift);
}

void leaf_copy_memory(const Object *source, int64_t source_offset, Object *target, int64_t target_offset,
                      int64_t size) {
    ON_ACCESS_FAULT(thread_current(), return access_fault_defer(thread_current()));
    copy_elements(address_at(target, target_offset), address_at(source, source_offset), (size_t)size);
}

void leaf_set_memory(Object *target, int64_t offset, int64_t size, int32_t byte) {
    ON_ACCESS_FAULT(thread_current(), return access_fault_defer(thread_current()));
    memset(address_at(target, offset), byte, (size_t)size);
}

enum { HASH_LANES = 32 };

// Each lane hashes every 32nd element, and the lanes are then hashed like elements. The count is a multiple of 32.
#define DEFINE_BLOCK_HASH(type)                                                                                        \
    WITH_CLONE_FOR("avx2") static uint32_t hash_blocks_of_##type(const type *elements, int32_t count, uint32_t hash) { \
        const uint32_t stride_factor = 0x7dd7bc01; /* 31^32 */                                                         \
        uint32_t lanes[HASH_LANES] = {[HASH_LANES - 1] = hash};                                                        \
        for (const type *end = elements + count; elements < end; elements += HASH_LANES)                               \
            for (unsigned i = 0; i < HASH_LANES; i++) lanes[i] = lanes[i] * stride_factor + (uint32_t)elements[i];     \
        hash = 0;                                                                                                      \
        for (unsigned i = 0; i < HASH_LANES; i++) hash = hash * 31 + lanes[i];                                         \
        return hash;                                                                                                   \
    }
DEFINE_BLOCK_HASH(uint8_t)
DEFINE_BLOCK_HASH(int8_t)
DEFINE_BLOCK_HASH(uint16_t)
DEFINE_BLOCK_HASH(int16_t)
DEFINE_BLOCK_HASH(int32_t)

// The library numbers its basic types as Kind does, and says boolean for unsigned bytes.
#define FOR_HASHED_TYPE(kind, ACTION)  \
    switch (kind) {                    \
    case KIND_BOOLEAN: ACTION(uint8_t) \
    case KIND_BYTE: ACTION(int8_t)     \
    case KIND_CHAR: ACTION(uint16_t)   \
    case KIND_SHORT: ACTION(int16_t)   \
    default: ACTION(int32_t)           \
    }

// Four elements at a time, so that the products do not wait for each other.
#define HASH_ELEMENTS(type)                                                                      \
    {                                                                                            \
        const type *element = (const type *)leaf_bytes_of(array) + from;                         \
        for (; count >= 4; count -= 4, element += 4)                                             \
            hash = hash * (31u * 31 * 31 * 31) +                                                 \
                   ((uint32_t)element[0] * (31u * 31 * 31) + (uint32_t)element[1] * (31u * 31) + \
                    (uint32_t)element[2] * 31u + (uint32_t)element[3]);                          \
        for (; count > 0; count--) hash = hash * 31 + (uint32_t)*element++;                      \
        return (int32_t)hash;                                                                    \
    }

static inline int32_t hash_few(const Object *array, int32_t from, int32_t count, uint32_t hash, int32_t kind) {
    FOR_HASHED_TYPE(kind, HASH_ELEMENTS)
}

#define HASH_BLOCKS(type)                                                                     \
    hash = hash_blocks_of_##type((const type *)leaf_bytes_of(array) + from, in_blocks, hash); \
    break;

static __attribute__((noinline)) int32_t hash_many(const Object *array, int32_t from, int32_t count, uint32_t hash,
                                                   int32_t kind) {
    int32_t in_blocks = count & -HASH_LANES;
    FOR_HASHED_TYPE(kind, HASH_BLOCKS)
    return hash_few(array, from + in_blocks, count - in_blocks, hash, kind);
}

int32_t leaf_hash_code(const Object *array, int32_t from, int32_t count, int32_t initial, int32_t kind) {
    if (count >= 4 * HASH_LANES) return hash_many(array, from, count, (uint32_t)initial, kind);
    return hash_few(array, from, count, (uint32_t)initial, kind);
}

float leaf_float_remainder(float dividend, float divisor) { return java_float_remainder(dividend, divisor); }
double leaf_double_remainder(double dividend, double divisor) { return java_remainder(dividend, divisor); }
double leaf_power(double base, double exponent) { return java_power(base, exponent); }

#define X(NAME, name, function) \
    double leaf_##name(double operand) { return function(operand); }
ELEMENTARY_FUNCTIONS(X)
#undef X
