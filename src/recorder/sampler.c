// A thread that runs Java code is sampled by a signal, wherever it is. If that is compiled code, the handler is as free
// as a call from that code would be, and writes the event itself. In a builtin or a leaf it can take no lock, so it
// notes the stack, and the thread writes the event at its next poll or allocation. In the interpreter or the runtime it
// cannot walk the stack either, and the sample shows that poll or allocation.
//
// A thread in native code gets no signal, which could interrupt a system call. It is held there while it is walked.
//
// Allocations are sampled by bytes and not by time, so a site's share of the weight is its share of the bytes.
#include "recorder/sampler.h"

#include "code/site.h"
#include "heap/heap.h"
#include "os/clock.h"
#include "recorder/buffer.h"
#include "recorder/chunk.h"
#include "recorder/interruption.h"
#include "runtime/java_thread.h"
#include "runtime/recording.h"
#include "runtime/safepoint.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define SAMPLE_SIGNAL SIGUSR2 // libraries leave it alone, as HotSpot takes it
#define WINDOW (100 * NANOSECONDS_PER_MILLISECOND)
#define SAMPLER_STACK_SIZE (128 * KILOBYTE)

enum { MOST_SAMPLES_AT_ONCE = 5 };

static _Atomic int64_t execution_period, native_period;
static _Atomic uint32_t changes; // a futex

// A sample that the handler has left to the thread.
typedef struct Note {
    uint64_t lock_owner, classes_unloaded; // the stack is good while these stay the same
    RecordedStack stack;                   // empty if it is not known
} Note;

static _Thread_local _Atomic int64_t sample_asked_at; // while it is set, the handler leaves the note alone
static _Thread_local Note *_Atomic note;              // made after the thread's first such sample

static void emit_sample(Thread *thread, const RecordedStack *stack) {
    if (stack->count) EMIT(ExecutionSample, now_in(thread), (int64_t)buffer_identify(thread), stack, "STATE_RUNNABLE");
}

// A thread that has slept since may be anywhere by now.
static __attribute__((noinline)) void take_asked_sample(Thread *thread) {
    if (!note) note = MEMORY_NEW(MEMORY_RUNTIME, Note);
    bool is_noted = note->stack.count && note->lock_owner == thread->lock_owner &&
                    note->classes_unloaded == statistics.classes_unloaded;
    if (!is_noted) stack_clear(&note->stack);
    if (!is_noted && os_monotonic_nanoseconds() - sample_asked_at < execution_period)
        stack_add_from(&note->stack, activation_first(thread));
    emit_sample(thread, &note->stack);
    sample_asked_at = 0;
}

static void ask_for_sample(Thread *thread, const void *context) {
    if (sample_asked_at) return;
    if (note) {
        stack_clear(&note->stack);
        interruption_capture_from_c(thread, context, &note->stack);
        note->lock_owner = thread->lock_owner;
        note->classes_unloaded = statistics.classes_unloaded;
    }
    sample_asked_at = os_monotonic_nanoseconds();
}

void sampler_thread_ending(void) {
    sample_asked_at = 0;
    memory_free(MEMORY_RUNTIME, atomic_exchange(&note, NULL));
}

void sampler_polled(Thread *thread) {
    if (sample_asked_at) take_asked_sample(thread);
}

static __attribute__((noinline)) bool sample_in_place(Thread *thread, const void *context) {
    RecordedStack stack;
    if (!interruption_capture(thread, context, &stack)) return false;
    emit_sample(thread, &stack);
    return true;
}

static void handle_signal(UNUSED int number, UNUSED siginfo_t *information, void *context) {
    Thread *thread = thread_current();
    if (!thread || thread_is_safe(thread) || !recording || interruption_is_in_kernel(context)) return;
    int saved_errno = errno;
    bool has_room = (uintptr_t)__builtin_frame_address(0) > (uintptr_t)thread->stack_start + 3 * sizeof(RecordedStack);
    if (!has_room || !sample_in_place(thread, context)) {
        ask_for_sample(thread, context);
        thread->stack_limit = UINTPTR_MAX;
    }
    errno = saved_errno;
}

// Fills `chosen` with a fair choice among the Java threads that pass the test. The thread list is locked.
static size_t choose(Thread *thread, bool (*test)(const Thread *other), Thread **chosen, size_t capacity) {
    size_t seen = 0;
    FOR_EACH_THREAD (each) {
        if (!each->carrier_thread || !each->os_id || !test(each)) continue;
        size_t place = seen < capacity ? seen : thread_random(thread) % (seen + 1);
        if (place < capacity) chosen[place] = each;
        seen++;
    }
    return MINIMUM(seen, capacity);
}

static bool is_running(const Thread *thread) { return !thread_is_safe(thread); }

static void interrupt_running_threads(Thread *thread) {
    Thread *chosen[MOST_SAMPLES_AT_ONCE];
    thread_list_lock(thread);
    for (size_t count = choose(thread, is_running, chosen, COUNT_OF(chosen)); count--;)
        tgkill(getpid(), chosen[count]->os_id, SAMPLE_SIGNAL);
    thread_list_unlock();
}

static bool may_be_in_native_code(const Thread *thread) {
    return thread_is_safe(thread) && java_thread_status(thread) == THREAD_RUNNABLE;
}

// Two of the class library's threads wait inside the VM, and count as runnable.
static bool is_native_code(const Method *method) {
    return method && method->access & ACC_NATIVE && method->name != SYMBOL("waitForReferencePendingList") &&
           method->name != SYMBOL("takeVirtualThreadListToUnblock");
}

static void sample_native_thread(Thread *thread) {
    Thread *chosen[MOST_SAMPLES_AT_ONCE];
    thread_list_lock(thread);
    size_t count = choose(thread, may_be_in_native_code, chosen, COUNT_OF(chosen)), first = thread_random(thread) >> 32;
    bool is_done = false;
    for (size_t tried = 0; tried < count && !is_done; tried++) {
        Thread *other = chosen[(first + tried) % count];
        if (!thread_try_hold(other)) continue;
        Activation top = activation_first(other);
        is_done = may_be_in_native_code(other) && is_native_code(top.method);
        if (is_done) {
            RecordedStack stack;
            stack_clear(&stack);
            stack_add_from(&stack, top);
            EMIT(NativeMethodSample, now_in(other), (int64_t)buffer_identify(other), &stack, "STATE_RUNNABLE");
        }
        thread_let_go(other);
    }
    thread_list_unlock();
}

// Allocations. The mean distance between samples follows the program's rate of allocation, one window behind.

#define SHORTEST_DISTANCE KILOBYTE
#define LONGEST_DISTANCE GIGABYTE
#define NO_LIMIT 1e9

static _Atomic double quota = NO_LIMIT; // samples in a window
static _Atomic double allowance;        // what is left of it, and of earlier ones
static _Atomic uint32_t window_samples;
static _Atomic uint64_t mean_distance = SHORTEST_DISTANCE;
static _Atomic uint32_t recording_number;

typedef struct AllocationCursor {
    uint64_t sampled_at; // by Mutator.allocated, which moves only in the allocation that has used a buffer up
    uint32_t recording_number;
    uint32_t stretch; // of the next distance, in 256ths
} AllocationCursor;

static void scale_distance(double factor) {
    double distance = (double)mean_distance * factor;
    mean_distance = (uint64_t)MAXIMUM(SHORTEST_DISTANCE, MINIMUM(distance, LONGEST_DISTANCE));
}

static void end_window(void) {
    double factor = atomic_exchange(&window_samples, 0) / MAXIMUM(quota, 1);
    if (factor < 1) scale_distance(MAXIMUM(factor, 0.25));
    allowance = MINIMUM(allowance + quota, MAXIMUM(2 * quota, 1));
}

// A distance that varies does not fall into step with a loop. Threads race for the allowance, which only blurs it.
void sampler_allocated(Thread *thread, const Class *class) {
    static _Thread_local AllocationCursor cursor;
    sampler_polled(thread);
    uint64_t allocated = thread->mutator.allocated;
    int64_t weight = (int64_t)(allocated - cursor.sampled_at);
    bool is_first = cursor.recording_number != recording_number;
    if (LIKELY(!is_first && weight < (int64_t)(mean_distance * cursor.stretch / 256))) return;
    if (!is_first && IS_ENABLED(ObjectAllocationSample)) {
        if (allowance < 1) return;
        allowance = allowance - 1;
        if (++window_samples > quota) scale_distance(1.5);
        EMIT(ObjectAllocationSample, now_in(thread), class, weight);
    }
    cursor = (AllocationCursor){allocated, recording_number, 128 + (uint32_t)(thread_random(thread) >> 56)};
}

void sampler_set_allocation_rate(int64_t count, int64_t milliseconds) {
    double wanted = (double)count * WINDOW / NANOSECONDS_PER_MILLISECOND / (double)MAXIMUM(milliseconds, 1);
    allowance = quota = count < 0 ? NO_LIMIT : MINIMUM(wanted, NO_LIMIT);
}

// The thread.

static void report_loss(Thread *thread) {
    static size_t reported;
    size_t total = event_buffer.lost_size;
    if (total != reported) EMIT(DataLoss, now_in(thread), (int64_t)(total - reported), (int64_t)total);
    reported = total;
}

static void keep_house(Thread *thread) {
    end_window();
    chunk_drain(thread);
    report_loss(thread);
}

// Tasks run at multiples of their periods, so that they share their wake-ups. Gives the time of the next run.
static int64_t run_if_due(Thread *thread, void (*task)(Thread *thread), int64_t period, int64_t before, int64_t now) {
    if (!period) return NO_DEADLINE;
    if (before / period != now / period) task(thread);
    return (now / period + 1) * period;
}

static void run_sampler(Thread *thread, UNUSED void *argument) {
    for (int64_t before = os_monotonic_nanoseconds(), now;; before = now) {
        uint32_t seen = changes;
        now = os_monotonic_nanoseconds();
        int64_t deadline = NO_DEADLINE;
        if (recording) {
            int64_t execution = run_if_due(thread, interrupt_running_threads, execution_period, before, now);
            int64_t native = run_if_due(thread, sample_native_thread, native_period, before, now);
            int64_t housekeeping = run_if_due(thread, keep_house, WINDOW, before, now);
            deadline = MINIMUM(housekeeping, MINIMUM(execution, native));
        }
        SAFE_REGION(thread);
        futex_wait(&changes, seen, deadline);
    }
}

static void wake_sampler(void) {
    changes++;
    futex_wake_one(&changes);
}

bool sampler_start(void) {
    static bool has_thread; // the class library begins one recording at a time
    recording_number++;
    wake_sampler();
    if (has_thread) return true;
    sigaction(SAMPLE_SIGNAL, &(struct sigaction){.sa_sigaction = handle_signal, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    return has_thread = thread_start_internal("JFR Sampler", SAMPLER_STACK_SIZE, run_sampler, NULL);
}

void sampler_set_period(EventName name, int64_t milliseconds) {
    int64_t period = MINIMUM(MAXIMUM(milliseconds, 0), INT32_MAX) * NANOSECONDS_PER_MILLISECOND;
    *(name == EVENT_ExecutionSample ? &execution_period : &native_period) = period;
    event_settings[name].is_enabled = period;
    wake_sampler();
}
