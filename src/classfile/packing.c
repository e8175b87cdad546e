// A packed file is the digest of the original, the ClassFile with its table, and the bytes.
#include "classfile/packing.h"
#include "classfile/big_endian.h"

// The magic number, the versions and the count come before the constants; the modifiers, the class, its superclass and
// a count come between them and the interfaces.
enum { CONSTANTS_OFFSET = 10, BEFORE_INTERFACES = 8 };

const uint8_t *symbol_volumes[SYMBOL_VOLUME_COUNT];

static void append_utf8(Text *bytes, Utf8 text, SymbolPlacer *place, void *context) {
    text_append_char(bytes, CONSTANT_UTF8);
    if (place) {
        uint32_t symbol = place(text, context);
        text_append_bytes(bytes, &symbol, sizeof symbol);
    } else {
        put_u2(bytes, text.length);
        text_append_bytes(bytes, text.bytes, text.length);
    }
}

static uint32_t end_of_constant(const ClassFile *file, unsigned index) {
    while (++index < file->constant_count)
        if (class_file_offset(file, index)) return class_file_offset(file, index);
    return file->interfaces_offset - BEFORE_INTERFACES;
}

// Writes the bytes packed or, without `place`, plain. `offsets`, unless null, gets where each constant now starts.
static void rewrite(const ClassFile *file, Text *bytes, uint32_t *offsets, SymbolPlacer *place, void *context) {
    const uint8_t *source = class_file_bytes(file);
    text_append_bytes(bytes, source, CONSTANTS_OFFSET);
    for (unsigned index = 1; index < file->constant_count; index++) {
        uint32_t start = class_file_offset(file, index);
        if (!start) continue;
        if (offsets) offsets[index] = (uint32_t)bytes->length;
        if (source[start] == CONSTANT_UTF8)
            append_utf8(bytes, constant_utf8(file, index), place, context);
        else
            text_append_bytes(bytes, source + start, end_of_constant(file, index) - start);
    }
    uint32_t rest = file->interfaces_offset - BEFORE_INTERFACES;
    text_append_bytes(bytes, source + rest, file->size - rest);
}

void class_file_pack(const ClassFile *file, Text *packed, SymbolPlacer *place, void *context) {
    unsigned entries = class_file_entry_count(file);
    uint32_t *offsets = MEMORY_NEW_ARRAY(MEMORY_WARM_CACHE, uint32_t, entries);
    SCOPED_TEXT(bytes);
    rewrite(file, &bytes, offsets, place, context);
    uint32_t growth = (uint32_t)bytes.length - file->size;
    for (unsigned entry = file->constant_count; entry < entries; entry++)
        offsets[entry] = class_file_offset(file, entry) + growth;

    ClassFile outline = *file;
    outline.is_packed = true;
    outline.size += growth;
    outline.interfaces_offset += growth;
    outline.attributes_offset += growth;
    outline.bytes_distance = class_file_table_size(&outline);
    ClassFile *copy = memory_allocate_zeroed(MEMORY_WARM_CACHE, outline.bytes_distance);
    *copy = outline;
    for (unsigned entry = 0; entry < entries; entry++) class_file_set_offset(copy, entry, offsets[entry]);

    Digest digest = class_file_digest(file);
    text_append_bytes(packed, &digest, sizeof digest);
    text_append_bytes(packed, copy, outline.bytes_distance);
    text_append_bytes(packed, bytes.bytes, bytes.length);
    memory_free(MEMORY_WARM_CACHE, copy);
    memory_free(MEMORY_WARM_CACHE, offsets);
}

const ClassFile *packed_class_file(const void *packed) { return (const ClassFile *)((const Digest *)packed + 1); }

void class_file_original(const ClassFile *file, Text *bytes) { rewrite(file, bytes, NULL, NULL, NULL); }

Digest class_file_digest(const ClassFile *file) {
    return file->is_packed ? ((const Digest *)file)[-1] : digest_of(class_file_bytes(file), file->size);
}
