// Object locks and identity hashes.
#pragma once

#include "base/hash_table.h"
#include "runtime/handles.h"

// A safepoint if it has to wait.
void monitor_enter(Thread *thread, Object *object);
// False, with nothing thrown, if the thread does not own it. Never a safepoint.
bool monitor_exit(Thread *thread, Object *object);
bool monitor_is_held(Thread *thread, Object *object);
// Takes an object that no other thread can have locked, such as one whose lock the optimiser left out. Never a
// safepoint.
void monitor_relock(Thread *thread, Object *object);

// These throw IllegalMonitorStateException for a thread that is not the owner. A wait of 0 has no end.
void monitor_wait(Thread *thread, Object *object, int64_t milliseconds); // may throw InterruptedException
void monitor_notify(Thread *thread, Object *object, bool all);

// For the builtin of Object.wait. A virtual thread unmounts, as it does in runtime_lock: see virtual_thread_unmount.
void monitor_wait_or_unmount(Thread *thread, Object *object, int64_t milliseconds);
// What a virtual thread that has unmounted for a monitor does on its next carrier. True, perhaps with
// InterruptedException pending, if it has the monitor and can go on; the Blockage is then freed.
typedef struct Blockage Blockage;
bool monitor_resume(Thread *thread, Blockage *blockage);
const struct Monitor *blockage_monitor(const Blockage *blockage); // null for null

void monitors_inflate_held(Thread *thread); // empties the lock stack
void monitors_release_all(Thread *thread);  // of a thread that ends

// With the world stopped.
void monitors_deflate_some(Thread *thread); // in bounded time, going round the table; the world is stopped
void monitors_deflate(void);                // frees those that nobody holds or waits for
void monitors_visit(SlotVisitor *visit, void *context);
// How often the mounted thread that owns it has entered it. The owner and the monitor are null if there are none.
uint64_t monitor_entries(const Object *object, const Thread **owner, const struct Monitor **monitor);
Object *monitor_object(const struct Monitor *monitor);
void monitors_visit_held(Thread *thread, SlotVisitor *visit, void *context); // each object once
HashTable monitor_owners(void); // from each locked object to its Thread; the caller frees it

bool monitor_is_taken(const struct Monitor *monitor); // at some moment, unless the world is stopped

// Never 0 for an object, and never a safepoint.
int32_t identity_hash(Thread *thread, Object *object);
// 0 if nobody has asked for it yet.
static inline uint32_t existing_identity_hash(const Object *object) {
    return object_header(object) >> HEADER_HASH_SHIFT & HEADER_HASH_MASK;
}

// For a poll: stops the world and deflates, if many monitors have been made since the last time.
void monitors_deflate_if_crowded(Thread *thread);
