#include "x64/monitor_stubs.h"

#include "runtime/monitor_layout.h"
#include "x64/sequences.h"

static const Register MONITOR = RCX, SCRATCH = RDX;
#define AT_MONITOR(member) AT_MEMBER(MONITOR, Monitor, member)

static void restore_registers(Assembler *assembler) {
    emit_pop(assembler, SCRATCH);
    emit_pop(assembler, MONITOR);
}

static void restore_and_return(Assembler *assembler) {
    restore_registers(assembler);
    emit_return(assembler);
}

static void add_to(Assembler *assembler, Width width, Operand counter, int32_t amount) {
    emit_arithmetic_immediate(assembler, X64_ADD, width, counter, immediate(amount));
}

static void compare_with(Assembler *assembler, Width width, Operand operand, int32_t value) {
    emit_arithmetic_immediate(assembler, X64_CMP, width, operand, immediate(value));
}

// Saves two registers, finds the monitor, and leaves the flags equal if the thread is its owner.
static void find_monitor(Assembler *assembler, Label *slow) {
    emit_push(assembler, MONITOR);
    emit_push(assembler, SCRATCH);
    emit_move(assembler, BITS_64, RAX, at_thread_argument(0));
    emit_move(assembler, BITS_32, MONITOR, at(RAX, 0));
    _Static_assert((uint64_t)MONITOR_CACHE_SIZE << HEADER_HASH_SHIFT <= UINT32_MAX, "the low half has the index");
    emit_shift(assembler, X64_SHR, BITS_32, in_register(MONITOR), HEADER_HASH_SHIFT);
    emit_arithmetic_immediate(assembler, X64_AND, BITS_32, in_register(MONITOR), immediate(MONITOR_CACHE_SIZE - 1));
    emit_move_wide(assembler, SCRATCH, (uintptr_t)monitor_cache, RELOCATION_EXTERNAL);
    emit_move(assembler, BITS_64, MONITOR, at_indexed(SCRATCH, MONITOR, 3, 0));
    emit_test(assembler, BITS_64, in_register(MONITOR), MONITOR);
    emit_jump(assembler, IF_EQUAL, slow);
    emit_arithmetic(assembler, X64_CMP, BITS_64, RAX, AT_MONITOR(object));
    emit_jump(assembler, IF_NOT_EQUAL, slow);
    emit_move(assembler, BITS_64, SCRATCH, AT_THREAD(lock_owner));
    emit_arithmetic(assembler, X64_CMP, BITS_64, SCRATCH, AT_MONITOR(owner));
}

void emit_quick_monitor_enter(Assembler *assembler) {
    Label slow = {0}, recursive = {0};
    find_monitor(assembler, &slow);
    emit_jump_short(assembler, IF_EQUAL, &recursive);
    emit_move_constant(assembler, RAX, MUTEX_UNLOCKED);
    emit_move_constant(assembler, SCRATCH, MUTEX_LOCKED);
    emit_compare_exchange(assembler, BITS_32, AT_MONITOR(mutex.state), SCRATCH);
    emit_jump_short(assembler, IF_NOT_EQUAL, &slow);
    emit_move(assembler, BITS_64, RAX, AT_THREAD(lock_owner));
    emit_store(assembler, BITS_64, AT_MONITOR(owner), RAX);
    add_to(assembler, BITS_32, AT_THREAD(monitor_count), 1);
    restore_and_return(assembler);

    emit_label(assembler, &recursive);
    add_to(assembler, BITS_64, AT_MONITOR(recursions), 1);
    restore_and_return(assembler);

    emit_label(assembler, &slow);
    restore_registers(assembler);
}

// A rival is counted in `users` before its last try for the mutex, and this reads the count again after unlocking, so
// one sees the other.
static void unlock(Assembler *assembler, bool is_quiet, Label *rival) {
    emit_store_immediate(assembler, BITS_64, AT_MONITOR(owner), immediate(0));
    add_to(assembler, BITS_32, AT_THREAD(monitor_count), -1);
    emit_move_constant(assembler, RAX, MUTEX_UNLOCKED);
    (is_quiet ? emit_store : emit_exchange)(assembler, BITS_32, AT_MONITOR(mutex.state), RAX);
    compare_with(assembler, BITS_32, AT_MONITOR(users), 0);
    emit_jump_short(assembler, IF_NOT_EQUAL, rival);
    restore_and_return(assembler);
}

void emit_quick_monitor_exit(Assembler *assembler, Label *wake_rivals) {
    Label slow = {0}, recursive = {0}, fenced = {0}, rival = {0};
    find_monitor(assembler, &slow);
    emit_jump(assembler, IF_NOT_EQUAL, &slow);
    compare_with(assembler, BITS_64, AT_MONITOR(recursions), 0);
    emit_jump_short(assembler, IF_NOT_EQUAL, &recursive);
    compare_with(assembler, BITS_32, AT_MONITOR(users), 0);
    emit_jump(assembler, IF_NOT_EQUAL, &slow);
    compare_with(assembler, BITS_8, AT_MONITOR(is_quiet), 0);
    emit_jump_short(assembler, IF_EQUAL, &fenced);
    unlock(assembler, true, &rival);

    emit_label(assembler, &fenced);
    add_to(assembler, BITS_32, AT_MONITOR(fenced_exits), 1);
    compare_with(assembler, BITS_32, AT_MONITOR(fenced_exits), EXITS_BEFORE_QUIET);
    emit_jump_short(assembler, IF_ABOVE_EQUAL, &slow);
    unlock(assembler, false, &rival);

    emit_label(assembler, &recursive);
    add_to(assembler, BITS_64, AT_MONITOR(recursions), -1);
    restore_and_return(assembler);

    emit_label(assembler, &rival);
    emit_store(assembler, BITS_64, at_thread_argument(0), MONITOR);
    restore_registers(assembler);
    emit_jump(assembler, ALWAYS, wake_rivals);

    emit_label(assembler, &slow);
    restore_registers(assembler);
}
