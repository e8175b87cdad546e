// The reference fields of well-known classes. Nothing here reaches a safepoint.
#pragma once

#include "heap/barrier.h"
#include "model/well_known.h"

static inline Object *known_load(const Object *holder, KnownField field) {
    return reference_load(holder, known_offsets[field]);
}

// The holder is a handle so that making the value may collect.
static inline void known_store(Handle holder, KnownField field, Object *value) {
    reference_store(*holder, known_offsets[field], value);
}
