// The budget of the whole process: -XX:MaxProcessMemory, and the point at which the kernel would kill it.
//
// Whatever is not the Java heap is measured, and the heap's ceiling is the rest, less a margin. A thread that is about
// to take memory for the program asks first. The VM's own needs and native libraries are never refused: they come out
// of the margin until the ceiling has followed. With no limit in force, it has no thread.
#pragma once

#include "base/memory.h"
#include "os/clock.h"
#include "runtime/thread.h"

const char *budget_initialize(void); // before any Thread exists; null, or why the VM cannot start
void budget_start_watching(void);    // once the VM can collect

// A control group may get its first limit at any time. Gives the time of the next look.
int64_t budget_look_for_limit(Thread *thread);
#define BUDGET_LOOK_PERIOD NANOSECONDS_PER_SECOND

static inline bool budget_is_in_force(void) {
    return UNLIKELY(atomic_load_explicit(&memory_watch.alarm, memory_order_relaxed) != NULL);
}

typedef struct BudgetLimits {
    size_t resident; // -XX:MaxProcessMemory
    size_t group;    // of the control group, with its swap
} BudgetLimits;
BudgetLimits budget_limits(void); // 0 is none

// The rest are for running threads, and may collect.

// Whether `bytes` more fit outside the heap, after all has been tried to make room. The caller then takes them, and
// counts them in base/memory.h.
bool budget_admit_slowly(Thread *thread, size_t bytes);
static inline bool budget_admit(Thread *thread, size_t bytes) {
    if (!budget_is_in_force()) return true;
    ptrdiff_t allowance = atomic_load_explicit(&memory_watch.allowance, memory_order_relaxed);
    return (allowance >= 0 && bytes <= (size_t)allowance) || budget_admit_slowly(thread, bytes);
}

// For the VM's own work, which neither collects nor is a safepoint. The first is whether `bytes` fit as things are. The
// second announces that pages of mapped files are about to be read, which nothing else counts.
bool budget_has_room(size_t bytes);
void budget_expect_file_pages(size_t bytes);

void budget_measure_afresh(void);                    // what has just been counted is not about to be touched
bool budget_widen_heap(Thread *thread, size_t size); // the heap has refused; true if it now has more room
void budget_note_heap_error(Thread *thread);         // it has refused for good, and needs room to handle the error
bool budget_is_short(void);                          // work that can wait should; no safepoint

// A stack is paid for in steps. The first and the last are no safepoints. The second is for a poll, and throws
// OutOfMemoryError only on entry to a method.
void budget_open_stack(Thread *thread);
void budget_extend_stack(Thread *thread);
void budget_close_stack(Thread *thread);
