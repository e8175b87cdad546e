// The options of JNI_CreateJavaVM and of the environment. Parsing sets the flags, the log outputs and `vm_arguments`,
// none of which changes afterwards. Strings are in the platform's encoding.
#pragma once

#include "base/vector.h"
#include "diag/identity.h"
#include <jni.h>

// One -ea or -da with a name. A package is given without its "...", and the unnamed package is "". Names have dots.
typedef struct AssertionRule {
    const char *name;
    bool is_package;
    bool enabled;
} AssertionRule;

typedef struct AgentOption {
    const char *library;
    bool is_path;
    const char *options; // may be null
} AgentOption;

typedef struct VmArguments {
    Arena arena; // holds the strings and the vectors
    const char *java_home;
    const char *boot_library_path;         // java_home/lib
    const char *boot_class_path_append;    // -Xbootclasspath/a, joined with ':'; null if there is none
    VECTOR(const char *) module_patches;   // each is "module=path:path"
    VECTOR(Property) properties;           // all that JVM_GetProperties reports; each name once
    VECTOR(const char *) vm_options;       // for JVM_GetVmArguments
    VECTOR(AssertionRule) assertion_rules; // in the order given
    VECTOR(AgentOption) agents;            // in the order given
    bool user_assertions;                  // -ea without a name
    bool system_assertions;                // -esa
    bool enable_preview;
    bool finalization_disabled;
    enum { ASKS_NOTHING, ASKS_VERSION, ASKS_LOG_HELP } question; // to be answered instead of starting
    const char *obstacle;           // a fault in the options that ends the process, even one that embeds the VM
    void (*exit_hook)(jint status); // the invocation API's "exit" and "abort" options, or null
    void (*abort_hook)(void);
} VmArguments;
extern VmArguments vm_arguments;

// The first step of boot. It forgets any earlier attempt, starts the log and opens its files, and has no other effect
// outside the process. On failure it returns the JNI error code, and has printed why unless there is an obstacle.
jint arguments_parse(const JavaVMInitArgs *arguments);
void arguments_exit_if_final(void); // after that: answers the question, or reports the obstacle
// After heap_initialize, when every flag has its final value: -XX:+PrintFlagsFinal.
void arguments_report(void);
// Prints "Error occurred during initialization of VM" and the reason as HotSpot does, and exits with status 1.
_Noreturn void arguments_exit_during_initialization(const char *reason);

const char *arguments_property(const char *name); // null if it is not set
// Whether the options enable assertions in a class, named in internal form. A system class is one of the boot loader.
bool arguments_assertions_enabled(const char *class_name, bool is_system);
