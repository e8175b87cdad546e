// Bulk copies against memmove, at every small size, alignment and overlap.
// folders: base os store classfile model heap
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "heap/copy.h"
#include <string.h>

static void copies_agree_with_memmove(UNUSED void **state) {
    enum { LONGEST = 270, FARTHEST = 70 };
    uint8_t original[LONGEST + FARTHEST], expected[sizeof original], actual[sizeof original];
    for (size_t i = 0; i < sizeof original; i++) original[i] = (uint8_t)(i + i / 256 * 7);
    for (size_t size = 0; size <= LONGEST; size++)
        for (size_t from = 0; from <= FARTHEST; from++)
            for (size_t to = 0; to <= FARTHEST; to++) {
                memcpy(expected, original, sizeof original);
                memcpy(actual, original, sizeof original);
                memmove(expected + to, expected + from, size);
                copy_elements(actual + to, actual + from, size);
                if (memcmp(actual, expected, sizeof actual) != 0) fail_msg("%zu bytes from %zu to %zu", size, from, to);
            }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(copies_agree_with_memmove)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
