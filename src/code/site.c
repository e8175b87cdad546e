#include "code/site.h"

const Site *site_find(const Code *code, const void *pc) {
    uint32_t offset = (uint32_t)((const uint8_t *)pc - code->start);
    const Site *sites = code->optimized->sites;
    for (uint32_t low = 0, high = code->optimized->site_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (sites[middle].offset == offset) return &sites[middle];
        if (sites[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const Position *position_near(const Code *code, const void *pc) {
    uint32_t offset = (uint32_t)((const uint8_t *)pc - code->start);
    const OptimizedData *data = code->optimized;
    uint16_t position = NO_POSITION;
    for (uint32_t index = 0; index < data->landmark_count && data->landmarks[index].offset <= offset; index++)
        position = data->landmarks[index].position;
    if (position != NO_POSITION && offset <= UINT16_MAX) return &data->positions[position];

    const Site *nearest = NULL, *sites = code->optimized->sites;
    for (const Site *site = sites; site < sites + code->optimized->site_count; site++) {
        if (site->kind != SITE_RAW_ACCESS) nearest = site;
        if (nearest && nearest->offset > offset) break;
    }
    return nearest ? site_position(code, nearest) : NULL;
}

static void visit_marked(uint32_t marks, Value *values, void (*visit)(Object **slot, void *context), void *context) {
    for (; marks; marks &= marks - 1) visit(&values[__builtin_ctz(marks)].as_object, context);
}

void site_visit_references(const Code *code, const Site *site, uint8_t *sp, SavedRegisters *registers,
                           void (*visit)(Object **slot, void *context), void *context) {
    if (!site_is_return_point(site)) return;
    const uint32_t *map = site_stack_map(code, site);
    uint16_t register_marks = (uint16_t)map[0];
    if (register_marks) {
        CHECK(registers);
        visit_marked(register_marks, registers->general, visit, context);
    }
    for (size_t word = 0; word < map[0] >> STACK_MAP_COUNT_SHIFT; word++)
        visit_marked(map[1 + word], (Value *)sp + STACK_MAP_WORD_BITS * word, visit, context);
}
