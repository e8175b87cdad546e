// For the tests of what threads share. cmocka's assertions belong to the main thread, so the others use CHECK.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/common.h"
#include <pthread.h>

enum { CROWD = 4 };

typedef struct Crowd {
    void (*work)(unsigned member);
    _Atomic unsigned arrived;
    pthread_barrier_t start;
} Crowd;

static inline void *run_member(void *argument) {
    Crowd *crowd = argument;
    unsigned member = crowd->arrived++;
    pthread_barrier_wait(&crowd->start);
    crowd->work(member);
    return NULL;
}

// Runs `work` on CROWD threads at once, each with its own number.
static inline void run_crowd(void (*work)(unsigned member)) {
    Crowd crowd = {.work = work};
    pthread_t threads[CROWD];
    pthread_barrier_init(&crowd.start, NULL, CROWD);
    for (unsigned i = 0; i < CROWD; i++) assert_int_equal(pthread_create(&threads[i], NULL, run_member, &crowd), 0);
    for (unsigned i = 0; i < CROWD; i++) pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&crowd.start);
}
