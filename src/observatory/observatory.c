#include "observatory/observatory.h"

#include "base/flags.h"
#include "base/log.h"
#include "base/statistics.h"
#include "diag/holders.h"
#include "diag/identity.h"
#include "observatory/aim.h"
#include "observatory/history.h"
#include "observatory/json.h"
#include "observatory/moments.h"
#include "observatory/page.h"
#include "runtime/safepoint.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static Text page_path;
static _Atomic bool is_written;
static pid_t observed_process;

// A long run must not end by finding that it has nowhere to write.
static const char *obstacle_to(const char *path) {
    if (!*path) return "it names no file";
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (!exists && errno != ENOENT) return strerror(errno);
    if (exists ? !S_ISREG(status.st_mode) : path[strlen(path) - 1] == '/') return "it is not a regular file";
    SCOPED_TEXT(folder);
    text_append(&folder, path);
    return access(dirname(folder.bytes), W_OK | X_OK) == 0 ? NULL : strerror(errno);
}

const char *observatory_prepare(void) {
    log_expand_path(&page_path, flags.Observe);
    const char *obstacle = obstacle_to(text_string(&page_path));
    if (obstacle) return memory_format(MEMORY_OTHER, "Cannot write -XX:Observe=%s: %s", flags.Observe, obstacle);
    if (flags.ObserveSteps) moments_start_stepping();
    collections_start();
    return NULL;
}

void observatory_start(Thread *thread) {
    static const RecorderHooks hooks = {
        .thread_ending = process_note_ending, .compiled = compilations_note, .deoptimized = compilations_note_trap};
    observing = &hooks;
    process_start_sampling(thread);
}

// The program's arguments and the VM's properties are left out, as they often hold secrets.
static void append_run(Text *json, bool has_ended) {
    const char *command = source_launcher_arguments() ?: vm_identity.command ?: program_invocation_short_name;
    json_put(json, "\"run\":{\"program\":");
    json_utf8(json, (Utf8){command, strcspn(command, " ")});
    json_put(json, "\"vm\":");
    json_string(json, vm_identity.name);
    json_put(json, "\"aim\":");
    json_string(json, flags.ObserveOnly);
    json_put(json, "\"time\":");
    json_time(json, os_monotonic_nanoseconds());
    json_put(json, "\"process\":%d,\"started\":%" PRId64 ",\"hasEnded\":%d,\"hasHistory\":%d,\"classes\":%" PRIu64,
             getpid(), statistics_start_milliseconds(), has_ended, flags.Observe != NULL,
             (uint64_t)statistics.classes_loaded);
    json_put(json, "\"mostSteps\":%" PRId64 ",\"mostRepeats\":%" PRId64 "}", flags.ObserveSteps, flags.ObserveRepeats);
}

// The header's fields are [first bit, bits].
static void append_object_model(Text *json) {
    json_put(json, "\"model\":{\"isNarrow\":%d,\"shift\":%u,\"lengthOffset\":%d", object_model.narrow_references,
             object_model.reference_shift, ARRAY_LENGTH_OFFSET);
    json_put(json, "\"class\":[%d,%d],\"hash\":[%d,%d],\"age\":[%d,%d],\"lock\":[0,%d]", HEADER_CLASS_SHIFT,
             64 - HEADER_CLASS_SHIFT, HEADER_HASH_SHIFT, __builtin_popcount(HEADER_HASH_MASK), HEADER_AGE_SHIFT,
             __builtin_popcount(HEADER_AGE_MASK), __builtin_popcount(HEADER_LOCK_MASK));
    json_put(json, "\"classBase\":%" PRIuPTR ",\"classShift\":%d", object_model.class_space_base,
             CLASS_ALIGNMENT_SHIFT);
    json_put(json, "\"locks\":{\"%d\":\"locked\",\"%d\":\"unlocked\",\"%d\":\"has a monitor\"}}", HEADER_FAST_LOCKED,
             HEADER_UNLOCKED, HEADER_INFLATED);
}

static void append_holders(Thread *thread, Text *json) {
    Holders holders = holders_find(thread);
    json_put(json, "\"holdersArePartial\":%d,\"holdings\":[", holders.is_partial);
    for (Held held = 0; held < HELD_COUNT; held++) {
        const Holding *holding = &holders.of[held];
        json_put(json, "{\"name\":\"%s\",\"bytes\":%zu,\"holders\":[", held_name(held), holding->bytes);
        for (const Holder *holder = holding->holders; holder < holding->holders + holding->count; holder++) {
            json_put(json, "[%zu", holder->bytes);
            json_string(json, text_string(&holder->path));
            text_append_char(json, ']');
        }
        text_append(json, "]}");
    }
    text_append_char(json, ']');
    holders_free(&holders);
}

// The process is measured before the page itself takes memory. Gives 0 or an errno value.
static int write_page(Thread *thread, const char *path, bool overwrites, bool has_ended) {
    SCOPED_TEXT(json);
    json_put(&json, "{");
    process_append(thread, &json);
    append_run(&json, has_ended);
    append_object_model(&json);
    collections_append(thread, &json);
    compilations_append(&json);
    moments_append(thread, !has_ended, &json);
    append_holders(thread, &json);
    text_append_char(&json, '}');
    SAFE_REGION(thread);
    return page_write(path, overwrites, &json);
}

// A second thread that ends the VM waits for the page.
void observatory_finish(Thread *thread) {
    static SafeLock lock;
    if (!flags.Observe) return;
    SAFE_LOCK_SCOPE(thread, &lock);
    int error = is_written ? 0 : write_page(thread, page_path.bytes, true, true);
    if (error) log_warning("Could not write %s: %s", page_path.bytes, strerror(error));
    is_written = true;
}

// The VM has not been ended: -XX:+ExitOnOutOfMemoryError or native code exits, or a full heap made DestroyJavaVM fail.
static void finish_at_exit(void) {
    if (is_written || memory_is_exhausted() || getpid() != observed_process) return;
    Thread *thread = thread_current() ? thread_current() : thread_attach();
    if (!thread_is_safe(thread)) return observatory_finish(thread);
    RUNNING_REGION(thread);
    observatory_finish(thread);
}

void observatory_expect_exit(void) {
    observed_process = getpid();
    atexit(finish_at_exit);
    at_quick_exit(finish_at_exit);
}

bool observatory_write(Thread *thread, const char *pattern, bool overwrites, Text *output) {
    SCOPED_TEXT(path);
    log_expand_path(&path, pattern);
    int error = write_page(thread, text_string(&path), overwrites, false);
    if (error) {
        text_format(output, "Could not write %s: %s\n", text_string(&path), strerror(error));
        return false;
    }
    char whole[PATH_MAX];
    text_format(output, "Wrote %s\n", realpath(path.bytes, whole) ? whole : path.bytes);
    return true;
}
