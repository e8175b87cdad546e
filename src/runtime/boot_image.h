// The JDK's lib/modules, a jimage file. It stays mapped for the life of the process.
#pragma once

#include "base/symbol.h"
#include "store/digest.h"

typedef struct ClassBytes {
    const uint8_t *bytes; // null if there is no such class, or if a bundle has it under `key`
    size_t length;
    bool is_allocated; // under MEMORY_CLASS_FILES, rather than mapped
    Digest key;        // for the warm-start cache (see class_bundle.h), or zero
} ClassBytes;

// Null, or why it cannot be used.
const char *boot_image_open(const char *java_home);
Digest boot_image_stamp(void);  // changes whenever the file does; zero if it is too new to be sure of that
Digest boot_image_digest(void); // of the place and size of every resource
// The whole mapping if `path` leads to the image, else null.
const void *boot_image_mapping(const char *path, size_t *size);
ClassBytes boot_image_find(const Symbol *module, const Symbol *class_name);

ClassBytes boot_image_bytes_at(Digest key); // as boot_image_find gave it, in this run or another
