// Random parallel moves, carried out on a model of registers and slots.
// folders: base opt/parallel_move.c
#include "opt/parallel_move.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { PLACES = 5, ROUNDS = 20000, CLOBBERED = -1 }; // that many registers, and that many slots

typedef struct Machine {
    int cells[LOCATION_SCRATCH + 1][PLACES];
} Machine;

static Location location_numbered(unsigned number) {
    return (Location){number < PLACES ? LOCATION_REGISTER : LOCATION_SLOT, number % PLACES};
}

static int *cell(Machine *machine, Location location) { return &machine->cells[location.kind][location.number]; }

// It uses up every spare register, as an emitter may.
static void carry_out(void *context, Copy copy, RegisterSet spare) {
    Machine *machine = context;
    int value = *cell(machine, copy.from);
    FOR_EACH_REGISTER(number, spare) { machine->cells[LOCATION_REGISTER][number] = CLOBBERED; }
    *cell(machine, copy.to) = value;
}

static void targets_get_their_sources_and_the_rest_is_kept(UNUSED void **state) {
    const Lir lir = {.allocatable = {(1 << PLACES) - 1}};
    const Variable variable = {.kind = KIND_LONG};
    unsigned seed = 1;
    for (unsigned round = 0; round < ROUNDS; round++) {
        Machine machine = {0};
        Copy copies[2 * PLACES];
        int expected[2 * PLACES];
        size_t count = 0;
        RegisterSet preserved = (RegisterSet)rand_r(&seed);
        for (unsigned target = 0; target < 2 * PLACES; target++) {
            *cell(&machine, location_numbered(target)) = (int)target;
            expected[target] = target >= PLACES || (preserved & register_bit(target)) ? (int)target : CLOBBERED;
            if (rand_r(&seed) % 4 == 0) continue;
            expected[target] = rand_r(&seed) % (2 * PLACES);
            copies[count++] =
                (Copy){&variable, location_numbered((unsigned)expected[target]), location_numbered(target)};
        }
        parallel_move(&lir, copies, count, preserved, carry_out, &machine);
        for (unsigned target = 0; target < 2 * PLACES; target++)
            if (expected[target] != CLOBBERED)
                assert_int_equal(*cell(&machine, location_numbered(target)), expected[target]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(targets_get_their_sources_and_the_rest_is_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
