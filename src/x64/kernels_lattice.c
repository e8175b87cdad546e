// The number-theoretic transform in its constant-geometry form: every layer pairs the two halves of the polynomial and
// interleaves the results, so all layers have the same loads and shuffles. That rotates the bits of an index, and eight
// layers restore the order. A layer's factor depends on the bits that have been rotated so far.
#include "x64/kernels_lattice.h"

#include "x64/kernels_common.h"

#include <pthread.h>

enum { LAYERS = 8, HALF = POLYNOMIAL_SIZE / 2, LANES = 8, VECTORS = POLYNOMIAL_SIZE / LANES };
typedef int32_t Lanes __attribute__((vector_size(32), aligned(4), may_alias));
typedef int16_t ShortLanes __attribute__((vector_size(16), aligned(2), may_alias));

typedef struct Ring {
    int32_t modulus;
    uint32_t inverse; // of the modulus, modulo 2^32
    int32_t root;     // of unity, of order 2^(layers + 1)
    unsigned layers;
    int32_t (*factors)[LAYERS][HALF]; // forward and inverse, times 2^32
} Ring;

static int32_t kem_factors[2][LAYERS][HALF], dsa_factors[2][LAYERS][HALF];
static const Ring KEM = {3329, 0x6ba8f301, 17, 7, kem_factors}, DSA = {8380417, 58728449, 1753, 8, dsa_factors};

static int32_t times_radix(const Ring *ring, int64_t value) { return (int32_t)((value << 32) % ring->modulus); }

static void fill_factors(const Ring *ring) {
    unsigned order = 2u << ring->layers;
    int64_t powers[2 * POLYNOMIAL_SIZE] = {1};
    for (unsigned exponent = 1; exponent < order; exponent++)
        powers[exponent] = powers[exponent - 1] * ring->root % ring->modulus;
    for (unsigned layer = 0; layer < ring->layers; layer++) {
        for (unsigned index = 0; index < HALF; index++) {
            unsigned block = 1u << layer | (index & ((1u << layer) - 1)), exponent = 0;
            for (unsigned bit = 0; bit < ring->layers; bit++) exponent = exponent << 1 | (block >> bit & 1);
            ring->factors[false][layer][index] = times_radix(ring, powers[exponent]);
            ring->factors[true][layer][index] = times_radix(ring, powers[order - exponent]);
        }
    }
}

static void fill_all_factors(void) {
    fill_factors(&KEM);
    fill_factors(&DSA);
}

// Montgomery's product of the even lanes, in the odd ones.
TEMPLATE AVX2 __m256i multiply_even(const Ring *ring, __m256i a, __m256i b) {
    __m256i product = _mm256_mul_epi32(a, b);
    __m256i quotient = _mm256_mul_epi32(product, _mm256_set1_epi32((int32_t)ring->inverse));
    return product - _mm256_mul_epi32(quotient, _mm256_set1_epi32(ring->modulus));
}

// a * b / 2^32
TEMPLATE AVX2 Lanes multiply(const Ring *ring, Lanes a, Lanes b) {
    __m256i even = multiply_even(ring, (__m256i)a, (__m256i)b);
    __m256i odd = multiply_even(ring, _mm256_srli_epi64((__m256i)a, 32), _mm256_srli_epi64((__m256i)b, 32));
    return (Lanes)_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xaa);
}

TEMPLATE AVX2 void forward_layer(const Ring *ring, unsigned layer, const Lanes *from, Lanes *to) {
    const Lanes *factors = (const Lanes *)ring->factors[false][layer];
    for (size_t index = 0; index < VECTORS / 2; index++) {
        Lanes low = from[index], high = from[index + VECTORS / 2];
        if (layer < ring->layers) {
            Lanes term = multiply(ring, high, factors[index]);
            high = low - term;
            low += term;
        }
        to[2 * index] = __builtin_shufflevector(low, high, 0, 8, 1, 9, 2, 10, 3, 11);
        to[2 * index + 1] = __builtin_shufflevector(low, high, 4, 12, 5, 13, 6, 14, 7, 15);
    }
}

TEMPLATE AVX2 void inverse_layer(const Ring *ring, unsigned layer, const Lanes *from, Lanes *to) {
    const Lanes *factors = (const Lanes *)ring->factors[true][layer];
    for (size_t index = 0; index < VECTORS / 2; index++) {
        Lanes low = __builtin_shufflevector(from[2 * index], from[2 * index + 1], 0, 2, 4, 6, 8, 10, 12, 14);
        Lanes high = __builtin_shufflevector(from[2 * index], from[2 * index + 1], 1, 3, 5, 7, 9, 11, 13, 15);
        if (layer < ring->layers) {
            Lanes difference = low - high;
            low += high;
            high = multiply(ring, difference, factors[index]);
        }
        to[index] = low;
        to[index + VECTORS / 2] = high;
    }
}

static AVX2 void transform(const Ring *ring, bool inverts, Lanes *polynomial) {
    static pthread_once_t filled = PTHREAD_ONCE_INIT;
    pthread_once(&filled, fill_all_factors);
    const Ring local = *ring; // which the stores cannot change
    Lanes other[VECTORS];
    for (unsigned step = 0; step < LAYERS; step++) {
        Lanes *from = step % 2 ? other : polynomial, *to = step % 2 ? polynomial : other;
        if (inverts)
            inverse_layer(&local, LAYERS - 1 - step, from, to);
        else
            forward_layer(&local, step, from, to);
    }
}

static AVX2 void transform_shorts(bool inverts, ShortLanes *polynomial) {
    Lanes wide[VECTORS], by_size = (Lanes){0} + (1 << (32 - KEM.layers)) % KEM.modulus;
    for (size_t index = 0; index < VECTORS; index++) wide[index] = __builtin_convertvector(polynomial[index], Lanes);
    transform(&KEM, inverts, wide);
    for (size_t index = 0; index < VECTORS; index++)
        polynomial[index] =
            __builtin_convertvector(inverts ? multiply(&KEM, wide[index], by_size) : wide[index], ShortLanes);
}

void kernel_kem_transform(int16_t polynomial[POLYNOMIAL_SIZE]) { transform_shorts(false, (ShortLanes *)polynomial); }
void kernel_kem_invert(int16_t polynomial[POLYNOMIAL_SIZE]) { transform_shorts(true, (ShortLanes *)polynomial); }
void kernel_dsa_transform(int32_t polynomial[POLYNOMIAL_SIZE]) { transform(&DSA, false, (Lanes *)polynomial); }
void kernel_dsa_invert(int32_t polynomial[POLYNOMIAL_SIZE]) { transform(&DSA, true, (Lanes *)polynomial); }

AVX2 void kernel_dsa_multiply(int32_t *product, const int32_t *a, const int32_t *b) {
    Lanes radix_squared = (Lanes){0} + times_radix(&DSA, times_radix(&DSA, 1));
    for (size_t index = 0; index < VECTORS; index++)
        ((Lanes *)product)[index] =
            multiply(&DSA, ((const Lanes *)a)[index], multiply(&DSA, ((const Lanes *)b)[index], radix_squared));
}

AVX2 void kernel_dsa_scale(int32_t polynomial[POLYNOMIAL_SIZE], int32_t factor) {
    for (Lanes *lanes = (Lanes *)polynomial; lanes < (Lanes *)polynomial + VECTORS; lanes++)
        *lanes = multiply(&DSA, *lanes, (Lanes){0} + factor);
}
