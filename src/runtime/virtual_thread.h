// The VM's half of the state machine of java.lang.VirtualThread, for threads that unmount to wait for a monitor.
// Only virtual_thread_provide_for_locks and virtual_threads_take_unblocked are safepoints.
#pragma once

#include "runtime/thread.h"

// Thread.setCurrentThread: the carrier begins or ceases to be a virtual thread, and its locks change hands.
void virtual_thread_switch(Thread *thread, Object *java_thread);
// Makes room for the lock stack that a virtual thread takes with it. False, with OutOfMemoryError pending, if none.
bool virtual_thread_provide_for_locks(Thread *thread);

// Whether the current thread is a virtual one that is not in the middle of a transition.
bool virtual_thread_is_running(const Thread *thread);

ThreadStatus virtual_thread_status(Object *virtual_thread); // runnable if only its carrier knows more

// What the current thread is about to unmount for. Java finishes the transition.
void virtual_thread_begin_blocking(Thread *thread);
void virtual_thread_begin_waiting(Thread *thread, int64_t milliseconds);

void virtual_thread_notify(Object *virtual_thread);  // it now waits for the monitor, not for a notification
void virtual_thread_unblock(Object *virtual_thread); // has it scheduled, to try for the monitor again

// For the JDK's unblocker thread: waits for some, and gives them linked through `next`.
Object *virtual_threads_take_unblocked(Thread *thread);
