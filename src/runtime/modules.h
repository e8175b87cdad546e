// The VM's copy of the module graph, which the class library builds and access control reads. Each function takes a
// java.lang.Module, and leaves an exception pending if it refuses.
#pragma once

#include "model/loader.h"
#include "runtime/thread.h"

// `packages` is a String[] of dotted names. `version` and `location` may be null.
void module_define(Thread *thread, Handle module, bool is_open, Handle version, Handle location, Handle packages);
// A module of the archived boot layer, with the name and description of `like`. The caller gives it its packages.
Module *module_restore(Thread *thread, Handle module, const Module *like);
void module_define_boot_unnamed(Thread *thread, Object *module);

// Adds a module of the image that the boot layer may lack. Gives its java.lang.Module, or null with an exception
// pending.
Object *module_load(Thread *thread, const char *name);

// A null `to` stands for every unnamed module.
void module_add_reads(Thread *thread, Object *from, Object *to);

typedef enum Audience { TO_ONE_MODULE, TO_UNNAMED_MODULES, TO_ALL_MODULES } Audience;
// `package` is a dotted String. `to` is for TO_ONE_MODULE.
void module_add_exports(Thread *thread, Object *from, Object *package, Audience audience, Object *to);
