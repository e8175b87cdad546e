// For fuzzers whose inputs name files. An input runs in an empty folder of the fuzzer's own, and cannot lead out of it.
#pragma once

#include "base/memory.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *scratch_path;
static DIR *scratch;
static int first_folder;

static inline void scratch_remove_files(DIR *folder) {
    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_type != DT_DIR) unlinkat(dirfd(folder), entry->d_name, 0);
}

static inline void scratch_destroy(void) { rmdir(scratch_path); }

static inline void scratch_create(void) {
    scratch_path = memory_format(MEMORY_OTHER, "%s/bromo-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    first_folder = open(".", O_PATH);
    CHECK(first_folder >= 0 && mkdtemp(scratch_path) && (scratch = opendir(scratch_path)));
    atexit(scratch_destroy);
}

// libFuzzer's own paths may be relative, so the working folder goes back in between.
static inline void scratch_enter(void) { CHECK(fchdir(dirfd(scratch)) == 0); }
static inline void scratch_leave(void) {
    scratch_remove_files(scratch);
    CHECK(fchdir(first_folder) == 0);
}

// A copy, to be freed, in which a slash stays only after a letter. So no path in it starts at the root or at "..", and
// one with a slash starts at a subfolder, of which there is none.
static inline char *confined_copy(const void *bytes, size_t size, size_t padding) {
    char *copy = memcpy(calloc(size + padding, 1), bytes, size);
    for (size_t index = 0; index < size; index++)
        if (copy[index] == '/' && !(index && isalpha((unsigned char)copy[index - 1]))) copy[index] = '_';
    return copy;
}

// Has libFuzzer discard what the code under test prints.
static inline void discard_output(int *count, char ***arguments) {
    static char **longer;
    longer = memcpy(calloc((size_t)*count + 2, sizeof *longer), *arguments, (size_t)*count * sizeof *longer);
    longer[(*count)++] = "-close_fd_mask=3";
    *arguments = longer;
}
