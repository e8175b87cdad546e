// Names for generated code in `perf` (-XX:+PerfMap) and in `gdb` (-XX:+GdbNames).
#pragma once

// Comes after the flags are parsed and before any code is published.
void code_names_initialize(void);
