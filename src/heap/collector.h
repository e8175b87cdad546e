// A collector is a policy over the shared parts of the heap. It fills in this table, and heap.c picks one by flag.
#pragma once

#include "base/statistics.h"
#include "heap/allocator.h"
#include "model/object.h"

// Why the rest of the VM wants the whole heap collected.
typedef enum Demand {
    DEMAND_EXPLICIT,    // System.gc(), or a tool: pack tightly, and give spare memory back
    DEMAND_UNLOADING,   // class metadata has grown
    DEMAND_LAST_RESORT, // clear every soft reference too
} Demand;

// A running thread calls each of these, and the world is not stopped unless a comment says so.
typedef struct CollectorPolicy {
    const HeapNames *names;
    void (*initialize)(void); // after the regions and cards; fills statistics.measure for its pools
    // Eden is used up: makes room and claims it. The claim is empty only if the heap is full.
    Claim (*claim)(size_t size, size_t wanted);
    void (*collect)(Demand demand, const char *cause); // returns when the collection is over
    // Optional. Orders a marking that unloads classes, and does not wait for it. False if it cannot.
    bool (*start_marking)(const char *cause);
    void (*stress)(void); // one collection of -XX:StressCollect
    // The world is stopped, and stays so from the first of these through the second.
    void (*make_walkable)(const char *cause);
    void (*walk)(void (*visit)(Object *object, void *context), void *context);
    size_t (*committed)(void);     // any thread
    void (*notice_idleness)(void); // optional; any thread: a large heap has had no pause for HeapIdleDelay
} CollectorPolicy;

extern const CollectorPolicy *collector;
extern const CollectorPolicy serial_collector, parallel_collector, g1_collector, z_collector;

void collector_note_whole_heap_traced(void); // for heap_milliseconds_since_full_collection

void collector_refuse_for(const char *reason); // the message for the empty claim that this thread is about to get

// A concurrent collector calls it at each change of phase. Under -XX:StressCollectorDelay it sleeps for a random time.
void collector_delay(void);
