// What this processor offers beyond x86-64-v2 (SSE4.2 and POPCNT), which Bromo requires.
#pragma once

#include "base/common.h"

typedef struct CpuFeatures {
    bool avx;
    bool avx2;
    bool avx512; // F, VL, BW, DQ, CD, VBMI and the bit counts, on a processor new enough not to slow down for them
    bool fma;
    bool f16c;
    bool bmi1; // tzcnt, andn
    bool bmi2; // shlx, sarx, shrx, rorx
    bool lzcnt;
    bool aes; // with carry-less multiplication
    bool sha;
    bool wide_aes;       // avx512 and aes, with both of the latter on whole vectors
    bool ifma;           // avx512, with products of 52 bits
    uint8_t vector_size; // in bytes: the one to prefer
} CpuFeatures;
extern CpuFeatures cpu_features;

void cpu_initialize(void);
