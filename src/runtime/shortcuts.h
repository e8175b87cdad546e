// Loading for the platform and application loaders without running their Java code.
//
// What that code does besides finding bytes is the same for all classes of one package from one place: it defines and
// seals the package, and picks the protection domain. So the first such class goes through it, and the rest are read
// and defined here. Anything unusual is left to it.
#pragma once

#include "model/loader.h"
#include "runtime/thread.h"

// Null, perhaps without an exception: the loader must then be asked.
Class *shortcut_load(Thread *thread, Loader *loader, const Symbol *name);
// After the loader's loadClass has given `class`.
void shortcut_learn(Thread *thread, Loader *loader, const Class *class);
