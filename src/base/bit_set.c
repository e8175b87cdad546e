#include "base/bit_set.h"

#include <string.h>

static size_t byte_count(BitSet set) { return bit_set_word_count(set.size) * sizeof(uint64_t); }

void bit_set_clear(BitSet set) { memset(set.words, 0, byte_count(set)); }

#define DEFINE_UPDATE(name, operation)                                 \
    bool name(BitSet target, BitSet source) {                          \
        ASSERT(target.size == source.size);                            \
        uint64_t changed = 0;                                          \
        for (size_t i = 0; i < bit_set_word_count(target.size); i++) { \
            uint64_t word = target.words[i] operation source.words[i]; \
            changed |= word ^ target.words[i];                         \
            target.words[i] = word;                                    \
        }                                                              \
        return changed;                                                \
    }
DEFINE_UPDATE(bit_set_union, |)
DEFINE_UPDATE(bit_set_subtract, &~)

uint32_t bit_set_next(BitSet set, size_t from) {
    if (from >= set.size) return set.size;
    size_t index = from / 64;
    uint64_t word = set.words[index] & UINT64_MAX << (from % 64);
    while (!word) {
        if (++index == bit_set_word_count(set.size)) return set.size;
        word = set.words[index];
    }
    return (uint32_t)(index * 64) + (uint32_t)__builtin_ctzll(word);
}
