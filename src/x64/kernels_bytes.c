// Checksums and Base64.
#include "x64/kernels.h"

#include <immintrin.h>
#include <pthread.h>
#include <string.h>

#define BASELINE __attribute__((target("sse4.2")))
#define CARRYLESS __attribute__((target("sse4.2,pclmul")))

static inline __m128i load(const void *address) { return _mm_loadu_si128(address); }

static uint32_t crc32_table[256];

static void fill_crc32_table(void) {
    for (uint32_t byte = 0; byte < COUNT_OF(crc32_table); byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
        crc32_table[byte] = crc;
    }
}

static uint32_t crc32_by_table(uint32_t crc, const uint8_t *bytes, size_t size) {
    static pthread_once_t filled = PTHREAD_ONCE_INIT;
    pthread_once(&filled, fill_crc32_table);
    while (size--) crc = crc >> 8 ^ crc32_table[(crc ^ *bytes++) & 0xff];
    return crc;
}

// Carries 16 bytes forward onto `later`. The factors are powers of x, modulo the polynomial, for that distance.
static inline CARRYLESS __m128i fold(__m128i earlier, __m128i factors, __m128i later) {
    return _mm_clmulepi64_si128(earlier, factors, 0x00) ^ _mm_clmulepi64_si128(earlier, factors, 0x11) ^ later;
}

CARRYLESS uint32_t kernel_crc32(uint32_t crc, const uint8_t *bytes, size_t size) {
    if (size < 32) return crc32_by_table(crc, bytes, size);
    const __m128i by_64_bytes = _mm_set_epi64x(0x1c6e41596, 0x154442bd4),
                  by_16_bytes = _mm_set_epi64x(0x0ccaa009e, 0x1751997d0);
    const uint8_t *end = bytes + size;
    __m128i sum = load(bytes) ^ _mm_cvtsi32_si128((int)crc);
    bytes += 16;
    if (size >= 64) {
        __m128i second = load(bytes), third = load(bytes + 16), fourth = load(bytes + 32);
        for (bytes += 48; end - bytes >= 64; bytes += 64) {
            sum = fold(sum, by_64_bytes, load(bytes));
            second = fold(second, by_64_bytes, load(bytes + 16));
            third = fold(third, by_64_bytes, load(bytes + 32));
            fourth = fold(fourth, by_64_bytes, load(bytes + 48));
        }
        sum = fold(fold(fold(sum, by_16_bytes, second), by_16_bytes, third), by_16_bytes, fourth);
    }
    for (; end - bytes >= 16; bytes += 16) sum = fold(sum, by_16_bytes, load(bytes));
    return crc32_by_table(crc32_by_table(0, (const uint8_t *)&sum, sizeof sum), bytes, (size_t)(end - bytes));
}

BASELINE uint32_t kernel_crc32c(uint32_t crc, const uint8_t *bytes, size_t size) {
    for (uint64_t word; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        crc = (uint32_t)_mm_crc32_u64(crc, word);
    }
    while (size--) crc = _mm_crc32_u8(crc, *bytes++);
    return crc;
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

BASELINE void kernel_base64_encode(const uint8_t *bytes, size_t groups, uint8_t *text, bool for_urls) {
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
    size_t done = 0;
    __m128i decoded;
    for (; groups - done >= 4 && decode_four((Bytes)load(text + 4 * done), for_urls, &decoded) == 4; done += 4)
        memcpy(bytes + 3 * done, &decoded, 12);
    Bytes rest = {0};
    memcpy(&rest, text + 4 * done, MINIMUM(sizeof rest, 4 * (groups - done)));
    size_t good = decode_four(rest, for_urls, &decoded);
    memcpy(bytes + 3 * done, &decoded, 3 * good);
    return done + good;
}
