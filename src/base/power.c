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

// Of the numbers that share the value's exponent and the first bits of its fraction.
static double middle_of_interval(double value, unsigned shared_bits) {
    uint64_t half = UINT64_C(1) << (FRACTION_BITS - shared_bits - 1);
    return from_bits((bits_of(value) & ~(2 * half - 1)) | half);
}

// The root of about the middle of an interval. It is cut so short that its cube is exact.
typedef struct Estimate {
    _Atomic double root, cube, inverse_cube;
} Estimate;

#define RELAXED(member) atomic_load_explicit(&(member), memory_order_relaxed)

// Threads that race here write the same values.
static __attribute__((noinline, cold)) double root_after_estimating(Estimate *estimate, double reduced, double value) {
    double middle = middle_of_interval(reduced, INTERVAL_BITS);
    double root = from_bits(bits_of(cbrt(middle)) & UINT64_MAX << (FRACTION_BITS + 1 - ESTIMATE_BITS));
    estimate->root = root;
    estimate->cube = root * root * root;
    estimate->inverse_cube = 1 / (root * root * root);
    return cube_root(value);
}

// The value is reduced to z in [1, 8). With an estimate y of its root, t = (z - y^3) / y^3 is about 2^-8 at most, and
// the series of (1 + t)^(1/3) does the rest.
WITH_CLONE_FOR("fma") static double root_by_series(double value) {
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

// Below the first of these octaves the series of tanh is enough, and above the last it rounds to 1.
enum { ANCHOR_BITS = 5, FIRST_ANCHORED_EXPONENT = -5, ANCHORED_OCTAVES = 10 };

// The tangent at the middle of an interval, as a sum of two doubles, and its slope there.
typedef struct Anchor {
    _Atomic double high, low, slope;
} Anchor;

// Threads that race here write the same values.
static __attribute__((noinline, cold)) double tangent_after_anchoring(Anchor *anchor, double middle, double value) {
    long double tangent = tanhl(middle), cosine = coshl(middle);
    anchor->high = (double)tangent;
    anchor->low = (double)(tangent - (double)tangent);
    anchor->slope = (double)(1 / (cosine * cosine));
    return hyperbolic_tangent(value);
}

static inline double tangent_of_small(double x) {
    double square = x * x;
    return x + x * square * ((square * (2.0 / 15) - 1.0 / 3) + square * square * (square * (62.0 / 2835) - 17.0 / 315));
}

// With T = tanh(m) and t = tanh(x - m), tanh(x) = T + (1 - T^2) t / (1 + T t). The second term is under 1/64 of the
// first, so its rounding errors hardly count.
WITH_CLONE_FOR("fma") static double tangent_by_anchors(double value) {
    static Anchor anchors[ANCHORED_OCTAVES << ANCHOR_BITS];
    double size = fabs(value);
    uint64_t place =
        (bits_of(size) >> (FRACTION_BITS - ANCHOR_BITS)) - ((EXPONENT_BIAS + FIRST_ANCHORED_EXPONENT) << ANCHOR_BITS);
    if (place >= COUNT_OF(anchors)) return copysign(size > 1 ? 1 : tangent_of_small(size), value);
    Anchor *anchor = &anchors[place];
    double middle = middle_of_interval(size, ANCHOR_BITS);
    double slope = atomic_load_explicit(&anchor->slope, memory_order_acquire);
    if (UNLIKELY(!bits_of(slope))) return tangent_after_anchoring(anchor, middle, value);
    double high = RELAXED(anchor->high), t = tangent_of_small(size - middle);
    return copysign(high + (RELAXED(anchor->low) + slope * t / (1 + high * t)), value);
}

double hyperbolic_tangent(double value) { return tangent_by_anchors(value); }
