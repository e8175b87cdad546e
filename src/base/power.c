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
    long double tangent = tanhl(middle), secant = 1 / coshl(middle);
    anchor->high = (double)tangent;
    anchor->low = (double)(tangent - (double)tangent);
    anchor->slope = (double)(secant * secant);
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

// A function's value at one point and its slope there, each as a sum of two doubles. The first of each is cut so short
// that sums and products with it are exact.
typedef struct Tangent {
    _Atomic double high, low, slope_high, slope_low;
} Tangent;

enum { HALF_OF_THE_BITS = 27 };

static double upper_half(double value) { return from_bits(bits_of(value) & UINT64_MAX << HALF_OF_THE_BITS); }

// Threads that race here write the same values. A slope without a set bit marks a tangent that is yet to be drawn.
static void draw_tangent(Tangent *tangent, long double height, long double slope) {
    double high = rint((double)height * 0x1p40) * 0x1p-40, slope_high = upper_half((double)slope);
    tangent->high = high;
    tangent->low = (double)(height - high);
    tangent->slope_low = (double)(slope - slope_high);
    tangent->slope_high = slope_high == 0 ? -0.0 : slope_high;
}

static __attribute__((noinline, cold)) double logarithm_after_touching(Tangent *tangent, double point, double value) {
    draw_tangent(tangent, log10l(point), 1 / (point * logl(10)));
    return decimal_logarithm(value);
}

// The value is 2^k z, with z in about [3/4, 3/2). With c near z and t = (z - c) / (c ln 10), its logarithm is
// k log 2 + log c + t - (ln 10) t^2 / 2 + ..., whose large parts are added without error.
WITH_CLONE_FOR("fma") static double logarithm_by_tangents(double value) {
    static Tangent tangents[1 << INTERVAL_BITS];
    const double two_high = 0x1.34413509f8p-2, two_low = -0x1.80433b83b532ap-44, base = M_LN10;
    const uint64_t interval = UINT64_C(1) << (FRACTION_BITS - INTERVAL_BITS);
    uint64_t bits = bits_of(value);
    if (UNLIKELY((bits >> FRACTION_BITS) - 1 >= LAST_EXPONENT - 1)) {
        if (!(value > 0 && value < 1)) return log10(value);
        bits = bits_of(value * 0x1p54) - (UINT64_C(54) << FRACTION_BITS); // its exponent is negative
    }
    uint64_t rounded = (bits + interval / 2) & -interval;
    int64_t exponent = (int64_t)(rounded - bits_of(0.75)) >> FRACTION_BITS;
    uint64_t scale = (uint64_t)exponent << FRACTION_BITS;
    double point = from_bits(rounded - scale), distance = from_bits(bits - scale) - point;
    Tangent *tangent = &tangents[rounded / interval % COUNT_OF(tangents)];
    double slope = atomic_load_explicit(&tangent->slope_high, memory_order_acquire);
    if (UNLIKELY(!bits_of(slope))) return logarithm_after_touching(tangent, point, value);
    double at_point = (double)exponent * two_high + RELAXED(tangent->high), step = upper_half(distance) * slope;
    double rest = (distance - upper_half(distance)) * slope + distance * RELAXED(tangent->slope_low);
    double t = step + rest, r = t * base, square = r * r, sum = at_point + step;
    double series = (r * (1.0 / 3) - 0.5) + square * ((r * 0.2 - 0.25) + square * (r * (1.0 / 7) - 1.0 / 6));
    double small = (at_point - sum + step) + ((double)exponent * two_low + RELAXED(tangent->low));
    return sum + (small + rest + t * r * series);
}

double decimal_logarithm(double value) { return logarithm_by_tangents(value); }

enum { QUARTER_TURN = 64, HALF_TURN = 2 * QUARTER_TURN, TURN = 2 * HALF_TURN }; // in steps

// From the first quarter, so that the zeros are exact.
static long double sine_of_steps(unsigned steps) {
    if (steps % TURN >= HALF_TURN) return -sine_of_steps(steps % HALF_TURN);
    steps %= TURN;
    return sinl((steps <= QUARTER_TURN ? steps : HALF_TURN - steps) * M_PIl / HALF_TURN);
}

static __attribute__((noinline, cold)) double wave_after_touching(Tangent *tangent, unsigned steps, double angle,
                                                                  unsigned phase) {
    draw_tangent(tangent, sine_of_steps(steps), sine_of_steps(steps + QUARTER_TURN));
    return phase ? cosine(angle) : sine(angle);
}

// The angle is a whole number of steps, with sine S and cosine C, and a distance t. Its sine is
// S + C t + S (cos t - 1) + C (sin t - t), whose large parts are added without error. A step is known to 107 bits, too
// few for a large angle or for a result near zero.
WITH_CLONE_FOR("fma") static double wave_by_tangents(double angle, unsigned phase) {
    static Tangent tangents[TURN];
    const double step_high = 0x1.921fb54p-6, step_middle = 0x1.10b461p-36, step_low = 0x1.a62633145c06ep-64;
    const double rounder = 0x1.8p52, largest_angle = 0x1p20, least_result = 0x1p-20;
    double rounded = angle * (HALF_TURN / M_PI) + rounder, count = rounded - rounder;
    unsigned steps = ((unsigned)bits_of(rounded) + phase) % TURN;
    Tangent *tangent = &tangents[steps];
    double slope = atomic_load_explicit(&tangent->slope_high, memory_order_acquire);
    if (UNLIKELY(!bits_of(slope))) return wave_after_touching(tangent, steps, angle, phase);
    double rough = angle - count * step_high, distance = upper_half(rough - count * step_middle);
    double rest = (rough - distance) - count * step_middle - count * step_low, t = distance + rest, square = t * t;
    double high = RELAXED(tangent->high), low = RELAXED(tangent->low), slope_low = RELAXED(tangent->slope_low);
    double rise = distance * slope, sum = high + rise;
    double even = (high + low) * (square * (1.0 / 24 - square * (1.0 / 720)) - 0.5);
    double odd = (slope + slope_low) * t * (square * (1.0 / 120 - square * (1.0 / 5040)) - 1.0 / 6);
    double small = (high - sum + rise) + (low + rest * slope + t * slope_low);
    if (UNLIKELY(!(fabs(angle) < largest_angle && fabs(sum) > least_result))) return phase ? cos(angle) : sin(angle);
    return sum + (small + square * (even + odd));
}

double sine(double angle) { return wave_by_tangents(angle, 0); }
double cosine(double angle) { return wave_by_tangents(angle, QUARTER_TURN); }
