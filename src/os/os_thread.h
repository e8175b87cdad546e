// Threads of the operating system.
#pragma once

#include "base/common.h"

// Starts a detached thread, and returns 0 or an errno value. It has at least `stack_size` bytes of stack.
int os_thread_start(void *(*run)(void *argument), void *argument, size_t stack_size);

// The rest are about the calling thread.
typedef struct StackBounds {
    uint8_t *low; // the lowest usable byte
    uint8_t *high;
} StackBounds;
StackBounds os_thread_stack(void);
int os_thread_id(void);
void os_thread_set_name(const char *name); // cut to the kernel's 15 bytes
void os_thread_yield(void);
void os_thread_sleep(int64_t nanoseconds); // a signal may end it early
