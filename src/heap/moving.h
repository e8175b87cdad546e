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
