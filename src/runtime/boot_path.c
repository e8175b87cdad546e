// A class in a package of a named module is looked for in that module's patches and then in the image. Any other is
// looked for on the appended path. Until the class library has defined java.base, every package is taken to be in it.
#include "runtime/boot_path.h"

#include "base/fault_injection.h"
#include "base/text.h"
#include "os/library.h"
#include "os/sync.h"
#include "runtime/loading.h"
#include "runtime/safepoint.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// A directory or a jar.
typedef struct PathEntry {
    const Symbol *module; // null on the appended path
    char *path;
    bool is_opened;
    void *jar;
    struct PathEntry *_Atomic next;
} PathEntry;

static PathEntry *_Atomic entries; // it grows at the end while it is read
static _Atomic bool is_appended;
static Mutex entries_lock; // taken by safe threads only

// The JDK's libzip.
static struct {
    void *(*open)(const char *path, char **message);
    void *(*find)(void *jar, const char *name, int32_t *size, int32_t *name_length);
    uint8_t (*read)(void *jar, void *entry, uint8_t *buffer, char *name);
} zip;

static void add_entry(const Symbol *module, char *path) {
    PathEntry *entry = MEMORY_NEW(MEMORY_RUNTIME, PathEntry);
    entry->module = module;
    entry->path = path;
    PathEntry *_Atomic *link = &entries;
    for (PathEntry *taken = NULL; !atomic_compare_exchange_strong(link, &taken, entry); taken = NULL)
        link = &taken->next;
    if (!module) is_appended = true;
}

void boot_path_append(const char *path) { add_entry(NULL, memory_duplicate_string(MEMORY_RUNTIME, path)); }
bool boot_path_is_appended(void) { return is_appended; }

static void add_entries(const Symbol *module, const char *paths) {
    while (*paths) {
        size_t length = strcspn(paths, ":");
        if (length) add_entry(module, memory_format(MEMORY_RUNTIME, "%.*s", (int)length, paths));
        paths += length + (paths[length] == ':');
    }
}

static const char *check_version(void) {
    enum { MAJOR_VERSION_OFFSET = 6, RELEASE_TO_VERSION = VERSION_JAVA_1 - 1 };
    ClassBytes object = boot_image_find(java_base->name, SYMBOL("java/lang/Object"));
    if (object.length < MAJOR_VERSION_OFFSET + 2)
        return memory_format(MEMORY_RUNTIME, "The class library in %s has no java.lang.Object",
                             loading_options.java_home);
    int version = read_u2(object.bytes + MAJOR_VERSION_OFFSET);
    if (object.is_allocated) memory_free(MEMORY_CLASS_FILES, (void *)object.bytes);
    if (version == VERSION_NEWEST) return NULL;
    return memory_format(MEMORY_RUNTIME, "The class library in %s is that of JDK %d; Bromo needs JDK %d",
                         loading_options.java_home, version - RELEASE_TO_VERSION, VERSION_NEWEST - RELEASE_TO_VERSION);
}

const char *boot_path_initialize(void) {
    for (size_t i = 0; i < loading_options.patch_count; i++) {
        const char *patch = loading_options.patches[i], *equals = strchr(patch, '=');
        if (equals && equals - patch <= SYMBOL_MAXIMUM_LENGTH)
            add_entries(symbol_intern(patch, (size_t)(equals - patch)), equals + 1);
    }
    if (loading_options.boot_class_path_append) add_entries(NULL, loading_options.boot_class_path_append);
    java_base->location = "jrt:/java.base";
    const char *problem = boot_image_open(loading_options.java_home);
    return problem ? problem : check_version();
}

static void *open_jar(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    if (!zip.open) {
        void *library = os_library_open(loading_options.java_home, "lib/libzip.so");
        if (!library) memory_give_up("it cannot read %s: %s", path, dlerror());
        zip.open = dlsym(library, "ZIP_Open");
        zip.find = dlsym(library, "ZIP_FindEntry");
        zip.read = dlsym(library, "ZIP_ReadEntry");
        CHECK(zip.open && zip.find && zip.read);
    }
    char *message = NULL;
    errno = 0;
    void *jar = FALLIBLE(zip.open(path, &message), NULL);
    if (!jar && errno == ENOMEM) memory_give_up("the system refused memory to read %s", path);
    return jar;
}

static ClassBytes keep_if_read(uint8_t *bytes, size_t length, bool was_read) {
    if (was_read) return (ClassBytes){.bytes = bytes, .length = length, .is_allocated = true};
    memory_free(MEMORY_CLASS_FILES, bytes);
    return (ClassBytes){0};
}

static ClassBytes read_from_jar(void *jar, const Symbol *name) {
    SCOPED_TEXT(path);
    text_format(&path, "%s.class", name->text);
    int32_t size, name_length;
    void *entry = zip.find(jar, path.bytes, &size, &name_length);
    if (!entry || size < 0) return (ClassBytes){0};
    while (path.length < (size_t)name_length) text_append_char(&path, '/'); // reading copies the entry's name here
    uint8_t *bytes = memory_allocate(MEMORY_CLASS_FILES, (size_t)size + 1);
    return keep_if_read(bytes, (size_t)size, zip.read(jar, entry, bytes, path.bytes));
}

ClassBytes class_bytes_from_file(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return (ClassBytes){0};
    struct stat status = {0};
    // A refusal of memory must not pass for a missing class, or a later one of that name would be taken.
    bool fits = fstat(file, &status) == 0 && status.st_size <= INT32_MAX;
    uint8_t *bytes = fits ? memory_allocate(MEMORY_CLASS_FILES, (size_t)status.st_size + 1) : NULL;
    bool was_read = bytes && read(file, bytes, (size_t)status.st_size) == status.st_size;
    close(file);
    return keep_if_read(bytes, (size_t)status.st_size, was_read);
}

static ClassBytes read_from_directory(const char *directory, const Symbol *name) {
    SCOPED_TEXT(path);
    text_format(&path, "%s/%s.class", directory, name->text);
    return class_bytes_from_file(path.bytes);
}

static ClassBytes read_from_entry(Thread *thread, PathEntry *entry, const Symbol *name) {
    SAFE_REGION(thread);
    mutex_lock(&entries_lock);
    if (!entry->is_opened) entry->jar = open_jar(entry->path);
    entry->is_opened = true;
    mutex_unlock(&entries_lock);
    return entry->jar ? read_from_jar(entry->jar, name) : read_from_directory(entry->path, name);
}

ClassBytes boot_path_find(Thread *thread, const Symbol *name, const char **source) {
    bool has_all_packages = __atomic_load_n(&java_base->object, __ATOMIC_ACQUIRE);
    const Package *package = loader_find_package(boot_loader, package_name_of(symbol_utf8(name)));
    const Module *module = package ? package->module : has_all_packages ? boot_loader->unnamed_module : java_base;
    for (PathEntry *entry = entries; entry; entry = entry->next) {
        if (entry->module != module->name) continue;
        ClassBytes found = read_from_entry(thread, entry, name);
        *source = entry->path;
        if (found.bytes) return found;
    }
    *source = module->location;
    return module->name ? boot_image_find(module->name, name) : (ClassBytes){0};
}
