// Class unloading, which happens at the end of a marking of the old generation.
//
// A mortal realm lives while its key is reachable. An instance reaches its class's mirror, and a mirror its loader. A
// frame, a backtrace and a resolved link reach the mirrors of the classes that they use. C code that holds a mortal
// class across a safepoint needs one of those, a handle to the mirror, or a deferral.
//
// Optimised code keeps its constants alive while all the classes that it assumes are. It keeps no class alive unless it
// is running, and goes when one of them does.
#pragma once

#include "heap/heap.h"
#include "heap/root_set.h"
#include "model/metaspace.h"
#include "runtime/thread.h"

void unloading_initialize(void);

// A root slot that lives as long as the realm, and keeps its object alive meanwhile. Any running thread may call it. No
// safepoint.
Handle realm_add_root(Realm *realm, Object *object);
// Keeps `class` loaded as long as the realm lives.
void realm_depend_on(Realm *realm, const Class *class);
// Unpins a new realm.
void realm_set_key(Realm *realm, Handle key);

// For OptimizedData.roots. The slots of a compilation in progress need a deferral.
extern RootSet code_roots;

// For a marking beside the program.
struct Code;
void unloading_visit_frames(Thread *thread, RootVisitor *mark); // the mirrors that they need
void unloading_note_use_of(const struct Code *code);            // optimised code that is installed or retired
void unloading_note_release(void);                              // some is freed

// Nothing is unloaded between these two. They nest, and reach no safepoint.
void unloading_defer(void);
void unloading_allow(void);
// A thread that defers again and again calls this between times, to let in a collection that waits.
void unloading_yield(Thread *thread);

// Runs `collect`, a full collection, once nothing defers unloading, or after a short wait.
void unloading_collect(Thread *thread, void (*collect)(void));
void unloading_collect_fully(Thread *thread); // soft references too
bool unloading_was_deferred(void);            // by the last full collection

// Before work that adds a few roots; it may collect. False, with OutOfMemoryError, if the slots have run out.
bool realm_make_room_for_root(Thread *thread, const Realm *realm);
// Before a class is defined: collects if metadata has grown enough. False, with OutOfMemoryError, if there is no room.
bool unloading_make_room(Thread *thread, const Loader *loader);
