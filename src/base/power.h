// Math.pow, for every tier. StrictMath.pow stays the library's.
#pragma once

#include <math.h>

// The C library's result is within about half a unit in the last place. Its special cases are Java's, but for a base of
// 1 or -1 with an exponent that is not finite, and for a signalling NaN to the power of 0.
static inline double java_power(double base, double exponent) {
    if (exponent == 2) return base * base; // as the optimiser computes it
    if (exponent == 0) return 1;
    if (exponent == 0.5 && base > 0) return sqrt(base);
    return fabs(base) == 1 && !isfinite(exponent) ? (double)NAN : pow(base, exponent);
}
