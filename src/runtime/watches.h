// Breakpoints and watched fields. Bytecode is never rewritten: a method that has a breakpoint, or may use a watched
// field, is METHOD_WATCHED, and so is only interpreted. The interpreter reports each of its instructions to
// runtime/tracing.h. All other code keeps its tier. It needs -XX:+Debuggable.
#pragma once

#include "model/method.h"

// Each stops the world, and is false if things were so already. A breakpoint keeps its class loaded, as a watch does.
bool breakpoint_set(Thread *thread, Method *method, unsigned bci, bool is_set);
bool field_set_watch(Thread *thread, Field *field, enum FieldFlag watch, bool is_set);
void watches_clear(Thread *thread, bool breakpoints, unsigned field_watches);

bool breakpoint_is_at(const Method *method, unsigned bci); // any running thread

void watches_review_new_class(Class *class);   // before any of its methods can run
void watches_review_redefined(Class *version); // clears the class's breakpoints; the world is stopped
