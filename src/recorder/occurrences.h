// The events that the runtime and the heap report as they happen. periodic.h has those that are asked for.
#pragma once

#include "base/flags.h"
#include "heap/pause.h"
#include "runtime/recording.h"

void occurrences_fill_hooks(RecorderHooks *hooks);
void occurrences_collected(const CollectionRecord *record, uint64_t number, CollectionPart part, const char *title);

static inline bool explicit_collections_are_concurrent(void) {
    return flags.UseZGC || (flags.UseG1GC && flags.ExplicitGCInvokesConcurrent);
}
