// Leaving an optimised frame by any way but a return: it becomes one interpreter frame for each inlined method, in an
// image that a stub copies over it. Both functions may allocate, to make the objects that the optimiser removed.
#pragma once

#include "code/site.h"

// For stubs.deoptimize: replaces the frame at the anchor, whose registers are saved. Fills Thread.resumption, and
// leaves no exception pending.
void deoptimize_top_frame(Thread *thread);

// For the unwinder, when the pending exception reaches the optimised frame at the anchor. False if the frame is just to
// be popped. Otherwise it takes the exception, and fills Thread.resumption for a compiled handler or the interpreter.
bool optimized_frame_takes_exception(Thread *thread, Code *code, const Site *site);

// Looking into an optimised frame, for runtime/frame_access.c. `depth` counts inlined methods from the innermost.
// References are kept in handles of `thread`. With an owner, what is made or written becomes the frame's own.
typedef struct Deoptimization Deoptimization;
struct Frame;
enum { LOCKED_SLOT = -1 };
Deoptimization *inspection_begin(Thread *thread, Thread *owner, const struct Frame *frame);
void inspection_end(Deoptimization *work);
unsigned inspection_slot_count(const Deoptimization *work, unsigned depth);
// False for an object that is not made.
bool inspection_read(const Deoptimization *work, unsigned depth, int slot, Value *value);
bool inspection_make_objects(Deoptimization *work); // false if the heap is full
// The world is stopped.
bool inspection_write(Deoptimization *work, unsigned depth, unsigned slot, bool is_reference, Value value);
