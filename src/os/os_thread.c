#include "os/os_thread.h"

#include "base/fault_injection.h"
#include "os/clock.h"
#include "os/mapping.h"
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

int os_thread_start(void *(*run)(void *argument), void *argument, size_t stack_size) {
    if (fault_strikes(FAULT_THREAD)) return EAGAIN;
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error) return error;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    // The C library puts the thread's descriptor and thread-local storage at the top of the stack.
    size_t size = align_up(stack_size, OS_PAGE_SIZE) + 2 * OS_PAGE_SIZE;
    error = pthread_attr_setstacksize(&attributes, MAXIMUM(size, (size_t)PTHREAD_STACK_MIN));
    pthread_t thread;
    if (!error) error = pthread_create(&thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

StackBounds os_thread_stack(void) {
    pthread_attr_t attributes;
    void *low;
    size_t size;
    int error = fault_strikes(FAULT_C_HEAP) ? ENOMEM : pthread_getattr_np(pthread_self(), &attributes);
    if (error == ENOMEM) memory_exhausted(MEMORY_THREADS, sizeof(cpu_set_t));
    CHECK(error == 0);
    CHECK(pthread_attr_getstack(&attributes, &low, &size) == 0);
    pthread_attr_destroy(&attributes);
    return (StackBounds){low, (uint8_t *)low + size};
}

int os_thread_id(void) { return gettid(); }
void os_thread_set_name(const char *name) { prctl(PR_SET_NAME, name); }
void os_thread_yield(void) { sched_yield(); }

void os_thread_sleep(int64_t nanoseconds) {
    nanosleep(&(struct timespec){nanoseconds / NANOSECONDS_PER_SECOND, nanoseconds % NANOSECONDS_PER_SECOND}, NULL);
}
