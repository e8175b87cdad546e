// What the runtime tells Flight Recorder and the observatory. A running thread calls a hook, and none reaches a
// safepoint or throws unless it says so. A `start` is from recording_start, and is 0 if nothing was being recorded
// then.
#pragma once

#include "os/clock.h"
#include "runtime/thread.h"

struct Code;
struct Position;
struct Text;

typedef struct FinishedCompilation {
    Method *method;
    const struct Code *code; // null if it is not known
    bool is_optimized, is_for_loop, has_succeeded;
    uint32_t code_size, inlined_bytes;
    bool is_stored; // it came from the warm-start cache
} FinishedCompilation;

// Who started a thread, and where. All zero if that is not known.
typedef struct Parentage {
    uint64_t thread_key, stack_key;
} Parentage;

typedef struct RecorderHooks {
    // From the first use of the recorder on.
    bool (*initializing_event_class)(Thread *thread, Class *class); // runs Java code, and may throw
    void (*redefining_event_class)(Thread *thread, const Class *class, struct Text *bytes); // runs Java code
    void (*unloading)(Thread *thread); // the realms that are not reached are about to go
    void (*thread_ending)(Thread *thread);

    // While a recording runs.
    void (*polled)(Thread *thread);
    void (*allocated)(Thread *thread, const Class *class);
    uint64_t (*identify)(Thread *thread); // for the events that name it later; never 0
    void (*starting_thread)(Thread *parent, Parentage *parentage);
    void (*thread_started)(Thread *thread, Parentage parentage);
    void (*parked)(Thread *thread, int64_t start, bool is_absolute, int64_t time);
    void (*pinned)(Thread *thread, int64_t start, const char *operation);
    void (*entered)(Thread *thread, int64_t start, const Object *object, uint64_t previous_owner);
    void (*waited)(Thread *thread, int64_t start, const Object *object, uint64_t notifier, int64_t milliseconds,
                   bool was_notified);
    void (*class_defined)(Thread *thread, const Class *class);
    void (*class_loaded)(Thread *thread, int64_t start, const Class *class, const Loader *initiator);
    void (*compiled)(Thread *thread, int64_t start, const FinishedCompilation *compilation);
    void (*deoptimized)(Thread *thread, const struct Code *code, const struct Position *position, const char *reason,
                        bool recompiles);
    void (*collected_explicitly)(Thread *thread, int64_t start);
    void (*shutting_down)(Thread *thread, const char *reason);
} RecorderHooks;

extern const RecorderHooks *_Atomic recorder_in_use; // null until the first use
extern const RecorderHooks *_Atomic recording;       // null unless one is running

// The arguments are evaluated only if the hook is called. It gives 0 otherwise.
#define CALL_RECORDER(hooks, hook, ...)                                                                               \
    ({                                                                                                                \
        const RecorderHooks *current_hooks = atomic_load_explicit(&(hooks), memory_order_acquire);                    \
        UNLIKELY(current_hooks) ? current_hooks->hook(__VA_ARGS__) : (__typeof__(current_hooks->hook(__VA_ARGS__)))0; \
    })
#define RECORD(hook, ...) CALL_RECORDER(recording, hook, __VA_ARGS__)

// Under -XX:Observe. It has `thread_ending`, `compiled` and `deoptimized`, and is told of stored code too.
extern const RecorderHooks *_Atomic observing;
#define OBSERVE(hook, ...) CALL_RECORDER(observing, hook, __VA_ARGS__)
#define RECORD_AND_OBSERVE(hook, ...) (RECORD(hook, __VA_ARGS__), OBSERVE(hook, __VA_ARGS__))

static inline int64_t recording_start(void) {
    return UNLIKELY(atomic_load_explicit(&recording, memory_order_relaxed)) ? os_monotonic_nanoseconds() : 0;
}
