// Checksums and Base64.
#include "x64/kernels_common.h"

#include <pthread.h>

// Table n has the remainder of each byte that is followed by n zeros.
static uint32_t crc32_tables[4][256];

static void fill_crc32_tables(void) {
    for (uint32_t byte = 0; byte < COUNT_OF(crc32_tables[0]); byte++) {
        uint32_t crc = byte;
        for (size_t zeros = 0; zeros < COUNT_OF(crc32_tables); zeros++) {
            for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
            crc32_tables[zeros][byte] = crc;
        }
    }
}

static uint32_t crc32_by_table(uint32_t crc, const uint8_t *bytes, size_t size) {
    static pthread_once_t filled = PTHREAD_ONCE_INIT;
    pthread_once(&filled, fill_crc32_tables);
    for (uint32_t word; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        word ^= crc;
        crc = crc32_tables[3][word & 0xff] ^ crc32_tables[2][word >> 8 & 0xff] ^ crc32_tables[1][word >> 16 & 0xff] ^
              crc32_tables[0][word >> 24];
    }
    while (size--) crc = crc >> 8 ^ crc32_tables[0][(crc ^ *bytes++) & 0xff];
    return crc;
}

static BASELINE uint32_t crc32c_by_instruction(uint32_t crc, const uint8_t *bytes, size_t size) {
    for (uint64_t word; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        crc = (uint32_t)_mm_crc32_u64(crc, word);
    }
    while (size--) crc = _mm_crc32_u8(crc, *bytes++);
    return crc;
}

// The powers x^(8n + 32) and x^(8n - 32) modulo a polynomial, reflected, which carry a sum forward by n bytes.
typedef struct Factors {
    uint64_t by_16[2], by_64[2], by_256[2];
} Factors;
static const Factors CRC32_FACTORS = {
    {0x1751997d0, 0xccaa009e}, {0x154442bd4, 0x1c6e41596}, {0x11542778a, 0x1322d1430}};
static const Factors CRC32C_FACTORS = {{0xf20c0dfe, 0x14cd00bd6}, {0x740eef02, 0x9e4addf8}, {0xdcb17aa4, 0xb9e02b86}};

static inline AES __m128i fold(__m128i earlier, const uint64_t *factors, __m128i later) {
    return _mm_clmulepi64_si128(earlier, load(factors), 0x00) ^ _mm_clmulepi64_si128(earlier, load(factors), 0x11) ^
           later;
}

static inline WIDE_AES __m512i fold_four(__m512i earlier, const uint64_t *factors, __m512i later) {
    __m512i each = _mm512_broadcast_i32x4(load(factors));
    return _mm512_clmulepi64_epi128(earlier, each, 0x00) ^ _mm512_clmulepi64_epi128(earlier, each, 0x11) ^ later;
}

// Folds a multiple of 256 bytes into four sums. The first of them brings what stands for the first 16 bytes.
static WIDE_AES void fold_wide(__m128i sums[4], const Factors *factors, const uint8_t *bytes, size_t size) {
    __m512i wide[4];
    UNROLLED for (size_t i = 0; i < 4; i++) wide[i] = _mm512_loadu_si512(bytes + 64 * i);
    wide[0] = _mm512_inserti32x4(wide[0], sums[0], 0);
    for (size_t done = 256; done < size; done += 256) {
        UNROLLED for (size_t i = 0; i < 4; i++) wide[i] =
            fold_four(wide[i], factors->by_256, _mm512_loadu_si512(bytes + done + 64 * i));
    }
    UNROLLED for (size_t i = 1; i < 4; i++) wide[0] = fold_four(wide[0], factors->by_64, wide[i]);
    _mm512_storeu_si512(sums, wide[0]);
}

// Folds the bytes, of which there are at least 16, into 16 that have the same remainder.
static AES uint32_t crc_by_folding(const Factors *factors, Checksum *finish, uint32_t crc, const uint8_t *bytes,
                                   size_t size) {
    __m128i sum = load(bytes) ^ _mm_cvtsi32_si128((int)crc);
    size_t done = 16;
    if (size >= 64) {
        __m128i sums[4] = {sum, load(bytes + 16), load(bytes + 32), load(bytes + 48)};
        done = cpu_features.wide_aes && size >= 256 ? size & -(size_t)256 : 64;
        if (done > 64) fold_wide(sums, factors, bytes, done);
        for (; size - done >= 64; done += 64) {
            UNROLLED for (size_t i = 0; i < 4; i++) sums[i] =
                fold(sums[i], factors->by_64, load(bytes + done + 16 * i));
        }
        sum = sums[0];
        UNROLLED for (size_t i = 1; i < 4; i++) sum = fold(sum, factors->by_16, sums[i]);
    }
    for (; size - done >= 16; done += 16) sum = fold(sum, factors->by_16, load(bytes + done));
    return finish(finish(0, (const uint8_t *)&sum, sizeof sum), bytes + done, size - done);
}

uint32_t kernel_crc32(uint32_t crc, const uint8_t *bytes, size_t size) {
    return ~(size < 32 ? crc32_by_table(~crc, bytes, size)
                       : crc_by_folding(&CRC32_FACTORS, crc32_by_table, ~crc, bytes, size));
}

uint32_t kernel_crc32c(uint32_t crc, const uint8_t *bytes, size_t size) {
    return size < 256 || !cpu_features.aes ? crc32c_by_instruction(crc, bytes, size)
                                           : crc_by_folding(&CRC32C_FACTORS, crc32c_by_instruction, crc, bytes, size);
}

// Adler's second sum counts each byte once for every byte from it to the end.
enum { ADLER_MODULUS = 65521, ADLER_RUN = 4096, ADLER_VECTOR = 32 }; // no lane overflows in a run
typedef uint32_t AdlerLanes __attribute__((vector_size(ADLER_VECTOR)));

static AVX2 void add_adler_vectors(uint64_t *first, uint64_t *second, const uint8_t *bytes, size_t size) {
    const __m256i weights = _mm256_setr_epi8(32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14,
                                             13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1);
    AdlerLanes plain = {0}, earlier = {0}, weighted = {0};
    for (size_t done = 0; done < size; done += ADLER_VECTOR) {
        __m256i vector = _mm256_loadu_si256((const void *)(bytes + done));
        earlier += plain;
        plain += (AdlerLanes)_mm256_sad_epu8(vector, _mm256_setzero_si256());
        weighted += (AdlerLanes)_mm256_madd_epi16(_mm256_maddubs_epi16(vector, weights), _mm256_set1_epi16(1));
    }
    *second += *first * size;
    for (size_t lane = 0; lane < ADLER_VECTOR / sizeof(uint32_t); lane++) {
        *first += plain[lane];
        *second += (uint64_t)earlier[lane] * ADLER_VECTOR + weighted[lane];
    }
}

uint32_t kernel_adler32(uint32_t sums, const uint8_t *bytes, size_t size) {
    uint64_t first = sums & UINT16_MAX, second = sums >> 16;
    for (size_t run; size; size -= run, bytes += run) {
        run = MINIMUM(size, ADLER_RUN);
        size_t done = run & -(size_t)ADLER_VECTOR;
        if (done) add_adler_vectors(&first, &second, bytes, done);
        for (; done < run; done++) second += first += bytes[done];
        first %= ADLER_MODULUS;
        second %= ADLER_MODULUS;
    }
    return (uint32_t)(second << 16 | first);
}

// Base64 works on four groups at a time. The last few go through a buffer, so nothing outside the ranges is touched.
typedef int8_t Bytes __attribute__((vector_size(16)));
typedef uint32_t Groups __attribute__((vector_size(16)));

static inline BASELINE Bytes encode_four(__m128i bytes, bool for_urls) {
    Groups bits = (Groups)_mm_shuffle_epi8(bytes, _mm_setr_epi8(2, 1, 0, -1, 5, 4, 3, -1, 8, 7, 6, -1, 11, 10, 9, -1));
    Bytes digits = (Bytes)(bits >> 18 | (bits >> 4 & 0x3f00) | (bits << 10 & 0x3f0000) | (bits << 24 & 0x3f000000));
    int8_t to_62 = (int8_t)((for_urls ? '-' : '+') - ('0' + 10)), to_63 = (int8_t)((for_urls ? '_' : '/') - ('0' + 11));
    return digits + 'A' + ((digits > 25) & ('a' - 'A' - 26)) + ((digits > 51) & ('0' - 'a' - 26)) +
           ((digits == 62) & to_62) + ((digits == 63) & to_63);
}

// With AVX-512 it is sixteen groups at a time, and the alphabet is a table in a vector.
enum { WIDE_GROUPS = 16 };
#define BYTES_OF_GROUPS ((UINT64_C(1) << 3 * WIDE_GROUPS) - 1)
#define COMMON_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static VBMI size_t encode_wide(const uint8_t *bytes, size_t groups, uint8_t *text, bool for_urls) {
    static const uint8_t SPREAD[64] = {2,  1,  0,  0,  5,  4,  3,  3,  8,  7,  6,  6,  11, 10, 9,  9,
                                       14, 13, 12, 12, 17, 16, 15, 15, 20, 19, 18, 18, 23, 22, 21, 21,
                                       26, 25, 24, 24, 29, 28, 27, 27, 32, 31, 30, 30, 35, 34, 33, 33,
                                       38, 37, 36, 36, 41, 40, 39, 39, 44, 43, 42, 42, 47, 46, 45, 45};
    const __m512i alphabet = _mm512_loadu_si512(for_urls ? COMMON_DIGITS "-_" : COMMON_DIGITS "+/");
    const __m512i first_bits = _mm512_set1_epi64(0x20262c3200060c12), spread = _mm512_loadu_si512(SPREAD);
    size_t done = 0;
    for (; groups - done >= WIDE_GROUPS; done += WIDE_GROUPS) {
        __m512i bits = _mm512_permutexvar_epi8(spread, _mm512_maskz_loadu_epi8(BYTES_OF_GROUPS, bytes + 3 * done));
        _mm512_storeu_si512(text + 4 * done,
                            _mm512_permutexvar_epi8(_mm512_multishift_epi64_epi8(first_bits, bits), alphabet));
    }
    return done;
}

// Stops before the first vector with any other character.
static VBMI size_t decode_wide(const uint8_t *text, size_t groups, uint8_t *bytes, bool for_urls) {
    typedef int8_t Table __attribute__((vector_size(64)));
    static const uint8_t GATHER[64] = {2,  1,  0,  6,  5,  4,  10, 9,  8,  14, 13, 12, 18, 17, 16, 22,
                                       21, 20, 26, 25, 24, 30, 29, 28, 34, 33, 32, 38, 37, 36, 42, 41,
                                       40, 46, 45, 44, 50, 49, 48, 54, 53, 52, 58, 57, 56, 62, 61, 60};
    Table low, high; // the digit of each ASCII character, or -1
    UNROLLED for (int8_t i = 0; i < 64; i++) {
        int letter = i + 64;
        low[i] = (int8_t)(i >= '0' && i <= '9' ? i - '0' + 52 : -1);
        high[i] = (int8_t)(letter >= 'A' && letter <= 'Z'   ? letter - 'A'
                           : letter >= 'a' && letter <= 'z' ? letter - 'a' + 26
                                                            : -1);
    }
    __m512i signs = _mm512_mask_set1_epi8((__m512i)low, UINT64_C(1) << (for_urls ? '-' : '+'), 62);
    signs = _mm512_mask_set1_epi8(signs, for_urls ? 0 : UINT64_C(1) << '/', 63);
    __m512i letters = _mm512_mask_set1_epi8((__m512i)high, for_urls ? UINT64_C(1) << ('_' - 64) : 0, 63);
    size_t done = 0;
    for (; groups - done >= WIDE_GROUPS; done += WIDE_GROUPS) {
        __m512i characters = _mm512_loadu_si512(text + 4 * done),
                digits = _mm512_permutex2var_epi8(signs, characters, letters);
        if (_mm512_movepi8_mask(characters | digits)) break;
        __m512i bits =
            _mm512_madd_epi16(_mm512_maddubs_epi16(digits, _mm512_set1_epi16(0x0140)), _mm512_set1_epi32(0x00011000));
        _mm512_mask_storeu_epi8(bytes + 3 * done, BYTES_OF_GROUPS,
                                _mm512_permutexvar_epi8(_mm512_loadu_si512(GATHER), bits));
    }
    return done;
}

BASELINE void kernel_base64_encode(const uint8_t *bytes, size_t groups, uint8_t *text, bool for_urls) {
    size_t done = cpu_features.avx512 && groups >= WIDE_GROUPS ? encode_wide(bytes, groups, text, for_urls) : 0;
    groups -= done, bytes += 3 * done, text += 4 * done;
    for (; groups >= 6; groups -= 4, bytes += 12, text += 16)
        _mm_storeu_si128((__m128i *)text, (__m128i)encode_four(load(bytes), for_urls));
    uint8_t rest[32] = {0};
    memcpy(rest, bytes, 3 * groups);
    Bytes encoded[2] = {encode_four(load(rest), for_urls), encode_four(load(rest + 12), for_urls)};
    memcpy(text, encoded, 4 * groups);
}

// Gives the number of good groups.
static inline BASELINE size_t decode_four(Bytes text, bool for_urls, __m128i *bytes) {
    Bytes upper = (text >= 'A') & (text <= 'Z'), lower = (text >= 'a') & (text <= 'z'),
          figure = (text >= '0') & (text <= '9');
    Bytes is_62 = text == (int8_t)(for_urls ? '-' : '+'), is_63 = text == (int8_t)(for_urls ? '_' : '/');
    Bytes digits = (upper & (text - 'A')) | (lower & (text - ('a' - 26))) | (figure & (text + (52 - '0'))) |
                   (is_62 & 62) | (is_63 & 63);
    __m128i bits =
        _mm_madd_epi16(_mm_maddubs_epi16((__m128i)digits, _mm_set1_epi16(0x0140)), _mm_set1_epi32(0x00011000));
    *bytes = _mm_shuffle_epi8(bits, _mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1));
    return (size_t)__builtin_ctz(~(unsigned)_mm_movemask_epi8((__m128i)(upper | lower | figure | is_62 | is_63))) / 4;
}

BASELINE size_t kernel_base64_decode(const uint8_t *text, size_t groups, uint8_t *bytes, bool for_urls) {
    size_t done = cpu_features.avx512 && groups >= WIDE_GROUPS ? decode_wide(text, groups, bytes, for_urls) : 0;
    __m128i decoded;
    for (; groups - done >= 4 && decode_four((Bytes)load(text + 4 * done), for_urls, &decoded) == 4; done += 4)
        memcpy(bytes + 3 * done, &decoded, 12);
    Bytes rest = {0};
    memcpy(&rest, text + 4 * done, MINIMUM(sizeof rest, 4 * (groups - done)));
    size_t good = decode_four(rest, for_urls, &decoded);
    memcpy(bytes + 3 * done, &decoded, 3 * good);
    return done + good;
}
