// Where options come from: JAVA_TOOL_OPTIONS, the caller of JNI_CreateJavaVM, _JAVA_OPTIONS, and the files that those
// name.
#pragma once

#include <jni.h>

#include "base/text.h"
#include "base/vector.h"

typedef struct Option {
    const char *text;
    void *extra;     // the function of a hook
    bool may_ignore; // if it is unknown and begins with -X or _
} Option;

typedef VECTOR(Option) OptionVector;

// In rising priority. `options` has an arena, to which their texts are copied. On false it has appended why.
bool options_gather(const JavaVMInitArgs *arguments, OptionVector *options, Text *complaint);
