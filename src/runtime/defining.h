// The parts of defining classes that only loading and the module system use.
#pragma once

#include "model/class_builder.h"
#include "runtime/boot_image.h"
#include "runtime/loading.h"
#include "runtime/safepoint.h"

// Orders the making of classes and of modules. Its holder allocates, but runs no Java code.
extern SafeLock definition_lock;

// For a class that the VM has found itself. It takes over the bytes. If another thread defines the class first, that
// one is the result.
Class *found_class_define(Thread *thread, Definition definition, ClassBytes bytes);

static inline bool is_jdk_loader(const Loader *loader) {
    return loader->role == LOADER_BOOT || loader->role == LOADER_PLATFORM;
}

// These hold no lock, and may run Java code. The first fills in the interfaces, if there is an array for them; the
// second those, the superclass and the package.
bool load_interfaces(Thread *thread, Loader *loader, Blueprint *blueprint);
bool load_supertypes(Thread *thread, Loader *loader, Blueprint *blueprint);
// Gives a new class its mirror and its place in its realm. If that fails the class is gone. The caller holds the lock.
bool class_settle_in(Thread *thread, Class *class, Handle protection_domain, Handle class_data);

Class *primitive_array_class_define(Thread *thread, Kind element);

// `loader` was to define or to find `class`, but is bound to `rival`, another class of that name.
void throw_rival_class(Thread *thread, Loader *loader, const char *sort, const Class *rival);
