// Generates the stubs that do not depend on the lower tiers' frame: entering Java, calling C, and the method-handle
// primitives.
#pragma once

void machine_initialize(void);
