// The pools of classes, methods, threads, stack traces and names that events refer to by key.
//
// A constant is encoded when it is first referred to, so nothing here reads a class later, and any class may be
// unloaded meanwhile. An epoch is the span in which a constant is encoded once: an event and its constants must be
// written in the same one. Readers merge chunks by key, so a class or a method keeps its key as long as it lives, and
// no key is used twice. The key of null is 0.
//
// The caller of all these holds the lock of buffer.h.
#pragma once

#include "model/loader.h"
#include "recorder/stack_trace.h"
#include "recorder/types.h"

bool constants_initialize(void); // false if a type is missing

uint64_t class_constant(const Class *class);
uint64_t primitive_constant(Kind kind);
uint64_t method_constant(const Method *method);
uint64_t loader_constant(const Loader *loader);
uint64_t module_constant(const Module *module);
uint64_t stack_constant(const RecordedStack *stack);
uint64_t text_constant(RecordedType *type, const char *text); // for a type whose one field is a string
void string_constant_add(uint64_t key, const Object *string); // the class library chooses these keys

// The key of a Java thread is its identifier. One of the VM's own is known by its Thread.
uint64_t java_thread_key(const Object *java_thread);
uint64_t java_thread_constant(const Object *java_thread);
uint64_t thread_constant(const Thread *thread); // the virtual thread, if one is mounted

uint64_t class_key(const Class *class); // without entering it in the pool; also the type of its events

size_t constants_size(void);                // of what is yet to be taken
uint32_t constants_take_pools(Text *pools); // appends those that are not empty, and gives their number
void constants_begin_epoch(void);
void constants_forget_dead(void); // the realms that are not reached
