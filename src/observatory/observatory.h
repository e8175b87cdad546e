// One self-contained page of what happened in a run: -XX:Observe and VM.observe.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

// Only under -XX:Observe. The first comes before any code is generated, and gives null, or why the VM cannot start.
const char *observatory_prepare(void);
void observatory_start(Thread *thread);
void observatory_expect_exit(void); // once the class library has started

// Both stop the world, for as long as holders_find does.
void observatory_finish(Thread *thread); // as the VM ends; it writes the page of -XX:Observe, once
bool observatory_write(Thread *thread, const char *pattern, bool overwrites, Text *output);
