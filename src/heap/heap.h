// The Java heap, as the rest of the VM sees it. Callers are running threads unless a comment says otherwise.
#pragma once

#include "heap/mutator.h"
#include "model/class.h"

// A visit may change the slot. A slot may hold null.
typedef struct RootVisitor {
    void (*visit)(struct RootVisitor *visitor, Handle slot);
} RootVisitor;
static inline void visit_root(RootVisitor *visitor, Handle slot) {
    if (__atomic_load_n(slot, __ATOMIC_RELAXED)) visitor->visit(visitor, slot);
}

// Filled by the runtime before the first allocation. A collection runs on the thread that needs it.
typedef struct HeapHooks {
    // Returns when every other thread is safe. The caller may itself be stopped first, for another's turn.
    // `is_needless` may be null. It is asked when the caller's turn comes, and if it says so nothing stops and the
    // result is false.
    bool (*stop_world)(const char *operation, bool (*is_needless)(void *context), void *context);
    void (*resume_world)(void);
    // For a collector's own thread, which os_thread_start made. It becomes a running Thread of the VM, for good.
    // `*must_stop` is true while another thread waits for it to turn safe.
    void (*attach_thread)(const char *name, const _Atomic bool **must_stop);
    // Any Thread may call these, around a wait. The second blocks while the world is stopped.
    void (*enter_safe)(void);
    void (*leave_safe)(void);
    // The rest are called with the world stopped.
    void (*for_each_mutator)(void (*action)(Mutator *mutator));
    // Frames, handles and fields of every thread, the caller included. Each slot is visited exactly once,
    // by one of the workers that call it with the same counter, which starts at zero.
    void (*visit_thread_roots)(RootVisitor *visitor, _Atomic size_t *claims);
    size_t (*measure_stacks)(void); // the bytes of those frames; optional
    // Optional, for class unloading. A full collection calls it each time that it runs out of objects to mark, until it
    // returns false. It passes to `marker` the conditional roots that are found to be live; a slot may be passed twice.
    bool (*trace_classes)(RootVisitor *marker, bool (*is_marked)(const Object *object), bool is_first_call);
} HeapHooks;
extern HeapHooks heap_hooks;

// Sizes and reserves the heap from the flags. Fills barrier_layout, and narrow_references, reference_shift and
// element_shift of object_model, so it comes before any class is made. Null, or why the VM cannot start.
const char *heap_initialize(void);

void *heap_allocate_slowly(Mutator *mutator, size_t size);

// Zeroed memory for an object of `size` bytes, a multiple of the alignment. It may collect. Null when the heap is
// full even after soft references are cleared. The caller writes the header, and whatever else object_size reads,
// before the next safepoint. EVERY new object is young, whatever its size, so stores into it need no barrier until
// then.
static inline void *heap_allocate(Mutator *mutator, size_t size) {
    if (UNLIKELY(size > (size_t)(mutator->end - mutator->top))) return heap_allocate_slowly(mutator, size);
    mutator->top += size;
    return mutator->top - size;
}

// After a null result: why, if the heap was not simply full. Otherwise null.
const char *heap_take_refusal(void);

// A zeroed Mutator is ready for use. A thread that ends retires its own, while it is still running.
void heap_retire_mutator(Mutator *mutator);
uint64_t heap_allocated_by(const Mutator *mutator); // bytes since it was made

void heap_collect_explicitly(void);                          // System.gc(); it honours DisableExplicitGC
void heap_collect_for_tool(void);                            // the same, whatever that flag says
void heap_collect_for_metadata(bool clears_soft_references); // a full collection, to unload classes
bool heap_start_marking_for_metadata(void); // the like beside the program, without waiting; false if there is none

// Under -XX:StressCollect, a place where another thread might have collected. It counts as an allocation.
void heap_stress(void);
// Runs a full collection, after which every object can be visited for as long as the caller keeps the world stopped.
void heap_make_walkable(const char *cause);
void heap_walk(void (*visit)(Object *object, void *context), void *context); // `visit` must not allocate in the heap
// Both of those, with the world stopped meanwhile.
void heap_for_each_object(void (*visit)(Object *object, void *context), void *context);

// A pinned object does not move. Pins nest. The caller also keeps the object reachable. Neither reaches a safepoint.
void heap_pin(Object *object);
void heap_unpin(Object *object);

// Any thread may call these.
size_t heap_used(void);
size_t heap_committed(void); // Runtime.totalMemory
size_t heap_maximum(void);
uint64_t heap_collection_count(void);
int64_t heap_milliseconds_since_full_collection(void);
bool heap_contains(const void *address);
