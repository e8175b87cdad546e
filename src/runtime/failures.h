// The errors that a class must repeat: those of its links, and that of its initialisation. A key is the address of the
// link or of the class. Callers are running; reading takes no lock.
#pragma once

#include "runtime/thread.h"

Object *failure_find(const Class *class, const void *key);         // null if there is none
void failure_record(Class *class, const void *key, Object *error); // no safepoint

// Throws a new error with the class, the message and the cause of `error`.
void failure_repeat(Thread *thread, Object *error);
