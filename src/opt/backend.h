// The back end: from a lowered graph to machine code and its sites.
#pragma once

#include "opt/ir.h"
#include "runtime/installation.h"

// Fills all of `compiled` but the assumptions and the roots, with memory of the graph's arena. False if the method is
// too large. It touches no object, so the thread may be safe.
bool backend_generate(Graph *graph, CompiledMethod *compiled);

// Whether this processor has an instruction for the operation.
bool machine_supports(Operation operation);
