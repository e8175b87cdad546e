#include "diag/dump_file.h"

#include "base/fault_injection.h"
#include "base/memory.h"
#include "os/library.h"
#include "os/sync.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

// From the system's zlib.
typedef struct Gzip {
    void *(*open)(int descriptor, const char *mode);
    int (*write)(void *stream, const void *bytes, unsigned size);
    int (*close)(void *stream);
    void *stream;
} Gzip;

struct DumpFile {
    int descriptor;
    _Atomic int error;
    Gzip gzip;
    pthread_t writer;
    bool has_writer; // if the system refuses a thread, the caller writes
    Mutex lock;
    ConditionVariable changed;
    bool is_closing;
    unsigned filling;    // the caller's buffer
    size_t waiting_size; // in the other one
    uint8_t buffers[2][DUMP_BUFFER_SIZE];
};

static void write_out(DumpFile *file, const uint8_t *bytes, size_t size) {
    while (size && !file->error) {
        errno = EIO;
        ssize_t count = file->gzip.stream ? file->gzip.write(file->gzip.stream, bytes, (unsigned)size)
                                          : write(file->descriptor, bytes, size);
        if (count > 0)
            bytes += count, size -= (size_t)count;
        else if (errno != EINTR)
            file->error = errno;
    }
}

static void *run_writer(void *argument) {
    DumpFile *file = argument;
    mutex_lock(&file->lock);
    while (file->waiting_size || !file->is_closing) {
        if (!file->waiting_size) {
            condition_wait(&file->changed, &file->lock);
            continue;
        }
        mutex_unlock(&file->lock);
        write_out(file, file->buffers[!file->filling], file->waiting_size);
        mutex_lock(&file->lock);
        file->waiting_size = 0;
        condition_broadcast(&file->changed);
    }
    mutex_unlock(&file->lock);
    return NULL;
}

static bool find_gzip(Gzip *gzip) {
    void *library = os_library_load("libz.so.1");
    if (library) *gzip = (Gzip){dlsym(library, "gzdopen"), dlsym(library, "gzwrite"), dlsym(library, "gzclose"), NULL};
    errno = ELIBACC;
    return gzip->open && gzip->write && gzip->close;
}

DumpFile *dump_file_create(const char *path, bool overwrites, int gzip_level) {
    Gzip gzip = {0};
    if (gzip_level && !find_gzip(&gzip)) return NULL;
    // A file that is replaced must not pass on its permissions.
    struct stat status;
    if (overwrites && lstat(path, &status) == 0 && S_ISREG(status.st_mode)) unlink(path);
    DumpFile *file = memory_try_allocate(MEMORY_OTHER, sizeof *file);
    int descriptor = file ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (descriptor < 0) {
        memory_free(MEMORY_OTHER, file);
        return NULL;
    }
    __builtin_memset(file, 0, offsetof(DumpFile, buffers));
    file->descriptor = descriptor;
    file->gzip = gzip;
    if (gzip_level) {
        int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
        const char mode[] = {'w', (char)('0' + gzip_level), 0};
        file->gzip.stream = FALLIBLE(gzip.open(copy, mode), NULL);
        if (!file->gzip.stream) close(copy), file->error = ENOMEM;
    }
    file->has_writer = !fault_strikes(FAULT_THREAD) && pthread_create(&file->writer, NULL, run_writer, file) == 0;
    return file;
}

uint8_t *dump_file_exchange(DumpFile *file, size_t size) {
    if (!file->has_writer) {
        write_out(file, file->buffers[0], size);
        return file->buffers[0];
    }
    mutex_lock(&file->lock);
    while (file->waiting_size) condition_wait(&file->changed, &file->lock);
    file->waiting_size = size;
    file->filling = !file->filling;
    condition_broadcast(&file->changed);
    mutex_unlock(&file->lock);
    return file->buffers[file->filling];
}

bool dump_file_has_failed(const DumpFile *file) { return atomic_load_explicit(&file->error, memory_order_relaxed); }

int64_t dump_file_close(DumpFile *file) {
    mutex_lock(&file->lock);
    file->is_closing = true;
    condition_broadcast(&file->changed);
    mutex_unlock(&file->lock);
    if (file->has_writer) pthread_join(file->writer, NULL);
    int error = file->error;
    errno = EIO;
    if (file->gzip.stream && file->gzip.close(file->gzip.stream) != 0 && !error) error = errno;
    int64_t size = lseek(file->descriptor, 0, SEEK_END);
    if (close(file->descriptor) != 0 && !error) error = errno;
    memory_free(MEMORY_OTHER, file);
    errno = error;
    return error ? -1 : size;
}
