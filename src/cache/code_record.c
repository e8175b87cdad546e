// What the writer and the reader of code records share.
#include "cache/code_record.h"

#include "code/stubs.h"
#include "x64/machine_stubs.h"

enum {
    RUNTIME_STUB_COUNT = sizeof(Stubs) / sizeof(void *),
    STUB_COUNT = RUNTIME_STUB_COUNT + sizeof(MachineStubs) / sizeof(void *)
};

// Both structures hold nothing but addresses.
const void *stub_with_number(Number number) {
    return number < RUNTIME_STUB_COUNT ? ((const void *const *)&stubs)[number]
                                       : ((const void *const *)&machine_stubs)[number - RUNTIME_STUB_COUNT];
}

Number stub_number(const void *stub) {
    for (Number number = 0; number < STUB_COUNT; number++)
        if (stub_with_number(number) == stub) return number;
    return NO_NUMBER;
}

// NOLINTNEXTLINE: the linker's names
extern const char __ehdr_start[] __attribute__((visibility("hidden"))), _end[] __attribute__((visibility("hidden")));

uintptr_t library_start(void) { return (uintptr_t)__ehdr_start; }
bool library_contains(uintptr_t address) { return address >= library_start() && address < (uintptr_t)_end; }
