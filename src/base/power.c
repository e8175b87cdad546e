#include "base/power.h"

#include "base/common.h"

#include <stdatomic.h>
#include <string.h>

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023, LAST_EXPONENT = 2047, INTERVAL_BITS = 7, ESTIMATE_BITS = 17 };

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// The root of about the middle of an interval. It is cut so short that its cube is exact.
typedef struct Estimate {
    _Atomic double root, cube, inverse_cube;
} Estimate;

#define RELAXED(member) atomic_load_explicit(&(member), memory_order_relaxed)

// Threads that race here write the same values.
static __attribute__((noinline, cold)) double root_after_estimating(Estimate *estimate, double reduced, double value) {
    uint64_t half = UINT64_C(1) << (FRACTION_BITS - INTERVAL_BITS - 1);
    double middle = from_bits((bits_of(reduced) & ~(2 * half - 1)) | half);
    double root = from_bits(bits_of(cbrt(middle)) & UINT64_MAX << (FRACTION_BITS + 1 - ESTIMATE_BITS));
    estimate->root = root;
    estimate->cube = root * root * root;
    estimate->inverse_cube = 1 / (root * root * root);
    return cube_root(value);
}

// The value is reduced to z in [1, 8). With an estimate y of its root, t = (z - y^3) / y^3 is about 2^-8 at most, and
// the series of (1 + t)^(1/3) does the rest.
#ifdef __x86_64__
__attribute__((target_clones("fma", "default")))
#endif
static double
root_by_series(double value) {
    static Estimate estimates[3 << INTERVAL_BITS];
    uint64_t bits = bits_of(value), fraction = bits & ((UINT64_C(1) << FRACTION_BITS) - 1);
    unsigned exponent = (bits >> FRACTION_BITS) & LAST_EXPONENT, thirds = exponent / 3, rest = exponent % 3;
    if (UNLIKELY(exponent == 0 || exponent == LAST_EXPONENT))
        return exponent || !fraction ? value + value : cube_root(value * 0x1p54) * 0x1p-18;
    uint64_t place = (uint64_t)rest << FRACTION_BITS | fraction;
    double z = from_bits(place + bits_of(1));
    Estimate *estimate = &estimates[place >> (FRACTION_BITS - INTERVAL_BITS)];
    double inverse = atomic_load_explicit(&estimate->inverse_cube, memory_order_acquire);
    if (UNLIKELY(!bits_of(inverse))) return root_after_estimating(estimate, z, value);
    uint64_t sign = bits & UINT64_C(1) << 63, scale = (uint64_t)thirds - EXPONENT_BIAS / 3;
    double y = from_bits((bits_of(RELAXED(estimate->root)) + (scale << FRACTION_BITS)) | sign);
    double t = (z - RELAXED(estimate->cube)) * inverse, square = t * t;
    double series = (1.0 / 3 - t * (1.0 / 9)) + square * (5.0 / 81 - t * (10.0 / 243)) +
                    square * square * (22.0 / 729 - t * (154.0 / 6561));
    return y + y * t * series;
}

double cube_root(double value) { return root_by_series(value); }
