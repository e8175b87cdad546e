#include "store/layer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fault_injection.h"
#include "base/vector.h"
#include "os/footprint.h"

enum {
    RECORD_ALIGNMENT = 8,
    GREATEST_AGE = 8, // rewrites that a record outlives unused
    FLUSH_SIZE = 256 * KILOBYTE,
};

typedef struct LayerHeader {
    Environment environment;
    uint64_t size;
    uint64_t index_capacity; // the index ends the file
    uint64_t crowded_limit;
} LayerHeader;

typedef struct IndexEntry {
    uint32_t tag;   // the upper half of the key's low word; the lower half chooses the entry
    uint32_t place; // in units of RECORD_ALIGNMENT; 0 if empty
} IndexEntry;

typedef struct RecordHeader {
    Digest key;
    uint64_t checksum;
    uint32_t size;
    uint32_t age;
} RecordHeader;

static uint64_t checksum_of(Digest key, const void *bytes, size_t size) { return digest_add(key, bytes, size).low; }

Environment layer_environment(int file) {
    LayerHeader header;
    return pread(file, &header, sizeof header, 0) == sizeof header ? header.environment : (Environment){0};
}

Layer *layer_map(int file, Environment environment) {
    LayerHeader header;
    struct stat status;
    if (pread(file, &header, sizeof header, 0) != sizeof header || fstat(file, &status) != 0) return NULL;
    uint64_t capacity = header.index_capacity;
    if (!digest_equals(header.environment.build, environment.build) ||
        !digest_equals(header.environment.jdk, environment.jdk) || header.size != (uint64_t)status.st_size ||
        header.size % RECORD_ALIGNMENT)
        return NULL;
    if (!capacity || capacity & (capacity - 1) || capacity > INT32_MAX ||
        capacity > (header.size - sizeof header) / sizeof(IndexEntry))
        return NULL;
    if (fault_strikes(FAULT_MAPPING)) return NULL;
    const uint8_t *bytes = mmap(NULL, header.size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED) return NULL;
    os_note_lasting_file(bytes, header.size);
    Layer *layer = MEMORY_NEW(MEMORY_WARM_CACHE, Layer);
    layer->bytes = bytes;
    layer->size = header.size;
    layer->index = (const IndexEntry *)(bytes + header.size) - capacity;
    layer->crowded_limit = header.crowded_limit;
    layer->index_mask = (uint32_t)(capacity - 1);
    layer->used = MEMORY_NEW_ARRAY(MEMORY_WARM_CACHE, _Atomic uint64_t, capacity / 64 + 1);
    return layer;
}

// Null if it does not lie within the file.
static const RecordHeader *record_at(const Layer *layer, uint32_t place) {
    size_t offset = (size_t)place * RECORD_ALIGNMENT;
    if (offset + sizeof(RecordHeader) > layer->size) return NULL;
    const RecordHeader *record = (const RecordHeader *)(layer->bytes + offset);
    return record->size <= layer->size - offset - sizeof *record ? record : NULL;
}

static bool is_used(const Layer *layer, uint32_t entry) { return layer->used[entry / 64] >> entry % 64 & 1; }

Record layer_find(Layer *layer, Digest key) {
    if (!layer) return (Record){0};
    for (uint32_t probe = 0; probe <= layer->index_mask; probe++) {
        uint32_t entry = ((uint32_t)key.low + probe) & layer->index_mask;
        IndexEntry candidate = layer->index[entry];
        if (!candidate.place) break;
        if (candidate.tag != key.low >> 32) continue;
        const RecordHeader *record = record_at(layer, candidate.place);
        if (!record || !digest_equals(record->key, key)) continue;
        if (!is_used(layer, entry)) {
            if (record->checksum != checksum_of(key, record + 1, record->size)) {
                layer->damaged = true;
                break;
            }
            layer->used[entry / 64] |= UINT64_C(1) << entry % 64;
            layer->used_size += sizeof *record + record->size;
        }
        return (Record){(const uint8_t *)(record + 1), record->size};
    }
    return (Record){0};
}

bool layer_is_mostly_used(const Layer *layer) {
    return 2 * layer->used_size >= (size_t)((const uint8_t *)layer->index - layer->bytes) - sizeof(LayerHeader);
}

static void append_padded(LayerWriter *writer, const void *bytes, size_t size) {
    static const char PADDING[RECORD_ALIGNMENT];
    text_append_bytes(&writer->buffer, bytes, size);
    text_append_bytes(&writer->buffer, PADDING, align_up(size, RECORD_ALIGNMENT) - size);
}

static void *map_key(Digest key) { return (void *)(uintptr_t)(key.low ? key.low : 1); }

static void append_record(LayerWriter *writer, const RecordHeader *header, const void *bytes) {
    if (!layer_writer_size(writer)) append_padded(writer, &(LayerHeader){0}, sizeof(LayerHeader));
    writer->places.category = MEMORY_WARM_CACHE;
    hash_table_put(&writer->places, map_key(header->key), (void *)(layer_writer_size(writer) / RECORD_ALIGNMENT));
    append_padded(writer, header, sizeof *header);
    append_padded(writer, bytes, header->size);
}

void layer_add(LayerWriter *writer, Digest key, const void *bytes, size_t size) {
    append_record(writer, &(RecordHeader){key, checksum_of(key, bytes, size), (uint32_t)size, 0}, bytes);
}

bool layer_wants_flush(const LayerWriter *writer) { return writer->buffer.length >= FLUSH_SIZE; }

// A short write to a regular file means that the disk is full.
bool layer_flush(LayerWriter *writer, int file) {
    size_t length = writer->buffer.length;
    if (length && pwrite(file, writer->buffer.bytes, length, (off_t)writer->flushed) != (ssize_t)length) return false;
    writer->flushed += length;
    text_truncate(&writer->buffer, 0);
    return true;
}

typedef struct Survivor {
    const RecordHeader *record;
    uint32_t age;
} Survivor;

// The youngest first, and otherwise in their old order, which is about the order of use.
static int compare_survivors(const void *left, const void *right) {
    const Survivor *a = left, *b = right;
    if (a->age != b->age) return a->age < b->age ? -1 : 1;
    return (a->record > b->record) - (a->record < b->record);
}

static bool carry_over(LayerWriter *writer, int file, const Layer *old, bool keep_unused, size_t limit) {
    VECTOR(Survivor) survivors = {.category = MEMORY_WARM_CACHE};
    for (uint32_t entry = 0; entry <= old->index_mask; entry++) {
        const RecordHeader *record = old->index[entry].place ? record_at(old, old->index[entry].place) : NULL;
        if (!record || hash_table_get(&writer->places, map_key(record->key))) continue;
        if (old->damaged && record->checksum != checksum_of(record->key, record + 1, record->size)) continue;
        if (keep_unused || is_used(old, entry))
            VECTOR_PUSH(&survivors, ((Survivor){record, 0}));
        else if (record->age < GREATEST_AGE)
            VECTOR_PUSH(&survivors, ((Survivor){record, record->age + 1}));
    }
    if (survivors.count) qsort(survivors.items, survivors.count, sizeof(Survivor), compare_survivors);
    bool written = true;
    VECTOR_FOR_EACH (survivor, &survivors) {
        RecordHeader header = *survivor->record;
        header.age = survivor->age;
        if (!written || (writer->is_crowded && header.age)) break;
        if (layer_writer_size(writer) + header.size < limit)
            append_record(writer, &header, survivor->record + 1);
        else if (!header.age)
            writer->is_crowded = true;
        if (layer_wants_flush(writer)) written = layer_flush(writer, file);
    }
    VECTOR_FREE(&survivors);
    return written;
}

static uint32_t append_index(LayerWriter *writer) {
    uint32_t capacity = 16;
    while (capacity < writer->places.count + writer->places.count / 2) capacity *= 2;
    IndexEntry *index = MEMORY_NEW_ARRAY(MEMORY_WARM_CACHE, IndexEntry, capacity);
    HASH_TABLE_FOR_EACH (place, &writer->places) {
        uint32_t entry = (uint32_t)place->key & (capacity - 1);
        while (index[entry].place) entry = (entry + 1) & (capacity - 1);
        index[entry] = (IndexEntry){(uint32_t)(place->key >> 32), (uint32_t)(uintptr_t)place->value};
    }
    append_padded(writer, index, capacity * sizeof *index);
    memory_free(MEMORY_WARM_CACHE, index);
    return capacity;
}

bool layer_finish(LayerWriter *writer, int file, const Layer *old, bool keep_unused, size_t limit,
                  Environment environment) {
    if (old && !carry_over(writer, file, old, keep_unused, limit)) return false;
    if (!layer_writer_size(writer)) append_padded(writer, &(LayerHeader){0}, sizeof(LayerHeader));
    uint32_t capacity = append_index(writer);
    LayerHeader header = {environment, layer_writer_size(writer), capacity, writer->is_crowded ? limit : 0};
    return layer_flush(writer, file) && pwrite(file, &header, sizeof header, 0) == sizeof header;
}

void layer_writer_free(LayerWriter *writer) {
    text_free(&writer->buffer);
    hash_table_free(&writer->places);
    writer->flushed = 0;
    writer->is_crowded = false;
}
