// The life of the VM, and what boot needs of the other entry points.
#pragma once

#include "runtime/thread.h"

#include <jni.h>

extern JavaVM java_vm;

// Runs everything up to the point at which the launcher may load the main class. The calling thread is then attached
// and running. A failure after the options have been parsed prints its reason and ends the process.
jint boot(const JavaVMInitArgs *arguments);

void signals_initialize(void); // the calling thread is attached
