#include "runtime/reserved_stack.h"

#include "runtime/frame.h"

// Both ways from the limit: a marked method that is further above it had that much room of its own.
#define RESERVED_STACK (8 * KILOBYTE)

bool reserved_stack_admits(const Thread *thread, uintptr_t lowest) {
    if (lowest <= thread->overflow_limit - RESERVED_STACK) return false;
    FOR_EACH_ACTIVATION (each, thread) {
        if (each.method->flags & METHOD_RESERVED_STACK) return true;
        if (each.chunk || (uintptr_t)each.frame.sp > thread->overflow_limit + RESERVED_STACK) break;
    }
    return false;
}

bool reserved_stack_admits_call(Thread *thread, uint8_t *caller_sp, const Method *callee) {
    thread->anchor = (Anchor){caller_sp, NULL};
    return reserved_stack_admits(thread, (uintptr_t)caller_sp - callee->frame_size);
}
