// MD5 (RFC 1321), SHA-1, SHA-2 (FIPS 180) and the permutation of SHA-3 (FIPS 202).
#include "x64/kernels_common.h"

// In both digests a step is four rounds, and `schedule` holds the words of the last four steps.
TEMPLATE SHA void sha1_block(__m128i sums[2], const uint8_t *block) {
    const __m128i first_abcd = sums[0], first_e = sums[1];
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
    sums[0] = _mm_add_epi32(abcd, first_abcd);
    sums[1] = _mm_sha1nexte_epu32(earlier_abcd, first_e);
}

TEMPLATE SHA void sha256_block(__m128i sums[2], const uint8_t *block, const uint32_t constants[64]) {
    __m128i abef = sums[0], cdgh = sums[1], schedule[4];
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
    sums[0] = _mm_add_epi32(sums[0], abef);
    sums[1] = _mm_add_epi32(sums[1], cdgh);
}

SHA void kernel_sha1(uint32_t state[5], const uint8_t *bytes, size_t size) {
    __m128i sums[] = {swap_words(load(state)), _mm_set_epi32((int)state[4], 0, 0, 0)};
    for (; size; size -= 64, bytes += 64) sha1_block(sums, bytes);
    store(state, swap_words(sums[0]));
    state[4] = (uint32_t)_mm_extract_epi32(sums[1], 3);
}

SHA void kernel_sha256(uint32_t state[8], const uint8_t *bytes, size_t size, const uint32_t constants[64]) {
    __m128 low = (__m128)load(state), high = (__m128)load(state + 4);
    __m128i sums[] = {(__m128i)_mm_shuffle_ps(high, low, 0x11), (__m128i)_mm_shuffle_ps(high, low, 0xbb)};
    for (; size; size -= 64, bytes += 64) sha256_block(sums, bytes, constants);
    store(state, (__m128i)_mm_shuffle_ps((__m128)sums[0], (__m128)sums[1], 0xbb));
    store(state + 4, (__m128i)_mm_shuffle_ps((__m128)sums[0], (__m128)sums[1], 0x11));
}

// Keeps the compiler from adding an early term after a late one.
#define SETTLED(value) __asm__("" : "+r"(value))

// A step waits only for `b`, so whatever does without it is added first.
void kernel_md5(uint32_t state[4], const uint8_t *bytes, size_t size) {
    static const uint32_t SINES[64] = {
        0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
        0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
        0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
        0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
        0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
        0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
        0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
        0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};
    static const uint8_t SHIFTS[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint8_t FIRST_WORD[4] = {0, 1, 5, 0}, WORD_STRIDE[4] = {1, 5, 3, 7};
    uint32_t first_a = state[0], first_b = state[1], first_c = state[2], first_d = state[3];
    for (; size; size -= 64, bytes += 64) {
        uint32_t a = first_a, b = first_b, c = first_c, d = first_d;
        UNROLLED for (size_t step = 0; step < 64; step++) {
            size_t round = step / 16;
            uint32_t word, shift = SHIFTS[round][step % 4];
            memcpy(&word, bytes + 4 * ((FIRST_WORD[round] + WORD_STRIDE[round] * step) % 16), sizeof word);
            uint32_t early = a + word + SINES[step] + (round == 1 ? c & ~d : 0), mixed = round == 3 ? ~d : c ^ d;
            SETTLED(early);
            SETTLED(mixed);
            uint32_t sum = early + (round == 0   ? d ^ (b & mixed)
                                    : round == 1 ? b & d
                                    : round == 2 ? b ^ mixed
                                                 : c ^ (b | mixed));
            a = d, d = c, c = b;
            b += sum << shift | sum >> (32 - shift);
        }
        first_a += a, first_b += b, first_c += c, first_d += d;
    }
    state[0] = first_a, state[1] = first_b, state[2] = first_c, state[3] = first_d;
}

#define ROTATED(value, count) ((value) >> (count) | (value) << (-(count) & 63)) // to the right
typedef uint64_t Pair __attribute__((vector_size(16)));

// The schedule runs on pairs of words, beside the rounds.
TEMPLATE BASELINE void sha512_block(uint64_t state[8], const uint8_t *block, const uint64_t *constants) {
    uint64_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6],
             h = state[7];
    Pair schedule[8];
    UNROLLED for (size_t i = 0; i < 8; i++) schedule[i] = (Pair)swap_halves(swap_bytes(load(block + 16 * i)));
    for (size_t done = 0; done < 80; done += 16) {
        UNROLLED for (size_t i = 0; i < 8; i++) {
            volatile Pair inputs = schedule[i] + (Pair)load(constants + done + 2 * i); // memory is the cheap way out
            if (done < 64) {
                Pair early = (Pair)_mm_alignr_epi8((__m128i)schedule[(i + 1) % 8], (__m128i)schedule[i], 8);
                Pair middle = (Pair)_mm_alignr_epi8((__m128i)schedule[(i + 5) % 8], (__m128i)schedule[(i + 4) % 8], 8);
                Pair late = schedule[(i + 7) % 8];
                schedule[i] += (ROTATED(early, 1) ^ ROTATED(early, 8) ^ early >> 7) + middle +
                               (ROTATED(late, 19) ^ ROTATED(late, 61) ^ late >> 6);
            }
            UNROLLED for (size_t half = 0; half < 2; half++) {
                uint64_t sum = h + ((volatile uint64_t *)&inputs)[half];
                SETTLED(sum);
                sum += g ^ (e & (f ^ g));
                SETTLED(sum);
                sum += ROTATED(e, 14) ^ ROTATED(e, 18) ^ ROTATED(e, 41);
                uint64_t other = (ROTATED(a, 28) ^ ROTATED(a, 34) ^ ROTATED(a, 39)) + (b ^ ((a ^ b) & (b ^ c)));
                h = g, g = f, f = e, e = d + sum, d = c, c = b, b = a, a = sum + other;
            }
        }
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e, state[5] += f, state[6] += g,
        state[7] += h;
}

static BMI void sha512_with_bmi(uint64_t *state, const uint8_t *block, const uint64_t *constants) {
    sha512_block(state, block, constants);
}

BASELINE void kernel_sha512(uint64_t state[8], const uint8_t *bytes, size_t size, const uint64_t constants[80]) {
    for (; size; size -= 128, bytes += 128) {
        if (cpu_features.bmi1 && cpu_features.bmi2)
            sha512_with_bmi(state, bytes, constants);
        else
            sha512_block(state, bytes, constants);
    }
}

static const uint8_t KECCAK_ROTATIONS[25] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                             25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};

TEMPLATE void keccak_round(const uint64_t *from, uint64_t *to, uint64_t constant) {
    uint64_t columns[5], effects[5], row[5];
    UNROLLED for (size_t x = 0; x < 5; x++) columns[x] =
        from[x] ^ from[x + 5] ^ from[x + 10] ^ from[x + 15] ^ from[x + 20];
    UNROLLED for (size_t x = 0; x < 5; x++) effects[x] = columns[(x + 4) % 5] ^ ROTATED(columns[(x + 1) % 5], 63);
    UNROLLED for (size_t y = 0; y < 5; y++) {
        UNROLLED for (size_t x = 0; x < 5; x++) {
            size_t source = (x + 3 * y) % 5 + 5 * x;
            row[x] = ROTATED(from[source] ^ effects[source % 5], -KECCAK_ROTATIONS[source] & 63);
        }
        UNROLLED for (size_t x = 0; x < 5; x++) to[x + 5 * y] = row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]);
    }
    to[0] ^= constant;
}

TEMPLATE void keccak_rounds(uint64_t state[25], const uint64_t constants[24]) {
    uint64_t other[25];
    for (size_t round = 0; round < 24; round += 2) {
        keccak_round(state, other, constants[round]);
        __asm__("" : : "r"(other) : "memory"); // fifty lanes fit no registers, and the compiler spills them badly
        keccak_round(other, state, constants[round + 1]);
        __asm__("" : : : "memory");
    }
}

static BMI void keccak_with_bmi(uint64_t state[25], const uint64_t constants[24]) { keccak_rounds(state, constants); }

void kernel_keccak(uint64_t state[25], const uint64_t constants[24]) {
    if (cpu_features.bmi1 && cpu_features.bmi2)
        keccak_with_bmi(state, constants);
    else
        keccak_rounds(state, constants);
}

void kernel_sha3(uint64_t state[25], const uint8_t *bytes, size_t size, size_t block_size,
                 const uint64_t constants[24]) {
    for (; size; size -= block_size, bytes += block_size) {
        for (size_t lane = 0; lane < block_size / sizeof *state; lane++)
            state[lane] ^= load_word(bytes + lane * sizeof *state);
        kernel_keccak(state, constants);
    }
}
