#include "base/vector.h"

#include "base/fault_injection.h"
#include <string.h>

typedef VECTOR(char) AnyVector;

// While faults are injected a short vector has no room to spare, so that any push can fail.
enum { LONGEST_TIGHT_VECTOR = 256 };

void vector_grow(void *any, size_t item_size, size_t capacity) {
    AnyVector *vector = any;
    if (capacity <= vector->capacity) return;
    CHECK(capacity <= UINT32_MAX);
    if (!faults_are_injected() || capacity > LONGEST_TIGHT_VECTOR)
        capacity = MINIMUM(MAXIMUM(capacity, MAXIMUM(2 * (size_t)vector->capacity, 4)), UINT32_MAX);
    if (vector->arena) {
        char *items = arena_allocate_uninitialized(vector->arena, capacity * item_size);
        if (vector->count) memcpy(items, vector->items, vector->count * item_size);
        vector->items = items;
    } else {
        vector->items = memory_reallocate(vector->category, vector->items, capacity * item_size);
    }
    vector->capacity = (uint32_t)capacity;
}

void vector_resize(void *any, size_t item_size, size_t count) {
    AnyVector *vector = any;
    vector_grow(vector, item_size, count);
    if (count > vector->count)
        memset(vector->items + vector->count * item_size, 0, (count - vector->count) * item_size);
    vector->count = (uint32_t)count;
}

void vector_open_gap(void *any, size_t item_size, size_t index) {
    AnyVector *vector = any;
    CHECK(index <= vector->count);
    vector_grow(vector, item_size, (size_t)vector->count + 1);
    char *gap = vector->items + index * item_size;
    memmove(gap + item_size, gap, (vector->count++ - index) * item_size);
}

void vector_close_gap(void *any, size_t item_size, size_t index) {
    AnyVector *vector = any;
    CHECK(index < vector->count);
    char *gap = vector->items + index * item_size;
    memmove(gap, gap + item_size, (--vector->count - index) * item_size);
}

void vector_free(void *any) {
    AnyVector *vector = any;
    if (!vector->arena) memory_free(vector->category, vector->items);
    vector->items = NULL;
    vector->count = vector->capacity = 0;
}
