// Class loaders, their packages and their modules, as the VM sees them. All live in metaspace.
#pragma once

#include "model/class.h"

typedef struct Module Module;

typedef enum __attribute__((packed)) LoaderRole {
    LOADER_BOOT,
    LOADER_PLATFORM,
    LOADER_APPLICATION,
    LOADER_CUSTOM
} LoaderRole;

struct Loader {
    Handle object; // a root slot; a null handle for the boot loader
    Module *unnamed_module;
    LoaderRole role;
};

struct Module {
    const Symbol *name;    // dotted; null if unnamed
    const Symbol *version; // may be null
    Loader *loader;
    Handle object; // a root slot
};

// A run-time package: two classes are in the same one exactly when their `package` pointers are equal.
struct Package {
    const Symbol *name; // internal form; empty for the unnamed package
    Module *module;
};

extern Loader *boot_loader;

static inline Module *class_module(const Class *class) { return class->package->module; }

// The class of that name for which `loader` is a recorded initiating loader, or null. It takes no lock and loads
// nothing. For an array name, the array class if it has been made.
Class *loader_find_class(const Loader *loader, const Symbol *name);

// Calls `visit` for every class, array and hidden classes included, under the hierarchy lock.
void classes_for_each(void (*visit)(Class *class, void *context), void *context);
