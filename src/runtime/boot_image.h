// The JDK's lib/modules, a jimage file. It stays mapped for the life of the process.
#pragma once

#include "base/symbol.h"
#include "store/digest.h"

typedef struct ClassBytes {
    const uint8_t *bytes; // null if there is no such class
    size_t length;
    bool is_allocated; // under MEMORY_CLASS_FILES, rather than in the image
} ClassBytes;

// Null, or why it cannot be used.
const char *boot_image_open(const char *java_home);
Digest boot_image_digest(void); // of the place and size of every resource
ClassBytes boot_image_find(const Symbol *module, const Symbol *class_name);
