// Changing the constants that annotations refer to.
#pragma once

#include "classfile/class_file.h"

typedef unsigned Renumbering(unsigned index, void *context);

// In a copy of an attribute that holds annotations or an element's default. Nothing has checked it, so this stops where
// it is malformed.
void annotations_renumber(uint8_t *bytes, size_t length, AttributeName name, Renumbering *renumber, void *context);
