// Events in bounded memory. Once a series is full it keeps every second event, then every fourth, and so on, so that
// what it has is spread over the whole run. Its user synchronises. A zeroed one is empty.
#pragma once

#include "base/text.h"
#include "base/vector.h"

typedef struct Series {
    VECTOR(char *) events; // each is JSON
    uint64_t count;        // of all that have happened
    unsigned stride_shift;
} Series;

// Counts an event. If it is true, the caller adds it.
bool series_admit(Series *series, uint32_t limit);
void series_add(Series *series, const Text *event);
void series_append(const Series *series, Text *json); // as items of a list
