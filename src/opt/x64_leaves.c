// Faster forms of the leaves, for newer processors. With AVX-512 a mask cuts a vector to the range, so a short range
// takes no branch that depends on its length. Nothing outside a range is read or written.
#include "opt/x64_leaves.h"

#include "base/remainder.h"
#include "opt/leaves.h"
#include "x64/kernels_common.h"

enum { LANES = 32 }; // bytes in half a register, or chars in a whole one

TEMPLATE AVX512 __mmask32 lanes_for(int32_t count) { return _bzhi_u32(UINT32_MAX, (uint32_t)MINIMUM(count, LANES)); }

TEMPLATE uint8_t *letter_in(const Object *array, int32_t index, unsigned shift) {
    return leaf_bytes_of(array) + ((size_t)index << shift);
}

// Searching and comparing.

TEMPLATE uint16_t letter_at(const Object *array, int32_t index, unsigned shift) {
    const uint8_t *letter = letter_in(array, index, shift);
    return shift ? *(const uint16_t *)letter : *letter;
}

TEMPLATE AVX512 __m512i load_letters(__mmask32 lanes, const Object *array, int32_t index, unsigned shift) {
    const uint8_t *letters = letter_in(array, index, shift);
    return shift ? _mm512_maskz_loadu_epi16(lanes, letters)
                 : _mm512_cvtepu8_epi16(_mm256_maskz_loadu_epi8(lanes, letters));
}

TEMPLATE AVX512 __mmask32 matches(__mmask32 lanes, const Object *array, int32_t index, unsigned shift,
                                  uint16_t letter) {
    if (shift)
        return _mm512_mask_cmpeq_epi16_mask(lanes, load_letters(lanes, array, index, 1),
                                            _mm512_set1_epi16((short)letter));
    return _mm256_mask_cmpeq_epi8_mask(lanes, _mm256_maskz_loadu_epi8(lanes, letter_in(array, index, 0)),
                                       _mm256_set1_epi8((char)letter));
}

static AVX512 int32_t index_of_byte(const Object *array, int32_t byte, int32_t from, int32_t end) {
    if (from >= end) return -1;
    uint32_t found = matches(lanes_for(end - from), array, from, 0, (uint16_t)byte);
    if (found) return from + __builtin_ctz(found);
    return end - from <= LANES ? -1 : leaf_index_of_byte(array, byte, from + LANES, end);
}

static AVX512 int32_t index_of_char(const Object *array, int32_t wanted, int32_t from, int32_t end) {
    if (from >= end || wanted != (uint16_t)wanted) return -1;
    uint32_t found = matches(lanes_for(end - from), array, from, 1, (uint16_t)wanted);
    if (found) return from + __builtin_ctz(found);
    return end - from <= LANES ? -1 : leaf_index_of_char(array, wanted, from + LANES, end);
}

// Among the first places, for a pattern that fits in a register. A place is worth a closer look if both ends fit.
TEMPLATE AVX512 int32_t search(const Object *array, unsigned shift, int32_t from, int32_t places, const Object *wanted,
                               unsigned wanted_shift, int32_t wanted_count) {
    int32_t last = wanted_count - 1;
    __mmask32 lanes = lanes_for(places), letters = lanes_for(wanted_count);
    uint32_t fitting = matches(lanes, array, from, shift, letter_at(wanted, 0, wanted_shift)) &
                       matches(lanes, array, from + last, shift, letter_at(wanted, last, wanted_shift));
    if (wanted_count <= 2) return fitting ? from + __builtin_ctz(fitting) : -1;
    for (; fitting; fitting &= fitting - 1) {
        int32_t place = from + __builtin_ctz(fitting);
        if (!_mm512_cmpneq_epi16_mask(load_letters(letters, array, place, shift),
                                      load_letters(letters, wanted, 0, wanted_shift)))
            return place;
    }
    return -1;
}

#define DEFINE_SEARCH(name, shift, wanted_shift)                                                                      \
    static AVX512 int32_t name(const Object *array, int32_t count, const Object *wanted, int32_t wanted_count,        \
                               int32_t from) {                                                                        \
        if (count - wanted_count < from) return -1;                                                                   \
        if (wanted_count > LANES) return leaf_##name(array, count, wanted, wanted_count, from);                       \
        int32_t places = count - wanted_count - from + 1;                                                             \
        int32_t found = search(array, shift, from, places, wanted, wanted_shift, wanted_count);                       \
        return found >= 0 || places <= LANES ? found : leaf_##name(array, count, wanted, wanted_count, from + LANES); \
    }
DEFINE_SEARCH(index_of_bytes, 0, 0)
DEFINE_SEARCH(index_of_chars, 1, 1)
DEFINE_SEARCH(index_of_bytes_in_chars, 1, 0)

static AVX512 int32_t compare_bytes_to_chars(const Object *bytes, const Object *chars, int32_t byte_count,
                                             int32_t char_count) {
    for (int32_t done = 0, count = MINIMUM(byte_count, char_count); done < count; done += LANES) {
        __mmask32 lanes = lanes_for(count - done);
        uint32_t differing =
            _mm512_cmpneq_epi16_mask(load_letters(lanes, bytes, done, 0), load_letters(lanes, chars, done, 1));
        if (!differing) continue;
        int32_t index = done + __builtin_ctz(differing);
        return letter_at(bytes, index, 0) - letter_at(chars, index, 1);
    }
    return byte_count - char_count;
}

static AVX512 int32_t count_positives(const Object *array, int32_t from, int32_t count) {
    const uint8_t *bytes = letter_in(array, from, 0);
    int32_t done = 0;
    for (; count - done > 2 * LANES; done += 2 * LANES) {
        uint64_t negative = _mm512_movepi8_mask(_mm512_loadu_si512(bytes + done));
        if (negative) return done + __builtin_ctzll(negative);
    }
    uint64_t negative = count <= LANES ? _mm256_movepi8_mask(_mm256_maskz_loadu_epi8(lanes_for(count), bytes))
                                       : _mm512_movepi8_mask(_mm512_maskz_loadu_epi8(
                                             _bzhi_u64(UINT64_MAX, (uint32_t)(count - done)), bytes + done));
    return negative ? done + __builtin_ctzll(negative) : count;
}

// Converting.

static AVX512 void inflate(const Object *source, int32_t source_index, Object *target, int32_t target_index,
                           int32_t count) {
    const uint8_t *bytes = letter_in(source, source_index, 0);
    uint16_t *chars = (void *)letter_in(target, target_index, 1);
    for (; count > LANES; count -= LANES, bytes += LANES, chars += LANES)
        _mm512_storeu_si512(chars, _mm512_cvtepu8_epi16(_mm256_loadu_epi8(bytes)));
    __mmask32 lanes = lanes_for(count);
    _mm512_mask_storeu_epi16(chars, lanes, _mm512_cvtepu8_epi16(_mm256_maskz_loadu_epi8(lanes, bytes)));
}

// Stops at the first char above `most`, and gives how many it copied.
TEMPLATE AVX512 int32_t narrow(const uint16_t *chars, uint8_t *bytes, int32_t count, short most) {
    __m512i limit = _mm512_set1_epi16(most);
    int32_t done = 0;
    for (; count - done > LANES; done += LANES) {
        __m512i letters = _mm512_loadu_si512(chars + done);
        if (_mm512_cmpgt_epu16_mask(letters, limit)) break;
        _mm256_storeu_epi8(bytes + done, _mm512_cvtepi16_epi8(letters));
    }
    __mmask32 lanes = lanes_for(count - done);
    __m512i letters = _mm512_maskz_loadu_epi16(lanes, chars + done);
    uint32_t refused = _mm512_cmpgt_epu16_mask(letters, limit);
    if (UNLIKELY(refused)) lanes = lanes_for(__builtin_ctz(refused)), count = done + __builtin_ctz(refused);
    _mm256_mask_storeu_epi8(bytes + done, lanes, _mm512_cvtepi16_epi8(letters));
    return count;
}

#define DEFINE_NARROWING(name, most)                                                                               \
    static AVX512 int32_t name(const Object *source, int32_t source_index, Object *target, int32_t target_index,   \
                               int32_t count) {                                                                    \
        return narrow((const void *)letter_in(source, source_index, 1), letter_in(target, target_index, 0), count, \
                      most);                                                                                       \
    }
DEFINE_NARROWING(compress, UINT8_MAX)
DEFINE_NARROWING(encode_ascii, INT8_MAX)

// Hashing. A hash is the sum of each element times a power of 31, so no product need wait for another.

// A shorter range has often just been written, and a vector would have to wait for those stores.
enum { HASH_LANES = 16, SHORTEST_HASH = 16, LONGEST_HASH = 255 };

#define POWER_FOR_BIT(n, bit, power) ((n) >> (bit) & 1 ? power : 1u)
#define POWER(n)                                                                                              \
    (POWER_FOR_BIT(n, 0, 0x1fu) * POWER_FOR_BIT(n, 1, 0x3c1u) * POWER_FOR_BIT(n, 2, 0xe1781u) *               \
     POWER_FOR_BIT(n, 3, 0x94446f01u) * POWER_FOR_BIT(n, 4, 0x50a9de01u) * POWER_FOR_BIT(n, 5, 0x7dd7bc01u) * \
     POWER_FOR_BIT(n, 6, 0x4dbf7801u) * POWER_FOR_BIT(n, 7, 0xe3bef001u))
#define POWERS_4(n) POWER((n) + 3), POWER((n) + 2), POWER((n) + 1), POWER(n)
#define POWERS_16(n) POWERS_4((n) + 12), POWERS_4((n) + 8), POWERS_4((n) + 4), POWERS_4(n)
#define POWERS_64(n) POWERS_16((n) + 48), POWERS_16((n) + 32), POWERS_16((n) + 16), POWERS_16(n)
// From 31^LONGEST_HASH down to 1, and room for a vector.
static const uint32_t POWERS[LONGEST_HASH + 1 + HASH_LANES] = {POWERS_64(192), POWERS_64(128), POWERS_64(64),
                                                               POWERS_64(0)};

TEMPLATE AVX512 __m512i load_widened(__mmask16 lanes, const Object *array, int32_t index, Kind kind) {
    switch (kind) {
    case KIND_BOOLEAN: return _mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(lanes, letter_in(array, index, 0)));
    case KIND_BYTE: return _mm512_cvtepi8_epi32(_mm_maskz_loadu_epi8(lanes, letter_in(array, index, 0)));
    case KIND_CHAR: return _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(lanes, letter_in(array, index, 1)));
    case KIND_SHORT: return _mm512_cvtepi16_epi32(_mm256_maskz_loadu_epi16(lanes, letter_in(array, index, 1)));
    default: return _mm512_maskz_loadu_epi32(lanes, letter_in(array, index, 2));
    }
}

TEMPLATE AVX512 int32_t hash_elements(const Object *array, int32_t from, int32_t count, int32_t initial, Kind kind) {
    const uint32_t *powers = POWERS + LONGEST_HASH - count;
    __m512i sums = _mm512_setzero_si512();
    for (int32_t done = 0; done < count; done += HASH_LANES) {
        __m512i elements = load_widened((__mmask16)lanes_for(count - done), array, from + done, kind);
        sums = _mm512_add_epi32(sums, _mm512_mullo_epi32(elements, _mm512_loadu_si512(powers + 1 + done)));
    }
    return (int32_t)((uint32_t)initial * *powers + (uint32_t)_mm512_reduce_add_epi32(sums));
}

static AVX512 int32_t hash_code(const Object *array, int32_t from, int32_t count, int32_t initial, int32_t kind) {
    if (count < SHORTEST_HASH || count > LONGEST_HASH) return leaf_hash_code(array, from, count, initial, kind);
    if (LIKELY(kind == KIND_BOOLEAN)) return hash_elements(array, from, count, initial, KIND_BOOLEAN);
    if (kind == KIND_INT) return hash_elements(array, from, count, initial, KIND_INT);
    if (kind == KIND_BYTE) return hash_elements(array, from, count, initial, KIND_BYTE);
    return kind == KIND_CHAR ? hash_elements(array, from, count, initial, KIND_CHAR)
                             : hash_elements(array, from, count, initial, KIND_SHORT);
}

// Arithmetic.

static FMA float float_remainder(float dividend, float divisor) { return java_float_remainder(dividend, divisor); }
static FMA double double_remainder(double dividend, double divisor) { return java_remainder(dividend, divisor); }

// X(what the processor needs, the leaf's name)
#define FASTER_LEAVES(X)               \
    X(avx512, index_of_byte)           \
    X(avx512, index_of_char)           \
    X(avx512, index_of_bytes)          \
    X(avx512, index_of_chars)          \
    X(avx512, index_of_bytes_in_chars) \
    X(avx512, compare_bytes_to_chars)  \
    X(avx512, count_positives)         \
    X(avx512, inflate)                 \
    X(avx512, compress)                \
    X(avx512, encode_ascii)            \
    X(avx512, hash_code)               \
    X(fma, float_remainder)            \
    X(fma, double_remainder)

const void *fastest_form_of_leaf(const void *leaf) {
#define X(feature, name)                                                                                         \
    _Static_assert(__builtin_types_compatible_p(typeof(name), typeof(leaf_##name)), "one stands for the other"); \
    if (leaf == leaf_##name && cpu_features.feature) return name;
    FASTER_LEAVES(X)
#undef X
    return leaf;
}
