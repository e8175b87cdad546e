// The optimising compiler, as the rest of the VM sees it.
#pragma once

// Fills optimizer_hooks, unless the flags rule the optimiser out. Its thread starts with the first request.
void optimizer_initialize(void);
