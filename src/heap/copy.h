// Bulk copies that keep each element whole. Ranges may overlap, and the caller has checked them.
// None reaches a safepoint, so a caller with a very long range copies it in pieces and polls between them.
#pragma once

#include "heap/short_moves.h"
#include "model/class.h"

void copy_long_range(void *target, const void *source, size_t size); // longer than LONGEST_SHORT_MOVE

// Both addresses and the size are multiples of the element size, which is at most 8.
static inline __attribute__((always_inline)) void copy_elements(void *target, const void *source, size_t size) {
    if (size > LONGEST_SHORT_MOVE)
        copy_long_range(target, source, size);
    else
        copy_short_range(target, source, size);
}
// Also reverses the bytes of each element, of 2, 4 or 8.
void copy_swapping_bytes(void *target, const void *source, size_t size, size_t element_size);

// Primitives or references, by `element`. For references it runs the barriers, and checks no types.
void array_copy(Kind element, const Object *source, size_t source_index, Object *target, size_t target_index,
                size_t count);

// Between distinct arrays of references. Stops at the first element that `target` cannot hold; returns the count
// copied.
size_t array_copy_checked(const Object *source, size_t source_index, Object *target, size_t target_index, size_t count);

// Of references. It runs the barriers, and checks no types.
void array_fill(Object *array, size_t index, size_t count, Object *value);
void array_assign(Object *array, Object *const *values, size_t count); // its first elements

// Everything but the header, into an object of the same class and size that was allocated since the last safepoint.
void object_copy_fields(Object *target, const Object *source, size_t size);
