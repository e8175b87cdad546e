// What resolution has learned about one constant, or about one `invokedynamic` instruction.
//
// A link is read and written whole. A use may skip the runtime only when its bit is in `ready`, which says that every
// check has passed and, for `new` and static members, that the class is fully initialised. `target` may be set while
// `ready` is not.
#pragma once

#include "model/object.h"

typedef struct Method Method;

typedef enum LinkUse {
    LINK_CONSTANT = 1 << 0, // ldc: target is a root slot with the reference, or a Value with a dynamic primitive's bits
    LINK_CLASS = 1 << 1, // checkcast, instanceof, anewarray, multianewarray, catch, ldc of a class: target is the Class
    LINK_NEW = 1 << 2,
    LINK_GET_FIELD = 1 << 3, // fields: target is the Field
    LINK_PUT_FIELD = 1 << 4,
    LINK_GET_STATIC = 1 << 5,
    LINK_PUT_STATIC = 1 << 6,
    LINK_VIRTUAL = 1 << 7,  // invokevirtual and invokeinterface, by `dispatch`
    LINK_SPECIAL = 1 << 8,  // target is the Method to call, whatever `dispatch` says
    LINK_STATIC = 1 << 9,   // likewise
    LINK_DYNAMIC = 1 << 10, // invokedynamic, by `dispatch`: direct or adapter
    // Not a use: the dispatch does not show that the receiver implements the interface that the constant names, so
    // invokeinterface must check that first.
    LINK_CHECKS_RECEIVER = 1 << 11,
} LinkUse;

typedef enum __attribute__((packed)) Dispatch {
    DISPATCH_DIRECT,    // target is the Method to call
    DISPATCH_VIRTUAL,   // target is a Method; call the receiver's vtable[target->dispatch_index]
    DISPATCH_INTERFACE, // target is a Method; call entry dispatch_index of the receiver's table for target->holder
    DISPATCH_ADAPTER,   // target is an Adapter
} Dispatch;

// A linked method-handle or invokedynamic site: call `invoker` with the site's arguments and then the appendix.
typedef struct Adapter {
    Method *invoker;
    Handle appendix;
} Adapter;

typedef union Link {
    uint64_t bits;
    struct {
        LowPointer target;
        uint16_t ready; // LinkUse bits
        Dispatch dispatch;
        Kind kind; // of the field, of the constant, or of the call site's result
    };
} Link;

static inline Link link_load(const Link *link) {
    return (Link){.bits = __atomic_load_n(&link->bits, __ATOMIC_ACQUIRE)};
}
static inline void link_store(Link *link, Link value) { __atomic_store_n(&link->bits, value.bits, __ATOMIC_RELEASE); }
