#include "store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/fault_injection.h"
#include "base/flags.h"
#include "base/log.h"
#include "base/vector.h"

// A layer's modification time says when it was last used, to within this, which spares most runs a write.
enum { USE_RESOLUTION_SECONDS = 3600 };

// The XDG specification says to ignore a relative path.
void folder_locate(Text *path) {
    const char *caches = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (flags.WarmCacheDirectory)
        text_append(path, flags.WarmCacheDirectory);
    else if (caches && *caches == '/')
        text_format(path, "%s/bromo", caches);
    else if (home && *home == '/')
        text_format(path, "%s/.cache/bromo", home);
}

static bool is_private(int file, struct stat *status) {
    return fstat(file, status) == 0 && (status->st_uid == geteuid() || status->st_uid == 0) &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

// A failure shows when the folder is opened.
static void create_with_parents(const char *path) {
    SCOPED_TEXT(prefix);
    for (const char *next = path; *next;) {
        text_append_char(&prefix, *next++);
        if (*next == '/' || !*next) mkdir(prefix.bytes, S_IRWXU);
    }
}

int folder_open(const char *path, bool create) {
    if (create && access(path, F_OK) != 0) create_with_parents(path);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        LOG(CACHE, INFO, "Cannot open %s: %s", path, strerror(errno));
        return -1;
    }
    struct stat status;
    if (is_private(folder, &status)) return folder;
    LOG(CACHE, INFO, "Not using %s: another user can write to it", path);
    close(folder);
    return -1;
}

int folder_open_layer(int folder, const char *name) {
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) return -1;
    struct stat status;
    if (!is_private(file, &status)) {
        LOG(CACHE, INFO, "Not using %s: another user can write to it", name);
        close(file);
        return -1;
    }
    if (!flags.WarmCacheReadOnly && time(NULL) - status.st_mtime > USE_RESOLUTION_SECONDS) futimens(file, NULL);
    return file;
}

typedef struct StoredFile {
    char *name;
    size_t size;
    struct timespec used;
} StoredFile;

static int most_recent_first(const void *left, const void *right) {
    struct timespec a = ((const StoredFile *)left)->used, b = ((const StoredFile *)right)->used;
    return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec) - (a.tv_sec > b.tv_sec)
                                : (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

static bool is_layer_name(const char *name) {
    const char *suffix = strrchr(name, '.');
    return suffix && strcmp(suffix, LAYER_SUFFIX) == 0;
}

// What a killed writer left behind has the same ending, and goes the same way.
void folder_trim(int folder, size_t limit) {
    struct dirent **entries;
    int count = FALLIBLE(scandirat(folder, ".", &entries, NULL, NULL), -1);
    VECTOR(StoredFile) files = {.category = MEMORY_WARM_CACHE};
    for (int index = 0; index < count; index++) {
        char *name = entries[index]->d_name;
        struct stat status;
        if (is_layer_name(name) && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            VECTOR_PUSH(&files, ((StoredFile){name, (size_t)status.st_size, status.st_mtim}));
    }
    if (files.count) qsort(files.items, files.count, sizeof(StoredFile), most_recent_first);
    size_t total = 0;
    VECTOR_FOR_EACH (file, &files) {
        total += file->size;
        if (total > limit || !limit) unlinkat(folder, file->name, 0);
    }
    VECTOR_FREE(&files);
    for (int index = 0; index < count; index++) free(entries[index]);
    if (count >= 0) free((void *)entries);
}
