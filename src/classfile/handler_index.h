// Finds the rows of an exception table that cover a bci, without reading all of a long table. The code is cut into
// pages, and each lists the rows that touch it.
#pragma once

#include "classfile/class_file.h"

typedef struct Arena Arena;

typedef struct HandlerIndex {
    unsigned page_shift;
    const uint32_t *starts; // by page, and one more: where its list begins. Null for a short table, which is one list.
    const uint16_t *rows;
} HandlerIndex;

// Some rows in the table's order, among them all that cover a bci from the one asked about up to `end`.
typedef struct NearbyHandlers {
    const uint16_t *rows; // null for all
    unsigned count;
    unsigned end;
} NearbyHandlers;

HandlerIndex handler_index_make(Arena *arena, const MethodBody *body);

static inline NearbyHandlers handlers_near(const HandlerIndex *index, const MethodBody *body, unsigned bci) {
    if (!index->starts) return (NearbyHandlers){NULL, body->handler_count, body->code_length};
    unsigned page = bci >> index->page_shift;
    return (NearbyHandlers){index->rows + index->starts[page], index->starts[page + 1] - index->starts[page],
                            (page + 1) << index->page_shift};
}

static inline ExceptionHandler nearby_handler(const MethodBody *body, NearbyHandlers nearby, unsigned position) {
    return body_handler(body, nearby.rows ? nearby.rows[position] : position);
}
