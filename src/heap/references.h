// The list of java.lang.ref.Reference objects that the collector has found and the Reference Handler has yet to
// enqueue. They are linked through `discovered`.
#pragma once

#include "model/object.h"

bool references_have_pending(void);     // any thread
Object *references_take_pending(void);  // a running thread; null if there are none
void references_wait_for_pending(void); // a SAFE thread; blocks until there are some

// Reference.clear0 and its phantom twin.
void references_clear(Object *reference);
