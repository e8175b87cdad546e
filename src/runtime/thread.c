// Making and ending Threads, and the list of them.
#include "runtime/thread.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "base/log.h"
#include "base/statistics.h"
#include "heap/heap.h"
#include "os/os_thread.h"
#include "runtime/budget.h"
#include "runtime/calls.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/reserved_stack.h"
#include "runtime/safepoint.h"

// The stack below Thread.overflow_limit. The JDK's native methods put buffers of up to 64 KB there.
#define STACK_RESERVE (96 * KILOBYTE)
#define STACK_GRACE (8 * KILOBYTE) // comes out of the reserve, as does runtime/reserved_stack.h
#define SMALLEST_JAVA_STACK (48 * KILOBYTE)
#define DEFAULT_JAVA_STACK MEGABYTE
#define FIRST_CROWD 256 // threads

_Thread_local Thread *current_vm_thread;
Thread *first_thread;

static const void *native_functions;
static Mutex list_lock, turnstile;
// Under list_lock.
static Thread *last_thread;
static Thread *spare_threads;
static uint64_t threads_made;

void threads_initialize(const void *jni_functions) { native_functions = jni_functions; }

// A waiter holds the turnstile, so a thread that stops the world again and again cannot keep the lock from it.
static void wait_for_list(void) {
    mutex_lock(&turnstile);
    mutex_lock(&list_lock);
    mutex_unlock(&turnstile);
}

void thread_list_lock(Thread *thread) {
    if (UNLIKELY(flags.StressCollect)) heap_stress();
    SAFE_REGION(thread);
    wait_for_list();
}

void thread_list_unlock(void) { mutex_unlock(&list_lock); }

static void *reserve_futex_slots(void *slots) {
    futex_reserve_slots((size_t)slots);
    return NULL;
}

// Threads are reused, so the number allocated is the most that have lived at once.
static Thread *allocate_thread(void) {
    static size_t allocated, crowded_at = FIRST_CROWD;
    if (++allocated == crowded_at) {
        crowded_at *= 4;
        os_thread_start(reserve_futex_slots, (void *)crowded_at, 64 * KILOBYTE);
    }
    return memory_allocate(MEMORY_THREADS, sizeof(Thread));
}

// The caller holds the list's lock, so the world is not stopped. The new thread is safe.
static Thread *add_thread(void) {
    Thread *thread = spare_threads;
    if (thread)
        spare_threads = thread->next;
    else
        thread = allocate_thread();
    memset(thread, 0, sizeof *thread);
    thread->is_safe = true;
    thread->mutator.barriers = active_barriers;
    thread->region_fates = (const void *)barrier_layout.region_fates;
    thread->native.functions = native_functions;
    thread->lock_owner = (uintptr_t)thread | PLATFORM_LOCK_OWNER;
    threads_made++;
    thread->random = (uint64_t)hash_combine((uint32_t)flags.StressSeed, threads_made) << 32 | threads_made;
    handles_initialize(thread);

    thread->previous = last_thread;
    *(last_thread ? &last_thread->next : &first_thread) = thread;
    last_thread = thread;
    return thread;
}

void thread_discard(Thread *parent, Thread *child) {
    thread_list_lock(parent);
    heap_retire_mutator(&child->mutator);
    statistics.allocated_by_ended_threads += heap_allocated_by(&child->mutator);
    handles_free(child);
    budget_close_stack(child);
    memory_free(MEMORY_RUNTIME, child->frame_image);
    memory_free(MEMORY_RUNTIME, child->frame_shapes);
    *(child->previous ? &child->previous->next : &first_thread) = child->next;
    *(child->next ? &child->next->previous : &last_thread) = child->previous;
    child->next = spare_threads;
    spare_threads = child;
    thread_list_unlock();
}

static void run_on_this_stack(Thread *thread) {
    StackBounds stack = os_thread_stack();
    current_vm_thread = thread;
    thread_leave_safe(thread);
    thread->os_id = os_thread_id();
    thread->stack_start = stack.low;
    thread->stack_end = stack.high;
    thread->overflow_limit = (uintptr_t)stack.low + STACK_RESERVE;
    budget_open_stack(thread);
    runtime_poll(thread);
    LOG(OS_THREAD, INFO, "Thread attached (tid: %d, stack: %p - %p)", os_thread_id(), stack.low, stack.high);
}

Thread *thread_attach(void) {
    wait_for_list();
    Thread *thread = add_thread();
    thread_list_unlock();
    run_on_this_stack(thread);
    return thread;
}

void thread_detach(Thread *thread) {
    LOG(OS_THREAD, INFO, "Thread detached (tid: %d)", os_thread_id());
    thread_discard(thread, thread);
    current_vm_thread = NULL;
}

Thread *thread_create(Thread *parent, ThreadBody *body, void *argument) {
    thread_list_lock(parent);
    Thread *child = add_thread();
    child->body = body;
    child->argument = argument;
    thread_list_unlock();
    return child;
}

static void *thread_main(void *argument) {
    Thread *thread = argument;
    if (thread->name) os_thread_set_name(thread->name);
    run_on_this_stack(thread);
    thread->body(thread, thread->argument);
    thread_detach(thread);
    return NULL;
}

int thread_launch(Thread *child, size_t stack_size) {
    if (!stack_size) stack_size = flags.ThreadStackSize ? (size_t)flags.ThreadStackSize * KILOBYTE : DEFAULT_JAVA_STACK;
    return os_thread_start(thread_main, child, MAXIMUM(stack_size, SMALLEST_JAVA_STACK) + STACK_RESERVE);
}

bool thread_start_internal(const char *name, size_t stack_size, ThreadBody *body, void *argument) {
    Thread *parent = thread_current();
    Thread *child = thread_create(parent, body, argument);
    child->name = name;
    if (thread_launch(child, stack_size) == 0) return true;
    thread_discard(parent, child);
    return false;
}

bool thread_check_stack(Thread *thread) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (LIKELY(here > thread->overflow_limit) || reserved_stack_admits(thread, here)) return true;
    throw_stack_overflow(thread);
    return false;
}

void thread_grant_stack_grace(Thread *thread) {
    if (thread->has_stack_grace) return;
    thread->has_stack_grace = true;
    thread->overflow_limit -= STACK_GRACE;
    thread->stack_limit = UINTPTR_MAX;
}

void thread_review_stack_grace(Thread *thread) {
    if (!thread->has_stack_grace || (uintptr_t)__builtin_frame_address(0) < thread->overflow_limit + 2 * STACK_GRACE)
        return;
    thread->has_stack_grace = false;
    thread->overflow_limit += STACK_GRACE;
}

// Marsaglia's xorshift, with a multiplication to mix the high bits.
uint64_t thread_random(Thread *thread) {
    uint64_t state = thread->random;
    state ^= state >> 12;
    state ^= state << 25;
    state ^= state >> 27;
    thread->random = state;
    return state * UINT64_C(0x2545f4914f6cdd1d);
}
