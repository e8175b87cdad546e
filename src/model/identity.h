// What stays the same about a class from one run to the next. Classes with one identity have the same name, bytecode,
// layout, tables and supertypes, though their constants may resolve differently. Several may be alive at once, in
// different loaders or as hidden classes.
#pragma once

#include "model/method.h"
#include "store/digest.h"

// Any thread may call these. A class's is computed once.
Digest class_identity(const Class *class);
Digest class_bytes_digest(const Class *class); // of its class file alone; not for an array
Digest method_identity(const Method *method);  // not for one that the VM made
