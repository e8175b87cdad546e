// Finding and selecting members. Nothing here loads, locks, throws or reaches a safepoint, so any thread may call it.
#pragma once

#include "model/method.h"

// Declared by the class itself, or null. Hidden fields are not found.
Field *class_declared_field(const Class *class, const Symbol *name, const Symbol *descriptor);
Method *class_declared_method(const Class *class, const Symbol *name, const Symbol *descriptor);

// The lookups of JVMS 5.4.3.2 and of 5.4.3.3 or 5.4.3.4, without signature-polymorphic methods. Null if there is none.
Field *class_lookup_field(const Class *class, const Symbol *name, const Symbol *descriptor);
Method *class_lookup_method(const Class *class, const Symbol *name, const Symbol *descriptor);

// What a call of the instance method `resolved` runs for a receiver of exactly this linked class (JVMS 5.4.6). The
// answer may be a method that throws, which has METHOD_THROWS. Null if the class is not a subtype of the holder.
Method *method_select(const Class *receiver, Method *resolved);

// Whether every call of it runs this very method: static, private, a constructor, final or in a final class.
bool method_is_bound(const Method *method);
