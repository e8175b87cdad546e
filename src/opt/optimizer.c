// The queue of requests, and the thread that serves it. The request that has gathered weight fastest goes first.
#include "opt/optimizer.h"

#include "base/flags.h"
#include "baseline/tiering.h"
#include "heap/root_set.h"
#include "model/names.h"
#include "opt/compilation.h"
#include "os/clock.h"
#include "runtime/budget.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

#include <stdlib.h>

// Its walks recurse as deep as a graph is long. Pages that it never touches cost nothing.
#define COMPILER_STACK_SIZE (32 * MEGABYTE)

// A short run is over before its provisional code is worth replacing.
#define REVISIT_DELAY (2 * NANOSECONDS_PER_SECOND)

typedef struct Request {
    Method *method;
    int32_t entry_bci;
    Handle mirror;   // keeps a mortal class loaded
    uint64_t weight; // when it was made
    int64_t time;
    bool is_revisit;
} Request;

static SafeLock queue_lock;
static VECTOR(Request) queue = {.category = MEMORY_COMPILER};
static VECTOR(Request) revisits = {.category = MEMORY_COMPILER}; // the oldest first, from next_revisit on
static uint32_t next_revisit;
static bool thread_started;

OptimizerObserver optimizer_observer;

static Request take_request(Thread *thread) {
    SAFE_LOCK_SCOPE(thread, &queue_lock);
    while (!queue.count) {
        if (next_revisit == revisits.count) next_revisit = revisits.count = 0;
        int64_t due = revisits.count ? revisits.items[next_revisit].time + REVISIT_DELAY : NO_DEADLINE;
        if (due <= os_monotonic_nanoseconds()) return revisits.items[next_revisit++];
        safe_lock_wait_until(thread, &queue_lock, due);
    }
    int64_t now = os_monotonic_nanoseconds();
    Request *best = queue.items;
    double best_rate = 0;
    VECTOR_FOR_EACH (request, &queue) {
        double rate =
            (double)(profile_weight(request->method->profile) - request->weight) / (double)(now - request->time + 1);
        if (rate > best_rate) best = request, best_rate = rate;
    }
    Request taken = *best;
    VECTOR_REMOVE(&queue, (size_t)(best - queue.items));
    return taken;
}

static bool is_wanted(const Method *method) {
    static int64_t admitted;
    if (method->flags & METHOD_BUILTIN || (flags.OptimizeOnly && !method_matches(method, flags.OptimizeOnly)))
        return false;
    return flags.OptimizeLimit < 0 || admitted++ < flags.OptimizeLimit;
}

static void serve(Thread *thread, UNUSED void *argument) {
    for (;;) {
        Request request = take_request(thread);
        Profile *profile = request.method->profile;
        unloading_yield(thread);
        unloading_defer();
        if (budget_is_short()) {
            // The request is dropped, and a method that stays hot makes it again.
        } else if (request.is_revisit) {
            if (profile->optimized) compile_method(thread, request.method, NORMAL_ENTRY, true);
        } else if (!is_wanted(request.method)) {
            profile->optimizer_refused = true;
        } else if (compile_method(thread, request.method, request.entry_bci, false) == OUTCOME_REFUSED) {
            *(request.entry_bci == NORMAL_ENTRY ? &profile->optimizer_refused : &profile->loop_entry_refused) = true;
        }
        unloading_allow();
        SAFE_LOCK_SCOPE(thread, &queue_lock);
        if (!request.is_revisit) profile->queued = false;
        if (request.mirror) root_free(request.mirror);
        if (!flags.BackgroundCompilation) safe_lock_notify_all(&queue_lock);
    }
}

// These two need the queue's lock.
static bool start_thread(void) {
    if (!thread_started) thread_started = thread_start_internal("Optimizer", COMPILER_STACK_SIZE, serve, NULL);
    return thread_started;
}

static Request make_request(Method *method, int32_t entry_bci, bool is_revisit) {
    Handle mirror = method->holder->flags & CLASS_MORTAL ? root_allocate(&vm_roots, *method->holder->mirror) : NULL;
    return (Request){method,    entry_bci, mirror, profile_weight(method->profile), os_monotonic_nanoseconds(),
                     is_revisit};
}

static void request_compilation(Thread *thread, Method *method, int32_t entry_bci, bool wait) {
    Profile *profile = method->profile;
    SAFE_LOCK_SCOPE(thread, &queue_lock);
    if (!start_thread()) {
        profile->queued = false;
        return;
    }
    VECTOR_PUSH(&queue, make_request(method, entry_bci, false));
    safe_lock_notify_all(&queue_lock);
    while (wait && profile->queued) safe_lock_wait(thread, &queue_lock);
}

void optimizer_revisit(Thread *thread, Method *method) {
    SAFE_LOCK_SCOPE(thread, &queue_lock);
    if (!start_thread()) return;
    VECTOR_PUSH(&revisits, make_request(method, NORMAL_ENTRY, true));
    if (revisits.count == next_revisit + 1) safe_lock_notify_all(&queue_lock);
}

void optimizer_initialize(void) {
    if (!tiering_policy.optimizes) return;
    optimizer_hooks.request = request_compilation;
    if (flags.CITime) atexit(print_pass_times);
}
