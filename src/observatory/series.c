#include "observatory/series.h"

#include "observatory/json.h"

static void halve(Series *series) {
    for (uint32_t index = 0; index < series->events.count; index++) {
        if (index % 2)
            memory_free(MEMORY_OTHER, series->events.items[index]);
        else
            series->events.items[index / 2] = series->events.items[index];
    }
    series->events.count = (series->events.count + 1) / 2;
    series->stride_shift++;
}

bool series_admit(Series *series, uint32_t limit) {
    if (series->events.count >= limit) halve(series);
    return series->count++ % (UINT64_C(1) << series->stride_shift) == 0;
}

void series_add(Series *series, const Text *event) {
    VECTOR_PUSH(&series->events, memory_duplicate_string(MEMORY_OTHER, event->bytes));
}

void series_append(const Series *series, Text *json) {
    VECTOR_FOR_EACH (event, &series->events) json_put(json, "%s", *event);
}
