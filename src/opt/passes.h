// The passes. Each finds a tidy graph, and says whether it may have changed it; see pipeline.c for their order.
#pragma once

#include "opt/emitter.h"

bool pass_simplify(Compilation *compilation);
bool pass_escape(Compilation *compilation);
bool pass_boxes(Compilation *compilation);
bool pass_enum_values(Compilation *compilation);
bool pass_review(Compilation *compilation);
bool pass_unused_arrays(Compilation *compilation);
bool pass_idle_loops(Compilation *compilation);
bool pass_fences(Compilation *compilation);
bool pass_locks(Compilation *compilation);
bool pass_stores(Compilation *compilation);
bool pass_vectors(Compilation *compilation);
bool pass_selects(Compilation *compilation);
bool pass_tables(Compilation *compilation);
bool pass_hoist(Compilation *compilation);
bool pass_flatten(Compilation *compilation);
bool pass_rotate(Compilation *compilation);
bool pass_unswitch(Compilation *compilation);
bool pass_peel(Compilation *compilation);
bool pass_strips(Compilation *compilation);
bool pass_defer(Compilation *compilation);
bool pass_unroll(Compilation *compilation);
bool pass_vectorize(Compilation *compilation);
bool pass_neighbours(Compilation *compilation);
bool pass_wide_stores(Compilation *compilation);
bool pass_sink(Compilation *compilation);
bool pass_lower(Compilation *compilation);
bool pass_groups(Compilation *compilation);
bool pass_barriers(Compilation *compilation);

bool escape_can_describe(const Node *allocation);

// The checkpoint whose state is still good where the node stands, or null.
Node *checkpoint_before(const Node *node);
