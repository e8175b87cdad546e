// What the runtime tells agents. A hook is null while nobody listens, and may change at any time, so read it once.
// Each is called on a running thread that holds none of the VM's locks. It may run Java code and reach a safepoint, and
// it leaves the pending exception as it was.
#pragma once

#include "model/loader.h"
#include "runtime/thread.h"

// A class file on its way to being defined, or to replacing that of `redefined`.
typedef struct Transformation {
    Loader *loader;
    const Symbol *name; // may be null
    Handle protection_domain;
    Class *redefined;
    bool is_retransformation;
    const uint8_t *bytes;
    size_t length;
    // The results, which the caller frees under MEMORY_CLASS_FILES.
    uint8_t *changed; // null, or the same as `bytes`
    uint8_t *base;    // null, or the bytes before the agents that can retransform changed them
    size_t base_length;
} Transformation;

typedef enum MonitorEvent {
    MONITOR_CONTENDED,
    MONITOR_ENTERED, // after it was contended
    MONITOR_WAITING, // the detail is the timeout
    MONITOR_WAITED,  // the detail is whether it timed out
} MonitorEvent;

typedef enum Resource { RESOURCE_HEAP, RESOURCE_THREADS } Resource;

typedef struct AgentHooks {
    void (*_Atomic transform)(Thread *thread, Transformation *transformation);
    void (*_Atomic class_loaded)(Thread *thread, Class *class);
    void (*_Atomic class_prepared)(Thread *thread, Class *class);
    void (*_Atomic thread_started)(Thread *thread); // these two are about Thread.current_thread, which may be virtual
    void (*_Atomic thread_ending)(Thread *thread);
    void (*_Atomic monitor)(Thread *thread, MonitorEvent event, Handle object, int64_t detail);
    void (*_Atomic binding_native)(Thread *thread, Method *method, void **function);
    void (*_Atomic allocated)(Thread *thread, Handle object); // when Thread.next_sample bytes have been
    void (*_Atomic exhausted)(Thread *thread, Resource resource, const char *message);
    void (*_Atomic dump_requested)(Thread *thread); // by SIGQUIT
    void *(*_Atomic find_native)(const char *name); // among the agents' libraries; it does nothing else
    const char *const *_Atomic native_prefixes;     // in the order in which agents apply them; ends in null
} AgentHooks;
extern AgentHooks agent_hooks;

#define TELL_AGENTS(hook, ...)                                                            \
    ({                                                                                    \
        __auto_type told = atomic_load_explicit(&agent_hooks.hook, memory_order_acquire); \
        if (UNLIKELY(told)) told(__VA_ARGS__);                                            \
    })
#define AGENTS_LISTEN(hook) UNLIKELY(atomic_load_explicit(&agent_hooks.hook, memory_order_relaxed) != NULL)
