// The tree of loaded classes, and what the optimiser may ask of it.
//
// A class joins when it is defined, before any other thread can see it. The hierarchy lock is a plain mutex whose
// holder never reaches a safepoint. The queries need it held, and their answers stay true until it is released. They
// never answer with a class that is not linked, or with a method of one.
#pragma once

#include "model/method.h"

void hierarchy_lock(void);
void hierarchy_unlock(void);

// The only subtype of `type` (itself included) that is neither abstract nor an interface. Null if there are none or
// several, and for an array or a supertype of arrays.
Class *hierarchy_unique_concrete_subtype(const Class *type);
// The only topmost class, abstract or not, that implements the interface. Null if there are none or several.
Class *hierarchy_unique_implementor(const Class *interface);
// What calls of `resolved` run on all concrete subtypes of `type`, a class or an interface. Null if there are none or
// several, or if it throws.
Method *hierarchy_unique_method(const Class *type, Method *resolved);
// Whether a class other than `type`, and not an interface, is a subtype of it. An array counts as having some unless it
// is final.
bool hierarchy_has_subtypes(const Class *type);

// A walk over the class `root` and all its subclasses starts at the root. This gives what follows `class`, or null.
Class *hierarchy_next_below(const Class *root, const Class *class);

// Enters a class that is not an array. The caller holds the lock, and then has the code layer check again what is
// assumed of the class's supertypes.
void hierarchy_add(Class *class);
// Drops, from below a live class, the classes whose realms are not reached.
void hierarchy_forget_dead(Class *class);
