// Entries for the native methods and downcalls that are called often.
#pragma once

#include "runtime/downcalls.h"

// The two members of Stubs.
const void *make_jni_entry(const Method *method, const JniBinding *binding);
const void *make_downcall_entry(const Method *method, const Downcall *call);
