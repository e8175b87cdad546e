// How this VM was started, as tools are told. Boot fills it before any other thread runs.
#pragma once

#include "base/text.h"

typedef struct Property {
    const char *name;
    const char *value;
} Property;

typedef struct VmIdentity {
    const char *name;
    const char *version;
    const char *mode;
    const char *library_version; // the feature release of the JDK
    const char *command;         // the launcher's main class and arguments; null in an embedded VM
    const char *class_path;
    const char *const *options;
    size_t option_count;
    const Property *properties;
    size_t property_count;
} VmIdentity;
extern VmIdentity vm_identity;

void identity_append_options(Text *text); // joined with spaces
