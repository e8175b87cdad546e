// What a traced thread or a watched method reports, and how a debugger changes its course. Generated code calls here
// only under -XX:+Debuggable.
#pragma once

#include "runtime/debuggee.h"
#include "runtime/frame_access.h"

typedef enum TraceEventKind {
    TRACED_STEP,
    TRACED_BREAKPOINT,
    TRACED_FIELD_READ,
    TRACED_FIELD_WRITE,
    TRACED_ENTRY,
    TRACED_EXIT,
    TRACED_AWAITED_POP, // follows TRACED_EXIT
    TRACED_THROW,
    TRACED_CATCH,
} TraceEventKind;

typedef struct TraceEvent {
    TraceEventKind kind;
    Method *method;
    unsigned bci;
    Field *field;
    Handle object;   // the field's, or null for a static one; or the exception
    FrameSlot value; // what is written or returned
    bool by_exception;
    Method *catcher; // null if nothing will catch it
    unsigned handler;
} TraceEvent;

// Called as the hooks of runtime/agent_hooks.h are. Set before any thread is traced.
extern void (*trace_listener)(Thread *thread, const TraceEvent *event);
extern _Atomic bool reports_exceptions;

// The world is stopped, and debuggees_review must follow. `top` is the newest activation of the debuggee, which is not
// a builtin. The second is false if its caller cannot make the call again.
void debuggee_divert_to_return(Debuggee *debuggee, Activation top, FrameSlot value);
bool debuggee_divert_to_pop(Debuggee *debuggee, Activation top);

// For the generated code.
const void *runtime_trace_instruction(Thread *thread); // gives where the frame goes on, or null for the instruction
void runtime_trace_entry(Thread *thread);
Builtin trace_builtin; // runs the method's own

// For JNI.
void trace_native_field_access(Thread *thread, Field *field, Handle object, const FrameSlot *written);

// For the unwinder. The first is told of every unwind, and the second of each lower frame. That is true if it has taken
// the exception and filled Thread.resumption.
void trace_throw(Thread *thread);
bool trace_intercepts_exception(Thread *thread, const Frame *frame);
void trace_catch(Thread *thread, Method *method, unsigned handler);
void trace_unwound(Thread *thread, Method *method);
