#include "runtime/bypasses.h"

#include "base/symbol.h"
#include "runtime/exceptions.h"
#include "runtime/loading.h"

static const struct {
    const char *name;
    Bypass bypass;
} BYPASSED[] = {
    {"java/lang/ClassLoader", BYPASS_LOADERS},
    {"java/security/SecureClassLoader", BYPASS_LOADERS},
    {"jdk/internal/loader/BuiltinClassLoader", BYPASS_LOADERS},
    {"jdk/internal/loader/ClassLoaders$AppClassLoader", BYPASS_LOADERS},
    {"jdk/internal/loader/ClassLoaders$PlatformClassLoader", BYPASS_LOADERS},
    {"jdk/internal/loader/URLClassPath", BYPASS_LOADERS},
    {"java/lang/invoke/LambdaMetafactory", BYPASS_LAMBDA_FACTORY},
    {"java/lang/invoke/InnerClassLambdaMetafactory", BYPASS_LAMBDA_FACTORY},
};

_Atomic bool bypass_is_closed[BYPASS_COUNT];

void bypasses_note_changed(const Class *class) {
    for (size_t index = 0; class->loader == boot_loader && index < COUNT_OF(BYPASSED); index++)
        if (symbol_equals(class->name, BYPASSED[index].name)) bypass_is_closed[BYPASSED[index].bypass] = true;
}

void bypasses_load_classes(Thread *thread) {
    for (size_t index = 0; index < COUNT_OF(BYPASSED); index++) {
        class_try_load(thread, boot_loader, symbol_intern_string(BYPASSED[index].name));
        exception_take(thread);
    }
}
