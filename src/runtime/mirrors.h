// The java.lang.Class objects. Callers hold the definition lock, or are the only thread.
#pragma once

#include "runtime/loading.h"

// Makes those of the primitive types, and of the classes that were defined before java.lang.Class.
bool mirrors_initialize(Thread *thread);

// Does nothing before mirrors_initialize. False with OutOfMemoryError pending; it runs no Java code.
bool mirror_create(Thread *thread, Class *class, Handle protection_domain, Handle class_data);

// Sets Class.module in every mirror, once java.base has its object.
void mirrors_adopt_java_base(void);
