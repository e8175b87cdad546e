// What the two files of the pass `vectorize` share: vectorize.c decides whether a loop may run on vectors and builds
// the loops that do, and vectorize_trips.c translates its body.
#pragma once

#include "opt/loops.h"
#include "opt/vector_builder.h"

// An access that moves by one element on each trip. On trip t it is at `origin` + `direction` * t * its size.
typedef struct Stream {
    Node *access;
    Node *origin;  // a long, in bytes from the base
    int direction; // 1 or -1
    // The same for the vector loops, whose position starts at Vectorizer.start: what `index` and `offset` add to it.
    Node *index; // a long, or null; in bytes if the access is raw, and in elements if not
    int32_t offset;
} Stream;

// A phi into which each trip joins values. That is by one operation whose order does not matter, unless the reduction
// `is_ordered`: then only those values are computed on vectors, and their lanes join one by one.
typedef struct Reduction {
    Node *phi;
    Operation operation;
    bool is_ordered;
    VECTOR(Node *) terms; // in a loop that was unrolled by hand: what the first copy of the body joins
} Reduction;

// A way out of the loop other than its bound: a trip takes it if it reaches the block and the test holds.
typedef struct Exit {
    Block *block;
    Test test;
} Exit;

enum { MOST_REDUCTIONS = 6 };

typedef struct Vectorizer {
    VectorBuilder builder;
    Loop *loop;
    Bound bound;
    Node *start, *count;    // longs: the first position, and the trips that are sure to run
    VECTOR(Stream) streams; // in the order of the loop
    int direction;          // of the first stream. Lanes lie as its elements do, so the last may be the earliest trip.
    VECTOR(Exit) exits;
    unsigned early_streams; // those that come before an exit; they are loads that every trip makes
    Reduction reductions[MOST_REDUCTIONS];
    unsigned reduction_count;
    unsigned copies; // of the body, in a loop that was unrolled by hand
    unsigned lanes;
    unsigned widest; // the size of the largest lane so far
} Vectorizer;

// Sets the operation. False if the phi is no reduction; whether anything else uses it shows only in translation.
bool recognize_reduction(const Loop *loop, Reduction *reduction);
VectorOperation vector_operation_of(Operation operation); // VECTOR_NONE if it has none

// Emits a vector of trips, from `ahead` after the long `position`. `active` is null for all of them, or a long with a
// bit for each lane. Gives what they add to each reduction. For an ordered one it takes the total, and gives the next.
void translate_trips(Vectorizer *vectorizer, Node *position, unsigned ahead, Node *active, Node **contributions);
// Has no effect. Gives a long with a bit for each lane that takes an exit; those after the earliest mean nothing.
Node *translate_exits(Vectorizer *vectorizer, Node *position, Node *active);
