// The objects that moments show. Each is followed through a weak root from when it is first seen until it is reclaimed,
// so watching keeps nothing alive, and is written down again whenever it has changed. The world is stopped for all
// this.
#pragma once

#include "observatory/catalog.h"

typedef struct Followed Followed;

typedef struct Objects {
    Catalog *catalog;
    Text identities, versions;
    int count;
    VECTOR(Followed *) followed, in_view;
    HashTable by_address;
    int64_t search_nanoseconds;
    bool was_crowded; // some moment had more objects than the page shows
} Objects;

// A moment lies between the first and the last of these. The two others bring objects into view, the most wanted first.
void objects_begin_moment(Objects *objects);
// A reference is the object's number, 0 for null or -1 if it is not followed. A primitive is its letter and its text.
void objects_append_value(Objects *objects, Text *json, Kind kind, Value value);
void objects_show_statics(Objects *objects, const Class *class); // from now on
// If it `settles`, it finds out whether anything holds the objects that have gone out of view.
void objects_end_moment(Objects *objects, uint32_t moment, bool settles);

void objects_release(Objects *objects); // follows none any more
