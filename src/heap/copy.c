// The long moves keep elements whole as the short ones do.
#include "heap/copy.h"

#include "heap/tracing.h"

typedef uint8_t Bytes32 __attribute__((vector_size(32), aligned(1)));

// The ends are loaded first and stored last. Between them the stores are aligned.
WITH_CLONE_FOR("avx2") static void copy_by_vectors(void *target, const void *source, size_t size) {
    enum { UNIT = sizeof(Bytes32), PAIR = 2 * UNIT };
    if (size <= 2 * (size_t)PAIR) return (void)MOVE_FOUR_UNITS(Bytes32);
    Bytes32 first = BYTES_AT(Bytes32, source, 0), second = BYTES_AT(Bytes32, source, UNIT);
    Bytes32 last_but_one = BYTES_AT(Bytes32, source, size - PAIR), last = BYTES_AT(Bytes32, source, size - UNIT);
    bool is_forward = (uintptr_t)target - (uintptr_t)source >= size;
    size_t step = is_forward ? PAIR : -(size_t)PAIR;
    size_t offset =
        is_forward ? PAIR - (uintptr_t)target % UNIT : size - 2 * (size_t)PAIR + -((uintptr_t)target + size) % UNIT;
    for (; offset < size - PAIR; offset += step) { // going backward, it wraps below zero
        Bytes32 low = BYTES_AT(Bytes32, source, offset), high = BYTES_AT(Bytes32, source, offset + UNIT);
        BYTES_AT(Bytes32, target, offset) = low;
        BYTES_AT(Bytes32, target, offset + UNIT) = high;
        __asm__("" : "+r"(offset)); // keeps the compiler from calling memmove
    }
    BYTES_AT(Bytes32, target, 0) = first;
    BYTES_AT(Bytes32, target, UNIT) = second;
    BYTES_AT(Bytes32, target, size - PAIR) = last_but_one;
    BYTES_AT(Bytes32, target, size - UNIT) = last;
}

void copy_long_range(void *target, const void *source, size_t size) { copy_by_vectors(target, source, size); }

// Reverses the bytes of each element, in place. It is written for the compiler to vectorise.
#define SWAP_ELEMENTS(type, swap)                                                                      \
    for (size_t block = 0; block + sizeof(Bytes32) <= size; block += sizeof(Bytes32))                  \
        for (size_t offset = 0; offset < sizeof(Bytes32); offset += sizeof(type))                      \
            BYTES_AT(type, elements, block + offset) = swap(BYTES_AT(type, elements, block + offset)); \
    for (size_t offset = size - size % sizeof(Bytes32); offset < size; offset += sizeof(type))         \
    BYTES_AT(type, elements, offset) = swap(BYTES_AT(type, elements, offset))

WITH_CLONE_FOR("avx2") static void swap_bytes(void *elements, size_t size, size_t element_size) {
    if (element_size == 2) {
        SWAP_ELEMENTS(Bytes2, __builtin_bswap16);
    } else if (element_size == 4) {
        SWAP_ELEMENTS(Bytes4, __builtin_bswap32);
    } else {
        SWAP_ELEMENTS(Bytes8, __builtin_bswap64);
    }
}

void copy_swapping_bytes(void *target, const void *source, size_t size, size_t element_size) {
    copy_elements(target, source, size);
    swap_bytes(target, size, element_size);
}

void array_copy(Kind element, const Object *source, size_t source_index, Object *target, size_t target_index,
                size_t count) {
    void *first = (uint8_t *)target + array_element_offset(element, target_index);
    size_t size = count << object_model.element_shift[element];
    const uint8_t *first_of_source = (const uint8_t *)source + array_element_offset(element, source_index);
    if (element == KIND_REFERENCE) {
        barrier_before_copy_from(first_of_source, size);
        barrier_before_copy(first, size);
    }
    copy_elements(first, first_of_source, size);
    if (element == KIND_REFERENCE) barrier_after_copy(first, size);
}

// Each element is read once, since another thread may replace it. Most have the class of the one before.
static inline __attribute__((always_inline)) size_t copy_fitting(uint8_t *target, const uint8_t *source, size_t count,
                                                                 const Class *component, bool is_narrow) {
    const Class *fitting = component;
    unsigned shift = object_model.reference_shift;
    for (size_t i = 0; i < count; i++) {
        uintptr_t bits = is_narrow ? __atomic_load_n((const uint32_t *)source + i, __ATOMIC_CONSUME)
                                   : __atomic_load_n((const uintptr_t *)source + i, __ATOMIC_CONSUME);
        const Class *class = bits ? object_class((Object *)(is_narrow ? bits << shift : bits)) : fitting;
        if (class != fitting && !class_is_subtype(class, component)) return i;
        fitting = class;
        if (is_narrow)
            __atomic_store_n((uint32_t *)target + i, (uint32_t)bits, __ATOMIC_RELEASE);
        else
            __atomic_store_n((uintptr_t *)target + i, bits, __ATOMIC_RELEASE);
    }
    return count;
}

size_t array_copy_checked(const Object *source, size_t source_index, Object *target, size_t target_index,
                          size_t count) {
    const Class *component = object_class(target)->component;
    uint8_t *first = (uint8_t *)target + array_element_offset(KIND_REFERENCE, target_index);
    const uint8_t *first_of_source = (const uint8_t *)source + array_element_offset(KIND_REFERENCE, source_index);
    barrier_before_copy_from(first_of_source, count * reference_size());
    barrier_before_copy(first, count * reference_size());
    size_t copied = object_model.narrow_references ? copy_fitting(first, first_of_source, count, component, true)
                                                   : copy_fitting(first, first_of_source, count, component, false);
    barrier_after_copy(first, copied * reference_size());
    return copied;
}

// The pattern repeats with each element, so the last store may overlap the one before.
WITH_CLONE_FOR("avx2") static void fill_long_range(void *target, size_t size, uint64_t pattern) {
    typedef uint64_t Words __attribute__((vector_size(32), aligned(1), may_alias));
    Words words = {pattern, pattern, pattern, pattern};
    BYTES_AT(Words, target, 0) = words;
    for (size_t offset = sizeof words - (uintptr_t)target % sizeof words; offset < size - sizeof words;
         offset += sizeof words)
        BYTES_AT(Words, target, offset) = words;
    BYTES_AT(Words, target, size - sizeof words) = words;
}

void array_fill(Object *array, size_t index, size_t count, Object *value) {
    uint8_t *first = (uint8_t *)array + array_element_offset(KIND_REFERENCE, index);
    size_t size = count * reference_size();
    barrier_before_copy(first, size);
    uint64_t pattern = object_model.narrow_references ? narrow_encode(value) * UINT64_C(0x100000001) : (uintptr_t)value;
    if (size > LONGEST_SHORT_MOVE)
        fill_long_range(first, size, pattern);
    else
        fill_short_range(first, size, pattern);
    if (value) barrier_after_copy(first, size);
}

void array_assign(Object *array, Object *const *values, size_t count) {
    uint8_t *slots = array_data(array, KIND_REFERENCE);
    size_t stride = reference_size();
    barrier_before_copy(slots, count * stride);
    unsigned shift = object_model.reference_shift;
    if (!object_model.narrow_references)
        copy_elements(slots, values, count * stride);
    else
        for (size_t index = 0; index < count; index++)
            __atomic_store_n((uint32_t *)slots + index, (uint32_t)((uintptr_t)values[index] >> shift),
                             __ATOMIC_RELEASE);
    barrier_after_copy(slots, count * stride);
}

static __attribute__((noinline)) void heal_fields(Object *object) {
    const Class *class = object_class(object);
    FOR_EACH_SLOT(slot, object, class, object_model.narrow_references, false, barrier_heal(slot));
}

void object_copy_fields(Object *target, const Object *source, size_t size) {
    if (barrier_is_active(BARRIER_MOVING)) heal_fields((Object *)source);
    copy_elements(target + 1, source + 1, size - sizeof(Object));
}
