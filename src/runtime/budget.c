// A review measures the process, and divides what the limits leave between the heap's ceiling and an allowance for
// growth elsewhere. There is a review whenever the allowance is used up, and at intervals for what the VM does not
// count.
#include "runtime/budget.h"

#include "base/flags.h"
#include "base/log.h"
#include "heap/ceiling.h"
#include "heap/heap.h"
#include "os/clock.h"
#include "os/footprint.h"
#include "os/limits.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/safepoint.h"
#include "runtime/shedding.h"

#include <malloc.h>
#include <stdlib.h>

#define MILLISECONDS(count) ((int64_t)(count) * NANOSECONDS_PER_MILLISECOND)

enum {
    SMALLEST_BUDGET = 32 * MEGABYTE,
    LEAST_MARGIN = 6 * MEGABYTE, // for a compilation, a huge page, the pages of files, and a report
    MARGIN_SHARE = 64,
    RETURNING_SHARE = 4, // of the dropped pages of files, which counts as resident
    LEAST_ALLOWANCE = 512 * KILOBYTE,
    LEAST_WORKING_ROOM = MEGABYTE, // that the heap keeps beyond its objects when another area asks
    GRACE = MEGABYTE,              // of the margin, lent after a refusal so that the error can be handled
    STACK_STEP = 32 * KILOBYTE,
    STACK_SIZE = 256 * KILOBYTE,
};

static _Atomic size_t group_limit;
static _Atomic size_t group_shared = SIZE_MAX; // shared memory counts only as far as the group is charged for it
static _Atomic uint32_t alarms;                // a futex
static _Atomic bool is_short;
static SafeLock shedding_lock;

// Memory that was admitted may not have been touched yet, so a measurement that leaves more room than an earlier one
// is not believed until that one is old.
#define DISBELIEF MILLISECONDS(250)

static Mutex lock;
static struct {
    ptrdiff_t least, earlier_least; // in this period and in the one before
    int64_t since;
} rooms = {PTRDIFF_MAX, PTRDIFF_MAX, 0};
static ptrdiff_t graceful_room; // what the heap should have while an error is handled; otherwise 0
// The first of those in a run of errors. The heap has it even if a collector's tables have since taken its room, so
// that the error can be printed. Later errors do not raise it, and no other area gains by it.
static ptrdiff_t least_ceiling;
static _Atomic ptrdiff_t heap_room, ceiling; // the second is lower by the allowance
static _Atomic size_t dropped;               // the other dropped pages
static _Atomic bool is_exposed;              // to more of those than the ceiling leaves room for
static struct {
    size_t size;
    int64_t until;
} refused_object;
static _Atomic ptrdiff_t claimed; // taken off the room for the holder of the shedding lock

BudgetLimits budget_limits(void) { return (BudgetLimits){flags.MaxProcessMemory, group_limit}; }
bool budget_is_short(void) { return is_short; }

static ptrdiff_t counted_outside_heap(void) {
    size_t total = 0;
    for (MemoryCategory each = 0; each < MEMORY_CATEGORY_COUNT; each++)
        if (each != MEMORY_JAVA_HEAP) total += memory_used(each);
    return (ptrdiff_t)total;
}

static ptrdiff_t room_under(size_t limit, size_t used, size_t used_by_heap) {
    limit = limit ? MINIMUM(limit, (size_t)PTRDIFF_MAX / 2) : PTRDIFF_MAX / 2;
    return (ptrdiff_t)(limit - limit / MARGIN_SHARE) - LEAST_MARGIN - (ptrdiff_t)(used - MINIMUM(used, used_by_heap));
}

// The room for the heap and for all else that the VM counts. It stays as it was while the process can open no file.
static void measure_room(size_t promised, size_t untouched, void *room) {
    static ptrdiff_t last_room;
    Footprint process = os_footprint();
    *(ptrdiff_t *)room = last_room;
    if (!process.resident) return;
    size_t absent = os_dropped_size(&process), expected = absent / RETURNING_SHARE;
    dropped = absent - expected;
    size_t charged = process.unreclaimable + MINIMUM(process.shared, group_shared);
    size_t present = promised - untouched;
    ptrdiff_t resident = room_under(flags.MaxProcessMemory, process.resident + expected, present);
    ptrdiff_t in_group = room_under(group_limit, charged, present + MINIMUM(untouched, process.swapped));
    *(ptrdiff_t *)room = last_room = MINIMUM(resident, in_group) + counted_outside_heap();
}

static ptrdiff_t believed(ptrdiff_t room, bool is_settled) {
    int64_t now = os_monotonic_nanoseconds();
    if (is_settled || now - rooms.since > DISBELIEF) {
        rooms.earlier_least = is_settled ? room : rooms.least;
        rooms.least = room;
        rooms.since = now;
    }
    rooms.least = MINIMUM(rooms.least, room);
    return MINIMUM(rooms.least, rooms.earlier_least);
}

// Measuring the heap's pages takes time in proportion to its size, and is needless while the heap could be counted
// twice and still have its maximum.
static ptrdiff_t room_for_heap(size_t wanted, bool is_settled) {
    ptrdiff_t room;
    measure_room(0, 0, &room);
    if (room - counted_outside_heap() < (ptrdiff_t)(heap_footprint_of(heap_maximum()) / 4 * 5 + wanted))
        heap_hold_still(measure_room, &room);
    room = believed(room, is_settled) - counted_outside_heap();
    return graceful_room ? room + MINIMUM(MAXIMUM(graceful_room - room, GRACE), 2 * GRACE) : room;
}

static size_t working_room_for(size_t objects, bool is_settled) {
    return (LEAST_WORKING_ROOM + objects / 64) * (is_settled ? 2 : 1);
}

// Dropped pages come back unasked, and faster than the watcher looks. So they keep their room, as far as the heap can
// do without it: up to half of what its live objects leave.
static ptrdiff_t room_for_dropped_pages(ptrdiff_t room, size_t live) {
    if (os_monotonic_nanoseconds() < refused_object.until) live += refused_object.size;
    ptrdiff_t spare = room - (ptrdiff_t)heap_footprint_of(live + working_room_for(live, true)) - 2 * GRACE;
    is_exposed = dropped && spare / 2 < (ptrdiff_t)dropped;
    return MINIMUM(MAXIMUM(spare / 2, 0), (ptrdiff_t)dropped);
}

// Whether `wanted` fits beside the heap's objects. If so, the ceiling makes way for it. A review is settled when all
// has been given back that can be; it then demands more room, so that the next collection does not come at once.
static bool review(size_t wanted, bool is_settled) {
    mutex_lock(&lock);
    ptrdiff_t room = room_for_heap(wanted, is_settled) - LEAST_ALLOWANCE - claimed;
    heap_room = room;
    size_t objects = heap_occupied(), working_room = working_room_for(objects, is_settled);
    ptrdiff_t spare = room - (ptrdiff_t)heap_footprint_of(objects + working_room);
    bool fits = spare >= (ptrdiff_t)wanted;
    if (fits) room -= (ptrdiff_t)wanted;
    ptrdiff_t usable = room - room_for_dropped_pages(room, is_settled ? objects : heap_live());
    ptrdiff_t extra = MAXIMUM(usable - (ptrdiff_t)(heap_footprint() + working_room), 0) / 8;
    least_ceiling = MINIMUM(least_ceiling, (ptrdiff_t)heap_footprint_of(objects) + LEAST_ALLOWANCE + GRACE);
    if (least_ceiling > room + LEAST_MARGIN - 2 * GRACE + room / MARGIN_SHARE) least_ceiling = 0; // past the margin
    ceiling = least_ceiling ? MAXIMUM(usable - extra, least_ceiling) : usable - extra;
    heap_set_ceiling((size_t)MAXIMUM(ceiling, 0));
    fits &= (ptrdiff_t)heap_footprint() <= room;
    if (flags.MaxProcessMemory && (ptrdiff_t)heap_footprint() > room + GRACE) os_drop_lasting_files();
    is_short = spare < 0;
    if (spare > 4 * GRACE) graceful_room = least_ceiling = 0;
    memory_watch.granted = LEAST_ALLOWANCE + extra;
    memory_watch.allowance = is_short ? -1 : memory_watch.granted + (fits ? (ptrdiff_t)wanted : 0);
    LOG(BUDGET, DEBUG, "Wanted: %zuK Heap: %zuK Ceiling: %tdK Spare: %tdK", wanted / KILOBYTE,
        heap_footprint() / KILOBYTE, ceiling / (ptrdiff_t)KILOBYTE, spare / (ptrdiff_t)KILOBYTE);
    mutex_unlock(&lock);
    return fits;
}

static void grant_grace(void) {
    mutex_lock(&lock);
    graceful_room = (ptrdiff_t)heap_footprint_of(heap_occupied()) + LEAST_ALLOWANCE + GRACE;
    if (!least_ceiling) least_ceiling = graceful_room;
    mutex_unlock(&lock);
    review(0, false);
}

// Other threads may fill the heap with garbage as fast as it is collected. If the bytes fit beside what survived, the
// ceiling is held down until the heap is under it.
static bool claim_from_heap(Thread *thread, size_t bytes, size_t survivors) {
    enum { MOST_COLLECTIONS = 3 };
    size_t working_room = 2 * working_room_for(survivors, true); // ample, as `survivors` is only a lower bound
    if ((ptrdiff_t)(heap_footprint_of(survivors + working_room) + bytes) > heap_room) return false;
    claimed = (ptrdiff_t)bytes;
    bool fits = false;
    for (unsigned collections = 0;; collections++) {
        review(0, false);
        fits = (ptrdiff_t)heap_footprint() <= heap_room + LEAST_ALLOWANCE;
        if (fits || collections == MOST_COLLECTIONS) break;
        shed_memory(thread, SHED_GARBAGE);
    }
    claimed = 0;
    return fits;
}

bool budget_admit_slowly(Thread *thread, size_t bytes) {
    BudgetLimits limits = budget_limits();
    if (!limits.resident && !limits.group) return true;
    if ((limits.resident && bytes > limits.resident) || (limits.group && bytes > limits.group)) return false;
    if (review(bytes, false)) return true;
    SAFE_LOCK_SCOPE(thread, &shedding_lock);
    if (review(bytes, false)) return true; // another thread has made room
    for (Shedding shedding = SHED_GARBAGE; shedding <= SHED_SOFT_REFERENCES; shedding++) {
        heap_take_least_occupied();
        shed_memory(thread, shedding);
        if (review(bytes, true) || claim_from_heap(thread, bytes, heap_take_least_occupied())) return true;
    }
    LOG(BUDGET, INFO, "Refused %zu bytes", bytes);
    grant_grace();
    return false;
}

bool budget_has_room(size_t bytes) { return !budget_is_in_force() || review(bytes, false); }

void budget_measure_afresh(void) { review(0, true); }

void budget_expect_file_pages(size_t bytes) {
    if (flags.MaxProcessMemory && atomic_fetch_sub(&memory_watch.allowance, (ptrdiff_t)bytes) < (ptrdiff_t)bytes)
        review(0, false);
}

static bool is_heap_held_down(void) { return ceiling < (ptrdiff_t)heap_footprint_of(heap_maximum()); }

static bool heap_has_ample_room(size_t size) {
    size_t objects = heap_occupied(), needed = objects + objects / 8 + size + GRACE;
    return needed <= heap_maximum() && (ptrdiff_t)heap_footprint_of(needed) <= ceiling;
}

// Another thread may have raised the ceiling since the heap refused, but the heap's size tells how low it was.
bool budget_widen_heap(Thread *thread, size_t size) {
    if (!budget_is_in_force() || thread->making_error) return false;
    ptrdiff_t before = MINIMUM((ptrdiff_t)ceiling, (ptrdiff_t)(heap_footprint() + size));
    if (heap_has_ample_room(size)) return true;
    if (!is_heap_held_down()) return before + GRACE <= (ptrdiff_t)heap_footprint_of(heap_maximum());
    shed_memory(thread, SHED_SLACK);
    await_cleaners(thread);
    mutex_lock(&lock);
    int64_t now = os_monotonic_nanoseconds();
    refused_object.size = MAXIMUM(size, now < refused_object.until ? refused_object.size : 0);
    refused_object.until = now + DISBELIEF;
    mutex_unlock(&lock);
    review(0, true);
    return ceiling >= before + GRACE;
}

void budget_note_heap_error(Thread *thread) {
    if (budget_is_in_force() && !thread->making_error && is_heap_held_down()) grant_grace();
}

// Stacks.

void budget_open_stack(Thread *thread) {
    if (!budget_is_in_force()) return;
    thread->charged_limit = (uintptr_t)thread->stack_end - STACK_STEP;
    memory_account(MEMORY_THREADS, STACK_STEP);
}

void budget_close_stack(Thread *thread) {
    if (thread->charged_limit) memory_account(MEMORY_THREADS, (uint8_t *)thread->charged_limit - thread->stack_end);
}

// A loop's poll pays for no more than its frame, and so leaves the question to the next call.
void budget_extend_stack(Thread *thread) {
    Frame frame = frame_at_anchor(thread);
    if (!frame.code || (uintptr_t)frame.sp > thread->charged_limit) return;
    bool is_entry = frame.code->kind == CODE_INTERPRETER && frame_lower_bci(&frame) == 0;
    uintptr_t limit = (uintptr_t)frame.sp - (is_entry ? STACK_STEP : sizeof(void *));
    size_t step = thread->charged_limit - limit;
    if (is_entry && !budget_admit(thread, step)) return throw_out_of_memory(thread, "unable to extend thread stack");
    memory_account(MEMORY_THREADS, (ptrdiff_t)step);
    thread->charged_limit = limit;
}

// The watcher.

// Something that is costly, and that is done ever more rarely while the need for it lasts.
typedef struct Chore {
    int64_t due, interval;
} Chore;

static void shed_when_due(Thread *thread, Chore *chore, bool is_needed, Shedding shedding) {
    int64_t start = os_monotonic_nanoseconds();
    if (start < chore->due) return;
    if (!is_needed) {
        if (start > chore->due + chore->interval) chore->interval = 0;
        return;
    }
    SAFE_LOCK_SCOPE(thread, &shedding_lock);
    shed_memory(thread, shedding);
    review(0, false);
    int64_t end = os_monotonic_nanoseconds();
    chore->interval = MAXIMUM(MINIMUM(2 * chore->interval + MILLISECONDS(100), MILLISECONDS(30000)), 4 * (end - start));
    chore->due = end + chore->interval;
}

static bool follow_group(Thread *thread) {
    SAFE_REGION(thread);
    Footprint process = os_footprint();
    if (!process.resident) return false; // the group's files cannot be opened either
    GroupMemory group = os_group_memory();
    group_shared = process.shared > MEGABYTE ? os_group_shared_memory() : SIZE_MAX;
    if (atomic_exchange(&group_limit, group.fatal_size) != group.fatal_size)
        LOG(BUDGET, INFO, "The control group's limit is now %zuK", group.fatal_size / KILOBYTE);
    return group.is_pressed;
}

static void watch(Thread *thread, UNUSED void *argument) {
    Chore tidying = {0}, collecting = {0}, relieving = {0};
    for (int64_t period = 0, group_due = 0;;) {
        uint32_t seen = alarms;
        if (flags.UseContainerSupport && os_monotonic_nanoseconds() >= group_due) {
            shed_when_due(thread, &relieving, follow_group(thread), SHED_GARBAGE);
            group_due = os_monotonic_nanoseconds() + MILLISECONDS(500);
        }
        int64_t start = os_thread_cpu_nanoseconds();
        ptrdiff_t before = ceiling;
        review(0, false);
        int64_t cost = os_thread_cpu_nanoseconds() - start;
        ptrdiff_t unused = ceiling - (ptrdiff_t)heap_footprint();
        shed_when_due(thread, &collecting, unused < -LEAST_ALLOWANCE, SHED_GARBAGE);
        shed_when_due(thread, &tidying, unused < LEAST_MARGIN, SHED_SLACK);

        // Native code is taken to fill a byte each nanosecond. While nothing changes, the looks grow rarer,
        // unless dropped pages lack room: those come fastest just as an idle program wakes.
        period = ceiling < before - LEAST_ALLOWANCE / 2 ? 0 : MINIMUM(period + period / 8 + cost, MILLISECONDS(50));
        int64_t wished = MINIMUM(MAXIMUM(period, unused), is_exposed ? MILLISECONDS(5) : INT64_MAX);
        int64_t rest = MINIMUM(MAXIMUM(wished, MAXIMUM(MILLISECONDS(2), 20 * cost)), MILLISECONDS(1000));
        SAFE_REGION(thread);
        futex_wait(&alarms, seen, os_monotonic_nanoseconds() + rest);
    }
}

static void wake_watcher(void) {
    alarms++;
    futex_wake_one(&alarms);
}

static void put_in_force(void) {
    memory_watch.alarm = wake_watcher;
    review(0, true);
}

// Each of the C library's arenas keeps a megabyte or so at its top, which malloc_trim does not return.
static void limit_arenas(size_t limit) {
    enum { LIMIT_PER_ARENA = 96 * MEGABYTE, LEAST_ARENAS = 2, USUAL_ARENAS_PER_PROCESSOR = 8 };
    size_t count = MAXIMUM(limit / LIMIT_PER_ARENA, LEAST_ARENAS);
    if (count < (size_t)os_processor_count() * USUAL_ARENAS_PER_PROCESSOR && !getenv("MALLOC_ARENA_MAX"))
        mallopt(M_ARENA_MAX, (int)count);
}

const char *budget_initialize(void) {
    if (flags.MaxProcessMemory && flags.MaxProcessMemory < SMALLEST_BUDGET)
        return "Too small MaxProcessMemory: it must be at least 32m";
    if (os_group_limits_memory()) group_limit = os_group_memory().fatal_size;
    if (!flags.MaxProcessMemory && !group_limit) return NULL;
    if (!os_footprint().resident) return flags.MaxProcessMemory ? "MaxProcessMemory needs /proc/self/status" : NULL;
    limit_arenas(flags.MaxProcessMemory && (!group_limit || flags.MaxProcessMemory < group_limit)
                     ? flags.MaxProcessMemory
                     : group_limit);
    put_in_force();
    return NULL;
}

void budget_start_watching(void) {
    if (budget_is_in_force() && !thread_start_internal("Memory budget", STACK_SIZE, watch, NULL))
        log_warning("No thread can watch the memory budget, so native libraries may exceed it");
}

// A look costs more on a machine with many mounts, and is then rarer.
int64_t budget_look_for_limit(Thread *thread) {
    enum { RESTS_PER_LOOK = 2000 };
    if (budget_is_in_force() || !flags.UseContainerSupport) return NO_DEADLINE;
    int64_t start = os_thread_cpu_nanoseconds();
    follow_group(thread);
    if (!group_limit)
        return os_monotonic_nanoseconds() +
               MAXIMUM(BUDGET_LOOK_PERIOD, RESTS_PER_LOOK * (os_thread_cpu_nanoseconds() - start));
    put_in_force();
    budget_start_watching();
    return NO_DEADLINE;
}
