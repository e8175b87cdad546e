// Copying an object that a collector moves. Most are small, so it goes in whole steps, and the destination must have
// one to spare.
#pragma once

#include "heap/regions.h"
#include "heap/tracing.h"
#include <string.h>

enum { COPY_STEP = 32, LARGEST_STEPPED_COPY = 256 };

SPECIALIZED void copy_object(Object *copy, const Object *object, size_t size) {
    // The last bytes of a region may be the last of the heap.
    if (UNLIKELY(size > LARGEST_STEPPED_COPY || (uintptr_t)object % REGION_SIZE > REGION_SIZE - LARGEST_STEPPED_COPY)) {
        memcpy(copy, object, size);
        return;
    }
    size_t offset = 0;
    do {
        memcpy((uint8_t *)copy + offset, (const uint8_t *)object + offset, COPY_STEP);
        __asm__("" : "+r"(offset)); // keeps the compiler from turning the loop back into a call
    } while ((offset += COPY_STEP) < size);
}

// Where an object with this header lives now. Null if the collection has not reached it.
SPECIALIZED Object *forwardee(Object *object, uint64_t header) {
    if ((header & (HEADER_SELF_FORWARDED | HEADER_LOCK_MASK)) < HEADER_FORWARDED) return NULL;
    return header & HEADER_SELF_FORWARDED ? object : (Object *)(header - HEADER_FORWARDED);
}

static inline unsigned age_of(uint64_t header) { return header >> HEADER_AGE_SHIFT & HEADER_AGE_MASK; }
