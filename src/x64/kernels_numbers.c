// Products of big numbers, a column at a time, so that the running sum stays in three registers.
#include "x64/kernels.h"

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
    unsigned __int128 product = (unsigned __int128)a * b;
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
        unsigned __int128 difference = (unsigned __int128)a[index] - b[index] - borrow;
        a[index] = (uint64_t)difference;
        borrow = difference >> 64;
    }
    return borrow;
}

// The result first holds the multiple of the modulus that clears the low half; each limb is replaced after its last
// use.
void kernel_montgomery_reduce(uint64_t *result, const uint64_t *product, const uint64_t *modulus, size_t count,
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
    while (sum.low || !is_less(result, modulus, count)) sum.low -= subtract(result, modulus, count);
}
