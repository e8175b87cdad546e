// What surrounds an OutOfMemoryError. Callers are running threads, and reach a safepoint.
#pragma once

#include "heap/root_set.h"
#include "runtime/thread.h"

// Filled once an error can be explained.
typedef struct OutOfMemoryHooks {
    void (*note)(Thread *thread, const char *message, bool ends_process); // before any frame is unwound
    void (*prepare_report)(Thread *thread);                               // one is about to go uncaught
    void (*print_report)(void); // what was prepared, if anything; any thread, in any state
} OutOfMemoryHooks;
extern OutOfMemoryHooks out_of_memory_hooks;

// For every error that means that memory has run out. The second also does what the flags ask for, which HotSpot does
// not for direct buffers and threads, and may not return.
void out_of_memory_note(Thread *thread, const char *message);
void out_of_memory_react(Thread *thread, const char *message);

// For an error that the class library has just made: notes it if it is about direct buffers.
void out_of_memory_note_if_direct(Thread *thread, Handle throwable);

// The pending exception is about to go to the thread's handler of uncaught exceptions. The second call follows that.
void out_of_memory_before_uncaught(Thread *thread);
void out_of_memory_after_uncaught(void);

// Before a slot of `set` is allocated for the program. False, with OutOfMemoryError pending, if there is no room.
bool make_room_for_root(Thread *thread, const RootSet *set);
