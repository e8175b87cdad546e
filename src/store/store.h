// The warm-start cache's storage: records of bytes under keys, kept between runs. It holds only what can be derived
// again, so every failure is a miss. A key must cover all that its record was derived from, apart from the build of
// Bromo and the index of the JDK's image, which cover the whole store. No record may hold a value from the program's
// data.
//
// A record that is found is, byte for byte, one that was put under that key, so its reader checks nothing in it. It may
// be an old one, though, and records that were put together may be found apart.
//
// A lookup tries the application's layer in the user's folder, then the base layer in the JDK home. Any thread may call
// these; none is a safepoint.
#pragma once

#include "base/log.h"
#include "store/digest.h"

// X(NAME, what the report calls them)
#define RECORD_KINDS(X)                   \
    X(MODULE_GRAPH, "module graphs")      \
    X(CLASS_LIST, "lists of classes")     \
    X(CLASS_INDEX, "indexes of classes")  \
    X(CLASS_VOLUME, "volumes of classes") \
    X(PROFILE, "profiles")                \
    X(CODE, "optimised methods")

typedef enum RecordKind {
#define X(name, text) RECORD_##name,
    RECORD_KINDS(X)
#undef X
        RECORD_KIND_COUNT
} RecordKind;

// Whole, read-only, 8-aligned and mapped for the life of the process.
typedef struct Record {
    const uint8_t *bytes; // null for a miss
    size_t size;
} Record;

// `application` names the user's layer. `jdk` gives the digest of the image's index; it is not called if the base layer
// was made from a file with the same stamp, other than zero. Until then, and with -XX:-WarmCache, the store is empty
// and keeps nothing.
void store_initialize(const char *java_home, Digest jdk_stamp, Digest (*jdk)(void), const char *application);

bool store_is_readable(void);
bool store_is_writable(void); // if not, do not spend time on making records
bool store_is_training(void); // this run adds to the base layer

Record store_find(RecordKind kind, Digest key);
// Copies the bytes. They replace any record under that key, from the next store_write on.
void store_put(RecordKind kind, Digest key, const void *bytes, size_t size);
// For records that need each other and are costly to make. One takes its room even if it is unchanged, and is reason
// enough for a write, however small it is.
void store_put_afresh(RecordKind kind, Digest key, const void *bytes, size_t size);
// Whether `size` more bytes can be put. If not, the layer counts as crowded.
bool store_has_room(size_t size);
// Keeps nothing from this run if the layer is crowded and half of it has been used, since another would be no better.
void store_stop_if_saturated(void);
size_t store_rewrite_size(void); // the mapped bytes that store_write would now read
void store_abandon(void);        // nothing is kept from this run
// Replaces the application's layer, atomically, if enough is new. The last call also prints the report of -Xlog:cache.
void store_write(bool last);

// The owner of a record that was found says what came of it, for the report. The arguments name the thing and, for a
// refusal, say why.
void store_count(RecordKind kind, bool reused);
void store_forget_refusal(RecordKind kind); // of a record that could be used later after all
#define STORE_REUSED(kind, format, ...) (store_count(kind, true), LOG(CACHE, TRACE, "Reused " format, __VA_ARGS__))
#define STORE_REFUSED(kind, format, ...) \
    (store_count(kind, false), LOG(CACHE, DEBUG, "Did not reuse " format, __VA_ARGS__))
