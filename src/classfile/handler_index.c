#include "classfile/handler_index.h"

#include "base/arena.h"

enum { LONGEST_SHORT_TABLE = 16, LEAST_PAGE_SHIFT = 7, MOST_PAGES_FOR_A_ROW = 4 };

#define FOR_EACH_PAGE(page, row, shift) \
    for (unsigned page = (row).start >> (shift); page <= ((row).end - 1u) >> (shift); page++)

HandlerIndex handler_index_make(Arena *arena, const MethodBody *body) {
    unsigned count = body->handler_count, shift = LEAST_PAGE_SHIFT;
    if (count <= LONGEST_SHORT_TABLE) return (HandlerIndex){0};
    uint64_t covered = 0;
    for (unsigned i = 0; i < count; i++) covered += body_handler(body, i).end - body_handler(body, i).start;
    while (covered >> shift > (uint64_t)MOST_PAGES_FOR_A_ROW * count) shift++;

    // Each entry is first the end of its page's list, which is then filled backward.
    unsigned page_count = (body->code_length >> shift) + 1;
    uint32_t *starts = ARENA_NEW_ARRAY(arena, uint32_t, page_count + 1);
    for (unsigned i = 0; i < count; i++) FOR_EACH_PAGE(page, body_handler(body, i), shift) starts[page]++;
    for (unsigned page = 0; page < page_count; page++) starts[page + 1] += starts[page];
    uint16_t *rows = arena_allocate_uninitialized(arena, starts[page_count] * sizeof *rows);
    for (unsigned i = count; i--;) FOR_EACH_PAGE(page, body_handler(body, i), shift) rows[--starts[page]] = (uint16_t)i;
    return (HandlerIndex){shift, starts, rows};
}
