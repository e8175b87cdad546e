// From bytecode to machine code. `clock` is the thread's CPU time when it was last charged to a phase.
#pragma once

#include "opt/compilation.h"
#include "runtime/installation.h"

void pipeline_run(Compilation *compilation, CompiledMethod *compiled, int64_t *clock); // it may leave a refusal
void pipeline_charge_installation(int64_t *clock);
void pipeline_print_times(void);
