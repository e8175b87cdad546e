// A frame that is complete has an aligned stack pointer. In a prologue or an epilogue it is not
// aligned, and points at the return address. A slow path may move it further, so the frames that this guess leads to
// are checked, before the walker gets them.
#include "recorder/interruption.h"

#include "base/flags.h"
#include "code/site.h"
#include "model/metaspace.h"
#include "model/well_known.h"
#include "runtime/safepoint.h"

#include <ucontext.h>

enum { FRAME_ALIGNMENT = 16, LARGEST_LEAF_FRAMES = 4 * KILOBYTE };

static const LowerSite *baseline_site_from(const Code *code, const uint8_t *pc) {
    const LowerSite *site = code->baseline.sites, *end = site + code->baseline.site_count;
    while (site < end && code->start + site->offset < pc) site++;
    return site < end ? site : NULL;
}

static uint32_t lower_frame_size_at(const uint8_t *sp) {
    const Method *method = from_low(((const LowerFrame *)sp)->method);
    if ((uintptr_t)method % _Alignof(Method) || !metaspace_contains(method, sizeof *method)) return 0;
    return method->frame_size == lower_frame_size(method->max_locals, method->max_stack) ? method->frame_size : 0;
}

// Of the frame that returns to `pc`; 0 if there can be no such frame.
static uint32_t frame_size_at(const uint8_t *sp, const uint8_t *pc) {
    const Code *code = code_find(pc - 1);
    if (!code || code->kind == CODE_STUB) return 0;
    if (code->kind == CODE_OPTIMIZED) {
        const Site *site = site_find(code, pc);
        return site && site_is_return_point(site) ? code->frame_size : 0;
    }
    if (code->kind != CODE_BASELINE) return lower_frame_size_at(sp);
    const LowerSite *site = baseline_site_from(code, pc);
    return site && code->start + site->offset == pc ? code->frame_size : 0;
}

static bool is_run_of_frames(const Thread *thread, const uint8_t *sp) {
    uint32_t unchecked = recorded_stack_depth + 2; // the walker looks that far
    for (uint32_t size; sp + sizeof(LowerFrame) <= thread->stack_end; sp += size + sizeof(void *)) {
        const uint8_t *pc = ((const uint8_t *const *)sp)[-1];
        if (pc == stubs.enter_java_return || !unchecked--) return true;
        if (!(size = frame_size_at(sp, pc))) return false;
    }
    return false;
}

static void add_interrupted_frame(RecordedStack *stack, const Code *code, const uint8_t *pc, bool is_complete) {
    const Position *position = is_complete && code->kind == CODE_OPTIMIZED ? position_near(code, pc) : NULL;
    const LowerSite *site = is_complete && code->kind == CODE_BASELINE ? baseline_site_from(code, pc) : NULL;
    if (!position) stack_add(stack, code->method, site ? site->bci : 0, FRAME_COMPILED);
    for (; position; position = position_caller(code, position))
        stack_add(stack, from_low(position->method), position->bci,
                  position->caller == NO_POSITION ? FRAME_COMPILED : FRAME_INLINED);
}

static bool capture(Thread *thread, const Code *code, const uint8_t *pc, uint8_t *sp, RecordedStack *stack) {
    bool is_aligned = (uintptr_t)sp % FRAME_ALIGNMENT == 0;
    uint8_t *caller = sp + (is_aligned ? code->frame_size : 0) + sizeof(void *);
    if (!is_run_of_frames(thread, caller)) return false;

    stack_clear(stack);
    add_interrupted_frame(stack, code, pc, is_aligned || !code->frame_size);
    Anchor anchor = thread->anchor;
    thread->anchor = (Anchor){.sp = caller};
    stack_add_from(stack, activation_first(thread));
    thread->anchor = anchor;
    return true;
}

static uint8_t *register_of(const void *context, int number) {
    return (uint8_t *)((const ucontext_t *)context)->uc_mcontext.gregs[number];
}

bool interruption_capture(Thread *thread, const void *context, RecordedStack *stack) {
    const uint8_t *pc = register_of(context, REG_RIP);
    const Code *code = code_find(pc);
    return code && (code->kind == CODE_BASELINE || code->kind == CODE_OPTIMIZED) &&
           capture(thread, code, pc, register_of(context, REG_RSP), stack);
}

// Those that freeze or thaw frames may have the stack in pieces.
static bool capture_builtin(Thread *thread, RecordedStack *stack) {
    if (!is_run_of_frames(thread, thread->anchor.sp)) return false;
    const Method *method = from_low(((const LowerFrame *)thread->anchor.sp)->method);
    if (method->holder == known_classes[KNOWN_CONTINUATION] || symbol_equals(method->name, "wait0")) return false;
    stack_add_from(stack, activation_first(thread));
    return true;
}

// The nearest return address in generated code shows who called C. That of a leaf call is no site. Frozen frames are
// reached through load barriers, and the thread may be inside one.
bool interruption_capture_from_c(Thread *thread, const void *context, RecordedStack *stack) {
    if (code_find(register_of(context, REG_RIP)) || world_is_stopped_by(thread) ||
        (thread->continuation && flags.UseZGC))
        return false;
    uint8_t *sp = (uint8_t *)align_up((uintptr_t)register_of(context, REG_RSP) + sizeof(void *), FRAME_ALIGNMENT);
    uint8_t *end = MINIMUM(sp + LARGEST_LEAF_FRAMES, thread->stack_end);
    if (thread->java_entry) end = MINIMUM(end, (uint8_t *)thread->java_entry);
    for (; sp < end; sp += FRAME_ALIGNMENT) {
        const uint8_t *pc = ((const uint8_t **)sp)[-1];
        const Code *code = code_find(pc);
        if (sp == thread->anchor.sp && code && frame_size_at(sp, pc))
            return code->kind == CODE_BUILTIN && capture_builtin(thread, stack);
        if (code && code->kind == CODE_OPTIMIZED && !site_find(code, pc) && capture(thread, code, pc - 1, sp, stack))
            return true;
    }
    return false;
}

// The instruction overwrites this register with the address of the next one.
bool interruption_is_in_kernel(const void *context) {
    enum { SYSTEM_CALL_SIZE = 2 };
    ptrdiff_t distance = register_of(context, REG_RCX) - register_of(context, REG_RIP);
    return distance == 0 || distance == SYSTEM_CALL_SIZE; // the second if it is to be restarted
}
