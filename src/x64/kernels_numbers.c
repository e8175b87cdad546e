// Products of big numbers, a column at a time, so that the running sum stays in three registers.
#include "x64/kernels_common.h"

typedef struct Column {
    uint64_t low, middle, high;
} Column;

static inline void add(Column *sum, uint64_t low, uint64_t middle, uint64_t high) {
    __asm__("addq %3, %0; adcq %4, %1; adcq %5, %2"
            : "+&r"(sum->low), "+&r"(sum->middle), "+r"(sum->high)
            : "rme"(low), "rme"(middle), "rme"(high)
            : "cc");
}

static inline void add_product(Column *sum, uint64_t a, uint64_t b) {
    Wide product = (Wide)a * b;
    add(sum, (uint64_t)product, (uint64_t)(product >> 64), 0);
}

// `a` goes up while `b` goes down.
static inline void add_products(Column *sum, const uint64_t *a, const uint64_t *b, size_t count) {
    for (; count >= 4; count -= 4, a += 4, b -= 4) {
        add_product(sum, a[0], b[0]);
        add_product(sum, a[1], b[-1]);
        add_product(sum, a[2], b[-2]);
        add_product(sum, a[3], b[-3]);
    }
    for (; count; count--) add_product(sum, *a++, *b--);
}

static inline uint64_t next_column(Column *sum) {
    uint64_t limb = sum->low;
    *sum = (Column){sum->middle, sum->high, 0};
    return limb;
}

void kernel_multiply(uint64_t *product, const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count) {
    Column sum = {0};
    for (size_t column = 0; column < a_count + b_count; column++) {
        size_t first = column < b_count ? 0 : column - b_count + 1;
        add_products(&sum, a + first, b + (column - first), MINIMUM(column + 1, a_count) - first);
        product[column] = next_column(&sum);
    }
}

void kernel_square(uint64_t *product, const uint64_t *a, size_t count) {
    Column sum = {0};
    for (size_t column = 0; column < 2 * count; column++) {
        size_t first = column < count ? 0 : column - count + 1;
        Column half = {0};
        add_products(&half, a + first, a + (column - first), (column + 1) / 2 - first);
        add(&sum, half.low, half.middle, half.high);
        add(&sum, half.low, half.middle, half.high);
        if (column % 2 == 0) add_product(&sum, a[column / 2], a[column / 2]);
        product[column] = next_column(&sum);
    }
}

static bool is_less(const uint64_t *a, const uint64_t *b, size_t count) {
    while (count > 1 && a[count - 1] == b[count - 1]) count--;
    return a[count - 1] < b[count - 1];
}

// Gives the borrow.
static bool subtract(uint64_t *a, const uint64_t *b, size_t count) {
    bool borrow = false;
    for (size_t index = 0; index < count; index++) {
        Wide difference = (Wide)a[index] - b[index] - borrow;
        a[index] = (uint64_t)difference;
        borrow = difference >> 64;
    }
    return borrow;
}

static void bring_below(uint64_t *value, uint64_t overflow, const uint64_t *modulus, size_t count) {
    while (overflow || !is_less(value, modulus, count)) overflow -= subtract(value, modulus, count);
}

// The result first holds the multiple of the modulus that clears the low half; each limb is replaced after its last
// use.
static void montgomery_reduce(uint64_t *result, const uint64_t *product, const uint64_t *modulus, size_t count,
                              uint64_t inverse) {
    Column sum = {0};
    for (size_t column = 0; column < count; column++) {
        add(&sum, product[column], 0, 0);
        add_products(&sum, result, modulus + column, column);
        result[column] = sum.low * inverse;
        add_product(&sum, result[column], modulus[0]);
        next_column(&sum);
    }
    for (size_t index = 0; index < count; index++) {
        add(&sum, product[count + index], 0, 0);
        add_products(&sum, result + index + 1, modulus + count - 1, count - index - 1);
        result[index] = next_column(&sum);
    }
    bring_below(result, sum.low, modulus, count);
}

// The same on digits of 52 bits, eight to a vector, whose sums have room for every carry until the end.
enum { DIGIT_BITS = 52, LANES = 8, MOST_VECTORS = 10, MOST_DIGITS = LANES * MOST_VECTORS };
#define DIGIT_MASK ((UINT64_C(1) << DIGIT_BITS) - 1)

// Of the number times 2^shift, for a shift below 64.
static IFMA void split_digits(uint64_t *digits, size_t vectors, const uint64_t *limbs, size_t count, size_t shift) {
    typedef int64_t Lanes __attribute__((vector_size(64)));
    for (size_t vector = 0; vector < vectors; vector++) {
        int64_t start = (int64_t)(vector * LANES * DIGIT_BITS - shift), first = start >> 6;
        Lanes offsets = (Lanes){0, 1, 2, 3, 4, 5, 6, 7} * DIGIT_BITS + (start & 63), index = offsets >> 6;
        __mmask8 present = _mm512_cmplt_epu64_mask((__m512i)((Lanes){0, 1, 2, 3, 4, 5, 6, 7} + first),
                                                   _mm512_set1_epi64((int64_t)count));
        __m512i window = _mm512_maskz_loadu_epi64(present, (const void *)((uintptr_t)limbs + 8 * (uintptr_t)first));
        __m512i low = _mm512_srlv_epi64(_mm512_permutexvar_epi64((__m512i)index, window), (__m512i)(offsets & 63));
        __m512i high =
            _mm512_sllv_epi64(_mm512_permutexvar_epi64((__m512i)(index + 1), window), (__m512i)(64 - (offsets & 63)));
        _mm512_storeu_si512(digits + vector * LANES, (low | high) & _mm512_set1_epi64(DIGIT_MASK));
    }
}

// The lowest sum is kept in a general register, where the next multiple of the modulus follows from it soonest.
TEMPLATE IFMA void multiply_digits(uint64_t *result, const uint64_t *a, const uint64_t *b, const uint64_t *modulus,
                                   size_t digits, uint64_t inverse, size_t vectors) {
    __m512i sums[MOST_VECTORS + 1], highs[MOST_VECTORS];
    UNROLLED for (size_t i = 0; i <= vectors; i++) sums[i] = _mm512_setzero_si512();
    uint64_t lowest = 0;
    for (size_t digit = 0; digit < digits; digit++) {
        Wide column = (Wide)a[0] * b[digit] + lowest;
        uint64_t multiple = (uint64_t)column * inverse & DIGIT_MASK;
        __m512i factor = _mm512_set1_epi64((int64_t)b[digit]), multiples = _mm512_set1_epi64((int64_t)multiple);
        lowest =
            (uint64_t)((column + (Wide)modulus[0] * multiple) >> DIGIT_BITS) + (modulus[1] * multiple & DIGIT_MASK);
        UNROLLED for (size_t i = 0; i < vectors; i++) {
            __m512i of_a = _mm512_loadu_si512(a + i * LANES), of_modulus = _mm512_loadu_si512(modulus + i * LANES);
            sums[i] = _mm512_madd52lo_epu64(sums[i], of_a, factor);
            if (i == 0) lowest += (uint64_t)_mm_extract_epi64(_mm512_castsi512_si128(sums[0]), 1);
            sums[i] = _mm512_madd52lo_epu64(sums[i], of_modulus, multiples);
            highs[i] = _mm512_madd52hi_epu64(_mm512_madd52hi_epu64(_mm512_setzero_si512(), of_a, factor), of_modulus,
                                             multiples);
        }
        UNROLLED for (size_t i = 0; i < vectors; i++) sums[i] =
            _mm512_add_epi64(_mm512_alignr_epi64(sums[i + 1], sums[i], 1), highs[i]);
    }
    UNROLLED for (size_t i = 0; i < vectors; i++) _mm512_storeu_si512(result + i * LANES, sums[i]);
    result[0] = lowest;
}

// Gives what does not fit.
static IFMA uint64_t join_digits(uint64_t *limbs, size_t count, const uint64_t *digits, size_t digit_count) {
    Wide pending = 0;
    size_t shift = 0, written = 0;
    for (size_t digit = 0; digit < digit_count; digit++, shift += DIGIT_BITS) {
        if (shift >= 64) limbs[written++] = (uint64_t)pending, pending >>= 64, shift -= 64;
        pending += (Wide)digits[digit] << (shift & 63);
    }
    for (; written < count; pending >>= 64) limbs[written++] = (uint64_t)pending;
    return (uint64_t)pending;
}

// The digits span a few more bits than the limbs, so the division is by too much. Shifting `a` makes up for that.
static IFMA void montgomery_by_digits(uint64_t *result, const uint64_t *a, const uint64_t *b, const uint64_t *modulus,
                                      size_t count, size_t digits, uint64_t inverse) {
    _Alignas(64) uint64_t of_a[MOST_DIGITS], of_b[MOST_DIGITS], of_modulus[MOST_DIGITS], sums[MOST_DIGITS];
    size_t vectors = (digits + LANES - 1) / LANES;
    split_digits(of_a, vectors, a, count, digits * DIGIT_BITS - 64 * count);
    split_digits(of_b, vectors, b, count, 0);
    split_digits(of_modulus, vectors, modulus, count, 0);
    switch (vectors) { // a constant count keeps the sums in registers
#define CASE(each) \
    case each: multiply_digits(sums, of_a, of_b, of_modulus, digits, inverse, each); break
        CASE(2);
        CASE(3);
        CASE(4);
        CASE(5);
        CASE(6);
        CASE(7);
        CASE(8);
        CASE(9);
        CASE(MOST_VECTORS);
#undef CASE
    default: UNREACHABLE();
    }
    bring_below(result, join_digits(result, count, sums, digits), modulus, count);
}

void kernel_montgomery(uint64_t *result, const uint64_t *a, const uint64_t *b, const uint64_t *modulus, size_t count,
                       uint64_t inverse) {
    size_t digits = (64 * count + DIGIT_BITS - 1) / DIGIT_BITS;
    if (cpu_features.ifma && digits > LANES && digits <= MOST_DIGITS)
        return montgomery_by_digits(result, a, b, modulus, count, digits, inverse);
    uint64_t product[2 * count];
    memset(product, 0, sizeof product);
    if (a == b)
        kernel_square(product, a, count);
    else
        kernel_multiply(product, a, count, b, count);
    montgomery_reduce(result, product, modulus, count, inverse);
}

F16C float kernel_from_half(int16_t half) { return _mm_cvtss_f32(_mm_cvtph_ps(_mm_cvtsi32_si128(half))); }
F16C int16_t kernel_to_half(float value) {
    return (int16_t)_mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set_ss(value), _MM_FROUND_TO_NEAREST_INT));
}
