// The VM does the work of some classes of the class library without running them. It stops, for good, once an agent has
// changed one of them.
#pragma once

#include "model/loader.h"
#include "runtime/thread.h"

typedef enum Bypass {
    BYPASS_LOADERS, // runtime/shortcuts.h
    BYPASS_LAMBDA_FACTORY,
    BYPASS_COUNT,
} Bypass;

extern _Atomic bool bypass_is_closed[BYPASS_COUNT];

void bypasses_note_changed(const Class *class);
// Before an agent looks for the classes to change. It leaves no exception pending.
void bypasses_load_classes(Thread *thread);
