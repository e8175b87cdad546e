// Every move here starts at a multiple of the element size from the start of the range, and is at least as wide as an
// element, so no element is ever split between two moves. The C library makes no such promise.
#include "heap/copy.h"

#include "heap/tracing.h"

typedef uint8_t Bytes16 __attribute__((vector_size(16), aligned(1)));
typedef uint8_t Bytes32 __attribute__((vector_size(32), aligned(1)));
typedef uint64_t Bytes8 __attribute__((aligned(1)));
typedef uint32_t Bytes4 __attribute__((aligned(1)));
typedef uint16_t Bytes2 __attribute__((aligned(1)));

#define AT(type, base, offset) (*(type *)((uint8_t *)(base) + (offset)))

// For sizes from one to two units. Both loads come before both stores, so any overlap is safe.
#define MOVE_BOTH_ENDS(type)                                                            \
    ({                                                                                  \
        type first = AT(type, source, 0), last = AT(type, source, size - sizeof(type)); \
        AT(type, target, 0) = first;                                                    \
        AT(type, target, size - sizeof(type)) = last;                                   \
    })

// The ends are loaded first and stored last. Between them the stores are aligned.
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static void
copy_long_range(void *target, const void *source, size_t size) {
    enum { UNIT = sizeof(Bytes32) };
    Bytes32 first = AT(Bytes32, source, 0), last = AT(Bytes32, source, size - UNIT);
    if ((uintptr_t)target - (uintptr_t)source >= size) {
        for (size_t offset = UNIT - (uintptr_t)target % UNIT; offset < size - UNIT; offset += UNIT) {
            AT(Bytes32, target, offset) = AT(Bytes32, source, offset);
            __asm__("" : "+r"(offset)); // keeps the compiler from calling memmove
        }
    } else {
        for (size_t end = size - ((uintptr_t)target + size) % UNIT; end > UNIT; end -= UNIT) {
            Bytes32 bytes = AT(Bytes32, source, end - UNIT);
            AT(Bytes32, target, end - UNIT) = bytes;
            __asm__("" : "+r"(end));
        }
    }
    AT(Bytes32, target, 0) = first;
    AT(Bytes32, target, size - UNIT) = last;
}

void copy_elements(void *target, const void *source, size_t size) {
    if (size > 32)
        copy_long_range(target, source, size);
    else if (size >= 16)
        MOVE_BOTH_ENDS(Bytes16);
    else if (size >= 8)
        MOVE_BOTH_ENDS(Bytes8);
    else if (size >= 4)
        MOVE_BOTH_ENDS(Bytes4);
    else if (size >= 2)
        MOVE_BOTH_ENDS(Bytes2);
    else if (size)
        AT(uint8_t, target, 0) = AT(uint8_t, source, 0);
}

// Reverses the bytes of each element, in place. It is written for the compiler to vectorise.
#define SWAP_ELEMENTS(type, swap)                                                              \
    for (size_t block = 0; block + sizeof(Bytes32) <= size; block += sizeof(Bytes32))          \
        for (size_t offset = 0; offset < sizeof(Bytes32); offset += sizeof(type))              \
            AT(type, elements, block + offset) = swap(AT(type, elements, block + offset));     \
    for (size_t offset = size - size % sizeof(Bytes32); offset < size; offset += sizeof(type)) \
    AT(type, elements, offset) = swap(AT(type, elements, offset))

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static void
swap_bytes(void *elements, size_t size, size_t element_size) {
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

size_t array_copy_checked(const Object *source, size_t source_index, Object *target, size_t target_index,
                          size_t count) {
    const Class *component = object_class(target)->component;
    for (size_t i = 0; i < count; i++) {
        Object *element = array_load(source, source_index + i);
        if (element && !class_is_subtype(object_class(element), component)) return i;
        array_store(target, target_index + i, element);
    }
    return count;
}

// The pattern repeats with each element, so the last store may overlap the one before.
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static void
fill_long_range(void *target, size_t size, uint64_t pattern) {
    typedef uint64_t Words __attribute__((vector_size(32), aligned(1), may_alias));
    Words words = {pattern, pattern, pattern, pattern};
    AT(Words, target, 0) = words;
    for (size_t offset = sizeof words - (uintptr_t)target % sizeof words; offset < size - sizeof words;
         offset += sizeof words)
        AT(Words, target, offset) = words;
    AT(Words, target, size - sizeof words) = words;
}

void array_fill(Object *array, size_t index, size_t count, Object *value) {
    uint8_t *first = (uint8_t *)array + array_element_offset(KIND_REFERENCE, index);
    size_t size = count * reference_size();
    barrier_before_copy(first, size);
    if (size >= sizeof(Bytes32))
        fill_long_range(first, size,
                        object_model.narrow_references ? narrow_encode(value) * UINT64_C(0x100000001)
                                                       : (uintptr_t)value);
    else
        for (size_t offset = 0; offset < size; offset += reference_size()) slot_store(first + offset, value);
    if (value) barrier_after_copy(first, size);
}

void array_assign(Object *array, Object *const *values, size_t count) {
    uint8_t *slots = array_data(array, KIND_REFERENCE);
    size_t stride = reference_size(), length = (size_t)array_length(array);
    barrier_before_copy(slots, length * stride);
    for (size_t index = 0; index < length; index++)
        slot_store(slots + index * stride, index < count ? values[index] : NULL);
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
