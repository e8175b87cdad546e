// An OS thread that the VM knows. Generated code keeps it in a register and reads the first group of fields.
//
// A Thread is reused but never freed, so waking one that has just ended is at worst a spurious wake-up of another.
#pragma once

#include "code/frame_layout.h"
#include "heap/mutator.h"

enum { LOCK_STACK_CAPACITY = 16, HANDLE_BLOCK_SLOTS = 126 };

// Thread.lock_owner is a virtual thread's identifier, or this bit and the address of the Thread.
#define PLATFORM_LOCK_OWNER (UINT64_C(1) << 63)

typedef struct HandleBlock {
    Object *slots[HANDLE_BLOCK_SLOTS];
    struct HandleBlock *next; // kept for reuse when it is not in use
} HandleBlock;

// The bounds of the handles in use. See handles.h.
typedef struct HandleMark {
    Handle top;
    Handle floor; // the top when the innermost scope was opened
    HandleBlock *block;
} HandleMark;

// What native code sees of a thread: its address is the JNIEnv *.
typedef struct NativeEnvironment {
    const void *functions;
    struct LocalFrame *local_frames; // PushLocalFrame
} NativeEnvironment;

// The values of Thread$FieldHolder.threadStatus.
typedef enum ThreadStatus {
    THREAD_NEW = 0x0,
    THREAD_RUNNABLE = 0x5,
    THREAD_SLEEPING = 0xe1,
    THREAD_WAITING = 0x191,
    THREAD_WAITING_TIMED = 0x1a1,
    THREAD_PARKED = 0x291,
    THREAD_PARKED_TIMED = 0x2a1,
    THREAD_BLOCKED = 0x401,
    THREAD_TERMINATED = 0x2,
} ThreadStatus;

// How often, and for how long, a thread has been blocked or has waited.
typedef struct Stoppages {
    int64_t count;
    int64_t nanoseconds; // only while Statistics.times_contention is set
} Stoppages;

// See runtime/debuggee.h.
typedef struct ThreadDebugging {
    struct Debuggee *debuggee; // of its current thread; may be null
    bool is_traced;
    _Atomic bool is_suspended;
    bool is_switching;
    uint32_t suspension_deferrals;
    uint32_t linking_depth;       // calls from generated code to resolve or initialise
    const void *resting_at;       // Anchor.sp while it is at a checkpoint or calls an agent
    Handle reported_exception;    // a root slot, until it is caught
    struct Amendment *amendments; // to its optimised frames; see runtime/deoptimize.c
} ThreadDebugging;

struct Thread {
    _Atomic uintptr_t stack_limit; // overflow_limit, or UINTPTR_MAX to make the next poll call the runtime
    uintptr_t overflow_limit;      // below it, room remains for C code, a signal handler and a deoptimisation
    Mutator mutator;
    Anchor anchor;
    Object *pending_exception;
    Object *current_thread; // the java.lang.Thread; null on the VM's own threads
    Object *carrier_thread;
    Object *scoped_value_cache;
    bool has_stack_grace; // see thread_grant_stack_grace
    // Objects that this thread has fast-locked. A recursive lock repeats the top entry, so an object's entries are
    // adjacent. Entry 0 is null and stays so: the top is lock_stack[lock_count], and the stack is full at
    // LOCK_STACK_CAPACITY.
    uint32_t lock_count;
    uint32_t runtime_call; // the stubs' scratch
    Object *lock_stack[LOCK_STACK_CAPACITY + 1];
    int32_t stress_countdown; // -XX:StressDeoptimize: the chances that optimised code still lets pass
    Resumption resumption;
    Value arguments[MAXIMUM_ARGUMENT_SLOTS]; // by slot; live only from a call to the callee's prologue, so never a root

    const void *region_fates; // BarrierLayout's

    _Atomic uint32_t is_safe;    // a futex that only this thread writes; see safepoint.h
    _Atomic uint32_t root_state; // a futex; see safepoint.c
    _Atomic bool must_stop;
    bool omits_fence;                           // when it turns running
    uint16_t fence_count;                       // wraps
    _Atomic uint32_t signals;                   // a futex; see park.h
    uint16_t spin_failures, waits_without_spin; // see park.c
    HandleMark handles;
    NativeEnvironment native;
    struct JavaEntry *java_entry;   // the newest call from C into Java
    uint64_t lock_owner;            // what its monitors record: it stands for the Java thread, not for this structure
    uint32_t monitor_count;         // those that record it
    uint32_t carrier_monitor_count; // monitor_count is meaningless, and kept here, while a virtual thread is mounted
    struct ContinuationEntry *continuation; // the innermost that is mounted
    struct Monitor *blocked_on;             // the monitor that it is entering or waiting on
    void *fault_recovery;                   // see access_faults.h
    uint8_t *stack_start;                   // the lowest usable address
    uint8_t *stack_end;
    uintptr_t charged_limit;  // under a memory budget, the stack is paid for down to here; otherwise 0
    uint64_t random;          // for identity hashes and the stress modes
    uint8_t throw_depth;      // throwables under construction
    bool making_error;        // inside throw_out_of_memory or backtrace_fill, where a failed allocation is not reported
    bool may_not_ask_loaders; // while it resolves ahead of need
    bool keeps_vm_alive;      // a Java thread that is not a daemon
    const char *name;         // of the VM's own threads
    void (*body)(Thread *thread, void *argument);
    void *argument;
    Thread *next, *previous;      // all threads, under the thread list's lock
    void *frame_image;            // what the last deoptimisation built; MEMORY_RUNTIME
    volatile bool access_faulted; // optimised code has skipped a bus error, which the next poll throws
    int os_id;                    // 0 until it runs
    Stoppages blocked, waited;
    int64_t stopped_since; // 0 unless a stoppage is being timed
    ThreadDebugging debugging;
    uint64_t next_sample;                    // of heap_allocated_by; see runtime/agent_hooks.h
    const struct JavaEntry *resolving_entry; // java_entry when may_not_ask_loaders was set
    struct FrameShapes *frame_shapes;        // once it has frozen frames; MEMORY_RUNTIME
    HandleBlock first_handles;
};

extern _Thread_local Thread *current_vm_thread;
static inline Thread *thread_current(void) { return current_vm_thread; }
static inline bool has_exception(const Thread *thread) { return UNLIKELY(thread->pending_exception != NULL); }

static inline Thread *thread_from_environment(void *environment) {
    return (Thread *)((char *)environment - offsetof(Thread, native));
}
static inline void *thread_environment(Thread *thread) { return &thread->native; }

// Recursive C code asks this first. False, with StackOverflowError pending, when the stack is used up.
bool thread_check_stack(Thread *thread);

// Every new thread gets `jni_functions` as its JNIEnv table.
void threads_initialize(const void *jni_functions);

// Makes the calling OS thread known to the VM, running and without a java.lang.Thread.
Thread *thread_attach(void);
// Undoes that and frees the Thread. The caller is running.
void thread_detach(Thread *thread);

// Starts an OS thread, which is attached and running while it is in `body`. It is a daemon, and has no java.lang.Thread
// unless the body gives it one. False if the system refuses. A stack size of 0 means that of -Xss.
typedef void ThreadBody(Thread *thread, void *argument);
bool thread_start_internal(const char *name, size_t stack_size, ThreadBody *body, void *argument);
// The same in two steps, between which the new thread's roots can be set. The first is a safepoint. If the second
// fails, it gives an errno value and the caller discards the thread.
Thread *thread_create(Thread *parent, ThreadBody *body, void *argument);
int thread_launch(Thread *child, size_t stack_size);
void thread_discard(Thread *parent, Thread *child);

// The list is stable while its lock is held. Stopping the world takes that lock, so its holder must not allocate.
void thread_list_lock(Thread *thread);
void thread_list_unlock(void);
extern Thread *first_thread;
#define FOR_EACH_THREAD(each) for (Thread *each = first_thread; each; each = each->next)

uint64_t thread_random(Thread *thread);

// After an overflow, handlers and `finally` blocks get a little more stack than the code that they clean up after, so
// that they can unlock a lock or unbind a scoped value. Meanwhile every poll calls the runtime, which ends the grace
// once the thread is well above the limit again.
void thread_grant_stack_grace(Thread *thread);
void thread_review_stack_grace(Thread *thread);
// Thread.stack_limit while no safepoint is wanted.
static inline uintptr_t thread_resting_limit(const Thread *thread) {
    bool is_held = thread->has_stack_grace || thread->debugging.is_traced || thread->debugging.is_suspended;
    return is_held ? UINTPTR_MAX : MAXIMUM(thread->overflow_limit, thread->charged_limit);
}
