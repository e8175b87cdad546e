// The kernel's record of which pages refuse to be huge, while the two reasons' ranges come, overlap and go.
// folders: base os heap/huge_pages.c
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"
#include "heap/huge_pages.h"
#include "os/mapping.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGES = 6 };

static uint8_t *base;

static uint8_t *page(unsigned index) { return base + (size_t)index * OS_HUGE_PAGE_SIZE; }

// `expected` has an x for each page that refuses, and a dot for each that asks.
static void refuse(Refusal reason, unsigned first, unsigned end, const char *expected) {
    huge_pages_refuse(reason, page(first), page(end));
    SCOPED_TEXT(mappings);
    text_append_file(&mappings, "/proc/self/smaps");
    char actual[PAGES + 1] = "??????";
    for (const char *entry = text_string(&mappings); *entry;) {
        char *dash;
        uintptr_t start = strtoul(entry, &dash, 16), stop = strtoul(dash + 1, NULL, 16);
        const char *advice = strstr(entry, "VmFlags:");
        entry = strchr(advice, '\n') + 1;
        size_t length = (size_t)(entry - advice);
        for (unsigned index = 0; index < PAGES; index++) {
            if ((uintptr_t)page(index) < start || (uintptr_t)page(index) >= stop) continue;
            if (memmem(advice, length, " nh", 3)) actual[index] = 'x';
            if (memmem(advice, length, " hg", 3)) actual[index] = '.';
        }
    }
    assert_string_equal(actual, expected);
}

static void one_reason_does_not_undo_the_other(UNUSED void **state) {
    if (access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0) skip();
    base = os_reserve(PAGES * OS_HUGE_PAGE_SIZE, OS_HUGE_PAGE_SIZE, ACCESS_READ_WRITE);
    os_advise_huge_pages(base, PAGES * OS_HUGE_PAGE_SIZE);
    refuse(REFUSED_FOR_HOLES, 2, 4, "..xx..");
    refuse(REFUSED_FOR_SPEED, 1, 5, ".xxxx.");
    refuse(REFUSED_FOR_SPEED, 0, 0, "..xx..");
    refuse(REFUSED_FOR_SPEED, 3, 6, "..xxxx");
    refuse(REFUSED_FOR_HOLES, 4, 4, "...xxx");
    refuse(REFUSED_FOR_HOLES, 0, 5, "xxxxxx");
    refuse(REFUSED_FOR_SPEED, 1, 2, "xxxxx.");
    refuse(REFUSED_FOR_HOLES, 3, 5, ".x.xx.");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_reason_does_not_undo_the_other)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
