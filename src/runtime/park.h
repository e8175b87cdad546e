// How Java threads block and wake each other. Each thread waits on its one futex, Thread.signals.
#pragma once

#include "runtime/thread.h"

// As Unsafe.park: absolute milliseconds or relative nanoseconds, where 0 has no end.
void thread_park(Thread *thread, bool absolute, int64_t time);
void thread_sleep(Thread *thread, int64_t nanoseconds); // may throw InterruptedException

// Each takes a java.lang.Thread, which may be unstarted or dead. Neither is a safepoint.
void thread_unpark(Object *java_thread);
void thread_interrupt(Object *java_thread); // wakes it; Java has set the flag

// For the VM's waits. One ends at a wake-up, even one from before it began, or at an interrupt; false at the deadline.
bool thread_await_wake(Thread *thread, int64_t deadline);
void thread_wake(Thread *thread);

int64_t deadline_after(int64_t count, int64_t nanoseconds_each); // saturates at NO_DEADLINE
