// A program that embeds the VM may try again after its options were refused.
// folders: base jdk
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/flags.h"
#include "base/log.h"
#include "jdk/arguments.h"

static jint parse(JavaVMOption *options, size_t count) {
    return arguments_parse(&(JavaVMInitArgs){JNI_VERSION_24, (jint)count, options, false});
}

static void a_refused_attempt_leaves_nothing(UNUSED void **state) {
    JavaVMOption first[] = {{.optionString = "-Xmx1g"},          {.optionString = "-Da=b"},
                            {.optionString = "-agentlib:a"},     {.optionString = "-Xlog:gc"},
                            {.optionString = "--add-modules=a"}, {.optionString = "--patch-module=java.base=a"},
                            {.optionString = "-Xunheard-of"}};
    JavaVMOption second[] = {{.optionString = "--add-modules=b"}, {.optionString = "--patch-module=java.base=b"}};
    assert_int_equal(parse(first, COUNT_OF(first)), JNI_EINVAL);
    assert_int_equal(parse(second, COUNT_OF(second)), JNI_OK);
    assert_false(FLAG_IS_GIVEN(MaxHeapSize) || flags.MaxHeapSize || log_enabled(LOG_GC, LOG_INFO));
    assert_null(arguments_property("a"));
    assert_int_equal(vm_arguments.agents.count, 0);
    assert_string_equal(arguments_property("jdk.module.addmods.0"), "b");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_refused_attempt_leaves_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
