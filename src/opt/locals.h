// The locals of a frame, in the parser and in states. Most frames have a value for each. A frame with many has that
// only for the first few, and then one *bundle* for the rest: a tree of LOCALS nodes. Nothing changes a bundle's shape,
// so states share all that is the same in them, and a state costs what has changed since the last.
#pragma once

#include "base/flags.h"
#include "classfile/liveness.h"
#include "opt/graph.h"

enum { MOST_UNBUNDLED_LOCALS = 64, DIRECT_LOCALS = 8 };

static inline unsigned direct_local_count(unsigned max_locals) {
    if (max_locals > MOST_UNBUNDLED_LOCALS) return DIRECT_LOCALS;
    return flags.StressLargeMethods ? 0 : max_locals;
}
// The values that stand for the locals.
static inline unsigned locals_width(unsigned max_locals) {
    unsigned direct = direct_local_count(max_locals);
    return direct + (direct < max_locals);
}

// A bundle without a live local is null, as is a dead local.
Node *bundle_part(const Node *bundle, unsigned index);
Node *bundle_of_parts(Graph *graph, unsigned shift, Node *const *parts); // BUNDLE_PARTS of them
Node *bundle_get(const Node *bundle, unsigned local);
Node *bundle_with(Graph *graph, Node *bundle, unsigned max_locals, unsigned local, Node *value);
Node *bundle_of_live(Graph *graph, Node *bundle, LiveLocals live);
