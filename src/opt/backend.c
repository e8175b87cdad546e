#include "opt/backend.h"

#include "opt/x64_instruction.h"

bool backend_generate(Graph *graph, CompiledMethod *compiled) {
    Lir lir = lir_make(graph);
    x64_select(&lir);
    next_use_analyze(&lir);
    registers_allocate(&lir);
    spills_place(&lir);
    blocks_lay_out(&lir);
    compiled->method = graph->method;
    compiled->entry_bci = graph->entry_bci;
    return x64_emit(&lir, compiled);
}
