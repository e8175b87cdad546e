#include "os/library.h"

#include <dlfcn.h>

#include "base/fault_injection.h"
#include "base/text.h"

// An injected fault is a real failure to load, so that dlerror has something to say.
void *os_library_load(const char *path) { return dlopen(fault_strikes(FAULT_LIBRARY) ? "/dev/null" : path, RTLD_LAZY); }

void *os_library_open(const char *folder, const char *name) {
    SCOPED_TEXT(path);
    text_format(&path, "%s/%s", folder, name);
    return os_library_load(path.bytes);
}
