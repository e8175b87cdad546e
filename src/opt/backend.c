#include "opt/backend.h"

#include "base/flags.h"
#include "opt/x64_instruction.h"

bool backend_generate(Graph *graph, CompiledMethod *compiled) {
    Lir lir = lir_make(graph);
    x64_select(&lir);
    if (lir.has_bundles || flags.StressLargeMethods || !next_use_analyze(&lir, true)) {
        variables_settle(&lir);
        next_use_analyze(&lir, false);
    }
    registers_allocate(&lir);
    spills_place(&lir);
    blocks_lay_out(&lir);
    compiled->method = graph->method;
    compiled->entry_bci = graph->entry_bci;
    return x64_emit(&lir, compiled);
}
