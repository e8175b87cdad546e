// Where options come from: JAVA_TOOL_OPTIONS, the caller of JNI_CreateJavaVM, _JAVA_OPTIONS, and the files that those
// name.
#pragma once

#include <jni.h>

#include "base/text.h"
#include "base/vector.h"

#define FLAGS_FILE_OPTION "-XX:Flags="

typedef struct Option {
    const char *text;
    void *extra;     // the function of a hook
    bool may_ignore; // if it is unknown and begins with -X or _
    bool is_setting; // from the file of FLAGS_FILE_OPTION, which has it without -XX:
} Option;

typedef VECTOR(Option) OptionVector;

// In rising priority. `options` has an arena, to which their texts are copied. On false it has appended why.
bool options_gather(const JavaVMInitArgs *arguments, OptionVector *options, Text *complaint);
