// Reads classes from a jar that the class library has open, through its own index and file descriptor.
#pragma once

#include "runtime/boot_image.h"
#include "runtime/thread.h"

typedef enum Presence {
    ABSENT,
    PRESENT,
    UNCERTAIN, // only the class library can tell, or read it
} Presence;

typedef struct JarEntry {
    int file;
    bool is_deflated;
    uint32_t stored_size, size;
    int64_t header_position;
} JarEntry;

// `jar` is a java.util.jar.JarFile, and `path` is ASCII. No safepoint.
Presence jar_find(const Object *jar, const char *path, JarEntry *entry);
size_t jar_entry_count(const Object *jar);
// Visits the folder of each entry, in any release and with some repeats. False if the jar is closed.
bool jar_visit_folders(const Object *jar, void (*visit)(Utf8 folder));
// Null bytes if it cannot be read. The thread is safe meanwhile.
ClassBytes jar_read(Thread *thread, const JarEntry *entry);
