// Makes a Class from its draft and its loaded supertypes. Callers exclude each other. Nothing here reaches a
// safepoint, and the new class is in no table and has no mirror.
#pragma once

#include "model/draft.h"
#include "model/loader.h"

typedef struct Blueprint {
    const ClassFile *file;
    const Symbol *name; // a hidden class gets a suffix
    Package *package;
    Realm *realm;
    Class *super;
    Class **interfaces; // they are copied
    uint32_t flags;     // CLASS_HIDDEN, CLASS_TRUSTED and CLASS_GENERATED
    bool may_finalize;
} Blueprint;

// Null if the class overrides a final method, which *overridden then is, or if it has too many supertypes.
Class *class_build(const Blueprint *blueprint, const Draft *draft, const Method **overridden);

// `component` is null unless `element` is KIND_REFERENCE, and all of its proper supertypes have array classes. Null if
// it has too many supertypes.
Class *array_class_build(Kind element, Class *component);
