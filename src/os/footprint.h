// The process's memory as the kernel counts it. Any thread may call these.
#pragma once

#include "base/common.h"

typedef struct Footprint {
    size_t resident;
    size_t unreclaimable; // what a control group cannot take back: private memory, resident or in swap
    size_t shared;        // it cannot take that back either, but another group may be paying for it
    size_t swapped;
    size_t of_files; // the part of `resident`
} Footprint;
Footprint os_footprint(void); // all zero without /proc

// Names a read-only mapping of a file that is never unmapped. The second call takes the pages of all those out of the
// process. They stay in the kernel's cache, and come back when they are read.
void os_note_lasting_file(const void *start, size_t size);
void os_drop_lasting_files(void);
size_t os_dropped_size(const Footprint *now); // an estimate of the pages that have not come back yet
