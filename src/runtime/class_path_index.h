// Which elements of the application's class path cannot hold a package, so that finding a class does not take time in
// proportion to the number of jars. Nothing here reaches a safepoint.
#pragma once

#include "model/loader.h"

// The URLClassPath.Loader at that place, or null if the loader has not opened its class path so far.
Object *class_path_element(const Loader *loader, int32_t place);

// The first place, from `place` on, that may have a file in that folder. Each call stands for one search of an element.
int32_t class_path_next_place(const Loader *loader, Utf8 folder, int32_t place);
