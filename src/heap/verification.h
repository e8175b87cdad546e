// -XX:+VerifyHeap and -XX:StressCollect.
#pragma once

#include "model/object.h"

// Checks every root, every reachable object and every old region, and ends the VM at the first fault. `when` names the
// moment in the report. The world is stopped.
void verify_heap(const char *when);
// The same without the old regions, for a collector that has its own record of them. `fault` gives null or a complaint.
void verify_reachable_objects(const char *when, const char *(*fault)(const Object *object));

// Overwrites free memory, so that a stale reference fails at its first use.
void poison_free_regions(void);
void poison_memory(void *start, size_t size);
