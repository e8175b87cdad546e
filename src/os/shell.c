#include "os/shell.h"

#include "base/common.h"
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 4 * KILOBYTE, LONGEST_NUMBER = 16 };

static bool expand(char *command, const char *from, const char *end) {
    for (const char *limit = command + LONGEST_COMMAND - LONGEST_NUMBER; from < end; from++) {
        if (command >= limit) return false;
        if (*from == '%' && from[1] == 'p') {
            command += snprintf(command, LONGEST_NUMBER, "%d", getpid());
            from++;
        } else {
            *command++ = *from;
            from += *from == '%' && from[1] == '%';
        }
    }
    *command = '\0';
    return true;
}

// posix_spawn shares the address space until the shell starts, so it works when memory is short. Gives an errno value.
static int run(char *command) {
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int error = posix_spawn(&child, "/bin/sh", NULL, &attributes, (char *[]){"sh", "-c", command, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
    return error;
}

void shell_run_commands(const char *flag_name, const char *commands) {
    dprintf(STDOUT_FILENO, "# -XX:%s=\"%s\"\n", flag_name, commands);
    for (const char *at = commands, *end; *(at += strspn(at, " ;\n")); at = end) {
        end = at + strcspn(at, ";\n");
        char command[LONGEST_COMMAND];
        int error = E2BIG;
        if (expand(command, at, end)) {
            dprintf(STDOUT_FILENO, "#   Executing /bin/sh -c \"%s\"...\n", command);
            error = run(command);
        }
        if (error) dprintf(STDOUT_FILENO, "#   A command could not be run: %s\n", strerrordesc_np(error));
    }
}
