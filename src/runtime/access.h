// Access control (JVMS 5.4.4), and the loader constraints (JVMS 5.3.4) that go with it.
#pragma once

#include "model/loader.h"
#include "model/method.h"

bool class_check_access(Thread *thread, const Class *class, const Class *from); // or IllegalAccessError

// The class itself if it names no host or one that fails validation. It may load; null only with a pending
// VirtualMachineError.
Class *class_nest_host(Thread *thread, Class *class);

// `super` is a direct supertype of `class`, of which only the name, the access, the loader and the package are read.
bool supertype_check_access(Thread *thread, const Class *super, const Class *class);

// Of a member that `from` names through `class`. They may load a nest host, and throw IllegalAccessError.
bool field_check_access(Thread *thread, const Field *field, const Class *class, Class *from);
bool method_check_access(Thread *thread, const Method *method, const Class *class, Class *from);

// Whether one of these class constants of `file` has the name of `class`.
bool class_is_listed(const Class *class, const ClassFile *file, IndexList list);

// Demands that both loaders agree on every class that a field or method descriptor names. Gives the name of one on
// which they do not, or null.
const Symbol *descriptor_constrain(const Symbol *descriptor, Loader *first, Loader *second);
