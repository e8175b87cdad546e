// Which thread holds which lock, and which waits for it. The world is stopped, unless a comment says otherwise.
#pragma once

#include "base/hash_table.h"
#include "runtime/frame.h"

// Null unless it has a constructed platform thread. The thread may be binding or unbinding itself.
Object *platform_thread_of(const Thread *thread);

// Null unless the object is a lock of java.util.concurrent that some thread holds.
Object *synchronizer_owner(const Object *object);
// What it has locked, the latest first, in handles of the caller's scope. That includes a monitor which it waits on.
void activation_visit_locks(const Activation *activation, void (*visit)(Handle object, void *context), void *context);
bool activation_holds_lock(const Activation *activation, const Object *object);

Object *park_blocker(const Object *java_thread, ThreadStatus status); // null unless it is parked; at any time
Object *awaited_object(const Thread *subject);
// The java.lang.Thread that holds what the subject waits for, or null.
Object *awaited_thread(const Thread *subject, const HashTable *owners);

// Visits the members of each cycle in turn. Each waits for `holder`, which is the next.
typedef void DeadlockVisitor(Thread *member, Thread *holder, bool opens_cycle, void *context);
void deadlocks_visit(bool monitors_only, DeadlockVisitor *visit, void *context);
