#include "os/library.h"

#include <dlfcn.h>

#include "base/text.h"

void *os_library_open(const char *folder, const char *name) {
    SCOPED_TEXT(path);
    text_format(&path, "%s/%s", folder, name);
    return dlopen(path.bytes, RTLD_LAZY);
}
