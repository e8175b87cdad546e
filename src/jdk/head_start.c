#include "jdk/head_start.h"

#include "os/limits.h"
#include "os/os_thread.h"

#include <locale.h>
#include <pwd.h>
#include <sched.h>
#include <unistd.h>

enum { STACK_SIZE = 256 * KILOBYTE };

// In the order of need. The locale is never freed, since that would unload it again.
static void *run(UNUSED void *argument) {
    os_processor_count();
    static locale_t kept UNUSED;
    kept = newlocale(LC_ALL_MASK, "", NULL);
    struct passwd entry, *found;
    char strings[KILOBYTE];
    getpwuid_r(getuid(), &entry, strings, sizeof strings, &found);
    return NULL;
}

void head_start_begin(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) > 1)
        os_thread_start(run, NULL, STACK_SIZE);
}
