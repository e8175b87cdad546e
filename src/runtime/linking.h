// Linking (JVMS 5.4) and initialisation (JVMS 5.5). Each may run Java code; on false an exception is pending.
#pragma once

#include "model/method.h"

// Makes the vtable, the interface tables and the links, and sets every Method.entry.
bool class_link(Thread *thread, Class *class);

void class_link_version(Class *version); // of a linked class; it is not verified

bool class_initialize_slowly(Thread *thread, Class *class);
// Links too. It is also true when this thread is in the middle of initialising the class.
static inline bool class_initialize(Thread *thread, Class *class) {
    return LIKELY(class_is_initialized(class)) || class_initialize_slowly(thread, class);
}

// IncompatibleClassChangeError: `class` inherits several default methods with the signature of `method`.
void throw_conflicting_defaults(Thread *thread, const Class *class, const Method *method);
