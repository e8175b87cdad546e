// ChaCha20 and Poly1305 (RFC 8439). No branch or address depends on the data.
#include "x64/kernels_common.h"

#define MIX(sum, term, mixed, count) \
    ((sum) += (term), (mixed) ^= (sum), (mixed) = (mixed) << (count) | (mixed) >> (32 - (count)))

// A vector holds one row of as many blocks as fit, so that the diagonals are a shuffle away. `sets` of four such rows
// run side by side.
#define DEFINE_CHACHA(name, target, Vector, shuffle, sets)                                                             \
    static target size_t name(const uint32_t state[16], uint8_t *stream) {                                             \
        typedef uint32_t Row __attribute__((vector_size(sizeof(Vector))));                                             \
        enum { BLOCKS = sizeof(Row) / 16 };                                                                            \
        Row first[4], counts = {0}, rows[sets][4];                                                                     \
        UNROLLED for (size_t lane = 0; lane < sizeof(Row) / 4; lane++) {                                               \
            UNROLLED for (size_t row = 0; row < 4; row++) first[row][lane] = state[4 * row + lane % 4];                \
            if (lane % 4 == 0) first[3][lane] += (uint32_t)lane / 4, counts[lane] = BLOCKS;                            \
        }                                                                                                              \
        UNROLLED for (uint32_t set = 0; set < (sets); set++) {                                                         \
            UNROLLED for (size_t row = 0; row < 4; row++) rows[set][row] = first[row] + counts * (row == 3 ? set : 0); \
        }                                                                                                              \
        for (size_t round = 0; round < 20; round += 2) {                                                               \
            UNROLLED for (size_t step = 0; step < 2 * (size_t)(sets); step++) {                                        \
                Row *row = rows[step % (sets)];                                                                        \
                MIX(row[0], row[1], row[3], 16), MIX(row[2], row[3], row[1], 12);                                      \
                MIX(row[0], row[1], row[3], 8), MIX(row[2], row[3], row[1], 7);                                        \
                row[0] = (Row)(step < (sets) ? shuffle((Vector)row[0], 0x93) : shuffle((Vector)row[0], 0x39));         \
                row[2] = (Row)(step < (sets) ? shuffle((Vector)row[2], 0x39) : shuffle((Vector)row[2], 0x93));         \
                row[3] = (Row)shuffle((Vector)row[3], 0x4e);                                                           \
            }                                                                                                          \
        }                                                                                                              \
        UNROLLED for (uint32_t set = 0; set < (sets); set++) {                                                         \
            UNROLLED for (size_t row = 0; row < 4; row++) {                                                            \
                Row sum = rows[set][row] + first[row] + counts * (row == 3 ? set : 0);                                 \
                UNROLLED for (size_t block = 0; block < BLOCKS; block++)                                               \
                    memcpy(stream + 64 * ((size_t)set * BLOCKS + block) + 16 * row, (uint8_t *)&sum + 16 * block, 16); \
            }                                                                                                          \
        }                                                                                                              \
        return sizeof rows;                                                                                            \
    }
DEFINE_CHACHA(chacha_baseline, BASELINE, __m128i, _mm_shuffle_epi32, 3)
DEFINE_CHACHA(chacha_avx2, AVX2, __m256i, _mm256_shuffle_epi32, 3)
DEFINE_CHACHA(chacha_avx512, AVX512, __m512i, _mm512_shuffle_epi32, 4)

size_t kernel_chacha20(const uint32_t state[16], uint8_t stream[CHACHA_STREAM_SIZE]) {
    return (cpu_features.avx512 ? chacha_avx512 : cpu_features.avx2 ? chacha_avx2 : chacha_baseline)(state, stream);
}

// A number modulo 2^130 - 5, in limbs of 44, 44 and 42 bits, each of which may be a little too large. What a product
// has from 2^132 up comes back in times 20.
typedef struct Residue {
    uint64_t limbs[3];
} Residue;
enum { LIMB_BITS = 44, TOP_BITS = 42, WRAP = 20, JAVA_BITS = 26, JAVA_LIMBS = 5, POLY_LANES = 8 };
#define LOW_BITS(count) ((UINT64_C(1) << (count)) - 1)
#define END_BIT (UINT64_C(1) << (128 - 2 * LIMB_BITS))

static Residue carried(Wide low, Wide middle, Wide high) {
    middle += (uint64_t)(low >> LIMB_BITS);
    high += (uint64_t)(middle >> LIMB_BITS);
    uint64_t lowest = ((uint64_t)low & LOW_BITS(LIMB_BITS)) + 5 * (uint64_t)(high >> TOP_BITS);
    return (Residue){{lowest & LOW_BITS(LIMB_BITS), ((uint64_t)middle & LOW_BITS(LIMB_BITS)) + (lowest >> LIMB_BITS),
                      (uint64_t)high & LOW_BITS(TOP_BITS)}};
}

TEMPLATE Residue product_of(Residue first, Residue second) {
    const uint64_t *a = first.limbs, *b = second.limbs, middle = WRAP * b[1], high = WRAP * b[2];
    return carried((Wide)a[0] * b[0] + (Wide)a[1] * high + (Wide)a[2] * middle,
                   (Wide)a[0] * b[1] + (Wide)a[1] * b[0] + (Wide)a[2] * high,
                   (Wide)a[0] * b[2] + (Wide)a[1] * b[1] + (Wide)a[2] * b[0]);
}

// A multiple of the modulus makes the library's signed limbs positive.
static Residue residue_of(const int64_t limbs[JAVA_LIMBS]) {
    enum { MULTIPLE = 64 };
    Wide sums[3] = {0};
    for (size_t i = 0; i < JAVA_LIMBS; i++) {
        uint64_t limb = (uint64_t)limbs[i] + MULTIPLE * (LOW_BITS(JAVA_BITS) - (i ? 0 : 4));
        sums[i * JAVA_BITS / LIMB_BITS] += (Wide)limb << (i * JAVA_BITS % LIMB_BITS);
    }
    return carried(sums[0], sums[1], sums[2]);
}

static void write_residue(Residue residue, int64_t limbs[JAVA_LIMBS]) {
    Wide low = residue.limbs[0] + ((Wide)residue.limbs[1] << LIMB_BITS);
    for (size_t i = 0; i < 3; i++, low >>= JAVA_BITS) limbs[i] = (int64_t)((uint64_t)low & LOW_BITS(JAVA_BITS));
    uint64_t high = (uint64_t)low + (residue.limbs[2] << (2 * LIMB_BITS - 3 * JAVA_BITS));
    limbs[3] = (int64_t)(high & LOW_BITS(JAVA_BITS));
    limbs[4] = (int64_t)(high >> JAVA_BITS);
}

typedef uint64_t Lanes __attribute__((vector_size(64)));

// The instructions split a product at bit 52, which is 8 bits into the next limb.
TEMPLATE IFMA void multiply_lanes(Lanes a[3], const Lanes b[3]) {
    enum { SPLIT = 52 };
    const Lanes factors[5] = {(b[1] << 4) + (b[1] << 2), (b[2] << 4) + (b[2] << 2), b[0], b[1], b[2]};
    Lanes low[3] = {0}, high[3] = {0};
    UNROLLED for (size_t limb = 0; limb < 3; limb++) {
        UNROLLED for (size_t i = 3; i--;) {
            low[limb] = (Lanes)_mm512_madd52lo_epu64((__m512i)low[limb], (__m512i)a[i], (__m512i)factors[2 + limb - i]);
            high[limb] =
                (Lanes)_mm512_madd52hi_epu64((__m512i)high[limb], (__m512i)a[i], (__m512i)factors[2 + limb - i]);
        }
    }
    // The limbs carry side by side, which leaves each at most a bit too large.
    low[1] += high[0] << (SPLIT - LIMB_BITS);
    low[2] += high[1] << (SPLIT - LIMB_BITS);
    Lanes wrapped = (low[2] >> TOP_BITS) + (high[2] << (SPLIT - TOP_BITS));
    low[0] += wrapped + (wrapped << 2);
    a[0] = low[0] & LOW_BITS(LIMB_BITS);
    a[1] = (low[1] & LOW_BITS(LIMB_BITS)) + (low[0] >> LIMB_BITS);
    a[2] = (low[2] & LOW_BITS(TOP_BITS)) + (low[1] >> LIMB_BITS);
}

// Each lane takes every eighth block, with the eighth power of the key, and at last the power that it lacks.
static IFMA Residue absorb_groups(Residue sum, Residue key, const uint8_t *bytes, size_t groups) {
    Residue powers[POLY_LANES] = {key};
    for (size_t i = 1; i < POLY_LANES; i++) powers[i] = product_of(powers[i / 2], powers[(i - 1) / 2]);
    Lanes sums[3], highest[3], lacking[3];
    for (size_t limb = 0; limb < 3; limb++) {
        sums[limb] = (Lanes){sum.limbs[limb]};
        highest[limb] = (Lanes){0} + powers[POLY_LANES - 1].limbs[limb];
        for (size_t lane = 0; lane < POLY_LANES; lane++) // the lanes alternate between the halves of a group
            lacking[limb][lane] = powers[POLY_LANES - 1 - (lane / 2 + lane % 2 * 4)].limbs[limb];
    }
    for (;; bytes += (size_t)POLY_LANES * POLY1305_BLOCK_SIZE) {
        __m512i first = _mm512_loadu_si512(bytes), second = _mm512_loadu_si512(bytes + sizeof first);
        Lanes low = (Lanes)_mm512_unpacklo_epi64(first, second), high = (Lanes)_mm512_unpackhi_epi64(first, second);
        sums[0] += low & LOW_BITS(LIMB_BITS);
        sums[1] += (low >> LIMB_BITS | high << (64 - LIMB_BITS)) & LOW_BITS(LIMB_BITS);
        sums[2] += high >> (2 * LIMB_BITS - 64) | END_BIT;
        if (!--groups) break;
        multiply_lanes(sums, highest);
    }
    multiply_lanes(sums, lacking);
    return carried((uint64_t)_mm512_reduce_add_epi64((__m512i)sums[0]),
                   (uint64_t)_mm512_reduce_add_epi64((__m512i)sums[1]),
                   (uint64_t)_mm512_reduce_add_epi64((__m512i)sums[2]));
}

void kernel_poly1305(int64_t state[5], const int64_t key_limbs[5], const uint8_t *bytes, size_t blocks) {
    Residue sum = residue_of(state), key = residue_of(key_limbs);
    size_t done = cpu_features.ifma && blocks >= 2 * (size_t)POLY_LANES ? blocks - blocks % POLY_LANES : 0;
    if (done) sum = absorb_groups(sum, key, bytes, done / POLY_LANES);
    for (; done < blocks; done++) {
        uint64_t low = load_word(bytes + done * POLY1305_BLOCK_SIZE),
                 high = load_word(bytes + done * POLY1305_BLOCK_SIZE + sizeof low);
        sum.limbs[0] += low & LOW_BITS(LIMB_BITS);
        sum.limbs[1] += (low >> LIMB_BITS | high << (64 - LIMB_BITS)) & LOW_BITS(LIMB_BITS);
        sum.limbs[2] += high >> (2 * LIMB_BITS - 64) | END_BIT;
        sum = product_of(sum, key);
    }
    write_residue(sum, state);
}
