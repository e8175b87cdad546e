// The diagnostic commands of jcmd and of the DiagnosticCommand bean. A running thread runs one, and may reach
// safepoints and run Java code in it.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

enum { MOST_PARAMETERS = 6 };

// The names are those of the bean.
#define PARAMETER_TYPES(X) X(BOOLEAN) X(INT) X(STRING)
typedef enum ParameterType {
#define X(name) PARAMETER_##name,
    PARAMETER_TYPES(X)
#undef X
} ParameterType;
const char *parameter_type_name(ParameterType type);

typedef enum ParameterRole { OPTION, OPTIONAL_ARGUMENT, MANDATORY_ARGUMENT } ParameterRole;

typedef struct Parameter {
    const char *name; // null past the last
    ParameterRole role;
    ParameterType type;
    const char *initial; // may be null
    const char *description;
} Parameter;

typedef struct Invocation Invocation;

typedef struct Command {
    const char *name;
    const char *impact;
    const char *description;
    bool (*run)(Invocation *invocation);
    void (*report)(Thread *thread, Text *text); // instead of `run`
    const Parameter *parameters;                // may be null
    bool is_local;                              // the bean does not offer it
    bool is_of_recorder;                        // the class library parses its arguments, and runs it
} Command;

// Filled by boot; see observatory/observatory.h and recorder/commands.h.
extern bool (*write_observation)(Thread *thread, const char *path, bool overwrites, Text *output);
extern bool (*run_recorder_command)(Thread *thread, const char *name, const char *arguments, bool is_local,
                                    Text *output);

const Command *command_at(size_t index); // null past the last
const Command *command_find(const char *name);
size_t command_parameter_count(const Command *command);

// These append the output, or on false the reason, and leave no exception pending.
bool command_run_line(Thread *thread, const char *line, bool is_local, Text *output);
// `values` go by the order of the command's parameters. A null one takes its default.
bool command_run(Thread *thread, const char *name, const char *values[MOST_PARAMETERS], Text *output);
// Calls a static method of jdk.internal.vm.VMSupport that gives a byte[].
bool command_append_properties(Thread *thread, const char *method_name, Text *output);
// Set by the layer of agents. `options` may be null. On false, the output says why.
extern bool (*command_load_agent)(Thread *thread, const char *library, bool is_path, const char *options, Text *output);

// Loads the JMX agent's module, and calls a method of its Agent. On false an exception is pending.
bool command_start_management_agent(Thread *thread, const char *method_name);
