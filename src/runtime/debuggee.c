#include "runtime/debuggee.h"

#include "base/hash_table.h"
#include "heap/root_set.h"
#include "os/clock.h"
#include "os/os_thread.h"
#include "runtime/continuation.h"
#include "runtime/installation.h"
#include "runtime/java_thread.h"
#include "runtime/safepoint.h"

enum { WAIT_FOR_LINKING_MILLISECONDS = 200, LONGEST_WAIT_MILLISECONDS = 10000, PAUSE_NANOSECONDS = 100 * 1000 };

unsigned trace_reasons_of_all;

static Mutex table_lock; // its holder is running and reaches no safepoint
static HashTable platform_table = {.category = MEMORY_THREADS}, virtual_table = {.category = MEMORY_THREADS};
static bool virtual_threads_are_suspended;
static _Atomic uint32_t reviews; // a futex

static HashTable *table_for(const Object *java_thread) {
    return java_thread_is_virtual(java_thread) ? &virtual_table : &platform_table;
}

// A thread that is being attached has no identifier yet.
static const void *key_of(const Object *java_thread) {
    Thread *own = java_thread_vm_thread(java_thread);
    return own ? (const void *)own : (const void *)(KNOWN_FIELD(uintptr_t, java_thread, OFFSET_THREAD_TID) << 1 | 1);
}

Debuggee *debuggee_find(const Object *java_thread) {
    if (!java_thread) return NULL;
    mutex_lock(&table_lock);
    Debuggee *debuggee = hash_table_get(table_for(java_thread), key_of(java_thread));
    mutex_unlock(&table_lock);
    return debuggee;
}

Debuggee *debuggee_of(const Object *java_thread) {
    mutex_lock(&table_lock);
    void **slot = hash_table_slot(table_for(java_thread), key_of(java_thread));
    if (!*slot) *slot = MEMORY_NEW(MEMORY_THREADS, Debuggee);
    Debuggee *debuggee = *slot;
    mutex_unlock(&table_lock);
    return debuggee;
}

void diversion_clear(Diversion *diversion) {
    if (diversion->object) root_free(diversion->object);
    VECTOR_FOR_EACH (argument, &diversion->arguments)
        if (argument->object) root_free(argument->object);
    VECTOR_FREE(&diversion->arguments);
    *diversion = (Diversion){0};
}

void debuggee_end(Thread *thread) {
    mutex_lock(&table_lock);
    Debuggee *debuggee = hash_table_remove(table_for(thread->current_thread), key_of(thread->current_thread));
    mutex_unlock(&table_lock);
    thread->debugging.debuggee = NULL;
    thread->debugging.is_traced = false;
    thread->debugging.is_suspended = false;
    if (thread->debugging.reported_exception) root_free(thread->debugging.reported_exception);
    thread->debugging.reported_exception = NULL;
    if (!debuggee) return;
    diversion_clear(&debuggee->diversion);
    VECTOR_FREE(&debuggee->awaited_pops);
    memory_free(MEMORY_THREADS, debuggee->agent_data);
    memory_free(MEMORY_THREADS, debuggee);
}

void debuggees_for_each(void (*visit)(Debuggee *debuggee, void *context), void *context) {
    HASH_TABLE_FOR_EACH (entry, &platform_table) visit(entry->value, context);
    HASH_TABLE_FOR_EACH (entry, &virtual_table) visit(entry->value, context);
}

bool debuggee_is_suspended(const Object *java_thread) {
    const Debuggee *debuggee = debuggee_find(java_thread);
    if (debuggee && debuggee->suspension != SUSPENDED_AS_THE_REST) return debuggee->suspension == SUSPENDED;
    return virtual_threads_are_suspended && java_thread_is_virtual(java_thread);
}

void debuggees_suspend_virtual(bool suspend) {
    virtual_threads_are_suspended = suspend;
    HASH_TABLE_FOR_EACH (entry, &virtual_table) ((Debuggee *)entry->value)->suspension = SUSPENDED_AS_THE_REST;
}

static bool is_part_of_switch(const Method *method) {
    if (method->holder == known_classes[KNOWN_CONTINUATION]) return true;
    return method->holder == known_classes[KNOWN_VIRTUAL_THREAD] &&
           (symbol_starts_with(method->name, "notifyJvmti") || method->name == SYMBOL("yieldContinuation"));
}

Activation debuggee_first_activation(const Object *java_thread) {
    const Thread *subject = java_thread_host(java_thread);
    if (!java_thread_is_virtual(java_thread)) return subject ? activation_first_of_carrier(subject) : (Activation){0};
    const Object *continuation = known_load(java_thread, OFFSET_VIRTUAL_THREAD_CONTINUATION);
    Activation first = subject ? activation_first(subject) : activation_first_frozen(continuation_tail(continuation));
    while (first.method && is_part_of_switch(first.method)) activation_next(&first);
    return first;
}

uint32_t activation_height(Activation activation) {
    uint32_t height = 0;
    for (; activation.method; activation_next(&activation)) height++;
    return height;
}

// True if it has only now come to be traced.
static bool refresh(Thread *subject) {
    ThreadDebugging *state = &subject->debugging;
    const Object *java_thread = state->is_switching ? NULL : subject->current_thread;
    const Debuggee *debuggee = state->debuggee = debuggee_find(java_thread);
    bool was_traced = state->is_traced;
    state->is_suspended = java_thread && debuggee_is_suspended(java_thread);
    state->is_traced = java_thread && trace_reasons_of_all;
    if (debuggee)
        state->is_traced |= debuggee->trace_reasons || debuggee->awaited_pops.count || debuggee->diversion.kind;
    return state->is_traced && !was_traced;
}

static Code *first_optimized_code(const Thread *subject) {
    FOR_EACH_ACTIVATION (each, subject)
        if (each.position && !each.frame.code->optimized->patched) return each.frame.code;
    return NULL;
}

// The subject is the caller, or the world is stopped.
static void leave_optimized_code(Thread *thread, const Thread *subject) {
    for (Code *code; (code = first_optimized_code(subject)) != NULL;) invalidate_activations(thread, code);
}

void debuggees_review(Thread *thread) {
    FOR_EACH_THREAD (each)
        if (refresh(each)) leave_optimized_code(thread, each);
    reviews++;
    futex_wake_all(&reviews);
}

void debuggee_review_self(Thread *thread) {
    bool is_newly_traced = refresh(thread);
    if (thread->debugging.is_traced || thread->debugging.is_suspended) thread->stack_limit = UINTPTR_MAX;
    if (is_newly_traced) leave_optimized_code(thread, thread);
}

void debuggee_set_switching(Thread *thread, bool is_switching) {
    thread->debugging.is_switching = is_switching;
    debuggee_review_self(thread);
}

void debuggee_await_resumption(Thread *thread) {
    bool was_safe = thread_is_safe(thread);
    const void *outer = thread->debugging.resting_at;
    thread->debugging.resting_at = thread->anchor.sp;
    for (uint32_t seen; seen = reviews, thread->debugging.is_suspended;) {
        if (!was_safe) thread_enter_safe(thread);
        futex_wait(&reviews, seen, NO_DEADLINE);
        if (!was_safe) thread_leave_safe(thread);
    }
    thread->debugging.resting_at = outer;
}

// Whether it passes a checkpoint before it returns to its newest frame.
static bool is_at_rest(const Thread *subject) {
    if (subject->debugging.suspension_deferrals) return false;
    Frame top = frame_first(subject);
    return !top.code || top.code->kind == CODE_BUILTIN || subject->debugging.resting_at == subject->anchor.sp ||
           subject->blocked_on;
}

// A thread that does not come to rest is waiting for another to initialise a class, which also ends at a checkpoint.
void debuggees_await_rest(Thread *thread) {
    int64_t start = os_monotonic_nanoseconds();
    for (;;) {
        bool all_rest = true, any_is_linking = false;
        world_stop(thread, "AwaitSuspension");
        FOR_EACH_THREAD (each) {
            if (each == thread || !each->debugging.is_suspended || is_at_rest(each)) continue;
            if (each->debugging.linking_depth || each->debugging.suspension_deferrals)
                any_is_linking = true;
            else
                all_rest = false;
        }
        world_resume(thread);
        int64_t waited = (os_monotonic_nanoseconds() - start) / NANOSECONDS_PER_MILLISECOND;
        if (waited >= (!all_rest ? LONGEST_WAIT_MILLISECONDS : any_is_linking ? WAIT_FOR_LINKING_MILLISECONDS : 0))
            return;
        SAFE_REGION(thread);
        os_thread_sleep(PAUSE_NANOSECONDS);
    }
}
