// Sets of root slots. A slot lies in the low 2 GB and never moves. Read a strong one with handle_get, and a weak one
// with root_load_weak. Write one ONLY with the functions here, which remember the chunks that hold young objects.
// Running threads call these; none reaches a safepoint.
//
// Define a set statically: `static RootSet pool = {.name = "string pool", .weak = true};`.
#pragma once

#include "model/object.h"
#include "os/sync.h"

typedef struct RootSet {
    const char *name;
    bool is_jni; // heap dumps tell these roots apart
    // The collector sets a weak slot to null when its object is gone for good, as for a phantom reference.
    // The slot stays allocated until its owner frees it.
    bool weak;
    // Strong in a young collection and weak in a full one, which leaves it to HeapHooks.trace_classes. It is swept
    // last.
    bool conditional;
    // Optional. A running thread calls it at the end of a collection that cleared slots of this set. The world may not
    // be stopped, unless the set is conditional. It may free slots, and must not reach a safepoint.
    void (*sweep)(size_t cleared);

    // Private.
    Mutex lock;
    struct RootChunk *_Atomic open_chunks; // those with a free slot
    struct RootSet *next;
    size_t cleared;
    _Atomic bool was_cleared_early;
} RootSet;

void roots_initialize(void);

extern RootSet vm_roots; // strong; for mirrors, constants and whatever else needs no set of its own

Handle root_allocate(RootSet *set, Object *object); // never null; `object` may be
// Whether a program may still be given slots of this set. Those that classes need last longer, and some always remain
// for the VM.
bool root_set_has_room(const RootSet *set);
void root_free(Handle slot);
void root_store(Handle slot, Object *object);
Object *root_compare_and_exchange(Handle slot, Object *expected, Object *object); // returns what it held
Object *root_load_weak(Handle slot);
Object *root_peek_weak(Handle slot); // does not keep the object alive, so it may only be read, until the next safepoint

// The set of an allocated slot, or null for any other address.
RootSet *root_set_of(const void *address);

// For HeapHooks.trace_classes: visits every slot.
struct RootVisitor;
void root_set_visit(const RootSet *set, struct RootVisitor *visitor);
