// The events that are not yet in a file. One lock guards them and their constants. Only running threads take it, and
// its holder reaches no safepoint, so it may be taken with the world stopped, and by a signal handler that has
// interrupted generated code.
#pragma once

#include "base/text.h"
#include "os/sync.h"
#include "runtime/thread.h"

typedef struct EventBuffer {
    Mutex lock;
    Text events;
    _Atomic uint64_t epoch;   // see constants.h
    _Atomic size_t limit;     // the `memorysize` option
    _Atomic size_t lost_size; // of the VM's events that came while the buffer was over its limit
} EventBuffer;
extern EventBuffer event_buffer;

static inline void unlock_at_exit(Mutex **lock) { mutex_unlock(*lock); }
#define BUFFER_LOCK_SCOPE()                                                           \
    Mutex *buffer_lock __attribute__((cleanup(unlock_at_exit))) = &event_buffer.lock; \
    mutex_lock(buffer_lock)

// Events with the constants that are new to them.
typedef struct Segment {
    Text events, pools;
    uint32_t pool_count;
} Segment;

// The rest take the lock themselves.
Segment buffer_take(bool ends_epoch);
size_t buffer_size(void);
void segment_free(Segment *segment);

// The class library marks the strings that it has pooled with this field, which follows the epoch.
void buffer_set_string_generation(const Field *field);

// A thread that is excluded writes no events.
void thread_set_excluded(const Object *java_thread, bool is_excluded);
bool thread_is_excluded(const Object *java_thread);

// The thread's key. Its constant is in the current epoch unless that has just ended.
uint64_t buffer_identify(Thread *thread);
