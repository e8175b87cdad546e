// Where the boot loader's classes come from: --patch-module, the JDK's image, and -Xbootclasspath/a.
#pragma once

#include "model/loader.h"
#include "runtime/boot_image.h"

// Null, or why the VM cannot start.
const char *boot_path_initialize(void);

// Sets *source to text that lasts. It may reach a safepoint.
ClassBytes boot_path_find(Thread *thread, const Symbol *name, const char **source);

void boot_path_append(const char *path); // at any time, in any state
bool boot_path_is_appended(void);

ClassBytes class_bytes_from_file(const char *path);
