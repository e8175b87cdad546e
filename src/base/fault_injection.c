// A site is a line of text: the kind, and the return addresses nearest to the request as offsets in the library, which
// addr2line reads. So a file of sites belongs to one build. Nothing here allocates through the VM.
//
// The flags ask for failures that the program sees. A rehearsal, which the environment asks for, is one that it does
// not see: a failure that ends the VM happens in a fork of the process, and an attempt that fails is made again.
#include "base/fault_injection.h"

#include "base/flags.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEEPEST_SITE = 8, LONGEST_LINE = 16 + 10 * DEEPEST_SITE, SITE_CAPACITY = 1 << 18, SECONDS_TO_END = 20 };

static const struct {
    char word[12];
    unsigned depth;
    enum { ENDS, IS_RETRIED, IS_HANDLED } effect;
} KINDS[] = {
#define X(name, word, depth, effect) [FAULT_##name] = {word, depth, effect},
    FAULT_KINDS(X)
#undef X
};

// The linker's names for the bounds of this library's code.
extern __attribute__((visibility("hidden"))) const char image_start[] __asm__("__ehdr_start");
extern __attribute__((visibility("hidden"))) const char code_end[] __asm__("__etext");

typedef struct SiteFile {
    _Atomic uint64_t *hashes; // an open-addressed set of its lines; null if there is no file
    _Atomic size_t count;
    int descriptor;
} SiteFile;

_Atomic bool fault_injection_is_armed;

static SiteFile failed, rehearsed;
static _Atomic bool flags_apply;
static _Atomic int64_t request_count;
static _Thread_local bool owes_retry;

// A thread that was refused a buffer or a library call is spared for a while, or the next failure could replace a wrong
// error by a right one. The other kinds are not, since what follows them is often a second try.
enum { REQUESTS_SPARED = 100 };
static _Thread_local unsigned spared;

// False if it was there before.
static bool add_site(SiteFile *file, const char *line) {
    uint64_t hash = 1;
    for (; *line; line++) hash = (hash ^ (uint8_t)*line) * UINT64_C(0x100000001b3);
    hash |= 1;
    for (size_t index = hash >> 32; file->count < SITE_CAPACITY / 2; index++) {
        _Atomic uint64_t *slot = &file->hashes[index % SITE_CAPACITY];
        uint64_t found = *slot;
        if (!found && atomic_compare_exchange_strong(slot, &found, hash)) return ++file->count;
        if (found == hash) break;
    }
    return false;
}

static bool record_if_new(SiteFile *file, const char *line) {
    return add_site(file, line) && write(file->descriptor, line, strlen(line)) > 0;
}

static bool open_sites(SiteFile *sites, const char *path) {
    if (sites->hashes) return true;
    size_t size = SITE_CAPACITY * sizeof *sites->hashes;
    void *hashes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FILE *file = hashes == MAP_FAILED ? NULL : fopen(path, "a+e");
    if (!file) return false;
    sites->hashes = hashes;
    for (char line[LONGEST_LINE]; fgets(line, sizeof line, file);) add_site(sites, line);
    sites->descriptor = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    fclose(file);
    return sites->descriptor >= 0;
}

// Generated code and other libraries may keep no frame pointer, so the walk ends at them.
static void describe_site(char line[LONGEST_LINE], FaultKind kind, const uintptr_t *frame) {
    char *end = stpcpy(line, KINDS[kind].word);
    for (unsigned depth = 0; depth < KINDS[kind].depth; depth++, frame = (const uintptr_t *)frame[0]) {
        uintptr_t offset = frame[1] - (uintptr_t)image_start;
        if (offset >= (uintptr_t)code_end - (uintptr_t)image_start) break;
        *end++ = ' ';
        for (int shift = 20; shift >= 0; shift -= 4) *end++ = "0123456789abcdef"[offset >> shift & 15];
    }
    stpcpy(end, "\n");
}

// True in the fork, which must then end with the message and status 1. Any other end is noted in the file.
static bool rehearse_ending(const char *line) {
    static const char MESSAGE[] = "The Bromo VM cannot continue: ";
    int ends[2] = {-1, -1}, status = 0;
    pid_t child = pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 ? fork() : -1;
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        signal(SIGALRM, SIG_DFL);
        alarm(SECONDS_TO_END);
        dup2(ends[1], STDERR_FILENO);
        return true;
    }
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    char said[sizeof MESSAGE] = "";
    bool is_clear = read(ends[0], said, sizeof said - 1) > 0 && strcmp(said, MESSAGE) == 0;
    if (!is_clear || !WIFEXITED(status) || WEXITSTATUS(status) != 1)
        dprintf(rehearsed.descriptor, "wrong end (%s, wait status %d): %s", child < 0 ? "no fork" : "forked", status,
                line);
    close(ends[0]);
    close(ends[1]);
    return false;
}

static bool decide(FaultKind kind, const uintptr_t *frame) {
    char line[LONGEST_LINE];
    if (rehearsed.hashes) {
        describe_site(line, kind, frame);
        bool is_new = record_if_new(&rehearsed, line);
        if (KINDS[kind].effect == ENDS) return is_new && rehearse_ending(line);
        if (KINDS[kind].effect == IS_RETRIED) return owes_retry = is_new;
    }
    if (!flags_apply) return false;
    int64_t number = ++request_count;
    if (number < flags.FailAllocation || (!failed.hashes && number > flags.FailAllocation)) return false;
    if (spared) return spared--, false;
    describe_site(line, kind, frame);
    if (failed.hashes && !record_if_new(&failed, line)) return false;
    if (kind == FAULT_BUFFER || kind == FAULT_LIBRARY) spared = REQUESTS_SPARED;
    fprintf(stderr, "Failing allocation %ld: %s", number, line);
    return true;
}

__attribute__((noinline)) bool fault_decide(FaultKind kind) {
    int error = errno;
    bool strikes = decide(kind, __builtin_frame_address(0));
    errno = strikes ? ENOMEM : error;
    return strikes;
}

bool fault_asks_for_retry(void) {
    if (LIKELY(!owes_retry)) return false;
    owes_retry = false;
    return true;
}

const char *fault_injection_read_environment(void) {
    const char *path = secure_getenv("BROMO_REHEARSE_FAILURES");
    if (!path || !open_sites(&rehearsed, path)) return path;
    fault_injection_is_armed = true;
    return NULL;
}

static void apply_flags(void) {
    if (flags.FailAllocation || failed.hashes) fault_injection_is_armed = flags_apply = true;
}

const char *fault_injection_read_flags(void) {
    if (flags.FailAllocationSites && !open_sites(&failed, flags.FailAllocationSites)) return flags.FailAllocationSites;
    if (!flags.FailAllocationAfter) apply_flags();
    return NULL;
}

void fault_injection_note_initialization(const char *class_name) {
    if (strcmp(class_name, flags.FailAllocationAfter) == 0) apply_flags();
}
