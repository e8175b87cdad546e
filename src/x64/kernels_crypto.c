// SHA-1, SHA-256, AES and GHASH with the processor's instructions for them, whose time does not depend on the data.
#include "x64/kernels.h"

#include <immintrin.h>
#include <string.h>

#define SHA __attribute__((target("sse4.2,sha")))
#define AES __attribute__((target("sse4.2,aes,pclmul")))
#define BASELINE __attribute__((target("sse4.2")))
#define UNROLLED _Pragma("GCC unroll 20")

enum { MAXIMUM_ROUNDS = 14, PARALLEL_BLOCKS = 8 };

static inline __m128i load(const void *address) { return _mm_loadu_si128(address); }
static inline void store(void *address, __m128i value) { _mm_storeu_si128(address, value); }
static inline BASELINE __m128i swap_in_words(__m128i value) {
    return _mm_shuffle_epi8(value, _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12));
}
static inline BASELINE __m128i swap_bytes(__m128i value) {
    return _mm_shuffle_epi8(value, _mm_setr_epi8(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
}
static inline __m128i swap_words(__m128i value) { return _mm_shuffle_epi32(value, 0x1b); }
static inline __m128i swap_halves(__m128i value) { return _mm_shuffle_epi32(value, 0x4e); }

// In both digests a step is four rounds, and `schedule` holds the words of the last four steps.
SHA void kernel_sha1(uint32_t state[5], const uint8_t *block) {
    const __m128i first_abcd = swap_words(load(state)), first_e = _mm_set_epi32((int)state[4], 0, 0, 0);
    __m128i abcd = first_abcd, earlier_abcd = abcd, schedule[4];
    UNROLLED for (size_t step = 0; step < 20; step++) {
        __m128i *words = &schedule[step % 4];
        *words =
            step < 4
                ? swap_bytes(load(block + 16 * step))
                : _mm_sha1msg2_epu32(_mm_sha1msg1_epu32(*words, schedule[(step + 1) % 4]) ^ schedule[(step + 2) % 4],
                                     schedule[(step + 3) % 4]);
        __m128i input = step == 0 ? _mm_add_epi32(first_e, *words) : _mm_sha1nexte_epu32(earlier_abcd, *words);
        earlier_abcd = abcd;
        abcd = step < 5    ? _mm_sha1rnds4_epu32(abcd, input, 0)
               : step < 10 ? _mm_sha1rnds4_epu32(abcd, input, 1)
               : step < 15 ? _mm_sha1rnds4_epu32(abcd, input, 2)
                           : _mm_sha1rnds4_epu32(abcd, input, 3);
    }
    store(state, swap_words(_mm_add_epi32(abcd, first_abcd)));
    state[4] = (uint32_t)_mm_extract_epi32(_mm_sha1nexte_epu32(earlier_abcd, first_e), 3);
}

SHA void kernel_sha256(uint32_t state[8], const uint8_t *block, const uint32_t constants[64]) {
    const __m128i low = load(state), high = load(state + 4);
    __m128i abef = (__m128i)_mm_shuffle_ps((__m128)high, (__m128)low, 0x11);
    __m128i cdgh = (__m128i)_mm_shuffle_ps((__m128)high, (__m128)low, 0xbb), schedule[4];
    UNROLLED for (size_t step = 0; step < 16; step++) {
        __m128i *words = &schedule[step % 4];
        if (step < 4) {
            *words = swap_in_words(load(block + 16 * step));
        } else {
            __m128i last = schedule[(step + 3) % 4], seventh_back = _mm_alignr_epi8(last, schedule[(step + 2) % 4], 4);
            *words = _mm_sha256msg2_epu32(
                _mm_add_epi32(_mm_sha256msg1_epu32(*words, schedule[(step + 1) % 4]), seventh_back), last);
        }
        __m128i input = _mm_add_epi32(*words, load(constants + 4 * step));
        cdgh = _mm_sha256rnds2_epu32(cdgh, abef, input);
        abef = _mm_sha256rnds2_epu32(abef, cdgh, swap_halves(input));
    }
    store(state, _mm_add_epi32(low, (__m128i)_mm_shuffle_ps((__m128)abef, (__m128)cdgh, 0xbb)));
    store(state + 4, _mm_add_epi32(high, (__m128i)_mm_shuffle_ps((__m128)abef, (__m128)cdgh, 0x11)));
}

static inline BASELINE __m128i round_key(AesKey key, size_t round) {
    return swap_in_words(load(key.words + 4 * round));
}

AES void kernel_aes_encrypt(AesKey key, const uint8_t *input, uint8_t *output) {
    __m128i block = load(input) ^ round_key(key, 0);
    for (size_t round = 1; round < key.rounds; round++) block = _mm_aesenc_si128(block, round_key(key, round));
    store(output, _mm_aesenclast_si128(block, round_key(key, key.rounds)));
}

AES void kernel_aes_decrypt(AesKey key, const uint8_t *input, uint8_t *output) {
    __m128i block = load(input) ^ round_key(key, 1);
    for (size_t round = 2; round <= key.rounds; round++) block = _mm_aesdec_si128(block, round_key(key, round));
    store(output, _mm_aesdeclast_si128(block, round_key(key, 0)));
}

static inline BASELINE __m128i counter_block(unsigned __int128 count) {
    return swap_bytes(_mm_set_epi64x((long long)(count >> 64), (long long)count));
}

AES void kernel_aes_counter(AesKey key, uint8_t *counter, const uint8_t *input, uint8_t *output, size_t blocks) {
    __m128i keys[MAXIMUM_ROUNDS + 1], start = swap_bytes(load(counter));
    for (size_t round = 0; round <= key.rounds; round++) keys[round] = round_key(key, round);
    unsigned __int128 count;
    memcpy(&count, &start, sizeof count);
    store(counter, counter_block(count + blocks));
    for (size_t done = 0; done < blocks; done += PARALLEL_BLOCKS, count += PARALLEL_BLOCKS) {
        __m128i stream[PARALLEL_BLOCKS];
        UNROLLED for (size_t lane = 0; lane < PARALLEL_BLOCKS; lane++) stream[lane] =
            counter_block(count + lane) ^ keys[0];
        for (size_t round = 1; round < key.rounds; round++) {
            UNROLLED for (size_t lane = 0; lane < PARALLEL_BLOCKS; lane++) stream[lane] =
                _mm_aesenc_si128(stream[lane], keys[round]);
        }
        UNROLLED for (size_t lane = 0; lane < PARALLEL_BLOCKS; lane++) {
            size_t offset = (done + lane) * AES_BLOCK_SIZE;
            if (done + lane < blocks)
                store(output + offset, _mm_aesenclast_si128(stream[lane], keys[key.rounds]) ^ load(input + offset));
        }
    }
}

// GHASH on reversed bytes is POLYVAL with its key times x (RFC 8452, appendix A), whose reduction is Montgomery's.
#define POLYNOMIAL _mm_set_epi64x((long long)UINT64_C(0xc200000000000000), 1)

typedef struct Product {
    __m128i low, middle, high;
} Product;

static inline AES Product add_product(Product sum, __m128i a, __m128i b) {
    return (Product){sum.low ^ _mm_clmulepi64_si128(a, b, 0x00),
                     sum.middle ^ _mm_clmulepi64_si128(a, b, 0x01) ^ _mm_clmulepi64_si128(a, b, 0x10),
                     sum.high ^ _mm_clmulepi64_si128(a, b, 0x11)};
}

static inline AES __m128i reduce(Product product) {
    __m128i middle = product.middle ^ swap_halves(product.low) ^ _mm_clmulepi64_si128(product.low, POLYNOMIAL, 0x10);
    return product.high ^ swap_halves(middle) ^ _mm_clmulepi64_si128(middle, POLYNOMIAL, 0x10);
}

static inline AES __m128i multiply(__m128i a, __m128i b) { return reduce(add_product((Product){0}, a, b)); }

AES void kernel_ghash(uint64_t state[2], const uint64_t key[2], const uint8_t *bytes, size_t blocks) {
    __m128i sum = swap_halves(load(state)), powers[PARALLEL_BLOCKS];
    powers[0] = _mm_set_epi64x((long long)(key[0] << 1 | key[1] >> 63), (long long)(key[1] << 1)) ^
                (POLYNOMIAL & _mm_set1_epi64x((int64_t)key[0] >> 63));
    if (blocks >= 2 * PARALLEL_BLOCKS) {
        for (size_t power = 1; power < PARALLEL_BLOCKS; power++)
            powers[power] = multiply(powers[power / 2], powers[(power - 1) / 2]);
        for (; blocks >= PARALLEL_BLOCKS; blocks -= PARALLEL_BLOCKS, bytes += PARALLEL_BLOCKS * AES_BLOCK_SIZE) {
            Product product = {0};
            UNROLLED for (size_t lane = 1; lane < PARALLEL_BLOCKS; lane++) product = add_product(
                product, swap_bytes(load(bytes + lane * AES_BLOCK_SIZE)), powers[PARALLEL_BLOCKS - 1 - lane]);
            sum = reduce(add_product(product, sum ^ swap_bytes(load(bytes)), powers[PARALLEL_BLOCKS - 1]));
        }
    }
    for (; blocks; blocks--, bytes += AES_BLOCK_SIZE) sum = multiply(sum ^ swap_bytes(load(bytes)), powers[0]);
    store(state, swap_halves(sum));
}
