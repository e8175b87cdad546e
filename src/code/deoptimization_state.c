// A number takes seven bits of each byte, lowest first. A value is a byte with its place and type in the low half and a
// small payload in the high half; a larger payload follows as a number.
#include "code/deoptimization_state.h"

#include <string.h>

enum { MORE_BYTES = 0x80, PAYLOAD_SHIFT = 4, LARGE_PAYLOAD = 15 };

// An object and a bundle take the tags of combinations that cannot occur.
enum {
    OBJECT_TAG = PLACE_FLOATING * STATE_TYPES + STATE_REFERENCE,
    BUNDLE_TAG = PLACE_FLOATING * STATE_TYPES + STATE_STORED_REFERENCE,
};

StateWriter state_writer_make(Arena *arena) {
    return (StateWriter){.bytes = {.arena = arena}, .records = {.arena = arena}};
}

void state_write_number(StateWriter *writer, uint64_t number) {
    for (; number >= MORE_BYTES; number >>= 7) VECTOR_PUSH(&writer->bytes, (uint8_t)(number | MORE_BYTES));
    VECTOR_PUSH(&writer->bytes, (uint8_t)number);
}

uint64_t state_read_number(const uint8_t **cursor) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*cursor)++;
        number |= (uint64_t)(byte & ~MORE_BYTES) << shift;
        if (byte < MORE_BYTES) return number;
    }
}

void state_write_value(StateWriter *writer, StateValue value) {
    uint64_t small = MINIMUM(value.payload, (uint64_t)LARGE_PAYLOAD);
    unsigned tag = value.place == PLACE_OBJECT   ? OBJECT_TAG
                   : value.place == PLACE_BUNDLE ? BUNDLE_TAG
                                                 : value.place * STATE_TYPES + value.type;
    VECTOR_PUSH(&writer->bytes, (uint8_t)(small << PAYLOAD_SHIFT | tag));
    if (small == LARGE_PAYLOAD) state_write_number(writer, value.payload);
}

StateValue state_read_value(const uint8_t **cursor) {
    unsigned first = *(*cursor)++, tag = first % (1 << PAYLOAD_SHIFT), small = first >> PAYLOAD_SHIFT;
    return (StateValue){tag == OBJECT_TAG   ? PLACE_OBJECT
                        : tag == BUNDLE_TAG ? PLACE_BUNDLE
                                            : tag / STATE_TYPES,
                        tag % STATE_TYPES, small == LARGE_PAYLOAD ? state_read_number(cursor) : small};
}

// An item of the table is a record's offset plus one. Older bytes that begin with the new record read the same.
static bool begins_with_open_record(const void *item, const void *key) {
    const StateWriter *writer = key;
    size_t offset = (uintptr_t)item - 1, size = writer->bytes.count - writer->record_start;
    return offset + size <= writer->record_start &&
           memcmp(writer->bytes.items + offset, writer->bytes.items + writer->record_start, size) == 0;
}

uint32_t state_end_record(StateWriter *writer) {
    uint32_t start = writer->record_start;
    uint32_t hash = hash_bytes(writer->bytes.items + start, writer->bytes.count - start);
    void *equal = hash_table_find(&writer->records, hash, begins_with_open_record, writer);
    if (equal) {
        writer->bytes.count = start;
        return (uint32_t)((uintptr_t)equal - 1);
    }
    hash_table_insert(&writer->records, hash, (void *)((uintptr_t)start + 1));
    writer->record_start = writer->bytes.count;
    return start;
}
