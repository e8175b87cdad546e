// The syntax of the diagnostic commands: from their text to a call. Nothing here acts on one.
#pragma once

#include "base/text.h"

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

typedef struct Command {
    const char *name;
    const char *impact;
    const char *description;
    const Parameter *parameters; // may be null
    bool is_local;               // the bean does not offer it
    bool is_of_recorder;         // the class library parses its arguments, and runs it
} Command;

const Command *command_at(size_t index); // null past the last
const Command *command_find(const char *name);
size_t command_parameter_count(const Command *command);

#define FOR_EACH_PARAMETER(each, command) \
    for (const Parameter *each = (command)->parameters; each && each->name; each++)

// A command with arguments that fit it.
typedef struct CommandCall {
    const Command *command;
    const char *values[MOST_PARAMETERS]; // by parameter; null if it was not given and has no default
    bool is_local;                       // it does not come from the bean
    Text storage;                        // of the values
} CommandCall;

// On false, these append why. `call` starts zeroed.
// A command of the recorder gets all its arguments, as they were written, as its one value.
bool command_parse(CommandCall *call, const char *line, bool is_local, Text *complaint);
// For a call that was put together: supplies the defaults, and checks the values.
bool command_complete(CommandCall *call, Text *complaint);
bool command_refuse_unknown(Text *complaint, const char *name);

static inline void command_call_free(CommandCall *call) { text_free(&call->storage); }
#define SCOPED_COMMAND_CALL(name) __attribute__((cleanup(command_call_free))) CommandCall name = {0}
