// The events that the class library asks for, at intervals or once in a chunk.
#pragma once

#include "recorder/events.h"

// It may stop the world. False if the VM has no such event.
bool periodic_emit(Thread *thread, EventName name, int64_t time); // by os_monotonic_nanoseconds

// For periodic.c, from host.c: what the system says of the machine and of the process.
bool host_emit(EventName name, Occasion occasion);
