// The queue of requests, and the thread that serves it. The request that has gathered weight fastest goes first.
#include "opt/optimizer.h"

#include "base/flags.h"
#include "baseline/tiering.h"
#include "heap/root_set.h"
#include "opt/compilation.h"
#include "os/clock.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

#include <stdlib.h>

// Its walks recurse as deep as a graph is long. Pages that it never touches cost nothing.
#define COMPILER_STACK_SIZE (32 * MEGABYTE)

typedef struct Request {
    Method *method;
    int32_t entry_bci;
    Handle mirror;   // keeps a mortal class loaded
    uint64_t weight; // when it was made
    int64_t time;
} Request;

static SafeLock queue_lock;
static VECTOR(Request) queue = {.category = MEMORY_COMPILER};
static bool thread_started;

static Request take_request(Thread *thread) {
    SAFE_LOCK_SCOPE(thread, &queue_lock);
    while (!queue.count) safe_lock_wait(thread, &queue_lock);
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
        if (!is_wanted(request.method) || compile_method(thread, request.method, request.entry_bci) == OUTCOME_REFUSED)
            profile->optimizer_refused = true;
        unloading_allow();
        SAFE_LOCK_SCOPE(thread, &queue_lock);
        profile->queued = false;
        if (request.mirror) root_free(request.mirror);
        if (!flags.BackgroundCompilation) safe_lock_notify_all(&queue_lock);
    }
}

static void request_compilation(Thread *thread, Method *method, int32_t entry_bci, bool wait) {
    Profile *profile = method->profile;
    SAFE_LOCK_SCOPE(thread, &queue_lock);
    if (!thread_started && !(thread_started = thread_start_internal("Optimizer", COMPILER_STACK_SIZE, serve, NULL))) {
        profile->queued = false;
        return;
    }
    Handle mirror = method->holder->flags & CLASS_MORTAL ? root_allocate(&vm_roots, *method->holder->mirror) : NULL;
    VECTOR_PUSH(&queue, (Request){method, entry_bci, mirror, profile_weight(profile), os_monotonic_nanoseconds()});
    safe_lock_notify_all(&queue_lock);
    while (wait && profile->queued) safe_lock_wait(thread, &queue_lock);
}

void optimizer_initialize(void) {
    if (!tiering_policy.optimizes) return;
    optimizer_hooks.request = request_compilation;
    if (flags.CITime) atexit(print_pass_times);
}
