// A bundle is an index and a run of volumes, each a record of the store. A class may use the symbols of its own volume
// and of earlier ones, so volumes are opened, and checksummed, in order and only as far as a run needs. All records of
// a bundle bear one stamp, since the store may have lost some or may answer from another layer.
#include "runtime/class_bundle.h"

#include "base/vector.h"
#include "classfile/packing.h"
#include "runtime/boot_image.h"
#include "store/store.h"

enum {
    VOLUME_SIZE = 256 * KILOBYTE, // a volume ends with the class that passes this
    LARGEST_BUNDLED_CLASS = MEGABYTE,
    COMMON_VOLUMES = 32,
    GREATEST_AGE = 4,          // replacements of its bundle that a class outlives unused
    TOLERATED_FRACTION = 32,   // of a bundle's classes that a run may load besides, before it is replaced
    TOLERATED_FROM_IMAGE = 64, // they are cheap to read again, and a tiny program is spared a file
};

typedef struct IndexHeader {
    Digest stamp;
    Digest image_stamp; // of the image that its classes were read from
    uint32_t count;
    uint32_t slot_mask;
} IndexHeader;

// These follow the header. After them comes a hash table of their numbers plus one.
typedef struct Entry {
    Digest key;
    uint32_t place;
    Reading reading;
    uint8_t age;
} Entry;

typedef struct Bundle {
    Digest name;
    uint32_t first_volume, volume_limit;
    const IndexHeader *index;
    uint32_t first_number;
    _Atomic uint32_t opened_volumes;
} Bundle;

static Bundle common = {.volume_limit = COMMON_VOLUMES};
static Bundle own = {.first_volume = COMMON_VOLUMES, .volume_limit = SYMBOL_VOLUME_COUNT};

static uint32_t count_of(const Bundle *bundle) { return bundle->index ? bundle->index->count : 0; }
static const Entry *entries_of(const Bundle *bundle) { return (const Entry *)(bundle->index + 1); }
static Digest volume_key(const Bundle *bundle, uint32_t volume) { return digest_add_word(bundle->name, volume); }

void bundles_open(const char *application) {
    own.name = digest_add_string(common.name, application);
    common.index = (const IndexHeader *)store_find(RECORD_CLASS_INDEX, common.name).bytes;
    own.index = (const IndexHeader *)store_find(RECORD_CLASS_INDEX, own.name).bytes;
    own.first_number = count_of(&common);
    if (common.index) store_count(RECORD_CLASS_INDEX, true);
    if (own.index) store_count(RECORD_CLASS_INDEX, true);
}

uint32_t bundled_class_count(void) { return count_of(&common) + count_of(&own); }

// The slot that has the key, or else the empty one where it belongs.
static const uint32_t *slot_for(const uint32_t *slots, uint32_t mask, const Entry *entries, Digest key) {
    for (uint32_t probe = hash_word(key.low);; probe++) {
        const uint32_t *slot = &slots[probe & mask];
        if (!*slot || digest_equals(entries[*slot - 1].key, key)) return slot;
    }
}

// Threads that race here store equal volumes.
static bool open_through(Bundle *bundle, uint32_t last) {
    for (uint32_t opened; bundle->first_volume + (opened = bundle->opened_volumes) <= last;) {
        uint32_t volume = bundle->first_volume + opened;
        const uint8_t *bytes = store_find(RECORD_CLASS_VOLUME, volume_key(bundle, volume)).bytes;
        if (!bytes || !digest_equals(*(const Digest *)bytes, bundle->index->stamp)) return false;
        __atomic_store_n(&symbol_volumes[volume], bytes, __ATOMIC_RELAXED);
        if (atomic_compare_exchange_strong(&bundle->opened_volumes, &opened, opened + 1))
            store_count(RECORD_CLASS_VOLUME, true);
    }
    return true;
}

// The store knows an image by its index alone, which two builds of the JDK may share.
static bool is_current(const Bundle *bundle, const Entry *entry, const ClassFile *file) {
    Digest stamp = boot_image_stamp();
    if (entry->key.high || (stamp.low && digest_equals(stamp, bundle->index->image_stamp))) return true;
    ClassBytes bytes = boot_image_bytes_at(entry->key);
    return digest_equals(digest_of(bytes.bytes, bytes.length), class_file_digest(file));
}

static BundledClass open_entry(Bundle *bundle, uint32_t number) {
    const Entry *entry = &entries_of(bundle)[number];
    if (!open_through(bundle, entry->place >> VOLUME_SHIFT)) return (BundledClass){0};
    const ClassFile *file = packed_class_file(volume_place(entry->place));
    if (!is_current(bundle, entry, file)) return (BundledClass){0};
    return (BundledClass){entry->key, file, entry->reading, bundle->first_number + number};
}

static BundledClass find_in(Bundle *bundle, Digest key) {
    if (!bundle->index) return (BundledClass){0};
    const Entry *entries = entries_of(bundle);
    uint32_t held =
        *slot_for((const uint32_t *)(entries + bundle->index->count), bundle->index->slot_mask, entries, key);
    return held ? open_entry(bundle, held - 1) : (BundledClass){0};
}

BundledClass bundle_find(Digest key) {
    BundledClass found = find_in(&own, key);
    return found.file ? found : find_in(&common, key);
}

// Writing.

typedef struct PlacedSymbol {
    const char *text; // in a class file, which outlives the writer
    uint32_t place;
    uint16_t length;
    uint16_t tag; // the top of its hash
} PlacedSymbol;

typedef struct Writer {
    const Bundle *bundle;
    IndexHeader header;
    Entry *entries;
    const ClassFile **files; // by entry
    uint32_t *slots;
    Text volume;
    uint32_t volume_number;
    bool is_out_of_room;
    PlacedSymbol *symbols;
    uint32_t symbol_mask;
} Writer;

static uint32_t mask_for(size_t count) { return UINT32_MAX >> __builtin_clz((uint32_t)(count + count / 4 + 1)); }

static Writer writer_for(const Bundle *bundle, size_t most_classes) {
    uint32_t mask = mask_for(most_classes);
    return (Writer){.bundle = bundle,
                    .header = {.image_stamp = boot_image_stamp(), .slot_mask = mask},
                    .entries = MEMORY_NEW_ARRAY(MEMORY_WARM_CACHE, Entry, most_classes + 1),
                    .files = MEMORY_NEW_ARRAY(MEMORY_WARM_CACHE, const ClassFile *, most_classes + 1),
                    .slots = MEMORY_NEW_ARRAY(MEMORY_WARM_CACHE, uint32_t, mask + 1),
                    .volume_number = bundle->first_volume};
}

// Whether preview features are enabled is not part of a Reading.
static bool can_be_bundled(const ClassFile *file) {
    return file && file->size <= LARGEST_BUNDLED_CLASS && file->minor_version != PREVIEW_MINOR_VERSION;
}

static void include(Writer *writer, BundledClass class, unsigned age) {
    uint32_t *slot = (uint32_t *)slot_for(writer->slots, writer->header.slot_mask, writer->entries, class.key);
    if (*slot || !can_be_bundled(class.file)) return;
    writer->entries[writer->header.count] = (Entry){class.key, 0, class.reading, (uint8_t)age};
    writer->files[writer->header.count] = class.file;
    *slot = ++writer->header.count;
    writer->header.stamp = digest_join(digest_join(writer->header.stamp, class_file_digest(class.file)),
                                       (Digest){class.reading.is_trusted, class.reading.is_well_formed});
}

static uint32_t next_place(Writer *writer, size_t alignment) {
    static const char PADDING[sizeof(uint64_t)];
    text_append_bytes(&writer->volume, PADDING, align_up(writer->volume.length, alignment) - writer->volume.length);
    return writer->volume_number << VOLUME_SHIFT | (uint32_t)writer->volume.length;
}

// The table is a cache: a symbol that finds no room in it is written again when it recurs.
static uint32_t place_symbol(Utf8 text, void *context) {
    enum { MOST_PROBES = 16 };
    Writer *writer = context;
    Symbol head = {hash_bytes(text.bytes, text.length), (uint16_t)text.length};
    PlacedSymbol *placed = NULL;
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        placed = &writer->symbols[(head.hash + probe) & writer->symbol_mask];
        if (!placed->text) break;
        if (placed->tag == head.hash >> 16 && utf8_same(text, (Utf8){placed->text, placed->length}))
            return placed->place;
    }
    *placed =
        (PlacedSymbol){text.bytes, next_place(writer, _Alignof(Symbol)), head.length, (uint16_t)(head.hash >> 16)};
    text_append_bytes(&writer->volume, &head, offsetof(Symbol, text));
    text_append_bytes(&writer->volume, text.bytes, text.length);
    text_append_char(&writer->volume, '\0');
    return placed->place;
}

static size_t index_size(const Writer *writer) {
    return sizeof(IndexHeader) + writer->header.count * sizeof(Entry) +
           (writer->header.slot_mask + 1) * sizeof(uint32_t);
}

// A volume is kept whole or not at all, since the stamp must decide what it holds. The index always keeps its room.
static void end_volume(Writer *writer) {
    enum { RECORD_OVERHEAD = 256 };
    Digest key = volume_key(writer->bundle, writer->volume_number++);
    bool fits = store_has_room(writer->volume.length + index_size(writer) + RECORD_OVERHEAD);
    if (fits) store_put_afresh(RECORD_CLASS_VOLUME, key, writer->volume.bytes, writer->volume.length);
    writer->is_out_of_room = !fits || writer->volume_number == writer->bundle->volume_limit;
    text_truncate(&writer->volume, 0);
}

static void write_volumes(Writer *writer) {
    enum { CONSTANTS_PER_SYMBOL = 8 }; // measured: 7 to 10
    size_t constants = 0;
    for (uint32_t number = 0; number < writer->header.count; number++)
        constants += writer->files[number]->constant_count;
    writer->symbol_mask = mask_for(constants / CONSTANTS_PER_SYMBOL + KILOBYTE);
    writer->symbols = MEMORY_NEW_ARRAY(MEMORY_WARM_CACHE, PlacedSymbol, writer->symbol_mask + 1);
    SCOPED_TEXT(packed);
    // The first volume shows whether the folder can be written.
    for (uint32_t number = 0; number < writer->header.count && store_is_writable(); number++) {
        if (writer->is_out_of_room) {
            writer->entries[number].key = (Digest){0}; // which nobody asks for
            continue;
        }
        if (!writer->volume.length) text_append_bytes(&writer->volume, &writer->header.stamp, sizeof(Digest));
        text_truncate(&packed, 0);
        class_file_pack(writer->files[number], &packed, place_symbol, writer);
        writer->entries[number].place = next_place(writer, sizeof(uint64_t));
        text_append_bytes(&writer->volume, packed.bytes, packed.length);
        if (writer->volume.length >= VOLUME_SIZE) end_volume(writer);
    }
    if (writer->volume.length) end_volume(writer);
    memory_free(MEMORY_WARM_CACHE, writer->symbols);
    text_free(&writer->volume);
}

static void write_index(const Writer *writer) {
    SCOPED_TEXT(index);
    text_append_bytes(&index, &writer->header, sizeof writer->header);
    text_append_bytes(&index, writer->entries, writer->header.count * sizeof(Entry));
    text_append_bytes(&index, writer->slots, (writer->header.slot_mask + 1) * sizeof(uint32_t));
    store_put_afresh(RECORD_CLASS_INDEX, writer->bundle->name, index.bytes, index.length);
}

static void write_bundle(Writer *writer) {
    if (store_has_room(index_size(writer))) {
        write_volumes(writer);
        write_index(writer);
    }
    memory_free(MEMORY_WARM_CACHE, writer->entries);
    memory_free(MEMORY_WARM_CACHE, (void *)writer->files);
    memory_free(MEMORY_WARM_CACHE, writer->slots);
}

void bundle_save_common(const BundledClass *classes, size_t count) {
    Writer writer = writer_for(&common, count);
    for (size_t each = 0; each < count; each++) include(&writer, classes[each], 0);
    write_bundle(&writer);
}

static _Atomic size_t saved_count; // of this run's classes

static bool lacks_many(const BundledClass *classes, size_t count) {
    size_t lacking = 0, from_jars = 0;
    for (const BundledClass *class = classes + saved_count; class < classes + count; class ++) {
        if (class->file->is_packed || !can_be_bundled(class->file)) continue;
        lacking++;
        from_jars += class->key.high != 0;
    }
    return lacking > count_of(&own) / TOLERATED_FRACTION && (from_jars || lacking > TOLERATED_FROM_IMAGE);
}

// The image's classes lie far apart, and the kernel maps their neighbours too.
size_t bundle_saving_size(const BundledClass *classes, size_t count) {
    enum { SPARSENESS = 3, TABLE_BYTES_PER_CONSTANT = 5 };
    if (!lacks_many(classes, count)) return 0;
    size_t size = 0;
    for (const BundledClass *class = classes; class < classes + count; class ++) {
        bool is_in_image = !class->key.high && !class->file->is_packed;
        size +=
            (is_in_image ? SPARSENESS * class->file->size : 0) + TABLE_BYTES_PER_CONSTANT * class->file->constant_count;
    }
    return size + (own.index ? MAXIMUM(own.opened_volumes, 1) * (size_t)VOLUME_SIZE : 0);
}

static bool is_common(const BundledClass *class) {
    BundledClass found = find_in(&common, class->key);
    return found.file && is_same_reading(found.reading, class->reading);
}

// The classes that only other runs have loaded go last, where they cost a run like this one nothing.
void bundle_save_own(const BundledClass *classes, size_t count) {
    if (!store_is_training() && !lacks_many(classes, count)) return;
    saved_count = count;
    Writer writer = writer_for(&own, count + count_of(&own));
    for (const BundledClass *class = classes; class < classes + count; class ++)
        if (!is_common(class)) include(&writer, *class, 0);
    for (uint32_t number = 0; number < count_of(&own); number++) {
        const Entry *entry = &entries_of(&own)[number];
        if (entry->key.low && entry->age < GREATEST_AGE && !store_is_training())
            include(&writer, open_entry(&own, number), entry->age + 1u);
    }
    write_bundle(&writer);
}
