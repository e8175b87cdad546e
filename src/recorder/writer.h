// The VM's half of jdk.jfr.internal.event.EventWriter, through which Java code writes its events.
//
// Each platform thread has one writer, with a scratch area that holds the event in hand. A commit copies it to the
// buffer, or has it written again if the epoch of its constants has ended. A virtual thread uses its carrier's writer,
// and does not unmount in the middle of an event.
#pragma once

#include "runtime/thread.h"

Object *writer_begin_event(Thread *thread); // the thread's writer, or null if it has none
Object *writer_create(Thread *thread);      // may throw
void writer_make_room(Thread *thread, Object *writer, int32_t used, int32_t wanted);
uintptr_t writer_commit(Thread *thread, uintptr_t end); // gives what EventWriter.endEvent expects; a safepoint
void writer_free(void);                                 // of the calling thread
