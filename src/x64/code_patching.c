#include "x64/code_patching.h"

#include <string.h>
#include <ucontext.h>

#include "code/site.h"
#include "code/stubs.h"

// Nothing is mapped below this, and no field lies further into an object.
#define NULL_PAGES_END (4 * MEGABYTE)

bool redirect_null_fault(void *context, const void *address) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const uint8_t *pc = (const uint8_t *)registers[REG_RIP];
    const Code *code = code_find(pc);
    if (!code || (uintptr_t)address >= NULL_PAGES_END) return false;
    if (code->kind == CODE_INTERPRETER) {
        registers[REG_RIP] = (greg_t)stubs.interpreter_null_fault;
        return true;
    }
    if (code->kind != CODE_BASELINE && code->kind != CODE_OPTIMIZED) return false;
    // As if the access had been a call.
    registers[REG_RSP] -= (greg_t)sizeof pc;
    *(const uint8_t **)registers[REG_RSP] = pc + 1;
    registers[REG_RIP] =
        (greg_t)(code->kind == CODE_BASELINE ? stubs.runtime[RUNTIME_THROW_NULL_POINTER] : stubs.deoptimize);
    return true;
}

bool skip_raw_access(void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const uint8_t *pc = (const uint8_t *)registers[REG_RIP];
    const Code *code = code_find(pc);
    const Site *site = code && code->kind == CODE_OPTIMIZED ? site_find(code, pc + 1) : NULL;
    if (!site || site->kind != SITE_RAW_ACCESS) return false;
    registers[REG_RIP] = (greg_t)(code->start + site->access_end);
    return true;
}

void patch_return_point(uint8_t *return_point) {
    enum { CALL = 0xe8 };
    int32_t distance = (int32_t)((const uint8_t *)stubs.deoptimize - (return_point + DEOPTIMIZE_PATCH_SIZE));
    return_point[0] = CALL;
    memcpy(return_point + 1, &distance, sizeof distance);
}
