#include "base/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/flags.h"
#include "base/log.h"
#include "base/memory.h"

enum { DEFAULT_FILE_COUNT = 5, MOST_FILES = 1000, DEFAULT_FILE_SIZE = 20 * MEGABYTE };

void log_expand_path(Text *path, const char *pattern) {
    for (; *pattern; pattern++) {
        char field = *pattern == '%' && (pattern[1] == 'p' || pattern[1] == 't') ? *++pattern : '\0';
        if (field == 'p')
            text_format(path, "%d", getpid());
        else if (field == 't')
            text_append_time(path, "%Y-%m-%d_%H-%M-%S", localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
        else
            text_append_char(path, *pattern);
    }
}

static void old_file_path(Text *path, const LogFile *file, unsigned index) {
    text_format(path, "%s.%0*u", file->path, snprintf(NULL, 0, "%" PRIu64, file->file_count - 1), index);
}

static void set_file_aside(LogFile *file) {
    SCOPED_TEXT(path);
    old_file_path(&path, file, file->next);
    rename(file->path, path.bytes);
    file->next = (file->next + 1) % (unsigned)file->file_count;
    file->written = 0;
}

static int create_log_file(const char *path) {
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
}

static bool parse_file_options(LogFile *file, char *options, Text *complaint) {
    if (!*options) return true;
    for (char *value; (value = strsep(&options, ","));) {
        const char *name = strsep(&value, "=");
        if (!value || !list_contains("filecount,filesize,foldmultilines", name))
            return text_refuse(complaint, "Invalid option '%s' for log output.", name);
        if (strcmp(name, "filesize") == 0 && !parse_size(value, &file->file_size))
            return text_refuse(complaint, "Invalid option: filesize must be a number of bytes, not '%s'.", value);
        if (strcmp(name, "filecount") == 0 && (!parse_size(value, &file->file_count) || file->file_count > MOST_FILES))
            return text_refuse(complaint, "Invalid option: filecount must be in range [0, %d]", MOST_FILES);
    }
    return true;
}

// The first old file that is missing, or else the oldest.
static unsigned first_to_replace(const LogFile *file) {
    unsigned choice = 0;
    int64_t oldest = INT64_MAX;
    for (unsigned index = 0; index < file->file_count; index++) {
        SCOPED_TEXT(path);
        struct stat status;
        old_file_path(&path, file, index);
        if (stat(path.bytes, &status) != 0) return index;
        int64_t modified = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
        if (modified < oldest) oldest = modified, choice = index;
    }
    return choice;
}

bool log_file_open(LogFile *file, const char *name, char *options, Text *complaint) {
    SCOPED_TEXT(path);
    log_expand_path(&path, name);
    if (!path.length) return text_refuse(complaint, "The log file has no name.");
    *file = (LogFile){.path = path.bytes, .file_count = DEFAULT_FILE_COUNT, .file_size = DEFAULT_FILE_SIZE};
    if (!parse_file_options(file, options, complaint)) return false;

    struct stat status;
    bool exists = lstat(path.bytes, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) file->file_count = 0;
    file->next = first_to_replace(file);
    if (exists && file->file_count) set_file_aside(file);
    file->descriptor = create_log_file(path.bytes);
    if (file->descriptor < 0)
        return text_refuse(complaint, "Error opening log file '%s': %s", path.bytes, strerror(errno));
    file->path = memory_duplicate_string(MEMORY_OTHER, path.bytes);
    return true;
}

// If no new file can be made, the old one goes on.
void log_file_write(LogFile *file, const Text *line) {
    text_write(line, file->descriptor);
    file->written += line->length;
    if (!file->file_count || !file->file_size || file->written < file->file_size) return;
    set_file_aside(file);
    int descriptor = create_log_file(file->path);
    if (descriptor < 0) return;
    close(file->descriptor);
    file->descriptor = descriptor;
}

void log_file_close(LogFile *file) {
    close(file->descriptor);
    memory_free(MEMORY_OTHER, file->path);
}
