#include "heap/tracing.h"

#include "base/memory.h"

WorkStack work_stack_grown(WorkStack stack) {
    size_t count = (size_t)(stack.top - stack.base), capacity = MAXIMUM(2 * count, 1024);
    void **base = memory_reallocate(MEMORY_COLLECTOR, stack.base, capacity * sizeof *base);
    return (WorkStack){base, base + count, base + capacity};
}

void work_stack_free(WorkStack *stack) {
    memory_free(MEMORY_COLLECTOR, stack->base);
    *stack = (WorkStack){0};
}

void visit_strong_roots(RootVisitor *visitor, bool young_only) {
    heap_hooks.visit_thread_roots(visitor);
    root_sets_visit(visitor, false, young_only);
    references_visit_pending(visitor);
}
