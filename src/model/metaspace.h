// Memory for metadata, in the low 2 GB. Each loader has an arena, so that its memory can be given back at once.
// Any thread may allocate, in any state: nothing here reaches a safepoint.
#pragma once

#include "model/class.h"

void metaspace_initialize(void);

// Zeroed, 8-aligned and never null. It lives as long as the loader.
void *metaspace_allocate(Loader *loader, size_t size);
