// Who holds the memory. Each object counts for one path from a root: a short one, and the program's own roots come
// first. So the sizes add up, and an object that two holders share is shown under only one.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

typedef enum Held { HELD_HEAP, HELD_METASPACE, HELD_DIRECT, HELD_STACKS, HELD_COUNT } Held;

enum { MOST_HOLDERS = 8 };

typedef struct Holder {
    Text path; // "static Leak.CACHE -> ArrayList.elementData -> 29 x byte[]": names and counts, and none of the data
    size_t bytes;
} Holder;

typedef struct Holding {
    size_t bytes; // of all that was reached
    unsigned count;
    Holder holders[MOST_HOLDERS]; // the largest first; no byte is in two
} Holding;

typedef struct Holders {
    Holding of[HELD_COUNT];
    bool is_partial; // the search ran out of room, and missed some objects
} Holders;

// Stops the world for a time in proportion to the live objects, and takes a 64th of the heap's size and 3 MB meanwhile.
// It does not collect, and works whenever the thread may reach a safepoint.
Holders holders_find(Thread *thread);
void holders_free(Holders *holders);

// The same search, for whether anything holds these objects, which differ. The world is stopped. False if it cannot
// tell.
bool holders_reach(Object *const *objects, size_t count, bool *is_reached);

const char *held_name(Held held); // "the Java heap"
