// Arithmetic on the polynomials of ML-KEM (FIPS 203) and ML-DSA (FIPS 204). All need cpu_features.avx2. Coefficients
// are signed, and a result is only congruent to the standard's. No branch or address depends on them.
#pragma once

#include "base/common.h"

enum { POLYNOMIAL_SIZE = 256 };

// Each of the 7 or 8 layers may add the modulus to a coefficient's size.
void kernel_kem_transform(int16_t polynomial[POLYNOMIAL_SIZE]);
void kernel_dsa_transform(int32_t polynomial[POLYNOMIAL_SIZE]);
void kernel_kem_invert(int16_t polynomial[POLYNOMIAL_SIZE]); // the results are smaller than the modulus
void kernel_dsa_invert(int32_t polynomial[POLYNOMIAL_SIZE]); // gives 256 times the inverse, with no reduction

// Coefficient by coefficient, with results that are smaller than the modulus. The second also divides by 2^32.
void kernel_dsa_multiply(int32_t *product, const int32_t *a, const int32_t *b);
void kernel_dsa_scale(int32_t polynomial[POLYNOMIAL_SIZE], int32_t factor);
