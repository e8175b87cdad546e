// From a Method to what its class file says of it. Not for a method that the VM made.
#pragma once

#include "classfile/type_flow.h"
#include "model/method.h"

static inline MethodBody method_body(const Method *method) {
    return class_file_body(method->holder->file, method_index(method));
}

// See type_flow_at. `slots` are those of the method's LowerFrame, or null.
static inline unsigned method_slot_kinds(Method *method, unsigned bci, const Value *slots, Kind *kinds) {
    MethodBody body = method_body(method);
    return type_flow_at(type_flow_cached(&method->type_flow, &body), &body, bci, (const uint64_t *)slots, kinds);
}
