// The functions of Math that every tier computes in C. Those of StrictMath stay the class library's.
#pragma once

#include <math.h>

// X(NAME, name, function). These are well within the one unit in the last place that Math allows, and have its special
// cases. The C library's log10 and cbrt are not, and its sin and cos are slow.
#define ELEMENTARY_FUNCTIONS(X) \
    X(SIN, sin, sine)           \
    X(COS, cos, cosine)         \
    X(TAN, tan, tan)            \
    X(EXP, exp, exp)            \
    X(LOG, log, log) X(LOG10, log10, decimal_logarithm) X(CBRT, cbrt, cube_root) X(TANH, tanh, hyperbolic_tangent)

double sine(double angle);               // within 0.55 units in the last place
double cosine(double angle);             // likewise
double decimal_logarithm(double value);  // within 0.52 units in the last place, and so exact for a power of ten
double cube_root(double value);          // within 0.52 units in the last place, and so exact for a cube
double hyperbolic_tangent(double value); // within 0.6 units in the last place

// The C library's result is within about half a unit in the last place. Its special cases are Java's, but for a base of
// 1 or -1 with an exponent that is not finite, and for a signalling NaN to the power of 0.
static inline double java_power(double base, double exponent) {
    if (exponent == 2) return base * base; // as the optimiser computes it
    if (exponent == 0) return 1;
    if (exponent == 0.5 && base > 0) return sqrt(base);
    return fabs(base) == 1 && !isfinite(exponent) ? (double)NAN : pow(base, exponent);
}
