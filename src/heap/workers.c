#include "heap/workers.h"

#include "base/memory.h"
#include "heap/collector.h"
#include "os/clock.h"
#include "os/os_thread.h"
#include <string.h>

enum {
    STACK_SIZE = 256 * KILOBYTE,
    SPINS = 2000, // about as long as it takes to wake a thread
    MOST_OFFERED = 4096,
};

Gang pause_gang = {.name = "GC Thread"};

static void *help(void *argument) {
    Gang *gang = argument;
    os_thread_set_name(gang->name);
    for (mutex_lock(&gang->lock);;) {
        while (!gang->vacancies) condition_wait(&gang->task_posted, &gang->lock);
        gang->vacancies--;
        gang->working++;
        unsigned worker = ++gang->joined;
        mutex_unlock(&gang->lock);
        collector_delay();
        int64_t start = os_thread_cpu_nanoseconds();
        gang->task(worker, gang->context);
        gang->helper_nanoseconds += os_thread_cpu_nanoseconds() - start;
        mutex_lock(&gang->lock);
        if (--gang->working == 0) condition_signal(&gang->task_left);
    }
    return NULL;
}

void gang_run(Gang *gang, unsigned count, void (*task)(unsigned worker, void *context), void *context) {
    if (count <= 1) {
        task(0, context);
        return;
    }
    mutex_lock(&gang->lock);
    gang->task = task;
    gang->context = context;
    gang->joined = 0;
    unsigned helpers = gang->vacancies = MINIMUM(count, MOST_WORKERS) - 1;
    mutex_unlock(&gang->lock);
    condition_broadcast(&gang->task_posted);
    while (gang->started < helpers && os_thread_start(help, gang, STACK_SIZE) == 0) gang->started++;

    task(0, context);

    mutex_lock(&gang->lock);
    gang->vacancies = 0;
    mutex_unlock(&gang->lock);
    for (unsigned spins = 0; gang->working && spins < SPINS; spins++) os_spin_pause();
    mutex_lock(&gang->lock);
    while (gang->working) condition_wait(&gang->task_left, &gang->lock);
    mutex_unlock(&gang->lock);
}

void wait_briefly(unsigned spins) {
    if (spins < SPINS)
        os_spin_pause();
    else
        os_thread_yield();
}

static size_t item_count(WorkStack stack) { return (size_t)(stack.top - stack.base); }

WorkStack work_stack_grown(WorkStack stack) {
    size_t count = item_count(stack), capacity = MAXIMUM(2 * (size_t)(stack.end - stack.base), 1024);
    void **base = memory_reallocate(MEMORY_COLLECTOR, stack.base, capacity * sizeof *base);
    return (WorkStack){base, base + count, base + capacity};
}

void work_stack_free(WorkStack *stack) {
    memory_free(MEMORY_COLLECTOR, stack->base);
    *stack = (WorkStack){0};
}

static void append(WorkStack *stack, void **items, size_t count) {
    while ((size_t)(stack->end - stack->top) < count) *stack = work_stack_grown(*stack);
    memcpy(stack->top, items, count * sizeof *items);
    stack->top += count;
}

static void stock(WorkQueues *queues, unsigned worker, void **items, size_t count) {
    struct WorkQueue *queue = &queues->queues[worker];
    mutex_lock(&queue->lock);
    if (!item_count(queue->items)) {
        queues->demand--;
        queues->stocked |= UINT64_C(1) << worker;
    }
    append(&queue->items, items, count);
    mutex_unlock(&queue->lock);
}

// The newest items fill the hole, as moving a deep stack down would cost more than the order is worth.
WorkStack work_offer(WorkQueues *queues, unsigned worker, WorkStack stack) {
    size_t count = MINIMUM(item_count(stack) / 2, MOST_OFFERED);
    if (!count || queues->stocked >> worker & 1) return stack;
    stock(queues, worker, stack.base, count);
    stack.top -= count;
    memcpy(stack.base, stack.top, count * sizeof *stack.base);
    return stack;
}

void work_give(WorkQueues *queues, unsigned worker, WorkStack *stack) {
    if (item_count(*stack)) stock(queues, worker, stack->base, item_count(*stack));
    stack->top = stack->base;
}

void work_leave(WorkQueues *queues, unsigned worker, WorkStack *stack) {
    work_give(queues, worker, stack);
    queues->busy--;
}

static bool take(WorkQueues *queues, unsigned worker, WorkStack *stack) {
    uint64_t stocked = queues->stocked;
    if (!stocked) return false;
    unsigned victim =
        stocked >> worker ? worker + (unsigned)__builtin_ctzll(stocked >> worker) : (unsigned)__builtin_ctzll(stocked);
    struct WorkQueue *queue = &queues->queues[victim];
    mutex_lock(&queue->lock);
    size_t count = MINIMUM(item_count(queue->items), MOST_OFFERED);
    if (count) {
        queue->items.top -= count;
        append(stack, queue->items.top, count);
        if (!item_count(queue->items)) {
            queues->stocked &= ~(UINT64_C(1) << victim);
            queues->demand++;
        }
    }
    mutex_unlock(&queue->lock);
    return count;
}

// A worker looks at the queues after it stops being busy, so the last of them leaves nothing behind.
bool work_steal(WorkQueues *queues, unsigned worker, WorkStack *stack) {
    if (take(queues, worker, stack)) return true;
    queues->demand++;
    queues->busy--;
    for (unsigned spins = 0;; spins++) {
        bool is_last = !queues->busy;
        if (queues->stocked) {
            queues->busy++;
            if (take(queues, worker, stack)) {
                queues->demand--;
                return true;
            }
            queues->busy--;
        } else if (is_last) {
            queues->demand--;
            return false;
        } else {
            wait_briefly(spins);
        }
    }
}

void work_queues_free(WorkQueues *queues) {
    for (unsigned worker = 0; worker < MOST_WORKERS; worker++)
        if (queues->queues[worker].items.base) work_stack_free(&queues->queues[worker].items);
    queues->stocked = 0;
    queues->demand = 0;
}
