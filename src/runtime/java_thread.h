// The life of a java.lang.Thread. While it is alive, its `eetop` is the address of its Thread.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

// Makes the first thread groups, and the calling thread's java.lang.Thread. On false an exception is pending.
bool java_threads_initialize(Thread *thread);
Handle system_thread_group(void);

void java_thread_start(Thread *thread, Handle java_thread);                                        // may throw
void java_thread_start_with(Thread *thread, Handle java_thread, ThreadBody *body, void *argument); // instead of `run`
// Gives an attached thread its java.lang.Thread. A null group is the main one, and a null name lets Java choose. On
// false an exception is pending.
bool java_thread_adopt(Thread *thread, Handle group, const char *name, bool daemon);
// Reports a pending exception as uncaught, and lets go of the java.lang.Thread, which is then dead.
void java_thread_end(Thread *thread);
// Returns when no other thread keeps the VM alive.
void java_threads_await_last(Thread *thread);

// None of the rest is a safepoint, and each accepts one of the VM's own threads.
Thread *java_thread_vm_thread(const Object *java_thread); // null unless it is alive
bool java_thread_is_virtual(const Object *java_thread);
// The Thread on whose stack its frames are, or null. A carrier keeps its own while a virtual thread is mounted.
Thread *java_thread_host(const Object *java_thread);
void java_thread_set_status(Thread *thread, ThreadStatus status);
ThreadStatus java_thread_status(const Thread *thread);
bool java_thread_is_interrupted(const Thread *thread);
bool java_thread_take_interrupt(Thread *thread);
void java_thread_append_name(Text *text, const Thread *thread);
void java_thread_name_os_thread(const Object *name);
