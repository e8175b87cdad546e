// Breakpoints and watched fields. Bytecode is never rewritten: a method that has a breakpoint, or may use a watched
// field, is METHOD_WATCHED, and so is only interpreted. The interpreter reports each of its instructions to
// runtime/tracing.h. All other code keeps its tier. Both need -XX:+Debuggable. A stepper does not, as
// its methods are watched before they first run, so no frame has to leave compiled code.
#pragma once

#include "model/method.h"

// Each stops the world, and is false if things were so already. A breakpoint keeps its class loaded, as a watch does.
bool breakpoint_set(Thread *thread, Method *method, unsigned bci, bool is_set);
bool field_set_watch(Thread *thread, Field *field, enum FieldFlag watch, bool is_set);
void watches_clear(Thread *thread, bool breakpoints, unsigned field_watches);

// Reports every instruction of some methods, on whichever thread runs them.
typedef struct Stepper {
    bool (*selects)(const Method *method); // as its class is linked; no safepoint
    // Before each instruction of a watched method, which need not be a selected one. It may reach a safepoint.
    void (*step)(Thread *thread, Method *method, unsigned bci);
} Stepper;
extern const Stepper *stepper;             // may be null; it is set before the interpreter is generated
void watches_end_stepping(Thread *thread); // stops the world

// Optimised code that could not inline a stepped method is not stored, and is dropped when stepping ends. Any thread.
void watches_note_hindered(const Method *caller);
bool watches_have_hindered(const Method *caller);

bool breakpoint_is_at(const Method *method, unsigned bci); // any running thread

void watches_review_new_class(Class *class);   // before any of its methods can run
void watches_review_redefined(Class *version); // clears the class's breakpoints; the world is stopped
