// Resolution (JVMS 5.4.3). A function that takes a Thread may run Java code; on null or false an exception is pending.
// A constant that failed with a LinkageError fails in the same way ever after.
#pragma once

#include "model/link.h"
#include "model/method.h"

// The link that the instruction uses, resolved or not: that of its constant, or its own for invokedynamic. The holder
// must be linked. It never resolves, and any thread may call it.
Link *link_of_instruction(Method *method, unsigned bci);
// Resolves the instruction, initialising a class if it demands that. The answer is good for this execution even if the
// stored link is not ready. On failure its bits are 0.
Link resolve_instruction(Thread *thread, Method *method, unsigned bci);
Class *class_named_by_call(const Method *method, unsigned bci); // of a resolved call other than invokedynamic

// By the index of a constant of `from`, which is linked first if need be.
Class *resolve_class(Thread *thread, Class *from, unsigned index);
// For reflection on attributes, which works on a class that cannot be linked. Until it is, nothing is remembered.
Class *resolve_class_without_linking(Thread *thread, Class *from, unsigned index);
Class *resolved_class(const Class *from, unsigned index); // null if it is not resolved yet; any thread
Field *resolve_field(Thread *thread, Class *from, unsigned index);
Method *resolve_method(Thread *thread, Class *from, unsigned index);
// Any loadable constant. A primitive comes as its bits, with its own Kind.
bool resolve_constant(Thread *thread, Class *from, unsigned index, Value *value, Kind *kind);

// Before Java 9 any method of a class may write its final fields. Whether one might.
bool final_field_is_rewritten(const Field *field);

// By name, with the errors, access checks and loader constraints of resolution. A null `from` checks no access and no
// constraint. `class` is linked. The method may not be signature polymorphic; `is_interface` is what the reference
// expects `class` to be.
Field *resolve_field_in(Thread *thread, Class *from, Class *class, const Symbol *name, const Symbol *descriptor);
Method *resolve_method_in(Thread *thread, Class *from, Class *class, const Symbol *name, const Symbol *descriptor,
                          bool is_interface);
// What an invokespecial in `from` of `resolved`, named through `named`, runs.
Method *select_special(Thread *thread, Class *from, Class *named, Method *resolved);
// Its first step, which leaves out constructors and default methods. It may give null or an abstract method.
Method *select_special_in_classes(const Class *from, Class *named, const Method *resolved);
// method_select for C callers: throws IncompatibleClassChangeError where that gives null.
Method *select_virtual(Thread *thread, const Class *receiver, Method *resolved);
