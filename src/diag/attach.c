// The reply to a request is a status on a line of its own, and then the output.
#include "diag/attach.h"

#include "base/fault_injection.h"
#include "base/flags.h"
#include "base/log.h"
#include "diag/attach_request.h"
#include "diag/commands.h"
#include "runtime/handles.h"
#include "runtime/java_thread.h"
#include "runtime/safepoint.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 8 };
enum {
    REQUEST_SECONDS = 5,
    REPLY_SECONDS = 60,
    RETRY_MICROSECONDS = 100000
}; // a stalled tool must not shut out others

static _Atomic int listener = -1;
static pid_t owner; // a fork that exits must leave the socket alone

static struct sockaddr_un socket_address(const char *suffix) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/tmp/.java_pid%d%s", getpid(), suffix);
    return address;
}

static bool is_trusted(uid_t user) { return user == geteuid() || user == 0; }

static bool write_histogram(Thread *thread, const char *path, Text *output) {
    SCOPED_TEXT(histogram);
    command_run_line(thread, "GC.class_histogram", true, &histogram);
    FILE *file = FALLIBLE(fopen(path, "wxe"), NULL);
    bool is_written = file && fputs(histogram.bytes, file) >= 0;
    if (file && fclose(file) != 0) is_written = false;
    text_format(output, is_written ? "Heap inspection file created: %s\n" : "Unable to write %s: %m\n", path);
    return is_written;
}

static bool print_flag(const char *name, Text *output) {
    const Flag *flag = flag_find(name, strlen(name));
    if (flag)
        flag_append_option(output, flag);
    else
        text_format(output, "no such flag '%s'", name);
    text_append_char(output, '\n');
    return flag != NULL;
}

static bool perform(Thread *thread, const AttachRequest *request, Text *output) {
    switch (request->action) {
    case ATTACH_RUN_COMMAND: return command_run(thread, &request->call, output);
    case ATTACH_WRITE_HISTOGRAM: return write_histogram(thread, request->name, output);
    case ATTACH_LOAD_AGENT:
        return command_load_agent(thread, request->name, request->is_path, request->options, output);
    case ATTACH_PRINT_FLAG: return print_flag(request->name, output);
    case ATTACH_PRINT_AGENT_PROPERTIES:
        return command_append_properties(thread, "serializeAgentPropertiesToByteArray", output);
    }
    UNREACHABLE();
}

static size_t read_request(Thread *thread, int connection, char *bytes) {
    SAFE_REGION(thread);
    size_t size = 0;
    while (attach_request_needs_more(bytes, size)) {
        ssize_t more = TEMP_FAILURE_RETRY(read(connection, bytes + size, LONGEST_REQUEST - size));
        if (more <= 0) break;
        size += (size_t)more;
    }
    return size;
}

static void send_text(int connection, const Text *text) {
    for (size_t done = 0; done < text->length;) {
        ssize_t count = TEMP_FAILURE_RETRY(send(connection, text->bytes + done, text->length - done, MSG_NOSIGNAL));
        if (count <= 0) return;
        done += (size_t)count;
    }
}

static void serve(Thread *thread, int connection) {
    struct ucred peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 || !is_trusted(peer.uid))
        return;
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = REQUEST_SECONDS},
               sizeof(struct timeval));
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = REPLY_SECONDS}, sizeof(struct timeval));
    HANDLE_SCOPE(thread);
    SCOPED_TEXT(head);
    SCOPED_TEXT(output);
    char *bytes = memory_allocate(MEMORY_OTHER, LONGEST_REQUEST);
    AttachRequest request;
    AttachStatus status = attach_request_parse(&request, bytes, read_request(thread, connection, bytes), &output);
    if (status == ATTACH_ACCEPTED && !perform(thread, &request, &output)) status = ATTACH_FAILED;
    command_call_free(&request.call);
    memory_free(MEMORY_OTHER, bytes);
    text_format(&head, "%d\n", status);
    SAFE_REGION(thread);
    send_text(connection, &head);
    send_text(connection, &output);
}

// -1 once another socket has taken its place.
static int await_connection(Thread *thread, int own) {
    SAFE_REGION(thread);
    while (listener == own) {
        int connection = accept4(own, NULL, NULL, SOCK_CLOEXEC);
        if (connection >= 0) return connection;
        usleep(RETRY_MICROSECONDS);
    }
    return -1;
}

static void run_listener(Thread *thread, void *argument) {
    int own = (int)(intptr_t)argument;
    for (int connection; (connection = await_connection(thread, own)) >= 0; close(connection))
        serve(thread, connection);
    close(own);
    java_thread_end(thread);
}

// The socket gets its name only when it is private and ready.
static int open_socket(void) {
    struct sockaddr_un draft = socket_address(".tmp"), address = socket_address("");
    unlink(draft.sun_path);
    int own = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (own >= 0 && bind(own, (struct sockaddr *)&draft, sizeof draft) == 0 && chmod(draft.sun_path, 0600) == 0 &&
        lchown(draft.sun_path, geteuid(), getegid()) == 0 && listen(own, BACKLOG) == 0 &&
        rename(draft.sun_path, address.sun_path) == 0)
        return own;
    log_warning("Cannot listen at %s: %m", address.sun_path);
    unlink(draft.sun_path);
    if (own >= 0) close(own);
    return -1;
}

// A tool asks again when something that cleans /tmp has removed the socket.
static void start_listening(void) {
    if (listener >= 0 && access(socket_address("").sun_path, F_OK) == 0) return;
    int own = open_socket();
    if (own < 0) return;
    int old = atomic_exchange(&listener, own);
    if (old >= 0) {
        shutdown(old, SHUT_RDWR);
    } else {
        owner = getpid();
        atexit(attach_finish); // native code may exit, and with a full heap DestroyJavaVM fails
        at_quick_exit(attach_finish);
    }
    if (thread_start_internal("Attach Listener", MEGABYTE, run_listener, (void *)(intptr_t)own)) return;
    log_warning("Cannot start the attach listener");
    attach_finish();
    close(atomic_exchange(&listener, -1));
}

// A dead process with the same number may have left its socket, and a tool that finds one does not ask.
void attach_initialize(void) {
    if (flags.DisableAttachMechanism || listener >= 0) return;
    unlink(socket_address("").sun_path);
    if (flags.ReduceSignalUsage) start_listening();
}

static bool is_asked_in(const char *folder) {
    SCOPED_TEXT(path);
    struct stat status;
    text_format(&path, "%s/.attach_pid%d", folder, getpid());
    return lstat(path.bytes, &status) == 0 && is_trusted(status.st_uid);
}

bool attach_start_if_asked(void) {
    if (flags.DisableAttachMechanism || !(is_asked_in(".") || is_asked_in("/tmp"))) return false;
    start_listening();
    return true;
}

void attach_finish(void) {
    if (listener >= 0 && owner == getpid()) unlink(socket_address("").sun_path);
}
