// Which code the page treats as the program's own, and where its source is. None of this is a safepoint.
#pragma once

#include "base/text.h"
#include "model/method.h"

// Whether a method is to be stepped. It is if it matches -XX:ObserveOnly or, without that, if it was compiled from a
// source file in the main class's package or one below it.
bool aim_covers(const Method *method);
// Whether the page opens the frames and the objects of a class: those of these packages, and of any that is aimed at.
bool aim_owns(const Class *class);

// "com/shop/Cart.java", or nothing if the class does not plainly name a source file.
void source_append_path(Text *path, const Class *class);
bool source_read(const char *path, Text *text);
const char *source_launcher_arguments(void); // the file and the program's arguments; null unless `java` runs a source
