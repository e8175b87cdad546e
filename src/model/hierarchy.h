// The tree of loaded classes, and what the optimiser may ask of it.
//
// A class joins when it is linked, which precedes its first instance. The hierarchy lock is a plain mutex whose holder
// never reaches a safepoint. The queries need it held, and their answers stay true until it is released.
#pragma once

#include "model/method.h"

void hierarchy_lock(void);
void hierarchy_unlock(void);

// The only linked class that is a subtype of `type` (itself included) and is neither abstract nor an interface. Null if
// there are none or several, and for an array or a supertype of arrays.
Class *hierarchy_unique_concrete_subtype(const Class *type);
// The only topmost linked class, abstract or not, that implements the interface. Null if there are none or several.
Class *hierarchy_unique_implementor(const Class *interface);
// What calls of `resolved` run on all concrete linked subtypes of `type`, a class or an interface. Null if there are
// none or several, or if it throws.
Method *hierarchy_unique_method(const Class *type, Method *resolved);
// Whether a linked class other than `type` is a subtype of it.
bool hierarchy_has_subtypes(const Class *type);

// Enters a class whose tables are complete. The caller holds the lock. Linking then has the code layer check again what
// is assumed of each of its supertypes, before the class becomes CLASS_LINKED.
void hierarchy_add(Class *class);
