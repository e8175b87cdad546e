// The log lines and the statistics of one stop-the-world pause, in the shape that tools know from HotSpot.
#pragma once

#include "base/statistics.h"
#include <sys/resource.h>

typedef struct Pause {
    CollectionRecord record;
    uint64_t id;
    const char *title; // "Young (Normal)"
    size_t bytes_before;
    bool is_timed;
    struct rusage usage;
} Pause;

uint64_t collection_new_id(void); // the N of "GC(N)"; the pauses of a concurrent cycle share one

// The world is stopped for both. `cause` may be null. Between them a collector may log lines of its own.
void pause_begin(Pause *pause, Collector bean, uint64_t id, const char *title, const char *cause);
void pause_end(Pause *pause);

// For a collector that writes its own lines and records, with the world stopped. Those two call it themselves.
void pause_announce(bool begins);

extern void (*_Atomic pause_listener)(bool begins); // for agents; may be null

// For Flight Recorder. A running thread reports each record once it has ended, and pause_end does so itself.
typedef enum CollectionPart { WHOLE_IN_A_PAUSE, PAUSE_OF_A_CYCLE, WHOLE_CYCLE } CollectionPart;
typedef void CollectionRecorder(const CollectionRecord *record, uint64_t id, CollectionPart part, const char *title);
extern CollectionRecorder *_Atomic collection_recorder; // optional
CollectionRecorder collection_report;

// What a young collection copied.
typedef struct Survival {
    const size_t *bytes_by_age; // which the objects had before
    unsigned age_count;         // the last entry also has all that were older
    size_t promoted;
} Survival;

// For the observatory. A running thread calls these, and holds the lock of the regions only in a pause.
typedef struct CollectionObserver {
    void (*began)(uint64_t id); // a whole pause or a whole cycle, within which others may lie
    void (*copied)(uint64_t id, Survival survival);
    CollectionRecorder *ended;
} CollectionObserver;
extern const CollectionObserver *collection_observer; // optional; set before the first collection
