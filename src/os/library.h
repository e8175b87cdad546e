// Shared libraries.
#pragma once

// Null on failure, which dlerror explains.
void *os_library_load(const char *path);
void *os_library_open(const char *folder, const char *name);
