#include "heap/tracing.h"

void visit_strong_roots(RootVisitor *visitor, bool young_only, unsigned worker, _Atomic size_t *claims) {
    heap_hooks.visit_thread_roots(visitor, claims);
    if (worker) return;
    root_sets_visit(visitor, false, young_only);
    references_visit_pending(visitor);
}
