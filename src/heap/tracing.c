#include "heap/tracing.h"

void visit_strong_roots(RootVisitor *visitor, bool young_only) {
    heap_hooks.visit_thread_roots(visitor);
    root_sets_visit(visitor, false, young_only);
    references_visit_pending(visitor);
}
