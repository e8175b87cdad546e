// Agents: loading their libraries, and taking them through the phases of the VM. With none, each call does nothing.
#pragma once

#include "runtime/thread.h"
#include <jni.h>

typedef struct AgentHost {
    JavaVM *vm;
    const char *(*property_name)(size_t index); // null past the last
    const char *(*property)(const char *name);
    void (*set_property)(const char *name, const char *value); // both strings last
} AgentHost;

void agents_add(const char *library, bool is_path, const char *options); // the strings last; `options` may be null
const char *agents_load(const AgentHost *host); // before anything is generated. Null, or why the VM cannot start.

// The caller of these is running.
void agents_start(Thread *thread, bool is_early); // before the module system starts, and after
void agents_go_live(Thread *thread);
void agents_finish(Thread *thread);

// For GetEnv.
bool is_jvmti_version(jint version);
jint jvmti_create_environment(void **environment, jint version);
