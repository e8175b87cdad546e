// Searching text that fits in one vector, without a call or a loop.
#pragma once

#include <emmintrin.h>
#include <stdint.h>

enum { SHORT_TEXT_BYTES = sizeof(__m128i) };

// Bit n is set if text[n] is `byte`. It reads SHORT_TEXT_BYTES.
static inline uint32_t short_text_matches(const uint8_t *text, uint8_t byte) {
    return (uint32_t)_mm_movemask_epi8(
        _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)text), _mm_set1_epi8((char)byte)));
}

// Bit n is set if first[n] is not second[n]. It reads SHORT_TEXT_BYTES of each.
static inline uint32_t short_text_differences(const uint8_t *first, const uint8_t *second) {
    return UINT16_MAX ^ (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)first),
                                                                   _mm_loadu_si128((const __m128i *)second)));
}
