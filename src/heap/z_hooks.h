// What the low-pause collector needs of the runtime, beyond HeapHooks. The caller is a running thread.
#pragma once

#include "heap/heap.h"

typedef struct ConcurrentHooks {
    bool (*has_stopped_world)(void);
    // Like stop_world, which takes longer the more monitors there are.
    void (*pause)(const char *operation);
    void (*free_idle_monitors)(bool all); // or as many as a pause has time for
    // Threads read each other's java.lang.Thread without a lock, so the pause itself must heal those slots.
    void (*visit_thread_objects)(RootVisitor *visitor);
    // Ends a pause. The visitor sees the roots of each thread before that thread runs again, on that thread or on the
    // caller, and then the objects of monitors. With `keeps_classes` it also sees the mirrors that frames need.
    void (*resume_visiting_threads)(RootVisitor *visitor, bool keeps_classes);
    // Sets active_barriers and every copy of it. Unless the world is stopped this is a safepoint, and then it only
    // takes out BARRIER_MOVING.
    void (*set_barriers)(uint8_t barriers);

} ConcurrentHooks;
extern ConcurrentHooks concurrent_hooks;

// Class unloading beside the program; see runtime/unloading.c.
typedef struct UnloadingHooks {
    void (*begin)(void);
    // Passes to `marker` the conditional roots that are found to be live. True if it found more realms. Without
    // `sifts_code` it takes no longer than there are unreached realms.
    bool (*trace)(RootVisitor *marker, bool (*is_live)(const Object *object), bool sifts_code);
    bool (*has_unreached)(void);
    bool (*are_few_unreached)(void); // so that unloading them is not worth its pause
    // Takes unreached classes out of profiles, which would be most of the pause. The second is false when it is done.
    void (*begin_cleaning)(void);
    bool (*clean_some)(void);
    bool (*may_unload)(void); // a safe thread may call it
    void (*keep_all)(RootVisitor *marker);
    void (*unload)(void);        // the world is stopped, and tracing has found no more in this pause
    bool (*has_postponed)(void); // the next marking could unload more
} UnloadingHooks;
extern UnloadingHooks unloading_hooks;
