#include "code/code.h"

const void *baseline_entry_at(const Code *code, unsigned bci) {
    const LowerEntry *entries = code->baseline.entries;
    for (uint32_t low = 0, high = code->baseline.entry_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (entries[middle].bci == bci) return code->start + entries[middle].offset;
        if (entries[middle].bci < bci)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}
