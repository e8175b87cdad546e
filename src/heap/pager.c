// Faulting a page in does not change it, so that is safe whatever the region is used for by then.
#include "heap/pager.h"

#include "base/flags.h"
#include "base/log.h"
#include "heap/collector.h"
#include "heap/huge_pages.h"
#include "heap/regions.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/mapping.h"
#include "os/os_thread.h"

#include <malloc.h>

enum { SMALL_HEAP_REGIONS = 24 * MEGABYTE / REGION_SIZE, STACK_SIZE = 64 * KILOBYTE };

enum {
    SLOW_FAULT_TIME = 2 * NANOSECONDS_PER_MILLISECOND,
    SLOW_FAULTS = 3,
    LARGE_HEAP = 128 * MEGABYTE,
    STRETCH_SIZE = 256 * MEGABYTE,
};

static Mutex lock;
static ConditionVariable changed;
static uint8_t *start, *end;           // still to be faulted in
static uint8_t *next_start, *next_end; // and then these
static int64_t idle_at = NO_DEADLINE;
static bool is_started, is_trim_due;

static void give_back(void) {
    mutex_lock(&regions.lock);
    regions_trim(flags.MinHeapSize / REGION_SIZE);
    LOG(GC_SIZING, INFO, "Idle: Resident: %zuK", regions.resident * REGION_SIZE / KILOBYTE);
    mutex_unlock(&regions.lock);
    if (collector->notice_idleness) collector->notice_idleness();
}

// A huge page can cost several times as much as its small ones, when the kernel must compact memory for it or a
// hypervisor must supply it. A large heap then takes its next stretch in small pages, and afterwards lets the kernel
// join them in the background.
static void choose_page_size(const uint8_t *piece_end, int64_t fault_time) {
    static uint8_t *stretch_end;
    static unsigned slow_faults;
    if (piece_end < stretch_end) return;
    if (stretch_end) huge_pages_refuse(REFUSED_FOR_SPEED, NULL, NULL);
    stretch_end = NULL;
    if (fault_time < SLOW_FAULT_TIME || piece_end < regions.base + LARGE_HEAP || ++slow_faults % SLOW_FAULTS) return;
    uint8_t *stretch = (uint8_t *)align_up((uintptr_t)piece_end, OS_HUGE_PAGE_SIZE);
    stretch_end = MINIMUM(stretch + STRETCH_SIZE, region_start(regions.count));
    huge_pages_refuse(REFUSED_FOR_SPEED, stretch, stretch_end);
}

// What has been given back meanwhile must stay so.
static void populate(uint8_t *piece, uint8_t *piece_end) {
    if (!__atomic_load_n(&regions.table[region_index(piece)].resident, __ATOMIC_RELAXED)) return;
    int64_t before = os_thread_cpu_nanoseconds();
    os_touch(piece); // a huge page takes long, and every thread that starts maps a stack
    os_populate(piece, (size_t)(piece_end - piece));
    if (flags.UseTransparentHugePages) choose_page_size(piece_end, os_thread_cpu_nanoseconds() - before);
}

// It works downward. Regions are taken upward, so it and their takers do not fault the same pages.
static void *run(UNUSED void *argument) {
    os_thread_set_name("Heap pager");
    for (mutex_lock(&lock);; mutex_lock(&lock)) {
        while (start == end && next_start == next_end && !is_trim_due && os_monotonic_nanoseconds() < idle_at)
            condition_wait_until(&changed, &lock, idle_at);
        if (is_trim_due) {
            is_trim_due = false;
            mutex_unlock(&lock);
            malloc_trim(0);
            continue;
        }
        if (start == end) start = next_start, end = next_start = next_end;
        uint8_t *piece_end = end;
        if (start < end)
            end = MAXIMUM(start, (uint8_t *)align_down((uintptr_t)end - 1, OS_HUGE_PAGE_SIZE));
        else
            idle_at = NO_DEADLINE;
        uint8_t *piece = end;
        mutex_unlock(&lock);
        if (piece < piece_end)
            populate(piece, piece_end);
        else
            give_back();
    }
    return NULL;
}

static bool start_once(void) {
    mutex_lock(&lock);
    bool is_running = is_started = is_started || os_thread_start(run, NULL, STACK_SIZE) == 0;
    mutex_unlock(&lock);
    return is_running;
}

void pager_trim_c_heap(void) {
    if (!start_once()) return;
    mutex_lock(&lock);
    is_trim_due = true;
    condition_signal(&changed);
    mutex_unlock(&lock);
}

void pager_expect(size_t region_count) {
    static bool is_paging, has_own_processor;
    if (!is_paging) {
        if (MAXIMUM(region_count, regions.resident) < SMALL_HEAP_REGIONS || !start_once()) return;
        is_paging = true;
        has_own_processor = os_processor_count() > 1;
    }
    size_t first = 0, count = has_own_processor ? regions_make_resident(region_count, &first) : 0;
    mutex_lock(&lock);
    if (count) {
        if (next_start == next_end || next_end != region_start(first)) next_start = region_start(first);
        next_end = region_start(first + count);
    }
    if (!region_count) start = end = next_start = next_end = NULL;
    if (count || idle_at == NO_DEADLINE) condition_signal(&changed);
    idle_at = os_monotonic_nanoseconds() + flags.HeapIdleDelay * NANOSECONDS_PER_MILLISECOND;
    mutex_unlock(&lock);
}
