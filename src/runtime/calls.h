// The C functions of RUNTIME_CALLS in code/stubs.h, and those that the stubs call to leave a frame. Thread.anchor names
// the caller. A reference among the arguments is bare. runtime_tier_up belongs to the baseline layer.
#pragma once

#include "runtime/thread.h"
#include "runtime/unwind.h"

// Stops for a safepoint if one is wanted, and lowers Thread.stack_limit again.
void runtime_poll(Thread *thread);

uint64_t runtime_resolve(Thread *thread);
uint64_t runtime_check_receiver(Thread *thread, Object *receiver);
void runtime_initialize(Thread *thread, Class *class);

Object *runtime_new_instance(Thread *thread, Class *class);
Object *runtime_new_array(Thread *thread, Class *array_class, int32_t length);
Object *runtime_new_array_of(Thread *thread, Class *component, int32_t length);
Object *runtime_new_multi_array(Thread *thread, Class *array_class, int32_t dimensions, Value *lengths);

void runtime_lock(Thread *thread, Object *object);
void runtime_unlock(Thread *thread, Object *object);
void runtime_wake_rivals(Thread *thread, struct Monitor *monitor);

void runtime_throw(Thread *thread, Object *throwable);
void runtime_throw_null_pointer(Thread *thread);
void runtime_throw_division_by_zero(Thread *thread);
void runtime_throw_index(Thread *thread, int32_t index, int32_t length);
void runtime_throw_class_cast(Thread *thread, Object *object, Class *class);
void runtime_throw_array_store(Thread *thread, Object *value);
void runtime_throw_not_implementing(Thread *thread, Object *receiver, Class *interface);
// Gives what that RuntimeCall throws, if it is of the class. An error that comes of making it stays pending.
Object *runtime_new_failure(Thread *thread, int32_t thrower, const Class *class, Value first, Value second);
void runtime_throw_stack_overflow(Thread *thread);
