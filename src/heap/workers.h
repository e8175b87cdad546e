// Gangs of threads for the collectors, and the queues through which they share work.
//
// The caller is always worker 0. Helpers start when they are first wanted, and one that wakes after worker 0 has
// finished takes no part, so a busy machine never makes a pause wait for a thread that has done nothing. A task
// therefore claims its work as it goes, and never assumes how many run it. Helpers are not Threads of the VM.
#pragma once

#include "os/sync.h"

enum { MOST_WORKERS = 64 };

// Define one statically: `static Gang gang = {.name = "GC Thread"};`. It runs one task at a time.
typedef struct Gang {
    const char *name;

    // Private.
    Mutex lock;
    ConditionVariable task_posted, task_left;
    void (*task)(unsigned worker, void *context);
    void *context;
    unsigned started, vacancies, joined;
    _Atomic unsigned working;
    _Atomic int64_t helper_nanoseconds; // processor time, in all tasks so far
} Gang;
extern Gang pause_gang; // for whoever has stopped the world

// Runs the task on at most `count` workers, each with its own number below that, and returns when all have.
void gang_run(Gang *gang, unsigned count, void (*task)(unsigned worker, void *context), void *context);

void wait_briefly(unsigned spins); // one turn of a loop that waits for another worker, after that many

// Claims the next of a numbered set of jobs.
static inline size_t claim_next(_Atomic size_t *counter) {
    return atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

// A stack of work, one word an item. A hot loop keeps a copy in registers, so growing takes and returns it by value.
typedef struct WorkStack {
    void **base;
    void **top;
    void **end;
} WorkStack;

WorkStack work_stack_grown(WorkStack stack);
void work_stack_free(WorkStack *stack);
static inline __attribute__((always_inline)) void work_push(WorkStack *stack, void *work) {
    if (UNLIKELY(stack->top == stack->end)) *stack = work_stack_grown(*stack);
    *stack->top++ = work;
}

// Work stealing. A worker's stack is private, so pushing and popping cost no atomic operation. While others are hungry
// it offers its oldest items, which lead to the most work, in a queue that any worker may steal from.
//
//     work_join(queues);
//     do {
//         while (the stack has an item) {
//             if (work_is_wanted(queues)) stack = work_offer(queues, worker, stack);
//             ...
//         }
//     } while (work_steal(queues, worker, &stack));
typedef struct WorkQueues {
    _Alignas(CACHE_LINE_SIZE) _Atomic int32_t demand; // hungry workers, less the queues that hold work
    _Alignas(CACHE_LINE_SIZE) _Atomic uint32_t busy;
    _Atomic uint64_t stocked; // a bit for each queue that holds work
    struct WorkQueue {
        Mutex lock;
        WorkStack items;
    } queues[MOST_WORKERS];
} WorkQueues; // zeroed, it is ready

static inline void work_join(WorkQueues *queues) { queues->busy++; }
static inline bool work_is_wanted(const WorkQueues *queues) {
    return UNLIKELY(atomic_load_explicit(&queues->demand, memory_order_relaxed) > 0);
}
WorkStack work_offer(WorkQueues *queues, unsigned worker, WorkStack stack); // returns what it keeps
// Refills an empty stack. False when no worker has any work left; this one has then left.
bool work_steal(WorkQueues *queues, unsigned worker, WorkStack *stack);
// Leaves early. What is on the stack waits in the queues, for a worker of this task or of a later one.
void work_leave(WorkQueues *queues, unsigned worker, WorkStack *stack);
// Any thread may add work, and is left with an empty stack.
void work_give(WorkQueues *queues, unsigned worker, WorkStack *stack);
static inline bool work_remains(const WorkQueues *queues) { return queues->stocked; }
void work_queues_free(WorkQueues *queues); // drops what they hold; no worker has joined
