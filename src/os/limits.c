// The formats are those of the kernel's cgroups(7) and proc_pid_mountinfo(5). A file that is missing or malformed sets
// no limit.
#include "os/limits.h"

#include "base/flags.h"
#include "os/mapping.h"
#include <ctype.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static bool read_file(Text *contents, const char *directory, const char *name) {
    SCOPED_TEXT(path);
    text_format(&path, "%s/%s", directory, name);
    return text_append_file(contents, path.bytes) && contents->length > 0;
}

// The positive number in the given field of a one-line file, or 0.
static uint64_t read_number(const char *directory, const char *name, int field) {
    SCOPED_TEXT(contents);
    if (!read_file(&contents, directory, name)) return 0;
    char *rest = contents.bytes;
    while (field-- && rest) strsep(&rest, " ");
    long long number = rest ? strtoll(rest, NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

typedef struct Group {
    bool unified;        // version 2
    size_t mount_length; // the part of `directory` that is the top of the visible hierarchy
    Text directory;
} Group;

// Each line is "id:controllers:path". The unified hierarchy lists no controllers, and has those that no other has.
static const char *find_membership(char *lines, const char *controller, bool *unified) {
    const char *path = NULL;
    for (char *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line || (*controllers && !list_contains(controllers, controller))) continue;
        path = line;
        *unified = !*controllers;
        if (!*unified) break;
    }
    return path;
}

// The kernel writes white space and backslashes in the paths of a mount as octal escapes.
static char *unescape(char *path) {
    char *output = path;
    for (const char *input = path; *input;) {
        bool escape = input[0] == '\\' && strspn(input + 1, "01234567") >= 3;
        *output++ = escape ? (char)((input[1] - '0') << 6 | (input[2] - '0') << 3 | (input[3] - '0')) : *input;
        input += escape ? 4 : 1;
    }
    *output = '\0';
    return path;
}

static bool find_group(const char *root, const char *controller, Group *group) {
    SCOPED_TEXT(memberships);
    SCOPED_TEXT(mounts);
    if (!read_file(&memberships, root, "proc/self/cgroup")) return false;
    const char *path = find_membership(memberships.bytes, controller, &group->unified);
    if (!path || !read_file(&mounts, root, "proc/self/mountinfo")) return false;

    // Each line is "id parent device mounted-group mount-point options... - type source controllers".
    for (char *lines = mounts.bytes, *line; (line = strsep(&lines, "\n"));) {
        char *tail = strstr(line, group->unified ? " - cgroup2 " : " - cgroup ");
        if (!tail || (!group->unified && !list_contains(strrchr(tail, ' ') + 1, controller))) continue;
        for (int field = 0; field < 3; field++) strsep(&line, " ");
        char *mounted_group = strsep(&line, " "), *mount_point = strsep(&line, " ");
        if (!mount_point) continue;
        size_t hidden = strcmp(unescape(mounted_group), "/") == 0 ? 0 : strlen(mounted_group);
        bool is_inside = strncmp(path, mounted_group, hidden) == 0 && (path[hidden] == '/' || !path[hidden]);
        text_truncate(&group->directory, 0);
        text_format(&group->directory, "%s%s", root, unescape(mount_point));
        group->mount_length = group->directory.length;
        if (!is_inside) continue; // the top of this mount serves unless another shows the group itself
        if (strcmp(path + hidden, "/") != 0) text_append(&group->directory, path + hidden);
        break;
    }
    return group->directory.length > 0;
}

static bool move_to_parent(Group *group) {
    const char *slash = strrchr(group->directory.bytes + group->mount_length, '/');
    if (slash) text_truncate(&group->directory, (size_t)(slash - group->directory.bytes));
    return slash != NULL;
}

static uint64_t tightest_limit(const char *root, const char *controller, uint64_t (*limit_of)(const Group *)) {
    Group group = {0};
    uint64_t tightest = 0;
    for (bool more = find_group(root, controller, &group); more; more = move_to_parent(&group)) {
        uint64_t limit = limit_of(&group);
        if (limit && (!tightest || limit < tightest)) tightest = limit;
    }
    text_free(&group.directory);
    return tightest;
}

static uint64_t memory_limit_of(const Group *group) {
    uint64_t limit = read_number(group->directory.bytes, group->unified ? "memory.max" : "memory.limit_in_bytes", 0);
    return limit < UINT64_C(1) << 62 ? limit : 0; // version 1 writes "no limit" as a number near 2^63
}

static uint64_t processor_limit_of(const Group *group) {
    const char *directory = group->directory.bytes;
    uint64_t quota = read_number(directory, group->unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (!quota) return 0;
    uint64_t period =
        group->unified ? read_number(directory, "cpu.max", 1) : read_number(directory, "cpu.cfs_period_us", 0);
    return period ? MINIMUM((quota + period - 1) / period, INT32_MAX) : 0;
}

size_t cgroup_memory_limit(const char *root) { return tightest_limit(root, "memory", memory_limit_of); }
unsigned cgroup_processor_limit(const char *root) { return (unsigned)tightest_limit(root, "cpu", processor_limit_of); }

size_t listed_number(const Text *list, const char *key) {
    for (const char *at = text_string(list); (at = strstr(at, key)); at++)
        if (at == list->bytes || at[-1] == '\n') return strtoull(at + strlen(key), NULL, 10);
    return 0;
}

// Here 0 is a limit like any other.
static uint64_t read_bound(const Group *group, const char *name) {
    SCOPED_TEXT(contents);
    bool is_number = read_file(&contents, group->directory.bytes, name) && isdigit((unsigned char)*contents.bytes);
    return is_number ? strtoull(contents.bytes, NULL, 10) : UINT64_MAX;
}

static bool is_pressed(const Group *group, uint64_t limit) {
    if (group->unified) limit = MINIMUM(limit, read_bound(group, "memory.high"));
    if (limit == UINT64_MAX) return false;
    uint64_t used = read_number(group->directory.bytes, group->unified ? "memory.current" : "memory.usage_in_bytes", 0);
    uint64_t near = limit - limit / 10;
    SCOPED_TEXT(status);
    if (used <= near || !read_file(&status, group->directory.bytes, "memory.stat")) return used > near;
    uint64_t files = listed_number(&status, group->unified ? "active_file " : "total_active_file ") +
                     listed_number(&status, group->unified ? "inactive_file " : "total_inactive_file ");
    return used - MINIMUM(files, used) > near;
}

// Version 2 limits swap by itself. Version 1 limits its sum with memory, and a group there may forbid swapping.
GroupMemory cgroup_memory(const char *root) {
    GroupMemory result = {0};
    Group group = {0};
    SCOPED_TEXT(machine);
    read_file(&machine, root, "proc/meminfo");
    uint64_t memory = UINT64_MAX, swap = listed_number(&machine, "SwapTotal:") * KILOBYTE, both = UINT64_MAX;
    bool more = find_group(root, "memory", &group);
    if (more && swap && !group.unified && read_bound(&group, "memory.swappiness") == 0) swap = 0;
    for (; more; more = move_to_parent(&group)) {
        uint64_t limit = memory_limit_of(&group);
        if (!limit) limit = UINT64_MAX;
        memory = MINIMUM(memory, limit);
        result.is_pressed |= is_pressed(&group, limit);
        if (!swap) continue;
        uint64_t *tightest = group.unified ? &swap : &both;
        limit = read_bound(&group, group.unified ? "memory.swap.max" : "memory.memsw.limit_in_bytes");
        *tightest = MINIMUM(*tightest, limit);
    }
    text_free(&group.directory);
    if (memory != UINT64_MAX) result.fatal_size = MINIMUM(memory + swap, both);
    return result;
}

static const char *container_root(void) { return flags.ContainerRoot ? flags.ContainerRoot : ""; }
GroupMemory os_group_memory(void) { return cgroup_memory(container_root()); }

size_t os_group_shared_memory(void) {
    Group group = {0};
    SCOPED_TEXT(status);
    bool is_known =
        find_group(container_root(), "memory", &group) && read_file(&status, group.directory.bytes, "memory.stat");
    text_free(&group.directory);
    return is_known ? listed_number(&status, group.unified ? "shmem " : "total_shmem ") : SIZE_MAX;
}

// Each limit is read when it is first needed. Threads that race read the same files.
enum { UNREAD = -1 };

static size_t memory_limit(void) {
    static _Atomic int64_t limit = UNREAD;
    if (limit == UNREAD) limit = flags.UseContainerSupport ? (int64_t)cgroup_memory_limit(container_root()) : 0;
    return (size_t)limit;
}

static unsigned processor_limit(void) {
    static _Atomic int64_t limit = UNREAD;
    if (limit == UNREAD) limit = flags.UseContainerSupport ? cgroup_processor_limit(container_root()) : 0;
    return (unsigned)limit;
}

size_t os_address_space_limit(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : SIZE_MAX;
}

size_t os_available_memory(void) {
    size_t physical = (size_t)sysconf(_SC_PHYS_PAGES) * OS_PAGE_SIZE;
    return memory_limit() ? MINIMUM(memory_limit(), physical) : physical;
}

unsigned os_processor_count(void) {
    if (flags.ActiveProcessorCount > 0) return (unsigned)flags.ActiveProcessorCount;
    cpu_set_t allowed[8]; // room for 8192 processors
    long count = sched_getaffinity(0, sizeof allowed, allowed) == 0 ? CPU_COUNT_S(sizeof allowed, allowed)
                                                                    : sysconf(_SC_NPROCESSORS_ONLN);
    if (processor_limit()) count = MINIMUM(count, processor_limit());
    return (unsigned)MAXIMUM(count, 1);
}

bool os_is_multiprocessor(void) {
    static _Atomic unsigned count;
    if (UNLIKELY(!count)) count = os_processor_count();
    return count > 1;
}

bool os_group_limits_memory(void) { return memory_limit() != 0; }
bool os_is_containerized(void) { return memory_limit() || processor_limit(); }
