// From a Method to what its class file says of it. Not for a method that the VM made.
#pragma once

#include "classfile/descriptor.h"
#include "classfile/type_flow.h"
#include "model/method.h"

static inline MethodBody method_body(const Method *method) {
    return class_file_body(method->holder->file, method_index(method));
}

// Enough of the body to read its handlers and attributes, which follow the code. It costs no parsing.
static inline MethodBody method_tables(const Method *method) {
    return (MethodBody){.file = method->holder->file,
                        .code = method->code,
                        .code_length = method->code_length,
                        .handler_count = method->code ? read_u2(method->code + method->code_length) : 0};
}

// See type_flow_at. `slots` are those of the method's LowerFrame, or null.
static inline unsigned method_slot_kinds(Method *method, unsigned bci, const Value *slots, Kind *kinds) {
    MethodBody body = method_body(method);
    return type_flow_at(type_flow_cached(&method->type_flow, &body), &body, bci, (const uint64_t *)slots, kinds);
}

static inline uint64_t method_reference_slots(Method *method, unsigned bci) {
    const TypeFlow *flow = atomic_load_explicit(&method->type_flow, memory_order_acquire);
    uint64_t mask;
    if (flow && type_flow_recall_references(flow, bci, &mask)) return mask;
    MethodBody body = method_body(method);
    return type_flow_references(type_flow_cached(&method->type_flow, &body), &body, bci);
}

// Gives the number of slots, with the receiver's.
static inline unsigned method_argument_kinds(const Method *method, Kind *kinds) {
    unsigned receivers = !(method->access & ACC_STATIC);
    kinds[0] = KIND_REFERENCE;
    return receivers + descriptor_slot_kinds(method->descriptor->text, kinds + receivers);
}
