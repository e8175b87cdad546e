// Arithmetic on counts of regions, in which the collectors plan.
#pragma once

#include "heap/regions.h"

#define MEGABYTES(count) ((count) * (MEGABYTE / REGION_SIZE))

static inline size_t clamp(size_t value, size_t least, size_t greatest) {
    return MINIMUM(MAXIMUM(value, least), greatest);
}
static inline size_t less(size_t value, size_t amount) { return value - MINIMUM(value, amount); }
