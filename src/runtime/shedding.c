#include "runtime/shedding.h"

#include "base/flags.h"
#include "base/log.h"
#include "heap/ceiling.h"
#include "heap/references.h"
#include "model/members.h"
#include "model/well_known.h"
#include "os/clock.h"
#include "os/footprint.h"
#include "os/os_thread.h"
#include "runtime/installation.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

#include <malloc.h>

enum { QUIET_NAPS = 3, MOST_NAPS = 500 };

static bool is_processing_references(void) {
    const Class *class = known_classes[KNOWN_REFERENCE];
    const Field *active = class_declared_field(class, SYMBOL("processPendingActive"), SYMBOL("Z"));
    return references_have_pending() || (active && FIELD(_Atomic bool, *class->mirror, active->offset));
}

// The cleaners may need a lock that the caller holds, so the wait is bounded.
void await_cleaners(Thread *thread) {
    size_t before = memory_allocated(MEMORY_UNSAFE);
    for (unsigned naps = 0, quiet = 0; before >= MEGABYTE && quiet < QUIET_NAPS && naps < MOST_NAPS; naps++) {
        thread_enter_safe(thread);
        os_thread_sleep(NANOSECONDS_PER_MILLISECOND);
        thread_leave_safe(thread);
        size_t now = memory_allocated(MEMORY_UNSAFE);
        quiet = now < before || is_processing_references() ? 0 : quiet + 1;
        before = now;
    }
    malloc_trim(0);
}

static void collect_keeping_soft(void) { heap_collect_for_budget(false); }
static void collect_clearing_soft(void) { heap_collect_for_budget(true); }

// Code is idle if it has not run since the last time, which must be a while ago to mean anything.
static void evict_now_and_then(Thread *thread) {
    static _Atomic int64_t due;
    int64_t now = os_monotonic_nanoseconds();
    if (!flags.UseCodeCacheFlushing || now < due) return;
    due = now + 5 * NANOSECONDS_PER_SECOND;
    evict_idle_code(thread);
}

void shed_memory(Thread *thread, Shedding shedding) {
    size_t before = log_enabled(LOG_BUDGET, LOG_INFO) ? os_footprint().resident : 0;
    evict_now_and_then(thread);
    if (shedding >= SHED_GARBAGE) {
        unloading_collect(thread, shedding == SHED_GARBAGE ? collect_keeping_soft : collect_clearing_soft);
        heap_give_back();
        await_cleaners(thread);
    } else {
        malloc_trim(0);
    }
    if (flags.MaxProcessMemory) os_drop_lasting_files(); // a control group takes those back by itself
    LOG(BUDGET, INFO, "Shed %s: %zuK->%zuK", (const char *[]){"slack", "garbage", "soft references"}[shedding],
        before / KILOBYTE, os_footprint().resident / KILOBYTE);
}
