#include "os/footprint.h"

#include "base/vector.h"
#include "os/limits.h"
#include "os/sync.h"
#include <sys/mman.h>

enum { KERNEL_BYTES_PER_THREAD = 28 * KILOBYTE }; // a stack of 16 KB, and the task

Footprint os_footprint(void) {
    SCOPED_TEXT(status);
    text_append_file(&status, "/proc/self/status");
    size_t swapped = listed_number(&status, "VmSwap:") * KILOBYTE;
    size_t own = listed_number(&status, "RssAnon:") * KILOBYTE, shared = listed_number(&status, "RssShmem:") * KILOBYTE;
    size_t in_kernel =
        listed_number(&status, "VmPTE:") * KILOBYTE + listed_number(&status, "Threads:") * KERNEL_BYTES_PER_THREAD;
    return (Footprint){listed_number(&status, "VmRSS:") * KILOBYTE, own + swapped + in_kernel, shared, swapped,
                       listed_number(&status, "RssFile:") * KILOBYTE};
}

typedef struct LastingFile {
    void *start;
    size_t size;
} LastingFile;

static Mutex lock;
static VECTOR(LastingFile) files;
static size_t dropped; // the most at one time
static size_t kept;    // of all files' pages, by the last drop

void os_note_lasting_file(const void *start, size_t size) {
    mutex_lock(&lock);
    VECTOR_PUSH(&files, (LastingFile){(void *)start, size});
    mutex_unlock(&lock);
}

void os_drop_lasting_files(void) {
    mutex_lock(&lock);
    Footprint before = os_footprint();
    VECTOR_FOR_EACH (file, &files) madvise(file->start, file->size, MADV_DONTNEED);
    Footprint after = os_footprint();
    if (before.resident && after.resident) {
        dropped = MAXIMUM(dropped, before.of_files - MINIMUM(before.of_files, after.of_files));
        kept = after.of_files;
    }
    mutex_unlock(&lock);
}

// Until the next drop, any page of a file that has come is taken for one that came back.
size_t os_dropped_size(const Footprint *now) {
    mutex_lock(&lock);
    size_t size = dropped - MINIMUM(dropped, now->of_files - MINIMUM(now->of_files, kept));
    mutex_unlock(&lock);
    return size;
}
