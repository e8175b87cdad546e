#include "x64/cpu.h"

#include <stdio.h>
#include <sys/platform/x86.h>
#include <unistd.h>

#include "base/flags.h"

CpuFeatures cpu_features;

// The C library has already asked the processor, and `cpuid` is slow under a hypervisor.
void cpu_initialize(void) {
    if (!CPU_FEATURE_ACTIVE(SSE4_2) || !CPU_FEATURE_ACTIVE(POPCNT)) {
        fputs("Error occurred during initialization of VM\nBromo needs a processor with SSE4.2 and POPCNT\n", stderr);
        _exit(1);
    }
    bool avx = flags.UseAVX >= 1 && CPU_FEATURE_ACTIVE(AVX);
    cpu_features = (CpuFeatures){
        .avx = avx,
        .avx2 = avx && flags.UseAVX >= 2 && CPU_FEATURE_ACTIVE(AVX2),
        .avx512 = flags.UseAVX >= 3 && CPU_FEATURE_ACTIVE(AVX512VL) && CPU_FEATURE_ACTIVE(AVX512BW) &&
                  CPU_FEATURE_ACTIVE(AVX512DQ) && CPU_FEATURE_ACTIVE(AVX512CD) && CPU_FEATURE_ACTIVE(AVX512_VBMI) &&
                  CPU_FEATURE_ACTIVE(AVX512_VBMI2) && CPU_FEATURE_ACTIVE(AVX512_BITALG) &&
                  CPU_FEATURE_ACTIVE(AVX512_VPOPCNTDQ) && CPU_FEATURE_ACTIVE(BMI2),
        .fma = avx && flags.UseFMA && CPU_FEATURE_ACTIVE(FMA),
        .f16c = avx && CPU_FEATURE_ACTIVE(F16C),
        .bmi1 = avx && CPU_FEATURE_ACTIVE(BMI1),
        .bmi2 = avx && CPU_FEATURE_ACTIVE(BMI2),
        .lzcnt = avx && CPU_FEATURE_ACTIVE(LZCNT),
        .aes = CPU_FEATURE_ACTIVE(AES) && CPU_FEATURE_ACTIVE(PCLMULQDQ),
        .sha = CPU_FEATURE_ACTIVE(SHA),
    };
    cpu_features.wide_aes =
        cpu_features.avx512 && cpu_features.aes && CPU_FEATURE_ACTIVE(VAES) && CPU_FEATURE_ACTIVE(VPCLMULQDQ);
    cpu_features.ifma = cpu_features.avx512 && CPU_FEATURE_ACTIVE(AVX512_IFMA);
    cpu_features.vector_size = cpu_features.avx512 ? 64 : cpu_features.avx2 ? 32 : 16;
    while (cpu_features.vector_size > flags.MaxVectorSize) cpu_features.vector_size /= 2;
    // Libraries choose their code by these flags.
    flags.UseAVX = cpu_features.avx + cpu_features.avx2 + cpu_features.avx512;
    flags.UseFMA = cpu_features.fma;
    flags.MaxVectorSize = cpu_features.vector_size;
}
