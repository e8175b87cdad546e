// A moment is the frames of some threads and the objects that they lead to, read with the world stopped. Stepping takes
// one before each instruction of the methods that it is aimed at, which are interpreted until it ends. All other code
// runs as ever.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

void moments_start_stepping(void);

// Writes a member of the page's data: the steps so far or, if there are none and it `may_look`, the present moment.
// A safepoint.
void moments_append(Thread *thread, bool may_look, Text *json);
