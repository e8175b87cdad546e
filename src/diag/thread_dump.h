// What every thread is doing, and the deadlocks among them, in the shape that tools for HotSpot's dumps read.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

// It stops the world. Listing the locks of java.util.concurrent also runs a full collection.
void thread_dump(Thread *thread, bool lists_synchronizers, Text *text);
