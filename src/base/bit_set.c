#include "base/bit_set.h"

#include <string.h>

static size_t byte_count(BitSet set) { return bit_set_word_count(set.size) * sizeof(uint64_t); }

void bit_set_clear(BitSet set) { memset(set.words, 0, byte_count(set)); }

void bit_set_fill(BitSet set) {
    memset(set.words, 0xff, byte_count(set));
    if (set.size % 64) set.words[set.size / 64] >>= 64 - set.size % 64;
}

void bit_set_copy(BitSet target, BitSet source) {
    ASSERT(target.size == source.size);
    memmove(target.words, source.words, byte_count(target));
}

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
DEFINE_UPDATE(bit_set_intersect, &)
DEFINE_UPDATE(bit_set_subtract, &~)

bool bit_set_equals(BitSet a, BitSet b) {
    ASSERT(a.size == b.size);
    return memcmp(a.words, b.words, byte_count(a)) == 0;
}

uint32_t bit_set_count(BitSet set) {
    uint32_t count = 0;
    for (size_t i = 0; i < bit_set_word_count(set.size); i++) count += (uint32_t)__builtin_popcountll(set.words[i]);
    return count;
}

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
