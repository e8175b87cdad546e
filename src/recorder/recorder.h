// Flight Recorder's life in the VM. The class library's jdk.jfr module decides what is recorded and when, and owns the
// files between chunks. Nothing here runs before it first calls a native.
#pragma once

#include "runtime/thread.h"

// On false an exception is pending.
bool recorder_initialize(Thread *thread); // once, when the natives are bound
bool recorder_create(Thread *thread);

void recorder_begin(Thread *thread);
void recorder_end(Thread *thread);

void recorder_set_enabled(uint64_t type_id, bool is_enabled); // logs it if the VM has no such event
