// Mappings, locks, and control groups on made-up file trees.
// folders: base os
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/mapping.h"
#include "os/os_thread.h"
#include "os/sync.h"
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char *root;

static int make_root(UNUSED void **state) {
    root = memory_format(MEMORY_OTHER, "%s/bromo-cgroup-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type, UNUSED struct FTW *walk) {
    return remove(path);
}
static int remove_root(UNUSED void **state) {
    int result = nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    memory_free(MEMORY_OTHER, root);
    return result;
}

static void put(const char *name, const char *contents) {
    SCOPED_TEXT(path);
    text_format(&path, "%s/%s", root, name);
    for (char *slash = path.bytes + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path.bytes, 0700);
    }
    FILE *file = fopen(path.bytes, "w");
    assert_non_null(file);
    fputs(contents, file);
    fclose(file);
}

static void expect_limits(size_t memory, unsigned processors) {
    assert_int_equal(cgroup_memory_limit(root), memory);
    assert_int_equal(cgroup_processor_limit(root), processors);
}

static void version_2_takes_the_tightest_ancestor(UNUSED void **state) {
    put("proc/self/cgroup", "0::/pods/one\n");
    put("proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                               "30 22 0:26 / /sys/my\\040groups rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
    put("sys/my groups/pods/one/memory.max", "max\n");
    put("sys/my groups/pods/one/cpu.max", "max 100000\n");
    expect_limits(0, 0);
    put("sys/my groups/pods/one/memory.max", "1073741824\n");
    put("sys/my groups/pods/one/cpu.max", "250000 100000\n");
    expect_limits(GIGABYTE, 3);
    put("sys/my groups/pods/memory.max", "536870912\n");
    put("sys/my groups/pods/cpu.max", "800000 100000\n");
    expect_limits(512 * MEGABYTE, 3);
}

static void version_2_in_a_namespace(UNUSED void **state) {
    put("proc/self/cgroup", "0::/\n");
    put("proc/self/mountinfo", "30 22 0:26 / /sys/fs/cgroup ro - cgroup2 cgroup rw\n");
    put("sys/fs/cgroup/memory.max", "268435456\n");
    put("sys/fs/cgroup/cpu.max", "50000 100000\n");
    expect_limits(256 * MEGABYTE, 1);
}

static void version_1_beside_an_empty_version_2(UNUSED void **state) {
    put("proc/self/cgroup", "6:cpuset:/other\n5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/docker/a\n");
    put("proc/self/mountinfo", "29 22 0:25 / /sys/unified rw - cgroup2 cgroup2 rw\n"
                               "30 22 0:26 / /sys/cpuset rw - cgroup cgroup rw,cpuset\n"
                               "31 22 0:27 /docker/a /sys/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                               "32 22 0:28 /docker /sys/memory rw - cgroup cgroup rw,memory\n");
    put("sys/memory/a/memory.limit_in_bytes", "9223372036854771712\n");
    put("sys/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/cpu/cpu.cfs_period_us", "100000\n");
    expect_limits(0, 0);
    put("sys/memory/a/memory.limit_in_bytes", "2147483648\n");
    put("sys/cpu/cpu.cfs_quota_us", "200000\n");
    expect_limits(2 * GIGABYTE, 2);
}

static void expect_group(size_t fatal_megabytes, bool is_pressed) {
    assert_int_equal(cgroup_memory(root).fatal_size, fatal_megabytes * MEGABYTE);
    assert_int_equal(cgroup_memory(root).is_pressed, is_pressed);
}

static void version_2_swap_and_pressure(UNUSED void **state) {
    put("proc/self/cgroup", "0::/pod/one\n");
    put("proc/self/mountinfo", "30 22 0:26 / /groups rw - cgroup2 cgroup2 rw\n");
    expect_group(0, false);
    put("groups/pod/one/memory.max", "104857600\n");
    put("groups/pod/one/memory.swap.max", "max\n");
    expect_group(100, false);
    put("proc/meminfo", "SwapCached: 5 kB\nSwapTotal:   51200 kB\n");
    expect_group(150, false);
    put("groups/pod/memory.swap.max", "10485760\n");
    expect_group(110, false);
    put("groups/pod/one/memory.swap.max", "0\n");
    put("groups/pod/memory.max", "209715200\n");
    put("groups/pod/memory.current", "209000000\n");
    put("groups/pod/memory.stat", "anon 1\ninactive_file 100000000\nactive_file 0\n");
    expect_group(100, false);
    put("groups/pod/memory.stat", "anon 1\ninactive_file 1000\nactive_file 1000\n");
    expect_group(100, true);
}

static void version_1_swap_and_pressure(UNUSED void **state) {
    put("proc/self/cgroup", "4:memory:/a\n");
    put("proc/self/mountinfo", "32 22 0:28 / /memory rw - cgroup cgroup rw,memory\n");
    put("proc/meminfo", "SwapTotal: 51200 kB\n");
    put("memory/a/memory.limit_in_bytes", "104857600\n");
    put("memory/a/memory.memsw.limit_in_bytes", "9223372036854771712\n");
    expect_group(150, false);
    put("memory/a/memory.memsw.limit_in_bytes", "125829120\n");
    expect_group(120, false);
    put("memory/a/memory.swappiness", "0\n");
    put("memory/a/memory.usage_in_bytes", "104000000\n");
    put("memory/a/memory.stat", "inactive_file 0\ntotal_inactive_file 50000000\n");
    expect_group(100, false);
    put("memory/a/memory.stat", "total_inactive_file 0\n");
    expect_group(100, true);
}

static void broken_files_set_no_limit(UNUSED void **state) {
    expect_limits(0, 0);
    put("proc/self/cgroup", "nonsense\n0::/\n");
    put("proc/self/mountinfo", "\n - cgroup2 \n30 22 0:26 / /groups ro - cgroup2 cgroup rw\n");
    put("groups/memory.max", "");
    put("groups/cpu.max", "100000");
    expect_limits(0, 0);
}

static void low_reservations_do_not_overlap(UNUSED void **state) {
    uint8_t *first = os_reserve_low(MEGABYTE, ACCESS_NONE), *second = os_reserve_low(MEGABYTE, ACCESS_NONE);
    assert_true(first && second >= first + MEGABYTE && (uintptr_t)second + MEGABYTE <= 2 * GIGABYTE);
    assert_null(
        os_reserve_within((uintptr_t)first, (uintptr_t)first + MEGABYTE, OS_PAGE_SIZE, OS_PAGE_SIZE, ACCESS_NONE));
    assert_null(os_reserve_low(2 * GIGABYTE, ACCESS_NONE));
}

static void discarded_pages_read_as_zero(UNUSED void **state) {
    uint8_t *pages = os_reserve(MEGABYTE, OS_HUGE_PAGE_SIZE, ACCESS_READ_WRITE);
    assert_int_equal((uintptr_t)pages % OS_HUGE_PAGE_SIZE, 0);
    pages[5] = 1;
    os_discard(pages, OS_PAGE_SIZE);
    assert_int_equal(pages[5], 0);
    os_release(pages, MEGABYTE);
}

enum { WORKERS = 4, INCREMENTS = 100000 };
static Mutex mutex;
static ConditionVariable finished;
static int total, workers_finished;

static void *count_up(UNUSED void *argument) {
    for (int i = 1; i <= INCREMENTS; i++) {
        mutex_lock(&mutex);
        total++;
        if (i == INCREMENTS && ++workers_finished == WORKERS) condition_signal(&finished);
        mutex_unlock(&mutex);
    }
    return NULL;
}

static void locks_exclude_and_wake(UNUSED void **state) {
    for (int i = 0; i < WORKERS; i++) assert_int_equal(os_thread_start(count_up, NULL, 64 * KILOBYTE), 0);
    mutex_lock(&mutex);
    while (workers_finished < WORKERS) condition_wait(&finished, &mutex);
    assert_int_equal(total, WORKERS * INCREMENTS);
    assert_false(mutex_try_lock(&mutex));
    int64_t deadline = os_monotonic_nanoseconds() + 5 * NANOSECONDS_PER_MILLISECOND;
    while (condition_wait_until(&finished, &mutex, deadline)) continue;
    assert_true(os_monotonic_nanoseconds() >= deadline);
    mutex_unlock(&mutex);
}

#define TREE_TEST(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        TREE_TEST(version_2_takes_the_tightest_ancestor),
        TREE_TEST(version_2_in_a_namespace),
        TREE_TEST(version_1_beside_an_empty_version_2),
        TREE_TEST(version_2_swap_and_pressure),
        TREE_TEST(version_1_swap_and_pressure),
        TREE_TEST(broken_files_set_no_limit),
        cmocka_unit_test(low_reservations_do_not_overlap),
        cmocka_unit_test(discarded_pages_read_as_zero),
        cmocka_unit_test(locks_exclude_and_wake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
