// The parts of defining classes that only loading and the module system use.
#pragma once

#include "runtime/boot_image.h"
#include "runtime/loading.h"
#include "runtime/safepoint.h"

// Orders the making of classes and of modules. Its holder allocates, but runs no Java code.
extern SafeLock definition_lock;

// For a class that the VM has found itself. It takes over the bytes. If another thread defines the class first, that
// one is the result.
Class *found_class_define(Thread *thread, Definition definition, ClassBytes bytes);

Class *primitive_array_class_define(Thread *thread, Kind element);

// `loader` was to define or to find `class`, but is bound to `rival`, another class of that name.
void throw_rival_class(Thread *thread, Loader *loader, const char *sort, const Class *rival);
