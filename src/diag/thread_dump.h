// What every thread is doing, as text.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

void thread_dump(Thread *thread, Text *text); // stops the world
