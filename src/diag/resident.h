// Where the process's resident memory lies.
#pragma once

#include "runtime/thread.h"

// X(NAME, what is printed). The kernel measures mappings. The four areas that share the C heap are told apart by the
// VM's counts, and the last of them is what remains.
#define AREAS(X)                          \
    X(JAVA_HEAP, "Java heap")             \
    X(CODE, "Generated code")             \
    X(METADATA, "Metadata, roots, cards") \
    X(STACKS, "Thread stacks")            \
    X(CLASS_FILES, "Class files")         \
    X(VM, "Compiler, VM tables")          \
    X(DIRECT, "Direct buffers, Unsafe")   \
    X(NATIVE, "Native code, free C heap") \
    X(LIBRARIES, "Shared libraries")      \
    X(FILES, "Mapped files")

typedef enum Area {
#define X(name, text) AREA_##name,
    AREAS(X)
#undef X
        AREA_COUNT
} Area;

typedef struct Residence {
    size_t areas[AREA_COUNT];
    size_t total; // their sum, which is the process's resident size
} Residence;

// A safepoint, but it does not stop the world. The kernel takes about a millisecond for each 100 MB in small pages.
Residence residence_measure(Thread *thread);
const char *area_name(Area area);
size_t area_limit(Area area); // of that area alone; 0 is none

size_t thread_resident_stack(const Thread *thread); // the thread list is locked
