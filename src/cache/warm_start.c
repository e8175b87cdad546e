#include "cache/warm_start.h"

#include <unistd.h>

#include "base/flags.h"
#include "runtime/boot_image.h"
#include "runtime/safepoint.h"
#include "store/store.h"

// The waits between background writes grow, as a program settles.
enum { FIRST_WAIT_SECONDS = 10, LONGEST_WAIT_SECONDS = 1280, WRITER_STACK_SIZE = 256 * KILOBYTE };

void warm_start_initialize(const char *java_home, const char *application) {
    store_initialize(java_home, flags.WarmCache ? boot_image_digest() : (Digest){0}, application);
}

static void write_out(Thread *thread, bool last) {
    SAFE_REGION(thread);
    store_write(last);
}

static void wait_seconds(Thread *thread, unsigned seconds) {
    SAFE_REGION(thread);
    while (seconds) seconds = sleep(seconds);
}

static void run_writer(Thread *thread, UNUSED void *argument) {
    for (unsigned seconds = FIRST_WAIT_SECONDS; store_is_writable();
         seconds = MINIMUM(2 * seconds, LONGEST_WAIT_SECONDS)) {
        wait_seconds(thread, seconds);
        write_out(thread, false);
    }
}

void warm_start_write_periodically(void) {
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (store_is_writable() && !atomic_flag_test_and_set(&started))
        thread_start_internal("Cache Writer", WRITER_STACK_SIZE, run_writer, NULL);
}

void warm_start_finish(Thread *thread) { write_out(thread, true); }
