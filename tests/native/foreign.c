// The functions that Foreign.java calls. Each `through_*` passes its arguments on to a function pointer.
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct {
    long a, b;
} Longs;
typedef struct {
    double a, b;
} Doubles;
typedef struct {
    long a;
    double b;
} LongDouble;
typedef struct {
    double a;
    long b;
} DoubleLong;
typedef struct {
    long a, b, c;
} Large;

#define THROUGH(name, Type) \
    Type through_##name(Type (*function)(Type), Type value) { return function(value); }
THROUGH(bool, bool)
THROUGH(byte, signed char)
THROUGH(short, short)
THROUGH(float, float)
THROUGH(double, double)
THROUGH(longs, Longs)
THROUGH(doubles, Doubles)
THROUGH(long_double, LongDouble)
THROUGH(double_long, DoubleLong)
THROUGH(large, Large)

#define PAIR(n) long i##n, double d##n
#define PAIRS PAIR(0), PAIR(1), PAIR(2), PAIR(3), PAIR(4), PAIR(5), PAIR(6), PAIR(7), PAIR(8), PAIR(9)
double through_stack(double (*function)(PAIRS), PAIRS) {
    return function(i9, d9, i8, d8, i7, d7, i6, d6, i5, d5, i4, d4, i3, d3, i2, d2, i1, d1, i0, d0);
}

Longs fail_with(int code) {
    errno = code;
    return (Longs){code, -code};
}

void on_new_thread(void *(*function)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, function, NULL);
    pthread_join(thread, NULL);
}
