// The list of java.lang.ref.Reference objects that the collector has found and the Reference Handler has yet to
// enqueue. They are linked through `discovered`.
#pragma once

#include "model/object.h"

bool references_have_pending(void);     // any thread
Object *references_take_pending(void);  // a running thread; null if there are none
void references_wait_for_pending(void); // a SAFE thread; blocks until there are some

// The soft references that a heap with only so much free would lose now go in the next collection that meets them,
// unless they are used first. For a running thread.
void references_expire_as_if_free(size_t free_bytes);

// Reference.clear0 and its phantom twin.
void references_clear(Object *reference);
