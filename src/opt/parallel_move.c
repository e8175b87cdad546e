#include "opt/parallel_move.h"

static bool same_location(Location a, Location b) { return a.kind == b.kind && a.number == b.number; }

static RegisterSet registers_of(Location location) {
    return location.kind == LOCATION_REGISTER ? register_bit(location.number) : 0;
}

static bool is_read(const Copy *copies, size_t count, Location location) {
    for (size_t index = 0; index < count; index++)
        if (same_location(copies[index].from, location)) return true;
    return false;
}

// Not yet written targets are spare too.
static RegisterSet spare_registers(const Lir *lir, const Copy *copies, size_t count, RegisterSet preserved) {
    for (size_t index = 0; index < count; index++) preserved |= registers_of(copies[index].from);
    return (lir->allocatable[0] | lir->allocatable[1]) & ~preserved;
}

// When no copy can go, what remains is cycles. Setting one source aside turns its cycle into a chain, all of which goes
// before the next cycle is broken.
static void break_cycle(const Lir *lir, Copy *copies, size_t count, RegisterSet spare, CopyEmitter *emit,
                        void *context) {
    Copy aside = {copies[0].variable, copies[0].from, {LOCATION_SCRATCH, 0}};
    RegisterSet fitting = spare & lir->allocatable[variable_bank(aside.variable)];
    if (fitting) aside.to = (Location){LOCATION_REGISTER, (uint32_t)__builtin_ctz(fitting)};
    emit(context, aside, spare);
    for (size_t index = 0; index < count; index++)
        if (same_location(copies[index].from, aside.from)) copies[index].from = aside.to;
}

void parallel_move(const Lir *lir, Copy *copies, size_t count, RegisterSet preserved, CopyEmitter *emit,
                   void *context) {
    for (size_t index = count; index--;) {
        preserved &= ~registers_of(copies[index].to);
        if (!same_location(copies[index].from, copies[index].to)) continue;
        preserved |= registers_of(copies[index].to);
        copies[index] = copies[--count];
    }
    while (count) {
        size_t count_before = count;
        for (size_t index = count; index--;) {
            Copy copy = copies[index];
            if (is_read(copies, count, copy.to)) continue;
            emit(context, copy, spare_registers(lir, copies, count, preserved));
            preserved |= registers_of(copy.to);
            copies[index] = copies[--count];
        }
        if (count == count_before)
            break_cycle(lir, copies, count, spare_registers(lir, copies, count, preserved), emit, context);
    }
}
