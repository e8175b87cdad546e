// Comparing two versions of a class file, whose constants may be numbered differently. Both have been verified.
#pragma once

#include "classfile/class_file.h"

bool class_files_agree_on(const ClassFile *first, unsigned first_constant, const ClassFile *second,
                          unsigned second_constant);

// Whether the two have the same instructions at the same places, on equal constants, and the same handlers.
bool bodies_are_equivalent(const MethodBody *first, const MethodBody *second);

typedef enum ShapeChange {
    SHAPE_UNCHANGED,
    CHANGED_NAME,
    CHANGED_SUPERTYPES,
    CHANGED_MODIFIERS,
    CHANGED_ATTRIBUTES, // its nest, its record components or its permitted subclasses
    CHANGED_FIELDS,
} ShapeChange;

// Everything that a redefinition must keep, but for the methods. These files need only have been parsed.
ShapeChange class_files_compare_shape(const ClassFile *first, const ClassFile *second);
