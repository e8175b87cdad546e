// The diagnostic commands of jcmd and of the DiagnosticCommand bean. A running thread runs one, and may reach
// safepoints and run Java code in it.
#pragma once

#include "diag/command_line.h"
#include "runtime/thread.h"

// Filled by boot; see observatory/observatory.h and recorder/commands.h.
extern bool (*write_observation)(Thread *thread, const char *path, bool overwrites, Text *output);
extern bool (*run_recorder_command)(Thread *thread, const char *name, const char *arguments, bool is_local,
                                    Text *output);

// These append the output, or on false the reason, and leave no exception pending.
bool command_run(Thread *thread, const CommandCall *call, Text *output);
bool command_run_line(Thread *thread, const char *line, bool is_local, Text *output);
// Calls a static method of jdk.internal.vm.VMSupport that gives a byte[].
bool command_append_properties(Thread *thread, const char *method_name, Text *output);
// Set by the layer of agents. `options` may be null. On false, the output says why.
extern bool (*command_load_agent)(Thread *thread, const char *library, bool is_path, const char *options, Text *output);

// Loads the JMX agent's module, and calls a method of its Agent. On false an exception is pending.
bool command_start_management_agent(Thread *thread, const char *method_name);
