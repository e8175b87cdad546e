// The classes that earlier runs read from jars and from the JDK's image, packed (classfile/packing.h) and in the order
// of use. One bundle has the classes that every program loads, and another the rest of the application's.
//
// Any thread may call these; none reaches a safepoint.
#pragma once

#include "classfile/class_file.h"
#include "store/digest.h"

// How a class file is to be read.
typedef struct Reading {
    bool is_trusted;
    bool is_well_formed;
    uint8_t draft_flags;
} Reading;

static inline bool is_same_reading(Reading a, Reading b) { return memcmp(&a, &b, sizeof a) == 0; }

// A class in the image has its place in the key's low half, and zero in the other. For one in a jar the key is the
// digest of the entry as it is stored.
typedef struct BundledClass {
    Digest key;
    const ClassFile *file; // null if no bundle has it; lives for ever
    Reading reading;
    uint32_t number; // below bundled_class_count(), and its own
} BundledClass;

void bundles_open(const char *application); // once the store is open
uint32_t bundled_class_count(void);
BundledClass bundle_find(Digest key);

// These take the classes that this run has loaded, in order. The application's bundle is replaced only if it lacks
// many.
void bundle_save_common(const BundledClass *classes, size_t count);
void bundle_save_own(const BundledClass *classes, size_t count);
size_t bundle_saving_size(const BundledClass *classes, size_t count); // the pages that it reads, and its tables
