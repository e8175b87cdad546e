// The objects of java.lang.reflect. A member's `slot` is its index in its holder's `fields` or `methods`.
// Functions that take a Thread may load classes and collect, and return null with an exception pending when they fail.
#pragma once

#include "classfile/class_file.h"
#include "model/well_known.h"
#include "runtime/thread.h"

Object *reflect_field(Thread *thread, Field *field);
Object *reflect_method(Thread *thread, Method *method); // a Constructor for <init>, else a Method
Object *reflect_record_component(Thread *thread, Class *record, Member component);
Field *field_from_reflected(const Object *field);
Method *method_from_reflected(const Object *executable);

// A static final, or a final of a record or a hidden class: Java refuses to write it.
bool field_is_trusted_final(const Field *field);

// The Class[] of a method descriptor's parameters, as `loader` sees them. Leaves *cursor at the result type.
Object *mirrors_of_parameters(Thread *thread, Loader *loader, const char **cursor);

// Parts of a class file as Java objects. These two give null, with no exception, if the attribute is absent.
Object *reflect_attribute(Thread *thread, const Class *class, Attributes attributes, AttributeName name); // a byte[]
Object *reflect_signature(Thread *thread, const Class *class, Attributes attributes);
Object *reflect_utf8(Thread *thread, Utf8 text);                              // an interned String
Object *reflect_classes(Thread *thread, Class *const *classes, size_t count); // a Class[]
// For an index from outside: IllegalArgumentException unless the constant's tag has its bit in `tags`.
bool reflect_check_constant(Thread *thread, const ClassFile *file, unsigned index, uint32_t tags);

// A zeroed instance, or an array, of a well-known class. The first gives a handle of the current scope.
Handle new_known_instance(Thread *thread, KnownClass class);
Object *new_known_array(Thread *thread, KnownClass component, int32_t length);

// Method.invoke and Constructor.newInstance without method handles: checks, unboxing, dispatch, boxing, and
// InvocationTargetException.
Object *reflection_invoke(Thread *thread, Handle method, Handle receiver, Handle arguments);
Object *reflection_construct(Thread *thread, Handle constructor, Handle arguments);

bool class_is_part_of_reflection(const Class *class);
