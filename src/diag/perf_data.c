// Nothing counts into the file: each sample lays out the whole of it from the VM's statistics, always with the same
// entries in the same places. It is written outside the running state, so a slow disk cannot hold up a safepoint.
#include "diag/perf_data.h"

#include "base/fault_injection.h"
#include "base/flags.h"
#include "base/statistics.h"
#include "diag/identity.h"
#include "os/clock.h"
#include "os/mapping.h"
#include "runtime/safepoint.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_PREFIX "/tmp/hsperfdata_"

typedef struct Header {
    uint8_t magic[4];
    uint8_t is_little_endian, major_version, minor_version, is_accessible;
    int32_t used, overflow;
    int64_t modified;
    int32_t first_entry, entry_count;
} Header;

typedef enum __attribute__((packed)) Unit {
    UNIT_NONE = 1,
    UNIT_BYTES,
    UNIT_TICKS,
    UNIT_EVENTS,
    UNIT_STRING,
    UNIT_HERTZ
} Unit;
enum { SUPPORTED = 1, VARIABLE = 3, CAUSE_SIZE = 80, CAPABILITY_COUNT = 64 };

// The name and the value follow.
typedef struct Entry {
    int32_t size, name_offset, vector_length;
    char type;
    uint8_t flags;
    Unit unit;
    uint8_t variability;
    int32_t value_offset;
} Entry;

static Mutex lock; // a crash takes it too, so its holder makes only system calls
static bool is_finished;
static const char *path;
static _Atomic pid_t owner; // a child that native code has forked must leave the file alone
static int file = -1;
static Text written;

// The layout.

static void pad(Text *image, size_t length) {
    while (image->length < length) text_append_char(image, '\0');
}

static void add_entry(Text *image, const char *name, Unit unit, const void *value, size_t size, size_t room) {
    size_t start = image->length, value_offset = align_up(sizeof(Entry) + strlen(name) + 1, sizeof(int64_t));
    Entry entry = {.size = (int32_t)align_up(value_offset + room, sizeof(int64_t)),
                   .name_offset = sizeof entry,
                   .vector_length = unit == UNIT_STRING ? (int32_t)room : 0,
                   .type = unit == UNIT_STRING ? 'B' : 'J',
                   .flags = strncmp(name, "java.", 5) == 0 ? SUPPORTED : 0,
                   .unit = unit,
                   .variability = VARIABLE,
                   .value_offset = (int32_t)value_offset};
    text_append_bytes(image, &entry, sizeof entry);
    text_append(image, name);
    pad(image, start + value_offset);
    text_append_bytes(image, value, size);
    pad(image, start + (size_t)entry.size);
    ((Header *)image->bytes)->entry_count++;
    ((Header *)image->bytes)->used = (int32_t)image->length;
}

static PRINTF_LIKE(4, 5) void add_number(Text *image, Unit unit, uint64_t value, const char *format, ...) {
    SCOPED_TEXT(name);
    TEXT_FORMAT_ARGUMENTS(&name, format);
    add_entry(image, name.bytes, unit, &value, sizeof value, sizeof value);
}

static void add_constant(Text *image, const char *name, const char *value) {
    add_entry(image, name, UNIT_STRING, value, strlen(value), strlen(value) + 1);
}

static void add_cause(Text *image, const char *name, const char *cause) {
    add_entry(image, name, UNIT_STRING, cause, MINIMUM(strlen(cause), CAUSE_SIZE - 1u), CAUSE_SIZE);
}

static void add_space(Text *image, const char *name, Usage usage) {
    add_number(image, UNIT_BYTES, usage.used, "sun.gc.%s.used", name);
    add_number(image, UNIT_BYTES, usage.committed, "sun.gc.%s.capacity", name);
    if (usage.maximum) add_number(image, UNIT_BYTES, usage.maximum, "sun.gc.%s.maxCapacity", name);
}

static void add_identity(Text *image) {
    SCOPED_TEXT(options);
    SCOPED_TEXT(capabilities);
    identity_append_options(&options);
    text_format(&capabilities, "%d%0*d", !flags.DisableAttachMechanism, CAPABILITY_COUNT - 1, 0);
    add_constant(image, "sun.rt.javaCommand", vm_identity.command ? vm_identity.command : "");
    add_constant(image, "sun.rt.jvmCapabilities", capabilities.bytes);
    add_constant(image, "java.rt.vmArgs", text_string(&options));
    add_constant(image, "java.rt.vmFlags", "");
    add_constant(image, "java.property.java.vm.name", vm_identity.name);
    add_constant(image, "java.property.java.vm.version", vm_identity.version);
    add_constant(image, "java.property.java.vm.info", vm_identity.mode);
    add_number(image, UNIT_HERTZ, NANOSECONDS_PER_SECOND, "sun.os.hrt.frequency");
    add_number(image, UNIT_NONE, (uint64_t)statistics_start_milliseconds(), "sun.rt.createVmBeginTime");
}

// The tools know two survivor spaces. Here there is one, so the first is empty.
static void add_heap(Text *image) {
    Usage eden = statistics_measure(POOL_EDEN), survivors = statistics_measure(POOL_SURVIVOR),
          old = statistics_measure(POOL_OLD);
    add_space(image, "generation.0", (Usage){eden.used + survivors.used, eden.committed + survivors.committed, 0});
    add_space(image, "generation.0.space.0", eden);
    add_space(image, "generation.0.space.1", (Usage){0});
    add_space(image, "generation.0.space.2", survivors);
    add_space(image, "generation.1", old);
    add_space(image, "generation.1.space.0", old);
    add_space(image, "metaspace", statistics_measure(POOL_METASPACE));
    add_space(image, "compressedclassspace", statistics_measure(POOL_CLASS_SPACE));
    for (Collector each = 0; each < COLLECTOR_COUNT; each++) {
        if (!statistics.names->beans[each].name) continue;
        add_number(image, UNIT_EVENTS, statistics.last[each].number, "sun.gc.collector.%u.invocations", each);
        add_number(image, UNIT_TICKS, (uint64_t)statistics.collection_nanoseconds[each], "sun.gc.collector.%u.time",
                   each);
    }
    const char *last = statistics.recent[(statistics.collections - 1) % RECENT_COLLECTIONS].cause;
    add_cause(image, "sun.gc.lastCause", last ? last : "No GC");
    add_cause(image, "sun.gc.cause", "No GC"); // no sample is taken during one
    add_number(image, UNIT_NONE, (uint64_t)flags.MaxTenuringThreshold, "sun.gc.policy.maxTenuringThreshold");
}

static void lay_out(Text *image) {
    Header header = {{0xca, 0xfe, 0xc0, 0xc0}, true, 2, 0, true, .first_entry = sizeof header};
    text_append_bytes(image, &header, sizeof header);
    add_identity(image);
    add_heap(image);
    add_number(image, UNIT_EVENTS, statistics.classes_loaded, "java.cls.loadedClasses");
    add_number(image, UNIT_EVENTS, statistics.classes_unloaded, "java.cls.unloadedClasses");
    add_number(image, UNIT_EVENTS, 0, "java.cls.sharedLoadedClasses"); // there is no CDS archive
    add_number(image, UNIT_EVENTS, 0, "java.cls.sharedUnloadedClasses");
    add_number(image, UNIT_TICKS, (uint64_t)statistics.compile_nanoseconds, "java.ci.totalTime");
    add_number(image, UNIT_EVENTS, statistics.threads_started, "java.threads.started");
    add_number(image, UNIT_NONE, statistics.threads_alive, "java.threads.live");
    add_number(image, UNIT_NONE, statistics.threads_peak, "java.threads.livePeak");
    pad(image, align_up(image->length, OS_PAGE_SIZE)); // readers demand whole pages
}

// The file. A VM keeps its own locked, since containers that share /tmp may have processes with the same number.

static void remove_if_unlocked(int folder, const char *name) {
    int old = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (old < 0) return;
    if (flock(old, LOCK_EX | LOCK_NB) == 0) unlinkat(folder, name, 0);
    close(old);
}

// Those of VMs that were killed.
static void remove_stale_files(DIR *folder) {
    for (const struct dirent *entry; (entry = readdir(folder));) {
        SCOPED_TEXT(process);
        text_format(&process, "/proc/%s", entry->d_name);
        if (!entry->d_name[strspn(entry->d_name, "0123456789")] && access(process.bytes, F_OK) != 0)
            remove_if_unlocked(dirfd(folder), entry->d_name);
    }
}

// Anybody can make things in /tmp, so the folder must be this user's alone.
static DIR *open_own_folder(const char *name) {
    mkdir(name, 0755);
    int folder = open(name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (folder < 0) return NULL;
    bool is_own = fstat(folder, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
    DIR *entries = is_own ? FALLIBLE(fdopendir(folder), NULL) : NULL;
    if (!entries) close(folder);
    return entries;
}

static bool create_file(void) {
    struct passwd record, *user;
    char strings[4096], name[16];
    if (FALLIBLE(getpwuid_r(geteuid(), &record, strings, sizeof strings, &user), ENOMEM) || !user) return false;
    SCOPED_TEXT(folder_name);
    text_format(&folder_name, FOLDER_PREFIX "%s", user->pw_name);
    DIR *folder = open_own_folder(folder_name.bytes);
    if (!folder) return false;
    snprintf(name, sizeof name, "%d", getpid());
    remove_stale_files(folder);
    remove_if_unlocked(dirfd(folder), name);
    char *own_path = memory_format(MEMORY_OTHER, "%s/%s", folder_name.bytes, name);
    atexit(perf_data_finish);
    at_quick_exit(perf_data_finish);
    owner = getpid();
    mutex_lock(&lock);
    if (!is_finished) file = openat(dirfd(folder), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0) path = own_path, flock(file, LOCK_EX | LOCK_NB);
    mutex_unlock(&lock);
    if (file < 0) memory_free(MEMORY_OTHER, own_path);
    closedir(folder);
    return file >= 0;
}

bool perf_data_sample(Thread *thread) {
    if (!flags.UsePerfData || flags.PerfDisableSharedMem) return false;
    SCOPED_TEXT(image);
    lay_out(&image);
    if (written.length == image.length && memcmp(written.bytes, image.bytes, image.length) == 0) return true;
    SAFE_REGION(thread);
    if (file < 0 && !create_file()) return false;
    text_truncate(&written, 0);
    if (pwrite(file, image.bytes, image.length, 0) == (ssize_t)image.length)
        text_append_bytes(&written, image.bytes, image.length);
    return true;
}

void perf_data_finish(void) {
    if (owner && owner != getpid()) return;
    mutex_lock(&lock);
    is_finished = true;
    if (path) unlink(path);
    path = NULL;
    mutex_unlock(&lock);
}

const void *perf_data_map(int process, size_t *size) {
    SCOPED_TEXT(pattern);
    text_format(&pattern, "/proc/%d/root" FOLDER_PREFIX "*/%d", process, process);
    glob_t found;
    const void *mapping = MAP_FAILED;
    if (FALLIBLE(glob(pattern.bytes, 0, NULL, &found), GLOB_NOSPACE)) return NULL;
    for (size_t index = 0; index < found.gl_pathc && mapping == MAP_FAILED; index++) {
        int other = open(found.gl_pathv[index], O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        struct stat status;
        if (other < 0) continue;
        if (fstat(other, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= INT32_MAX &&
            !fault_strikes(FAULT_MAPPING))
            mapping = mmap(NULL, *size = (size_t)status.st_size, PROT_READ, MAP_SHARED, other, 0);
        close(other);
    }
    globfree(&found);
    return mapping == MAP_FAILED ? NULL : mapping;
}
