// Shared libraries.
#pragma once

void *os_library_open(const char *folder, const char *name); // null on failure, which dlerror explains
