// Making objects from C. Every function may collect, and returns null with an exception pending when it fails.
#pragma once

#include "runtime/thread.h"

typedef struct Class Class;

// A zeroed instance. It neither initialises the class nor checks that it is concrete, and runs no constructor.
Object *new_instance(Thread *thread, Class *class);
// As Unsafe.allocateInstance and JNI's AllocObject: it initialises the class, and refuses one that can have no instance
// or is null, as that of a primitive type is.
Object *new_instance_checked(Thread *thread, Class *class);
// `size` zeroed bytes under the header of `class`, for an object whose size its class does not fix: a mirror.
Object *new_object_of_size(Thread *thread, Class *class, size_t size);

// A negative length is a NegativeArraySizeException.
Object *new_array(Thread *thread, Class *array_class, int32_t length);
Object *new_array_of(Thread *thread, Class *component, int32_t length);
Object *new_primitive_array(Thread *thread, Kind element, int32_t length);
Object *new_byte_array_from(Thread *thread, const void *bytes, size_t length); // `bytes` is outside the heap
Object *new_multi_array(Thread *thread, Class *array_class, int32_t dimensions, const Value *lengths);

// Object.clone, with its checks.
Object *clone_object(Thread *thread, Handle original);
// Hands an instance of a finalizable class to java.lang.ref.Finalizer.
void register_finalizer(Thread *thread, Handle object);
