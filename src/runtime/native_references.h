// Reading a reference that native code has given to the VM: a local, global or weak one, or null. The thread is
// running, and none of these reaches a safepoint.
#pragma once

#include "heap/mutator.h"
#include "heap/root_set.h"

// A weak reference needs a barrier while a collector marks beside the program. Its slot is in the low 2 GB.
static inline bool native_reference_needs_barrier(Handle reference) {
    if (LIKELY(!barrier_layout.is_concurrent) || (uintptr_t)reference > INT32_MAX) return false;
    const RootSet *set = root_set_of(reference);
    return set && set->weak;
}

static inline Object *native_reference_load(Handle reference) {
    return native_reference_needs_barrier(reference) ? root_load_weak(reference) : handle_get(reference);
}

// It does not keep the object alive, so the result may only be compared.
static inline const Object *native_reference_peek(Handle reference) {
    return native_reference_needs_barrier(reference) ? root_peek_weak(reference) : handle_get(reference);
}
