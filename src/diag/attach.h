// The socket through which jcmd, jstack, jmap and jinfo reach the VM. It exists only once a tool has asked for it, and
// serves only the user of the process, and root.
#pragma once

#include "base/common.h"

// For the thread that dispatches signals, which is running. With -Xrs no tool can ask, so the first starts listening.
void attach_initialize(void);
bool attach_start_if_asked(void); // after SIGQUIT; false if that signal did not come from a tool

void attach_finish(void); // removes the socket when the process ends
