// What the process may use: the machine's resources, narrowed by its control group and by the flags.
#pragma once

#include "base/common.h"

size_t os_available_memory(void);
unsigned os_processor_count(void); // at least 1
bool os_is_containerized(void);    // its control group has a limit

// The tightest limits of the process's control group and its ancestors, version 1 or 2. 0 is no limit.
// `root` goes before every path that is read; it is "" except in tests.
size_t cgroup_memory_limit(const char *root);
unsigned cgroup_processor_limit(const char *root);
