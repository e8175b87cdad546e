// Access control (JVMS 5.4.4), and the loader constraints (JVMS 5.3.4) that go with it.
#pragma once

#include "model/loader.h"
#include "model/method.h"

bool class_is_accessible(const Class *class, const Class *from);                // no safepoint
bool class_check_access(Thread *thread, const Class *class, const Class *from); // or IllegalAccessError

// The class itself if it names no host or one that fails validation. It may load; null only with a pending
// VirtualMachineError.
Class *class_nest_host(Thread *thread, Class *class);
