// What stays the same about a class from one run to the next. Classes with one identity have the same name, bytecode,
// layout, tables and supertypes, though their constants may resolve differently. Several may be alive at once, in
// different loaders or as hidden classes.
#pragma once

#include "model/method.h"
#include "store/digest.h"

// Any thread may call these. A class's is computed once.
Digest class_identity(const Class *class);
Digest method_identity(const Method *method); // not for one that the VM made

// Finding a class by the low word of its identity. Arrays are not entered. All three need the hierarchy lock.
void identity_enter(Class *class);
void identity_forget_dead(void);         // while classes are unloaded
Class *identity_find(uint64_t identity); // the newest, or null
