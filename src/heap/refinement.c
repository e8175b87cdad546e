#include "heap/refinement.h"

#include "base/flags.h"
#include "base/log.h"
#include "heap/cards.h"
#include "heap/generations.h"
#include "heap/sizing.h"
#include "os/clock.h"

enum {
    CARD_TIME = 100, // about the nanoseconds that a pause spends on one
    SHORTEST_PERIOD = 20 * NANOSECONDS_PER_MILLISECOND,
    LONGEST_PERIOD = 1000 * NANOSECONDS_PER_MILLISECOND,
    COUNTING_SHARE = 100, // counting takes at most one part in this many of the time
    FUTILE_SHARE = 10,    // and so do sweeps that the program undoes at once
};

static int64_t period = SHORTEST_PERIOD, next_time;
static size_t next_region = NO_REGION; // of the sweep that is under way
static size_t dirty_before;
static int64_t sweep_start;

static size_t count_dirty_cards(void) {
    size_t count = 0;
    for (size_t index = 0; index < regions.extent; index++) {
        if (!region_is_old(index)) continue;
        const uint8_t *cards = card_of(region_start(index));
        uint16_t sum = 0;
        for (size_t i = 0; i < CARDS_PER_REGION; i++) sum += cards[i];
        count += sum / CARD_DIRTY;
    }
    return count;
}

// The first call takes milliseconds, in which a pause may come, and is false.
static bool can_fence(void) {
    static bool is_enabled;
    if (is_enabled) return true;
    heap_hooks.enter_safe();
    is_enabled = os_enable_process_fence();
    heap_hooks.leave_safe();
    if (!is_enabled) next_time = NO_DEADLINE;
    return false;
}

// A pause has just cleaned the cards.
int64_t refinement_next_time(void) {
    int64_t after_pause = generations_last_pause_end() + (flags.StressCollectorDelay ? 0 : SHORTEST_PERIOD);
    return next_region != NO_REGION ? 0 : MAXIMUM(next_time, after_pause);
}

static bool starts_sweep(void) {
    int64_t start = os_thread_cpu_nanoseconds();
    size_t tolerated = flags.StressCollectorDelay ? 0 : (size_t)sizing_preferred_pause() / CARD_TIME;
    dirty_before = count_dirty_cards();
    period = dirty_before > tolerated / 4 ? SHORTEST_PERIOD : MINIMUM(2 * period, LONGEST_PERIOD);
    sweep_start = os_monotonic_nanoseconds();
    next_time = sweep_start + MAXIMUM(period, COUNTING_SHARE * (os_thread_cpu_nanoseconds() - start));
    if (dirty_before <= tolerated || !can_fence()) return false;
    next_region = 0;
    return true;
}

void refine_if_due(Marker *marker, WorkLimit limit) {
    if (next_region == NO_REGION && (os_monotonic_nanoseconds() < refinement_next_time() || !starts_sweep())) return;
    for (; next_region < regions.extent; next_region = evacuation_refine_cards(next_region, marker))
        if (work_limit_is_reached(limit)) return;
    next_region = NO_REGION;
    size_t dirty = count_dirty_cards();
    int64_t now = os_monotonic_nanoseconds();
    next_time = now + (dirty > dirty_before / 8 * 7 ? FUTILE_SHARE * (now - sweep_start) : NANOSECONDS_PER_MILLISECOND);
    LOG(GC_SIZING, DEBUG, "Refined cards: %zu dirty before, %zu after", dirty_before, dirty);
}
