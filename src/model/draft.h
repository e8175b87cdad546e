// The part of making a class that needs nothing but its class file. Any thread may do it, in any state.
#pragma once

#include "model/well_known.h"

enum DraftFlag {
    DRAFT_PRIVILEGED = 1 << 0, // the VM's annotations count
    DRAFT_HIDDEN = 1 << 1,
    DRAFT_OF_BOOT_LOADER = 1 << 2,
};

// All of it lies in metaspace. Its members have no holder, offset or dispatch index yet. It serves one class.
typedef struct Draft {
    const ClassFile *file;
    Method *methods;
    Field *fields;
    const uint16_t *method_table;
    uint16_t field_count;
    bool is_contended;
    KnownClass known; // KNOWN_CLASS_COUNT for any other
} Draft;

// Unless it is packed, `file` is copied, though not its bytes.
Draft draft_make(Realm *realm, const ClassFile *file, unsigned flags);
