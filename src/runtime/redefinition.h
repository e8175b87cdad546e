// Giving loaded classes new bytecode. A new file may change the bodies of methods, constants and attributes, and
// nothing else. Calls that begin afterwards run the new bodies, and activations go on with the ones that they have.
#pragma once

#include "base/text.h"
#include "model/versions.h"

typedef struct Redefinition {
    Class *class;
    const uint8_t *bytes; // they are copied
    size_t length;
    // What a later retransformation starts from. Null for `bytes`, or if this is one, for what this one started from.
    const uint8_t *base;
    size_t base_length;
    bool is_retransformation;
    bool is_by_recorder; // any other new file of an event class is given to Flight Recorder to instrument
} Redefinition;

typedef enum RedefinitionOutcome {
    REDEFINED,
    REDEFINITION_UNMODIFIABLE,
    REDEFINITION_MALFORMED,
    REDEFINITION_UNSUPPORTED_VERSION,
    REDEFINITION_UNVERIFIABLE,
    REDEFINITION_OUT_OF_MEMORY,
    REDEFINITION_CHANGES_NAME,
    REDEFINITION_CHANGES_SUPERTYPES,
    REDEFINITION_CHANGES_MODIFIERS,
    REDEFINITION_CHANGES_ATTRIBUTES,
    REDEFINITION_CHANGES_FIELDS,
    REDEFINITION_ADDS_METHOD,
    REDEFINITION_DELETES_METHOD,
    REDEFINITION_CHANGES_METHOD_MODIFIERS,
} RedefinitionOutcome;

bool class_is_modifiable(const Class *class); // null stands for a primitive type

// All of the classes or none. The caller is running and keeps them loaded. It links them and verifies the new files, so
// it may run Java code, and it stops the world. No exception is left pending; -Xlog:redefine says what was wrong.
RedefinitionOutcome classes_redefine(Thread *thread, const Redefinition *redefinitions, size_t count);

// Fills the empty `bytes` with those that a retransformation of the class starts from.
void class_base_bytes(const Class *class, Text *bytes);
void class_set_base_bytes(Class *class, const uint8_t *bytes, size_t length); // null for those of its newest file
