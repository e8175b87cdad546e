// Comparing and searching. Nothing outside the ranges is read.
#include "x64/kernels_common.h"

// Each width takes the ranges that are at least one of its vectors long. The last vector overlaps the one before.
#define DEFINE_FOR_WIDTH(width, target, Vector, top_bits)                                                             \
    typedef uint8_t Bytes##width __attribute__((vector_size(width), aligned(1), may_alias));                          \
    typedef uint16_t Chars##width __attribute__((vector_size(width), aligned(1), may_alias));                         \
                                                                                                                      \
    static target size_t mismatch_##width(const uint8_t *first, const uint8_t *second, size_t size) {                 \
        const uint32_t all = (uint32_t)((UINT64_C(1) << (width)) - 1);                                                \
        size_t done = 0;                                                                                              \
        for (; size - done > 4 * (size_t)(width); done += 4 * (size_t)(width)) {                                      \
            const Bytes##width *a = (const void *)(first + done), *b = (const void *)(second + done);                 \
            if ((uint32_t)top_bits((Vector)(((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3])) == 0)) != \
                all)                                                                                                  \
                break;                                                                                                \
        }                                                                                                             \
        for (;; done += (width)) {                                                                                    \
            done = MINIMUM(done, size - (width));                                                                     \
            uint32_t differing = all ^ (uint32_t)top_bits((Vector)(*(const Bytes##width *)(first + done) ==           \
                                                                   *(const Bytes##width *)(second + done)));          \
            if (differing) return done + (size_t)__builtin_ctz(differing);                                            \
            if (done == size - (width)) return size;                                                                  \
        }                                                                                                             \
    }                                                                                                                 \
                                                                                                                      \
    /* A place is worth a closer look if both ends of the pattern fit. `size` is that of the places, in bytes. */     \
    TEMPLATE target ptrdiff_t search_##width(const uint8_t *text, size_t size, unsigned shift,                        \
                                             const Letters *pattern) {                                                \
        uint16_t head = letter_at(*pattern, 0), tail = letter_at(*pattern, pattern->count - 1);                       \
        const uint8_t *ends = text + ((pattern->count - 1) << shift);                                                 \
        for (size_t done = 0;; done = MINIMUM(done + (width), size - (width))) {                                      \
            Vector fitting = shift ? (Vector)((*(const Chars##width *)(text + done) == head) &                        \
                                              (*(const Chars##width *)(ends + done) == tail))                         \
                                   : (Vector)((*(const Bytes##width *)(text + done) == (uint8_t)head) &               \
                                              (*(const Bytes##width *)(ends + done) == (uint8_t)tail));               \
            for (uint32_t places = (uint32_t)top_bits(fitting) & (shift ? 0x55555555 : UINT32_MAX); UNLIKELY(places); \
                 places &= places - 1) {                                                                              \
                size_t place = done + (size_t)__builtin_ctz(places);                                                  \
                if (starts_with(text + place, shift, pattern)) return (ptrdiff_t)(place >> shift);                    \
            }                                                                                                         \
            if (done == size - (width)) return -1;                                                                    \
        }                                                                                                             \
    }                                                                                                                 \
                                                                                                                      \
    static target ptrdiff_t find_##width(const uint8_t *text, size_t size, unsigned shift, const Letters *pattern) {  \
        return shift ? search_##width(text, size, 1, pattern) : search_##width(text, size, 0, pattern);               \
    }

static inline uint16_t letter_at(Letters letters, size_t index) {
    return letters.shift ? ((const uint16_t *)letters.start)[index] : letters.start[index];
}

TEMPLATE bool starts_with(const uint8_t *text, unsigned shift, const Letters *pattern) {
    for (size_t i = 0; i < pattern->count; i++)
        if (letter_at((Letters){text, 0, shift}, i) != letter_at(*pattern, i)) return false;
    return true;
}

DEFINE_FOR_WIDTH(16, BASELINE, __m128i, _mm_movemask_epi8)
DEFINE_FOR_WIDTH(32, AVX2, __m256i, _mm256_movemask_epi8)

size_t kernel_mismatch(const uint8_t *first, const uint8_t *second, size_t size) {
    return (size >= 32 && cpu_features.avx2 ? mismatch_32 : mismatch_16)(first, second, size);
}

ptrdiff_t kernel_find(const Letters *text, const Letters *pattern) {
    if (text->count < pattern->count) return -1;
    size_t size = (text->count - pattern->count + 1) << text->shift;
    if (size >= 16)
        return (size >= 32 && cpu_features.avx2 ? find_32 : find_16)(text->start, size, text->shift, pattern);
    for (size_t place = 0; place < size; place += (size_t)1 << text->shift)
        if (starts_with(text->start + place, text->shift, pattern)) return (ptrdiff_t)(place >> text->shift);
    return -1;
}
