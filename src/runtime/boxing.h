// Primitive values in C: loading and storing by kind, widening, and the wrapper objects.
#pragma once

#include "model/well_known.h"
#include "runtime/thread.h"

// A field or an element of any kind at a byte offset; references go through the barriers. A value narrower than an
// int is extended to one.
Value value_load(const Object *object, size_t offset, Kind kind);
void value_store(Object *object, size_t offset, Kind kind, Value value);

// The widening primitive conversions of JLS 5.1.2, and the identity. False if there is none from `from` to `to`.
bool value_widen(Value *value, Kind from, Kind to);

KnownClass wrapper_class(Kind primitive);
Kind wrapped_kind(const Class *class); // KIND_NONE unless it is a wrapper

// A new wrapper; a reference comes back as it is, and void as null. May collect or throw.
Object *box_value(Thread *thread, Kind kind, Value value);
// What Integer.valueOf or Long.valueOf has in its cache for the value, or null.
Object *cached_box(Kind kind, Value value);
// The kind that the object wraps, or KIND_NONE for null and for any other object.
Kind unbox_value(const Object *box, Value *value);
