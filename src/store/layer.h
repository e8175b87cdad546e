// One file of the store: a header, the records, and a hash table of their places. A file is written once and then only
// mapped. Nothing in it is trusted before its bounds and its checksum have been checked.
#pragma once

#include "base/hash_table.h"
#include "base/text.h"
#include "store/store.h"

// What a layer was made for.
typedef struct Environment {
    Digest build;
    Digest jdk;
    Digest jdk_stamp; // of the file whose contents gave `jdk`; it may differ while the layer is still good
} Environment;

typedef struct Layer {
    const uint8_t *bytes;
    size_t size;
    const struct IndexEntry *index;
    uint32_t index_mask;
    _Atomic uint64_t *used;   // a bit for each entry of the index
    _Atomic size_t used_size; // of those records
    size_t crowded_limit;     // the limit for which it left records out, or zero
    _Atomic bool damaged;
} Layer;

Environment layer_environment(int file); // all zero if it cannot be read
// Null if the file is not a whole layer made for this environment. It does not keep the descriptor.
Layer *layer_map(int file, Environment environment);
Record layer_find(Layer *layer, Digest key); // `layer` may be null
bool layer_is_mostly_used(const Layer *layer);

// A layer in the making. Records gather in memory and go to the file in large pieces, so a run with little to add opens
// none. All zero is empty.
typedef struct LayerWriter {
    Text buffer;
    size_t flushed;   // bytes in the file
    HashTable places; // by the low word of the key
    bool is_crowded;  // a record that is in use found no room
} LayerWriter;

static inline size_t layer_writer_size(const LayerWriter *writer) { return writer->flushed + writer->buffer.length; }
void layer_add(LayerWriter *writer, Digest key, const void *bytes, size_t size);
bool layer_wants_flush(const LayerWriter *writer);
// These are false if the file cannot be written.
bool layer_flush(LayerWriter *writer, int file);
// Adds the records of `old`, which may be null, that are not replaced, not long unused and fit in `limit` bytes, and
// completes the file. A crowded layer gets only those that were used.
bool layer_finish(LayerWriter *writer, int file, const Layer *old, bool keep_unused, size_t limit,
                  Environment environment);
void layer_writer_free(LayerWriter *writer);
