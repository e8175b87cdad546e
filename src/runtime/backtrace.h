// Stack traces. A backtrace has an int[] of methods and bytecode indices, newest first, without hidden frames, and
// keeps their classes loaded.
#pragma once

#include "base/text.h"
#include "runtime/frame.h"

// Sets a Throwable's `backtrace` and `depth` from the thread's stack. Throws nothing: without room it sets neither.
void backtrace_fill(Thread *thread, Handle throwable);

// Where the throwable was made. False if it has no backtrace, or if that frame was hidden.
bool backtrace_origin(Object *throwable, Method **method, unsigned *bci);

// Fills a StackTraceElement. It allocates, and may throw.
void stack_trace_element_fill(Thread *thread, Handle element, Method *method, unsigned bci);
// The same for each element of an array.
void stack_trace_fill(Thread *thread, Handle elements, Handle backtrace);

bool method_is_hidden_frame(const Method *method); // it honours -XX:+ShowHiddenFrames

// The frames of a thread that is stopped, in the C heap. The second call frees them and gives a StackTraceElement[],
// or null with an exception pending.
typedef struct StackSample StackSample;
StackSample *stack_sample_take(Activation first, bool show_hidden);
Object *stack_sample_to_elements(Thread *thread, StackSample *sample);
int32_t stack_sample_truncate(StackSample *sample, int32_t limit); // returns its depth; a negative limit is none

// Text for reports. These run no Java code and reach no safepoint.
const Symbol *class_source_file(const Class *class);                 // null if it names none
int method_line_number(const Method *method, unsigned bci);          // negative if there is none
void frame_describe(Text *text, const Method *method, unsigned bci); // "\tat a.B.c(B.java:1)\n"
void throwable_describe(Text *text, const Object *throwable);        // with its frames and its causes
