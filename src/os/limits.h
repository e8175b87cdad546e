// What the process may use: the machine's resources, narrowed by its control group and by the flags.
#pragma once

#include "base/text.h"

size_t os_available_memory(void);
size_t os_address_space_limit(void); // `ulimit -v`; SIZE_MAX if there is none
unsigned os_processor_count(void);   // at least 1
bool os_is_multiprocessor(void);     // when first asked
bool os_is_containerized(void);      // its control group has a limit

typedef struct GroupMemory {
    size_t fatal_size; // at which the kernel is sure to kill the process: the limit and the swap. 0 is no limit.
    bool is_pressed;   // the group or an ancestor is near its limit, with memory that the kernel cannot simply drop
} GroupMemory;
bool os_group_limits_memory(void);   // when the VM started
GroupMemory os_group_memory(void);   // now
size_t os_group_shared_memory(void); // that the group is charged for; SIZE_MAX if it does not say

// The number after `key` in the line that starts with it, as in /proc/meminfo; or 0.
size_t listed_number(const Text *list, const char *key);

// The tightest limits of the process's control group and its ancestors, version 1 or 2. 0 is no limit.
// `root` goes before every path that is read; it is "" except in tests.
size_t cgroup_memory_limit(const char *root);
unsigned cgroup_processor_limit(const char *root);
GroupMemory cgroup_memory(const char *root);
