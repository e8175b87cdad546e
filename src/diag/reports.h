// Tables about the heap, the classes and the code. Each appends to `text`, and may stop the world.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

void report_class_histogram(Thread *thread, Text *text); // after a full collection
void report_heap(Thread *thread, Text *text);
void report_metaspace(Thread *thread, Text *text);
void report_class_loaders(Thread *thread, Text *text);
void report_code_cache(Thread *thread, Text *text);
