#include "recorder/buffer.h"

#include "recorder/constants.h"
#include "runtime/loading.h"

EventBuffer event_buffer = {.epoch = 1};

static const Field *string_generation;
static HashTable excluded = {.category = MEMORY_RUNTIME};
static _Atomic uint32_t excluded_count;

// A writer that sees the new epoch must see the new generation.
static void begin_epoch(void) {
    constants_begin_epoch();
    if (string_generation)
        FIELD(_Atomic uint16_t, class_mirror(string_generation->holder), string_generation->offset)++;
    event_buffer.epoch++;
}

Segment buffer_take(bool ends_epoch) {
    BUFFER_LOCK_SCOPE();
    Segment segment = {.events = event_buffer.events};
    event_buffer.events = (Text){0};
    segment.pool_count = constants_take_pools(&segment.pools);
    if (ends_epoch) begin_epoch();
    return segment;
}

size_t buffer_size(void) {
    BUFFER_LOCK_SCOPE();
    return event_buffer.events.length + constants_size();
}

void segment_free(Segment *segment) {
    text_free(&segment->events);
    text_free(&segment->pools);
    segment->pool_count = 0;
}

void buffer_set_string_generation(const Field *field) {
    BUFFER_LOCK_SCOPE();
    string_generation = field;
}

void thread_set_excluded(const Object *java_thread, bool is_excluded) {
    const void *key = (const void *)java_thread_key(java_thread);
    if (!key || (!is_excluded && !excluded_count)) return;
    BUFFER_LOCK_SCOPE();
    if (is_excluded)
        hash_table_put(&excluded, key, &excluded);
    else
        hash_table_remove(&excluded, key);
    excluded_count = excluded.count;
}

bool thread_is_excluded(const Object *java_thread) {
    const void *key = excluded_count ? (const void *)java_thread_key(java_thread) : NULL;
    if (!key) return false;
    BUFFER_LOCK_SCOPE();
    return hash_table_get(&excluded, key);
}

uint64_t buffer_identify(Thread *thread) {
    static _Thread_local uint64_t key, epoch;
    if (epoch == event_buffer.epoch && key == java_thread_key(thread->current_thread)) return key;
    BUFFER_LOCK_SCOPE();
    epoch = event_buffer.epoch;
    return key = thread_constant(thread);
}
