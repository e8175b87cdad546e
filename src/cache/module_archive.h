// The boot layer and the JDK's three class loaders, kept from an earlier run, which spares the class library nearly all
// the work of its second phase.
#pragma once

#include "runtime/thread.h"

// Tells of each system property that the command line has set.
void module_archive_note_property(const char *name, const char *value);

// Before phase 2: hands the class library the archived graph, if there is one. It may leave an exception pending.
void module_archive_restore(Thread *thread);
// After phase 2: applies the options that only adjust a restored graph, or archives a new one. False if an option is
// wrong, which it has then reported as phase 2 would.
bool module_archive_complete(Thread *thread);
