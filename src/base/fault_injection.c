// A site is a line of text: the kind, and the return addresses nearest to the request as offsets in the library, which
// addr2line reads. So a file of sites belongs to one build. Nothing here allocates through the VM.
#include "base/fault_injection.h"

#include "base/flags.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEEPEST_SITE = 8, LONGEST_LINE = 16 + 10 * DEEPEST_SITE, SITE_CAPACITY = 1 << 18 };

static const struct {
    char word[12];
    unsigned depth;
} KINDS[] = {
#define X(name, word, depth) [FAULT_##name] = {word, depth},
    FAULT_KINDS(X)
#undef X
};

// The linker's names for the bounds of this library's code.
extern __attribute__((visibility("hidden"))) const char image_start[] __asm__("__ehdr_start"), code_end[] __asm__(
                                                                                                   "__etext");

_Atomic bool fault_injection_is_armed;

static _Atomic int64_t request_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t *failed_sites; // an open-addressed set of the hashes of their lines
static size_t failed_count;
static int site_file = -1;

// False if it has failed before.
static bool add_site(const char *line) {
    uint64_t hash = 1;
    for (; *line; line++) hash = (hash ^ (uint8_t)*line) * UINT64_C(0x100000001b3);
    hash |= 1;
    pthread_mutex_lock(&lock);
    size_t index = hash >> 32;
    while (failed_sites[index %= SITE_CAPACITY] && failed_sites[index] != hash) index++;
    bool is_new = !failed_sites[index] && failed_count < SITE_CAPACITY / 2;
    if (is_new) failed_sites[index] = hash;
    failed_count += is_new;
    pthread_mutex_unlock(&lock);
    return is_new;
}

// Generated code and other libraries may keep no frame pointer, so the walk ends at them.
static size_t describe_site(char line[LONGEST_LINE], FaultKind kind, const uintptr_t *frame) {
    char *end = stpcpy(line, KINDS[kind].word);
    for (unsigned depth = 0; depth < KINDS[kind].depth; depth++, frame = (const uintptr_t *)frame[0]) {
        uintptr_t offset = frame[1] - (uintptr_t)image_start;
        if (offset >= (uintptr_t)code_end - (uintptr_t)image_start) break;
        *end++ = ' ';
        for (int shift = 20; shift >= 0; shift -= 4) *end++ = "0123456789abcdef"[offset >> shift & 15];
    }
    return (size_t)(stpcpy(end, "\n") - line);
}

__attribute__((noinline)) bool fault_decide(FaultKind kind) {
    int64_t number = ++request_count;
    if (number < flags.FailAllocation || (site_file < 0 && number > flags.FailAllocation)) return false;
    char line[LONGEST_LINE];
    size_t length = describe_site(line, kind, __builtin_frame_address(0));
    if (site_file >= 0 && (!add_site(line) || write(site_file, line, length) < 0)) return false;
    fprintf(stderr, "Failing allocation %ld: %s", number, line);
    return true;
}

static bool read_sites(const char *path) {
    failed_sites =
        mmap(NULL, SITE_CAPACITY * sizeof *failed_sites, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FILE *file = failed_sites == MAP_FAILED ? NULL : fopen(path, "a+e");
    if (!file) return false;
    for (char line[LONGEST_LINE]; fgets(line, sizeof line, file);) add_site(line);
    site_file = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    fclose(file);
    return site_file >= 0;
}

static bool is_wanted(void) { return flags.FailAllocation || site_file >= 0; }

bool fault_injection_initialize(void) {
    if (flags.FailAllocationSites && !read_sites(flags.FailAllocationSites)) return false;
    if (is_wanted() && !flags.FailAllocationAfter) fault_injection_is_armed = true;
    return true;
}

void fault_injection_note_initialization(const char *class_name) {
    if (is_wanted() && strcmp(class_name, flags.FailAllocationAfter) == 0) fault_injection_is_armed = true;
}
