// -XX:+VerifyHeap and -XX:StressCollect.
#pragma once

// Checks every root, every reachable object and every old region, and ends the VM at the first fault. `when` names the
// moment in the report. The world is stopped.
void verify_heap(const char *when);

// Overwrites free memory, so that a stale reference fails at its first use.
void poison_free_regions(void);
