#include "heap/cards.h"

#include "model/class.h"
#include "model/well_known.h"
#include "os/mapping.h"
#include <string.h>

_Static_assert(REGION_SIZE / WORD_SIZE <= UINT16_MAX + 1, "an object's start fits in its table");

BarrierLayout barrier_layout;
uint16_t *card_object_starts;

// A larger table would crowd classes and code out of the low 2 GB.
#define LARGEST_LOW_TABLE (256 * MEGABYTE)

void cards_initialize(void) {
    size_t count = regions.count * CARDS_PER_REGION;
    uint8_t *cards =
        count <= LARGEST_LOW_TABLE ? os_reserve_low(align_up(count, OS_PAGE_SIZE), ACCESS_READ_WRITE) : NULL;
    if (!cards) cards = side_table_reserve(count);
    barrier_layout.card_table_bias = (intptr_t)cards - (intptr_t)((uintptr_t)regions.base >> CARD_SHIFT);
    card_object_starts = side_table_reserve(count * sizeof *card_object_starts);
}

void cards_clean(const void *start, size_t size) {
    memset(card_of(start), CARD_CLEAN, (size + CARD_SIZE - 1) >> CARD_SHIFT);
}

Object *cards_object_covering(const uint8_t *address) {
    size_t index = region_index(address);
    if (regions.table[index].span) return (Object *)region_start(index - regions.table[index].lead);
    size_t words = card_object_starts[(size_t)(address - regions.base) >> CARD_SHIFT];
    return (Object *)(region_start(index) + words * WORD_SIZE);
}

bool cards_take_dirty_run(uint8_t **start, uint8_t **end, uint8_t *limit) {
    if (*start >= limit) return false;
    uint8_t *card = card_of(*start), *last = card_of(limit - 1);
    card = memchr(card, CARD_DIRTY, (size_t)(last - card) + 1);
    if (!card) return false;
    *start = card_start(card);
    while (card <= last && *card == CARD_DIRTY) *card++ = CARD_CLEAN;
    *end = MINIMUM(card_start(card), limit);
    return true;
}

void cards_fill(uint8_t *start, size_t size) {
    const Class *class = size < array_size(KIND_INT, 0) ? known_classes[KNOWN_OBJECT] : known_array_classes[KIND_INT];
    FIELD(uint64_t, start, 0) = class->prototype_header;
    if (class_is_array(class))
        FIELD(int32_t, start, ARRAY_LENGTH_OFFSET) = (int32_t)((size - array_base(KIND_INT)) / sizeof(int32_t));
    cards_record_object(start, size);
}
