// A method is interpreted until it is warm, then runs baseline code until its profile has weight, and is then
// optimised: for new calls, or at a loop if one call keeps running. Counts are racy, and a lost update only moves a
// decision.
#include "baseline/tiering.h"

#include "base/flags.h"
#include "base/statistics.h"
#include "baseline/compiler.h"
#include "baseline/interpreter.h"
#include "model/hierarchy.h"
#include "os/clock.h"
#include "runtime/budget.h"
#include "runtime/frame.h"
#include "runtime/installation.h"
#include "runtime/recording.h"
#include "x64/machine_stubs.h"

enum {
    LOOKUP_WARMTH = 16, // at which to look for stored code
    BASELINE_WARMTH = 128,
    OPTIMIZING_WEIGHT = 32768,
    DECISIONS_PER_WEIGHT = 8,  // how often baseline code asks on its way to that weight
    PROMPT_RECOMPILATIONS = 4, // after these, each waits twice as long as the last
    LONGEST_DELAY_SHIFT = 12,
    NO_ROOM_DELAY = 4096,     // calls and loop trips until a method that found no room tries again
    LONG_CALL_TRIPS = 8192,   // with fewer loop trips to a call, the next call comes soon enough
    CALLS_WORTH_AN_ENTRY = 8, // of a method that has code at its loop
};

OptimizerHooks optimizer_hooks;
CacheHooks cache_hooks;
TieringPolicy tiering_policy;

// Code that has once been lost is not taken from the cache again.
static StoredCode try_stored_code(Thread *thread, Method *method, int32_t entry_bci) {
    const Profile *profile = method->profile;
    if (!cache_hooks.install || compilation_has_ended() || (profile && (profile->invalidations || profile->queued)))
        return NO_STORED_CODE;
    if (entry_bci == NORMAL_ENTRY && profile && profile->optimized) return NO_STORED_CODE;
    if (entry_bci == NORMAL_ENTRY && method->was_looked_up && !method->was_refused_stored_code) return NO_STORED_CODE;
    method->was_looked_up |= entry_bci == NORMAL_ENTRY;
    return cache_hooks.install(thread, method, entry_bci);
}

static void compile_baseline(Thread *thread, Method *method, Profile *profile) {
    if (cache_hooks.earlier_weight) profile->earlier_weight = (uint32_t)cache_hooks.earlier_weight(method);
    int64_t start = os_monotonic_nanoseconds();
    bool is_unsupported;
    Code *code = baseline_compile(method, tiering_policy.optimizes ? profile : NULL, &is_unsupported);
    statistics.compile_nanoseconds += os_monotonic_nanoseconds() - start;
    RECORD_AND_OBSERVE(compiled, thread, start,
                       &(FinishedCompilation){method, code, .has_succeeded = code, .code_size = code ? code->size : 0});
    if (!code) {
        if (is_unsupported)
            profile->baseline_refused = true;
        else if (code_cache_is_full())
            make_room_for_code(thread);
        return;
    }
    hierarchy_lock();
    bool first = !profile->baseline;
    if (first) profile_attach_code(code);
    hierarchy_unlock();
    if (first)
        code_publish(code);
    else
        code_free(code);
}

// The weight to gather since the method last lost its optimised code. Most of the profile is still good then, so the
// first waits are short.
static uint64_t weight_wanted(const Profile *profile) {
    uint32_t losses = profile->invalidations;
    if (!flags.UseInterpreter && losses <= PROMPT_RECOMPILATIONS) return 0;
    if (losses == 0) return tiering_policy.optimizing_weight;
    return tiering_policy.optimizing_weight / 4
           << MINIMUM(losses - MINIMUM(losses, PROMPT_RECOMPILATIONS), LONGEST_DELAY_SHIFT);
}

// Earlier runs count only until the first compilation, and not while stored code may still come to hold.
static uint64_t weight_gathered(const Method *method, const Profile *profile) {
    uint64_t weight = profile_weight(profile);
    if (profile->invalidations) return weight - MINIMUM(weight, profile->weight_when_detached);
    return weight + (method->was_refused_stored_code ? 0 : profile->earlier_weight);
}

static void consider_optimizing(Thread *thread, const Frame *frame, Profile *profile, bool in_loop) {
    uint64_t period = MINIMUM(tiering_policy.optimizing_weight / DECISIONS_PER_WEIGHT, (uint64_t)INT32_MAX);
    profile_restart_countdowns(profile, (int32_t)(period / CALL_WEIGHT), (int32_t)period);
    Method *method = frame_method(frame);
    unsigned bci = frame_lower_bci(frame);
    bool may_enter_loop = in_loop && frame_baseline_depth(frame) == 0;
    if (may_enter_loop && profile_loop_code(profile, bci)) {
        // Code that starts at the method's entry is better: it sees the loop's objects being made.
        if (profile->optimized || profile_calls(profile) < CALLS_WORTH_AN_ENTRY) return;
        may_enter_loop = false;
    }
    if (try_stored_code(thread, method, NORMAL_ENTRY) == STORED_CODE_INSTALLED && !in_loop) return;
    if (may_enter_loop && try_stored_code(thread, method, (int32_t)bci) == STORED_CODE_INSTALLED) return;

    if (!optimizer_hooks.request || profile->optimizer_refused || compilation_has_ended() || budget_is_short() ||
        weight_gathered(method, profile) < weight_wanted(profile))
        return;
    bool long_calls = profile_loop_trips(profile) / LONG_CALL_TRIPS >= profile_calls(profile);
    bool at_loop = may_enter_loop && !profile->loop_entry_refused && (profile->optimized || long_calls);
    if (at_loop && profile_loop_trips(profile) < weight_wanted(profile) / 2) return;
    if ((!at_loop && profile->optimized) || atomic_exchange(&profile->queued, true)) return;
    optimizer_hooks.request(thread, method, at_loop ? (int32_t)bci : NORMAL_ENTRY, !flags.BackgroundCompilation);
}

// Whether the method has better code for this frame now.
static bool leave_interpreter(Thread *thread, Method *method, bool in_loop) {
    bool is_first_stop = cache_hooks.install && !method->was_looked_up;
    bool installed = try_stored_code(thread, method, NORMAL_ENTRY) == STORED_CODE_INSTALLED;
    if (is_first_stop || (installed && !in_loop)) {
        method->was_looked_up = true;
        method->warmth = 2 * tiering_policy.deciding_warmth - tiering_policy.baseline_warmth - 2;
        return installed && !in_loop;
    }
    Profile *profile = profile_of(method);
    if (!profile->baseline && !profile->baseline_refused && !compilation_has_ended() && !budget_is_short())
        compile_baseline(thread, method, profile);
    // Interpreted frames that remain move over soon. Not at once: a prologue that finds too little stack must get
    // past this check.
    method->warmth = profile->baseline           ? tiering_policy.deciding_warmth - 2
                     : profile->baseline_refused ? INT32_MIN
                                                 : -NO_ROOM_DELAY;
    return profile->baseline != NULL;
}

static const void *tier_up(Thread *thread, bool in_loop) {
    Frame frame = frame_at_anchor(thread);
    Method *method = frame_method(&frame);
    bool interpreted = frame.code->kind == CODE_INTERPRETER;
    if (UNLIKELY(thread->debugging.is_traced || method->flags & METHOD_WATCHED)) {
        method->warmth = 0;
        return NULL;
    }
    if (interpreted && !leave_interpreter(thread, method, in_loop)) return NULL;
    Profile *profile = method->profile;
    if (!interpreted) consider_optimizing(thread, &frame, profile, in_loop);
    if (UNLIKELY(thread->debugging.is_traced || method->flags & METHOD_WATCHED)) return NULL; // since a safepoint
    if (!in_loop) {
        frame_as_lower(&frame)->method = to_low(method);
        return interpreted || profile->optimized ? interpreter_call_again : NULL;
    }
    unsigned bci = frame_lower_bci(&frame);
    if (interpreted) return baseline_entry_at(profile->baseline, bci);
    const Code *loop = profile_loop_code(profile, bci);
    if (!loop) return NULL;
    profile_restart_countdowns(profile, profile->call_countdown, 0); // any other activation can move over too
    return loop->start;
}

static double scaled(double count) {
    return MINIMUM(MAXIMUM(count * flags.CompileThresholdScaling, 1), (double)INT32_MAX);
}

void baseline_initialize(void) {
    bool compiles = flags.UseCompiler && flags.TieredStopAtLevel > 0 && flags.CompileThresholdScaling > 0;
    tiering_policy = (TieringPolicy){
        .compiles = compiles,
        .optimizes = compiles && flags.TieredStopAtLevel == 4,
        .baseline_warmth = flags.UseInterpreter ? (int32_t)scaled(BASELINE_WARMTH) : 1,
        .optimizing_weight = (uint64_t)scaled(OPTIMIZING_WEIGHT),
    };
    bool looks_up = flags.WarmCache && tiering_policy.optimizes;
    tiering_policy.deciding_warmth = MINIMUM(tiering_policy.baseline_warmth, looks_up ? LOOKUP_WARMTH : INT32_MAX);
    tier_up_hook = tier_up;
    interpreter_generate();
}
