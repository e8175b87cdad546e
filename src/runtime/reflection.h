// The objects of java.lang.reflect. A member's `slot` is its index in its holder's `fields` or `methods`.
// Functions that take a Thread may load classes and collect, and return null with an exception pending when they fail.
#pragma once

#include "model/method.h"
#include "runtime/thread.h"

Object *reflect_field(Thread *thread, Field *field);
Object *reflect_method(Thread *thread, Method *method); // a Constructor for <init>, else a Method
Field *field_from_reflected(const Object *field);
Method *method_from_reflected(const Object *executable);

// A static final, or a final of a record or a hidden class: Java refuses to write it.
bool field_is_trusted_final(const Field *field);

// The Class[] of a method descriptor's parameters, as `loader` sees them. Leaves *cursor at the result type.
Object *mirrors_of_parameters(Thread *thread, Loader *loader, const char **cursor);

// Method.invoke and Constructor.newInstance without method handles: checks, unboxing, dispatch, boxing, and
// InvocationTargetException.
Object *reflection_invoke(Thread *thread, Handle method, Handle receiver, Handle arguments);
Object *reflection_construct(Thread *thread, Handle constructor, Handle arguments);
