// The class library has checked the central directory, and hashed it as Java hashes strings. Classes are kept
// in the warm-start cache under the digest of their stored bytes, so it does not matter which jar has them, or
// where.
#include "runtime/jar_reader.h"

#include "base/fault_injection.h"
#include "base/memory.h"
#include "os/library.h"
#include "runtime/class_bundle.h"
#include "runtime/known_fields.h"
#include "runtime/safepoint.h"
#include "store/store.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>
#include <zlib.h>

// Offsets in the headers of the ZIP format.
enum {
    CENTRAL_METHOD = 10,
    CENTRAL_STORED_SIZE = 20,
    CENTRAL_SIZE = 24,
    CENTRAL_NAME_LENGTH = 28,
    CENTRAL_POSITION = 42,
    CENTRAL_NAME = 46
};
enum { LOCAL_SIGNATURE = 0x04034b50, LOCAL_NAME_LENGTH = 26, LOCAL_EXTRA_LENGTH = 28, LOCAL_NAME = 30 };
enum { LARGEST_CLASS = 1 << 24, USUAL_HEADER_SIZE = 256 };

// A link of the class library's hash chains.
typedef struct Chained {
    int32_t hash, next, position;
} Chained;

enum { FIRST_VERSIONED_RELEASE = 8, NEWEST_RELEASE = VERSION_NEWEST - VERSION_JAVA_1 + 1 };

static const char VERSIONS_FOLDER[] = "META-INF/versions/";

static uint32_t little_endian(const uint8_t *at, unsigned size) {
    uint32_t value = 0;
    while (size--) value = value << 8 | at[size];
    return value;
}

static uint32_t continue_hash(uint32_t hash, const char *text) {
    while (*text) hash = hash * 31 + (uint8_t)*text++;
    return hash;
}

// The central header of the first entry with that hash, or null. The index hashes every name as a directory's.
static const uint8_t *header_with_hash(const Object *source, uint32_t hash) {
    const Object *table = known_load(source, OFFSET_ZIP_SOURCE_TABLE);
    if (!table || !array_length(table)) return NULL;
    const int32_t *links = array_data(known_load(source, OFFSET_ZIP_SOURCE_ENTRIES), KIND_INT);
    hash = continue_hash(hash, "/");
    int32_t index = ((const int32_t *)array_data(table, KIND_INT))[(hash & INT32_MAX) % (uint32_t)array_length(table)];
    for (const Chained *link; index >= 0; index = link->next) {
        link = (const Chained *)(links + index);
        if ((uint32_t)link->hash == hash)
            return (const uint8_t *)array_data(known_load(source, OFFSET_ZIP_SOURCE_DIRECTORY), KIND_BYTE) +
                   link->position;
    }
    return NULL;
}

static bool may_have_versions_of(const Object *source, const char *path) {
    const Object *versions = known_load(source, OFFSET_ZIP_SOURCE_VERSIONS);
    if (!versions || object_class(versions)->name != SYMBOL("java/util/HashMap")) return false;
    uint32_t hash = continue_hash(0, path), shift = 1, folder = continue_hash(0, VERSIONS_FOLDER);
    for (const char *each = path; *each; each++) shift *= 31;
    for (int release = FIRST_VERSIONED_RELEASE; release <= NEWEST_RELEASE; release++) {
        const char digits[] = {(char)('0' + release / 10), (char)('0' + release % 10), '/', 0};
        if (header_with_hash(source, continue_hash(folder, digits + (release < 10)) * shift + hash)) return true;
    }
    return false;
}

static const Object *source_of(const Object *jar) {
    return known_load(known_load(jar, OFFSET_ZIP_FILE_RESOURCE), OFFSET_ZIP_RESOURCE_SOURCE);
}

static size_t count_links(const Object *links) {
    return links ? (size_t)array_length(links) * sizeof(int32_t) / sizeof(Chained) : 0;
}

size_t jar_entry_count(const Object *jar) {
    const Object *source = source_of(jar);
    return source ? count_links(known_load(source, OFFSET_ZIP_SOURCE_ENTRIES)) : 0;
}

// A lookup also finds a name that has a slash added, so a final slash does not end a folder.
static Utf8 folder_of(const uint8_t *header) {
    const char *name = (const char *)header + CENTRAL_NAME,
               *end = name + little_endian(header + CENTRAL_NAME_LENGTH, 2);
    if (name < end) end--;
    size_t prefix = sizeof VERSIONS_FOLDER - 1;
    if ((size_t)(end - name) > prefix && memcmp(name, VERSIONS_FOLDER, prefix) == 0) {
        const char *release_end = memchr(name + prefix, '/', (size_t)(end - name) - prefix);
        if (release_end) name = release_end + 1;
    }
    const char *slash = memrchr(name, '/', (size_t)(end - name));
    return (Utf8){name, slash ? (size_t)(slash - name) : 0};
}

bool jar_visit_folders(const Object *jar, void (*visit)(Utf8 folder)) {
    const Object *source = source_of(jar);
    const Object *links = source ? known_load(source, OFFSET_ZIP_SOURCE_ENTRIES) : NULL;
    const Object *directory = source ? known_load(source, OFFSET_ZIP_SOURCE_DIRECTORY) : NULL;
    if (!links || !directory || array_length(directory) < CENTRAL_NAME) return false;
    const Chained *first = array_data(links, KIND_INT);
    Utf8 previous = {0};
    for (const Chained *link = first; link < first + count_links(links); link++) {
        Utf8 folder = folder_of((const uint8_t *)array_data(directory, KIND_BYTE) + link->position);
        if (link == first || !utf8_same(folder, previous)) visit(folder);
        previous = folder;
    }
    return true;
}

Presence jar_find(const Object *jar, const char *path, JarEntry *entry) {
    const Object *source = source_of(jar);
    if (!source || may_have_versions_of(source, path)) return UNCERTAIN;
    const uint8_t *header = header_with_hash(source, continue_hash(0, path));
    if (!header) return ABSENT;
    size_t length = strlen(path);
    if (little_endian(header + CENTRAL_NAME_LENGTH, 2) != length || memcmp(header + CENTRAL_NAME, path, length) != 0 ||
        known_load(source, OFFSET_ZIP_SOURCE_SIGNATURES))
        return UNCERTAIN;
    const Object *descriptor =
        known_load(known_load(source, OFFSET_ZIP_SOURCE_FILE), OFFSET_RANDOM_ACCESS_FILE_DESCRIPTOR);
    uint32_t position = little_endian(header + CENTRAL_POSITION, 4);
    *entry = (JarEntry){.file = KNOWN_FIELD(int32_t, descriptor, OFFSET_FILE_DESCRIPTOR_NUMBER),
                        .is_deflated = little_endian(header + CENTRAL_METHOD, 2) == Z_DEFLATED,
                        .stored_size = little_endian(header + CENTRAL_STORED_SIZE, 4),
                        .size = little_endian(header + CENTRAL_SIZE, 4),
                        .header_position = KNOWN_FIELD(int64_t, source, OFFSET_ZIP_SOURCE_START) + position};
    // All ones stands for a 64-bit number elsewhere.
    return position != UINT32_MAX && entry->stored_size < LARGEST_CLASS && entry->size < LARGEST_CLASS ? PRESENT
                                                                                                       : UNCERTAIN;
}

static struct {
    __typeof__(inflateInit2_) *start;
    __typeof__(inflate) *run;
    __typeof__(inflateEnd) *end;
} zlib;

static void load_zlib(void) {
    void *library = os_library_load("libz.so.1");
    if (!library) return;
    zlib.start = dlsym(library, "inflateInit2_");
    zlib.run = dlsym(library, "inflate");
    zlib.end = dlsym(library, "inflateEnd");
}

static bool inflate_into(uint8_t *bytes, const uint8_t *stored, const JarEntry *entry) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_zlib);
    z_stream stream = {
        .next_in = (uint8_t *)stored, .avail_in = entry->stored_size, .next_out = bytes, .avail_out = entry->size};
    if (!zlib.start || FALLIBLE(zlib.start(&stream, -MAX_WBITS, ZLIB_VERSION, sizeof stream), Z_MEM_ERROR) != Z_OK)
        return false;
    bool is_whole = zlib.run(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_out;
    zlib.end(&stream);
    return is_whole;
}

static ClassBytes unpack(const uint8_t *stored, const JarEntry *entry) {
    Digest key = {0};
    if (store_is_readable() && !store_is_training())
        key = digest_add_word(digest_of(stored, entry->stored_size), (uint64_t)entry->size << 1 | entry->is_deflated);
    if (key.high && bundle_find(key).file) return (ClassBytes){.key = key};
    size_t size = entry->is_deflated ? entry->size : entry->stored_size;
    uint8_t *bytes = memory_allocate(MEMORY_CLASS_FILES, size);
    if (!entry->is_deflated) {
        memcpy(bytes, stored, size);
    } else if (!inflate_into(bytes, stored, entry)) {
        memory_free(MEMORY_CLASS_FILES, bytes);
        return (ClassBytes){0};
    }
    return (ClassBytes){.bytes = bytes, .length = size, .is_allocated = true, .key = key};
}

// One read usually takes in both the local header and the data after it.
ClassBytes jar_read(Thread *thread, const JarEntry *entry) {
    SAFE_REGION(thread);
    size_t room = USUAL_HEADER_SIZE + entry->stored_size;
    uint8_t *buffer = memory_allocate(MEMORY_RUNTIME, room);
    ssize_t length = pread(entry->file, buffer, room, entry->header_position);
    ClassBytes result = {0};
    if (length >= LOCAL_NAME && little_endian(buffer, 4) == LOCAL_SIGNATURE) {
        size_t start =
            LOCAL_NAME + little_endian(buffer + LOCAL_NAME_LENGTH, 2) + little_endian(buffer + LOCAL_EXTRA_LENGTH, 2);
        if (start + entry->stored_size <= (size_t)length)
            result = unpack(buffer + start, entry);
        else if (pread(entry->file, buffer, entry->stored_size, entry->header_position + (int64_t)start) ==
                 entry->stored_size)
            result = unpack(buffer, entry);
    }
    memory_free(MEMORY_RUNTIME, buffer);
    return result;
}
