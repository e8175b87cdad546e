// What the files of kernels share. A function for a newer processor is called only if cpu_features has its member.
#pragma once

#include "x64/cpu.h"
#include "x64/kernels.h"

#include <immintrin.h>
#include <string.h>

#define BASELINE __attribute__((target("sse4.2")))
#define SHA __attribute__((target("sse4.2,sha")))
#define AES __attribute__((target("sse4.2,aes,pclmul")))
#define AVX2 __attribute__((target("avx2")))
#define FMA __attribute__((target("fma")))
#define F16C __attribute__((target("avx,f16c")))
#define BMI __attribute__((target("avx,bmi,bmi2")))
#define AVX512 __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,bmi2")))
#define VBMI __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,avx512vbmi"))) // which avx512 implies
#define WIDE_AES __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,aes,pclmul,vaes,vpclmulqdq")))
#define IFMA __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,bmi2,avx512ifma")))
#define TEMPLATE static inline __attribute__((always_inline)) // compiled anew for each caller's processor and constants
#define UNROLLED _Pragma("GCC unroll 80")

typedef unsigned __int128 Wide;

static inline __m128i load(const void *address) { return _mm_loadu_si128(address); }
static inline void store(void *address, __m128i value) { _mm_storeu_si128(address, value); }
static inline uint64_t load_word(const void *address) {
    uint64_t word;
    memcpy(&word, address, sizeof word);
    return word;
}

#define REVERSED_BYTES _mm_setr_epi8(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
static inline BASELINE __m128i swap_bytes(__m128i value) { return _mm_shuffle_epi8(value, REVERSED_BYTES); }
static inline BASELINE __m128i swap_in_words(__m128i value) {
    return _mm_shuffle_epi8(value, _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12));
}
static inline __m128i swap_words(__m128i value) { return _mm_shuffle_epi32(value, 0x1b); }
static inline __m128i swap_halves(__m128i value) { return _mm_shuffle_epi32(value, 0x4e); }

static inline AVX512 __m128i xor_of_quarters(__m512i value) {
    __m256i half = _mm512_castsi512_si256(value) ^ _mm512_extracti64x4_epi64(value, 1);
    return _mm256_castsi256_si128(half) ^ _mm256_extracti128_si256(half, 1);
}
