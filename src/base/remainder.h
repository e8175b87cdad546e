// The % of floats and doubles, for every tier. The C library's fmod finds one bit of the quotient at a time.
#pragma once

#include <math.h>
#include <stdint.h>

// The rounded quotient is right or one too large. Either way the difference is a multiple of the divisor's last place
// and no larger than the divisor, so it is exact.
static inline double java_remainder(double dividend, double divisor) {
    double x = fabs(dividend), y = fabs(divisor);
    if (x < y) return dividend;
    double quotient = x / y;
    if (!(quotient < 0x1p53)) return fmod(dividend, divisor);
    double rest = fma(-trunc(quotient), y, x);
    return copysign(rest < 0 ? rest + y : rest, dividend);
}

static inline float java_float_remainder(float dividend, float divisor) {
    return (float)java_remainder((double)dividend, (double)divisor);
}
