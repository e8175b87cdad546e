// The system properties that the VM supplies, while the options are parsed.
#pragma once

#include "base/common.h"

// Both strings must stay valid. A later value replaces an earlier one.
void property_set(const char *name, const char *value);

void properties_set_defaults(void); // before the options, which may replace them; finds java.home
void properties_finish(void);       // after the options: those that describe the VM or repeat a flag
