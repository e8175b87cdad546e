// A header, a perfect hash of the resources' paths, their locations, a pool of strings, and then the resources. The
// index is read here, because the JDK's reader only copies resources out and is a C++ library that costs time to load.
// That reader is loaded for an image that jlink has compressed.
#include "runtime/boot_image.h"

#include "base/fault_injection.h"
#include "base/memory.h"
#include "os/footprint.h"
#include "os/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define IMAGE_MAGIC 0xcafedadau
enum { IMAGE_VERSION = 1 << 16, HASH_MULTIPLIER = 0x01000193, KEY_LENGTH_BITS = 24 };

typedef struct ImageHeader {
    uint32_t magic, version, flags, resource_count, table_length, locations_size, strings_size;
} ImageHeader;

typedef enum LocationPart {
    PART_END,
    PART_MODULE,
    PART_PARENT,
    PART_BASE,
    PART_EXTENSION,
    PART_OFFSET,
    PART_COMPRESSED_SIZE,
    PART_SIZE,
    PART_COUNT
} LocationPart;

static struct {
    const char *java_home;
    const char *path;
    const ImageHeader *header;
    struct stat status;
    uint32_t table_length;
    const int32_t *redirections;
    const uint32_t *location_offsets;
    const uint8_t *locations;
    const char *strings;
    const uint8_t *resources;
    size_t resources_size;
    Digest stamp;
} image;

static struct {
    void *image;
    int64_t (*find)(void *image, const char *module, const char *version, const char *name, int64_t *size);
    int64_t (*read)(void *image, int64_t location, uint8_t *buffer, int64_t size);
} reader;

// A file can change again within the resolution of its change time, unless that time is well past.
static Digest stamp_of(const struct stat *status) {
    enum { SETTLING_SECONDS = 2 };
    uint64_t parts[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size, (uint64_t)status->st_ctim.tv_sec,
                        (uint64_t)status->st_ctim.tv_nsec};
    return time(NULL) - status->st_ctim.tv_sec > SETTLING_SECONDS ? digest_of(parts, sizeof parts) : (Digest){0};
}

Digest boot_image_stamp(void) { return image.stamp; }

const char *boot_image_open(const char *java_home) {
    image.java_home = java_home;
    image.path = memory_format(MEMORY_RUNTIME, "%s/lib/modules", java_home);
    int file = open(image.path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return memory_format(MEMORY_RUNTIME, "Cannot open the class library %s: %s", image.path, strerror(errno));
    image.stamp = stamp_of(&status);
    size_t size = (size_t)status.st_size;
    const ImageHeader *header = size < sizeof *header ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if ((size >= sizeof *header && header == MAP_FAILED && errno == ENOMEM) || fault_strikes(FAULT_MAPPING))
        memory_exhausted(MEMORY_CLASS_FILES, size);
    close(file);
    if (header == MAP_FAILED || header->magic != IMAGE_MAGIC || !header->table_length)
        return memory_format(MEMORY_RUNTIME, "%s is not a JDK's class library", image.path);
    if (header->version != IMAGE_VERSION)
        return memory_format(MEMORY_RUNTIME, "%s is the class library of a later JDK; Bromo needs JDK 25", image.path);

    os_note_lasting_file(header, size);
    image.header = header;
    image.status = status;
    image.table_length = header->table_length;
    image.redirections = (const int32_t *)(header + 1);
    image.location_offsets = (const uint32_t *)(image.redirections + header->table_length);
    image.locations = (const uint8_t *)(image.location_offsets + header->table_length);
    image.strings = (const char *)image.locations + header->locations_size;
    image.resources = (const uint8_t *)image.strings + header->strings_size;
    size_t index_size = (size_t)(image.resources - (const uint8_t *)header);
    if (index_size > size) return memory_format(MEMORY_RUNTIME, "The class library %s is truncated", image.path);
    image.resources_size = size - index_size;
    return NULL;
}

Digest boot_image_digest(void) {
    return digest_of(image.locations, (size_t)((const uint8_t *)image.strings - image.locations));
}

static uint32_t hash_text(uint32_t hash, const char *text) {
    while (*text) hash = hash * HASH_MULTIPLIER ^ (uint8_t)*text++;
    return hash;
}

static uint32_t table_index(uint32_t seed, const Symbol *module, const Symbol *name) {
    uint32_t hash = hash_text(hash_text(hash_text(seed, "/"), module->text), "/");
    return (hash_text(hash_text(hash, name->text), ".class") & INT32_MAX) % image.table_length;
}

// Each part is a byte that holds its sort and its length less one, and then a big-endian number.
static void read_location(uint32_t index, uint64_t parts[PART_COUNT]) {
    for (const uint8_t *cursor = image.locations + image.location_offsets[index]; *cursor >> 3 != PART_END;) {
        unsigned part = *cursor >> 3, length = (*cursor & 7) + 1u;
        uint64_t value = 0;
        for (cursor++; length; length--) value = value << 8 | *cursor++;
        if (part < PART_COUNT) parts[part] = value;
    }
}

static bool location_is_of(const uint64_t parts[PART_COUNT], const Symbol *module, const Symbol *name) {
    const char *parent = image.strings + parts[PART_PARENT], *base = name->text;
    size_t parent_length = strlen(parent);
    if (parent_length) {
        if (strncmp(base, parent, parent_length) != 0 || base[parent_length] != '/') return false;
        base += parent_length + 1;
    }
    return strcmp(base, image.strings + parts[PART_BASE]) == 0 &&
           symbol_equals(module, image.strings + parts[PART_MODULE]) &&
           strcmp(image.strings + parts[PART_EXTENSION], "class") == 0;
}

static void open_reader(void) {
    void *library = os_library_open(image.java_home, "lib/libjimage.so");
    if (!library) memory_give_up("it cannot read a compressed class library: %s", dlerror());
    void *(*open_image)(const char *path, int32_t *error) = dlsym(library, "JIMAGE_Open");
    reader.find = dlsym(library, "JIMAGE_FindResource");
    reader.read = dlsym(library, "JIMAGE_GetResource");
    CHECK(open_image && reader.find && reader.read);
    int32_t error;
    reader.image = FALLIBLE(open_image(image.path, &error), NULL);
    if (!reader.image) memory_give_up("it cannot open %s", image.path);
}

static ClassBytes read_compressed(const Symbol *module, const Symbol *class_name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_reader);
    char *name = memory_format(MEMORY_RUNTIME, "%s.class", class_name->text);
    int64_t size, location = reader.find(reader.image, module->text, "", name, &size);
    memory_free(MEMORY_RUNTIME, name);
    if (!location) return (ClassBytes){0};
    uint8_t *bytes = memory_allocate(MEMORY_CLASS_FILES, (size_t)size);
    reader.read(reader.image, location, bytes, size);
    return (ClassBytes){.bytes = bytes, .length = (size_t)size, .is_allocated = true};
}

ClassBytes boot_image_find(const Symbol *module, const Symbol *class_name) {
    // A redirection is the complement of a location's index, or the seed of a second hash, or 0 for no resource.
    int32_t redirection = image.redirections[table_index(HASH_MULTIPLIER, module, class_name)];
    if (!redirection) return (ClassBytes){0};
    uint64_t parts[PART_COUNT] = {0};
    read_location(redirection < 0 ? ~(uint32_t)redirection : table_index((uint32_t)redirection, module, class_name),
                  parts);
    if (!location_is_of(parts, module, class_name)) return (ClassBytes){0};
    if (parts[PART_COMPRESSED_SIZE]) return read_compressed(module, class_name);
    if (parts[PART_OFFSET] + parts[PART_SIZE] > image.resources_size) return (ClassBytes){0};
    Digest key = {parts[PART_SIZE] >> KEY_LENGTH_BITS ? 0 : parts[PART_OFFSET] << KEY_LENGTH_BITS | parts[PART_SIZE],
                  0};
    return (ClassBytes){.bytes = image.resources + parts[PART_OFFSET], .length = parts[PART_SIZE], .key = key};
}

ClassBytes boot_image_bytes_at(Digest key) {
    return (ClassBytes){.bytes = image.resources + (key.low >> KEY_LENGTH_BITS),
                        .length = key.low & ((1 << KEY_LENGTH_BITS) - 1),
                        .key = key};
}

const void *boot_image_mapping(const char *path, size_t *size) {
    struct stat status;
    *size = (size_t)image.status.st_size;
    bool is_same =
        stat(path, &status) == 0 && status.st_dev == image.status.st_dev && status.st_ino == image.status.st_ino;
    return is_same ? image.header : NULL;
}
