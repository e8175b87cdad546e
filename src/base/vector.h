// A growable array: `typedef VECTOR(Method *) MethodVector;`. The macros take a pointer to one, and evaluate it more
// than once. A zeroed vector is empty and lives in the C heap under `category`. With `arena` set it lives there and
// needs no freeing.
#pragma once

#include "base/arena.h"

#define VECTOR(type)             \
    struct {                     \
        type *items;             \
        uint32_t count;          \
        uint32_t capacity;       \
        Arena *arena;            \
        MemoryCategory category; \
    }

// These are for the macros, and work on any vector.
void vector_grow(void *vector, size_t item_size, size_t capacity);
void vector_resize(void *vector, size_t item_size, size_t count);
void vector_open_gap(void *vector, size_t item_size, size_t index);
void vector_close_gap(void *vector, size_t item_size, size_t index);
void vector_free(void *vector);

#define VECTOR_RESERVE(vector, wanted) \
    (UNLIKELY((size_t)(wanted) > (vector)->capacity) ? vector_grow(vector, sizeof(*(vector)->items), wanted) : (void)0)

// The item is evaluated first, so it may read or push to the same vector.
#define VECTOR_PUSH(vector, ...)                                  \
    ({                                                            \
        __typeof__(*(vector)->items) pushed_item = __VA_ARGS__;   \
        VECTOR_RESERVE(vector, (size_t)(vector)->count + 1);      \
        (void)((vector)->items[(vector)->count++] = pushed_item); \
    })
#define VECTOR_INSERT(vector, index, ...)                               \
    ({                                                                  \
        __typeof__(*(vector)->items) inserted_item = __VA_ARGS__;       \
        size_t inserted_index = (index);                                \
        vector_open_gap(vector, sizeof(inserted_item), inserted_index); \
        (void)((vector)->items[inserted_index] = inserted_item);        \
    })
#define VECTOR_POP(vector)                  \
    ({                                      \
        ASSERT((vector)->count);            \
        (vector)->items[--(vector)->count]; \
    })
#define VECTOR_LAST(vector) ((vector)->items[(vector)->count - 1])
#define VECTOR_REMOVE(vector, index) vector_close_gap(vector, sizeof(*(vector)->items), index) // keeps the order
#define VECTOR_RESIZE(vector, new_count) \
    vector_resize(vector, sizeof(*(vector)->items), new_count) // new items are zero
#define VECTOR_FREE(vector) vector_free(vector)                // leaves it empty

// Declares `item` as a POINTER to each item in turn. The vector must not grow in the loop.
#define VECTOR_FOR_EACH(item, vector) \
    for (__auto_type item = (vector)->items; item != (vector)->items + (vector)->count; item++)
